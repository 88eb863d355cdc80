//! One file of C, C++ or LLVM IR through stock clang or llc.

use std::path::Path;
use std::process::Command;

use regcolor_formats::{Input, InputError, Place};
use regcolor_llvm::{Language, Llvm, Target, ToolError, run};

use super::read::{language, named_source, source_bytes};
use super::{Served, Stock, tool_error};
use crate::Setting;

/// What a file is compiled to, and how.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Emit {
    /// Assembly in place of an object file.
    pub assembly: bool,
    /// Whether LLVM's machine verifier runs after each pass.
    pub verify: bool,
}

impl Stock<'_> {
    /// Compiles `input` at `-O2`. Of `setting`, the machine and the flags for clang count. The code
    /// is missing if a function has a problem, or if LLVM fails.
    pub fn compile(
        &self,
        input: &Input,
        setting: &Setting,
        emit: Emit,
    ) -> Result<(Result<Vec<u8>, InputError>, Served), InputError> {
        let (name, llvm) = (input.name(), self.llvm());
        let (language, bytes) = source_bytes(input)?;
        let target = setting.any_target();
        let (tool, args, bytes) = match language {
            Language::Ir => ("llc", llc_args(llvm, name, &bytes, target, emit)?, bytes),
            Language::Mir => {
                return Err(Place::file(name).error("it is MIR, which takes `--via mir`"));
            }
            _ => {
                super::refuse_lto(&setting.cflags)
                    .map_err(|cause| Place::file(name).error(cause))?;
                let folder = input.path().and_then(Path::parent).unwrap_or(Path::new(""));
                let mut mode = vec![if emit.assembly { "-S" } else { "-c" }];
                mode.extend(
                    emit.verify
                        .then_some(["-mllvm", "-verify-machineinstrs"])
                        .into_iter()
                        .flatten(),
                );
                let target = target.or(Target::native()).unwrap_or(Target::Riscv64);
                (
                    "clang",
                    Llvm::clang_args(&mode, language, folder, target, &setting.cflags),
                    named_source(name, &bytes),
                )
            }
        };
        let compile = |command: &mut Command| run(command.args(&args), &llvm.package(tool), &bytes);
        let (output, served) =
            self.serve(tool, name, compile).map_err(|error| tool_error(name, &error))?;
        let explain = |error: ToolError| {
            tool_error(name, &target.into_iter().fold(error, ToolError::with_cross_hint))
        };
        Ok((output.map(|output| output.stdout).map_err(explain), served))
    }
}

/// Whether rustc wrote `input`, whose IR only the newest LLVM reads.
pub fn is_from_rustc(input: &Input) -> bool {
    language(input) == Some(Language::Ir)
        && input.plain_bytes().is_ok_and(|bytes| names_rustc(&bytes))
}

pub(super) fn names_rustc(ir: &[u8]) -> bool {
    String::from_utf8_lossy(ir).contains("rustc version ")
}

fn llc_args(
    llvm: &Llvm,
    name: &str,
    ir: &[u8],
    wanted: Option<Target>,
    emit: Emit,
) -> Result<Vec<std::ffi::OsString>, InputError> {
    let kind = if emit.assembly { "-filetype=asm" } else { "-filetype=obj" };
    let mut args = ["-O2", "-relocation-model=pic", kind, "-o", "-"].map(String::from).to_vec();
    args.extend(emit.verify.then(|| "-verify-machineinstrs".into()));
    if let Some(wanted) = wanted {
        let text = match ir.starts_with(b"BC") {
            true => {
                llvm.tool("llvm-dis", &["-o", "-"], ir)
                    .map_err(|error| tool_error(name, &error))?
                    .stdout
            }
            false => ir.into(),
        };
        let text = String::from_utf8_lossy(&text);
        match text
            .lines()
            .find_map(|line| line.trim().strip_prefix("target triple")?.split('"').nth(1))
        {
            None => args.push(format!("-mtriple={}", wanted.triple())),
            Some(triple) if Target::find(triple) == Some(wanted) => {}
            Some(triple) => {
                let own = Target::find(triple).map_or(triple, |it| it.name());
                return Err(Place::file(name)
                    .error(format_args!("its triple is for {own}, not {}", wanted.name())));
            }
        }
    }
    Ok(args.into_iter().map(Into::into).collect())
}
