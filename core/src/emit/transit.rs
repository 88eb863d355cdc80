//! Parameters that cross a [shared boundary](super::boundary) in memory.
//!
//! The targets of a computed goto each have a parameter for the same variable. Parameters that get the
//! same argument from every source form a *class*, and cross in one place. If that is memory, it is
//! the class's *transit slot*: the sources write it before their terminators, and the targets read it.
//! Where it can, it is also the slot of those arguments and parameters, so that nothing is copied.

use rustc_hash::{FxHashMap, FxHashSet};

use super::boundary::is_shared;
use super::record::{Place, Record};
use crate::analysis::{Context, LiveRange, Webs};
use crate::ir::{Block, Value};

/// The parameters of the targets of shared edges. The first of each class is its leader.
#[derive(Debug, Default)]
pub(crate) struct Classes {
    leaders: FxHashMap<Value, Value>,
    /// The leaders of the classes with several parameters.
    plural: FxHashSet<Value>,
}

impl Classes {
    pub(super) fn new(cx: &Context<'_>) -> Self {
        let (function, mut this) = (cx.function(), Self::default());
        let mut by_arguments: FxHashMap<_, Vec<Value>> = FxHashMap::default();
        for block in function.blocks() {
            let edges = || function.edges_in(block).iter().filter(|&&it| is_shared(function, it));
            // Two parameters of one block need two places, even if their arguments are the same.
            let mut taken = FxHashSet::default();
            for (index, &param) in function.params(block).iter().enumerate() {
                let mut arguments: Vec<_> =
                    edges().map(|&it| (function.source(it), function.args(it)[index])).collect();
                if arguments.is_empty() || !cx.liveness().is_needed(param) {
                    continue;
                }
                arguments.sort_unstable();
                arguments.dedup();
                // An undefined argument fits any parameter, so the kinds must be compared too.
                let kind = cx.machine().kind(function.class(param));
                let leaders = by_arguments.entry((kind, arguments)).or_default();
                match leaders.iter().find(|&&leader| taken.insert(leader)) {
                    Some(&leader) => {
                        this.leaders.insert(param, leader);
                        this.plural.insert(leader);
                    }
                    None => {
                        leaders.push(param);
                        taken.insert(param);
                    }
                }
            }
        }
        this
    }

    pub(super) fn leader(&self, param: Value) -> Value {
        self.leaders.get(&param).copied().unwrap_or(param)
    }

    pub(super) fn is_plural(&self, leader: Value) -> bool {
        self.plural.contains(&leader)
    }
}

/// One class's transit slot.
#[derive(Debug, Default)]
pub(super) struct Transit {
    pub(super) leader: Value,
    /// The blocks that write it before their terminators, each with its argument.
    sources: Vec<(Block, Value)>,
    /// The blocks that read it, each with its parameter.
    targets: Vec<(Block, Value)>,
    /// The arguments on the edges that can be split.
    others: Vec<Value>,
}

impl Transit {
    /// All that `record` has, in the order of their leaders.
    pub(super) fn all(record: &Record, classes: &Classes) -> Vec<Self> {
        let mut all: FxHashMap<Value, Self> = FxHashMap::default();
        for gap in &record.gaps {
            for transfer in record.transfers(gap) {
                if let Place::Transit(param) = transfer.from {
                    all.entry(classes.leader(param)).or_default().targets.push((gap.block, param));
                }
                if let Place::Transit(param) = transfer.to {
                    let this = all.entry(classes.leader(param)).or_default();
                    match gap.is_entry {
                        true => this.others.push(transfer.value),
                        false => this.sources.push((gap.block, transfer.value)),
                    }
                }
            }
        }
        let mut all: Vec<_> = all.into_iter().map(|(leader, it)| Self { leader, ..it }).collect();
        all.sort_unstable_by_key(|it| it.leader);
        all
    }

    pub(super) fn params(&self) -> impl Iterator<Item = Value> {
        self.targets.iter().map(|end| end.1)
    }

    /// Its parameters, and then their arguments.
    pub(super) fn members(&self) -> impl Iterator<Item = Value> {
        self.params().chain(self.sources.iter().map(|end| end.1)).chain(self.others.iter().copied())
    }

    /// Whether it can be the slot of the web `root`: the web holds nothing else where it is in use.
    pub(super) fn fits(&self, cx: &Context<'_>, webs: &Webs<'_>, root: Value) -> bool {
        let (order, ranges) = (cx.order(), webs.ranges(root));
        let holds_only = |own: LiveRange| {
            let later = &ranges[ranges.partition_point(|it| it.to <= own.from)..];
            later.iter().take_while(|it| it.from < own.to).all(|it| it.value == own.value)
        };
        let at_terminator = |&(block, value): &(Block, Value)| {
            let to = order.end(block);
            LiveRange { value, from: to.previous().gap(), to }
        };
        let at_entry = |&(block, value): &(Block, Value)| {
            let from = order.start(block);
            LiveRange { value, from, to: from.early() }
        };
        self.sources
            .iter()
            .map(at_terminator)
            .chain(self.targets.iter().map(at_entry))
            .all(holds_only)
    }
}
