//! How often each block and edge runs in one call (Wu and Larus, 1994).
//!
//! Frequencies and probabilities in the input are used as given. `docs/cost-model.md` states the
//! rules for the rest.

use super::{Loop, Loops, Order};
use crate::index::{IdVec, Lists};
use crate::ir::{Block, Edge, Function};

const EXIT_SHARE: f64 = 0.1;
const COLD_SHARE: f64 = 0.001;
const MAX_REPEAT: f64 = 0.99;
const MAX_WEIGHT: f64 = 1e30;

/// The expected number of executions in one call. The call itself weighs 1.
#[derive(Clone, Debug)]
pub struct Frequency {
    blocks: IdVec<Block, f64>,
    edges: IdVec<Edge, f64>,
    probability: IdVec<Edge, f64>,
}

impl Frequency {
    /// Estimates the frequencies of `function`, in the buffers of `old`.
    pub(crate) fn new(
        function: &Function,
        order: &Order,
        loops: &Loops,
        old: Option<Self>,
    ) -> Self {
        let (mut blocks, mut edges, mut probability) =
            old.map(|old| (old.blocks, old.edges, old.probability)).unwrap_or_default();
        find_probabilities(function, loops, &mut probability);
        let trips = trips(function, order, loops, &probability);
        blocks.reset(0.0f64, function.blocks().len());
        edges.reset(0.0, function.edges().len());
        blocks[function.entry()] = 1.0;
        for &block in order.blocks() {
            let estimate = blocks[block] * loops.headed_by(block).map_or(1.0, |this| trips[this]);
            blocks[block] = function.frequency(block).unwrap_or(estimate).min(MAX_WEIGHT);
            for edge in function.edges_out(block) {
                let target = function.target(edge);
                let is_only_way =
                    || function.edges_in(target).len() == 1 && target != function.entry();
                let given = function.frequency(target).filter(|_| is_only_way());
                edges[edge] = given.unwrap_or(blocks[block] * probability[edge]).min(MAX_WEIGHT);
                if order.is_forward(function, edge) {
                    blocks[target] += edges[edge];
                }
            }
        }
        Self { blocks, edges, probability }
    }

    /// The weight of `block`: 0 if it is unreachable.
    #[inline]
    pub fn block(&self, block: Block) -> f64 {
        self.blocks[block]
    }

    /// The weight of `edge`.
    #[inline]
    pub fn edge(&self, edge: Edge) -> f64 {
        self.edges[edge]
    }

    /// The chance that its source takes `edge`.
    #[inline]
    pub fn probability(&self, edge: Edge) -> f64 {
        self.probability[edge]
    }
}

fn find_probabilities(function: &Function, loops: &Loops, probability: &mut IdVec<Edge, f64>) {
    probability.reset(1.0, function.edges().len());
    let has_choice = |&block: &Block| {
        function.edges_out(block).len() > 1
            || function.edges_out(block).any(|edge| function.probability(edge).is_some())
    };
    for block in function.blocks().filter(has_choice) {
        let is_open = |edge: Edge| function.probability(edge).is_none();
        // Where every choice is cold, none is less likely than another.
        let has_warm =
            function.edges_out(block).any(|edge| is_open(edge) && !is_cold(function, edge));
        let is_rare = |edge| has_warm && is_cold(function, edge);
        let (mut rest, mut colds, mut exits, mut stays) = (1.0f64, 0.0, 0.0, 0.0);
        for edge in function.edges_out(block) {
            match function.probability(edge) {
                Some(given) => rest = (rest - given).max(0.0),
                None if is_rare(edge) => colds += 1.0,
                None if loops.is_exit(function, edge) => exits += 1.0,
                None => stays += 1.0,
            }
        }
        let cold = if colds > 0.0 { rest * COLD_SHARE } else { 0.0 };
        let warm = rest - cold;
        for edge in function.edges_out(block) {
            probability[edge] = match function.probability(edge) {
                Some(given) => given,
                None if is_rare(edge) => cold / colds,
                None if exits == 0.0 || stays == 0.0 => warm / (exits + stays),
                None if loops.is_exit(function, edge) => warm * EXIT_SHARE / exits,
                None => warm * (1.0 - EXIT_SHARE) / stays,
            };
        }
    }
}

/// Whether `edge` leads to a cold block, perhaps through a block that only splits the edge.
fn is_cold(function: &Function, edge: Edge) -> bool {
    [Some(edge), function.past_edge_split(edge)]
        .into_iter()
        .flatten()
        .any(|edge| function.is_cold(function.target(edge)))
}

/// For each loop, how often its header runs each time that the loop is entered.
fn trips(
    function: &Function,
    order: &Order,
    loops: &Loops,
    probability: &IdVec<Edge, f64>,
) -> IdVec<Loop, f64> {
    let mut trips = IdVec::filled(1.0, loops.all().len());
    if trips.is_empty() {
        return trips;
    }
    // A header counts as a member of the loop around its own, where it stands for its whole loop.
    let around = |block| loops.headed_by(block).map_or(loops.innermost(block), |l| loops.parent(l));
    let members = order.blocks().iter().filter_map(|&block| Some((around(block)?, block)));
    let members = Lists::group(trips.len(), members);
    // Each block's weight when the header of the loop around it weighs 1.
    let mut local = IdVec::filled(0.0, function.blocks().len());
    for this in loops.all() {
        let header = loops.header(this);
        let flow = |local: &IdVec<Block, f64>, edge: Edge| {
            let (mut block, mut weight) = (function.source(edge), probability[edge]);
            while block != header {
                weight = (weight * local[block]).min(MAX_WEIGHT);
                block = around(block).map_or(header, |outer| loops.header(outer));
            }
            weight
        };
        for &block in &members[this] {
            let forward =
                function.edges_in(block).iter().filter(|&&e| order.is_forward(function, e));
            let entered: f64 = forward.map(|&edge| flow(&local, edge)).sum();
            local[block] = entered * loops.headed_by(block).map_or(1.0, |inner| trips[inner]);
        }
        let back = function.edges_in(header).iter();
        let back = back.filter(|&&edge| loops.contains(this, function.source(edge)));
        let repeats: f64 = back.map(|&edge| flow(&local, edge)).sum();
        trips[this] = 1.0 / (1.0 - repeats.min(MAX_REPEAT));
    }
    trips
}
