//! Timing several allocators on one function.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::{Context, Sink};
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::ir::Function;
use regcolor_formats::Unit;
use serde::{Deserialize, Serialize};

use crate::results::{Figures, median};
use crate::{Contestant, Problem};

/// How times are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Timing {
    /// How many runs on each function are not timed.
    pub warm_up: u32,
    /// How many are timed. The median counts.
    pub repeats: u32,
    /// Whether one further run times each phase.
    pub phases: bool,
}

impl Timing {
    /// The most runs of either kind.
    pub const MAX_RUNS: u32 = 10_000;
}

impl Default for Timing {
    fn default() -> Self {
        Self { warm_up: 0, repeats: 1, phases: false }
    }
}

pub(crate) struct Race<'a> {
    pub(crate) unit: &'a Unit,
    pub(crate) function: &'a Function,
    pub(crate) timing: Timing,
    pub(crate) budget: Option<u64>,
}

#[derive(Default)]
struct Lane {
    /// The latest allocation, which the checker has accepted.
    allocation: Option<Allocation>,
    times: Vec<u64>,
    phases: Phases,
}

#[derive(Default)]
struct Phases(RefCell<BTreeMap<String, u64>>);

impl Sink for Phases {
    fn phase(&self, name: &'static str, time: Duration) {
        *self.0.borrow_mut().entry(name.into()).or_default() += time.as_nanos() as u64;
    }
}

impl Race<'_> {
    /// The contestants take turns, and each round begins with another, so that noise and warm
    /// caches favor none.
    pub(crate) fn run(
        &self,
        team: &mut [Contestant<'_>],
        prices: Prices,
    ) -> Vec<Result<Figures, Problem>> {
        let Timing { warm_up, repeats, phases } = self.timing;
        let timed = warm_up as usize..warm_up as usize + repeats.max(1) as usize;
        let mut lanes: Vec<Result<Lane, Problem>> =
            team.iter().map(|_| Ok(Lane::default())).collect();
        for round in 0..timed.end + usize::from(phases) {
            for turn in 0..team.len() {
                let index = (self.unit.number + round + turn) % team.len();
                let Ok(lane) = &mut lanes[index] else { continue };
                match self.lap(&mut team[index], lane, prices, round == timed.end) {
                    Ok(time) => {
                        lane.times.extend(timed.contains(&round).then_some(time.as_nanos() as u64))
                    }
                    Err(problem) => lanes[index] = Err(problem),
                }
            }
        }
        let cx = Context::new(self.function);
        let model = CostModel::new(&cx, prices);
        lanes.into_iter().map(|lane| lane.map(|lane| lane.figures(&model))).collect()
    }

    fn lap(
        &self,
        contestant: &mut Contestant<'_>,
        lane: &mut Lane,
        prices: Prices,
        times_phases: bool,
    ) -> Result<Duration, Problem> {
        // A context of its own makes each run pay for the analyses that it uses.
        let cx = Context::new(self.function)
            .with_prices(prices)
            .with_budget(self.budget.unwrap_or(u64::MAX));
        let cx = if times_phases { cx.with_sink(&lane.phases) } else { cx };
        let trial = contestant.run_unchecked(self.unit, &cx)?;
        if lane.allocation.as_ref() != Some(&trial.allocation) {
            contestant.check(self.unit, &cx, &trial.allocation)?;
            lane.allocation = Some(trial.allocation);
        }
        if times_phases {
            let named: u64 = lane.phases.0.borrow().values().sum();
            lane.phases.phase("other", trial.time.saturating_sub(Duration::from_nanos(named)));
        }
        Ok(trial.time)
    }
}

impl Lane {
    fn figures(mut self, model: &CostModel<'_>) -> Figures {
        let allocation = self.allocation.expect("a lane has run at least once");
        self.times.sort_unstable();
        let (times, last) = (&self.times, self.times.len() - 1);
        Figures {
            cost: model.price(&allocation),
            effort: allocation.effort,
            alloc_ns: median(times.iter().copied()).unwrap_or_default(),
            alloc_ns_range: (last > 0).then(|| [times[0], times[last]]),
            phases_ns: self.phases.0.into_inner(),
            ..Figures::default()
        }
    }
}
