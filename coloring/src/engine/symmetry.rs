//! Colors that nothing tells apart. An exact search need try only one unused color of each kind.

use regcolor_core::machine::{Machine, RegSet};

/// A partition of the colors into kinds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Symmetry {
    /// The colors that are each a kind of their own.
    pub unique: RegSet,
    /// The other kinds.
    pub kinds: Vec<RegSet>,
}

impl Symmetry {
    /// All colors are alike, unless some overlap.
    pub fn of(machine: &Machine) -> Self {
        let all = machine.regs().collect();
        match machine.has_aliases() {
            true => Self { unique: all, kinds: Vec::new() },
            false => Self { unique: RegSet::EMPTY, kinds: vec![all] },
        }
    }

    /// Tells the members of `colors` from the rest.
    pub fn split(&mut self, colors: RegSet) {
        for index in 0..self.kinds.len() {
            let outside = self.kinds[index] - colors;
            if !outside.is_empty() && outside != self.kinds[index] {
                self.kinds[index] &= colors;
                self.kinds.push(outside);
            }
        }
        for kind in self.kinds.extract_if(.., |kind| kind.len() == 1) {
            self.unique |= kind;
        }
    }

    /// Tells apart all that `other` does.
    pub fn refine(&mut self, other: &Self) {
        for color in other.unique - self.unique {
            self.split(RegSet::of(color));
        }
        for &kind in other.kinds.iter() {
            self.split(kind);
        }
    }

    /// The colors worth trying where `used` are taken: those, and the first other of each kind.
    #[inline]
    pub fn distinct(&self, used: RegSet) -> RegSet {
        let fresh = self.kinds.iter().filter_map(|&kind| (kind - used).first());
        self.unique | used | fresh.collect()
    }
}
