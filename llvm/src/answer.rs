//! An allocation as the plugin takes it: one line of JSON, which `lab/hosts/llvm/connection.h` reads.
//!
//! A location is a register's number, or -1 - N for slot N. An edit also names the value that it
//! moves, so that the plugin can move no more than that value's own width.

use regcolor_core::allocation::{Action, Allocation, Edit, Location, Point};
use regcolor_core::analysis::LiveLocations;
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::{Inst, Value};
use serde::Serialize;

use crate::Described;

#[derive(Serialize)]
struct Answer {
    operands: Vec<i64>,
    /// Each one's kind of point (0 before, 1 after, 2 on an edge), the number of its instruction or
    /// edge, its value, its source (none for a recomputation) and its target.
    edits: Vec<(u8, usize, usize, Option<i64>, i64)>,
    commuted: Vec<usize>,
    /// From the start of an instruction on, a watched value is in this location, or in none. At
    /// the start of each block, no value has a location until one is listed.
    sightings: Vec<(usize, usize, Option<i64>)>,
}

impl Described {
    /// The line that gives the plugin `allocation`, which the checker must have accepted.
    pub fn answer(&self, allocation: &Allocation) -> String {
        let locations = LiveLocations::new(&self.function, allocation);
        let mut widest: Vec<Option<Value>> = vec![None; allocation.edits.len()];
        locations.at_edits(|number, value| {
            if widest[number].is_none_or(|other| self.sizes[other] < self.sizes[value]) {
                widest[number] = Some(value);
            }
        });
        // An edit whose result nothing needs is left out.
        let mut edits: Vec<(Edit, Value)> = allocation
            .edits
            .iter()
            .zip(widest)
            .filter_map(|(&edit, value)| Some((edit, value?)))
            .collect();
        edits.sort_by_key(|(edit, _)| edit.at.order(&self.function));

        let answer = Answer {
            operands: allocation.operands.iter().copied().map(code).collect(),
            edits: edits.into_iter().map(encode).collect(),
            commuted: allocation.commuted.iter().map(|inst| inst.index()).collect(),
            sightings: if self.watched.is_empty() {
                Vec::new()
            } else {
                self.sightings(&locations)
            },
        };
        serde_json::to_string(&answer).expect("an answer is plain data")
    }

    /// The line that tells the plugin to end the compilation with this message.
    pub fn refusal(message: &str) -> String {
        serde_json::json!({ "error": message }).to_string()
    }

    fn sightings(&self, locations: &LiveLocations<'_>) -> Vec<(usize, usize, Option<i64>)> {
        let mut is_watched = IdVec::filled(false, self.sizes.len());
        for &value in &self.watched {
            is_watched[value] = true;
        }
        let mut sightings = Vec::new();
        for block in self.function.blocks() {
            // For each instruction from the last, each watched value with its first location.
            let mut states: Vec<(Inst, Vec<(Value, Location)>)> = Vec::new();
            locations.at_instructions(block, |inst, live| {
                let watched = live.iter().filter(|pair| is_watched[pair.1]);
                let mut state: Vec<_> =
                    watched.map(|&(location, value)| (value, location)).collect();
                state.sort_unstable();
                state.dedup_by_key(|pair| pair.0);
                states.push((inst, state));
            });
            let mut before: &[(Value, Location)] = &[];
            for (inst, now) in states.iter().rev() {
                let moved = now.iter().filter(|pair| before.binary_search(pair).is_err());
                sightings.extend(
                    moved.map(|&(value, at)| (inst.index(), value.index(), Some(code(at)))),
                );
                let gone = before
                    .iter()
                    .filter(|pair| now.binary_search_by_key(&pair.0, |it| it.0).is_err());
                sightings.extend(gone.map(|pair| (inst.index(), pair.0.index(), None)));
                before = now;
            }
        }
        sightings
    }
}

fn code(location: Location) -> i64 {
    match location {
        Location::Reg(reg) => reg.index() as i64,
        Location::Slot(slot) => -1 - slot.index() as i64,
    }
}

fn encode((edit, moved): (Edit, Value)) -> (u8, usize, usize, Option<i64>, i64) {
    let (kind, index) = match edit.at {
        Point::Before(inst) => (0, inst.index()),
        Point::After(inst) => (1, inst.index()),
        Point::Edge(edge) => (2, edge.index()),
    };
    match edit.action {
        Action::Move { from, to } => (kind, index, moved.index(), Some(code(from)), code(to)),
        Action::Remat { value, to } => (kind, index, value.index(), None, code(Location::Reg(to))),
        _ => unreachable!("the plugin's machines offer no swap, so the checker accepts none"),
    }
}
