//! A program as a WebAssembly module. clang compiles one that is in C for WASI.

use std::ffi::OsStr;
use std::path::PathBuf;

use regcolor_llvm::Llvm;

use crate::hosts::{Cache, Outcome, Program, once, short_hash};

const TARGET: [&str; 2] = ["--target=wasm32-wasi", "--sysroot=/usr"];
const MODULE: &str = "program.wasm";
/// The linker's default of 64 KiB is too little for most programs.
const STACK: &str = "-Wl,-z,stack-size=4194304";
/// What clang says when a package is missing, and that package.
const SIGNS: [(&str, &str); 5] = [
    ("stdio.h' file not found", "wasi-libc"),
    ("bits/libc-header-start.h' file not found", "wasi-libc"),
    ("crt1", "wasi-libc"),
    ("libclang_rt.builtins", "libclang-rt-{}-dev-wasm32"),
    ("wasm-ld", "lld-{}"),
];

/// The module of `program`: its own file, or one in the cache.
pub(super) fn build(cache: &Cache, program: &Program) -> Outcome<PathBuf> {
    if let Some(lack) = &program.wasi.lacks {
        return Err(format!("it needs {lack}, which WASI lacks").into());
    }
    if program.has_cpp() {
        return Err(
            "only C is compiled for WASI; compile C++ to a `.wasm` file, and give that".into()
        );
    }
    if program.is_webassembly() {
        return Ok(cache.sources(program)?.root.join(&program.sources[0]));
    }
    let llvm = Llvm::find()?;
    let with_package = |error: Box<dyn std::error::Error + Send + Sync>| {
        let text = error.to_string();
        // The linker's own messages begin with its name, so they do not show that it is missing.
        let is_missing = |sign: &str| {
            text.contains(sign) && (sign != "wasm-ld" || text.contains("doesn't exist"))
        };
        match SIGNS.iter().find(|sign| is_missing(sign.0)) {
            Some((_, package)) => {
                let package = package.replace("{}", &llvm.version().to_string());
                format!("compiling C for WASI needs the Debian package {package}\n{text}").into()
            }
            None => error,
        }
    };

    let usual = TARGET.into_iter().chain(["-O2", "-w"]).map(String::from);
    let flags: Vec<String> =
        usual.chain(program.wasi.cflags.clone()).chain(program.cflags.clone()).collect();
    let objects = cache.compile(&llvm, program, "wasi", &flags).map_err(with_package)?;

    // Linking is quick, and is done each time, since `ldflags` may name a library that has changed.
    let mut args: Vec<&OsStr> = TARGET.into_iter().chain([STACK, "-o"]).map(OsStr::new).collect();
    let scratch = tempfile::tempdir()?;
    let linked = scratch.path().join(MODULE);
    args.extend([&linked].into_iter().chain(&objects).map(|path| path.as_os_str()));
    args.extend(program.wasi.ldflags.iter().chain(&program.ldflags).map(OsStr::new));
    llvm.tool("clang", &args, b"").map_err(|error| with_package(error.into()))?;
    let bytes = std::fs::read(linked)?;
    let folder =
        once(&cache.folder_of("modules", program, "wasi").join(short_hash(&bytes)), |new| {
            Ok(std::fs::write(new.join(MODULE), &bytes).map(|()| new.into())?)
        })?;
    Ok(folder.join(MODULE))
}
