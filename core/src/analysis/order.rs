//! A depth-first walk of the blocks, and the linear order that it gives the instructions.

use crate::index::{Id, IdVec};
use crate::ir::{Block, Edge, Function, Inst};

/// A moment in the linear order. Each instruction has four.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(u32);

impl Position {
    /// Later than every instruction.
    pub const END: Self = Self(!3);

    /// The first moment of the same instruction: before the moves in front of it.
    #[inline]
    #[must_use]
    pub fn gap(self) -> Self {
        Self(self.0 & !3)
    }

    /// After those moves, when early uses are read and early results written.
    #[inline]
    #[must_use]
    pub fn early(self) -> Self {
        Self(self.0 & !3 | 1)
    }

    /// When clobbers take effect, late uses are read and late results written.
    #[inline]
    #[must_use]
    pub fn late(self) -> Self {
        Self(self.0 & !3 | 2)
    }

    /// When the instruction is over.
    #[inline]
    #[must_use]
    pub fn after(self) -> Self {
        Self(self.0 | 3)
    }

    /// The following moment.
    #[inline]
    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// The moment before, or the same if it is the first.
    #[inline]
    #[must_use]
    pub fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    /// How many moments come before this one.
    #[inline]
    pub(crate) fn number(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) fn numbered(number: usize) -> Self {
        Self(number as u32)
    }

    /// The gap of the instruction `count` further on.
    #[inline]
    #[must_use]
    pub fn skip(self, count: usize) -> Self {
        Self(self.gap().0 + 4 * count as u32)
    }

    /// How many instructions come before this one.
    #[inline]
    pub fn instruction(self) -> usize {
        (self.0 / 4) as usize
    }
}

const UNREACHED: u32 = u32::MAX;

/// The reachable blocks in reverse post-order, from a walk that takes successors in order.
///
/// Blocks that lead straight out of the function are moved to the end. Little is live in them, so
/// in between they would cut a hole in every live range.
#[derive(Clone, Debug)]
pub struct Order {
    blocks: Vec<Block>,
    rank: IdVec<Block, u32>,
    /// The first position of each of `blocks`, and then the end.
    starts: Vec<Position>,
    /// The blocks as the walk first met them, each with its parent's index in this list.
    pub(super) pre_order: Vec<(Block, u32)>,
    has_cycles: bool,
}

impl Order {
    /// Walks `function`.
    pub(crate) fn new(function: &Function) -> Self {
        const ON_STACK: u32 = UNREACHED - 1;
        let (entry, count) = (function.entry(), function.blocks().len());
        let mut rank = IdVec::filled(UNREACHED, count);
        let (mut blocks, mut pre_order) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut has_cycles = false;
        let mut stack = Vec::with_capacity(count);
        stack.push((entry, 0, function.edges_out(entry)));
        rank[entry] = ON_STACK;
        pre_order.push((entry, 0));
        while let Some((block, number, edges)) = stack.last_mut() {
            let Some(next) = edges.next().map(|edge| function.target(edge)) else {
                rank[*block] = 0;
                blocks.push(*block);
                stack.pop();
                continue;
            };
            has_cycles |= rank[next] == ON_STACK;
            if rank[next] == UNREACHED {
                rank[next] = ON_STACK;
                pre_order.push((next, *number));
                stack.push((next, pre_order.len() as u32 - 1, function.edges_out(next)));
            }
        }
        let blocks = endings_last(function, blocks);
        let mut starts = Vec::with_capacity(blocks.len() + 1);
        starts.push(Position::default());
        for (index, &block) in blocks.iter().enumerate() {
            rank[block] = index as u32;
            starts.push(starts[index].skip(function.block_insts(block).len()));
        }
        Self { blocks, rank, starts, pre_order, has_cycles }
    }

    /// The reachable blocks. Each comes after its dominators.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != UNREACHED
    }

    /// The index of a reachable block in [`Self::blocks`].
    #[inline]
    pub fn rank(&self, block: Block) -> usize {
        self.rank[block] as usize
    }

    /// Whether `edge` leads from a reachable block to a later one, and so closes no cycle.
    #[inline]
    pub fn is_forward(&self, function: &Function, edge: Edge) -> bool {
        self.rank[function.source(edge)] < self.rank[function.target(edge)]
    }

    /// Whether the reachable blocks have any cycle.
    pub(crate) fn has_cycles(&self) -> bool {
        self.has_cycles
    }

    /// The first position of a reachable block.
    #[inline]
    pub fn start(&self, block: Block) -> Position {
        self.starts[self.rank(block)]
    }

    /// The position just past a reachable block.
    #[inline]
    pub fn end(&self, block: Block) -> Position {
        self.starts[self.rank(block) + 1]
    }

    /// The block in which `position` lies, by binary search.
    pub fn block_at(&self, position: Position) -> Block {
        self.blocks[self.starts.partition_point(|&start| start <= position) - 1]
    }

    /// The instruction to which `position` belongs, by binary search.
    pub fn inst_at(&self, function: &Function, position: Position) -> Inst {
        let block = self.block_at(position);
        let offset = position.instruction() - self.start(block).instruction();
        Inst::new(function.first_inst(block).index() + offset)
    }

    /// The instructions of a reachable block, each with the position of its gap.
    #[inline]
    pub fn insts(
        &self,
        function: &Function,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = (Inst, Position)> + use<> {
        let (start, first) = (self.start(block), function.first_inst(block).index());
        function.block_insts(block).map(move |inst| (inst, start.skip(inst.index() - first)))
    }
}

/// The reverse of `post_order`, with the blocks from which no branch is reached at the end.
fn endings_last(function: &Function, mut post_order: Vec<Block>) -> Vec<Block> {
    let mut is_ending = IdVec::filled(false, function.blocks().len());
    let mut blocks = Vec::with_capacity(post_order.len());
    post_order.retain(|&block| {
        let mut edges = function.edges_out(block);
        is_ending[block] = edges.len() < 2 && edges.all(|edge| is_ending[function.target(edge)]);
        blocks.extend(is_ending[block].then_some(block));
        !is_ending[block]
    });
    blocks.append(&mut post_order);
    blocks.reverse();
    blocks
}
