//! What one instruction asks of the registers, at the least.

use regcolor_core::analysis::Context;
use regcolor_core::ir::{Constraint, Inst, Operand, Value};
use regcolor_core::machine::RegSet;

use super::equals::Leaders;

/// All reads of one value by the instruction.
#[derive(Clone, Debug, Default)]
pub(super) struct Input {
    pub(super) value: Value,
    /// How many registers must hold it beforehand.
    pub(super) registers: usize,
    /// How many of those the instruction destroys, and how many it must leave for late uses.
    pub(super) destroyed: usize,
    pub(super) held: usize,
    /// How many early and late operands may read it from a slot, and how many must.
    pub(super) early_anywhere: usize,
    pub(super) late_anywhere: usize,
    pub(super) in_slot: usize,
    /// The registers that it is fixed to.
    pub(super) fixed: RegSet,
    /// Whether some operand takes it in a register of the allocator's choice.
    pub(super) has_choice: bool,
}

/// The operands of an instruction, relaxed so that commuting them can gain nothing more.
pub(super) struct Demand {
    pub(super) inputs: Vec<Input>,
    pub(super) results: Vec<Output>,
    /// The whole registers in which a value can survive the instruction.
    pub(super) spared: RegSet,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Output {
    pub(super) operand: Operand,
    pub(super) dies: bool,
    /// Whether its register is settled, and so not among the spared ones.
    pub(super) is_fixed: bool,
    /// The value that it is tied to.
    pub(super) tied_to: Option<Value>,
}

impl Demand {
    /// `whole` has the allocatable registers that are part of no other.
    pub(super) fn of(cx: &Context<'_>, inst: Inst, whole: RegSet, leaders: &Leaders) -> Self {
        let (function, machine) = (cx.function(), cx.machine());
        let operands = relaxed(cx, inst);
        let fixed = |operand: Operand| match operand.constraint {
            Constraint::Fixed(reg) => machine.aliases(reg) & whole,
            _ => RegSet::EMPTY,
        };
        let chooser = |operand: Operand| operand.tie().map_or(operand, |input| operands[input]);
        let results = || operands.iter().filter(|operand| operand.is_def());
        let written = results().fold(RegSet::EMPTY, |all, &it| all | fixed(chooser(it)));
        // A call may spare the lower half of a register.
        let intact = machine.overlapping(function.allocatable() - function.clobbers(inst));
        let spared = (whole & intact) - written;

        let mut inputs: Vec<Input> = Vec::new();
        for value in operands.iter().filter(|it| it.is_use()).map(|it| leaders.of(it.value)) {
            if inputs.iter().any(|input| input.value == value) {
                continue;
            }
            let mut input = Input { value, ..Input::default() };
            let (mut ties, mut late_fixed, mut is_late) = (0, RegSet::EMPTY, false);
            // An early result shares its register with no operand but the one that it is tied to.
            let (mut exclusive, mut is_shared) = (0, false);
            for (index, &operand) in operands.iter().enumerate() {
                if operand.is_def() || leaders.of(operand.value) != value {
                    continue;
                }
                let tie = results().find(|result| result.tie() == Some(index));
                let is_tied = tie.is_some();
                match operand.constraint {
                    Constraint::Slot => input.in_slot += 1,
                    Constraint::Any if !is_tied && operand.is_late() => input.late_anywhere += 1,
                    Constraint::Any if !is_tied => input.early_anywhere += 1,
                    _ => {
                        ties += usize::from(is_tied);
                        match tie.filter(|result| !result.is_late()) {
                            Some(_) => exclusive += 1,
                            None => is_shared = true,
                        }
                        input.fixed |= fixed(operand);
                        input.has_choice |= fixed(operand).is_empty();
                        is_late |= operand.is_late();
                        late_fixed |=
                            if operand.is_late() { fixed(operand) } else { RegSet::EMPTY };
                    }
                }
            }
            input.destroyed = ties.max((input.fixed - spared).len());
            input.held = late_fixed.len().max(is_late.into());
            input.registers = input
                .fixed
                .len()
                .max(input.destroyed + input.held)
                .max(exclusive + usize::from(is_shared));
            inputs.push(input);
        }

        let dies = &cx.liveness().dies()[function.operand_span(inst)];
        let output = |(&operand, &dies): (&Operand, &bool)| Output {
            operand,
            dies,
            is_fixed: !fixed(chooser(operand)).is_empty(),
            tied_to: operand.tie().map(|input| leaders.of(operands[input].value)),
        };
        let results = operands.iter().zip(dies).filter(|it| it.0.is_def()).map(output).collect();
        Self { inputs, results, spared }
    }
}

/// The operands of `inst`. A commutable pair keeps only what holds in both of its orders.
fn relaxed(cx: &Context<'_>, inst: Inst) -> Vec<Operand> {
    let function = cx.function();
    let mut operands = function.operands(inst).to_vec();
    let Some(pair) = function.commutable(inst) else { return operands };
    let any_register = |operand: Operand| Constraint::Class(function.class(operand.value));
    let may_be_in_slot = pair
        .iter()
        .any(|&it| matches!(operands[it].constraint, Constraint::Any | Constraint::Slot));
    let is_late = pair.iter().all(|&index| operands[index].is_late());
    for (index, operand) in operands.iter_mut().enumerate() {
        if pair.contains(&index) {
            let constraint = if may_be_in_slot { Constraint::Any } else { any_register(*operand) };
            *operand = operand.constrained(constraint).late(is_late);
        } else if operand.tie().is_some_and(|input| pair.contains(&input)) {
            *operand = operand.constrained(any_register(*operand)).late(true);
        }
    }
    operands
}
