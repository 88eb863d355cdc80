//! The built-in eviction policies and priorities.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // `far` is used last, but `near` is used least.
//! let text = "registers 2 \n far = op() \n near = op() \n x = op() \n op x \n op near \n op far \n op far";
//! assert_eq!(example("chordal-scan:eviction=weight", text).loads, 1);
//! ```

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::Context;
use regcolor_core::block::AllocError;

use crate::policy::{Decision, EvictionPolicy, Features, Priority};
use crate::{OptionKind, OptionSpec, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.add_eviction("default", "the strategy's own rule", |_| Ok(Own));
    registry.add_eviction("weight", "what costs least to leave in memory", |_| {
        Ok(Lowest(|it| it.weight.into()))
    });
    registry.add_eviction("furthest", "what is used last, as Belady's rule has it", |_| {
        Ok(Lowest(|it| -f64::from(it.next_use)))
    });
    registry
        .add_eviction("random", "any candidate, as a floor for learned policies", |settings| {
            let seed = settings.get_number("seed")?.to_bits();
            Ok(Random { seed, generator: Pcg32::seed_from_u64(seed) })
        })
        .option(OptionSpec::new("seed", OptionKind::Number, "0", "where its choices start from"));

    registry.add_priority("size", "the longest range first, as LLVM's greedy does", |_| {
        Ok(Highest(|it| it.length.into()))
    });
    registry.add_priority("weight", "the range that costs most to spill first", |_| {
        Ok(Highest(|it| it.weight.into()))
    });
}

struct Own;

impl EvictionPolicy for Own {
    fn choose(&mut self, decision: &Decision<'_>) -> Result<usize, AllocError> {
        Ok(decision.default)
    }

    fn is_default(&self) -> bool {
        true
    }
}

struct Lowest(fn(&Features) -> f64);

impl EvictionPolicy for Lowest {
    fn choose(&mut self, decision: &Decision<'_>) -> Result<usize, AllocError> {
        Ok(decision.lowest(self.0))
    }
}

struct Random {
    seed: u64,
    generator: Pcg32,
}

impl EvictionPolicy for Random {
    fn choose(&mut self, decision: &Decision<'_>) -> Result<usize, AllocError> {
        Ok(self.generator.random_range(0..decision.candidates.len()))
    }

    /// Each function starts afresh, so its result does not depend on which thread takes it.
    fn finish(&mut self, _: &Context<'_>, _: Option<&Allocation>) -> Result<(), AllocError> {
        self.generator = Pcg32::seed_from_u64(self.seed);
        Ok(())
    }
}

struct Highest(fn(&Features) -> f64);

impl Priority for Highest {
    fn priority(&mut self, range: &Features) -> f64 {
        (self.0)(range)
    }
}
