//! Building a function, block by block.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::function::{BlockData, EdgeData, HOLE, InstData, Name, ValueData};
use super::{
    Block, Constraint, Edge, Function, Inst, Operand, Remat, StructureError, Value, structure,
};
use crate::index::{Id, IdVec, Lists};
use crate::machine::{Class, Machine, Reg, RegSet};

/// Builds a [`Function`].
///
/// Blocks are numbered in the order in which they are begun, so an edge can name a later block
/// as `Block::new(number)`. The last instruction of each block is its terminator.
///
/// ```
/// use regcolor_core::ir::{Constraint, FunctionBuilder, Operand};
/// use regcolor_core::machine::Machine;
///
/// let machine = Machine::builtin("uniform:4")?;
/// let int = machine.find_class("int").unwrap();
/// let mut builder = FunctionBuilder::new("identity", machine);
/// let x = builder.value(int);
/// builder.block(&[]);
/// builder.inst(&[Operand::write(x, Constraint::Class(int))]);
/// builder.inst(&[Operand::read(x, Constraint::Class(int))]);
/// assert_eq!(builder.finish()?.insts().len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct FunctionBuilder {
    function: Function,
    clobber_numbers: FxHashMap<RegSet, u32>,
    string_numbers: FxHashMap<Box<str>, u32>,
}

/// Adds properties to the instruction that was just appended.
#[derive(Debug)]
pub struct InstBuilder<'a>(&'a mut FunctionBuilder, Inst);

/// Adds properties to the edge that was just appended.
#[derive(Debug)]
pub struct EdgeBuilder<'a>(&'a mut EdgeData);

impl FunctionBuilder {
    /// Begins a function with no blocks.
    pub fn new(name: &str, machine: Arc<Machine>) -> Self {
        let function = Function {
            name: name.into(),
            allocatable: machine.allocatable(),
            machine,
            named: RegSet::EMPTY,
            entry: Block::new(0),
            values: IdVec::default(),
            insts: IdVec::default(),
            operands: Lists::default(),
            blocks: IdVec::default(),
            params: Lists::default(),
            edges: IdVec::default(),
            args: Lists::default(),
            edges_in: Lists::default(),
            clobbers: vec![RegSet::EMPTY],
            strings: vec!["".into()],
            returns_twice: false,
            has_remats: false,
            has_unsplittable_edges: false,
            is_normal: OnceLock::new(),
        };
        let clobber_numbers = [(RegSet::EMPTY, 0)].into_iter().collect();
        let string_numbers = [("".into(), 0)].into_iter().collect();
        Self { function, clobber_numbers, string_numbers }
    }

    /// Begins a function with the name and the reserved registers of `model`.
    pub(crate) fn like(model: &Function) -> Self {
        let mut builder = Self::new(model.name(), model.machine().clone());
        builder.function.allocatable = model.allocatable;
        builder
    }

    /// Reserves `regs`, and all that overlap them, for this function.
    pub fn reserve(&mut self, regs: RegSet) {
        self.function.allocatable -= self.function.machine.overlapping(regs);
    }

    /// Reserves every register outside `allocatable`.
    pub(crate) fn restrict(&mut self, allocatable: RegSet) {
        self.function.allocatable &= allocatable;
    }

    /// The registers that are not reserved so far.
    pub fn allocatable(&self) -> RegSet {
        self.function.allocatable
    }

    /// Makes `block` the entry, in place of the first.
    pub fn set_entry(&mut self, block: Block) {
        self.function.entry = block;
    }

    /// A new value, named `v` and its number.
    pub fn value(&mut self, class: Class) -> Value {
        self.numbered_value(class, self.function.values.len() as u32)
    }

    /// A new value, named `v` and `number`.
    pub fn numbered_value(&mut self, class: Class, number: u32) -> Value {
        self.function.values.push(ValueData { class, pin: None, name: Name::Number(number) })
    }

    /// A new value called `name`.
    pub fn named_value(&mut self, class: Class, name: &str) -> Value {
        let name = Name::String(self.intern(name));
        self.function.values.push(ValueData { class, pin: None, name })
    }

    /// A new value with the class and the name of `value` of `model`, and no pin.
    pub(crate) fn value_like(&mut self, model: &Function, value: Value) -> Value {
        match model.values[value].name {
            Name::Number(number) => self.numbered_value(model.class(value), number),
            Name::String(_) => self.named_value(model.class(value), &model.value_name(value)),
        }
    }

    /// Pins `value` to `reg` over all of its live range.
    pub fn pin(&mut self, value: Value, reg: Reg) {
        self.function.values[value].pin = Some(reg);
    }

    /// Ends the current block, if there is one, and begins the next.
    pub fn block(&mut self, params: &[Value]) -> Block {
        let function = &mut self.function;
        let (inst, edge) = (function.insts.len() as u32, function.edges.len() as u32);
        function.params.push(params.iter().copied());
        let data = BlockData {
            insts: inst..inst,
            edges: edge..edge,
            frequency: None,
            only_splits_edge: false,
            is_cold: false,
            name: 0,
        };
        function.blocks.push(data)
    }

    /// Gives `block` a label.
    pub fn set_label(&mut self, block: Block, label: &str) {
        self.function.blocks[block].name = self.intern(label);
    }

    /// Says how often `block` runs in one call.
    pub fn set_frequency(&mut self, block: Block, frequency: Option<f64>) {
        self.function.blocks[block].frequency = frequency;
    }

    /// Says whether `block` rarely runs, as an error's path does.
    pub fn set_cold(&mut self, block: Block, is_cold: bool) {
        self.function.blocks[block].is_cold = is_cold;
    }

    /// Appends an instruction to the current block, which it begins if there is none.
    pub fn inst(&mut self, operands: &[Operand]) -> InstBuilder<'_> {
        let block = self.current();
        self.function.blocks[block].insts.end += 1;
        self.function.operands.push(operands.iter().copied());
        let inst = self.function.insts.push(InstData::default());
        InstBuilder(self, inst)
    }

    /// Appends a successor to the current block.
    pub fn edge(&mut self, target: Block, args: &[Value]) -> EdgeBuilder<'_> {
        let source = self.current();
        let function = &mut self.function;
        function.blocks[source].edges.end += 1;
        function.args.push(args.iter().copied());
        let data = EdgeData { source, target, probability: None, splittable: true };
        let edge: Edge = function.edges.push(data);
        EdgeBuilder(&mut function.edges[edge])
    }

    /// Checks the function's structure and returns it.
    ///
    /// Whether it has an allocation is a question for [`validate`](crate::validate::validate).
    pub fn finish(self) -> Result<Function, StructureError> {
        structure::check(&self.function)?;
        Ok(self.finish_unchecked())
    }

    /// For functions that are derived from a checked one.
    pub(crate) fn finish_unchecked(self) -> Function {
        let mut function = self.function;
        for block in function.blocks() {
            let last = function.last_inst(block);
            function.insts[last].is_terminator = true;
        }
        for inst in function.insts() {
            let plain = function.operands(inst).iter().all(|operand| operand.is_plain());
            function.insts[inst].is_plain = plain && !function.has_clobbers(inst);
        }
        let fixed = function.all_operands().iter().filter_map(|operand| match operand.constraint {
            Constraint::Fixed(reg) => Some(reg),
            _ => None,
        });
        function.named =
            fixed.chain(function.values.iter().filter_map(|value| value.pin)).collect();
        function.returns_twice = function.insts.iter().any(|inst| inst.returns_twice);
        function.has_remats = function.insts.iter().any(|inst| inst.remat.is_some());
        function.has_unsplittable_edges = function.edges.iter().any(|edge| !edge.splittable);
        let by_target = function.edges().map(|edge| (function.target(edge), edge));
        function.edges_in = Lists::group(function.blocks.len(), by_target);
        function.find_edge_splits();
        function
    }

    fn current(&mut self) -> Block {
        self.function.blocks().next_back().unwrap_or_else(|| self.block(&[]))
    }

    fn intern(&mut self, text: &str) -> u32 {
        if let Some(&number) = self.string_numbers.get(text) {
            return number;
        }
        let number = self.function.strings.len() as u32;
        self.function.strings.push(text.into());
        self.string_numbers.insert(text.into(), number);
        number
    }
}

impl InstBuilder<'_> {
    fn data(&mut self) -> &mut InstData {
        &mut self.0.function.insts[self.1]
    }

    /// The instruction's number.
    pub fn id(&self) -> Inst {
        self.1
    }

    /// The instruction destroys `regs`, and so all that overlap them.
    pub fn clobbers(&mut self, regs: RegSet) -> &mut Self {
        let destroyed = self.0.function.machine.overlapping(regs);
        self.destroys(destroyed)
    }

    /// The instruction is a call by the machine's convention.
    pub fn call(&mut self) -> &mut Self {
        let destroyed = self.0.function.machine.call_clobbers();
        self.destroys(destroyed)
    }

    /// The instruction destroys exactly `regs`.
    pub(crate) fn destroys(&mut self, regs: RegSet) -> &mut Self {
        if !regs.is_empty() {
            let sets = &mut self.0.function.clobbers;
            let number = *self.0.clobber_numbers.entry(regs).or_insert_with(|| {
                sets.push(regs);
                sets.len() as u32 - 1
            });
            self.data().clobbers = number;
        }
        self
    }

    /// The instruction copies operand 1, a use, to operand 0, a result.
    pub fn copy(&mut self, is_copy: bool) -> &mut Self {
        self.data().is_copy = is_copy;
        self
    }

    /// The instruction's one result can be computed again anywhere.
    pub fn remat(&mut self, remat: Option<Remat>) -> &mut Self {
        self.data().remat = remat;
        self
    }

    /// The two inputs with these numbers may be exchanged.
    pub fn commutable(&mut self, pair: Option<[u8; 2]>) -> &mut Self {
        self.data().commutable = pair;
        self
    }

    /// The instruction is a terminator, though others follow it in its block.
    pub fn terminator(&mut self, is_terminator: bool) -> &mut Self {
        self.data().is_terminator = is_terminator;
        self
    }

    /// The instruction is a call that can return a second time.
    pub fn returns_twice(&mut self, returns_twice: bool) -> &mut Self {
        self.data().returns_twice = returns_twice;
        self
    }

    /// Names the operation, for listings. A name that the text form would misread is left out.
    pub fn operation(&mut self, name: &str) -> &mut Self {
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
        let operands = self.0.function.operands(self.1);
        let inner = operands.iter().skip_while(|operand| operand.is_def());
        let holes = inner.map(|_| HOLE.to_string()).collect::<Vec<_>>().join(", ");
        if is_word { self.spelling(&format!("{name}({holes})")) } else { self }
    }

    /// Spells an instruction with one operand, its result, as the constant `number`.
    pub fn constant(&mut self, number: i64) -> &mut Self {
        let has_one_result =
            matches!(self.0.function.operands(self.1), [result] if result.is_def());
        if has_one_result { self.spelling(&number.to_string()) } else { self }
    }

    pub(crate) fn keeps_flags(&mut self, keeps_flags: bool) -> &mut Self {
        self.data().keeps_flags = keeps_flags;
        self
    }

    pub(crate) fn spelling(&mut self, spelling: &str) -> &mut Self {
        self.data().spelling = self.0.intern(spelling);
        self
    }
}

impl EdgeBuilder<'_> {
    /// The chance that the block takes this edge.
    pub fn probability(&mut self, probability: Option<f64>) -> &mut Self {
        self.0.probability = probability;
        self
    }

    /// Whether edits may be put on the edge. By default they may.
    pub fn splittable(&mut self, splittable: bool) -> &mut Self {
        self.0.splittable = splittable;
        self
    }
}
