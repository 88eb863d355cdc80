//! The questions that the constraint routine asks of a strategy.

use super::RegisterFile;
use crate::ir::{Function, Value};
use crate::machine::{Reg, RegSet};

/// A value that needs a register at an instruction.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The current function.
    pub function: &'a Function,
    /// What the registers hold.
    pub registers: &'a RegisterFile,
    /// The value.
    pub value: Value,
    /// Its operand, as an index into [`Function::all_operands`]. `None` if the value only lives
    /// through the instruction.
    pub operand: Option<usize>,
    /// The registers that would be legal. Never empty.
    pub candidates: RegSet,
    /// The candidates that would displace no live value.
    pub free: RegSet,
    /// For a tied result, the register that its input is in now.
    pub tied_to: Option<Reg>,
    /// Whether `None` is an answer.
    pub may_be_in_slot: bool,
}

impl Request<'_> {
    /// The register of `regs` that the value's class prefers.
    #[inline]
    pub fn pick(&self, regs: RegSet) -> Option<Reg> {
        self.function.machine().pick(self.function.class(self.value), regs)
    }

    /// The best free register: one that needs no further callee-saved register, if there is one.
    #[inline]
    pub fn pick_free(&self) -> Option<Reg> {
        self.pick(self.free.avoid(self.registers.unused_callee_saved()))
    }

    /// The register of `regs` whose contents are needed last, and that distance.
    #[inline]
    pub fn furthest(&self, regs: RegSet, distance: impl Fn(Value) -> u32) -> Option<(Reg, u32)> {
        self.registers.furthest(self.function.machine(), regs, distance)
    }
}

/// Where a strategy would like values to be. The routine keeps every answer legal.
///
/// Only [`Self::distance`] is required: the rest is then Belady's rule. A question may be asked
/// twice for one instruction.
pub trait Preferences {
    /// How far off the first use of `value` after this instruction is, in any unit.
    fn distance(&self, value: Value) -> u32;

    /// The register that the result `value` would like, if any. It decides whether inputs are commuted.
    fn wish(&self, _value: Value) -> Option<Reg> {
        None
    }

    /// Which of the candidates an operand gets. Whatever is there is displaced.
    fn choose(&self, request: &Request<'_>) -> Option<Reg> {
        let furthest = || Some(request.furthest(request.candidates, |v| self.distance(v))?.0);
        let tied = request.tied_to.filter(|&reg| request.free.contains(reg));
        tied.or_else(|| request.pick_free()).or_else(furthest)
    }

    /// Which of the candidates a displaced value moves to, or `None` to evict it to its slot.
    /// Whatever is there is displaced in turn. The value that is needed first is asked first.
    fn relocate(&self, request: &Request<'_>) -> Option<Reg> {
        request.pick_free().or_else(|| {
            let (reg, distance) = request.furthest(request.candidates, |v| self.distance(v))?;
            (distance > self.distance(request.value)).then_some(reg)
        })
    }
}
