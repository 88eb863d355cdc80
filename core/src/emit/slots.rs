//! Slots for the values that a walk has spilled.
//!
//! Values that a parameter joins share a slot where they are never live at once, so that passing
//! them costs nothing. The resulting webs are then packed into slots by first fit.

use super::record::{Place, Record};
use crate::allocation::{Location, Slot};
use crate::analysis::{Context, LiveRange, LiveRanges, Webs};
use crate::index::{Id, IdVec};
use crate::ir::Value;

/// How many slots a web tries before it gets a new one. This keeps packing linear.
const MAX_PROBES: usize = 128;

pub(super) struct Slots {
    home: IdVec<Value, Option<Slot>>,
    /// Sorted by parameter.
    transit: Vec<(Value, Slot)>,
    pub(super) count: u32,
}

impl Slots {
    pub(super) fn assign(cx: &Context<'_>, record: &Record, shares: bool) -> Self {
        let function = cx.function();
        let mut slots = Self { home: IdVec::default(), transit: Vec::new(), count: 0 };
        let places = || record.transfers.iter().flat_map(|transfer| [transfer.from, transfer.to]);
        let in_slots =
            function.all_operands().iter().zip(&record.operands).filter(|e| e.1.is_none());
        let mut is_spilled = IdVec::filled(false, function.values().len());
        let (mut spilled, mut transits) = (Vec::new(), Vec::new());
        for place in places().chain(in_slots.map(|(operand, _)| Place::Home(operand.value))) {
            match place {
                Place::Home(value) if !std::mem::replace(&mut is_spilled[value], true) => {
                    spilled.push(value)
                }
                Place::Transit(param) => transits.push(param),
                _ => {}
            }
        }
        transits.sort_unstable();
        transits.dedup();
        for param in transits {
            let slot = slots.fresh(cx, param);
            slots.transit.push((param, slot));
        }
        if spilled.is_empty() {
            return slots;
        }

        slots.home = IdVec::filled(None, function.values().len());
        if function.has_second_return() {
            for value in spilled {
                slots.home[value] = Some(slots.fresh(cx, value));
            }
            return slots;
        }
        let own;
        let ranges = match cx.known_live_ranges() {
            Some(ranges) => ranges,
            None => {
                own = LiveRanges::new(cx, |value| is_spilled[value]);
                &own
            }
        };
        let webs = if shares {
            join_webs(cx, record, ranges, &is_spilled)
        } else {
            Webs::new(ranges, is_spilled.len())
        };
        let mut roots: Vec<Value> =
            spilled.iter().copied().filter(|&v| webs.root(v) == v).collect();
        roots.sort_by_key(|&root| webs.ranges(root).first().map(|range| range.from));
        slots.pack(cx, &webs, &roots);
        for value in spilled {
            slots.home[value] = slots.home[webs.root(value)];
        }
        slots
    }

    /// The slot of `value`, if it is ever spilled.
    #[inline]
    pub(super) fn home(&self, value: Value) -> Option<Slot> {
        self.home.get(value.index()).copied().flatten()
    }

    #[inline]
    pub(super) fn locate(&self, place: Place) -> Location {
        let slot = match place {
            Place::Reg(reg) => return Location::Reg(reg),
            Place::Home(value) => self.home(value),
            Place::Nowhere => None,
            Place::Transit(param) => {
                let index = self.transit.binary_search_by_key(&param, |entry| entry.0);
                index.ok().map(|index| self.transit[index].1)
            }
        };
        Location::Slot(slot.expect("every place of the record has a slot"))
    }

    fn fresh(&mut self, cx: &Context<'_>, value: Value) -> Slot {
        let slot = Slot::new(self.count as usize);
        self.count += cx.machine().slots(cx.function().class(value));
        slot
    }

    /// Only values of one width share a slot, so two slots are equal or disjoint.
    fn pack(&mut self, cx: &Context<'_>, webs: &Webs<'_>, roots: &[Value]) {
        let mut pools: Vec<Pool> = Vec::new();
        for &root in roots {
            let width = cx.machine().slots(cx.function().class(root)) as usize;
            pools.resize_with(pools.len().max(width), Pool::default);
            let pool = &mut pools[width - 1];
            let ranges = webs.ranges(root);
            let index = pool.find(ranges).unwrap_or_else(|| {
                pool.slots.push((self.fresh(cx, root), Vec::new()));
                pool.slots.len() - 1
            });
            let (slot, taken) = &mut pool.slots[index];
            // Webs come in order of their starts, so what has ended can never collide again.
            let start = ranges.first().map(|range| range.from);
            taken.drain(..taken.partition_point(|range| Some(range.to) <= start));
            taken.extend_from_slice(ranges);
            taken.sort_by_key(|range| range.from);
            self.home[root] = Some(*slot);
        }
    }
}

/// The slots of one width, each with the ranges over which it is taken.
#[derive(Default)]
struct Pool {
    slots: Vec<(Slot, Vec<LiveRange>)>,
    next_probe: usize,
}

impl Pool {
    fn find(&mut self, ranges: &[LiveRange]) -> Option<usize> {
        for _ in 0..self.slots.len().min(MAX_PROBES) {
            let index = self.next_probe % self.slots.len();
            self.next_probe = index + 1;
            if !ranges.iter().any(|range| range.meets(&self.slots[index].1)) {
                return Some(index);
            }
        }
        None
    }
}

/// Joins arguments to parameters, those first whose passing would cost the most.
fn join_webs<'a>(
    cx: &Context<'_>,
    record: &Record,
    ranges: &'a LiveRanges,
    is_spilled: &IdVec<Value, bool>,
) -> Webs<'a> {
    let mut passes = Vec::new();
    for gap in &record.gaps {
        for transfer in record.transfers(gap) {
            if let Place::Home(param) = transfer.to
                && param != transfer.value
                && is_spilled[transfer.value]
            {
                let price = if let Place::Reg(_) = transfer.from { 1.0 } else { 5.0 };
                passes.push((gap.weight(cx) * price, param, transfer.value));
            }
        }
    }
    passes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut webs = Webs::new(ranges, is_spilled.len());
    for (_, param, arg) in passes {
        webs.join(param, arg);
    }
    webs
}
