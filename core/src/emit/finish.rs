//! From the record of a walk to an allocation.

use super::parallel::{Move, Site};
use super::record::{Gap, Place, Record};
use super::slots::Slots;
use super::stores::Stores;
use super::transit::Classes;
use super::{Refinements, RegisterFile, Sequencer};
use crate::allocation::{Action, Allocation, Edit, Location, Point};
use crate::analysis::Context;

/// The passes that follow the walk.
#[derive(Debug, Default)]
pub(crate) struct Finisher {
    slots: Slots,
    stores: Stores,
    pub(crate) sequencer: Sequencer,
}

impl Finisher {
    /// Packs slots, places stores and orders the parallel moves.
    pub(crate) fn run(
        &mut self,
        cx: &Context<'_>,
        record: &Record,
        classes: &Classes,
        file: &mut RegisterFile,
        refinements: Refinements,
    ) -> Allocation {
        let (function, Self { slots, stores, sequencer }) = (cx.function(), self);
        cx.phase("slots", || slots.assign(cx, record, classes, refinements.shares_slots));
        cx.phase("stores", || stores.place(cx, record, slots, refinements));
        let mut allocation = Allocation { slots: slots.count, ..Allocation::default() };
        allocation.commuted.clone_from(&record.commuted);
        allocation.commuted.sort_unstable();
        allocation.effort.evictions = record.evictions;
        allocation.operands = (function.all_operands().iter().zip(&record.operands))
            .map(|(operand, &reg)| match reg {
                Some(reg) if operand.part().is_none() => Location::Reg(reg),
                _ => match reg.and_then(|reg| cx.machine().part(reg, operand.part())) {
                    Some(reg) => Location::Reg(reg),
                    None => slots.locate(Place::Home(operand.value)),
                },
            })
            .collect();

        cx.phase("parallel moves", || {
            // At one point, what belongs to the edges comes first, and then the parameters' stores.
            let rank = |at: Point, is_entry: bool| 2 * at.order(function) + u64::from(!is_entry);
            let mut gaps: Vec<(u64, &Gap)> =
                record.gaps.iter().map(|gap| (rank(gap.at, gap.is_entry), gap)).collect();
            gaps.sort_unstable_by_key(|entry| entry.0);
            let mut definitions = stores.at_definitions.iter().peekable();
            let store = |&(at, value, reg)| Edit {
                at,
                action: Action::Move {
                    from: Location::Reg(reg),
                    to: slots.locate(Place::Home(value)),
                },
            };
            allocation.edits.reserve(
                record.transfers.len() + record.transfers.len() / 16 + stores.at_definitions.len(),
            );
            for (order, gap) in gaps {
                let precedes = |at: Point| rank(at, false) <= order;
                allocation.edits.extend(
                    std::iter::from_fn(|| definitions.next_if(|d| precedes(d.0))).map(store),
                );
                let mut has_remats = false;
                for transfer in record.transfers(gap) {
                    has_remats |= transfer.from == Place::Nowhere;
                    if !matches!(transfer.from, Place::Nowhere)
                        && !matches!(transfer.to, Place::Nowhere)
                        && !stores.is_redundant(transfer, slots)
                    {
                        let (from, to) = (slots.locate(transfer.from), slots.locate(transfer.to));
                        sequencer.add(Move { from, to, class: function.class(transfer.value) });
                    }
                }
                if sequencer.is_empty() && !has_remats {
                    continue;
                }
                let next_inst = match gap.at {
                    Point::Before(inst) | Point::After(inst) => inst,
                    Point::Edge(_) => function.first_inst(gap.block),
                };
                let mut site = Site {
                    function,
                    prices: cx.prices(),
                    at: gap.at,
                    weight: gap.weight(cx),
                    keeps_flags: function.keeps_flags(next_inst),
                    held: gap.held,
                    frame: slots.count,
                    file,
                    allocation: &mut allocation,
                };
                sequencer.run(&mut site);
                for transfer in record.transfers(gap) {
                    if let (Place::Nowhere, Place::Reg(to)) = (transfer.from, transfer.to) {
                        let action = Action::Remat { value: transfer.value, to };
                        allocation.edits.push(Edit { at: gap.at, action });
                    }
                }
            }
            allocation.edits.extend(definitions.map(store));
        });
        allocation
    }
}
