//! Live ranges: where each value is live in the linear order, holes included.
//!
//! Ranges cover the time for which a value needs a place of its own. An input that goes to a
//! fixed register or to a tied result is copied there in the gap, so its range can end in the
//! gap. A result in a fixed register needs no other until its instruction is over.

use super::liveness::Mask;
use super::{Context, Position};
use crate::index::{IdVec, Lists};
use crate::ir::{Block, Constraint, Function, Inst, Operand, Value};
use crate::machine::Reg;

/// A stretch of positions, `from` included and `to` not, over which a value is live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LiveRange {
    /// The value.
    pub value: Value,
    /// The first position.
    pub from: Position,
    /// The position past the last.
    pub to: Position,
}

impl LiveRange {
    /// Whether it shares a position with any of `others`, which are sorted and disjoint.
    #[inline]
    pub fn meets(&self, others: &[Self]) -> bool {
        let next = others.get(others.partition_point(|other| other.to <= self.from));
        next.is_some_and(|other| other.from < self.to)
    }
}

/// The ranges of some or all values.
#[derive(Clone, Debug)]
pub struct LiveRanges {
    by_start: Vec<LiveRange>,
    by_value: Lists<Value, LiveRange>,
    /// The buffer of [`Sweep::latest`].
    latest: IdVec<Value, u32>,
}

impl LiveRanges {
    /// The ranges of the values for which `wanted` holds.
    pub fn new(cx: &Context<'_>, wanted: impl Fn(Value) -> bool) -> Self {
        Self::reusing(cx, wanted, None)
    }

    /// The same, in the buffers of `old`.
    pub(crate) fn reusing(
        cx: &Context<'_>,
        wanted: impl Fn(Value) -> bool,
        old: Option<Self>,
    ) -> Self {
        let (function, order) = (cx.function(), cx.order());
        let count = function.values().len();
        let (mut ranges, mut by_value, latest) =
            old.map(|old| (old.by_start, old.by_value, old.latest)).unwrap_or_default();
        ranges.clear();
        let mut sweep = Sweep {
            cx,
            mask: cx.liveness().mask(&wanted),
            wanted,
            ranges,
            latest: latest.refilled(u32::MAX, count),
            touched: Vec::with_capacity(64),
        };
        let mut previous = None;
        for &block in order.blocks() {
            sweep.enter(previous.replace(block), block);
            sweep.block(block);
        }
        let end = previous.map_or(Position::END, |last| order.end(last));
        let Sweep { mut ranges, latest, .. } = sweep;
        for range in ranges.iter_mut() {
            range.to = range.to.min(end);
        }
        ranges.shrink_to(1 << 16);
        by_value.regroup(count, ranges.iter().map(|&range| (range.value, range)));
        Self { by_start: ranges, by_value, latest }
    }

    /// All ranges, in order of their starts.
    #[inline]
    pub fn by_start(&self) -> &[LiveRange] {
        &self.by_start
    }

    /// The ranges of `value` in order. In strict SSA the first begins at its definition.
    #[inline]
    pub fn of(&self, value: Value) -> &[LiveRange] {
        &self.by_value[value]
    }
}

/// The ranges up to some point. One that is still open ends at [`Position::END`].
struct Sweep<'a, W> {
    cx: &'a Context<'a>,
    wanted: W,
    mask: Mask,
    ranges: Vec<LiveRange>,
    /// The index of each value's latest range.
    latest: IdVec<Value, u32>,
    /// The values that have begun or ended in the current block.
    touched: Vec<Value>,
}

impl<W: Fn(Value) -> bool> Sweep<'_, W> {
    /// Looks only at the values whose liveness can have changed since the start of `previous`.
    fn enter(&mut self, previous: Option<Block>, block: Block) {
        let (liveness, start) = (self.cx.liveness(), self.cx.order().start(block));
        let mut touched = std::mem::take(&mut self.touched);
        for value in touched.drain(..) {
            if liveness.is_live_in(block, value) {
                self.open(value, start)
            } else {
                self.close(value, start)
            }
        }
        let mask = std::mem::take(&mut self.mask);
        liveness.changes(previous, block, &mask, |value, is_live| {
            if is_live { self.open(value, start) } else { self.close(value, start) }
        });
        self.mask = mask;
        for param in liveness.live_params(self.cx.function(), block) {
            self.open(param, start);
            touched.push(param);
        }
        self.touched = touched;
    }

    /// Visits the instructions at which a wanted value begins or ends.
    #[inline]
    fn block(&mut self, block: Block) {
        let (function, dies) = (self.cx.function(), self.cx.liveness().dies());
        let operands = function.block_operands(block);
        let first = function.operand_span(function.first_inst(block)).start;
        let (mut insts, mut visited) = (self.cx.order().insts(function, block), first);
        for (operand, index) in operands.iter().zip(first..) {
            if (self.wanted)(operand.value)
                && index >= visited
                && (operand.is_def() || dies[index])
                && let Some((inst, gap)) = insts.find(|it| function.operand_span(it.0).end > index)
            {
                self.inst(inst, gap);
                visited = function.operand_span(inst).end;
            }
        }
    }

    #[inline]
    fn inst(&mut self, inst: Inst, gap: Position) {
        let function = self.cx.function();
        let (operands, is_plain) = (function.operands(inst), function.is_plain(inst));
        let dies = &self.cx.liveness().dies()[function.operand_span(inst)];
        let first_result = self.ranges.len();
        for (index, (operand, &dies)) in operands.iter().zip(dies).enumerate() {
            let value = operand.value;
            if !(dies || operand.is_def()) || !(self.wanted)(value) {
                continue;
            }
            if let Some(range) =
                self.ranges.get_mut(self.latest[value] as usize).filter(|_| operand.reads())
            {
                let to =
                    if is_plain { gap.late() } else { last_moment(operands, index, gap).next() };
                range.to = if range.to == Position::END { to } else { to.max(range.to) };
            }
            if operand.is_def() {
                let from = if is_plain { gap.late() } else { first_moment(operands, index, gap) };
                let to = if dies { from.max(gap.late()).next() } else { Position::END };
                self.ranges.push(LiveRange { value, from, to });
            }
            self.touched.push(value);
        }
        if !is_plain && self.ranges.len() > first_result + 1 {
            self.ranges[first_result..].sort_by_key(|range| range.from);
        }
        for index in first_result..self.ranges.len() {
            self.latest[self.ranges[index].value] = index as u32;
        }
    }

    #[inline]
    fn open(&mut self, value: Value, from: Position) {
        let is_open = self
            .ranges
            .get(self.latest[value] as usize)
            .is_some_and(|range| range.to == Position::END);
        if !is_open && (self.wanted)(value) {
            self.latest[value] = self.ranges.len() as u32;
            self.ranges.push(LiveRange { value, from, to: Position::END });
        }
    }

    #[inline]
    fn close(&mut self, value: Value, to: Position) {
        if let Some(range) = self.ranges.get_mut(self.latest[value] as usize) {
            range.to = range.to.min(to);
        }
    }
}

/// The first moment at which result `index` of the instruction at `gap` needs a place of its own.
pub fn first_moment(operands: &[Operand], index: usize, gap: Position) -> Position {
    let result = operands[index];
    match result.tie().map_or(result, |input| operands[input]).constraint {
        Constraint::Fixed(_) => gap.after(),
        _ if result.is_late() && result.tie().is_none() => gap.late(),
        _ => gap.early(),
    }
}

/// The last moment at which input `index` of the instruction at `gap` needs a place of its own.
pub fn last_moment(operands: &[Operand], index: usize, gap: Position) -> Position {
    let input = operands[index];
    // A late result's register serves every early use of the value that it is tied to.
    let shares = |result: &Operand, tied: usize| {
        tied == index || (result.is_late() && operands[tied] == input)
    };
    match input.constraint {
        Constraint::Fixed(_) => gap,
        _ if input.is_late() => gap.late(),
        _ if operands.iter().any(|op| op.tie().is_some_and(|tied| shares(op, tied))) => gap,
        _ => gap.early(),
    }
}

/// The one register that can hold the value of operand `index`, if it is fixed to one or tied to
/// an input that is.
#[inline]
pub fn fixed_register(function: &Function, operands: &[Operand], index: usize) -> Option<Reg> {
    let operand = operands[index];
    let named = operand.tie().map_or(operand, |input| operands[input]);
    let Constraint::Fixed(reg) = named.constraint else { return None };
    match operand.part() {
        None => Some(reg),
        Some(_) => function.allowed(operand.constrained(named.constraint)).first(),
    }
}
