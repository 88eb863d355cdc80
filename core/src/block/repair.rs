//! The repair pass (Colombet and others, 2011), for a strategy that colors without regard to
//! instructions' constraints.
//!
//! Its [`Plan`] says which register each value has over which ranges, and outside them the value is
//! in its slot. Where an instruction does not allow that, the constraint solver moves values about
//! in front of it, and the instruction counts in `repairs`. A strategy that means to need no repair
//! should use a [`Matrix`](crate::matrix::Matrix), which refuses what this pass would mend.

use std::cell::Cell;

use smallvec::SmallVec;

use super::{AllocError, BlockAllocation, BlockAllocator, Driver, Preferences, Request, Resident};
use crate::analysis::{Context, LiveRange, Position};
use crate::index::{Id, IdVec};
use crate::ir::{Block, Inst, Value};
use crate::machine::{Reg, RegSet};

/// Each value's register over ranges of positions.
#[derive(Debug, Default)]
pub struct Plan {
    ranges: Vec<(LiveRange, Reg)>,
    operands: Vec<Option<Reg>>,
    /// The registers that it names.
    named: RegSet,
}

impl Plan {
    /// Keeps a value in `reg` over `range`, where it must be live. A range begins at the start
    /// of a block, at the value's definition, or at an instruction's early moment, before which
    /// the value is then moved or loaded.
    #[inline]
    pub fn keep(&mut self, range: LiveRange, reg: Reg) {
        self.ranges.push((range, reg));
        self.named.insert(reg);
    }

    /// Gives `reg` to one operand, by its index among all, of a value that is otherwise in memory.
    #[inline]
    pub fn lend(&mut self, operand: usize, reg: Reg) {
        self.operands[operand] = Some(reg);
        self.named.insert(reg);
    }
}

/// The block allocator that emits a [`Plan`], and repairs it where it must.
#[derive(Debug, Default)]
pub struct Repair {
    plan: Plan,
    clean_up: bool,
    /// The first range that has not begun.
    next: usize,
    /// Each value's latest range: its register and its end.
    planned: IdVec<Value, (Reg, Position)>,
    owners: Vec<Option<Value>>,
    /// The start of the latest join at which each value arrived in a register.
    arrives_at: IdVec<Value, Position>,
    now: Position,
    /// The latest instruction with a repair, and how many have had one.
    repairs: Cell<(Option<Position>, u64)>,
}

impl Repair {
    /// With `clean_up`, a value that the plan leaves in memory stays in its register until that
    /// is needed, and loads that nothing needs yet are put off. This drops repeated spill code.
    pub fn new(clean_up: bool) -> Self {
        Self { clean_up, ..Self::default() }
    }

    /// Begins a plan for the function of `cx`, in which every value is in memory.
    pub fn new_plan(&mut self, cx: &Context<'_>) -> &mut Plan {
        self.plan.ranges.clear();
        self.plan.named = RegSet::EMPTY;
        self.plan.operands.clear();
        self.plan.operands.resize(cx.function().all_operands().len(), None);
        &mut self.plan
    }

    /// Emits the plan through `driver`.
    pub fn run(&mut self, cx: &Context<'_>, driver: &mut Driver) -> Result<(), AllocError> {
        let values = cx.function().values().len();
        self.plan.ranges.sort_by_key(|entry| entry.0.from);
        self.next = 0;
        self.planned.reset(Default::default(), values);
        self.arrives_at.reset(Position::END, values);
        self.owners.clear();
        self.owners.resize(cx.machine().regs().len(), None);
        self.repairs.take();
        driver.run(cx, self)?;
        driver.effort().repairs += self.repairs.get().1;
        Ok(())
    }

    /// Takes the next range if it has begun by `position`.
    #[inline]
    fn begin_range(&mut self, position: Position) -> Option<(LiveRange, Reg)> {
        let &(range, reg) =
            self.plan.ranges.get(self.next).filter(|entry| entry.0.from <= position)?;
        self.next += 1;
        self.planned[range.value] = (reg, range.to);
        self.owners[reg.index()] = Some(range.value);
        Some((range, reg))
    }

    /// The register that the plan has `value` in at `position`, which is not in the past.
    #[inline]
    fn reg_at(&self, value: Value, position: Position) -> Option<Reg> {
        let (reg, end) = self.planned[value];
        (end > position).then_some(reg)
    }

    fn enter(&mut self, block: Block, out: &mut BlockAllocation<'_>) -> Result<(), AllocError> {
        let start = out.context().order().start(block);
        while self.begin_range(start).is_some() {}
        if self.clean_up && out.inherit() {
            return Ok(());
        }
        // A value that every edge would have to load can as well be loaded when it is needed.
        let may_wait = self.clean_up && self.note_arrivals(block, out);
        for reg in self.plan.named {
            let Some(value) =
                self.owners[reg.index()].filter(|&v| self.reg_at(v, start) == Some(reg))
            else {
                continue;
            };
            if !may_wait || self.arrives_at[value] == start {
                out.enter(value, reg)?;
            }
        }
        if self.clean_up { self.enter_leftovers(block, out) } else { Ok(()) }
    }

    /// Notes the parameters of `block`, and the values that some edge brings in a register. Returns
    /// false if an edge has yet to be walked.
    fn note_arrivals(&mut self, block: Block, out: &BlockAllocation<'_>) -> bool {
        let (function, start) = (out.context().function(), out.context().order().start(block));
        for &param in function.params(block).iter() {
            self.arrives_at[param] = start;
        }
        function.edges_in(block).iter().all(|&edge| {
            let Some(exit) = out.exit_of(function.source(edge)) else { return false };
            for resident in exit {
                self.arrives_at[resident.value] = start;
            }
            true
        })
    }

    /// Keeps what every predecessor happens to have in one free register.
    fn enter_leftovers(
        &mut self,
        block: Block,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError> {
        let (cx, function) = (out.context(), out.context().function());
        let edges = function.edges_in(block);
        let exit = |edge| out.exit_of(function.source(edge));
        let Some(first) = edges.first().and_then(|&edge| exit(edge)) else { return Ok(()) };
        let mut leftovers: SmallVec<[Resident; 8]> = (first.iter().copied())
            .filter(|r| out.registers().reg(r.value).is_none())
            .filter(|r| !cx.machine().aliases(r.reg).intersects(out.registers().occupied()))
            .filter(|r| cx.liveness().is_live_in(block, r.value))
            .collect();
        for &edge in &edges[1..] {
            if leftovers.is_empty() {
                break;
            }
            let exit = exit(edge).unwrap_or_default();
            leftovers
                .retain(|kept| exit.iter().any(|r| (r.value, r.reg) == (kept.value, kept.reg)));
        }
        leftovers.into_iter().try_for_each(|resident| out.enter(resident.value, resident.reg))
    }

    /// Makes the planned changes in front of `inst`, and notes the ranges of its results.
    #[inline]
    fn advance(&mut self, inst: Inst, out: &mut BlockAllocation<'_>) -> Result<(), AllocError> {
        let (function, early) = (out.context().function(), self.now.early());
        while let Some((range, reg)) = self.begin_range(self.now.late()) {
            let is_result =
                || function.operands(inst).iter().any(|op| op.is_def() && op.value == range.value);
            if range.from > early && !is_result() {
                // Nothing can be loaded in the middle of an instruction, so the load waits for a use.
                self.count_repair();
            }
            if range.from <= early && range.to > early && !(range.from == early && is_result()) {
                out.context().because(range.value, || "the plan has it there from here on");
                out.assign(range.value, reg)?;
            }
        }
        if !self.clean_up {
            let is_over = |r: &Resident| self.reg_at(r.value, self.now).is_none();
            let over: SmallVec<[Resident; 4]> =
                out.registers().residents().filter(is_over).collect();
            for Resident { value, .. } in over {
                out.context().because(value, || "the plan has it in memory from here");
                out.evict(value);
            }
        }
        Ok(())
    }

    #[cold]
    fn give_reasons(&self, out: &BlockAllocation<'_>, inst: Inst) {
        let cx = out.context();
        for Resident { value, .. } in out
            .registers()
            .residents()
            .filter(|it| out.registers().origin(it.value) == Some(it.reg))
        {
            cx.because(value, || match self.reg_at(value, self.now.after()) {
                Some(_) => "this instruction does not allow what the plan says, so it is repaired",
                None => "the plan has it in memory from here, and its register is needed",
            });
        }
        for result in cx.function().operands(inst).iter().filter(|operand| operand.is_def()) {
            cx.because(result.value, || match self.reg_at(result.value, self.now.early()) {
                Some(reg) => format!("the plan gives it {}", cx.machine().reg_name(reg)),
                None => "the plan leaves it in memory, so it only passes through a register".into(),
            });
        }
    }

    fn count_repair(&self) {
        let (latest, count) = self.repairs.get();
        self.repairs.set((Some(self.now), count + u64::from(latest != Some(self.now))));
    }

    /// The free candidate, or else the one that holds only what the plan leaves in memory.
    fn spare(&self, request: &Request<'_>) -> Option<Reg> {
        let closed = request.registers.unused_callee_saved() - self.plan.named;
        request.pick(request.free - closed).or_else(|| {
            let (reg, distance) =
                request.furthest(request.candidates - closed, |value| self.distance(value))?;
            (distance > 0).then_some(reg)
        })
    }
}

impl BlockAllocator for Repair {
    fn allocate_block(
        &mut self,
        block: Block,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError> {
        let cx = out.context();
        if self.clean_up && out.pass_through() {
            return Ok(());
        }
        self.enter(block, out)?;
        for (inst, gap) in cx.order().insts(cx.function(), block) {
            self.now = gap;
            self.advance(inst, out)?;
            if cx.is_watched() {
                self.give_reasons(out, inst);
            }
            out.step(self)?;
        }
        Ok(())
    }
}

impl Preferences for Repair {
    #[inline]
    fn distance(&self, value: Value) -> u32 {
        u32::from(self.reg_at(value, self.now.after()).is_none())
    }

    fn wish(&self, value: Value) -> Option<Reg> {
        self.reg_at(value, self.now.early())
    }

    #[inline]
    fn choose(&self, request: &Request<'_>) -> Option<Reg> {
        let lent = request.operand.and_then(|operand| self.plan.operands[operand]);
        let planned = lent.or(self.reg_at(request.value, self.now.early()));
        if let Some(reg) = planned.filter(|&reg| request.candidates.contains(reg)) {
            return Some(reg);
        }
        if planned.is_none() && request.may_be_in_slot {
            return self.spare(request).filter(|_| self.clean_up);
        }
        self.count_repair();
        let tied = request.tied_to.filter(|&reg| request.free.contains(reg));
        tied.or_else(|| self.spare(request))
            .or_else(|| request.pick_free())
            .or(request.pick(request.candidates))
    }

    fn relocate(&self, request: &Request<'_>) -> Option<Reg> {
        let planned = self.reg_at(request.value, self.now.after())?;
        self.count_repair();
        Some(planned).filter(|&reg| request.free.contains(reg)).or_else(|| self.spare(request))
    }
}
