//! Weights by which the passes after a walk choose where an edit goes. Beside how often it runs, they
//! count the room that it takes and the jump that it may need, of which the cost model knows nothing.

use crate::analysis::Context;
use crate::ir::Edge;

/// What an edit weighs even if it never runs, as a share of one call of the function.
const SIZE: f32 = 0.02;
/// The code of a critical edge needs a block of its own, which may need a jump. The factor is a guess.
const CRITICAL: f32 = 1.5;

/// The weight of an edit that runs this often in one call.
#[inline]
pub(crate) fn weight(frequency: f64) -> f32 {
    frequency as f32 + SIZE
}

/// The weight of an edit on `edge`.
#[inline]
pub(crate) fn edge_weight(cx: &Context<'_>, edge: Edge) -> f32 {
    let (function, source) = (cx.function(), cx.function().source(edge));
    let is_critical = function.only_splits_edge(source)
        || function.edges_out(source).len() > 1
            && function.edges_in(function.target(edge)).len() > 1;
    weight(cx.frequency().edge(edge)) * if is_critical { CRITICAL } else { 1.0 }
}
