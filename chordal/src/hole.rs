//! Finding a chordless cycle in a graph that is not chordal, in O(V + E).
//!
//! Take the first node of a maximum cardinality search whose earlier neighbors are no clique. The
//! nodes before it form a chordal graph, and with it they do not, so it lies on a hole. The rest of
//! that hole joins two of its neighbors, which are not adjacent, through non-neighbors.

use crate::elimination::Ordered;

/// A cycle of four or more nodes with no chord: the proof that a graph is not chordal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hole<N>(pub(crate) Vec<N>);

impl<N> Hole<N> {
    /// The nodes, in their order around the cycle.
    pub fn nodes(&self) -> &[N] {
        &self.0
    }
}

pub(crate) fn through(ordered: &Ordered, apex: u32) -> Vec<u32> {
    let Ordered { graph, rank, .. } = ordered;
    let is_earlier = |node: u32| rank[node as usize] < rank[apex as usize];
    let mut is_neighbor = vec![false; graph.bound()];
    for &node in graph.neighbors(apex).iter() {
        is_neighbor[node as usize] = true;
    }
    let is_beyond = |node: u32| is_earlier(node) && !is_neighbor[node as usize];

    // The components of the earlier non-neighbors, and the neighbors that each one touches.
    let mut component = vec![None; graph.bound()];
    let mut borders: Vec<Vec<u32>> = Vec::new();
    for &start in ordered.order.iter().filter(|&&node| is_beyond(node)) {
        if component[start as usize].is_some() {
            continue;
        }
        component[start as usize] = Some(borders.len());
        let (mut pending, mut border) = (vec![start], Vec::new());
        while let Some(node) = pending.pop() {
            for &next in graph.neighbors(node).iter().filter(|&&next| is_earlier(next)) {
                if is_neighbor[next as usize] {
                    border.push(next);
                } else if component[next as usize].replace(borders.len()).is_none() {
                    pending.push(next);
                }
            }
        }
        borders.push(border);
    }
    let gap = ordered.first_gap(borders.len(), |set| borders[set].iter().copied());
    let gap = gap.expect("a hole passes through the first node that fails");

    // A shortest path has no chord.
    let [from, to] = gap.ends;
    let mut came_from = vec![None; graph.bound()];
    let mut queue = std::collections::VecDeque::from([from]);
    while let Some(node) = queue.pop_front().filter(|&node| node != to) {
        for &next in graph.neighbors(node) {
            if (next == to || component[next as usize] == Some(gap.set))
                && came_from[next as usize].is_none()
            {
                came_from[next as usize] = Some(node);
                queue.push_back(next);
            }
        }
    }
    std::iter::successors(Some(to), |&node| came_from[node as usize]).chain([apex]).collect()
}
