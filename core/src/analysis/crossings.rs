//! Live-in sets, by walking up from each use to the definitions (Appel's path exploration).
//!
//! It needs neither SSA nor natural loops, and takes time and space in proportion to its result.
//! A parameter that nothing reads does not keep its arguments alive.

use fixedbitset::FixedBitSet;

use super::Order;
use crate::index::{Id, IdVec, Ids, Lists};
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

/// The values that some block reads before defining them.
pub(super) struct Crossings {
    pub(super) values: Vec<Value>,
    /// Each value's index in `values`, or `u32::MAX`.
    pub(super) number: IdVec<Value, u32>,
    /// Whether an instruction reads each value, directly or through parameters.
    pub(super) needed: IdVec<Value, bool>,
    /// The rank of a block that so reads a value, or that defines one, and the value's bit.
    exposed: Lists<Group, (u32, u64)>,
    defined: Lists<Group, (u32, u64)>,
}

impl Crossings {
    pub(super) fn find(function: &Function, order: &Order, reads_all: bool) -> Self {
        let count = function.values().len();
        let (mut exposed, mut defined) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut needed, mut passes) = (IdVec::filled(reads_all, count), Vec::new());
        let mut seen_in = IdVec::filled(u32::MAX, count);
        for (&block, rank) in order.blocks().iter().zip(0u32..) {
            for &param in function.params(block) {
                seen_in[param] = rank;
                defined.push((param, rank));
            }
            for inst in function.block_insts(block) {
                let operands = function.operands(inst);
                for input in operands.iter().filter(|operand| operand.reads()) {
                    needed[input.value] = true;
                    if std::mem::replace(&mut seen_in[input.value], rank) != rank {
                        exposed.push((input.value, rank));
                    }
                }
                for result in operands.iter().filter(|operand| operand.is_def()) {
                    seen_in[result.value] = rank;
                    defined.push((result.value, rank));
                }
            }
            for edge in function.edges_out(block) {
                for (param, arg) in function.bindings(edge) {
                    passes.push((param, arg, (seen_in[arg] != rank).then_some(rank)));
                }
            }
        }
        need_arguments(&mut needed, &passes);
        exposed
            .extend(passes.iter().filter(|it| needed[it.0]).filter_map(|it| Some((it.1, it.2?))));

        let mut number = seen_in;
        number.fill(u32::MAX);
        for &(value, _) in exposed.iter() {
            number[value] = 0;
        }
        let values: Vec<Value> = function.values().filter(|&value| number[value] == 0).collect();
        for (&value, index) in values.iter().zip(0..) {
            number[value] = index;
        }
        defined.retain(|&(value, _)| number[value] != u32::MAX);
        let by_group = |pairs: &[(Value, u32)]| {
            let split = |&(value, rank): &(Value, u32)| {
                (Group(number[value] / 64), (rank, 1 << (number[value] % 64)))
            };
            Lists::group(values.len().div_ceil(64), pairs.iter().map(split))
        };
        Self { exposed: by_group(&exposed), defined: by_group(&defined), values, number, needed }
    }

    /// The words of each block's live-in set that are not zero. A group's paths are explored at once.
    pub(super) fn explore(&self, function: &Function, order: &Order) -> Lists<Block, (Group, u64)> {
        let blocks = order.blocks();
        let (mut live, mut killed) = (vec![0u64; blocks.len()], vec![0u64; blocks.len()]);
        let (mut pending, mut reached) =
            (FixedBitSet::with_capacity(blocks.len()), Vec::with_capacity(blocks.len()));
        let mut found = Vec::with_capacity(if self.values.is_empty() { 0 } else { blocks.len() });
        for group in Ids::up_to(self.values.len().div_ceil(64)) {
            for &(rank, bit) in self.defined[group].iter() {
                killed[rank as usize] |= bit;
            }
            let (mut next, mut count) = (0, 0);
            let mut reach =
                |live: &mut [u64], pending: &mut FixedBitSet, rank: usize, bits: u64| {
                    if live[rank] == 0 {
                        reached.push(rank);
                    }
                    live[rank] |= bits;
                    usize::from(!pending.put(rank))
                };
            for &(rank, bit) in &self.exposed[group] {
                count += reach(&mut live, &mut pending, rank as usize, bit);
                next = next.max(rank as usize);
            }
            // The latest block goes first, so that only a cycle makes one go twice.
            while count > 0 {
                next = latest_up_to(&pending, next);
                pending.remove(next);
                count -= 1;
                let bits = live[next];
                for &edge in function.edges_in(blocks[next]) {
                    let rank = order.rank(function.source(edge));
                    // An unreachable block has no rank.
                    if let Some(new @ 1..) = live.get(rank).map(|old| bits & !killed[rank] & !old) {
                        count += reach(&mut live, &mut pending, rank, new);
                        next = next.max(rank);
                    }
                }
            }
            found.extend(
                reached
                    .drain(..)
                    .map(|rank| (blocks[rank], (group, std::mem::take(&mut live[rank])))),
            );
            for &(rank, _) in self.defined[group].iter() {
                killed[rank as usize] = 0;
            }
        }
        Lists::group(function.blocks().len(), found.iter().copied())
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
