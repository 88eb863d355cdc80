//! Sinking loads from the edges into a join towards the uses that need them.
//!
//! A walk says what the registers hold at a loop header before it has seen the loop. A value that the
//! loop then evicts is loaded on every back edge, even if few iterations use it. This pass lets such
//! a value enter the join in memory, and loads it further on, where that runs less often. The value
//! keeps its register, so nothing else changes.
//! A parameter can enter in memory too. Its arguments then go to its slot, where they often are already.

mod params;
mod search;

use super::walk::Walk;
use crate::allocation::Point;
use crate::analysis::Context;
use crate::emit::record::{GapIndex, Place, Transfer};
use crate::emit::{constants, weight};
use crate::index::{Id, IdVec};
use crate::ir::{Block, Value};
use crate::machine::Reg;
use search::{Facts, Search};

/// The edges that may be looked at in all, for each edge of the function.
const BUDGET: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Sinker {
    blocks: IdVec<Block, Facts>,
    /// What the stores that the walk asks for weigh, for each value.
    stores: IdVec<Value, f32>,
    loads: Vec<(Value, Reg, f32)>,
}

impl Sinker {
    pub(super) fn run(
        &mut self,
        cx: &Context<'_>,
        walk: &mut Walk,
        index: &mut GapIndex,
        rematerializes: bool,
    ) {
        let (function, record) = (cx.function(), &mut walk.placer.record);
        let mut on_edges = record.gaps.iter().filter(|gap| matches!(gap.at, Point::Edge(_)));
        if !on_edges.any(|gap| record.transfers(gap).iter().any(is_load)) {
            return;
        }
        self.blocks.reset(Facts::default(), function.blocks().len());
        self.stores.reset(0.0, function.values().len());
        for gap in &record.gaps {
            for store in record.transfers(gap).iter().filter(|it| is_store(it)) {
                self.stores[store.value] += weight(gap.weight(cx));
            }
        }
        let constants = if rematerializes { constants(function) } else { IdVec::default() };
        let mut search = Search {
            cx,
            function,
            record,
            boundaries: &mut walk.boundaries,
            shared: &walk.shared,
            index,
            blocks: &mut self.blocks,
            number: 0,
            budget: BUDGET * function.edges().len(),
            join: Block::default(),
            value: Value::UNDEFINED,
            reg: Reg::default(),
        };
        for &join in cx.order().blocks() {
            if function.edges_in(join).len() < 2 || search.shared.is_target(join) {
                continue;
            }
            search.join = join;
            search.list_loads(&mut self.loads);
            for loads in self.loads.chunk_by(|a, b| a.0 == b.0) {
                (search.value, search.reg, search.number) =
                    (loads[0].0, loads[0].1, search.number + 1);
                let is_constant =
                    |it: Value| constants.get(it.index()).is_some_and(Option::is_some);
                let (value, is_param) =
                    (search.value, function.params(join).contains(&search.value));
                let Some(store) = search.store_weight() else { continue };
                let mut saved = loads.iter().map(|it| it.2).sum::<f32>();
                let mut passing = 0.0;
                if is_param {
                    saved += self.stores[value].min(store);
                    search.budget = search.budget.saturating_sub(function.edges_in(join).len());
                    passing = search.cost_of_passing(&self.stores, |arg| !is_constant(arg));
                } else if !is_constant(value) {
                    saved -= (store - self.stores[value]).max(0.0);
                }
                let left = if saved > passing { 0.999 * saved - search.cost(join, 0) } else { 0.0 };
                // Live ranges take time to compute, so they are asked for last.
                let can_share_slot = |arg| !is_constant(arg) && !search.interferes(arg);
                if left > passing
                    && (!is_param || left > search.cost_of_passing(&self.stores, can_share_slot))
                {
                    if is_param {
                        search.pass_in_memory();
                    }
                    search.enter_in_memory(join);
                    search.record.always_stored.push(value);
                    self.stores[value] = f32::INFINITY;
                }
            }
        }

        // These values are now in their slots from their definitions on, and their registers may hold nothing.
        // A parameter that crosses a shared boundary in a register is defined by such a store.
        for gap in &record.gaps {
            let defined = if gap.is_entry && !matches!(gap.at, Point::Edge(_)) {
                function.params(gap.block)
            } else {
                &[]
            };
            for transfer in &mut record.transfers[gap.span()] {
                if self.stores[transfer.value].is_infinite() && !defined.contains(&transfer.value) {
                    transfer.stored = true;
                    if is_store(transfer) {
                        transfer.cancel();
                    }
                }
            }
        }
    }
}

fn is_load(transfer: &Transfer) -> bool {
    transfer.from == Place::Home(transfer.value) && transfer.to.reg().is_some()
}

fn is_store(transfer: &Transfer) -> bool {
    transfer.to == Place::Home(transfer.value) && transfer.from.reg().is_some()
}
