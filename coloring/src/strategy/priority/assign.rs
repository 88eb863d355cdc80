//! Giving a live range a free register, and choosing the one that saves the most moves.

use regcolor_core::analysis::Verb;
use regcolor_core::block::AllocError;
use regcolor_core::index::Id;
use regcolor_core::machine::{Reg, RegSet};

use super::{Range, Run};
use crate::policy::Stage;

/// For the current range: the registers that would save it moves, and how often those would run.
#[derive(Default)]
pub(super) struct Votes(Vec<(Reg, f32)>);

impl Votes {
    #[inline]
    fn add(&mut self, reg: Option<Reg>, frequency: f32) {
        let Some(reg) = reg else { return };
        match self.0.iter_mut().find(|vote| vote.0 == reg) {
            Some(vote) => vote.1 += frequency,
            None => self.0.push((reg, frequency)),
        }
    }

    /// The one of `regs` that saves the most.
    #[inline]
    pub(super) fn best(&self, regs: RegSet) -> Option<Reg> {
        let votes = self.0.iter().rev().filter(|vote| regs.contains(vote.0));
        votes.max_by(|a, b| a.1.total_cmp(&b.1)).map(|vote| vote.0)
    }

    #[inline]
    pub(super) fn saves_moves(&self, reg: Reg) -> bool {
        self.0.iter().any(|vote| vote.0 == reg && vote.1 > 0.0)
    }
}

impl Run<'_, '_> {
    #[inline]
    pub(super) fn try_assign(&mut self, range: Range) -> Result<bool, AllocError> {
        self.count_votes(range);
        let (ranges, unused) = (&self.state.ranges, self.matrix.unused_callee_saved());
        let (segments, allowed) = (ranges.segments(range), ranges[range].allowed);
        // One register is quicker to test than all, and the first choice is free more often than not.
        if let Some(reg) = self.pick(range, allowed - unused)
            && segments.iter().all(|&it| self.matrix.free_until(it, reg) == it.to)
        {
            return self.assign(range, reg, "its first choice is free").map(|()| true);
        }
        let free = self.matrix.free(segments, allowed);
        let (reg, reason) = match self.pick(range, free - unused) {
            Some(reg) => (reg, "this register is free"),
            None => match self.pick(range, free) {
                Some(reg) if self.pays_for_callee_saved(range) => (
                    reg,
                    "only unused callee-saved registers are free, and a spill would cost more than using one",
                ),
                _ => return Ok(false),
            },
        };
        self.assign(range, reg, reason)?;
        Ok(true)
    }

    /// For a minimal range that can evict nothing.
    pub(super) fn assign_as_last_resort(&mut self, range: Range) -> Result<(), AllocError> {
        let ranges = &self.state.ranges;
        let free = self.matrix.free(ranges.segments(range), ranges[range].allowed);
        match self.pick(range, free) {
            Some(reg) => self.assign(range, reg, "the operand can have no other register")?,
            None => self.has_unplaced_operands = true,
        }
        Ok(())
    }

    /// A hinted one of `regs`, or else one that no fixed operand will want.
    #[inline]
    pub(super) fn pick(&self, range: Range, regs: RegSet) -> Option<Reg> {
        let (function, web) = (self.cx.function(), self.state.ranges[range].web);
        self.state.votes.best(regs).or_else(|| {
            let unwanted = regs.prefer(function.home(web)).avoid(function.named_registers());
            self.cx.machine().pick(function.class(web), unwanted)
        })
    }

    #[inline]
    pub(super) fn assign(&mut self, range: Range, reg: Reg, why: &str) -> Result<(), AllocError> {
        for &segment in self.state.ranges.segments(range) {
            self.matrix.assign_tagged(segment, reg, range.index() as u32)?;
        }
        let data = &mut self.state.ranges[range];
        data.features.hints_broken = self.state.votes.saves_moves(reg).into();
        self.state.webs.latest[data.web] = Some(reg);
        self.tell(Verb::Select, range, Some(reg), || why.into());
        Ok(())
    }

    #[inline]
    pub(super) fn count_votes(&mut self, range: Range) {
        let (function, matrix, state) = (self.cx.function(), &*self.matrix, &mut *self.state);
        let (data, votes) = (&state.ranges[range], &mut state.votes);
        votes.0.clear();
        for &segment in state.ranges.segments(range) {
            for it in self.cx.uses().within(segment) {
                if !function.is_plain(it.inst) || function.is_copy(it.inst) {
                    votes.add(matrix.hint_at(it), it.frequency);
                }
            }
            for it in state.webs.edge_moves(segment) {
                votes.add(matrix.reg_at(it.partner.0, it.partner.1), it.frequency);
            }
            // How often control passes from one piece to another is not known, so these break ties.
            if data.features.stage > Stage::Whole {
                votes.add(matrix.reg_at(segment.value, segment.from.previous()), 0.0);
                votes.add(matrix.reg_at(segment.value, segment.to), 0.0);
            }
        }
        votes.add(state.webs.latest[data.web], 0.0);
    }

    /// Whether `range` may be the first in a callee-saved register. Each other way must cost enough:
    /// to spill it, to save it around its calls, and to evict another range.
    fn pays_for_callee_saved(&mut self, range: Range) -> bool {
        let threshold = self.state.callee_saved.threshold(self.cx.prices());
        let (segments, features) =
            (self.state.ranges.segments(range), &self.state.ranges[range].features);
        let saves = || segments.iter().map(|&it| self.matrix.caller_save_weight(it)).sum::<f64>();
        f64::from(features.weight.min(self.state.ranges[range].latest_loss)) >= threshold
            && (!features.crosses_call || saves() >= threshold)
            && (self.state.ranges[range].has_waited
                || self.lightest(range, Some(threshold as f32)).is_none())
    }
}
