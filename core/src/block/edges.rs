//! Joining unequal boundaries: the transfers on each edge.

use super::walk::{Boundaries, Walk};
use crate::allocation::Point;
use crate::analysis::{Context, LiveSet};
use crate::emit::Resident;
use crate::emit::record::{Place, Record};
use crate::index::IdVec;
use crate::ir::{Block, Edge, Value};
use crate::machine::RegSet;

/// Where a value is on the two sides of the edge in hand. Empty between edges.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sides {
    before: Option<Resident>,
    after: Option<Resident>,
}

pub(super) fn resolve(cx: &Context<'_>, walk: &mut Walk, sides: &mut IdVec<Value, Sides>) {
    let function = cx.function();
    sides.reset(Sides::default(), function.values().len());
    let Walk { placer, boundaries, shared, live, .. } = walk;
    let mut joiner = Joiner { cx, record: &mut placer.record, boundaries, sides, live };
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
    sides: &'a mut IdVec<Value, Sides>,
    /// What is live into the block in hand.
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
        let Self { cx, record, sides, live, .. } = self;
        for &resident in before.iter() {
            sides[resident.value].before = Some(resident);
        }
        for &resident in after.iter() {
            sides[resident.value].after = Some(resident);
        }
        let place =
            |side: Option<Resident>, slot| side.map_or(slot, |resident| Place::Reg(resident.reg));
        let liveness = cx.liveness();
        let is_live_in = |value| liveness.is_in(live, value);

        for (param, arg) in bindings.filter(|pair| liveness.is_needed(pair.0)) {
            let (from, to) = (sides[arg].before, sides[param].after);
            record.evictions += u64::from(from.is_some() && to.is_none());
            let stored = from.is_some_and(|resident| resident.stored);
            record.transfer(arg, place(from, arg_slot(arg)), place(to, param_slot(param)), stored);
        }
        for &Resident { value, reg, stored } in before {
            match sides[value].after {
                None if is_live_in(value) => record.evict(cx, at, value, reg, stored),
                Some(wanted) if wanted.stored && !stored && is_live_in(value) => {
                    record.transfer(value, Place::Reg(reg), Place::Home(value), false);
                }
                _ => {}
            }
        }
        let mut held = RegSet::EMPTY;
        for &Resident { value, reg, .. } in after {
            held.insert(reg);
            let from = place(std::mem::take(&mut sides[value]).before, Place::Home(value));
            if from != Place::Reg(reg) && is_live_in(value) {
                record.transfer(value, from, Place::Reg(reg), false);
            }
        }
        record.close_gap(cx, at, block, true, held);
        for resident in before.iter() {
            sides[resident.value] = Sides::default();
        }
    }
}
