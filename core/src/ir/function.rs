//! The stored form of a function, and the questions that it answers.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Block, Constraint, Edge, Inst, Operand, Remat, Value};
use crate::index::{Id, IdVec, Ids, Lists};
use crate::machine::{Bank, Class, Machine, Reg, RegSet};

/// Stands for an operand in an instruction's spelling.
pub(crate) const HOLE: char = '\0';

/// A function as an allocator sees it: control flow, and operands with their constraints.
///
/// Make one with a [`FunctionBuilder`](super::FunctionBuilder) or read one with
/// [`text::parse`](crate::text::parse). Allocation never changes it.
#[derive(Clone, Debug)]
pub struct Function {
    pub(super) name: String,
    pub(super) machine: Arc<Machine>,
    pub(super) allocatable: RegSet,
    pub(super) named: RegSet,
    pub(super) entry: Block,
    pub(super) values: IdVec<Value, ValueData>,
    pub(super) insts: IdVec<Inst, InstData>,
    pub(super) operands: Lists<Inst, Operand>,
    pub(super) blocks: IdVec<Block, BlockData>,
    pub(super) params: Lists<Block, Value>,
    pub(super) edges: IdVec<Edge, EdgeData>,
    pub(super) args: Lists<Edge, Value>,
    pub(super) edges_in: Lists<Block, Edge>,
    /// The distinct sets of clobbers. The first is empty.
    pub(super) clobbers: Vec<RegSet>,
    /// Names and spellings. The first is empty, and stands for none.
    pub(super) strings: Vec<Box<str>>,
    pub(super) returns_twice: bool,
    pub(super) has_remats: bool,
    pub(super) has_unsplittable_edges: bool,
    /// Whether it needs no lowering, once validation or a driver has asked.
    pub(crate) is_normal: OnceLock<bool>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ValueData {
    pub(super) class: Class,
    pub(super) pin: Option<Reg>,
    pub(super) name: Name,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Name {
    Number(u32),
    String(u32),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct InstData {
    pub(super) clobbers: u32,
    pub(super) spelling: u32,
    pub(super) commutable: Option<[u8; 2]>,
    pub(super) remat: Option<Remat>,
    pub(super) is_copy: bool,
    pub(super) is_terminator: bool,
    pub(super) returns_twice: bool,
    pub(super) keeps_flags: bool,
    pub(super) is_plain: bool,
}

#[derive(Clone, Debug)]
pub(super) struct BlockData {
    pub(super) insts: Range<u32>,
    pub(super) edges: Range<u32>,
    pub(super) frequency: Option<f64>,
    pub(super) only_splits_edge: bool,
    pub(super) is_cold: bool,
    pub(super) name: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct EdgeData {
    pub(super) source: Block,
    pub(super) target: Block,
    pub(super) probability: Option<f64>,
    pub(super) splittable: bool,
}

impl Function {
    /// The most instructions, blocks, operands or values that a function can have.
    pub const MAX_SIZE: usize = 1 << 26;

    /// The function's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The machine that it is written for.
    #[inline]
    pub fn machine(&self) -> &Arc<Machine> {
        &self.machine
    }

    /// The machine's allocatable registers, less those reserved for this function.
    #[inline]
    pub fn allocatable(&self) -> RegSet {
        self.allocatable
    }

    /// The allocatable registers of `bank` that are part of no other, in order of preference.
    pub fn registers(&self, bank: Bank) -> Vec<Reg> {
        let machine = &self.machine;
        let mut left = machine.outermost(machine.bank_members(bank) & self.allocatable);
        let mut all: Vec<Reg> =
            machine.classes().flat_map(|class| machine.order(class)).copied().collect();
        all.retain(|&reg| {
            let is_new = left.contains(reg);
            left.remove(reg);
            is_new
        });
        all
    }

    /// The registers that operands are fixed to, or values pinned to.
    pub fn named_registers(&self) -> RegSet {
        self.named
    }

    /// The registers whose use would cost one more callee-saved register than the function's own
    /// operands do.
    pub fn unused_callee_saved(&self) -> RegSet {
        let machine = &self.machine;
        machine.overlapping(machine.callee_saved() - machine.overlapping(self.named))
    }

    /// The old name of [`Self::unused_callee_saved`].
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "use `unused_callee_saved`")]
    pub fn unopened(&self) -> RegSet {
        self.unused_callee_saved()
    }

    /// The old name of [`Self::only_splits_edge`].
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "use `only_splits_edge`")]
    pub fn is_bare(&self, block: Block) -> bool {
        self.only_splits_edge(block)
    }

    /// The same function with `regs`, and all that overlap them, reserved as well.
    #[must_use]
    pub fn reserving(&self, regs: RegSet) -> Self {
        Self { allocatable: self.allocatable - self.machine.overlapping(regs), ..self.clone() }
    }

    /// The same function with no clobbers, only the pins to keep, and each operand as `relax`
    /// makes it, given whether its instruction had clobbers.
    pub(crate) fn without_constraints(
        &self,
        keeps_pin: impl Fn(Value) -> bool,
        relax: impl Fn(Operand, bool) -> Operand,
    ) -> Self {
        let mut function = Self {
            is_normal: OnceLock::new(),
            named: self.named - self.allocatable,
            ..self.clone()
        };
        for value in self.values().filter(|&value| !keeps_pin(value)) {
            function.values[value].pin = None;
        }
        for inst in self.insts() {
            let operands = &mut function.operands[inst];
            for operand in operands.iter_mut() {
                *operand = relax(*operand, self.has_clobbers(inst));
            }
            function.insts[inst].is_plain = operands.iter().all(|operand| operand.is_plain());
            function.insts[inst].clobbers = 0;
        }
        function.find_edge_splits();
        function
    }

    pub(super) fn find_edge_splits(&mut self) {
        for block in self.blocks() {
            let (inst, mut edges) = (self.first_inst(block), self.edges_out(block));
            self.blocks[block].only_splits_edge =
                (self.block_insts(block).len(), self.edges_in(block).len(), edges.len())
                    == (1, 1, 1)
                    && block != self.entry
                    && self.operands(inst).is_empty()
                    && self.params(block).is_empty()
                    && !self.has_clobbers(inst)
                    && edges.all(|edge| self.is_splittable(edge));
        }
    }

    /// The same function on another machine, with each class replaced as `classes` says. It must
    /// name no particular register.
    pub(crate) fn moved_to(
        mut self,
        machine: &Arc<Machine>,
        classes: impl Fn(Class) -> Class,
    ) -> Self {
        (self.machine, self.allocatable) = (machine.clone(), machine.allocatable());
        for value in self.values.iter_mut() {
            value.class = classes(value.class);
        }
        for inst in self.insts() {
            for operand in &mut self.operands[inst] {
                if let Constraint::Class(class) = &mut operand.constraint {
                    *class = classes(*class);
                }
            }
        }
        self
    }

    /// Whether some call returns twice, as `setjmp` does. Then no slot is reused.
    pub fn has_second_return(&self) -> bool {
        self.returns_twice
    }

    /// All values.
    #[inline]
    pub fn values(&self) -> Ids<Value> {
        self.values.ids()
    }

    /// The class of `value`, which gives its size and where it rests.
    #[inline]
    pub fn class(&self, value: Value) -> Class {
        self.values[value].class
    }

    /// The bank of `value`.
    #[inline]
    pub fn bank(&self, value: Value) -> Bank {
        self.machine.bank(self.class(value))
    }

    /// The allocatable registers in which `value` may rest between instructions.
    #[inline]
    pub fn home(&self, value: Value) -> RegSet {
        self.machine.home(self.class(value)) & self.allocatable
    }

    /// The register that `value` stays in at every instruction from a definition to a use.
    #[inline]
    pub fn pin(&self, value: Value) -> Option<Reg> {
        self.values[value].pin
    }

    /// The reserved register that `value` is pinned to. No allocator places such a value.
    pub(crate) fn reserved_pin(&self, value: Value) -> Option<Reg> {
        self.pin(value).filter(|&pin| !self.allocatable.contains(pin))
    }

    /// The name of `value`.
    pub fn value_name(&self, value: Value) -> Cow<'_, str> {
        match self.values[value].name {
            Name::Number(number) => format!("v{number}").into(),
            Name::String(index) => self.string(index).into(),
        }
    }

    /// All blocks, in the order of the input.
    #[inline]
    pub fn blocks(&self) -> Ids<Block> {
        self.blocks.ids()
    }

    /// The block where a call begins. It has no parameters.
    #[inline]
    pub fn entry(&self) -> Block {
        self.entry
    }

    /// The label of `block`.
    pub fn block_name(&self, block: Block) -> Cow<'_, str> {
        match self.blocks[block].name {
            0 => format!("b{}", block.index()).into(),
            index => self.string(index).into(),
        }
    }

    /// The values that `block` defines on entry, one for each argument of an incoming edge.
    #[inline]
    pub fn params(&self, block: Block) -> &[Value] {
        &self.params[block]
    }

    /// How often `block` runs in one call, if the input says.
    #[inline]
    pub fn frequency(&self, block: Block) -> Option<f64> {
        self.blocks[block].frequency
    }

    /// Whether the input says that `block` rarely runs.
    #[inline]
    pub fn is_cold(&self, block: Block) -> bool {
        self.blocks[block].is_cold
    }

    /// The instructions of `block`. There is at least one.
    #[inline]
    pub fn block_insts(&self, block: Block) -> Ids<Inst> {
        Ids::new(self.blocks[block].insts.clone())
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Inst {
        Inst(self.blocks[block].insts.start)
    }

    /// The last instruction of `block`, which is a terminator.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Inst {
        Inst(self.blocks[block].insts.end - 1)
    }

    /// Whether `block` only leads from its one edge in to its one edge out, as a split edge does.
    #[inline]
    pub fn only_splits_edge(&self, block: Block) -> bool {
        self.blocks[block].only_splits_edge
    }

    /// The source of `edge`, or the block before it if that one [only splits an
    /// edge](Self::only_splits_edge). Such a block has the registers of its predecessor.
    #[inline]
    pub fn real_source(&self, edge: Edge) -> Block {
        let mut block = self.source(edge);
        while self.only_splits_edge(block) {
            block = self.source(self.edges_in(block)[0]);
        }
        block
    }

    /// The edge that leaves the target of `edge`, if that [only splits an edge](Self::only_splits_edge).
    #[inline]
    pub(crate) fn past_edge_split(&self, edge: Edge) -> Option<Edge> {
        let target = self.target(edge);
        self.only_splits_edge(target).then(|| Edge(self.blocks[target].edges.start))
    }

    /// The block of `inst`, by binary search.
    pub fn block_of(&self, inst: Inst) -> Block {
        Block::new(self.blocks.partition_point(|block| block.insts.end <= inst.0))
    }

    /// All edges.
    #[inline]
    pub fn edges(&self) -> Ids<Edge> {
        self.edges.ids()
    }

    /// The edges that leave `block`, in the order of its successors.
    #[inline]
    pub fn edges_out(&self, block: Block) -> Ids<Edge> {
        Ids::new(self.blocks[block].edges.clone())
    }

    /// The edges that enter `block`.
    #[inline]
    pub fn edges_in(&self, block: Block) -> &[Edge] {
        &self.edges_in[block]
    }

    /// The block that `edge` leaves.
    #[inline]
    pub fn source(&self, edge: Edge) -> Block {
        self.edges[edge].source
    }

    /// The block that `edge` enters.
    #[inline]
    pub fn target(&self, edge: Edge) -> Block {
        self.edges[edge].target
    }

    /// Which of its source's successors `edge` leads to, from 0.
    pub fn successor_number(&self, edge: Edge) -> usize {
        (edge.0 - self.blocks[self.source(edge)].edges.start) as usize
    }

    /// What `edge` passes to each parameter of its target: a value or [`Value::UNDEFINED`].
    #[inline]
    pub fn args(&self, edge: Edge) -> &[Value] {
        &self.args[edge]
    }

    /// How many parameters all blocks have together.
    pub(crate) fn param_count(&self) -> usize {
        self.params.items().len()
    }

    /// Whether buffers of its size are freed after use, and not kept for the next function. To
    /// allocate them costs little beside the work that is done in them.
    pub(crate) fn is_large(&self) -> bool {
        self.insts.len() > 1 << 14
    }

    /// How many arguments all edges have together.
    pub(crate) fn argument_count(&self) -> usize {
        self.args.items().len()
    }

    /// Each parameter that `edge` defines, with its argument.
    #[inline(always)]
    pub fn bindings(&self, edge: Edge) -> impl Iterator<Item = (Value, Value)> + Clone {
        let args = self.args(edge);
        let params = if args.is_empty() { args } else { self.params(self.target(edge)) };
        params.iter().copied().zip(args.iter().copied()).filter(|pair| pair.1 != Value::UNDEFINED)
    }

    /// The chance that its source takes `edge`, if the input says.
    #[inline]
    pub fn probability(&self, edge: Edge) -> Option<f64> {
        self.edges[edge].probability
    }

    /// Whether edits may be put on `edge`. Those of a computed goto cannot be split.
    #[inline]
    pub fn is_splittable(&self, edge: Edge) -> bool {
        self.edges[edge].splittable
    }

    /// Whether it has been found to be in [normal form](crate::derive).
    pub(crate) fn is_known_normal(&self) -> bool {
        self.is_normal.get() == Some(&true)
    }

    pub(crate) fn has_remats(&self) -> bool {
        self.has_remats
    }

    pub(crate) fn has_unsplittable_edges(&self) -> bool {
        self.has_unsplittable_edges
    }

    /// All instructions.
    #[inline]
    pub fn insts(&self) -> Ids<Inst> {
        self.insts.ids()
    }

    /// The operands of `inst`.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[inst]
    }

    /// The operands of the instructions of `block`, one after another.
    #[inline]
    pub fn block_operands(&self, block: Block) -> &[Operand] {
        let [first, last] =
            [self.first_inst(block), self.last_inst(block)].map(|inst| self.operand_span(inst));
        &self.all_operands()[first.start..last.end]
    }

    /// The operands of all instructions, one after another.
    #[inline]
    pub fn all_operands(&self) -> &[Operand] {
        self.operands.items()
    }

    /// Where the operands of `inst` lie in [`Self::all_operands`].
    #[inline]
    pub fn operand_span(&self, inst: Inst) -> Range<usize> {
        self.operands.span(inst)
    }

    /// Every register that `inst` destroys, whole or in part, besides those of its results.
    #[inline]
    pub fn clobbers(&self, inst: Inst) -> RegSet {
        self.clobbers[self.insts[inst].clobbers as usize]
    }

    /// The distinct sets of clobbers, and the index of that of `inst`.
    pub(crate) fn clobber_sets(&self) -> &[RegSet] {
        &self.clobbers
    }

    #[inline]
    pub(crate) fn clobber_index(&self, inst: Inst) -> usize {
        self.insts[inst].clobbers as usize
    }

    #[inline]
    pub(crate) fn clobber_indices(&self, block: Block) -> impl Iterator<Item = usize> {
        let Range { start, end } = self.blocks[block].insts;
        (*self.insts)[start as usize..end as usize].iter().map(|inst| inst.clobbers as usize)
    }

    /// Whether `inst` has clobbers.
    #[inline]
    pub fn has_clobbers(&self, inst: Inst) -> bool {
        self.insts[inst].clobbers != 0
    }

    /// Whether `inst` only copies operand 1 to operand 0. In the normal form, further operands
    /// may hold pinned values in place.
    #[inline]
    pub fn is_copy(&self, inst: Inst) -> bool {
        self.insts[inst].is_copy
    }

    /// Whether `inst` is one of the terminators that end its block. No edit may follow one.
    #[inline]
    pub fn is_terminator(&self, inst: Inst) -> bool {
        self.insts[inst].is_terminator
    }

    /// Whether `inst` is a call that returns twice.
    pub fn returns_twice(&self, inst: Inst) -> bool {
        self.insts[inst].returns_twice
    }

    /// Whether the result of `inst` can be computed again anywhere.
    pub fn remat(&self, inst: Inst) -> Option<Remat> {
        self.insts[inst].remat
    }

    /// The numbers of two inputs of `inst` that may be exchanged.
    pub fn commutable(&self, inst: Inst) -> Option<[usize; 2]> {
        self.insts[inst].commutable.map(|pair| pair.map(usize::from))
    }

    /// Whether `inst` has no clobbers, and only early uses and late results in any register of
    /// their classes. Most instructions are like that.
    #[inline]
    pub fn is_plain(&self, inst: Inst) -> bool {
        self.insts[inst].is_plain
    }

    /// Whether lowering found the flags live just before `inst`.
    pub(crate) fn keeps_flags(&self, inst: Inst) -> bool {
        self.insts[inst].keeps_flags
    }

    /// How `inst` is written after its leading results, with a [`HOLE`] for each other operand.
    /// Empty if the input gave no spelling.
    pub(crate) fn spelling(&self, inst: Inst) -> &str {
        self.string(self.insts[inst].spelling)
    }

    /// The allocatable registers that can hold the whole value of `operand` and meet its
    /// constraint. A tied result is limited by its input, which this does not look at.
    #[inline]
    pub fn allowed(&self, operand: Operand) -> RegSet {
        let machine = &*self.machine;
        let kind = || machine.kind(self.class(operand.value));
        let named = match operand.constraint {
            Constraint::Class(class) => machine.members(class),
            Constraint::Fixed(reg) => RegSet::of(reg),
            Constraint::Slot => return RegSet::EMPTY,
            Constraint::Any => return self.home(operand.value),
            Constraint::Tied(_) => return kind() & self.allocatable,
        };
        if operand.part().is_none() {
            return named & self.allocatable;
        }
        let fits =
            |&reg: &Reg| machine.part(reg, operand.part()).is_some_and(|p| named.contains(p));
        (kind() & self.allocatable).into_iter().filter(fits).collect()
    }

    /// The same for an operand of `inst`, where a tied result is limited by its input too.
    #[inline]
    pub fn accepted(&self, inst: Inst, operand: Operand) -> RegSet {
        let Some(input) = operand.tie().map(|input| self.operands(inst)[input]) else {
            return self.allowed(operand);
        };
        let mut inputs = self.allowed(input);
        if input.part() != operand.part() {
            let part = |reg| self.machine.part(reg, input.part());
            inputs = inputs.into_iter().filter_map(part).collect();
        }
        self.allowed(operand) & inputs
    }

    fn string(&self, index: u32) -> &str {
        &self.strings[index as usize]
    }
}
