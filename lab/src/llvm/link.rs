//! What both routes into LLVM share: clang's flags for a program, and linking it.

use std::path::{Path, PathBuf};

use regcolor_llvm::{Llvm, Target, ToolError};

use crate::hosts::{Binary, Cache, Code, Job, Outcome, Program};

/// `-O2` for `target`, the program's own flags, and then `extra`.
pub(super) fn clang_flags(program: &Program, target: Target, extra: &[&str]) -> Vec<String> {
    let usual = [format!("--target={}", target.triple()), "-O2".into(), "-w".into()];
    usual
        .into_iter()
        .chain(program.cflags.clone())
        .chain(extra.iter().map(|&flag| flag.into()))
        .collect()
}

/// Links `objects` into a static program in `folder`.
pub(super) fn link(
    llvm: &Llvm,
    job: &Job<'_>,
    objects: &[PathBuf],
    extra: &[&str],
    folder: &Path,
) -> Outcome<Binary> {
    let path = folder.join("program");
    let mut flags = job.program.ldflags.clone();
    flags.extend(
        extra.iter().chain(job.program.has_cpp().then_some(&"-lstdc++")).map(|&flag| flag.into()),
    );
    llvm.link(objects, job.target, &flags, &path)?;
    let sizes = objects.iter().map(|object| Ok(Code::read(object)?.size()));
    Ok(Binary { path, code_size: sizes.sum::<Outcome<u64>>()? })
}

/// The program of `job` as plain clang builds it, with `extra` flags for compiling and linking.
pub(super) fn build_plainly(
    llvm: &Llvm,
    cache: &Cache,
    job: &Job<'_>,
    extra: &[&str],
    folder: &Path,
) -> Outcome<Binary> {
    let flags = clang_flags(job.program, job.target, extra);
    let objects = cache.compile(llvm, job.program, job.target.name(), &flags);
    link(llvm, job, &objects.map_err(|error| with_cross_hint(error, job.target))?, extra, folder)
}

pub(super) fn with_cross_hint(
    error: Box<dyn std::error::Error + Send + Sync>,
    target: Target,
) -> Box<dyn std::error::Error + Send + Sync> {
    error
        .downcast::<ToolError>()
        .map_or_else(|other| other, |error| error.with_cross_hint(target).into())
}
