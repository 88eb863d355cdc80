//! An instruction whose operands and moves are decided already: nothing is chosen, only recorded.

use super::Resident;
use super::constraints::{Placer, Step};
use crate::analysis::Context;
use crate::ir::Value;
use crate::machine::Reg;

impl Placer {
    /// Records that the operands have `regs`, and that in front of the instruction each value of
    /// `changes` goes to its register or its slot. The caller knows all of that to be legal.
    #[inline]
    pub(crate) fn place_as_planned(
        &mut self,
        cx: &Context<'_>,
        step: Step<'_>,
        regs: &[Option<Reg>],
        changes: &[(Value, Option<Reg>)],
    ) {
        let mut needs_code = !changes.is_empty();
        for (operand, &reg) in step.operands.iter().zip(regs) {
            needs_code |=
                operand.is_use() & (reg.is_none() | (self.file.reg(operand.value) != reg));
        }
        if needs_code {
            self.make_moves(cx, step, regs, changes);
        } else {
            for (operand, &dies) in step.operands.iter().zip(step.dies) {
                if dies {
                    self.file.remove(operand.value);
                }
            }
        }
        for (index, (operand, &reg)) in step.operands.iter().zip(regs).enumerate() {
            self.record.operands[step.first + index] = reg;
            if operand.is_def() {
                self.define(cx, step, index, reg);
            }
        }
    }

    fn make_moves(
        &mut self,
        cx: &Context<'_>,
        step: Step<'_>,
        regs: &[Option<Reg>],
        changes: &[(Value, Option<Reg>)],
    ) {
        self.claims.clear();
        self.regs.clear();
        self.regs.extend_from_slice(regs);
        self.store_slot_inputs(step);
        // Every value leaves its old register before any takes its new one.
        for &(value, _) in changes {
            self.file.lift(value);
        }
        for ((operand, &reg), &dies) in step.operands.iter().zip(regs).zip(step.dies) {
            if operand.is_def() {
                continue;
            }
            if let Some(reg) = reg {
                self.claims.take(cx.function(), *operand, reg);
            }
            if dies {
                self.file.lift(operand.value);
            }
        }
        for &(value, reg) in changes {
            let dies =
                || step.operands.iter().zip(step.dies).any(|it| it.0.value == value && *it.1);
            if let Some(reg) = reg.filter(|_| !dies()) {
                self.file.insert(Resident { value, reg, stored: self.file.is_stored(value) });
            }
        }
        self.emit(cx, step);
    }
}
