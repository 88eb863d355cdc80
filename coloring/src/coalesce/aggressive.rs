//! Aggressive coalescing (Chaitin, 1982): the ends of a copy merge unless they interfere.
//!
//! That can make a colorable graph uncolorable. It would also undo any splitting of live ranges,
//! so by default it first asks the allocator about each copy. The heaviest go first.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // No two ends of a copy interfere, so all merge with r2.
//! let text = "registers 3 \n a = op() \n b = a \n c = b \n return c@r2";
//! let cost = example("graph:coalescer=aggressive", text);
//! assert_eq!(cost.moves, 0);
//! ```

use crate::engine::{Coalescer, Merger};
use crate::{Settings, SpecError};

pub(super) struct Aggressive {
    keeps_splits: bool,
    keeps_risky: bool,
}

impl Aggressive {
    pub(super) fn new(settings: &Settings<'_>) -> Result<Self, SpecError> {
        Ok(Self {
            keeps_splits: settings.get_flag("keep-splits")?,
            keeps_risky: settings.get_flag("keep-risky")?,
        })
    }
}

impl Coalescer for Aggressive {
    fn merge(&mut self, merger: &mut Merger<'_>) {
        for copy in merger.copies() {
            let Some([a, b]) = merger.open(&copy) else { continue };
            if self.keeps_splits && merger.is_split(&copy) {
                merger.keep(a, b, "the copy splits a live range");
            } else if self.keeps_risky && merger.could_spill(&copy) {
                merger.keep(a, b, super::conservative::RISKY);
            } else {
                merger.merge(a, b, "they do not interfere");
            }
        }
    }
}
