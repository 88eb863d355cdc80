//! Colorers and coalescers against brute force, on small seeded graphs.

use std::sync::{Arc, Mutex};

use rand::{RngExt, SeedableRng};
use regcolor_coloring::engine::{Client, Colored, Colorer, Engine, Palette};
use regcolor_coloring::{PartKind, Registry};
use regcolor_core::graph::{Affinity, GraphBuilder, InterferenceGraph, Node, NodeData};
use regcolor_core::index::Id;
use regcolor_core::machine::{Class, ClassSpec, Machine, MachineSpec, Reg, RegSet};

/// Three colors in one class, or three pairs, their six halves and a narrow class.
fn machine(has_pairs: bool) -> Arc<Machine> {
    let names = |prefix: &str, count| (0..count).map(|n| format!("{prefix}{n}")).collect();
    let mut spec = MachineSpec::default();
    spec.classes.push(ClassSpec::new("whole", "int", 8, names("d", 3)));
    if has_pairs {
        spec.classes.push(ClassSpec::new("half", "int", 4, names("s", 6)));
        spec.classes.push(ClassSpec::new("narrow", "int", 4, names("s", 3)));
        for pair in 0..3 {
            let parts = [("low", 2 * pair), ("high", 2 * pair + 1)];
            spec.parts.insert(
                format!("d{pair}"),
                parts.map(|(part, n)| (part.into(), format!("s{n}"))).into(),
            );
        }
    }
    Arc::new(Machine::new(spec).unwrap())
}

/// Up to `most` nodes, and none for some seeds. Odd seeds have precolored and restricted nodes.
fn graph(seed: u64, machine: &Arc<Machine>, most: usize) -> InterferenceGraph {
    let mut random = rand_pcg::Pcg64::seed_from_u64(seed);
    let (count, density) =
        (random.random_range(0..=most), random.random_range(0.0..5.0 / most as f64));
    let mut builder = GraphBuilder::new(machine.clone());
    for index in 0..count {
        let class =
            Class::new(if index < 2 { 0 } else { random.random_range(0..machine.classes().len()) });
        let barred =
            (seed % 2 == 1 && random.random_bool(0.2)).then(|| Reg::new(random.random_range(0..3)));
        let allowed = machine.members(class) - barred.into_iter().collect();
        let node =
            builder.node(NodeData::new(class, allowed, f64::from(random.random_range(1..9))));
        if seed % 2 == 1 && index < 2 {
            builder.precolor(node, Reg::new(index));
        }
        for other in (0..index).map(Node::new) {
            if random.random_bool(density.min(1.0)) {
                builder.edge(node, other);
            }
            if random.random_bool(2.5 / most as f64) {
                builder.affinity(Affinity::new(node, other, f64::from(random.random_range(1..20))));
            }
        }
    }
    builder.finish()
}

fn graphs(most: usize, count: u64) -> impl Iterator<Item = InterferenceGraph> {
    let machines = [false, true].map(machine);
    (0..count).map(move |seed| graph(seed, &machines[usize::from(seed % 4 > 1)], most))
}

/// Calls `visit` with every proper coloring of all nodes.
fn colorings(graph: &InterferenceGraph, colors: &mut Vec<Reg>, visit: &mut dyn FnMut(&[Reg])) {
    let Some(node) = graph.nodes().nth(colors.len()) else { return visit(colors) };
    let taken = graph.neighbors(node).iter().filter_map(|other| colors.get(other.index()).copied());
    for color in graph.node(node).allowed - graph.machine().overlapping(taken.collect()) {
        colors.push(color);
        colorings(graph, colors, visit);
        colors.pop();
    }
}

fn least(graph: &InterferenceGraph, figure: fn(&InterferenceGraph, &[Reg]) -> f64) -> Option<f64> {
    let mut least: Option<f64> = None;
    colorings(graph, &mut Vec::new(), &mut |colors| {
        least = Some(least.unwrap_or(f64::INFINITY).min(figure(graph, colors)));
    });
    least
}

fn color_count(_: &InterferenceGraph, colors: &[Reg]) -> f64 {
    colors.iter().copied().collect::<RegSet>().len() as f64
}

fn move_cost(graph: &InterferenceGraph, colors: &[Reg]) -> f64 {
    let differ = |copy: &&Affinity| colors[copy.ends[0].index()] != colors[copy.ends[1].index()];
    graph.affinities().iter().filter(differ).map(|copy| copy.weight).sum()
}

struct Frugal;

impl Client for Frugal {
    fn counts_colors(&self) -> bool {
        true
    }
}

fn engine(colorer: &str, coalescer: &str) -> Engine {
    Registry::standard().engine(colorer, coalescer, "cost-over-degree").unwrap()
}

/// The colors, if every node has one.
fn complete(graph: &InterferenceGraph, colored: &Colored) -> Option<Vec<Reg>> {
    graph.nodes().map(|node| colored.reg(node)).collect()
}

#[test]
fn the_exact_colorer_finds_the_fewest_colors_or_honest_bounds() {
    let (mut exact, mut hasty) = (engine("exact", "none"), engine("exact:budget=12", "none"));
    let (mut impossible, mut unproved) = (0, 0);
    for graph in graphs(7, 1500) {
        let (expected, colored) =
            (least(&graph, color_count), exact.color(&graph, &Frugal).unwrap());
        assert_eq!(
            complete(&graph, &colored).map(|colors| color_count(&graph, &colors)),
            expected,
            "{graph:?}"
        );
        let bound = hasty.color(&graph, &Frugal).unwrap().least_colors().unwrap() as f64;
        if let Some(expected) = expected {
            assert!(colored.least_colors() == Some(expected as usize) && bound <= expected);
        }
        impossible += usize::from(expected.is_none());
        unproved += usize::from(expected > Some(bound));
    }
    assert!(impossible > 20 && unproved > 20, "{impossible} {unproved}");
}

#[test]
fn the_exact_coalescer_finds_the_least_weight_or_an_honest_bound() {
    let (mut exact, mut hasty) = (engine("exact", "exact"), engine("exact", "exact:budget=150"));
    let mut unproved = 0;
    for graph in graphs(7, 1500).chain((0..300).map(|seed| graph(seed, &machine(false), 12))) {
        let Some(expected) = least(&graph, move_cost).filter(|_| !graph.affinities().is_empty())
        else {
            continue;
        };
        let colored = exact.color(&graph, &()).unwrap();
        assert_eq!(move_cost(&graph, &complete(&graph, &colored).unwrap()), expected, "{graph:?}");
        assert_eq!(colored.least_move_cost(), Some(expected), "{graph:?}");
        let bound = hasty.color(&graph, &()).unwrap().least_move_cost().unwrap();
        assert!(bound <= expected);
        unproved += usize::from(bound < expected);
    }
    assert!(unproved > 20, "{unproved}");
}

/// Whether nodes can be removed one by one, each with more colors than the rest can take from it.
fn is_greedy_colorable(graph: &InterferenceGraph) -> bool {
    let worst = |victim: Node, other: Node| {
        let taken = |reg| (graph.machine().aliases(reg) & graph.node(victim).allowed).len();
        graph.node(other).allowed.into_iter().map(taken).max().unwrap_or(0)
    };
    let mut left: Vec<Node> = graph.nodes().collect();
    while let Some(index) = left.iter().position(|&node| {
        let squeeze = graph
            .neighbors(node)
            .iter()
            .filter(|other| left.contains(other))
            .map(|&other| worst(node, other));
        graph.precolor(node).is_none() && squeeze.sum::<usize>() < graph.node(node).allowed.len()
    }) {
        left.remove(index);
    }
    left.iter().all(|&node| graph.precolor(node).is_some())
}

/// Keeps the graph that the coalescer has made.
struct Spy(Arc<Mutex<Option<InterferenceGraph>>>);

impl Colorer for Spy {
    fn color(&mut self, palette: &mut Palette<'_>) {
        *self.0.lock().unwrap() = Some(palette.graph().clone());
    }
}

#[test]
fn conservative_coalescers_keep_a_greedy_colorable_graph_so() {
    let (mut registry, seen) = (Registry::standard(), Arc::new(Mutex::new(None)));
    let shared = seen.clone();
    registry.add_colorer("spy", "", move |_| Ok(Spy(shared.clone())));
    let colorable: Vec<InterferenceGraph> = graphs(16, 4000).filter(is_greedy_colorable).collect();
    let run = |coalescer| {
        let mut engine = registry.engine("spy", coalescer, "cost").unwrap();
        colorable.iter().fold((0, 0), |(merges, broken), graph| {
            engine.color(graph, &()).unwrap();
            let merged = seen.lock().unwrap().take().unwrap();
            (
                merges + graph.nodes().len() - merged.nodes().len(),
                broken + usize::from(!is_greedy_colorable(&merged)),
            )
        })
    };
    let results = ["briggs", "george", "iterated", "iterated:tests=both", "brute-force"].map(run);
    assert!(results.iter().all(|&(merges, broken)| merges > 2000 && broken == 0), "{results:?}");
    assert!(results[4].0 > results[0].0.max(results[1].0), "{results:?}");
    assert!(run("aggressive").1 > 0);
}

#[test]
fn every_pair_of_parts_gives_a_proper_coloring_and_recoloring_does_no_harm() {
    let (registry, all) = (Registry::standard(), graphs(14, 200).collect::<Vec<_>>());
    for colorer in registry.names(PartKind::Colorer) {
        let mut plain = engine(colorer, "none");
        for coalescer in registry.names(PartKind::Coalescer) {
            let mut engine =
                engine(colorer, if coalescer == "exact" { "exact:budget=1e4" } else { coalescer });
            for graph in all.iter() {
                drop(engine.color(graph, &()).unwrap());
            }
        }
        let mut recolor = engine(colorer, "recolor:bias=off");
        for graph in &all {
            let [before, after] = [&mut plain, &mut recolor]
                .map(|it| complete(graph, &it.color(graph, &()).unwrap()));
            assert!(
                after.map(|it| move_cost(graph, &it)) <= before.map(|it| move_cost(graph, &it))
            );
        }
    }
}

#[test]
fn greedy_colorers_are_complete_where_theory_says_so() {
    let [mut mcs, mut chaitin, mut briggs, mut dsatur] =
        ["mcs", "chaitin", "briggs", "dsatur"].map(|it| engine(it, "none"));
    let machine = machine(false);
    for graph in (0..1500).map(|seed| graph(2 * seed, &machine, 8)) {
        let fewest = least(&graph, color_count);
        let colors = |engine: &mut Engine| {
            complete(&graph, &engine.color(&graph, &()).unwrap()).map(|it| color_count(&graph, &it))
        };
        if regcolor_chordal::recognize(&graph).is_ok() {
            assert_eq!(colors(&mut mcs), fewest);
        }
        if fewest.is_some_and(|fewest| fewest <= 2.0) {
            assert_eq!(colors(&mut dsatur), fewest);
        }
        assert_eq!(colors(&mut chaitin).is_some(), is_greedy_colorable(&graph));
        let [pessimistic, optimistic] =
            [&mut chaitin, &mut briggs].map(|it| it.color(&graph, &()).unwrap());
        assert!(
            graph
                .nodes()
                .all(|node| pessimistic.reg(node).is_none() || optimistic.reg(node).is_some())
        );
    }
}
