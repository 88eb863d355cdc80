//! A large clique of any graph, found greedily in O((V + E) log V).
//!
//! A clique grows from a seed. Of the candidates, which are adjacent to all its members, it takes
//! the one that is adjacent to the most others. Seeds are tried in order of degree, until none can
//! do better or a fixed share of work is done.

use std::cmp::Reverse;

use crate::adjacency::{Adjacency, Graph};

/// How many edges may be looked at in all: so many for each edge, and so many besides.
const WORK_PER_EDGE: usize = 4;
const LEAST_WORK: usize = 1 << 22;

/// A clique of `graph`, and so a lower bound on its colors. It need not be the largest: for a
/// chordal graph, [`Chordal::maximum_clique`](crate::Chordal::maximum_clique) is.
///
/// ```
/// use petgraph::graph::UnGraph;
///
/// let graph = UnGraph::<(), ()>::from_edges([(0, 1), (1, 2), (2, 3), (3, 0), (0, 4), (1, 4)]);
/// assert_eq!(regcolor_chordal::large_clique(&graph).len(), 3);
/// ```
pub fn large_clique<G: Graph>(graph: G) -> Vec<G::NodeId> {
    let adjacency = Adjacency::new(graph);
    let degree = |node: u32| adjacency.neighbors(node).len();
    let mut seeds = adjacency.nodes.clone();
    seeds.sort_by_key(|&node| Reverse(degree(node)));
    let mut work =
        LEAST_WORK + WORK_PER_EDGE * seeds.iter().map(|&node| degree(node)).sum::<usize>();
    // For each node, how many candidates it is adjacent to.
    let (mut best, mut ties) = (Vec::new(), vec![0i32; adjacency.bound()]);
    let count = |ties: &mut [i32], node, change| {
        for &other in adjacency.neighbors(node).iter() {
            ties[other as usize] += change;
        }
    };
    for seed in seeds {
        if degree(seed) < best.len() || work == 0 {
            break;
        }
        let (mut clique, mut candidates) = (vec![seed], adjacency.neighbors(seed).to_vec());
        // Each candidate is counted in and out once, at the cost of its degree.
        work = work.saturating_sub(candidates.iter().map(|&node| degree(node)).sum());
        for &node in candidates.iter() {
            count(&mut ties, node, 1);
        }
        while clique.len() + candidates.len() > best.len()
            && let Some(&next) =
                candidates.iter().max_by_key(|&&node| (ties[node as usize], degree(node)))
        {
            clique.push(next);
            let is_kept = |node: &u32| adjacency.neighbors(next).binary_search(node).is_ok();
            for node in candidates.extract_if(.., |node| !is_kept(node)) {
                count(&mut ties, node, -1);
            }
        }
        for &node in candidates.iter() {
            count(&mut ties, node, -1);
        }
        if clique.len() > best.len() {
            best = clique;
        }
    }
    best.into_iter().map(|node| graph.from_index(node as usize)).collect()
}
