//! Slots for the values that a walk has spilled.
//!
//! Values that a parameter joins share a slot where they are never live at once, so that passing
//! them costs nothing. The resulting webs are then packed into slots by first fit.

use rustc_hash::FxHashMap;

use super::record::{Place, Record};
use super::transit::{Classes, Transit};
use crate::allocation::{Location, Slot};
use crate::analysis::{Context, LiveRange, LiveRanges, Webs};
use crate::index::{Id, IdVec};
use crate::ir::Value;

/// How many slots a web tries before it gets a new one. This keeps packing linear.
const MAX_PROBES: usize = 128;

#[derive(Debug, Default)]
pub(super) struct Slots {
    home: IdVec<Value, Option<Slot>>,
    /// The transit slot of each parameter that has one.
    transit: FxHashMap<Value, Slot>,
    pub(super) count: u32,
    /// The values that need a slot.
    pub(super) spilled: Vec<Value>,
    is_spilled: IdVec<Value, bool>,
    /// The ranges of those values, unless the context has those of all.
    ranges: Option<LiveRanges>,
}

impl Slots {
    pub(super) fn assign(
        &mut self,
        cx: &Context<'_>,
        record: &Record,
        classes: &Classes,
        shares: bool,
    ) {
        self.count = 0;
        self.find_spilled(cx, record);
        self.transit.clear();
        let transits = match cx.function().has_unsplittable_edges() {
            true => Transit::all(record, classes),
            false => Vec::new(),
        };
        for transit in &transits {
            let slot = self.fresh(cx, transit.leader);
            self.transit
                .extend(transit.params().chain([transit.leader]).map(|param| (param, slot)));
        }
        if self.spilled.is_empty() {
            return self.home.clear();
        }
        self.home.reset(None, self.is_spilled.len());
        if cx.function().has_second_return() {
            for index in 0..self.spilled.len() {
                self.home[self.spilled[index]] = Some(self.fresh(cx, self.spilled[index]));
            }
            return;
        }
        let mut own = self.ranges.take();
        let ranges = match cx.known_live_ranges() {
            Some(ranges) => ranges,
            None => {
                let old = own.take();
                &*own.insert(LiveRanges::reusing(cx, |value| self.is_spilled[value], old))
            }
        };
        let webs = if shares {
            join_webs(cx, record, ranges, &self.is_spilled, &transits)
        } else {
            Webs::new(ranges, self.is_spilled.len())
        };
        for transit in transits.iter().filter(|_| shares) {
            let root = transit.members().find(|&it| self.is_spilled[it]).map(|it| webs.root(it));
            if let Some(root) =
                root.filter(|&it| self.home[it].is_none() && transit.fits(cx, &webs, it))
            {
                self.home[root] = Some(self.transit[&transit.leader]);
            }
        }
        let is_open = |&value: &Value| webs.root(value) == value && self.home[value].is_none();
        let start = |root| (webs.ranges(root).first().map(|range| range.from), root);
        let mut roots: Vec<_> = self.spilled.iter().copied().filter(is_open).map(start).collect();
        roots.sort_unstable();
        self.pack(cx, &webs, roots.into_iter().map(|it| it.1));
        for &value in &self.spilled {
            self.home[value] = self.home[webs.root(value)];
        }
        self.ranges = own.filter(|_| !cx.function().is_large());
    }

    /// Lists the values that need slots.
    fn find_spilled(&mut self, cx: &Context<'_>, record: &Record) {
        self.is_spilled.reset(false, cx.function().values().len());
        self.spilled.clear();
        let mut note = |place| {
            if let Place::Home(value) = place
                && !std::mem::replace(&mut self.is_spilled[value], true)
            {
                self.spilled.push(value)
            }
        };
        for transfer in &record.transfers {
            note(transfer.from);
            note(transfer.to);
        }
        for &value in &record.in_slots {
            note(Place::Home(value));
        }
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
            Place::Transit(param) => self.transit.get(&param).copied(),
        };
        Location::Slot(slot.expect("every place of the record has a slot"))
    }

    fn fresh(&mut self, cx: &Context<'_>, value: Value) -> Slot {
        let slot = Slot::new(self.count as usize);
        self.count += cx.machine().slots(cx.function().class(value));
        slot
    }

    /// Only values of one width share a slot, so two slots are equal or disjoint.
    fn pack(&mut self, cx: &Context<'_>, webs: &Webs<'_>, roots: impl Iterator<Item = Value>) {
        let mut pools: Vec<Pool> = Vec::new();
        for root in roots {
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
            let is_in_order = taken.is_empty();
            taken.extend_from_slice(ranges);
            if !is_in_order {
                taken.sort_by_key(|range| range.from);
            }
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
    transits: &[Transit],
) -> Webs<'a> {
    let mut webs = Webs::new(ranges, is_spilled.len());
    // A class's parameters come before any argument, since one argument may supply two classes.
    for transit in transits {
        join_all(&mut webs, transit.params().filter(|&it| is_spilled[it]));
    }
    for transit in transits {
        join_all(&mut webs, transit.members().filter(|&it| is_spilled[it]));
    }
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
    for (_, param, arg) in passes {
        webs.join(param, arg);
    }
    webs
}

/// Joins each of `values` to the first, where their ranges allow it.
fn join_all(webs: &mut Webs<'_>, mut values: impl Iterator<Item = Value>) {
    let Some(first) = values.next() else { return };
    for value in values {
        webs.join(first, value);
    }
}
