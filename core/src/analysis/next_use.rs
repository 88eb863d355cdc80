//! Global next-use distances (Braun and Hack, 2009), for a function in strict SSA.
//!
//! The distance to a value's next use is the length of the shortest path to one, where an edge
//! that leaves a loop is very long. Two things go past the paper: any unlikely edge is somewhat
//! long, and each distance comes with the chance that the use is reached before any call.

use std::ops::Range;

use super::{Context, Liveness};
use crate::index::IdVec;
use crate::ir::{Block, Edge, Function, Value};

/// The length of an edge that is taken half of the time. Each further halving adds as much.
const HALVING_LENGTH: f32 = 16.0;
/// The length of a call, in instructions.
const CALL_LENGTH: u32 = 8;

/// How soon a value is read again.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NextUse {
    /// The length of the shortest path to a use, from the start of the block in question.
    pub distance: u32,
    /// The chance of reaching a use before any call.
    pub chance: f32,
}

impl NextUse {
    /// The length of an edge that leaves a loop.
    pub const LOOP_EXIT: u32 = 1 << 20;
    /// No use is known.
    pub const NEVER: Self = Self { distance: u32::MAX, chance: 0.0 };
}

/// The next use of each value at each block's entry and after each operand.
#[derive(Clone, Debug)]
pub struct NextUses {
    live_in: Vec<(Value, NextUse)>,
    /// Where each block's part of that lies, once it has been walked.
    spans: IdVec<Block, Range<u32>>,
    of_param: IdVec<Value, NextUse>,
    after: Vec<u32>,
    reloads: IdVec<Value, f32>,
}

impl NextUses {
    /// Computes the distances.
    pub(crate) fn new(cx: &Context<'_>) -> Self {
        let (function, order, loops) = (cx.function(), cx.order(), cx.loops());
        let values = function.values().len();
        let mut walk = Walk {
            cx,
            function,
            liveness: cx.liveness(),
            next: IdVec::filled(NextUse::NEVER, values),
            warm: Vec::new(),
            result: Self {
                live_in: Vec::with_capacity(
                    function
                        .blocks()
                        .filter(|&it| !function.only_splits_edge(it))
                        .map(|it| cx.liveness().len(it))
                        .sum(),
                ),
                spans: IdVec::filled(0..0, function.blocks().len()),
                of_param: IdVec::filled(NextUse::NEVER, values),
                after: vec![u32::MAX; function.all_operands().len()],
                reloads: IdVec::filled(0.0, values),
            },
        };
        // A first pass tells each loop header about the uses in its loop. A use that only a path
        // with two back edges reaches is past a loop exit, and so far away in any case.
        let backwards =
            || order.blocks().iter().rev().filter(|&&block| !function.only_splits_edge(block));
        for &block in backwards().filter(|&&block| loops.innermost(block).is_some()) {
            walk.block(block, 0.0);
        }
        for &block in backwards() {
            walk.block(block, cx.frequency().block(block) as f32);
        }
        walk.result
    }

    /// Each of [`Liveness::live_in`] with its next use. Empty for a block that
    /// [only splits an edge](Function::only_splits_edge).
    #[inline]
    pub fn live_in(&self, block: Block) -> &[(Value, NextUse)] {
        let Range { start, end } = self.spans[block];
        &self.live_in[start as usize..end as usize]
    }

    /// The first use of a parameter.
    #[inline]
    pub fn of_param(&self, param: Value) -> NextUse {
        self.of_param[param]
    }

    /// For each of [`Function::all_operands`], the distance from the start of its block to the
    /// first use of its value after its instruction.
    #[inline]
    pub fn after(&self) -> &[u32] {
        &self.after
    }

    /// The expected number of reloads of `value` if every call evicts it.
    #[inline]
    pub fn reloads_after_calls(&self, value: Value) -> f32 {
        self.reloads[value]
    }
}

struct Walk<'a, 'f> {
    cx: &'a Context<'f>,
    function: &'a Function,
    liveness: &'a Liveness,
    /// `NEVER` for every value between blocks.
    next: IdVec<Value, NextUse>,
    /// A superset of the values with a chance above 0.
    warm: Vec<Value>,
    result: NextUses,
}

impl Walk<'_, '_> {
    fn block(&mut self, block: Block, weight: f32) {
        let function = self.function;
        let calls =
            function.block_insts(block).filter(|&inst| self.cx.is_call(inst)).count() as u32;
        let mut distance = function.block_insts(block).len() as u32 + calls * CALL_LENGTH;
        self.warm.clear();
        for edge in function.edges_out(block) {
            self.edge(edge, distance, calls > 0);
        }
        for inst in function.block_insts(block).rev() {
            distance -= 1;
            let operands = function.operands(inst);
            for (operand, after) in
                operands.iter().zip(&mut self.result.after[function.operand_span(inst)])
            {
                *after = self.next[operand.value].distance;
                if operand.is_def() {
                    self.next[operand.value] = NextUse::NEVER;
                }
            }
            if self.cx.is_call(inst) {
                distance -= CALL_LENGTH;
                for value in self.warm.drain(..) {
                    let chance = std::mem::take(&mut self.next[value].chance);
                    self.result.reloads[value] += weight * chance.min(1.0);
                }
            }
            for operand in operands.iter().filter(|operand| operand.is_use()) {
                self.next[operand.value] = NextUse { distance, chance: 1.0 };
                if calls > 0 {
                    self.warm.push(operand.value);
                }
            }
        }
        let mut take = |value| {
            let next: NextUse = std::mem::replace(&mut self.next[value], NextUse::NEVER);
            NextUse { chance: next.chance.min(1.0), ..next }
        };
        for &param in function.params(block).iter() {
            self.result.of_param[param] = take(param);
        }
        let (all, span) = (&mut self.result.live_in, &mut self.result.spans[block]);
        if span.start == span.end {
            span.start = all.len() as u32;
            self.liveness.visit(block, |value| all.push((value, take(value))));
            span.end = all.len() as u32;
        } else {
            for it in all[span.start as usize..span.end as usize].iter_mut() {
                it.1 = take(it.0);
            }
        }
    }

    /// Merges in the next uses that lie past `edge`, which starts `distance` into its block.
    fn edge(&mut self, mut edge: Edge, distance: u32, has_calls: bool) {
        let function = self.function;
        let probability = self.cx.frequency().probability(edge) as f32;
        let mut length = distance
            + if self.cx.loops().is_exit(function, edge) {
                NextUse::LOOP_EXIT
            } else {
                (halvings(probability) * HALVING_LENGTH) as u32
            };
        while let Some(next) = function.past_edge_split(edge) {
            (edge, length) = (next, length + 1);
        }
        let mut merge = |value: Value, beyond: NextUse| {
            let next = &mut self.next[value];
            next.distance = next.distance.min(beyond.distance.saturating_add(length));
            next.chance += probability * beyond.chance;
        };
        let beyond = self.result.live_in(function.target(edge));
        for &(value, next) in beyond.iter() {
            merge(value, next);
        }
        if has_calls {
            self.warm.extend(beyond.iter().filter(|it| it.1.chance > 0.0).map(|it| it.0));
        }
        for (param, arg) in function.bindings(edge).filter(|pair| self.liveness.is_needed(pair.0)) {
            merge(arg, self.result.of_param[param]);
            if has_calls {
                self.warm.push(arg);
            }
        }
    }
}

/// About `-log2(probability)`, read off the float's bits so that it is the same on every platform.
fn halvings(probability: f32) -> f32 {
    1f32.to_bits().saturating_sub(probability.to_bits()) as f32 / (1 << 23) as f32
}
