//! The host's two ways to compile: with Ion while recording each function, and with our allocations.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rayon::prelude::*;
use regalloc2::Output;
use regalloc2::serialize::SerializableFunction;
use regcolor_llvm::Target;
use regcolor_regalloc2::{Converted, Converter};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Wasmtime;
use crate::Observer;
use crate::hosts::{Outcome, supervise};

/// One function's allocation, as the host reads and writes it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Allocated {
    pub(super) symbol: String,
    /// By this, the host knows that the allocation is of the current function.
    hash: u64,
    pub(super) output: Output,
}

/// A module as the unchanged Wasmtime compiles it.
pub(super) struct Recording {
    module: PathBuf,
    target: Target,
    pub(super) compiled: PathBuf,
    /// A line of regalloc2's JSON for each function.
    functions: String,
    /// Ion's allocation of each.
    pub(super) ion: Vec<Allocated>,
}

impl Wasmtime {
    /// The command line that asks the host for `request`.
    pub(super) fn command_line(&self, request: &Value) -> Vec<OsString> {
        vec![self.program.clone().into(), request.to_string().into()]
    }

    /// Compiles `module` with Ion, into `folder`.
    pub(super) fn record(
        &self,
        module: &Path,
        target: Target,
        folder: &Path,
        observer: &dyn Observer,
    ) -> Outcome<Recording> {
        let [compiled, functions, allocations] =
            ["ion.cwasm", "functions.jsonl", "ion.json"].map(|name| folder.join(name));
        let request = json!({ "record": {
            "module": text(module), "triple": triple(target), "compiled": text(&compiled),
            "functions": text(&functions), "allocations": text(&allocations),
        }});
        self.ask(&request, folder, observer)?;
        let (functions, ion) =
            (fs::read_to_string(functions)?, serde_json::from_slice(&fs::read(allocations)?)?);
        Ok(Recording { module: module.into(), target, compiled, functions, ion })
    }

    /// Compiles the same module with an output for each function, and returns the file in `folder`.
    pub(super) fn replay(
        &self,
        recording: &Recording,
        outputs: Vec<Output>,
        folder: &Path,
        observer: &dyn Observer,
    ) -> Outcome<PathBuf> {
        let [compiled, allocations] =
            ["program.cwasm", "allocations.json"].map(|name| folder.join(name));
        let ours = |(ion, output): (&Allocated, Output)| Allocated {
            symbol: ion.symbol.clone(),
            hash: ion.hash,
            output,
        };
        fs::write(
            &allocations,
            serde_json::to_vec(&Vec::from_iter(recording.ion.iter().zip(outputs).map(ours)))?,
        )?;
        let request = json!({ "replay": {
            "module": text(&recording.module), "triple": triple(recording.target),
            "compiled": text(&compiled), "allocations": text(&allocations),
        }});
        self.ask(&request, folder, observer)?;
        Ok(compiled)
    }

    fn ask(&self, request: &Value, folder: &Path, observer: &dyn Observer) -> Outcome<()> {
        let (line, log) = (self.command_line(request), folder.join("host.log"));
        let mut host = Command::new(&line[0]);
        host.args(&line[1..]).stdin(Stdio::null()).stderr(fs::File::create(&log)?);
        match supervise(&mut host, observer, |_| None)?.0 {
            status if status.success() => Ok(()),
            status => Err(format!(
                "Wasmtime cannot compile it ({status}): {}",
                String::from_utf8_lossy(&fs::read(log)?).trim()
            )
            .into()),
        }
    }
}

pub(super) fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}

pub(super) fn triple(target: Target) -> String {
    format!("{}-unknown-linux-gnu", target.arch())
}

impl Recording {
    /// Each function's name in the module. One that has none, or shares it, gets its whole symbol.
    pub(super) fn names(&self) -> Vec<&str> {
        let own: Vec<Option<&str>> =
            self.ion.iter().map(|function| own_name(&function.symbol)).collect();
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for &name in own.iter().flatten() {
            *counts.entry(name).or_default() += 1;
        }
        let unique = own.into_iter().map(|name| name.filter(|name| counts[name] == 1));
        unique.zip(&self.ion).map(|(name, function)| name.unwrap_or(&function.symbol)).collect()
    }

    /// The functions as a bundle: each line with a name added.
    pub(super) fn bundle(&self) -> Outcome<String> {
        if self.ion.is_empty() {
            return Err("it has no function".into());
        }
        let named = |(line, name): (&str, &str)| {
            Ok(format!("{{\"name\":{},{}\n", serde_json::to_string(name)?, &line[1..]))
        };
        self.functions.lines().zip(self.names()).map(named).collect()
    }

    pub(super) fn convert(&self) -> Outcome<Vec<Converted>> {
        let (converter, lines) = (Converter::default(), Vec::from_iter(self.functions.lines()));
        let convert = |(line, name): (&str, &str)| {
            let function: SerializableFunction = serde_json::from_str(line)?;
            let converted = converter.convert(name, &function, function.machine_env());
            Ok(converted.map_err(|error| format!("function `{name}`: {error}"))?)
        };
        lines.into_par_iter().zip(self.names()).map(convert).collect()
    }
}

/// The last part of a symbol such as `wasm[0]::function[7]::deflate`.
fn own_name(symbol: &str) -> Option<&str> {
    Some(symbol.strip_prefix("wasm[0]::function[")?.split_once("]::")?.1)
}
