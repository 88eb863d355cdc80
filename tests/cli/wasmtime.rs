//! `run` and `corpus` with the Wasmtime host, which the first of these tests builds in the cache.

use serde_json::Value;

use crate::{Desk, MAIN, Ran, is_thorough};

/// A WASI command whose `_start` has this body. It can call `$exit`, and `$print`, which writes
/// the first eight bytes of its memory.
fn command(body: &str) -> String {
    format!(
        r#"(module
        (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
        (memory (export "memory") 1)
        (data (i32.const 0) "8 bytes\n\00\00\00\00\08")
        (func $print (drop (call $write (i32.const 1) (i32.const 8) (i32.const 1) (i32.const 16))))
        (func $main (export "_start") (local $n i32) {body}))"#
    )
}

/// Counts to a thousand.
const LOOP: &str = "(loop (br_if 0 (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 1000))))";

fn executed(row: &Value) -> f64 {
    row["executed_instructions"].as_f64().unwrap()
}

#[test]
fn what_cannot_work_is_refused_before_the_host_is_built() {
    let desk = Desk::new();
    desk.write("a.wat", command(""));
    desk.write("two.toml", "sources = ['a.wat', 'b.c']");
    for (line, cause) in [
        ("run a.wat --host llvm", "needs `--host wasmtime`"),
        ("run a.wat -s llvm-greedy", "the choices are"),
        ("run a.wat --target riscv64", "own target"),
        ("run a.wat --cflags -O1", "is for programs in C"),
        ("run a.wat -o a.wat", "also an input"),
        ("run two.toml", "the only one of `sources`"),
        ("run a.wat --profile", "are for the host LLVM"),
        ("run zlib --target riscv64 --time 3", "cannot run those for riscv64"),
        ("corpus capture a.wat --target riscv64", "x86-64, aarch64"),
        ("corpus capture missing.wasm", "missing.wasm"),
    ] {
        desk.run(&format!("{line} --cache cache"), 2).says(cause);
    }
    desk.run("compare a.wat", 2).says("it is WebAssembly");
    for (line, package) in [("run", "package qemu-user"), ("corpus capture", "package cargo")] {
        let mut command = desk.command(&format!("{line} a.wat --cache cache"));
        Ran::expecting(command.env("PATH", desk.path("empty")), 2).says(package);
    }
}

#[test]
#[ignore = "needs clang for WASI and qemu, fetches sources, and builds the Wasmtime host"]
fn real_programs_give_ions_output_in_fewer_instructions() {
    let line = if is_thorough() {
        format!("-s ion,best,priority,pbqp,{MAIN}")
    } else {
        "zlib -s ion,priority,chordal-scan".into()
    };
    let rows = Desk::new().run(&format!("run --host wasmtime --format json {line}"), 0).rows();
    let programs: Vec<&[Value]> = rows.chunk_by(|a, b| a["input"] == b["input"]).collect();
    assert_eq!(programs.len(), if is_thorough() { 4 } else { 1 });
    let logs =
        programs.iter().map(|rows| (executed(&rows[rows.len() - 1]) / executed(&rows[0])).ln());
    assert!((logs.sum::<f64>() / programs.len() as f64).exp() <= 0.88);
}

#[test]
#[ignore = "needs qemu, and builds the Wasmtime host"]
fn counts_are_exact_and_the_same_in_each_run() {
    let desk = Desk::new();
    let chance = "(drop (call $random (i32.const 0) (i32.const 8))) (call $print)
        (drop (call $clock (i32.const 0) (i64.const 1) (i32.const 0))) (call $print)";
    desk.write("a.wat", command(&format!("{LOOP} {chance} (call $exit (i32.const 3))")));
    desk.run("run a.wat -o first.json", 0);
    desk.run("run a.wat -s ion", 0).says("exits with status 3");
    let again = desk.run("run a.wat --jobs 1 --format json", 0);
    assert_eq!(
        crate::timeless(again.json()),
        crate::timeless(serde_json::from_str(&desk.read("first.json")).unwrap())
    );
    assert_eq!(again.json()["settings"]["route"], "wasmtime");

    let rows = again.rows();
    let strategies: Vec<&str> = rows.iter().map(|row| row["strategy"].as_str().unwrap()).collect();
    assert_eq!(strategies.join(","), format!("ion,fastalloc,{MAIN}"));
    for row in &rows {
        let functions = row["per_function"].as_array().unwrap();
        assert_eq!(functions.iter().map(executed).sum::<f64>(), executed(row));
        let main = functions.iter().find(|function| function["name"] == "main").unwrap();
        assert!(
            (2_000.0..20_000.0).contains(&executed(main)) && row["code_size"].as_u64() > Some(100)
        );
    }
    desk.run("gate first.json first.json --metrics executed_instructions,code_size", 0);
    desk.run("report first.json", 0).says("chordal-scan");
    let through_mir = crate::repository("tests/stored/0.1/run-results.json");
    Ran::expecting(desk.command("gate first.json").arg(through_mir), 2).says("hosts or routes");
}

#[test]
#[ignore = "needs qemu, and builds the Wasmtime host"]
fn a_module_that_is_not_wasi_traps_or_never_ends_fails_only_its_own_rows() {
    let desk = Desk::new();
    let cases = [
        ("good", command("(call $print)"), None),
        ("library", "(module (func (export \"f\")))".into(), Some("not a WASI command")),
        ("web", "(module (import \"env\" \"alert\" (func)))".into(), Some("`env::alert`")),
        ("garbage", "\0asm".into(), Some("cannot compile")),
        ("traps", command("unreachable"), Some("trapped in `main`")),
        ("recurses", command("(call $main)"), Some("call stack exhausted")),
        ("spins", command("(loop (br 0))"), Some("stopped after 200000000 instructions")),
    ];
    for (name, text, _) in &cases {
        desk.write(&format!("{name}.wat"), text);
    }
    let names = cases.each_ref().map(|case| format!("{}.wat", case.0)).join(" ");
    let rows = desk.run(&format!("run {names} -s ion,naive --limit 2e8 --format json"), 2).rows();
    assert_eq!(rows.len(), 2 * cases.len());
    for (row, (name, _, cause)) in rows.iter().zip(cases.iter().flat_map(|case| [case; 2])) {
        let error = row["error"].as_str();
        assert!(
            cause.map_or(error.is_none(), |cause| error.is_some_and(|it| it.contains(cause))),
            "{name}: {error:?}"
        );
    }
    desk.run("run spins.wat --timeout 1", 2).says("stopped after 1s");
    desk.run("run lua --host wasmtime", 2).says("it needs `setjmp`, which WASI lacks");
}

#[test]
#[ignore = "needs qemu, and builds the Wasmtime host"]
fn native_runs_are_timed_in_rounds_and_binaries_are_kept() {
    let desk = Desk::new();
    desk.write("a.wat", command(&format!("{LOOP} (call $print)")));
    for row in desk.run("run a.wat -s ion,chordal --time 7 --keep kept --format json", 0).rows() {
        let mut rounds: Vec<u64> = serde_json::from_value(row["run_ns_rounds"].clone()).unwrap();
        rounds.sort_unstable();
        assert_eq!((rounds.len(), row["run_ns"].as_u64()), (7, Some(rounds[3])));
        assert!(row["run_ratio"]["interval"][0].as_f64() <= row["run_ratio"]["median"].as_f64());
    }
    let script =
        format!("kept/a.wasmtime-{}.chordal.sh", regcolor::llvm::Target::native().unwrap().name());
    assert_eq!(
        Ran::expecting(&mut std::process::Command::new(desk.path(&script)), 0).out,
        "8 bytes\n"
    );
    desk.run("run a.wat -s ion,chordal --time 2", 0).says("no clear difference");
}

#[test]
#[ignore = "needs clang for WASI and qemu, and builds the Wasmtime host"]
fn a_manifests_program_gets_its_arguments_input_and_files() {
    let desk = Desk::new();
    let source = r#"#include <stdio.h>
        int main(int c, char **v) { return fprintf(fopen("seen", "w"), "%s %c %d", v[1], getchar(), N) < 0; }"#;
    desk.write("my dir/main.c", source);
    desk.write("my dir/in.txt", "x");
    desk.write(
        "my dir/mine.toml",
        "sources = ['main.c']\nargs = ['a; b']\nstdin = 'in.txt'\n[wasi]\ncflags = ['-DN=7']",
    );
    Ran::expecting(desk.command("run --host wasmtime -s ion,naive").arg("my dir/mine.toml"), 0);
    assert_eq!(desk.read("my dir/seen"), "a; b x 7");

    // This one prints how often it has run.
    let source = r#"#include <stdio.h>
        int main() { FILE *file = fopen("runs", "a"); fputc('.', file); fflush(file); printf("%ld", ftell(file)); }"#;
    desk.write("counts.c", source);
    desk.run("run counts.c --host wasmtime -s ion,naive", 2).says("two runs with `ion` differ");
    // And this one works only the first time.
    let source = r#"#include <stdio.h>
        int main() { if (!fopen("done", "r") && fopen("done", "w")) for (volatile int n = 0; n < 99999; n++); }"#;
    desk.write("caches.c", source);
    desk.run("run caches.c --host wasmtime -s ion,naive", 2).says("differ in their work");
}

#[test]
#[ignore = "builds the Wasmtime host"]
fn a_captured_bundle_has_names_and_is_an_input_for_both_targets() {
    let desk = Desk::new();
    desk.write("a.wat", command(LOOP));
    let mut machines = Vec::new();
    for (target, file) in [("x86-64", "a.jsonl.zst"), ("aarch64", "a.jsonl.gz")] {
        desk.run(&format!("corpus capture a.wat --target {target} -o {file}"), 0);
        desk.run(&format!("compare {file} -o results.json"), 0);
        desk.run("gate results.json results.json", 0);
        desk.run(&format!("alloc {file} --function main"), 0).says("# checked");
        machines.push(serde_json::from_str::<Value>(&desk.read("results.json")).unwrap()["inputs"][0]["machines"].clone());
    }
    assert_ne!(machines[0], machines[1]);
}
