//! The analyses of one function. Their buffers go on to the thread's next function.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Deref;

use super::{
    Dominators, Frequency, LiveRanges, Liveness, Loops, NextUses, Order, Pressure, Reservation,
    Uses,
};
use crate::ir::Function;

/// An analysis that is computed on first use, and is given the one of an earlier function.
pub(super) struct Lazy<T> {
    pub(super) known: OnceCell<T>,
    earlier: Cell<Option<T>>,
}

impl<T> Lazy<T> {
    #[inline]
    pub(super) fn get(&self, compute: impl FnOnce(Option<T>) -> T) -> &T {
        self.known.get_or_init(|| compute(self.take_earlier()))
    }

    pub(super) fn take_earlier(&self) -> Option<T> {
        self.earlier.take()
    }

    /// Takes over the result of `other`, if it has one.
    pub(super) fn copy(&self, other: &Self)
    where
        T: Clone,
    {
        if let Some(known) = other.known.get() {
            self.known.get_or_init(|| known.clone());
        }
    }

    fn forget(&mut self) {
        if let Some(known) = self.known.take() {
            *self.earlier.get_mut() = Some(known);
        }
    }
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self { known: OnceCell::new(), earlier: Cell::new(None) }
    }
}

#[derive(Default)]
pub(super) struct Analyses {
    pub(super) order: Lazy<Order>,
    pub(super) dominators: Lazy<Dominators>,
    pub(super) loops: Lazy<Loops>,
    pub(super) frequency: Lazy<Frequency>,
    pub(super) liveness: Lazy<Liveness>,
    pub(super) pressure: Lazy<Pressure>,
    pub(super) loop_pressure: Lazy<Pressure>,
    pub(super) next_uses: Lazy<NextUses>,
    pub(super) ranges: Lazy<LiveRanges>,
    pub(super) reservations: Lazy<Vec<Reservation>>,
    pub(super) uses: Lazy<Uses>,
}

thread_local! {
    /// Analyses that know nothing, and only have buffers.
    static SPARE: RefCell<Vec<Analyses>> = const { RefCell::new(Vec::new()) };
}

/// [`Analyses`] that are on loan from the thread.
pub(super) struct Facts {
    analyses: Analyses,
    is_small: bool,
}

impl Facts {
    pub(super) fn new(function: &Function) -> Self {
        let is_small = !function.is_large();
        let spare = SPARE.try_with(|spare| spare.borrow_mut().pop_if(|_| is_small));
        Self { analyses: spare.ok().flatten().unwrap_or_default(), is_small }
    }
}

impl Deref for Facts {
    type Target = Analyses;

    #[inline]
    fn deref(&self) -> &Analyses {
        &self.analyses
    }
}

impl Drop for Facts {
    fn drop(&mut self) {
        let mut analyses = std::mem::take(&mut self.analyses);
        let Analyses {
            order,
            dominators,
            loops,
            frequency,
            liveness,
            pressure,
            loop_pressure,
            next_uses,
            ranges,
            reservations,
            uses,
        } = &mut analyses;
        order.forget();
        dominators.forget();
        loops.forget();
        frequency.forget();
        liveness.forget();
        pressure.forget();
        loop_pressure.forget();
        next_uses.forget();
        ranges.forget();
        reservations.forget();
        uses.forget();
        // A function and the two that are derived from it are the most that are in use at once.
        let keep = |spare: &mut Vec<_>| spare.extend((spare.len() < 3).then_some(analyses));
        if self.is_small {
            // This fails only when the thread is ending.
            _ = SPARE.try_with(|spare| keep(&mut spare.borrow_mut()));
        }
    }
}
