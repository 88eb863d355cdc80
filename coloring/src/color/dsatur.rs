//! DSATUR (Brélaz, 1979), in O((V + E) log V).
//!
//! Colors next the node whose neighbors have the most distinct colors, and of those the one of
//! highest degree. Nodes may differ in their allowed colors, so we take the one with the fewest
//! left, which is the same where they do not.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // The graph is the path a - b - c - d. Each next node has a colored neighbor, so two colors do.
//! let text = "registers 2 \n a = op() \n b = op() \n c = op a \n d = op b \n op c, d";
//! let cost = example("graph:colorer=dsatur", text);
//! assert_eq!(cost.stores, 0);
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use regcolor_core::graph::Node;
use regcolor_core::index::IdVec;
use regcolor_core::machine::RegSet;

use crate::engine::{Act, Colorer, Palette};

pub(super) struct Dsatur;

impl Colorer for Dsatur {
    fn color(&mut self, palette: &mut Palette<'_>) {
        let graph = palette.graph();
        let key = |palette: &Palette<'_>, node, free: RegSet| {
            let degree = Reverse(graph.neighbors(node).len() as u32);
            Reverse((palette.given(node), free.len() as u32, degree, palette.rank(node), node))
        };
        // The free colors of each node whose turn has not come.
        let mut free: IdVec<Node, Option<RegSet>> = (graph.nodes())
            .map(|node| graph.precolor(node).is_none().then(|| palette.coloring().free(node)))
            .collect();
        let mut queue: BinaryHeap<_> =
            graph.nodes().filter_map(|node| Some(key(palette, node, free[node]?))).collect();
        while let Some(Reverse((.., node))) = queue.pop() {
            let Some(left) = free[node].take() else { continue };
            palette.note(node, || {
                let saturation = (graph.node(node).allowed - left).len();
                Act::Pick {
                    reason: format!(
                        "saturation {saturation}, degree {}",
                        graph.neighbors(node).len()
                    ),
                }
            });
            let Some(color) = palette.select(node) else { continue };
            let taken = graph.machine().aliases(color);
            for &other in graph.neighbors(node) {
                if let Some(left) = free[other].as_mut().filter(|left| left.intersects(taken)) {
                    *left -= taken;
                    queue.push(key(palette, other, *left));
                }
            }
        }
    }
}
