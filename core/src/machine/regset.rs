//! Sets of registers, as a few machine words.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use super::Reg;
use crate::index::Id;

const WORDS: usize = 4;

/// A set of registers.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegSet([u64; WORDS]);

impl RegSet {
    /// The most registers that a machine can have.
    pub const CAPACITY: usize = 64 * WORDS;
    /// The set with no register.
    pub const EMPTY: Self = Self([0; WORDS]);

    /// The set of `reg` alone.
    #[inline]
    pub fn of(reg: Reg) -> Self {
        let (word, bit) = split(reg);
        Self(std::array::from_fn(|index| if index == word { bit } else { 0 }))
    }

    /// Whether `reg` is a member.
    #[inline]
    pub fn contains(&self, reg: Reg) -> bool {
        let (word, bit) = split(reg);
        self.0[word] & bit != 0
    }

    /// Adds `reg`.
    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        let (word, bit) = split(reg);
        self.0[word] |= bit;
    }

    /// Removes `reg`.
    #[inline]
    pub fn remove(&mut self, reg: Reg) {
        let (word, bit) = split(reg);
        self.0[word] &= !bit;
    }

    /// Whether there is no member.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.mask() == 0
    }

    /// The number of members.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether the two sets have a member in common.
    #[inline]
    pub fn intersects(&self, other: Self) -> bool {
        !(*self & other).is_empty()
    }

    /// The member with the lowest number.
    #[inline]
    pub fn first(&self) -> Option<Reg> {
        let index = self.0.iter().position(|&word| word != 0)?;
        Some(Reg::new(index * 64 + self.0[index].trailing_zeros() as usize))
    }

    /// The set in one word, in which register `n` has bit `n % 64`. If no two members of some set
    /// share a bit, then its subsets intersect just where their masks do.
    #[inline]
    pub fn mask(&self) -> u64 {
        self.0.iter().fold(0, |all, word| all | word)
    }

    /// The members that are also in `preferred` if there are any, and otherwise all of them.
    #[inline]
    #[must_use]
    pub fn prefer(self, preferred: Self) -> Self {
        let both = self & preferred;
        if both.is_empty() { self } else { both }
    }

    /// The members outside `avoided` if there are any, and otherwise all of them.
    #[inline]
    #[must_use]
    pub fn avoid(self, avoided: Self) -> Self {
        self.prefer(self - avoided)
    }
}

#[inline]
fn split(reg: Reg) -> (usize, u64) {
    (reg.index() / 64, 1 << (reg.index() % 64))
}

macro_rules! operator {
    ($op:ident::$method:ident, $assign:ident::$assign_method:ident, |$a:ident, $b:ident| $word:expr) => {
        impl $op for RegSet {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let word = |$a: u64, $b: u64| $word;
                Self(std::array::from_fn(|index| word(self.0[index], other.0[index])))
            }
        }

        impl $assign for RegSet {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                *self = $op::$method(*self, other);
            }
        }
    };
}

operator!(BitOr::bitor, BitOrAssign::bitor_assign, |a, b| a | b);
operator!(BitAnd::bitand, BitAndAssign::bitand_assign, |a, b| a & b);
operator!(Sub::sub, SubAssign::sub_assign, |a, b| a & !b);

/// The members of a [`RegSet`], in ascending order.
#[derive(Clone, Debug)]
pub struct Regs {
    words: [u64; WORDS],
    index: usize,
    /// What is left of `words[index]`.
    rest: u64,
}

impl Iterator for Regs {
    type Item = Reg;

    #[inline]
    fn next(&mut self) -> Option<Reg> {
        while self.rest == 0 {
            self.rest = *self.words.get(self.index + 1)?;
            self.index += 1;
        }
        let bit = self.rest.trailing_zeros() as usize;
        self.rest &= self.rest - 1;
        Some(Reg::new(self.index * 64 + bit))
    }
}

impl IntoIterator for RegSet {
    type Item = Reg;
    type IntoIter = Regs;

    #[inline]
    fn into_iter(self) -> Regs {
        Regs { words: self.0, index: 0, rest: self.0[0] }
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> Self {
        let mut set = Self::EMPTY;
        for reg in regs {
            set.insert(reg);
        }
        set
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.into_iter().map(Reg::index)).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_cross_word_boundaries() {
        let regs = [0, 63, 64, 200, 255].map(Reg::new);
        let set: RegSet = regs.into_iter().collect();
        assert_eq!(set.into_iter().collect::<Vec<_>>(), regs);
        assert_eq!((set - RegSet::of(regs[0])).first(), Some(regs[1]));
        assert_eq!(set.avoid(set), set);
        assert_eq!(set.prefer(RegSet::of(regs[3])).len(), 1);
    }
}
