//! The chordal theorem without the graph: spilling and coloring in one walk.
//!
//! In strict SSA, the values that are live at a definition were defined on its dominators and form
//! a clique with it. So a walk in dominance order is a perfect elimination order reversed, and any
//! free register will do (Hack, Grund and Goos, 2006). When none is free, the value whose next use
//! is furthest is evicted (Braun and Hack, 2009). Preferences stand in for coalescing (Braun,
//! Mallon and Hack, 2010). The papers spill in a pass of their own; we spill as we go, and weigh
//! each distance by what the eviction costs. The driver then sinks loads and recolors.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // No register is free for `x`, so `far`, whose next use is furthest, is evicted.
//! let text = "registers 2 \n far = op() \n near = op() \n x = op() \n op x, near \n op far";
//! let cost = example("chordal-scan", text);
//! assert_eq!((cost.stores, cost.loads), (1, 1));
//! ```

use std::cell::RefCell;

use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::{Context, Loop, NextUse};
use regcolor_core::block::{
    AllocError, BlockAllocation, BlockAllocator, Driver, Preferences, Request, Strategy, constants,
};
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::{Block, Edge, Inst, Value};
use regcolor_core::machine::{Reg, RegSet};

use super::advice::{Advice, Question};
use super::hints::Hints;
use crate::spill::entry::{Candidate, EntryRule};
use crate::{Settings, SpecError};

/// How many reloads for each definition make a value start out in a callee-saved register.
const LIKELY: f32 = 0.2;

/// The weights of the distance to a next use. A value that needs no store is evicted sooner. One that
/// a parameter joins is kept longer, since it would be stored and loaded in each iteration of a loop.
const CLEAN: u32 = 4;
const PLAIN: u32 = 2;
const JOINED: u32 = 1;

#[derive(Default)]
pub(super) struct ChordalScan {
    uses_hints: bool,
    prefers_callee_saved: bool,
    weighs_evictions: bool,
    reuses_inputs: bool,
    hints: Hints,
    /// The values that would be computed again, if evictions are weighed.
    constants: IdVec<Value, Option<Inst>>,
    rule: EntryRule,
    /// The eviction policy, unless it is the default.
    advice: Option<RefCell<Advice>>,
    /// The distance from the start of the current block to each live value's next use.
    next_use: IdVec<Value, u32>,
    /// Where each value is at the end of the heaviest predecessor, while a join is entered.
    arrival: IdVec<Value, Option<Reg>>,
    arrivals: Vec<(Candidate, Option<Reg>)>,
    /// The registers that each loop's parameters have at its header.
    carried: IdVec<Loop, RegSet>,
}

impl ChordalScan {
    pub(super) fn new(settings: &Settings<'_>) -> Result<Self, SpecError> {
        Ok(Self {
            uses_hints: settings.get_flag("hints")?,
            rule: EntryRule::with_options(settings)?,
            reuses_inputs: settings.get_flag("reuse-inputs")?,
            prefers_callee_saved: settings.get_flag("outlast")?,
            weighs_evictions: settings.get_flag("weigh-evictions")?,
            advice: Advice::new(settings)?.map(RefCell::new),
            ..Self::default()
        })
    }
}

impl Strategy for ChordalScan {
    fn allocate(&mut self, cx: &Context<'_>, driver: &mut Driver) -> Result<(), AllocError> {
        // The pass that finds the next uses also finds the deaths, which the hints need.
        cx.next_uses();
        self.next_use.reset(0, cx.function().values().len());
        self.arrival.reset(None, cx.function().values().len());
        self.carried.reset(RegSet::EMPTY, cx.loops().all().len());
        self.rule.reset(cx);
        if self.weighs_evictions && driver.rematerializes() {
            self.constants = constants(cx.function());
        }
        cx.phase("hints", || {
            if self.uses_hints { self.hints.compute(cx) } else { self.hints.clear(cx) }
        });
        if let Some(advice) = &mut self.advice {
            advice.get_mut().reset(cx);
        }
        driver.run(cx, self)
    }

    fn finish(&mut self, cx: &Context<'_>, done: Option<&Allocation>) -> Result<(), AllocError> {
        self.advice.as_mut().map_or(Ok(()), |advice| advice.get_mut().finish(cx, done))
    }
}

impl BlockAllocator for ChordalScan {
    fn allocate_block(
        &mut self,
        block: Block,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError> {
        let cx = out.context();
        let (function, next_uses) = (cx.function(), cx.next_uses());
        if out.pass_through() {
            return Ok(());
        }
        next_uses.load(cx.liveness(), block, &mut self.next_use);
        if !out.inherit() {
            self.enter_join(block, out)?;
        }
        let weight = cx.frequency().block(block) as f32;
        let carried = cx.loops().innermost(block).map_or(RegSet::EMPTY, |this| self.carried[this]);
        let wanted = if self.uses_hints { carried } else { RegSet::EMPTY };
        let mut now = 0;
        for inst in function.block_insts(block) {
            let (operands, mut inputs) = (function.operands(inst), RegSet::EMPTY);
            for (operand, &after) in
                operands.iter().zip(&next_uses.after()[function.operand_span(inst)])
            {
                self.next_use[operand.value] = after;
                if self.reuses_inputs
                    && after == NextUse::NEVER.distance
                    && let Some(reg) = out.registers().reg(operand.value)
                {
                    inputs.insert(reg);
                }
            }
            let copied =
                function.is_copy(inst).then(|| out.registers().reg(operands[1].value)).flatten();
            out.step(&Wishes { scan: self, cx, inst, now, weight, copied, inputs, wanted })?;
            now += 1 + NextUse::CALL * u32::from(cx.is_call(inst));
            for result in operands.iter().filter(|operand| operand.is_def()) {
                if let Some(reg) = out.registers().reg(result.value) {
                    self.hints.note(result.value, reg);
                }
            }
        }
        Ok(())
    }
}

impl ChordalScan {
    /// Assigns the live-in candidates: first where the heaviest edge brings them, then wherever is free.
    fn enter_join(
        &mut self,
        block: Block,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError> {
        let cx = out.context();
        let (function, machine) = (cx.function(), cx.machine());
        let exit = |pred| out.exit_of(pred).unwrap_or_default();
        let forward = function
            .edges_in(block)
            .iter()
            .copied()
            .filter(|&edge| cx.order().is_forward(function, edge));
        let weight = |&edge: &Edge| cx.frequency().edge(edge);
        let Some(heaviest) = forward.max_by(|a, b| weight(a).total_cmp(&weight(b))) else {
            return Ok(());
        };
        let arrived = exit(function.source(heaviest));
        for resident in arrived.iter() {
            self.arrival[resident.value] = Some(resident.reg);
        }
        for (param, arg) in function.bindings(heaviest) {
            self.arrival[param] = self.arrival[arg];
        }

        // Only as many as there are registers may compete for their old ones.
        self.arrivals.clear();
        let mut spare = function.allocatable();
        for &candidate in
            self.rule.candidates(cx, block, |pred| exit(pred).iter().map(|resident| resident.value))
        {
            if let Some(reg) = (machine.home(function.class(candidate.value)) & spare).first() {
                spare -= machine.aliases(reg);
                self.arrivals.push((candidate, self.arrival[candidate.value]));
            }
        }
        for resident in arrived.iter() {
            self.arrival[resident.value] = None;
        }
        for &param in function.params(block).iter() {
            self.arrival[param] = None;
        }

        // A value that lives on keeps its register, in preference to a parameter that it starts.
        let mut arrivals = std::mem::take(&mut self.arrivals);
        for params_too in [false, true] {
            for (candidate, arrival) in &mut arrivals {
                let Some(mut reg) = arrival.take_if(|_| params_too || !candidate.is_param) else {
                    continue;
                };
                let is_free = |reg| !machine.aliases(reg).intersects(out.registers().occupied());
                let onward = self.hints.destination(candidate.value).filter(|it| {
                    candidate.is_param && it.1 > weight(&heaviest) as f32 && is_free(it.0)
                });
                reg = onward.map_or(reg, |it| it.0);
                if is_free(reg) && Self::suitable(candidate, out).contains(reg) {
                    self.assign(
                        block,
                        candidate,
                        reg,
                        "it arrives there on the heaviest edge, or is passed on there",
                        out,
                    )?;
                }
            }
        }
        for (candidate, _) in &arrivals {
            if out.registers().reg(candidate.value).is_some() {
                continue;
            }
            let free = Self::suitable(candidate, out).avoid(out.registers().unused_callee_saved());
            let wished = self.hints.wish(candidate.value, free);
            if let Some(reg) =
                wished.or_else(|| machine.pick(function.class(candidate.value), free))
            {
                self.assign(
                    block,
                    candidate,
                    reg,
                    "it is needed soon, and this register is free",
                    out,
                )?;
            }
        }
        self.arrivals = arrivals;
        if cx.is_watched() {
            let exit = |pred| out.exit_of(pred).unwrap_or_default().iter().map(|it| it.value);
            self.rule.tell_left_out(cx, block, exit, |it| out.registers().reg(it).is_some());
        }
        Ok(())
    }

    /// The free registers that `candidate` may have.
    #[inline]
    fn suitable(candidate: &Candidate, out: &BlockAllocation<'_>) -> RegSet {
        let cx = out.context();
        let free = cx.function().home(candidate.value)
            - cx.machine().overlapping(out.registers().occupied());
        if candidate.is_preserved { free.avoid(cx.caller_saved()) } else { free }
    }

    #[inline]
    fn assign(
        &mut self,
        block: Block,
        candidate: &Candidate,
        reg: Reg,
        reason: &str,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError> {
        let (cx, value) = (out.context(), candidate.value);
        cx.because(value, || reason);
        out.enter(value, reg)?;
        self.next_use[value] = candidate.distance;
        if candidate.is_param {
            self.hints.settle(value, reg);
            if let Some(this) = cx.loops().headed_by(block) {
                self.carried[this].insert(reg);
            }
        }
        Ok(())
    }
}

/// The strategy's answers for one instruction.
struct Wishes<'a> {
    scan: &'a ChordalScan,
    cx: &'a Context<'a>,
    inst: Inst,
    /// The distance from the start of the block to the instruction.
    now: u32,
    weight: f32,
    /// The register of a copy's input.
    copied: Option<Reg>,
    /// The registers of the inputs that die here, if results are to reuse them.
    inputs: RegSet,
    /// The registers of the loop's parameters, which their arguments will want.
    wanted: RegSet,
}

impl Wishes<'_> {
    /// The free registers that cost nothing, or that `request.value` would pay for.
    #[inline]
    fn affordable(&self, request: &Request<'_>, free: RegSet) -> RegSet {
        let costless = free - request.registers.unused_callee_saved();
        if costless.is_empty() && self.scan.rule.pays_for_callee_saved(self.cx, request.value) {
            free
        } else {
            costless
        }
    }

    /// How gladly `value` is evicted: the distance to its next use, weighed by what else that costs.
    #[inline]
    fn idleness(&self, request: &Request<'_>, value: Value) -> u32 {
        let scan = self.scan;
        let is_constant = || scan.constants.get(value.index()).is_some_and(Option::is_some);
        let factor = match scan.weighs_evictions {
            true if request.registers.is_stored(value) || is_constant() => CLEAN,
            true if scan.hints.is_joined(value) => JOINED,
            _ => PLAIN,
        };
        self.distance(value).saturating_sub(self.now).saturating_mul(factor)
    }

    #[cold]
    fn why_evicted(&self, request: &Request<'_>) -> String {
        let (saving, threshold) = self.scan.rule.callee_saved_figures(self.cx, request.value);
        match request.free.is_empty() {
            true => format!(
                "its register is needed, and the {} other(s) that it may have hold values that are used sooner or cost more to evict",
                request.candidates.len()
            ),
            false if self.cx.is_call(self.inst) => format!(
                "it lives across this call; one more callee-saved register must save {threshold:.1}, and its spill code costs only {saving:.1}"
            ),
            false => {
                "its register is needed, and no value that could be evicted is used later for its cost".into()
            }
        }
    }

    /// Which of `regs` is emptied for `request.value`: `default`, unless a policy says otherwise.
    #[inline]
    fn advised(&self, request: &Request<'_>, regs: RegSet, default: Option<Reg>) -> Option<Reg> {
        let Some(advice) = &self.scan.advice else { return default };
        let choice = advice.borrow_mut().ask(&Question {
            cx: self.cx,
            value: request.value,
            regs,
            may_spill: request.may_be_in_slot,
            default,
            holder: &|reg| request.registers.holder(reg),
            distance: &|value| self.distance(value).saturating_sub(self.now),
            hints: &self.scan.hints,
        });
        if choice != default {
            self.cx.because(request.value, || "the eviction policy chooses this");
        }
        choice
    }
}

impl Preferences for Wishes<'_> {
    #[inline]
    fn distance(&self, value: Value) -> u32 {
        self.scan.next_use[value]
    }

    fn wish(&self, value: Value) -> Option<Reg> {
        self.scan.hints.wish(value, self.cx.function().allocatable())
    }

    #[inline]
    fn choose(&self, request: &Request<'_>) -> Option<Reg> {
        let (value, mut free) =
            (request.value, request.free.avoid(request.registers.unused_callee_saved()));
        if free.is_empty() {
            self.cx.because(
                value,
                || match self.scan.weighs_evictions {
                    true => "no register is free, so it takes the one whose value is needed last; a use counts twice as far for a value that needs no store, and half as far for a block parameter or its argument",
                    false => "no register is free, so it takes the one whose value is needed last",
                },
            );
            // A tied input that lives on is evicted like any other value.
            let (furthest, _) =
                request.furthest(request.candidates, |it| self.idleness(request, it))?;
            return self.advised(request, request.candidates, Some(furthest));
        }
        if let Some(reg) = request.tied_to.or(self.copied).filter(|&reg| request.free.contains(reg))
        {
            self.cx.because(value, || "its input ends here in this register, so no move is needed");
            return Some(reg);
        }
        let mut reason = "this is the first free register";
        // A value that is likely to be needed after a call starts where it can stay.
        if self.scan.prefers_callee_saved
            && self.cx.next_uses().reloads_after_calls(value) > LIKELY * self.weight
        {
            let safe = self.affordable(request, request.free - self.cx.caller_saved());
            if !safe.is_empty() {
                (free, reason) = (safe, "it is needed after a call, which preserves this register");
            }
        }
        if let Some(reg) = self.scan.hints.wish(value, free) {
            self.cx.because(value, || "this register is free, and a later use wants it there");
            return Some(reg);
        }
        let free = free.avoid(self.wanted);
        let is_result = |index| {
            request.function.all_operands().get::<usize>(index).is_some_and(|it| it.is_def())
        };
        if let Some(reg) = request.pick(free & self.inputs)
            && request.operand.is_some_and(is_result)
        {
            self.cx.because(
                value,
                || "an input ends here in this register, which often allows a shorter instruction",
            );
            return Some(reg);
        }
        self.cx.because(value, || reason);
        request.pick(free)
    }

    fn relocate(&self, request: &Request<'_>) -> Option<Reg> {
        let free = match self.cx.is_call(self.inst) {
            true => self.affordable(request, request.free),
            false => request.free.avoid(request.registers.unused_callee_saved()),
        };
        let unoccupied = self.scan.hints.wish(request.value, free).or_else(|| request.pick(free));
        let taken = request.candidates - request.free;
        let moved = unoccupied.or_else(|| {
            let (reg, distance) = request.furthest(taken, |value| self.idleness(request, value))?;
            (distance > self.idleness(request, request.value)).then_some(reg)
        });
        // A value that has only just been loaded keeps the reason for that load.
        if request.registers.origin(request.value).is_some() {
            self.cx.because(request.value, || match moved {
                Some(_) => "this instruction takes its register, and another is available".into(),
                None => self.why_evicted(request),
            });
        }
        unoccupied.or_else(|| self.advised(request, taken, moved))
    }
}
