//! What a planner can get wrong, in words that name the values and the place.

use super::Interferer;
use crate::analysis::{Context, LiveRange, Position};
use crate::block::AllocError;
use crate::ir::{Inst, Value};
use crate::machine::Reg;

/// Why a range cannot have a register.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    WrongKind,
    Empty,
    NotLive,
    InsideInstruction,
    Placed(Reg),
    Interferes(Interferer),
}

impl Fault {
    #[cold]
    pub(super) fn of_range(self, cx: &Context<'_>, range: LiveRange, reg: Reg) -> AllocError {
        let (function, machine) = (cx.function(), cx.machine());
        let mut at = range.from;
        let cause = match self {
            Self::WrongKind => "that register cannot hold it".into(),
            Self::Empty => "the range is empty".into(),
            Self::NotLive => "it is not live over the whole range".into(),
            Self::InsideInstruction => {
                "the range begins in the middle of the instruction, where nothing can be loaded"
                    .into()
            }
            Self::Placed(other) => format!("it is in {} already", machine.reg_name(other)),
            Self::Interferes(Interferer::Value(other, held)) => {
                at = at.max(other.from);
                format!("`{}` is in {}", function.value_name(other.value), machine.reg_name(held))
            }
            Self::Interferes(Interferer::Fixed(_, position)) => {
                at = position;
                "a fixed operand or a clobber takes that register".into()
            }
        };
        let reg = crate::allocation::Location::Reg(reg).name(machine);
        let value = function.value_name(range.value);
        AllocError::Mistake(format!("`{value}` cannot be in {reg} {}: {cause}", place(cx, at)))
    }
}

/// The error for an operand of `inst` whose value is in `reg` or in memory, and must not be.
#[cold]
pub(super) fn misplaced(
    cx: &Context<'_>,
    inst: Inst,
    value: Value,
    reg: Option<Reg>,
) -> AllocError {
    let cause = match reg {
        Some(reg) => format!("the operand cannot use {}", cx.machine().reg_name(reg)),
        None => "the operand needs a register, and the value is in memory".into(),
    };
    let value = cx.function().value_name(value);
    AllocError::Mistake(format!("`{value}` has no legal place at {}: {cause}", cx.describe(inst)))
}

fn place(cx: &Context<'_>, position: Position) -> String {
    let (function, order) = (cx.function(), cx.order());
    if position.instruction() >= function.insts().len() {
        return "past the last instruction".into();
    }
    format!("at {}", cx.describe(order.inst_at(function, position)))
}
