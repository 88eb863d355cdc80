//! Real programs through stock LLVM: reading C, IR and MIR, and compiling with any strategy.
//! `docs/llvm.md` describes the commands.

mod compile;
mod mir;
mod read;

pub use crate::hosts::{Cache, Program, Run};
pub use compile::{Allocated, Compiler};
pub use read::{holds_graphs, to_mir};
pub(crate) use read::{is_own_machine, language, records};
pub use regcolor_llvm::{Llvm, OwnAllocator, Target, ToolError};

use regcolor_coloring::Registry;

use crate::hosts::tool_error;
use crate::results::Results;
use crate::{Observer, Setting, SweepError};

impl Run {
    /// A run of `strategies` in LLVM, on riscv64 and x86-64. Unless they name one of LLVM's
    /// allocators, all four join in.
    pub fn new(strategies: &[String]) -> Self {
        let named: Vec<_> = strategies.iter().filter_map(|it| OwnAllocator::find(it)).collect();
        let is_run = |it: &&OwnAllocator| {
            **it == OwnAllocator::GREEDY || named.is_empty() || named.contains(it)
        };
        let own = OwnAllocator::ALL.iter().filter(is_run).map(|it| it.name().into());
        let ours = strategies.iter().filter(|it| OwnAllocator::find(it).is_none()).cloned();
        Self::of(own.chain(ours).collect(), Target::ALL.into())
    }

    /// Runs `programs` through LLVM's MIR. Gives a row for each program, target and strategy, and
    /// a failure costs only its own rows.
    pub fn run(
        &self,
        registry: &Registry,
        llvm: &Llvm,
        cache: &Cache,
        programs: &[Program],
        observer: &dyn Observer,
    ) -> Result<Results, SweepError> {
        for spec in &self.strategies {
            Compiler::new(registry, spec, &Setting::default())?;
        }
        self.in_host(&mir::MirHost { registry, llvm, cache }, registry, programs, observer)
    }
}
