//! The moments at which instructions take particular registers: fixed operands and clobbers.

use super::{Context, Position, fixed_register};
use crate::ir::{Function, Inst, Value};
use crate::machine::RegSet;

/// Registers that no value can rest in at one position.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Reservation {
    /// The early or late moment of `inst`.
    pub at: Position,
    /// The instruction.
    pub inst: Inst,
    /// How often it runs.
    pub weight: f32,
    /// The registers, with all that overlap them.
    pub regs: RegSet,
}

impl Reservation {
    pub(super) fn all(cx: &Context<'_>, old: Option<Vec<Self>>) -> Vec<Self> {
        let (function, machine) = (cx.function(), cx.machine());
        let mut all = old.unwrap_or_default();
        all.clear();
        for &block in cx.order().blocks() {
            let weight = cx.frequency().block(block) as f32;
            for (inst, gap) in cx.order().insts(function, block).filter(|e| !function.is_plain(e.0))
            {
                let operands = function.operands(inst);
                let (mut early, mut late) = (RegSet::EMPTY, function.clobbers(inst));
                for (index, operand) in operands.iter().enumerate() {
                    let Some(reg) = fixed_register(function, operands, index) else { continue };
                    if operand.is_use() || !operand.is_late() {
                        early |= machine.aliases(reg);
                    }
                    if operand.is_def() || operand.is_late() {
                        late |= machine.aliases(reg);
                    }
                }
                for (at, regs) in [(gap.early(), early), (gap.late(), late)] {
                    if !regs.is_empty() {
                        all.push(Self { at, inst, weight, regs });
                    }
                }
            }
        }
        all
    }

    /// The registers that `value` cannot be in. A register is open to the input fixed to it.
    #[inline]
    pub fn closed_to(&self, function: &Function, value: Value) -> RegSet {
        let (operands, mut regs) = (function.operands(self.inst), self.regs);
        for (index, operand) in operands.iter().enumerate() {
            if operand.value == value
                && operand.is_use()
                && (operand.is_late() || self.at == self.at.early())
                && let Some(reg) = fixed_register(function, operands, index)
                // An early result would overwrite the value before other operands read it there.
                && !operands.iter().any(|it| it.tie() == Some(index) && !it.is_late())
            {
                regs.remove(reg);
            }
        }
        regs
    }
}
