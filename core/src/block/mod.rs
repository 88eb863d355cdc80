//! The block interface, and the one driver that runs every strategy through it.
//!
//! A [`Strategy`] does the work that needs the whole function, and then hands a
//! [`BlockAllocator`] to the [`Driver`]. The block allocator decides as it goes, or emits a
//! [matrix](crate::matrix), or is the [`Repair`] of a [`Plan`]. The driver joins the blocks' boundaries, places stores and packs slots.

mod driver;
mod edges;
mod error;
mod recolor;
mod repair;
mod replay;
mod sink;
mod walk;

pub use driver::{Driven, Driver, in_normal_form};
pub use error::AllocError;
pub use repair::{Plan, Repair};
// Hidden here, since rustdoc omits a hidden struct's auto traits, which `semver-checks` compares.
#[doc(hidden)]
#[expect(deprecated, reason = "programs written against 0.1 use it")]
pub use replay::Replay;
pub use walk::BlockAllocation;

pub use crate::emit::{
    Cycles, Preferences, Refinements, RegisterFile, Request, Resident, constants,
};

use std::time::Duration;

use crate::allocation::Allocation;
use crate::analysis::Context;
use crate::ir::Block;

/// Anything that turns a function into an [`Allocation`]. [`Driven`] makes one of a [`Strategy`].
///
/// Each worker thread owns one instance, which may keep buffers from one function to the next.
pub trait Allocator: Send {
    /// Allocates the function of `cx`. The result has not been checked.
    fn allocate(&mut self, cx: &Context<'_>) -> Result<Allocation, AllocError>;

    /// For an allocator that converts its input to another form: how long the latest call took
    /// without that. Any other is timed from outside.
    fn own_time(&self) -> Option<Duration> {
        None
    }
}

/// A register allocator that works through the [`Driver`].
pub trait Strategy: Send {
    /// Does the work that needs the whole function (a graph, intervals, next uses), then hands a
    /// block allocator to [`Driver::run`]. The function is in [normal form](crate::derive).
    fn allocate(&mut self, cx: &Context<'_>, driver: &mut Driver) -> Result<(), AllocError>;

    /// Is told how each function ended: its allocation, not yet checked, or `None` after an error.
    /// `cx` has the function as the user gave it. An error here fails the function.
    fn finish(
        &mut self,
        _cx: &Context<'_>,
        _allocation: Option<&Allocation>,
    ) -> Result<(), AllocError> {
        Ok(())
    }
}

/// Allocates one block at a time.
pub trait BlockAllocator {
    /// Says what the registers hold on entry to `block`, and then steps through its instructions.
    /// `out` records each operand's place, the edits, and the contents on exit.
    fn allocate_block(
        &mut self,
        block: Block,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError>;
}
