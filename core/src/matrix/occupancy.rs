//! One bit for each register and position, so that a test for overlap takes a few word operations.

use crate::analysis::{LiveRange, Position};
use crate::index::IdVec;
use crate::ir::Value;
use crate::machine::{Reg, RegSet};

const NO_LINK: u32 = u32::MAX;

/// One register over 64 positions.
#[derive(Clone, Copy, Debug)]
struct Cell {
    taken: u64,
    /// The head of the list of the assignments that are here.
    first: u32,
}

/// One assignment within one cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    taken: u64,
    pub(super) value: Value,
    pub(super) tag: u32,
    next: u32,
}

#[derive(Debug, Default)]
pub(super) struct Occupancy {
    /// A register's row is empty until the register is first used.
    rows: IdVec<Reg, Vec<Cell>>,
    used: RegSet,
    width: usize,
    links: Vec<Link>,
}

/// The words that cover `from..to`, each with the mask of those positions.
#[inline]
pub(super) fn words(from: Position, to: Position) -> impl Iterator<Item = (usize, u64)> {
    debug_assert!(from < to);
    let (first, last) = (from.number(), to.number() - 1);
    (first / 64..last / 64 + 1).map(move |word| {
        let head = if word == first / 64 { !0 << (first % 64) } else { !0u64 };
        let tail = if word == last / 64 { !0 >> (63 - last % 64) } else { !0u64 };
        (word, head & tail)
    })
}

impl Occupancy {
    pub(super) fn reset(&mut self, regs: usize, end: Position) {
        for reg in std::mem::take(&mut self.used) {
            self.rows[reg].clear();
        }
        while self.rows.len() < regs {
            self.rows.push(Vec::new());
        }
        self.width = end.number().div_ceil(64);
        self.links.clear();
    }

    /// The registers that have ever been taken.
    #[inline]
    pub(super) fn used(&self) -> RegSet {
        self.used
    }

    #[inline]
    pub(super) fn take(&mut self, reg: Reg, range: LiveRange, tag: u32) {
        let LiveRange { value, from, to } = range;
        let row = &mut self.rows[reg];
        if row.is_empty() {
            row.resize(self.width, Cell { taken: 0, first: NO_LINK });
            self.used.insert(reg);
        }
        for (word, mask) in words(from, to) {
            let cell = &mut row[word];
            cell.taken |= mask;
            self.links.push(Link { taken: mask, value, tag, next: cell.first });
            cell.first = self.links.len() as u32 - 1;
        }
    }

    pub(super) fn release(&mut self, reg: Reg, from: Position, to: Position) {
        for (word, mask) in words(from, to) {
            let cell = &mut self.rows[reg][word];
            cell.taken &= !mask;
            let (mut previous, mut index) = (NO_LINK, cell.first);
            while let Some(link) = self.links.get_mut(index as usize) {
                link.taken &= !mask;
                let Link { taken, next, .. } = *link;
                if taken != 0 {
                    previous = index;
                } else if let Some(previous) = self.links.get_mut(previous as usize) {
                    previous.next = next;
                } else {
                    cell.first = next;
                }
                index = next;
            }
        }
    }

    /// The first position of `from..to` at which exactly `reg` is taken.
    #[inline]
    pub(super) fn first_taken(&self, reg: Reg, from: Position, to: Position) -> Option<Position> {
        let row = &self.rows[reg];
        let (mut word, last) = (from.number() / 64, (to.number() - 1) / 64);
        let mut taken = row.get(word)?.taken & !0 << (from.number() % 64);
        while taken == 0 && word < last {
            word += 1;
            taken = row.get(word)?.taken;
        }
        let first = 64 * word + taken.trailing_zeros() as usize;
        (first < to.number()).then(|| Position::numbered(first))
    }

    /// Those of `regs` that are taken anywhere in `from..to`.
    #[inline]
    pub(super) fn taken(&self, regs: RegSet, from: Position, to: Position) -> RegSet {
        let (mut untaken, mut taken) = (regs & self.used, RegSet::EMPTY);
        for (word, mask) in words(from, to).take(self.width) {
            for reg in untaken {
                if self.rows[reg].get(word).is_some_and(|cell| cell.taken & mask != 0) {
                    taken.insert(reg);
                }
            }
            untaken -= taken;
            if untaken.is_empty() {
                break;
            }
        }
        taken
    }

    /// The assignments of exactly `reg` within `from..to`, each once for every cell that it is in.
    #[inline]
    pub(super) fn within(
        &self,
        reg: Reg,
        from: Position,
        to: Position,
    ) -> impl Iterator<Item = &Link> {
        words(from, to).flat_map(move |(word, mask)| {
            let cell = self.rows[reg].get(word).filter(|cell| cell.taken & mask != 0);
            let first = cell.and_then(|cell| self.links.get(cell.first as usize));
            std::iter::successors(first, |link| self.links.get(link.next as usize))
                .filter(move |link| link.taken & mask != 0)
        })
    }
}
