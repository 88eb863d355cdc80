//! `regcolor compare`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use annotate_snippets::Level;
use clap::value_parser;
use regcolor_coloring::optimum::Solver;
use regcolor_core::cost::Prices;
use regcolor_formats::Input;
use regcolor_lab::results::plain_name;
use regcolor_lab::{DEFAULT_STRATEGIES, Experiment, Shard, Sweep, Timing};

use crate::Registry;
use crate::corpus::or_embedded;
use crate::diagnostics::{self, Exit, Fatal, Outcome};
use crate::inputs::warn_of_idle;
use crate::options::{self, MachineArgs, OriginArgs, distinct};
use crate::output::{Output, ResultsFormat};
use crate::progress::Progress;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders of functions, or - for standard input [default: the embedded corpus]
    paths: Vec<PathBuf>,
    /// The strategies, each as NAME[:key=value]… [default: the four main ones and the peers]
    #[arg(long, short, value_name = "SPEC,…", value_delimiter = ',')]
    strategy: Vec<String>,
    /// Cap each bank at K registers, once for each K
    #[arg(long, short = 'k', value_name = "K,…", value_delimiter = ',', value_parser = options::register_count)]
    registers: Vec<usize>,
    #[command(flatten)]
    machine: MachineArgs,
    /// Run the experiment in this TOML file; paths and flags given here override it
    #[arg(long, value_name = "FILE")]
    experiment: Option<PathBuf>,
    /// The strategy that ratios are relative to [default: ion if it is run, or else the first]
    #[arg(long, value_name = "SPEC")]
    baseline: Option<String>,
    /// Add a row of lower bounds on the score, and each strategy's distance from it
    #[arg(long)]
    bound: bool,
    /// The steps that the built-in solver may take on one function's bound [default: 1e8]
    #[arg(long, value_name = "STEPS", value_parser = options::steps)]
    bound_budget: Option<f64>,
    /// The solver for models that exceed that budget [default: built-in, which gives up on them]
    #[arg(long, value_name = "SOLVER", ignore_case = true)]
    bound_solver: Option<BoundSolver>,
    /// Other prices, such as load=3,move=0.5
    #[arg(long, value_name = "KEY=PRICE,…", value_parser = options::prices)]
    prices: Option<Prices>,
    /// Time each function N times, and report the median and the spread [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=Timing::MAX_RUNS.into()))]
    repeats: Option<u32>,
    /// Run each function N times before it is timed [default: 1 with repeats, or else 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=Timing::MAX_RUNS.into()))]
    warm_up: Option<u32>,
    /// Also time each phase, in a run of its own
    #[arg(long)]
    phases: bool,
    /// Also count the instructions that each allocator executes, with valgrind
    #[arg(long)]
    count_instructions: bool,
    /// In the process that valgrind runs: the number of the strategy, and the file for the marks
    #[arg(long, hide = true, requires = "marks")]
    marked_strategy: Option<usize>,
    #[arg(long, hide = true, requires = "marked_strategy")]
    marks: Option<PathBuf>,
    /// Make a strategy give up on a function after this many steps
    #[arg(long, value_name = "STEPS")]
    budget: Option<u64>,
    /// How many threads to use [default: one on each core]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Run only the Ith of N shares of the functions
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    origin: OriginArgs,
    /// [default: by the extension of the output file, or else table]
    #[arg(long, ignore_case = true)]
    format: Option<ResultsFormat>,
    /// Write to this file in place of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum BoundSolver {
    BuiltIn,
    Cbc,
}

impl Args {
    /// `sweep`, with what the flags say in place of what it has.
    fn apply(&self, mut sweep: Sweep) -> Result<Sweep, Fatal> {
        if !self.strategy.is_empty() {
            sweep.strategies = distinct(self.strategy.iter().map(|spec| spec.trim().to_owned()));
        }
        let given = self.machine.setting(self.registers.iter().copied())?;
        let Sweep { setting, timing, .. } = &mut sweep;
        setting.machine = given.machine.or(setting.machine.take());
        setting.unconstrained |= given.unconstrained;
        setting.cflags = given.cflags;
        if !given.registers.is_empty() {
            setting.registers = given.registers;
        }
        timing.repeats = self.repeats.unwrap_or(timing.repeats);
        timing.warm_up =
            self.warm_up.unwrap_or(timing.warm_up.max((self.repeats > Some(1)).into()));
        timing.phases |= self.phases;
        if self.bound || self.bound_budget.is_some() || self.bound_solver.is_some() {
            let solver =
                Solver::default().with_budget(self.bound_budget.unwrap_or(Solver::DEFAULT_BUDGET));
            let uses_cbc = self.bound_solver == Some(BoundSolver::Cbc);
            sweep.bound = Some(if uses_cbc { solver.with_cbc()? } else { solver });
        }
        sweep.prices = self.prices.unwrap_or(sweep.prices);
        (sweep.budget, sweep.jobs, sweep.shard) =
            (self.budget.or(sweep.budget), self.jobs.unwrap_or(0).into(), self.shard);
        Ok(sweep)
    }
}

pub(crate) fn run(args: Args, registry: &Registry) -> Outcome {
    let (mut sweep, mut inputs, mut baseline) = (Sweep::new(DEFAULT_STRATEGIES), Vec::new(), None);
    let mut files: Vec<PathBuf> = args.experiment.iter().cloned().collect();
    let mut machine_file = None;
    if let Some(path) = &args.experiment {
        let experiment = Experiment::read(path, registry)?;
        files.extend(experiment.machine_file.clone());
        machine_file = experiment.machine_file;
        for cause in distinct(&experiment.skipped).iter() {
            diagnostics::say(Level::WARNING, &format!("left out of the grid: {cause}"))
        }
        (sweep, inputs, baseline) = (
            experiment.sweep,
            experiment.inputs,
            experiment.baseline.filter(|_| args.strategy.is_empty()),
        );
    }
    let sweep = args.apply(sweep)?;
    let is_run = |spec: &str| sweep.rows().find(|run| run.eq_ignore_ascii_case(spec));
    let baseline = match args.baseline.as_ref().or(baseline.as_ref()) {
        None => is_run("ion").unwrap_or(&sweep.strategies[0]),
        Some(spec) => is_run(spec).ok_or_else(|| {
            Fatal::Other(format!(
                "the baseline `{spec}` is not run; the choices are {}",
                sweep.strategies.join(", ")
            ))
        })?,
    };
    if args.paths.is_empty() && !inputs.is_empty() {
        inputs = inputs.into_iter().map(|it| args.machine.from.apply(or_embedded(it))).collect();
    } else {
        inputs = args.machine.inputs(&args.paths);
    }
    let is_peer =
        |spec: &String| regcolor_lab::PEERS.iter().any(|it| spec.eq_ignore_ascii_case(it));
    let is_idle = args.budget.is_some() && sweep.strategies.iter().all(is_peer);
    warn_of_idle([("--budget", is_idle)], "on the peers, which count no steps");
    let mut names = std::collections::HashSet::new();
    inputs.retain(|input| names.insert(plain_name(input.name())));
    if let Some((strategy, marks)) = args.marked_strategy.zip(args.marks.as_deref()) {
        sweep.run_marked(registry, &inputs, strategy, marks)?;
        return Ok(Exit::Success);
    }
    if args.count_instructions {
        sweep.can_count_instructions(registry)?;
        let is_pipe = |path: &&PathBuf| {
            path.as_os_str() == "-" || path.exists() && !path.is_file() && !path.is_dir()
        };
        if let Some(pipe) = args.paths.iter().find(is_pipe) {
            return Err(Fatal::Other(format!(
                "`--count-instructions` reads each input again, so save `{}` in a file first",
                pipe.display()
            )));
        }
    }
    let read = inputs
        .iter()
        .filter_map(Input::path)
        .chain(args.machine.path())
        .chain(files.iter().map(PathBuf::as_path));
    let output = Output::new(args.output.as_deref(), read)?;

    let progress = Progress::start(inputs.len());
    let mut results = sweep.run(registry, &inputs, &progress)?;
    let mut counted = Ok(());
    if args.count_instructions && !results.partial {
        let program = std::env::current_exe()?;
        counted = sweep.count_instructions(
            &mut results,
            |strategy, marks| again(&program, strategy, marks),
            &progress,
        );
    }
    drop(progress);
    args.origin.record(&mut results);
    options::record_machine_file(&mut results, args.machine.path().or(machine_file.as_deref()));
    // A mistyped path must not cost the results of an earlier run.
    if output.is_stdout() || results.inputs.iter().any(|input| input.sha256.is_some()) {
        output.write_results(&results, args.format, baseline)?;
    }
    if results.partial {
        diagnostics::say(
            Level::WARNING,
            "interrupted: the results hold what was finished, and are marked as partial",
        );
        return Ok(Exit::Interrupted);
    }
    counted?;
    Ok(results.worst().into())
}

/// The command of this process, for one strategy under valgrind.
fn again(program: &Path, strategy: usize, marks: &Path) -> Vec<OsString> {
    let mut words = vec![program.into(), "compare".into()];
    words.extend([
        "--marked-strategy".into(),
        strategy.to_string().into(),
        "--marks".into(),
        marks.into(),
    ]);
    words.extend(std::env::args_os().skip(2));
    words
}
