//! Optimistic coalescing (Park and Moon, 2004).
//!
//! Merges aggressively, which also lowers the degrees of common neighbors. A merged node that finds
//! no color is split again: the costliest subset that can share a color takes it, and each other
//! member gets what is left. The paper colors that subset at once and defers only the others; we
//! defer all of them, so that any colorer will do.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // All copies merge, and the merged node finds a color, so none is split again.
//! let text = "registers 3 \n a = op() \n b = a \n c = b \n return c@r2";
//! let cost = example("graph:coalescer=optimistic", text);
//! assert_eq!(cost.moves, 0);
//! ```

use regcolor_core::graph::Node;
use regcolor_core::index::IdVec;
use regcolor_core::machine::{Reg, RegSet};

use super::aggressive::Aggressive;
use crate::engine::{Coalescer, Coloring, Merger};

pub(super) struct Optimistic {
    aggressive: Aggressive,
    roots: IdVec<Node, Node>,
}

impl Optimistic {
    pub(super) fn new(aggressive: Aggressive) -> Self {
        Self { aggressive, roots: IdVec::default() }
    }
}

impl Coalescer for Optimistic {
    fn merge(&mut self, merger: &mut Merger<'_>) {
        self.aggressive.merge(merger);
        self.roots = merger.graph().nodes().map(|node| merger.root(node)).collect();
    }

    fn recolor(&mut self, coloring: &mut Coloring<'_>) {
        let mut uncolored = coloring.uncolored();
        uncolored.sort_by_key(|&node| self.roots[node]);
        let sets = uncolored.chunk_by(|&a, &b| self.roots[a] == self.roots[b]);
        let mut splits: Vec<Vec<Node>> = sets.filter(|set| set.len() > 1).map(Into::into).collect();
        // First the primary subset of every set, and then in further rounds what remains.
        while !splits.is_empty() {
            splits.retain_mut(|members| color_primary(coloring, members) && !members.is_empty());
        }
    }
}

/// Colors the best subset of `members` and takes it out. Returns false if none has a free color.
fn color_primary(coloring: &mut Coloring<'_>, members: &mut Vec<Node>) -> bool {
    let graph = coloring.graph();
    let free: Vec<RegSet> = members.iter().map(|&node| coloring.best(node)).collect();
    // The spill cost that a color saves, then how many take it, then the copies that it removes.
    let worth = |color: Reg| {
        let takers = members.iter().zip(&free).filter(|entry| entry.1.contains(color));
        takers.fold([0.0; 3], |[cost, count, weight], (&node, _)| {
            let pleased =
                graph.partners(node).iter().filter(|p| coloring.color(p.0) == Some(color));
            [cost + graph.node(node).cost, count + 1.0, weight + pleased.map(|p| p.1).sum::<f64>()]
        })
    };
    let colors = free.iter().fold(RegSet::EMPTY, |all, &colors| all | colors);
    let best = colors
        .into_iter()
        .map(|color| (worth(color), color))
        .reduce(|a, b| if b.0 > a.0 { b } else { a });
    let Some((_, color)) = best else { return false };
    let mut free = free.into_iter();
    for node in members.extract_if(.., |_| free.next().is_some_and(|free| free.contains(color))) {
        coloring.change(node, Some(color), "it is split off a merged node that found no color");
    }
    true
}
