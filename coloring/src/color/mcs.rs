//! Greedy coloring in the order of a maximum cardinality search, in O(V + E).
//!
//! On a chordal graph, a node's colored neighbors form a clique with it. So whichever free color
//! each node takes, as many colors as the largest clique has nodes are enough. Precolored nodes
//! void that promise.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // The graph is the path a - b - c - d, which is chordal, so two colors are enough.
//! let text = "registers 2 \n a = op() \n b = op() \n c = op a \n d = op b \n op c, d";
//! let cost = example("graph:colorer=mcs", text);
//! assert_eq!(cost.stores, 0);
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use regcolor_chordal::maximum_cardinality_search;
use regcolor_core::graph::Node;
use regcolor_core::index::IdVec;

use crate::engine::{Act, Colorer, Palette};

pub(crate) struct Mcs;

impl Colorer for Mcs {
    fn color(&mut self, palette: &mut Palette<'_>) {
        let order = match palette.has_ties() {
            true => search_with_ties(palette),
            false => maximum_cardinality_search(palette.graph()),
        };
        if palette.is_traced() {
            show_weights(palette, &order);
        }
        for node in order {
            palette.select(node);
        }
    }
}

/// The same search with the client's rule for ties, which costs a logarithm.
fn search_with_ties(palette: &Palette<'_>) -> Vec<Node> {
    let graph = palette.graph();
    let key =
        |node, weight| (Reverse(palette.given(node)), weight, Reverse(palette.rank(node)), node);
    let mut weights = IdVec::filled(Some(0u32), graph.nodes().len());
    let mut queue: BinaryHeap<_> = graph.nodes().map(|node| key(node, 0)).collect();
    let mut order = Vec::new();
    while let Some((.., node)) = queue.pop() {
        if weights[node].take().is_none() {
            continue;
        }
        order.push(node);
        for &other in graph.neighbors(node) {
            if let Some(weight) = &mut weights[other] {
                *weight += 1;
                queue.push(key(other, *weight));
            }
        }
    }
    order
}

fn show_weights(palette: &Palette<'_>, order: &[Node]) {
    let mut weights = IdVec::filled(Some(0), order.len());
    for &node in order {
        let weight = weights[node].take().unwrap_or_default();
        palette.note(node, || Act::Visit { weight });
        for &other in palette.graph().neighbors(node) {
            if let Some(weight) = &mut weights[other] {
                *weight += 1;
                palette.note(other, || Act::Weigh { weight: *weight });
            }
        }
    }
}
