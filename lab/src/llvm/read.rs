//! C, LLVM IR and MIR as inputs.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use regcolor_core::machine::Machine;
use regcolor_formats::{Document, Input, InputError, Place, Records};
use regcolor_llvm::{Language, Llvm, MirError, MirFunction, Module, Target, ToolError};

use super::tool_error;
use crate::Setting;

pub(crate) fn language(input: &Input) -> Option<Language> {
    Language::of(input.name(), &input.start().ok()?)
}

/// Whether `input` holds graphs, and not functions in any language.
pub fn holds_graphs(input: &Input) -> bool {
    language(input).is_none() && input.holds_graphs()
}

/// Whether `own` is LLVM's description of the built-in machine `chosen`.
pub(crate) fn is_own_machine(own: &Machine, chosen: &Machine) -> bool {
    own.name().strip_prefix("llvm-") == Some(chosen.name())
}

impl Setting {
    /// The target that the machine stands for, if any.
    pub(crate) fn target(&self) -> Option<Target> {
        Target::find(self.machine.as_ref()?.name()).filter(|target| Target::ALL.contains(target))
    }
}

/// The MIR of `input`, which clang and llc make if it is C or IR.
pub fn to_mir(input: &Input, setting: &Setting) -> Result<Document, InputError> {
    let name = input.name();
    let bytes = || input.plain_bytes().map_err(|error| Place::file(name).error(error));
    let target = setting.target().unwrap_or_else(Target::usual);
    let is_c = match language(input) {
        Some(Language::Mir) => {
            return Ok(Document::new(
                name,
                input.document()?.text().replace("\r\n", "\n").replace('\r', "\n"),
            ));
        }
        Some(language) => language == Language::C,
        None => {
            return Err(bytes()
                .err()
                .unwrap_or(Place::file(name).error("it is not C, LLVM IR or MIR")));
        }
    };
    let compile = |bytes: Vec<u8>| -> Result<String, ToolError> {
        let (llvm, source) = (Llvm::find()?, bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes));
        if !is_c {
            return llvm.ir_to_mir(source, target);
        }
        let folder = input.path().and_then(Path::parent).unwrap_or(Path::new(""));
        llvm.ir_to_mir(
            &llvm.c_to_ir(&named_source(name, source), folder, target, &setting.cflags)?,
            target,
        )
    };
    let bytes = bytes()?;
    if is_c && bytes.contains(&0) {
        return Err(
            Place::file(name).error("it has NUL bytes, as UTF-16 does; clang reads only UTF-8")
        );
    }
    let mir = compile(bytes).map_err(|error| tool_error(name, &error))?;
    Ok(Document::new(&format!("{name} (as MIR)"), mir))
}

/// `source` under its own name, though clang reads it from a pipe.
pub(super) fn named_source(name: &str, source: &[u8]) -> Vec<u8> {
    let plain: String =
        name.chars().map(|c| if c.is_control() || "\"\\".contains(c) { '_' } else { c }).collect();
    [format!("#line 1 \"{plain}\"\n").as_bytes(), source].concat()
}

pub(super) fn located(mir: &Document, error: MirError) -> InputError {
    mir.place(error.span.clone()).error(error)
}

/// The functions of `input`, if it is for LLVM.
pub(crate) fn records(input: &Input, setting: &Setting) -> Option<Records> {
    language(input)?;
    let read = to_mir(input, setting).and_then(|mir| {
        let module = Module::parse(mir.text(), setting.target()).map_err(|it| located(&mir, it))?;
        // A C file may hold only data.
        if module.functions().is_empty() && !mir.text().contains("target triple") {
            return Err(Place::file(input.name()).error("it holds no function"));
        }
        let function = |number| {
            module.function(number).map(MirFunction::into_parts).map_err(|it| located(&mir, it))
        };
        let functions = module.functions().into_par_iter().map(function).collect();
        Ok((Arc::new(mir), functions))
    });
    Some(Records::of_text(input.name(), read))
}
