//! The values that must share a register, and what is live between blocks.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use regcolor_core::index::{Id, IdVec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{Block, OpData, Tree, Value};

/// The sets of registers that `op` demands to be one: in/out pairs, carried values, and arguments
/// with what is passed to them.
pub(super) fn ties(tree: &Tree, op: &OpData) -> Vec<Vec<Value>> {
    let pairs = tree.inouts(op).unwrap_or_default().into_iter();
    let mut ties: Vec<Vec<Value>> =
        pairs.map(|(input, output)| vec![op.operands[input], op.results[output]]).collect();
    let mut columns = |rows: &[&[Value]]| {
        ties.extend((0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect()));
    };
    for (successor, passed) in tree.passes(op) {
        columns(&[passed, &tree.blocks[successor].args]);
    }
    if let Some(it) = tree.as_while(op) {
        columns(&[&tree.blocks[it.before].args, &op.operands, it.yields]);
        columns(&[&tree.blocks[it.after].args, it.passed, &op.results]);
    }
    if let Some(it) = tree.as_loop(op) {
        columns(&[it.args, it.inits, it.yields, it.results]);
        ties.extend(
            it.induction.zip(it.end).map(|(induction, end)| vec![induction, it.start, end]),
        );
    }
    ties.retain(|tie| tie.iter().any(|&value| tree.values[value].kind.is_some()));
    ties
}

/// The closure of the ties of one function.
pub(super) struct Groups {
    /// For each tied value, the member of its group that is defined first.
    leaders: FxHashMap<Value, Value>,
    members: FxHashMap<Value, Vec<Value>>,
}

impl Groups {
    pub(super) fn new(tree: &Tree, body: &[Block]) -> Self {
        let own = tree.values_in(body);
        let mut sets = UnionFind::<usize>::new(own.len());
        let is_own = |value: &&Value| own.contains(&value.index());
        for tie in tree.walk(body).into_iter().flat_map(|op| ties(tree, op)) {
            let numbers: Vec<usize> =
                tie.iter().filter(is_own).map(|it| it.index() - own.start).collect();
            for pair in numbers.windows(2) {
                sets.union(pair[0], pair[1]);
            }
        }
        let mut by_root: FxHashMap<usize, Vec<Value>> = FxHashMap::default();
        for (value, root) in tree.values_of(body).zip(sets.into_labeling()) {
            by_root.entry(root).or_default().push(value);
        }
        let groups = by_root.into_values().filter(|group| group.len() > 1);
        let members: FxHashMap<_, _> = groups.map(|group| (group[0], group)).collect();
        let leaders =
            members.iter().flat_map(|(&first, all)| all.iter().map(move |&it| (it, first)));
        Self { leaders: leaders.collect(), members }
    }

    pub(super) fn leader(&self, value: Value) -> Value {
        self.leaders.get(&value).copied().unwrap_or(value)
    }

    /// All of the group of `value`, or nothing if it is alone.
    pub(super) fn members(&self, value: Value) -> &[Value] {
        self.members.get(&self.leader(value)).map_or(&[], Vec::as_slice)
    }

    /// What crosses the ends of each block of `body`.
    pub(super) fn boundaries(
        &self,
        tree: &Tree,
        body: &[Block],
        live_ins: &IdVec<Block, Vec<Value>>,
    ) -> Vec<Boundary> {
        let home =
            |value: Value| body.partition_point(|&it| tree.blocks[it].values.end <= value.index());
        let mut predecessors = vec![Vec::new(); body.len()];
        for (position, &block) in body.iter().enumerate() {
            for successor in tree.ops_of(block).flat_map(|op| &op.successors) {
                predecessors[body.partition_point(|other| other < successor)].push(position);
            }
        }
        let mut pending: Vec<(Value, usize)> = Vec::new();
        for (position, &block) in body.iter().enumerate() {
            let args = tree.blocks[block].args.iter().filter(|_| position > 0);
            let registers =
                live_ins[block].iter().chain(args).filter(|&&it| tree.values[it].kind.is_some());
            pending.extend(registers.map(|&value| (value, position)));
        }
        let (mut boundaries, mut seen) =
            (vec![Boundary::default(); body.len()], FxHashSet::default());
        let mut first_entered = BTreeMap::new();
        while let Some((value, position)) = pending.pop() {
            if !seen.insert((value, position)) {
                continue;
            }
            first_entered
                .entry(self.leader(value))
                .and_modify(|it| *it = position.min(*it))
                .or_insert(position);
            for &above in predecessors[position].iter().filter(|_| position != home(value)) {
                boundaries[above].live_outs.push(value);
                pending.extend((above != home(value)).then_some((value, above)));
            }
        }
        for (leader, position) in
            first_entered.into_iter().filter(|&(leader, position)| position <= home(leader))
        {
            boundaries[position].first_entered.push(leader);
        }
        boundaries
    }
}

#[derive(Clone, Default)]
pub(super) struct Boundary {
    /// The values that are live at the block's end, perhaps with repeats.
    pub(super) live_outs: Vec<Value>,
    /// The leaders of the groups that the text first meets at this block's start, not at a result.
    pub(super) first_entered: Vec<Value>,
}
