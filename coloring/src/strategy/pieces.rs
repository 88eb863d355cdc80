//! SSA reconstruction after spilling, and the interference graph of the result.
//!
//! Each definition and each reload begins a *piece* of a value. Where paths join, the pieces that
//! arrive merge in a new one, as in a phi, unless they are all the same. The pieces are in strict
//! SSA again, so their graph is chordal.

use petgraph::unionfind::UnionFind;
use regcolor_core::analysis::{Context, LiveRange};
use regcolor_core::graph::{
    Affinity, Constraints, GraphBuilder, InterferenceGraph, Node, NodeData, Segment,
};
use regcolor_core::id;
use regcolor_core::index::{Id, IdVec, Lists};
use regcolor_core::ir::{Block, Constraint, Edge, Value};

use super::affinities;

id!(
    /// The index of a range.
    Index(u32)
);

const ABSENT: u32 = u32::MAX;

/// A range that begins at a join, and the range that one edge continues into it, if any.
#[derive(Clone, Copy, Default)]
struct Arrival {
    range: u32,
    from: u32,
    edge: Edge,
}

#[derive(Default)]
pub(super) struct Pieces {
    /// Each range of the residence with its node.
    pub(super) segments: Vec<Segment>,
    /// The ranges of each block.
    spans: IdVec<Block, std::ops::Range<usize>>,
    /// Each value's range at the current point.
    current: IdVec<Value, u32>,
    /// For each range, the one that it continues through blocks with one predecessor, or itself.
    continued: Vec<u32>,
    arrivals: Vec<Arrival>,
}

impl Pieces {
    /// The graph of the pieces. Every register of a value's class is allowed, and fixed registers
    /// and clobbers only shape preferences: precolored nodes would make coloring NP-complete.
    pub(super) fn graph(&mut self, cx: &Context<'_>, ranges: &[LiveRange]) -> InterferenceGraph {
        let function = cx.function();
        self.find_arrivals(cx, ranges);
        let mut pieces = self.join_trivial(ranges);

        let mut builder = GraphBuilder::new(function.machine().clone());
        let mut nodes = vec![None; ranges.len()];
        self.segments.clear();
        for (&range, index) in ranges.iter().zip(0..) {
            let node = &mut nodes[pieces.find_mut(self.continued[index]) as usize];
            let data = || {
                NodeData::new(
                    function.class(range.value),
                    function.home(range.value),
                    cx.prices().store,
                )
            };
            let is_definition = node.is_none();
            self.segments.push(Segment {
                node: *node.get_or_insert_with(|| builder.node(data())),
                range,
                is_definition,
            });
        }
        for &Arrival { range, from, edge } in
            self.arrivals.iter().filter(|arrival| arrival.from != ABSENT)
        {
            let [a, b] = [range, from].map(|index| self.segments[index as usize].node);
            builder.affinity(
                Affinity::new(a, b, cx.frequency().edge(edge)).in_block(function.source(edge)),
            );
        }
        for &block in cx.order().blocks() {
            self.add_operands(cx, block, &mut builder);
            let start = cx.order().start(block);
            let segments = &mut self.segments[self.spans[block].clone()];
            let entering = segments.partition_point(|segment| segment.range.from == start);
            if !segments[..entering].is_sorted_by_key(|segment| segment.is_definition) {
                segments[..entering].sort_by_key(|segment| segment.is_definition);
            }
        }
        builder.sweep(cx, &self.segments, Constraints::Advisory);
        builder.finish()
    }

    fn find_arrivals(&mut self, cx: &Context<'_>, ranges: &[LiveRange]) {
        let (function, order) = (cx.function(), cx.order());
        self.spans.reset(0..0, function.blocks().len());
        let mut next = 0;
        for &block in order.blocks() {
            let count =
                ranges[next..].iter().take_while(|range| range.from < order.end(block)).count();
            self.spans[block] = next..next + count;
            next += count;
        }

        self.arrivals.clear();
        self.continued.clear();
        self.continued.extend(0..ranges.len() as u32);
        self.current.reset(ABSENT, function.values().len());
        let mut source_of: IdVec<Value, Value> = function.values().collect();
        for &block in order.blocks() {
            let end = order.end(block);
            for index in self.spans[block].clone() {
                let is_leaving = ranges[index].to == end;
                self.current[ranges[index].value] = if is_leaving { index as u32 } else { ABSENT };
            }
            for edge in function.edges_out(block) {
                let target = function.target(edge);
                let (start, is_only) = (order.start(target), function.edges_in(target).len() == 1);
                for (&param, &arg) in function.params(target).iter().zip(function.args(edge)) {
                    source_of[param] = arg;
                }
                for index in self.spans[target].clone().take_while(|&it| ranges[it].from == start) {
                    let (value, source) = (ranges[index].value, source_of[ranges[index].value]);
                    let from = self.current.get(source.index()).copied().unwrap_or(ABSENT);
                    if is_only && from != ABSENT && source == value {
                        // The source comes first in the order, so its own piece is settled.
                        self.continued[index] = self.continued[from as usize];
                    } else {
                        self.arrivals.push(Arrival { range: index as u32, from, edge });
                    }
                }
                for &param in function.params(target) {
                    source_of[param] = param;
                }
            }
            for range in &ranges[self.spans[block].clone()] {
                self.current[range.value] = ABSENT;
            }
        }
    }

    /// Joins each range to the piece that all its edges bring, if they bring only one besides
    /// itself. A parameter is a piece of its own, since some edge brings another value.
    fn join_trivial(&mut self, ranges: &[LiveRange]) -> UnionFind<u32> {
        let mut pieces = UnionFind::new(ranges.len());
        let by_range = self.arrivals.iter().map(|&it| (Index(it.range), it));
        let by_range = Lists::group(ranges.len(), by_range);
        self.arrivals.copy_from_slice(by_range.items());
        let mut joins: Vec<&[Arrival]> =
            self.arrivals.chunk_by(|a, b| a.range == b.range).collect();
        loop {
            let before = joins.len();
            joins.retain(|arrivals| {
                let (range, value) = (arrivals[0].range, ranges[arrivals[0].range as usize].value);
                if arrivals.iter().any(|arrival| {
                    arrival.from == ABSENT || ranges[arrival.from as usize].value != value
                }) {
                    return false;
                }
                let own = pieces.find_mut(range);
                let mut others = arrivals
                    .iter()
                    .map(|arrival| pieces.find(self.continued[arrival.from as usize]))
                    .filter(|&piece| piece != own);
                let only = others.next().filter(|&first| others.all(|piece| piece == first));
                only.is_none_or(|piece| !pieces.union(piece, own))
            });
            if joins.len() == before {
                return pieces;
            }
        }
    }

    /// Adds what the operands of `block` would like.
    fn add_operands(&mut self, cx: &Context<'_>, block: Block, builder: &mut GraphBuilder) {
        let (function, weight) = (cx.function(), cx.frequency().block(block));
        let mut unseen = self.spans[block].clone().peekable();
        for (inst, gap) in cx.order().insts(function, block) {
            while let Some(index) =
                unseen.next_if(|&index| self.segments[index].range.from <= gap.late())
            {
                self.current[self.segments[index].range.value] = index as u32;
            }
            let operands = function.operands(inst);
            let node = |index: usize| -> Option<Node> {
                let segment = self.segments.get(self.current[operands[index].value] as usize);
                segment.filter(|segment| segment.range.to > gap.early()).map(|segment| segment.node)
            };
            affinities::add(builder, cx, block, inst, node);
            for (index, &operand) in operands.iter().enumerate() {
                let Some(data) = node(index).map(|node| builder.node_mut(node)) else { continue };
                data.cost += weight * cx.prices().load;
                if let Constraint::Class(class) = operand.constraint
                    && (class != function.class(operand.value)
                        || cx.machine().home(class) != cx.machine().members(class))
                {
                    data.preferred = data.preferred.prefer(function.allowed(operand));
                }
            }
        }
    }
}
