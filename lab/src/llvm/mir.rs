//! Whole programs by the route through MIR.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use regcolor_coloring::Registry;
use regcolor_formats::{Document, Input, InputError};
use regcolor_llvm::{Llvm, Target};

use super::Compiler;
use super::link::{build_plainly, link};
use super::profile::Profiles;
use super::read::named_source;
use crate::hosts::{Build, Cache, Compiled, Host, Job, Outcome, Program, Source, tool_error};
use crate::results::{Route, Status};
use crate::{Problem, Setting};

/// LLVM takes time in the square of a module's size to print its MIR, so large ones are split into
/// pieces of about this many bytes of bitcode.
const PIECE_BYTES: usize = 250_000;

impl Cache {
    /// The folder with the MIR of `program`, which exists once it has been built.
    pub fn folder(&self, program: &Program, target: Target) -> PathBuf {
        self.folder_of("mir", program, target.name())
    }

    /// Brings the MIR of `program` up to date, and returns its files.
    pub fn build(
        &self,
        llvm: &Llvm,
        program: &Program,
        target: Target,
    ) -> Result<Vec<PathBuf>, InputError> {
        self.build_mir(llvm, program, target).map_err(|error| tool_error(program.name(), &error))
    }

    fn build_mir(&self, llvm: &Llvm, program: &Program, target: Target) -> Outcome<Vec<PathBuf>> {
        if !Target::ALL.contains(&target) {
            return Err(format!(
                "the route through MIR lacks {}; use `--via plugin`",
                target.name()
            )
            .into());
        }
        let sources = self.sources(program)?;
        // A relative `-I` is relative to the sources.
        let flags =
            [&program.cflags[..], &[format!("-working-directory={}", sources.root.display())]]
                .concat();
        let read = |source: &Source| -> Outcome<(Vec<u8>, PathBuf)> {
            let path = sources.root.join(&source.path);
            let (name, headers) = match source.is_driver {
                true => (
                    source.path.file_name().unwrap_or_default().display().to_string(),
                    &*sources.root,
                ),
                false => {
                    (source.path.display().to_string(), path.parent().unwrap_or(&sources.root))
                }
            };
            Ok((named_source(&name, &fs::read(&path)?), headers.into()))
        };
        sources.build_each(
            &self.folder(program, target),
            |source| {
                let (text, headers) = read(source)?;
                let preprocessed =
                    llvm.clang(&["-E"], source.language(), &text, &headers, target, &flags)?;
                Ok([preprocessed, format!("{llvm:?}{:?}", program.cflags).into()].concat())
            },
            |source, new| {
                let (text, headers) = read(source)?;
                pieces(
                    llvm,
                    &llvm.clang(
                        &["-c", "-emit-llvm"],
                        source.language(),
                        &text,
                        &headers,
                        target,
                        &flags,
                    )?,
                    target,
                    new,
                )
            },
        )
    }
}

/// Writes the MIR of `bitcode` to a folder in `scratch`, and returns that.
fn pieces(llvm: &Llvm, bitcode: &[u8], target: Target, scratch: &Path) -> Outcome<PathBuf> {
    let (count, folder) = (bitcode.len().div_ceil(PIECE_BYTES), scratch.join("mir"));
    fs::create_dir(&folder)?;
    // Splitting makes local symbols hidden ones, so it is kept for large files, where a clash is unlikely.
    let count = if count > 4 { count } else { 1 };
    if count > 1 {
        let prefix = scratch.join("piece");
        llvm.tool(
            "llvm-split",
            &[format!("-j{count}").as_ref(), "-o".as_ref(), prefix.as_os_str()],
            bitcode,
        )?;
    }
    (0..count).into_par_iter().try_for_each(|number| -> Outcome<()> {
        let piece = if count > 1 {
            fs::read(scratch.join(format!("piece{number}")))?
        } else {
            bitcode.into()
        };
        Ok(fs::write(folder.join(format!("{number:02}.mir")), llvm.ir_to_mir(&piece, target)?)?)
    })?;
    Ok(folder)
}

/// LLVM, stopped before its allocator and started again after it.
pub(super) struct MirHost<'a> {
    pub(super) registry: &'a Registry,
    pub(super) llvm: &'a Llvm,
    pub(super) cache: &'a Cache,
    pub(super) profiles: Profiles,
}

struct MirBuild<'a> {
    host: &'a MirHost<'a>,
    job: &'a Job<'a>,
    pieces: Vec<Arc<Document>>,
}

impl Host for MirHost<'_> {
    fn route(&self) -> Route {
        Route::Mir
    }

    fn prepare<'a>(&'a self, job: &'a Job<'a>) -> Outcome<Box<dyn Build + 'a>> {
        let read = |path: &PathBuf| Input::from_path(path).document().map(Arc::new);
        let program = self.profiles.apply(self.llvm, self.cache, job)?;
        let files = self.cache.build_mir(self.llvm, &program, job.target)?;
        Ok(Box::new(MirBuild {
            host: self,
            job,
            pieces: files.iter().map(read).collect::<Result<_, _>>()?,
        }))
    }
}

impl Build for MirBuild<'_> {
    /// `llvm-greedy` goes through MIR too, so it would share any fault of that route.
    fn reference(&self, folder: &Path) -> Outcome<Option<(&'static str, PathBuf)>> {
        let binary = build_plainly(self.host.llvm, self.host.cache, self.job, &[], folder)?;
        Ok(Some(("plain clang", binary.path)))
    }

    fn compile(&self, spec: &str, folder: &Path) -> Compiled {
        let (job, llvm) = (self.job, self.host.llvm);
        let compiler = match Compiler::new(self.host.registry, spec, &Setting::default()) {
            Ok(compiler) => compiler,
            Err(error) => return Compiled::failed(job.wrong(spec, &error)),
        };
        let piece = |(index, mir): (usize, &Arc<Document>)| {
            let allocated = compiler.allocate(mir)?;
            let object = match allocated.problems.first() {
                Some(problem) => {
                    Err(Problem::new(problem.status.max(Status::GaveUp), problem.error.clone()))
                }
                None => self
                    .finish(&allocated, folder.join(format!("{index}.o")))
                    .map_err(|error| job.wrong(spec, &error)),
            };
            for _ in &allocated.functions {
                job.observer.function();
            }
            Ok((allocated.functions, object))
        };
        let pieces: Result<(Vec<_>, Vec<_>), InputError> =
            self.pieces.par_iter().enumerate().map(piece).collect();
        let (functions, objects) = match pieces {
            Ok(pieces) => pieces,
            Err(error) => return Compiled::failed(error.into()),
        };
        let alloc_ns = objects.iter().flatten().map(|object| object.1).sum();
        let objects: Result<Vec<PathBuf>, Problem> =
            objects.into_iter().map(|object| Ok(object?.0)).collect();
        Compiled {
            functions: functions.into_iter().flatten().map(Compiled::by_name).collect(),
            alloc_ns,
            compile_ns: None,
            binary: objects.and_then(|objects| {
                link(llvm, job, &objects, &[], folder).map_err(|error| job.wrong(spec, &error))
            }),
        }
    }
}

impl MirBuild<'_> {
    /// Writes the file `object`, and returns it with the nanoseconds that LLVM's allocator took.
    fn finish(&self, allocated: &super::Allocated, object: PathBuf) -> Outcome<(PathBuf, u64)> {
        let (bytes, time) =
            allocated.finish(self.host.llvm, false).map_err(|error| chain(&error))?;
        fs::write(&object, bytes)?;
        Ok((object, time.as_nanos() as u64))
    }
}

/// The message of `error` and those of its notes, a line each.
fn chain(error: &InputError) -> String {
    let all = std::iter::successors(Some(error), |error| error.note.as_deref());
    all.map(|error| &*error.message).collect::<Vec<_>>().join("\n")
}
