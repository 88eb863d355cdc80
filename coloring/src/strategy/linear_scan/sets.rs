//! The paper's sets of intervals: active, inactive and handled. The matrix has the fixed ones.

use regcolor_core::analysis::{Context, LiveRange, LiveRanges, Position};
use regcolor_core::block::AllocError;
use regcolor_core::index::IdVec;
use regcolor_core::ir::Value;
use regcolor_core::machine::{Reg, RegSet};
use regcolor_core::matrix::Matrix;

/// The part of a value's lifetime that has one register. It may have holes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub(super) reg: Reg,
    pub(super) start: Position,
    pub(super) end: Position,
}

/// A range that has been active, and the index of the one before it of the same value.
struct Handled {
    range: LiveRange,
    reg: Reg,
    previous: Option<u32>,
}

#[derive(Default)]
pub(super) struct Sets {
    /// The registers of the intervals that cover the present position.
    active: RegSet,
    /// For each of those, the range that covers it.
    active_ranges: IdVec<Reg, LiveRange>,
    /// No active range ends before this.
    next_end: Position,
    /// For each register, the values that come back to it after a lifetime hole. A value stays on
    /// the list while it is active, and is dropped only when the list is next read.
    inactive: IdVec<Reg, Vec<Value>>,
    /// A split can still shorten these, so they go to the matrix only at the end.
    handled: Vec<Handled>,
    /// Each value's latest interval, and its latest entry in `handled`.
    latest: IdVec<Value, (Option<Interval>, Option<u32>)>,
}

impl Sets {
    pub(super) fn reset(&mut self, cx: &Context<'_>) {
        let regs = cx.machine().regs().len();
        (self.active, self.next_end) = (RegSet::EMPTY, Position::END);
        self.active_ranges.reset(LiveRange::default(), regs);
        while self.inactive.len() < regs {
            self.inactive.push(Vec::new());
        }
        for values in self.inactive.iter_mut() {
            values.clear();
        }
        self.handled.clear();
        self.latest.reset((None, None), cx.function().values().len());
    }

    /// The latest interval of `value` that got a register.
    #[inline]
    pub(super) fn interval(&self, value: Value) -> Option<Interval> {
        self.latest[value].0
    }

    /// The registers of the active intervals.
    #[inline]
    pub(super) fn active(&self) -> RegSet {
        self.active
    }

    /// The value of the active interval in `reg`, which must have one.
    #[inline]
    pub(super) fn holder(&self, reg: Reg) -> Value {
        debug_assert!(self.active.contains(reg));
        self.active_ranges[reg].value
    }

    /// Moves on to `position`. An active interval that does not cover it is handled or inactive.
    #[inline]
    pub(super) fn advance(&mut self, position: Position) {
        if position < self.next_end {
            return;
        }
        self.next_end = Position::END;
        for reg in self.active {
            match self.active_ranges[reg].to {
                end if end <= position => self.active.remove(reg),
                end => self.next_end = self.next_end.min(end),
            }
        }
    }

    /// Adds the interval of a value whose live ranges from there on are `ranges`.
    #[inline]
    pub(super) fn add(&mut self, interval: Interval, ranges: &[LiveRange]) {
        let first = ranges[0];
        self.latest[first.value].0 = Some(interval);
        if first.from > interval.start || ranges.get(1).is_some_and(|it| it.from < interval.end) {
            self.inactive[interval.reg].push(first.value);
        }
        if first.from <= interval.start {
            self.activate(LiveRange { from: interval.start, ..first });
        }
    }

    /// Makes the interval of a value active over `range`, if it has one there.
    #[inline]
    pub(super) fn activate(&mut self, range: LiveRange) {
        let (interval, latest) = &mut self.latest[range.value];
        let Some(Interval { reg, end, .. }) = interval.filter(|it| it.end > range.from) else {
            return;
        };
        let range = LiveRange { to: range.to.min(end), ..range };
        self.active.insert(reg);
        self.active_ranges[reg] = range;
        self.next_end = self.next_end.min(range.to);
        let previous = latest.replace(self.handled.len() as u32);
        self.handled.push(Handled { range, reg, previous });
    }

    /// Ends the latest interval of `value` at `end`, which may be in the past.
    pub(super) fn split(&mut self, value: Value, end: Position) {
        let (Some(interval), latest) = &mut self.latest[value] else { return };
        interval.end = interval.end.min(end);
        let active = &mut self.active_ranges[interval.reg];
        if active.value == value {
            active.to = active.to.min(end);
            self.next_end = self.next_end.min(end);
        }
        while let Some(handled) = latest.map(|index| &mut self.handled[index as usize]) {
            handled.range.to = handled.range.to.min(end);
            if handled.range.from < end {
                break;
            }
            *latest = handled.previous;
        }
    }

    /// The first position before `limit` at which an interval that is inactive `now` has exactly
    /// `reg` and intersects `ranges`, or else `limit`.
    pub(super) fn next_intersection(
        &mut self,
        all: &LiveRanges,
        reg: Reg,
        now: Position,
        ranges: &[LiveRange],
        mut limit: Position,
    ) -> Position {
        let latest = &self.latest;
        self.inactive[reg].retain(|&other| {
            let Some(interval) = latest[other].0.filter(|it| it.reg == reg && it.end > now) else {
                return false;
            };
            let theirs = all.of(other);
            let (mut theirs, mut ours) =
                (&theirs[theirs.partition_point(|it| it.to <= now)..], ranges);
            let Some(next) = theirs.first() else { return false };
            if next.from <= now {
                return true;
            }
            while let (Some(a), Some(b)) = (theirs.first(), ours.first())
                && a.from.max(b.from) < limit.min(interval.end)
            {
                if a.from < b.to && b.from < a.to {
                    limit = a.from.max(b.from);
                } else if a.to <= b.from {
                    theirs = &theirs[1..];
                } else {
                    ours = &ours[1..];
                }
            }
            true
        });
        limit
    }

    /// Assigns every handled range.
    pub(super) fn fill(&mut self, matrix: &mut Matrix<'_>) -> Result<(), AllocError> {
        for Handled { range, reg, .. } in self.handled.drain(..) {
            if range.from < range.to {
                matrix.assign(range, reg)?;
            }
        }
        Ok(())
    }
}
