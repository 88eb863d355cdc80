//! Spillers, spill heuristics, and the rules that they share with the strategies.

pub(crate) mod cliques;
pub(crate) mod entry;
mod furthest;
pub(crate) mod heuristics;

pub(crate) use furthest::Furthest;

use crate::{OptionSpec, Registry};
use heuristics::{Cost, CostOverDegree, Degree, LeastUsedColor};

pub(crate) fn register(registry: &mut Registry) {
    let summary = "evict the value whose next use is furthest, across blocks";
    registry
        .add_spiller("next-use", summary, |s| Ok(Furthest::new(s.callee_saved()?)))
        .options(OptionSpec::callee_saved());
    let summary = "spill everywhere the values that are in the most cliques that are too large";
    registry
        .add_spiller("cliques", summary, |s| Ok(cliques::Cliques(Furthest::new(s.callee_saved()?))))
        .options(OptionSpec::callee_saved());

    let summary = "Chaitin's: the least cost for each neighbor relieved";
    registry.add_heuristic("cost-over-degree", summary, |_| Ok(CostOverDegree));
    registry.add_heuristic("cost", "the least cost", |_| Ok(Cost));
    registry.add_heuristic("degree", "the most neighbors, whatever the cost", |_| Ok(Degree));
    // A greedy colorer leaves out just the nodes that would have had the colors past K.
    let summary = "after greedy coloring, the nodes of the colors past K";
    registry.add_heuristic("highest-color", summary, |_| Ok(CostOverDegree));
    let summary = "after greedy coloring, the nodes of the colors that the fewest have";
    registry.add_heuristic("least-used-color", summary, |_| Ok(LeastUsedColor));
}
