//! Which registers an operand may take, given those that its instruction's other operands have.

use smallvec::SmallVec;

use crate::ir::{Constraint, Function, Operand, Value};
use crate::machine::{Reg, RegSet};

/// An operand that gets a register by choice. A tied result follows its input.
#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    /// The operand's number in its instruction.
    pub(super) index: usize,
    pub(super) operand: Operand,
    /// The result that is tied to it, with its number.
    pub(super) tied: Option<(usize, Operand)>,
    /// The registers that it could take if it were the only operand.
    pub(super) allowed: RegSet,
}

impl Demand {
    /// Appends a demand for each of `operands` that may be in a register and is not tied.
    pub(super) fn collect(
        function: &Function,
        operands: &[Operand],
        clobbers: RegSet,
        out: &mut Vec<Self>,
    ) {
        let mut has_ties = false;
        for (index, &operand) in operands.iter().enumerate() {
            has_ties |= operand.tie().is_some();
            let is_exposed = match operand.constraint {
                Constraint::Slot | Constraint::Tied(_) => continue,
                Constraint::Fixed(_) if operand.is_def() => false,
                _ => operand.is_def() || operand.is_late(),
            };
            let allowed =
                function.allowed(operand) - if is_exposed { clobbers } else { RegSet::EMPTY };
            out.push(Self { index, operand, tied: None, allowed });
        }
        if !has_ties {
            return;
        }
        for (index, &result) in operands.iter().enumerate() {
            let input = result.tie().and_then(|input| out.iter_mut().find(|d| d.index == input));
            let Some(input) = input else { continue };
            let is_taken = input.tied.replace((index, result)).is_some();
            input.allowed = match is_taken || input.operand.is_late() {
                true => RegSet::EMPTY,
                false => input.with_result_in(
                    function,
                    input.allowed,
                    function.allowed(result) - clobbers,
                ),
            };
        }
    }

    /// Whether it may be in a slot instead.
    pub(super) fn is_optional(&self) -> bool {
        self.operand.constraint == Constraint::Any && self.tied.is_none()
    }

    /// Whether the tied result takes only a part of the input's register.
    #[inline]
    pub(super) fn narrows(&self) -> bool {
        self.tied.is_some_and(|(_, result)| result.part() != self.operand.part())
    }

    /// The register of the tied result if the input is in `reg`.
    #[inline]
    pub(super) fn result_reg(&self, function: &Function, reg: Reg) -> Option<Reg> {
        if self.narrows() { function.machine().part(reg, self.operand.part()) } else { Some(reg) }
    }

    /// Those of `regs` that would put the tied result in one of `results`.
    #[inline]
    fn with_result_in(&self, function: &Function, regs: RegSet, results: RegSet) -> RegSet {
        if !self.narrows() {
            return regs & results;
        }
        let fits = |&reg: &Reg| self.result_reg(function, reg).is_some_and(|r| results.contains(r));
        regs.into_iter().filter(fits).collect()
    }
}

/// The registers that the operands of one instruction have taken, with all that overlap them.
#[derive(Clone, Debug, Default)]
pub(super) struct Claims {
    pub(super) read: RegSet,
    read_late: RegSet,
    pub(super) written: RegSet,
    written_early: RegSet,
    /// Each distinct pair of an input and its register.
    pub(super) inputs: SmallVec<[(Value, Reg); 8]>,
}

impl Claims {
    #[inline]
    pub(super) fn clear(&mut self) {
        (self.read, self.read_late, self.written, self.written_early) = Default::default();
        self.inputs.clear();
    }

    /// The registers in which `value` is read already.
    #[inline]
    pub(super) fn holding(&self, value: Value) -> RegSet {
        self.inputs.iter().filter(|input| input.0 == value).map(|input| input.1).collect()
    }

    /// The registers that `demand` can still take.
    #[inline]
    pub(super) fn candidates(&self, function: &Function, demand: &Demand) -> RegSet {
        let operand = demand.operand;
        if operand.is_def() {
            return demand.allowed - self.closed_to(operand);
        }
        let taken = if operand.is_late() { self.written } else { self.written_early };
        let mut regs = demand.allowed - taken;
        if regs.intersects(self.read) {
            regs -= self.read - self.holding(operand.value);
        }
        let Some((_, result)) = demand.tied else { return regs };
        demand.with_result_in(function, regs, function.allocatable() - self.closed_to(result))
    }

    #[inline]
    fn closed_to(&self, result: Operand) -> RegSet {
        self.written | if result.is_late() { self.read_late } else { self.read }
    }

    /// Gives `reg` to `demand`, and notes each operand's register in `regs`.
    #[inline]
    pub(super) fn claim(
        &mut self,
        function: &Function,
        demand: &Demand,
        reg: Reg,
        regs: &mut [Option<Reg>],
    ) {
        self.take(function, demand.operand, reg);
        regs[demand.index] = Some(reg);
        if let Some((index, result)) = demand.tied {
            regs[index] = demand.result_reg(function, reg);
            if let Some(reg) = regs[index] {
                self.take(function, result, reg);
            }
        }
    }

    #[inline]
    pub(super) fn take(&mut self, function: &Function, operand: Operand, reg: Reg) {
        let aliases = function.machine().aliases(reg);
        if operand.is_def() {
            self.written |= aliases;
            if !operand.is_late() {
                self.written_early |= aliases;
            }
            return;
        }
        if !self.read.contains(reg) {
            self.inputs.push((operand.value, reg));
        }
        self.read |= aliases;
        if operand.is_late() {
            self.read_late |= aliases;
        }
    }
}
