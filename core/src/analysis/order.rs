//! A depth-first walk of the blocks, and the linear order that it gives the instructions.

use smallvec::SmallVec;

use crate::index::{Id, IdVec, Ids};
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
    /// For each reachable block: its first position, and the one past it.
    bounds: IdVec<Block, [Position; 2]>,
    /// The blocks as the walk first met them, each with its parent's index in this list.
    pub(super) pre_order: Vec<(Block, u32)>,
    has_cycles: bool,
    /// The walk's stack: a block, its index in `pre_order`, and the edges that are left.
    stack: Vec<(Block, u32, Ids<Edge>)>,
}

impl Order {
    /// Walks `function`, in the buffers of `old`.
    pub(crate) fn new(function: &Function, old: Option<Self>) -> Self {
        const ON_STACK: u32 = UNREACHED - 1;
        // A finished block from which no branch is reached, and any other.
        const ENDING: u32 = 0;
        const BRANCHING: u32 = 1;
        let (mut blocks, mut rank, mut starts, mut bounds, mut pre_order, mut stack) = old
            .map(|old| (old.blocks, old.rank, old.starts, old.bounds, old.pre_order, old.stack))
            .unwrap_or_default();
        let (entry, mut has_cycles) = (function.entry(), false);
        rank.reset(UNREACHED, function.blocks().len());
        blocks.clear();
        pre_order.clear();
        stack.push((entry, 0, function.edges_out(entry)));
        rank[entry] = ON_STACK;
        pre_order.push((entry, 0));
        while let Some((block, number, edges)) = stack.last_mut() {
            let Some(next) = edges.next().map(|edge| function.target(edge)) else {
                let mut edges = function.edges_out(*block);
                let ends = edges.len() < 2 && edges.all(|it| rank[function.target(it)] == ENDING);
                rank[*block] = if ends { ENDING } else { BRANCHING };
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
        blocks.reverse();
        let endings: SmallVec<[Block; 32]> =
            blocks.extract_if(.., |it| rank[*it] == ENDING).collect();
        blocks.extend_from_slice(&endings);
        starts.clear();
        bounds.reset([Position::END; 2], rank.len());
        starts.push(Position::default());
        for (index, &block) in blocks.iter().enumerate() {
            rank[block] = index as u32;
            bounds[block] = [starts[index], starts[index].skip(function.block_insts(block).len())];
            starts.push(bounds[block][1]);
        }
        Self { blocks, rank, starts, bounds, pre_order, has_cycles, stack }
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
        self.bounds[block][0]
    }

    /// The position just past a reachable block.
    #[inline]
    pub fn end(&self, block: Block) -> Position {
        self.bounds[block][1]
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
