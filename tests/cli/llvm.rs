//! MIR in and out, and C programs by the route through MIR.
//!
//! With `REGCOLOR_THOROUGH` set, the ignored tests try every program, strategy and flag.

use std::process::Command;

use rand::{RngExt, SeedableRng};

use crate::{Desk, MAIN, Ran, STRONG, is_thorough, repository};

pub(crate) const FLAGS: [&str; 6] = ["-O0 -g", "-O1", "-O2 -g", "-O0", "-O1 -g", "-O2"];

/// A loop around a call, with a critical edge, a tie, a sub-register and a constant.
const LOOP: &str = "\
name: sum
body: |
  bb.0:
    liveins: $rdi
    %0:gr64 = COPY $rdi
    %1:gr32 = MOV32r0 implicit-def dead $eflags
  bb.1:
    successors: %bb.1(0x7c000000), %bb.2(0x04000000)
    %2:gr32 = PHI %1, %bb.0, %5, %bb.1
    %3:gr8 = COPY %0.sub_8bit
    $dil = COPY %3
    CALL64pcrel32 &f, csr_64, implicit $rsp, implicit $dil, implicit-def $eax
    %4:gr32 = COPY $eax
    %5:gr32 = XOR32rr %2, %4, implicit-def $eflags
    JCC_1 %bb.1, 5, implicit $eflags
  bb.2:
    $eax = COPY %5
    RET 0, $eax
";

/// Runs `regcolor run`, and demands success.
#[track_caller]
fn run(desk: &Desk, line: &str, more: &[&str]) -> Ran {
    let mut command = desk.command(&format!("run --via mir --format json {line}"));
    let ran = Ran::from(command.args(more).output().unwrap());
    assert_eq!(ran.status, 0, "{line} {more:?}\n{}", ran.err);
    assert!(ran.rows().iter().all(|row| row["executed_instructions"].as_u64() > Some(1000)));
    ran
}

#[test]
fn mir_is_allocated_by_every_strategy_and_written_with_physical_registers() {
    let desk = Desk::new();
    desk.write("loop.mir", LOOP);
    let all = format!("{STRONG},pereira-palsberg,linear-scan-classic,naive,ion,fastalloc");
    let rows =
        desk.run(&format!("compare loop.mir --machine x86-64 -s {all} --format json"), 0).rows();
    assert!(rows.iter().all(|row| row["verified"] == 1 && row["instructions"] == 7), "{rows:?}");
    desk.run("color loop.mir --machine x86-64", 0);

    let written = desk.run("alloc loop.mir --machine x86-64 --format mir", 0);
    written.says("registers: []").says("implicit $dil").says("liveins: $r");
    assert!(!written.out.contains("PHI") && !written.out.contains(":gr"), "{}", written.out);
    for end in ["\r\n", "\r"] {
        desk.write("other.mir", LOOP.replace('\n', end));
        assert_eq!(desk.run("alloc other.mir --machine x86-64 --format mir", 0).out, written.out);
    }
}

#[test]
fn what_cannot_be_handled_is_refused_with_its_function_and_line() {
    let desk = Desk::new();
    for (old, new, cause) in [
        ("XOR32rr", "FROB32rr", "14: function `sum`: `FROB32rr` is no opcode of LLVM 19"),
        (
            "$dil = COPY %3",
            "EH_LABEL <mcsymbol >",
            "11: function `sum`: regcolor cannot handle exceptions",
        ),
        ("JCC_1", "INLINEASM_BR", "cannot handle `asm goto`"),
        ("%4:gr32", "%4:vk16", "cannot handle the register class `vk16`"),
        ("%3", "%1", "not in SSA form"),
        ("%2, %4,", "%2, %9:gr32,", "`%9` is read here but defined nowhere"),
        ("implicit $dil", "implicit $edi", "`$edi` is read, but no one instruction"),
    ] {
        desk.write(
            "bad.mir",
            format!("{}...\n---\n{}", LOOP.replace(old, new), LOOP.replace("sum", "fine")),
        );
        let ran = desk.run("compare bad.mir --machine x86-64 -s chordal-scan --format json", 2);
        assert_eq!(ran.says(cause).rows()[0]["verified"], 1);
        desk.run("llc bad.mir --machine x86-64 -s llvm-greedy -o bad.o", 2).says(cause);
        assert!(!desk.path("bad.o").exists());
    }
    desk.write("loop.mir", LOOP);
    desk.run("compare loop.mir", 2).says("no target triple");
    desk.write("data.mir", "--- |\n  target triple = \"riscv64\"\n  @x = global i8 1\n...\n");
    desk.run("compare data.mir", 0).says("0 functions");
}

#[cfg(unix)]
#[test]
fn a_missing_tool_names_its_package_and_another_version_its_remedy() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::new();
    desk.write("a.c", "int f(int a) { return a; }");
    let compare =
        || Ran::from(desk.command("compare a.c").env("PATH", desk.path("bin")).output().unwrap());
    assert_eq!(compare().says("package llvm-19").status, 2);
    desk.write("bin/llc", "#!/bin/sh\necho 'Debian LLVM version 22.1.0'\n");
    std::fs::set_permissions(desk.path("bin/llc"), std::fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(compare().says("of LLVM 22").says("generate.cpp").status, 2);
}

#[test]
fn the_programs_are_listed_without_any_tool() {
    let desk = Desk::new();
    desk.run("corpus list --cache cache", 0).says("sqlite").says("LZ4");
    desk.run("run quake --cache cache", 2).says("the choices are lua, sqlite");
}

#[test]
#[ignore = "needs LLVM 19 and qemu, and fetches sources"]
fn real_programs_give_greedys_output() {
    let line = if is_thorough() {
        format!("-s llvm-greedy,{MAIN}")
    } else {
        "zlib -s llvm-greedy,chordal-scan".into()
    };
    let rows = run(&Desk::new(), &line, &[]).rows();
    let executed = |row: &serde_json::Value| row["executed_instructions"].as_f64().unwrap();
    for group in rows.chunk_by(|a, b| a["input"] == b["input"]) {
        assert!(
            executed(&group[group.len() - 1]) < 1.15 * executed(&group[0]),
            "{}",
            group[0]["input"]
        );
    }
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn awkward_c_gives_greedys_output() {
    let files = std::fs::read_dir(repository("tests/c")).unwrap().map(|it| it.unwrap().path());
    let mut files: Vec<String> = files.map(|path| path.display().to_string()).collect();
    files.sort();
    let (desk, strategies): (_, Vec<&str>) = (Desk::new(), MAIN.split(',').collect());
    for (number, file) in files.iter().enumerate() {
        let turns = if is_thorough() { 0..6 } else { number..number + 1 };
        for turn in turns {
            let strategy = if is_thorough() { MAIN } else { strategies[(number + turn) % 4] };
            let target = if is_thorough() { "" } else { ["-t riscv64", "-t x86-64"][number % 2] };
            run(
                &desk,
                &format!("-s llvm-greedy,{strategy} {target}"),
                &[file, "--cflags", FLAGS[turn % 6]],
            );
        }
    }
}

#[test]
#[ignore = "needs LLVM 19, qemu and csmith"]
fn random_programs_give_greedys_output() {
    let desk = Desk::new();
    compare_random_programs(if is_thorough() { 50 } else { 1 }, |seed| {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(seed);
        let target = ["riscv64", "x86-64"][rng.random_range(0..2)];
        let strategy = MAIN.split(',').nth(rng.random_range(0..4)).unwrap();
        let line = format!("--via mir -t {target} -s llvm-greedy,{strategy}");
        run_csmith(&desk, seed, &line, FLAGS[rng.random_range(0..6)])
    });
}

/// Calls `compare` on one seed after another, until it has said `count` times that it could.
pub(crate) fn compare_random_programs(count: usize, compare: impl Fn(u64) -> bool) {
    assert_eq!((1..2 * count as u64 + 10).filter(|&seed| compare(seed)).take(count).count(), count);
}

/// Asserts that a program from csmith does the same with each allocator of `line`. Returns false
/// if the program has no one right output.
pub(crate) fn run_csmith(desk: &Desk, seed: u64, line: &str, flags: &str) -> bool {
    let mut csmith = Command::new("csmith");
    let source = csmith.args(["--seed", &seed.to_string()]).current_dir(desk.path("")).output();
    desk.write("random.c", source.unwrap().stdout);
    let run = |line: &str| {
        let mut command = desk.command(&format!("run random.c --limit 5e7 {line}"));
        Ran::from(
            command.args(["--cflags", &format!("-I/usr/include/csmith {flags}")]).output().unwrap(),
        )
    };
    let ran = run(line);
    // Some of these programs never end. Where clang can tell, it lets `main` run off its end.
    let is_endless = ran.err.contains("with `llvm-greedy`, the program did not finish");
    let llvm_disagrees_with_itself =
        || run(&(line.split(" -s ").next().unwrap().to_owned() + " -s llvm-fast")).status == 1;
    let has_answer = !(is_endless || (ran.status == 1 && llvm_disagrees_with_itself()));
    assert!(!has_answer || ran.status == 0, "seed {seed}: {line} {flags}\n{}", ran.err);
    has_answer
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn what_printed_mir_loses_is_refused_by_name_and_the_rest_is_compiled() {
    let desk = Desk::new();
    for (file, target, flags, loss) in [
        ("pushf-redzone.c", "x86-64", "", Some("the flags")),
        ("tailcc.ll", "x86-64", "", Some("`tailcc`")),
        ("ssp-layout.c", "x86-64", "-fstack-protector-strong", Some("the stack protector")),
        ("riscv-no-d.c", "riscv64", "-march=rv64imafc -mabi=lp64f", Some("the D extension")),
        ("riscv-e.c", "riscv64", "-march=rv64e -mabi=lp64e", Some("RV64E")),
        ("riscv-top-asm.ll", "riscv64", "", Some("top-level assembly")),
        ("windows.ll", "x86-64", "", Some("on Linux")),
        ("select-in-call.ll", "riscv64", "", None),
        ("utf8-name.c", "x86-64", "-fno-omit-frame-pointer", None),
        ("first.cpp", "x86-64", "", None),
    ] {
        let mut llc =
            desk.command(&format!("llc --via mir -s linear-scan --machine {target} -o out.o"));
        llc.arg(repository(&format!("tests/data/llvm/{file}"))).args(["--cflags", flags]);
        Ran::expecting(&mut llc, if loss.is_some() { 2 } else { 0 }).says(loss.unwrap_or_default());
    }
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn a_users_program_is_added_run_and_found_wrong_if_it_differs() {
    let desk = Desk::new();
    desk.write("my dir/main.c", "#include <stdio.h>\n#include \"n.h\"\nint main(int c, char **v) { printf(\"%s %d\", v[1], getchar() + N); }");
    desk.write("my dir/include/n.h", "#define N 1");
    desk.write("my dir/in.txt", "x");
    desk.write(
        "my dir/mine.toml",
        "sources = ['main.c']\ncflags = ['-Iinclude']\nargs = ['a; b']\nstdin = 'in.txt'",
    );
    // A name that is remembered would stay in the shared cache.
    let mut build = desk.command("corpus build --cache cache -t riscv64");
    assert_eq!(
        Ran::from(build.arg("my dir/mine.toml").output().unwrap()).says("mine.riscv64").status,
        0
    );
    desk.run("corpus list --cache cache", 0).says("built in");
    desk.run("run mine --via mir --cache cache -t riscv64 -s naive,chordal", 0)
        .says("llvm-pbqp")
        .says("llvm-fast");

    // This one prints a return address, which depends on the size of the code before it.
    let source = "#include <stdio.h>\nint f(int a, int b) { return puts(\"\") * a + b; }\nint main() { printf(\"%p\", __builtin_return_address(0)); }";
    desk.write("vain.c", source);
    desk.run("run vain.c --via mir --cache cache -t x86-64 -s llvm-fast", 1)
        .says("with `llvm-fast`, the output or the exit status differs from that with plain clang");
}

#[test]
#[ignore = "needs LLVM 19"]
fn exceptions_are_refused_and_clangs_errors_keep_their_place() {
    let desk = Desk::new();
    desk.write(
        "throws.cpp",
        "void g(); int f() { try { g(); } catch (...) { return 1; } return 0; }",
    );
    let mut clang = Command::new("clang-19");
    assert!(
        clang
            .args(["-O1", "-c", "-emit-llvm", "throws.cpp"])
            .current_dir(desk.path(""))
            .status()
            .unwrap()
            .success()
    );
    desk.run("llc throws.bc --via mir -o throws.o", 2)
        .says("function `_Z1fv`: regcolor cannot handle exceptions");
    desk.write("typo.c", "int f(void) {\n  return x;\n}");
    desk.run("compare typo.c", 2).says("typo.c:2:10: error");
}

#[test]
#[ignore = "needs LLVM 19"]
fn a_c_file_gets_its_own_headers_and_the_target_that_was_asked_for() {
    let desk = Desk::new();
    desk.write("sub/lua.c", "#include \"n.h\"\nint main() { return N; }");
    desk.write("sub/n.h", "#define N 111");
    desk.write("n.h", "#define N 222");
    for route in ["mir", "plugin"] {
        desk.run(&format!("llc sub/lua.c --via {route}"), 0).says("111");
        desk.run(&format!("llc sub/lua.c --via {route} --machine uniform:4"), 2)
            .says("only for the machines");
    }
    desk.run("llc sub/lua.c --via mir --machine aarch64", 2).says("only for the machines");
    desk.run("alloc sub/lua.c --machine x86-64 -o x.mir", 0);
    desk.run("llc x.mir --machine riscv64", 2).says("is for x86-64, not riscv64");
    desk.run("run x.mir", 2).says("a C file or a manifest");

    desk.write("m.toml", "sources = ['sub/lua.c']");
    desk.run("run m.toml -o sub/lua.c", 2).says("it is also an input");
    desk.run("run sub/lua.c --via mir -s llvm-greedy -t riscv64 --cache cache", 0);
    assert!(!desk.run("corpus list --cache cache", 0).out.contains("built in"));

    desk.write("one.c", "int f(int x){return x;}");
    desk.run("check one.c", 0).says("valid: 1 function");
}
