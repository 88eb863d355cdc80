//! Splitting live ranges around loops and calls, after Briggs (1992).
//!
//! A web gets one candidate in each loop that it is live in, and one outside them all. Where it
//! crosses calls, it gets another from the first call to its next use or to the end of the block.
//! Each can then have its own register or be spilled alone. The moves between them are *split*
//! copies, which a coalescer should remove only where that is safe.

use regcolor_core::analysis::{Context, LiveRange, Loop, Position};
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Block, Edge, Inst, Value};
use rustc_hash::FxHashMap;

use super::candidates::{Candidate, Candidates, Link, Stretch, blank};

#[derive(Clone, Copy, Default)]
pub(in crate::strategy) struct Splitting {
    loops: bool,
    calls: bool,
}

impl Splitting {
    pub(in crate::strategy) const CHOICES: [&str; 4] = ["none", "loops", "calls", "both"];

    pub(in crate::strategy) fn new(choice: &str) -> Self {
        Self {
            loops: matches!(choice, "loops" | "both"),
            calls: matches!(choice, "calls" | "both"),
        }
    }

    pub(super) fn is_any(self) -> bool {
        self.loops || self.calls
    }
}

/// Fills the empty `out` with the parts of the webs that `roots` gives.
pub(super) fn cut(
    out: &mut Candidates,
    cx: &Context<'_>,
    roots: &IdVec<Value, Value>,
    splitting: Splitting,
) {
    let function = cx.function();
    out.of_operand = vec![Candidate::default(); function.all_operands().len()];
    let mut cutter = Cutter {
        cx,
        roots,
        splitting,
        out,
        regional: FxHashMap::default(),
        live: Vec::new(),
        current: IdVec::filled((0, false), roots.len()),
        ends: IdVec::filled(Default::default(), function.blocks().len()),
    };
    let mut upcoming = cx.live_ranges().by_start().iter().copied().peekable();
    for &block in cx.order().blocks() {
        let (start, end) = (cx.order().start(block), cx.order().end(block));
        cutter.live.retain(|range| range.to > start);
        cutter.live.extend(std::iter::from_fn(|| upcoming.next_if(|range| range.from <= start)));
        cutter.enter(block);
        for (inst, gap) in cx.order().insts(function, block) {
            cutter.pass(block, inst, gap);
            while let Some(range) =
                upcoming.next_if(|range| range.from <= gap.after() && range.from < end)
            {
                cutter.live.push(range);
                cutter.begin(block, range, None);
            }
            for (index, operand) in function.operand_span(inst).zip(function.operands(inst)) {
                cutter.out.of_operand[index] = cutter.candidate(operand.value);
            }
        }
        let leaving = cutter.live.iter().filter(|range| range.to >= end);
        cutter.ends[block].1 = leaving.map(|range| cutter.current[range.value].0).collect();
    }
    for edge in function.edges() {
        cutter.join(edge);
    }
    out.stretches.sort_by_key(|stretch| (stretch.range.from, stretch.is_definition));
}

struct Cutter<'a> {
    cx: &'a Context<'a>,
    roots: &'a IdVec<Value, Value>,
    splitting: Splitting,
    out: &'a mut Candidates,
    /// The candidate of each web in each loop.
    regional: FxHashMap<(Value, Option<Loop>), Candidate>,
    /// The whole ranges that are live in the current block.
    live: Vec<LiveRange>,
    /// Each value's latest stretch, and whether that is one around calls.
    current: IdVec<Value, (usize, bool)>,
    /// The stretches at the start and at the end of each block.
    ends: IdVec<Block, (std::ops::Range<usize>, Vec<usize>)>,
}

impl Cutter<'_> {
    fn enter(&mut self, block: Block) {
        let (start, first) = (self.cx.order().start(block), self.out.stretches.len());
        for index in 0..self.live.len() {
            self.begin(block, LiveRange { from: start, ..self.live[index] }, None);
        }
        for stretch in &mut self.out.stretches[first..] {
            stretch.is_definition = !self.cx.liveness().is_live_in(block, stretch.range.value);
        }
        self.ends[block].0 = first..self.out.stretches.len();
    }

    /// A call takes all that crosses it out of its region's candidate, and a use brings it back.
    fn pass(&mut self, block: Block, inst: Inst, gap: Position) {
        if self.splitting.calls && self.cx.is_call(inst) {
            self.live.retain(|range| range.to > gap);
            for index in 0..self.live.len() {
                let LiveRange { value, to, .. } = self.live[index];
                if to > gap.after() && !self.current[value].1 {
                    let own = self.out.data.push(Some(blank(self.cx, value)));
                    self.switch(block, value, gap.early(), Some(own));
                }
            }
            return;
        }
        for operand in self.cx.function().operands(inst) {
            let (stretch, is_around_calls) = self.current[operand.value];
            if is_around_calls && self.out.stretches[stretch].range.to > gap.early() {
                self.switch(block, operand.value, gap.early(), None);
            }
        }
    }

    /// Ends the stretch of `value` at `at`, and continues it in another candidate.
    fn switch(
        &mut self,
        block: Block,
        value: Value,
        at: Position,
        around_calls: Option<Candidate>,
    ) {
        let (old, range) =
            (self.candidate(value), &mut self.out.stretches[self.current[value].0].range);
        let rest = LiveRange { value, from: at, to: std::mem::replace(&mut range.to, at) };
        self.begin(block, rest, around_calls);
        self.out.links.push(Link {
            ends: [old, self.candidate(value)],
            block,
            weight: self.cx.frequency().block(block),
            is_split: true,
            is_charged: [around_calls.is_none(), around_calls.is_some()],
        });
    }

    /// Begins a stretch, in the web's candidate for the region of `block` unless one is given.
    fn begin(&mut self, block: Block, range: LiveRange, around_calls: Option<Candidate>) {
        let region = self.cx.loops().innermost(block).filter(|_| self.splitting.loops);
        let candidate = around_calls.unwrap_or_else(|| {
            let new = || self.out.data.push(Some(blank(self.cx, range.value)));
            *self.regional.entry((self.roots[range.value], region)).or_insert_with(new)
        });
        self.current[range.value] = (self.out.stretches.len(), around_calls.is_some());
        let range = LiveRange { to: range.to.min(self.cx.order().end(block)), ..range };
        self.out.stretches.push(Stretch { range, candidate, is_definition: true });
    }

    fn candidate(&self, value: Value) -> Candidate {
        self.out.stretches[self.current[value].0].candidate
    }

    /// Links the candidates that differ on the two sides of `edge`.
    fn join(&mut self, edge: Edge) {
        let (function, loops) = (self.cx.function(), self.cx.loops());
        let [source, target] = [function.source(edge), function.target(edge)];
        for &index in &self.ends[source].1 {
            self.current[self.out.stretches[index].range.value].0 = index;
        }
        let args: FxHashMap<Value, Value> = function.bindings(edge).collect();
        for index in self.ends[target].0.clone() {
            let Stretch { range: LiveRange { value, .. }, candidate, .. } =
                self.out.stretches[index];
            let is_split = self.cx.liveness().is_live_in(target, value);
            let Some(&before) = (if is_split { Some(&value) } else { args.get(&value) }) else {
                continue;
            };
            let ends = [self.candidate(before), candidate];
            if ends[0] != ends[1] {
                self.out.stretches[index].is_definition = true;
                // A split is charged to its inner side: the loop's part, or the one around calls.
                let enters = self.splitting.loops && loops.depth(target) > loops.depth(source);
                self.out.links.push(Link {
                    ends,
                    block: source,
                    weight: self.cx.frequency().edge(edge),
                    is_split: is_split || self.roots[before] == self.roots[value],
                    is_charged: [!is_split || !enters, !is_split || enters],
                });
            }
        }
    }
}
