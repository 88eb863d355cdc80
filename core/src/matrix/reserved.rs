//! Finding the fixed operands and clobbers that a range runs into.

use crate::analysis::{Context, LiveRange, Position, Reservation};
use crate::machine::RegSet;

/// An index into [`Context::reservations`], by which a search skips what cannot concern it.
#[derive(Debug, Default)]
pub(super) struct Reserved {
    /// For each position up to the last reservation: how many reservations come before it.
    earlier: Vec<u32>,
    /// For each reservation: the registers that it and the others of its [`span`] take. This is a
    /// Fenwick tree that looks forward, so a search takes O(log² n) steps.
    unions: Vec<RegSet>,
    /// For each reservation, and for the end: the summed frequency of the calls before it.
    calls: Vec<f64>,
}

/// How many reservations the union at `index` covers: a power of two, and large for few indices.
#[inline]
fn span(index: usize) -> usize {
    1 << (index + 1).trailing_zeros()
}

impl Reserved {
    pub(super) fn reset(&mut self, cx: &Context<'_>) {
        let all = cx.reservations();
        self.earlier.clear();
        self.calls.clear();
        let mut sum = 0.0;
        for (reservation, number) in all.iter().zip(0..) {
            self.earlier.resize(reservation.at.number() + 1, number);
            self.calls.push(sum);
            if reservation.at == reservation.at.late() && cx.is_call(reservation.inst) {
                sum += f64::from(reservation.weight);
            }
        }
        self.calls.push(sum);
        self.unions.clear();
        self.unions.extend(all.iter().map(|it| it.regs));
        for index in (0..all.len()).rev() {
            let mut covered = 1;
            while covered < span(index)
                && let Some(&later) = self.unions.get(index + covered)
            {
                self.unions[index] |= later;
                covered *= 2;
            }
        }
    }

    /// How many reservations come before `position`.
    #[inline]
    fn count_before(&self, position: Position) -> usize {
        self.earlier.get(position.number()).map_or(self.unions.len(), |&it| it as usize)
    }

    /// The summed frequency of the calls whose clobbers `range` meets.
    #[inline]
    pub(super) fn calls(&self, range: LiveRange) -> f64 {
        self.calls[self.count_before(range.to)] - self.calls[self.count_before(range.from)]
    }

    /// The first reservation within `range` that closes any of `regs` to its value, and all the
    /// registers that it closes.
    #[inline(always)]
    pub(super) fn first<'a>(
        &self,
        cx: &'a Context<'_>,
        range: LiveRange,
        regs: RegSet,
    ) -> Option<(&'a Reservation, RegSet)> {
        let (mut index, end) = (self.count_before(range.from), self.count_before(range.to));
        while index < end {
            if !self.unions[index].intersects(regs) {
                index += span(index);
                continue;
            }
            let next = &cx.reservations()[index];
            if next.regs.intersects(regs) {
                let closed = next.closed_to(cx.function(), range.value);
                if closed.intersects(regs) {
                    return Some((next, closed));
                }
            }
            index += 1;
        }
        None
    }
}
