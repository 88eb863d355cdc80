//! Testing an order for perfect elimination (Rose, Tarjan and Lueker, 1976), in O(V + E).
//!
//! Orders here are orders of visits, the reverse of elimination. One is perfect if each node's
//! earlier neighbors form a clique. It is enough that they are all adjacent to the latest of them,
//! since that one's earlier neighbors have been found to form a clique already.

use crate::adjacency::Adjacency;

/// A graph, with its nodes in an order of visits.
pub(crate) struct Ordered {
    pub(crate) graph: Adjacency,
    pub(crate) order: Vec<u32>,
    /// Each node's place in `order`.
    pub(crate) rank: Vec<u32>,
}

/// Two members of a set that are not adjacent.
pub(crate) struct Gap {
    pub(crate) set: usize,
    pub(crate) ends: [u32; 2],
}

impl Ordered {
    pub(crate) fn new(graph: Adjacency, order: Vec<u32>) -> Self {
        let mut rank = vec![u32::MAX; graph.bound()];
        for (&node, place) in order.iter().zip(0..) {
            rank[node as usize] = place;
        }
        Self { graph, order, rank }
    }

    pub(crate) fn earlier_neighbors(&self, node: u32) -> impl Iterator<Item = u32> {
        let own = self.rank[node as usize];
        self.graph
            .neighbors(node)
            .iter()
            .copied()
            .filter(move |&other| self.rank[other as usize] < own)
    }

    pub(crate) fn latest(&self, nodes: impl Iterator<Item = u32>) -> Option<u32> {
        nodes.max_by_key(|&node| self.rank[node as usize])
    }

    /// The first node whose earlier neighbors are no clique.
    pub(crate) fn first_violation(&self) -> Option<u32> {
        let gap =
            self.first_gap(self.order.len(), |place| self.earlier_neighbors(self.order[place]));
        gap.map(|gap| self.order[gap.set])
    }

    /// The first of `count` sets that has a member which is not adjacent to its latest one. Sets
    /// with one latest member are tested together, so that its neighbors are marked only once.
    pub(crate) fn first_gap<I: Iterator<Item = u32>>(
        &self,
        count: usize,
        members: impl Fn(usize) -> I,
    ) -> Option<Gap> {
        let (mut first, mut next) = (vec![None; self.graph.bound()], vec![None; count]);
        for (set, next) in next.iter_mut().enumerate() {
            if let Some(latest) = self.latest(members(set)) {
                *next = first[latest as usize].replace(set as u32);
            }
        }
        let mut adjacent_to = vec![u32::MAX; self.graph.bound()];
        let mut found: Option<Gap> = None;
        for &latest in self.order.iter().filter(|&&node| first[node as usize].is_some()) {
            adjacent_to[latest as usize] = latest;
            for &other in self.graph.neighbors(latest).iter() {
                adjacent_to[other as usize] = latest;
            }
            let sets = std::iter::successors(first[latest as usize], |&set| next[set as usize]);
            for set in sets.map(|set| set as usize) {
                let stranger = members(set).find(|&other| adjacent_to[other as usize] != latest);
                if let Some(other) =
                    stranger.filter(|_| found.as_ref().is_none_or(|gap| set < gap.set))
                {
                    found = Some(Gap { set, ends: [latest, other] });
                }
            }
        }
        found
    }
}
