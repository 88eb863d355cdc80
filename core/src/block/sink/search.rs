//! Where the loads of one value go, if it enters a join in memory.

use super::{is_load, is_store};
use crate::allocation::Point;
use crate::analysis::Context;
use crate::block::walk::Boundaries;
use crate::emit::boundary::SharedBoundaries;
use crate::emit::record::{GapIndex, Place, Record, Transfer};
use crate::emit::{edge_weight, weight};
use crate::index::IdVec;
use crate::ir::{Block, Edge, Function, Value};
use crate::machine::{Reg, RegSet};

/// A load is moved past at most this many blocks.
const MAX_DEPTH: usize = 48;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Facts {
    /// The registers that the block reads before it writes them, and those that it writes.
    traffic: Option<[RegSet; 2]>,
    /// The number of the latest search that came here.
    search: u32,
    /// In that search: the weight of the loads that are needed if the value enters in memory.
    cost: f32,
    loads_at_start: bool,
    is_changed: bool,
}

/// One value, which is to enter `join` in memory.
pub(super) struct Search<'a> {
    pub(super) cx: &'a Context<'a>,
    pub(super) function: &'a Function,
    pub(super) record: &'a mut Record,
    pub(super) boundaries: &'a mut Boundaries,
    pub(super) shared: &'a SharedBoundaries,
    pub(super) index: &'a mut GapIndex,
    pub(super) blocks: &'a mut IdVec<Block, Facts>,
    pub(super) number: u32,
    pub(super) budget: usize,
    pub(super) join: Block,
    pub(super) value: Value,
    pub(super) reg: Reg,
}

/// What becomes of the value's register on an edge.
#[derive(Clone, Copy, PartialEq)]
enum Passage {
    /// The target does not read it.
    Ends,
    /// The target expects the same value there.
    Continues,
    /// A parameter takes it over.
    Binds,
    /// The value must be in it, and the edge cannot load it.
    Blocked,
}

impl Search<'_> {
    /// Lists the loads on the edges into the join, by the value that each brings there.
    pub(super) fn list_loads(&self, loads: &mut Vec<(Value, Reg, f32)>) {
        let join = self.join;
        loads.clear();
        for &edge in self.function.edges_in(join) {
            for load in self.index.on(self.record, edge).iter().filter(|it| is_load(it)) {
                let held = load.to.reg().and_then(|reg| Some((self.holder(join, reg)?, reg)));
                loads.extend(held.map(|(value, reg)| (value, reg, edge_weight(self.cx, edge))));
            }
        }
        loads.sort_by_key(|it| it.0);
    }

    fn holder(&self, block: Block, reg: Reg) -> Option<Value> {
        self.boundaries.entry(block).iter().find(|it| it.reg == reg).map(|it| it.value)
    }

    /// What it weighs to store the value at its definition, if that can be done.
    pub(super) fn store_weight(&self) -> Option<f32> {
        self.record.definitions[self.value].map_or(Some(0.0), |it| {
            it.can_be_stored(self.function).then(|| weight(self.cx.frequency().block(it.block)))
        })
    }

    /// The least weight of loads that serves every use, if the value enters `block` in memory.
    /// Paths that meet again are counted twice, so this errs on the side of no change.
    pub(super) fn cost(&mut self, block: Block, depth: usize) -> f32 {
        // A back edge comes here while the cost is still 0, which is right: it needs no load.
        let facts = &mut self.blocks[block];
        if std::mem::replace(&mut facts.search, self.number) == self.number {
            return facts.cost;
        }
        (facts.cost, facts.is_changed) = (0.0, false);
        let here = weight(self.cx.frequency().block(block));
        let [read, written] = self.traffic(block);
        let mut later = 0.0;
        if read.contains(self.reg) || depth == MAX_DEPTH || self.budget == 0 {
            later = f32::INFINITY;
        } else if !written.contains(self.reg) {
            self.budget = self.budget.saturating_sub(self.function.edges_out(block).len());
            for edge in self.function.edges_out(block) {
                later += self.cost_on(edge, depth).0;
                if later >= here {
                    break;
                }
            }
        }
        let facts = &mut self.blocks[block];
        (facts.cost, facts.loads_at_start) = (later.min(here), later >= here);
        facts.cost
    }

    /// The same from `edge` on, and whether the edge itself then loads the register.
    fn cost_on(&mut self, edge: Edge, depth: usize) -> (f32, bool) {
        let (target, here) = (self.function.target(edge), edge_weight(self.cx, edge));
        // A move from the register becomes a load.
        let is_moved = self.index.on(self.record, edge).iter().any(|it| self.reads(it));
        let moves = if is_moved { here / 2.0 } else { 0.0 };
        match self.passage(edge) {
            Passage::Ends => (moves, false),
            Passage::Blocked => (f32::INFINITY, false),
            Passage::Binds => (moves + here, true),
            Passage::Continues => {
                let beyond = self.cost(target, depth + 1);
                let loads = here < beyond && self.function.is_splittable(edge);
                (moves + if loads { here } else { beyond }, loads)
            }
        }
    }

    fn reads(&self, transfer: &Transfer) -> bool {
        transfer.from == Place::Reg(self.reg) && !is_store(transfer)
    }

    fn passage(&self, edge: Edge) -> Passage {
        let (target, transfers) = (self.function.target(edge), self.index.on(self.record, edge));
        if self.boundaries.is_inherited(target) {
            return match self.cx.liveness().is_live_in(target, self.value) {
                true => Passage::Continues,
                false => Passage::Ends,
            };
        }
        if !self.function.is_splittable(edge)
            || self.shared.is_target(target)
            || transfers.iter().any(|it| self.reads(it) && it.to.reg().is_none())
        {
            return Passage::Blocked;
        }
        match self.holder(target, self.reg) {
            _ if transfers.iter().any(|it| it.to == Place::Reg(self.reg)) => Passage::Ends,
            None => Passage::Ends,
            Some(_) if target == self.join => Passage::Ends,
            Some(value) if !self.function.params(target).contains(&value) => Passage::Continues,
            Some(param) if self.function.bindings(edge).any(|it| it == (param, self.value)) => {
                Passage::Binds
            }
            Some(_) => Passage::Ends,
        }
    }

    /// Carries out what [`Self::cost`] has chosen.
    pub(super) fn enter_in_memory(&mut self, block: Block) {
        if std::mem::replace(&mut self.blocks[block].is_changed, true) {
            return;
        }
        let (function, load) = (self.function, self.load());
        for &edge in function.edges_in(block) {
            for transfer in
                self.index.on_mut(self.record, edge).iter_mut().filter(|it| it.to == load.to)
            {
                transfer.cancel();
            }
        }
        if self.blocks[block].loads_at_start {
            self.index.add(
                self.record,
                Point::Before(function.first_inst(block)),
                block,
                self.held(block),
                load,
            );
            self.blocks[block].traffic = None;
        } else if !self.traffic(block)[1].contains(self.reg) {
            for edge in function.edges_out(block) {
                let (target, passage, (_, loads)) =
                    (function.target(edge), self.passage(edge), self.cost_on(edge, 0));
                for transfer in self.index.on_mut(self.record, edge) {
                    if transfer.from == load.to && !is_store(transfer) {
                        transfer.from = load.from;
                    }
                }
                if loads && !(passage == Passage::Continues && self.blocks[target].is_changed) {
                    self.index.add(self.record, Point::Edge(edge), target, self.held(target), load);
                } else if passage == Passage::Continues {
                    self.enter_in_memory(target);
                }
            }
        }
        self.boundaries.remove_from_entry(block, self.reg);
    }

    fn load(&self) -> Transfer {
        Transfer {
            value: self.value,
            from: Place::Home(self.value),
            to: Place::Reg(self.reg),
            stored: false,
        }
    }

    /// The registers that may hold something where `block` begins.
    pub(super) fn held(&self, block: Block) -> RegSet {
        let residents = match self.boundaries.is_inherited(block) {
            true => self.boundaries.exit(self.function.source(self.function.edges_in(block)[0])),
            false => Some(self.boundaries.entry(block)),
        };
        residents.unwrap_or_default().iter().map(|it| it.reg).collect()
    }

    fn traffic(&mut self, block: Block) -> [RegSet; 2] {
        let (function, machine, record) = (self.function, self.cx.machine(), &*self.record);
        *self.blocks[block].traffic.get_or_insert_with(|| {
            let [mut read, mut written] = [RegSet::EMPTY; 2];
            written |=
                self.index.entering(record, block).iter().filter_map(|it| it.to.reg()).collect();
            for inst in function.block_insts(block) {
                let transfers = self.index.before(record, inst);
                if !transfers.is_empty() {
                    read |= transfers
                        .iter()
                        .filter(|it| !is_store(it))
                        .filter_map(|it| it.from.reg())
                        .collect::<RegSet>()
                        - written;
                    written |= machine
                        .overlapping(transfers.iter().filter_map(|it| it.to.reg()).collect());
                }
                let placed = || {
                    function
                        .operands(inst)
                        .iter()
                        .zip(&record.operands[function.operand_span(inst)])
                };
                for reg in placed().filter(|it| it.0.is_use()).filter_map(|it| *it.1) {
                    if !written.contains(reg) {
                        read.insert(reg);
                    }
                }
                for reg in placed().filter(|it| it.0.is_def()).filter_map(|it| *it.1) {
                    written |= machine.aliases(reg);
                }
                if function.has_clobbers(inst) {
                    written |= function.clobbers(inst);
                }
            }
            [read, written]
        })
    }
}
