//! Checking and pricing allocations that another program made.

use std::collections::{HashMap, VecDeque};

use regcolor_core::analysis::Context;
use regcolor_core::check::check;
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::ir::Site;
use regcolor_formats::allocation::{AllocationRecord, Line};
use regcolor_formats::assignment::Assignment;
use regcolor_formats::{Input, InputError, Place, Unit};

use crate::results::{Figures, FunctionResult, InputRecord, Results, Row, Status, check_row_name};
use crate::{Prepared, Problem, Setting, Shard};

/// How to judge an allocation file, or plain maps from values to registers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Audit {
    /// What stands for the strategy in the results.
    pub name: String,
    /// The setting that the allocations were made in. Only its first register count is used.
    pub setting: Setting,
    /// The prices.
    pub prices: Prices,
    /// The one function to judge, if not all.
    pub function: Option<String>,
    /// Which share of the functions to judge, if not all.
    pub shard: Option<Shard>,
}

/// The lines of an allocation file that no function has taken yet.
#[derive(Default)]
struct Pool<'a> {
    file: &'a str,
    lines: Vec<Option<Line>>,
    by_name: HashMap<String, VecDeque<usize>>,
}

impl<'a> Pool<'a> {
    fn new(input: &'a Input) -> Result<Self, InputError> {
        let lines = AllocationRecord::read_all(input)?;
        if lines.is_empty() {
            return Err(Place::file(input.name()).error("it holds no allocation"));
        }
        let mut by_name: HashMap<String, VecDeque<usize>> = HashMap::new();
        for (index, (_, record)) in lines.iter().enumerate() {
            let name = record.as_ref().ok().and_then(|record| record.function.clone());
            if let Some(name) = name {
                by_name.entry(name).or_default().push_back(index);
            }
        }
        Ok(Self { file: input.name(), lines: lines.into_iter().map(Some).collect(), by_name })
    }

    /// The first line with the name of `unit`, or else the one at `position` if either is unnamed.
    fn take(&mut self, unit: &Unit, position: usize) -> Option<Line> {
        if let Some(index) = self.by_name.get_mut(&unit.label()).and_then(VecDeque::pop_front) {
            return self.lines[index].take();
        }
        self.lines.get_mut(position)?.take_if(|(_, record)| {
            let name = record.as_ref().ok().and_then(|record| record.function.as_deref());
            name.unwrap_or_default().is_empty() || unit.function.name().is_empty()
        })
    }
}

impl Audit {
    /// A row for each of `inputs`, and the problems. An error means that there is nothing to judge.
    pub fn run(
        &self,
        inputs: &[Input],
        allocations: &Input,
    ) -> Result<(Results, Vec<Problem>), InputError> {
        check_row_name(&self.name).map_err(|cause| Place::file(allocations.name()).error(cause))?;
        let maps = Assignment::read_all(allocations)?;
        let mut pool = if maps.is_some() { Pool::default() } else { Pool::new(allocations)? };
        let mut results = Results::new(self.setting.record(self.prices));
        results.settings.strategies.push((self.name.clone(), Default::default()));
        (results.settings.outside, results.shard) = (true, self.shard);
        let (mut problems, mut position) = (Vec::new(), 0);
        for (index, input) in inputs.iter().enumerate() {
            let prepared = self.setting.prepare(input);
            let mut functions = Vec::new();
            for record in prepared.records() {
                let (number, unit) = (record.number, prepared.parse(record));
                position += 1;
                if self
                    .function
                    .as_ref()
                    .is_some_and(|name| !unit.as_ref().is_ok_and(|unit| unit.is_called(name)))
                {
                    continue;
                }
                if self.shard.is_some_and(|shard| !shard.has(index, number)) {
                    // Its allocation, if the file has one, is another shard's to judge.
                    if let Ok(unit) = &unit {
                        pool.take(unit, position - 1);
                    }
                    continue;
                }
                let outcome =
                    unit.as_ref().map_err(|error| Problem::from(error.clone())).and_then(|unit| {
                        if let Some(maps) = &maps {
                            let only = self.function.is_some() && maps.len() == 1;
                            return self.judge_map(
                                &prepared,
                                unit,
                                maps.get(if only { 0 } else { position - 1 }),
                            );
                        }
                        let only = self.function.is_some() && pool.lines.len() == 1;
                        let line = pool.take(unit, if only { 0 } else { position - 1 });
                        self.judge(&prepared, unit, pool.file, line)
                    });
                functions
                    .push(FunctionResult::blank(number, unit.as_ref().ok()).with(outcome.as_ref()));
                problems.extend(outcome.err());
            }
            results.inputs.push(InputRecord::new(input, functions.iter()));
            results.rows.push(Row::new(
                input.name(),
                &self.name,
                self.setting.caps()[0],
                functions,
            ));
        }
        if self.function.is_none() {
            let spare = maps.iter().flatten().skip(position).map(|map| map.place.clone());
            problems.extend(
                spare.map(|place| {
                    place.error("no function of the input goes with this answer").into()
                }),
            );
            let stray = |(line, record): Line| {
                let name = record?.function.unwrap_or_default();
                Ok(Place::line(pool.file, line).error(format_args!(
                    "no function of the input goes with this allocation of `{name}`"
                )))
            };
            problems.extend(
                pool.lines
                    .into_iter()
                    .flatten()
                    .map(|line| stray(line).unwrap_or_else(|error| error).into()),
            );
        }
        Ok((results, problems))
    }

    fn judge_map(
        &self,
        prepared: &Prepared<'_>,
        unit: &Unit,
        map: Option<&Assignment>,
    ) -> Result<Figures, Problem> {
        let function = prepared.narrowed(unit, self.setting.caps()[0])?;
        let cause = "there is no answer for it; give one map for each function, or name one with `--function`";
        let map =
            map.ok_or_else(|| Problem::new(Status::Wrong, unit.error(Site::Function, cause)))?;
        let allocation = crate::answer::function::judge(unit, &function, map)?;
        let cost = CostModel::new(&Context::new(&function), self.prices).price(&allocation);
        Ok(Figures { cost, ..Figures::default() })
    }

    fn judge(
        &self,
        prepared: &Prepared<'_>,
        unit: &Unit,
        file: &str,
        line: Option<Line>,
    ) -> Result<Figures, Problem> {
        let function = prepared.validated(unit, self.setting.caps()[0])?;
        let missing = || {
            Problem::new(
                Status::Wrong,
                unit.error(Site::Function, format_args!("{file} has no allocation for it")),
            )
        };
        let (line, record) = line.ok_or_else(missing)?;
        let record = record?;
        let allocation = record.resolve(&function).map_err(|mismatch| {
            Problem::new(
                Status::Wrong,
                Place::line(file, line)
                    .error(format_args!("function `{}`: {mismatch}", unit.label())),
            )
        })?;
        check(&function, &allocation)
            .map_err(|error| Problem::wrong(unit, &format!("{file}:{line}"), &error))?;
        let cost = CostModel::new(&Context::new(&function), self.prices).price(&allocation);
        let (alloc_ns, alloc_ns_range) = (record.alloc_ns.unwrap_or(0), record.alloc_ns_range);
        if alloc_ns_range.is_some_and(|[least, most]| !(least..=most).contains(&alloc_ns)) {
            let cause = "`alloc_ns` must lie between the two times of `alloc_ns_range`";
            return Err(Place::line(file, line).error(cause).into());
        }
        let alloc_instructions = record.alloc_instructions;
        Ok(Figures { cost, alloc_ns, alloc_ns_range, alloc_instructions, ..Figures::default() })
    }
}
