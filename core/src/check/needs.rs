//! The checker's state: a set of needs, each saying "this value must be in that location here".

use smallvec::SmallVec;

use crate::allocation::{Location, Slot};
use crate::index::{Id, IdVec};
use crate::ir::{Function, Inst, Value};
use crate::machine::RegSet;

#[derive(Clone, Copy, Debug)]
pub(super) struct Need {
    pub(super) value: Value,
    pub(super) place: Place,
    pub(super) kind: Kind,
    /// The use that caused it, as an index into all operands.
    pub(super) reader: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    /// The value must also be in its pinned register at each instruction on the way.
    Pinned,
    /// The value must be there in case this call returns a second time.
    Resumed(Inst),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    At(Location),
    /// No location can meet the need. That is an error only if the value has a definition
    /// further up, for a variable may be undefined on some paths.
    Lost(Location, Loss),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Loss {
    Inst(Inst),
    Edit(u32),
}

type Bucket = SmallVec<[Need; 1]>;

/// Needs, indexed by location and counted by value.
pub(super) struct Needs<'a> {
    function: &'a Function,
    /// Bucket 0 holds the lost needs, and the others one location each.
    buckets: Vec<Bucket>,
    /// A superset of the buckets that are not empty.
    used: Vec<u32>,
    is_used: Vec<bool>,
    count: IdVec<Value, u32>,
    /// A superset of the registers that hold a need.
    regs: RegSet,
    widest: u32,
}

impl<'a> Needs<'a> {
    pub(super) fn new(function: &'a Function, slots: u32) -> Self {
        let machine = function.machine();
        let buckets = 1 + RegSet::CAPACITY + slots as usize;
        Self {
            function,
            buckets: vec![Bucket::new(); buckets],
            used: Vec::new(),
            is_used: vec![false; buckets],
            count: IdVec::filled(0, function.values().len()),
            regs: RegSet::EMPTY,
            widest: machine.classes().map(|class| machine.slots(class)).max().unwrap_or(1),
        }
    }

    pub(super) fn add(&mut self, need: Need) {
        let index = match need.place {
            Place::At(location) => {
                if let Some(reg) = location.reg() {
                    self.regs.insert(reg);
                }
                1 + location.number()
            }
            Place::Lost(..) => 0,
        };
        let bucket = &mut self.buckets[index];
        if bucket.iter().all(|other| (other.value, other.kind) != (need.value, need.kind)) {
            bucket.push(need);
            self.count[need.value] += 1;
            if !std::mem::replace(&mut self.is_used[index], true) {
                self.used.push(index as u32);
            }
        }
    }

    /// Removes and returns the needs at exactly `location`.
    pub(super) fn take(&mut self, location: Location) -> Bucket {
        if let Some(reg) = location.reg() {
            self.regs.remove(reg);
        }
        let bucket = std::mem::take(&mut self.buckets[1 + location.number()]);
        for need in bucket.iter() {
            self.count[need.value] -= 1;
        }
        bucket
    }

    /// Removes and returns the needs for which `test` holds.
    pub(super) fn take_if(&mut self, test: impl Fn(&Need) -> bool) -> Bucket {
        let mut taken = Bucket::new();
        for &index in &self.used {
            self.buckets[index as usize].retain(|need| {
                let goes = test(need);
                taken.extend(goes.then_some(*need));
                !goes
            });
        }
        for need in taken.iter() {
            self.count[need.value] -= 1;
        }
        taken
    }

    /// Removes and returns the needs for `value`.
    pub(super) fn take_value(&mut self, value: Value) -> Bucket {
        if self.count[value] == 0 { Bucket::new() } else { self.take_if(|n| n.value == value) }
    }

    /// Moves every need to the end of `out`.
    pub(super) fn drain_into(&mut self, out: &mut Vec<Need>) {
        for index in self.used.drain(..) {
            self.is_used[index as usize] = false;
            let bucket = &mut self.buckets[index as usize];
            for need in bucket.iter() {
                self.count[need.value] -= 1;
            }
            out.extend_from_slice(bucket);
            bucket.clear();
        }
        self.regs = RegSet::EMPTY;
    }

    pub(super) fn lose(&mut self, need: Need, loss: Loss) {
        let (Place::At(location) | Place::Lost(location, _)) = need.place;
        self.add(Need { place: Place::Lost(location, loss), ..need });
    }

    /// Loses the needs in exactly these registers.
    pub(super) fn destroy(&mut self, regs: RegSet, loss: Loss) {
        for reg in regs & self.regs {
            for need in self.take(Location::Reg(reg)) {
                self.lose(need, loss);
            }
        }
    }

    /// Loses the needs that a write to `location` overlaps. It covers `width` slots if a slot.
    pub(super) fn overwrite(&mut self, location: Location, width: u32, loss: Loss) {
        let machine = self.function.machine();
        let start = match location {
            Location::Reg(reg) => return self.destroy(machine.aliases(reg), loss),
            Location::Slot(slot) => slot.index(),
        };
        for slot in (start + 1).saturating_sub(self.widest as usize)..start + width as usize {
            for need in self.take(Location::Slot(Slot::new(slot))) {
                let end = slot + machine.slots(self.function.class(need.value)) as usize;
                if end > start { self.lose(need, loss) } else { self.add(need) }
            }
        }
    }
}
