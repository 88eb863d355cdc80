//! Simplification (Chaitin, 1982), in O((V + E) log V).
//!
//! A node whose neighbors cannot take all its colors can be colored after them, so it is removed
//! and stacked. When no such node is left, a coalescer may have its turn. Failing that, the spill
//! heuristic chooses a node to go anyway.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use regcolor_core::graph::Node;

use super::{Act, Merger};

/// The rules of a simplification.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Simplification {
    /// Whether the node of least degree goes first (Matula and Beck, 1983), and not just any.
    pub smallest_first: bool,
    /// Whether every neighbor counts as one, even if it can take none of a node's colors, or two.
    pub plain_degrees: bool,
}

/// A node on the simplification stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stacked {
    /// The node.
    pub node: Node,
    /// Whether it was significant when it was removed: a potential spill.
    pub is_blocked: bool,
}

/// The hooks of a coalescer that takes turns with simplification. `()` has none.
pub trait Interleaved {
    /// Whether `root`, which could be removed, must stay. [`Merger::wake`] has it asked again.
    fn holds(&mut self, _merger: &Merger<'_>, _root: Node) -> bool {
        false
    }

    /// `root` has ceased to be significant.
    fn relieved(&mut self, _merger: &mut Merger<'_>, _root: Node) {}

    /// Nothing can be removed. Merges something or lets something go, and says whether it did.
    fn unblock(&mut self, _merger: &mut Merger<'_>) -> bool {
        false
    }

    /// `root` is about to be removed as a potential spill.
    fn give_up(&mut self, _merger: &mut Merger<'_>, _root: Node) {}
}

impl Interleaved for () {}

impl Merger<'_> {
    /// Removes every node that is not precolored. A colorer that simplifies then takes this order.
    pub fn simplify(&mut self, hooks: &mut impl Interleaved) {
        let (mut stack, mut neighbors) = (Vec::with_capacity(self.sets.len()), Vec::new());
        let mut lists = Worklists::default();
        self.relieved.clear();
        self.woken.clear();
        for node in self.graph().nodes() {
            lists.file(self, node);
        }
        loop {
            while let Some(node) = self.relieved.pop() {
                hooks.relieved(self, node);
                lists.file(self, node);
            }
            while let Some(node) = self.woken.pop() {
                lists.file(self, node);
            }
            let (node, is_blocked) = match lists.next_removable(self, hooks) {
                Some(node) => (node, false),
                None if hooks.unblock(self) => continue,
                None => match lists.next_potential_spill(self) {
                    Some(node) => (node, true),
                    None => break,
                },
            };
            self.note_removal(node, is_blocked);
            if is_blocked {
                hooks.give_up(self, node);
            }
            self.remove(node, &mut neighbors);
            stack.push(Stacked { node, is_blocked });
        }
        self.stack = Some(stack);
    }

    /// Whether `node` is a root that simplification has yet to remove.
    #[inline]
    pub fn is_pending(&self, node: Node) -> bool {
        !self.sets[node].is_removed && self.root(node) == node && !self.is_precolored(node)
    }

    fn priority(&self, root: Node) -> f64 {
        self.heuristic.priority(self.node(root), self.degree(root)).max(0.0)
    }

    #[inline]
    fn note_removal(&self, root: Node, is_blocked: bool) {
        let degree = self.degree(root);
        self.view.note(root, || match is_blocked {
            true => {
                Act::Block { degree, cost: self.node(root).cost, priority: self.priority(root) }
            }
            false => {
                Act::Simplify { degree, squeeze: self.squeeze(root), colors: self.colors(root) }
            }
        });
    }
}

/// An entry may go out of date. That is found when it comes to the front.
#[derive(Default)]
struct Worklists {
    /// The nodes that are not significant: as they come, or in order if any is asked for.
    removable: VecDeque<Node>,
    ordered: BinaryHeap<Reverse<([u32; 3], Node)>>,
    /// The others. They get a priority only once simplification is blocked.
    significant: Vec<Node>,
    candidates: BinaryHeap<Reverse<(u64, u32, Node)>>,
}

impl Worklists {
    #[inline]
    fn file(&mut self, merger: &Merger<'_>, node: Node) {
        let (view, smallest_first) = (&merger.view, merger.rules.smallest_first);
        if !merger.is_pending(node) {
        } else if merger.is_significant(node) {
            self.significant.push(node);
        } else if smallest_first || view.ties.is_some() {
            let degree = if smallest_first { merger.degree(node) } else { 0 };
            self.ordered.push(Reverse(([view.given(node), degree, view.rank(node)], node)));
        } else {
            self.removable.push_back(node);
        }
    }

    #[inline]
    fn next_removable(
        &mut self,
        merger: &Merger<'_>,
        hooks: &mut impl Interleaved,
    ) -> Option<Node> {
        loop {
            let node = self.removable.pop_front().or_else(|| Some(self.ordered.pop()?.0.1))?;
            if merger.is_pending(node) && !merger.is_significant(node) && !hooks.holds(merger, node)
            {
                return Some(node);
            }
        }
    }

    fn next_potential_spill(&mut self, merger: &Merger<'_>) -> Option<Node> {
        // The bits of a float that is not negative order as the float does.
        let key = |node| Reverse((merger.priority(node).to_bits(), merger.view.rank(node), node));
        self.candidates
            .extend(self.significant.drain(..).filter(|&n| merger.is_pending(n)).map(key));
        // A priority only rises, except by a merge, which files the node again.
        loop {
            let top @ Reverse((_, _, node)) = self.candidates.pop()?;
            if merger.is_pending(node) && key(node) < top {
                self.candidates.push(key(node));
            } else if merger.is_pending(node) {
                return Some(node);
            }
        }
    }
}
