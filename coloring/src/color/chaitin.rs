//! Pessimistic coloring (Chaitin, 1982): a node that blocks simplification is spilled.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // The graph is the path a - b - c - d. An end has one neighbor, so it can always be removed.
//! let text = "registers 2 \n a = op() \n b = op() \n c = op a \n d = op b \n op c, d";
//! let cost = example("graph:colorer=chaitin", text);
//! assert_eq!(cost.stores, 0);
//! ```

use crate::engine::{Colorer, Palette, Simplification, Stacked};

pub(super) struct Chaitin(pub(super) Simplification);

impl Colorer for Chaitin {
    fn color(&mut self, palette: &mut Palette<'_>) {
        for Stacked { node, is_blocked, .. } in palette.simplify().into_iter().rev() {
            // A node that cannot be spilled has to try its luck.
            if is_blocked && palette.graph().node(node).cost.is_finite() {
                palette.spill(node, "it blocked simplification");
            } else {
                palette.select(node);
            }
        }
    }

    fn simplification(&self) -> Simplification {
        self.0
    }
}
