//! Joining unequal boundaries: the transfers on each edge.

use super::walk::{Boundaries, Walk};
use crate::allocation::Point;
use crate::analysis::{Context, LiveSet};
use crate::emit::Resident;
use crate::emit::record::{Place, Record};
use crate::ir::{Block, Edge, Value};

/// The residents on the two sides of an edge that the other side does not have just so.
#[derive(Debug, Default)]
pub(super) struct Differences {
    leaving: Vec<Resident>,
    arriving: Vec<Resident>,
}

impl Differences {
    /// Each side is in order of its registers. If not, some that agree are listed too.
    #[inline]
    fn find(&mut self, before: &[Resident], after: &[Resident]) {
        self.leaving.clear();
        self.arriving.clear();
        let (mut i, mut j) = (0, 0);
        while let (Some(&old), Some(&new)) = (before.get(i), after.get(j)) {
            if (old.value, old.reg) == (new.value, new.reg) && old.stored >= new.stored {
                (i, j) = (i + 1, j + 1);
            } else if old.reg <= new.reg {
                self.leaving.push(old);
                i += 1;
            } else {
                self.arriving.push(new);
                j += 1;
            }
        }
        self.leaving.extend(before[i..].iter().copied());
        self.arriving.extend(after[j..].iter().copied());
    }
}

#[inline]
fn find(residents: &[Resident], value: Value) -> Option<Resident> {
    residents.iter().copied().find(|resident| resident.value == value)
}

pub(super) fn resolve(cx: &Context<'_>, walk: &mut Walk, differences: &mut Differences) {
    let function = cx.function();
    let Walk { placer, boundaries, shared, live, .. } = walk;
    let mut joiner = Joiner { cx, record: &mut placer.record, boundaries, differences, live };
    for block in function.blocks().filter(|&block| !joiner.boundaries.is_inherited(block)) {
        cx.liveness().load(joiner.live, [block]);
        let (entry, start) =
            (joiner.boundaries.entry(block), Point::Before(function.first_inst(block)));
        let Some(boundary) = shared.residents(cx, block) else {
            for &edge in function.edges_in(block) {
                // An edge that cannot be split is here the only one, so its work can wait.
                let at = if function.is_splittable(edge) { Point::Edge(edge) } else { start };
                joiner.edge(edge, at, entry, Place::Home);
            }
            continue;
        };
        for &edge in function.edges_in(block).iter().filter(|&&edge| function.is_splittable(edge)) {
            joiner.edge(edge, Point::Edge(edge), &boundary, Place::Transit);
        }
        let params = function.params(block).iter().map(|&param| (param, param));
        joiner.join(block, start, [&boundary, entry], params, [Place::Transit, Place::Home]);
    }
}

struct Joiner<'a> {
    cx: &'a Context<'a>,
    record: &'a mut Record,
    boundaries: &'a Boundaries,
    differences: &'a mut Differences,
    /// What is live into the current block.
    live: &'a mut LiveSet,
}

impl Joiner<'_> {
    fn edge(&mut self, edge: Edge, at: Point, after: &[Resident], param_slot: fn(Value) -> Place) {
        let function = self.cx.function();
        let before = self.boundaries.exit(function.source(edge)).unwrap_or_default();
        self.join(
            function.target(edge),
            at,
            [before, after],
            function.bindings(edge),
            [Place::Home, param_slot],
        );
    }

    /// Records the transfers that lead from one state to another on the way into `block`.
    /// The last argument names the slots of arguments and of parameters that are in no register.
    fn join(
        &mut self,
        block: Block,
        at: Point,
        [before, after]: [&[Resident]; 2],
        bindings: impl Iterator<Item = (Value, Value)>,
        [arg_slot, param_slot]: [fn(Value) -> Place; 2],
    ) {
        let Self { cx, record, differences, live, .. } = self;
        let place =
            |side: Option<Resident>, slot| side.map_or(slot, |resident| Place::Reg(resident.reg));
        let liveness = cx.liveness();
        let is_live_in = |value| liveness.is_in(live, value);

        for (param, arg) in bindings.filter(|pair| liveness.is_needed(pair.0)) {
            let (from, to) = (find(before, arg), find(after, param));
            record.evictions += u64::from(from.is_some() && to.is_none());
            let stored = from.is_some_and(|resident| resident.stored);
            record.transfer(arg, place(from, arg_slot(arg)), place(to, param_slot(param)), stored);
        }
        differences.find(before, after);
        let Differences { leaving, arriving } = differences;
        for &Resident { value, reg, stored } in leaving.iter().filter(|it| is_live_in(it.value)) {
            match find(arriving, value) {
                None => record.evict(cx, at, value, reg, stored),
                Some(wanted) if wanted.stored && !stored => {
                    record.transfer(value, Place::Reg(reg), Place::Home(value), false);
                }
                Some(_) => {}
            }
        }
        for &Resident { value, reg, .. } in arriving.iter().filter(|it| is_live_in(it.value)) {
            let from = place(find(leaving, value), Place::Home(value));
            record.transfer(value, from, Place::Reg(reg), false);
        }
        if record.has_open_gap() {
            record.close_gap(cx, at, block, true, after.iter().map(|it| it.reg).collect());
        }
    }
}
