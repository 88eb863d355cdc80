//! `regcolor corpus`

use std::path::PathBuf;

use regcolor_lab::llvm::{Cache, Llvm, Plugin, Program, Target};
use regcolor_lab::wasmtime::Wasmtime;
use regcolor_report::printable;

use crate::diagnostics::{self, Exit, Fatal, Notes, Outcome};
use crate::options::{self, distinct};
use crate::output::Output;
use crate::progress::Progress;
use crate::route;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Fetch programs and compile them ahead of a run, and remember those that a manifest describes
    Build(ProgramArgs),
    /// Write the functions that Cranelift makes of a program as a bundle, for `compare` and others
    Capture(CaptureArgs),
    /// List the programs, and the folders of those that are built
    List(CacheArgs),
}

#[derive(clap::Args)]
pub(crate) struct CacheArgs {
    /// The cache's folder [default: $REGCOLOR_CACHE, or else regcolor among the user's caches]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Host {
    Llvm,
    Wasmtime,
}

#[derive(clap::Args)]
pub(crate) struct ProgramArgs {
    /// Names of programs, manifests, C or C++ files, or WebAssembly modules [default: five built-in programs]
    pub(crate) programs: Vec<String>,
    /// Take every built-in program unless some are named, and in LLVM every target
    #[arg(long)]
    pub(crate) all: bool,
    /// The compiler that the allocators run in [default: wasmtime for a WebAssembly module, or else llvm]
    #[arg(long, ignore_case = true)]
    host: Option<Host>,
    /// riscv64, x86-64 or aarch64 [default: the first two, or in Wasmtime this computer's own]
    #[arg(long, short, visible_alias = "machine", value_name = "TARGET,…", value_delimiter = ',', value_parser = target)]
    pub(crate) target: Vec<Target>,
    #[command(flatten)]
    pub(crate) cflags: CflagsArgs,
    #[command(flatten)]
    pub(crate) cache: CacheArgs,
}

#[derive(clap::Args)]
pub(crate) struct CflagsArgs {
    /// Further flags for clang, such as "-O1 -g"
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, value_parser = options::words)]
    cflags: Option<options::Words>,
}

#[derive(clap::Args)]
struct CaptureArgs {
    /// A WebAssembly module, or a program in C: its name, its manifest or its file
    program: String,
    /// x86-64 or aarch64
    #[arg(long, short, visible_alias = "machine", value_parser = cranelift_target, default_value = "x86-64")]
    target: Target,
    #[command(flatten)]
    cflags: CflagsArgs,
    #[command(flatten)]
    cache: CacheArgs,
    /// Write to this file in place of standard output; .zst and .gz are compressed
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn target(name: &str) -> Result<Target, &'static str> {
    Target::find(name).ok_or("the choices are riscv64, x86-64, aarch64")
}

fn cranelift_target(name: &str) -> Result<Target, &'static str> {
    Target::find(name)
        .filter(|it| Wasmtime::TARGETS.contains(it))
        .ok_or("the choices are x86-64, aarch64")
}

impl CflagsArgs {
    pub(crate) fn words(&self) -> Vec<String> {
        self.cflags.clone().unwrap_or_default().0
    }

    fn apply(&self, program: Program) -> Result<Program, Fatal> {
        if self.cflags.is_some() && program.is_webassembly() {
            return Err(Fatal::Other(format!(
                "`--cflags` is for programs in C, and {} is a WebAssembly module",
                program.name()
            )));
        }
        Ok(program.with_cflags(&self.words()))
    }
}

impl CacheArgs {
    pub(crate) fn open(&self) -> Cache {
        self.cache.as_deref().map_or_else(Cache::usual, Cache::at)
    }
}

impl ProgramArgs {
    /// The programs, and the host that they are for.
    pub(crate) fn programs(&self) -> Result<(Vec<Program>, Host), Fatal> {
        let cache = self.cache.open();
        let mut programs = distinct(&self.programs)
            .into_iter()
            .map(|name| cache.find(name))
            .collect::<Result<Vec<_>, _>>()?;
        let is_repeated = |program: &&Program| {
            programs.iter().filter(|it| it.name() == program.name()).count() > 1
        };
        if let Some(name) = programs.iter().find(is_repeated).map(Program::name) {
            return Err(Fatal::Other(format!(
                "two of the programs have the same name, `{name}`; rename a file, or give a `name` in a manifest"
            )));
        }
        let host = match (self.host, programs.iter().find(|it| it.is_webassembly())) {
            (Some(Host::Llvm), Some(module)) => {
                return Err(Fatal::Other(format!(
                    "{} is a WebAssembly module, which needs `--host wasmtime`",
                    module.name()
                )));
            }
            (_, Some(_)) => Host::Wasmtime,
            (host, None) => host.unwrap_or(Host::Llvm),
        };
        if programs.is_empty() {
            programs = if self.all { Program::all_built_in() } else { Program::built_in() };
            programs.retain(|it| host == Host::Llvm || it.builds_for_wasi());
        }
        Ok((programs.into_iter().map(|it| self.cflags.apply(it)).collect::<Result<_, _>>()?, host))
    }

    /// The targets that were asked for, or else the usual ones of `host`.
    pub(crate) fn targets(&self, host: Host) -> Vec<Target> {
        match host {
            _ if !self.target.is_empty() => distinct(self.target.clone()),
            Host::Wasmtime => Target::native().into_iter().collect(),
            Host::Llvm if self.all => Target::KNOWN.into(),
            Host::Llvm => Target::ALL.into(),
        }
    }
}

pub(crate) fn run(args: Args) -> Outcome {
    match args.action {
        Action::Build(args) => match args.programs()? {
            (programs, Host::Llvm) => build_for_llvm(&args, &programs),
            (programs, Host::Wasmtime) => build_modules(&args.cache.open(), &programs),
        },
        Action::Capture(args) => capture(&args),
        Action::List(args) => list(&args.open()),
    }
}

/// Prints the folders of MIR, which `compare` takes. If the plugin can be built, this also does
/// the work that `run` would begin with.
fn build_for_llvm(args: &ProgramArgs, programs: &[Program]) -> Outcome {
    let (cache, llvm) = (args.cache.open(), Llvm::find()?);
    let plugin = Plugin::install(route::version_from_environment()?, &cache, &Notes).ok();
    let build = |program: &Program, target: Target| -> Result<(), Fatal> {
        if let Some(plugin) = &plugin {
            plugin.prepare(&cache, program, target)?;
        }
        if plugin.is_none() || Target::ALL.contains(&target) {
            cache.build(&llvm, program, target)?;
            Output::STDOUT.write(&format!("{}\n", cache.folder(program, target).display()))?;
        }
        Ok(cache.add(program)?)
    };
    let mut exit = Exit::Success;
    for program in programs {
        for target in args.targets(Host::Llvm) {
            if let Err(fatal) = build(program, target) {
                exit = fatal.report();
            }
        }
    }
    Ok(exit)
}

fn build_modules(cache: &Cache, programs: &[Program]) -> Outcome {
    let wasmtime = Wasmtime::install(cache, &Progress::start(1))?;
    let mut exit = Exit::Success;
    for program in programs {
        match wasmtime.module(program).and_then(|module| cache.add(program).map(|()| module)) {
            Ok(module) => Output::STDOUT.write(&format!("{}\n", module.display()))?,
            Err(error) => exit = Fatal::from(error).report(),
        }
    }
    Ok(exit)
}

fn capture(args: &CaptureArgs) -> Outcome {
    let cache = args.cache.open();
    let program = args.cflags.apply(cache.find(&args.program)?)?;
    let output = Output::new(args.output.as_deref(), program.files().iter().map(PathBuf::as_path))?;
    let progress = Progress::start(1);
    let bundle = Wasmtime::install(&cache, &progress)?.capture(&program, args.target, &progress)?;
    drop(progress);
    output.write_compressed(bundle.as_bytes()).map(|()| Exit::Success)
}

fn list(cache: &Cache) -> Outcome {
    let mut text = String::new();
    for program in cache.programs() {
        let Ok(program) = program.inspect_err(diagnostics::show) else { continue };
        text += &format!("{:8} {}\n", program.name(), printable(&program.description()));
        let folders = Target::ALL.iter().map(|&target| cache.folder(&program, target));
        text.extend(
            folders
                .filter(|it| it.is_dir())
                .map(|it| format!("{:8}   built in {}\n", "", it.display())),
        );
    }
    Output::STDOUT.write(&text).map(|()| Exit::Success)
}
