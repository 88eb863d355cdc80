//! An evaluation section from results files: plots, tables and statistics. `docs/experiments.md` has
//! the methods.

mod axis;
mod commands;
mod differences;
mod executed;
mod facts;
mod labels;
mod plot;
mod runs;
mod sections;
mod statistics;
mod study;
mod trend;
mod write;

pub use commands::Surroundings;

use regcolor_lab::results::{Figures, Results};
use serde::Serialize;

use crate::grid::Grid;
use executed::Programs;
use labels::Labels;
use runs::Joined;
use sections::{Subject, cap_name};
use study::Run;
use trend::Trend;

/// The figure that strategies are compared by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The weighted price of the added code, or for a graph, of its spills and moves.
    Score,
    /// The unweighted price.
    StaticCost,
    /// How many colors a graph takes.
    Colors,
}

impl Metric {
    fn name(self) -> &'static str {
        match self {
            Self::Score => "score",
            Self::StaticCost => "static cost",
            Self::Colors => "colors",
        }
    }

    fn of(self, figures: &Figures) -> f64 {
        match self {
            Self::Score => figures.cost.score,
            Self::StaticCost => figures.cost.static_cost,
            Self::Colors => figures.colors.unwrap_or(0) as f64,
        }
    }
}

/// What to report on.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The strategy that ratios are to. By default `ion`, or else the first.
    pub baseline: Option<String>,
    /// The register count of all sections but the one against K. By default the highest.
    pub registers: Option<usize>,
    /// By default the score, or for graphs on which that is always 0, the colors. For programs
    /// that ran, the default is what they executed.
    pub metric: Option<Metric>,
    /// Labels of the user's, each with its spec.
    pub names: Vec<(String, String)>,
    /// With this, an `explain` command is printed only if it finds its input and its strategies.
    pub surroundings: Option<Surroundings>,
}

/// Why there is no report.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum ReportError {
    #[error(
        "{file} and {other} cannot be compared: they differ in prices, machine or `--unconstrained`, or only one is of graphs"
    )]
    Unlike { file: String, other: String },
    #[error("the results have no {what} `{name}`; the choices are {choices}")]
    Missing { what: &'static str, name: String, choices: String },
    #[error("the results have no function, or none that all of their strategies solved")]
    NothingInCommon,
    #[error("{file} and {other} cannot be compared: their {what} differ")]
    OtherHost { file: String, other: String, what: &'static str },
    #[error("{file} and {other} cannot be compared: their input {input} is not the same")]
    OtherInput { file: String, other: String, input: String },
    #[error("two strategies would be called `{name}`")]
    RepeatedLabel { name: String },
}

/// What the gate says of one run.
#[derive(Debug, Serialize)]
struct Finding {
    run: String,
    verdict: String,
    is_bad: bool,
    /// Each list's title and items.
    lists: Vec<(&'static str, Vec<String>)>,
}

impl Finding {
    fn details(&self) -> impl Iterator<Item = String> {
        self.lists.iter().flat_map(|(title, items)| {
            let kind = if *title == crate::gate::REGRESSIONS { "Regression" } else { title };
            items.iter().map(move |item| format!("{kind}: {item}"))
        })
    }
}

#[derive(Debug, Serialize)]
struct Section {
    /// Names its anchor and its files.
    id: &'static str,
    title: &'static str,
    text: String,
    plot: Option<String>,
    table: Option<Grid>,
    findings: Vec<Finding>,
    /// The extension and the text of each file that it can be saved as.
    files: Vec<(&'static str, String)>,
}

impl Section {
    fn new(id: &'static str, title: &'static str, text: String) -> Self {
        Self { id, title, text, plot: None, table: None, findings: Vec::new(), files: Vec::new() }
    }

    fn with_plot(mut self, svg: String) -> Self {
        self.files.push(("svg", svg.clone()));
        Self { plot: Some(svg), ..self }
    }

    fn with_table(self, grid: Grid) -> Self {
        Self { table: Some(grid.clone()), ..self.with_files(&grid) }
    }

    fn with_findings(self, findings: Vec<Finding>) -> Self {
        let mut grid = Grid::new(&["run", "finding"]).with_names(2);
        for finding in &findings {
            for line in [finding.verdict.clone()].into_iter().chain(finding.details()) {
                grid.push(vec![finding.run.clone(), line]);
            }
        }
        Self { findings, ..self.with_files(&grid) }
    }

    fn with_files(mut self, grid: &Grid) -> Self {
        // A command is no use on paper.
        let latex = grid.without("command").to_latex();
        self.files.extend([("csv", grid.to_csv()), ("md", grid.to_markdown()), ("tex", latex)]);
        self
    }
}

/// A report, which can be written in several forms.
#[derive(Serialize)]
pub struct Report<'r> {
    /// What was measured, and what is left out.
    facts: Vec<String>,
    sections: Vec<Section>,
    #[serde(skip)]
    runs: Vec<Joined<'r>>,
}

impl<'r> Report<'r> {
    /// The report on `files`, each with its name. Files that repeat no measurement are one run.
    /// Of several runs, the oldest comes first.
    pub fn new(files: &'r [(String, Results)], options: &Options) -> Result<Self, ReportError> {
        let runs = runs::join(files)?;
        let last = runs.last().ok_or(ReportError::NothingInCommon)?;
        let specs = runs.iter().rev().flat_map(|run| &run.results.rows).map(|row| &*row.strategy);
        let labels = Labels::new(specs, &options.names)?;
        let (mut facts, mut sections) =
            match last.results.route().is_some() && options.metric.is_none() {
                true => of_programs(&runs, &labels, options)?,
                false => of_costs(&runs, &labels, options)?,
            };
        facts.extend(facts::of_run(last));
        sections.extend(labels.section());
        Ok(Self { facts, sections, runs })
    }
}

/// The facts and the sections.
type Content = Result<(Vec<String>, Vec<Section>), ReportError>;

fn of_programs<'a>(runs: &'a [Joined<'a>], labels: &'a Labels<'a>, options: &Options) -> Content {
    if let Some(k) = options.registers {
        return Err(missing("register count", &k.to_string(), vec![cap_name(None)]));
    }
    let programs = Programs::new(&runs[runs.len() - 1], labels, options.baseline.as_deref())?;
    let mut sections = Vec::new();
    if runs.len() > 1 {
        let executed = |it: &Figures| it.execution.unwrap_or_default().executed_instructions as f64;
        let trend = Trend::new(runs, labels, None, true);
        sections = trend.sections("executed instructions", 0, executed, Some(programs.baseline));
    }
    sections.extend(programs.sections());
    Ok((programs.facts(), sections))
}

fn of_costs<'a>(runs: &'a [Joined<'a>], labels: &'a Labels<'a>, options: &Options) -> Content {
    let run = Run::new(&runs[runs.len() - 1], labels);
    let trend = |cap, metric: Metric, baseline| match runs.len() {
        1 => Vec::new(),
        _ => Trend::new(runs, labels, cap, false).sections(
            metric.name(),
            3,
            |it| metric.of(it),
            baseline,
        ),
    };
    let subject = match subject(&run, options) {
        // The trend must show a last run in which everything failed.
        Err(error @ ReportError::NothingInCommon) if runs.len() > 1 => {
            let fact = format!("{}: {error}, so there is only the trend.", run.joined.name);
            let cap = options.registers.or(run.caps().last().copied().flatten());
            return Ok((vec![fact], trend(cap, options.metric.unwrap_or(Metric::Score), None)));
        }
        subject => subject?,
    };
    let mut sections = trend(subject.panel.cap, subject.metric, Some(subject.baseline));
    sections.push(subject.summary());
    let optional =
        [subject.quality_and_time(), subject.parts(), subject.distances(), subject.against_k()];
    sections.extend(optional.into_iter().flatten());
    sections.extend([subject.profiles(), subject.distribution()]);
    sections.extend(subject.differences(options.surroundings.as_ref()));
    sections.push(subject.coverage());
    Ok((facts::of_costs(&subject), sections))
}

fn missing(what: &'static str, name: &str, choices: Vec<String>) -> ReportError {
    ReportError::Missing { what, name: name.into(), choices: choices.join(", ") }
}

fn subject<'a, 'r>(run: &'a Run<'r>, options: &Options) -> Result<Subject<'a, 'r>, ReportError> {
    let (caps, is_of_graphs) = (run.caps(), run.joined.results.is_of_graphs());
    let cap = options.registers.or(caps.last().copied().flatten());
    if options.registers.is_some() && !caps.contains(&cap) {
        return Err(missing(
            "register count",
            &cap_name(cap),
            caps.into_iter().map(cap_name).collect(),
        ));
    }
    let panel = Some(run.panel(cap))
        .filter(|it| !it.keys.is_empty())
        .ok_or(ReportError::NothingInCommon)?;
    let base = match &options.baseline {
        Some(name) => panel.position(run.labels.spec(name)).ok_or_else(|| {
            missing(
                "solving strategy",
                name,
                panel.strategies.iter().map(|&it| it.into()).collect(),
            )
        })?,
        None => panel.position("ion").unwrap_or(0),
    };
    let has_no_score = is_of_graphs && panel.totals(|it| it.cost.score).iter().all(|&it| it == 0.0);
    let metric =
        options.metric.unwrap_or(if has_no_score { Metric::Colors } else { Metric::Score });
    let other = if is_of_graphs { Metric::Colors } else { Metric::StaticCost };
    if ![Metric::Score, other].contains(&metric) {
        return Err(missing(
            "metric",
            metric.name(),
            vec!["score".into(), other.name().replace(' ', "-")],
        ));
    }
    Ok(Subject { run, baseline: panel.strategies[base], base, panel, metric })
}
