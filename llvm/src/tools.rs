//! Running clang and llc. Arguments go to them as arguments, and no shell is involved.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use crate::syntax::{with_fresh_numbers, with_single_variables};
use crate::{Target, ToolError};

/// Both halves of `llc` get these. With the last two, LLVM's allocators see the same code as ours,
/// and x86-64 survives being stopped and started again.
const FLAGS: [&str; 4] =
    ["-O2", "-relocation-model=pic", "-enable-misched=false", "-no-x86-call-frame-opt"];
/// The passes whose time is that of one of LLVM's allocators. The coalescer counts only on the
/// route through MIR, since with the plugin it runs before our strategies too.
const ALLOCATION_PASSES: [&str; 4] = [
    "Register Allocator",
    "Live Interval Analysis",
    "Virtual Register Rewriter",
    "Register Coalescer",
];
/// How many lines of a tool's complaint are kept.
const MAX_LINES: usize = 12;

/// What LLVM can take as input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// C.
    C,
    /// LLVM IR, as text or as bitcode.
    Ir,
    /// Machine IR.
    Mir,
    /// C++.
    Cpp,
}

impl Language {
    /// The language of a file called `name` that begins with `start`, if it is one of these.
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "`regcolor_formats::Input::format` decides every format")]
    pub fn of(name: &str, start: &[u8]) -> Option<Self> {
        let (text, name) = (String::from_utf8_lossy(start), name.to_ascii_lowercase());
        let name = name.trim_end_matches(".zst").trim_end_matches(".gz");
        let any =
            |marks: &[&str]| text.lines().any(|line| marks.iter().any(|it| line.starts_with(it)));
        let has_extension = |all: &[&str]| all.iter().any(|it| name.ends_with(it));
        if has_extension(&[".c", ".i"]) {
            Some(Self::C)
        } else if has_extension(&[".cpp", ".cc", ".cxx", ".c++", ".ii"]) {
            Some(Self::Cpp)
        } else if has_extension(&[".mir"])
            || any(&["--- |"])
            || (any(&["name: "]) && any(&["body: "]))
        {
            Some(Self::Mir)
        } else if has_extension(&[".ll", ".bc"])
            || start.starts_with(b"BC\xc0\xde")
            || any(&["; ModuleID", "target triple = "])
        {
            Some(Self::Ir)
        } else {
            any(&["#include <", "#include \""]).then_some(Self::C)
        }
    }
}

/// One of LLVM's own allocators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnAllocator(&'static str);

impl OwnAllocator {
    /// The one that LLVM uses when it optimizes.
    pub const GREEDY: Self = Self("llvm-greedy");
    /// All four.
    pub const ALL: &[Self] =
        &[Self::GREEDY, Self("llvm-basic"), Self("llvm-pbqp"), Self("llvm-fast")];

    /// The one called `name`, in any letter case.
    pub fn find(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.0.eq_ignore_ascii_case(name.trim()))
    }

    /// Its name as a strategy.
    pub fn name(self) -> &'static str {
        self.0
    }

    /// The flags that make `llc` use it. Greedy needs none.
    pub fn flags(self) -> &'static [&'static str] {
        match self.0 {
            "llvm-basic" => &["-regalloc=basic"],
            "llvm-pbqp" => &["-regalloc=pbqp"],
            "llvm-fast" => &["-regalloc=fast", "-optimize-regalloc=false"],
            _ => &[],
        }
    }

    /// The time of the allocator, its live intervals and its rewriter in a report of LLVM's timers.
    pub fn time_in(report: &str) -> Duration {
        allocation_time(report, &ALLOCATION_PASSES[..3])
    }
}

/// An installed LLVM.
#[derive(Clone, Debug)]
pub struct Llvm {
    version: u32,
    /// What follows the names of its programs, such as `-19`.
    suffix: String,
}

impl Llvm {
    /// The LLVM of this major version, whose programs are on the path with or without its number.
    pub fn find_version(version: u32) -> Result<Self, ToolError> {
        let ask = |llvm: &Self| {
            run(llvm.command("llvm-config").arg("--version"), &format!("llvm-{version}-dev"), b"")
        };
        let numbered = Self { version, suffix: format!("-{version}") };
        let Err(missing) = ask(&numbered) else { return Ok(numbered) };
        let plain = Self { version, suffix: String::new() };
        let is_it =
            ask(&plain).is_ok_and(|said| said.stdout.starts_with(format!("{version}.").as_bytes()));
        if is_it { Ok(plain) } else { Err(missing) }
    }

    /// The LLVM for MIR, whose version is that of the target tables. Looks on the path for
    /// `llc-19`, and then for `llc`.
    pub fn find() -> Result<Self, ToolError> {
        let version = Target::usual().description()?.tables.version;
        let usual = Self { version, suffix: format!("-{version}") };
        let Err(missing) = usual.tool("llc", &["--version"], b"") else { return Ok(usual) };
        let plain = Self { version, suffix: String::new() };
        let said = plain.tool("llc", &["--version"], b"").map_err(|_| missing.clone())?.stdout;
        let said = String::from_utf8_lossy(&said);
        match said
            .split("LLVM version ")
            .nth(1)
            .and_then(|rest| rest.split('.').next()?.parse().ok())
        {
            Some(found) if found == version => Ok(plain),
            Some(found) => Err(ToolError::Version { found, expected: version }),
            None => Err(missing),
        }
    }

    /// Runs one of LLVM's programs, such as `clang`, with `input` on its standard input.
    pub fn tool(
        &self,
        name: &str,
        args: &[impl AsRef<OsStr>],
        input: &[u8],
    ) -> Result<Output, ToolError> {
        run(self.command(name).args(args), &self.package(name), input)
    }

    /// The command for one of its programs.
    pub fn command(&self, name: &str) -> Command {
        Command::new(format!("{name}{}", self.suffix))
    }

    /// The Debian package that has one of its programs.
    pub fn package(&self, name: &str) -> String {
        format!("{}-{}", if name.starts_with("clang") { "clang" } else { "llvm" }, self.version)
    }

    /// Its major version.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Compiles C to bitcode, at `-O2` unless `flags` say otherwise. Its own headers are in `folder`.
    pub fn c_to_ir(
        &self,
        source: &[u8],
        folder: &Path,
        target: Target,
        flags: &[String],
    ) -> Result<Vec<u8>, ToolError> {
        self.clang(&["-c", "-emit-llvm"], Language::C, source, folder, target, flags)
    }

    /// Runs only the preprocessor.
    pub fn preprocess(
        &self,
        source: &[u8],
        folder: &Path,
        target: Target,
        flags: &[String],
    ) -> Result<Vec<u8>, ToolError> {
        self.clang(&["-E"], Language::C, source, folder, target, flags)
    }

    /// Runs clang on C or C++ in a `mode` such as `-E`, and returns what it writes.
    pub fn clang(
        &self,
        mode: &[&str],
        language: Language,
        source: &[u8],
        folder: &Path,
        target: Target,
        flags: &[String],
    ) -> Result<Vec<u8>, ToolError> {
        let args = Self::clang_args(mode, language, folder, target, flags);
        Ok(self.tool("clang", &args, source).map_err(|it| it.with_cross_hint(target))?.stdout)
    }

    /// The arguments of [`Self::clang`], which gives the source on standard input.
    pub fn clang_args(
        mode: &[&str],
        language: Language,
        folder: &Path,
        target: Target,
        flags: &[String],
    ) -> Vec<OsString> {
        let triple = format!("--target={}", target.triple());
        let mut args: Vec<OsString> = [&triple, "-O2", "-w", "-iquote"].map(Into::into).into();
        args.push(if folder.as_os_str().is_empty() { ".".into() } else { folder.into() });
        args.extend(flags.iter().map(Into::into));
        let language = if language == Language::Cpp { "c++" } else { "c" };
        // With `-` as its input, clang would look for headers in the current folder first.
        args.extend(mode.iter().chain(&["-x", language, "/dev/stdin", "-o", "-"]).map(Into::into));
        args
    }

    /// Compiles IR up to register allocation. `target` is for a module that has no triple.
    pub fn ir_to_mir(&self, ir: &[u8], target: Target) -> Result<String, ToolError> {
        let is_text = !ir.starts_with(b"BC");
        let lacks_triple = is_text && !String::from_utf8_lossy(ir).contains("target triple");
        let triple = format!("-mtriple={}", target.triple());
        let mut args = [&FLAGS[..], &["-stop-before=livevars", "-o", "-"]].concat();
        args.extend(lacks_triple.then_some(&*triple));
        Ok(with_single_variables(&String::from_utf8_lossy(&self.tool("llc", &args, ir)?.stdout)))
    }

    /// Finishes compiling `mir`, with LLVM's verifier on, to an object file or to assembly. With no
    /// `allocator` it must be allocated already. Also returns the time that the allocator took.
    pub fn finish(
        &self,
        mir: &str,
        target: Target,
        allocator: Option<OwnAllocator>,
        to_assembly: bool,
    ) -> Result<(Vec<u8>, Duration), ToolError> {
        let name = allocator.map(|it| format!("-regalloc={}", it.0.trim_start_matches("llvm-")));
        let stage: &[&str] = match name.as_deref() {
            None => &["-start-before=phi-node-elimination"],
            Some(name @ "-regalloc=fast") => &[
                name,
                "-optimize-regalloc=false",
                "-start-before=phi-node-elimination",
                "-time-passes",
            ],
            Some(name) => &[name, "-start-before=livevars", "-time-passes"],
        };
        let (kind, triple) = (
            if to_assembly { "-filetype=asm" } else { "-filetype=obj" },
            format!("-mtriple={}", target.triple()),
        );
        let mut args =
            [&FLAGS[..], stage, &["-verify-machineinstrs", kind, "-x", "mir", "-o", "-"]].concat();
        args.extend((!mir.contains("target triple")).then_some(&*triple));
        let output = self.tool("llc", &args, with_fresh_numbers(mir).as_bytes())?;
        Ok((
            output.stdout,
            allocation_time(&String::from_utf8_lossy(&output.stderr), &ALLOCATION_PASSES),
        ))
    }

    /// Links `objects` and the C library into a static program.
    pub fn link(
        &self,
        objects: &[PathBuf],
        target: Target,
        flags: &[String],
        program: &Path,
    ) -> Result<(), ToolError> {
        let linker = format!("ld.lld{}", self.suffix);
        run(Command::new(&linker).arg("--version"), &format!("lld-{}", self.version), b"")?;
        let (triple, linker) =
            (format!("--target={}", target.triple()), format!("--ld-path={linker}"));
        let mut args: Vec<&OsStr> = [&*triple, &linker, "-static", "-o"].map(OsStr::new).into();
        args.extend(
            [program].into_iter().chain(objects.iter().map(PathBuf::as_path)).map(Path::as_os_str),
        );
        args.extend(flags.iter().map(OsStr::new).chain([OsStr::new("-lm")]));
        self.tool("clang", &args, b"").map(drop).map_err(|it| it.with_cross_hint(target))
    }
}

/// Runs `command`, which Debian has in `package`, with `input` on its standard input. It must succeed.
pub fn run(command: &mut Command, package: &str, input: &[u8]) -> Result<Output, ToolError> {
    let program = command.get_program().to_string_lossy().into_owned();
    let missing = |error: std::io::Error| ToolError::Missing {
        program: program.clone(),
        package: package.into(),
        cause: error.to_string(),
    };
    let _group = regcolor_core::process::Group::of(command).map_err(missing)?;
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(missing)?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // A tool that stops reading has failed, and will say why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().map_err(missing)
    })?;
    if output.status.success() {
        return Ok(output);
    }
    // LLVM's verifier prints the whole function before it gets to the point.
    let said = String::from_utf8_lossy(&output.stderr);
    let lines = said[said.find("*** Bad machine code").unwrap_or(0)..]
        .lines()
        .filter(|it| !it.trim().is_empty());
    let message = lines.take(MAX_LINES).collect::<Vec<_>>().join("\n");
    Err(ToolError::Failed { program, status: output.status.to_string(), message })
}

impl ToolError {
    /// The same error, naming the packages with the libraries of `target` if clang seems to lack one.
    #[must_use]
    pub fn with_cross_hint(mut self, target: Target) -> Self {
        let Self::Failed { message, .. } = &mut self else { return self };
        let arch = match target {
            Target::X86_64 => "amd64",
            Target::Aarch64 => "arm64",
            Target::Riscv64 => "riscv64",
        };
        let says = |signs: &[&str]| signs.iter().any(|sign| message.contains(sign));
        let lacks_header = |name: &&str| message.contains(&format!("'{name}' file not found"));
        let cpp_headers = [
            "bits/c++config.h",
            "algorithm",
            "cstddef",
            "cstdio",
            "iostream",
            "memory",
            "string",
            "vector",
        ];
        if says(&[
            "bits/libc-header-start.h' file",
            "stdio.h' file",
            "open crt1.o",
            "open crtbeginT.o",
            "library -lgcc",
        ]) {
            *message += &format!(
                "\nOn Debian, this target's C library is in libc6-dev-{arch}-cross and libgcc-12-dev-{arch}-cross."
            );
        } else if says(&["library -lstdc++"]) || cpp_headers.iter().any(lacks_header) {
            *message += &format!(
                "\nOn Debian, this target's C++ library is in libstdc++-12-dev-{arch}-cross."
            );
        }
        self
    }
}

/// The wall time of `passes` in a report of `-time-passes`.
fn allocation_time(report: &str, passes: &[&str]) -> Duration {
    let seconds = |line: &str| {
        let (times, name) = line.rsplit_once("%)")?;
        let wall = times.rsplit_once('(')?.0.split_whitespace().next_back()?.parse::<f64>().ok();
        wall.filter(|_| passes.iter().any(|pass| name.contains(pass)))
    };
    Duration::try_from_secs_f64(report.lines().filter_map(seconds).sum::<f64>().abs())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_allocation_passes_are_timed() {
        let report = "   0.5000 ( 10.0%)   0.2500 ( 10.0%)  Greedy Register Allocator #2\n\
                         0.5000 ( 10.0%)   0.1250 ( 10.0%)  Register Coalescer\n\
                         0.5000 ( 10.0%)   4.0000 ( 10.0%)  Verify generated machine code\n";
        assert_eq!(allocation_time(report, &ALLOCATION_PASSES), Duration::from_millis(375));
        assert_eq!(OwnAllocator::time_in(report), Duration::from_millis(250));
    }
}
