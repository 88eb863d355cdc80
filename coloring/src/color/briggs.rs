//! Optimistic coloring (Briggs, Cooper and Torczon, 1994).
//!
//! A node that blocks simplification is stacked like any other. Its neighbors may yet share
//! colors, so it is spilled only if none is free when its turn comes.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // With its parameters in webs, the loop is the cycle a - b - c - d - a. Every node has two
//! // neighbors, so Chaitin spills one. Optimism finds the two colors.
//! let text = "registers 2 \n a, b = op() \n L: c = op a \n d = op b \n a = op c \n b = op d \n if 1 goto L";
//! let stores = |colorer| example(&format!("graph:clean-up=off:colorer={colorer}"), text).stores;
//! assert!(stores("briggs") == 0 && stores("chaitin") > 0);
//! ```

use crate::engine::{Colorer, Palette, Simplification};

#[derive(Default)]
pub(crate) struct Briggs(pub(super) Simplification);

impl Colorer for Briggs {
    fn color(&mut self, palette: &mut Palette<'_>) {
        for stacked in palette.simplify().into_iter().rev() {
            palette.select(stacked.node);
        }
    }

    fn simplification(&self) -> Simplification {
        self.0
    }
}
