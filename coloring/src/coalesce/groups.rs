//! Disjoint sets of nodes, for the coalescers that work on a finished coloring.

use regcolor_core::graph::{InterferenceGraph, Node};
use regcolor_core::index::IdVec;

pub(super) struct Groups<'g> {
    graph: &'g InterferenceGraph,
    leaders: IdVec<Node, Node>,
    /// The members of each leader's group, unless it is alone.
    members: IdVec<Node, Vec<Node>>,
}

impl<'g> Groups<'g> {
    /// Each node is alone.
    pub(super) fn new(graph: &'g InterferenceGraph) -> Self {
        Self {
            graph,
            leaders: graph.nodes().collect(),
            members: IdVec::filled(Vec::new(), graph.nodes().len()),
        }
    }

    pub(super) fn leader(&self, node: Node) -> Node {
        self.leaders[node]
    }

    pub(super) fn members(&self, node: Node) -> &[Node] {
        match &self.members[self.leaders[node]][..] {
            [] => std::slice::from_ref(&self.leaders[node]),
            members => members,
        }
    }

    /// Whether the groups of two nodes differ and no edge joins them.
    pub(super) fn can_join(&self, a: Node, b: Node) -> bool {
        let [small, large] = self.by_size(a, b);
        let mut neighbors = self.members(small).iter().flat_map(|&node| self.graph.neighbors(node));
        small != large && neighbors.all(|&other| self.leaders[other] != large)
    }

    pub(super) fn join(&mut self, a: Node, b: Node) {
        let [small, large] = self.by_size(a, b);
        if small == large {
            return;
        }
        let moved = self.members(small).to_vec();
        for &node in moved.iter() {
            self.leaders[node] = large;
        }
        self.members[small] = Vec::new();
        if self.members[large].is_empty() {
            self.members[large].push(large);
        }
        self.members[large].extend(moved);
    }

    fn by_size(&self, a: Node, b: Node) -> [Node; 2] {
        let mut leaders = [self.leaders[a], self.leaders[b]];
        leaders.sort_by_key(|&leader| self.members[leader].len());
        leaders
    }
}
