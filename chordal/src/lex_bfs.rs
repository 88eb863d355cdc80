//! Lexicographic breadth-first search (Rose, Tarjan and Lueker, 1976), in O(V + E).
//!
//! The unvisited nodes stand in a row, cut into parts whose nodes have the same visited neighbors.
//! Visiting the first node moves its neighbors in each part into a new part just in front. On a
//! chordal graph the reverse of the visits is a perfect elimination order.

use crate::adjacency::{Adjacency, Graph};

struct Part {
    /// Where it begins in the row.
    start: usize,
    /// The latest step that split it, and the part that was split off then.
    split: Option<(usize, usize)>,
}

/// The nodes of `graph`, in the order in which the search visits them.
///
/// ```
/// use petgraph::graph::UnGraph;
///
/// let path = UnGraph::<(), ()>::from_edges([(0, 3), (3, 1), (1, 2)]);
/// assert_eq!(regcolor_chordal::lex_bfs(&path), [0, 3, 1, 2].map(Into::into));
/// ```
pub fn lex_bfs<G: Graph>(graph: G) -> Vec<G::NodeId> {
    let adjacency = Adjacency::new(graph);
    let mut row = adjacency.nodes.clone();
    let (mut place, mut part_of) = (vec![0; adjacency.bound()], vec![0; adjacency.bound()]);
    for (index, &node) in row.iter().enumerate() {
        place[node as usize] = index;
    }
    let mut parts = vec![Part { start: 0, split: None }];
    for step in 0..row.len() {
        parts[part_of[row[step] as usize]].start += 1;
        for neighbor in adjacency.neighbors(row[step]).iter().map(|&neighbor| neighbor as usize) {
            if place[neighbor] < step {
                continue;
            }
            let (old, start) = (part_of[neighbor], parts[part_of[neighbor]].start);
            let new = parts[old]
                .split
                .filter(|split| split.0 == step)
                .map_or(parts.len(), |split| split.1);
            if new == parts.len() {
                parts[old].split = Some((step, new));
                parts.push(Part { start, split: None });
            }
            // The neighbor trades places with the first of its part, which then begins after it.
            let first = row[start] as usize;
            row.swap(start, place[neighbor]);
            place.swap(first, neighbor);
            parts[old].start += 1;
            part_of[neighbor] = new;
        }
    }
    row.into_iter().map(|node| graph.from_index(node as usize)).collect()
}
