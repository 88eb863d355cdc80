//! A coloring in progress.

use std::fmt::Display;

use regcolor_core::graph::{Affinity, InterferenceGraph, Node};
use regcolor_core::index::IdVec;
use regcolor_core::machine::{Reg, RegSet};

use super::client::View;
use super::{Act, Scope};

/// A color for some of a graph's nodes.
#[derive(Clone)]
pub struct Coloring<'g> {
    graph: &'g InterferenceGraph,
    pub(super) view: View<'g>,
    pub(super) scope: &'g Scope,
    pub(super) colors: IdVec<Node, Option<Reg>>,
    pub(super) unused_callee_saved: RegSet,
    /// The nodes that found no color, in the order in which they asked.
    pub(super) left_over: Vec<Node>,
    pub(super) least_move_cost: Option<f64>,
}

impl<'g> Coloring<'g> {
    /// Only the precolored nodes have colors.
    pub(super) fn new(graph: &'g InterferenceGraph, view: View<'g>) -> Self {
        Self {
            graph,
            view,
            scope: &Scope::Everything,
            colors: graph.nodes().map(|node| graph.precolor(node)).collect(),
            unused_callee_saved: view.client.unused_callee_saved(),
            left_over: Vec::new(),
            least_move_cost: None,
        }
    }

    /// The graph.
    #[inline]
    pub fn graph(&self) -> &'g InterferenceGraph {
        self.graph
    }

    /// Takes `steps` from the allocator's budget, and says whether it has them.
    pub fn spend(&self, steps: usize) -> bool {
        self.view.client.spend(steps)
    }

    /// The copies that are in scope, the heaviest first.
    pub fn copies(&self) -> Vec<Affinity> {
        self.scope.copies(self.graph)
    }

    /// Asks the allocator whether `copy` is there to split a live range.
    pub fn is_split(&self, copy: &Affinity) -> bool {
        self.view.client.is_split(copy)
    }

    /// The color of `node`.
    #[inline]
    pub fn color(&self, node: Node) -> Option<Reg> {
        self.colors[node]
    }

    /// Gives `node` a color, or takes its color away. The engine verifies the result.
    #[inline]
    pub fn set(&mut self, node: Node, color: Option<Reg>) {
        self.colors[node] = color;
        if let Some(reg) = color {
            self.graph.machine().note_use(&mut self.unused_callee_saved, reg);
        }
    }

    /// The same, and if that is a change, tells whoever watches why.
    pub fn change(&mut self, node: Node, color: Option<Reg>, reason: impl Display) {
        if self.colors[node] != color {
            self.set(node, color);
            self.view.note(node, || match color {
                Some(color) => Act::Recolor { color, reason: reason.to_string() },
                None => Act::Spill { reason: reason.to_string() },
            });
        }
    }

    /// The colors that overlap a neighbor's.
    #[inline]
    pub fn taken(&self, node: Node) -> RegSet {
        let neighbors = self.graph.neighbors(node).iter();
        self.graph
            .machine()
            .overlapping(neighbors.filter_map(|&other| self.colors[other]).collect())
    }

    /// The colors that `node` may take and that overlap no neighbor's.
    #[inline]
    pub fn free(&self, node: Node) -> RegSet {
        self.graph.node(node).allowed - self.taken(node)
    }

    /// The best of the free colors: they are no unused callee-saved register and need no repair, in that
    /// order. A node that is cheaper to spill than a new callee-saved register has none that does.
    #[inline]
    pub fn best(&self, node: Node) -> RegSet {
        let (data, free) = (self.graph.node(node), self.free(node));
        let may_take_unused = data.cost >= self.view.callee_saved_threshold;
        if may_take_unused {
            free.avoid(self.unused_callee_saved)
        } else {
            free - self.unused_callee_saved
        }
        .prefer(data.preferred)
    }

    /// The colors, free or not, that `node` could change to with no new repair and no new
    /// callee-saved register. Empty if it has no color.
    #[inline]
    pub fn choices(&self, node: Node) -> RegSet {
        let (data, Some(color)) = (self.graph.node(node), self.colors[node]) else {
            return RegSet::EMPTY;
        };
        let choices = if data.preferred.contains(color) { data.preferred } else { data.allowed };
        (choices - self.unused_callee_saved) | RegSet::of(color)
    }

    /// The callee-saved colors that no node has yet.
    #[inline]
    pub fn unused_callee_saved(&self) -> RegSet {
        self.unused_callee_saved
    }

    /// The old name of [`Self::unused_callee_saved`].
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "use `unused_callee_saved`")]
    pub fn unopened(&self) -> RegSet {
        self.unused_callee_saved
    }

    /// The nodes without a color: first those that asked for one, in the order in which they did.
    pub fn uncolored(&self) -> Vec<Node> {
        let mut is_done: IdVec<Node, bool> = self.colors.iter().map(Option::is_some).collect();
        let all = self.left_over.iter().copied().chain(self.graph.nodes());
        all.filter(|&node| !std::mem::replace(&mut is_done[node], true)).collect()
    }

    /// The weight of those `copies` whose ends do not share a color.
    pub fn cost_of(&self, copies: &[Affinity]) -> f64 {
        let differ =
            |[a, b]: [Node; 2]| self.colors[a].is_none() || self.colors[a] != self.colors[b];
        copies.iter().filter(|copy| differ(copy.ends)).fold(0.0, |sum, copy| sum + copy.weight)
    }

    /// Says that no coloring of all nodes leaves copies of less weight than `cost`.
    pub fn prove_move_cost(&mut self, cost: f64) {
        self.least_move_cost = Some(self.least_move_cost.unwrap_or(0.0).max(cost));
    }
}
