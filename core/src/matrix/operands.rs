//! Reading each operand's register off the matrix.

use super::{Interferer, Matrix};
use crate::analysis::{LiveRange, Position, Use, fixed_register};
use crate::ir::{Constraint, Inst};
use crate::machine::Reg;

/// Why the operands of an instruction cannot be read off the matrix.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unplaced {
    /// The operand with this number has no register that it accepts.
    Operand(usize),
    /// A result is tied to a sub-register of an input, and the rest of that register is taken.
    /// Use positions do not describe this need, so it is not the planner's mistake.
    WideInput,
}

impl Matrix<'_> {
    /// Whether an operand has a register that it accepts, or needs none.
    #[inline]
    pub fn satisfies(&self, position: &Use) -> bool {
        !position.needs_register || self.register_for(position).is_some()
    }

    /// Fills `regs` with the register of each operand of `inst`, or `None` for its slot.
    #[inline]
    pub(super) fn place_operands(
        &self,
        inst: Inst,
        gap: Position,
        regs: &mut Vec<Option<Reg>>,
    ) -> Result<(), Unplaced> {
        let (function, machine) = (self.cx.function(), self.cx.machine());
        let operands = function.operands(inst);
        regs.clear();
        let mut is_complete = true;
        for (index, operand) in operands.iter().enumerate() {
            let reg = match operand.constraint {
                Constraint::Class(class) if operand.has_usual_timing() => {
                    let at = if operand.is_def() { gap.late() } else { gap.early() };
                    let own = self.reg_at(operand.value, at);
                    own.filter(|&reg| machine.members(class).contains(reg))
                }
                _ => fixed_register(function, operands, index),
            };
            is_complete &= reg.is_some() && operand.tie().is_none();
            regs.push(reg);
        }
        if is_complete { Ok(()) } else { self.place_other_operands(inst, gap, regs) }
    }

    /// Completes `regs`, which has the fixed operands and the plain ones.
    fn place_other_operands(
        &self,
        inst: Inst,
        gap: Position,
        regs: &mut [Option<Reg>],
    ) -> Result<(), Unplaced> {
        let function = self.cx.function();
        let operands = function.operands(inst);
        // A tied input is copied into the register of its result, wherever its value is.
        for (index, result) in operands.iter().enumerate() {
            let Some(input) = result.tie() else { continue };
            if let Constraint::Fixed(_) = operands[input].constraint {
                continue;
            }
            let reg = self
                .register_for(&Use::new(function, inst, index, gap))
                .ok_or(Unplaced::Operand(index))?;
            regs[index] = Some(reg);
            regs[input] = match operands[input].part() == result.part() {
                true => Some(reg),
                false => {
                    Some(self.widen(inst, gap, [input, index], reg).ok_or(Unplaced::WideInput)?)
                }
            };
        }
        for (index, operand) in operands.iter().enumerate() {
            if regs[index].is_some() || operand.constraint == Constraint::Slot {
                continue;
            }
            let position = Use::new(function, inst, index, gap);
            if position.range.from < position.range.to {
                regs[index] = self.register_for(&position);
            } else {
                // It repeats a tied input, and is read from the same register.
                let mut tied = operands.iter().filter_map(|result| {
                    result.tie().filter(|&input| result.is_late() && operands[input] == *operand)
                });
                regs[index] = tied.next().and_then(|input| regs[input]);
            }
            if regs[index].is_none() && operand.constraint != Constraint::Any {
                return Err(Unplaced::Operand(index));
            }
        }
        Ok(())
    }

    /// A register that the value has over the whole range of `position`, and that suits the operand.
    #[inline]
    fn register_for(&self, position: &Use) -> Option<Reg> {
        let (LiveRange { value, from, to }, allowed) =
            (position.range, position.allowed(self.cx.function()));
        let suits = |it: &super::segments::Segment| {
            it.from <= from && to <= it.to && allowed.contains(it.reg)
        };
        let own = self.segment_at(value, from).filter(suits);
        own.or_else(|| self.copies(value).iter().copied().find(suits)).map(|it| it.reg)
    }

    /// For a tied input of which only a part is read: a free register whose part is `reg`.
    fn widen(
        &self,
        inst: Inst,
        gap: Position,
        [input, result]: [usize; 2],
        reg: Reg,
    ) -> Option<Reg> {
        let (function, machine) = (self.cx.function(), self.cx.machine());
        let [input, result] = [input, result].map(|index| function.operands(inst)[index]);
        let range = LiveRange { value: input.value, from: gap.early(), to: gap.late() };
        let is_result = |it: &Interferer| matches!(it, Interferer::Value(other, held) if (other.value, *held) == (result.value, reg));
        (function.allowed(input) & machine.aliases(reg)).into_iter().find(|&whole| {
            machine.part(whole, input.part()) == Some(reg)
                && self.interference(range, whole).iter().all(is_result)
        })
    }
}
