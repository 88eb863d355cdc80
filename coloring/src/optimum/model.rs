//! The model of a function: its blocks, and what passes along the edges between them.
//!
//! A value's state is two binaries: `out`, it is in no register, and `mem`, its slot holds it.
//! Spill code is put off for as long as that costs nothing, so a state gets new variables only
//! where paths join, where weights rise, and [where registers are short](super::block).

use regcolor_core::analysis::{Context, LiveRange};
use regcolor_core::block::constants;
use regcolor_core::cost::Prices;
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Block, Edge, Remat, Value};
use regcolor_core::machine::{Bank, RegSet};
use rustc_hash::FxHashMap;

use super::NoBound;
use super::block::{BlockModel, Freedom};
use super::equals::{self, Leaders, entering, source_name};
use super::program::{Program, Term};

/// Weights that differ by less than this share are equal.
const ROUNDING: f64 = 1e-12;
/// The most pairs of an instruction and a live value, for each step of the budget.
const SIZE_PER_STEP: f64 = 0.1;

/// What one execution of each block and edge, and one call, weighs.
pub(super) struct Weights {
    pub(super) blocks: IdVec<Block, f64>,
    pub(super) edges: IdVec<Edge, f64>,
    pub(super) call: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct State {
    pub(super) out: Term,
    pub(super) mem: Term,
    /// How it is computed again, if it is a constant. Then it can be `out` without `mem`.
    pub(super) remat: Option<Remat>,
}

/// A value is in a register over a range within one block, unless `out`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub(super) range: LiveRange,
    pub(super) out: Term,
    /// Whether it is only read in fixed registers here, which it can be loaded straight into.
    pub(super) is_fixed_read: bool,
}

pub(super) struct Model<'a> {
    pub(super) cx: &'a Context<'a>,
    pub(super) weights: Weights,
    pub(super) prices: Prices,
    pub(super) program: Program,
    /// In each bank: the callee-saved registers that no operand names, and how many are used.
    pub(super) opened: IdVec<Bank, (RegSet, Term)>,
    /// Those of one value are in order.
    pub(super) stretches: Vec<Stretch>,
    pub(super) remats: IdVec<Value, Option<Remat>>,
    /// Whether equal values are one. The bound needs that, and a spiller cannot have it.
    pub(super) merges: bool,
    /// How many more pairs of an instruction and a live value may be looked at.
    pub(super) room: f64,
    exits: IdVec<Block, (Leaders, FxHashMap<Value, State>)>,
    /// The variables on entry to blocks, which edges have yet to be tied to: an `out` and a `mem`.
    arrivals: IdVec<Block, Vec<(Value, Term, Option<Term>)>>,
}

impl<'a> Model<'a> {
    pub(super) fn new(
        cx: &'a Context<'a>,
        weights: Weights,
        prices: Prices,
        merges: bool,
        budget: f64,
    ) -> Result<Self, NoBound> {
        let (function, machine) = (cx.function(), cx.machine());
        let blocks = function.blocks().len();
        let entries = |block| entering(cx, block).count() * function.edges_in(block).len();
        let room = budget * SIZE_PER_STEP - function.blocks().map(entries).sum::<usize>() as f64;
        if room < 0.0 {
            return Err(NoBound::PastBudget);
        }

        let mut program = Program::default();
        let save = prices.callee_saved * weights.call;
        program.charge(Term::One, save * Self::named_saves(cx) as f64);
        let opened =
            (machine.banks().map(|bank| cx.whole_registers(bank) & function.unused_callee_saved()))
                .map(|regs| (regs, program.count("opened", save, regs.len())))
                .collect();
        let remats = if merges {
            let mut all = IdVec::filled(None, function.values().len());
            for inst in function.insts() {
                let results = function.operands(inst).iter().filter(|it| it.is_def());
                for result in results {
                    all[result.value] = function.remat(inst);
                }
            }
            all
        } else {
            constants(function).iter().map(|inst| function.remat((*inst)?)).collect()
        };
        let mut model = Self {
            cx,
            weights,
            prices,
            program,
            opened,
            stretches: Vec::new(),
            remats,
            merges,
            room,
            exits: IdVec::filled(Default::default(), blocks),
            arrivals: IdVec::filled(Vec::new(), blocks),
        };
        let mut leaders =
            if merges { equals::leaders(cx) } else { IdVec::filled(Leaders::default(), blocks) };
        for &block in cx.order().blocks() {
            let leaders = std::mem::take(&mut leaders[block]);
            let states = model.enter(block, &leaders);
            model.exits[block] = BlockModel::run(&mut model, block, leaders, states)?;
        }
        for edge in function.edges() {
            model.edge(edge);
        }
        Ok(model)
    }

    /// How many callee-saved registers the function's own operands name.
    pub(super) fn named_saves(cx: &Context<'_>) -> usize {
        let machine = cx.machine();
        (machine.overlapping(cx.function().named_registers()) & machine.callee_saved()).len()
    }

    pub(super) fn remat(&self, value: Value) -> Option<Remat> {
        self.remats.get(regcolor_core::index::Id::index(value)).copied().flatten()
    }

    /// The price of bringing a value back into a register.
    pub(super) fn reload_price(&self, state: &State) -> f64 {
        self.prices.load.min(match state.remat {
            None => f64::INFINITY,
            Some(Remat::Cheap) => self.prices.cheap_remat,
            Some(_) => self.prices.remat,
        })
    }

    /// Whether spill code can be cheaper before the terminator of `block` than after it.
    pub(super) fn hoists(&self, block: Block) -> bool {
        let (function, Weights { blocks, edges, .. }) = (self.cx.function(), &self.weights);
        let after: f64 = function.edges_out(block).map(|edge| edges[edge]).sum();
        after > blocks[block] * (1.0 + ROUNDING)
            || function.edges_out(block).any(|edge| !function.is_splittable(edge))
    }

    /// The leader and the state, at the end of the source of `edge`, of what becomes `value`.
    fn source(&self, edge: Edge, value: Value) -> Option<(Value, State)> {
        let function = self.cx.function();
        let (leaders, states) = &self.exits[function.source(edge)];
        let leader = leaders.of(source_name(function, edge, value));
        Some((leader, *states.get(&leader)?))
    }

    /// The state of each leader on entry to `block`.
    fn enter(&mut self, block: Block, leaders: &Leaders) -> Vec<(Value, State, Freedom)> {
        let (cx, function) = (self.cx, self.cx.function());
        let edges = function.edges_in(block);
        let forward: Vec<Edge> =
            edges.iter().copied().filter(|&edge| cx.order().is_forward(function, edge)).collect();
        let arriving: f64 = forward.iter().map(|&edge| self.weights.edges[edge]).sum();
        let can_wait = forward.len() == edges.len()
            && arriving >= self.weights.blocks[block] * (1.0 - ROUNDING);
        // Whether a store at the start of the block could as well be on each edge.
        let total: f64 = edges.iter().map(|&edge| self.weights.edges[edge]).sum();
        let can_hurry = total <= self.weights.blocks[block] * (1.0 + ROUNDING)
            && edges.iter().all(|&edge| function.is_splittable(edge));
        // One load or store on an edge serves both a value and the parameters that it is passed to.
        let mut passed = Vec::new();
        for param in cx.liveness().live_params(function, block) {
            passed.extend(forward.iter().filter_map(|&it| Some((it, self.source(it, param)?.0))));
        }
        let mut remats = FxHashMap::default();
        remats.extend(entering(cx, block).filter_map(|it| Some((leaders.of(it), self.remat(it)?))));

        let mut states = Vec::new();
        for value in entering(cx, block).filter(|&value| leaders.of(value) == value) {
            let sources: Vec<_> = forward.iter().filter_map(|&it| self.source(it, value)).collect();
            let is_passed =
                forward.iter().zip(&sources).any(|(&e, it)| passed.contains(&(e, it.0)));
            let may_inherit = can_wait && cx.liveness().is_live_in(block, value) && !is_passed;
            let first = sources.first().map(|source| source.1).filter(|_| may_inherit);
            if let Some(state) = first.filter(|&first| sources.iter().all(|it| it.1 == first)) {
                states.push((value, state, Freedom::None));
                continue;
            }
            let remat = remats.get(&value).copied();
            let out = self.program.binary("out", 0.0);
            let same_mem = first.filter(|first| {
                sources.iter().all(|it| (it.1.mem, it.1.remat) == (first.mem, remat))
            });
            let mem = same_mem.map_or_else(|| self.program.binary("mem", 0.0), |first| first.mem);
            let is_backed = same_mem.is_none() && remat.is_none();
            if is_backed {
                self.program.at_least(&[mem], &[out], 0.0);
            }
            self.arrivals[block].push((value, out, same_mem.is_none().then_some(mem)));
            let freedom = match (is_backed, can_hurry) {
                (true, true) => Freedom::MayLeave,
                (true, false) => Freedom::None,
                (false, _) => Freedom::OwnsOut,
            };
            states.push((value, State { out, mem, remat }, freedom));
        }
        states
    }

    /// A value arrives in a register or a slot only if it was there, or is put there on `edge`.
    fn edge(&mut self, edge: Edge) {
        let (cx, function) = (self.cx, self.cx.function());
        let (target, weight) = (function.target(edge), self.weights.edges[edge]);
        let mut spill_code: FxHashMap<Value, [Term; 2]> = FxHashMap::default();
        for index in 0..self.arrivals[target].len() {
            let (value, out, mem) = self.arrivals[target][index];
            let Some((leader, before)) = self.source(edge, value) else { continue };
            let [load, store] = *spill_code.entry(leader).or_insert_with(|| {
                if !function.is_splittable(edge) {
                    return [Term::Zero; 2];
                }
                let load = self.program.binary("load", weight * self.reload_price(&before));
                let store = self.program.binary("store", weight * self.prices.store);
                if before.remat.is_some() {
                    self.program.at_least(&[load], &[before.out, store], -1.0);
                }
                [load, store]
            });
            self.program.at_least(&[out, load], &[before.out], 0.0);
            // What goes round a loop keeps its slot.
            let returns = cx.liveness().is_live_in(target, value)
                && cx.dominators().dominates(target, function.source(edge));
            if let Some(mem) = mem.filter(|_| !returns) {
                self.program.at_least(&[before.mem, store], &[mem], 0.0);
            }
        }
    }
}
