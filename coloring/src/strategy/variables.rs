//! The variables that SSA values came from, as far as the classic allocators need them back.

use regcolor_core::analysis::{Context, Webs};
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Edge, Value};

/// Each parameter that is needed, with an argument and its edge.
pub(super) fn passes<'a>(cx: &'a Context<'_>) -> impl Iterator<Item = (Value, Value, Edge)> + 'a {
    cx.function().edges().flat_map(move |edge| {
        let bindings = cx.function().bindings(edge).filter(|pair| cx.liveness().is_needed(pair.0));
        bindings.map(move |(param, arg)| (param, arg, edge))
    })
}

/// For each value, the one that stands for its *web*: the values that parameters join it to,
/// wherever they do not interfere. The heaviest edges join first.
pub(super) fn webs(cx: &Context<'_>) -> IdVec<Value, Value> {
    let function = cx.function();
    let mut alike: Vec<_> =
        passes(cx).filter(|pass| function.home(pass.0) == function.home(pass.1)).collect();
    if alike.is_empty() {
        return function.values().collect();
    }
    alike.sort_by(|a, b| cx.frequency().edge(b.2).total_cmp(&cx.frequency().edge(a.2)));
    let mut webs = Webs::new(cx.live_ranges(), function.values().len());
    for (param, arg, _) in alike {
        webs.join(param, arg);
    }
    function.values().map(|value| webs.root(value)).collect()
}
