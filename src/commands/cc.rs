//! `regcolor cc` and `regcolor c++`

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use annotate_snippets::Level;
use regcolor_coloring::Registry;
use regcolor_lab::Setting;
use regcolor_lab::llvm::{Cache, Plugin, Served, Stock, refuse_lto};

use crate::diagnostics::{self, Fatal, Notes};
use crate::output::Output;
use crate::route;

/// Only for `--help`: the arguments go to clang without being parsed here.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Args {
    /// Arguments for clang. REGCOLOR_STRATEGY chooses the strategy [default: chordal-scan],
    /// REGCOLOR_LLVM the version of LLVM, and REGCOLOR_SAVE a folder to save the functions in
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub(crate) args: Vec<OsString>,
}

/// Runs `tool`, and exits as it does.
pub(crate) fn run(tool: &str, args: &[OsString], registry: &Registry) -> ExitCode {
    ExitCode::from(compile(tool, args, registry).unwrap_or_else(|fatal| fatal.report() as u8))
}

fn compile(tool: &str, args: &[OsString], registry: &Registry) -> Result<u8, Fatal> {
    let spec = std::env::var("REGCOLOR_STRATEGY").ok().filter(|spec| !spec.trim().is_empty());
    let (spec, version) =
        (spec.unwrap_or("chordal-scan".into()), route::version_from_environment()?);
    let words: Vec<String> = args.iter().map(|arg| arg.to_string_lossy().into()).collect();
    refuse_lto(&words).map_err(|cause| Fatal::Other(cause.into()))?;

    let plugin = Plugin::install(version, &Cache::usual(), &Notes)?;
    let saver = Saver::new(&words)?;
    let stock = Stock::new(&plugin, registry, spec.trim(), &Setting::default())
        .map_err(|cause| Fatal::Other(format!("REGCOLOR_STRATEGY is wrong: {cause}")))?;
    let stock = saver.prepare(stock)?;
    // Ctrl-C reaches clang too. Waiting for it to end leaves no socket behind.
    let _ = ctrlc::set_handler(|| {});
    let (status, served) = stock.serve(tool, tool, |clang| clang.args(args).status())?;
    let package = plugin.llvm().package(tool);
    let status = status.map_err(|error| {
        Fatal::Other(format!(
            "cannot run `{tool}`: {error}; on Debian it is in the package {package}"
        ))
    })?;
    if status.success() {
        saver.finish(&served)?;
    }
    Ok(status.code().map_or(1, |code| code as u8))
}

/// The file in the folder `$REGCOLOR_SAVE` that gets the functions of one compilation.
pub(crate) struct Saver(Option<PathBuf>);

impl Saver {
    /// The same command in the same folder gets the same file, so that building again replaces it.
    pub(crate) fn new(args: &[String]) -> Result<Self, Fatal> {
        let Some(folder) =
            std::env::var_os("REGCOLOR_SAVE").filter(|it| !it.is_empty()).map(PathBuf::from)
        else {
            return Ok(Self(None));
        };
        std::fs::create_dir_all(&folder)
            .map_err(|error| Fatal::Other(format!("cannot make {}: {error}", folder.display())))?;
        let is_source = |path: &&Path| {
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            ["c", "cc", "cpp", "cxx", "c++", "i", "ii", "ll", "bc"]
                .iter()
                .any(|it| extension == *it)
        };
        let source = args.iter().map(Path::new).find(is_source).and_then(Path::file_stem);
        let mut hasher = DefaultHasher::new();
        (std::env::current_dir().ok(), args).hash(&mut hasher);
        let name = format!(
            "{}-{:016x}.jsonl.zst",
            source.unwrap_or("input".as_ref()).display(),
            hasher.finish()
        );
        Ok(Self(Some(folder.join(name))))
    }

    pub(crate) fn prepare<'a>(&self, stock: Stock<'a>) -> Result<Stock<'a>, Fatal> {
        Ok(if self.0.is_some() { stock.keeping_functions()? } else { stock })
    }

    /// Saves the functions, and says what was left to LLVM.
    pub(crate) fn finish(&self, served: &Served) -> Result<(), Fatal> {
        if let left @ 1.. =
            served.functions.iter().map(|function| function.figures.left_to_llvm).sum()
        {
            diagnostics::say(Level::NOTE, &regcolor_report::left_to_llvm(left));
        }
        match &self.0 {
            Some(path) if !served.described.is_empty() => {
                Output::new(Some(path), [])?.write_compressed(served.described.as_bytes())
            }
            _ => Ok(()),
        }
    }
}
