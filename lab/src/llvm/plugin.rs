//! The plugin that puts our allocators into stock clang and llc. Its source is `lab/hosts/llvm`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regcolor_llvm::{Llvm, OwnAllocator, ToolError, run};

use crate::Observer;
use crate::hosts::{Cache, once, short_hash};

macro_rules! sources {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../hosts/llvm/", $name)))),*]
    };
}

const SOURCES: [(&str, &str); 13] = sources![
    "plugin.cpp",
    "apply.h",
    "connection.h",
    "copies.h",
    "describe.h",
    "edges.h",
    "function.h",
    "liveness.h",
    "machine.h",
    "registers.h",
    "rewrites.h",
    "support.h",
    "variables.h"
];

/// The plugin, built for one installed LLVM.
#[derive(Clone, Debug)]
pub struct Plugin {
    llvm: Llvm,
    library: PathBuf,
}

impl Plugin {
    /// The major versions of LLVM that it can be built for. The first is the usual one.
    pub const VERSIONS: &[u32] = &[19, 22];

    /// The plugin in `cache`, for this `version` of LLVM or else the first that is installed. The
    /// first time, clang compiles it there. If LLVM or its headers are not installed, the error is
    /// [`ToolError::Missing`].
    pub fn install(
        version: Option<u32>,
        cache: &Cache,
        observer: &dyn Observer,
    ) -> Result<Self, ToolError> {
        let versions = version.as_ref().map_or(Self::VERSIONS, std::slice::from_ref);
        let mut found = Llvm::find_version(versions[0]);
        for &other in &versions[1..] {
            found = found.or_else(|missing| Llvm::find_version(other).map_err(|_| missing));
        }
        let llvm = found?;
        let said =
            llvm.tool("llvm-config", &["--version", "--includedir", "--cxxflags"], b"")?.stdout;
        let said = String::from_utf8_lossy(&said);
        let mut lines = said.lines().skip(1);
        let (headers, flags) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        let header = Path::new(headers).join("llvm/CodeGen/RegAllocRegistry.h");

        let key = short_hash((SOURCES.map(|source| source.1).concat() + &said).as_bytes());
        let folder = cache.path("hosts").join(format!("llvm{}-{key}", llvm.version()));
        let built = once(&folder, |new| {
            if !header.is_file() {
                return Err(ToolError::Missing {
                    program: "the plugin".into(),
                    package: format!("llvm-{}-dev", llvm.version()),
                    cause: format!(
                        "it is built with LLVM's headers, and {} does not exist",
                        header.display()
                    ),
                }
                .into());
            }
            observer.note(&format!(
                "building the plugin for LLVM {}; this takes half a minute, once",
                llvm.version()
            ));
            for (name, text) in SOURCES {
                fs::write(new.join(name), text)?;
            }
            let mut clang = llvm.command("clang++");
            clang.args(flags.split_whitespace()).args([
                "-O1",
                "-w",
                "-fPIC",
                "-shared",
                "-s",
                "plugin.cpp",
                "-o",
                "plugin.so",
            ]);
            run(clang.current_dir(new), &llvm.package("clang++"), b"")?;
            Ok(new.into())
        });
        let built = built.map_err(|error| match error.downcast() {
            Ok(error) => *error,
            Err(other) => ToolError::Failed {
                program: "clang++".into(),
                status: "building the plugin".into(),
                message: other.to_string(),
            },
        });
        Ok(Self { llvm, library: built?.join("plugin.so") })
    }

    /// The LLVM that it is built for.
    pub fn llvm(&self) -> &Llvm {
        &self.llvm
    }

    /// A command for `tool`, which is `clang`, `clang++` or `llc`, with one of LLVM's allocators
    /// or else with the plugin. With `llvm-greedy` that is the unchanged compiler.
    pub(super) fn command(&self, tool: &str, own: Option<OwnAllocator>) -> Command {
        let mut command = self.llvm.command(tool);
        let library = |flag: &str| OsString::from_iter([flag.as_ref(), self.library.as_os_str()]);
        if tool == "llc" {
            command
                .args(own.is_none().then(|| library("-load=")))
                .args(own.iter().flat_map(|it| it.flags()));
            return command;
        }
        // Linking and assembling have no use for these flags, and must not warn of that.
        command
            .arg("--start-no-unused-arguments")
            .args(own.is_none().then(|| library("-fplugin=")));
        for flag in own.iter().flat_map(|it| it.flags()) {
            command.args(["-Xclang", "-mllvm", "-Xclang", flag]);
        }
        command.arg("--end-no-unused-arguments");
        command
    }
}
