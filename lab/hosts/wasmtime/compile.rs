//! Compiling a module, with a hook in place of Cranelift's register allocator.
//!
//! Wasmtime is built without parallel compilation, so the hook sees the functions on one thread,
//! and in the same order each time.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use regalloc2::{Function, HOOK, MachineEnv, Output, RegAllocError, RegallocOptions};
use serde::{Deserialize, Serialize};
use wasmtime::{Result, ensure};

use crate::describe::{Described, to_json};

/// One function and its allocation.
#[derive(Serialize, Deserialize)]
struct Allocated {
    /// Its symbol in the compiled module.
    #[serde(default)]
    symbol: String,
    /// The hash of its JSON, which ties an allocation to the function that it was checked against.
    hash: u64,
    output: Output,
}

thread_local! {
    static FUNCTIONS: RefCell<String> = RefCell::default();
    static ALLOCATED: RefCell<VecDeque<Allocated>> = RefCell::default();
    static IS_IN_HOOK: Cell<bool> = Cell::default();
}

/// What both requests have.
#[derive(Deserialize)]
struct Job {
    module: PathBuf,
    triple: String,
    compiled: PathBuf,
    /// A JSON list of [`Allocated`].
    allocations: PathBuf,
}

impl Job {
    fn compile(&self, hook: regalloc2::Hook) -> Result<()> {
        HOOK.get_or_init(|| hook);
        let compiled = crate::engine(&self.triple)?.precompile_module(&fs::read(&self.module)?)?;
        Ok(fs::write(&self.compiled, compiled)?)
    }
}

/// Compiles with Ion, and writes the functions and Ion's allocations.
#[derive(Deserialize)]
pub struct Record {
    #[serde(flatten)]
    job: Job,
    functions: PathBuf,
}

impl Record {
    pub fn serve(self) -> Result<()> {
        log::set_logger(&Symbols).expect("no other logger is set");
        log::set_max_level(log::LevelFilter::Debug);
        self.job.compile(record)?;
        fs::write(self.functions, FUNCTIONS.take())?;
        Ok(fs::write(self.job.allocations, serde_json::to_vec(&ALLOCATED.take())?)?)
    }
}

fn record(function: &dyn Function, env: &MachineEnv) -> Option<Result<Output, RegAllocError>> {
    // The call of Ion below comes through the hook again.
    if IS_IN_HOOK.replace(true) {
        return None;
    }
    let output = regalloc2::run(&Described(function), env, &RegallocOptions::default());
    IS_IN_HOOK.set(false);
    Some(output.inspect(|output| {
        let json = to_json(function, env);
        let allocated =
            Allocated { symbol: String::new(), hash: hash(&json), output: output.clone() };
        ALLOCATED.with_borrow_mut(|all| all.push_back(allocated));
        FUNCTIONS.with_borrow_mut(|all| all.extend([&json, "\n"]));
    }))
}

/// An allocator is not told which function it has. Wasmtime logs that right afterwards.
struct Symbols;

impl log::Log for Symbols {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target() == "wasmtime_internal_cranelift::compiler"
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata())
            && let Some((symbol, _)) = record.args().to_string().rsplit_once("` compiled in ")
        {
            ALLOCATED.with_borrow_mut(|all| {
                let latest = all.back_mut().expect("a compiled function has been allocated");
                latest.symbol = symbol.trim_start_matches('`').into();
            });
        }
    }

    fn flush(&self) {}
}

/// Compiles with the given allocations.
#[derive(Deserialize)]
pub struct Replay(Job);

impl Replay {
    pub fn serve(self) -> Result<()> {
        ALLOCATED.set(serde_json::from_slice(&fs::read(&self.0.allocations)?)?);
        self.0.compile(replay)?;
        ensure!(ALLOCATED.take().is_empty(), "there are more allocations than functions");
        Ok(())
    }
}

fn replay(function: &dyn Function, env: &MachineEnv) -> Option<Result<Output, RegAllocError>> {
    let next = ALLOCATED.with_borrow_mut(VecDeque::pop_front);
    let next = next.filter(|next| next.hash == hash(&to_json(function, env)));
    // Cranelift panics at any error of its allocator, and would not print the cause.
    Some(Ok(next.expect("the next allocation is one of this function").output))
}

fn hash(json: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    json.hash(&mut hasher);
    hasher.finish()
}
