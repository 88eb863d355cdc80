//! The passes that run before and after every planner.

use super::clean_up::CleanUp;
use super::emit::{self, Emitter};
use super::{Matrix, assignments, ties};
use crate::allocation::{Allocation, Effort};
use crate::analysis::Context;
use crate::block::{AllocError, Driver, Strategy, constants};

/// A register allocator that makes all its decisions in a [`Matrix`].
pub trait Planner: Send {
    /// Fills the empty `matrix`, so that every use that
    /// [needs a register](crate::analysis::Use::needs_register) has one. The function is in
    /// [normal form](crate::derive). Returns what it has counted, such as its rounds.
    fn plan(&mut self, cx: &Context<'_>, matrix: &mut Matrix<'_>) -> Result<Effort, AllocError>;

    /// Is told how each function ended. See [`Strategy::finish`].
    fn finish(
        &mut self,
        _cx: &Context<'_>,
        _allocation: Option<&Allocation>,
    ) -> Result<(), AllocError> {
        Ok(())
    }
}

/// A [`Planner`] with the shared passes, which make it a [`Strategy`].
pub struct Planned<P> {
    planner: P,
    clean_up: Option<CleanUp>,
    matrix: assignments::Buffers,
    emitter: emit::Buffers,
}

impl<P: Planner> Planned<P> {
    /// With `clean_up`, a pass over the finished matrix removes the loads that it can.
    pub fn new(planner: P, clean_up: bool) -> Self {
        let (matrix, emitter) = Default::default();
        Self { planner, clean_up: clean_up.then(CleanUp::default), matrix, emitter }
    }

    fn run(&mut self, cx: &Context<'_>, driver: &mut Driver) -> Result<(), AllocError> {
        let mut matrix = Matrix::reusing(cx, std::mem::take(&mut self.matrix));
        if driver.rematerializes() {
            matrix.constants = constants(cx.function());
        }
        *driver.effort() += self.planner.plan(cx, &mut matrix)?;
        if let Some(clean_up) = &mut self.clean_up {
            cx.phase("clean-up", || clean_up.run(&mut matrix));
        }
        let mut emitter = cx.phase("walk", || Emitter::new(&matrix, &mut self.emitter))?;
        driver.run(cx, &mut emitter)?;
        driver.effort().repairs += emitter.repairs;
        self.matrix = matrix.buffers;
        Ok(())
    }
}

impl<P: Planner> Strategy for Planned<P> {
    fn allocate(&mut self, cx: &Context<'_>, driver: &mut Driver) -> Result<(), AllocError> {
        // Live ranges depend on which input a result is tied to, so that is settled first.
        let commuted = if driver.commutes() { ties::to_commute(cx) } else { Vec::new() };
        if commuted.is_empty() {
            return self.run(cx, driver);
        }
        let function = cx.function().with_commuted(&commuted);
        self.run(&cx.for_same_flow(&function), driver)?;
        driver.note_commuted(commuted);
        Ok(())
    }

    fn finish(&mut self, cx: &Context<'_>, done: Option<&Allocation>) -> Result<(), AllocError> {
        self.planner.finish(cx, done)
    }
}
