//! Finding the fixed operands and clobbers that a range runs into.

use crate::analysis::{Context, LiveRange, Position, Reservation};
use crate::machine::RegSet;

/// How many positions one entry of the index covers.
const STRIDE: usize = 64;
/// How many entries are skipped at once.
const GROUP: usize = 64;

/// An index into [`Context::reservations`], by which a search skips what cannot concern it.
#[derive(Debug, Default)]
pub(super) struct Reserved {
    /// For each stride: its first reservation, and all registers that it reserves.
    strides: Vec<(u32, RegSet)>,
    /// The registers that each group of strides reserves.
    groups: Vec<RegSet>,
    /// For each reservation, and for the end: the summed frequency of the calls before it.
    calls: Vec<f64>,
}

impl Reserved {
    pub(super) fn reset(&mut self, cx: &Context<'_>, end: Position) {
        self.strides.clear();
        self.groups.clear();
        let (all, mut next) = (cx.reservations(), 0);
        // One more than are needed, so that each has a successor.
        for stride in 0..=end.number().div_ceil(STRIDE) {
            let (first, mut regs) = (next, RegSet::EMPTY);
            while let Some(it) = all.get(next).filter(|it| it.at.number() / STRIDE == stride) {
                regs |= it.regs;
                next += 1;
            }
            self.strides.push((first as u32, regs));
        }
        let union =
            |group: &[(u32, RegSet)]| group.iter().fold(RegSet::EMPTY, |all, it| all | it.1);
        self.groups.extend(self.strides.chunks(GROUP).map(union));

        self.calls.clear();
        let mut sum = 0.0;
        for reservation in all {
            self.calls.push(sum);
            if reservation.at == reservation.at.late() && cx.is_call(reservation.inst) {
                sum += f64::from(reservation.weight);
            }
        }
        self.calls.push(sum);
    }

    /// The summed frequency of the calls whose clobbers `range` meets.
    #[inline]
    pub(super) fn calls(&self, cx: &Context<'_>, range: LiveRange) -> f64 {
        let before = |position: Position| {
            let first = self.strides[position.number() / STRIDE].0 as usize;
            let later = cx.reservations()[first..].iter();
            self.calls[first + later.take_while(|it| it.at < position).count()]
        };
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
        let mut strides = range.from.number() / STRIDE..range.to.number().div_ceil(STRIDE);
        while let Some(stride) = strides.next() {
            if !self.groups[stride / GROUP].intersects(regs) {
                strides.start = (stride / GROUP + 1) * GROUP;
                continue;
            }
            let (first, reserved) = &self.strides[stride];
            if !reserved.intersects(regs) {
                continue;
            }
            for next in &cx.reservations()[*first as usize..self.strides[stride + 1].0 as usize] {
                if next.at >= range.to {
                    return None;
                }
                if next.at >= range.from && next.regs.intersects(regs) {
                    let closed = next.closed_to(cx.function(), range.value);
                    if closed.intersects(regs) {
                        return Some((next, closed));
                    }
                }
            }
        }
        None
    }
}
