//! One module through each allocator.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use regalloc2::Output;
use regcolor_coloring::Registry;
use regcolor_core::analysis::Context;
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::ir::Site;
use regcolor_core::text::Spans;
use regcolor_core::validate::validate;
use regcolor_formats::{Document, Unit};
use regcolor_regalloc2::Converted;
use serde_json::json;

use super::record::{Recording, text, triple};
use super::{BASELINE, Wasmtime, module};
use crate::hosts::{Binary, Build, Code, Compiled, Host, Job, Outcome};
use crate::results::{Figures, FunctionResult, Route, Status};
use crate::{Contestant, Problem};

pub(super) struct WasmtimeHost<'a> {
    pub(super) wasmtime: Wasmtime,
    pub(super) registry: &'a Registry,
}

struct WasmtimeBuild<'a> {
    host: &'a WasmtimeHost<'a>,
    job: &'a Job<'a>,
    recording: Recording,
    functions: Vec<(Converted, Unit)>,
}

impl Host for WasmtimeHost<'_> {
    fn route(&self) -> Route {
        Route::Wasmtime
    }

    fn prepare<'a>(&'a self, job: &'a Job<'a>) -> Outcome<Box<dyn Build + 'a>> {
        let module = module::build(&self.wasmtime.cache, job.program)?;
        let recording = self.wasmtime.record(&module, job.target, job.scratch, job.observer)?;
        let place = Arc::new(Document::new(&job.name, String::new()));
        let with_unit = |converted: Converted| {
            let unit = Unit::of_text(place.clone(), converted.function().clone(), Spans::default());
            (converted, unit)
        };
        let functions = recording.convert()?.into_iter().map(with_unit).collect();
        Ok(Box::new(WasmtimeBuild { host: self, job, recording, functions }))
    }
}

impl Build for WasmtimeBuild<'_> {
    fn compile(&self, spec: &str, folder: &Path) -> Compiled {
        let contestant = || Contestant::new(self.host.registry, spec);
        let all = self.functions.par_iter().zip(&self.recording.ion);
        let outcomes = all.map_init(contestant, |contestant, ((converted, unit), ion)| {
            let outcome = match contestant {
                Ok(contestant) => {
                    allocate(contestant, converted, unit, (spec == BASELINE).then_some(&ion.output))
                }
                Err(error) => Err(self.job.wrong(spec, error)),
            };
            self.job.observer.function();
            let result =
                FunctionResult::blank(0, Some(unit)).with(outcome.as_ref().map(|it| &it.0));
            ((result, ion.symbol.clone()), outcome.map(|it| it.1))
        });
        let (functions, outputs): (Vec<_>, Vec<_>) = outcomes.unzip();
        let binary = match outputs.into_iter().collect() {
            Ok(outputs) => {
                self.link(spec, outputs, folder).map_err(|error| self.job.wrong(spec, &error))
            }
            Err(Problem { status, error, .. }) => {
                Err(Problem::new(status.max(Status::GaveUp), error))
            }
        };
        Compiled { functions, alloc_ns: 0, compile_ns: None, binary }
    }

    fn command_line(&self, binary: &Path, args: &[String], report: &Path) -> Vec<OsString> {
        self.host.wasmtime.command_line(&json!({ "run": {
            "triple": triple(self.job.target), "compiled": text(binary), "args": args, "report": text(report),
        }}))
    }
}

impl WasmtimeBuild<'_> {
    fn link(&self, spec: &str, outputs: Vec<Output>, folder: &Path) -> Outcome<Binary> {
        let path = if spec == BASELINE {
            let path = folder.join("program.cwasm");
            std::fs::copy(&self.recording.compiled, &path).map(|_| path)?
        } else {
            self.host.wasmtime.replay(&self.recording, outputs, folder, self.job.observer)?
        };
        Ok(Binary {
            code_size: Code::read(&path)?.function_sizes().map(|function| function.1).sum(),
            path,
        })
    }
}

/// Allocates, checks and prices one function. The baseline runs here too, to be timed like the
/// others, but what is checked and priced is the output that it gave in the host, `hosts_own`.
fn allocate(
    contestant: &mut Contestant<'_>,
    converted: &Converted,
    unit: &Unit,
    hosts_own: Option<&Output>,
) -> Result<(Figures, Output), Problem> {
    validate(&unit.function).map_err(|invalid| Problem::invalid(unit, &invalid))?;
    let wrong = |error| Problem::new(Status::Wrong, unit.error(Site::Function, error));
    let cx = Context::new(&unit.function);
    let mut trial = contestant.run(unit, &cx)?;
    if let Some(output) = hosts_own {
        trial.allocation = converted.allocation(output).map_err(wrong)?;
    }
    let output = converted.output(trial.allocation.clone()).map_err(wrong)?;
    Ok((Figures::of(&CostModel::new(&cx, Prices::DEFAULT), &trial), output))
}
