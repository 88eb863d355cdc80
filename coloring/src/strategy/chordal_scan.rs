//! The chordal theorem without the graph: spilling and coloring in one walk.
//!
//! In strict SSA, the values that are live at a definition were defined on its dominators and form
//! a clique with it. So a walk in dominance order is a perfect elimination order reversed, and any
//! free register will do (Hack, Grund and Goos, 2006). When none is free, the value whose next use
//! is furthest is evicted (Braun and Hack, 2009). Preferences stand in for coalescing (Braun,
//! Mallon and Hack, 2010). The papers spill in a pass of their own; we spill as we go.

use regcolor_core::analysis::{Context, Loop};
use regcolor_core::block::{
    AllocError, BlockAllocation, BlockAllocator, Driver, Preferences, Request, Strategy,
};
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Block, Edge, Inst, Value};
use regcolor_core::machine::{Reg, RegSet};

use super::hints::Hints;
use crate::spill::entry::{Entrant, EntryRule};
use crate::{Settings, SpecError};

/// How many reloads for each definition make a value start out in a callee-saved register.
const LIKELY: f32 = 0.2;

#[derive(Default)]
pub(super) struct ChordalScan {
    uses_hints: bool,
    outlasts_calls: bool,
    hints: Hints,
    rule: EntryRule,
    /// The distance from the start of the block in hand to each live value's next use.
    next_use: IdVec<Value, u32>,
    /// Where each value is at the end of the heaviest predecessor, while a join is entered.
    arrival: IdVec<Value, Option<Reg>>,
    seats: Vec<(Entrant, Option<Reg>)>,
    /// The registers that each loop's parameters have at its header.
    carried: IdVec<Loop, RegSet>,
}

impl ChordalScan {
    pub(super) fn new(settings: &Settings<'_>) -> Result<Self, SpecError> {
        Ok(Self {
            uses_hints: settings.get_flag("hints")?,
            rule: EntryRule::new(settings.callee_saved()?),
            outlasts_calls: settings.get_flag("outlast")?,
            ..Self::default()
        })
    }
}

impl Strategy for ChordalScan {
    fn allocate(&mut self, cx: &Context<'_>, driver: &mut Driver) -> Result<(), AllocError> {
        self.next_use.reset(0, cx.function().values().len());
        self.arrival.reset(None, cx.function().values().len());
        self.carried.reset(RegSet::EMPTY, cx.loops().all().len());
        self.rule.reset(cx);
        cx.phase("hints", || {
            if self.uses_hints { self.hints.compute(cx) } else { self.hints.clear(cx) }
        });
        driver.run(cx, self)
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
        for &(value, next) in next_uses.live_in(block) {
            self.next_use[value] = next.distance;
        }
        if !out.inherit() {
            self.enter_join(block, out)?;
        }
        let weight = cx.frequency().block(block) as f32;
        let carried = cx.loops().innermost(block).map_or(RegSet::EMPTY, |this| self.carried[this]);
        let wanted = if self.uses_hints {
            [carried, function.named_registers()]
        } else {
            Default::default()
        };
        for inst in function.block_insts(block) {
            let operands = function.operands(inst);
            for (operand, &after) in
                operands.iter().zip(&next_uses.after()[function.operand_span(inst)])
            {
                self.next_use[operand.value] = after;
            }
            let copied =
                function.is_copy(inst).then(|| out.registers().reg(operands[1].value)).flatten();
            out.step(&Wishes { scan: self, cx, inst, weight, copied, wanted })?;
            for result in operands.iter().filter(|operand| operand.is_def()) {
                out.registers()
                    .reg(result.value)
                    .inspect(|&reg| self.hints.note(result.value, reg));
            }
        }
        Ok(())
    }
}

impl ChordalScan {
    /// Seats the entrants: first where the heaviest edge brings them, then wherever is free.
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
        arrived.iter().for_each(|resident| self.arrival[resident.value] = Some(resident.reg));
        function
            .bindings(heaviest)
            .for_each(|(param, arg)| self.arrival[param] = self.arrival[arg]);

        // Only as many as there are registers may compete for their old ones.
        self.seats.clear();
        let mut spare = function.allocatable();
        for &entrant in
            self.rule.entrants(cx, block, |pred| exit(pred).iter().map(|resident| resident.value))
        {
            if let Some(reg) = (machine.home(function.class(entrant.value)) & spare).first() {
                spare -= machine.aliases(reg);
                self.seats.push((entrant, self.arrival[entrant.value]));
            }
        }
        arrived.iter().for_each(|resident| self.arrival[resident.value] = None);
        function.params(block).iter().for_each(|&param| self.arrival[param] = None);

        // A value that lives on keeps its register, in preference to a parameter that it starts.
        let mut seats = std::mem::take(&mut self.seats);
        for params_too in [false, true] {
            for (entrant, arrival) in &mut seats {
                let Some(mut reg) = arrival.take_if(|_| params_too || !entrant.is_param) else {
                    continue;
                };
                let is_open = |reg| !machine.aliases(reg).intersects(out.registers().occupied());
                let onward = self.hints.destination(entrant.value).filter(|it| {
                    entrant.is_param && it.1 > weight(&heaviest) as f32 && is_open(it.0)
                });
                reg = onward.map_or(reg, |it| it.0);
                if is_open(reg) && Self::suitable(entrant, out).contains(reg) {
                    self.seat(
                        block,
                        entrant,
                        reg,
                        "it arrives there on the heaviest edge, or is passed on there",
                        out,
                    )?;
                }
            }
        }
        for (entrant, _) in &seats {
            if out.registers().reg(entrant.value).is_some() {
                continue;
            }
            let free = Self::suitable(entrant, out).avoid(out.registers().unopened());
            let wished = self.hints.wish(entrant.value, free);
            if let Some(reg) = wished.or_else(|| machine.pick(function.class(entrant.value), free))
            {
                self.seat(
                    block,
                    entrant,
                    reg,
                    "it is needed soon, and this register is free",
                    out,
                )?;
            }
        }
        self.seats = seats;
        Ok(())
    }

    /// The free registers that `entrant` may have.
    #[inline]
    fn suitable(entrant: &Entrant, out: &BlockAllocation<'_>) -> RegSet {
        let cx = out.context();
        let free = cx.function().home(entrant.value)
            - cx.machine().overlapping(out.registers().occupied());
        if entrant.outlasts_calls { free.avoid(cx.caller_saved()) } else { free }
    }

    #[inline]
    fn seat(
        &mut self,
        block: Block,
        entrant: &Entrant,
        reg: Reg,
        reason: &str,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError> {
        let (cx, value) = (out.context(), entrant.value);
        cx.because(value, || reason);
        out.enter(value, reg)?;
        self.next_use[value] = entrant.distance;
        if entrant.is_param {
            self.hints.settle(value, reg);
            cx.loops().headed_by(block).inspect(|&this| self.carried[this].insert(reg));
        }
        Ok(())
    }
}

/// The strategy's answers for one instruction.
struct Wishes<'a> {
    scan: &'a ChordalScan,
    cx: &'a Context<'a>,
    inst: Inst,
    weight: f32,
    /// The register of a copy's input.
    copied: Option<Reg>,
    /// What other values will want: the registers of the loop's parameters, and of fixed operands.
    wanted: [RegSet; 2],
}

impl Wishes<'_> {
    /// The free registers that cost nothing, or that `request.value` would pay for.
    #[inline]
    fn affordable(&self, request: &Request<'_>, free: RegSet) -> RegSet {
        let open = free - request.registers.unopened();
        if open.is_empty() && self.scan.rule.pays_for_callee_saved(self.cx, request.value) {
            free
        } else {
            open
        }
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
        let (value, mut free) = (request.value, request.free.avoid(request.registers.unopened()));
        if free.is_empty() {
            self.cx.because(
                value,
                || "no register is free, so it takes the one whose value is needed last",
            );
            // A tied input that lives on gives way like any other value.
            return Some(request.furthest(request.candidates, |value| self.distance(value))?.0);
        }
        if let Some(reg) = request.tied_to.or(self.copied).filter(|&reg| request.free.contains(reg))
        {
            self.cx.because(value, || "its input ends here in this register, so no move is needed");
            return Some(reg);
        }
        let mut reason = "this is the first free register";
        // A value that is likely to be needed after a call starts where it can stay.
        if self.scan.outlasts_calls
            && self.cx.next_uses().reloads_after_calls(value) > LIKELY * self.weight
        {
            let safe = self.affordable(request, request.free - self.cx.caller_saved());
            if !safe.is_empty() {
                (free, reason) = (safe, "it is needed after a call, which this register outlasts");
            }
        }
        let wished = self.scan.hints.wish(value, free);
        self.cx.because(value, || {
            wished.map_or(reason, |_| "this register is free, and a later use wants it there")
        });
        wished.or_else(|| request.pick(free.avoid(self.wanted[0]).avoid(self.wanted[1])))
    }

    fn relocate(&self, request: &Request<'_>) -> Option<Reg> {
        let free = match self.cx.is_call(self.inst) {
            true => self.affordable(request, request.free),
            false => request.free.avoid(request.registers.unopened()),
        };
        let moved = self
            .scan
            .hints
            .wish(request.value, free)
            .or_else(|| request.pick(free))
            .or_else(|| {
                let (reg, distance) = request
                    .furthest(request.candidates - request.free, |value| self.distance(value))?;
                (distance > self.distance(request.value)).then_some(reg)
            });
        self.cx.because(request.value, || match moved {
Some(_) => "this instruction takes its register, and another can be had",
None if self.cx.is_call(self.inst) => "the call destroys its register, and no callee-saved one is free and worth its price",
None => "its register is needed, and no value that could give way is used later than it",
});
        moved
    }
}
