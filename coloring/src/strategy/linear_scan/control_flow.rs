//! What linear scan does about the difference between the linear order and the control flow.
//!
//! The block before this one in the order need not be its predecessor. If the scan went on with
//! that block's registers, a spill on one arm of a branch would hold on all later arms, and the edges
//! would have to move the rest. So at the start of a block the active intervals are made those that
//! its likeliest predecessor ended with. And in a loop, the next use may be in the next iteration.

use std::ops::Range;

use regcolor_core::analysis::{Context, LiveRange, Loop, Position};
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Block, Edge, Value};
use regcolor_core::machine::{Reg, RegSet};

use super::Scan;

/// At a join, a value keeps its register if it has one on this share of the entries.
const PRESENT: f32 = 0.6;
/// From this share on, the loads on the other entries do not matter.
const ALWAYS: f32 = 0.95;
/// How many instructions further off a use is for each loop that must be left to reach it.
const LOOP_EXIT: usize = 1 << 20;

#[derive(Default)]
pub(super) struct ControlFlow {
    /// The active intervals at the end of each block that has been scanned.
    exits: IdVec<Block, Option<Range<u32>>>,
    residents: Vec<(Value, Reg)>,
    /// For each loop: where it ends, and the registers of its header's parameters.
    loops: IdVec<Loop, (Position, RegSet)>,
    /// Those registers for the innermost loop around the present position.
    pub(super) loop_params: RegSet,
    /// For a parameter: the register of its argument on the edge that was followed.
    arrival: IdVec<Value, Option<Reg>>,
    /// While a join is entered: on which share of the entries each value is in a register.
    presence: IdVec<Value, f32>,
}

impl ControlFlow {
    pub(super) fn reset(&mut self, cx: &Context<'_>) {
        let (function, loops) = (cx.function(), cx.loops());
        self.exits.reset(None, function.blocks().len());
        self.residents.clear();
        self.arrival.reset(None, function.values().len());
        self.presence.reset(0.0, function.values().len());
        self.loops.reset(Default::default(), loops.all().len());
        if loops.all().len() == 0 {
            return;
        }
        for &block in cx.order().blocks() {
            if let Some(this) = loops.innermost(block) {
                self.loops[this].0 = cx.order().end(block);
            }
        }
        for this in loops.all() {
            if let Some(parent) = loops.parent(this) {
                self.loops[parent].0 = self.loops[parent].0.max(self.loops[this].0);
            }
        }
    }

    pub(super) fn arrival(&self, param: Value) -> Option<Reg> {
        self.arrival[param]
    }

    /// Notes that a parameter of `block` has `reg`.
    pub(super) fn note_param(&mut self, cx: &Context<'_>, block: Block, reg: Reg) {
        if let Some(this) = cx.loops().headed_by(block) {
            self.loops[this].1.insert(reg);
            self.loop_params.insert(reg);
        }
    }

    /// The indices in `residents` of what was active at the start of `edge`, if that is scanned.
    fn exit(&self, cx: &Context<'_>, edge: Edge) -> Option<Range<usize>> {
        let span = self.exits[cx.function().source(edge)].as_ref()?;
        Some(span.start as usize..span.end as usize)
    }

    /// The scanned edge into `block` whose registers it should start with.
    fn edge_to_follow(&self, cx: &Context<'_>, block: Block) -> Option<Edge> {
        let (function, order) = (cx.function(), cx.order());
        if let &[only] = function.edges_in(block) {
            return Some(only);
        }
        let scanned =
            function.edges_in(block).iter().copied().filter(|&it| self.exit(cx, it).is_some());
        let key = |edge: Edge| (cx.frequency().edge(edge), order.rank(function.source(edge)));
        // Edges that cannot be split all have the registers of the first.
        let shared = scanned.clone().filter(|&edge| !function.is_splittable(edge));
        let likeliest =
            || scanned.max_by(|&a, &b| key(a).0.total_cmp(&key(b).0).then(key(a).1.cmp(&key(b).1)));
        shared.min_by_key(|&edge| key(edge).1).or_else(likeliest)
    }

    /// Adds to `presence` for each scanned edge into `block`, or with a `sign` of 0 clears it.
    fn count_presence(&mut self, cx: &Context<'_>, block: Block, sign: f32) {
        let edges = cx.function().edges_in(block);
        // An edge that is never taken still counts for a little.
        let weight = |edge| cx.frequency().edge(edge) + f64::MIN_POSITIVE;
        let total: f64 =
            edges.iter().filter(|&&it| self.exit(cx, it).is_some()).map(|&it| weight(it)).sum();
        for &edge in edges {
            let share = (weight(edge) / total) as f32;
            for index in self.exit(cx, edge).unwrap_or_default() {
                let presence = &mut self.presence[self.residents[index].0];
                *presence = sign * (*presence + share);
            }
        }
    }
}

impl Scan<'_, '_> {
    #[inline]
    pub(super) fn enter(&mut self, block: Block) {
        let (cx, function, flow) = (self.cx, self.cx.function(), &mut self.state.flow);
        let previous = std::mem::replace(&mut self.block, block);
        flow.loop_params = cx.loops().innermost(block).map_or(RegSet::EMPTY, |it| flow.loops[it].1);
        if !self.state.follows_edges || function.only_splits_edge(block) {
            return;
        }
        let Some(edge) = flow.edge_to_follow(cx, block) else { return };
        let exit = flow.exit(cx, edge).unwrap_or_default();
        for (param, arg) in function.bindings(edge) {
            let resident = flow.residents[exit.clone()].iter().find(|it| it.0 == arg);
            flow.arrival[param] = resident.map(|it| it.1);
        }
        let is_join = function.edges_in(block).len() > 1 && cx.loops().headed_by(block).is_none();
        if is_join {
            flow.count_presence(cx, block, 1.0);
            // To load a value on the other edges is useless if a call takes its register first.
            let from = cx.order().start(block);
            for &(value, reg) in &flow.residents[exit.clone()] {
                if (PRESENT..ALWAYS).contains(&flow.presence[value])
                    && let Some(next) = cx.uses().starting_at(value, from).first()
                    && let until_use = (LiveRange { value, from, to: next.range.from })
                    && self.matrix.first_fixed(until_use, RegSet::of(reg)).is_some()
                {
                    flow.presence[value] = 0.0;
                }
            }
        }
        if is_join || function.source(edge) != previous {
            self.restore(exit, if is_join { PRESENT } else { 0.0 });
        }
        if is_join {
            self.state.flow.count_presence(cx, block, 0.0);
        }
    }

    /// Makes the residents of `exit` the active intervals, if their presence is at least `least`.
    fn restore(&mut self, exit: Range<usize>, least: f32) {
        let start = self.cx.order().start(self.block);
        let (sets, flow) = (&mut self.state.sets, &self.state.flow);
        sets.advance(start);
        let mut kept = RegSet::EMPTY;
        for &(value, reg) in &flow.residents[exit.clone()] {
            if sets.active().contains(reg)
                && sets.holder(reg) == value
                && flow.presence[value] >= least
            {
                kept.insert(reg);
            }
        }
        for reg in sets.active() - kept {
            let value = self.state.sets.holder(reg);
            self.state.sets.split(value, start);
            self.reload_after(value, start.previous());
        }
        self.state.sets.advance(start);
        for index in exit {
            let (value, reg) = self.state.flow.residents[index];
            if kept.contains(reg)
                || self.state.flow.presence[value] < least
                || !self.cx.liveness().is_live_in(self.block, value)
            {
                continue;
            }
            let current = self.current(value, start, true);
            if let Some((reg, until)) = self.longest_free(&current, RegSet::of(reg))
                && until > start.early()
            {
                self.state.resumes_at[value] = Position::END;
                self.assign(&current, reg, until);
            }
        }
    }

    /// Notes the active intervals at the end of `block`.
    #[inline]
    pub(super) fn leave(&mut self, block: Block) {
        let (function, sets, flow) =
            (self.cx.function(), &mut self.state.sets, &mut self.state.flow);
        if !self.state.follows_edges || function.edges_out(block).len() == 0 {
            return;
        }
        // A block that only splits an edge changes nothing.
        if function.only_splits_edge(block) {
            flow.exits[block] = flow.exits[function.source(function.edges_in(block)[0])].clone();
            return;
        }
        sets.advance(self.cx.order().end(block).previous());
        let first = flow.residents.len() as u32;
        flow.residents.extend(sets.active().into_iter().map(|reg| (sets.holder(reg), reg)));
        flow.exits[block] = Some(first..flow.residents.len() as u32);
    }

    /// Where the active interval of `value` is next used. `now` if it must keep its register now.
    pub(super) fn next_use(&self, value: Value, now: Position) -> Position {
        let (function, order, loops, uses) =
            (self.cx.function(), self.cx.order(), self.cx.loops(), self.cx.uses());
        let mut next = Position::END;
        for it in uses.starting_at(value, now).iter().filter(|it| it.range.to > now) {
            if it.range.from > now {
                next = next.min(it.range.from);
                break;
            }
            if it.needs_register {
                return now;
            }
            next = now.next();
        }
        // To be an argument is a use at the end of the block.
        for &edge in uses.edges(value) {
            let end = order.end(function.source(edge));
            if now < end && end < next && function.args(edge).contains(&value) {
                next = end;
            }
        }
        let (mut around, mut exits) = (loops.innermost(self.block), 0);
        while let Some(this) = around.filter(|&this| next > self.state.flow.loops[this].0) {
            let (start, end) = (order.start(loops.header(this)), self.state.flow.loops[this].0);
            if self.cx.live_ranges().of(value)[0].from < start
                && let Some(first) =
                    uses.starting_at(value, start).first().filter(|it| it.range.from < end)
            {
                next = end.skip(first.range.from.instruction() - start.instruction());
                break;
            }
            (around, exits) = (loops.parent(this), exits + 1);
        }
        if next == Position::END || exits == 0 {
            next
        } else {
            next.skip(LOOP_EXIT * usize::min(exits, 64))
        }
    }
}
