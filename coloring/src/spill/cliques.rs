//! Pre-spilling by maximal cliques (Pereira and Palsberg, 2005).
//!
//! While some clique has more nodes than colors, the node that is in the most such cliques is
//! spilled; of equals, the cheapest. A chordal graph is then K-colorable. The cliques are read off
//! a maximum cardinality search, so in any other graph some of them are not really cliques.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use regcolor_chordal::maximum_cardinality_search;
use regcolor_core::analysis::{Context, Interference};
use regcolor_core::block::AllocError;
use regcolor_core::graph::{InterferenceGraph, Node, ValueGraph, Weighting};
use regcolor_core::index::{IdVec, Lists};
use regcolor_core::machine::RegSet;

use super::furthest::Furthest;
use crate::engine::{Residence, Spiller};

/// Keeps the pre-spilled values in memory everywhere. Their reloads need registers too, and
/// what must then be evicted is chosen by next use.
pub(super) struct Cliques(pub(super) Furthest);

impl Spiller for Cliques {
    fn must_fit(&self) -> bool {
        true
    }

    fn spill(&mut self, cx: &Context<'_>, residence: &mut Residence) -> Result<(), AllocError> {
        let ValueGraph { graph, values, .. } =
            ValueGraph::of(cx, Interference::Strict, Weighting::Frequency);
        cx.spend(graph.edge_count())?;
        self.0.memory_only.reset(false, cx.function().values().len());
        for (value, &is_spilled) in values.iter().zip(&*pre_spill(&graph)) {
            if let Some(value) = *value {
                self.0.memory_only[value] = is_spilled;
            }
        }
        self.0.spill(cx, residence)
    }
}

/// Whether each node is to be spilled.
pub(crate) fn pre_spill(graph: &InterferenceGraph) -> IdVec<Node, bool> {
    let mut is_spilled: IdVec<Node, bool> =
        graph.nodes().map(|n| graph.node(n).allowed.is_empty()).collect();
    let (cliques, mut excess): (Vec<Vec<Node>>, Vec<usize>) = (maximal_cliques(graph).into_iter())
        .filter_map(|mut clique| {
            clique.retain(|&node| !is_spilled[node]);
            let colors =
                clique.iter().fold(RegSet::EMPTY, |all, &node| all | graph.node(node).allowed);
            let excess = clique.len().saturating_sub(graph.machine().outermost(colors).len());
            (excess > 0).then_some((clique, excess))
        })
        .unzip();
    let memberships =
        cliques.iter().enumerate().flat_map(|(index, all)| all.iter().map(move |&n| (n, index)));
    let memberships = Lists::group(is_spilled.len(), memberships);
    let mut counts: IdVec<Node, usize> =
        graph.nodes().map(|node| memberships[node].len()).collect();

    let key = |node, count| (count, Reverse(graph.node(node).cost.to_bits()), Reverse(node));
    let spillable =
        graph.nodes().filter(|&node| counts[node] > 0 && graph.node(node).cost.is_finite());
    let mut queue: BinaryHeap<_> = spillable.map(|node| key(node, counts[node])).collect();
    while let Some((count @ 1.., _, Reverse(node))) = queue.pop() {
        if counts[node] < count {
            queue.push(key(node, counts[node]));
            continue;
        }
        is_spilled[node] = true;
        for &index in &memberships[node] {
            if excess[index] == 1 {
                for &member in cliques[index].iter() {
                    counts[member] -= 1;
                }
            }
            excess[index] = excess[index].saturating_sub(1);
        }
    }
    is_spilled
}

/// Each node with its earlier neighbors, unless the next node extends that set.
fn maximal_cliques(graph: &InterferenceGraph) -> Vec<Vec<Node>> {
    let mut is_visited = IdVec::filled(false, graph.nodes().len());
    let mut cliques: Vec<Vec<Node>> = Vec::new();
    for node in maximum_cardinality_search(graph) {
        let earlier = graph.neighbors(node).iter().copied().filter(|&other| is_visited[other]);
        let clique: Vec<Node> = earlier.chain([node]).collect();
        cliques.pop_if(|last| clique.len() > last.len());
        cliques.push(clique);
        is_visited[node] = true;
    }
    cliques
}
