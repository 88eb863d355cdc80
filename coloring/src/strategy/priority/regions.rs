//! Finding the regions of a [network](super::network) in which a register saves the most.
//!
//! A set of nodes saves the sum of its biases and of the links inside it. The search starts from
//! all open nodes that lead to a seed, and drops a node while that loses nothing. Dropping a node
//! can only make its neighbors worth less, so each is dropped at most once, in linear time.

use regcolor_core::index::IdVec;

use super::network::{Network, Node, NodeData};

/// A node stays only if it saves this share of the weight of its links, which rounding does not.
const TOLERANCE: f64 = 1e-3;

/// Connected sets of nodes, each of which saves something.
#[derive(Default)]
pub(super) struct Regions {
    nodes: Vec<Node>,
    /// Where each region ends in `nodes`, and what it saves.
    ends: Vec<(usize, f64)>,
    pub(super) gain: f64,
}

impl Regions {
    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        self.ends.clear();
        self.gain = 0.0;
    }

    /// The nodes of each region, and what it saves.
    pub(super) fn iter(&self) -> impl Iterator<Item = (&[Node], f64)> {
        let starts = [0].into_iter().chain(self.ends.iter().map(|end| end.0));
        starts.zip(&self.ends).map(|(start, &(end, gain))| (&self.nodes[start..end], gain))
    }
}

#[derive(Default)]
pub(super) struct Finder {
    /// For each node of the set: what the set would lose without it. `None` between searches.
    worth: IdVec<Node, Option<f64>>,
    members: Vec<Node>,
    dropped: Vec<Node>,
}

impl Finder {
    pub(super) fn reset(&mut self, network: &Network) {
        self.worth.reset(None, network.nodes.len());
    }

    /// Fills `regions` from the nodes that are open.
    #[inline]
    pub(super) fn find(
        &mut self,
        network: &Network,
        is_open: impl Fn(&NodeData) -> bool,
        regions: &mut Regions,
    ) {
        self.members.clear();
        for &node in &network.seeds {
            if is_open(&network.nodes[node]) {
                self.worth[node] = Some(0.0);
                self.members.push(node);
            }
        }
        let mut next = 0;
        while let Some(&node) = self.members.get(next) {
            next += 1;
            for link in network.links(node).filter(|link| link.is_incoming) {
                if self.worth[link.other].is_none() && is_open(&network.nodes[link.other]) {
                    self.worth[link.other] = Some(0.0);
                    self.members.push(link.other);
                }
            }
        }
        self.drop_worthless(network);
        self.collect(network, regions);
    }

    fn drop_worthless(&mut self, network: &Network) {
        for &node in &self.members {
            let inside = network.links(node).filter(|link| self.worth[link.other].is_some());
            let (bias, links) = (network.nodes[node].bias, inside.map(|it| it.weight).sum::<f64>());
            self.worth[node] = Some(bias + links - TOLERANCE * links);
        }
        self.dropped.extend(self.members.iter().filter(|&&node| self.worth[node] <= Some(0.0)));
        for &node in &self.dropped {
            self.worth[node] = None;
        }
        while let Some(node) = self.dropped.pop() {
            for link in network.links(node) {
                let Some(worth) = &mut self.worth[link.other] else { continue };
                *worth -= link.weight;
                if *worth <= 0.0 {
                    self.worth[link.other] = None;
                    self.dropped.push(link.other);
                }
            }
        }
    }

    /// Takes the set apart into its connected components, and keeps those that save something.
    fn collect(&mut self, network: &Network, regions: &mut Regions) {
        regions.clear();
        for &first in &self.members {
            // A worth of 0 marks the nodes that have been collected.
            if self.worth[first] <= Some(0.0) {
                continue;
            }
            let (start, mut gain) = (regions.nodes.len(), 0.0);
            regions.nodes.push(first);
            self.worth[first] = Some(0.0);
            let mut next = start;
            while let Some(&node) = regions.nodes.get(next) {
                next += 1;
                gain += network.nodes[node].bias;
                for link in network.links(node) {
                    let Some(worth) = &mut self.worth[link.other] else { continue };
                    gain += link.weight / 2.0;
                    if std::mem::take(worth) > 0.0 {
                        regions.nodes.push(link.other);
                    }
                }
            }
            if gain > 0.0 {
                regions.ends.push((next, gain));
                regions.gain += gain;
            } else {
                regions.nodes.truncate(start);
            }
        }
        for &node in &self.members {
            self.worth[node] = None;
        }
    }
}
