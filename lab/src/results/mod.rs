//! The results file. `docs/formats.md` describes each key.

pub(crate) mod hashes;
mod likeness;

pub(crate) use hashes::hex;
pub use likeness::plain_name;

use std::collections::{BTreeMap, BTreeSet};

use regcolor_core::allocation::Effort;
use regcolor_core::cost::{Cost, CostModel, Prices};
use regcolor_formats::{Input, InputError, Place, Unit};
use regcolor_llvm::Target;
use serde::{Deserialize, Serialize};

use crate::hosts::PairedRatio;
use crate::{Problem, Shard, Timing, Trial};

/// The value of the key `format`.
pub const FORMAT: &str = "regcolor-results/1";

/// In place of a strategy: the row of lower bounds.
pub const BOUND: &str = "bound";

/// Refuses the name of the row of lower bounds, in which a failure counts only as a missing bound.
pub(crate) fn check_row_name(name: &str) -> Result<(), String> {
    match name {
        BOUND => {
            Err(format!("`{BOUND}` names the row of lower bounds; write `Bound`, or another name"))
        }
        _ => Ok(()),
    }
}

/// What a run found, and what is needed to repeat it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// [`FORMAT`].
    pub format: String,
    /// The version of regcolor that wrote it.
    #[serde(default)]
    pub version: String,
    /// The commit that was measured, if the user said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The user's name for the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Which share of the functions was run, if not all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Whether the run was interrupted, so that functions or rows are missing.
    #[serde(default)]
    pub partial: bool,
    /// Where it ran.
    #[serde(default)]
    pub host: Host,
    /// How the run was set up.
    #[serde(default)]
    pub settings: RunSettings,
    /// What was read.
    #[serde(default)]
    pub inputs: Vec<InputRecord>,
    /// From `run`: how well the score foretold what was executed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prediction: Option<Prediction>,
    /// A row for each input, register count and strategy, in that order.
    pub rows: Vec<Row>,
}

/// How well the score ranks strategies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prediction {
    /// How many pairs of strategies with a score executed different numbers of instructions on one input.
    pub pairs: u64,
    /// In how many of them the one that executed fewer has the lower score.
    pub agreed: u64,
}

impl Prediction {
    /// For the rows of one program.
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let measured = |row: &Row| {
            let execution =
                row.figures.execution.filter(|_| row.error.is_none() && !row.is_llvms())?;
            Some((row.figures.cost.score, execution.executed_instructions))
        };
        let points: Vec<(f64, u64)> = rows.into_iter().filter_map(measured).collect();
        let pairs = points.iter().flat_map(|a| points.iter().map(move |b| (a, b)));
        let ordered = pairs.filter(|(a, b)| a.1 < b.1);
        let agreed = ordered.clone().filter(|(a, b)| a.0 < b.0).count() as u64;
        Self { pairs: ordered.count() as u64, agreed }
    }
}

/// What a compiled program did when it ran, or one of its functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Execution {
    /// How many instructions were executed.
    pub executed_instructions: u64,
    /// How many of those read memory.
    pub executed_loads: u64,
    /// How many wrote memory.
    pub executed_stores: u64,
    /// How many copied a register to another of its bank.
    pub executed_moves: u64,
    /// The bytes of code that the allocator had a hand in.
    pub code_size: u64,
}

impl std::ops::AddAssign for Execution {
    fn add_assign(&mut self, other: Self) {
        self.executed_instructions =
            self.executed_instructions.saturating_add(other.executed_instructions);
        self.executed_loads = self.executed_loads.saturating_add(other.executed_loads);
        self.executed_stores = self.executed_stores.saturating_add(other.executed_stores);
        self.executed_moves = self.executed_moves.saturating_add(other.executed_moves);
        self.code_size = self.code_size.saturating_add(other.code_size);
    }
}

/// How a run was set up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunSettings {
    /// Each spec as it was typed, with the value of each of its options.
    pub strategies: Vec<(String, BTreeMap<String, String>)>,
    /// The register counts. Empty for no cap.
    pub registers: Vec<usize>,
    /// Whether constraints were dropped.
    pub unconstrained: bool,
    /// The name of the machine that replaced the inputs' own.
    pub machine: Option<String>,
    /// The file that described that machine, unless it is built in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine_file: Option<InputRecord>,
    /// From `check`: whether another program made the allocations.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub outside: bool,
    /// The prices.
    pub prices: Prices,
    /// How times were taken.
    pub timing: Timing,
    /// The step budget for each function, if any.
    pub budget: Option<u64>,
    /// From `run`: how the allocations got into the programs. [`Results::route`] also covers files
    /// that do not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<Route>,
    /// With LLVM's plugin: the major version of LLVM.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llvm: Option<u32>,
    /// From `run`: whether the branch weights were measured.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub profile: bool,
    /// The flags for clang that `--cflags` added. Release 0.1 did not record them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cflags: Option<Vec<String>>,
}

/// How allocations get into a program that runs. Figures of two routes cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Route {
    /// LLVM, stopped before its allocator and started again after it.
    Mir,
    /// Stock LLVM's own pipeline, with a plugin.
    Plugin,
    /// Wasmtime, with a hook in regalloc2.
    Wasmtime,
}

impl Route {
    /// The name of a program's rows. What follows its last dot is the same for one target.
    pub(crate) fn input_name(self, program: &str, target: Target) -> String {
        let host = if self == Self::Wasmtime { "wasmtime-" } else { "" };
        format!("{program}.{host}{}", target.name())
    }
}

/// The computer that took the times.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Host {
    /// Its operating system.
    pub os: String,
    /// Its architecture.
    pub arch: String,
    /// How many threads it can run at once.
    pub cores: usize,
}

/// An input, as it was when it was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct InputRecord {
    /// Its name.
    pub name: String,
    /// The path that it was read from, if that is not its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Its format, if `--from` gave that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The SHA-256 of its bytes, if it could be read.
    pub sha256: Option<String>,
    /// The hashes of its functions' machines.
    pub machines: BTreeSet<String>,
}

/// One strategy on one input with one register count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// The input's name.
    pub input: String,
    /// The spec as it was typed.
    pub strategy: String,
    /// The cap on each bank, if any.
    #[serde(default)]
    pub registers: Option<usize>,
    /// How many functions there were, unreadable ones included. For [`BOUND`], how many have one
    /// or crashed the solver.
    pub functions: u64,
    /// How many instructions they have.
    pub instructions: u64,
    /// How many got an allocation that the checker accepted. The figures cover only these.
    pub verified: u64,
    /// How many did not.
    pub failed: u64,
    /// How many of the failed ones the strategy has no way to express.
    #[serde(default)]
    pub unsupported: u64,
    /// From `run`: how the program as a whole went, if not well.
    #[serde(default, skip_serializing_if = "Status::is_verified")]
    pub status: Status,
    /// Why it could not be built, or did not do what it should.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The sums of the functions' figures.
    #[serde(flatten)]
    pub figures: Figures,
    /// From `run`: the program's exit status, if it is not 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_status: Option<i32>,
    /// With LLVM's plugin: the time of all code generation, from optimized IR to object files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compile_ns: Option<u64>,
    /// From `run --time`: the median time of the program's native runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_ns: Option<u64>,
    /// The time in each round.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub run_ns_rounds: Vec<u64>,
    /// Those times over the baseline's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_ratio: Option<PairedRatio>,
    /// For LLVM's own allocators, which list no functions: the instructions that each symbol executed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub executed_by_symbol: BTreeMap<String, u64>,
    /// Each function, in the order of the input.
    #[serde(default)]
    pub per_function: Vec<FunctionResult>,
}

/// What an allocation costs, and what it took to make.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Figures {
    /// The counts and scores.
    #[serde(flatten)]
    pub cost: Cost,
    /// Evictions, repairs and rounds.
    #[serde(flatten)]
    pub effort: Effort,
    /// From `run`: what was executed. For a row, that is the whole process.
    #[serde(flatten)]
    pub execution: Option<Execution>,
    /// With LLVM's plugin: how many results LLVM itself gave registers, since the model lacks their classes.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub left_to_llvm: u64,
    /// For a graph: how many colors were used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub colors: Option<u64>,
    /// For a graph: the weight of its moves before coalescing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub move_weight: Option<f64>,
    /// The time from the parsed function to its finished allocation. Of repeats, the median.
    pub alloc_ns: u64,
    /// The fastest and the slowest of the repeats, if there were several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alloc_ns_range: Option<[u64; 2]>,
    /// How many instructions the allocator itself executed, if they were counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alloc_instructions: Option<u64>,
    /// The time of each phase, if that was asked for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub phases_ns: BTreeMap<String, u64>,
}

impl Figures {
    /// The figures of one verified allocation.
    pub(crate) fn of(model: &CostModel<'_>, trial: &Trial) -> Self {
        Self {
            cost: model.price(&trial.allocation),
            effort: trial.allocation.effort,
            alloc_ns: trial.time.as_nanos() as u64,
            ..Self::default()
        }
    }
}

impl std::ops::AddAssign<&Self> for Figures {
    fn add_assign(&mut self, other: &Self) {
        self.cost += other.cost;
        self.effort += other.effort;
        self.left_to_llvm = self.left_to_llvm.saturating_add(other.left_to_llvm);
        if let Some(more) = other.execution {
            *self.execution.get_or_insert_default() += more;
        }
        if let Some(more) = other.colors {
            self.colors = Some(self.colors.unwrap_or(0).saturating_add(more));
        }
        if let Some(more) = &other.move_weight {
            *self.move_weight.get_or_insert(0.0) += more;
        }
        self.alloc_ns = self.alloc_ns.saturating_add(other.alloc_ns);
        if let Some(more) = other.alloc_instructions {
            self.alloc_instructions =
                Some(self.alloc_instructions.unwrap_or(0).saturating_add(more));
        }
        if let Some(range) = other.alloc_ns_range {
            let sums = self.alloc_ns_range.get_or_insert_default();
            *sums = [0, 1].map(|end| sums[end].saturating_add(range[end]));
        }
        for (phase, &time) in &other.phases_ns {
            let sum = self.phases_ns.entry(phase.clone()).or_default();
            *sum = sum.saturating_add(time);
        }
    }
}

/// One strategy on one function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FunctionResult {
    /// Which record of its input it is, from 1.
    pub number: usize,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// A hash of its machine's description, if it could be read.
    #[serde(default)]
    pub machine: Option<String>,
    /// A hash of its code, without any name. Release 0.1 did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    /// For a graph: how many nodes it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nodes: Option<u64>,
    /// How many instructions it has.
    pub instructions: u64,
    /// How it went.
    pub status: Status,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// All zero unless it was verified.
    #[serde(flatten)]
    pub figures: Figures,
}

/// How one strategy fared on one function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// The checker accepted its allocation.
    #[default]
    Verified,
    /// The strategy has no way to express the function or its machine.
    Unsupported,
    /// The strategy gave up, or ran out of steps.
    GaveUp,
    /// The strategy panicked.
    Crashed,
    /// The checker rejected its allocation, or the engine one of its parts' answers.
    Wrong,
    /// The function is malformed or has no allocation.
    BadInput,
}

impl Status {
    fn is_verified(&self) -> bool {
        *self == Self::Verified
    }
}

impl Row {
    /// Whether it is of one of LLVM's own allocators, which have no score.
    pub fn is_llvms(&self) -> bool {
        self.figures.cost == Cost::default()
            && crate::llvm::OwnAllocator::find(&self.strategy).is_some()
    }

    /// Whether it is the row of lower bounds.
    pub(crate) fn is_bound(&self) -> bool {
        self.strategy == BOUND
    }

    /// For each round of native runs, its time over that of `baseline`.
    pub fn run_ratios(&self, baseline: &Self) -> Vec<f64> {
        let rounds = self.run_ns_rounds.iter().zip(&baseline.run_ns_rounds);
        rounds.map(|(&own, &base)| own.max(1) as f64 / base.max(1) as f64).collect()
    }

    /// The row that sums `per_function`, which it puts in order.
    pub fn new(
        input: &str,
        strategy: &str,
        registers: Option<usize>,
        mut per_function: Vec<FunctionResult>,
    ) -> Self {
        per_function.sort_by_key(|function| function.number);
        let mut row =
            Self { input: input.into(), strategy: strategy.into(), registers, ..Self::default() };
        for function in &per_function {
            row.unsupported += u64::from(function.status == Status::Unsupported);
            if strategy == BOUND && !matches!(function.status, Status::Verified | Status::Crashed) {
                continue;
            }
            row.functions += 1;
            row.instructions = row.instructions.saturating_add(function.instructions);
            row.verified += u64::from(function.status == Status::Verified);
            row.figures += &function.figures;
        }
        // A sum over only some of the functions would pass for that of all.
        let verified = || per_function.iter().filter(|it| it.status == Status::Verified);
        if verified().any(|it| it.figures.alloc_instructions.is_none()) {
            row.figures.alloc_instructions = None;
        }
        if verified().any(|it| it.figures.alloc_ns_range.is_none()) {
            row.figures.alloc_ns_range = None;
        }
        Self { failed: row.functions - row.verified, per_function, ..row }
    }
}

impl Results {
    pub(crate) fn new(settings: RunSettings) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            format: FORMAT.into(),
            version: env!("CARGO_PKG_VERSION").into(),
            commit: None,
            label: None,
            shard: None,
            partial: false,
            host: Host {
                os: std::env::consts::OS.into(),
                arch: std::env::consts::ARCH.into(),
                cores,
            },
            settings,
            inputs: Vec::new(),
            prediction: None,
            rows: Vec::new(),
        }
    }

    /// Reads a results file.
    pub fn read(input: &Input) -> Result<Self, InputError> {
        #[derive(Deserialize)]
        #[serde(expecting = "a results file")]
        struct Tagged {
            format: Option<String>,
        }
        let file = input.name();
        let malformed = |error| Place::json_error(file, 1, &error);
        // What regcolor wrote is streamed, so that it may be of any length.
        if input.start().is_ok_and(|start| {
            start.starts_with(format!("{{\"format\":\"{FORMAT}\",\"version\"").as_bytes())
        }) {
            let text = input.stream().map_err(|error| Place::file(file).error(error))?;
            return serde_json::from_reader(text).map_err(malformed);
        }
        let document = input.document()?;
        let mut values = serde_json::Deserializer::from_str(document.text()).into_iter::<Tagged>();
        let first = values.next().ok_or_else(|| Place::file(file).error("the file is empty"))?;
        let cause = match first.map_err(malformed)?.format {
            Some(format) if format == FORMAT => {
                return serde_json::from_str(document.text()).map_err(malformed);
            }
            Some(format) if format.starts_with("regcolor-results/") => {
                format!(
                    "its format `{format}` is newer than `{FORMAT}`, which this version reads; upgrade regcolor"
                )
            }
            Some(format) => {
                format!("it is no results file: its format is `{format}`, not `{FORMAT}`")
            }
            None => "it is no results file: it has no `format`".into(),
        };
        Err(Place::file(file).error(cause))
    }

    /// If `run` wrote it, the route. Release 0.1 had only the one through MIR, and did not record it.
    pub fn route(&self) -> Option<Route> {
        self.settings.route.or(self.prediction.map(|_| Route::Mir))
    }

    /// Whether `color` wrote it, so that its functions are graphs.
    pub fn is_of_graphs(&self) -> bool {
        self.rows.iter().any(|row| row.figures.colors.is_some())
    }

    /// Whether every allocation in it has `alloc_instructions`.
    pub fn counts_instructions(&self) -> bool {
        let mut rows = self.rows.iter().filter(|it| it.verified > 0 && !it.is_bound()).peekable();
        rows.peek().is_some() && rows.all(|row| row.figures.alloc_instructions.is_some())
    }

    /// The gravest status of any function.
    pub fn worst(&self) -> Status {
        self.rows
            .iter()
            .flat_map(|row| &row.per_function)
            .map(|function| function.status)
            .chain(self.rows.iter().map(|row| row.status))
            .max()
            .unwrap_or_default()
    }

    /// The file's text, with a line for each row and each function so that it makes short diffs.
    pub fn to_json(&self) -> String {
        let json = serde_json::to_string(self).expect("results are plain data");
        // A quote inside a string is escaped, so these occur only where an object begins.
        json.replace("{\"input\":", "\n{\"input\":").replace("{\"number\":", "\n {\"number\":")
            + "\n"
    }
}

impl InputRecord {
    /// The record of a file that holds no functions, such as a machine's.
    pub fn of(input: &Input) -> Self {
        Self::new(input, [].iter())
    }

    /// The record of `input`, whose functions have these results.
    pub(crate) fn new<'a>(
        input: &Input,
        functions: impl Iterator<Item = &'a FunctionResult>,
    ) -> Self {
        let machines = functions.filter_map(|function| function.machine.clone()).collect();
        let path = input.path().map(|path| path.display().to_string());
        Self {
            name: input.name().into(),
            path: path.filter(|path| path != input.name()),
            from: input.given_format().map(|format| format.name().into()),
            sha256: input.sha256().ok(),
            machines,
        }
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

pub(crate) fn median(times: impl IntoIterator<Item = u64>) -> Option<u64> {
    let mut times = Vec::from_iter(times);
    times.sort_unstable();
    let last = times.len().checked_sub(1)?;
    Some(times[last / 2].midpoint(times[last.div_ceil(2)]))
}

impl FunctionResult {
    /// What every row says of record `number`, which is `unit` if it could be read.
    pub(crate) fn blank(number: usize, unit: Option<&Unit>) -> Self {
        let function = unit.map(|unit| &unit.function);
        Self {
            number,
            name: function
                .map(|function| function.name().to_owned())
                .filter(|name| !name.is_empty()),
            machine: function.map(|function| hashes::of_machine(function.machine())),
            hash: function.map(hashes::of_function),
            instructions: function.map_or(0, |function| function.insts().len() as u64),
            ..Self::default()
        }
    }

    /// The same function with this outcome.
    pub(crate) fn with(&self, outcome: Result<&Figures, &Problem>) -> Self {
        match outcome {
            Ok(figures) => Self { figures: figures.clone(), ..self.clone() },
            Err(problem) => {
                Self { status: problem.status, error: Some(problem.to_string()), ..self.clone() }
            }
        }
    }
}
