//! Compiling programs with several allocators, running them, and comparing what they do.

use std::path::PathBuf;
use std::time::Duration;

use regcolor_coloring::{PartKind, Registry, SpecError};
use regcolor_formats::Input;
use regcolor_llvm::Target;

use super::bench::{Attempt, attempts};
use super::{Host, Job, Program, tool_error};
use crate::results::{InputRecord, Prediction, Results, Row, RunSettings, check_row_name};
use crate::{Observer, Problem, SweepError, Timing};

/// Which allocators to compile with, and for what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The specs, and names of the host's own allocators. The first is the baseline, `llvm-greedy`
    /// or `ion`, whose output the others must match.
    pub strategies: Vec<String>,
    /// The targets.
    pub targets: Vec<Target>,
    /// The most instructions that a program may execute.
    pub limit: u64,
    /// The longest that one run of a program may take.
    pub timeout: Duration,
    /// How many threads to use, or 0 for one on each core.
    pub jobs: usize,
    /// How often each program is also run without qemu and timed, on this computer's own target.
    pub timed_runs: usize,
    /// An existing folder to leave the binaries in.
    pub keep: Option<PathBuf>,
    /// How often each program is compiled with each allocator. The median time counts.
    pub repeats: usize,
    /// In LLVM: whether every allocator gets branch weights from a training run.
    pub profile: bool,
    /// With LLVM's plugin: whether the machine verifier runs.
    pub verify: bool,
}

impl Run {
    pub(crate) fn of(strategies: Vec<String>, targets: Vec<Target>) -> Self {
        Self {
            strategies,
            targets,
            limit: 20_000_000_000,
            timeout: Duration::from_secs(120),
            jobs: 0,
            timed_runs: 0,
            keep: None,
            repeats: 1,
            profile: false,
            verify: false,
        }
    }

    pub(crate) fn check_row_names(&self) -> Result<(), SpecError> {
        self.strategies.iter().try_for_each(|spec| check_row_name(spec)).map_err(SpecError::Refused)
    }

    /// A row for each program, target and strategy. A failure costs only its own rows.
    pub(crate) fn in_host(
        &self,
        host: &dyn Host,
        registry: &Registry,
        programs: &[Program],
        observer: &dyn Observer,
    ) -> Result<Results, SweepError> {
        self.check_row_names()?;
        let options = |spec: &String| {
            let values = registry
                .settings(PartKind::Strategy, spec)
                .map(|it| it.values().iter().cloned().collect());
            (spec.clone(), values.unwrap_or_default())
        };
        let mut results = Results::new(RunSettings {
            strategies: self.strategies.iter().map(options).collect(),
            route: Some(host.route()),
            profile: self.profile,
            timing: Timing { repeats: self.repeats as u32, ..Timing::default() },
            ..RunSettings::default()
        });
        let pool = crate::sweep::pool(self.jobs)?;
        let all = programs
            .iter()
            .flat_map(|program| self.targets.iter().map(move |&target| (program, target)));
        for ((program, target), number) in all.zip(1..) {
            let name = host.route().input_name(program.name(), target);
            observer.input(number, &Input::from_bytes(&name, &[][..]));
            let attempts = pool.install(|| {
                let scratch = tempfile::tempdir().map_err(|error| tool_error(&name, &error))?;
                attempts(
                    self,
                    host,
                    &Job { program, target, name: name.clone(), scratch: scratch.path(), observer },
                )
            });
            // What an interruption cut short has not failed, so it gets no row.
            if observer.is_interrupted() {
                results.partial = true;
                break;
            }
            let attempts = attempts.unwrap_or_else(|problem| {
                self.strategies
                    .iter()
                    .map(|spec| Attempt::failed(&name, spec, problem.clone()))
                    .collect()
            });
            let mut problems: Vec<Problem> =
                attempts.iter().filter_map(|it| it.binary.clone().err()).collect();
            problems.dedup();
            observer.problems(&problems);

            let rows: Vec<Row> = attempts.into_iter().map(Attempt::into_row).collect();
            let functions = rows.iter().flat_map(|row| &row.per_function);
            let machines = functions.filter_map(|function| function.machine.clone()).collect();
            results.inputs.push(InputRecord {
                name,
                sha256: program.sha256(),
                machines,
                ..InputRecord::default()
            });
            results.rows.extend(rows);
        }
        results.prediction = Some(predict(&results.rows));
        Ok(results)
    }
}

fn predict(rows: &[Row]) -> Prediction {
    let programs = rows.chunk_by(|a, b| a.input == b.input).map(Prediction::of);
    programs.fold(Prediction::default(), |sum, it| Prediction {
        pairs: sum.pairs + it.pairs,
        agreed: sum.agreed + it.agreed,
    })
}
