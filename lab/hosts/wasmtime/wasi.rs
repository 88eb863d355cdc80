//! Running a compiled module as a WASI command.
//!
//! Its clocks and its random numbers are the same in every run, so that a program which prints a
//! time, or seeds a hash table, still does the same work and gives the same output.

use std::cell::Cell;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::rngs::StdRng;
use serde::{Deserialize, Serialize};
use wasmtime::{Error, Linker, Module, Result, Store, WasmBacktrace, format_err};
use wasmtime_wasi::{FsPerms, HostMonotonicClock, HostWallClock, I32Exit, WasiCtxBuilder, p1};

/// How far a clock moves each time that it is read.
const TICK: Duration = Duration::from_millis(1);
/// What the wall clock shows at first: the start of the year 2000.
const EPOCH: Duration = Duration::from_secs(946_684_800);

#[derive(Deserialize)]
pub struct Run {
    triple: String,
    compiled: PathBuf,
    args: Vec<String>,
    /// Where the [`Report`] goes.
    report: PathBuf,
}

#[derive(Serialize)]
struct Report {
    /// Where the module's code was loaded.
    text_address: usize,
    /// The time in the module, without that for starting the host and loading the module.
    run_ns: u128,
    /// Why the module did not reach its end, if it did not.
    failure: Option<String>,
}

impl Run {
    /// Returns the program's exit status.
    pub fn serve(self) -> Result<ExitCode> {
        let module = crate::load(&self.triple, &self.compiled)?;
        let mut time = Duration::ZERO;
        let status = self.start(&module, &mut time);
        let report = Report {
            text_address: module.text().as_ptr().addr(),
            run_ns: time.as_nanos(),
            failure: status.as_ref().err().map(|error| format!("{error:#}")),
        };
        std::fs::write(&self.report, serde_json::to_vec(&report)?)?;
        Ok(status.map_or(ExitCode::FAILURE, ExitCode::from))
    }

    fn start(&self, module: &Module, time: &mut Duration) -> Result<u8> {
        let mut wasi = WasiCtxBuilder::new();
        wasi.allow_blocking_current_thread(true).inherit_stdio().arg("program").args(&self.args);
        wasi.wall_clock(Clock::default()).monotonic_clock(Clock::default());
        wasi.secure_random(StdRng::seed_from_u64(0)).preopened_dir(".", ".", FsPerms::ReadWrite)?;
        let mut store = Store::new(module.engine(), wasi.build_p1());
        let mut linker = Linker::new(module.engine());
        p1::add_to_linker_sync(&mut linker, |wasi| wasi)?;

        let not_wasi = |error: Error| format_err!("it is not a WASI command: {error:#}");
        let linked = linker.instantiate_pre(module).map_err(not_wasi)?;
        let instance = match linked.instantiate(&mut store) {
            Ok(instance) => instance,
            Err(error) => return exit_status(&error),
        };
        let main = instance.get_typed_func::<(), ()>(&mut store, "_start").map_err(not_wasi)?;
        let start = Instant::now();
        let result = main.call(&mut store, ());
        *time = start.elapsed();
        result.map_or_else(|error| exit_status(&error), |()| Ok(0))
    }
}

/// Wasmtime reports a call of `exit` as an error. Any other error is a trap.
fn exit_status(error: &Error) -> Result<u8> {
    if let Some(&I32Exit(status)) = error.downcast_ref() {
        return Ok(status as u8);
    }
    Err(format_err!("the program trapped{}", describe_trap(error)))
}

/// The place and the cause of a trap.
pub fn describe_trap(error: &Error) -> String {
    let frame = error.downcast_ref::<WasmBacktrace>().and_then(|trace| trace.frames().first());
    let place = frame.map(|frame| match frame.func_name() {
        Some(name) => format!(" in `{name}`"),
        None => format!(" in function {}", frame.func_index()),
    });
    let cause = error.root_cause().to_string();
    format!("{}: {}", place.unwrap_or_default(), cause.trim_start_matches("wasm trap: "))
}

#[derive(Default)]
struct Clock(Cell<Duration>);

impl Clock {
    fn read(&self) -> Duration {
        self.0.replace(self.0.get() + TICK)
    }
}

impl HostWallClock for Clock {
    fn resolution(&self) -> Duration {
        TICK
    }

    fn now(&self) -> Duration {
        EPOCH + self.read()
    }
}

impl HostMonotonicClock for Clock {
    fn resolution(&self) -> u64 {
        TICK.as_nanos() as u64
    }

    fn now(&self) -> u64 {
        self.read().as_nanos() as u64
    }
}
