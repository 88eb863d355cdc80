//! xDSL's block allocator, `LivenessBlockNaive`, on the tree of operations.
//!
//! It walks backwards. A value takes the top of the stack at its last use, and gives the register
//! back at its definition. With [`Groups`] it is *careful*, where xDSL is not:
//!
//! - Every register that the function names is excluded, and no operation is skipped.
//! - All values that ties join, however indirectly, get their register at once.
//! - A group keeps its register from the first place in the text where it is live to the last.

use regcolor_core::index::{Id, IdVec};
use regcolor_core::pool::{Pool, PoolError, Register, RegisterStack, ValueAllocator, ValueTypes};
use rustc_hash::FxHashSet;

use super::groups::{Groups, ties};
use super::ops::{Heed, Role};
use super::registers::{Bank, Target};
use super::shapes::{Loop, Procedure};
use super::tree::{Block, OpData, Tree, Value};
use super::{Registers, Span};

/// Why the walk stopped, and at which operation.
pub(super) type Stop = (Span, PoolError);

pub(super) struct BlockAllocator<'a> {
    tree: &'a Tree,
    values: ValueAllocator<Types<'a>>,
    live_ins_per_block: &'a IdVec<Block, Vec<Value>>,
    groups: Option<&'a Groups>,
    /// The groups that are freed at the start of a block.
    held: FxHashSet<Value>,
    /// The current operation.
    at: Span,
}

impl<'a> BlockAllocator<'a> {
    pub(super) fn new(
        values: ValueAllocator<Types<'a>>,
        live_ins_per_block: &'a IdVec<Block, Vec<Value>>,
        groups: Option<&'a Groups>,
    ) -> Self {
        Self {
            tree: values.types.tree,
            values,
            live_ins_per_block,
            groups,
            held: FxHashSet::default(),
            at: 0..0,
        }
    }

    pub(super) fn allocate_function(mut self, function: &Procedure<'_>) -> Result<(), Stop> {
        self.at = function.op.span.clone();
        self.exclude(&function.body);
        self.allocate_body(&function.body).map_err(|error| (self.at, error))
    }

    fn exclude(&mut self, body: &[Block]) {
        let ValueAllocator { available_registers: stack, types, .. } = &mut self.values;
        let ops = self.tree.walk(body);
        let excluded = preallocated(&ops, types.registers).into_iter().chain(streams(&ops));
        for register in excluded {
            stack.exclude(register);
        }
        if self.groups.is_some() {
            for register in self.tree.values_of(body).filter_map(|value| types.registers[value]) {
                stack.exclude(register);
                stack.reserve(register);
            }
        }
    }

    fn allocate_body(&mut self, body: &[Block]) -> Result<(), PoolError> {
        let Some(groups) = self.groups else {
            return body.iter().try_for_each(|&block| self.allocate_block(block));
        };
        let boundaries = groups.boundaries(self.tree, body, self.live_ins_per_block);
        self.held = boundaries.iter().flat_map(|it| &it.first_entered).copied().collect();
        for (position, (&block, boundary)) in body.iter().zip(&boundaries).enumerate().rev() {
            self.allocate(&boundary.live_outs)?;
            self.allocate_block(block)?;
            self.allocate(if position == 0 { &[] } else { &self.tree.blocks[block].args })?;
            for &leader in boundary.first_entered.iter() {
                self.values.free_value(leader);
            }
        }
        Ok(())
    }

    fn allocate_block(&mut self, block: Block) -> Result<(), PoolError> {
        let tree = self.tree;
        for op in tree.ops_of(block).rev() {
            self.at = op.span.clone();
            match tree.as_loop(op) {
                _ if op.rule.heed == Heed::Skipped && self.groups.is_none() => {}
                Some(shape) => self.allocate_loop(op, &shape)?,
                None if op.rule.role == Role::While => self.allocate_while(op)?,
                None => self.allocate_op(op)?,
            }
        }
        Ok(())
    }

    fn allocate_op(&mut self, op: &OpData) -> Result<(), PoolError> {
        let inouts = self.tree.inouts(op).unwrap_or_default();
        for &(input, output) in &inouts {
            self.allocate_same(&[op.operands[input], op.results[output]])?;
        }
        let is_out = |index: &usize| inouts.iter().all(|pair| pair.1 != *index);
        let outs: Vec<Value> =
            (0..op.results.len()).filter(is_out).map(|it| op.results[it]).collect();
        self.allocate(&outs)?;
        self.free(&outs);
        self.allocate(&op.operands)
    }

    fn allocate_loop(&mut self, op: &OpData, shape: &Loop<'_>) -> Result<(), PoolError> {
        self.allocate(&self.live_ins_per_block[shape.body])?;
        ties(self.tree, op).iter().try_for_each(|tie| self.allocate_same(tie))?;
        let controls = [shape.induction.or(Some(shape.start)), shape.stop, shape.step];
        self.allocate(&controls.into_iter().flatten().collect::<Vec<_>>())?;

        self.reserve(shape.args);
        self.allocate_block(shape.body)?;
        self.at = op.span.clone();
        self.unreserve(shape.args)?;

        if op.rule.role == Role::For {
            self.free(shape.induction.as_slice());
        }
        self.allocate(&[shape.start])
    }

    /// xDSL has no rule for this loop.
    fn allocate_while(&mut self, op: &OpData) -> Result<(), PoolError> {
        let (tree, blocks) = (self.tree, op.regions.concat());
        let carried: Vec<Value> =
            blocks.iter().flat_map(|&it| tree.blocks[it].args.clone()).collect();
        blocks.iter().try_for_each(|&block| self.allocate(&self.live_ins_per_block[block]))?;
        self.allocate(&carried)?;
        self.reserve(&carried);
        blocks.iter().rev().try_for_each(|&block| self.allocate_block(block))?;
        self.unreserve(&carried)?;
        // What the condition passes on may begin inside the loop, and then could not be freed there.
        let inner = tree.values_in(&blocks);
        let leaders = carried.iter().filter_map(|&it| Some(self.groups?.leader(it)));
        self.free(&leaders.filter(|it| inner.contains(&it.index())).collect::<Vec<_>>());
        Ok(())
    }

    fn allocate(&mut self, values: &[Value]) -> Result<(), PoolError> {
        values.iter().try_for_each(|&value| match self.groups.map(|groups| groups.members(value)) {
            _ if self.values.types.register(value).is_some()
                || self.values.types.pool(value).is_none() =>
            {
                Ok(())
            }
            None | Some([]) => self.values.allocate_value(value).map(drop),
            Some(group) => self.values.allocate_values_same_reg(group).map(drop),
        })
    }

    fn allocate_same(&mut self, values: &[Value]) -> Result<(), PoolError> {
        if self.groups.is_some() {
            self.allocate(values)?;
        }
        self.values.allocate_values_same_reg(values).map(drop)
    }

    /// From right to left. A group is freed where its first member is defined.
    fn free(&mut self, values: &[Value]) {
        let is_first = |&&value: &&Value| {
            self.groups.is_none_or(|it| it.leader(value) == value) && !self.held.contains(&value)
        };
        for &value in values.iter().rev().filter(is_first) {
            self.values.free_value(value);
        }
    }

    fn reserve(&mut self, values: &[Value]) {
        let ValueAllocator { available_registers: stack, types, .. } = &mut self.values;
        for it in values.iter().filter_map(|&value| types.registers[value]) {
            stack.reserve(it);
        }
    }

    fn unreserve(&mut self, values: &[Value]) -> Result<(), PoolError> {
        let ValueAllocator { available_registers: stack, types, .. } = &mut self.values;
        values
            .iter()
            .filter_map(|&value| types.registers[value])
            .try_for_each(|it| stack.unreserve(it))
    }
}

/// The registers on the operands and results of `ops`.
pub(super) fn named<'t>(
    ops: impl Iterator<Item = &'t OpData>,
    registers: &Registers,
) -> FxHashSet<Register> {
    ops.flat_map(|op| op.operands.iter().chain(&op.results))
        .filter_map(|&it| registers[it])
        .collect()
}

/// The registers that pinning operations name, and those that calls destroy.
pub(super) fn preallocated(ops: &[&OpData], registers: &Registers) -> FxHashSet<Register> {
    let mut all = named(ops.iter().copied().filter(|op| op.rule.heed == Heed::Pinning), registers);
    if ops.iter().any(|op| op.rule.role == Role::Call) {
        all.extend(Target::Riscv.allocatable(false));
    }
    all
}

/// The registers that Snitch streams take, if `ops` use any.
pub(super) fn streams(ops: &[&OpData]) -> impl Iterator<Item = Register> + use<> {
    let count = if ops.iter().any(|op| op.rule.role == Role::Stream) { 3 } else { 0 };
    (0..count).map(|index| Bank::Float.register(index))
}

/// The values that are known to be 0: `li 0`, what is in `zero`, and copies of those.
pub(super) fn zeros(tree: &Tree, function: &Procedure<'_>) -> FxHashSet<Value> {
    let mut zeros = FxHashSet::default();
    for op in tree.walk(&function.body).into_iter().filter(|_| function.target == Target::Riscv) {
        let is_zero = match (&op.operands[..], &op.results[..]) {
            ([source], _) => op.rule.role == Role::Copy && zeros.contains(source),
            ([], &[result]) if op.rule.heed == Heed::Loose => {
                tree.values[result].register == function.target.zero()
            }
            _ => tree.constant(op) == Some(0),
        };
        zeros.extend(
            op.results.iter().filter(|&&it| {
                is_zero && tree.values[it].kind.is_some_and(|it| it.bank == Bank::Int)
            }),
        );
    }
    zeros
}

pub(super) struct Types<'a> {
    pub(super) tree: &'a Tree,
    pub(super) registers: &'a mut Registers,
    pub(super) zeros: &'a FxHashSet<Value>,
}

impl ValueTypes for Types<'_> {
    type Value = Value;

    fn pool(&self, value: Value) -> Option<Pool> {
        self.tree.values[value].kind.map(|kind| kind.bank.pool())
    }

    fn register(&self, value: Value) -> Option<Register> {
        self.registers[value]
    }

    fn retype(&mut self, value: Value, register: Register) {
        self.registers[value] = Some(register);
    }

    fn type_name(&self, value: Value) -> String {
        self.tree.type_name(value, self.registers[value])
    }

    fn new_type_for_value(
        &mut self,
        value: Value,
        pool: Pool,
        available_registers: &mut RegisterStack,
    ) -> Result<Option<Register>, PoolError> {
        match self.zeros.contains(&value) {
            true => Ok(Target::Riscv.zero()),
            false => available_registers.pop(pool).map(Some),
        }
    }
}
