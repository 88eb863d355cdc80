//! Real programs through stock LLVM: reading C, C++, IR and MIR, and compiling with any strategy,
//! through the [`Plugin`] or through MIR. `docs/llvm.md` describes the commands.

mod compile;
mod file;
mod link;
mod mir;
mod pipeline;
mod plugin;
mod profile;
mod read;
mod server;

pub use crate::hosts::{Cache, Program, Run};
pub use compile::{Allocated, Compiler};
pub use file::{Emit, is_from_rustc};
pub use plugin::Plugin;
pub use read::{holds_graphs, to_mir};
pub(crate) use read::{is_own_machine, language, records};
pub use regcolor_llvm::{Llvm, OwnAllocator, Target, ToolError};
pub use server::{Served, Stock};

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
        self.check_specs(registry)?;
        let host = mir::MirHost { registry, llvm, cache, profiles: profile::Profiles::new(self) };
        self.in_host(&host, registry, programs, observer)
    }

    /// The same in stock clang's own pipeline, where `llvm-greedy` is the unchanged compiler.
    pub fn run_with_plugin(
        &self,
        registry: &Registry,
        plugin: &Plugin,
        cache: &Cache,
        programs: &[Program],
        observer: &dyn Observer,
    ) -> Result<Results, SweepError> {
        self.check_specs(registry)?;
        let (profiles, verifies) = (profile::Profiles::new(self), self.verify);
        let host = pipeline::PluginHost { registry, plugin, cache, profiles, verifies };
        let mut results = self.in_host(&host, registry, programs, observer)?;
        results.settings.llvm = Some(plugin.llvm().version());
        Ok(results)
    }

    fn check_specs(&self, registry: &Registry) -> Result<(), SweepError> {
        for spec in &self.strategies {
            compile::check_spec(registry, spec, &Setting::default())?;
        }
        Ok(())
    }
}

/// Refuses clang's arguments if they leave code generation to the linker, which has no plugin.
///
/// ```
/// use regcolor_lab::llvm::refuse_lto;
///
/// assert!(refuse_lto(&["-flto=thin".into()]).is_err());
/// assert!(refuse_lto(&["-flto".into(), "-fno-lto".into()]).is_ok());
/// ```
pub fn refuse_lto(args: &[String]) -> Result<(), &'static str> {
    /// How deeply response files may name others.
    const MAX_DEPTH: usize = 8;
    fn last_choice(args: &[String], depth: usize) -> Option<bool> {
        args.iter().rev().find_map(|arg| {
            match arg.strip_prefix('@').filter(|_| depth < MAX_DEPTH) {
                Some(file) => {
                    last_choice(&shlex::split(&std::fs::read_to_string(file).ok()?)?, depth + 1)
                }
                None if arg == "-flto" || arg.starts_with("-flto=") => Some(true),
                None => (arg == "-fno-lto").then_some(false),
            }
        })
    }
    match last_choice(args, 0) {
        Some(true) => Err(
            "with `-flto` the linker would allocate registers without regcolor; build with `-fno-lto`",
        ),
        _ => Ok(()),
    }
}
