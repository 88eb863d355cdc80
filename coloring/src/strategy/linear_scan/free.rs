//! Which registers an interval may have, would like, and can keep for how long.

use regcolor_core::analysis::{LiveRange, Position, Use, fixed_register};
use regcolor_core::ir::Value;
use regcolor_core::machine::{Reg, RegSet};

use super::{Choice, Current, Scan};

impl<'a> Scan<'a, '_> {
    /// The interval of `value` that begins at `start`.
    #[inline]
    pub(super) fn current(&self, value: Value, start: Position, is_split: bool) -> Current<'a> {
        let (function, all_uses) = (self.cx.function(), self.cx.uses());
        let (mut ranges, mut uses) = (self.cx.live_ranges().of(value), all_uses.of(value));
        if is_split {
            ranges = &ranges[ranges.partition_point(|range| range.to <= start)..];
            uses = all_uses.starting_at(value, start);
        }
        let (mut candidates, mut needed_until) = (function.home(value), None);
        for now in
            uses.iter().take_while(|it| it.range.from <= start).filter(|it| it.needs_register)
        {
            if all_uses.has_narrow_use(value) {
                candidates = now.allowed(function).prefer(candidates);
            }
            needed_until = needed_until.max(Some(now.range.to));
        }
        let wished = self.state.hints.wish(value, candidates);
        let hints = match uses.first() {
            _ if is_split => [wished, self.state.sets.interval(value).map(|it| it.reg)],
            Some(definition) if definition.is_def => [self.source(definition), wished],
            _ => [self.state.flow.arrival(value).or(self.state.hints.arrival(value)), wished],
        };
        let end = ranges[ranges.len() - 1].to;
        Current { value, start, end, ranges, uses, candidates, needed_until, hints, is_split }
    }

    /// The register that a result is fixed to, or that its tied or copied input has had.
    #[inline]
    fn source(&self, definition: &Use) -> Option<Reg> {
        let (function, inst) = (self.cx.function(), definition.inst);
        let (operands, index) = (function.operands(inst), definition.index as usize);
        fixed_register(function, operands, index).or_else(|| {
            let input = operands[index].tie().or(function.is_copy(inst).then_some(1))?;
            Some(self.state.sets.interval(operands[input].value)?.reg)
        })
    }

    /// The one of `regs` that the fixed and the inactive intervals leave to `current` for longest.
    #[inline]
    pub(super) fn longest_free(
        &mut self,
        current: &Current<'_>,
        mut regs: RegSet,
    ) -> Option<Choice> {
        let mut best: Option<Choice> = None;
        while !regs.is_empty() {
            let (mut lasting, until) = self.last_to_be_fixed(current, regs);
            regs -= lasting;
            // A register is better only if it lasts past another instruction.
            while best.is_none_or(|best| until.gap() > best.1.gap() || until >= current.end)
                && let Some(reg) = self.pick(current, lasting)
            {
                let limit = self.next_inactive(current, reg, until);
                if limit == until {
                    return Some((reg, until));
                }
                if best.is_none_or(|best| limit.gap() > best.1.gap()) {
                    best = Some((reg, limit));
                }
                lasting.remove(reg);
            }
        }
        best
    }

    /// A hinted one of `regs`, or else one that no parameter of the loop and no fixed operand wants.
    #[inline]
    fn pick(&self, current: &Current<'_>, regs: RegSet) -> Option<Reg> {
        let [first, second] = current.hints.map(|hint| hint.filter(|&it| regs.contains(it)));
        first.or(second).or_else(|| {
            let function = self.cx.function();
            let unwanted =
                regs.avoid(self.state.flow.loop_params).avoid(function.named_registers());
            self.cx.machine().pick(function.class(current.value), unwanted)
        })
    }

    /// Where an inactive interval comes back to `reg` while `current` is live, or else `limit`.
    #[inline]
    fn next_inactive(&mut self, current: &Current<'_>, reg: Reg, mut limit: Position) -> Position {
        if current.is_split {
            let all = self.cx.live_ranges();
            for alias in self.cx.machine().aliases(reg) {
                limit = self.state.sets.next_intersection(
                    all,
                    alias,
                    current.start,
                    current.ranges,
                    limit,
                );
            }
        }
        limit
    }

    /// Those of `regs` that instructions leave to `current` for longest, and until where.
    #[inline]
    fn last_to_be_fixed(&self, current: &Current<'_>, mut regs: RegSet) -> (RegSet, Position) {
        let mut until = current.end;
        'ranges: for range in current.ranges {
            let mut rest = LiveRange { from: range.from.max(current.start), ..*range };
            while let Some((at, taken)) = self.matrix.first_fixed(rest, regs) {
                if (regs - taken).is_empty() {
                    until = at;
                    break 'ranges;
                }
                regs -= taken;
                rest.from = at.next();
            }
        }
        // A use that accepts only some registers takes the others, in effect.
        if self.cx.uses().has_narrow_use(current.value) {
            let reached = current.uses.iter().take_while(|it| it.range.from < until);
            for narrow in reached.filter(|it| it.needs_register) {
                let accepted = regs & narrow.allowed(self.cx.function());
                if accepted.is_empty() {
                    return (regs, narrow.range.from);
                }
                regs = accepted;
            }
        }
        (regs, until)
    }

    /// Whether both spilling `current` and saving it around its calls cost enough for it to be the
    /// first in a callee-saved register.
    pub(super) fn pays_for_callee_saved(&self, current: &Current<'_>) -> bool {
        let threshold = self.state.policy.threshold(self.cx.prices());
        let clip = |range: &LiveRange| LiveRange { from: range.from.max(current.start), ..*range };
        reaches(threshold, current.ranges.iter().map(|it| self.matrix.caller_save_weight(clip(it))))
            && reaches(threshold, current.uses.iter().map(|it| self.matrix.use_weight(it)))
    }
}

/// Whether `weights` add up to `threshold`.
fn reaches(threshold: f64, mut weights: impl Iterator<Item = f64>) -> bool {
    let mut sum = 0.0;
    while sum < threshold {
        let Some(weight) = weights.next() else { return false };
        sum += weight;
    }
    true
}
