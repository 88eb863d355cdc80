//! Which values are live where: the least solution of
//!
//! ```text
//! live_in(b)  = uses(b) ∪ (live_out(b) − definitions(b) − parameters(b))
//! live_out(b) = ⋃ live_in(s) ∪ arguments(b → s), over the successors s of b
//! ```
//!
//! where `uses(b)` is what `b` reads before it defines it, and an argument counts only if its
//! parameter is needed. [`crossings`](super::crossings) solves them for the blocks' entries. One
//! backward pass over each block then finds the operands at which values die.

use std::cell::OnceCell;

use super::Order;
use super::crossings::{Crossings, Group};
use crate::index::{Id, IdVec, Lists};
use crate::ir::{Block, Function, Value};

/// Some values, in the form that [`Liveness`] keeps them in.
#[derive(Default)]
pub(super) struct Mask(IdVec<Group, u64>);

/// A set of live values that answers in constant time, for many questions about one point.
#[derive(Debug, Default)]
pub(crate) struct LiveSet {
    words: Vec<u64>,
    used: Vec<Group>,
}

/// Which values are live where, in the reachable blocks.
#[derive(Clone, Debug)]
pub struct Liveness {
    /// The live-in sets as sparse bit sets over `values`, in which each value has a `number`.
    words: Lists<Block, (Group, u64)>,
    values: Vec<Value>,
    number: IdVec<Value, u32>,
    /// The same sets as lists, once they are asked for.
    lists: OnceCell<Lists<Block, Value>>,
    needed: IdVec<Value, bool>,
    dies: Vec<bool>,
}

impl Liveness {
    /// Computes the liveness of `function`.
    pub(crate) fn new(function: &Function, order: &Order) -> Self {
        Self::compute(function, order, false)
    }

    /// The same, as if every parameter were read.
    pub(super) fn of_every_argument(function: &Function, order: &Order) -> Self {
        Self::compute(function, order, true)
    }

    fn compute(function: &Function, order: &Order, reads_all: bool) -> Self {
        let crossings = Crossings::find(function, order, reads_all);
        let words = crossings.explore(function, order);
        let Crossings { values, number, needed, .. } = crossings;
        let mut liveness =
            Self { words, values, number, lists: OnceCell::new(), needed, dies: Vec::new() };
        liveness.dies = liveness.deaths(function, order);
        liveness
    }

    /// The values that are live on entry to `block`, in ascending order, without its parameters.
    #[inline]
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_ins_per_block()[block]
    }

    /// [`Self::live_in`] for all blocks.
    #[inline]
    pub fn live_ins_per_block(&self) -> &Lists<Block, Value> {
        self.lists.get_or_init(|| {
            let total = self.words.ids().map(|block| self.len(block)).sum();
            let mut lists = Lists::with_capacity(self.words.ids().len(), total);
            for block in self.words.ids() {
                lists.push_with(|list| self.visit(block, |value| list.push(value)));
            }
            lists
        })
    }

    /// Calls `visit` on each of [`Self::live_in`], and needs no lists.
    #[inline]
    pub(super) fn visit(&self, block: Block, mut visit: impl FnMut(Value)) {
        for &word in self.words[block].iter() {
            self.visit_word(word, &mut visit);
        }
    }

    /// The set of those values that are live into some block, and for which `test` holds.
    pub(super) fn mask(&self, test: impl Fn(Value) -> bool) -> Mask {
        let word = |values: &[Value]| {
            values.iter().rev().fold(0, |bits, &it| bits << 1 | u64::from(test(it)))
        };
        Mask(self.values.chunks(64).map(word).collect())
    }

    /// How many values are live on entry to `block`.
    #[inline]
    pub(super) fn len(&self, block: Block) -> usize {
        self.words[block].iter().map(|word| word.1.count_ones() as usize).sum()
    }

    /// How many values of `mask` are live on entry to `block`.
    #[inline]
    pub(super) fn count(&self, block: Block, mask: &Mask) -> u32 {
        self.words[block].iter().map(|&(group, bits)| (bits & mask.0[group]).count_ones()).sum()
    }

    /// Calls `visit` on each value of `mask` that is live on entry to just one of two blocks, and
    /// says whether that is `next`.
    #[inline]
    pub(super) fn changes(
        &self,
        previous: Option<Block>,
        next: Block,
        mask: &Mask,
        mut visit: impl FnMut(Value, bool),
    ) {
        let (mut old, mut new) =
            (previous.map_or(&[][..], |it| &self.words[it]), &self.words[next]);
        let group = |words: &[(Group, u64)]| words.first().map_or(Group(u32::MAX), |word| word.0);
        while !old.is_empty() || !new.is_empty() {
            let first = group(old).min(group(new));
            let [before, after] = [&mut old, &mut new].map(|words| {
                let is_here = group(words) == first;
                if is_here {
                    words.split_off_first().map_or(0, |word| word.1 & mask.0[first])
                } else {
                    0
                }
            });
            self.visit_word((first, before & !after), |value| visit(value, false));
            self.visit_word((first, after & !before), |value| visit(value, true));
        }
    }

    /// Makes `set` the values that are live on entry to any of `blocks`.
    #[inline]
    pub(crate) fn load(&self, set: &mut LiveSet, blocks: impl IntoIterator<Item = Block>) {
        for group in set.used.drain(..) {
            set.words[group.index()] = 0;
        }
        if set.words.len() * 64 < self.values.len() {
            set.words.resize(self.values.len().div_ceil(64), 0);
        }
        for block in blocks {
            for &(group, bits) in &self.words[block] {
                set.words[group.index()] |= bits;
                set.used.push(group);
            }
        }
    }

    /// Whether `value` is in a set that was [loaded](Self::load).
    #[inline]
    pub(crate) fn is_in(&self, set: &LiveSet, value: Value) -> bool {
        let number = self.number[value];
        set.words.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    #[inline]
    fn word(&self, block: Block, group: Group) -> u64 {
        let words = &self.words[block];
        let index = if words.len() < 2 { 0 } else { words.partition_point(|word| word.0 < group) };
        words.get(index).filter(|word| word.0 == group).map_or(0, |word| word.1)
    }

    #[inline]
    fn visit_word(&self, (group, mut bits): (Group, u64), mut visit: impl FnMut(Value)) {
        while bits != 0 {
            visit(self.values[64 * group.index() + bits.trailing_zeros() as usize]);
            bits &= bits - 1;
        }
    }

    /// Whether `value` is in [`Self::live_in`].
    #[inline]
    pub fn is_live_in(&self, block: Block, value: Value) -> bool {
        let number = self.number[value];
        self.word(block, Group(number / 64)) >> (number % 64) & 1 == 1
    }

    /// Whether some instruction reads `value`, directly or through parameters.
    #[inline]
    pub fn is_needed(&self, value: Value) -> bool {
        self.needed[value]
    }

    /// The parameters of `block` that are needed.
    #[inline]
    pub fn live_params(&self, function: &Function, block: Block) -> impl Iterator<Item = Value> {
        function.params(block).iter().copied().filter(|&param| self.needed[param])
    }

    /// For each of [`Function::all_operands`], whether what it reads or writes is dead once its
    /// instruction is over.
    #[inline]
    pub fn dies(&self) -> &[bool] {
        &self.dies
    }

    /// In each block, the last mention of a value dies unless an edge carries it, and an earlier
    /// one dies if the next mention defines the value anew.
    fn deaths(&self, function: &Function, order: &Order) -> Vec<bool> {
        let mut dies = vec![true; function.all_operands().len()];
        // The latest block that has said whether a value is live, and what it said.
        let mut known = IdVec::filled((u32::MAX, false), function.values().len());
        let mut live_out = LiveSet::default();
        for &block in
            order.blocks().iter().filter(|&&block| !function.block_operands(block).is_empty())
        {
            let here = block.index() as u32;
            self.load(&mut live_out, function.edges_out(block).map(|edge| function.target(edge)));
            for edge in function.edges_out(block) {
                for it in function.bindings(edge).filter(|it| self.needed[it.0]) {
                    known[it.1] = (here, true);
                }
            }
            let is_live = |(said_in, is_live), value| {
                if said_in == here { is_live } else { self.is_in(&live_out, value) }
            };
            for inst in function.block_insts(block).rev() {
                let (operands, dies) =
                    (function.operands(inst), &mut dies[function.operand_span(inst)]);
                for (result, dies) in operands.iter().zip(&mut *dies).filter(|it| it.0.is_def()) {
                    *dies = !is_live(
                        std::mem::replace(&mut known[result.value], (here, false)),
                        result.value,
                    );
                }
                for (input, dies) in operands.iter().zip(dies).filter(|it| it.0.is_use()) {
                    *dies = !is_live(known[input.value], input.value);
                }
                for it in operands.iter().filter(|it| it.reads()) {
                    known[it.value] = (here, true);
                }
            }
        }
        dies
    }
}
