//! Which values are in registers where paths join, after Braun and Hack (2009).
//!
//! At an ordinary join the paper keeps what all predecessors have, and then what some have. At a
//! loop header it takes what the loop uses, and then as many of the values that only pass through
//! as the loop has room for. We weigh "some" by frequency against the chance that the value is
//! used before a call evicts it, so that a rare path does not put loads on a common one.

use regcolor_core::analysis::{Context, Loop, NextUse};
use regcolor_core::cost::CalleeSavedPolicy;
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Block, Edge, Value};
use regcolor_core::machine::Bank;

/// The distance at which a use counts half, for pressure may evict the value on the way.
const HALF_DISTANCE: f32 = 100.0;
/// At a join, a value may be loaded on this share of the entries whatever its next use.
const RARE_ENTRIES: f32 = 0.15;
/// A loop with fewer calls than this in an iteration counts as having none.
const RARE_CALLS: f32 = 0.05;
/// Where a loop may evict a value, it is loaded at the header only if it is this useful.
const USEFUL: f32 = 0.3;
/// The callee-saved registers that are kept for values which a loop defines itself.
const LOOP_LOCALS: usize = 2;

/// A value that should be in a register on entry to a block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entrant {
    pub(crate) value: Value,
    pub(crate) distance: u32,
    pub(crate) is_param: bool,
    /// Whether it must outlast calls in the loop that the block heads.
    pub(crate) outlasts_calls: bool,
    /// The share of the entries on which it arrives in a register.
    presence: f32,
    chance: f32,
}

#[derive(Default)]
pub(crate) struct EntryRule {
    policy: CalleeSavedPolicy,
    /// For each loop, how many calls it makes for each run of its header.
    calls: IdVec<Loop, f32>,
    /// Zero between blocks.
    presence: IdVec<Value, f32>,
    seen_on: IdVec<Value, Option<Edge>>,
    entrants: Vec<Entrant>,
}

impl EntryRule {
    pub(crate) fn new(policy: CalleeSavedPolicy) -> Self {
        Self { policy, ..Self::default() }
    }

    /// Whether keeping `value` across its calls would pay for a callee-saved register.
    #[inline]
    pub(crate) fn pays_for_callee_saved(&self, cx: &Context<'_>, value: Value) -> bool {
        pays_for_callee_saved(cx, self.policy, value)
    }

    pub(crate) fn reset(&mut self, cx: &Context<'_>) {
        let (function, loops) = (cx.function(), cx.loops());
        self.presence.reset(0.0, function.values().len());
        self.seen_on.reset(None, function.values().len());
        self.calls.reset(0.0, loops.all().len());
        for block in function.blocks() {
            if let Some(this) = loops.innermost(block) {
                let calls = function.block_insts(block).filter(|&inst| cx.is_call(inst)).count();
                self.calls[this] += calls as f32 * cx.frequency().block(block) as f32;
            }
        }
        for this in loops.all() {
            let calls = self.calls[this];
            loops.parent(this).inspect(|&parent| self.calls[parent] += calls);
            self.calls[this] =
                calls / (cx.frequency().block(loops.header(this)) as f32).max(f32::MIN_POSITIVE);
        }
    }

    /// The values to have in registers on entry to `block`, the most deserving first. They may
    /// outnumber the registers. `exit` gives those in registers at the end of an earlier block.
    pub(crate) fn entrants<I: Iterator<Item = Value>>(
        &mut self,
        cx: &Context<'_>,
        block: Block,
        exit: impl Fn(Block) -> I,
    ) -> &[Entrant] {
        self.survey(cx, block, exit);
        match cx.loops().headed_by(block) {
            Some(this) => self.at_loop_header(cx, this),
            None => {
                self.entrants.retain(|entrant| {
                    1.0 - entrant.presence < usefulness(entrant).max(RARE_ENTRIES)
                        && entrant.presence > 0.0
                });
                self.entrants.sort_unstable_by_key(|entrant| (entrant.distance, entrant.value));
            }
        }
        &self.entrants
    }

    /// Lists the values that are live on entry, and finds how often each arrives in a register.
    fn survey<I: Iterator<Item = Value>>(
        &mut self,
        cx: &Context<'_>,
        block: Block,
        exit: impl Fn(Block) -> I,
    ) {
        let (function, liveness, next_uses) = (cx.function(), cx.liveness(), cx.next_uses());
        let edges = || {
            function
                .edges_in(block)
                .iter()
                .copied()
                .filter(|&edge| cx.order().is_forward(function, edge))
        };
        // An edge that is never taken still counts for a little.
        let weight = |edge| cx.frequency().edge(edge) + f64::MIN_POSITIVE;
        let total: f64 = edges().map(weight).sum();
        let entrant = |value, next: NextUse, presence| Entrant {
            value,
            distance: next.distance,
            chance: next.chance,
            presence,
            is_param: false,
            outlasts_calls: false,
        };

        self.entrants.clear();
        self.entrants.extend(function.params(block).iter().map(|&param| Entrant {
            is_param: true,
            ..entrant(param, next_uses.of_param(param), 0.0)
        }));
        for edge in edges() {
            let share = (weight(edge) / total) as f32;
            for value in exit(function.source(edge)) {
                self.presence[value] += share;
                self.seen_on[value] = Some(edge);
            }
            for (param, &arg) in self.entrants.iter_mut().zip(function.args(edge)) {
                if arg == Value::UNDEFINED || self.seen_on[arg] == Some(edge) {
                    param.presence += share;
                }
            }
        }
        self.entrants.retain(|param| liveness.is_needed(param.value));
        let is_header = cx.loops().headed_by(block).is_some();
        for &(value, next) in next_uses.live_in(block) {
            if is_header || self.presence[value] > 0.0 {
                self.entrants.push(entrant(value, next, self.presence[value]));
            }
        }
        edges()
            .flat_map(|edge| exit(function.source(edge)))
            .for_each(|value| self.presence[value] = 0.0);
    }

    fn at_loop_header(&mut self, cx: &Context<'_>, this: Loop) {
        let (function, machine, calls) = (cx.function(), cx.machine(), self.calls[this]);
        let reloads = |entrant: &Entrant| cx.next_uses().reloads_after_calls(entrant.value);
        let is_used = |entrant: &Entrant| entrant.distance < NextUse::LOOP_EXIT;
        let registers = |bank| machine.bank_members(bank) & function.allocatable();
        let has_calls = calls > RARE_CALLS;

        // The registers that survive calls go to the values that would be reloaded most.
        let mut survivors: IdVec<Bank, usize> =
            machine.banks().map(|bank| (registers(bank) & machine.callee_saved()).len()).collect();
        if has_calls {
            self.entrants.sort_unstable_by(|a, b| {
                is_used(b)
                    .cmp(&is_used(a))
                    .then(reloads(b).total_cmp(&reloads(a)))
                    .then(a.value.cmp(&b.value))
            });
            for entrant in &mut self.entrants {
                let left = &mut survivors[function.bank(entrant.value)];
                let is_worthy = if is_used(entrant) {
                    pays_for_callee_saved(cx, self.policy, entrant.value)
                } else {
                    entrant.presence > 0.99 && *left > LOOP_LOCALS
                };
                entrant.outlasts_calls = is_worthy && *left > 0;
                *left -= usize::from(entrant.outlasts_calls);
            }
        }

        // The room that the loop leaves once the values that only pass through are taken out.
        let mut room: IdVec<Bank, isize> = (machine.banks())
            .map(|bank| {
                cx.whole_registers(bank).len() as isize - cx.pressure_in_loop(this, bank) as isize
            })
            .collect();
        let is_roomy: IdVec<Bank, bool> = room.iter().map(|&room| room >= 0).collect();
        self.entrants
            .iter()
            .filter(|entrant| !is_used(entrant))
            .for_each(|entrant| room[function.bank(entrant.value)] += 1);
        self.entrants.sort_unstable_by_key(|entrant| {
            (!(entrant.outlasts_calls && is_used(entrant)), entrant.distance, entrant.value)
        });
        self.entrants.retain(|entrant| {
            let bank = function.bank(entrant.value);
            if is_used(entrant) {
                let is_safe = !has_calls && (room[bank] >= 0 || is_roomy[bank]);
                return entrant.outlasts_calls || is_safe || usefulness(entrant) > USEFUL;
            }
            let stays = entrant.presence > 0.5
                && room[bank] > 0
                && (calls == 0.0 || entrant.outlasts_calls);
            room[bank] -= isize::from(stays && room[bank] > 0);
            stays
        });
    }
}

/// Whether the spill code that `value` needs, if every call evicts it, is enough for `policy`.
#[inline]
fn pays_for_callee_saved(cx: &Context<'_>, policy: CalleeSavedPolicy, value: Value) -> bool {
    let (prices, reloads) = (cx.prices(), cx.next_uses().reloads_after_calls(value));
    reloads * (prices.load + prices.store) as f32 >= policy.threshold(prices) as f32
}

/// Roughly the chance that a value is used before a call or a lack of registers evicts it.
fn usefulness(entrant: &Entrant) -> f32 {
    entrant.chance / (1.0 + (entrant.distance % NextUse::LOOP_EXIT) as f32 / HALF_DISTANCE)
}
