//! The one rule by which every strategy decides whether to use another callee-saved register.

use super::Prices;

/// Whether a callee-saved register that the function has not used yet is worth its save and restore.
///
/// Strategies take the other free registers first. They ask only when none of those will serve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CalleeSavedPolicy {
    /// The share of the register's price that its first value must save.
    share: f64,
}

impl CalleeSavedPolicy {
    /// Any value may take one.
    pub const ANY: Self = Self { share: 0.0 };
    /// A value must save 60% of the price in spill code. That is less than all of it, because later
    /// values get the register for nothing.
    pub const WEIGH: Self = Self { share: 0.6 };

    /// A value must save this share of the price.
    pub fn with_share(share: f64) -> Self {
        Self { share }
    }

    /// The least spill cost for which a value may be the first in a callee-saved register.
    #[inline]
    pub fn threshold(self, prices: &Prices) -> f64 {
        self.share * prices.callee_saved
    }
}

impl Default for CalleeSavedPolicy {
    fn default() -> Self {
        Self::WEIGH
    }
}
