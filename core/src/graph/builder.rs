//! Assembling an interference graph from nodes, edges and affinities.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{Affinity, InterferenceGraph, Node, NodeData};
use crate::index::{Id, IdVec, Lists};
use crate::machine::{Machine, Reg, RegSet};

/// Builds an [`InterferenceGraph`]. [`Self::sweep`] finds the edges of a function.
#[derive(Debug)]
pub struct GraphBuilder {
    pub(super) machine: Arc<Machine>,
    pub(super) nodes: IdVec<Node, NodeData>,
    pub(super) edges: Vec<[Node; 2]>,
    pub(super) caller_saved: FixedBitSet,
    affinities: Vec<Affinity>,
    precolored: Vec<(Node, Reg)>,
    register_nodes: Vec<Option<Node>>,
}

impl GraphBuilder {
    /// Begins an empty graph whose colors are the registers of `machine`.
    pub fn new(machine: Arc<Machine>) -> Self {
        Self {
            register_nodes: vec![None; machine.regs().len()],
            machine,
            nodes: IdVec::default(),
            edges: Vec::new(),
            caller_saved: FixedBitSet::new(),
            affinities: Vec::with_capacity(32),
            precolored: Vec::new(),
        }
    }

    /// Adds a node.
    #[inline]
    pub fn node(&mut self, data: NodeData) -> Node {
        self.nodes.push(data)
    }

    /// What `node` asks of its color.
    #[inline]
    pub fn node_mut(&mut self, node: Node) -> &mut NodeData {
        &mut self.nodes[node]
    }

    /// Says that `node` will be stored and loaded around the calls that destroy its register, so
    /// that calls take no colors from it in [`Self::sweep`].
    pub fn save_around_calls(&mut self, node: Node) {
        self.caller_saved.grow_and_insert(node.index());
    }

    /// Gives `node` its color from the start.
    pub fn precolor(&mut self, node: Node, reg: Reg) {
        self.nodes[node] = NodeData::new(self.nodes[node].class, RegSet::of(reg), f64::INFINITY);
        self.precolored.push((node, reg));
    }

    /// The one precolored node that stands for `reg` in affinities. It needs no edges, because
    /// the nodes that must avoid a register have it taken out of their colors.
    pub fn register_node(&mut self, reg: Reg) -> Node {
        self.register_nodes[reg.index()].unwrap_or_else(|| {
            let class = self.machine.class_of(reg).unwrap_or_default();
            let node = self.node(NodeData::new(class, RegSet::EMPTY, 0.0));
            self.precolor(node, reg);
            *self.register_nodes[reg.index()].insert(node)
        })
    }

    /// Makes two nodes interfere. Loops and repeats are dropped.
    #[inline]
    pub fn edge(&mut self, a: Node, b: Node) {
        self.edges.push([a, b]);
    }

    /// Notes that a move runs unless its ends get one color.
    #[inline]
    pub fn affinity(&mut self, affinity: Affinity) {
        if affinity.ends[0] != affinity.ends[1] {
            self.affinities.push(affinity);
        }
    }

    /// The graph. Affinities between the same two nodes become one, in the place of the first.
    pub fn finish(self) -> InterferenceGraph {
        let Self { machine, nodes, edges, affinities: all, .. } = self;
        let mut precolored = IdVec::filled(None, nodes.len());
        for (node, reg) in self.precolored {
            precolored[node] = Some(reg);
        }

        let mut neighbors = Lists::default();
        let mut lists = neighbors.filling(nodes.len(), edges.as_flattened().iter().copied());
        for &[a, b] in &edges {
            lists.push(a, b);
            lists.push(b, a);
        }
        drop_repeats(&mut neighbors);
        let affinities = unite(all);
        let partners = partners(nodes.len(), &affinities);
        InterferenceGraph { machine, nodes, precolored, neighbors, affinities, partners }
    }
}

impl InterferenceGraph {
    /// The graph in which each node has been merged into its place among `nodes`. Nodes with one
    /// place must not interfere.
    #[must_use]
    pub fn quotient(&self, places: &IdVec<Node, Node>, nodes: IdVec<Node, NodeData>) -> Self {
        let members: Lists<Node, Node> =
            Lists::group(nodes.len(), self.nodes().map(|node| (places[node], node)));
        let mut precolored = IdVec::filled(None, nodes.len());
        let mut neighbors = Lists::with_capacity(nodes.len(), self.neighbors.items().len());
        for place in nodes.ids() {
            let own = &members[place];
            precolored[place] = own.iter().find_map(|&member| self.precolor(member));
            neighbors.push_with(|list| {
                for &member in own {
                    list.extend(self.neighbors(member).iter().map(|&other| places[other]));
                }
            });
        }
        drop_repeats(&mut neighbors);
        let moved =
            self.affinities.iter().map(|copy| copy.between(copy.ends.map(|end| places[end])));
        let affinities = unite(moved.filter(|copy| copy.ends[0] != copy.ends[1]).collect());
        let partners = partners(nodes.len(), &affinities);
        Self { machine: self.machine.clone(), nodes, precolored, neighbors, affinities, partners }
    }
}

/// Drops loops too.
fn drop_repeats(neighbors: &mut Lists<Node, Node>) {
    let seen_from = &mut vec![u32::MAX; neighbors.ids().len()][..];
    neighbors.retain(move |node, &other| {
        (std::mem::replace(&mut seen_from[other.index()], node.0) != node.0) & (other != node)
    });
}

/// Affinities between the same two nodes become one, in the place of the first.
fn unite(all: Vec<Affinity>) -> Vec<Affinity> {
    let mut places = FxHashMap::with_capacity_and_hasher(all.len(), Default::default());
    let mut affinities: Vec<Affinity> = Vec::with_capacity(all.len());
    for next in all {
        let place = *places.entry(next.ends).or_insert(affinities.len());
        match affinities.get_mut(place) {
            Some(kept) => {
                kept.block = if next.weight > kept.weight { next.block } else { kept.block };
                kept.weight += next.weight;
                kept.is_split |= next.is_split;
            }
            None => affinities.push(next),
        }
    }
    affinities
}

pub(super) fn partners(nodes: usize, affinities: &[Affinity]) -> Lists<Node, (Node, f64)> {
    let both_ways = |&Affinity { ends: [a, b], weight, .. }| [(a, (b, weight)), (b, (a, weight))];
    Lists::group(nodes, affinities.iter().flat_map(both_ways))
}
