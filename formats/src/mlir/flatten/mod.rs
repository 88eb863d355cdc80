//! From a tree of operations to a flat [`Function`], with a map back.
//!
//! A parallel move becomes an edge. Values that are not registers are left out.

mod loops;
mod operands;

use std::sync::Arc;

use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::{self, Function, FunctionBuilder, InstBuilder, Operand, Remat};
use regcolor_core::machine::{Class, Machine, Reg};
use regcolor_core::pool::Register;
use regcolor_core::text::Spans;
use rustc_hash::FxHashMap;

use super::ops::{Heed, Role};
use super::registers::Bank;
use super::shapes::Procedure;
use super::tree::{Block, OpData, Tree, Value};
use super::{Fault, Registers, Span, machines};

pub(super) struct Flat {
    pub(super) function: Function,
    pub(super) spans: Spans,
    /// For each value, the one of the tree that it is, or whose register it has.
    pub(super) origins: IdVec<ir::Value, Value>,
}

/// The function that a strategy allocates. A register in a type fixes each operand that names the
/// value, and an infinite one counts for nothing.
pub(super) fn for_strategies(tree: &Tree, procedure: &Procedure<'_>) -> Result<Flat, Fault> {
    let is_vector = |value| {
        tree.values[value].kind.is_some_and(|it| matches!(it.bank, Bank::Float | Bank::Mask))
    };
    let has_vectors = tree.values_of(&procedure.body).any(is_vector);
    let machine =
        machines::for_strategies(procedure.target, has_vectors, procedure.has_avx512(tree)?);
    Flattener::new(tree, procedure, machine, None).run(procedure)
}

/// The function on which to check `registers`, whose ties must hold. Its operands may be anywhere.
/// All values that the text puts in one register are one variable, as they are in assembly, so
/// only a pass's own choices are judged. Values with no register, or in `zero`, are left out.
pub(super) fn for_audit(
    tree: &Tree,
    procedure: &Procedure<'_>,
    registers: &Registers,
) -> Result<Flat, Fault> {
    Flattener::new(tree, procedure, machines::for_audit(procedure.target), Some(registers))
        .run(procedure)
}

/// What is known of a value of the flat function.
#[derive(Clone, Copy)]
struct Known {
    origin: Value,
    class: Class,
    fixed: Option<Reg>,
}

struct Flattener<'t> {
    tree: &'t Tree,
    machine: Arc<Machine>,
    audited: Option<&'t Registers>,
    zero: Option<Register>,
    builder: FunctionBuilder,
    known: IdVec<ir::Value, Known>,
    values: FxHashMap<Value, Option<ir::Value>>,
    variables: FxHashMap<Register, ir::Value>,
    /// The first flat block of each block of the body.
    starts: FxHashMap<Block, ir::Block>,
    at: Span,
    inst_spans: IdVec<ir::Inst, Span>,
    block_spans: Vec<Span>,
}

type Values = Vec<Option<ir::Value>>;

impl<'t> Flattener<'t> {
    fn new(
        tree: &'t Tree,
        procedure: &Procedure<'_>,
        machine: Arc<Machine>,
        audited: Option<&'t Registers>,
    ) -> Self {
        Self {
            tree,
            builder: FunctionBuilder::new(procedure.name, machine.clone()),
            machine,
            audited,
            zero: procedure.target.zero(),
            known: IdVec::default(),
            values: FxHashMap::default(),
            variables: FxHashMap::default(),
            starts: FxHashMap::default(),
            at: procedure.op.span.clone(),
            inst_spans: IdVec::default(),
            block_spans: Vec::new(),
        }
    }

    fn run(mut self, procedure: &Procedure<'_>) -> Result<Flat, Fault> {
        let (tree, mut count) = (self.tree, 0);
        for &block in &procedure.body {
            self.starts.insert(block, ir::Block::new(count));
            count += 1 + self.inner_blocks(block);
        }
        for (position, &block) in procedure.body.iter().enumerate() {
            self.at = tree.blocks[block].label.clone();
            let args = &tree.blocks[block].args;
            let id = self.begin(if position == 0 { &[] } else { args });
            if let Some(label) = tree.text(&self.at).strip_prefix('^') {
                self.builder.set_label(id, label);
            }
            if position == 0 && !args.is_empty() {
                let args = self.all(args);
                self.inst("arguments", &args, &[], true);
            }
            for op in tree.ops_of(block) {
                self.operation(op);
            }
            let last = tree.ops_of(block).next_back();
            if last.is_none_or(|op| {
                op.rule.role != Role::Plain || !op.results.is_empty() && op.successors.is_empty()
            }) {
                self.inst("", &[], &[], false);
            }
        }
        let spans = Spans::new(procedure.op.span.clone(), self.inst_spans, self.block_spans);
        let origins = self.known.iter().map(|known| known.origin).collect();
        match self.builder.finish() {
            Ok(function) => Ok(Flat { function, spans, origins }),
            Err(error) => Err((
                spans.of(error.site),
                format!("function `{}`: {}", procedure.name, error.cause),
            )),
        }
    }

    /// How many flat blocks the operations of `block` begin.
    fn inner_blocks(&self, block: Block) -> usize {
        let count = |op: &OpData| match op.rule.role {
            Role::ParallelCopy => self.audited.is_none().into(),
            Role::While => 3,
            Role::For | Role::ForInPlace | Role::Repeat => 2,
            _ => 0,
        };
        self.tree.walk(&[block]).into_iter().map(count).sum()
    }

    fn operation(&mut self, op: &'t OpData) {
        self.at = op.span.clone();
        match op.rule.role {
            Role::Function | Role::Container => {}
            Role::ParallelCopy => self.parallel_copy(op),
            _ => match (self.tree.as_loop(op), self.tree.as_while(op)) {
                (Some(shape), _) => self.counted_loop(op, &shape),
                (_, Some(shape)) => self.while_loop(op, &shape),
                _ => self.plain(op),
            },
        }
    }

    fn plain(&mut self, op: &OpData) {
        let (tree, role) = (self.tree, op.rule.role);
        let passes = tree.passes(op).into_iter();
        let edges: Vec<_> = passes
            .map(|(to, passed)| (self.starts[&to], self.passed(passed, &tree.blocks[to].args)))
            .collect();
        let (results, inputs) = (self.all(&op.results), self.all(tree.own_operands(op)));
        let is_anywhere = op.rule.heed == Heed::Skipped || role == Role::Call;
        if role == Role::Call && self.audited.is_some() {
            // Only a fixed result may be in a clobbered register, so the results get an instruction of their own.
            let operands = self.operands(&[], &inputs, &[], true);
            self.push("", &operands, false).call();
            return self.inst("", &results, &[], true);
        }
        let ties = tree.inouts(op).unwrap_or_default();
        let operands = self.operands(&results, &inputs, &ties, is_anywhere);
        let is_copy = role == Role::Copy && self.are_alike(&operands);
        let is_constant = role == Role::Constant
            && self.audited.is_none()
            && matches!(operands[..], [it] if self.pin(it.value).is_none());
        let mut inst = self.push(tree.op_name(op), &operands, is_copy);
        if role == Role::Call {
            inst.call();
        } else if is_constant {
            let number = tree.constant(op);
            let is_cheap = tree.op_name(op).starts_with("x86")
                || number.is_some_and(|it| (-2048..2048).contains(&it));
            inst.remat(Some(if is_cheap { Remat::Cheap } else { Remat::Costly }));
            if let Some(number) = number {
                inst.constant(number);
            }
        }
        for (target, args) in edges.iter() {
            self.builder.edge(*target, args);
        }
    }

    fn parallel_copy(&mut self, op: &OpData) {
        let Some(registers) = self.audited else {
            let args = self.passed(&op.operands, &op.results);
            self.inst("", &[], &[], false);
            self.builder.edge(self.block_after(0), &args);
            self.begin(&op.results);
            return;
        };
        // A move within one register writes nothing, so it can go first.
        let pairs = op.results.iter().copied().zip(op.operands.iter().copied());
        let (idle, moves): (Vec<_>, Vec<_>) =
            pairs.partition(|&(to, from)| registers[to] == registers[from]);
        for (to, from) in idle {
            let [to, from] = [to, from].map(|value| self.value(value));
            self.copy(to, from);
        }
        let (results, inputs): (Vec<Value>, Vec<Value>) = moves.into_iter().unzip();
        let (results, inputs) = (self.all(&results), self.all(&inputs));
        self.inst("", &results, &inputs, false);
    }

    /// The block that will be begun after `count` others.
    fn block_after(&self, count: usize) -> ir::Block {
        ir::Block::new(self.block_spans.len() + count)
    }

    /// A parameter cannot be fixed, so those with a register are read there at once.
    fn begin(&mut self, params: &[Value]) -> ir::Block {
        let params: Vec<ir::Value> = self.all(params).into_iter().flatten().collect();
        self.block_spans.push(self.at.clone());
        let block = self.builder.block(&params);
        let fixed: Values =
            params.into_iter().filter(|&it| self.known[it].fixed.is_some()).map(Some).collect();
        if !fixed.is_empty() {
            self.inst("arrive", &[], &fixed, false);
        }
        block
    }

    fn passed(&mut self, given: &[Value], params: &[Value]) -> Vec<ir::Value> {
        let given = self.all(given);
        self.args(&given, params)
    }

    /// An edge moves nothing between widths, or to or from a reserved register. An instruction
    /// before the branch does that.
    fn args(&mut self, given: &[Option<ir::Value>], params: &[Value]) -> Vec<ir::Value> {
        let arg = |(&given, &param): (&Option<ir::Value>, &Value)| {
            let (flat, Some(arg)) = (self.value(param)?, given) else {
                return Some(ir::Value::UNDEFINED);
            };
            if self.known[arg].class == self.known[flat].class && self.pin(arg) == self.pin(flat) {
                return Some(arg);
            }
            let converted = self.fresh(param);
            self.inst("move", &[converted], &[given], false);
            converted
        };
        given.iter().zip(params).filter_map(arg).collect()
    }

    fn copy(&mut self, to: Option<ir::Value>, from: Option<ir::Value>) {
        if to.is_some() {
            let operands = self.operands(&[to], &[from], &[], false);
            self.push("move", &operands, self.are_alike(&operands));
        }
    }

    fn in_place(
        &mut self,
        name: &str,
        to: Option<ir::Value>,
        from: Option<ir::Value>,
        by: Option<ir::Value>,
    ) {
        let operands = self.operands(&[to], &[from, by], &[(0, 0)], false);
        self.push(name, &operands, false);
    }

    fn inst(
        &mut self,
        name: &str,
        results: &[Option<ir::Value>],
        inputs: &[Option<ir::Value>],
        is_anywhere: bool,
    ) {
        let operands = self.operands(results, inputs, &[], is_anywhere);
        self.push(name, &operands, false);
    }

    fn push(&mut self, name: &str, operands: &[Operand], is_copy: bool) -> InstBuilder<'_> {
        self.inst_spans.push(self.at.clone());
        let mut inst = self.builder.inst(operands);
        if is_copy {
            inst.copy(true);
        } else if self.audited.is_none() {
            inst.operation(name);
        }
        inst
    }
}
