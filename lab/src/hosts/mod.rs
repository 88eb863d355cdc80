//! Real programs in real compilers, with any strategy in place of the compiler's own allocator.
//!
//! A *host* is such a compiler: [LLVM](crate::llvm) or [Wasmtime](crate::wasmtime). It only turns a
//! program into something that runs. Fetching, running, counting, timing and comparing outputs
//! are here, once for all hosts.

mod bench;
mod cache;
mod code;
mod count;
mod keep;
mod process;
mod program;
mod run;
mod sources;
mod timing;

pub use cache::Cache;
pub(crate) use cache::{files, once, short_hash};
pub(crate) use code::Code;
pub(crate) use count::Counter;
pub(crate) use process::{Limits, execute, supervise};
pub(crate) use program::Fetch;
pub use program::Program;
pub use run::Run;
pub(crate) use sources::Source;
pub use timing::PairedRatio;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use regcolor_formats::{InputError, Place};
use regcolor_llvm::Target;

use crate::results::{FunctionResult, Route, Status};
use crate::{Observer, Problem};

/// The result of work with files and other programs, whose errors are only shown.
pub(crate) type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A compiler that takes our allocations.
pub(crate) trait Host: Sync {
    fn route(&self) -> Route;

    /// Does the work that is the same for every allocator. `job` outlasts the result.
    fn prepare<'a>(&'a self, job: &'a Job<'a>) -> Outcome<Box<dyn Build + 'a>>;
}

/// One program for one target.
pub(crate) struct Job<'a> {
    pub(crate) program: &'a Program,
    pub(crate) target: Target,
    /// Its name in the results.
    pub(crate) name: String,
    pub(crate) scratch: &'a Path,
    pub(crate) observer: &'a dyn Observer,
}

/// A program that is ready for any allocator.
pub(crate) trait Build: Sync {
    /// Compiles it with the strategy `spec`, into the new `folder`.
    fn compile(&self, spec: &str, folder: &Path) -> Compiled;

    /// The name and the binary of the unchanged compiler, built in the new `folder`, if the
    /// baseline is not that.
    fn reference(&self, _folder: &Path) -> Outcome<Option<(&'static str, PathBuf)>> {
        Ok(None)
    }

    /// The command that runs `binary`. If that is not the program itself but a loader, the loader
    /// writes a [`process::Report`] to `report`.
    fn command_line(&self, binary: &Path, args: &[String], _report: &Path) -> Vec<OsString> {
        [binary.into()].into_iter().chain(args.iter().map(Into::into)).collect()
    }
}

/// What one allocator made of a program.
pub(crate) struct Compiled {
    /// How each function went, with its symbol.
    pub(crate) functions: Vec<(FunctionResult, String)>,
    /// The time of an allocator that is not timed function by function.
    pub(crate) alloc_ns: u64,
    /// The time of all code generation, where that says something about the real compiler.
    pub(crate) compile_ns: Option<u64>,
    pub(crate) binary: Result<Binary, Problem>,
}

impl Compiled {
    pub(crate) fn failed(problem: Problem) -> Self {
        Self { functions: Vec::new(), alloc_ns: 0, compile_ns: None, binary: Err(problem) }
    }

    /// `function`, whose name is its symbol.
    pub(crate) fn by_name(function: FunctionResult) -> (FunctionResult, String) {
        let symbol = function.name.clone().unwrap_or_default();
        (function, symbol)
    }
}

/// A file in ELF format that holds a program's code.
pub(crate) struct Binary {
    pub(crate) path: PathBuf,
    /// The bytes of code that the allocator had a hand in.
    pub(crate) code_size: u64,
}

impl Job<'_> {
    /// The program went wrong with the strategy `spec`.
    pub(crate) fn wrong(&self, spec: &str, cause: &dyn std::fmt::Display) -> Problem {
        Problem::new(Status::Wrong, tool_error(&self.name, &format_args!("with `{spec}`, {cause}")))
    }
}

/// `error` as one about `file`. Each further line of a tool's complaint is a note.
pub(crate) fn tool_error(file: &str, error: &dyn std::fmt::Display) -> InputError {
    let text = error.to_string();
    let chain = text.lines().rev().fold(None, |note, line| {
        let mut error = Place::file(file).error(line);
        error.note = note;
        Some(Box::new(error))
    });
    chain.map_or_else(|| Place::file(file).error(error), |error| *error)
}
