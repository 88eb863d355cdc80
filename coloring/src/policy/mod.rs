//! Eviction policies and priorities: the parts that see live ranges as [`Features`].
//!
//! A policy only picks among choices that the strategy has found legal, so it cannot cause a wrong
//! allocation, and the strategy ends whatever it picks.
//!
//! ```
//! use regcolor_coloring::policy::{Decision, EvictionPolicy};
//! use regcolor_coloring::{Registry, conformance};
//! use regcolor_core::block::AllocError;
//!
//! /// Evicts what is used in the fewest loops.
//! struct Shallow;
//!
//! impl EvictionPolicy for Shallow {
//!     fn choose(&mut self, decision: &Decision<'_>) -> Result<usize, AllocError> {
//!         Ok(decision.lowest(|candidate| f64::from(candidate.loop_depth)))
//!     }
//! }
//!
//! let mut registry = Registry::standard();
//! registry.add_eviction("shallow", "what is used in the fewest loops", |_| Ok(Shallow));
//! assert_eq!(conformance::run(&registry, "priority:eviction=shallow", 0..20), Ok(vec![]));
//! ```

mod describer;
mod features;

pub use describer::Describer;
pub use features::{Features, Stage};

use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::Context;
use regcolor_core::block::AllocError;

use crate::{Settings, SpecError};

/// A live range wants a register, and none is free.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Decision<'a> {
    /// The function's name.
    pub function: &'a str,
    /// How many decisions came before this one in the function.
    pub step: usize,
    /// The current range.
    pub range: &'a Features,
    /// Two or more legal choices. Each describes the ranges that would be evicted from one
    /// register. If the current range can be split or spilled, the last candidate is to do that:
    /// it describes the current range, and its [`ranges`](Features::ranges) is 0.
    pub candidates: &'a [Features],
    /// The index of the candidate that the strategy's own rule takes.
    pub default: usize,
}

impl Decision<'_> {
    /// The index of the candidate with the lowest `cost`. The default wins a tie, or else the first.
    pub fn lowest(&self, cost: impl Fn(&Features) -> f64) -> usize {
        let indices = [self.default].into_iter().chain(0..self.candidates.len());
        let costs = indices.map(|index| (index, cost(&self.candidates[index])));
        costs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(self.default, |it| it.0)
    }
}

/// Decides which live ranges lose their register when none is free.
pub trait EvictionPolicy: Send {
    /// The index of a candidate. An error, or an index past the last, fails the function.
    fn choose(&mut self, decision: &Decision<'_>) -> Result<usize, AllocError>;

    /// Is told how each function ended: its allocation, not yet checked, or `None` after an error.
    fn finish(
        &mut self,
        _cx: &Context<'_>,
        _allocation: Option<&Allocation>,
    ) -> Result<(), AllocError> {
        Ok(())
    }

    /// Whether it always takes [`Decision::default`]. It is then never called.
    fn is_default(&self) -> bool {
        false
    }
}

/// Decides which live range is allocated next.
pub trait Priority: Send {
    /// The range with the highest number leaves the queue first. This is asked whenever a range
    /// enters the queue.
    fn priority(&mut self, range: &Features) -> f64;
}

/// A strategy's side of an [`EvictionPolicy`]. It numbers the decisions and verifies the answers.
pub struct Advisor {
    policy: Box<dyn EvictionPolicy>,
    is_default: bool,
    step: usize,
}

impl Advisor {
    /// The advisor for the option `eviction`.
    pub fn new(settings: &Settings<'_>) -> Result<Self, SpecError> {
        let policy = settings.eviction()?;
        Ok(Self { is_default: policy.is_default(), policy, step: 0 })
    }

    /// Whether the strategy may follow its own rule without describing the candidates.
    #[inline]
    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// The index of the policy's choice. See [`Decision`]. A single candidate is no decision.
    pub fn ask(
        &mut self,
        cx: &Context<'_>,
        range: &Features,
        candidates: &[Features],
        default: usize,
    ) -> Result<usize, AllocError> {
        if candidates.len() < 2 {
            return Ok(default);
        }
        let (function, step) = (cx.function().name(), self.step);
        self.step += 1;
        match self.policy.choose(&Decision { function, step, range, candidates, default })? {
            index if index < candidates.len() => Ok(index),
            index => Err(AllocError::Mistake(format!(
                "the eviction policy chose {index} at step {step}, where the candidates are 0 to {}",
                candidates.len() - 1
            ))),
        }
    }

    /// Ends a function. Call this from [`Strategy::finish`](regcolor_core::block::Strategy::finish).
    pub fn finish(
        &mut self,
        cx: &Context<'_>,
        allocation: Option<&Allocation>,
    ) -> Result<(), AllocError> {
        self.step = 0;
        self.policy.finish(cx, allocation)
    }
}
