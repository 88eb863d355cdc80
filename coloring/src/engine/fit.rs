//! Checking a spiller's result: the shape of its ranges, and the register pressure.

use regcolor_core::analysis::{Context, LiveRange, Position};
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::Inst;
use regcolor_core::machine::{Bank, RegSet};

/// An instruction at which a spiller has left more values in registers than there is room for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Excess {
    inst: Inst,
    bank: Bank,
    values: usize,
    room: usize,
}

impl Excess {
    pub(super) fn describe(&self, cx: &Context<'_>) -> String {
        let Self { inst, bank, values, room } = *self;
        format!(
            "the spiller leaves {values} values of bank `{}` in registers at {}, \
             where there is room for {room}",
            cx.machine().bank_spec(bank).name,
            cx.describe(inst),
        )
    }
}

/// Unites the ranges of one value that overlap. `ranges` are in order of their starts.
pub(super) fn unite_overlaps(cx: &Context<'_>, ranges: &mut Vec<LiveRange>) {
    let mut latest = IdVec::filled(u32::MAX, cx.function().values().len());
    let mut kept = 0;
    for index in 0..ranges.len() {
        let range = ranges[index];
        match ranges.get_mut(latest[range.value] as usize) {
            Some(earlier) if range.from < earlier.to => earlier.to = earlier.to.max(range.to),
            _ => {
                (ranges[kept], latest[range.value]) = (range, kept as u32);
                kept += 1;
            }
        }
    }
    ranges.truncate(kept);
}

/// Describes the first of `ranges` that begins inside an instruction which does not define its value.
/// They are in order of their starts, and within the blocks.
pub(super) fn late_start(cx: &Context<'_>, ranges: &[LiveRange]) -> Option<String> {
    let function = cx.function();
    let (order, mut blocks) = (cx.order(), cx.order().blocks());
    for range in ranges.iter().filter(|it| it.from > it.from.early() && it.from < it.to) {
        while order.end(blocks[0]) <= range.from {
            blocks = &blocks[1..];
        }
        let offset = range.from.instruction() - order.start(blocks[0]).instruction();
        let inst = Inst::new(function.first_inst(blocks[0]).index() + offset);
        if !function.operands(inst).iter().any(|it| it.is_def() && it.value == range.value) {
            return Some(format!(
                "the spiller's range of `{}` begins in the middle of {}, where nothing can be loaded",
                function.value_name(range.value),
                cx.describe(inst)
            ));
        }
    }
    None
}

/// The instructions at which `ranges`, which are in order of their starts, do not fit.
pub(super) fn excesses(cx: &Context<'_>, ranges: &[LiveRange]) -> Vec<Excess> {
    let (function, machine) = (cx.function(), cx.machine());
    let mut sweep = Sweep {
        cx,
        registers: machine.banks().map(|bank| cx.whole_registers(bank)).collect(),
        active: IdVec::filled(Vec::new(), machine.banks().len()),
        found: Vec::new(),
    };
    let capacities: IdVec<Bank, usize> = sweep.registers.iter().map(RegSet::len).collect();
    let is_late = |at: Position| at == at.late();
    let clobbers =
        cx.reservations().iter().filter(|it| is_late(it.at) && function.has_clobbers(it.inst));
    let mut clobbers = clobbers.peekable();
    for range in ranges.iter().map(Some).chain([None]) {
        let now = range.map_or(Position::END, |range| range.from);
        // A result is written after the clobbers.
        while let Some(clobber) = clobbers.next_if(|it| it.at <= now) {
            for bank in machine.banks() {
                sweep.check(bank, clobber.at, function.clobbers(clobber.inst));
            }
        }
        let Some(&range) = range else { break };
        let bank = function.bank(range.value);
        sweep.active[bank].push(range);
        if sweep.active[bank].len() > capacities[bank] {
            sweep.check(bank, now, RegSet::EMPTY);
        }
    }
    sweep.found.dedup_by_key(|excess| excess.inst);
    sweep.found
}

struct Sweep<'a> {
    cx: &'a Context<'a>,
    registers: IdVec<Bank, RegSet>,
    /// The ranges that have begun. Those that have ended are dropped only at a check.
    active: IdVec<Bank, Vec<LiveRange>>,
    found: Vec<Excess>,
}

impl Sweep<'_> {
    fn check(&mut self, bank: Bank, at: Position, clobbers: RegSet) {
        let (function, machine, order) = (self.cx.function(), self.cx.machine(), self.cx.order());
        let active = &mut self.active[bank];
        active.retain(|range| range.to > at);
        if active.is_empty() || active.len() <= (self.registers[bank] - clobbers).len() {
            return;
        }
        // A register of which a part survives may be enough for a narrow value.
        let survives =
            |&whole: &_| !((machine.aliases(whole) & function.allocatable()) - clobbers).is_empty();
        let whole = self.registers[bank].into_iter().filter(survives).count();
        // And narrow values may share a register.
        let narrow = active.iter().map(|range| (function.home(range.value) - clobbers).len());
        let room = narrow.fold(whole, usize::max);
        let inst = order.inst_at(function, at);
        // The instruction's own operands are no spiller's choice.
        let is_operand =
            |range: &LiveRange| function.operands(inst).iter().any(|it| it.value == range.value);
        let is_result = |range: &&LiveRange| {
            function.operands(inst).iter().any(|it| it.is_def() && it.value == range.value)
        };
        let values = active.len()
            - if clobbers.is_empty() { 0 } else { active.iter().filter(is_result).count() };
        if values > room && !active.iter().all(is_operand) {
            self.found.push(Excess { inst, bank, values, room });
        }
    }
}
