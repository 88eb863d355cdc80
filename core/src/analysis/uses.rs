//! Use positions: where each value is read and written, in the linear order.

use super::{Context, LiveRange, Position, first_moment, last_moment};
use crate::index::{IdVec, Lists};
use crate::ir::{Block, Constraint, Edge, Function, Inst, Operand, Value};
use crate::machine::RegSet;

/// One operand of an instruction, as its value sees it. A definition is a use position too.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Use {
    /// The moments at which the operand holds its register. For an operand that does not
    /// [need one](Self::needs_register), the moments at which it could.
    pub range: LiveRange,
    /// The instruction's block.
    pub block: Block,
    /// The instruction.
    pub inst: Inst,
    /// How often the instruction runs.
    pub frequency: f32,
    /// The operand's number in the instruction.
    pub index: u32,
    /// Whether it is the value's definition.
    pub is_def: bool,
    /// Whether the allocator must give the value a register over `range`. It need not if the
    /// operand may be in a slot, has a fixed register, or is an input that a result is tied to.
    pub needs_register: bool,
}

impl Use {
    /// Operand `index` of `inst`, which is at `gap`. Its block and frequency are not filled in.
    #[inline(always)]
    pub(crate) fn new(function: &Function, inst: Inst, index: usize, gap: Position) -> Self {
        let operands = function.operands(inst);
        let operand = operands[index];
        let (mut from, mut to) = match operand.is_def() {
            true => (gap.late(), gap.after()),
            false => (gap.early(), gap.late()),
        };
        let mut needs_register = true;
        if !function.is_plain(inst) {
            if operand.is_def() {
                from = first_moment(operands, index, gap);
            } else {
                to = last_moment(operands, index, gap).next();
            }
            let may_be_in_slot = matches!(operand.constraint, Constraint::Any | Constraint::Slot);
            needs_register = from < to && !may_be_in_slot;
        }
        let range = LiveRange { value: operand.value, from, to };
        let (index, is_def) = (index as u32, operand.is_def());
        Self { range, inst, index, is_def, needs_register, ..Self::default() }
    }

    /// The operand.
    #[inline]
    pub fn operand(&self, function: &Function) -> Operand {
        function.operands(self.inst)[self.index as usize]
    }

    /// The registers that the operand accepts. For a tied result, its input must accept them too.
    #[inline]
    pub fn allowed(&self, function: &Function) -> RegSet {
        function.accepted(self.inst, self.operand(function))
    }
}

/// The use positions of all values.
#[derive(Clone, Debug)]
pub struct Uses {
    positions: Lists<Value, Use>,
    edges: Lists<Value, Edge>,
    is_narrow: IdVec<Value, bool>,
}

impl Uses {
    pub(super) fn new(cx: &Context<'_>, old: Option<Self>) -> Self {
        let (mut positions, mut edges, is_narrow) =
            old.map(|old| (old.positions, old.edges, old.is_narrow)).unwrap_or_default();
        let (function, machine) = (cx.function(), cx.machine());
        let values = function.all_operands().iter().map(|operand| operand.value);
        let mut lists = positions.filling(function.values().len(), values);
        let mut is_narrow = is_narrow.refilled(false, function.values().len());
        for &block in cx.order().blocks() {
            let frequency = cx.frequency().block(block) as f32;
            for (inst, gap) in cx.order().insts(function, block) {
                for (index, operand) in function.operands(inst).iter().enumerate() {
                    let position = Use::new(function, inst, index, gap);
                    let class = function.class(operand.value);
                    let is_usual =
                        operand.constraint == Constraint::Class(class) && operand.part().is_none();
                    if position.needs_register
                        && (!is_usual || machine.home(class) != machine.members(class))
                    {
                        is_narrow[operand.value] |=
                            !(function.home(operand.value) - position.allowed(function)).is_empty();
                    }
                    lists.push(operand.value, Use { block, frequency, ..position });
                }
            }
        }
        let mut ends = Vec::with_capacity(2 * function.argument_count());
        for edge in function.edges() {
            for (param, arg) in function.bindings(edge).filter(|it| cx.liveness().is_needed(it.0)) {
                ends.extend([(param, edge), (arg, edge)]);
            }
        }
        edges.regroup(function.values().len(), ends.iter().copied());
        Self { positions, edges, is_narrow }
    }

    /// The uses of `value` in the order of their instructions. In strict SSA the first is its
    /// definition, unless it is a parameter.
    #[inline]
    pub fn of(&self, value: Value) -> &[Use] {
        &self.positions[value]
    }

    /// Whether some use of `value` refuses some of [its registers](Function::home).
    #[inline]
    pub fn has_narrow_use(&self, value: Value) -> bool {
        self.is_narrow[value]
    }

    /// The edges on which `value` is an argument or a parameter, in ascending order.
    #[inline]
    pub fn edges(&self, value: Value) -> &[Edge] {
        &self.edges[value]
    }

    /// The uses of `value` by the instruction at `position` and by later ones.
    #[inline]
    pub fn starting_at(&self, value: Value, position: Position) -> &[Use] {
        let all = self.of(value);
        &all[all.partition_point(|it| it.range.from < position.gap())..]
    }

    /// The uses of a value by the instructions that `range` touches.
    #[inline]
    pub fn within(&self, range: LiveRange) -> &[Use] {
        let later = self.starting_at(range.value, range.from);
        &later[..later.partition_point(|it| it.range.from.gap() < range.to)]
    }
}
