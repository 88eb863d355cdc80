//! The copies of a graph with some of its edges, solved one connected component at a time.

use regcolor_core::graph::{InterferenceGraph, Node};
use regcolor_core::index::IdVec;
use regcolor_core::machine::{Reg, RegSet};

use super::{Budget, OutOfBudget, elimination};

pub(super) struct Relaxation<'g> {
    pub(super) graph: &'g InterferenceGraph,
    /// The colors of each node that its precolored neighbors leave.
    pub(super) domains: IdVec<Node, RegSet>,
    /// The copies that can be removed, and the edges so far. Neither names a precolored node.
    pub(super) copies: IdVec<Node, Vec<(Node, f64)>>,
    pub(super) edges: IdVec<Node, Vec<Node>>,
    /// The copies to precolored nodes.
    pub(super) wishes: IdVec<Node, Vec<(Reg, f64)>>,
    /// The optimal color of each node that has a copy or an edge here.
    pub(super) colors: IdVec<Node, Option<Reg>>,
    /// The weight of the copies that no coloring removes.
    inevitable: f64,
    /// The cost of each solved component, kept at one of its nodes. When components join, the
    /// sum of their old costs is still a lower bound.
    costs: IdVec<Node, f64>,
    /// Nodes whose components have changed since they were solved.
    stale: Vec<Node>,
}

impl<'g> Relaxation<'g> {
    /// Has no edge yet.
    pub(super) fn new(graph: &'g InterferenceGraph) -> Self {
        let domain = |node| {
            let taken = graph.neighbors(node).iter().filter_map(|&other| graph.precolor(other));
            graph.node(node).allowed - graph.machine().overlapping(taken.collect())
        };
        let count = graph.nodes().len();
        let mut this = Self {
            graph,
            domains: graph.nodes().map(domain).collect(),
            copies: IdVec::filled(Vec::new(), count),
            edges: IdVec::filled(Vec::new(), count),
            wishes: IdVec::filled(Vec::new(), count),
            colors: IdVec::filled(None, count),
            inevitable: 0.0,
            costs: IdVec::filled(0.0, count),
            stale: Vec::new(),
        };
        for copy in graph.affinities() {
            let [a, b] = copy.ends;
            let [a, b] = if graph.precolor(a).is_some() { [b, a] } else { [a, b] };
            if !this.domains[a].intersects(this.domains[b]) || graph.neighbors(a).contains(&b) {
                this.inevitable += copy.weight;
            } else if graph.precolor(a).is_none() {
                this.stale.push(a);
                match graph.precolor(b) {
                    Some(reg) => this.wishes[a].push((reg, copy.weight)),
                    None => [(a, b), (b, a)]
                        .into_iter()
                        .for_each(|(a, b)| this.copies[a].push((b, copy.weight))),
                }
            }
        }
        this
    }

    /// A lower bound on the weight that any coloring of the whole graph leaves.
    pub(super) fn cost(&self) -> f64 {
        self.inevitable + self.costs.iter().sum::<f64>()
    }

    /// Adds an edge of the graph, and says whether it is new.
    pub(super) fn add(&mut self, a: Node, b: Node) -> bool {
        let is_new = [a, b].iter().all(|&end| self.graph.precolor(end).is_none())
            && !self.edges[a].contains(&b);
        if is_new {
            self.edges[a].push(b);
            self.edges[b].push(a);
            self.stale.push(a);
        }
        is_new
    }

    /// Adds every edge, except those of nodes that have no copy and can be colored last.
    pub(super) fn add_all(&mut self) {
        let graph = self.graph;
        let is_open = |node| graph.precolor(node).is_none() && !self.domains[node].is_empty();
        let mut stays: IdVec<Node, bool> = graph.nodes().map(is_open).collect();
        let mut degrees: IdVec<Node, usize> = graph
            .nodes()
            .map(|node| graph.neighbors(node).iter().filter(|&&n| stays[n]).count())
            .collect();
        let mut pending: Vec<Node> =
            graph.nodes().filter(|_| !graph.machine().has_aliases()).collect();
        while let Some(node) = pending.pop() {
            let is_idle = self.colors[node].is_none()
                && self.edges[node].is_empty()
                && graph.partners(node).is_empty();
            if stays[node] && is_idle && degrees[node] < self.domains[node].len() {
                stays[node] = false;
                for &other in graph.neighbors(node).iter() {
                    degrees[other] -= 1;
                }
                pending.extend(graph.neighbors(node));
            }
        }
        for node in graph.nodes().filter(|&node| stays[node]) {
            self.edges[node] =
                graph.neighbors(node).iter().copied().filter(|&n| stays[n]).collect();
            self.stale.push(node);
        }
    }

    /// Solves each component that has changed, the smallest first.
    pub(super) fn solve(&mut self, budget: &mut Budget) -> Result<(), OutOfBudget> {
        let mut is_seen = IdVec::filled(false, self.colors.len());
        let mut components = Vec::new();
        for &start in &self.stale {
            let mut nodes =
                Vec::from_iter((!std::mem::replace(&mut is_seen[start], true)).then_some(start));
            let mut next = 0;
            while let Some(&node) = nodes.get(next) {
                next += 1;
                nodes.extend(
                    self.linked(node)
                        .filter(|&other| !std::mem::replace(&mut is_seen[other], true)),
                );
            }
            components.extend((!nodes.is_empty()).then_some(nodes));
        }
        components.sort_by_key(Vec::len);
        for nodes in components {
            let (cost, colors) = elimination::solve(self, &nodes, budget)?;
            for (&node, color) in nodes.iter().zip(colors) {
                (self.colors[node], self.costs[node]) = (Some(color), 0.0);
            }
            self.costs[nodes[0]] = cost;
        }
        self.stale.clear();
        Ok(())
    }

    /// The nodes that a copy or an edge joins to `node`.
    pub(super) fn linked(&self, node: Node) -> impl Iterator<Item = Node> {
        self.copies[node].iter().map(|copy| copy.0).chain(self.edges[node].iter().copied())
    }
}
