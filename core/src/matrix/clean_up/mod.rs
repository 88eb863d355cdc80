//! The clean-up pass: removing loads from a finished matrix, with the registers that it leaves free.
//!
//! A planner that spills a range loads it at every use, though it is often still in a register, or
//! could be. This pass first [puts off](postpone) each load until the value is needed. Then it
//! takes the loads in order of frequency, and tries to [keep](extend) each one's value in a
//! register from where it last was in one. It never evicts a value, and it uses no further
//! callee-saved register.

mod extend;
mod postpone;

use super::Matrix;
use crate::analysis::{LiveRange, Position, fixed_register};
use crate::ir::{Block, Constraint, Edge, Value};
use crate::machine::Reg;

/// A place at which a value is read from memory.
#[derive(Clone, Copy, Debug)]
struct Load {
    value: Value,
    block: Block,
    /// The gap of the instruction that it precedes, or the end of the block if it is on an edge.
    at: Position,
    /// The value must be in a register up to here for the load to go.
    until: Position,
    /// The register that it is loaded into, unless an operand reads the slot.
    into: Option<Reg>,
    frequency: f32,
}

#[derive(Debug, Default)]
pub(super) struct CleanUp {
    loads: Vec<Load>,
    postponer: postpone::Postponer,
    region: extend::Region,
}

impl CleanUp {
    pub(super) fn run(&mut self, matrix: &mut Matrix<'_>) {
        let cx = matrix.cx;
        self.loads.clear();
        self.postponer.reset(matrix);
        for value in cx.function().values() {
            let assigned = matrix.assignments(value).map(|it| it.0);
            if !assigned.eq(cx.live_ranges().of(value).iter().copied()) {
                self.postponer.run(matrix, value, &mut self.loads);
                self.find_loads(matrix, value);
            }
        }
        self.find_loads_of_arguments(matrix);
        self.loads.sort_unstable_by(|a, b| {
            b.frequency.total_cmp(&a.frequency).then((a.at, a.value).cmp(&(b.at, b.value)))
        });
        for load in &self.loads {
            self.region.try_to_remove(matrix, load);
        }
    }

    fn find_loads_of_arguments(&mut self, matrix: &Matrix<'_>) {
        let (cx, function) = (matrix.cx, matrix.cx.function());
        for edge in function.edges().filter(|&edge| !function.args(edge).is_empty()) {
            let start = cx.order().start(function.target(edge));
            for (param, arg) in function.bindings(edge) {
                let into = matrix.reg_at(param, start);
                self.loads.extend(into.and_then(|into| matrix.load_on(edge, arg, into)));
            }
        }
    }

    /// Finds the loads of `value` for operands.
    fn find_loads(&mut self, matrix: &Matrix<'_>, value: Value) {
        let (cx, function) = (matrix.cx, matrix.cx.function());
        for position in cx.uses().of(value).iter().filter(|position| !position.is_def) {
            let (at, operands) = (position.range.from.gap(), function.operands(position.inst));
            let (block, index) = (position.block, position.index as usize);
            if operands[index].constraint == Constraint::Slot
                || matrix.reg_before(value, block, at).is_some()
            {
                continue;
            }
            let (mut into, mut until) = (matrix.reg_at(value, at.early()), at.early());
            let mut frequency = position.frequency;
            if into.is_none() {
                let tied = operands.iter().find(|result| result.tie() == Some(index));
                into = fixed_register(function, operands, index)
                    .or_else(|| matrix.reg_at(tied?.value, at.early()));
                if into.is_none() {
                    // To read an operand from its slot takes no instruction of its own.
                    (until, frequency) = (until.max(position.range.to), 0.5 * frequency);
                }
            }
            self.loads.push(Load { value, block, at, until, into, frequency });
        }
    }
}

/// Where values are as the [emitter](super::emit) will see it.
impl Matrix<'_> {
    /// The register that `value` is in when the instruction at `position` is over.
    #[inline]
    fn reg_after(&self, value: Value, position: Position) -> Option<Reg> {
        self.reg_at(value, position.late()).or_else(|| {
            let definition = self.cx.live_ranges().of(value).first()?;
            (definition.from == position.after()).then(|| self.fixed_result(definition))?
        })
    }

    /// The fixed register in which the value of its first range `definition` is written.
    fn fixed_result(&self, definition: &LiveRange) -> Option<Reg> {
        let (function, position) = (self.cx.function(), self.cx.uses().of(definition.value)[0]);
        fixed_register(function, function.operands(position.inst), position.index as usize)
    }

    /// The register that `value` is in before the moves at `gap`, which is in `block` or at its end.
    #[inline]
    fn reg_before(&self, value: Value, block: Block, gap: Position) -> Option<Reg> {
        let function = self.cx.function();
        if gap > self.cx.order().start(block) {
            return self.reg_after(value, gap.previous());
        }
        match (function.edges_in(block), function.params(block)) {
            (&[edge], []) => self.reg_on(edge, value),
            _ => self.reg_at(value, gap),
        }
    }

    /// The register that `value` is in at the start of `edge`.
    #[inline]
    fn reg_on(&self, edge: Edge, value: Value) -> Option<Reg> {
        self.reg_after(value, self.cx.order().end(self.cx.function().real_source(edge)).previous())
    }

    /// The load on `edge` that brings `value` into the register `into`, if there must be one.
    #[inline]
    fn load_on(&self, edge: Edge, value: Value, into: Reg) -> Option<Load> {
        self.reg_on(edge, value).is_none().then(|| {
            let (block, frequency) =
                (self.cx.function().real_source(edge), self.cx.frequency().edge(edge) as f32);
            let at = self.cx.order().end(block);
            Load { value, block, at, until: at, into: Some(into), frequency }
        })
    }
}
