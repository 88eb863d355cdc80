//! The gate: what got better and what got worse, between two runs. `docs/gate.md` has the rules.
//!
//! ```
//! use regcolor_formats::Input;
//! use regcolor_lab::gate::{Rules, compare_results};
//! use regcolor_lab::{Sweep, registry};
//!
//! let run = |code: &'static [u8]| {
//!     Sweep::new(["chordal"]).run(&registry(), &[Input::from_bytes("f.ir", code)], &())
//! };
//! let (old, new) = (run(b"a = op()\nop a")?, run(b"a = op()\ncall g()\nop a")?);
//! assert!(!compare_results(&old, &new, &Rules::default())?.regressions.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod comparable;
mod criterion;
mod matching;
mod metric;
mod quality;
mod time;

pub use comparable::GateError;
pub use criterion::{Benchmarks, compare_benchmarks};
pub use matching::{MatchedRow, Matching};
pub use metric::Metric;
pub use quality::compare_results;
pub use time::{Finding, TimeVerdict};

use crate::results::Results;

/// What counts as a regression. Shares are fractions: 0.05 is 5%.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rules {
    /// The figures that are gated.
    pub metrics: Vec<Metric>,
    /// By how much a row's total may rise.
    pub total: f64,
    /// By how much one function's figure may rise.
    pub function: f64,
    /// A rise of one function's figure by no more than this always passes.
    pub slack: f64,
    /// By how much a time may rise. `None` leaves the times of results files ungated.
    pub time: Option<f64>,
    /// Whether functions and benchmarks may disappear.
    pub allow_lost: bool,
    /// By how much a row's `alloc_instructions` may rise.
    pub instructions: f64,
    /// The strategy by which times are scaled. By default a peer, if one was run.
    pub reference: Option<String>,
    /// Whether a function may have no name or another's. If its code changes, its place decides.
    pub allow_unnamed: bool,
}

impl Rules {
    /// By how much a benchmark's time may rise unless [`Self::time`] says.
    pub(crate) const BENCHMARK_TIME: f64 = 0.05;

    /// The default rules for what the files have measured.
    pub fn for_results(old: &Results, new: &Results) -> Self {
        let mut rules = match new.route() {
            Some(_) => Self::for_programs(),
            None if new.is_of_graphs() => Self::for_graphs(),
            None => Self::default(),
        };
        // If the new results lack the counts, the comparison is refused, and does not pass unseen.
        if old.counts_instructions() {
            rules.metrics.extend("alloc_instructions".parse::<Metric>());
        }
        rules
    }

    /// The default rules for the results of `run`, which gate the executed instructions too.
    fn for_programs() -> Self {
        let mut rules = Self::default();
        rules.metrics.splice(..0, "executed_instructions".parse());
        rules
    }

    /// The default rules for the results of `color`, which gate the colors too.
    pub fn for_graphs() -> Self {
        let metrics = ["colors", "score", "slots"].iter().filter_map(|name| name.parse().ok());
        Self { metrics: metrics.collect(), ..Self::default() }
    }
}

impl Default for Rules {
    fn default() -> Self {
        let metrics =
            ["score", "static_cost", "slots"].iter().filter_map(|name| name.parse().ok()).collect();
        Self {
            metrics,
            total: 0.005,
            function: 0.1,
            slack: 1.0,
            time: None,
            allow_lost: false,
            instructions: 0.01,
            reference: None,
            allow_unnamed: false,
        }
    }
}

/// One figure on both sides.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The figure's name, which is also its unit.
    pub metric: &'static str,
    /// Its value in the baseline.
    pub old: f64,
    /// Its value now.
    pub new: f64,
}

impl Change {
    /// The rise as a share of the old value. From zero it is infinite, and from zero to zero, zero.
    pub fn rise(&self) -> f64 {
        // Sums of the same prices in another order differ in their last bits.
        let is_same = (self.new - self.old).abs() <= 1e-9 * self.old.abs().max(1.0);
        if is_same { 0.0 } else { (self.new - self.old) / self.old.max(0.0) }
    }
}

/// What is wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cause {
    /// A function fails that did not before, with this error.
    Failure(String),
    /// The baseline has a row that the new results lack.
    MissingRow,
    /// The baseline has a function or a benchmark that the new results lack.
    Lost,
    /// A figure rose by more than its threshold.
    Rise(Change),
}

/// Something that fails the gate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Regression {
    /// The row or the benchmark.
    pub subject: String,
    /// The function, unless it is about the whole row.
    pub function: Option<String>,
    /// What is wrong.
    pub cause: Cause,
    /// For a total that rose: the functions that added most to it.
    pub culprits: Vec<(String, Change)>,
}

/// How a row or a benchmark has changed.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The row or the benchmark.
    pub subject: String,
    /// The gated figures, summed over the functions that both sides verified.
    pub totals: Vec<Change>,
    /// The functions whose first gated figure fell, the greatest change first.
    pub helped: Vec<(String, Change)>,
    /// Those where it rose.
    pub hurt: Vec<(String, Change)>,
    /// Those that only the baseline has.
    pub lost: Vec<String>,
    /// Those that only the new results have, or that only they verified.
    pub gained: Vec<String>,
    /// The lost functions and the gained ones again, with their figures.
    pub left_out: [Vec<LeftOut>; 2],
    /// The old and the new name of each function that was matched by its hash.
    pub renamed: Vec<[String; 2]>,
    /// The functions whose code has changed under one name.
    pub changed: Vec<String>,
    /// Whether the totals cover anything.
    pub is_compared: bool,
}

/// A function that is in no total, since only one side has it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LeftOut {
    /// Its name.
    pub name: String,
    /// Each gated figure, unless it failed.
    pub figures: Vec<(&'static str, f64)>,
}

/// A figure of the new results, for a tracker to draw.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The row or the benchmark, and the figure.
    pub name: String,
    /// Its unit.
    pub unit: &'static str,
    /// Its value.
    pub value: f64,
    /// The least and the greatest value, for a time.
    pub range: Option<[f64; 2]>,
}

/// The outcome of a comparison. It passes if it has no regression.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The regressions, the worst first.
    pub regressions: Vec<Regression>,
    /// Each row or benchmark that both sides have.
    pub summaries: Vec<Summary>,
    /// Those that only the new side has, or whose program failed only in the baseline.
    pub added: Vec<String>,
    /// The programs and functions that failed on both sides, each with its error.
    pub still_failing: Vec<String>,
    /// The new side's figures.
    pub readings: Vec<Reading>,
    /// What each time says, if times are gated.
    pub times: Vec<TimeVerdict>,
    /// What else differs between the two sides, such as an input or an option.
    pub notes: Vec<String>,
    /// The label or commit of the old side and of the new.
    pub titles: [Option<String>; 2],
    /// Whether the user has accepted the regressions.
    pub is_accepted: bool,
}

impl Verdict {
    fn fail(&mut self, subject: &str, function: Option<&str>, cause: Cause) {
        self.regressions.push(Regression {
            subject: subject.into(),
            function: function.map(Into::into),
            cause,
            culprits: Vec::new(),
        });
    }

    fn add_time(&mut self, time: TimeVerdict) {
        if time.finding == Finding::Regression {
            self.regressions.push(Regression {
                subject: time.subject.clone(),
                function: None,
                cause: Cause::Rise(time.change.clone()),
                culprits: time.culprits.clone(),
            });
        }
        self.times.push(time);
    }

    /// The times that allow no verdict.
    pub fn inconclusive(&self) -> impl Iterator<Item = &TimeVerdict> {
        self.times.iter().filter(|it| matches!(it.finding, Finding::Inconclusive(_)))
    }

    /// Failures, missing rows, lost functions, totals, and then single functions. Totals go by
    /// their relative rise and functions by their absolute one, since a small function's is noisy.
    fn sorted(mut self) -> Self {
        let key = |regression: &Regression| match &regression.cause {
            Cause::Failure(_) => (0, 0.0),
            Cause::MissingRow => (1, 0.0),
            Cause::Lost => (2, 0.0),
            Cause::Rise(change) if regression.function.is_none() => (3, change.rise()),
            Cause::Rise(change) => (4, change.new - change.old),
        };
        self.regressions
            .sort_by(|a, b| key(a).0.cmp(&key(b).0).then(f64::total_cmp(&key(b).1, &key(a).1)));
        self
    }
}
