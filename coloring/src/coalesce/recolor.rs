//! Copy coalescing by graph recoloring (Hack and Goos, 2008).
//!
//! Copies are gathered into *chunks* of nodes that do not interfere. The heaviest chunk tries each
//! color in turn: its nodes take the color, and neighbors in the way are recolored recursively. The
//! best color is kept and its nodes are fixed; the rest form a new chunk. The coloring is proper
//! throughout and the graph never changes, so nothing is spilled. Past the paper, single nodes then
//! move to better free colors, and the old coloring stays if it was no worse.
//!
//! ```
//! # use regcolor_coloring::conformance::example;
//! // The three values are one chunk, which takes the color of r2.
//! let text = "registers 3 \n a = op() \n b = a \n c = b \n return c@r2";
//! let cost = example("graph:coalescer=recolor", text);
//! assert_eq!(cost.moves, 0);
//! ```

use std::collections::BinaryHeap;

use regcolor_core::graph::{Affinity, Node};
use regcolor_core::index::IdVec;
use regcolor_core::machine::{Reg, RegSet};

use super::groups::Groups;
use crate::engine::{Coalescer, Coloring};

/// How deep the recoloring for one node goes, and how many nodes it may try to change.
const MAX_DEPTH: u32 = 7;
const MAX_TRIES: u32 = 64;
/// How often one node is polished. Each time looks at all of its copies.
const MAX_VISITS: u32 = 64;

pub(super) struct Recolor;

impl Coalescer for Recolor {
    fn merges(&self) -> bool {
        false
    }

    fn recolor(&mut self, coloring: &mut Coloring<'_>) {
        let (graph, copies) = (coloring.graph(), coloring.copies());
        let is_held = graph.nodes().map(|node| coloring.choices(node).len() < 2).collect();
        let mut trial = Trial { coloring: coloring.clone(), is_held, trail: Vec::new(), tries: 0 };
        let mut queue: BinaryHeap<_> =
            trial.chunks(&copies).into_iter().map(|c| trial.weigh(c)).collect();
        while let Some((_, chunk)) = queue.pop() {
            let work = chunk.iter().map(|&it| graph.neighbors(it).len() + graph.partners(it).len());
            if !coloring.spend(work.sum()) {
                return;
            }
            let colors =
                chunk.iter().fold(RegSet::EMPTY, |all, &node| all | trial.coloring.choices(node));
            let Some(best) = trial.best_color(&chunk, colors) else { continue };
            let rest = trial.fix(&chunk, best);
            queue.extend((!rest.is_empty()).then(|| trial.weigh(rest)));
        }
        polish(&mut trial.coloring, &copies);
        if trial.coloring.cost_of(graph.affinities()) < coloring.cost_of(graph.affinities()) {
            for node in graph.nodes() {
                coloring.change(node, trial.coloring.color(node), "recoloring removes more copies");
            }
        }
    }
}

struct Trial<'g> {
    coloring: Coloring<'g>,
    /// The nodes that are fixed, or that the current attempt has changed.
    is_held: IdVec<Node, bool>,
    /// The second kind, with their old colors.
    trail: Vec<(Node, Option<Reg>)>,
    tries: u32,
}

impl Trial<'_> {
    /// Each chunk's nodes, in ascending order.
    fn chunks(&self, copies: &[Affinity]) -> Vec<Vec<Node>> {
        let mut groups = Groups::new(self.coloring.graph());
        for &Affinity { ends: [a, b], .. } in copies {
            let are_alike = self.coloring.choices(a).intersects(self.coloring.choices(b));
            if !self.is_held[a] && !self.is_held[b] && are_alike && groups.can_join(a, b) {
                groups.join(a, b);
            }
        }
        let mut nodes: Vec<Node> = copies.iter().flat_map(|copy| copy.ends).collect();
        nodes.retain(|&node| !self.is_held[node]);
        nodes.sort_by_key(|&node| (groups.leader(node), node));
        nodes.dedup();
        nodes.chunk_by(|&a, &b| groups.leader(a) == groups.leader(b)).map(Into::into).collect()
    }

    /// The copies of `node` to held nodes and to higher ones of `chunk`, so that each counts once.
    fn copies_of(&self, node: Node, chunk: &[Node]) -> impl Iterator<Item = (Node, f64)> {
        let counts = move |other| match chunk.binary_search(&other) {
            Ok(_) => other > node,
            Err(_) => self.is_held[other],
        };
        self.coloring.graph().partners(node).iter().copied().filter(move |copy| counts(copy.0))
    }

    fn weigh(&self, chunk: Vec<Node>) -> (u64, Vec<Node>) {
        let copies = chunk.iter().flat_map(|&node| self.copies_of(node, &chunk));
        (copies.fold(0.0, |sum, copy| sum + copy.1).to_bits(), chunk)
    }

    /// The color that removes the most weight, and of those the one that changes the fewest nodes.
    fn best_color(&mut self, chunk: &[Node], colors: RegSet) -> Option<Reg> {
        let graph = self.coloring.graph();
        let near = chunk.iter().flat_map(|&node| {
            graph.neighbors(node).iter().chain(graph.partners(node).iter().map(|p| &p.0))
        });
        let seen: RegSet =
            near.chain(chunk).filter_map(|&node| self.coloring.color(node)).collect();
        // The colors that nothing nearby has are all alike.
        let candidates = (colors & seen).into_iter().chain((colors - seen).first());
        let mut attempt = |color| {
            self.bring(chunk, color);
            let has = |node| self.coloring.color(node) == Some(color);
            let copies = chunk
                .iter()
                .filter(|&&node| has(node))
                .flat_map(|&node| self.copies_of(node, chunk));
            let gain = copies.filter(|copy| has(copy.0)).fold(0.0, |sum, copy| sum + copy.1);
            let changes =
                self.trail.iter().filter(|entry| self.coloring.color(entry.0) != entry.1).count();
            self.undo(0);
            (gain.to_bits(), std::cmp::Reverse(changes), color)
        };
        candidates.map(&mut attempt).max().filter(|best| best.0 > 0).map(|best| best.2)
    }

    /// Gives `color` for good to the nodes of `chunk` that can take it, and returns the others.
    fn fix(&mut self, chunk: &[Node], color: Reg) -> Vec<Node> {
        self.bring(chunk, color);
        for (node, _) in self.trail.drain(..) {
            self.is_held[node] = false;
        }
        let (won, rest): (Vec<Node>, Vec<Node>) =
            chunk.iter().partition(|&&node| self.coloring.color(node) == Some(color));
        for node in won {
            self.is_held[node] = true;
        }
        rest
    }

    fn bring(&mut self, chunk: &[Node], color: Reg) {
        for &node in chunk {
            self.tries = MAX_TRIES;
            if !self.is_held[node] && self.coloring.choices(node).contains(color) {
                self.change(node, color, 0);
            }
        }
    }

    /// Gives `node` the color and moves its neighbors off it, or leaves all as it was.
    fn change(&mut self, node: Node, color: Reg, depth: u32) -> bool {
        let (graph, mark) = (self.coloring.graph(), self.trail.len());
        self.trail.push((node, self.coloring.color(node)));
        self.coloring.set(node, Some(color));
        self.is_held[node] = true;
        let aliases = graph.machine().aliases(color);
        let succeeds = graph.neighbors(node).iter().all(|&other| {
            !self.coloring.color(other).is_some_and(|theirs| aliases.contains(theirs))
                || self.move_off(other, depth + 1)
        });
        if !succeeds {
            self.undo(mark);
        }
        succeeds
    }

    /// Gives `node` any color that no held neighbor has: a free one if it can.
    fn move_off(&mut self, node: Node, depth: u32) -> bool {
        if self.is_held[node] || self.tries == 0 {
            return false;
        }
        self.tries -= 1;
        let (graph, choices) = (self.coloring.graph(), self.coloring.choices(node));
        if let Some((color, _)) =
            favorite(&self.coloring, node, choices - self.coloring.taken(node))
        {
            return self.change(node, color, depth);
        }
        let held = graph.neighbors(node).iter().filter(|&&other| self.is_held[other]);
        let closed = graph
            .machine()
            .overlapping(held.filter_map(|&other| self.coloring.color(other)).collect());
        depth < MAX_DEPTH
            && (choices - closed).into_iter().any(|color| self.change(node, color, depth))
    }

    fn undo(&mut self, mark: usize) {
        for (node, color) in self.trail.drain(mark..).rev() {
            self.coloring.set(node, color);
            self.is_held[node] = false;
        }
    }
}

/// The color of `colors` that removes the most weight of the copies of `node`, and that weight.
fn favorite(coloring: &Coloring<'_>, node: Node, colors: RegSet) -> Option<(Reg, f64)> {
    let partners = coloring.graph().partners(node);
    let wanted: RegSet = partners.iter().filter_map(|copy| coloring.color(copy.0)).collect();
    let gain = |color| {
        partners
            .iter()
            .filter(|copy| coloring.color(copy.0) == Some(color))
            .map(|copy| copy.1)
            .sum()
    };
    let gains = (colors & wanted).into_iter().map(|color| (color, gain(color)));
    gains.max_by(|a: &(Reg, f64), b| a.1.total_cmp(&b.1)).or_else(|| Some((colors.first()?, 0.0)))
}

/// Moves each end of a copy to the free color that removes the most weight.
fn polish(coloring: &mut Coloring<'_>, copies: &[Affinity]) {
    let mut visits = IdVec::filled(0, coloring.graph().nodes().len());
    for node in copies.iter().flat_map(|copy| copy.ends) {
        visits[node] += 1;
        if visits[node] > MAX_VISITS {
            continue;
        }
        let (Some(own), 2..) = (coloring.color(node), coloring.choices(node).len()) else {
            continue;
        };
        let [now, best] = [RegSet::of(own), coloring.choices(node) - coloring.taken(node)]
            .map(|colors| favorite(coloring, node, colors).unwrap_or((own, 0.0)));
        if best.1 > now.1 {
            coloring.set(node, Some(best.0));
        }
    }
}
