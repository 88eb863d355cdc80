//! Eviction: taking a register from the ranges that have it.
//!
//! Two ranges must not evict each other in turn. So each evicting range has a *cascade* number,
//! which its victims inherit, and a range can evict only those with a lower one. A minimal range
//! has no other way to a register, so it ignores cascades.

use regcolor_core::analysis::{Context, Position, Verb};
use regcolor_core::block::AllocError;
use regcolor_core::index::Id;
use regcolor_core::machine::Reg;
use regcolor_core::matrix::Matrix;

use super::ranges::{RangeData, Ranges};
use super::{Range, Run};
use crate::policy::{Features, Stage};

/// One eviction takes at most so many ranges, which bounds the search.
const MAX_VICTIMS: usize = 10;
/// A range that has been evicted so often stays, unless a minimal range needs its register.
const MAX_EVICTIONS: u32 = 8;
/// A victim is seldom split as well as [`loss`] assumes, so that estimate is multiplied by this.
const MARGIN: f32 = 2.0;

#[derive(Default)]
pub(super) struct Buffers {
    latest_cascade: u32,
    victims: Vec<Range>,
    regs: Vec<Reg>,
    candidates: Vec<Features>,
}

impl Buffers {
    pub(super) fn reset(&mut self) {
        self.latest_cascade = 0;
    }
}

/// Whether the rules let `evictor` take the register of `victim`, whatever they weigh.
#[inline]
fn may_evict(evictor: &RangeData, victim: &RangeData) -> bool {
    match [evictor, victim].map(|it| it.features.stage == Stage::Minimal) {
        [true, true] => evictor.allowed.len() < victim.allowed.len(),
        [true, false] => true,
        [false, true] => false,
        [false, false] => {
            (evictor.cascade == 0 || victim.cascade < evictor.cascade)
                && victim.features.evictions < MAX_EVICTIONS
        }
    }
}

/// What the eviction of `victim` is taken to cost: its weight. But the victim of a piece in a loop
/// can be split around that piece. It then loses only its uses there, and pays at the borders.
#[inline]
fn loss(
    cx: &Context<'_>,
    matrix: &Matrix<'_>,
    ranges: &Ranges,
    evictor: Range,
    victim: Range,
) -> f32 {
    let weight = ranges[victim].weight();
    let Some(border_cost) =
        ranges[evictor].border_cost.filter(|&it| it < weight && weight.is_finite())
    else {
        return weight;
    };
    let segments = ranges.segments(evictor);
    let inside =
        ranges.uses_between(cx, victim, [segments[0].from, segments[segments.len() - 1].to]);
    weight.min(MARGIN * (border_cost + inside.map(|it| matrix.use_weight(it) as f32).sum::<f32>()))
}

impl Run<'_, '_> {
    pub(super) fn try_evict(&mut self, range: Range) -> Result<bool, AllocError> {
        let data = &self.state.ranges[range];
        if data.has_waited {
            return Ok(false);
        }
        let limit = Some(data.weight()).filter(|_| data.features.stage != Stage::Minimal);
        let default = self.lightest(range, limit);
        let choice =
            if self.state.advisor.is_default() { default } else { self.ask(range, default)? };
        let Some(reg) = choice else { return Ok(false) };
        let reason = match choice == default {
            true => "no register is free, and this one holds the ranges that lose least",
            false => "no register is free, and the eviction policy chooses this one",
        };
        self.find_victims(range, reg, None);
        self.evict(range, reg, reason)?;
        Ok(true)
    }

    /// The default rule: the register whose ranges lose least together, if that is below `limit`.
    pub(super) fn lightest(&mut self, range: Range, mut limit: Option<f32>) -> Option<Reg> {
        let regs = self.state.ranges[range].allowed - self.matrix.unused_callee_saved();
        let mut best = None;
        for reg in self.state.votes.best(regs).into_iter().chain(regs) {
            if let Some(weight) = self.find_victims(range, reg, limit) {
                (best, limit) = (Some(reg), Some(weight));
            }
        }
        best
    }

    /// Collects the ranges that keep `range` out of `reg`, and returns the sum of their [losses](loss).
    /// `None` if they cannot all be evicted, or the sum is not below `limit`.
    #[inline]
    fn find_victims(&mut self, range: Range, reg: Reg, limit: Option<f32>) -> Option<f32> {
        let (ranges, victims) = (&self.state.ranges, &mut self.state.evictions.victims);
        victims.clear();
        let mut sum = 0.0f32;
        for &segment in ranges.segments(range) {
            let is_possible = self.matrix.tags(segment, reg).all(|tag| {
                let victim = Range::new(tag as usize);
                if victims.contains(&victim) {
                    return true;
                }
                victims.push(victim);
                sum += loss(self.cx, self.matrix, ranges, range, victim);
                limit.is_none_or(|limit| sum < limit)
                    && may_evict(&ranges[range], &ranges[victim])
                    && victims.len() <= MAX_VICTIMS
            });
            if !is_possible {
                return None;
            }
        }
        Some(sum)
    }

    /// Describes every legal eviction to the policy, and returns its choice.
    #[cold]
    fn ask(&mut self, range: Range, default: Option<Reg>) -> Result<Option<Reg>, AllocError> {
        let (start, data) = (self.state.ranges.segments(range)[0].from, &self.state.ranges[range]);
        let current = data.features;
        self.state.evictions.regs.clear();
        self.state.evictions.candidates.clear();
        for reg in data.allowed - self.matrix.unused_callee_saved() {
            if self.find_victims(range, reg, None).is_none() {
                continue;
            }
            let is_hint = self.state.votes.saves_moves(reg);
            let mut candidate = Features::NOTHING;
            candidate.is_hint = is_hint;
            for &victim in &self.state.evictions.victims {
                let mut features = self.state.ranges[victim].features;
                features.next_use = self.next_use(victim, start);
                candidate.add(&features);
            }
            self.state.evictions.regs.push(reg);
            self.state.evictions.candidates.push(candidate);
        }
        let Buffers { regs, candidates, .. } = &mut self.state.evictions;
        if current.stage != Stage::Minimal {
            candidates.push(current.without_eviction());
        }
        let default = regs.iter().position(|&reg| Some(reg) == default).unwrap_or(regs.len());
        let choice = self.state.advisor.ask(self.cx, &current, candidates, default)?;
        Ok(regs.get(choice).copied())
    }

    /// How many instructions after `start` in the linear order `range` is next used.
    fn next_use(&self, range: Range, start: Position) -> u32 {
        let next = self.state.ranges.uses_between(self.cx, range, [start, Position::END]).next();
        let distance = next.map(|it| (it.range.from.instruction() - start.instruction()) as u32);
        distance.map_or(Features::FAR, |distance| distance.min(Features::FAR))
    }

    /// Puts the victims that were found last back in the queue, and gives `reg` to `range`.
    fn evict(&mut self, range: Range, reg: Reg, reason: &str) -> Result<(), AllocError> {
        if self.state.ranges[range].cascade == 0 {
            self.state.evictions.latest_cascade += 1;
            self.state.ranges[range].cascade = self.state.evictions.latest_cascade;
        }
        let (cascade, web) = (self.state.ranges[range].cascade, self.state.ranges[range].web);
        while let Some(victim) = self.state.evictions.victims.pop() {
            self.tell(Verb::Evict, victim, None, || {
                let (ranges, name) = (&self.state.ranges, self.cx.function().value_name(web));
                let (own, other) =
                    (loss(self.cx, self.matrix, ranges, range, victim), ranges[range].weight());
                let reg = self.cx.machine().reg_name(reg);
                match other.is_finite() {
                    true if own.is_infinite() => {
                        format!("{reg} goes to {name}, as the policy chooses")
                    }
                    true => format!(
                        "{reg} goes to {name}, which gains {other:.2}; the eviction costs {own:.2}"
                    ),
                    false => format!("{reg} goes to {name}, which must have a register there"),
                }
            });
            for &segment in self.state.ranges.segments(victim) {
                self.matrix.unassign(segment);
            }
            let loss = loss(self.cx, self.matrix, &self.state.ranges, range, victim);
            let data = &mut self.state.ranges[victim];
            data.latest_loss = loss;
            data.cascade = data.cascade.max(cascade);
            data.features.evictions += 1;
            data.features.hints_broken = 0;
            self.state.queue.push(victim, data);
        }
        self.assign(range, reg, reason)
    }
}
