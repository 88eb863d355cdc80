//! Exact coloring by branch and bound on DSATUR's order (Brélaz, 1979).
//!
//! DSATUR gives the first upper bound and a clique the lower one. While they differ, a search looks
//! for a coloring with one color less. If it finds none, the answer is proved. Its budget counts
//! the nodes and edges that it looks at, so it ends at the same point on every machine.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // The graph is the path a - b - c - d, and the search finds its two colors.
//! let text = "registers 2 \n a = op() \n b = op() \n c = op a \n d = op b \n op c, d";
//! let cost = example("graph:colorer=exact", text);
//! assert_eq!(cost.stores, 0);
//! ```

use regcolor_chordal::{large_clique, recognize};
use regcolor_core::graph::{InterferenceGraph, Node};
use regcolor_core::index::IdVec;
use regcolor_core::machine::{Reg, RegSet};

use super::dsatur::Dsatur;
use crate::engine::Symmetry;
use crate::engine::{Colorer, Palette};

pub(super) struct Exact {
    pub(super) budget: u64,
}

impl Colorer for Exact {
    fn color(&mut self, palette: &mut Palette<'_>) {
        let graph = palette.graph();
        Dsatur.color(palette);
        let is_complete = graph.nodes().all(|node| palette.coloring().color(node).is_some());
        if is_complete && !palette.counts_colors() {
            return;
        }
        let clique =
            recognize(graph).map_or_else(|_| large_clique(graph), |it| it.maximum_clique());
        let colors_of = |nodes: &[Node]| {
            nodes.iter().fold(RegSet::EMPTY, |all, &n| all | graph.node(n).allowed)
        };
        let all = colors_of(&graph.nodes().collect::<Vec<_>>());
        let used: RegSet =
            graph.nodes().filter_map(|node| palette.coloring().color(node)).collect();
        let mut upper = if is_complete { used.len() } else { all.len() + 1 };
        let mut lower = clique
            .len()
            .max(graph.nodes().filter_map(|n| graph.precolor(n)).collect::<RegSet>().len());

        let mut budget = if colors_of(&clique).len() < clique.len() { 0 } else { self.budget };
        while lower < upper {
            match Search::new(graph, &clique, upper - 1).run(&mut budget) {
                Outcome::Found(colors) => {
                    for n in graph.nodes() {
                        palette.coloring().change(
                            n,
                            colors[n],
                            "the search found a better coloring",
                        )
                    }
                    upper = colors.iter().flatten().copied().collect::<RegSet>().len();
                    if !palette.counts_colors() {
                        break;
                    }
                }
                Outcome::Impossible => lower = upper,
                Outcome::OutOfBudget => break,
            }
        }
        palette.prove_colors(lower);
    }
}

enum Outcome {
    Found(IdVec<Node, Option<Reg>>),
    Impossible,
    OutOfBudget,
}

/// A search for a coloring with at most `limit` colors.
struct Search<'g> {
    graph: &'g InterferenceGraph,
    limit: usize,
    symmetry: Symmetry,
    colors: IdVec<Node, Option<Reg>>,
    free: IdVec<Node, RegSet>,
    /// Each node that has lost colors, with those that it had, so that the loss can be undone.
    trail: Vec<(Node, RegSet)>,
    /// The nodes without a color. The clique's go first, for all their colorings are alike.
    open: Vec<Node>,
    is_in_clique: IdVec<Node, bool>,
}

/// A node that has been chosen, and how to go back to before that.
struct Choice {
    node: Node,
    untried: RegSet,
    used: RegSet,
    trail: usize,
}

impl<'g> Search<'g> {
    fn new(graph: &'g InterferenceGraph, clique: &[Node], limit: usize) -> Self {
        let mut search = Self {
            graph,
            limit,
            symmetry: Symmetry::of(graph.machine()),
            colors: IdVec::filled(None, graph.nodes().len()),
            free: graph.nodes().map(|node| graph.node(node).allowed).collect(),
            trail: Vec::new(),
            open: graph.nodes().filter(|&node| graph.precolor(node).is_none()).collect(),
            is_in_clique: IdVec::filled(false, graph.nodes().len()),
        };
        for &node in clique.iter() {
            search.is_in_clique[node] = true;
        }
        for node in graph.nodes() {
            search.symmetry.split(graph.node(node).allowed);
            if let Some(color) = graph.precolor(node) {
                search.assign(node, color);
            }
        }
        search
    }

    fn run(mut self, budget: &mut u64) -> Outcome {
        let mut used: RegSet = self.colors.iter().flatten().copied().collect();
        let mut choices: Vec<Choice> = Vec::new();
        loop {
            let usable = if used.len() < self.limit { self.symmetry.distinct(used) } else { used };
            let Some(node) = self.take_most_saturated(usable) else {
                return Outcome::Found(self.colors);
            };
            choices.push(Choice {
                node,
                untried: self.free[node] & usable,
                used,
                trail: self.trail.len(),
            });

            // Go back to the latest choice that has another color to try.
            let (node, color) = loop {
                let Some(choice) = choices.last_mut() else { return Outcome::Impossible };
                for (node, free) in self.trail.drain(choice.trail..).rev() {
                    self.free[node] = free;
                }
                self.colors[choice.node] = None;
                if let Some(color) = choice.untried.prefer(choice.used).first() {
                    choice.untried.remove(color);
                    used = choice.used | RegSet::of(color);
                    break (choice.node, color);
                }
                self.open.extend(choices.pop().map(|choice| choice.node));
            };
            let work = 1 + self.open.len() + self.graph.neighbors(node).len();
            let Some(left) = budget.checked_sub(work as u64) else { return Outcome::OutOfBudget };
            *budget = left;
            self.assign(node, color);
        }
    }

    fn take_most_saturated(&mut self, usable: RegSet) -> Option<Node> {
        let key = |node: Node| {
            let degree = std::cmp::Reverse(self.graph.neighbors(node).len());
            (!self.is_in_clique[node], (self.free[node] & usable).len(), degree, node)
        };
        let index = (0..self.open.len()).min_by_key(|&index| key(self.open[index]))?;
        Some(self.open.swap_remove(index))
    }

    fn assign(&mut self, node: Node, color: Reg) {
        self.colors[node] = Some(color);
        let taken = self.graph.machine().aliases(color);
        for &other in self.graph.neighbors(node) {
            if self.colors[other].is_none() && self.free[other].intersects(taken) {
                self.trail.push((other, self.free[other]));
                self.free[other] -= taken;
            }
        }
    }
}
