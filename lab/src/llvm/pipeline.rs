//! Whole programs through stock clang's own pipeline.
//!
//! Each source is optimized once, and kept as bitcode. Each allocator then gets the rest of the
//! pipeline. That gives the object file that clang makes in one step, as `-save-temps` does.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use regcolor_coloring::Registry;
use regcolor_formats::InputError;
use regcolor_llvm::{OwnAllocator, Target, run};

use super::link::{clang_flags, link};
use super::profile::Profiles;
use super::{Plugin, Served, Stock, tool_error};
use crate::hosts::{Build, Cache, Compiled, Host, Job, Outcome, Program};
use crate::results::{Route, Status};
use crate::{Problem, Setting};

/// Stock clang, with the plugin for our strategies.
pub(super) struct PluginHost<'a> {
    pub(super) registry: &'a Registry,
    pub(super) plugin: &'a Plugin,
    pub(super) cache: &'a Cache,
    pub(super) profiles: Profiles,
    pub(super) verifies: bool,
}

struct PluginBuild<'a> {
    host: &'a PluginHost<'a>,
    job: &'a Job<'a>,
    program: Program,
    /// Where relative paths among the flags begin.
    root: PathBuf,
    bitcode: Vec<PathBuf>,
}

impl Plugin {
    /// Compiles `program` as far as is the same for every allocator, and keeps that in `cache`.
    pub fn prepare(
        &self,
        cache: &Cache,
        program: &Program,
        target: Target,
    ) -> Result<(), InputError> {
        self.bitcode(cache, program, target)
            .map(drop)
            .map_err(|error| tool_error(program.name(), &error))
    }

    fn bitcode(&self, cache: &Cache, program: &Program, target: Target) -> Outcome<Vec<PathBuf>> {
        super::refuse_lto(&program.cflags)?;
        // The order of each value's uses must survive, since code generation depends on it. Textual
        // IR would not do: LLVM cannot always read back that order, or the address of a label.
        let flags = clang_flags(program, target, &["-emit-llvm", "-Xclang", "-emit-llvm-uselists"]);
        cache
            .compile(self.llvm(), program, target.name(), &flags)
            .map_err(|error| super::link::with_cross_hint(error, target))
    }
}

impl Host for PluginHost<'_> {
    fn route(&self) -> Route {
        Route::Plugin
    }

    fn prepare<'a>(&'a self, job: &'a Job<'a>) -> Outcome<Box<dyn Build + 'a>> {
        let program = self.profiles.apply(self.plugin.llvm(), self.cache, job)?;
        let bitcode = self.plugin.bitcode(self.cache, &program, job.target)?;
        Ok(Box::new(PluginBuild {
            host: self,
            job,
            root: self.cache.sources(&program)?.root,
            program,
            bitcode,
        }))
    }
}

/// One source after code generation.
struct Generated {
    object: Result<PathBuf, Problem>,
    served: Served,
    /// The time of LLVM's own allocator, if it was one of those.
    allocating: Duration,
    compiling: Duration,
}

impl Build for PluginBuild<'_> {
    fn compile(&self, spec: &str, folder: &Path) -> Compiled {
        let (job, host) = (self.job, self.host);
        let stock = match Stock::new(host.plugin, host.registry, spec, &Setting::default()) {
            Ok(stock) => stock,
            Err(error) => return Compiled::failed(job.wrong(spec, &error)),
        };
        let generate = |(index, bitcode): (usize, &PathBuf)| {
            self.generate(&stock, spec, bitcode, folder.join(format!("{index}.o")))
        };
        let sources: Vec<Generated> = self.bitcode.par_iter().enumerate().map(generate).collect();
        let nanoseconds = |time: fn(&Generated) -> Duration| {
            sources.iter().map(time).sum::<Duration>().as_nanos() as u64
        };
        let objects: Result<Vec<PathBuf>, Problem> =
            sources.iter().map(|it| it.object.clone()).collect();
        let link = |objects: Vec<PathBuf>| {
            link(host.plugin.llvm(), job, &objects, &[], folder)
                .map_err(|error| job.wrong(spec, &error))
        };
        Compiled {
            alloc_ns: nanoseconds(|it| it.allocating),
            compile_ns: Some(nanoseconds(|it| it.compiling)),
            binary: objects.and_then(link),
            functions: sources
                .into_iter()
                .flat_map(|it| it.served.functions)
                .map(Compiled::by_name)
                .collect(),
        }
    }
}

impl PluginBuild<'_> {
    fn generate(
        &self,
        stock: &Stock<'_>,
        spec: &str,
        bitcode: &Path,
        object: PathBuf,
    ) -> Generated {
        // Every allocator runs under LLVM's timers, so that they slow none more than another.
        let mut extra = vec!["-Xclang", "-disable-llvm-passes", "-ftime-report"];
        extra.extend(
            self.host.verifies.then_some(["-mllvm", "-verify-machineinstrs"]).into_iter().flatten(),
        );
        let flags = clang_flags(&self.program, self.job.target, &extra);
        let compile = |clang: &mut Command| {
            clang.args(flags).args(["-c", "-x", "ir"]).arg(bitcode).arg("-o").arg(&object);
            run(clang.current_dir(&self.root), &stock.llvm().package("clang"), b"")
        };
        let start = Instant::now();
        let (output, served) = match stock.serve("clang", &self.job.name, compile) {
            Ok((output, served)) => (output.map_err(|error| self.job.wrong(spec, &error)), served),
            Err(error) => (Err(self.job.wrong(spec, &error)), Served::default()),
        };
        let compiling = start.elapsed();
        for _ in &served.functions {
            self.job.observer.function();
        }
        let report = output.iter().filter(|_| OwnAllocator::find(spec).is_some());
        let allocating =
            report.map(|it| OwnAllocator::time_in(&String::from_utf8_lossy(&it.stderr))).sum();
        let object = match served.problems.first() {
            Some(problem) => {
                Err(Problem::new(problem.status.max(Status::GaveUp), problem.error.clone()))
            }
            None => output.map(|_| object),
        };
        Generated { object, served, allocating, compiling }
    }
}
