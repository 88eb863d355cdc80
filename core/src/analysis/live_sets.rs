//! The live sets at each instruction, as a textbook defines them, and what they forbid.
//!
//! Here every argument of an edge is a use, even where nothing reads its parameter. Allocators go
//! by [`Liveness`], which knows better.

use super::{Liveness, Order, fixed_register};
use crate::index::IdVec;
use crate::ir::{Function, Inst, Operand, Site, Value};
use crate::machine::{Bank, RegSet};

/// Which pairs of values interfere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interference {
    /// One is defined while the other is live. By this rule, strict SSA has a chordal graph.
    #[default]
    Strict,
    /// The same, except for the two ends of a copy.
    Textbook,
}

impl Interference {
    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Strict => "strict",
            Self::Textbook => "textbook",
        }
    }
}

/// The live sets of the reachable blocks of one function, in SSA or not.
#[derive(Debug)]
pub struct LiveSets<'f> {
    function: &'f Function,
    order: Order,
    liveness: Liveness,
}

impl<'f> LiveSets<'f> {
    /// Computes the sets of `function`.
    pub fn new(function: &'f Function) -> Self {
        let order = Order::new(function, None);
        Self { function, liveness: Liveness::of_every_argument(function, &order), order }
    }

    /// Calls `visit` with what is live just after each instruction, and after the parameters of
    /// each block. Each block is walked backwards.
    pub fn walk(&self, mut visit: impl FnMut(Site, &[Value])) {
        let function = self.function;
        let mut live =
            Set { members: Vec::new(), places: IdVec::filled(None, function.values().len()) };
        for block in function.blocks().filter(|&block| self.order.is_reachable(block)) {
            for value in live.members.drain(..) {
                live.places[value] = None;
            }
            for edge in function.edges_out(block) {
                let through = self.liveness.live_in(function.target(edge)).iter().copied();
                for v in through.chain(function.bindings(edge).map(|pair| pair.1)) {
                    live.insert(v);
                }
            }
            for inst in function.block_insts(block).rev() {
                visit(Site::Inst(inst), &live.members);
                let operands = function.operands(inst).iter();
                for op in operands.clone().filter(|op| op.is_def()) {
                    live.remove(op.value);
                }
                for op in operands.filter(|op| op.reads()) {
                    live.insert(op.value);
                }
            }
            visit(Site::Block(block), &live.members);
        }
    }

    /// What is live after each instruction that can be reached.
    pub fn live_out(&self) -> IdVec<Inst, Option<Vec<Value>>> {
        let mut sets = IdVec::filled(None, self.function.insts().len());
        self.walk(|site, live| {
            if let Site::Inst(inst) = site {
                sets[inst] = Some(live.to_vec());
            }
        });
        sets
    }

    /// MaxLive: the most values of each bank that are live at one point. A result or a parameter
    /// that nothing reads counts where it is defined.
    pub fn max_live(&self) -> IdVec<Bank, usize> {
        let function = self.function;
        let mut most = IdVec::filled(0, function.machine().banks().len());
        self.walk(|site, live| {
            let mut all = live.to_vec();
            match site {
                Site::Inst(inst) => all.extend(
                    function.operands(inst).iter().filter(|op| op.is_def()).map(|op| op.value),
                ),
                Site::Block(block) => all.extend(function.params(block)),
                Site::Function => {}
            }
            all.sort_unstable();
            all.dedup();
            for bank in most.ids() {
                most[bank] =
                    most[bank].max(all.iter().filter(|&&v| function.bank(v) == bank).count());
            }
        });
        most
    }

    /// Calls `visit` with each definition's site, its value, and a value that it interferes with.
    /// A result that nothing reads counts. A pair may come more than once.
    pub fn interferences(&self, rule: Interference, mut visit: impl FnMut(Site, Value, Value)) {
        let function = self.function;
        self.walk(|site, live| {
            let mut meet = |defined, other| {
                if defined != other {
                    visit(site, defined, other);
                }
            };
            match site {
                Site::Block(block) => {
                    for &param in function.params(block) {
                        for &v in live.iter().chain(function.params(block)) {
                            meet(param, v);
                        }
                    }
                }
                Site::Inst(inst) => {
                    let operands = function.operands(inst);
                    let is_exempt = rule == Interference::Textbook && function.is_copy(inst);
                    let exempt = is_exempt.then(|| operands[1].value);
                    for result in operands.iter().filter(|operand| operand.is_def()) {
                        let beside = operands.iter().filter(|&other| {
                            let is_early = !result.is_late() && result.tie().is_none();
                            other.is_def() || other.is_late() || is_early
                        });
                        let others = live.iter().copied().chain(beside.map(|other| other.value));
                        for v in others.filter(|&v| Some(v) != exempt) {
                            meet(result.value, v);
                        }
                    }
                }
                Site::Function => {}
            }
        });
    }

    /// Calls `visit` with each instruction, a value that is not pinned, and the registers that
    /// its clobbers and fixed operands close to that value.
    pub fn closures(&self, mut visit: impl FnMut(Inst, Value, RegSet)) {
        let (function, machine) = (self.function, self.function.machine());
        self.walk(|site, live| {
            let Site::Inst(inst) = site else { return };
            if function.is_plain(inst) {
                return;
            }
            let operands = function.operands(inst);
            let fixed = |index| fixed_register(function, operands, index);
            let taken = |by: &dyn Fn(Operand) -> bool| {
                let takers = (0..operands.len()).filter(|&index| by(operands[index]));
                machine.overlapping(takers.filter_map(fixed).collect())
            };
            let written = taken(&Operand::is_def) | function.clobbers(inst);
            let read = |value| taken(&|other| other.is_use() && other.value != value);
            let mut close = |value, regs: RegSet| {
                if function.pin(value).is_none() && !regs.is_empty() {
                    visit(inst, value, regs);
                }
            };
            let is_result = |value| operands.iter().any(|op| op.is_def() && op.value == value);
            for &v in live.iter().filter(|&&v| !is_result(v)) {
                close(v, written | read(v));
            }
            for (index, operand) in operands.iter().enumerate() {
                match (operand.is_def(), operand.is_late()) {
                    _ if fixed(index).is_some() => {}
                    (true, true) => close(operand.value, written),
                    (false, false) => close(operand.value, read(operand.value)),
                    _ => close(operand.value, written | read(operand.value)),
                }
            }
        });
    }
}

/// A set of values that lists its members in constant time each.
struct Set {
    members: Vec<Value>,
    places: IdVec<Value, Option<u32>>,
}

impl Set {
    fn insert(&mut self, value: Value) {
        if self.places[value].is_none() {
            self.places[value] = Some(self.members.len() as u32);
            self.members.push(value);
        }
    }

    fn remove(&mut self, value: Value) {
        let Some(place) = self.places[value].take() else { return };
        self.members.swap_remove(place as usize);
        if let Some(&moved) = self.members.get(place as usize) {
            self.places[moved] = Some(place);
        }
    }
}
