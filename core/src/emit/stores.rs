//! Where spilled values are stored.
//!
//! The walk asks for a store wherever a value leaves the registers and its slot does not hold it.
//! Those places cover every reload, and so does the definition alone. The cheaper cover is taken.

use super::Resident;
use super::record::{Place, Record, Transfer};
use super::slots::Slots;
use crate::allocation::{Location, Point};
use crate::analysis::Context;
use crate::index::{Id, IdVec};
use crate::ir::{Block, Value};
use crate::machine::Reg;

pub(super) struct Stores {
    /// The stores that follow their definitions directly.
    pub(super) at_definitions: Vec<(Point, Value, Reg)>,
    is_stored_at_definition: IdVec<Value, bool>,
}

impl Stores {
    pub(super) fn place<'a>(
        cx: &Context<'_>,
        record: &Record,
        slots: &Slots,
        may_sink: bool,
        entry: impl Fn(Block) -> &'a [Resident],
    ) -> Self {
        let function = cx.function();
        let mut stores =
            Self { at_definitions: Vec::new(), is_stored_at_definition: IdVec::default() };
        if slots.count == 0 {
            return stores;
        }
        let mut requested = IdVec::filled(None, function.values().len());
        for gap in &record.gaps {
            for transfer in record.transfers(gap).iter().filter(|t| !t.stored && is_store(t, slots))
            {
                *requested[transfer.value].get_or_insert(0.0f32) += gap.weight(cx) as f32;
            }
        }

        stores.is_stored_at_definition = IdVec::filled(false, requested.len());
        let is_concerned = |&block: &Block| {
            let results = function.block_operands(block).iter().filter(|operand| operand.is_def());
            results
                .map(|result| &result.value)
                .chain(function.params(block))
                .any(|&value| requested[value].is_some())
        };
        for block in function.blocks().filter(is_concerned) {
            // On a tie the definition wins, for it makes the least code.
            let weight = cx.frequency().block(block) as f32 * 0.999;
            let mut consider = |at: Point, value: Value, reg: Reg| {
                if requested[value].is_some_and(|later| weight <= later || !may_sink)
                    && cx.machine().spillable().contains(reg)
                {
                    stores.at_definitions.push((at, value, reg));
                    stores.is_stored_at_definition[value] = true;
                }
            };
            if !function.params(block).is_empty() {
                for resident in
                    entry(block).iter().filter(|r| !cx.liveness().is_live_in(block, r.value))
                {
                    consider(
                        Point::Before(function.first_inst(block)),
                        resident.value,
                        resident.reg,
                    );
                }
            }
            // Nothing can follow the terminator.
            for inst in function.block_insts(block).take(function.block_insts(block).len() - 1) {
                let regs = &record.operands[function.operand_span(inst)];
                for (result, reg) in
                    function.operands(inst).iter().zip(regs).filter(|e| e.0.is_def())
                {
                    if let Some(reg) = *reg {
                        consider(Point::After(inst), result.value, reg);
                    }
                }
            }
        }
        stores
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
    matches!((transfer.from, transfer.to), (Place::Reg(_), Place::Home(_)))
        && slots.home(transfer.value).map(Location::Slot) == Some(slots.locate(transfer.to))
}
