//! Letting an eviction policy choose the blocked register, in place of the furthest next use.

use regcolor_core::analysis::Position;
use regcolor_core::machine::RegSet;

use super::{Choice, Current, Scan};
use crate::strategy::advice::Question;

impl Scan<'_, '_> {
    /// The policy's register for `current`, whose first use is at `first`, or `None` to spill it.
    #[cold]
    pub(super) fn advised(
        &mut self,
        current: &Current<'_>,
        first: Position,
        default: Option<Choice>,
    ) -> Option<Choice> {
        let (now, active) = (current.start, self.state.sets.active());
        let mut choices = Vec::from_iter(default);
        for reg in current.candidates - choices.iter().map(|it| it.0).collect::<RegSet>() {
            let held = self.cx.machine().aliases(reg) & active;
            let can_leave = |it| self.next_use(self.state.sets.holder(it), now) > now;
            if !held.is_empty() && held.into_iter().all(can_leave) {
                choices.extend(self.lasting(current, first, reg));
            }
        }
        // An operand that no register will take is repaired, so there is nothing to choose.
        if default.is_none() && current.needed_until.is_some() {
            return None;
        }
        let mut advice = self.state.advice.take()?;
        let reg = advice.ask(&Question {
            cx: self.cx,
            value: current.value,
            regs: choices.iter().map(|it| it.0).collect(),
            may_spill: current.needed_until.is_none(),
            default: default.map(|it| it.0),
            holder: &|reg| active.contains(reg).then(|| self.state.sets.holder(reg)),
            distance: &|value| {
                let next = if value == current.value { first } else { self.next_use(value, now) };
                next.instruction().saturating_sub(now.instruction()) as u32
            },
            hints: &self.state.hints,
        });
        self.state.advice = Some(advice);
        choices.into_iter().find(|it| Some(it.0) == reg)
    }
}
