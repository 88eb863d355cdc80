//! Where a debugger finds each labeled value.
//!
//! In a correct allocation, a value is in every location from which some later instruction will
//! get it. So this is a backward analysis like liveness, over pairs of a value and a location: a
//! use adds its pair, a move replaces its target by its source, and a definition ends its value.

use std::collections::BTreeSet;

use regalloc2 as ra;
use regalloc2::ProgPoint;
use regcolor_core::allocation::{Action, Allocation, EditIndex, Location, Point};
use regcolor_core::index::{Id, IdVec, Lists};
use regcolor_core::ir::{Block, Function, Inst, Value};

use crate::Converted;

/// A request for the locations of `value`, from one instruction up to but not including another.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Label {
    pub(crate) value: Value,
    pub(crate) from: Inst,
    pub(crate) to: Inst,
    pub(crate) label: u32,
}

/// Of one value's locations, registers come first.
type Live = BTreeSet<(Value, Location)>;

impl Converted {
    /// For each label, disjoint ranges of instructions in order, each with the location that its
    /// value has when one of them begins. `allocation` has no edit on an edge.
    pub(crate) fn debug_locations(
        &self,
        allocation: &Allocation,
    ) -> Vec<(u32, ProgPoint, ProgPoint, ra::Allocation)> {
        if self.labels.is_empty() {
            return Vec::new();
        }
        let function = &self.function;
        let by_value = self.labels.iter().map(|&label| (label.value, label));
        let labels = Lists::group(function.values().len(), by_value);
        let analysis = Analysis::solve(function, allocation);

        let mut found = Vec::new();
        for block in function.blocks() {
            analysis.walk(block, |inst, live| {
                for &(value, location) in live {
                    let wanted = labels[value].iter().filter(|it| (it.from..it.to).contains(&inst));
                    found.extend(wanted.map(|it| (it.label, inst, location, value)));
                }
            });
        }
        found.sort_unstable();
        found.dedup_by_key(|&mut (label, inst, ..)| (label, inst));

        let mut ranges: Vec<(u32, ProgPoint, ProgPoint, ra::Allocation)> = Vec::new();
        for (label, inst, location, value) in found {
            let place = self.place(location, function.machine().slots(function.class(value)));
            let inst = ra::Inst::new(inst.index());
            let (from, to) = (ProgPoint::before(inst), ProgPoint::after(inst));
            match ranges.last_mut() {
                Some(last) if (last.0, last.2.next(), last.3) == (label, from, place) => {
                    last.2 = to
                }
                _ => ranges.push((label, from, to, place)),
            }
        }
        ranges
    }
}

struct Analysis<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    edits: EditIndex,
    live_in: IdVec<Block, Live>,
}

impl<'a> Analysis<'a> {
    fn solve(function: &'a Function, allocation: &'a Allocation) -> Self {
        let live_in = IdVec::filled(Live::new(), function.blocks().len());
        let edits = EditIndex::new(function, allocation);
        let mut this = Self { function, allocation, edits, live_in };
        let mut stale: BTreeSet<Block> = function.blocks().collect();
        while let Some(block) = stale.pop_last() {
            let live = this.walk(block, |_, _| {});
            if live != this.live_in[block] {
                this.live_in[block] = live;
                stale.extend(function.edges_in(block).iter().map(|&edge| function.source(edge)));
            }
        }
        this
    }

    /// Shows `visit` what is live where as each instruction of `block` begins, from the last to
    /// the first, and returns what is live on entry.
    fn walk(&self, block: Block, mut visit: impl FnMut(Inst, &Live)) -> Live {
        let function = self.function;
        let mut live = Live::new();
        for edge in function.edges_out(block) {
            live.extend(self.live_in[function.target(edge)].iter().map(|&(value, location)| {
                let binding = function.bindings(edge).find(|&(param, _)| param == value);
                (binding.map_or(value, |(_, arg)| arg), location)
            }));
        }
        for inst in function.block_insts(block).rev() {
            self.undo_edits(Point::After(inst), &mut live);
            let operands = function.operands(inst).iter().zip(self.allocation.of(function, inst));
            for (result, &location) in operands.clone().filter(|entry| entry.0.is_def()) {
                live.remove(&(result.value, location));
            }
            let inputs = operands.filter(|entry| entry.0.reads());
            live.extend(inputs.map(|(input, &location)| (input.value, location)));
            visit(inst, &live);
            self.undo_edits(Point::Before(inst), &mut live);
        }
        live
    }

    fn undo_edits(&self, point: Point, live: &mut Live) {
        for number in self.edits.at(point).rev() {
            if let Action::Move { from, to } = self.allocation.edits[number].action {
                let earlier = |(value, at)| (value, if at == to { from } else { at });
                *live = std::mem::take(live).into_iter().map(earlier).collect();
            }
        }
    }
}
