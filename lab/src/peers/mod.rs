//! The peers: Cranelift's two allocators, from regalloc2 0.15.4.
//!
//! Each reuses its buffers from one function to the next, as Cranelift has it do. Converting the
//! function and the result is not counted in its time.

mod adapter;
mod registers;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use regalloc2::{Algorithm, Ctx, RegAllocError, RegallocOptions};
use regcolor_coloring::Registry;
use regcolor_core::allocation::{Allocation, Edit, Point};
use regcolor_core::analysis::Context;
use regcolor_core::block::{AllocError, Allocator, in_normal_form};

use adapter::Adapter;

pub(crate) fn register(registry: &mut Registry) {
    registry.add_strategy("ion", "peer: Cranelift's backtracking allocator", |_| {
        Ok(Peer::new(Algorithm::Ion))
    });
    registry.add_strategy("fastalloc", "peer: Cranelift's single-pass allocator", |_| {
        Ok(Peer::new(Algorithm::Fastalloc))
    });
}

thread_local! {
    /// regalloc2's buffers cannot move between threads. Each algorithm has its own.
    static BUFFERS: RefCell<[Option<Ctx>; 2]> = const { RefCell::new([None, None]) };
}

pub(crate) struct Peer {
    algorithm: Algorithm,
    own_time: Duration,
}

impl Peer {
    pub(crate) fn new(algorithm: Algorithm) -> Self {
        Self { algorithm, own_time: Duration::ZERO }
    }
}

impl Allocator for Peer {
    fn allocate(&mut self, cx: &Context<'_>) -> Result<Allocation, AllocError> {
        // Lowering counts as conversion, so no sink hears of it.
        in_normal_form(&Context::new(cx.function()), |cx| {
            let adapter =
                Adapter::new(cx.function()).map_err(|what| AllocError::Unsupported(what.into()))?;
            let options =
                RegallocOptions { algorithm: self.algorithm, ..RegallocOptions::default() };
            // After a panic the buffers are not put back.
            let index = self.algorithm as usize;
            let mut buffers = BUFFERS.with_borrow_mut(|all| all[index].take()).unwrap_or_default();
            let start = Instant::now();
            let run = || {
                regalloc2::run_with_ctx(&adapter, adapter.environment(), &options, &mut buffers)
                    .map(drop)
            };
            let result = crate::count::span(|| crate::trial::quietly(run));
            self.own_time = start.elapsed();
            result.map_err(unsupported_or_crash)?.map_err(|error| match error {
                // The function is valid, so its operands fit. `fastalloc` places them one at a time.
                RegAllocError::TooManyLiveRegs
                    if matches!(self.algorithm, Algorithm::Fastalloc) =>
                {
                    AllocError::Unsupported(
                        "one instruction's constraints, and says `TooManyLiveRegs`".into(),
                    )
                }
                _ => AllocError::GaveUp(error.to_string()),
            })?;
            let allocation = adapter.allocation(&buffers.output);
            BUFFERS.with_borrow_mut(|all| all[index] = Some(buffers));
            let follows_terminator = |edit: &Edit| matches!(edit.at, Point::After(inst) if cx.function().is_terminator(inst));
            match allocation? {
                it if it.edits.iter().any(follows_terminator) => Err(AllocError::Unsupported(
                    "a terminator's result that must then be moved".into(),
                )),
                allocation => Ok(allocation),
            }
        })
    }

    fn own_time(&self) -> Option<Duration> {
        Some(self.own_time)
    }
}

/// regalloc2 says by a panic that it lacks a feature. Any other panic goes on as a crash.
fn unsupported_or_crash(panic: String) -> AllocError {
    let signs = ["does not support", "not supported", "not yet supported", "not yet implemented"];
    let message = panic.rsplit_once(" (").map_or(&*panic, |split| split.0);
    match signs.iter().find(|sign| message.contains(*sign)) {
        Some(_) => AllocError::Unsupported(format!("this function, and says: {message}")),
        None => std::panic::resume_unwind(Box::new(panic)),
    }
}
