//! Several terminators as one instruction. No edit can stand between them, so their operands
//! must be placed together.

use crate::ir::{Constraint, Function, Operand};
use crate::machine::{Part, RegSet};

/// The operands and clobbers of a run of terminators, or of one ordinary instruction.
#[derive(Debug, Default)]
pub(super) struct Merged {
    pub(super) operands: Vec<Operand>,
    pub(super) clobbers: RegSet,
    /// Whether a part that was appended earlier writes any allocatable register.
    has_written: bool,
}

/// Where an operand went: its number in [`Merged`], and a part to take of its register.
pub(super) type Destination = (usize, Option<Part>);

impl Merged {
    /// Appends an instruction. `None` means that its operands cannot be combined with the others.
    /// `like` supplies the machine and the reserved registers.
    pub(super) fn append(
        &mut self,
        like: &Function,
        operands: &[Operand],
        clobbers: RegSet,
    ) -> Option<Vec<Destination>> {
        let earlier = self.operands.len();
        let mut destinations = Vec::with_capacity(operands.len());
        for (index, &operand) in operands.iter().enumerate() {
            let is_tied = || operands.iter().any(|result| result.tie() == Some(index));
            let defines = |other: &Operand| other.is_def() && other.value == operand.value;
            if let Some(result) = self.operands[..earlier].iter().position(defines) {
                if is_tied() || self.operands[result].part().is_some() {
                    return None;
                }
                self.read_result(like, result, operand, clobbers)?;
                destinations.push((result, operand.part()));
                continue;
            }
            // An input must survive what the earlier terminators write. A tied one does, for its
            // result shares a register with no other result and no clobber.
            let must_wait = self.has_written && operand.is_use() && !is_tied();
            destinations.push((self.operands.len(), None));
            self.operands.push(operand.late(operand.is_late() || must_wait));
        }
        for result in &mut self.operands[earlier..] {
            if let Some(input) = result.tie() {
                result.constraint = Constraint::Tied(destinations[input].0.try_into().ok()?);
            }
        }
        // A result of an earlier terminator has to survive these clobbers, even if it is fixed.
        // If it names a part, so has the whole register.
        let is_destroyed = |op: &Operand| {
            let mut lost =
                clobbers.into_iter().filter_map(|reg| like.machine().part(reg, op.part()));
            op.is_def() && lost.any(|reg| op.constraint == Constraint::Fixed(reg))
        };
        if self.operands[..earlier].iter().any(is_destroyed) {
            return None;
        }
        self.clobbers |= clobbers;
        self.has_written |=
            clobbers.intersects(like.allocatable()) || operands.iter().any(|op| op.is_def());
        Some(destinations)
    }

    /// Makes an earlier terminator's result meet the constraint of `input`, which reads it.
    fn read_result(
        &mut self,
        like: &Function,
        result: usize,
        input: Operand,
        clobbers: RegSet,
    ) -> Option<()> {
        let machine = like.machine();
        let chooser = self.operands[result].tie().unwrap_or(result);
        let (own, wanted) = (self.operands[chooser].constraint, input.constraint);
        let named = |constraint| match constraint {
            Constraint::Class(class) => Some(machine.members(class)),
            Constraint::Fixed(reg) => Some(RegSet::of(reg)),
            _ => None,
        };
        let meets =
            |reg, set: RegSet| machine.part(reg, input.part()).is_some_and(|reg| set.contains(reg));
        self.operands[chooser].constraint = match (named(own), named(wanted)) {
            _ if wanted == Constraint::Any || own == wanted => own,
            (None, Some(_)) if own == Constraint::Any && input.part().is_none() => wanted,
            (Some(own_regs), Some(set)) if own_regs.into_iter().all(|reg| meets(reg, set)) => own,
            (Some(own_regs), Some(set)) => {
                let usable = (own_regs & like.allocatable()) - self.clobbers - clobbers;
                Constraint::Fixed(usable.into_iter().find(|&reg| meets(reg, set))?)
            }
            _ => return None,
        };
        Some(())
    }
}
