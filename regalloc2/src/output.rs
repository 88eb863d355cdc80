//! Between our allocations and regalloc2's output.
//!
//! The two differ in three ways. An output has no edits on edges. It aligns a wide value's slots.
//! And it may name a wide value by its last slot.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use regalloc2 as ra;
use regalloc2::{InstPosition, Output, ProgPoint, SpillSlot};
use regcolor_core::allocation::{Action, Allocation, Edit, Location, Point, Slot};
use regcolor_core::check::check;
use regcolor_core::index::Id;
use regcolor_core::ir::{Function, Inst};

use crate::{Converted, Error};

impl Converted {
    /// regalloc2's output for `allocation`, if the checker accepts the allocation in that form.
    pub fn output(&self, allocation: Allocation) -> Result<Output, Error> {
        let allocation = self.reshape(allocation)?;
        check(&self.function, &allocation)?;
        self.encode(&allocation)
    }

    /// The same with no check. A wrong allocation becomes wrong code.
    pub fn unchecked_output(&self, allocation: Allocation) -> Result<Output, Error> {
        self.encode(&self.reshape(allocation)?)
    }

    /// The allocation that another allocator's `output` describes. It has not been checked.
    pub fn allocation(&self, output: &Output) -> Result<Allocation, Error> {
        if output.allocs.len() != self.operands.len() {
            return Err(Error::Untranslatable("the wrong number of operands"));
        }
        let mut allocation = Allocation::default();
        allocation.slots = output.num_spillslots as u32;
        for (&place, &index) in output.allocs.iter().zip(&self.operands) {
            let value = self.function.all_operands()[index as usize].value;
            let location =
                self.decode(place, self.function.machine().slots(self.function.class(value)))?;
            match allocation.operands.get(index as usize) {
                None => allocation.operands.push(location),
                Some(&earlier) if earlier == location => {}
                Some(_) => return Err(Error::Untranslatable("two places for one result")),
            }
        }
        for &(point, ra::Edit::Move { from, to }) in &output.edits {
            let inst = Inst::new(point.inst().0 as usize);
            let at = match point.pos() {
                InstPosition::Before => Point::Before(inst),
                InstPosition::After => Point::After(inst),
            };
            let reg = from.as_reg().or(to.as_reg()).and_then(|preg| self.target.reg(preg));
            let width = reg.map_or(1, |reg| width(&self.function, Location::Reg(reg)));
            let action =
                Action::Move { from: self.decode(from, width)?, to: self.decode(to, width)? };
            allocation.edits.push(Edit { at, action });
        }
        Ok(allocation)
    }

    /// The same allocation with aligned slots, and with its edits at instructions and in order.
    fn reshape(&self, mut allocation: Allocation) -> Result<Allocation, Error> {
        let function = &self.function;
        let exists = |edit: &Edit| match edit.at {
            Point::Before(inst) | Point::After(inst) => inst.index() < function.insts().len(),
            Point::Edge(edge) => {
                edge.index() < function.edges().len() && function.is_splittable(edge)
            }
        };
        let is_known = |location: Location| {
            location.reg().is_none_or(|reg| reg.index() < function.machine().regs().len())
        };
        let edited = allocation.edits.iter().flat_map(|edit| edit.action.locations());
        if allocation.operands.len() != function.all_operands().len() {
            return Err(Error::Untranslatable("the wrong number of operands"));
        } else if !allocation.edits.iter().all(exists) {
            return Err(Error::Untranslatable("an edit where none can be"));
        } else if !edited.chain(allocation.operands.iter().copied()).all(is_known) {
            return Err(Error::Untranslatable("a register that the machine lacks"));
        }
        allocation.edits.sort_by_key(|edit| {
            let (at, turn) = at_instruction(function, edit.at);
            (at.order(function), turn)
        });
        for edit in &mut allocation.edits {
            edit.at = at_instruction(function, edit.at).0;
        }
        align_slots(function, &mut allocation);
        Ok(allocation)
    }

    fn encode(&self, allocation: &Allocation) -> Result<Output, Error> {
        let function = &self.function;
        if allocation.slots as usize > SpillSlot::MAX {
            return Err(Error::Untranslatable("too many slots"));
        }
        let operand = |&index: &u32| {
            let class = function.class(function.all_operands()[index as usize].value);
            self.place(allocation.operands[index as usize], function.machine().slots(class))
        };
        let edit = |edit: &Edit| {
            let Action::Move { from, to } = edit.action else {
                return Err(Error::Untranslatable("an edit that is not a move"));
            };
            let point = match edit.at {
                Point::Before(inst) => ProgPoint::before(ra::Inst::new(inst.index())),
                Point::After(inst) => ProgPoint::after(ra::Inst::new(inst.index())),
                Point::Edge(_) => unreachable!("edits have been moved off the edges"),
            };
            let width = width(function, from).max(width(function, to));
            Ok((point, ra::Edit::Move { from: self.place(from, width), to: self.place(to, width) }))
        };
        Ok(Output {
            num_spillslots: allocation.slots as usize,
            edits: allocation.edits.iter().map(edit).collect::<Result<_, _>>()?,
            allocs: self.operands.iter().map(operand).collect(),
            inst_alloc_offsets: self.offsets.clone(),
            debug_locations: self.debug_locations(allocation),
            ..Output::default()
        })
    }

    /// regalloc2's name for `location`, where a value of `width` slots is.
    pub(crate) fn place(&self, location: Location, width: u32) -> ra::Allocation {
        match location {
            Location::Reg(reg) => ra::Allocation::reg(self.target.preg(reg)),
            Location::Slot(first) => {
                let index = (first.index() + self.slot_offset(width)).min(SpillSlot::MAX);
                ra::Allocation::stack(SpillSlot::new(index))
            }
        }
    }

    fn decode(&self, place: ra::Allocation, width: u32) -> Result<Location, Error> {
        let first =
            place.as_stack().and_then(|slot| slot.index().checked_sub(self.slot_offset(width)));
        let reg = place.as_reg().and_then(|preg| self.target.reg(preg));
        let location =
            reg.map(Location::Reg).or(first.map(|index| Location::Slot(Slot::new(index))));
        location.ok_or(Error::Untranslatable("a location that is not allocatable"))
    }

    /// From a value's first slot to the one that names it.
    fn slot_offset(&self, width: u32) -> usize {
        if self.names_last_slot { width as usize - 1 } else { 0 }
    }
}

/// When an edit runs, among those at one point.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    OfIncomingEdge,
    Own,
    OfOutgoingEdge,
}

/// An edge's edits go first in its target if nothing else leads there. Otherwise its source ends
/// in a plain jump, or the edge would not be splittable, and they go just before that jump.
fn at_instruction(function: &Function, at: Point) -> (Point, Turn) {
    let Point::Edge(edge) = at else { return (at, Turn::Own) };
    let target = function.target(edge);
    if function.edges_in(target).len() == 1 && target != function.entry() {
        (Point::Before(function.first_inst(target)), Turn::OfIncomingEdge)
    } else {
        (Point::Before(function.last_inst(function.source(edge))), Turn::OfOutgoingEdge)
    }
}

/// How many slots a store from `location` covers. A slot says nothing of that, and counts as one.
fn width(function: &Function, location: Location) -> u32 {
    let machine = function.machine();
    location.reg().and_then(|reg| machine.class_of(reg)).map_or(1, |class| machine.slots(class))
}

/// If a value of n slots is not at a multiple of n, lays the frame out again with the widest first.
/// A value is read back with the width that it was written with, so no two areas need to overlap.
fn align_slots(function: &Function, allocation: &mut Allocation) {
    let mut areas = BTreeMap::new();
    for_each_slot(function, allocation, |slot, width| {
        areas.insert((Reverse(width), *slot), *slot);
    });
    if areas.keys().all(|(Reverse(width), slot)| slot.index() % *width as usize == 0) {
        return;
    }
    allocation.slots = 0;
    for ((Reverse(width), _), new) in &mut areas {
        let start = allocation.slots.next_multiple_of(*width);
        *new = Slot::new(start as usize);
        allocation.slots = start + width;
    }
    for_each_slot(function, allocation, |slot, width| *slot = areas[&(Reverse(width), *slot)]);
}

/// Calls `visit` on each mention of a slot, with the width of what is there.
fn for_each_slot(
    function: &Function,
    allocation: &mut Allocation,
    mut visit: impl FnMut(&mut Slot, u32),
) {
    for (location, operand) in allocation.operands.iter_mut().zip(function.all_operands()) {
        if let Location::Slot(slot) = location {
            visit(slot, function.machine().slots(function.class(operand.value)));
        }
    }
    for edit in &mut allocation.edits {
        if let Action::Move { from: Location::Slot(slot), to: other }
        | Action::Move { from: other, to: Location::Slot(slot) } = &mut edit.action
        {
            visit(slot, width(function, *other));
        }
    }
}
