//! Each algorithm against brute force, on every graph of up to six nodes.

use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::stable_graph::StableUnGraph;
use regcolor_chordal::{
    greedy_coloring, large_clique, lex_bfs, maximum_cardinality_search, recognize, verify,
};

/// A graph, and for each node the bits of its neighbors.
struct Small {
    graph: UnGraph<(), ()>,
    rows: Vec<u32>,
}

fn all_graphs() -> impl Iterator<Item = Small> {
    (0..=6usize).flat_map(|count| {
        let pairs: Vec<(usize, usize)> =
            (0..count).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
        (0..1u32 << pairs.len()).map(move |chosen| {
            let (mut graph, mut rows) = (UnGraph::default(), vec![0; count]);
            for _ in 0..count {
                graph.add_node(());
            }
            for (_, &(a, b)) in pairs.iter().enumerate().filter(|pair| chosen >> pair.0 & 1 == 1) {
                graph.add_edge(NodeIndex::new(a), NodeIndex::new(b), ());
                (rows[a], rows[b]) = (rows[a] | 1 << b, rows[b] | 1 << a);
            }
            Small { graph, rows }
        })
    })
}

fn bits(nodes: &[NodeIndex]) -> u32 {
    nodes.iter().map(|node| 1 << node.index()).sum()
}

impl Small {
    fn degrees(&self, set: u32) -> impl Iterator<Item = u32> {
        (0..self.rows.len())
            .filter(move |node| set >> node & 1 == 1)
            .map(move |node| (self.rows[node] & set).count_ones())
    }

    fn subsets(&self) -> std::ops::Range<u32> {
        1..1 << self.rows.len()
    }

    fn is_clique(&self, set: u32) -> bool {
        self.degrees(set).all(|degree| degree + 1 == set.count_ones())
    }

    /// Nodes that each have two neighbors among them are cycles: holes, unless some are triangles.
    fn is_chordal(&self) -> bool {
        let has_triangle = |set: u32| {
            self.subsets()
                .any(|part| part & !set == 0 && part.count_ones() == 3 && self.is_clique(part))
        };
        !self.subsets().any(|set| self.degrees(set).all(|degree| degree == 2) && !has_triangle(set))
    }

    fn maximal_cliques(&self) -> Vec<u32> {
        let grows = |set: u32| {
            (0..self.rows.len()).any(|node| set >> node & 1 == 0 && self.is_clique(set | 1 << node))
        };
        self.subsets().filter(|&set| self.is_clique(set) && !grows(set)).collect()
    }
}

#[test]
fn every_verdict_is_right_and_its_certificate_verifies() {
    for small in all_graphs() {
        let (graph, is_chordal) = (&small.graph, small.is_chordal());
        match recognize(graph) {
            Ok(chordal) => assert!(
                is_chordal
                    && verify::is_perfect_elimination_order(graph, &chordal.elimination_order())
            ),
            Err(hole) => assert!(!is_chordal && verify::is_hole(graph, hole.nodes()), "{graph:?}"),
        }
    }
}

#[test]
fn each_search_visits_the_greatest_label_and_decides_chordality() {
    for small in all_graphs() {
        let searches = [
            (maximum_cardinality_search(&small.graph), u32::count_ones as fn(u32) -> u32),
            (lex_bfs(&small.graph), |label| label),
        ];
        for (mut order, key) in searches {
            for step in 0..order.len() {
                // A bit for each visited node, the first one highest.
                let label = |node: &NodeIndex| {
                    order[..step].iter().fold(0, |label, seen| {
                        2 * label + (small.rows[node.index()] >> seen.index() & 1)
                    })
                };
                assert_eq!(
                    order[step..].iter().map(|node| key(label(node))).max(),
                    Some(key(label(&order[step])))
                );
            }
            order.reverse();
            assert_eq!(
                verify::is_perfect_elimination_order(&small.graph, &order),
                small.is_chordal()
            );
        }
    }
}

#[test]
fn cliques_and_colorings_of_chordal_graphs_are_exact() {
    for small in all_graphs() {
        let Ok(chordal) = recognize(&small.graph) else { continue };
        let (tree, expected) = (chordal.clique_tree(), small.maximal_cliques());
        let cliques: Vec<u32> = tree.cliques().iter().map(|clique| bits(clique)).collect();
        assert!(
            cliques.len() == expected.len()
                && expected.iter().all(|clique| cliques.contains(clique))
        );
        for node in 0..small.rows.len() {
            // The cliques that hold a node form a subtree if just one of them is a top.
            let holds = |clique: usize| cliques[clique] >> node & 1 == 1;
            assert_eq!(
                (0..cliques.len())
                    .filter(|&clique| holds(clique) && !tree.parent(clique).is_some_and(holds))
                    .count(),
                1
            );
        }
        let largest = expected.iter().map(|clique| clique.count_ones() as usize).max().unwrap_or(0);
        let (clique, coloring) = (chordal.maximum_clique(), chordal.coloring());
        assert!(
            verify::is_clique(&small.graph, &clique)
                && verify::is_proper_coloring(&small.graph, &coloring)
        );
        assert_eq!([clique.len(), coloring.count()], [largest; 2]);
    }
}

#[test]
fn on_small_graphs_the_large_clique_is_a_largest() {
    for small in all_graphs() {
        let (clique, all) = (large_clique(&small.graph), small.maximal_cliques());
        assert!(verify::is_clique(&small.graph, &clique));
        assert_eq!(
            clique.len() as u32,
            all.iter().map(|clique| clique.count_ones()).max().unwrap_or(0)
        );
    }
}

#[test]
fn a_wheel_shows_its_rim_whatever_else_the_graph_stores() {
    let spokes = (1..=9)
        .flat_map(|node| [(0, node), (node, node % 9 + 1), (node, node), (node, 0), (node, 10)]);
    let mut wheel = StableUnGraph::<(), ()>::from_edges(spokes);
    wheel.remove_node(10.into());
    let hole = recognize(&wheel).unwrap_err();
    assert!(hole.nodes().len() == 9 && verify::is_hole(&wheel, hole.nodes()));
    wheel.remove_node(5.into());
    assert_eq!(recognize(&wheel).unwrap().clique_tree().cliques().len(), 7);
}

#[test]
fn the_verifiers_reject_false_certificates() {
    let graph = UnGraph::<(), ()>::from_edges([(0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (3, 4)]);
    let nodes =
        |indices: &[u32]| -> Vec<NodeIndex> { indices.iter().map(|&index| index.into()).collect() };
    assert!(
        [&[0, 1, 2, 3][..], &[0, 1, 2], &[1, 2, 3, 4]]
            .iter()
            .all(|cycle| !verify::is_hole(&graph, &nodes(cycle)))
    );
    assert!([&[0, 1, 3][..], &[0, 0]].iter().all(|set| !verify::is_clique(&graph, &nodes(set))));
    assert!(
        [&[0, 1, 2, 3, 4][..], &[4, 1, 0, 2]]
            .iter()
            .all(|order| !verify::is_perfect_elimination_order(&graph, &nodes(order)))
    );
    let other = UnGraph::<(), ()>::from_edges([(3, 4)]);
    assert!(!verify::is_proper_coloring(
        &graph,
        &greedy_coloring(&other, &nodes(&[0, 1, 2, 3, 4]))
    ));
}
