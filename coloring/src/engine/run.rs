//! One round of the engine: merge, color, relieve, recolor, verify.

use regcolor_core::graph::{InterferenceGraph, Node};
use regcolor_core::index::Lists;

use super::client::View;
use super::merger::Quotient;
use super::{
    Client, Coalescer, Colored, Colorer, Coloring, EngineError, Merger, Palette, Scope,
    SpillHeuristic, Stacked,
};

/// A colorer, a coalescer and a spill heuristic that work together.
///
/// ```
/// use regcolor_coloring::Registry;
/// use regcolor_core::analysis::{Context, Interference};
/// use regcolor_core::graph::{ValueGraph, Weighting};
///
/// let function = regcolor_core::text::parse_one("b = a \n c = op() \n return b, c")?;
/// let graph = ValueGraph::of(&Context::new(&function), Interference::Strict, Weighting::Count).graph;
/// let mut engine = Registry::standard().engine("briggs", "iterated", "cost")?;
/// let colored = engine.color(&graph, &())?;
/// let [a, b] = graph.affinities()[0].ends;
/// assert_eq!(colored.reg(a), colored.reg(b));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Engine {
    colorer: Box<dyn Colorer>,
    coalescer: Box<dyn Coalescer>,
    heuristic: Box<dyn SpillHeuristic>,
}

impl Engine {
    /// Puts the parts together.
    pub fn new(
        colorer: Box<dyn Colorer>,
        coalescer: Box<dyn Coalescer>,
        heuristic: Box<dyn SpillHeuristic>,
    ) -> Self {
        Self { colorer, coalescer, heuristic }
    }

    /// Colors `graph` for `client`.
    pub fn color(
        &mut self,
        graph: &InterferenceGraph,
        client: &dyn Client,
    ) -> Result<Colored, EngineError> {
        let Self { colorer, coalescer, heuristic } = self;
        let (view, scopes) = (View::new(client), client.scopes());
        // A copy that no scope covers must not bias a color either.
        let restricted = (!scopes.contains(&Scope::Everything))
            .then(|| graph.with_affinities(|copy| scopes.iter().any(|scope| scope.contains(copy))));
        let graph = restricted.as_ref().unwrap_or(graph);
        let has_copies =
            |scope: &&Scope| graph.affinities().iter().any(|copy| scope.contains(copy));
        let scopes: Vec<&Scope> = scopes.iter().filter(has_copies).collect();
        let mut rules = colorer.simplification();
        // With no K, nothing is ever significant, and only the order can save colors.
        rules.smallest_first |= view.spare_colors == u32::MAX;

        let (mut quotient, mut stack) = (None, None);
        if coalescer.merges() && !scopes.is_empty() {
            let mut merger = Merger::new(graph, view, rules, &**heuristic);
            for scope in &scopes {
                merger.begin(scope.copies(graph));
                coalescer.merge(&mut merger);
            }
            (quotient, stack) = (merger.quotient()?, merger.stack.take());
        }

        let mut inner =
            Coloring::new(quotient.as_ref().map_or(graph, |merged| &merged.graph), view);
        if let Some(Quotient { places, roots, .. }) = &quotient {
            inner.view.origins = Some(roots);
            for Stacked { node, .. } in stack.iter_mut().flatten() {
                *node = places[*node];
            }
        }
        let mut palette = Palette {
            coloring: inner,
            coalescer: &mut **coalescer,
            heuristic: &**heuristic,
            rules,
            stack,
            places: quotient.as_ref().map(|merged| &merged.places),
            least_colors: None,
            failure: None,
        };
        colorer.color(&mut palette);
        let Palette { coloring: inner, coalescer, least_colors, failure, .. } = palette;
        failure.map_or(Ok(()), |cause| Err(EngineError::GaveUp(cause)))?;

        let mut coloring = match &quotient {
            Some(quotient) => expand(&inner, quotient, Coloring::new(graph, view)),
            None => inner,
        };
        heuristic.relieve(&mut coloring);
        for scope in scopes {
            coloring.scope = scope;
            coalescer.recolor(&mut coloring);
        }
        // What is proved of a merged graph need not hold of the original.
        Colored::new(coloring, least_colors.filter(|_| quotient.is_none()))
    }
}

/// Gives each node the color of its merged set.
fn expand<'g>(
    merged: &Coloring<'_>,
    quotient: &Quotient,
    mut coloring: Coloring<'g>,
) -> Coloring<'g> {
    let Quotient { places, roots, .. } = quotient;
    coloring.colors = places.iter().map(|&place| merged.color(place)).collect();
    coloring.unused_callee_saved = merged.unused_callee_saved;
    if !merged.left_over.is_empty() {
        let members: Lists<Node, Node> =
            Lists::group(roots.len(), places.ids().map(|n| (places[n], n)));
        coloring.left_over =
            merged.left_over.iter().flat_map(|&set| &members[set]).copied().collect();
    }
    coloring
}
