//! Experiments that repeat: a sweep and its inputs, written down in TOML.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use regcolor_coloring::{PartKind, Registry, SpecError};
use regcolor_core::cost::Prices;
use regcolor_formats::{Input, InputError};
use regcolor_llvm::{OwnAllocator, Target};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::{Spanned, Value};

use crate::{DEFAULT_STRATEGIES, Sweep, Timing, load_machine};

/// The most specs that a grid may make.
const MAX_SPECS: usize = 1000;

/// An experiment file, read. `docs/experiments.md` describes its keys.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Experiment {
    /// The sweep, with the grid spelled out as specs.
    pub sweep: Sweep,
    /// The inputs, named relative to the file. Empty if it names none.
    pub inputs: Vec<Input>,
    /// Where its machine's file is, if the machine is one.
    pub machine_file: Option<PathBuf>,
    /// The spec that ratios are relative to, if the file says.
    pub baseline: Option<String>,
    /// Why some points of the grid were left out: combinations of parts that make no sense.
    pub skipped: Vec<String>,
}

/// An experiment file, read for `run`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunExperiment {
    /// The programs that `inputs` lists: names, and paths that begin in the file's folder.
    pub programs: Vec<String>,
    /// The specs, with the grid spelled out, and the names of LLVM's allocators.
    pub strategies: Vec<String>,
    /// The target that `machine` names, if any.
    pub target: Option<Target>,
    /// How often each program is compiled.
    pub repeats: u32,
    /// The baseline, if the file names one.
    pub baseline: Option<String>,
    /// Why some points of the grid were left out.
    pub skipped: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    /// Where each key stands.
    #[serde(skip)]
    keys: Vec<Spanned<String>>,
    inputs: Vec<String>,
    strategies: Vec<Spanned<String>>,
    baseline: Option<String>,
    registers: Vec<Spanned<usize>>,
    machine: Option<Spanned<String>>,
    unconstrained: bool,
    repeats: Option<Spanned<u32>>,
    #[serde(alias = "warm-up", alias = "warmup")]
    warm_up: Option<Spanned<u32>>,
    phases: bool,
    bound: bool,
    budget: Option<u64>,
    prices: Option<Spanned<Prices>>,
    grid: BTreeMap<String, Spanned<Vec<Value>>>,
}

type Fault = (Range<usize>, String);

impl Experiment {
    /// Reads the experiment at `path`. Paths in it are relative to its folder.
    pub fn read(path: &Path, registry: &Registry) -> Result<Self, InputError> {
        read(path, |written, folder| written.resolve(folder, registry))
    }
}

impl RunExperiment {
    /// Reads the experiment at `path`. The keys that only `compare` can honor are refused.
    pub fn read(path: &Path, registry: &Registry) -> Result<Self, InputError> {
        read(path, |written, folder| written.resolve_for_run(folder, registry))
    }
}

fn read<T>(
    path: &Path,
    resolve: impl FnOnce(Written, &Path) -> Result<T, Fault>,
) -> Result<T, InputError> {
    let document = Input::from_path(path).document()?;
    let written = toml::from_str::<Written>(document.text()).and_then(|written| {
        let keys: BTreeMap<Spanned<String>, IgnoredAny> = toml::from_str(document.text())?;
        Ok(Written { keys: keys.into_keys().collect(), ..written })
    });
    let written =
        written.map_err(|error| (error.span().unwrap_or_default(), error.message().to_owned()));
    let experiment =
        written.and_then(|written| resolve(written, path.parent().unwrap_or(Path::new(""))));
    experiment.map_err(|(span, cause)| document.place(span).error(cause))
}

impl Written {
    fn resolve_for_run(
        mut self,
        folder: &Path,
        registry: &Registry,
    ) -> Result<RunExperiment, Fault> {
        let only_for_compare = [
            ("registers", !self.registers.is_empty()),
            ("unconstrained", self.unconstrained),
            ("warm_up", self.warm_up.is_some()),
            ("phases", self.phases),
            ("bound", self.bound),
            ("budget", self.budget.is_some()),
            ("prices", self.prices.is_some()),
        ];
        if let Some((key, _)) = only_for_compare.into_iter().find(|entry| entry.1) {
            let place = self.keys.iter().find(|it| it.get_ref() == key).map_or(0..0, Spanned::span);
            return Err((place, format!("`{key}` is for `compare`, and `run` cannot honor it")));
        }
        let target = |name: Spanned<String>| {
            Target::find(name.get_ref())
                .ok_or((name.span(), "the targets are riscv64, x86-64 and aarch64".to_owned()))
        };
        let target = self.machine.take().map(target).transpose()?;
        let beside = |name: String| {
            if name.contains(['.', '/']) { folder.join(name).display().to_string() } else { name }
        };
        let programs = std::mem::take(&mut self.inputs).into_iter().map(beside).collect();

        if self.strategies.is_empty() {
            self.strategies = DEFAULT_STRATEGIES[..4]
                .iter()
                .map(|&name| Spanned::new(0..0, name.into()))
                .collect();
        }
        let llvms =
            self.strategies.extract_if(.., |spec| OwnAllocator::find(spec.get_ref()).is_some());
        let mut strategies: Vec<String> = llvms.map(Spanned::into_inner).collect();
        let has_ours = !self.strategies.is_empty();
        let Experiment { sweep, baseline, skipped, .. } = self.resolve(folder, registry)?;
        strategies.extend(sweep.strategies.into_iter().filter(|_| has_ours));
        Ok(RunExperiment {
            programs,
            strategies,
            target,
            repeats: sweep.timing.repeats,
            baseline,
            skipped,
        })
    }

    fn resolve(self, folder: &Path, registry: &Registry) -> Result<Experiment, Fault> {
        let (strategies, skipped) = self.specs(registry)?;
        let mut sweep = Sweep { strategies, budget: self.budget, ..Sweep::default() };
        sweep.bound = self.bound.then(Default::default);
        let runs = |count: &Option<Spanned<u32>>, least| match count {
            Some(count) if !(least..=Timing::MAX_RUNS).contains(count.get_ref()) => Err((
                count.span(),
                format!("this is a number from {least} to {}", Timing::MAX_RUNS),
            )),
            _ => Ok(count.as_ref().map(|count| *count.get_ref())),
        };
        let repeats = runs(&self.repeats, 1)?.unwrap_or(1);
        sweep.timing = Timing {
            warm_up: runs(&self.warm_up, 0)?.unwrap_or((repeats > 1).into()),
            repeats,
            phases: self.phases,
        };
        if let Some(prices) = self.prices {
            sweep.prices = *prices.get_ref();
            if !sweep.prices.is_valid() {
                return Err((
                    prices.span(),
                    format!("a price is a number from 0 to {}", Prices::MAX),
                ));
            }
        }
        for k in self.registers {
            match *k.get_ref() {
                0 => return Err((k.span(), "K is a whole number from 1 up".into())),
                k if !sweep.setting.registers.contains(&k) => sweep.setting.registers.push(k),
                _ => {}
            }
        }
        let machine_file = self
            .machine
            .as_ref()
            .map(|name| folder.join(name.get_ref()))
            .filter(|path| path.is_file());
        let machine = |name: Spanned<String>| {
            load_machine(name.get_ref(), folder).map_err(|error| (name.span(), error.to_string()))
        };
        (sweep.setting.machine, sweep.setting.unconstrained) =
            (self.machine.map(machine).transpose()?, self.unconstrained);

        let relative = |input: Input| {
            let name =
                Path::new(input.name()).strip_prefix(folder).map(|name| name.display().to_string());
            name.map_or(input.clone(), |name| input.named(&name))
        };
        let inputs = self
            .inputs
            .iter()
            .flat_map(|path| Input::expand(&folder.join(path)))
            .map(relative)
            .collect();
        let baseline = self.baseline.map(|spec| point_of_grid(spec, &sweep.strategies, registry));
        Ok(Experiment { sweep, inputs, machine_file, baseline, skipped })
    }

    /// Each strategy with each combination of the grid's options that it has and does not set.
    fn specs(&self, registry: &Registry) -> Result<(Vec<String>, Vec<String>), Fault> {
        let defaults = DEFAULT_STRATEGIES.map(|name| Spanned::new(0..0, name.to_owned()));
        let given = if self.strategies.is_empty() { &defaults[..] } else { &self.strategies };
        let mut pending: Vec<_> =
            given.iter().rev().map(|spec| (spec.get_ref().clone(), spec.span())).collect();
        let (mut specs, mut skipped, mut unused) = (Vec::new(), Vec::new(), self.grid.clone());
        while let Some((spec, span)) = pending.pop() {
            let settings = registry
                .settings(PartKind::Strategy, &spec)
                .map_err(|error| (span.clone(), error.to_string()))?;
            let is_set = |key: &str| {
                spec.split(':')
                    .filter_map(|item| item.split_once('='))
                    .any(|item| item.0.trim().eq_ignore_ascii_case(key))
            };
            let mut keys = settings.values().iter().filter(|option| !is_set(&option.0));
            if let Some((key, values)) = keys.find_map(|option| {
                self.grid.iter().find(|axis| axis.0.eq_ignore_ascii_case(&option.0))
            }) {
                unused.remove(key);
                if values.get_ref().is_empty()
                    || specs.len() + pending.len() + values.get_ref().len() > MAX_SPECS
                {
                    return Err((
                        values.span(),
                        format!("a grid makes from 1 to {MAX_SPECS} specs"),
                    ));
                }
                let texts = values
                    .get_ref()
                    .iter()
                    .rev()
                    .map(|value| value.as_str().map_or(value.to_string(), Into::into));
                pending.extend(texts.map(|value| (format!("{spec}:{key}={value}"), values.span())));
                continue;
            }
            match settings.allocator() {
                Err(SpecError::Refused(cause))
                    if given.iter().all(|own| *own.get_ref() != spec) =>
                {
                    skipped.push(cause)
                }
                Err(error) => return Err((span, error.to_string())),
                Ok(_) if !specs.contains(&spec) => specs.push(spec),
                Ok(_) => {}
            }
        }
        match unused.pop_first() {
            Some((key, values)) => Err((
                values.span(),
                format!(
                    "none of the strategies has an option `{key}` left to set; `regcolor list NAME` gives the options"
                ),
            )),
            None if specs.is_empty() => {
                Err((0..0, format!("no point of the grid can be run: {}", skipped.join("; "))))
            }
            None => Ok((specs, skipped)),
        }
    }
}

/// The spec that stands for `baseline` once the grid has added options to it: the one with its
/// default values, or else the first.
fn point_of_grid(baseline: String, specs: &[String], registry: &Registry) -> String {
    let values = |spec: &str| {
        registry.settings(PartKind::Strategy, spec).ok().map(|it| it.values().to_vec())
    };
    let prefix = baseline.to_lowercase() + ":";
    let mut points = specs.iter().filter(|spec| (spec.to_lowercase() + ":").starts_with(&prefix));
    let default = points.clone().find(|spec| values(spec) == values(&baseline));
    default.or_else(|| points.next()).cloned().unwrap_or(baseline)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Experiment, String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("experiment.toml");
        std::fs::write(&path, text).unwrap();
        Experiment::read(&path, &crate::registry())
            .map_err(|error| format!("{}: {}", error.place.line.unwrap(), error.message))
    }

    #[test]
    fn a_grid_applies_to_the_strategies_that_have_its_options() {
        let text = "strategies = ['graph:colorer=mcs', 'linear-scan', 'ion']\nrepeats = 3\n[grid]\nclean-up = [true, false]\ncoalescer = ['none']";
        let sweep = read(text).unwrap().sweep;
        let expected = [
            "graph:colorer=mcs:coalescer=none:clean-up=true",
            "graph:colorer=mcs:coalescer=none:clean-up=false",
            "linear-scan:clean-up=true",
            "linear-scan:clean-up=false",
            "ion",
        ];
        assert_eq!(sweep.strategies, expected);
        assert_eq!((sweep.timing.warm_up, sweep.timing.repeats), (1, 3));
    }

    #[test]
    fn a_point_of_the_grid_that_is_refused_is_left_out() {
        let experiment = read("strategies = ['graph']\n[grid]\ncolorer = ['mcs', 'exec']").unwrap();
        assert_eq!(experiment.sweep.strategies, ["graph:colorer=mcs"]);
        assert!(experiment.skipped[0].contains("needs `cmd=PROGRAM`"));
    }

    #[test]
    fn a_fault_gets_its_line() {
        let error = |text| read(text).unwrap_err();
        assert!(error("\nstrategys = []").starts_with("2: unknown field `strategys`"));
        assert!(error("strategies = [\n'chordl']").starts_with("2: unknown strategy `chordl`"));
        assert!(
            error("[grid]\ncolour = ['a']")
                .starts_with("2: none of the strategies has an option `colour`")
        );
        assert!(
            error("[grid]\ncoalescer = ['best']")
                .starts_with("2: `best` is no value for `coalescer`")
        );
        assert!(error("\nrepeats = 0").starts_with("2: this is a number from 1"));
        assert!(error("\nprices = { load = -1 }").starts_with("2: a price is"));
    }
}
