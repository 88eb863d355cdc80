//! A live range as a network, in which to decide where it is worth a register. LLVM's spill
//! placement has the same form, with a node for each bundle of edges.
//!
//! Here a node is a stretch of one block: from the block's start or a use, to the next use or the
//! block's end. A node's *bias* is what a register there saves if all its neighbors are in memory.
//! A *link* joins nodes that control passes between. Its weight is the store and the load that go
//! away if both are in registers. A *seed* is a node that ends at a use or begins at a definition.
//! The other nodes are made by a search backwards from the seeds, as far as a register could be had.

use regcolor_core::analysis::{Context, LiveRange, Loop, Use};
use regcolor_core::id;
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::{Block, Value};
use regcolor_core::machine::RegSet;

use super::source::Source;

/// The search visits so many nodes for each seed, and so many besides. This keeps it linear in the
/// uses. A register that is held further from every use seldom saves more than it costs others.
const NODES_PER_SEED: usize = 3;
const MORE_NODES: usize = 16;

id!(
    /// A stretch of a live range within one block.
    pub(super) Node(u32)
);

pub(super) struct NodeData {
    /// Two nodes that meet at a use both hold the moments of that use.
    pub(super) range: LiveRange,
    /// The index of the segment that it is part of.
    pub(super) segment: u32,
    pub(super) block: Block,
    pub(super) bias: f64,
    is_seed: bool,
    /// The registers that its uses accept.
    accepted: RegSet,
    /// Those that are free here. Empty until the search comes here.
    pub(super) free: RegSet,
    pub(super) crosses_call: bool,
    /// Whether it has no call, and the innermost loop around it has a use of the range.
    pub(super) is_in_using_loop: bool,
    /// Whether it begins at a use. The node before it, if it ends there, is the previous one.
    pub(super) begins_at_use: bool,
    pub(super) ends_at_use: bool,
    /// Whether it is part of a piece by now.
    pub(super) is_taken: bool,
    is_reached: bool,
    first_link: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) other: Node,
    /// Whether control comes from the other node.
    pub(super) is_incoming: bool,
    pub(super) weight: f64,
    /// The cost of the move that two different registers would need.
    move_cost: f64,
    next: u32,
}

/// The uses of a value by one instruction.
pub(super) struct Operands {
    /// From the first moment that any of them needs to the last.
    pub(super) range: LiveRange,
    /// The registers that they accept, if they need one.
    pub(super) needs: Option<RegSet>,
    /// Whether they need more than one register.
    pub(super) conflict: bool,
    /// The nodes that end and begin here.
    pub(super) nodes: [Option<Node>; 2],
}

#[derive(Default)]
pub(super) struct Network {
    pub(super) nodes: IdVec<Node, NodeData>,
    pub(super) operands: Vec<Operands>,
    links: Vec<Link>,
    /// The node at the end of each block, valid if it has that block.
    exits: IdVec<Block, Node>,
    /// For each loop, the number of the latest network with a use in it.
    using_loops: IdVec<Loop, u32>,
    number: u32,
    /// The nodes that the search has reached, in that order.
    reached: Vec<Node>,
    /// The nodes at which a register saves something by itself.
    pub(super) seeds: Vec<Node>,
}

impl Network {
    pub(super) fn reset(&mut self, cx: &Context<'_>) {
        self.exits.reset(Node::default(), cx.function().blocks().len());
        self.using_loops.reset(0, cx.loops().all().len());
        self.number = 0;
    }

    pub(super) fn build(&mut self, source: &Source<'_, '_>) {
        self.nodes.clear();
        self.operands.clear();
        self.links.clear();
        self.reached.clear();
        self.seeds.clear();
        self.number += 1;
        for (index, &segment) in source.segments.iter().enumerate() {
            let (uses, first) = (source.cx.uses().within(segment), Node::new(self.nodes.len()));
            for in_block in uses.chunk_by(|a, b| a.block == b.block) {
                self.add_block(source, index, in_block);
            }
            let arrival = source.webs.arrival_weight(source.cx, segment);
            if arrival > 0.0 {
                let node = match self.nodes.get(first.index()) {
                    Some(data) if data.range.from == segment.from => first,
                    _ => self.exit(source, index, source.cx.order().block_at(segment.from)),
                };
                self.nodes[node].bias += arrival;
                self.seed(node);
            }
        }
        self.add_arguments(source);
        let (mut next, limit) = (0, self.reached.len() * NODES_PER_SEED + MORE_NODES);
        while let Some(&node) = self.reached.get(next).filter(|_| next < limit) {
            self.visit(source, node);
            next += 1;
        }
    }

    /// The links of `node`.
    #[inline]
    pub(super) fn links(&self, node: Node) -> impl Iterator<Item = &Link> {
        let first = self.links.get(self.nodes[node].first_link as usize);
        std::iter::successors(first, |link| self.links.get(link.next as usize))
    }

    /// Notes that `node` will be in a register, which saves its neighbors a store or a load.
    pub(super) fn take(&mut self, node: Node) {
        self.nodes[node].is_taken = true;
        let mut next = self.nodes[node].first_link;
        while let Some(link) = self.links.get(next as usize) {
            let other = &mut self.nodes[link.other];
            other.bias += link.weight - link.move_cost;
            if link.is_incoming && !std::mem::replace(&mut other.is_seed, true) {
                self.seeds.push(link.other);
            }
            next = link.next;
        }
    }

    /// About the most that the seed `node` can save, and the registers with which it can. A seed
    /// that begins its block needs the register at the end of a predecessor too.
    #[inline]
    pub(super) fn promise(&self, node: Node) -> (f64, RegSet) {
        let data = &self.nodes[node];
        if data.is_taken || data.free.is_empty() {
            return (0.0, RegSet::EMPTY);
        }
        let (mut most, mut regs) = (data.bias, RegSet::EMPTY);
        for link in self.links(node).filter(|link| !self.nodes[link.other].is_taken) {
            if link.is_incoming || data.ends_at_use {
                most += link.weight;
            }
            if link.is_incoming {
                regs |= self.nodes[link.other].free;
            }
        }
        match data.begins_at_use || data.bias > 0.0 || !data.ends_at_use {
            true => (most.abs(), data.free),
            false if most > 0.0 => (most, data.free & regs),
            false => (0.0, RegSet::EMPTY),
        }
    }

    /// Adds the nodes of one segment in one block, where it has these `uses`.
    fn add_block(&mut self, source: &Source<'_, '_>, index: usize, uses: &[Use]) {
        let (cx, function) = (source.cx, source.cx.function());
        let (segment @ LiveRange { value, .. }, block) = (source.segments[index], uses[0].block);
        let frequency = source.block_frequency(block);
        let end = segment.to.min(cx.order().end(block));
        if let Some(this) = cx.loops().innermost(block) {
            self.using_loops[this] = self.number;
        }
        // The node that the next use will end.
        let from = segment.from.max(cx.order().start(block));
        let mut open = (from < uses[0].range.from)
            .then(|| self.add_node(source, LiveRange { value, from, to: end }, index, block));
        for group in uses.chunk_by(|a, b| a.inst == b.inst) {
            let (mut range, mut needs, mut conflict) = (group[0].range, None::<RegSet>, false);
            for it in group {
                range.to = range.to.max(it.range.to).min(end);
                if it.needs_register && it.range.from < end {
                    let allowed = it.allowed(function);
                    conflict |= needs.is_some_and(|needs| !needs.intersects(allowed));
                    needs = Some(needs.map_or(allowed, |needs| needs.prefer(allowed)));
                }
            }
            let accepted = if conflict { RegSet::EMPTY } else { needs.unwrap_or(source.regs) };
            let before = open.take();
            if let Some(node) = before {
                let data = &mut self.nodes[node];
                (data.range.to, data.ends_at_use) = (range.to, true);
                data.bias += frequency * source.matrix.reload_price(value);
                data.accepted &= accepted;
                self.seed(node);
            }
            if range.to < end {
                let node = self.add_node(source, LiveRange { to: end, ..range }, index, block);
                self.nodes[node].begins_at_use = true;
                self.nodes[node].accepted &= accepted;
                let store = source.store(value, frequency);
                if group[0].is_def {
                    self.nodes[node].bias += store;
                    self.seed(node);
                    self.link_to_input(source, node, frequency);
                } else if let Some(before) = before {
                    self.nodes[before].bias -= store;
                    self.link(before, node, store, source.copy(value, frequency));
                }
                open = Some(node);
            }
            self.operands.push(Operands { range, needs, conflict, nodes: [before, open] });
        }
        if let Some(node) = open {
            self.exits[block] = node;
        }
    }

    /// Keeps the result of a tie or a copy in one piece with its input.
    fn link_to_input(&mut self, source: &Source<'_, '_>, node: Node, frequency: f64) {
        let LiveRange { value, from, .. } = self.nodes[node].range;
        if let Some(input) = self.operands.last().filter(|it| it.range.to == from)
            && let [Some(before), None] = input.nodes
        {
            self.link(before, node, 0.0, source.copy(value, frequency));
        }
    }

    /// Seeds the ends of blocks that pass a value on to a parameter of another range.
    fn add_arguments(&mut self, source: &Source<'_, '_>) {
        for (index, &segment) in source.segments.iter().enumerate() {
            for end in source.webs.edge_moves(segment).filter(|it| it.at != it.at.gap()) {
                if source.matrix.reg_at(end.partner.0, end.partner.1).is_some() {
                    let node = self.exit(source, index, source.cx.order().block_at(end.at));
                    let (value, frequency) = (segment.value, f64::from(end.frequency));
                    let load = frequency * source.matrix.reload_price(value);
                    self.nodes[node].bias +=
                        load + source.store(value, frequency) - source.copy(value, frequency);
                    self.seed(node);
                }
            }
        }
    }

    /// Finds what is free at `node`, and what its edges cost. Then reaches its predecessors.
    fn visit(&mut self, source: &Source<'_, '_>, node: Node) {
        let (cx, data) = (source.cx, &mut self.nodes[node]);
        let (range, block) = (data.range, data.block);
        data.free = source.matrix.free(&[range], data.accepted);
        data.crosses_call = source.describer.crosses_call(range);
        data.is_in_using_loop = source.splits_loops
            && !data.crosses_call
            && cx
                .loops()
                .innermost(block)
                .is_some_and(|this| self.using_loops[this] == self.number);
        let is_between_calls = source.splits_calls && !data.crosses_call;
        if data.free.is_empty() && !is_between_calls && !data.is_in_using_loop {
            return;
        }
        if range.to == cx.order().end(block) {
            self.price_exit(source, node);
        }
        if range.from == cx.order().start(block) {
            self.enter(source, node);
        }
    }

    /// Charges `node`, which ends its block, a store on each edge over which its value lives on.
    fn price_exit(&mut self, source: &Source<'_, '_>, node: Node) {
        let (function, data) = (source.cx.function(), &mut self.nodes[node]);
        let (value, edges) = (data.range.value, function.edges_out(data.block));
        let is_only = edges.len() == 1;
        for edge in edges {
            if is_only
                || source.cx.liveness().is_live_in(function.target(edge), value)
                || source.cx.uses().edges(value).binary_search(&edge).is_ok()
            {
                data.bias -= source.store(value, source.edge_frequency(edge));
            }
        }
    }

    /// Links `node`, which begins its block, to the ends of the predecessors.
    fn enter(&mut self, source: &Source<'_, '_>, node: Node) {
        let (function, value, block) =
            (source.cx.function(), self.nodes[node].range.value, self.nodes[node].block);
        let definition = source.definitions[value];
        let param = definition.param.filter(|it| it.0 == block);
        for &edge in function.edges_in(block) {
            let (from, frequency) = (function.real_source(edge), source.edge_frequency(edge));
            let arriving = param.map_or(value, |(_, index)| function.args(edge)[index as usize]);
            if arriving == Value::UNDEFINED {
                continue;
            }
            let last = source.cx.order().end(from).previous();
            let load = frequency * source.matrix.reload_price(arriving);
            let (store, copy) =
                (source.store(arriving, frequency), source.copy(arriving, frequency));
            if let Some(index) = source.segment(arriving, last) {
                let previous = self.exit(source, index, from);
                if previous == node {
                    self.nodes[node].bias += store;
                    continue;
                }
                self.nodes[node].bias -= load;
                self.link(previous, node, load + store, copy);
                self.reach(previous);
            } else if source.matrix.reg_at(arriving, last).is_some() {
                self.nodes[node].bias += store - copy;
            } else {
                self.nodes[node].bias -= load;
            }
        }
    }

    /// The node at the end of `block`, which the segment with this `index` holds.
    fn exit(&mut self, source: &Source<'_, '_>, index: usize, block: Block) -> Node {
        let (known, to) = (self.exits[block], source.cx.order().end(block));
        if self.nodes.get(known.index()).is_some_and(|it| it.range.to == to) {
            return known;
        }
        // The segment has no use in this block.
        let segment = source.segments[index];
        let range =
            LiveRange { from: segment.from.max(source.cx.order().start(block)), to, ..segment };
        self.exits[block] = self.add_node(source, range, index, block);
        self.exits[block]
    }

    fn add_node(
        &mut self,
        source: &Source<'_, '_>,
        range: LiveRange,
        index: usize,
        block: Block,
    ) -> Node {
        self.nodes.push(NodeData {
            range,
            segment: index as u32,
            block,
            bias: 0.0,
            is_seed: false,
            accepted: source.regs,
            free: RegSet::EMPTY,
            crosses_call: true,
            is_in_using_loop: false,
            begins_at_use: false,
            ends_at_use: false,
            is_taken: false,
            is_reached: false,
            first_link: u32::MAX,
        })
    }

    fn seed(&mut self, node: Node) {
        if !std::mem::replace(&mut self.nodes[node].is_seed, true) {
            self.seeds.push(node);
        }
        self.reach(node);
    }

    fn reach(&mut self, node: Node) {
        if !std::mem::replace(&mut self.nodes[node].is_reached, true) {
            self.reached.push(node);
        }
    }

    fn link(&mut self, from: Node, to: Node, weight: f64, move_cost: f64) {
        for (own, other, is_incoming) in [(from, to, false), (to, from, true)] {
            let next = std::mem::replace(&mut self.nodes[own].first_link, self.links.len() as u32);
            self.links.push(Link { other, is_incoming, weight, move_cost, next });
        }
    }
}
