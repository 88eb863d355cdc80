//! The eviction policy `exec`: another program, which answers each decision with an index.

use regcolor_coloring::policy::{Decision, EvictionPolicy};
use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::Context;
use regcolor_core::block::AllocError;

use super::Program;
use super::lines::{self, Form};

pub(super) struct Exec(pub(super) Program);

impl EvictionPolicy for Exec {
    fn choose(&mut self, decision: &Decision<'_>) -> Result<usize, AllocError> {
        let answer =
            self.0.ask(lines::decision(decision, Form::Named), |line| lines::index(line, decision));
        answer.map_err(AllocError::GaveUp)
    }

    fn finish(&mut self, cx: &Context<'_>, done: Option<&Allocation>) -> Result<(), AllocError> {
        if done.is_none() && !self.0.is_running() {
            return Ok(());
        }
        let line = lines::end(cx.function().name(), lines::score(cx, done));
        self.0.tell(line).map_err(AllocError::GaveUp)
    }
}
