//! Asking an eviction policy on behalf of a scan, which evicts whatever holds a register now.

use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::Context;
use regcolor_core::block::AllocError;
use regcolor_core::index::IdVec;
use regcolor_core::ir::Value;
use regcolor_core::machine::{Reg, RegSet};

use super::hints::Hints;
use crate::policy::{Advisor, Describer, Features, Stage};
use crate::{Settings, SpecError};

pub(super) struct Advice {
    advisor: Advisor,
    rematerializes: bool,
    describer: Describer,
    /// The features of each whole value that has been a candidate.
    known: IdVec<Value, Option<Features>>,
    /// The policy's first error. The scan cannot stop inside an instruction, so it runs on
    /// without the policy, and the function fails at its end.
    failure: Option<AllocError>,
}

/// `value` wants a register, and none is free.
pub(super) struct Question<'a> {
    pub(super) cx: &'a Context<'a>,
    pub(super) value: Value,
    /// The registers that it could have.
    pub(super) regs: RegSet,
    /// Whether it can go without.
    pub(super) may_spill: bool,
    /// The scan's own choice.
    pub(super) default: Option<Reg>,
    pub(super) holder: &'a dyn Fn(Reg) -> Option<Value>,
    /// How many instructions away the next use of a value is.
    pub(super) distance: &'a dyn Fn(Value) -> u32,
    pub(super) hints: &'a Hints,
}

impl Advice {
    /// `None` for the default policy, which then costs nothing.
    pub(super) fn new(settings: &Settings<'_>) -> Result<Option<Self>, SpecError> {
        let (advisor, rematerializes) = (Advisor::new(settings)?, settings.get_flag("remat")?);
        let (describer, known) = Default::default();
        let advice = Self { advisor, rematerializes, describer, known, failure: None };
        Ok(Some(advice).filter(|it| !it.advisor.is_default()))
    }

    pub(super) fn reset(&mut self, cx: &Context<'_>) {
        self.describer.reset(cx, self.rematerializes);
        self.known.reset(None, cx.function().values().len());
    }

    #[cold]
    pub(super) fn ask(&mut self, question: &Question<'_>) -> Option<Reg> {
        let &Question { cx, value, regs, may_spill, default, holder, hints, .. } = question;
        let holders = |reg| cx.machine().aliases(reg).into_iter().filter_map(holder);
        let is_hint = |value, reg| hints.wish(value, RegSet::of(reg)).is_some();
        let (mut choices, mut candidates) = (Vec::new(), Vec::new());
        for reg in regs {
            let mut candidate = Features::NOTHING;
            for victim in holders(reg) {
                candidate.add(&self.features(question, victim));
                candidate.hints_broken += u32::from(is_hint(victim, reg));
            }
            candidate.is_hint = is_hint(value, reg);
            choices.push(Some(reg));
            candidates.push(candidate);
        }
        let range = self.features(question, value);
        if may_spill {
            choices.push(None);
            candidates.push(range.without_eviction());
        }
        let index = choices.iter().position(|&it| it == default);
        let (Some(index), None) = (index, &self.failure) else { return default };
        let choice = match self.advisor.ask(cx, &range, &candidates, index) {
            Ok(index) => choices[index],
            Err(error) => {
                self.failure = Some(error);
                default
            }
        };
        for victim in choice.into_iter().flat_map(holders) {
            if let Some(features) = &mut self.known[victim] {
                (features.evictions, features.stage) = (features.evictions + 1, Stage::Region);
            }
        }
        choice
    }

    fn features(&mut self, question: &Question<'_>, value: Value) -> Features {
        let cx = question.cx;
        let describe = || self.describer.describe(cx, cx.live_ranges().of(value));
        let mut features = *self.known[value].get_or_insert_with(describe);
        features.next_use = (question.distance)(value).min(Features::FAR);
        features
    }

    pub(super) fn finish(
        &mut self,
        cx: &Context<'_>,
        allocation: Option<&Allocation>,
    ) -> Result<(), AllocError> {
        let failure = self.failure.take();
        let finished = self.advisor.finish(cx, allocation.filter(|_| failure.is_none()));
        failure.map_or(finished, Err)
    }
}
