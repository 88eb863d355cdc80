//! Linear scan on SSA, with lifetime holes and interval splitting (Wimmer and Franz, 2010).
//!
//! Intervals are taken in order of their starts. One takes the register that stays free longest,
//! and is split where that ends. If none is free, the interval whose next use is furthest is
//! spilled until that use. In SSA, only a split-off interval can intersect an inactive one, so only
//! those are tested. Past the paper, a block starts with the registers of its
//! [predecessor](control_flow), and stores are placed by the shared passes.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // `far` is used last, so it is spilled when `x` needs a register.
//! let text = "registers 2 \n far = op() \n near = op() \n x = op() \n op x, near \n op far";
//! let cost = example("linear-scan", text);
//! assert_eq!((cost.stores, cost.loads), (1, 1));
//! ```

mod advised;
mod control_flow;
mod free;
mod sets;
mod split;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use regcolor_core::allocation::{Allocation, Effort};
use regcolor_core::analysis::{Context, LiveRange, Position, Use};
use regcolor_core::block::AllocError;
use regcolor_core::cost::CalleeSavedPolicy;
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Block, Value};
use regcolor_core::machine::{Reg, RegSet};
use regcolor_core::matrix::{Matrix, Planner};

use super::advice::Advice;
use super::hints::Hints;
use crate::{Settings, SpecError};
use control_flow::ControlFlow;
use sets::Sets;

/// A block counts as rarer than another below this share of its frequency.
const RARER: f64 = 0.9;
/// Keeps a weighted position far from overflow.
const MAX_EXTRA_DISTANCE: usize = 1 << 20;

#[derive(Default)]
pub(super) struct LinearScan {
    policy: CalleeSavedPolicy,
    follows_edges: bool,
    weighs_stores: bool,
    /// The eviction policy, unless it is the default.
    advice: Option<Advice>,
    hints: Hints,
    sets: Sets,
    flow: ControlFlow,
    /// The unhandled intervals that splitting has made. The others come in order anyway.
    unhandled: BinaryHeap<Reverse<(Position, Value)>>,
    /// Where the one unhandled interval of each value starts. Other entries are out of date.
    resumes_at: IdVec<Value, Position>,
    defined_in: IdVec<Value, Block>,
}

impl LinearScan {
    pub(super) fn new(settings: &Settings<'_>) -> Result<Self, SpecError> {
        let (policy, follows_edges) =
            (settings.callee_saved()?, settings.get_flag("follow-edges")?);
        let (weighs_stores, advice) = (settings.get_flag("weigh-stores")?, Advice::new(settings)?);
        Ok(Self { policy, follows_edges, weighs_stores, advice, ..Self::default() })
    }
}

impl Planner for LinearScan {
    fn plan(&mut self, cx: &Context<'_>, matrix: &mut Matrix<'_>) -> Result<Effort, AllocError> {
        cx.phase("hints", || self.hints.compute(cx));
        self.sets.reset(cx);
        self.flow.reset(cx);
        if let Some(advice) = &mut self.advice {
            advice.reset(cx);
        }
        self.unhandled.clear();
        self.resumes_at.reset(Position::END, cx.function().values().len());
        self.defined_in.reset(Block::default(), cx.function().values().len());
        let (block, unused_callee_saved) = (cx.function().entry(), matrix.unused_callee_saved());
        cx.phase("scan", || Scan { cx, matrix, state: self, block, unused_callee_saved }.run())?;
        cx.phase("assign", || self.sets.fill(matrix))?;
        Ok(Effort::default())
    }

    fn finish(&mut self, cx: &Context<'_>, done: Option<&Allocation>) -> Result<(), AllocError> {
        self.advice.as_mut().map_or(Ok(()), |advice| advice.finish(cx, done))
    }
}

struct Scan<'a, 'm> {
    cx: &'a Context<'a>,
    /// It answers for the fixed intervals, and is filled only when the scan is over.
    matrix: &'a mut Matrix<'m>,
    state: &'a mut LinearScan,
    /// The block of the present position.
    block: Block,
    unused_callee_saved: RegSet,
}

/// The current interval: all of a value's lifetime from `start` on.
struct Current<'a> {
    value: Value,
    start: Position,
    end: Position,
    ranges: &'a [LiveRange],
    uses: &'a [Use],
    /// The registers that it may start in.
    candidates: RegSet,
    /// Until where the operands of the instruction at `start` need it in a register, if they do.
    needed_until: Option<Position>,
    /// The registers that would save it a move, the better first.
    hints: [Option<Reg>; 2],
    is_split: bool,
}

/// A register, and the position until which it is free.
type Choice = (Reg, Position);

impl<'a> Scan<'a, '_> {
    fn run(&mut self) -> Result<(), AllocError> {
        let (order, all) = (self.cx.order(), self.cx.live_ranges());
        let mut ranges = all.by_start().iter().peekable();
        for &block in order.blocks() {
            let (start, end) = (order.start(block), order.end(block));
            // A lifetime hole can end only where a block starts.
            while let Some(range) =
                ranges.next_if(|it| it.from == start && all.of(it.value)[0].from < start)
            {
                self.state.sets.activate(*range);
            }
            self.enter(block);
            while let Some(range) = ranges.next_if(|range| range.from < end) {
                self.handle_split_off(range.from.next())?;
                self.state.defined_in[range.value] = block;
                self.handle(range.value, range.from, false);
            }
            self.handle_split_off(end)?;
            self.leave(block);
        }
        Ok(())
    }

    #[inline]
    fn handle_split_off(&mut self, before: Position) -> Result<(), AllocError> {
        while let Some(&Reverse((start, value))) =
            self.state.unhandled.peek().filter(|it| it.0.0 < before)
        {
            self.state.unhandled.pop();
            self.cx.spend(1)?;
            if self.state.resumes_at[value] == start {
                self.state.resumes_at[value] = Position::END;
                self.handle(value, start, true);
            }
        }
        Ok(())
    }

    fn handle(&mut self, value: Value, start: Position, is_split: bool) {
        self.state.sets.advance(start);
        let current = self.current(value, start, is_split);
        if !self.try_allocate_free_register(&current) {
            self.allocate_blocked_register(&current);
        }
    }

    #[inline]
    fn try_allocate_free_register(&mut self, current: &Current<'_>) -> bool {
        let free = current.candidates - self.cx.machine().overlapping(self.state.sets.active());
        let mut best = self.longest_free(current, free - self.unused_callee_saved);
        if best.is_none_or(|best| best.1 < current.end)
            && free.intersects(self.unused_callee_saved)
            && (best.is_none() || self.pays_for_callee_saved(current))
            && let Some(saved) = self.longest_free(current, free & self.unused_callee_saved)
            && best.is_none_or(|best| saved.1.gap() > best.1.gap())
        {
            best = Some(saved);
        }
        let Some((reg, until)) = best else { return false };
        // A register is no help to a reload unless it lasts to the first use.
        let reaches_use = || {
            let first = current.uses.iter().map(|it| it.range.to).find(|&to| to > current.start);
            until >= current.needed_until.or(first).unwrap_or(current.end)
        };
        let outlives_definition = !current.is_split && until.gap() > current.start.gap();
        let helps = until >= current.end || outlives_definition || reaches_use();
        if helps {
            self.assign(current, reg, until);
        }
        helps
    }

    fn allocate_blocked_register(&mut self, current: &Current<'_>) {
        let &Current { value, start, candidates, .. } = current;
        // A parameter that arrives in memory waits there for a use that needs a register.
        let is_in_register =
            !current.is_split && (start != start.gap() || self.state.flow.arrival(value).is_some());
        let first = match current.uses.iter().find(|it| it.needs_register) {
            _ if is_in_register && current.needed_until.is_none() => self.next_use(value, start),
            Some(first) => first.range.from,
            None => Position::END,
        };
        if first == Position::END {
            return self.spill(value, start, "no register is free, and no later use needs one");
        }
        let mut best =
            self.furthest_use(current, first, candidates.avoid(self.unused_callee_saved));
        if best.is_none() && current.needed_until.is_some() {
            best = self.furthest_use(current, first, candidates);
            if best.is_none() {
                // The instruction's other operands have taken all that this one accepts.
                self.matrix.allow_repairs();
            }
        }
        let mut reason = match best {
            Some(_) => "no register is free, and its next use is the furthest",
            None => "no register is free, and every other interval is used before it is",
        };
        if self.state.advice.is_some() {
            let advised = self.advised(current, first, best);
            if advised != best {
                (best, reason) =
                    (advised, "no register is free, and the eviction policy chooses it");
            }
        }
        let Some((reg, until)) = best else {
            return self.spill(value, start, reason);
        };
        for alias in self.cx.machine().aliases(reg) & self.state.sets.active() {
            let victim = self.state.sets.holder(alias);
            let position = self.spill_position(victim, start);
            self.state.sets.split(victim, position);
            self.spill(victim, start, reason);
        }
        self.state.sets.advance(start);
        self.assign(current, reg, until);
    }

    /// The one of `regs` whose active intervals are used last, if that is after `first`.
    fn furthest_use(
        &mut self,
        current: &Current<'_>,
        first: Position,
        regs: RegSet,
    ) -> Option<Choice> {
        let mut furthest = match current.needed_until {
            Some(_) => current.start,
            None => first.after(),
        };
        let mut best = None;
        let hints = current.hints.into_iter().flatten().filter(|&hint| regs.contains(hint));
        for reg in hints.chain(regs) {
            let holders = (self.cx.machine().aliases(reg) & self.state.sets.active()).into_iter();
            let next_uses =
                holders.map(|it| self.weighted_next_use(self.state.sets.holder(it), current.start));
            let next_use = next_uses.min().unwrap_or(Position::END);
            if next_use > furthest
                && let Some(choice) = self.lasting(current, first, reg)
            {
                (furthest, best) = (next_use, Some(choice));
            }
        }
        best
    }

    /// `reg`, if `current` could keep it for its `first` use once its active intervals are gone.
    fn lasting(&mut self, current: &Current<'_>, first: Position, reg: Reg) -> Option<Choice> {
        let needed_until = current.needed_until.unwrap_or(first.next().min(current.end));
        self.longest_free(current, RegSet::of(reg)).filter(|choice| choice.1 >= needed_until)
    }

    /// The next use of `value`, twice as far away if `value` is defined in a rarer block. Its store
    /// goes there, so that spilling it here costs a load alone and not a store and a load.
    fn weighted_next_use(&self, value: Value, now: Position) -> Position {
        let next_use = self.next_use(value, now);
        let frequency = |block| self.cx.frequency().block(block);
        let is_rarer = || frequency(self.state.defined_in[value]) < RARER * frequency(self.block);
        if !self.state.weighs_stores || next_use == Position::END || !is_rarer() {
            return next_use;
        }
        next_use.skip((next_use.instruction() - now.instruction()).min(MAX_EXTRA_DISTANCE))
    }
}
