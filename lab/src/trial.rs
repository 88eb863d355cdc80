//! One allocator on one function: allocate, time, check.

use std::borrow::Cow;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::time::{Duration, Instant};

use regcolor_coloring::{Registry, SpecError};
use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::Context;
use regcolor_core::block::{AllocError, Allocator};
use regcolor_core::check::{CheckError, check};
use regcolor_core::ir::Site;
use regcolor_core::validate::Invalid;
use regcolor_formats::{InputError, Unit};

use crate::results::Status;

/// Why a function has no verified allocation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{error}")]
#[non_exhaustive]
pub struct Problem {
    /// Whose fault it is.
    pub status: Status,
    /// The cause, and its place in the input.
    pub error: InputError,
    /// If the cause is too few registers, the least number that would do for this function.
    pub smallest_k: Option<usize>,
}

impl From<InputError> for Problem {
    fn from(error: InputError) -> Self {
        Self::new(Status::BadInput, error)
    }
}

impl Problem {
    /// A problem of any kind.
    pub fn new(status: Status, error: InputError) -> Self {
        Self { status, error, smallest_k: None }
    }

    /// The checker has rejected an allocation of `unit` that `author` made.
    pub(crate) fn wrong(unit: &Unit, author: &str, error: &CheckError) -> Self {
        Self::new(
            Status::Wrong,
            unit.error(error.site, format_args!("the allocation of `{author}` is wrong: {error}")),
        )
    }

    /// The factory of `spec` has failed, though it worked when the run began.
    pub(crate) fn not_made(unit: &Unit, spec: &str, error: &SpecError) -> Self {
        let cause = format!("`{spec}` cannot be made again: {error}");
        Self::new(Status::Crashed, unit.error(Site::Function, cause))
    }

    pub(crate) fn invalid(unit: &Unit, invalid: &Invalid) -> Self {
        let status =
            if let Invalid::Undecided { .. } = invalid { Status::GaveUp } else { Status::BadInput };
        Self::new(status, unit.error(Site::Inst(invalid.inst()), invalid))
    }

    pub(crate) fn too_few_registers(unit: &Unit, k: usize, smallest: usize) -> Self {
        let cause = format!(
            "it has no allocation with {k} register(s); the smallest K that has one is {smallest}"
        );
        Self { smallest_k: Some(smallest), ..unit.error(Site::Function, cause).into() }
    }
}

/// A verified allocation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The allocation.
    pub allocation: Allocation,
    /// How long it took to make.
    pub time: Duration,
}

/// An allocator under test. If it panics, that costs one function, and it is made anew.
pub struct Contestant<'r> {
    registry: Cow<'r, Registry>,
    spec: String,
    /// An error if it could not be made anew.
    allocator: Result<Box<dyn Allocator>, SpecError>,
}

impl<'r> Contestant<'r> {
    /// The allocator that `spec` describes.
    pub fn new(registry: &'r Registry, spec: &str) -> Result<Self, SpecError> {
        let allocator = Ok(registry.allocator(spec)?);
        Ok(Self { registry: Cow::Borrowed(registry), spec: spec.into(), allocator })
    }

    /// The same, with a registry of its own.
    pub(crate) fn owning(registry: Registry, spec: &str) -> Result<Self, SpecError> {
        let allocator = Ok(registry.allocator(spec)?);
        Ok(Self { registry: Cow::Owned(registry), spec: spec.into(), allocator })
    }

    /// Allocates the function of `cx`, which is that of `unit` in some setting, and checks it.
    pub fn run(&mut self, unit: &Unit, cx: &Context<'_>) -> Result<Trial, Problem> {
        let trial = self.run_unchecked(unit, cx)?;
        self.check(unit, cx, &trial.allocation).map(|()| trial)
    }

    pub(crate) fn check(
        &self,
        unit: &Unit,
        cx: &Context<'_>,
        allocation: &Allocation,
    ) -> Result<(), Problem> {
        check(cx.function(), allocation).map_err(|error| Problem::wrong(unit, &self.spec, &error))
    }

    pub(crate) fn run_unchecked(
        &mut self,
        unit: &Unit,
        cx: &Context<'_>,
    ) -> Result<Trial, Problem> {
        let allocator =
            self.allocator.as_mut().map_err(|it| Problem::not_made(unit, &self.spec, it))?;
        let start = Instant::now();
        let result = crate::count::span(|| quietly(|| allocator.allocate(cx)));
        let time = start.elapsed();
        let (status, cause) = match result {
            Ok(Ok(allocation)) => {
                return Ok(Trial { allocation, time: allocator.own_time().unwrap_or(time) });
            }
            Ok(Err(error @ AllocError::Unsupported(_))) => (Status::Unsupported, error.to_string()),
            Ok(Err(error @ AllocError::Mistake(_))) => {
                (Status::Wrong, format!("made a mistake: {error}"))
            }
            Ok(Err(error @ AllocError::Refused(_))) => (Status::BadInput, error.to_string()),
            Ok(Err(error @ AllocError::GaveUp(_))) => (Status::GaveUp, error.to_string()),
            Ok(Err(error)) => (Status::GaveUp, format!("gave up: {error}")),
            Err(message) => {
                self.allocator = self.registry.allocator(&self.spec);
                (Status::Crashed, format!("crashed: {message}"))
            }
        };
        Err(Problem::new(
            status,
            unit.error(Site::Function, format_args!("`{}` {cause}", self.spec)),
        ))
    }
}

/// Runs `work`, and returns the message and the source line of a panic in place of printing it.
pub(crate) fn quietly<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    thread_local!(static PLACE: Cell<Option<String>> = const { Cell::new(None) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let loud = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if IS_QUIET.get() {
                PLACE.set(info.location().map(|at| format!(" ({}:{})", at.file(), at.line())));
            } else {
                loud(info);
            }
        }));
    });
    let was_quiet = IS_QUIET.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_QUIET.set(was_quiet);
    result.map_err(|payload| {
        let text = payload
            .downcast_ref::<&str>()
            .copied()
            .or(payload.downcast_ref::<String>().map(String::as_str));
        format!("{}{}", text.unwrap_or("no message"), PLACE.take().unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;
    use crate::fuzz::{Fuzz, unit};

    struct Crashes;

    impl Allocator for Crashes {
        fn allocate(&mut self, _: &Context<'_>) -> Result<Allocation, AllocError> {
            panic!("at once")
        }
    }

    /// A registry whose strategy can be made only once.
    fn registry() -> Registry {
        let (mut registry, is_made) = (Registry::default(), AtomicBool::new(false));
        registry.add_strategy("once", "", move |_| match is_made.swap(true, Ordering::Relaxed) {
            true => Err(SpecError::Refused("the model file is gone".into())),
            false => Ok(Crashes),
        });
        registry
    }

    #[test]
    fn a_factory_that_fails_later_is_a_failure() {
        let function = regcolor_core::text::parse_one("a = op()").unwrap();
        let (once, unit) = (registry(), unit(function.clone()));
        let mut contestant = Contestant::new(&once, "once").unwrap();
        let mut run = || contestant.run(&unit, &Context::new(&function)).unwrap_err().to_string();
        assert!(run().contains(&format!("crashed: at once ({}:", file!())));
        assert!(run().ends_with("cannot be made again: the model file is gone"));

        let fuzzer = Fuzz::new(vec!["once".into()], 0..4);
        let error = fuzzer.run(&registry(), &|_| Some(function.clone()), &()).unwrap_err();
        assert!(error.to_string().contains("the model file is gone"));
    }
}
