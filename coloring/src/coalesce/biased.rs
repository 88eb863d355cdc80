//! Biased coloring (Briggs, Cooper and Torczon, 1994).
//!
//! A node takes the free color that most of its partners have, by weight. Past the paper's
//! lookahead, a partner with no color yet votes for the colors that its own partners have.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // `a` takes the color of its partner, the node of r2.
//! let text = "registers 3 \n a = op() \n return a@r2";
//! let cost = example("graph:coalescer=biased", text);
//! assert_eq!(cost.moves, 0);
//! ```

use regcolor_core::graph::Node;
use regcolor_core::machine::{Reg, RegSet};

use crate::engine::{Coalescer, Coloring, Merger};

/// How much of its weight a vote keeps when a partner passes it on.
const SECOND_HAND: f64 = 0.5;
/// How many partners of a partner are asked. It keeps a node with many from costing their square.
const LOOKAHEAD: usize = 8;

/// Adds the bias to any other coalescer.
pub(super) struct Biased<C> {
    other: C,
    is_on: bool,
    votes: Vec<(Reg, f64)>,
}

impl<C> Biased<C> {
    pub(super) fn new(other: C, is_on: bool) -> Self {
        Self { other, is_on, votes: Vec::new() }
    }

    fn vote(&mut self, color: Reg, weight: f64) {
        match self.votes.iter_mut().find(|vote| vote.0 == color) {
            Some(vote) => vote.1 += weight,
            None => self.votes.push((color, weight)),
        }
    }
}

impl<C: Coalescer> Coalescer for Biased<C> {
    fn merges(&self) -> bool {
        self.other.merges()
    }

    fn merge(&mut self, merger: &mut Merger<'_>) {
        self.other.merge(merger);
    }

    fn recolor(&mut self, coloring: &mut Coloring<'_>) {
        self.other.recolor(coloring);
    }

    fn bias(&mut self, coloring: &Coloring<'_>, node: Node, free: RegSet) -> Option<Reg> {
        if !self.is_on {
            return None;
        }
        let graph = coloring.graph();
        self.votes.clear();
        let mut shared = free;
        for &(partner, weight) in graph.partners(node) {
            if let Some(color) = coloring.color(partner) {
                self.vote(color, weight);
                continue;
            }
            let open = graph.node(partner).preferred;
            shared = shared.prefer(open);
            for &(other, theirs) in graph.partners(partner).iter().take(LOOKAHEAD) {
                if let Some(color) = coloring.color(other).filter(|&color| open.contains(color)) {
                    self.vote(color, SECOND_HAND * weight.min(theirs));
                }
            }
        }
        let votes = self.votes.iter().filter(|vote| free.contains(vote.0));
        let winner = votes.max_by(|a, b| a.1.total_cmp(&b.1)).map(|vote| vote.0);
        winner.or_else(|| graph.machine().pick(graph.node(node).class, shared))
    }
}
