//! The one who asks for a coloring, and what the parts can ask back.

use regcolor_core::analysis::{Context, Loop};
use regcolor_core::cost::{CalleeSavedPolicy, Prices};
use regcolor_core::graph::{Affinity, InterferenceGraph, Node, NodeData};
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::Block;
use regcolor_core::machine::RegSet;

use super::{Act, Step};
use crate::policy::Features;

/// An allocator, or anything else that has a graph colored. `()` gives every default answer.
pub trait Client {
    /// The colors whose first use costs a callee-saved register.
    fn unused_callee_saved(&self) -> RegSet {
        #[expect(deprecated, reason = "a client written against 0.1 overrides that one")]
        self.unopened()
    }

    /// The old name of [`Self::unused_callee_saved`].
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "use `unused_callee_saved`")]
    fn unopened(&self) -> RegSet {
        RegSet::EMPTY
    }

    /// The least cost for which a node may be the first to take one of those colors.
    fn callee_saved_threshold(&self) -> f64 {
        CalleeSavedPolicy::WEIGH.threshold(&Prices::DEFAULT)
    }

    /// The coalescer runs once on each of these, in order. With none, it never runs.
    fn scopes(&self) -> &[Scope] {
        &[Scope::Everything]
    }

    /// Whether `copy` is there to split a live range.
    fn is_split(&self, copy: &Affinity) -> bool {
        copy.is_split
    }

    /// Whether removing `copy` could cause a spill, for a reason that degrees do not show. `sets`
    /// describes all that its ends have been merged with.
    fn could_spill(
        &self,
        _graph: &InterferenceGraph,
        _copy: &Affinity,
        _sets: [&NodeData; 2],
    ) -> bool {
        false
    }

    /// How many colors there are beyond the registers, for the nodes that may take any of
    /// [`RegSet::CAPACITY`] registers. `u32::MAX` means that there is no limit.
    fn spare_colors(&self) -> u32 {
        0
    }

    /// Whether fewer colors are better. To an allocator, any coloring without a spill is as good.
    fn counts_colors(&self) -> bool {
        false
    }

    /// How to choose among equal nodes, if not as each algorithm finds it quickest.
    fn ties(&self) -> Option<&Ties> {
        None
    }

    /// Takes `steps` from its budget, and says whether it has them. Once it has not, coalescers
    /// leave the remaining copies alone.
    fn spend(&self, _steps: usize) -> bool {
        true
    }

    /// Who is told of each step.
    fn listener(&self) -> Option<&dyn Fn(Step)> {
        None
    }

    /// Where the graph comes from, if from a function that is being allocated.
    fn provenance(&self) -> Option<Provenance<'_>> {
        None
    }
}

/// What an allocator knows of a graph beyond its nodes and edges, for a colorer that learns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Provenance<'a> {
    /// The function's name.
    pub function: &'a str,
    /// How many graphs of this function were colored before.
    pub round: u64,
    /// The features of each node's live range.
    pub features: IdVec<Node, Features>,
}

impl<'a> Provenance<'a> {
    /// Puts the fields together.
    pub fn new(function: &'a str, round: u64, features: IdVec<Node, Features>) -> Self {
        Self { function, round, features }
    }
}

impl Client for () {}

/// Some of a graph's copies.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// All of them.
    Everything,
    /// Those in these blocks, which are in ascending order.
    Blocks(Vec<Block>),
    /// Those with these ends.
    Copies(Vec<[Node; 2]>),
}

impl Scope {
    /// The copies in `this` and the loops inside it.
    pub fn of_loop(cx: &Context<'_>, this: Loop) -> Self {
        Self::Blocks(cx.function().blocks().filter(|&b| cx.loops().contains(this, b)).collect())
    }

    /// Whether `copy` is one of them.
    pub fn contains(&self, copy: &Affinity) -> bool {
        match self {
            Self::Everything => true,
            Self::Blocks(blocks) => copy.block.is_some_and(|b| blocks.binary_search(&b).is_ok()),
            Self::Copies(all) => all.iter().any(|&ends| copy.between(ends).ends == copy.ends),
        }
    }

    /// Its copies in `graph`, the heaviest first.
    pub(super) fn copies(&self, graph: &InterferenceGraph) -> Vec<Affinity> {
        let all = graph.affinities().iter().copied();
        let mut copies: Vec<_> = all.filter(|copy| self.contains(copy)).collect();
        copies.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        copies
    }
}

/// An order of preference among all nodes of a graph.
#[derive(Clone, Debug)]
pub struct Ties {
    rank: IdVec<Node, u32>,
    given: u32,
}

impl Ties {
    /// The `given` nodes are taken first, in that order, whenever they can be. Of other nodes that
    /// an algorithm finds equal, the first in `all` is taken.
    pub fn new(given: &[Node], all: &[Node]) -> Self {
        let bound = all.iter().chain(given).map(|node| node.index() + 1).max().unwrap_or(0);
        let mut rank = IdVec::filled(u32::MAX, bound);
        for (&node, place) in given.iter().chain(all).zip(0..) {
            rank[node] = rank[node].min(place);
        }
        Self { rank, given: given.len() as u32 }
    }
}

/// The client, as seen from a graph whose nodes may be merged sets of the client's.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) client: &'a dyn Client,
    /// The client's node for each of ours, if they differ.
    pub(super) origins: Option<&'a IdVec<Node, Node>>,
    listener: Option<&'a dyn Fn(Step)>,
    pub(super) ties: Option<&'a Ties>,
    pub(super) spare_colors: u32,
    pub(super) callee_saved_threshold: f64,
}

impl<'a> View<'a> {
    pub(super) fn new(client: &'a dyn Client) -> Self {
        let (listener, ties) = (client.listener(), client.ties());
        Self {
            client,
            origins: None,
            listener,
            ties,
            spare_colors: client.spare_colors(),
            callee_saved_threshold: client.callee_saved_threshold(),
        }
    }

    pub(super) fn unwatched(self) -> Self {
        Self { listener: None, ..self }
    }

    fn origin(&self, node: Node) -> Node {
        self.origins.map_or(node, |origins| origins[node])
    }

    #[inline]
    pub(super) fn is_traced(&self) -> bool {
        self.listener.is_some()
    }

    #[inline]
    pub(super) fn note(&self, node: Node, act: impl FnOnce() -> Act) {
        if let Some(listener) = self.listener {
            listener(Step { node: self.origin(node), act: act() });
        }
    }

    /// The place of `node` among equals: by the client's order, or else by number.
    #[inline]
    pub(super) fn rank(&self, node: Node) -> u32 {
        let Some(ties) = self.ties else { return node.index() as u32 };
        ties.rank.get(self.origin(node).index()).copied().unwrap_or(u32::MAX)
    }

    /// Its place in the order that the client has given, or `u32::MAX`.
    #[inline]
    pub(super) fn given(&self, node: Node) -> u32 {
        let is_given = |&rank: &u32| self.ties.is_some_and(|ties| rank < ties.given);
        Some(self.rank(node)).filter(is_given).unwrap_or(u32::MAX)
    }

    /// How many colors a node has.
    #[inline]
    pub(super) fn colors(&self, allowed: RegSet) -> u32 {
        match allowed.len() {
            RegSet::CAPACITY => self.spare_colors.saturating_add(RegSet::CAPACITY as u32),
            count => count as u32,
        }
    }
}
