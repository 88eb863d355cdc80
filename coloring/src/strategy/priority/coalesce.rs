//! Coalescing before allocation: values that a parameter, a tie or a copy joins become one web,
//! unless they are live at once. The most frequent moves go first. Splitting undoes this where
//! it does harm.

use regcolor_core::analysis::{self, Context, LiveRange, Position, fixed_register};
use regcolor_core::index::{IdVec, Lists};
use regcolor_core::ir::{Edge, Function, Value};
use regcolor_core::machine::Reg;
use rustc_hash::FxHashMap;

use crate::strategy::variables;

/// One end of a move between an argument and a parameter that are in different webs.
#[derive(Clone, Copy, Default)]
pub(super) struct EdgeMove {
    /// Where this end is live.
    pub(super) at: Position,
    /// The other end, and where that is live.
    pub(super) partner: (Value, Position),
    pub(super) frequency: f32,
}

/// Whether the code for `edge` must go in front of its source's branch, where every path runs it.
#[inline]
pub(super) fn is_shared(function: &Function, edge: Edge) -> bool {
    !function.is_splittable(edge)
        && function.edges_in(function.target(edge)).len() > 1
        && function.edges_out(function.source(edge)).len() > 1
}

#[derive(Default)]
pub(super) struct Webs {
    /// The segments of each web in order, under the value that stands for the web.
    segments: Lists<Value, LiveRange>,
    /// For each value, in order of position.
    edge_moves: Lists<Value, EdgeMove>,
    /// The register that a piece of each web got last.
    pub(super) latest: IdVec<Value, Option<Reg>>,
    /// For the parameters of joins whose edges cannot be split: how often the sources run.
    slot_copies: FxHashMap<Value, f64>,
    moves: Vec<(f32, [Value; 2], Option<Edge>)>,
    roots: IdVec<Value, Value>,
}

impl Webs {
    pub(super) fn find(&mut self, cx: &Context<'_>) {
        let (function, order, all) = (cx.function(), cx.order(), cx.live_ranges());
        let count = function.values().len();
        self.find_moves(cx);
        let mut webs = analysis::Webs::new(all, count);
        for &(_, [a, b], _) in &self.moves {
            if function.class(a) == function.class(b) || function.home(a) == function.home(b) {
                webs.join(a, b);
            }
        }
        self.roots = function.values().map(|value| webs.root(value)).collect();
        let roots = &self.roots;
        self.segments = Lists::group(count, all.by_start().iter().map(|&it| (roots[it.value], it)));
        self.latest.reset(None, count);

        let mut ends = Vec::new();
        for &(frequency, [param, arg], edge) in &self.moves {
            let Some(edge) = edge.filter(|_| roots[param] != roots[arg]) else { continue };
            let entry = order.start(function.target(edge));
            let exit = order.end(function.real_source(edge)).previous();
            ends.push((param, EdgeMove { at: entry, partner: (arg, exit), frequency }));
            ends.push((arg, EdgeMove { at: exit, partner: (param, entry), frequency }));
        }
        ends.sort_by_key(|end| end.1.at);
        self.edge_moves = Lists::group(count, ends.iter().copied());
    }

    fn find_moves(&mut self, cx: &Context<'_>) {
        let (function, frequency) = (cx.function(), cx.frequency());
        self.moves.clear();
        self.slot_copies.clear();
        for (param, arg, edge) in variables::passes(cx) {
            self.moves.push((frequency.edge(edge) as f32, [param, arg], Some(edge)));
            if is_shared(function, edge) {
                *self.slot_copies.entry(param).or_default() +=
                    frequency.block(function.source(edge));
            }
        }
        for &block in cx.order().blocks() {
            let weight = frequency.block(block) as f32;
            for inst in function.block_insts(block) {
                if function.is_plain(inst) && !function.is_copy(inst) {
                    continue;
                }
                let operands = function.operands(inst);
                let dies = &cx.liveness().dies()[function.operand_span(inst)];
                for (index, result) in operands.iter().enumerate() {
                    let copied = (index == 0 && function.is_copy(inst)).then_some(1);
                    if let Some(input) = result.tie().or(copied)
                        && dies[input]
                        && [index, input].iter().all(|&end| {
                            operands[end].part().is_none()
                                && fixed_register(function, operands, end).is_none()
                        })
                    {
                        self.moves.push((weight, [result.value, operands[input].value], None));
                    }
                }
            }
        }
        self.moves.sort_by(|a, b| b.0.total_cmp(&a.0));
    }

    /// Each web with its segments.
    pub(super) fn all(&self) -> impl Iterator<Item = (Value, &[LiveRange])> {
        self.segments.ids().map(|web| (web, &self.segments[web])).filter(|it| !it.1.is_empty())
    }

    /// What it costs beyond its uses to leave `segment` in memory. A parameter that arrives over
    /// [shared](is_shared) edges has a slot of its own, into which every source copies it.
    #[inline]
    pub(super) fn arrival_weight(&self, cx: &Context<'_>, segment: LiveRange) -> f64 {
        match self.slot_copies.get(&segment.value) {
            Some(frequency) if cx.live_ranges().of(segment.value)[0].from == segment.from => {
                frequency * (cx.prices().load + cx.prices().store)
            }
            _ => 0.0,
        }
    }

    /// The moves on edges that have one end in `segment`.
    #[inline]
    pub(super) fn edge_moves(&self, segment: LiveRange) -> impl Iterator<Item = &EdgeMove> {
        let all = &self.edge_moves[segment.value];
        let first = all.partition_point(|it| it.at < segment.from);
        all[first..].iter().take_while(move |it| it.at < segment.to)
    }
}
