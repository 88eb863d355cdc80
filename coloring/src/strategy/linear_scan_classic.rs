//! Linear scan (Poletto and Sarkar, 1999).
//!
//! Each variable has one interval, from its first live point to its last, with no holes. Intervals
//! are taken in order of their starts. If no register is free, the one that ends last is spilled
//! for its whole length, and its spill code uses registers that were set aside. The paper has no
//! calls or fixed operands: here an interval cannot have a register that any of them takes.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // One register is set aside. Of the two intervals, `a` ends last, so it is spilled.
//! let text = "registers 2 \n a = op() \n b = op() \n op b \n op a";
//! let cost = example("linear-scan-classic:set-aside=always", text);
//! assert_eq!((cost.stores, cost.loads), (1, 1));
//! ```

use regcolor_core::allocation::Effort;
use regcolor_core::analysis::{Context, Position, Remark, Verb};
use regcolor_core::block::AllocError;
use regcolor_core::index::IdVec;
use regcolor_core::ir::Value;
use regcolor_core::machine::{Reg, RegSet};
use regcolor_core::matrix::{Matrix, Planner};

use super::set_aside::SetAside;
use super::{narrator, spill_code, variables};
use crate::{Settings, SpecError};

pub(super) struct LinearScanClassic {
    sets_aside: SetAside,
}

impl LinearScanClassic {
    pub(super) fn new(settings: &Settings<'_>) -> Result<Self, SpecError> {
        Ok(Self { sets_aside: SetAside::new(settings)? })
    }
}

impl Planner for LinearScanClassic {
    fn plan(&mut self, cx: &Context<'_>, matrix: &mut Matrix<'_>) -> Result<Effort, AllocError> {
        let aside = self.sets_aside.registers(cx);
        let variables = cx.phase("intervals", || variables::webs(cx));
        let intervals = cx.phase("intervals", || intervals(cx, &variables, aside));
        cx.spend(intervals.len())?;
        let registers = cx.phase("scan", || scan(cx, &intervals, &variables));

        for &range in cx.live_ranges().by_start() {
            if let Some(reg) = registers[variables[range.value]] {
                matrix.assign(range, reg)?;
            }
        }
        spill_code::assign(cx, matrix, cx.function().allocatable().prefer(aside))?;
        Ok(Effort::default())
    }
}

#[derive(Clone, Copy)]
struct Interval {
    variable: Value,
    start: Position,
    end: Position,
    allowed: RegSet,
}

fn scan(
    cx: &Context<'_>,
    intervals: &[Interval],
    variables: &IdVec<Value, Value>,
) -> IdVec<Value, Option<Reg>> {
    let (function, machine) = (cx.function(), cx.machine());
    let mut registers = IdVec::filled(None, function.values().len());
    let tell = |variable: Value, reg: Option<Reg>, reason: &str| {
        let verb = if reg.is_some() { Verb::Select } else { Verb::Spill };
        cx.remark(|| {
            Remark::new(verb, narrator::ranges(cx, |it| variables[it] == variable), reason)
                .with_reg(reg)
        });
    };
    // In order of their ends.
    let mut active: Vec<(Interval, Reg)> = Vec::new();
    for &interval in intervals {
        active.drain(..active.partition_point(|old| old.0.end <= interval.start));
        let free = |active: &[(Interval, Reg)], spilled: Option<usize>| {
            let staying = active.iter().enumerate().filter(|entry| Some(entry.0) != spilled);
            let taken = machine.overlapping(staying.map(|(_, entry)| entry.1).collect());
            machine.pick(function.class(interval.variable), interval.allowed - taken)
        };
        let spill_at_interval = || {
            let later =
                (0..active.len()).rev().take_while(|&index| active[index].0.end > interval.end);
            let mut victims = later
                .filter(|&index| interval.allowed.intersects(machine.aliases(active[index].1)));
            victims.find_map(|index| Some((free(&active, Some(index))?, Some(index))))
        };
        let Some((reg, spilled)) =
            free(&active, None).map(|reg| (reg, None)).or_else(spill_at_interval)
        else {
            tell(
                interval.variable,
                None,
                "no register that it may take is free, or held by an interval that ends later",
            );
            continue;
        };
        if let Some((victim, _)) = spilled.map(|index| active.remove(index)) {
            tell(victim.variable, None, "no register is free, and its interval ends last");
            registers[victim.variable] = None;
        }
        tell(
            interval.variable,
            Some(reg),
            "its interval starts next, and no active one has this register",
        );
        registers[interval.variable] = Some(reg);
        active.insert(active.partition_point(|other| other.0.end <= interval.end), (interval, reg));
    }
    registers
}

/// The intervals in order of their starts.
fn intervals(cx: &Context<'_>, variables: &IdVec<Value, Value>, aside: RegSet) -> Vec<Interval> {
    let (mut intervals, mut numbers) = (Vec::new(), IdVec::filled(None, variables.len()));
    for range in cx.live_ranges().by_start() {
        let variable = variables[range.value];
        let number = *numbers[variable].get_or_insert_with(|| {
            let allowed = cx.function().home(variable) - aside;
            intervals.push(Interval { variable, start: range.from, end: range.to, allowed });
            intervals.len() - 1
        });
        intervals[number].end = intervals[number].end.max(range.to);
    }

    // Going backwards, where each register is taken next.
    let mut next_taken = IdVec::<Reg, _>::filled(Position::END, cx.machine().regs().len());
    let mut reservations = cx.reservations().iter().rev().peekable();
    for interval in intervals.iter_mut().rev() {
        while let Some(reservation) = reservations.next_if(|next| next.at >= interval.start) {
            for reg in reservation.regs {
                next_taken[reg] = reservation.at;
            }
        }
        interval.allowed =
            interval.allowed.into_iter().filter(|&reg| next_taken[reg] >= interval.end).collect();
    }
    intervals
}
