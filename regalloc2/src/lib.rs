//! Any strategy behind the interface of regalloc2 0.15.4.
//!
//! An [`Adapter`] takes what `regalloc2::run` takes and returns what it returns. `docs/wasmtime.md`
//! shows how to put one inside Cranelift.
//!
//! ```
//! use regalloc2::{Function, MachineEnv, Output};
//! use regcolor_coloring::Registry;
//! use regcolor_regalloc2::Adapter;
//!
//! fn allocate(function: &impl Function, env: &MachineEnv) -> Result<Output, Box<dyn std::error::Error>> {
//!     let mut adapter = Adapter::new(Registry::standard().allocator("chordal-scan")?);
//!     Ok(adapter.run(function, env)?)
//! }
//! ```

mod convert;
mod debug;
mod error;
mod machines;
mod output;
mod shape;

pub use convert::{Converted, Converter};
pub use error::Error;

use std::panic::{AssertUnwindSafe, catch_unwind};

use regalloc2::{Function, MachineEnv, Output};
use regcolor_core::analysis::Context;
use regcolor_core::block::Allocator;
use regcolor_core::validate::validate;

/// A patch for regalloc2 0.15.4, as a unified diff. It adds `regalloc2::HOOK`, through which a
/// program can replace the allocator that Cranelift calls.
pub const HOOK_PATCH: &str = include_str!("../hook.patch");

/// An allocator that takes regalloc2's input and gives its output.
///
/// Keep one for each thread: it reuses its buffers from one function to the next.
pub struct Adapter {
    allocator: Box<dyn Allocator>,
    converter: Converter,
    checks: bool,
}

impl Adapter {
    /// An adapter that validates each function and checks each allocation.
    pub fn new(allocator: Box<dyn Allocator>) -> Self {
        Self { allocator, converter: Converter::default(), checks: true }
    }

    /// The same adapter, trusting both the compiler and the allocator. A fault of either can then
    /// become wrong code.
    #[must_use]
    pub fn unchecked(self) -> Self {
        Self { checks: false, ..self }
    }

    /// Allocates `function` for the registers of `env`.
    pub fn run(
        &mut self,
        function: &(impl Function + ?Sized),
        env: &MachineEnv,
    ) -> Result<Output, Error> {
        let converted = self.converter.convert("", function, env)?;
        if self.checks {
            validate(converted.function())?;
        }
        let allocate = || self.allocator.allocate(&Context::new(converted.function()));
        let allocation = catch_unwind(AssertUnwindSafe(allocate)).map_err(Error::of_panic)??;
        match self.checks {
            true => converted.output(allocation),
            false => converted.unchecked_output(allocation),
        }
    }
}
