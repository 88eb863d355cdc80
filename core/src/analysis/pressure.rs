//! Register pressure: the most values of a bank that are live at one point.
//!
//! Unused results and parameters count where they are defined. Over a whole function this is
//! MaxLive, the number of colors that the graph of a strict SSA function needs.

use super::liveness::Mask;
use super::{Context, Loop};
use crate::index::IdVec;
use crate::ir::{Block, Inst, Value};
use crate::machine::Bank;

/// The highest pressure in each loop and in the whole function.
#[derive(Clone, Debug)]
pub struct Pressure {
    in_loop: IdVec<Loop, IdVec<Bank, u32>>,
    max_live: IdVec<Bank, u32>,
}

impl Pressure {
    /// Measures the blocks for which `is_wanted` holds.
    pub(super) fn new(cx: &Context<'_>, is_wanted: impl Fn(Block) -> bool) -> Self {
        let (function, loops, banks) = (cx.function(), cx.loops(), cx.machine().banks());
        let mut max_live = IdVec::filled(0, banks.len());
        let mut in_loop = IdVec::filled(max_live.clone(), loops.all().len());
        let mut count = Count {
            cx,
            members: banks
                .map(|bank| cx.liveness().mask(|value| function.bank(value) == bank))
                .collect(),
            live: max_live.clone(),
            peak: max_live.clone(),
            ended_at: IdVec::filled(None, function.values().len()),
        };
        // A block that only splits an edge has no more live than the end of the one before it.
        for &block in cx
            .order()
            .blocks()
            .iter()
            .filter(|&&it| is_wanted(it) && !function.only_splits_edge(it))
        {
            count.block(block);
            raise(&mut max_live, &count.peak);
            if let Some(this) = loops.innermost(block) {
                raise(&mut in_loop[this], &count.peak);
            }
        }
        for this in loops.all() {
            let inner = in_loop[this].clone();
            if let Some(parent) = loops.parent(this) {
                raise(&mut in_loop[parent], &inner);
            }
        }
        Self { in_loop, max_live }
    }

    /// MaxLive.
    pub fn max_live(&self, bank: Bank) -> usize {
        self.max_live[bank] as usize
    }

    /// The highest pressure in `this` and the loops inside it.
    pub(super) fn in_loop(&self, this: Loop, bank: Bank) -> usize {
        self.in_loop[this][bank] as usize
    }
}

fn raise(peak: &mut [u32], other: &[u32]) {
    for (peak, &other) in peak.iter_mut().zip(other) {
        *peak = other.max(*peak);
    }
}

struct Count<'a> {
    cx: &'a Context<'a>,
    members: IdVec<Bank, Mask>,
    live: IdVec<Bank, u32>,
    peak: IdVec<Bank, u32>,
    /// The latest instruction that read each value for the last time.
    ended_at: IdVec<Value, Option<Inst>>,
}

impl Count<'_> {
    fn block(&mut self, block: Block) {
        let (function, liveness) = (self.cx.function(), self.cx.liveness());
        for bank in self.members.ids() {
            self.live[bank] = liveness.count(block, &self.members[bank]);
        }
        self.peak.copy_from_slice(&self.live);
        let params = function.params(block);
        for &param in params.iter() {
            self.begin(param);
        }
        for &param in params.iter().filter(|&&it| !liveness.is_needed(it)) {
            self.end(param);
        }
        for inst in function.block_insts(block) {
            let (operands, dies) =
                (function.operands(inst), &liveness.dies()[function.operand_span(inst)]);
            for (input, &dies) in operands.iter().zip(dies) {
                if dies
                    && input.is_use()
                    && input.reads()
                    && self.ended_at[input.value].replace(inst) != Some(inst)
                {
                    self.end(input.value);
                }
            }
            let mut has_unused = false;
            for (result, &dies) in operands.iter().zip(dies) {
                // A partial definition goes on with a value that is live already.
                if result.is_def() && (!result.reads() || self.ended_at[result.value] == Some(inst))
                {
                    self.begin(result.value);
                }
                has_unused |= result.is_def() && dies;
            }
            if has_unused {
                for it in operands.iter().zip(dies).filter(|it| it.0.is_def() && *it.1) {
                    self.end(it.0.value);
                }
            }
        }
    }

    #[inline]
    fn begin(&mut self, value: Value) {
        let bank = self.cx.function().bank(value);
        self.live[bank] += 1;
        self.peak[bank] = self.peak[bank].max(self.live[bank]);
    }

    #[inline]
    fn end(&mut self, value: Value) {
        self.live[self.cx.function().bank(value)] -= 1;
    }
}
