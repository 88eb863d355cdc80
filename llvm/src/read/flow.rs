//! The edges between blocks, and how each can be led through a new block.

use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::Block;
use rustc_hash::FxHashMap;

use super::Source;
use crate::error::{Refusal, refuse};
use crate::syntax::block_number;

/// How control gets from a block to one of its successors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// By a branch that names it, or by falling through.
    Direct,
    /// By the jump table with this index, which no other block uses.
    Table(usize),
    /// By a computed goto, or a table that several blocks share.
    Unsplittable,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub(crate) target: Block,
    pub(crate) probability: Option<f64>,
    pub(crate) route: Route,
}

#[derive(Debug)]
pub(crate) struct Flow {
    /// No two edges of a block have the same target.
    pub(crate) edges: IdVec<Block, Vec<Edge>>,
}

impl Flow {
    pub(super) fn new<'t>(source: &Source<'t>) -> Result<Self, Refusal<'t>> {
        let mut by_number = FxHashMap::default();
        for block in source.blocks.ids() {
            if by_number.insert(source.blocks[block].number, block).is_some() {
                return refuse(source.blocks[block].label, "another block has this number");
            }
        }
        let edges = source.blocks.ids().map(|block| edges(source, block, &by_number));
        let mut flow = Self { edges: edges.collect::<Result<_, _>>()? };
        flow.find_tables(source);
        Ok(flow)
    }

    /// MIR does not say which jump uses a table, but its targets usually tell.
    fn find_tables(&mut self, source: &Source<'_>) {
        let set = |mut numbers: Vec<u32>| {
            numbers.sort_unstable();
            numbers.dedup();
            numbers
        };
        let tables: Vec<Vec<u32>> =
            source.header.jump_tables().into_iter().map(|it| set(it.blocks)).collect();
        let is_indirect = |&block: &Block| {
            source.blocks[block].insts.iter().any(|it| source.opcode(it).is_indirect)
        };
        let targets = |block| {
            set(self.edges[block].iter().map(|it: &Edge| source.blocks[it.target].number).collect())
        };
        let jumps: Vec<(Block, Vec<u32>)> =
            source.blocks.ids().filter(is_indirect).map(|it| (it, targets(it))).collect();
        for (block, targets) in &jumps {
            let mut matching = (0..tables.len()).filter(|&index| tables[index] == *targets);
            let may_share = |other: &(Block, Vec<u32>)| {
                other.0 != *block && other.1.iter().all(|it| targets.binary_search(it).is_ok())
            };
            let has_label =
                |edge: &Edge| source.blocks[edge.target].label.contains("address-taken");
            let is_own = !self.edges[*block].iter().any(has_label) && !jumps.iter().any(may_share);
            let route = match (matching.next(), matching.next()) {
                (Some(index), None) if is_own => Route::Table(index),
                _ => Route::Unsplittable,
            };
            for edge in self.edges[*block].iter_mut() {
                edge.route = route;
            }
        }
    }
}

fn edges<'t>(
    source: &Source<'t>,
    block: Block,
    by_number: &FxHashMap<u32, Block>,
) -> Result<Vec<Edge>, Refusal<'t>> {
    let text = &source.blocks[block];
    let successors = text.successors.clone().unwrap_or_else(|| {
        let branches = text.insts.iter().filter(|inst| source.opcode(inst).is_terminator);
        let named = branches.flat_map(|inst| &inst.operands).filter_map(|it| block_number(it.text));
        let next = source.blocks.get(block.index() + 1).filter(|_| source.falls_through(block));
        named.chain(next.map(|next| next.number)).map(|number| (number, None)).collect()
    });
    let total: f64 = successors.iter().filter_map(|successor| successor.1).sum();
    let mut edges: Vec<Edge> = Vec::new();
    let mut positions = FxHashMap::default();
    for (number, share) in successors {
        let Some(&target) = by_number.get(&number) else {
            return refuse(text.label, format!("its successor `%bb.{number}` does not exist"));
        };
        let position = *positions.entry(target).or_insert_with(|| {
            edges.push(Edge { target, probability: None, route: Route::Direct });
            edges.len() - 1
        });
        let sum = &mut edges[position].probability;
        *sum = share.filter(|_| total > 0.0).map(|it| (sum.unwrap_or(0.0) + it / total).min(1.0));
    }
    Ok(edges)
}

impl Source<'_> {
    /// Whether control can run off the end of `block`.
    pub(crate) fn falls_through(&self, block: Block) -> bool {
        let last = self.blocks[block].insts.iter().rfind(|inst| !inst.is_debug());
        last.is_none_or(|inst| !self.opcode(inst).is_barrier)
    }
}
