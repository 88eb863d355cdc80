//! Checking a spiller's result against the register pressure.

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
            "the spiller leaves {values} values of bank `{}` in registers at instruction {} in {}, \
             where there is room for {room}",
            cx.machine().bank_spec(bank).name,
            inst.index(),
            cx.function().block_name(cx.function().block_of(inst)),
        )
    }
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
        let block = order.block_at(at);
        let offset = at.instruction() - order.start(block).instruction();
        let inst = Inst::new(function.first_inst(block).index() + offset);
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
