//! Compiling programs with several allocators, running them, and comparing what they do.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use regcolor_coloring::{PartKind, Registry};
use regcolor_formats::Input;
use regcolor_llvm::Target;

use super::count::Counter;
use super::keep::keep;
use super::process::Behavior;
use super::timing::run_natively;
use super::{Build, Host, Job, Limits, Outcome, PairedRatio, Program, tool_error};
use crate::results::{
    Execution, FunctionResult, InputRecord, Prediction, Results, Row, RunSettings, Status,
};
use crate::{Observer, Problem, SweepError};

/// A program that executes this many times the baseline's instructions is taken to be in a loop.
const RUNAWAY: u64 = 50;
/// It may always execute this many, which leaves room for the work of a loader.
const LEAST_RUNAWAY: u64 = 1_000_000_000;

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
}

/// One strategy's row, and its binary for as long as that does what it should.
struct Attempt {
    row: Row,
    binary: Result<PathBuf, Problem>,
    behavior: Option<Behavior>,
}

/// One program for one target, and what it takes to run it.
struct Bench<'a> {
    run: &'a Run,
    job: &'a Job<'a>,
    build: &'a dyn Build,
    counter: Counter,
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
        }
    }

    /// A row for each program, target and strategy. A failure costs only its own rows.
    pub(crate) fn in_host(
        &self,
        host: &dyn Host,
        registry: &Registry,
        programs: &[Program],
        observer: &dyn Observer,
    ) -> Result<Results, SweepError> {
        let options = |spec: &String| {
            let values = registry
                .settings(PartKind::Strategy, spec)
                .map(|it| it.values().iter().cloned().collect());
            (spec.clone(), values.unwrap_or_default())
        };
        let mut results = Results::new(RunSettings {
            strategies: self.strategies.iter().map(options).collect(),
            route: Some(host.route()),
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
                let scratch = tempfile::tempdir()?;
                self.attempts(
                    host,
                    &Job { program, target, name: name.clone(), scratch: scratch.path(), observer },
                )
            });
            // What an interruption cut short has not failed, so it gets no row.
            if observer.is_interrupted() {
                results.partial = true;
                break;
            }
            let attempts = attempts.unwrap_or_else(|error| {
                let problem = Problem::from(tool_error(&name, &error));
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
            results.inputs.push(InputRecord { name, machines, ..InputRecord::default() });
            results.rows.extend(rows);
        }
        results.prediction = Some(predict(&results.rows));
        Ok(results)
    }

    /// An attempt for each strategy, unless the baseline fails, which is the fault of the program.
    fn attempts(&self, host: &dyn Host, job: &Job<'_>) -> Outcome<Vec<Attempt>> {
        let counter = Counter::new(job.target, job.scratch)?;
        let bench = Bench { run: self, job, build: &*host.prepare(job)?, counter };
        let mut attempts = vec![bench.attempt(0, self.limit)];
        if let Err(problem) = &attempts[0].binary {
            let problem = Problem::from(problem.error.clone());
            return Ok(self
                .strategies
                .iter()
                .map(|spec| Attempt::failed(&job.name, spec, problem.clone()))
                .collect());
        }
        let executed = attempts[0].row.figures.execution.unwrap_or_default().executed_instructions;
        let limit = self.limit.min(executed.saturating_mul(RUNAWAY).max(LEAST_RUNAWAY));
        attempts.par_extend(
            (1..self.strategies.len()).into_par_iter().map(|number| bench.attempt(number, limit)),
        );
        bench.compare(&mut attempts)?;
        if self.timed_runs > 0 && Target::native() == Some(job.target) {
            bench.time(&mut attempts);
        }
        Ok(attempts)
    }
}

impl Bench<'_> {
    /// Compiles the program with the strategy that has this number, and counts what it executes.
    fn attempt(&self, number: usize, limit: u64) -> Attempt {
        let (job, spec) = (self.job, &self.run.strategies[number]);
        // Every binary's path has the same length, since a program's start-up code may read it.
        let folder = job.scratch.join(format!("{number:04}"));
        if let Err(error) = std::fs::create_dir(&folder) {
            return Attempt::failed(&job.name, spec, job.wrong(spec, &error));
        }
        let compiled = self.build.compile(spec, &folder);
        let (functions, symbols): (Vec<FunctionResult>, Vec<String>) =
            compiled.functions.into_iter().unzip();
        let numbered = functions
            .into_iter()
            .zip(1..)
            .map(|(function, number)| FunctionResult { number, ..function });
        let mut row = Row::new(&job.name, spec, None, numbered.collect());
        row.figures.alloc_ns += compiled.alloc_ns;

        let mut behavior = None;
        let binary = compiled.binary.and_then(|binary| {
            if let Some(folder) = &self.run.keep {
                keep(job, self.build, spec, &binary.path, folder)
                    .map_err(|error| tool_error(&job.name, &error))?;
            }
            let limits = Limits { instructions: limit, time: self.run.timeout };
            let mut counted = self
                .counter
                .count(job, self.build, &binary.path, limits)
                .map_err(|cause| job.wrong(spec, &cause))?;
            row.figures.execution =
                Some(Execution { code_size: binary.code_size, ..counted.total });
            for (function, symbol) in row.per_function.iter_mut().zip(&symbols) {
                function.figures.execution =
                    Some(counted.symbols.remove(symbol).unwrap_or_default());
            }
            behavior = Some(counted.behavior);
            Ok(binary.path)
        });
        Attempt { row, binary, behavior }
    }

    /// Fails each attempt that does not do what the baseline does. No allocator is blamed for a
    /// program that does not do the same twice.
    fn compare(&self, attempts: &mut [Attempt]) -> Outcome<()> {
        let (baseline, others) = attempts.split_first_mut().expect("the baseline has an attempt");
        let differs =
            |attempt: &Attempt| attempt.binary.is_ok() && attempt.behavior != baseline.behavior;
        if let (true, Ok(binary)) = (others.iter().any(differs), &baseline.binary) {
            let limits = Limits { instructions: self.run.limit, time: self.run.timeout };
            if Some(self.counter.count(self.job, self.build, binary, limits)?.behavior)
                != baseline.behavior
            {
                let spec = &baseline.row.strategy;
                return Err(format!("two runs with `{spec}` differ in their output or exit status, so there is nothing to compare with").into());
            }
        }
        for attempt in others.iter_mut().filter(|attempt| differs(attempt)) {
            attempt.binary = Err(self.differs(&attempt.row.strategy));
        }
        Ok(())
    }

    fn differs(&self, spec: &str) -> Problem {
        let baseline = &self.run.strategies[0];
        self.job.wrong(
            spec,
            &format_args!("the output or the exit status differs from that with `{baseline}`"),
        )
    }

    /// The binaries take turns, and each round begins with another, so that noise favors none.
    fn time(&self, attempts: &mut [Attempt]) {
        let run = |binary: &Path| run_natively(self.job, self.build, binary, self.run.timeout);
        // Round 0 warms the caches, and is not timed. Its first run is the baseline's, whose native
        // output may differ from that under qemu, as an address or a feature of the CPU does.
        let mut expected = None;
        for round in 0..=self.run.timed_runs {
            self.job.observer.step(&format!(
                "{}: timed round {round} of {}",
                self.job.name, self.run.timed_runs
            ));
            for turn in 0..attempts.len() {
                let Attempt { row, binary, .. } = &mut attempts[(round + turn) % attempts.len()];
                let Ok(path) = binary else { continue };
                match run(path) {
                    Err(cause) => {
                        *binary = Err(self
                            .job
                            .wrong(&row.strategy, &format_args!("run natively, {cause}")))
                    }
                    Ok(finished)
                        if expected.as_ref().is_some_and(|it| *it != finished.behavior) =>
                    {
                        *binary = Err(self.differs(&row.strategy));
                    }
                    Ok(finished) => {
                        row.run_ns_rounds
                            .extend((round > 0).then_some(finished.time.as_nanos() as u64));
                        expected.get_or_insert(finished.behavior);
                    }
                }
            }
        }
        for attempt in attempts.iter_mut().filter(|attempt| attempt.binary.is_err()) {
            attempt.row.run_ns_rounds.clear();
        }
        let baseline = attempts[0].row.clone();
        for Attempt { row, .. } in attempts {
            let mut times = row.run_ns_rounds.clone();
            times.sort_unstable();
            row.run_ns = times
                .len()
                .checked_sub(1)
                .map(|last| times[last / 2].midpoint(times[last.div_ceil(2)]));
            row.run_ratio = PairedRatio::of(row.run_ratios(&baseline));
        }
    }
}

impl Attempt {
    fn failed(input: &str, spec: &str, problem: Problem) -> Self {
        Self { row: Row::new(input, spec, None, Vec::new()), binary: Err(problem), behavior: None }
    }

    fn into_row(self) -> Row {
        match self.binary {
            Ok(_) => self.row,
            Err(problem) => Row {
                status: problem.status.max(Status::GaveUp),
                error: Some(problem.to_string()),
                ..self.row
            },
        }
    }
}

/// Of the pairs of strategies that have a score, on one program, how many it puts in the order of
/// their executed instructions.
fn predict(rows: &[Row]) -> Prediction {
    let measured = |row: &Row| {
        let execution = row.figures.execution.filter(|_| row.error.is_none() && !row.is_llvms())?;
        Some((row.figures.cost.score, execution.executed_instructions))
    };
    let mut prediction = Prediction::default();
    for group in rows.chunk_by(|a, b| a.input == b.input) {
        let points: Vec<(f64, u64)> = group.iter().filter_map(measured).collect();
        for (a, b) in points
            .iter()
            .flat_map(|a| points.iter().map(move |b| (a, b)))
            .filter(|it| it.0.1 < it.1.1)
        {
            prediction.pairs += 1;
            prediction.agreed += u64::from(a.0 < b.0);
        }
    }
    prediction
}
