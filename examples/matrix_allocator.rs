//! A whole allocator on the register matrix: heavy values first, and the rest in memory.
//!
//! ```sh
//! cargo run --release --example matrix_allocator -- compare -s heaviest-first,chaitin-briggs
//! ```

use std::process::ExitCode;

use regcolor::coloring::Registry;
use regcolor::core::allocation::Effort;
use regcolor::core::analysis::{Context, Use};
use regcolor::core::block::AllocError;
use regcolor::core::ir::Value;
use regcolor::core::matrix::{Interferer, Matrix, Planner};

struct HeaviestFirst;

impl Planner for HeaviestFirst {
    fn plan(&mut self, cx: &Context<'_>, matrix: &mut Matrix<'_>) -> Result<Effort, AllocError> {
        let (function, live) = (cx.function(), cx.live_ranges());
        let weigh = |value| (matrix.spill_weight(live.of(value)), value);
        let mut values: Vec<(f64, Value)> = function.values().map(weigh).collect();
        values.sort_by(|a, b| b.0.total_cmp(&a.0));

        // Each value takes a register that is free for its whole life, if there is one.
        for &(_, value) in &values {
            let free = matrix.free(live.of(value), function.home(value));
            let free = free.avoid(matrix.unused_callee_saved());
            let hint = matrix.hints(value).into_iter().find(|&reg| free.contains(reg));
            if let Some(reg) = hint.or(cx.machine().pick(function.class(value), free)) {
                for &range in live.of(value) {
                    matrix.assign(range, reg)?;
                }
            }
        }
        // The operands of the other values need a register for a moment.
        for &(_, value) in &values {
            for position in cx.uses().of(value) {
                if !matrix.satisfies(position) {
                    make_room(cx, matrix, position)?;
                }
            }
        }
        Ok(Effort::default())
    }
}

/// Gives a register to one operand, and evicts what is in that register for one instruction.
fn make_room(cx: &Context<'_>, matrix: &mut Matrix<'_>, position: &Use) -> Result<(), AllocError> {
    let (function, range) = (cx.function(), position.range);
    let is_movable = |it: &Interferer| match it {
        Interferer::Value(other, _) => {
            function.operands(position.inst).iter().all(|operand| operand.value != other.value)
        }
        _ => false,
    };
    let choices =
        position.allowed(function).into_iter().map(|reg| (reg, matrix.interference(range, reg)));
    let legal = choices.filter(|(_, others)| others.iter().all(is_movable));
    let Some((reg, others)) = legal.min_by_key(|(_, others)| others.len()) else {
        // The other operands have taken all that this one accepts. The table counts that.
        matrix.allow_repairs();
        return Ok(());
    };
    for other in others {
        if let Interferer::Value(mut hole, _) = other {
            (hole.from, hole.to) = (range.from.early(), range.from.skip(1));
            matrix.unassign(hole);
        }
    }
    matrix.assign(range, reg)
}

pub(crate) fn registry() -> Registry {
    let mut registry = Registry::standard();
    registry.add_planner("heaviest-first", "whole live ranges by weight", |_| Ok(HeaviestFirst));
    registry
}

fn main() -> ExitCode {
    regcolor::main(registry())
}
