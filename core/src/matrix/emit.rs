//! The block allocator that emits a finished matrix. It copies out the operands' registers, and
//! adds a move, a load or a store wherever a value changes its place.
//!
//! It chooses nothing, except in two rare cases that a matrix does not describe: the terminators of
//! edges that cannot be split, which share one boundary, and a tie to a sub-register. The
//! constraint solver places those. Where it departs from the matrix, that counts as a repair.

use std::cell::Cell;

use super::operands::Unplaced;
use super::{Matrix, error};
use crate::analysis::{LiveRange, Position};
use crate::block::{AllocError, BlockAllocation, BlockAllocator, Preferences, Request};
use crate::index::IdVec;
use crate::ir::{Block, Constraint, Inst, Value};
use crate::machine::{Reg, RegSet};

/// A segment begins, or with no register, ends.
#[derive(Clone, Copy, Debug)]
struct Event {
    at: Position,
    value: Value,
    reg: Option<Reg>,
    to: Position,
}

#[derive(Debug, Default)]
pub(super) struct Buffers {
    /// In order. Plain definitions and the ends of live ranges are left out: they need no code.
    events: Vec<Event>,
    /// The latest value to be given each register, and where that segment ends.
    owners: IdVec<Reg, (Value, Position)>,
    /// The values whose place may change in front of the next instruction.
    unsettled: Vec<Value>,
    /// Those whose place does change, each with the register that it keeps through the instruction.
    changes: Vec<(Value, Option<Reg>)>,
    operands: Vec<Option<Reg>>,
}

pub(super) struct Emitter<'a, 'm> {
    matrix: &'m Matrix<'a>,
    buffers: &'m mut Buffers,
    next_event: usize,
    /// The registers whose owner may still be there.
    owned: RegSet,
    pub(super) repairs: u64,
}

impl<'a, 'm> Emitter<'a, 'm> {
    pub(super) fn new(
        matrix: &'m Matrix<'a>,
        buffers: &'m mut Buffers,
    ) -> Result<Self, AllocError> {
        let cx = matrix.cx;
        buffers.owners.reset(Default::default(), cx.machine().regs().len());
        buffers.events.clear();
        for value in cx.function().values() {
            let mut live = cx.live_ranges().of(value);
            for (range @ LiveRange { from, to, .. }, reg) in matrix.assignments(value) {
                while live[0].to < to {
                    live = &live[1..];
                }
                if from > from.early() && from != live[0].from {
                    // `unassign` has left the rest of a segment.
                    return Err(error::Fault::InsideInstruction.of_range(cx, range, reg));
                }
                if from != from.late() {
                    buffers.events.push(Event { at: from, value, reg: Some(reg), to });
                }
                if to != live[0].to {
                    buffers.events.push(Event { at: to, value, reg: None, to });
                }
            }
        }
        buffers.events.sort_unstable_by_key(|event| event.at);
        Ok(Self { matrix, buffers, next_event: 0, owned: RegSet::EMPTY, repairs: 0 })
    }

    #[inline]
    fn take_events(&mut self, until: Position) {
        let Buffers { events, owners, unsettled, .. } = self.buffers;
        while let Some(event) = events.get(self.next_event).filter(|event| event.at <= until) {
            self.next_event += 1;
            unsettled.push(event.value);
            if let Some(reg) = event.reg {
                owners[reg] = (event.value, event.to);
                self.owned.insert(reg);
            }
        }
    }

    /// Marks every value that is not where the matrix has it at `position`.
    fn compare_registers(&mut self, position: Position, out: &BlockAllocation<'_>) {
        let Buffers { owners, unsettled, .. } = self.buffers;
        for reg in self.owned | out.registers().occupied() {
            let (owner, end) = owners[reg];
            let (wanted, held) = ((end > position).then_some(owner), out.registers().holder(reg));
            if wanted.is_none() {
                self.owned.remove(reg);
            }
            if wanted != held {
                unsettled.extend(wanted.into_iter().chain(held));
            }
        }
    }

    #[inline]
    fn step(
        &mut self,
        inst: Inst,
        gap: Position,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError> {
        let (matrix, cx) = (self.matrix, self.matrix.cx);
        let operands = cx.function().operands(inst);
        self.take_events(gap.late());
        let Buffers { unsettled, changes, .. } = self.buffers;
        changes.clear();
        for value in unsettled.drain(..) {
            let wanted = matrix.reg_at(value, gap.late());
            let is_result = || operands.iter().any(|it| it.is_def() && it.value == value);
            if wanted != out.registers().reg(value) && !is_result() {
                changes.push((value, wanted));
            }
        }
        if changes.is_empty() && self.step_in_place(inst, gap, out) {
            return Ok(());
        }
        let placed = matrix.place_operands(inst, gap, &mut self.buffers.operands);
        if cx.is_watched() {
            self.give_reasons(inst, gap);
        }
        match placed {
            Err(Unplaced::Operand(index)) if !matrix.allows_repairs => {
                let value = operands[index].value;
                let reg = matrix.reg_at(value, gap.early()).or(matrix.reg_at(value, gap.late()));
                return Err(error::misplaced(cx, inst, value, reg));
            }
            Ok(()) if !out.is_at_shared_boundary() => {
                out.step_as_planned(&self.buffers.operands, &self.buffers.changes);
                self.note_results(inst, gap, out);
            }
            _ => {
                let is_changed = self.solve(gap, out)?;
                self.repairs += u64::from(is_changed || placed.is_err());
                self.note_results(inst, gap, out);
                self.compare_registers(gap.after(), out);
            }
        }
        Ok(())
    }

    /// The common case: no value moves, the inputs are where they may be, and there is at most one
    /// result, which goes straight to its register. Returns false, having done nothing, in any other.
    #[inline]
    fn step_in_place(&mut self, inst: Inst, gap: Position, out: &mut BlockAllocation<'_>) -> bool {
        let (cx, function) = (self.matrix.cx, self.matrix.cx.function());
        if cx.has_sink() || out.is_at_shared_boundary() {
            return false;
        }
        let (operands, regs) = (function.operands(inst), &mut self.buffers.operands);
        regs.clear();
        let mut result = None;
        for operand in operands {
            let mut reg = out.registers().reg(operand.value);
            if operand.is_def() {
                let Some(segment) = self.matrix.segment_at(operand.value, gap.late()) else {
                    return false;
                };
                reg = Some(segment.reg);
                if result.replace((operand.value, segment)).is_some() {
                    return false;
                }
            }
            let fits = reg.is_some_and(|reg| match operand.constraint {
                Constraint::Class(class) => cx.machine().members(class).contains(reg),
                // The input dies here, or its register would have changed hands.
                Constraint::Tied(input) => {
                    out.registers().reg(operands[usize::from(input)].value) == Some(reg)
                }
                _ => false,
            });
            if !fits || !operand.has_usual_timing() {
                return false;
            }
            regs.push(reg);
        }
        out.step_as_planned(regs, &[]);
        if let Some((value, segment)) = result {
            self.buffers.owners[segment.reg] = (value, segment.to);
            self.owned.insert(segment.reg);
        }
        true
    }

    #[inline]
    fn note_results(&mut self, inst: Inst, gap: Position, out: &BlockAllocation<'_>) {
        for result in self.matrix.cx.function().operands(inst).iter().filter(|it| it.is_def()) {
            let segment = self.matrix.segment_at(result.value, gap.late());
            if let Some(segment) = segment {
                self.buffers.owners[segment.reg] = (result.value, segment.to);
                self.owned.insert(segment.reg);
            }
            // A result in a fixed register goes to its own place in front of the next instruction.
            if segment.map(|it| it.reg) != out.registers().reg(result.value) {
                self.buffers.unsettled.push(result.value);
            }
        }
    }

    /// Has the constraint solver place the instruction at `gap`, as near to the matrix as it can.
    /// Returns whether some operand got another register than the matrix has for it.
    #[cold]
    fn solve(&mut self, gap: Position, out: &mut BlockAllocation<'_>) -> Result<bool, AllocError> {
        for &(value, _) in &self.buffers.changes {
            match self.matrix.reg_at(value, gap.early()) {
                Some(reg) => out.assign(value, reg)?,
                None => out.evict(value),
            }
        }
        let wishes = Wishes { matrix: self.matrix, gap, is_changed: Cell::new(false) };
        out.step(&wishes)?;
        Ok(wishes.is_changed.get())
    }

    #[cold]
    fn give_reasons(&self, inst: Inst, gap: Position) {
        let cx = self.matrix.cx;
        for &(value, reg) in &self.buffers.changes {
            cx.because(value, || match reg {
                Some(_) => "the plan has it there from here on",
                None => "the plan has it in memory from here",
            });
        }
        for result in cx.function().operands(inst).iter().filter(|operand| operand.is_def()) {
            cx.because(result.value, || match self.matrix.reg_at(result.value, gap.late()) {
                Some(reg) => format!("the plan gives it {}", cx.machine().reg_name(reg)),
                None => "the instruction fixes its register".into(),
            });
        }
    }
}

impl BlockAllocator for Emitter<'_, '_> {
    fn allocate_block(
        &mut self,
        block: Block,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError> {
        let cx = self.matrix.cx;
        if out.pass_through() {
            return Ok(());
        }
        let start = cx.order().start(block);
        self.take_events(start);
        self.buffers.unsettled.clear();
        if out.inherit() {
            // The moves of a block's only edge are made together with those of its first instruction.
            self.compare_registers(start, out);
        } else {
            for reg in self.owned {
                match self.buffers.owners[reg] {
                    (value, end) if end > start => out.enter(value, reg)?,
                    _ => self.owned.remove(reg),
                }
            }
        }
        for (inst, gap) in cx.order().insts(cx.function(), block) {
            self.step(inst, gap, out)?;
        }
        Ok(())
    }
}

/// What the matrix would like at one instruction.
struct Wishes<'a, 'm> {
    matrix: &'m Matrix<'a>,
    gap: Position,
    is_changed: Cell<bool>,
}

impl Preferences for Wishes<'_, '_> {
    fn distance(&self, value: Value) -> u32 {
        u32::from(self.matrix.reg_at(value, self.gap.after()).is_none())
    }

    fn choose(&self, request: &Request<'_>) -> Option<Reg> {
        let own = |at| self.matrix.reg_at(request.value, at);
        let planned = own(self.gap.early()).or(own(self.gap.late()));
        if let Some(reg) = planned.filter(|&reg| request.candidates.contains(reg)) {
            return Some(reg);
        }
        if request.may_be_in_slot {
            return None;
        }
        self.is_changed.set(true);
        let unused = request.registers.unused_callee_saved() & self.matrix.unused_callee_saved();
        let victim = || request.furthest(request.candidates.avoid(unused), |it| self.distance(it));
        let tied = request.tied_to.filter(|&reg| request.free.contains(reg));
        tied.or(request.pick(request.free - unused)).or_else(|| Some(victim()?.0))
    }

    fn relocate(&self, request: &Request<'_>) -> Option<Reg> {
        self.matrix.reg_at(request.value, self.gap.after())?;
        request.pick(
            request.free
                - (request.registers.unused_callee_saved() & self.matrix.unused_callee_saved()),
        )
    }
}
