//! Registers that are set aside for spill code, by allocators that never go round again.
//!
//! A bank sets aside as many as any one instruction needs for operands that have no fixed register.
//! They are caller-saved where they can be, and are the ones that fixed operands name least.

use regcolor_core::analysis::{Context, fixed_register};
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Constraint, Function, Inst};
use regcolor_core::machine::{Bank, Reg, RegSet};

use crate::{OptionSpec, Settings, SpecError};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SetAside {
    /// In a bank whose pressure is too high, or whose registers some instruction takes.
    Needed,
    Always,
    /// A reload that finds no free register then evicts some value, and counts as a repair.
    Never,
}

impl SetAside {
    pub(super) fn option() -> OptionSpec {
        OptionSpec::choice(
            "set-aside",
            &["needed", "always", "never"],
            "when a bank keeps registers for spill code",
        )
    }

    pub(super) fn new(settings: &Settings<'_>) -> Result<Self, SpecError> {
        Ok(match settings.get_text("set-aside")? {
            "always" => Self::Always,
            "never" => Self::Never,
            _ => Self::Needed,
        })
    }

    /// The registers to set aside, with all that overlap them.
    pub(super) fn registers(self, cx: &Context<'_>) -> RegSet {
        let (function, machine) = (cx.function(), cx.machine());
        let mut needs = IdVec::filled(0, machine.banks().len());
        for inst in function.insts() {
            count_needs(function, inst, &mut needs);
        }
        let reserved = cx.reservations().iter().fold(RegSet::EMPTY, |all, next| all | next.regs);
        let choose = |bank| {
            let regs = cx.whole_registers(bank);
            let is_tight =
                || regs.intersects(reserved) || cx.pressure().max_live(bank) > regs.len();
            let is_wanted = self == Self::Always || (self == Self::Needed && is_tight());
            let mut order: Vec<Reg> = (regs & machine.spillable()).into_iter().collect();
            order.sort_by_key(|&reg| {
                let is_in = |set: RegSet| set.intersects(machine.aliases(reg));
                (
                    is_in(machine.callee_saved()),
                    is_in(function.named_registers()),
                    std::cmp::Reverse(reg),
                )
            });
            order.truncate(if is_wanted { needs[bank] } else { 0 });
            order
        };
        machine.overlapping(machine.banks().flat_map(choose).collect())
    }
}

/// Raises `needs` to the registers of each bank that the operands of `inst` take, fixed ones aside.
/// Repeated inputs and ties share a register, and so do an early input and a late result.
fn count_needs(function: &Function, inst: Inst, needs: &mut IdVec<Bank, usize>) {
    let operands = function.operands(inst);
    let needs_own = |index: usize| {
        let is_tied_to = operands.iter().any(|other| other.tie() == Some(index));
        matches!(operands[index].constraint, Constraint::Class(_) | Constraint::Tied(_))
            && fixed_register(function, operands, index).is_none()
            && !is_tied_to
            && !operands[..index].contains(&operands[index])
    };
    // How many hold their register at the early moment, and how many at the late one.
    let mut counts: IdVec<Bank, [usize; 2]> = IdVec::filled([0; 2], needs.len());
    for index in (0..operands.len()).filter(|&index| needs_own(index)) {
        let (operand, bank) = (operands[index], function.bank(operands[index].value));
        let [early, late] = &mut counts[bank];
        *early += usize::from(operand.is_use() || !operand.is_late() || operand.tie().is_some());
        *late += usize::from(operand.is_def() || operand.is_late());
        needs[bank] = needs[bank].max(*early).max(*late);
    }
}
