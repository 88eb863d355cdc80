//! The repair pass under its name of release 0.1.

#![expect(deprecated, reason = "this is the deprecated item")]

use super::{
    AllocError, BlockAllocation, BlockAllocator, Driver, Plan, Preferences, Repair, Request,
};
use crate::analysis::Context;
use crate::ir::{Block, Value};
use crate::machine::Reg;

/// The block allocator that emits a [`Plan`], and repairs it where it must.
#[derive(Debug, Default)]
#[deprecated(
    since = "0.2.0",
    note = "use `matrix::Planner`, which refuses a wrong plan, or opt in to `Repair`"
)]
pub struct Replay(Repair);

impl Replay {
    /// See [`Repair::new`].
    pub fn new(clean_up: bool) -> Self {
        Self(Repair::new(clean_up))
    }

    /// See [`Repair::new_plan`].
    pub fn new_plan(&mut self, cx: &Context<'_>) -> &mut Plan {
        self.0.new_plan(cx)
    }

    /// See [`Repair::run`].
    pub fn run(&mut self, cx: &Context<'_>, driver: &mut Driver) -> Result<(), AllocError> {
        self.0.run(cx, driver)
    }
}

impl BlockAllocator for Replay {
    fn allocate_block(
        &mut self,
        block: Block,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError> {
        self.0.allocate_block(block, out)
    }
}

impl Preferences for Replay {
    fn distance(&self, value: Value) -> u32 {
        self.0.distance(value)
    }

    fn wish(&self, value: Value) -> Option<Reg> {
        self.0.wish(value)
    }

    fn choose(&self, request: &Request<'_>) -> Option<Reg> {
        self.0.choose(request)
    }

    fn relocate(&self, request: &Request<'_>) -> Option<Reg> {
        self.0.relocate(request)
    }
}
