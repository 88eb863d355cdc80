//! Choosing the input of a commutable pair that a result is tied to, before allocation.
//!
//! A tie costs a move unless its input dies and can share the result's register. So the tie goes
//! to the input that dies. If both do, it goes to the one that the result replaces in a loop.

use crate::analysis::Context;
use crate::index::IdVec;
use crate::ir::{Inst, Value};

/// The instructions whose tie should move to the other input, in ascending order.
pub(super) fn to_commute(cx: &Context<'_>) -> Vec<Inst> {
    let (function, mut chosen) = (cx.function(), Vec::new());
    if function.insts().all(|inst| function.commutable(inst).is_none()) {
        return chosen;
    }
    // The parameter that each value is passed to, and the one that it comes from by ties and copies.
    let mut destination: IdVec<Value, Value> = function.values().collect();
    let mut origin = destination.clone();
    for &block in cx.order().blocks().iter().rev() {
        for edge in function.edges_out(block) {
            for (param, arg) in function.bindings(edge).filter(|it| cx.liveness().is_needed(it.0)) {
                let is_back_edge = !cx.order().is_forward(function, edge);
                destination[arg] = if is_back_edge { param } else { destination[param] };
            }
        }
    }
    for &block in cx.order().blocks() {
        for inst in function.block_insts(block) {
            let operands = function.operands(inst);
            if function.is_copy(inst) {
                origin[operands[0].value] = origin[operands[1].value];
            }
            let dies = &cx.liveness().dies()[function.operand_span(inst)];
            let mut commuted = None;
            if let Some([result, tied, other]) = function.commutable_tie(inst)
                && !function.is_terminator(inst)
            {
                let target = destination[operands[result].value];
                let is_replaced = |input: usize| origin[operands[input].value] == target;
                if dies[other] && (!dies[tied] || (is_replaced(other) && !is_replaced(tied))) {
                    chosen.push(inst);
                    commuted = Some(other);
                }
            }
            for result in operands {
                if let Some(input) = result.tie() {
                    origin[result.value] = origin[operands[commuted.unwrap_or(input)].value];
                }
            }
        }
    }
    chosen.sort_unstable();
    chosen
}
