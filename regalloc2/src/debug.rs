//! Where a debugger finds each labeled value.

use regalloc2 as ra;
use regalloc2::ProgPoint;
use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::LiveLocations;
use regcolor_core::index::{Id, Lists};
use regcolor_core::ir::{Inst, Value};

use crate::Converted;

/// A request for the locations of `value`, from one instruction up to but not including another.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Label {
    pub(crate) value: Value,
    pub(crate) from: Inst,
    pub(crate) to: Inst,
    pub(crate) label: u32,
}

impl Converted {
    /// For each label, disjoint ranges of instructions in order, each with the location that its
    /// value has when one of them begins.
    pub(crate) fn debug_locations(
        &self,
        allocation: &Allocation,
    ) -> Vec<(u32, ProgPoint, ProgPoint, ra::Allocation)> {
        if self.labels.is_empty() {
            return Vec::new();
        }
        let function = &self.function;
        let by_value = self.labels.iter().map(|&label| (label.value, label));
        let labels = Lists::group(function.values().len(), by_value);
        let locations = LiveLocations::new(function, allocation);

        let mut found = Vec::new();
        for block in function.blocks() {
            locations.at_instructions(block, |inst, live| {
                for &(location, value) in live {
                    let wanted = labels[value].iter().filter(|it| (it.from..it.to).contains(&inst));
                    found.extend(wanted.map(|it| (it.label, inst, location, value)));
                }
            });
        }
        found.sort_unstable();
        found.dedup_by_key(|&mut (label, inst, ..)| (label, inst));

        let mut ranges: Vec<(u32, ProgPoint, ProgPoint, ra::Allocation)> = Vec::new();
        for (label, inst, location, value) in found {
            let place = self.place(location, function.machine().slots(function.class(value)));
            let inst = ra::Inst::new(inst.index());
            let (from, to) = (ProgPoint::before(inst), ProgPoint::after(inst));
            match ranges.last_mut() {
                Some(last) if (last.0, last.2.next(), last.3) == (label, from, place) => {
                    last.2 = to
                }
                _ => ranges.push((label, from, to, place)),
            }
        }
        ranges
    }
}
