//! Measured branch weights: one training run for each program, whose profile every build then gets.
//!
//! Clang counts by the source's statements, so a profile from this computer serves every target.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use regcolor_llvm::{Llvm, Target};

use super::link::build_plainly;
use crate::hosts::{Cache, Job, Outcome, Program, Run, execute, once, short_hash};

const PROFILE: &str = "profile";

pub(super) struct Profiles {
    /// The time limit of a training run, if profiles are wanted.
    limit: Option<Duration>,
    /// Each program's profile, by its name.
    known: Mutex<HashMap<String, PathBuf>>,
}

impl Profiles {
    pub(super) fn new(run: &Run) -> Self {
        Self { limit: run.profile.then_some(run.timeout), known: Mutex::default() }
    }

    /// The program of `job`, with the flag that gives it its profile if profiles are wanted.
    pub(super) fn apply(&self, llvm: &Llvm, cache: &Cache, job: &Job<'_>) -> Outcome<Program> {
        let Some(limit) = self.limit else { return Ok(job.program.clone()) };
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = known().get(job.program.name()).cloned();
        let profile = earlier.map_or_else(|| train(llvm, cache, job, limit), Ok)?;
        known().insert(job.program.name().into(), profile.clone());
        Ok(job.program.clone().with_cflags(&[format!("-fprofile-instr-use={}", profile.display())]))
    }
}

fn train(llvm: &Llvm, cache: &Cache, job: &Job<'_>, limit: Duration) -> Outcome<PathBuf> {
    let target =
        Target::native().ok_or("`--profile` needs a computer that runs one of the targets")?;
    let (job, folder) =
        (Job { target, name: job.name.clone(), ..*job }, job.scratch.join("training"));
    fs::create_dir(&folder)?;
    job.observer.step(&format!("{}: the training run", job.name));
    let binary = build_plainly(llvm, cache, &job, &["-fprofile-instr-generate"], &folder).map_err(
        |error| {
            let package = format!(
                "`--profile` needs the Debian package libclang-rt-{}-dev\n{error}",
                llvm.version()
            );
            if error.to_string().contains("libclang_rt.profile") { package.into() } else { error }
        },
    )?;
    let (raw, merged) = (folder.join("raw"), folder.join(PROFILE));
    let mut command = Command::new(binary.path);
    command.args(&job.program.args).env_clear().env("LLVM_PROFILE_FILE", &raw);
    execute(&mut command, &job, &folder, &folder.join("report"), limit)
        .map_err(|cause| format!("in the training run, {cause}"))?;
    llvm.tool(
        "llvm-profdata",
        &["merge".as_ref(), raw.as_os_str(), "-o".as_ref(), merged.as_os_str()],
        b"",
    )?;

    // The path goes into the flags, so an equal profile must get the same one to hit the cache.
    let bytes = fs::read(merged)?;
    let kept = once(&cache.path("profiles").join(short_hash(&bytes)), |new| {
        Ok(fs::write(new.join(PROFILE), &bytes).map(|()| new.into())?)
    })?;
    Ok(kept.join(PROFILE))
}
