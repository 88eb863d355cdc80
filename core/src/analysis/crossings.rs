//! Live-in sets, by walking up from each use to the definitions (Appel's path exploration).
//!
//! It needs neither SSA nor natural loops, and takes time and space in proportion to its result.
//! A parameter that nothing reads does not keep its arguments alive.

use fixedbitset::FixedBitSet;

use super::Order;
use crate::index::{Id, IdVec, Lists, retain};
use crate::ir::{Block, Function, Value};

/// 64 values, each with a bit of a word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Group(pub(super) u32);

impl Id for Group {
    #[inline]
    fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// The first mention of a value in a block. No later one matters to the block's live-in set.
#[derive(Clone, Copy, Debug, Default)]
struct Mention {
    value: Value,
    /// The block's rank in the order.
    rank: u32,
    /// Whether it reads the value. If not, it defines it.
    is_read: bool,
}

/// The values that some block reads before defining them, and the blocks that they are live into.
#[derive(Clone, Debug, Default)]
pub(super) struct Crossings {
    pub(super) values: Vec<Value>,
    /// Each value's index in `values`, or `u32::MAX`.
    pub(super) number: IdVec<Value, u32>,
    /// Whether an instruction reads each value, directly or through parameters.
    pub(super) needed: IdVec<Value, bool>,
    /// The words of each block's live-in set that are not zero.
    pub(super) words: Lists<Block, (Group, u64)>,
    /// If set, the search is abandoned once the sets have more members than this.
    pub(super) limit: Option<usize>,
    buffers: Buffers,
}

#[derive(Clone, Debug, Default)]
struct Buffers {
    mentions: Vec<Mention>,
    by_group: Lists<Group, Mention>,
    /// Each parameter with an argument, and the argument's mention if it is the first in its block.
    passes: Vec<(Value, Value, Option<u32>)>,
    /// By rank, for the current group: what is live into each block, and what the block defines.
    sets: Vec<(u64, u64)>,
    pending: FixedBitSet,
    reached: Vec<usize>,
    found: Vec<(Block, (Group, u64))>,
}

impl Crossings {
    /// With `reads_all`, every parameter counts as needed.
    pub(super) fn compute(&mut self, function: &Function, order: &Order, reads_all: bool) {
        self.needed.reset(reads_all, function.values().len());
        self.find_mentions(function, order);
        self.number_values(function);
        self.explore(function, order);
        if function.is_large() {
            self.buffers = Buffers::default();
        }
    }

    fn find_mentions(&mut self, function: &Function, order: &Order) {
        let Buffers { mentions, passes, .. } = &mut self.buffers;
        let (needed, seen_in) = (&mut *self.needed, &mut self.number);
        seen_in.reset(u32::MAX, needed.len());
        passes.clear();
        // Whether a mention is the first is hard to predict. So each one is written down, and the
        // next overwrites it if it was not.
        let most = function.all_operands().len() + function.param_count();
        mentions.resize(mentions.len().max(most + 1), Mention::default());
        let (list, seen_in) = (&mut mentions[..], &mut (**seen_in)[..needed.len()]);
        let (mut count, is_ssa) = (0, function.is_known_normal());
        for (&block, rank) in order.blocks().iter().zip(0u32..) {
            let mut mention = |value: Value, is_read: bool| {
                needed[value.index()] |= is_read;
                list[count] = Mention { value, rank, is_read };
                count += usize::from(std::mem::replace(&mut seen_in[value.index()], rank) != rank);
            };
            for &param in function.params(block) {
                mention(param, false);
            }
            if is_ssa {
                // No instruction reads what it defines, so the order of its operands is no matter.
                for operand in function.block_operands(block) {
                    mention(operand.value, operand.is_use());
                }
            } else {
                for operands in function.block_insts(block).map(|inst| function.operands(inst)) {
                    for input in operands.iter().filter(|operand| operand.reads()) {
                        mention(input.value, true);
                    }
                    for result in operands.iter().filter(|operand| operand.is_def()) {
                        mention(result.value, false);
                    }
                }
            }
            for edge in function.edges_out(block) {
                for (param, arg) in function.bindings(edge) {
                    passes.push((param, arg, (seen_in[arg.index()] != rank).then_some(rank)));
                }
            }
        }
        mentions.truncate(count);
        need_arguments(&mut self.needed, passes);
        for &(param, value, rank) in passes.iter() {
            if let Some(rank) = rank.filter(|_| self.needed[param]) {
                mentions.push(Mention { value, rank, is_read: true });
            }
        }
    }

    /// Numbers the values that some block reads first, and sorts their mentions into groups.
    fn number_values(&mut self, function: &Function) {
        let Self { values, number, buffers: Buffers { mentions, by_group, .. }, .. } = self;
        number.fill(u32::MAX);
        for mention in mentions.iter() {
            number[mention.value] &= if mention.is_read { 0 } else { u32::MAX };
        }
        values.clear();
        values.extend(function.values());
        retain(values, |&value| number[value] == 0);
        for (&value, index) in values.iter().zip(0..) {
            number[value] = index;
        }
        let number = &**number;
        retain(mentions, |it| number[it.value.index()] != u32::MAX);
        let grouped = mentions.iter().map(|&it| (Group(number[it.value.index()] / 64), it));
        by_group.regroup(values.len().div_ceil(64), grouped);
    }

    /// Walks up from the reads to the definitions. A group's paths are explored at once.
    fn explore(&mut self, function: &Function, order: &Order) {
        let Buffers { by_group, sets, pending, reached, found, .. } = &mut self.buffers;
        let blocks = order.blocks();
        // Between groups, and so between functions, the sets are empty and nothing is pending.
        sets.resize(blocks.len(), (0, 0));
        pending.grow(blocks.len());
        found.clear();
        let sets = &mut sets[..];
        let mut members = 0;
        for group in by_group.ids() {
            let earlier = found.len();
            let (mut next, mut count) = (0, 0);
            let mut reach = |live: &mut u64, pending: &mut FixedBitSet, rank: usize, bits: u64| {
                if *live == 0 {
                    reached.push(rank);
                }
                *live |= bits;
                usize::from(!pending.put(rank))
            };
            for mention in &by_group[group] {
                let (rank, bit) = (mention.rank as usize, 1 << (self.number[mention.value] % 64));
                if mention.is_read {
                    count += reach(&mut sets[rank].0, pending, rank, bit);
                    next = next.max(rank);
                } else {
                    sets[rank].1 |= bit;
                }
            }
            // The latest block goes first, so that only a cycle makes one go twice.
            while count > 0 {
                next = latest_up_to(pending, next);
                pending.remove(next);
                count -= 1;
                let bits = sets[next].0;
                for &edge in function.edges_in(blocks[next]) {
                    let rank = order.rank(function.source(edge));
                    // An unreachable block has no rank.
                    if let Some((live, defined)) = sets.get_mut(rank)
                        && let new @ 1.. = bits & !*defined & !*live
                    {
                        count += reach(live, pending, rank, new);
                        next = next.max(rank);
                    }
                }
            }
            for rank in reached.drain(..) {
                found.push((blocks[rank], (group, std::mem::take(&mut sets[rank].0))));
            }
            for mention in &by_group[group] {
                sets[mention.rank as usize].1 = 0;
            }
            if let Some(limit) = self.limit {
                members +=
                    found[earlier..].iter().map(|it| it.1.1.count_ones() as usize).sum::<usize>();
                if members > limit {
                    break;
                }
            }
        }
        self.words.regroup(function.blocks().len(), found.iter().copied());
    }
}

/// The highest member of `set`, which has one and none above `limit`.
#[inline]
fn latest_up_to(set: &FixedBitSet, limit: usize) -> usize {
    let (words, width) = (set.as_slice(), usize::BITS as usize);
    let index = words[..=limit / width].iter().rposition(|&word| word != 0).unwrap_or(0);
    index * width + words[index].ilog2() as usize
}

/// Marks the arguments of needed parameters. A pass is a parameter, an argument, and more.
fn need_arguments<T>(needed: &mut IdVec<Value, bool>, passes: &[(Value, Value, T)]) {
    // Going backwards settles all but those that go round a loop.
    for pass in passes.iter().rev() {
        needed[pass.1] |= needed[pass.0];
    }
    let mut open: Vec<(Value, Value)> =
        passes.iter().filter(|it| !needed[it.1]).map(|it| (it.0, it.1)).collect();
    open.sort_unstable();
    let mut pending: Vec<Value> =
        open.iter().map(|pass| pass.0).filter(|&param| needed[param]).collect();
    pending.dedup();
    while let Some(param) = pending.pop() {
        let own =
            open[open.partition_point(|it| it.0 < param)..].iter().take_while(|it| it.0 == param);
        pending
            .extend(own.map(|it| it.1).filter(|&arg| !std::mem::replace(&mut needed[arg], true)));
    }
}
