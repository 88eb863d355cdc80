//! The least spill code and callee-saved registers of a tiny function, by trying everything.
//!
//! It shares nothing with the integer program but the prices. Moves are free, so between
//! instructions a state is the set of values in registers and the set in slots. At an instruction,
//! every placing of the operands in the machine's registers is tried against the contract's rules.

use std::collections::BTreeMap;

use regcolor_core::analysis::Context;
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::index::Id;
use regcolor_core::ir::{Block, Constraint, Edge, Function, Inst, Remat, Value};
use regcolor_core::machine::{Reg, RegSet};

const PRICES: Prices = Prices::DEFAULT;
/// The most combinations of the blocks' entry states that are tried.
const MAX_COMBINATIONS: usize = 20_000;

/// A bit for each value.
type Set = u32;
/// The values in registers, and those in slots.
type State = (Set, Set);
type Costs = BTreeMap<State, f64>;

fn bit(value: Value) -> Set {
    1 << value.index()
}

fn subsets(set: Set) -> impl Iterator<Item = Set> {
    std::iter::successors(Some(set), move |&last| (last != 0).then(|| (last - 1) & set))
}

fn lower(costs: &mut Costs, state: State, cost: f64) {
    costs.entry(state).and_modify(|least| *least = least.min(cost)).or_insert(cost);
}

struct Search<'a> {
    cx: &'a Context<'a>,
    function: &'a Function,
    registers: RegSet,
    remats: BTreeMap<Value, Remat>,
}

/// `None` if `function`, which has one bank and is in normal form, is too large.
pub(crate) fn least_score(function: &Function) -> Option<f64> {
    let cx = Context::new(function);
    let entering = |block| {
        let params = cx.liveness().live_params(function, block);
        cx.liveness().live_in(block).iter().copied().chain(params).map(bit).sum::<Set>()
    };
    if function.values().len() > 31 {
        return None;
    }
    let combinations: f64 =
        function.blocks().map(|block| 4f64.powi(entering(block).count_ones() as i32)).product();
    if combinations > MAX_COMBINATIONS as f64 {
        return None;
    }
    let remats: BTreeMap<Value, Remat> = (function.insts())
        .filter_map(|inst| Some((function.operands(inst).first()?.value, function.remat(inst)?)))
        .collect();
    let optional: Vec<Reg> =
        (function.unused_callee_saved() & function.allocatable()).into_iter().collect();
    let scores = subsets((1 << optional.len()) - 1).map(|closed| {
        let closed = optional.iter().enumerate().filter(|it| closed >> it.0 & 1 == 1);
        let registers = function.allocatable() - closed.map(|it| *it.1).collect();
        let search = Search { cx: &cx, function, registers, remats: remats.clone() };
        let tables: Vec<_> = function.blocks().map(|it| search.table(it, entering(it))).collect();
        let saves = (registers & function.machine().callee_saved()).len() as f64;
        search.best(&tables, &mut Vec::new()) + saves * PRICES.callee_saved
    });
    Some(scores.fold(f64::INFINITY, f64::min) * CostModel::new(&cx, PRICES).call_weight())
}

impl Search<'_> {
    /// For each state on entry to `block`, the cost of reaching each state at its end.
    fn table(&self, block: Block, entering: Set) -> Vec<(State, Costs)> {
        let states = subsets(entering).flat_map(|regs| subsets(entering).map(move |it| (regs, it)));
        let walk = |entry: State| {
            let start = (Costs::from([(entry, 0.0)]), entering);
            let insts = self.function.block_insts(block);
            (entry, insts.fold(start, |(costs, live), inst| self.step(&costs, live, inst)).0)
        };
        states.filter(|it| it.0.count_ones() as usize <= self.registers.len()).map(walk).collect()
    }

    /// The least cost if the first blocks are entered in the states that `chosen` numbers.
    fn best(&self, tables: &[Vec<(State, Costs)>], chosen: &mut Vec<usize>) -> f64 {
        let (function, frequency) = (self.function, self.cx.frequency());
        if let Some(table) = tables.get(chosen.len()) {
            let each = (0..table.len()).map(|index| {
                chosen.push(index);
                (self.best(tables, chosen), chosen.pop()).0
            });
            return each.fold(f64::INFINITY, f64::min);
        }
        let entry = |block: Block| &tables[block.index()][chosen[block.index()]];
        let cost = |block: Block| {
            let exits = entry(block).1.iter().filter_map(|(&exit, cost)| {
                let edges = function.edges_out(block).map(|edge| {
                    Some(
                        frequency.edge(edge)
                            * self.edge(edge, exit, entry(function.target(edge)).0)?,
                    )
                });
                Some(frequency.block(block) * cost + edges.sum::<Option<f64>>()?)
            });
            exits.fold(f64::INFINITY, f64::min)
        };
        function.blocks().map(cost).sum()
    }

    fn edge(&self, edge: Edge, from: State, to: State) -> Option<f64> {
        let params = self.function.params(self.function.target(edge));
        let renamed = |set: Set| {
            let own = params.iter().fold(set, |set, &param| set & !bit(param));
            let bindings = self.function.bindings(edge).filter(|it| set & bit(it.0) != 0);
            bindings.fold(own, |set, it| set | bit(it.1))
        };
        let cost = self.spill_code(from, (renamed(to.0), renamed(to.1)))?;
        (cost == 0.0 || self.function.is_splittable(edge)).then_some(cost)
    }

    /// The price of the loads, recomputations and stores that lead from one state to another.
    fn spill_code(&self, from: State, to: State) -> Option<f64> {
        let (stored, wanted) = (to.1 & !from.1, (to.0 | (to.1 & !from.1)) & !from.0);
        let reload = |value: Value| match self.remats.get(&value) {
            Some(Remat::Cheap) => Some(PRICES.cheap_remat),
            Some(_) => Some(PRICES.remat),
            None => (from.1 & bit(value) != 0).then_some(PRICES.load),
        };
        let reloads = self.function.values().filter(|&it| wanted & bit(it) != 0).map(reload);
        Some(reloads.sum::<Option<f64>>()? + f64::from(stored.count_ones()) * PRICES.store)
    }

    /// The costs after `inst`, and what is live then.
    fn step(&self, costs: &Costs, live: Set, inst: Inst) -> (Costs, Set) {
        let operands = self.function.operands(inst);
        let dies = &self.cx.liveness().dies()[self.function.operand_span(inst)];
        let after = operands.iter().zip(dies).fold(live, |live, (operand, &dies)| {
            if dies { live & !bit(operand.value) } else { live | bit(operand.value) }
        });
        let mut outcomes = BTreeMap::new();
        self.place(inst, &mut Vec::new(), live & after, &mut outcomes);

        let mut next = Costs::new();
        for ((before, in_slots, kept, written), price) in outcomes {
            for (&from, cost) in costs {
                for slots in subsets(live & !(from.1 | in_slots)).map(|it| it | from.1 | in_slots) {
                    if let Some(code) = self.spill_code(from, (before, slots)) {
                        lower(
                            &mut next,
                            (kept & after, (slots | written) & after),
                            cost + code + price,
                        );
                    }
                }
            }
        }
        (next, after)
    }

    /// Completes `places`, in which `None` is a slot, in every legal way. An outcome is what must
    /// be in registers and in slots beforehand, and what is in registers and new slots afterwards.
    fn place(
        &self,
        inst: Inst,
        places: &mut Vec<Option<Reg>>,
        staying: Set,
        outcomes: &mut BTreeMap<(Set, Set, Set, Set), f64>,
    ) {
        let (operands, clobbers) = (self.function.operands(inst), self.function.clobbers(inst));
        if let Some(&operand) = operands.get(places.len()) {
            let regs = (self.function.allowed(operand) & self.registers).into_iter().map(Some);
            let may_be_in_slot = matches!(operand.constraint, Constraint::Any | Constraint::Slot);
            for place in regs.chain(may_be_in_slot.then_some(None)) {
                places.push(place);
                self.place(inst, places, staying, outcomes);
                places.pop();
            }
            return;
        }

        let all = || operands.iter().zip(places.iter().copied()).enumerate();
        let is_legal = all().all(|(index, (operand, place))| {
            let is_fixed = matches!(operand.constraint, Constraint::Fixed(_));
            let is_exposed = if operand.is_def() { !is_fixed } else { operand.is_late() };
            let mut sharers =
                all().filter(|it| it.0 != index && place.is_some() && it.1.1 == place);
            let may_share = |(number, (other, _)): (usize, (&regcolor_core::ir::Operand, _))| {
                if operand.is_use() {
                    return other.is_def() || other.value == operand.value;
                }
                other.is_use()
                    && !other.is_late()
                    && (operand.is_late() || operand.tie() == Some(number))
            };
            operand.tie().is_none_or(|input| place.is_some() && places[input] == place)
                && !(is_exposed && place.is_some_and(|reg| clobbers.contains(reg)))
                && sharers.all(may_share)
        });
        if !is_legal {
            return;
        }
        let set = |is_def: bool, in_reg: bool| {
            let chosen = all()
                .map(|it| it.1)
                .filter(|it| it.0.is_def() == is_def && it.1.is_some() == in_reg);
            chosen.fold(0, |set, it| set | bit(it.0.value))
        };
        let written: RegSet = all().filter(|it| it.1.0.is_def()).filter_map(|it| it.1.1).collect();
        let intact = all()
            .map(|it| it.1)
            .filter(|it| it.1.is_some_and(|reg| !(written | clobbers).contains(reg)));
        let intact = intact.fold(0, |set, it| set | bit(it.0.value));
        let idle = (self.registers - clobbers - places.iter().flatten().copied().collect()).len();
        let slot_price = |it: (usize, (&regcolor_core::ir::Operand, _))| {
            if it.1.0.is_def() { PRICES.store } else { PRICES.load }
        };
        let price: f64 = all().filter(|it| it.1.1.is_none()).map(slot_price).sum();
        for kept in subsets(staying).filter(|kept| (kept & !intact).count_ones() as usize <= idle) {
            let outcome = (
                set(false, true) | kept,
                set(false, false),
                kept | set(true, true),
                set(true, false),
            );
            outcomes.entry(outcome).and_modify(|least| *least = least.min(price)).or_insert(price);
        }
    }
}
