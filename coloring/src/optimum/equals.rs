//! Which live values are certain to be equal, because only copies and parameters lie between them.
//!
//! An allocator may keep such values in one place, so the bound must count them as one. This is
//! Kildall's analysis of equalities (1973), for a language with no operation but the copy.

use regcolor_core::analysis::Context;
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Block, Edge, Function, Inst, Value};
use rustc_hash::FxHashMap;

/// For one point: each value that is not the first of its kind, with the one that is.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Leaders(FxHashMap<Value, Value>);

impl Leaders {
    pub(super) fn of(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }

    pub(super) fn note_copy(&mut self, [result, input]: [Value; 2]) {
        self.0.insert(result, self.of(input));
    }
}

/// The result and the input of `inst`, if it only gives a value a second name.
pub(super) fn whole_copy(function: &Function, inst: Inst) -> Option<[Value; 2]> {
    let &[result, input, ..] = function.operands(inst) else { return None };
    let kind = |value| function.machine().kind(function.class(value));
    let is_whole = (result.part(), input.part()) == (None, None) && !function.has_clobbers(inst);
    (function.is_copy(inst) && is_whole && kind(result.value) == kind(input.value))
        .then_some([result.value, input.value])
}

/// The values that are live on entry to `block`, and then its parameters.
pub(super) fn entering<'a>(cx: &'a Context<'_>, block: Block) -> impl Iterator<Item = Value> + 'a {
    let liveness = cx.liveness();
    liveness.live_in(block).iter().copied().chain(liveness.live_params(cx.function(), block))
}

/// The name that `value`, which enters the target of `edge`, has in its source.
pub(super) fn source_name(function: &Function, edge: Edge, value: Value) -> Value {
    let position = function.params(function.target(edge)).iter().position(|&it| it == value);
    position.map_or(value, |position| function.args(edge)[position])
}

/// The leaders on entry to each block. An edge is ignored until its source has been reached.
pub(super) fn leaders(cx: &Context<'_>) -> IdVec<Block, Leaders> {
    let function = cx.function();
    let mut entries = IdVec::filled(Leaders::default(), function.blocks().len());
    let mut exits: IdVec<Block, Option<Leaders>> = IdVec::filled(None, entries.len());
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in cx.order().blocks() {
            let mut first_with: FxHashMap<Vec<Value>, Value> = FxHashMap::default();
            let mut leaders = Leaders::default();
            for value in entering(cx, block) {
                let origin = |&edge: &Edge| {
                    let exit = exits[function.source(edge)].as_ref()?;
                    Some(exit.of(source_name(function, edge, value)))
                };
                let origins = function.edges_in(block).iter().filter_map(origin).collect();
                let leader = *first_with.entry(origins).or_insert(value);
                leaders.0.extend((leader != value).then_some((value, leader)));
            }
            if exits[block].is_none() || leaders != entries[block] {
                entries[block] = leaders.clone();
                let copies = function.block_insts(block).filter_map(|it| whole_copy(function, it));
                for copy in copies {
                    leaders.note_copy(copy);
                }
                (exits[block], has_changed) = (Some(leaders), true);
            }
        }
    }
    entries
}
