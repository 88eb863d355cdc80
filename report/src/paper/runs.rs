//! From results files to runs: those that repeat no measurement are joined.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use regcolor_lab::Shard;
use regcolor_lab::results::{BOUND, Results, Row, plain_name};

use super::ReportError;

/// One or more files that repeat no measurement, as one.
pub(super) struct Joined<'r> {
    /// Its label or commit, or else its files.
    pub(super) name: String,
    pub(super) files: Vec<&'r (String, Results)>,
    pub(super) results: Cow<'r, Results>,
}

/// A file that repeats a measurement of those before it begins another run, and so does one of
/// another commit.
pub(super) fn join(files: &[(String, Results)]) -> Result<Vec<Joined<'_>>, ReportError> {
    let mut runs: Vec<Joined<'_>> = Vec::new();
    for file @ (name, results) in files {
        check_alike(file, &files[0])?;
        if let Some(run) = runs.last_mut() {
            let names = run.names_of(results);
            if !run.is_repeated_by(results, &names) {
                run.add(file, &names)?;
                continue;
            }
        }
        let name = results.title().unwrap_or(name.clone());
        runs.push(Joined { name, files: vec![file], results: Cow::Borrowed(results) });
    }
    Ok(runs)
}

fn check_alike(
    (file, ours): &(String, Results),
    (other, theirs): &(String, Results),
) -> Result<(), ReportError> {
    let (file, other) = (file.clone(), other.clone());
    // A file in which everything failed does not show whether it is of graphs.
    let has_figures = |it: &Results| it.rows.iter().any(|row| row.verified > 0);
    let is_other_kind =
        has_figures(ours) && has_figures(theirs) && ours.is_of_graphs() != theirs.is_of_graphs();
    let meaning =
        |it: &Results| (it.settings.prices, it.settings.unconstrained, it.settings.machine.clone());
    match ours.host_difference(theirs).or(ours.graph_difference(theirs)) {
        Some(what) => Err(ReportError::OtherHost { file, other, what }),
        None if is_other_kind || meaning(ours) != meaning(theirs) => {
            Err(ReportError::Unlike { file, other })
        }
        None => Ok(()),
    }
}

/// The name that each input of a file has in a run.
type Names<'a> = HashMap<&'a str, String>;

impl<'r> Joined<'r> {
    /// An input is one of the run's if its path is, or if it has its file name and its content.
    fn names_of(&self, results: &'r Results) -> Names<'r> {
        let known = &self.results.inputs;
        let by_path: HashMap<_, _> =
            known.iter().map(|it| (plain_name(&it.name), &it.name)).collect();
        let own: HashSet<_> = results.inputs.iter().map(|it| plain_name(&it.name)).collect();
        let content = |name: &str, sha256: &Option<String>| {
            Some((Path::new(name).file_name()?.to_owned(), sha256.clone()?))
        };
        let others = known.iter().filter(|it| !own.contains(&plain_name(&it.name)));
        let mut by_content: HashMap<_, _> =
            others.filter_map(|it| Some((content(&it.name, &it.sha256)?, &it.name))).collect();
        let mut names = Names::new();
        for input in &results.inputs {
            let same = by_path.get(&plain_name(&input.name)).copied();
            let same = same.or_else(|| by_content.remove(&content(&input.name, &input.sha256)?));
            names.extend(same.map(|name| (&*input.name, name.clone())));
        }
        names
    }

    fn is_repeated_by(&self, results: &Results, names: &Names<'_>) -> bool {
        let commits = self.results.commit.as_ref().zip(results.commit.as_ref());
        let known: HashMap<_, _> =
            self.results.rows.iter().map(|row| (key(row, &Names::new()), row)).collect();
        let is_repeated = |row: &Row| {
            known.get(&key(row, names)).is_some_and(|known| {
                let numbers: HashSet<usize> =
                    known.per_function.iter().map(|it| it.number).collect();
                results.shard.is_none()
                    || row.per_function.iter().any(|it| numbers.contains(&it.number))
            })
        };
        // Files of different strategies often have the same peers, to compare with.
        let rows = || results.rows.iter().filter(|row| row.strategy != BOUND);
        let has_own = rows().any(|row| !is_peer(row));
        commits.is_some_and(|(ours, theirs)| ours != theirs)
            || rows().filter(|row| !(has_own && is_peer(row))).any(is_repeated)
    }

    fn add(
        &mut self,
        file @ (name, results): &'r (String, Results),
        names: &Names<'_>,
    ) -> Result<(), ReportError> {
        if let Some(input) = self.other_input(results, names) {
            let (file, other) = (name.clone(), self.files[0].0.clone());
            return Err(ReportError::OtherInput { file, other, input });
        }
        let title = results.title().unwrap_or(name.clone());
        if self.files.iter().all(|it| it.1.title().as_ref() != Some(&title)) {
            self.name += &format!(" + {title}");
        }
        self.files.push(file);

        let whole = self.results.to_mut();
        whole.partial |= results.partial;
        whole.shard = None;
        whole
            .inputs
            .extend(results.inputs.iter().filter(|it| !names.contains_key(&*it.name)).cloned());
        for entry in &results.settings.strategies {
            if whole.settings.strategies.iter().all(|known| known.0 != entry.0) {
                whole.settings.strategies.push(entry.clone());
            }
        }
        let places: HashMap<_, _> =
            whole.rows.iter().map(|row| key(row, &Names::new())).zip(0..).collect();
        for row in &results.rows {
            let key = key(row, names);
            let Some(&place) = places.get(&key) else {
                whole.rows.push(row.clone());
                whole.rows.last_mut().expect("it was just added").input = key.0;
                continue;
            };
            if results.route().is_some() {
                continue;
            }
            // Another shard of the row, or a peer or the bound once more.
            let mut functions: Vec<_> = std::mem::take(&mut whole.rows[place].per_function);
            functions.extend(row.per_function.iter().cloned());
            functions.sort_by_key(|it| it.number);
            functions.dedup_by_key(|it| it.number);
            whole.rows[place] = Row::new(&key.0, &row.strategy, row.registers, functions);
        }
        Ok(())
    }

    /// An input that has one name in the run and in `results`, but not one content.
    fn other_input(&self, results: &Results, names: &Names<'_>) -> Option<String> {
        let sums: HashMap<_, _> =
            self.results.inputs.iter().map(|it| (&it.name, &it.sha256)).collect();
        let differs = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
        let mut inputs = results.inputs.iter();
        let input = inputs
            .find(|it| names.get(&*it.name).is_some_and(|name| differs(sums[name], &it.sha256)));

        // The same C file gives other functions if a header or the compiler differs.
        let rows = self.results.rows.iter();
        let functions: HashMap<_, _> = rows
            .flat_map(|row| row.per_function.iter().map(move |it| ((&row.input, it.number), it)))
            .collect();
        let row = results.rows.iter().find(|row| {
            let known = |number| functions.get(&(names.get(&*row.input)?, number));
            row.per_function.iter().any(|it| {
                known(it.number).is_some_and(|known| {
                    differs(&known.hash, &it.hash) || differs(&known.machine, &it.machine)
                })
            })
        });
        input.map(|it| it.name.clone()).or(row.map(|it| it.input.clone()))
    }

    /// How many shards it has and how many there are, if some are missing for any strategy.
    pub(super) fn lacking_shards(&self) -> Option<(usize, usize)> {
        let mut shards: HashMap<_, Vec<Shard>> = HashMap::new();
        for (_, results) in &self.files {
            for (spec, _) in &results.settings.strategies {
                shards.entry(spec).or_default().extend(results.shard);
            }
        }
        let counts = shards.into_values().filter_map(|all| Some((all.len(), all.first()?.count)));
        counts.filter(|(found, count)| found < count).min()
    }
}

fn key(row: &Row, names: &Names<'_>) -> (String, String, Option<usize>) {
    (names.get(&*row.input).unwrap_or(&row.input).clone(), row.strategy.clone(), row.registers)
}

fn is_peer(row: &Row) -> bool {
    row.is_llvms() || regcolor_lab::PEERS.contains(&&*row.strategy)
}
