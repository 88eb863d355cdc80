//! Running strategies over inputs and register counts, on all cores.

use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use regcolor_coloring::optimum::Solver;
use regcolor_coloring::{PartKind, Registry, SpecError};
use regcolor_core::cost::Prices;
use regcolor_formats::{Input, Record};
use serde::{Deserialize, Serialize};

use crate::race::Race;
use crate::results::{FunctionResult, InputRecord, Results, Row, RunSettings, check_row_name};
use crate::{Contestant, Prepared, Problem, Setting, Timing};

/// One of `count` equal shares of the functions. Each input begins one share further on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shard {
    /// Which share, from 1.
    pub index: usize,
    /// How many there are.
    pub count: usize,
}

impl Shard {
    /// Whether it has record `number` of the input with this index.
    pub(crate) fn has(self, input: usize, number: usize) -> bool {
        (number - 1 + input) % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/').and_then(|(index, count)| {
            Some((index.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        let shard = parts.map(|(index, count)| Self { index, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("a shard is I/N, with I from 1 to N")
    }
}

/// Why a sweep could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SweepError {
    /// A spec is wrong.
    #[error(transparent)]
    Spec(#[from] SpecError),
    /// The worker threads could not be started.
    #[error("cannot start the worker threads: {0}")]
    Threads(String),
    /// The compiler that the allocators were to run in cannot be used.
    #[error("{0}")]
    Host(String),
}

/// Hears how a sweep is going. `()` ignores everything.
pub trait Observer: Sync {
    /// An input is about to be read. They are numbered from 1.
    fn input(&self, _number: usize, _input: &Input) {}

    /// A function has been through every strategy.
    fn function(&self) {}

    /// An input is finished. These are its distinct problems, in the order of its functions.
    fn problems(&self, _problems: &[Problem]) {}

    /// What is being done now, within a long piece of work. The next step replaces it.
    fn step(&self, _text: &str) {}

    /// Something that the user should know, such as that minutes of building lie ahead.
    fn note(&self, _text: &str) {}

    /// Whether to stop after the current functions, and mark the results as partial.
    fn is_interrupted(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// Which strategies to run, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sweep {
    /// The specs.
    pub strategies: Vec<String>,
    /// The machine, the constraints and the register counts.
    pub setting: Setting,
    /// The prices.
    pub prices: Prices,
    /// How times are taken.
    pub timing: Timing,
    /// The most steps that a strategy may take for one function. The peers count none.
    pub budget: Option<u64>,
    /// The solver, if a row of lower bounds is wanted.
    pub bound: Option<Solver>,
    /// How many threads to use, or 0 for one on each core.
    pub jobs: usize,
    /// Which share of the functions to run, if not all.
    pub shard: Option<Shard>,
}

/// `jobs` threads, or for 0 one on each core.
pub(crate) fn pool(jobs: usize) -> Result<rayon::ThreadPool, SweepError> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
    pool.map_err(|error| SweepError::Threads(error.to_string()))
}

/// One function's result in each row of its input.
struct Outcome {
    number: usize,
    cells: Vec<FunctionResult>,
    problems: Vec<Problem>,
}

impl Sweep {
    /// A sweep of these specs, on each input as it is.
    pub fn new(strategies: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { strategies: strategies.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Runs every strategy on every function, and checks and prices each allocation. A fault in a
    /// function, a file or a strategy is counted in its rows, and loses no other result.
    pub fn run(
        &self,
        registry: &Registry,
        inputs: &[Input],
        observer: &dyn Observer,
    ) -> Result<Results, SweepError> {
        let mut results = Results::new(self.settings(registry)?);
        results.shard = self.shard;
        let pool = pool(self.jobs)?;
        let team = || {
            self.strategies
                .iter()
                .map(|spec| Contestant::new(registry, spec))
                .collect::<Result<Vec<_>, _>>()
        };
        let teams = (0..pool.current_num_threads())
            .map(|_| team().map(Mutex::new))
            .collect::<Result<Vec<_>, _>>()?;
        for (input, number) in inputs.iter().zip(1..) {
            if observer.is_interrupted() {
                break;
            }
            observer.input(number, input);
            let mut outcomes: Vec<Outcome> = pool.install(|| {
                let prepared = self.setting.prepare(input);
                let is_ours = |record: &Record| {
                    self.shard.is_none_or(|shard| shard.has(number - 1, record.number))
                };
                let run = |record| {
                    let team = &teams[rayon::current_thread_index().unwrap_or(0)];
                    let outcome = self.function(
                        &prepared,
                        record,
                        &mut team.lock().unwrap_or_else(PoisonError::into_inner),
                    );
                    observer.function();
                    outcome
                };
                prepared
                    .records()
                    .take_while(|_| !observer.is_interrupted())
                    .filter(is_ours)
                    .par_bridge()
                    .map(run)
                    .collect()
            });
            outcomes.sort_by_key(|outcome| outcome.number);
            observer.problems(
                &outcomes
                    .iter_mut()
                    .flat_map(|outcome| std::mem::take(&mut outcome.problems))
                    .collect::<Vec<_>>(),
            );
            self.add_rows(&mut results, input, outcomes);
        }
        results.partial = observer.is_interrupted();
        Ok(results)
    }

    /// The `strategy` of each row of one input and register count.
    pub fn rows(&self) -> impl Iterator<Item = &str> {
        self.strategies.iter().map(String::as_str).chain(self.bound.map(|_| crate::results::BOUND))
    }

    fn settings(&self, registry: &Registry) -> Result<RunSettings, SpecError> {
        let options = |spec: &String| {
            let settings = registry.settings(PartKind::Strategy, spec)?;
            check_row_name(spec).map_err(SpecError::Refused)?;
            Ok((spec.clone(), settings.values().iter().cloned().collect()))
        };
        let strategies = self.strategies.iter().map(options).collect::<Result<_, SpecError>>()?;
        Ok(RunSettings {
            strategies,
            timing: self.timing,
            budget: self.budget,
            ..self.setting.record(self.prices)
        })
    }

    fn function(
        &self,
        prepared: &Prepared<'_>,
        record: Record,
        team: &mut [Contestant<'_>],
    ) -> Outcome {
        let number = record.number;
        let unit = prepared.parse(record);
        let blank = FunctionResult::blank(number, unit.as_ref().ok());
        let mut outcome = Outcome { number, cells: Vec::new(), problems: Vec::new() };
        for cap in self.setting.caps() {
            let race =
                unit.as_ref().map_err(|error| Problem::from(error.clone())).and_then(|unit| {
                    let function = prepared.validated(unit, cap)?;
                    let race = Race {
                        unit,
                        function: &function,
                        timing: self.timing,
                        budget: self.budget,
                    };
                    let mut results = race.run(team, self.prices);
                    results.extend(
                        self.bound
                            .map(|it| crate::bound::figures(&it, unit, &function, self.prices)),
                    );
                    Ok(results)
                });
            for result in race.unwrap_or_else(|problem| vec![Err(problem); self.rows().count()]) {
                outcome.cells.push(blank.with(result.as_ref()));
                let new = result.err().filter(|problem| !outcome.problems.contains(problem));
                outcome.problems.extend(new);
            }
        }
        outcome
    }

    fn add_rows(&self, results: &mut Results, input: &Input, outcomes: Vec<Outcome>) {
        results.inputs.push(InputRecord::new(
            input,
            outcomes.iter().filter_map(|outcome| outcome.cells.first()),
        ));
        let mut cells: Vec<_> =
            outcomes.into_iter().map(|outcome| outcome.cells.into_iter()).collect();
        for cap in self.setting.caps() {
            for strategy in self.rows() {
                results.rows.push(Row::new(
                    input.name(),
                    strategy,
                    cap,
                    cells.iter_mut().filter_map(Iterator::next).collect(),
                ));
            }
        }
    }
}
