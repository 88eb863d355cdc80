//! One boundary for edges that cannot be split.
//!
//! Where such an edge enters a join, nothing can be mended between its source and its target. So
//! all of those edges that share a source or a target form a group with one boundary. The first
//! source that the walk reaches chooses it, and every source is held to it by extra operands on
//! its terminator. What has no register in the boundary crosses in a slot: a parameter in
//! [its transit slot](super::transit), since its old value may still be live along another edge.

use std::sync::Arc;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::transit::Classes;
use super::{RegisterFile, Resident, search};
use crate::analysis::Context;
use crate::index::{Id, IdVec};
use crate::ir::{Block, Constraint, Edge, Function, Operand, Value};
use crate::machine::{Reg, RegSet};

/// Something that crosses a boundary. A parameter's new value and its old one are two things.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Item {
    LiveIn(Value),
    /// The class of parameters with this leader.
    Param(Value),
}

#[derive(Debug, Default)]
struct Group {
    classes: Arc<Classes>,
    sources: Vec<Block>,
    targets: Vec<Block>,
    regs: FxHashMap<Item, Reg>,
    is_chosen: bool,
}

/// A terminator, with what holds it to its boundary.
#[derive(Debug, Default)]
pub(crate) struct Held {
    pub(crate) operands: Vec<Operand>,
    /// The classes of parameters that cross in a slot: each leader, with its argument.
    pub(crate) transits: Vec<(Value, Value)>,
}

/// The terminators of these edges' sources, this block among them, cannot agree on a boundary.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NoBoundary(pub(crate) Block);

#[derive(Debug, Default)]
pub(crate) struct SharedBoundaries {
    pub(crate) classes: Arc<Classes>,
    groups: Vec<Group>,
    /// For each block, the group that it is a source of, and the one that it is a target of.
    membership: IdVec<Block, [Option<usize>; 2]>,
}

const SOURCE: usize = 0;
const TARGET: usize = 1;

pub(super) fn is_shared(function: &Function, edge: Edge) -> bool {
    !function.is_splittable(edge) && function.edges_in(function.target(edge)).len() > 1
}

impl SharedBoundaries {
    /// Forms the groups, and gives registers to what their terminators define.
    pub(crate) fn new(cx: &Context<'_>) -> Result<Self, NoBoundary> {
        let function = cx.function();
        if !function.has_unsplittable_edges() {
            return Ok(Self::default());
        }
        let ends = |edge| [(function.source(edge), SOURCE), (function.target(edge), TARGET)];
        let node = |(block, side): (Block, usize)| 2 * block.index() + side;
        let shared = || function.edges().filter(|&edge| is_shared(function, edge));
        let mut parts = UnionFind::new(2 * function.blocks().len());
        for [source, target] in shared().map(ends) {
            parts.union(node(source), node(target));
        }
        let mut this = Self {
            classes: Classes::new(cx).into(),
            groups: Vec::new(),
            membership: IdVec::filled([None; 2], function.blocks().len()),
        };
        let mut numbers = FxHashMap::default();
        for (block, side) in shared().flat_map(ends) {
            let number = *numbers.entry(parts.find(node((block, side)))).or_insert_with(|| {
                this.groups.push(Group { classes: this.classes.clone(), ..Group::default() });
                this.groups.len() - 1
            });
            if this.membership[block][side].replace(number).is_none() {
                let group = &mut this.groups[number];
                [&mut group.sources, &mut group.targets][side].push(block);
            }
        }
        this.groups.iter_mut().try_for_each(|group| group.place_results(cx))?;
        Ok(this)
    }

    /// Whether `block` is a source of a group.
    #[inline]
    pub(crate) fn is_source(&self, block: Block) -> bool {
        self.membership.get(block.index()).is_some_and(|groups| groups[SOURCE].is_some())
    }

    /// Whether `block` is a target of a group.
    #[inline]
    pub(crate) fn is_target(&self, block: Block) -> bool {
        self.membership.get(block.index()).is_some_and(|groups| groups[TARGET].is_some())
    }

    /// The terminator of `block` as it must be placed, if the block is a source of a group.
    #[inline]
    pub(crate) fn hold(
        &mut self,
        cx: &Context<'_>,
        block: Block,
        file: &RegisterFile,
    ) -> Option<Held> {
        let group = &mut self.groups[self.membership.get(block.index())?[SOURCE]?];
        if !std::mem::replace(&mut group.is_chosen, true) {
            let crossing = group.crossing(cx, block);
            // What one value supplies can often share its register.
            for Resident { value, reg, .. } in file.residents() {
                let supplied = crossing
                    .iter()
                    .filter(|entry| entry.1 == value && !group.regs.contains_key(&entry.0));
                let items: Vec<Item> = supplied.map(|entry| entry.0).collect();
                if !items.is_empty() && !group.try_reg(cx, &items, reg) && items.len() > 1 {
                    group.try_reg(cx, &items[..1], reg);
                }
            }
            group.load_params(cx, &crossing, file);
        }
        group.held(cx, block)
    }

    /// What the registers hold on every edge into `block`, if it is a target of a group.
    #[inline]
    pub(crate) fn residents(&self, cx: &Context<'_>, block: Block) -> Option<Vec<Resident>> {
        Some(self.groups[self.membership.get(block.index())?[TARGET]?].residents(cx, block))
    }
}

impl Group {
    /// What crosses the shared edges out of `source`, each with the value that supplies it.
    fn crossing(&self, cx: &Context<'_>, source: Block) -> Vec<(Item, Value)> {
        let (function, liveness) = (cx.function(), cx.liveness());
        let mut items = Vec::new();
        for edge in function.edges_out(source).filter(|&edge| is_shared(function, edge)) {
            items.extend(
                liveness.live_in(function.target(edge)).iter().map(|&v| (Item::LiveIn(v), v)),
            );
            let bindings = function.bindings(edge).filter(|pair| liveness.is_needed(pair.0));
            items.extend(
                bindings.map(|(param, arg)| (Item::Param(self.classes.leader(param)), arg)),
            );
        }
        items.sort_unstable();
        items.dedup();
        items
    }

    /// Nothing can store a terminator's result before it crosses, so it must cross in a register.
    fn place_results(&mut self, cx: &Context<'_>) -> Result<(), NoBoundary> {
        let function = cx.function();
        let mut results = Vec::new();
        for &source in &self.sources {
            let items = self.crossing(cx, source);
            if items.windows(2).any(|pair| pair[0].0 == pair[1].0) {
                return Err(NoBoundary(source));
            }
            for result in
                function.operands(function.last_inst(source)).iter().filter(|op| op.is_def())
            {
                let is_in_own_slot = |item| {
                    result.constraint == Constraint::Slot && item == Item::LiveIn(result.value)
                };
                let supplied = items
                    .iter()
                    .filter(|&&(item, value)| value == result.value && !is_in_own_slot(item));
                results.extend(supplied.map(|&(item, value)| (source, item, value)));
            }
        }
        for (source, item, value) in results {
            let mut order = cx.machine().order(function.class(value)).iter();
            if !self.regs.contains_key(&item) && !order.any(|&reg| self.try_reg(cx, &[item], reg)) {
                return Err(NoBoundary(source));
            }
        }
        Ok(())
    }

    /// A variable that several targets take crosses in a free register, even if this source has it in memory.
    fn load_params(&mut self, cx: &Context<'_>, crossing: &[(Item, Value)], file: &RegisterFile) {
        let (function, machine) = (cx.function(), cx.machine());
        let mut taken = machine.overlapping(file.occupied()) | file.unused_callee_saved();
        for &(item, value) in crossing {
            if matches!(item, Item::Param(leader) if self.classes.is_plural(leader))
                && !self.regs.contains_key(&item)
                && let Some(reg) = machine.pick(function.class(value), function.home(value) - taken)
            {
                taken |= machine.aliases(reg);
                self.try_reg(cx, &[item], reg);
            }
        }
    }

    /// Gives `reg` to `items` if every source and target can then still be satisfied.
    fn try_reg(&mut self, cx: &Context<'_>, items: &[Item], reg: Reg) -> bool {
        let (function, machine) = (cx.function(), cx.machine());
        self.regs.extend(items.iter().map(|&item| (item, reg)));
        let is_distinct = |&target: &Block| {
            let mut taken = RegSet::EMPTY;
            self.residents(cx, target).iter().all(|resident| {
                let is_free = !taken.contains(resident.reg);
                taken |= machine.aliases(resident.reg);
                is_free
            })
        };
        let is_solvable = |&source: &Block| {
            let clobbers = function.clobbers(function.last_inst(source));
            self.held(cx, source).is_some_and(|held| {
                search::solve(function, &held.operands, clobbers, &|_| None).is_ok()
            })
        };
        let fits = self.targets.iter().all(is_distinct) && self.sources.iter().all(is_solvable);
        if !fits {
            for item in items.iter() {
                self.regs.remove(item);
            }
        }
        fits
    }

    fn residents(&self, cx: &Context<'_>, target: Block) -> Vec<Resident> {
        let live_in =
            cx.liveness().live_in(target).iter().map(|&value| (Item::LiveIn(value), value));
        let params = cx
            .liveness()
            .live_params(cx.function(), target)
            .map(|param| (Item::Param(self.classes.leader(param)), param));
        let resident =
            |(item, value)| Some(Resident { value, reg: *self.regs.get(&item)?, stored: false });
        live_in.chain(params).filter_map(resident).collect()
    }

    /// `None` if a result of the terminator cannot be where the boundary has it.
    fn held(&self, cx: &Context<'_>, source: Block) -> Option<Held> {
        let function = cx.function();
        let inst = function.last_inst(source);
        let own = function.operands(inst);
        let mut held = Held { operands: own.to_vec(), transits: Vec::new() };
        let mut added = FxHashSet::default();
        for (item, value) in self.crossing(cx, source) {
            let result = own.iter().position(|operand| operand.is_def() && operand.value == value);
            let constraint = match (result, self.regs.get(&item), item) {
                (Some(result), Some(&reg), _) => {
                    fix_result(function, &mut held.operands, result, reg, function.clobbers(inst))?;
                    continue;
                }
                (Some(_), None, _) => continue,
                (None, Some(&reg), _) => Constraint::Fixed(reg),
                (None, None, Item::LiveIn(_)) => Constraint::Slot,
                (None, None, Item::Param(param)) => {
                    held.transits.push((param, value));
                    continue;
                }
            };
            if added.insert((value, constraint)) {
                held.operands.push(Operand::read(value, constraint).late(true));
            }
        }
        Some(held)
    }
}

/// Narrows the constraint of a result, or of the input that it is tied to, to `reg`.
fn fix_result(
    function: &Function,
    operands: &mut [Operand],
    index: usize,
    reg: Reg,
    clobbers: RegSet,
) -> Option<()> {
    let result = operands[index];
    let chooser = &mut operands[result.tie().unwrap_or(index)];
    let fixed =
        chooser.constrained(Constraint::Fixed(function.machine().part(reg, result.part())?));
    let survives = matches!(result.constraint, Constraint::Fixed(_)) || !clobbers.contains(reg);
    (survives && function.allowed(*chooser).intersects(function.allowed(fixed)))
        .then(|| *chooser = fixed)
}
