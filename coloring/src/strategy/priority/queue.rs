//! The queue of the live ranges that have no register yet.

use std::collections::BinaryHeap;

use regcolor_core::index::Id;

use super::ranges::{Range, RangeData};
use crate::policy::{Priority, Stage};

const INDEX_BITS: u32 = 30;
const INDEX_MASK: u64 = (1 << INDEX_BITS) - 1;

pub(super) struct Queue {
    priority: Box<dyn Priority>,
    /// From the top bit down: the tier, the priority, and the range's index, inverted.
    keys: BinaryHeap<u64>,
}

impl Queue {
    pub(super) fn new(priority: Box<dyn Priority>) -> Self {
        Self { priority, keys: BinaryHeap::new() }
    }

    pub(super) fn clear(&mut self) {
        self.keys.clear();
    }

    /// Minimal ranges come first, and ranges that wait to be split come last. The priority orders
    /// each of the three tiers, and the older range wins a tie.
    #[inline]
    pub(super) fn push(&mut self, range: Range, data: &RangeData) {
        let tier: u64 = match data.features.stage {
            Stage::Minimal => 2,
            _ => u64::from(!data.has_waited),
        };
        let bits = (self.priority.priority(&data.features) as f32).to_bits();
        // This maps floats to integers in the same order.
        let priority = if bits >> 31 == 0 { bits | 1 << 31 } else { !bits };
        let index = !(range.index() as u64) & INDEX_MASK;
        self.keys.push((tier << 32 | u64::from(priority)) << INDEX_BITS | index);
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<Range> {
        self.keys.pop().map(|key| Range::new((!key & INDEX_MASK) as usize))
    }
}
