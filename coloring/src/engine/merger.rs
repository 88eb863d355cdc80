//! A graph whose nodes are being merged and removed.

use std::fmt::Display;

use regcolor_core::graph::{Affinity, InterferenceGraph, Node, NodeData};
use regcolor_core::index::{Id, IdVec};
use rustc_hash::FxHashMap;

use super::client::View;
use super::squeeze::Squeeze;
use super::{Act, EngineError, Simplification, SpillHeuristic, Stacked};

/// Merges nodes of a graph. Each merged set goes by the name of one of its nodes, its *root*.
///
/// A root is *significant* if its neighbors could take all its colors. With one class of
/// registers, that is a degree of K or more. A precolored root always is.
#[derive(Clone)]
pub struct Merger<'g> {
    graph: &'g InterferenceGraph,
    pub(super) view: View<'g>,
    pub(super) rules: Simplification,
    pub(super) heuristic: &'g dyn SpillHeuristic,
    squeeze: Squeeze<'g>,
    copies: Vec<Affinity>,
    roots: IdVec<Node, Node>,
    pub(super) sets: IdVec<Node, Set>,
    data: IdVec<Node, NodeData>,
    /// The neighbors of each root of several nodes, by names that may have gone out of date.
    merged: IdVec<Node, Option<Vec<Node>>>,
    marks: IdVec<Node, u32>,
    latest_mark: u32,
    /// The latest answer of [`Self::joint_neighbors`], and its roots while it holds.
    joint: (Option<[Node; 2]>, Vec<Neighbor>),
    /// For some [hubs](super::hubs), how many of their colors their significant neighbors can take.
    pub(super) hubs: FxHashMap<Node, u32>,
    has_merged: bool,
    has_removed: bool,
    /// The roots that have ceased to be significant, and others that are worth a new look.
    pub(super) relieved: Vec<Node>,
    pub(super) woken: Vec<Node>,
    /// The order of a simplification that has run since the last merge.
    pub(super) stack: Option<Vec<Stacked>>,
    mistake: Option<EngineError>,
}

#[derive(Clone, Copy)]
pub(super) struct Set {
    /// The members of a set form a ring.
    next: Node,
    size: u32,
    /// The neighbors that have not been removed, and how many colors they can take.
    degree: u32,
    squeeze: u32,
    /// How many colors it has. 0 if it is precolored, so that it stays significant.
    colors: u32,
    pub(super) is_removed: bool,
    /// Its colors in one word.
    mask: u64,
}

/// A neighbor of two roots, as it would be if they were merged.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Neighbor {
    /// Its root.
    pub node: Node,
    /// Whether it is a neighbor of the first, and of the second.
    pub of: [bool; 2],
    /// How many of its colors its neighbors could take.
    pub squeeze: u32,
    /// Whether that is all of them.
    pub is_significant: bool,
    /// How many of the merged node's colors it could take.
    pub blocks: u32,
}

/// The graph of the merged sets.
pub(super) struct Quotient {
    pub(super) graph: InterferenceGraph,
    /// Each old node's place in it, and each new node's root.
    pub(super) places: IdVec<Node, Node>,
    pub(super) roots: IdVec<Node, Node>,
}

impl<'g> Merger<'g> {
    pub(super) fn new(
        graph: &'g InterferenceGraph,
        view: View<'g>,
        rules: Simplification,
        heuristic: &'g dyn SpillHeuristic,
    ) -> Self {
        let count = graph.nodes().len();
        let alone = |node| {
            let mask = graph.node(node).allowed.mask();
            Set { next: node, size: 1, degree: 0, squeeze: 0, colors: 0, is_removed: false, mask }
        };
        let mut merger = Self {
            graph,
            view,
            rules,
            heuristic,
            squeeze: if rules.plain_degrees { Squeeze::Plain } else { Squeeze::of(graph) },
            copies: Vec::new(),
            roots: graph.nodes().collect(),
            sets: graph.nodes().map(alone).collect(),
            data: graph.nodes().map(|node| *graph.node(node)).collect(),
            merged: IdVec::filled(None, count),
            marks: IdVec::filled(0, count),
            latest_mark: 0,
            joint: Default::default(),
            hubs: FxHashMap::default(),
            has_merged: false,
            has_removed: false,
            relieved: Vec::new(),
            woken: Vec::new(),
            stack: None,
            mistake: None,
        };
        for node in graph.nodes() {
            merger.measure(node, graph.neighbors(node));
        }
        merger
    }

    /// Puts back all that simplification has removed, and turns to other copies.
    pub(super) fn begin(&mut self, copies: Vec<Affinity>) {
        self.copies = copies;
        if std::mem::take(&mut self.has_removed) {
            self.joint.0 = None;
            self.hubs.clear();
            for set in self.sets.iter_mut() {
                set.is_removed = false;
            }
            let mut neighbors = Vec::new();
            for root in self.graph.nodes() {
                if self.root(root) == root {
                    self.neighbors(root, &mut neighbors);
                    self.measure(root, &neighbors);
                }
            }
        }
    }

    fn measure(&mut self, root: Node, neighbors: &[Node]) {
        let squeeze = match self.squeeze {
            Squeeze::Masks => {
                let mask = self.sets[root].mask;
                neighbors.iter().map(|&other| u32::from(mask & self.sets[other].mask != 0)).sum()
            }
            _ => neighbors.iter().map(|&other| self.blocks(root, other)).sum(),
        };
        let colors =
            if self.is_precolored(root) { 0 } else { self.view.colors(self.data[root].allowed) };
        self.sets[root] =
            Set { degree: neighbors.len() as u32, squeeze, colors, ..self.sets[root] };
    }

    /// A copy to try things out on. Nobody watches it, and what it merges is lost with it.
    #[must_use]
    pub fn draft(&self) -> Self {
        Self { view: self.view.unwatched(), ..self.clone() }
    }

    /// The graph as it was before any merge.
    pub fn graph(&self) -> &'g InterferenceGraph {
        self.graph
    }

    /// The copies that are in scope, the heaviest first.
    pub fn copies(&self) -> Vec<Affinity> {
        self.copies.clone()
    }

    /// Asks the allocator whether `copy` is there to split a live range.
    pub fn is_split(&self, copy: &Affinity) -> bool {
        self.view.client.is_split(copy)
    }

    /// Asks the allocator whether removing `copy` could cause a spill that degrees do not show.
    pub fn could_spill(&self, copy: &Affinity) -> bool {
        let sets = copy.ends.map(|end| self.node(self.root(end)));
        self.view.client.could_spill(self.graph, copy, sets)
    }

    /// The root of the set that holds `node`.
    #[inline]
    pub fn root(&self, node: Node) -> Node {
        self.roots[node]
    }

    /// What the set of `root` asks of its color.
    #[inline]
    pub fn node(&self, root: Node) -> &NodeData {
        &self.data[root]
    }

    /// Whether the set of `root` has its color from the start.
    #[inline]
    pub fn is_precolored(&self, root: Node) -> bool {
        self.graph.precolor(root).is_some()
    }

    /// How many sets that have not been removed interfere with that of `root`.
    #[inline]
    pub fn degree(&self, root: Node) -> u32 {
        self.sets[root].degree
    }

    /// How many of the colors of `root` those could take, at worst.
    #[inline]
    pub fn squeeze(&self, root: Node) -> u32 {
        self.sets[root].squeeze
    }

    /// How many colors `root` can choose from. 0 if it is precolored.
    #[inline]
    pub fn colors(&self, root: Node) -> u32 {
        self.sets[root].colors
    }

    /// How many colors the union of two roots could choose from.
    pub fn common_colors(&self, a: Node, b: Node) -> u32 {
        self.view.colors(self.data[a].allowed & self.data[b].allowed)
    }

    /// Whether the neighbors of `root` could take all its colors.
    #[inline]
    pub fn is_significant(&self, root: Node) -> bool {
        self.sets[root].squeeze >= self.sets[root].colors
    }

    /// The most colors of the root `victim` that the root `other` can take.
    #[inline(always)]
    pub fn blocks(&self, victim: Node, other: Node) -> u32 {
        match self.squeeze {
            Squeeze::Masks => u32::from(self.sets[victim].mask & self.sets[other].mask != 0),
            _ => self.squeeze.blocks(&self.data[victim], &self.data[other]),
        }
    }

    /// Replaces `out` with the roots that interfere with `root` and have not been removed.
    #[inline]
    pub fn neighbors(&mut self, root: Node, out: &mut Vec<Node>) {
        out.clear();
        if !self.has_merged {
            // Half of them are removed, so a branch on that would be hard to predict.
            out.extend_from_slice(self.graph.neighbors(root));
            let (list, sets, mut kept) = (&mut out[..], &*self.sets, 0);
            for &other in self.graph.neighbors(root) {
                list[kept] = other;
                kept += usize::from(!sets[other.index()].is_removed);
            }
            return out.truncate(kept);
        }
        let (mark, mut marks) = (self.fresh_mark(), std::mem::take(&mut self.marks));
        let is_new = |&other: &Node| std::mem::replace(&mut marks[other], mark) != mark;
        out.extend(
            self.adjacent(root).filter(|&other| !self.sets[other].is_removed).filter(is_new),
        );
        self.marks = marks;
    }

    /// Takes `steps` from the allocator's budget, and says whether it has them. Listing neighbors
    /// does that by itself.
    pub fn spend(&self, steps: usize) -> bool {
        self.view.client.spend(steps)
    }

    /// The roots of the ends of `copy`, if they differ and could have one color, and the budget
    /// has not run out. A precolored root comes second.
    pub fn open(&self, copy: &Affinity) -> Option<[Node; 2]> {
        let [a, b] = copy.ends.map(|end| self.root(end));
        if a != b && !self.spend(self.names(a).len().min(self.names(b).len())) {
            return None;
        }
        let [a, b] = if self.is_precolored(a) { [b, a] } else { [a, b] };
        let obstacle = if a == b { return None } else { self.obstacle(a, b) };
        let Some(reason) = obstacle else { return Some([a, b]) };
        self.keep(a, b, reason);
        None
    }

    fn obstacle(&self, a: Node, b: Node) -> Option<&'static str> {
        let clashes = |other| {
            let colors = self.graph.precolor(b).zip(self.graph.precolor(other));
            colors.is_some_and(|(own, theirs)| self.graph.machine().aliases(own).contains(theirs))
        };
        if self.interfere(a, b) || (self.is_precolored(b) && self.adjacent(a).any(clashes)) {
            Some("they interfere")
        } else if !self.data[a].allowed.intersects(self.data[b].allowed) {
            Some("they have no color in common")
        } else if self.is_precolored(a) {
            Some("both are precolored")
        } else {
            (self.sets[a].is_removed || self.sets[b].is_removed).then_some("one is on the stack")
        }
    }

    /// Tells whoever watches why the copy between two roots stays.
    pub fn keep(&self, a: Node, b: Node, reason: impl Display) {
        self.view.note(a, || Act::Keep { other: b, reason: reason.to_string() });
    }

    /// Tells whoever watches that the copies of `root` are given up.
    pub fn note_freeze(&self, root: Node) {
        self.view.note(root, || Act::Freeze { degree: self.degree(root) });
    }

    /// The client's place for `root` among equals, if it has said how to break ties.
    pub fn rank(&self, root: Node) -> Option<u32> {
        self.view.ties.map(|_| self.view.rank(root))
    }

    /// The old name of [`Self::joint_neighbors`].
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "use `joint_neighbors`")]
    pub fn rivals(&mut self, a: Node, b: Node, out: &mut Vec<Neighbor>) {
        self.joint_neighbors(a, b, out);
    }

    /// Replaces `out` with the neighbors of the roots `a` and `b`. If `b` is precolored, those
    /// that it alone has are left out: it may have very many, and nothing changes for them.
    pub fn joint_neighbors(&mut self, a: Node, b: Node, out: &mut Vec<Neighbor>) {
        self.list_neighbors([a, b], self.is_precolored(b), out);
        self.joint.0 = Some([a, b]);
        self.joint.1.clone_from(out);
    }

    /// With `only_of_a`, it leaves out the neighbors that `b` alone has.
    pub(super) fn list_neighbors(
        &mut self,
        [a, b]: [Node; 2],
        only_of_a: bool,
        out: &mut Vec<Neighbor>,
    ) {
        out.clear();
        let (of_b, done) = (self.fresh_mark(), self.fresh_mark());
        let mut marks = std::mem::take(&mut self.marks);
        // To ask each neighbor of `a` about `b` pays only where those lists are shorter in all.
        let length = |root| self.names(root).len();
        let asks_each = only_of_a && self.adjacent(a).map(length).sum::<usize>() < length(b);
        let marked = if asks_each { &[] } else { self.names(b) };
        let names_of_b = if only_of_a { &[] } else { marked };
        self.spend(length(a) + marked.len());
        let (roots, sets, seen) = (&*self.roots, &*self.sets, &mut *marks);
        for &name in marked {
            seen[roots[name.index()].index()] = of_b;
        }
        let union = self.union_data(a, b);
        let masks = [self.sets[a].mask, self.sets[b].mask, union.allowed.mask()];
        let has_masks = matches!(self.squeeze, Squeeze::Masks);
        for (names, is_of_a) in [(self.names(a), true), (names_of_b, false)] {
            for &name in names {
                let node = roots[name.index()];
                let (mark, set) =
                    (std::mem::replace(&mut seen[node.index()], done), &sets[node.index()]);
                if mark == done || set.is_removed {
                    continue;
                }
                let of = [is_of_a, if asks_each { self.interfere(node, b) } else { mark == of_b }];
                // How many of the neighbor's colors each end and the union take, and the reverse.
                let ([by_a, by_b, by_union], blocks) = if has_masks {
                    let taken = masks.map(|mask| u32::from(mask & set.mask != 0));
                    (taken, taken[2])
                } else {
                    self.blocks_with_union(node, [a, b], &union)
                };
                let squeeze =
                    set.squeeze + by_union - by_a * u32::from(of[0]) - by_b * u32::from(of[1]);
                let is_significant = squeeze >= set.colors;
                out.push(Neighbor { node, of, squeeze, is_significant, blocks });
            }
        }
        self.marks = marks;
    }

    #[inline(never)]
    fn blocks_with_union(
        &self,
        node: Node,
        [a, b]: [Node; 2],
        union: &NodeData,
    ) -> ([u32; 3], u32) {
        let own = &self.data[node];
        let taken = [&self.data[a], &self.data[b], union].map(|it| self.squeeze.blocks(own, it));
        (taken, self.squeeze.blocks(union, own))
    }

    /// Merges the sets of two nodes, and tells whoever watches why. If they cannot have one
    /// color, the whole coloring fails and says so.
    pub fn merge(&mut self, a: Node, b: Node, reason: impl Display) {
        let mut roots = [self.root(a), self.root(b)];
        let weight =
            |root: Node| (self.is_precolored(root), self.sets[root].size, std::cmp::Reverse(root));
        roots.sort_by_key(|&root| weight(root));
        let [absorbed, root] = roots;
        if absorbed == root {
            return;
        }
        if self.obstacle(absorbed, root).is_some() {
            self.mistake.get_or_insert(EngineError::BadMerge([a, b]));
            return;
        }
        self.view.note(root, || Act::Coalesce { other: absorbed, reason: reason.to_string() });
        // A coalescer has usually just asked for the neighbors, to decide on this merge.
        let (known, mut neighbors) = std::mem::take(&mut self.joint);
        let is_symmetric =
            !self.is_precolored(root) && self.data[root].class == self.data[absorbed].class;
        // A precolored root or a hub stays as it is, and only gains neighbors.
        let only_grows = self.is_precolored(root) || self.is_guest_of_hub(absorbed, root);
        let is_known =
            known == Some([absorbed, root]) || (is_symmetric && known == Some([root, absorbed]));
        if !is_known || (only_grows && !self.is_precolored(root)) {
            self.list_neighbors([absorbed, root], only_grows, &mut neighbors);
        }
        self.withdraw_from_hubs(absorbed);
        if !only_grows {
            self.withdraw_from_hubs(root);
        }
        for neighbor in &neighbors {
            let degree = self.degree(neighbor.node) - u32::from(neighbor.of == [true; 2]);
            self.lower(neighbor.node, degree, neighbor.squeeze);
        }
        self.data[root] = self.union_data(absorbed, root);
        self.sets[root].mask = self.data[root].allowed.mask();
        let counts_already = only_grows && self.is_significant(root);
        if only_grows {
            let gained = || neighbors.iter().filter(|neighbor| !neighbor.of[1]);
            if !self.hubs.is_empty() {
                for neighbor in gained() {
                    self.connect_for_hubs(root, neighbor.node);
                }
            }
            self.sets[root].degree += gained().count() as u32;
            self.sets[root].squeeze += gained().map(|neighbor| neighbor.blocks).sum::<u32>();
        } else {
            let squeeze = neighbors.iter().map(|neighbor| neighbor.blocks).sum();
            let colors = self.view.colors(self.data[root].allowed);
            self.sets[root] =
                Set { degree: neighbors.len() as u32, squeeze, colors, ..self.sets[root] };
        }
        self.join_lists(absorbed, root, Some(&neighbors[..]).filter(|_| !only_grows));
        self.joint = (None, neighbors);
        // The smaller set is renamed, so a node is renamed O(log V) times.
        let mut member = absorbed;
        while std::mem::replace(&mut self.roots[member], root) != root {
            member = self.sets[member].next;
        }
        let after_root = self.sets[root].next;
        self.sets[root].next = std::mem::replace(&mut self.sets[absorbed].next, after_root);
        self.sets[root].size += self.sets[absorbed].size;
        (self.has_merged, self.stack) = (true, None);
        if !self.hubs.is_empty() && self.is_significant(root) && !counts_already {
            self.count_for_hubs(root, true);
        }
        self.wake(root);
    }

    /// Has a simplification that is under way look at `root` again.
    pub fn wake(&mut self, root: Node) {
        self.woken.push(root);
    }

    /// Takes `root` out of the graph. `neighbors` is a buffer.
    #[inline]
    pub(super) fn remove(&mut self, root: Node, neighbors: &mut Vec<Node>) {
        self.withdraw_from_hubs(root);
        (self.sets[root].is_removed, self.has_removed, self.joint.0) = (true, true, None);
        self.neighbors(root, neighbors);
        for &other in &*neighbors {
            let Set { degree, squeeze, .. } = self.sets[other];
            self.lower(other, degree - 1, squeeze - self.blocks(other, root));
        }
    }

    #[inline]
    fn lower(&mut self, root: Node, degree: u32, squeeze: u32) {
        let set = &mut self.sets[root];
        let was_significant = set.squeeze >= set.colors;
        (set.degree, set.squeeze) = (degree, squeeze);
        if was_significant & (squeeze < set.colors) {
            self.relieved.push(root);
            if !self.hubs.is_empty() {
                self.count_for_hubs(root, false);
            }
        } else if self.rules.smallest_first && !was_significant {
            self.wake(root);
        }
    }

    fn union_data(&self, a: Node, b: Node) -> NodeData {
        let (other, mut data) = (&self.data[a], self.data[b]);
        data.allowed &= other.allowed;
        data.preferred = data.allowed.prefer(data.preferred).prefer(other.preferred);
        data.cost += other.cost;
        data
    }

    /// Without the `joint` neighbors, the list is cleared of repeats only now and then, so that each
    /// merge into a long one is cheap.
    fn join_lists(&mut self, absorbed: Node, root: Node, joint: Option<&[Neighbor]>) {
        if let Some(joint) = joint.filter(|_| !self.has_removed) {
            let old = self.merged[root].take().or(self.merged[absorbed].take());
            let mut names = old.unwrap_or_default();
            names.clear();
            names.extend(joint.iter().map(|neighbor| neighbor.node));
            self.merged[root] = Some(names);
            return;
        }
        let mut take =
            |node| self.merged[node].take().unwrap_or_else(|| self.graph.neighbors(node).to_vec());
        let (added, mut names) = (take(absorbed), take(root));
        let is_full = names.len() + added.len() > names.capacity();
        names.extend(added);
        if joint.is_some() || is_full {
            let mark = self.fresh_mark();
            names.retain_mut(|name| {
                *name = self.root(*name);
                std::mem::replace(&mut self.marks[*name], mark) != mark
            });
        }
        if joint.is_none() && is_full {
            names.shrink_to_fit();
            names.reserve_exact(names.len());
        }
        self.merged[root] = Some(names);
    }

    fn fresh_mark(&mut self) -> u32 {
        if self.latest_mark >= u32::MAX - 2 {
            self.marks.fill(0);
            self.latest_mark = 0;
        }
        self.latest_mark += 1;
        self.latest_mark
    }

    #[inline(always)]
    pub(super) fn names(&self, root: Node) -> &[Node] {
        self.merged[root].as_deref().unwrap_or_else(|| self.graph.neighbors(root))
    }

    /// The roots that interfere with `root`, removed or not, perhaps with repeats.
    #[inline]
    fn adjacent(&self, root: Node) -> impl Iterator<Item = Node> {
        self.names(root).iter().map(|&name| self.root(name))
    }

    fn interfere(&self, a: Node, b: Node) -> bool {
        let (small, large) =
            if self.names(a).len() < self.names(b).len() { (a, b) } else { (b, a) };
        match self.sets[large].size {
            // A node that has merged with none goes by its own name in every list.
            1 => self.names(small).contains(&large),
            _ => self.adjacent(small).any(|other| other == large),
        }
    }

    /// `None` if nothing merged.
    pub(super) fn quotient(&mut self) -> Result<Option<Quotient>, EngineError> {
        if let Some(mistake) = self.mistake.take() {
            return Err(mistake);
        }
        if !self.has_merged {
            return Ok(None);
        }
        let graph = self.graph;
        let roots: IdVec<Node, Node> =
            graph.nodes().filter(|&node| self.root(node) == node).collect();
        let mut places = IdVec::filled(Node::new(0), graph.nodes().len());
        for place in roots.ids() {
            places[roots[place]] = place;
        }
        for node in graph.nodes() {
            places[node] = places[self.root(node)];
        }
        let graph = graph.quotient(&places, roots.iter().map(|&root| self.data[root]).collect());
        Ok(Some(Quotient { graph, places, roots }))
    }
}
