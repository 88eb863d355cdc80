//! The Wasmtime host. regcolor builds it into its cache, and starts it with one request in JSON.
//!
//! The host holds no strategy. It compiles a module once with Cranelift's own allocator and
//! records the functions. It then compiles the module again with each set of allocations that
//! regcolor has made and checked. A third kind of request runs what was compiled.

mod compile;
mod describe;
mod exports;
mod wasi;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Deserialize;
use wasmtime::{Config, Engine, Module, OptLevel, Result};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Record(compile::Record),
    Replay(compile::Replay),
    Run(wasi::Run),
    CallExports { triple: String, compiled: PathBuf },
}

fn main() -> ExitCode {
    serve().unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::FAILURE
    })
}

fn serve() -> Result<ExitCode> {
    match serde_json::from_str(&std::env::args().nth(1).unwrap_or_default())? {
        Request::Record(request) => request.serve()?,
        Request::Replay(request) => request.serve()?,
        Request::Run(request) => return request.serve(),
        Request::CallExports { triple, compiled } => exports::call_all(&load(&triple, &compiled)?)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// With a named triple Wasmtime does not look at this computer's CPU, and uses only the features
/// that every CPU of the architecture has. So the code is the same on every computer.
fn engine(triple: &str) -> Result<Engine> {
    let mut config = Config::new();
    config.target(triple)?.cranelift_opt_level(OptLevel::Speed).wasm_exceptions(true);
    config.wasm_function_references(true).wasm_gc(true);
    Engine::new(&config)
}

fn load(triple: &str, compiled: &Path) -> Result<Module> {
    // SAFETY: this program wrote the file, into a folder that belongs to one run of regcolor.
    unsafe { Module::deserialize_file(&engine(triple)?, compiled) }
}
