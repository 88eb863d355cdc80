//! The preset `best`: two strategies allocate each function, and the cheaper allocation is kept.
//!
//! `chordal-scan` executes least on most functions. It decides as it walks, so a strategy that sees
//! whole live ranges does better on some. The two are compared by the instructions that they add.

use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::Context;
use regcolor_core::block::{AllocError, Allocator};
use regcolor_core::cost::{CostModel, Prices};

use crate::{Registry, Settings, SpecError};

pub(super) const SECONDS: [&str; 4] = ["priority", "chaitin-briggs", "chordal", "pbqp"];

/// The second must add less than this share of the instructions. A closer result is within the error
/// of the frequencies.
const MARGIN: f64 = 0.9;

pub(super) struct Best {
    allocators: [Box<dyn Allocator>; 2],
}

impl Best {
    pub(super) fn new(settings: &Settings<'_>) -> Result<Self, SpecError> {
        let registry = Registry::standard();
        let second =
            format!("{}:recolor=on:sink-loads=on:weigh-size=on", settings.get_text("second")?);
        Ok(Self { allocators: [registry.allocator("chordal-scan")?, registry.allocator(&second)?] })
    }

    /// The allocation with fewer instructions, and whose it is.
    fn compete(&mut self, cx: &Context<'_>) -> Result<(Allocation, usize), AllocError> {
        let (first, second) = (self.allocators[0].allocate(cx)?, self.allocators[1].allocate(cx)?);
        let mut prices = Prices::DEFAULT;
        (prices.load, prices.store, prices.copy) = (1.0, 1.0, 1.0);
        (prices.cheap_remat, prices.remat, prices.callee_saved) = (1.0, 1.0, 2.0);
        let model = CostModel::new(cx, prices);
        let wins = model.price(&second).score < MARGIN * model.price(&first).score;
        Ok(if wins { (second, 1) } else { (first, 0) })
    }
}

impl Allocator for Best {
    fn allocate(&mut self, cx: &Context<'_>) -> Result<Allocation, AllocError> {
        if !cx.is_watched() {
            return Ok(self.compete(cx)?.0);
        }
        // Only the winner's steps are told.
        let (_, winner) = self.compete(&Context::new(cx.function()).with_prices(*cx.prices()))?;
        self.allocators[winner].allocate(cx)
    }
}
