//! Webs: sets of values, joined by block parameters, that are never live at once.
//!
//! A web can live in one place. Graph coloring gives it one node, and spilled webs get one slot.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::{LiveRange, LiveRanges, Position};
use crate::index::Id;
use crate::ir::Value;

/// A web with more ranges than this keeps them in a tree, since a list is slow to insert into.
const MAX_LIST: usize = 1024;

/// The ranges of a large web by their starts, and the same as a list once that is asked for.
#[derive(Debug)]
struct Tree {
    ranges: BTreeMap<Position, LiveRange>,
    list: OnceLock<Vec<LiveRange>>,
}

/// A partition of the values, with each part's live ranges.
#[derive(Debug)]
pub struct Webs<'a> {
    own: &'a LiveRanges,
    parts: UnionFind<u32>,
    /// The ranges of each root of several values, unless it is in `large`.
    merged: FxHashMap<Value, Vec<LiveRange>>,
    large: FxHashMap<Value, Tree>,
}

impl<'a> Webs<'a> {
    /// Makes each of `values` values a web of its own.
    pub fn new(ranges: &'a LiveRanges, values: usize) -> Self {
        let (merged, large) = Default::default();
        Self { own: ranges, parts: UnionFind::new(values), merged, large }
    }

    /// The value that stands for the web of `value`.
    #[inline]
    pub fn root(&self, value: Value) -> Value {
        Value::new(self.parts.find(value.index() as u32) as usize)
    }

    /// The ranges of the web that `root` stands for, in order.
    pub fn ranges(&self, root: Value) -> &[LiveRange] {
        match self.large.get(&root) {
            Some(tree) => tree.list.get_or_init(|| tree.ranges.values().copied().collect()),
            None => self.merged.get(&root).map_or(self.own.of(root), Vec::as_slice),
        }
    }

    /// Unites the webs of `a` and `b`, unless they are live at once.
    pub fn join(&mut self, a: Value, b: Value) {
        let [a, b] = [a, b].map(|value| self.root(value));
        if a == b {
            return;
        }
        let len = |root| {
            self.large.get(&root).map_or_else(|| self.ranges(root).len(), |it| it.ranges.len())
        };
        let [small, large] = if len(a) <= len(b) { [a, b] } else { [b, a] };
        if len(large) > MAX_LIST {
            return self.join_in_tree(small, large);
        }
        let existing = self.ranges(large);
        if self.ranges(small).iter().any(|range| range.meets(existing)) {
            return;
        }
        let mut all = self.merged.remove(&large).unwrap_or_else(|| self.own.of(large).into());
        // Merge from the back, so that ranges added near the end cost little.
        let added = self.ranges(small);
        let mut kept = all.len();
        all.extend_from_slice(added);
        for (index, &range) in added.iter().enumerate().rev() {
            let before = all[..kept].partition_point(|other| other.from < range.from);
            all.copy_within(before..kept, before + index + 1);
            all[before + index] = range;
            kept = before;
        }
        let root = self.unite(small, large);
        self.merged.insert(root, all);
    }

    #[cold]
    fn join_in_tree(&mut self, small: Value, large: Value) {
        let by_start = |range: &LiveRange| (range.from, *range);
        let mut tree = self.large.remove(&large).unwrap_or_else(|| Tree {
            ranges: self.ranges(large).iter().map(by_start).collect(),
            list: OnceLock::new(),
        });
        let meets = |range: &LiveRange| {
            tree.ranges.range(..range.to).next_back().is_some_and(|it| it.1.to > range.from)
        };
        let mut root = large;
        if !self.ranges(small).iter().any(meets) {
            tree.ranges.extend(self.ranges(small).iter().map(by_start));
            tree.list.take();
            root = self.unite(small, large);
        }
        self.large.insert(root, tree);
    }

    /// Forgets the ranges of both webs, and returns the root of their union.
    fn unite(&mut self, a: Value, b: Value) -> Value {
        for root in [a, b] {
            self.merged.remove(&root);
            self.large.remove(&root);
        }
        self.parts.union(a.index() as u32, b.index() as u32);
        self.root(b)
    }
}

#[test]
fn a_large_web_has_its_ranges_in_order_and_refuses_what_it_meets() {
    let count = 3 * MAX_LIST;
    let chain: String = (0..count).map(|it| format!("v{} = op v{it} \n", it + 1)).collect();
    let text = format!("long = op() \n v0 = op() \n {chain} op long");
    let function = crate::text::parse_one(&text).unwrap();
    let cx = super::Context::new(&function);
    let [long, rest @ ..] = cx.live_ranges().by_start() else { unreachable!() };
    let mut webs = Webs::new(cx.live_ranges(), function.values().len());
    for range in rest.iter().step_by(2).chain(rest.iter().rev()).chain([long]) {
        webs.join(rest[0].value, range.value);
    }
    assert_eq!(webs.ranges(webs.root(rest[0].value)), rest);
    assert_eq!(webs.ranges(webs.root(long.value)), [*long]);
}
