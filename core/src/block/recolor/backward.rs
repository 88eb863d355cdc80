//! Finding the webs of a walk, in one backward pass over its blocks and edges.

use std::ops::Range;

use smallvec::SmallVec;

use super::live::Live;
use super::webs::{End, Holder, Link, LinkedGap, Web, Webs, slice};
use crate::allocation::Point;
use crate::analysis::Context;
use crate::block::walk::Walk;
use crate::emit::record::{GapIndex, Place, Record, Transfer};
use crate::emit::{Resident, edge_weight, weight};
use crate::index::IdVec;
use crate::ir::{Block, Edge, Function, Value};
use crate::machine::{Machine, Reg, RegSet};

/// The buffers of the pass.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    /// What is live where each block begins, in [`Webs::holders`].
    starts: IdVec<Block, Option<Range<u32>>>,
    is_frameless: IdVec<Block, bool>,
    /// The registers that become live at the end of the current block.
    arriving: Vec<Holder>,
}

pub(super) struct Pass<'a> {
    cx: &'a Context<'a>,
    pub(super) function: &'a Function,
    pub(super) machine: &'a Machine,
    walk: &'a Walk,
    pub(super) record: &'a Record,
    pub(super) index: &'a GapIndex,
    buffers: &'a mut Buffers,
    pub(super) live: Live<'a>,
    /// The block that was passed last, so that `live` is about its start.
    latest: Option<Block>,
    /// What a move in the current block costs.
    pub(super) weight: f32,
    /// The registers that a web which begins in that block may move to.
    usable: RegSet,
    /// The fixed inputs of the instruction that was passed last.
    pub(super) fixed_uses: SmallVec<[(Reg, Value); 8]>,
}

/// The lists of `walk`'s record must be sorted, and `index` must be of that record.
pub(super) fn find_webs(
    cx: &Context<'_>,
    walk: &Walk,
    index: &GapIndex,
    buffers: &mut Buffers,
    webs: &mut Webs,
) {
    let (function, record) = (cx.function(), &walk.placer.record);
    webs.reset(function);
    buffers.starts.reset(None, function.blocks().len());
    super::frameless::find(cx, &walk.boundaries, &mut buffers.is_frameless);
    let mut pass = Pass {
        cx,
        function,
        machine: cx.machine(),
        walk,
        record,
        index,
        buffers,
        live: Live::new(webs),
        latest: None,
        weight: 0.0,
        usable: RegSet::EMPTY,
        fixed_uses: SmallVec::new(),
    };
    for &block in cx.order().blocks().iter().rev() {
        if !pass.is_part_of_edge(block) {
            pass.block(block);
        }
    }
    for reg in pass.live.regs() {
        pass.live.close(reg);
    }

    // A store at a definition is not in the record.
    for &value in &record.always_stored {
        let Some(inst) = record.definitions[value].and_then(|it| it.inst) else { continue };
        let results =
            function.operands(inst).iter().zip(&webs.of_operands[function.operand_span(inst)]);
        for (_, &web) in results.filter(|it| it.0.value == value && *it.1 != Web::NONE) {
            webs.allowed[web] &= cx.machine().spillable();
        }
    }
    webs.settle();
}

impl Pass<'_> {
    /// Whether `block` only splits an edge, and has no code before its own edge's.
    #[inline]
    fn is_part_of_edge(&self, block: Block) -> bool {
        let (function, index, record) = (self.function, self.index, self.record);
        function.only_splits_edge(block)
            && self.walk.boundaries.is_inherited(block)
            && index.on(record, function.edges_in(block)[0]).is_empty()
            && index.entering(record, block).is_empty()
            && index.before(record, function.last_inst(block)).is_empty()
    }

    fn block(&mut self, block: Block) {
        let is_frameless = self.buffers.is_frameless[block];
        let saved = self.machine.callee_saved();
        let off_limits = if is_frameless { self.machine.overlapping(saved) } else { RegSet::EMPTY };
        self.usable =
            self.function.allocatable() - self.walk.placer.file.unused_callee_saved() - off_limits;
        self.weight = weight(self.cx.frequency().block(block));
        self.leave(block);
        if is_frameless {
            self.live.forbid(off_limits, &[]);
        }
        self.insts(block);
        self.enter(block);
        self.latest = Some(block);
    }

    /// Passes the parameters of `block`, and the code at its start that belongs to its edges.
    fn enter(&mut self, block: Block) {
        let (function, record) = (self.function, self.record);
        for &param in function.params(block) {
            let Some(definition) = record.definitions[param] else { continue };
            let is_read = self.live.contains(definition.reg)
                || record.always_stored.binary_search(&param).is_ok();
            let web = is_read.then(|| self.read(definition.reg, param));
            if let Some(web) = web {
                self.live.webs.allowed[web] &= self.machine.spillable();
            }
            self.live.webs.of_params.push((param, web));
        }
        // The work of a lone edge that cannot be split is done here, with its source's registers.
        if let &[edge] = function.edges_in(block)
            && !function.is_splittable(edge)
        {
            for definition in
                undefined_params(function, edge).filter_map(|it| record.definitions[it])
            {
                if self.live.contains(definition.reg) {
                    self.live.close(definition.reg);
                }
            }
        }
        let transfers = self.index.entering(record, block);
        if !transfers.is_empty() {
            self.gap(Point::Before(function.first_inst(block)), block, true, transfers, &[]);
        }

        // A back edge has been passed already, and took every register of the entry to be live.
        for index in self.buffers.starts[block].clone().unwrap_or_default() {
            let Holder { reg, web, value } = self.live.webs.holders[index as usize];
            match self.live.contains(reg) {
                true => self.live.webs.join(web, self.live.segment(reg).web),
                false => self.live.open(reg, web, value),
            }
        }
        self.buffers.starts[block] = Some(self.live.list());
    }

    /// Makes live what the edges out of `block` need. A segment goes on from the block that was
    /// passed before where it can, which makes far fewer of them.
    fn leave(&mut self, block: Block) {
        let function = self.function;
        let mut exit = Exit { unclaimed: self.live.regs(), arriving: RegSet::EMPTY };
        self.buffers.arriving.clear();
        for mut edge in function.edges_out(block) {
            while let Some(next) = function
                .past_edge_split(edge)
                .filter(|_| self.is_part_of_edge(function.target(edge)))
            {
                edge = next;
            }
            let (target, transfers) = (function.target(edge), self.index.on(self.record, edge));
            let is_bare = transfers.is_empty() && function.params(target).is_empty();
            if is_bare
                && self.latest == Some(target)
                && exit.arriving.is_empty()
                && exit.unclaimed == self.live.regs()
            {
                exit.unclaimed = RegSet::EMPTY;
            } else {
                self.edge(edge, block, transfers, &mut exit);
            }
        }
        for reg in exit.unclaimed {
            self.live.close(reg);
        }
        for index in 0..self.buffers.arriving.len() {
            let Holder { reg, web, value } = self.buffers.arriving[index];
            self.live.open(reg, web, value);
        }
    }

    fn edge(&mut self, edge: Edge, source: Block, transfers: &[Transfer], exit: &mut Exit) {
        let (function, target) = (self.function, self.function.target(edge));
        let start = self.start(target);
        let mut ending: RegSet = transfers.iter().filter_map(|it| it.to.reg()).collect();
        let mut bound = RegSet::EMPTY;
        if !function.params(target).is_empty() {
            for holder in slice(&self.live.webs.holders, &start) {
                // A parameter with no argument takes whatever is in its register.
                match function.params(target).iter().position(|&it| it == holder.value) {
                    Some(index) if function.args(edge)[index] == Value::UNDEFINED => {
                        ending.insert(holder.reg)
                    }
                    Some(_) => bound.insert(holder.reg),
                    None => {}
                }
            }
        }
        for index in start.clone() {
            let mut holder = self.live.webs.holders[index as usize];
            if ending.contains(holder.reg) {
                continue;
            }
            if bound.contains(holder.reg) {
                let mut residents = self.walk.boundaries.exit(source).unwrap_or_default().iter();
                holder.value = residents
                    .find(|it| it.reg == holder.reg)
                    .map_or(Value::UNDEFINED, |it| it.value);
            }
            match self.claimed(holder.reg, exit) {
                Some(web) => self.live.webs.join(web, holder.web),
                None => self.claim(holder, exit),
            }
        }

        let first = self.live.webs.links.len();
        for &Transfer { value, from, to, stored } in transfers {
            let to = match to {
                Place::Reg(reg) => {
                    match slice(&self.live.webs.holders, &start).iter().find(|it| it.reg == reg) {
                        Some(holder) => End::Web(holder.web),
                        None => continue,
                    }
                }
                Place::Nowhere => continue,
                slot => End::Given(slot),
            };
            let from = from.reg().map_or(End::Given(from), |reg| {
                End::Web(self.claimed(reg, exit).unwrap_or_else(|| {
                    let web = self.add(reg, value);
                    self.claim(Holder { reg, web, value }, exit);
                    web
                }))
            });
            self.live.webs.links.push(Link { value, from, to, stored });
        }
        if self.live.webs.links.len() > first {
            self.add_gap(Point::Edge(edge), target, true, first, start, edge_weight(self.cx, edge));
        }
    }

    /// The web that an earlier edge of the block needs in `reg`.
    #[inline]
    fn claimed(&self, reg: Reg, exit: &Exit) -> Option<Web> {
        match exit.arriving.contains(reg) {
            true => self.buffers.arriving.iter().find(|it| it.reg == reg).map(|it| it.web),
            false => (self.live.contains(reg) && !exit.unclaimed.contains(reg))
                .then(|| self.live.segment(reg).web),
        }
    }

    #[inline]
    fn claim(&mut self, holder @ Holder { reg, web, value }: Holder, exit: &mut Exit) {
        let goes_on = || (self.live.segment(reg).web, self.live.segment(reg).value) == (web, value);
        if exit.unclaimed.contains(reg) && goes_on() {
            exit.unclaimed.remove(reg);
        } else {
            exit.arriving.insert(reg);
            self.buffers.arriving.push(holder);
        }
    }

    /// What is live where `block` begins. If the pass has not been there, all that is in registers.
    #[inline]
    fn start(&mut self, block: Block) -> Range<u32> {
        if let Some(start) = self.buffers.starts[block].clone() {
            return start;
        }
        let (first, shared) =
            (self.live.webs.holders.len() as u32, self.walk.shared.residents(self.cx, block));
        for &Resident { value, reg, .. } in
            shared.as_deref().unwrap_or(self.walk.boundaries.entry(block))
        {
            let web = self.add(reg, value);
            self.live.webs.holders.push(Holder { reg, web, value });
        }
        self.buffers.starts[block].insert(first..self.live.webs.holders.len() as u32).clone()
    }

    /// Makes a gap of the links from number `first` on.
    pub(super) fn add_gap(
        &mut self,
        at: Point,
        block: Block,
        is_entry: bool,
        first: usize,
        held: Range<u32>,
        weight: f32,
    ) {
        let webs = &mut *self.live.webs;
        for index in first..webs.links.len() {
            match webs.links[index] {
                Link { value, from: End::Given(Place::Nowhere), to: End::Web(web), .. } => {
                    let inst = self.record.definitions[value].and_then(|it| it.inst);
                    let result = inst.map(|inst| self.function.operands(inst)[0]);
                    webs.allowed[web] &=
                        result.map_or(RegSet::EMPTY, |it| self.function.allowed(it));
                }
                Link { from: End::Web(web), to: End::Given(slot), .. }
                | Link { from: End::Given(slot), to: End::Web(web), .. }
                    if slot.reg().is_none() =>
                {
                    webs.allowed[web] &= self.machine.spillable();
                }
                Link { from, to, .. } => webs.add_affinity([from, to], weight),
            }
        }
        webs.gaps.push(LinkedGap {
            at,
            block,
            is_entry,
            links: first as u32..webs.links.len() as u32,
            held,
        });
    }

    /// The web in `reg`, which is a new one unless the register is live.
    #[inline(always)]
    pub(super) fn read(&mut self, reg: Reg, value: Value) -> Web {
        if self.live.contains(reg) {
            return self.live.segment(reg).web;
        }
        let web = self.add(reg, value);
        self.live.open(reg, web, value);
        web
    }

    #[inline(always)]
    pub(super) fn add(&mut self, reg: Reg, value: Value) -> Web {
        self.live.webs.add(reg, self.machine.home(self.function.class(value)) & self.usable)
    }
}

/// The end of a block, while its edges are passed.
struct Exit {
    /// The live registers whose segments no edge has asked to go on.
    unclaimed: RegSet,
    /// The registers that an edge needs a new segment in.
    arriving: RegSet,
}

fn undefined_params(function: &Function, edge: Edge) -> impl Iterator<Item = Value> {
    let pairs = function.params(function.target(edge)).iter().zip(function.args(edge));
    pairs.filter(|it| *it.1 == Value::UNDEFINED).map(|it| *it.0)
}
