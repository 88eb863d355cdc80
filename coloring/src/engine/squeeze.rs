//! How many colors one node can take from another (Smith, Ramsey and Holloway, 2004).
//!
//! With one class, a neighbor takes one color, and a node is sure of a color if its degree is
//! below K. Where registers overlap a neighbor may take two, and one of a disjoint class takes
//! none. A node's *squeeze* sums those worst cases. The paper also caps the sum over each subtree
//! of classes; without the caps, the test is safe but a little less sharp.

use regcolor_core::graph::{InterferenceGraph, NodeData};
use regcolor_core::index::IdVec;
use regcolor_core::machine::{Class, Machine, RegSet};

#[derive(Clone)]
pub(super) enum Squeeze<'m> {
    /// Every neighbor counts as one.
    Plain,
    /// No registers overlap.
    Disjoint,
    /// The same, and the colors fit in [one word](RegSet::mask).
    Masks,
    /// The most registers of the first class that one of the second overlaps.
    Overlapping(&'m Machine, IdVec<Class, IdVec<Class, u32>>),
}

impl<'m> Squeeze<'m> {
    pub(super) fn of(graph: &'m InterferenceGraph) -> Self {
        let machine = graph.machine();
        if !machine.has_aliases() {
            let all = graph.nodes().fold(RegSet::EMPTY, |all, node| all | graph.node(node).allowed);
            let fits = all.mask().count_ones() as usize == all.len();
            return if fits { Self::Masks } else { Self::Disjoint };
        }
        let worst = |victim, other| {
            let taken = |reg| (machine.aliases(reg) & machine.kind(victim)).len() as u32;
            machine.kind(other).into_iter().map(taken).max().unwrap_or(0)
        };
        let row = |victim| machine.classes().map(|other| worst(victim, other)).collect();
        Self::Overlapping(machine, machine.classes().map(row).collect())
    }

    /// The most colors of `victim` that `other` can take.
    #[inline(always)]
    pub(super) fn blocks(&self, victim: &NodeData, other: &NodeData) -> u32 {
        match self {
            Self::Plain => 1,
            Self::Disjoint | Self::Masks => victim.allowed.intersects(other.allowed).into(),
            Self::Overlapping(machine, worst) if can_overlap(machine, victim, other) => {
                worst[victim.class][other.class]
            }
            Self::Overlapping(..) => 0,
        }
    }
}

#[inline(never)]
fn can_overlap(machine: &Machine, a: &NodeData, b: &NodeData) -> bool {
    a.allowed.intersects(b.allowed) || machine.overlapping(a.allowed).intersects(b.allowed)
}
