//! Real programs in Wasmtime, with any strategy in place of Cranelift's allocator.
//! `docs/wasmtime.md` describes the commands, and `lab/hosts/wasmtime` is the host's source.

mod build;
mod install;
mod module;
mod record;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use regcolor_coloring::Registry;
use regcolor_formats::InputError;
use regcolor_llvm::Target;

use crate::hosts::{Cache, Counter, Program, Run, tool_error};
use crate::results::Results;
use crate::{Observer, PEERS, SweepError};

/// Cranelift's default allocator, whose output the others must match.
const BASELINE: &str = PEERS[0];

/// The Wasmtime host: a small program around Wasmtime and a patched regalloc2.
#[derive(Clone, Debug)]
pub struct Wasmtime {
    program: PathBuf,
    cache: Cache,
}

impl Wasmtime {
    /// The targets that it compiles for. It runs programs only on this computer's own.
    pub const TARGETS: &[Target] = &[Target::X86_64, Target::Aarch64];

    /// The host in `cache`. The first time, cargo builds it there, which takes minutes.
    pub fn install(cache: &Cache, observer: &dyn Observer) -> Result<Self, InputError> {
        let program = install::install(cache, observer)
            .map_err(|error| tool_error("the Wasmtime host", &error))?;
        Ok(Self { program, cache: cache.clone() })
    }

    /// The file of the WebAssembly module of `program`, which clang makes if it is in C.
    pub fn module(&self, program: &Program) -> Result<PathBuf, InputError> {
        module::build(&self.cache, program).map_err(|error| tool_error(program.name(), &error))
    }

    /// The functions of `program` as Cranelift hands them to its allocator for `target`: a bundle
    /// of regalloc2's JSON, with a name for each function.
    pub fn capture(
        &self,
        program: &Program,
        target: Target,
        observer: &dyn Observer,
    ) -> Result<String, InputError> {
        let capture = || {
            let scratch = tempfile::tempdir()?;
            let module = module::build(&self.cache, program)?;
            self.record(&module, target, scratch.path(), observer)?.bundle()
        };
        capture().map_err(|error| tool_error(program.name(), &error))
    }
}

impl Run {
    /// A run of `strategies` in Wasmtime, on this computer's target. `ion` always joins in, and so
    /// does `fastalloc` unless they name `ion`.
    pub fn for_wasmtime(strategies: &[String]) -> Self {
        let is = |peer: &str, spec: &String| peer.eq_ignore_ascii_case(spec.trim());
        let is_named = |peer: &str| strategies.iter().any(|spec| is(peer, spec));
        let peers = PEERS.into_iter().filter(|peer| is_named(peer) || !is_named(BASELINE));
        let ours = strategies.iter().filter(|spec| !PEERS.iter().any(|peer| is(peer, spec)));
        Self::of(
            peers.map(Into::into).chain(ours.cloned()).collect(),
            Target::native().into_iter().collect(),
        )
    }

    /// Runs `programs` in Wasmtime, and first [builds the host](Wasmtime::install) if `cache` lacks
    /// it. Gives a row for each program and strategy, and a failure costs only its own rows.
    pub fn run_in_wasmtime(
        &self,
        registry: &Registry,
        cache: &Cache,
        programs: &[Program],
        observer: &dyn Observer,
    ) -> Result<Results, SweepError> {
        // Every refusal comes before the minutes that the host may take to build.
        for spec in &self.strategies {
            registry.allocator(spec)?;
        }
        self.check_row_names()?;
        let native = Target::native().filter(|target| Wasmtime::TARGETS.contains(target));
        let Some(target) = native.filter(|&native| self.targets == [native]) else {
            let cause = "Wasmtime runs programs only on this computer's own target, if that is x86-64 or aarch64";
            return Err(SweepError::Host(cause.into()));
        };
        Counter::version(target).map_err(|error| SweepError::Host(error.to_string()))?;
        let program = install::install(cache, observer).map_err(|error| {
            SweepError::Host(format!("cannot build the Wasmtime host: {error}"))
        })?;
        let wasmtime = Wasmtime { program, cache: cache.clone() };
        self.in_host(&build::WasmtimeHost { wasmtime, registry }, registry, programs, observer)
    }
}
