//! Results files, arranged so that strategies can be compared on the same functions.

use std::collections::{BTreeMap, BTreeSet};

use regcolor_lab::results::{BOUND, Figures, FunctionResult, Results, Row, RunSettings, Status};

use super::{Metric, ReportError};

/// A cap on the registers, or none.
pub(super) type Cap = Option<usize>;
/// A function: its input, and its number there.
pub(super) type Key<'r> = (&'r str, usize);
type Functions<'r> = BTreeMap<Key<'r>, &'r FunctionResult>;

/// One or more files that repeat no measurement.
pub(super) struct Run<'r> {
    pub(super) name: String,
    pub(super) files: Vec<&'r Results>,
    /// In the order of the files. The bound is none of them, nor are LLVM's, which have no score.
    pub(super) strategies: Vec<&'r str>,
    cells: BTreeMap<(Cap, &'r str), Functions<'r>>,
}

/// A file that repeats a measurement of those before it begins another run, such as another commit's.
pub(super) fn runs(files: &[(String, Results)]) -> Result<Vec<Run<'_>>, ReportError> {
    let mut runs: Vec<Run<'_>> = Vec::new();
    for (name, results) in files {
        let meaning = |it: &Results| {
            (
                it.is_of_graphs(),
                it.settings.prices,
                it.settings.unconstrained,
                it.settings.machine.clone(),
            )
        };
        let (file, other) = (name.clone(), files[0].0.clone());
        if let Some(what) = results.host_difference(&files[0].1) {
            return Err(ReportError::OtherHost { file, other, what });
        } else if meaning(results) != meaning(&files[0].1) {
            return Err(ReportError::Unlike { file, other });
        }
        match runs.last_mut().filter(|run| !results.rows.iter().any(|row| run.repeats(row))) {
            Some(run) => run.name += &format!(" + {name}"),
            None => runs.push(Run {
                name: name.clone(),
                files: Vec::new(),
                strategies: Vec::new(),
                cells: BTreeMap::new(),
            }),
        }
        if let Some(run) = runs.last_mut() {
            run.add(results);
        }
    }
    Ok(runs)
}

impl<'r> Run<'r> {
    fn repeats(&self, row: &Row) -> bool {
        let known = self.cells.iter().find(|cell| *cell.0 == (row.registers, &*row.strategy));
        known.filter(|_| row.strategy != BOUND).is_some_and(|cell| {
            row.per_function.iter().any(|it| cell.1.contains_key(&(&*row.input, it.number)))
        })
    }

    fn add(&mut self, results: &'r Results) {
        self.files.push(results);
        for row in &results.rows {
            if row.strategy != BOUND
                && !row.is_llvms()
                && !self.strategies.contains(&&*row.strategy)
            {
                self.strategies.push(&row.strategy);
            }
            let functions = row.per_function.iter().map(|it| ((&*row.input, it.number), it));
            self.cells.entry((row.registers, &row.strategy)).or_default().extend(functions);
        }
    }

    pub(super) fn settings(&self) -> &'r RunSettings {
        &self.files[0].settings
    }

    /// In ascending order, with no cap last.
    pub(super) fn caps(&self) -> Vec<Cap> {
        let mut caps: Vec<Cap> = self.cells.keys().map(|key| key.0).collect();
        caps.dedup();
        caps.sort_by_key(|cap| cap.unwrap_or(usize::MAX));
        caps
    }

    pub(super) fn functions(
        &self,
        cap: Cap,
        strategy: &'r str,
    ) -> impl Iterator<Item = (Key<'r>, &'r FunctionResult)> {
        self.cells.get(&(cap, strategy)).into_iter().flatten().map(|(&key, &result)| (key, result))
    }

    pub(super) fn solved(&self, cap: Cap, strategy: &'r str) -> BTreeSet<Key<'r>> {
        self.functions(cap, strategy)
            .filter(|it| it.1.status == Status::Verified)
            .map(|it| it.0)
            .collect()
    }

    /// Every function that any strategy was given under `cap`.
    pub(super) fn attempted(&self, cap: Cap) -> BTreeSet<Key<'r>> {
        self.strategies.iter().flat_map(|&it| self.functions(cap, it)).map(|it| it.0).collect()
    }

    /// The strategies that solved anything under `cap`, on what all of them solved.
    pub(super) fn panel(&self, cap: Cap) -> Panel<'r> {
        let strategies: Vec<&str> = self
            .strategies
            .iter()
            .copied()
            .filter(|&it| !self.solved(cap, it).is_empty())
            .collect();
        let keys = common(strategies.iter().map(|&it| self.solved(cap, it)));
        self.panel_of(cap, strategies, keys)
    }

    /// Each of `strategies` must have a result for each of `keys`.
    pub(super) fn panel_of(
        &self,
        cap: Cap,
        strategies: Vec<&'r str>,
        keys: Vec<Key<'r>>,
    ) -> Panel<'r> {
        let column = |&strategy: &&'r str| {
            keys.iter().map(|key| self.cells[&(cap, strategy)][key]).collect()
        };
        Panel { cap, results: strategies.iter().map(column).collect(), strategies, keys }
    }
}

pub(super) fn common<'r>(sets: impl Iterator<Item = BTreeSet<Key<'r>>>) -> Vec<Key<'r>> {
    sets.reduce(|a, b| &a & &b).unwrap_or_default().into_iter().collect()
}

/// Some strategies' results on the same functions.
pub(super) struct Panel<'r> {
    pub(super) cap: Cap,
    pub(super) strategies: Vec<&'r str>,
    pub(super) keys: Vec<Key<'r>>,
    /// By strategy, and then by function.
    pub(super) results: Vec<Vec<&'r FunctionResult>>,
}

impl Panel<'_> {
    pub(super) fn position(&self, strategy: &str) -> Option<usize> {
        self.strategies.iter().position(|&it| it == strategy)
    }

    pub(super) fn costs(&self, metric: Metric) -> Vec<Vec<f64>> {
        self.results
            .iter()
            .map(|own| own.iter().map(|it| metric.of(&it.figures)).collect())
            .collect()
    }

    /// Each strategy's sum of `figure`.
    pub(super) fn totals(&self, figure: impl Fn(&Figures) -> f64) -> Vec<f64> {
        self.results
            .iter()
            .map(|own| own.iter().fold(0.0, |sum, it| sum + figure(&it.figures)))
            .collect()
    }
}
