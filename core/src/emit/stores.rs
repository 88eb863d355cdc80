//! Where spilled values are stored.
//!
//! The walk asks for a store wherever a value leaves the registers and its slot does not hold it.
//! Those places cover every reload, and so does the definition alone. The cheaper cover is taken.

use super::record::{Definition, Place, Record, Transfer};
use super::slots::Slots;
use super::{Refinements, edge_weight, weight};
use crate::allocation::{Location, Point};
use crate::analysis::Context;
use crate::index::{Id, IdVec};
use crate::ir::Value;
use crate::machine::Reg;

#[derive(Debug, Default)]
pub(super) struct Stores {
    /// The stores that follow their definitions directly, in the order of the text.
    pub(super) at_definitions: Vec<(Point, Value, Reg)>,
    is_stored_at_definition: IdVec<Value, bool>,
    /// How often the stores that the walk asks for would run, for each value that has any.
    requested: IdVec<Value, Option<f32>>,
}

impl Stores {
    pub(super) fn place(
        &mut self,
        cx: &Context<'_>,
        record: &Record,
        slots: &Slots,
        refinements: Refinements,
    ) {
        let function = cx.function();
        self.at_definitions.clear();
        if slots.count == 0 {
            return self.is_stored_at_definition.clear();
        }
        let weigh =
            |frequency| if refinements.weighs_size { weight(frequency) } else { frequency as f32 };
        self.requested.reset(None, function.values().len());
        for gap in &record.gaps {
            for transfer in record.transfers(gap).iter().filter(|t| !t.stored && is_store(t, slots))
            {
                *self.requested[transfer.value].get_or_insert(0.0) += match gap.at {
                    Point::Edge(edge) if refinements.weighs_size => edge_weight(cx, edge),
                    _ => weigh(gap.weight(cx)),
                };
            }
        }

        for &value in &record.always_stored {
            self.requested[value] = Some(f32::INFINITY);
        }

        self.is_stored_at_definition.reset(false, function.values().len());
        for &value in &slots.spilled {
            let (Some(later), Some(definition @ Definition { block, inst, reg })) =
                (self.requested[value], record.definitions[value])
            else {
                continue;
            };
            // On a tie the definition wins, for it makes the least code.
            let is_cheaper = weigh(cx.frequency().block(block)) * 0.999 <= later;
            if (is_cheaper || !refinements.sinks_stores) && definition.can_be_stored(function) {
                let at = inst.map_or(Point::Before(function.first_inst(block)), Point::After);
                self.at_definitions.push((at, value, reg));
                self.is_stored_at_definition[value] = true;
            }
        }
        self.at_definitions.sort_unstable_by_key(|&(at, _, reg)| (at.order(function), reg));
    }

    /// Whether `transfer` would store a value to a slot that holds it already.
    #[inline]
    pub(super) fn is_redundant(&self, transfer: &Transfer, slots: &Slots) -> bool {
        let at_definition =
            || self.is_stored_at_definition.get(transfer.value.index()) == Some(&true);
        is_store(transfer, slots) && (transfer.stored || at_definition())
    }
}

/// Whether `transfer` stores a value to its own slot, which a parameter may share.
#[inline]
fn is_store(transfer: &Transfer, slots: &Slots) -> bool {
    matches!((transfer.from, transfer.to), (Place::Reg(_), Place::Home(_) | Place::Transit(_)))
        && slots.home(transfer.value).map(Location::Slot) == Some(slots.locate(transfer.to))
}
