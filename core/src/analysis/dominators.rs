//! Dominators, by the semi-NCA variant of Lengauer and Tarjan's algorithm.
//!
//! It has no bad case on long chains of early exits, as the iterative algorithm has.

use super::Order;
use crate::index::IdVec;
use crate::ir::{Block, Function};

/// The dominator tree of the reachable blocks.
#[derive(Clone, Debug)]
pub struct Dominators {
    parent: IdVec<Block, Option<Block>>,
    /// Each block's number in a pre-order of the tree, and the size of its subtree.
    subtree: IdVec<Block, (u32, u32)>,
}

impl Dominators {
    /// Computes the tree.
    pub(crate) fn new(function: &Function, order: &Order) -> Self {
        let (walk, count) = (&order.pre_order, function.blocks().len());
        let semi = semidominators(function, order);
        // A dominator is the nearest ancestor in the walk that is not below the semidominator.
        let mut idom: Vec<u32> = walk.iter().map(|entry| entry.1).collect();
        for node in 1..walk.len() {
            while idom[node] > semi[node] {
                idom[node] = idom[idom[node] as usize];
            }
        }

        let mut size = vec![1; walk.len()];
        for node in (1..walk.len()).rev() {
            size[idom[node] as usize] += size[node];
        }
        let mut parent = IdVec::filled(None, count);
        let mut subtree = IdVec::filled((u32::MAX, 0), count);
        subtree[function.entry()] = (0, size[0]);
        let mut next_child = vec![1; walk.len()];
        for node in 1..walk.len() {
            let (block, above) = (walk[node].0, idom[node] as usize);
            parent[block] = Some(walk[above].0);
            subtree[block] = (next_child[above], size[node]);
            next_child[node] = next_child[above] + 1;
            next_child[above] += size[node];
        }
        Self { parent, subtree }
    }

    /// The immediate dominator of `block`. The entry and unreachable blocks have none.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// Whether `block` is reachable and every path to it passes `above`, which may be itself.
    #[inline]
    pub fn dominates(&self, above: Block, block: Block) -> bool {
        let (first, size) = self.subtree[above];
        self.subtree[block].0.wrapping_sub(first) < size
    }

    /// The number of a reachable block in a pre-order of the tree.
    pub(crate) fn pre_order(&self, block: Block) -> usize {
        self.subtree[block].0 as usize
    }
}

/// For each block, by its number in the walk, the number of its semidominator.
fn semidominators(function: &Function, order: &Order) -> Vec<u32> {
    let walk = &order.pre_order;
    let mut number = IdVec::filled(None, function.blocks().len());
    for (entry, index) in walk.iter().zip(0u32..) {
        number[entry.0] = Some(index);
    }
    let mut semi: Vec<u32> = (0..walk.len() as u32).collect();
    // A forest of the finished nodes. `least[n]` is the least semidominator from `n` up to,
    // and not including, `ancestor[n]`.
    let mut ancestor: Vec<u32> = walk.iter().map(|entry| entry.1).collect();
    let mut least = semi.clone();
    let mut path = Vec::new();
    for node in (1..walk.len()).rev() {
        for &edge in function.edges_in(walk[node].0) {
            let Some(pred) = number[function.source(edge)] else { continue };
            let mut top = pred as usize;
            while top > node && ancestor[top] as usize > node {
                path.push(top);
                top = ancestor[top] as usize;
            }
            while let Some(below) = path.pop() {
                least[below] = least[below].min(least[top]);
                ancestor[below] = ancestor[top];
                top = below;
            }
            semi[node] = semi[node].min(least[pred as usize]);
        }
        least[node] = semi[node];
    }
    semi
}
