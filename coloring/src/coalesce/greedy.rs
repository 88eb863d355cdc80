//! Greedy coalescing after coloring (Pereira and Palsberg, 2005).
//!
//! For each copy, if some color is free to both ends, both take it and are one node from then on.
//! No other node changes, so nothing is ever spilled. The heaviest copies go first.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // After coloring, `a` moves to r2, which is free to it and saves the copy.
//! let text = "registers 3 \n a = op() \n return a@r2";
//! let cost = example("graph:coalescer=greedy", text);
//! assert_eq!(cost.moves, 0);
//! ```

use regcolor_core::graph::Node;
use regcolor_core::machine::RegSet;

use super::groups::Groups;
use crate::engine::{Coalescer, Coloring};

pub(super) struct Greedy;

impl Coalescer for Greedy {
    fn merges(&self) -> bool {
        false
    }

    fn recolor(&mut self, coloring: &mut Coloring<'_>) {
        let mut groups = Groups::new(coloring.graph());
        for copy in coloring.copies() {
            let [a, b] = copy.ends;
            let Some((own, theirs)) = coloring.color(a).zip(coloring.color(b)) else { continue };
            if own == theirs {
                groups.join(a, b);
                continue;
            }
            if !groups.can_join(a, b) {
                continue;
            }
            let ends = [a, b].map(|end| groups.members(end));
            let common = free_to_all(coloring, ends[0]) & free_to_all(coloring, ends[1]);
            let Some(color) = common.prefer(RegSet::of(theirs)).prefer(RegSet::of(own)).first()
            else {
                continue;
            };
            for &node in ends.into_iter().flatten() {
                coloring.change(node, Some(color), "it is free to both ends of a copy");
            }
            groups.join(a, b);
        }
    }
}

/// The colors that nodes of one color could all change to, their own included.
fn free_to_all(coloring: &Coloring<'_>, nodes: &[Node]) -> RegSet {
    let mut free = coloring.choices(nodes[0]);
    for &node in nodes {
        if free.len() > 1 {
            free &= coloring.choices(node) - coloring.taken(node);
        }
    }
    free
}
