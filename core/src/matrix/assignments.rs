//! Assigning, unassigning, and asking what interferes.

use rustc_hash::FxHashMap;

use super::error::Fault;
use super::occupancy::Occupancy;
use super::reserved::Reserved;
use super::segments::{Segment, Segments};
use crate::analysis::{Context, LiveRange, Position};
use crate::block::AllocError;
use crate::index::IdVec;
use crate::ir::{Inst, Value};
use crate::machine::{Reg, RegSet};

/// What stands between a range and a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interferer {
    /// A range that has the register, or one that overlaps it. It can be unassigned.
    Value(LiveRange, Reg),
    /// A fixed operand or a clobber of this instruction. It cannot be moved.
    Fixed(Inst, Position),
}

/// The contents of a matrix. Its buffers serve one function after another.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    /// Each value's segments: sorted, disjoint, and merged where they touch in one register.
    segments: IdVec<Value, Segments>,
    /// Second registers that values have for one instruction.
    copies: FxHashMap<Value, Vec<Segment>>,
    occupancy: Occupancy,
    pub(super) reserved: Reserved,
}

/// Which value is in which register at each position of one function. See [the module](super).
pub struct Matrix<'a> {
    pub(super) cx: &'a Context<'a>,
    pub(super) buffers: Buffers,
    unused_callee_saved: RegSet,
    /// For each value, the instruction that computes it again. Empty if nothing is.
    pub(super) constants: IdVec<Value, Option<Inst>>,
    pub(super) allows_repairs: bool,
}

impl<'a> Matrix<'a> {
    /// A matrix in which every value is in memory. The function of `cx` must be in
    /// [normal form](crate::derive).
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self::reusing(cx, Buffers::default())
    }

    pub(super) fn reusing(cx: &'a Context<'a>, mut buffers: Buffers) -> Self {
        let function = cx.function();
        let end = Position::default().skip(function.insts().len());
        buffers.segments.reset(Segments::None, function.values().len());
        buffers.copies.clear();
        buffers.occupancy.reset(cx.machine().regs().len(), end);
        buffers.reserved.reset(cx);
        let (unused_callee_saved, constants) = (function.unused_callee_saved(), IdVec::default());
        Self { cx, buffers, unused_callee_saved, constants, allows_repairs: false }
    }

    /// Keeps the value of `range` in `reg` over that range.
    ///
    /// The value must be live throughout. The range may end anywhere, but it must begin at the
    /// definition, at the start of a block, or at an instruction's [early](Position::early) moment,
    /// in front of which the value is then moved or loaded.
    ///
    /// A value has one register at a time. The exception is for an operand that does not accept that
    /// register: assign the operand's [own range](crate::analysis::Use::range) as well, afterwards.
    #[inline]
    pub fn assign(&mut self, range: LiveRange, reg: Reg) -> Result<(), AllocError> {
        self.assign_tagged(range, reg, 0)
    }

    /// The same, with a number of the planner's choice, by which [`Self::tags`] names the range.
    #[inline]
    pub fn assign_tagged(
        &mut self,
        range: LiveRange,
        reg: Reg,
        tag: u32,
    ) -> Result<(), AllocError> {
        self.check_shape(range, reg).map_err(|fault| fault.of_range(self.cx, range, reg))?;
        if self.free_until(range, reg) < range.to {
            let fault = Fault::Interferes(self.interference(range, reg)[0]);
            return Err(fault.of_range(self.cx, range, reg));
        }
        match self.next_segment(range.value, range.from).filter(|it| it.from < range.to) {
            None => self.insert_tagged(range, reg, tag),
            Some(_) if range.from >= range.from.early() && range.to <= range.from.after() => {
                let LiveRange { value, from, to } = range;
                self.occupy(range, reg, tag);
                self.buffers.copies.entry(value).or_default().push(Segment { from, to, reg });
            }
            Some(other) => return Err(Fault::Placed(other.reg).of_range(self.cx, range, reg)),
        }
        Ok(())
    }

    /// Leaves the value of `range` in memory over that range. This splits what reaches past it.
    /// If a register is kept past the end of the range, that end must be a place for a reload.
    pub fn unassign(&mut self, range: LiveRange) {
        let Buffers { segments, copies, occupancy, .. } = &mut self.buffers;
        let own = &mut segments[range.value];
        while range.from < range.to
            && let Some(segment) = own.next(range.from).filter(|it| it.from < range.to)
        {
            let (from, to) = (segment.from.max(range.from), segment.to.min(range.to));
            occupancy.release(segment.reg, from, to);
            own.cut(segment, from, to);
        }
        if let Some(copies) = copies.get_mut(&range.value) {
            for copy in copies.extract_if(.., |it| it.from < range.to && range.from < it.to) {
                occupancy.release(copy.reg, copy.from, copy.to);
            }
        }
    }

    /// The register of `value` at `position`.
    #[inline]
    pub fn reg_at(&self, value: Value, position: Position) -> Option<Reg> {
        self.segment_at(value, position).map(|segment| segment.reg)
    }

    /// The ranges over which `value` has a register, in order.
    pub fn assignments(&self, value: Value) -> impl Iterator<Item = (LiveRange, Reg)> {
        self.buffers.segments[value].iter().map(move |segment| (segment.range(value), segment.reg))
    }

    /// The first position of `range` at which its value cannot have `reg`, or the end of the range.
    #[inline]
    pub fn free_until(&self, range: LiveRange, reg: Reg) -> Position {
        let (machine, occupancy) = (self.cx.machine(), &self.buffers.occupancy);
        if range.from >= range.to {
            return range.to;
        }
        let mut to = occupancy.first_taken(reg, range.from, range.to).unwrap_or(range.to);
        if machine.has_aliases() {
            for alias in machine.aliases(reg) & occupancy.used() {
                to = to.min(occupancy.first_taken(alias, range.from, range.to).unwrap_or(to));
            }
        }
        self.first_fixed(LiveRange { to, ..range }, RegSet::of(reg)).map_or(to, |found| found.0)
    }

    /// The first position of `range` at which a fixed operand or a clobber takes any of `regs` from
    /// its value, and all the registers that are taken there.
    #[inline(always)]
    pub fn first_fixed(&self, range: LiveRange, regs: RegSet) -> Option<(Position, RegSet)> {
        self.buffers.reserved.first(self.cx, range, regs).map(|(it, closed)| (it.at, closed))
    }

    /// Those of `regs` that no fixed operand and no clobber takes from the value of `range`.
    #[inline]
    pub fn unreserved(&self, mut range: LiveRange, mut regs: RegSet) -> RegSet {
        while let Some((at, closed)) = self.first_fixed(range, regs) {
            regs -= closed;
            range.from = at.next();
        }
        regs
    }

    /// Those of `regs` that are free over all of `ranges`.
    #[inline]
    pub fn free(&self, ranges: &[LiveRange], mut regs: RegSet) -> RegSet {
        let (machine, occupancy) = (self.cx.machine(), &self.buffers.occupancy);
        for &range in ranges.iter().filter(|range| range.from < range.to) {
            regs = self.unreserved(range, regs);
            let taken = occupancy.taken(machine.overlapping(regs), range.from, range.to);
            regs -= machine.overlapping(taken);
            if regs.is_empty() {
                break;
            }
        }
        regs
    }

    /// Everything that keeps the value of `range` out of `reg`: the first fixed operand or clobber,
    /// if there is one, and then the assigned ranges in order, each whole.
    pub fn interference(&self, range: LiveRange, reg: Reg) -> Vec<Interferer> {
        let Buffers { occupancy, reserved, .. } = &self.buffers;
        if range.from >= range.to {
            return Vec::new();
        }
        let (aliases, mut values) = (self.cx.machine().aliases(reg), Vec::new());
        for alias in aliases & occupancy.used() {
            values.extend(occupancy.within(alias, range.from, range.to).map(|it| it.value));
        }
        values.sort_unstable();
        values.dedup();
        let mut found = Vec::new();
        for value in values {
            let near = self.segments_within(LiveRange { value, ..range });
            for it in near.chain(self.copies(value).iter().copied()) {
                if aliases.contains(it.reg) && it.from < range.to && range.from < it.to {
                    found.push((it.range(value), it.reg));
                }
            }
        }
        found.sort_by_key(|it| it.0.from);
        let fixed = reserved.first(self.cx, range, RegSet::of(reg));
        let fixed = fixed.map(|(it, _)| Interferer::Fixed(it.inst, it.at));
        fixed.into_iter().chain(found.iter().map(|it| Interferer::Value(it.0, it.1))).collect()
    }

    /// The [tags](Self::assign_tagged) of the assigned ranges that keep `range` out of `reg`, in
    /// no order. A tag may come several times.
    #[inline]
    pub fn tags(&self, range: LiveRange, reg: Reg) -> impl Iterator<Item = u32> {
        let occupancy = &self.buffers.occupancy;
        let regs = self.cx.machine().aliases(reg) & occupancy.used();
        let regs = if range.from < range.to { regs } else { RegSet::EMPTY };
        let links = regs.into_iter().flat_map(move |it| occupancy.within(it, range.from, range.to));
        links.map(|link| link.tag)
    }

    /// The callee-saved registers that nothing has been assigned to. To use one costs a save.
    #[inline]
    pub fn unused_callee_saved(&self) -> RegSet {
        self.unused_callee_saved
    }

    /// Opts in to repairs: an instruction with an operand that has no legal place is then placed by
    /// the shared constraint solver and counted in `repairs`. Without this it is an error.
    pub fn allow_repairs(&mut self) {
        self.allows_repairs = true;
    }

    #[inline]
    pub(super) fn copies(&self, value: Value) -> &[Segment] {
        self.buffers.copies.get(&value).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub(super) fn segment_at(&self, value: Value, position: Position) -> Option<Segment> {
        self.next_segment(value, position).filter(|it| it.from <= position)
    }

    /// The first segment of `value` that ends after `position`.
    #[inline]
    pub(super) fn next_segment(&self, value: Value, position: Position) -> Option<Segment> {
        self.buffers.segments[value].next(position)
    }

    /// The last segment of the value of `range` that overlaps it.
    #[inline]
    pub(super) fn last_segment(&self, range: LiveRange) -> Option<Segment> {
        self.buffers.segments[range.value].previous(range.to).filter(|it| it.to > range.from)
    }

    /// The segments of the value of `range` that overlap it.
    #[inline]
    pub(super) fn segments_within(&self, range: LiveRange) -> impl Iterator<Item = Segment> {
        let next = move |from| self.next_segment(range.value, from).filter(|it| it.from < range.to);
        std::iter::successors(next(range.from), move |it| next(it.to))
    }

    /// Assigns a range that is known to be legal, over which its value has no register yet.
    #[inline]
    pub(super) fn insert(&mut self, range: LiveRange, reg: Reg) {
        self.insert_tagged(range, reg, 0);
    }

    #[inline]
    fn insert_tagged(&mut self, range: LiveRange, reg: Reg, tag: u32) {
        debug_assert!(self.free_until(range, reg) == range.to);
        debug_assert!(self.last_segment(range).is_none());
        self.occupy(range, reg, tag);
        self.buffers.segments[range.value].insert(Segment { from: range.from, to: range.to, reg });
    }

    #[inline]
    fn occupy(&mut self, range: LiveRange, reg: Reg, tag: u32) {
        self.buffers.occupancy.take(reg, range, tag);
        self.cx.machine().note_use(&mut self.unused_callee_saved, reg);
    }

    /// Checks all that does not depend on other assignments.
    #[inline]
    fn check_shape(&self, range: LiveRange, reg: Reg) -> Result<(), Fault> {
        let (function, live) = (self.cx.function(), self.cx.live_ranges().of(range.value));
        if !self.cx.machine().kind(function.class(range.value)).contains(reg)
            || !function.allocatable().contains(reg)
        {
            return Err(Fault::WrongKind);
        }
        let index = if live.len() < 2 { 0 } else { live.partition_point(|it| it.to <= range.from) };
        let holds = |it: &&LiveRange| it.from <= range.from && range.to <= it.to;
        match live.get(index).filter(holds) {
            _ if range.from >= range.to => Err(Fault::Empty),
            None => Err(Fault::NotLive),
            Some(live) if range.from > range.from.early() && range.from != live.from => {
                Err(Fault::InsideInstruction)
            }
            Some(_) => Ok(()),
        }
    }
}
