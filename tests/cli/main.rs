//! The commands, run as a user runs them.

#[cfg(unix)]
mod action;
mod allocations;
mod bound;
mod color;
mod compare;
mod course;
mod data;
mod docs;
mod failures;
mod gate;
mod graph_data;
mod inputs;
mod links;
mod llvm;
mod load;
mod pages;
mod plugin;
#[cfg(unix)]
mod policies;
mod reading;
mod reports;
mod shards;
mod stored;
mod story;
mod throwing;
mod wasmtime;
mod xdsl;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const MAIN: &str = "chordal,chaitin-briggs,linear-scan,chordal-scan";
/// The main strategies, and the others that must stand on real programs.
const STRONG: &str = "chordal,chaitin-briggs,linear-scan,chordal-scan,priority,pbqp,best";

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Whether the slow tests take all of their cases, as they do before a release, and not a sample.
fn is_thorough() -> bool {
    std::env::var_os("REGCOLOR_THOROUGH").is_some()
}

/// A scratch folder to run commands in. It starts with the examples, as `examples/`.
struct Desk(tempfile::TempDir);

#[derive(Debug)]
struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        for entry in std::fs::read_dir(repository("corpora/examples")).unwrap().map(Result::unwrap)
        {
            desk.write(
                &format!("examples/{}", entry.file_name().display()),
                std::fs::read(entry.path()).unwrap(),
            );
        }
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_regcolor"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Runs `regcolor` with these arguments, and asserts its exit status.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Ran {
        Ran::expecting(&mut self.command(line), status)
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or(-1), out, err }
    }
}

impl Ran {
    #[track_caller]
    fn expecting(command: &mut Command, status: i32) -> Self {
        let ran = Self::from(command.output().unwrap());
        assert_eq!(ran.status, status, "{command:?}\n{}{}", ran.out, ran.err);
        assert!(!ran.err.contains("panicked"), "{}", ran.err);
        ran
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    fn rows(&self) -> Vec<Value> {
        self.json()["rows"].as_array().unwrap().clone()
    }

    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no `{text}` in\n{}{}",
            self.out,
            self.err
        );
        self
    }
}

/// `value` without its times.
fn timeless(mut value: Value) -> Value {
    value.as_object_mut().map(|object| ["alloc_ns", "compile_ns"].map(|key| object.remove(key)));
    match value {
        Value::Object(object) => {
            object.into_iter().map(|(key, value)| (key, timeless(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(timeless).collect(),
        other => other,
    }
}

/// The first `count` lines of the embedded Lua bundle.
fn lua(count: usize) -> Vec<String> {
    let bundle =
        zstd::decode_all(&std::fs::read(repository("corpora/lua.x86_64.jsonl.zst")).unwrap()[..])
            .unwrap();
    String::from_utf8(bundle).unwrap().lines().take(count).map(Into::into).collect()
}
