//! What a walk over the blocks leaves behind: operands' registers, and transfers between places.

use std::ops::Range;

use crate::allocation::Point;
use crate::analysis::{Context, Decision};
use crate::index::IdVec;
use crate::ir::{Block, Function, Inst, Value};
use crate::machine::{Reg, RegSet};

/// A location, before slots have numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Reg(Reg),
    /// The slot of this value.
    Home(Value),
    /// The slot in which this parameter crosses edges that cannot be split.
    Transit(Value),
    /// No place: the value is computed again.
    Nowhere,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    /// The value that is read.
    pub(crate) value: Value,
    pub(crate) from: Place,
    pub(crate) to: Place,
    /// Whether the slot of `value` holds it already.
    pub(crate) stored: bool,
}

/// Transfers that happen at once.
#[derive(Clone, Debug)]
pub(crate) struct Gap {
    pub(crate) at: Point,
    /// The block that `at` is in or leads to.
    pub(crate) block: Block,
    /// Whether it belongs to the edges into `block`, and so precedes all else at its point.
    pub(crate) is_entry: bool,
    /// The registers that hold something afterwards.
    pub(crate) held: RegSet,
    transfers: Range<u32>,
}

impl Gap {
    pub(crate) fn weight(&self, cx: &Context<'_>) -> f64 {
        match self.at {
            Point::Edge(edge) => cx.frequency().edge(edge),
            Point::Before(_) | Point::After(_) => cx.frequency().block(self.block),
        }
    }
}

/// A result just after its instruction, or a parameter at the start of its block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition {
    pub(crate) block: Block,
    pub(crate) inst: Option<Inst>,
    pub(crate) reg: Reg,
}

#[derive(Debug, Default)]
pub(crate) struct Record {
    /// For each operand, the register of its whole value, or `None` for its slot.
    pub(crate) operands: Vec<Option<Reg>>,
    /// The values of the operands that are in slots.
    pub(crate) in_slots: Vec<Value>,
    /// Where each value is defined, if that is in a register.
    pub(crate) definitions: IdVec<Value, Option<Definition>>,
    pub(crate) gaps: Vec<Gap>,
    pub(crate) transfers: Vec<Transfer>,
    pub(crate) commuted: Vec<Inst>,
    pub(crate) evictions: u64,
}

impl Record {
    pub(crate) fn reset(&mut self, function: &Function) {
        self.operands.clear();
        self.operands.resize(function.all_operands().len(), None);
        self.in_slots.clear();
        self.definitions.reset(None, function.values().len());
        self.gaps.clear();
        self.commuted.clear();
        self.transfers.clear();
        self.evictions = 0;
    }

    /// Adds a transfer to the open gap, unless it moves nothing.
    #[inline]
    pub(crate) fn transfer(&mut self, value: Value, from: Place, to: Place, stored: bool) {
        if from != to {
            self.transfers.push(Transfer { value, from, to, stored });
        }
    }

    /// Whether there are transfers since the last gap.
    #[inline]
    pub(crate) fn has_open_gap(&self) -> bool {
        self.gaps.last().map_or(0, |gap| gap.transfers.end as usize) < self.transfers.len()
    }

    /// Makes a gap of the transfers since the last one.
    #[inline]
    pub(crate) fn close_gap(
        &mut self,
        cx: &Context<'_>,
        at: Point,
        block: Block,
        is_entry: bool,
        held: RegSet,
    ) {
        let transfers =
            self.gaps.last().map_or(0, |gap| gap.transfers.end)..self.transfers.len() as u32;
        for &Transfer { value, from, to, .. } in
            if cx.has_sink() { &self.transfers[transfers.start as usize..] } else { &[] }
        {
            match (from, to) {
                (Place::Reg(from), Place::Reg(to)) => {
                    cx.decide(|| Decision::Copy { at, value, from, to })
                }
                (_, Place::Reg(reg)) => cx.decide(|| Decision::Reload { at, value, reg }),
                _ => {}
            }
        }
        if !transfers.is_empty() {
            self.gaps.push(Gap { at, block, is_entry, held, transfers });
        }
    }

    /// Notes that the live `value` leaves `reg` for its slot, and asks for a store if needed.
    #[inline]
    pub(crate) fn evict(
        &mut self,
        cx: &Context<'_>,
        at: Point,
        value: Value,
        reg: Reg,
        stored: bool,
    ) {
        cx.decide(|| Decision::Evict { at, value, reg });
        self.evictions += 1;
        if !stored {
            self.transfer(value, Place::Reg(reg), Place::Home(value), false);
        }
    }

    #[inline]
    pub(crate) fn transfers(&self, gap: &Gap) -> &[Transfer] {
        &self.transfers[gap.transfers.start as usize..gap.transfers.end as usize]
    }
}
