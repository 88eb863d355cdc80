//! An evaluation section from results files: plots, tables and statistics. `docs/reports.md` has
//! the methods.

mod axis;
mod differences;
mod plot;
mod sections;
mod statistics;
mod study;
mod trend;

use regcolor_core::cost::Prices;
use regcolor_lab::results::{Figures, Results, RunSettings};
use serde::Serialize;

use crate::grid::{Grid, wrap};
use crate::text::{markdown, printable};
use sections::{Subject, cap_name};
use study::Run;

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
    /// By default the score, or for graphs on which that is always 0, the colors.
    pub metric: Option<Metric>,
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
}

#[derive(Debug, Serialize)]
struct Section {
    /// Names its anchor and its files.
    id: &'static str,
    title: &'static str,
    text: String,
    plot: Option<String>,
    table: Option<Grid>,
    /// The extension and the text of each file that it can be saved as.
    files: Vec<(&'static str, String)>,
}

impl Section {
    fn new(id: &'static str, title: &'static str, text: String) -> Self {
        Self { id, title, text, plot: None, table: None, files: Vec::new() }
    }

    fn with_plot(mut self, svg: String) -> Self {
        self.files.push(("svg", svg.clone()));
        Self { plot: Some(svg), ..self }
    }

    fn with_table(mut self, grid: Grid) -> Self {
        self.files.extend([
            ("csv", grid.to_csv()),
            ("md", grid.to_markdown()),
            ("tex", grid.to_latex()),
        ]);
        Self { table: Some(grid), ..self }
    }
}

/// A report, which can be written in several forms.
#[derive(Serialize)]
pub struct Report<'r> {
    /// What was measured, and what is left out.
    facts: Vec<String>,
    sections: Vec<Section>,
    #[serde(skip)]
    runs: Vec<Run<'r>>,
}

impl<'r> Report<'r> {
    /// The report on `files`, each with its name. Files that repeat no measurement are one run.
    /// Of several runs, the oldest comes first.
    pub fn new(files: &'r [(String, Results)], options: &Options) -> Result<Self, ReportError> {
        let runs = study::runs(files)?;
        let subject = subject(runs.last().ok_or(ReportError::NothingInCommon)?, options)?;
        let mut sections = vec![subject.summary(), subject.quality_and_time()];
        sections.extend(
            [subject.parts(), subject.distances(), subject.against_k()].into_iter().flatten(),
        );
        sections.extend([subject.profiles(), subject.distribution()]);
        sections.extend(if runs.len() > 1 { subject.trends(&runs) } else { Vec::new() });
        sections.extend(subject.differences().into_iter().chain([subject.coverage()]));
        Ok(Self { facts: facts(&subject), sections, runs })
    }

    /// One page that needs no other file.
    pub fn to_html(&self) -> String {
        crate::page::render("report.html", self)
    }

    /// The tables, for a terminal. The long one, of differences, is left out.
    pub fn to_terminal(&self) -> String {
        let sections = self.sections.iter().filter(|it| it.id != "differences").map(|it| {
            let table = it.table.as_ref().map_or(String::new(), Grid::to_terminal);
            format!("\n{}\n{}{table}", it.title, wrap(&printable(&it.text)))
        });
        self.facts.iter().map(|fact| wrap(&printable(fact))).chain(sections).collect()
    }

    /// The tables, in Markdown.
    pub fn to_markdown(&self) -> String {
        let sections = self.sections.iter().map(|it| {
            let table = it.table.as_ref().map_or(String::new(), Grid::to_markdown);
            format!("\n## {}\n\n{}\n\n{table}", it.title, markdown(&it.text))
        });
        self.facts.iter().map(|fact| format!("- {}\n", markdown(fact))).chain(sections).collect()
    }

    /// Every function's figures in long form: a line for each run, strategy and register count.
    pub fn to_csv(&self) -> String {
        let rows = self
            .runs
            .iter()
            .flat_map(|run| run.files.iter().flat_map(|it| &it.rows).map(|row| (&*run.name, row)));
        crate::csv::per_function(rows)
    }

    /// The name and the text of each plot and table in each of its formats, and of `functions.csv`.
    pub fn files(&self) -> Vec<(String, String)> {
        let each = self.sections.iter().flat_map(|it| {
            it.files.iter().map(|file| (format!("{}.{}", it.id, file.0), file.1.clone()))
        });
        each.chain([("functions.csv".into(), self.to_csv())]).collect()
    }
}

fn subject<'a, 'r>(run: &'a Run<'r>, options: &Options) -> Result<Subject<'a, 'r>, ReportError> {
    let missing = |what, name: &str, choices: Vec<String>| ReportError::Missing {
        what,
        name: name.into(),
        choices: choices.join(", "),
    };
    let (caps, is_of_graphs) = (run.caps(), run.files[0].is_of_graphs());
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
        Some(name) => panel.position(name).ok_or_else(|| {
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

/// The prices as `--prices` takes them, unless they are the usual ones.
fn other_prices(settings: &RunSettings) -> Option<String> {
    let Prices { load, store, copy, cheap_remat, remat, callee_saved, .. } = settings.prices;
    (settings.prices != Prices::DEFAULT).then(|| format!("load={load},store={store},move={copy},cheap_remat={cheap_remat},remat={remat},callee_saved={callee_saved}"))
}

fn facts(Subject { run, panel, .. }: &Subject<'_, '_>) -> Vec<String> {
    let all = run.attempted(panel.cap);
    let mut inputs: Vec<&str> = all.iter().map(|key| key.0).collect();
    inputs.dedup();
    let inputs =
        if inputs.len() > 6 { format!("{} inputs", inputs.len()) } else { inputs.join(", ") };
    let setting = if run.settings().unconstrained { ", unconstrained" } else { "" };
    let k = panel.cap.map_or(String::new(), |k| format!(", at K = {k}"));
    let mut facts = vec![
        format!("{}: {inputs}{k}{setting}.", run.name),
        format!(
            "Compared: {} of {}. Left out, as bad input or as unsolved by some strategy: {}.",
            panel.keys.len(),
            all.len(),
            all.len() - panel.keys.len()
        ),
    ];
    let absent: Vec<&str> =
        run.strategies.iter().copied().filter(|it| panel.position(it).is_none()).collect();
    facts.extend(
        (!absent.is_empty())
            .then(|| format!("Left out, as they solved nothing: {}.", absent.join(", "))),
    );
    for &strategy in &run.strategies {
        let fallbacks: u64 =
            run.functions(panel.cap, strategy).map(|it| it.1.figures.effort.fallbacks).sum();
        facts.extend((fallbacks > 0).then(|| {
            format!(
                "{strategy} left {fallbacks} function(s) past its budget to the spiller next-use."
            )
        }));
        let excess: u64 =
            run.functions(panel.cap, strategy).map(|it| it.1.figures.effort.excess_pressure).sum();
        facts.extend((excess > 0).then(|| {
            format!("The spiller of {strategy} left too many values in registers at {excess} instruction(s), which were repaired.")
        }));
    }
    if run.files[0].route().is_some() {
        facts.push("This report compares the allocations of the programs' functions. The table of `run` has what was executed.".into());
        let mut errors: Vec<&String> =
            run.files.iter().flat_map(|it| &it.rows).filter_map(|row| row.error.as_ref()).collect();
        errors.dedup();
        facts.extend(errors.into_iter().map(|error| format!("FAILED: {error}")));
    }
    facts.extend(other_prices(run.settings()).map(|prices| format!("Prices: {prices}.")));
    let shards: Vec<_> = run.files.iter().filter_map(|it| it.shard).collect();
    let lacking = shards.first().filter(|it| shards.len() < it.count);
    facts.extend(
        lacking.map(|it| format!("PARTIAL: this is only {} of {} shards.", shards.len(), it.count)),
    );
    facts.extend(
        run.files.iter().any(|it| it.partial).then(|| "PARTIAL: a run was interrupted.".into()),
    );
    facts
}
