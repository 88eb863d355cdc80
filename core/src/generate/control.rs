//! Random control flow.

use std::sync::Arc;

use super::{Dice, Feature};
use crate::analysis::Context;
use crate::index::{Id, IdVec};
use crate::ir::{Block, FunctionBuilder};
use crate::machine::Machine;

/// How far a branch reaches, in blocks. It keeps large functions as local as real ones.
const REACH: usize = 6;

pub(super) struct Skeleton {
    pub(super) successors: IdVec<Block, Vec<Block>>,
    /// Each reachable block's immediate dominator, which has a lower number.
    pub(super) dominator: IdVec<Block, Option<Block>>,
    pub(super) predecessors: IdVec<Block, usize>,
}

pub(super) fn generate(dice: &mut Dice<'_>, machine: &Arc<Machine>) -> Option<Skeleton> {
    let count = 1 + dice.knobs.size / 6;
    // A tree first, so that every block is reachable, and then forward edges.
    let mut successors: Vec<Vec<usize>> = vec![Vec::new(); count];
    for block in 1..count {
        let back = if successors[block - 1].is_empty() && dice.chance(0.6) {
            0
        } else {
            dice.below(block.min(REACH))
        };
        successors[block - 1 - back].push(block);
    }
    for (block, targets) in successors.iter_mut().enumerate().take(count - 1) {
        while dice.chance(if targets.is_empty() { 0.95 } else { 0.25 }) {
            targets.push(block + 1 + dice.below(REACH.min(count - 1 - block)));
        }
    }
    // An edge back to a dominator closes a natural loop, and any other may not.
    let acyclic = Skeleton::new(&successors, machine)?;
    let lowest = usize::from(!dice.has(Feature::OddBlocks));
    for (block, targets) in successors.iter_mut().enumerate() {
        let above =
            std::iter::successors(Some(Block::new(block)), |&above| acyclic.dominator[above]);
        let header = match dice.chance(dice.knobs.irreducible) {
            true => Some(block - dice.below(block.min(REACH))),
            false => dice.pick(above.take(REACH / 2).map(Id::index)),
        };
        if let Some(header) = header.filter(|&header| {
            header >= lowest && block + 1 < count && dice.chance(dice.knobs.loops)
        }) {
            let position = dice.below(targets.len() + 1);
            targets.insert(position, header);
        }
    }
    while dice.maybe(Feature::OddBlocks, 0.5) {
        let target = dice.below(successors.len() + 1);
        successors.push(vec![target]);
    }
    if !dice.has(Feature::CriticalEdges) {
        split_critical_edges(&mut successors);
    }
    Skeleton::new(&successors, machine)
}

fn split_critical_edges(successors: &mut Vec<Vec<usize>>) {
    let mut predecessors = vec![0; successors.len()];
    for &target in successors.iter().flatten() {
        predecessors[target] += 1;
    }
    for block in 0..successors.len() {
        for number in 0..successors[block].len() {
            let target = successors[block][number];
            if successors[block].len() > 1 && predecessors[target] > 1 {
                successors[block][number] = successors.len();
                successors.push(vec![target]);
            }
        }
    }
}

impl Skeleton {
    fn new(successors: &[Vec<usize>], machine: &Arc<Machine>) -> Option<Self> {
        let successors: IdVec<Block, Vec<Block>> =
            successors.iter().map(|list| list.iter().copied().map(Block::new).collect()).collect();
        let mut builder = FunctionBuilder::new("", machine.clone());
        for targets in &*successors {
            builder.block(&[]);
            builder.inst(&[]);
            for &target in targets.iter() {
                builder.edge(target, &[]);
            }
        }
        let function = builder.finish().ok()?;
        let cx = Context::new(&function);
        let dominator = function.blocks().map(|block| cx.dominators().parent(block)).collect();
        let predecessors = function.blocks().map(|block| function.edges_in(block).len()).collect();
        Some(Self { successors, dominator, predecessors })
    }
}
