//! Which values are in registers where paths join, after Braun and Hack (2009).
//!
//! At an ordinary join the paper keeps what all predecessors have, and then what some have. At a
//! loop header it takes what the loop uses, and then as many of the values that only pass through
//! as the loop has room for. We weigh "some" by frequency against the chance that the value is
//! used before a call evicts it, so that a rare path does not put loads on a common one.

use regcolor_core::analysis::{Context, LiveRange, Loop, NextUse, Remark, Verb};
use regcolor_core::cost::CalleeSavedPolicy;
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Block, Edge, Value};
use regcolor_core::machine::Bank;

use crate::{OptionKind, OptionSpec, Settings, SpecError};

/// The distance at which a use counts half, for pressure may evict the value on the way.
const HALF_DISTANCE: f32 = 100.0;
/// A loop with fewer calls than this in an iteration counts as having none.
const RARE_CALLS: f32 = 0.05;
/// Where a loop may evict a value, it is loaded at the header only if it is this useful.
const USEFUL: f32 = 0.3;
/// The callee-saved registers that are kept for values which a loop defines itself.
const LOOP_LOCALS: usize = 2;

/// A value that should be in a register on entry to a block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(crate) value: Value,
    pub(crate) distance: u32,
    pub(crate) is_param: bool,
    /// Whether it must be preserved across the calls in the loop that the block heads.
    pub(crate) is_preserved: bool,
    /// The share of the entries on which it arrives in a register.
    presence: f32,
    chance: f32,
}

#[derive(Clone, Copy)]
struct Tuning {
    /// At a join, a value may be loaded on this share of the entries whatever its next use.
    rare_entries: f32,
    /// Whether a loop header counts as an ordinary join if an edge into it cannot be split. Such a
    /// back edge brings the same registers as the other edges do.
    has_plain_headers: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { rare_entries: 0.05, has_plain_headers: true }
    }
}

#[derive(Default)]
pub(crate) struct EntryRule {
    policy: CalleeSavedPolicy,
    tuning: Tuning,
    /// For each loop, how many calls it makes for each run of its header.
    calls: IdVec<Loop, f32>,
    /// Zero between blocks.
    presence: IdVec<Value, f32>,
    seen_on: IdVec<Value, Option<Edge>>,
    candidates: Vec<Candidate>,
}

impl EntryRule {
    pub(crate) fn new(policy: CalleeSavedPolicy) -> Self {
        Self { policy, ..Self::default() }
    }

    /// The options that [`Self::with_options`] reads, beside those of the callee-saved policy.
    pub(crate) fn options() -> [OptionSpec; 2] {
        let Tuning { rare_entries, has_plain_headers } = Tuning::default();
        let rare = "at a join, a value stays in a register if it must be loaded on less than this share of the entries";
        let plain = "treat a loop header as an ordinary join if an edge into it cannot be split";
        [
            OptionSpec::new("rare-entries", OptionKind::Share, &rare_entries.to_string(), rare),
            OptionSpec::flag("plain-headers", has_plain_headers, plain),
        ]
    }

    pub(crate) fn with_options(settings: &Settings<'_>) -> Result<Self, SpecError> {
        let tuning = Tuning {
            rare_entries: settings.get_number("rare-entries")? as f32,
            has_plain_headers: settings.get_flag("plain-headers")?,
        };
        Ok(Self { tuning, ..Self::new(settings.callee_saved()?) })
    }

    /// The loop that `block` is treated as the header of.
    fn headed_by(&self, cx: &Context<'_>, block: Block) -> Option<Loop> {
        let function = cx.function();
        let is_free = || function.edges_in(block).iter().all(|&it| function.is_splittable(it));
        cx.loops().headed_by(block).filter(|_| !self.tuning.has_plain_headers || is_free())
    }

    /// Whether keeping `value` across its calls would pay for a callee-saved register.
    #[inline]
    pub(crate) fn pays_for_callee_saved(&self, cx: &Context<'_>, value: Value) -> bool {
        pays_for_callee_saved(cx, self.policy, value)
    }

    /// What `value` would save in a callee-saved register, and what the policy asks for.
    pub(crate) fn callee_saved_figures(&self, cx: &Context<'_>, value: Value) -> (f32, f64) {
        (saving(cx, value), self.policy.threshold(cx.prices()))
    }

    pub(crate) fn reset(&mut self, cx: &Context<'_>) {
        let (function, loops) = (cx.function(), cx.loops());
        self.presence.reset(0.0, function.values().len());
        self.seen_on.reset(None, function.values().len());
        self.calls.reset(0.0, loops.all().len());
        for block in function.blocks() {
            if let Some(this) = loops.innermost(block) {
                self.calls[this] += cx.calls_in(block) as f32 * cx.frequency().block(block) as f32;
            }
        }
        for this in loops.all() {
            let calls = self.calls[this];
            if let Some(parent) = loops.parent(this) {
                self.calls[parent] += calls;
            }
            self.calls[this] =
                calls / (cx.frequency().block(loops.header(this)) as f32).max(f32::MIN_POSITIVE);
        }
    }

    /// The values to have in registers on entry to `block`, the most deserving first. They may
    /// outnumber the registers. `exit` gives those in registers at the end of an earlier block.
    pub(crate) fn candidates<I: Iterator<Item = Value>>(
        &mut self,
        cx: &Context<'_>,
        block: Block,
        exit: impl Fn(Block) -> I,
    ) -> &[Candidate] {
        self.survey(cx, block, exit);
        match self.headed_by(cx, block) {
            Some(this) => self.at_loop_header(cx, this),
            None => {
                self.candidates.retain(|candidate| {
                    1.0 - candidate.presence < usefulness(candidate).max(self.tuning.rare_entries)
                        && candidate.presence > 0.0
                });
                self.candidates
                    .sort_unstable_by_key(|candidate| (candidate.distance, candidate.value));
            }
        }
        &self.candidates
    }

    /// Tells of the parameters, and of the values in a predecessor's registers, that start `block`
    /// in memory. Its [`Self::candidates`] must be the latest.
    #[cold]
    pub(crate) fn tell_left_out<I: Iterator<Item = Value>>(
        &self,
        cx: &Context<'_>,
        block: Block,
        exit: impl Fn(Block) -> I,
        is_admitted: impl Fn(Value) -> bool,
    ) {
        let (function, liveness, from) = (cx.function(), cx.liveness(), cx.order().start(block));
        let arriving = function.edges_in(block).iter().flat_map(|&it| exit(function.source(it)));
        let mut values: Vec<Value> = (arriving.filter(|&it| liveness.is_live_in(block, it)))
            .chain(function.params(block).iter().copied().filter(|&it| liveness.is_needed(it)))
            .collect();
        values.sort_unstable();
        values.dedup();
        for value in values.into_iter().filter(|&value| !is_admitted(value)) {
            let range = LiveRange { value, from, to: from.skip(1) };
            cx.remark(|| Remark::new(Verb::Spill, [range], self.why_left_out(cx, block, value)));
        }
    }

    fn why_left_out(&self, cx: &Context<'_>, block: Block, value: Value) -> String {
        let bank = cx.function().bank(value);
        let (k, (saving, threshold)) =
            (cx.whole_registers(bank).len(), self.callee_saved_figures(cx, value));
        match self.headed_by(cx, block).map(|it| (self.calls[it], cx.pressure_in_loop(it, bank))) {
            _ if self.candidates.iter().any(|it| it.value == value) => {
                format!(
                    "where this block begins, values that are needed sooner have those of the {k} registers that suit it"
                )
            }
            Some((calls, _)) if calls > 0.0 && f64::from(saving) < threshold => format!(
                "the loop makes {calls:.1} call(s) in an iteration; a callee-saved register must save {threshold:.1}, and its spill code costs only {saving:.1}"
            ),
            Some((calls, _)) if calls > 0.0 => format!(
                "the loop makes {calls:.1} call(s) in an iteration, and the callee-saved registers are kept for other values"
            ),
            Some((_, pressure)) if pressure > k => format!(
                "the loop has {pressure} live values for {k} registers, and its next use is far away"
            ),
            _ => "it is in memory on a frequent path to this block".into(),
        }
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
        let candidate = |value, next: NextUse, presence| Candidate {
            value,
            distance: next.distance,
            chance: next.chance,
            presence,
            is_param: false,
            is_preserved: false,
        };

        self.candidates.clear();
        self.candidates.extend(function.params(block).iter().map(|&param| Candidate {
            is_param: true,
            ..candidate(param, next_uses.of_param(param), 0.0)
        }));
        for edge in edges() {
            let share = (weight(edge) / total) as f32;
            for value in exit(function.source(edge)) {
                self.presence[value] += share;
                self.seen_on[value] = Some(edge);
            }
            for (param, &arg) in self.candidates.iter_mut().zip(function.args(edge)) {
                if arg == Value::UNDEFINED || self.seen_on[arg] == Some(edge) {
                    param.presence += share;
                }
            }
        }
        self.candidates.retain(|param| liveness.is_needed(param.value));
        let is_header = cx.loops().headed_by(block).is_some();
        for &(value, next) in next_uses.live_in(block) {
            if is_header || self.presence[value] > 0.0 {
                self.candidates.push(candidate(value, next, self.presence[value]));
            }
        }
        for value in edges().flat_map(|edge| exit(function.source(edge))) {
            self.presence[value] = 0.0;
        }
    }

    fn at_loop_header(&mut self, cx: &Context<'_>, this: Loop) {
        let (function, machine, calls) = (cx.function(), cx.machine(), self.calls[this]);
        let reloads = |candidate: &Candidate| cx.next_uses().reloads_after_calls(candidate.value);
        let is_used = |candidate: &Candidate| candidate.distance < NextUse::LOOP_EXIT;
        let registers = |bank| machine.bank_members(bank) & function.allocatable();
        let has_calls = calls > RARE_CALLS;

        // The registers that survive calls go to the values that would be reloaded most.
        let mut survivors: IdVec<Bank, usize> =
            machine.banks().map(|bank| (registers(bank) & machine.callee_saved()).len()).collect();
        if has_calls {
            self.candidates.sort_unstable_by(|a, b| {
                is_used(b)
                    .cmp(&is_used(a))
                    .then(reloads(b).total_cmp(&reloads(a)))
                    .then(a.value.cmp(&b.value))
            });
            for candidate in &mut self.candidates {
                let left = &mut survivors[function.bank(candidate.value)];
                let is_worthy = if is_used(candidate) {
                    pays_for_callee_saved(cx, self.policy, candidate.value)
                } else {
                    candidate.presence > 0.99 && *left > LOOP_LOCALS
                };
                candidate.is_preserved = is_worthy && *left > 0;
                *left -= usize::from(candidate.is_preserved);
            }
        }

        // The room that the loop leaves once the values that only pass through are taken out.
        let mut room: IdVec<Bank, isize> = (machine.banks())
            .map(|bank| {
                cx.whole_registers(bank).len() as isize - cx.pressure_in_loop(this, bank) as isize
            })
            .collect();
        let is_roomy: IdVec<Bank, bool> = room.iter().map(|&room| room >= 0).collect();
        for candidate in self.candidates.iter().filter(|candidate| !is_used(candidate)) {
            room[function.bank(candidate.value)] += 1;
        }
        self.candidates.sort_unstable_by_key(|candidate| {
            (!(candidate.is_preserved && is_used(candidate)), candidate.distance, candidate.value)
        });
        self.candidates.retain(|candidate| {
            let bank = function.bank(candidate.value);
            if is_used(candidate) {
                let is_safe = !has_calls && (room[bank] >= 0 || is_roomy[bank]);
                return candidate.is_preserved || is_safe || usefulness(candidate) > USEFUL;
            }
            let stays = candidate.presence > 0.5
                && room[bank] > 0
                && (calls == 0.0 || candidate.is_preserved);
            room[bank] -= isize::from(stays && room[bank] > 0);
            stays
        });
    }
}

/// Whether the spill code that `value` needs, if every call evicts it, is enough for `policy`.
#[inline]
fn pays_for_callee_saved(cx: &Context<'_>, policy: CalleeSavedPolicy, value: Value) -> bool {
    saving(cx, value) >= policy.threshold(cx.prices()) as f32
}

#[inline]
fn saving(cx: &Context<'_>, value: Value) -> f32 {
    cx.next_uses().reloads_after_calls(value) * (cx.prices().load + cx.prices().store) as f32
}

/// Roughly the chance that a value is used before a call or a lack of registers evicts it.
fn usefulness(candidate: &Candidate) -> f32 {
    candidate.chance / (1.0 + (candidate.distance % NextUse::LOOP_EXIT) as f32 / HALF_DISTANCE)
}
