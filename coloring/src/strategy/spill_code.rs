//! Registers for the spill code of allocators that never go round again.

use std::cmp::Reverse;

use regcolor_core::analysis::{Context, Use};
use regcolor_core::block::AllocError;
use regcolor_core::machine::RegSet;
use regcolor_core::matrix::Matrix;

/// Gives a free one of `regs` to each operand that needs a register and has none that it accepts.
/// The papers know nothing of an operand that finds none, so that is left to be repaired.
pub(super) fn assign(
    cx: &Context<'_>,
    matrix: &mut Matrix<'_>,
    regs: RegSet,
) -> Result<(), AllocError> {
    let (function, machine) = (cx.function(), cx.machine());
    let uses = function.values().flat_map(|value| cx.uses().of(value));
    let mut needy: Vec<&Use> = uses.filter(|it| !matrix.satisfies(it)).collect();
    // The operands of one instruction form an interval graph, which is colored from left to right.
    needy.sort_by_key(|it| (it.range.from, Reverse(it.range.to)));
    for position in needy {
        // A value that is read twice needs only one register.
        if matrix.satisfies(position) {
            continue;
        }
        let free = matrix.free(&[position.range], position.allowed(function) & regs);
        let free = free.avoid(matrix.unused_callee_saved());
        let hinted = matrix.hint_at(position).filter(|&reg| free.contains(reg));
        match hinted.or_else(|| machine.pick(function.class(position.range.value), free)) {
            Some(reg) => matrix.assign(position.range, reg)?,
            None => matrix.allow_repairs(),
        }
    }
    Ok(())
}
