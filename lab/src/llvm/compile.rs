//! A module of MIR through one allocator, ours or LLVM's.

use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;
use regcolor_coloring::{PartKind, Registry, SpecError};
use regcolor_core::analysis::Context;
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::validate::validate;
use regcolor_formats::{Document, InputError, Place, Unit};
use regcolor_llvm::{Llvm, MirFunction, Module, OwnAllocator, Target};

use super::read::located;
use super::tool_error;
use crate::cap::Named;
use crate::results::{Figures, FunctionResult};
use crate::{Contestant, Problem, Setting};

/// Allocates modules with one strategy.
pub struct Compiler<'r> {
    registry: &'r Registry,
    spec: String,
    own: Option<OwnAllocator>,
    target: Option<Target>,
    cap: Option<usize>,
}

/// A module after allocation, or for one of LLVM's allocators, ready for it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Allocated {
    /// Its text, unless there are problems.
    pub mir: Option<String>,
    /// How each function went.
    pub functions: Vec<FunctionResult>,
    /// Why some have no allocation.
    pub problems: Vec<Problem>,
    file: String,
    target: Target,
    own: Option<OwnAllocator>,
}

/// Accepts `spec` if code can be compiled with it in `setting`, and says which of LLVM's
/// allocators it names, if any.
pub(super) fn check_spec(
    registry: &Registry,
    spec: &str,
    setting: &Setting,
) -> Result<Option<OwnAllocator>, SpecError> {
    let own = OwnAllocator::find(spec);
    let refuse = |cause: &str| Err(SpecError::Refused(cause.into()));
    match own.map_or_else(|| registry.allocator(spec).map(drop), |_| Ok(())) {
        Err(SpecError::UnknownName { name, .. }) if OwnAllocator::find(&name).is_some() => {
            refuse(&format!("`{name}` has no options"))
        }
        Err(SpecError::UnknownName { kind, name, choices }) => {
            let choices = OwnAllocator::ALL.iter().fold(choices, |all, it| all + ", " + it.name());
            Err(SpecError::UnknownName { kind, name, choices })
        }
        Err(error) => Err(error),
        Ok(()) if own.is_some() && registry.entry(PartKind::Strategy, spec.trim()).is_ok() => {
            refuse(&format!(
                "`{spec}` names both an allocator of LLVM and a strategy; rename the strategy"
            ))
        }
        Ok(()) if setting.unconstrained => {
            refuse("code without its constraints cannot be compiled")
        }
        Ok(()) if setting.machine.is_some() && setting.any_target().is_none() => {
            refuse("code is compiled only for the machines riscv64, x86-64 and aarch64")
        }
        Ok(()) if own.is_some() && !setting.registers.is_empty() => {
            refuse(&format!("`{spec}` cannot be held to K registers"))
        }
        Ok(()) => Ok(own),
    }
}

impl<'r> Compiler<'r> {
    /// `spec` may also name one of LLVM's allocators. Of `setting`, the machine and the first cap count.
    pub fn new(registry: &'r Registry, spec: &str, setting: &Setting) -> Result<Self, SpecError> {
        let (own, cap) = (check_spec(registry, spec, setting)?, setting.registers.first().copied());
        if setting.machine.is_some() && setting.target().is_none() {
            return Err(SpecError::Refused(
                "through MIR, code is compiled only for the machines riscv64 and x86-64".into(),
            ));
        }
        Ok(Self { registry, spec: spec.into(), own, target: setting.target(), cap })
    }

    /// Whether LLVM itself allocates.
    pub fn is_llvms(&self) -> bool {
        self.own.is_some()
    }

    /// Allocates and checks each function of `mir`. What we cannot read is refused for LLVM's
    /// allocators too, since it does not survive being printed as MIR.
    pub fn allocate(&self, mir: &Arc<Document>) -> Result<Allocated, InputError> {
        let module = Module::parse(mir.text(), self.target).map_err(|error| located(mir, error))?;
        if let Some(wanted) = self.target.filter(|&wanted| wanted != module.target()) {
            let cause =
                format!("its triple is for {}, not {}", module.target().name(), wanted.name());
            return Err(Place::file(&mir.place(0..0).file).error(cause));
        }
        let read: Vec<_> = module
            .functions()
            .into_par_iter()
            .map(|it| module.check_round_trip(it).and_then(|()| module.function(it)))
            .collect();
        let named = read
            .iter()
            .flatten()
            .map(|it| Named::of(it.function()))
            .fold(Named::default(), Named::union);
        let contestant = || self.own.is_none().then(|| Contestant::new(self.registry, &self.spec));
        let outcomes =
            read.into_par_iter().enumerate().map_init(contestant, |contestant, (index, read)| {
                let read = read.map_err(|error| Problem::from(located(mir, error)));
                let unit = read.as_ref().ok().map(|it| {
                    Unit::of_text(mir.clone(), it.function().clone(), it.spans().clone())
                });
                let outcome = match (read, &unit, contestant) {
                    (Ok(read), Some(unit), Some(Ok(contestant))) => {
                        self.function(&read, unit, &named, contestant)
                    }
                    (Ok(_), Some(unit), Some(Err(error))) => {
                        Err(Problem::not_made(unit, &self.spec, error))
                    }
                    (read, ..) => read.map(|_| Default::default()),
                };
                let result = FunctionResult::blank(index + 1, unit.as_ref())
                    .with(outcome.as_ref().map(|it| &it.0));
                (result, outcome.map(|it| it.1))
            });
        let (functions, texts): (Vec<_>, Vec<_>) = outcomes.unzip();
        let problems: Vec<Problem> =
            texts.iter().filter_map(|text| text.as_ref().err()).cloned().collect();
        let text = || match self.own {
            Some(_) => mir.text().into(),
            None => module.with_functions(texts.into_iter().flatten()),
        };
        let (file, target) = (mir.place(0..0).file, module.target());
        Ok(Allocated {
            mir: problems.is_empty().then(text),
            functions,
            problems,
            file,
            target,
            own: self.own,
        })
    }

    fn function(
        &self,
        read: &MirFunction<'_>,
        unit: &Unit,
        named: &Named,
        contestant: &mut Contestant<'_>,
    ) -> Result<(Figures, String), Problem> {
        validate(&unit.function).map_err(|invalid| Problem::invalid(unit, &invalid))?;
        let capped = self.cap.map(|k| named.cap_or_explain(unit, k)).transpose()?;
        let function = capped.as_ref().unwrap_or(&unit.function);
        let cx = Context::new(function);
        let trial = contestant.run(unit, &cx)?;
        let figures = Figures::of(&CostModel::new(&cx, Prices::DEFAULT), &trial);
        Ok((figures, read.write(&trial.allocation)))
    }
}

impl Allocated {
    /// The object file or the assembly, and the time that LLVM's allocator took, if it was one of its.
    pub fn finish(
        &self,
        llvm: &Llvm,
        to_assembly: bool,
    ) -> Result<(Vec<u8>, Duration), InputError> {
        let mir = self.mir.as_ref().ok_or_else(|| self.problems[0].error.clone())?;
        llvm.finish(mir, self.target, self.own, to_assembly)
            .map_err(|error| tool_error(&self.file, &error))
    }
}

#[cfg(test)]
mod tests {
    use regalloc2::Algorithm;

    use super::*;
    use crate::peers::Peer;

    #[test]
    fn llvms_allocator_does_not_stand_in_for_a_strategy_of_its_name() {
        let mut registry = Registry::standard();
        let check = |registry: &Registry| check_spec(registry, "llvm-basic", &Setting::default());
        assert!(check(&registry).unwrap().is_some());
        registry.add_strategy("llvm-basic", "", |_| Ok(Peer::new(Algorithm::Ion)));
        assert!(matches!(check(&registry), Err(SpecError::Refused(_))));
    }
}
