//! A solver for partitioned Boolean quadratic problems (Scholz and Eckstein, 2002).
//!
//! Each node takes one of its options. A solution costs the sum of one entry of each node's vector
//! and one of each edge's matrix. The solver removes the nodes one by one, and then chooses their
//! options in reverse order. These reductions keep the optimum:
//!
//! - R0, R1 and R2 remove a node with 0, 1 or 2 edges, and fold its costs into what remains.
//! - A node whose edges only forbid options, and cannot forbid all its cheapest ones, just goes.
//!
//! Where none applies, the heuristic RN removes a node and ignores its edges until its turn comes
//! (Hames and Scholz, 2006). It takes a node that is sure to keep an option other than 0 if there
//! is one, or else the node whose option 0 costs least for each edge. So option 0 should be the
//! spill. The solver knows nothing else of registers.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use regcolor_core::id;
use regcolor_core::index::{Id, IdVec};
use rustc_hash::FxHashMap;

use super::costs::Costs;

id!(
    /// A node of a [`Problem`].
    pub(super) Node(u32)
);
id!(
    /// An edge of a [`Problem`].
    Edge(u32)
);

/// How a node was removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    /// R0, R1 or R2, by its number of edges.
    Fold(u32),
    /// One of its cheapest options is sure to be left.
    Unconstrained,
    /// RN, where some option other than 0 is sure to be left.
    Colorable,
    /// RN, where only option 0 may be left.
    AtRisk,
}

struct NodeData {
    costs: Vec<f64>,
    /// All its edges, until it is removed. Then those that it had at that time.
    edges: Vec<Edge>,
    degree: u32,
    /// How many of its edges have prices, and do not only forbid.
    priced: u32,
    /// How many of its options its neighbors can forbid at worst.
    denied: u32,
    /// How many of its options other than 0 are possible, and how many cost the least of all.
    possible: u32,
    cheapest: u32,
    /// The best of the [worklists](Problem::worklists) that it is on.
    listed: usize,
    is_removed: bool,
}

/// It costs `scale` times `costs`, whose rows are the options of the first end.
struct EdgeData {
    ends: [Node; 2],
    costs: Rc<Costs>,
    scale: f64,
    is_removed: bool,
}

impl EdgeData {
    fn side(&self, node: Node) -> usize {
        usize::from(self.ends[0] != node)
    }

    fn other(&self, node: Node) -> Node {
        self.ends[1 - self.side(node)]
    }

    /// The costs for each option of the other end, where `node` takes `option`.
    fn given(&self, node: Node, option: usize) -> impl Iterator<Item = f64> {
        self.costs.line(self.side(node), option).iter().map(|cost| self.scale * cost)
    }
}

/// The worklists, in order of preference. Nodes with priced edges wait longest, because a node
/// that is removed late is chosen early, and may yet be removed by an optimal rule.
const UNCONSTRAINED: usize = 0;
const FOLDABLE: usize = 1;
const COLORABLE: usize = 2;
const COLORABLE_PRICED: usize = 3;
const NO_LIST: usize = 4;

#[derive(Default)]
pub(super) struct Problem {
    nodes: IdVec<Node, NodeData>,
    edges: IdVec<Edge, EdgeData>,
    worklists: [Vec<Node>; NO_LIST],
    /// The edges that R2 has looked up or made.
    known: FxHashMap<[Node; 2], Edge>,
}

impl Problem {
    /// Adds a node with a cost for each option. An infinite cost forbids the option.
    pub(super) fn add_node(&mut self, costs: Vec<f64>) -> Node {
        let (edges, listed) = (Vec::new(), NO_LIST);
        let [degree, priced, denied, possible, cheapest] = [0; 5];
        let is_removed = false;
        let data = NodeData {
            costs,
            edges,
            degree,
            priced,
            denied,
            possible,
            cheapest,
            listed,
            is_removed,
        };
        self.nodes.push(data)
    }

    /// Adds the only edge between two nodes. It costs `scale`, which is above 0, times `costs`.
    pub(super) fn add_edge(&mut self, ends: [Node; 2], costs: Rc<Costs>, scale: f64) {
        debug_assert!(scale > 0.0 && costs.size() == ends.map(|end| self.nodes[end].costs.len()));
        let edge = self.edges.push(EdgeData { ends, costs, scale, is_removed: false });
        for (side, end) in ends.into_iter().enumerate() {
            let (data, costs) = (&mut self.nodes[end], &self.edges[edge].costs);
            data.edges.push(edge);
            data.degree += 1;
            data.priced += u32::from(costs.has_prices());
            data.denied += costs.most_denied(side);
        }
    }

    /// Removes every node, and returns them in that order.
    pub(super) fn reduce(&mut self) -> Vec<(Node, Rule)> {
        for node in self.nodes.ids() {
            self.count_options(node);
        }
        let (mut order, mut at_risk) = (Vec::with_capacity(self.nodes.len()), None);
        while order.len() < self.nodes.len() {
            let (node, rule) = self.next_listed().unwrap_or_else(|| {
                let remaining = self.nodes.ids().filter(|&node| !self.nodes[node].is_removed);
                let heap =
                    at_risk.get_or_insert_with(|| remaining.map(|it| self.risk(it)).collect());
                (self.cheapest_to_spill(heap), Rule::AtRisk)
            });
            self.remove(node, rule);
            order.push((node, rule));
        }
        order
    }

    /// Chooses the options, in the reverse of the `order` that [`Self::reduce`] gave. `choose` sees
    /// what each option of a node costs, given the choices so far, and should take a cheapest one.
    pub(super) fn solve(
        &self,
        order: &[(Node, Rule)],
        mut choose: impl FnMut(Node, &mut [f64]) -> usize,
    ) -> IdVec<Node, usize> {
        let (mut chosen, mut costs) = (IdVec::filled(0, self.nodes.len()), Vec::new());
        for &(node, _) in order.iter().rev() {
            costs.clone_from(&self.nodes[node].costs);
            for edge in self.nodes[node].edges.iter().map(|&edge| &self.edges[edge]) {
                let other = edge.other(node);
                for (sum, cost) in costs.iter_mut().zip(edge.given(other, chosen[other])) {
                    *sum += cost;
                }
            }
            chosen[node] = choose(node, &mut costs);
        }
        chosen
    }

    fn next_listed(&mut self) -> Option<(Node, Rule)> {
        loop {
            let list = self.worklists.iter().position(|list| !list.is_empty())?;
            let node = self.worklists[list].pop()?;
            let data = &mut self.nodes[node];
            if data.is_removed || data.listed != list {
                continue;
            }
            // R2 may have given the node a worse edge since it was listed.
            if data.list() > list {
                data.listed = NO_LIST;
                self.enlist(node);
                continue;
            }
            return Some(match list {
                _ if data.degree == 0 => (node, Rule::Fold(0)),
                UNCONSTRAINED => (node, Rule::Unconstrained),
                FOLDABLE => (node, Rule::Fold(data.degree)),
                _ => (node, Rule::Colorable),
            });
        }
    }

    /// A key by which the lowest cost of option 0 for each edge comes out of a heap first.
    fn risk(&self, node: Node) -> Reverse<(u64, Node)> {
        let data = &self.nodes[node];
        let least = data.costs[1..].iter().copied().fold(f64::INFINITY, f64::min);
        let loss = if least < data.costs[0] { data.costs[0] - least } else { 0.0 };
        Reverse(((loss / f64::from(data.degree.max(1))).to_bits(), node))
    }

    /// Keys rise as degrees fall, so one is brought up to date only when it comes to the top.
    fn cheapest_to_spill(&self, heap: &mut BinaryHeap<Reverse<(u64, Node)>>) -> Node {
        loop {
            let key @ Reverse((_, node)) = heap.pop().expect("every remaining node is in the heap");
            match self.nodes[node].is_removed {
                true => {}
                false if self.risk(node) >= key => return node,
                false => heap.push(self.risk(node)),
            }
        }
    }

    fn remove(&mut self, node: Node, rule: Rule) {
        let mut edges = std::mem::take(&mut self.nodes[node].edges);
        edges.retain(|&edge| !self.edges[edge].is_removed);
        self.nodes[node].is_removed = true;
        for &edge in &edges {
            self.detach(edge);
        }
        match (rule, &edges[..]) {
            (Rule::Fold(_), &[only]) => self.fold_one(node, only),
            (Rule::Fold(_), &[first, second]) => self.fold_two(node, [first, second]),
            _ => {}
        }
        for &edge in &edges {
            self.enlist(self.edges[edge].other(node));
        }
        self.nodes[node].edges = edges;
    }

    fn detach(&mut self, edge: Edge) {
        let edge = &mut self.edges[edge];
        edge.is_removed = true;
        for (side, end) in edge.ends.into_iter().enumerate() {
            let data = &mut self.nodes[end];
            data.degree -= 1;
            data.priced -= u32::from(edge.costs.has_prices());
            data.denied -= edge.costs.most_denied(side);
        }
    }

    /// R1: each option of the neighbor pays for the best answer of `node` to it.
    fn fold_one(&mut self, node: Node, edge: Edge) {
        let (edge, own) = (&self.edges[edge], std::mem::take(&mut self.nodes[node].costs));
        let other = edge.other(node);
        for (option, cost) in self.nodes[other].costs.iter_mut().enumerate() {
            let answers = own.iter().zip(edge.given(other, option)).map(|(own, edge)| own + edge);
            *cost += answers.fold(f64::INFINITY, f64::min);
        }
        self.nodes[node].costs = own;
        self.count_options(other);
    }

    /// R2: each pair of options of the two neighbors pays for the best answer of `node` to it.
    fn fold_two(&mut self, node: Node, mut edges: [Edge; 2]) {
        edges.sort_by_key(|&edge| self.edges[edge].other(node));
        let [first, second] = edges.map(|edge| &self.edges[edge]);
        let ends = [first.other(node), second.other(node)];
        let [rows, columns] = ends.map(|end| self.nodes[end].costs.len());
        let mut entries = vec![f64::INFINITY; rows * columns];
        for (option, &own) in self.nodes[node].costs.iter().enumerate() {
            for (row, cost) in entries.chunks_mut(columns).zip(first.given(node, option)) {
                for (entry, further) in row.iter_mut().zip(second.given(node, option)) {
                    let sum = own + cost + further;
                    *entry = if sum < *entry { sum } else { *entry };
                }
            }
        }
        // The same amount off every entry changes no choice, and may leave nothing but zeros.
        let base = Some(entries[0]).filter(|base| base.is_finite()).unwrap_or(0.0);
        for entry in &mut entries {
            *entry -= base;
        }
        if entries.iter().all(|&entry| entry == 0.0) {
            return;
        }
        if let Some(edge) = self.edge_between(ends) {
            for (option, row) in entries.chunks_mut(columns).enumerate() {
                for (entry, cost) in row.iter_mut().zip(self.edges[edge].given(ends[0], option)) {
                    *entry += cost;
                }
            }
            self.detach(edge);
        }
        self.known.insert(ends, Edge::new(self.edges.len()));
        self.add_edge(ends, Rc::new(Costs::new(columns, entries)), 1.0);
    }

    fn edge_between(&self, ends: [Node; 2]) -> Option<Edge> {
        self.known.get(&ends).copied().or_else(|| {
            let [a, b] = ends.map(|end| &self.nodes[end].edges);
            let joins = |edge: &EdgeData| edge.ends.iter().all(|end| ends.contains(end));
            let fewer = if a.len() < b.len() { a } else { b };
            fewer.iter().copied().find(|&edge| joins(&self.edges[edge]))
        })
    }

    fn count_options(&mut self, node: Node) {
        let data = &mut self.nodes[node];
        let least = data.costs.iter().copied().fold(f64::INFINITY, f64::min);
        let possible = data.costs[1..].iter().filter(|cost| cost.is_finite());
        data.possible = possible.clone().count() as u32;
        data.cheapest = possible.filter(|&&cost| cost == least).count() as u32;
        self.enlist(node);
    }

    fn enlist(&mut self, node: Node) {
        let data = &mut self.nodes[node];
        if data.list() < data.listed {
            data.listed = data.list();
            self.worklists[data.listed].push(node);
        }
    }
}

impl NodeData {
    fn list(&self) -> usize {
        match self.priced {
            0 if self.denied < self.cheapest => UNCONSTRAINED,
            _ if self.degree <= 2 => FOLDABLE,
            0 if self.denied < self.possible => COLORABLE,
            _ if self.denied < self.possible => COLORABLE_PRICED,
            _ => NO_LIST,
        }
    }
}
