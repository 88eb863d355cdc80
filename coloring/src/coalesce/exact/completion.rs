//! From the optimum of a relaxation to a coloring of the whole graph, or to the edges in its way.

use regcolor_core::graph::{Affinity, InterferenceGraph, Node};
use regcolor_core::machine::Reg;

use super::relaxation::Relaxation;
use super::{Budget, OutOfBudget};
use crate::coalesce::groups::Groups;
use crate::color::Briggs;
use crate::engine::{Coalescer, Colored, Colorer, Coloring, Engine, Merger, Palette};
use crate::spill::heuristics::CostOverDegree;

/// A coloring, perhaps of only some nodes, that removes what it can of the relaxation's copies.
pub(super) struct Completion {
    removed: Vec<Affinity>,
    /// The edges whose ends have one color in the relaxation.
    broken: Vec<[Node; 2]>,
    pub(super) colored: Option<Colored>,
}

impl Completion {
    pub(super) fn of(
        graph: &InterferenceGraph,
        relaxation: &Relaxation<'_>,
        budget: &mut Budget,
    ) -> Result<Self, OutOfBudget> {
        budget.spend(graph.nodes().len() + graph.edge_count())?;
        let color = |node| relaxation.colors[node].or(graph.precolor(node));
        let is_removed = |copy: &Affinity| {
            color(copy.ends[0]).is_some_and(|own| color(copy.ends[1]) == Some(own))
        };
        let mut removed: Vec<Affinity> =
            graph.affinities().iter().copied().filter(is_removed).collect();
        removed.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let clash = |[a, b]: &[Node; 2]| {
            a < b
                && color(*a)
                    .zip(color(*b))
                    .is_some_and(|(a, b)| graph.machine().aliases(a).contains(b))
        };
        let edges = graph.nodes().flat_map(|a| graph.neighbors(a).iter().map(move |&b| [a, b]));
        let broken: Vec<[Node; 2]> = edges.filter(clash).collect();

        // The relaxation's own colors, if they are proper; failing that, only its merges.
        let run = |colors: Vec<(Node, Reg)>, merges: &[Affinity]| {
            let (colorer, coalescer) =
                (Box::new(Given(colors)), Box::new(Prescribed(merges.to_vec())));
            Engine::new(colorer, coalescer, Box::new(CostOverDegree)).color(graph, &()).ok()
        };
        let own =
            || graph.nodes().filter_map(|node| Some((node, relaxation.colors[node]?))).collect();
        let direct = broken.is_empty().then(|| run(own(), &[])).flatten();
        let colored = direct
            .filter(|it| uncolored(graph, it).next().is_none())
            .or_else(|| run(Vec::new(), &removed));
        Ok(Self { removed, broken, colored })
    }

    /// Adds edges that rule this answer out, and says whether it found any.
    pub(super) fn tighten(
        &self,
        graph: &InterferenceGraph,
        relaxation: &mut Relaxation<'_>,
    ) -> bool {
        let mut groups = Groups::new(graph);
        for copy in self.removed.iter() {
            groups.join(copy.ends[0], copy.ends[1]);
        }
        let mut add = |edges: &mut dyn Iterator<Item = [Node; 2]>| {
            edges.filter(|&[a, b]| relaxation.add(a, b)).count() > 0
        };
        // Edges between nodes that it merged, then those at nodes that found no color, then any.
        let stuck: Vec<Node> = self.colored.iter().flat_map(|it| uncolored(graph, it)).collect();
        let broken = || self.broken.iter().copied();
        add(&mut broken().filter(|&[a, b]| groups.leader(a) == groups.leader(b)))
            || add(&mut broken()
                .filter(|ends| ends.iter().any(|end| stuck.binary_search(end).is_ok())))
            || add(&mut broken())
            || add(&mut stuck.iter().flat_map(|&a| graph.neighbors(a).iter().map(move |&b| [a, b])))
    }
}

/// Replaces the colors of `coloring` with those of `colored`, if they are complete and better.
pub(super) fn offer(graph: &InterferenceGraph, colored: &Colored, coloring: &mut Coloring<'_>) {
    let left = graph
        .affinities()
        .iter()
        .filter(|copy| colored.reg(copy.ends[0]) != colored.reg(copy.ends[1]));
    let is_better =
        left.map(|copy| copy.weight).sum::<f64>() < coloring.cost_of(graph.affinities());
    if is_better && uncolored(graph, colored).next().is_none() {
        for node in graph.nodes() {
            coloring.change(node, colored.reg(node), "it leaves fewer copies");
        }
    }
}

/// The nodes that had a color before and have none now, in ascending order.
fn uncolored(graph: &InterferenceGraph, colored: &Colored) -> impl Iterator<Item = Node> {
    graph
        .nodes()
        .filter(|&node| colored.reg(node).is_none() && !graph.node(node).allowed.is_empty())
}

/// Sets some colors, and colors the other nodes optimistically.
struct Given(Vec<(Node, Reg)>);

impl Colorer for Given {
    fn color(&mut self, palette: &mut Palette<'_>) {
        for &(node, color) in self.0.iter() {
            palette.coloring().set(node, Some(color));
        }
        Briggs::default().color(palette);
    }
}

/// Merges the ends of these copies wherever it can.
struct Prescribed(Vec<Affinity>);

impl Coalescer for Prescribed {
    fn merge(&mut self, merger: &mut Merger<'_>) {
        for copy in &self.0 {
            if let Some([a, b]) = merger.open(copy) {
                merger.merge(a, b, "");
            }
        }
    }
}
