//! Finding the fixed operands and clobbers that a range runs into.

use crate::analysis::{Context, LiveRange, Position, Reservation};
use crate::machine::RegSet;

/// How many reservations a search can skip at once.
const GROUP: usize = 64;

/// An index into [`Context::reservations`], by which a search skips what cannot concern it.
#[derive(Debug, Default)]
pub(super) struct Reserved {
    /// For each instruction in order, and for the end: how many reservations come before it.
    earlier: Vec<u32>,
    /// The registers that each group of reservations takes.
    groups: Vec<RegSet>,
    /// For each reservation, and for the end: the summed frequency of the calls before it.
    calls: Vec<f64>,
}

impl Reserved {
    pub(super) fn reset(&mut self, cx: &Context<'_>) {
        let all = cx.reservations();
        self.earlier.clear();
        self.calls.clear();
        let mut sum = 0.0;
        for (reservation, number) in all.iter().zip(0..) {
            self.earlier.resize(reservation.at.instruction() + 1, number);
            self.calls.push(sum);
            if reservation.at == reservation.at.late() && cx.is_call(reservation.inst) {
                sum += f64::from(reservation.weight);
            }
        }
        self.earlier.resize(cx.function().insts().len() + 1, all.len() as u32);
        self.calls.push(sum);
        let union =
            |group: &[Reservation]| group.iter().fold(RegSet::EMPTY, |all, it| all | it.regs);
        self.groups.clear();
        self.groups.extend(all.chunks(GROUP).map(union));
    }

    /// How many of `all` come before `position`. An instruction has at most two.
    #[inline]
    fn count_before(&self, all: &[Reservation], position: Position) -> usize {
        let mut count =
            self.earlier.get(position.instruction()).map_or(all.len(), |&it| it as usize);
        for _ in 0..2 {
            count += usize::from(all.get(count).is_some_and(|it| it.at < position));
        }
        count
    }

    /// The summed frequency of the calls whose clobbers `range` meets.
    #[inline]
    pub(super) fn calls(&self, cx: &Context<'_>, range: LiveRange) -> f64 {
        let before = |position| self.calls[self.count_before(cx.reservations(), position)];
        before(range.to) - before(range.from)
    }

    /// The first reservation within `range` that closes any of `regs` to its value, and all the
    /// registers that it closes.
    #[inline]
    pub(super) fn first<'a>(
        &self,
        cx: &'a Context<'_>,
        range: LiveRange,
        regs: RegSet,
    ) -> Option<(&'a Reservation, RegSet)> {
        let all = cx.reservations();
        let mut index = self.count_before(all, range.from);
        while let Some(next) = all.get(index).filter(|next| next.at < range.to) {
            if next.regs.intersects(regs) {
                let closed = next.closed_to(cx.function(), range.value);
                if closed.intersects(regs) {
                    return Some((next, closed));
                }
            } else if !self.groups[index / GROUP].intersects(regs) {
                index |= GROUP - 1;
            }
            index += 1;
        }
        None
    }
}
