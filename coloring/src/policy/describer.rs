//! Computing the features of a live range.

use regcolor_core::analysis::{Context, LiveRange, Use};
use regcolor_core::block::constants;
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::{Inst, Remat, Value};

use super::Features;

/// Computes the [`Features`] that do not depend on the allocation so far.
#[derive(Debug, Default)]
pub struct Describer {
    constants: IdVec<Value, Option<Inst>>,
    /// For each instruction up to the last call: how many calls come before it.
    calls_before: Vec<u32>,
    calls: u32,
}

impl Describer {
    /// Begins a function. `rematerializes` says whether its constants are computed again.
    pub fn reset(&mut self, cx: &Context<'_>, rematerializes: bool) {
        self.constants = if rematerializes { constants(cx.function()) } else { IdVec::default() };
        self.calls_before.clear();
        self.calls = 0;
        for call in cx.reservations().iter().filter(|it| it.at == it.at.late()) {
            if cx.is_call(call.inst) {
                self.calls_before.resize(call.at.instruction() + 1, self.calls);
                self.calls += 1;
            }
        }
    }

    /// Whether `range` holds the moment at which some call destroys registers.
    #[inline]
    pub fn crosses_call(&self, range: LiveRange) -> bool {
        // A position past an instruction's late moment counts as the next instruction.
        let [from, to] = [range.from, range.to].map(|it| it.next().instruction());
        let before = |index| self.calls_before.get(index).copied().unwrap_or(self.calls);
        before(from) < before(to)
    }

    /// The features of the live range that consists of `segments`, which are in order.
    #[inline]
    pub fn describe(&self, cx: &Context<'_>, segments: &[LiveRange]) -> Features {
        let mut features = Features { ranges: 1, ..Features::NOTHING };
        for &segment in segments {
            self.extend(cx, &mut features, segment, cx.uses().within(segment));
        }
        features
    }

    /// Adds to `features` a further `segment` of their range, with its `uses`.
    #[inline]
    pub fn extend(
        &self,
        cx: &Context<'_>,
        features: &mut Features,
        segment: LiveRange,
        uses: &[Use],
    ) {
        let (prices, constant) = (cx.prices(), self.constants.get(segment.value.index()));
        let remat = constant.and_then(|&inst| cx.function().remat(inst?));
        let [load, store] = match remat {
            Some(Remat::Cheap) => [prices.cheap_remat, 0.0],
            Some(_) => [prices.remat, 0.0],
            None => [prices.load, prices.store],
        }
        .map(|price| price as f32);
        let has_loops = cx.loops().all().len() > 0;
        for it in uses {
            features.weight += it.frequency * if it.is_def { store } else { load };
            features.frequency = features.frequency.max(it.frequency);
            if has_loops {
                features.loop_depth = features.loop_depth.max(cx.loops().depth(it.block));
            }
            if !it.is_def && features.next_use == Features::FAR {
                let distance = it.range.from.instruction() - segment.from.instruction();
                features.next_use = (features.length + distance as u32).min(Features::FAR);
            }
        }
        features.weight = features.weight.min(f32::MAX);
        features.uses += uses.len() as u32;
        let end = segment.to.previous().instruction() + 1;
        features.length += end.saturating_sub(segment.from.instruction()) as u32;
        features.rematerializable &= remat.is_some();
        features.crosses_call |= self.crosses_call(segment);
    }
}
