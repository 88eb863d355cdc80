//! The preset `best`: two strategies allocate each function, and the cheaper allocation is kept.
//!
//! `chordal-scan` executes least on most functions. It decides as it walks, so a strategy that sees
//! whole live ranges does better on some. The two are compared by the instructions that they add.

use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::{Context, Remark, Verb};
use regcolor_core::block::{AllocError, Allocator};
use regcolor_core::cost::{CostModel, Prices};

use crate::{Registry, Settings, SpecError};

const FIRST: &str = "chordal-scan";
pub(super) const SECONDS: [&str; 4] = ["priority", "chaitin-briggs", "chordal", "pbqp"];

/// The second must add less than this share of the instructions. A closer result is within the error
/// of the frequencies.
const MARGIN: f64 = 0.9;

pub(super) struct Best {
    allocators: [Box<dyn Allocator>; 2],
    second: String,
}

impl Best {
    pub(super) fn new(settings: &Settings<'_>) -> Result<Self, SpecError> {
        // Not the registry of `settings`, which may lack the two strategies or have replaced them.
        let registry = Registry::standard();
        let second = settings.get_text("second")?.to_owned();
        let spec = format!("{second}:recolor=on:sink-loads=on:weigh-size=on");
        Ok(Self { allocators: [registry.allocator(FIRST)?, registry.allocator(&spec)?], second })
    }

    /// The allocation of each, with the weighted number of instructions that it adds.
    fn compete(&mut self, cx: &Context<'_>) -> Result<[(Allocation, f64); 2], AllocError> {
        let both = [self.allocators[0].allocate(cx)?, self.allocators[1].allocate(cx)?];
        let mut prices = Prices::DEFAULT;
        (prices.load, prices.store, prices.copy) = (1.0, 1.0, 1.0);
        (prices.cheap_remat, prices.remat, prices.callee_saved) = (1.0, 1.0, 2.0);
        let model = CostModel::new(cx, prices);
        Ok(both.map(|allocation| {
            let added = model.price(&allocation).score;
            (allocation, added)
        }))
    }
}

/// The index of the allocation to keep, from the instructions that each adds.
fn winner(first: f64, second: f64) -> usize {
    usize::from(second < MARGIN * first)
}

impl Allocator for Best {
    fn allocate(&mut self, cx: &Context<'_>) -> Result<Allocation, AllocError> {
        if !cx.is_watched() {
            let [first, second] = self.compete(cx)?;
            return Ok(if winner(first.1, second.1) == 0 { first.0 } else { second.0 });
        }
        // Only the winner's steps are told.
        let [(_, first), (_, second)] =
            self.compete(&Context::new(cx.function()).with_prices(*cx.prices()))?;
        let winner = winner(first, second);
        cx.remark(|| {
            let reason = format!(
                "the steps below are those of `{}`: by the frequencies, `{FIRST}` adds {first:.2} instructions and `{}` {second:.2}, and the second must add a tenth fewer",
                [FIRST, &self.second][winner],
                self.second
            );
            Remark::new(Verb::Pick, [], reason)
        });
        self.allocators[winner].allocate(cx)
    }
}
