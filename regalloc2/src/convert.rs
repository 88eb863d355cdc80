//! From regalloc2's function to ours. Blocks and instructions keep their numbers.

use std::sync::Arc;

use regalloc2 as ra;
use regalloc2::{MachineEnv, OperandConstraint, OperandKind, OperandPos, PRegSet, VReg};
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::{Block, Constraint, Function, FunctionBuilder, Inst, Operand, Value};
use regcolor_core::machine::{Class, Reg, RegSet};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::debug::Label;
use crate::machines::{Environment, Machines, Target};

/// Converts functions. Those with equal environments share one machine.
#[derive(Debug, Default)]
pub struct Converter(Machines);

/// One of regalloc2's functions as ours, with what it takes to translate allocations.
#[derive(Clone, Debug)]
pub struct Converted {
    pub(crate) function: Function,
    pub(crate) target: Arc<Target>,
    /// For each of regalloc2's operands, the index of ours. Repeated results share one.
    pub(crate) operands: Vec<u32>,
    /// Where each instruction's operands begin among regalloc2's.
    pub(crate) offsets: Vec<u32>,
    pub(crate) labels: Vec<Label>,
    pub(crate) names_last_slot: bool,
}

impl Converted {
    /// The function.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The function alone.
    pub fn into_function(self) -> Function {
        self.function
    }
}

/// Where a function comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// A running compiler, which wants an `Output`. That has edits only at instructions, so an
    /// edge can have none if neither of its ends has a place for code that runs on it alone.
    Compiler,
    /// A file. Whoever applies the allocation can split any edge.
    File,
}

impl Converter {
    /// `function`, in a form of which every correct allocation has an [output](Converted::output).
    pub fn convert(
        &self,
        name: &str,
        function: &(impl ra::Function + ?Sized),
        env: &MachineEnv,
    ) -> Result<Converted, Error> {
        self.build(name, function, env, Origin::Compiler).map_err(Error::Malformed)
    }

    /// A `function` that was read from a file. Edits are allowed on all of its edges, the critical
    /// ones too, and it is asked for the spill size of each class.
    pub fn convert_stored(
        &self,
        name: &str,
        function: &(impl ra::Function + ?Sized),
        env: &MachineEnv,
    ) -> Result<Function, Error> {
        let converted = self.build(name, function, env, Origin::File);
        converted.map(Converted::into_function).map_err(Error::Malformed)
    }

    fn build(
        &self,
        name: &str,
        theirs: &(impl ra::Function + ?Sized),
        env: &MachineEnv,
        origin: Origin,
    ) -> Result<Converted, String> {
        crate::shape::check(theirs)?;
        let target = self.0.get(Environment::new(theirs, env, origin)?);
        let target = target.map_err(|cause| format!("its machine is wrong: {cause}"))?;
        let mut builder = FunctionBuilder::new(name, target.machine.clone());
        builder.set_entry(Block::new(theirs.entry_block().0 as usize));
        let mut building = Building {
            values: declare_values(theirs, &mut builder)?,
            target: &target,
            builder,
            pinned: Vec::new(),
            operands: Vec::new(),
            indices: Vec::new(),
            offsets: Vec::with_capacity(theirs.num_insts()),
            count: 0,
        };
        let entries = entries(theirs);
        for block in blocks(theirs) {
            building.block(theirs, block)?;
            building.edges(theirs, block, |to| {
                origin == Origin::File || entries[to] == 1 || is_plain_jump(theirs, block)
            });
        }

        let label = |&(vreg, from, to, label): &(VReg, ra::Inst, ra::Inst, u32)| {
            let [from, to] = [from, to].map(|inst| Inst::new(inst.0 as usize));
            Some(Label { value: *building.values.get(&vreg)?, from, to, label })
        };
        Ok(Converted {
            labels: theirs.debug_value_labels().iter().filter_map(label).collect(),
            function: building.builder.finish().map_err(|error| error.to_string())?,
            operands: building.indices,
            offsets: building.offsets,
            names_last_slot: theirs.multi_spillslot_named_by_last_slot(),
            target,
        })
    }
}

fn blocks(function: &(impl ra::Function + ?Sized)) -> impl Iterator<Item = ra::Block> {
    (0..function.num_blocks()).map(ra::Block::new)
}

/// The operands of all instructions.
pub(crate) fn operands(
    function: &(impl ra::Function + ?Sized),
) -> impl Iterator<Item = ra::Operand> {
    (0..function.num_insts()).flat_map(|inst| function.inst_operands(ra::Inst::new(inst))).copied()
}

/// In how many ways each block is entered. The call is one of them.
fn entries(function: &(impl ra::Function + ?Sized)) -> IdVec<Block, u32> {
    let mut entries: IdVec<Block, u32> =
        blocks(function).map(|block| u32::from(block == function.entry_block())).collect();
    for to in blocks(function).flat_map(|block| function.block_succs(block)) {
        entries[Block::new(to.index())] += 1;
    }
    entries
}

/// Whether `block` has one successor, and its branch neither reads nor writes a register.
fn is_plain_jump(function: &(impl ra::Function + ?Sized), block: ra::Block) -> bool {
    let branch = function.block_insns(block).last();
    function.block_succs(block).len() == 1
        && function.inst_operands(branch).is_empty()
        && function.inst_clobbers(branch) == PRegSet::empty()
}

/// Makes a value of each vreg that occurs. They keep the order of their numbers, because Ion's
/// result depends on that order.
fn declare_values(
    function: &(impl ra::Function + ?Sized),
    builder: &mut FunctionBuilder,
) -> Result<FxHashMap<VReg, Value>, String> {
    let mut values = FxHashMap::with_capacity_and_hasher(function.num_insts(), Default::default());
    let named = operands(function).filter(|operand| operand.as_fixed_nonallocatable().is_none());
    values.extend(named.map(|operand| (operand.vreg(), Value::UNDEFINED)));
    for block in blocks(function) {
        let (branch, count) =
            (function.block_insns(block).last(), function.block_succs(block).len());
        let args = (0..count).flat_map(|index| function.branch_blockparams(block, branch, index));
        let passed = function.block_params(block).iter().chain(args);
        values.extend(passed.map(|&vreg| (vreg, Value::UNDEFINED)));
    }

    let mut vregs: Vec<(&VReg, &mut Value)> = values.iter_mut().collect();
    vregs.sort_unstable_by_key(|entry| entry.0.bits());
    if let Some(pair) = vregs.windows(2).find(|pair| pair[0].0.vreg() == pair[1].0.vreg()) {
        return Err(format!("`v{}` occurs with two classes", pair[0].0.vreg()));
    }
    for (vreg, value) in vregs {
        *value = builder.numbered_value(Class::new(vreg.class() as usize), vreg.vreg() as u32);
    }
    Ok(values)
}

struct Building<'a> {
    target: &'a Target,
    builder: FunctionBuilder,
    values: FxHashMap<VReg, Value>,
    /// The values that stand for registers which are not allocatable.
    pinned: Vec<(Reg, Value)>,
    /// The operands of the current instruction.
    operands: Vec<Operand>,
    /// [`Converted::operands`] and [`Converted::offsets`], so far.
    indices: Vec<u32>,
    offsets: Vec<u32>,
    /// How many operands the earlier instructions have.
    count: u32,
}

impl Building<'_> {
    fn values(&self, vregs: &[VReg]) -> Vec<Value> {
        vregs.iter().map(|vreg| self.values[vreg]).collect()
    }

    fn block(
        &mut self,
        function: &(impl ra::Function + ?Sized),
        block: ra::Block,
    ) -> Result<(), String> {
        let ours = self.builder.block(&self.values(function.block_params(block)));
        self.builder.set_cold(ours, function.is_block_cold(block));
        for inst in function.block_insns(block).iter() {
            self.operands(function.inst_operands(inst), function.allow_multiple_vreg_defs())
                .map_err(|cause| format!("instruction {}: {cause}", inst.index()))?;
            // A register that the machine lacks holds no value, so nothing is lost with it.
            let clobbers = function.inst_clobbers(inst).into_iter();
            let clobbers: RegSet = clobbers.filter_map(|preg| self.target.reg(preg)).collect();
            self.builder.inst(&self.operands).clobbers(clobbers);
        }
        Ok(())
    }

    fn edges(
        &mut self,
        function: &(impl ra::Function + ?Sized),
        block: ra::Block,
        may_have_edits: impl Fn(Block) -> bool,
    ) {
        let branch = function.block_insns(block).last();
        for (index, to) in function.block_succs(block).iter().enumerate() {
            let args = self.values(function.branch_blockparams(block, branch, index));
            let to = Block::new(to.index());
            self.builder.edge(to, &args).splittable(may_have_edits(to));
        }
    }

    /// Converts the operands of one instruction. If `merges_results`, a result that is listed
    /// twice counts once.
    fn operands(&mut self, theirs: &[ra::Operand], merges_results: bool) -> Result<(), String> {
        let start = self.indices.len();
        self.offsets.push(start as u32);
        self.operands.clear();
        for &operand in theirs {
            let ours = self.operand(operand);
            let may_repeat = merges_results && ours.is_def();
            let earlier = may_repeat.then(|| self.operands.iter().position(|&other| other == ours));
            let index = earlier.flatten().unwrap_or_else(|| {
                self.operands.push(ours);
                self.operands.len() - 1
            });
            self.indices.push(self.count + index as u32);
        }
        // A tie names its input by regalloc2's number, which may have changed.
        for operand in &mut self.operands {
            if let Some(input) = operand.tie() {
                let index = self.indices[start..].get(input);
                let index = index.ok_or_else(|| format!("it has no operand {input} to reuse"))?;
                operand.constraint = Constraint::Tied((index - self.count) as u8);
            }
        }
        self.count += self.operands.len() as u32;
        Ok(())
    }

    fn operand(&mut self, operand: ra::Operand) -> Operand {
        let class = Class::new(operand.class() as usize);
        let constraint = match operand.constraint() {
            OperandConstraint::FixedReg(preg) => {
                let reg = self.target.reg(preg).expect("the machine has each fixed register");
                if operand.as_fixed_nonallocatable().is_some() {
                    return Operand::read(self.pin(reg, class), Constraint::Fixed(reg)).undef(true);
                }
                Constraint::Fixed(reg)
            }
            OperandConstraint::Any => Constraint::Any,
            OperandConstraint::Stack => Constraint::Slot,
            OperandConstraint::Reg => Constraint::Class(class),
            OperandConstraint::Limit(count) => {
                Constraint::Class(self.target.limited(operand.class(), count).unwrap_or(class))
            }
            OperandConstraint::Reuse(input) => Constraint::Tied(input as u8),
        };
        let make = if operand.kind() == OperandKind::Use { Operand::read } else { Operand::write };
        make(self.values[&operand.vreg()], constraint).late(operand.pos() == OperandPos::Late)
    }

    fn pin(&mut self, reg: Reg, class: Class) -> Value {
        self.pinned.iter().find(|entry| entry.0 == reg).map(|entry| entry.1).unwrap_or_else(|| {
            let value = self.builder.named_value(class, self.target.machine.reg_name(reg));
            self.builder.pin(value, reg);
            self.pinned.push((reg, value));
            value
        })
    }
}
