//! `cc`, `c++`, `llc` and `run` with the plugin, which the first of these tests builds in the cache.
//!
//! With `REGCOLOR_THOROUGH` set, they try every program, strategy and flag.

use std::process::Command;

use serde_json::Value;

use crate::llvm::{FLAGS, compare_random_programs, run_csmith};
use crate::{Desk, MAIN, Ran, STRONG, is_thorough, repository, throwing};

const TARGETS: [&str; 3] = ["x86-64", "aarch64", "riscv64"];

/// A desk with the small inputs of `tests/data/llvm` and `tests/c`.
fn desk() -> Desk {
    let desk = Desk::new();
    for folder in ["tests/data/llvm", "tests/c"] {
        for file in std::fs::read_dir(repository(folder)).unwrap().map(Result::unwrap) {
            std::fs::copy(file.path(), desk.path(file.file_name().to_str().unwrap())).unwrap();
        }
    }
    desk
}

/// Runs another program on the desk, and returns what it prints. It must succeed.
#[track_caller]
fn tool(desk: &Desk, line: &str) -> String {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    let ran = Ran::from(command.args(words).current_dir(desk.path("")).output().unwrap());
    assert_eq!(ran.status, 0, "{line}\n{}", ran.err);
    ran.out
}

/// Runs `regcolor run` with the machine verifier on, and demands success.
#[track_caller]
fn run(desk: &Desk, line: &str, flags: &str) -> Vec<Value> {
    let mut command = desk.command(&format!("run --via plugin --verify --format json {line}"));
    let ran = Ran::expecting(command.args(["--cflags", flags]), 0);
    assert_eq!(ran.json()["settings"]["route"], "plugin");
    assert!(
        ran.rows()
            .iter()
            .all(|row| row["strategy"] == "llvm-greedy" || row["verified"].as_u64() > Some(0))
    );
    ran.rows()
}

/// The strategies and the targets for the case with this number: all, or in turn one of each.
fn turn(number: usize) -> String {
    match is_thorough() {
        true => format!("-t {} -s llvm-greedy,{STRONG}", TARGETS.join(",")),
        false => format!(
            "-t {} -s llvm-greedy,{}",
            TARGETS[number % 3],
            STRONG.split(',').cycle().nth(number).unwrap()
        ),
    }
}

fn executed(row: &Value) -> f64 {
    row["executed_instructions"].as_f64().unwrap()
}

#[cfg(unix)]
#[test]
fn without_llvms_headers_cc_names_the_package_and_llc_warns() {
    use std::os::unix::fs::PermissionsExt;
    let desk = desk();
    desk.write("bin/llvm-config-19", "#!/bin/sh\necho 19.1.0; echo /no/headers; echo -DFLAG\n");
    std::fs::set_permissions(desk.path("bin/llvm-config-19"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let without = |line: &str| {
        let mut command = desk.command(line);
        Ran::expecting(
            command.env("PATH", desk.path("bin")).env("REGCOLOR_CACHE", desk.path("cache")),
            2,
        )
    };
    for line in ["cc -c floats.c", "llc floats.c --via plugin", "run floats.c --via plugin"] {
        assert!(!without(line).says("package llvm-19-dev").err.contains("MIR"));
    }
    for line in ["llc floats.c", "run floats.c"] {
        without(line).says("warning").says("package llvm-19-dev").says("Going through MIR");
    }
    without("llc floats.c --llvm 22").says("package llvm-22-dev");
    desk.write("flags", "-O2 -flto=thin");
    without("c++ -flto first.cpp").says("-fno-lto");
    without("cc @flags floats.c").says("-fno-lto");
}

#[test]
#[ignore = "needs LLVM 19 and qemu, and fetches sources"]
fn real_programs_give_plain_clangs_output_in_about_as_many_instructions() {
    let line = if is_thorough() {
        format!("--all -s llvm-greedy,best,priority,pbqp,{MAIN}")
    } else {
        "wren -t aarch64 -s llvm-greedy,chordal-scan".into()
    };
    // The verifier would take most of an hour on these.
    let rows = Desk::new().run(&format!("run --via plugin --format json {line}"), 0).rows();
    for target in TARGETS {
        let programs = rows.chunk_by(|a, b| a["input"] == b["input"]);
        let own = programs.filter(|rows| rows[0]["input"].as_str().unwrap().ends_with(target));
        let logs: Vec<f64> =
            own.map(|rows| (executed(&rows[rows.len() - 1]) / executed(&rows[0])).ln()).collect();
        let limit = if is_thorough() { 1.02f64 } else { 1.1 };
        assert!(logs.iter().sum::<f64>() <= limit.ln() * logs.len() as f64, "{target}");
    }
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn an_interpreter_does_not_copy_its_spilled_variables_at_each_jump() {
    let rows = run(&desk(), &format!("interpreter.c -t x86-64 -s llvm-greedy,{STRONG}"), "");
    assert!(rows.iter().all(|row| executed(row) < 2.0 * executed(&rows[0])));
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn c_and_cpp_that_throws_give_plain_clangs_output_on_each_target() {
    let desk = desk();
    desk.write("throws.cpp", throwing::program(0));
    let rows = run(
        &desk,
        &format!("asm-goto.c throws.cpp -t {} -s llvm-greedy,chordal-scan", TARGETS.join(",")),
        "-g",
    );
    assert_eq!(rows.len(), 2 * 3 * 2);
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn awkward_c_gives_plain_clangs_output() {
    let desk = desk();
    let files = [
        "assembly",
        "floats",
        "frames",
        "jumps",
        "narrow",
        "setjmp",
        "varargs",
        "asm-goto",
        "conventions",
        "widths",
    ];
    for (number, file) in files.into_iter().enumerate() {
        for flags in if is_thorough() { &FLAGS[..] } else { &FLAGS[number % 6..][..1] } {
            run(&desk, &format!("{file}.c {}", turn(number)), flags);
        }
    }
}

#[test]
#[ignore = "needs LLVM 19, qemu and csmith"]
fn random_c_gives_plain_clangs_output() {
    let desk = Desk::new();
    compare_random_programs(if is_thorough() { 200 } else { 2 }, |seed| {
        run_csmith(
            &desk,
            seed,
            &format!("--via plugin --verify {}", turn(seed as usize)),
            FLAGS[seed as usize / 4 % 6],
        )
    });
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn random_cpp_that_throws_gives_plain_clangs_output() {
    let desk = Desk::new();
    for seed in 1..=if is_thorough() { 200 } else { 2 } {
        desk.write(&format!("throws{seed}.cpp"), throwing::program(seed as u64));
        run(&desk, &format!("throws{seed}.cpp {}", turn(seed)), FLAGS[seed / 4 % 6]);
    }
}

/// In this program LLVM leaves a `DBG_VALUE` in front of a landing pad's label.
#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn a_landing_pads_edits_follow_its_label_under_debug_information() {
    let desk = Desk::new();
    desk.write("throws.cpp", throwing::program(10));
    run(&desk, "throws.cpp -t riscv64 -s llvm-greedy,chordal,chordal-scan", "-O2 -g");
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn what_printed_mir_got_wrong_is_right() {
    let desk = desk();
    for (file, flags, answer) in [
        ("pushf-redzone.c", "", "614420656220696"),
        ("tailcc.ll", "", "332"),
        ("ssp-layout.c", "-fstack-protector-strong", "array on top"),
        ("utf8-name.c", "-fno-omit-frame-pointer", "911622238990136"),
        ("retpoline-goto.c", "-mretpoline", "b"),
    ] {
        Ran::expecting(
            desk.command(&format!("llc {file} --verify -o out.o --machine x86-64"))
                .args(["--cflags", flags]),
            0,
        );
        tool(&desk, "clang-19 --target=x86_64-linux-gnu -static out.o -o out");
        assert_eq!(tool(&desk, "qemu-x86_64 out").trim(), answer, "{file}");
    }
    let assembly = |line: &str, flags: &str| {
        Ran::expecting(desk.command(&format!("llc --verify {line}")).args(["--cflags", flags]), 0)
            .out
    };
    let single = assembly("riscv-no-d.c --machine riscv64", "-march=rv64imafc -mabi=lp64f");
    assert!(single.contains("fsw") && !single.contains("fsd") && !single.contains("fld"));
    let embedded = assembly("riscv-e.c --machine riscv64", "-march=rv64e -mabi=lp64e");
    assert!(["a6", "a7", "t3", "s2"].iter().all(|reg| !embedded.contains(reg)));
    for line in ["select-in-call.ll -s linear-scan", "preserve-most.c", "first.cpp", "windows.ll"] {
        assert!(assembly(line, "").contains("ret") || line.starts_with("select"));
    }
    desk.run("llc riscv-top-asm.c --verify --machine riscv64 -o out.o", 0);
    tool(&desk, "clang-19 --target=riscv64-linux-gnu -static -fuse-ld=lld out.o -o out");
    assert_eq!(tool(&desk, "qemu-riscv64 out").trim(), "49");
    desk.run("llc dot.rs", 2).says("--emit=llvm-ir");
    desk.run("llc tailcc.ll --machine aarch64", 2).says("is for x86-64, not aarch64");
    let refused = desk.run("cc -m32 -c preserve-most.c", 1);
    assert!(!refused.says("none of x86-64, aarch64 and riscv64").err.contains("bug report"));
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn a_double_keeps_a_half_saved_register_beside_vectors_and_tuples_go_to_llvm() {
    let desk = desk();
    let assembly = desk.run("llc widths.c --machine aarch64", 0).out;
    assert!(
        assembly.contains("fadd\td8, d8, d9") || assembly.contains("fadd\td9, d9, d8"),
        "{assembly}"
    );
    assert!(!assembly.contains("LLVM itself"));
    desk.run("llc tuples.c --machine aarch64 -o out.o", 0).says("LLVM itself allocated");
    let left = |flags| {
        run(&desk, "tuples.c -t aarch64 -s llvm-greedy,chordal-scan", flags)[1]["left_to_llvm"]
            .as_u64()
    };
    assert!(Some(0) < left("") && left("") < left("-march=armv8-a+sve"));
}

#[test]
#[ignore = "needs LLVM 19 and gdb"]
fn a_debugger_finds_variables_in_registers_and_in_slots_and_the_code_is_the_same() {
    let desk = desk();
    // The first form refers to instructions, and the second, which other targets use, to registers.
    for form in ["true", "false"] {
        desk.run(
            &format!("cc -O2 -g -mllvm -experimental-debug-variable-locations={form} variables.c"),
            0,
        );
        desk.write("script", "break stop\nrun\ncontinue\ncontinue\nup\ninfo locals");
        let locals = tool(&desk, "gdb -nx -batch -x script a.out");
        let values = ('b'..='n')
            .zip(102..)
            .chain([('a', 104)])
            .map(|(name, value)| format!("\n{name} = {value}\n"));
        for expected in values.chain(["\nround = 2\n".into()]) {
            assert!(locals.contains(&expected), "{form}: {expected}{locals}");
        }
    }
    for target in ["x86_64", "aarch64", "riscv64"] {
        let code = |debug: &str| {
            desk.run(
                &format!("cc -O2 {debug} --target={target}-linux-gnu -mno-relax -w -c variables.c"),
                0,
            );
            tool(&desk, "llvm-objcopy-19 -O binary -j .text variables.o text");
            std::fs::read(desk.path("text")).unwrap()
        };
        assert_eq!(code(""), code("-g"), "{target}");
    }
}

#[test]
#[ignore = "needs LLVM 19"]
fn cc_links_preprocesses_assembles_and_saves_functions_as_a_corpus() {
    let desk = desk();
    desk.write("empty.s", ".section .note.GNU-stack,\"\",@progbits");
    let cc = |line: &str, strategy: &str, status| {
        let mut command = desk.command(line);
        Ran::expecting(
            command.env("REGCOLOR_STRATEGY", strategy).env("REGCOLOR_SAVE", "saved"),
            status,
        )
    };
    cc("cc -c floats.c", "chordal", 0);
    for line in [
        "cc -Werror -c empty.s",
        "cc -Werror floats.o empty.o -lm",
        "c++ -O2 -c first.cpp",
        "cc -O2 -c jumps.c narrow.c",
        "cc -O2 -c jumps.c narrow.c",
    ] {
        assert_eq!(cc(line, "", 0).err, "");
    }
    tool(&desk, &desk.path("a.out").display().to_string());
    cc("cc -E widths.c", "", 0).says("int main");
    cc("cc --version", "", 0).says("clang version");
    cc("cc -c missing.c", "", 1).says("missing.c");
    cc("cc -c floats.c", "chordl", 2).says("REGCOLOR_STRATEGY is wrong").says("the choices are");
    cc("cc -c floats.c", "llvm-greedy:x=1", 2).says("`llvm-greedy` has no options");
    cc("cc -O2 -c floats.c", "graph:colorer=exec:cmd=false", 1)
        .says("function `")
        .says("the program `false`");

    // Building a file again replaces what was saved of it.
    let rows = desk.run("compare saved -s chordal-scan --format json", 0).rows();
    assert!(rows.len() == 3 && rows.iter().all(|row| row["verified"].as_u64() > Some(0)));
    let first = rows
        .iter()
        .find_map(|row| row["input"].as_str().filter(|it| it.contains("first")))
        .unwrap();
    desk.run(&format!("explain {first} -s chordal"), 0).says("MOV");
    desk.run("explain saved --function main", 0).says("MOV");
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn the_baseline_is_plain_clang_and_a_strategy_changes_the_code() {
    let desk = desk();
    desk.run("run utf8-name.c -t riscv64 -s llvm-greedy,naive --keep kept -o r.json", 0);
    let counts = desk.read("kept/utf8-name.riscv64.naive.counts");
    let sum: u64 =
        counts.lines().map(|it| it.split_once(": ").unwrap().1.parse::<u64>().unwrap()).sum();
    let results: serde_json::Value = serde_json::from_str(&desk.read("r.json")).unwrap();
    assert_eq!(results["rows"].as_array().unwrap().last().unwrap()["executed_instructions"], sum);
    desk.run("report r.json --format markdown", 0).says("| naive against llvm-greedy |");
    tool(
        &desk,
        "clang-19 --target=riscv64-linux-gnu -O2 -static -fuse-ld=lld utf8-name.c -lm -o plain",
    );
    let [plain, greedy, naive] =
        ["plain", "kept/utf8-name.riscv64.llvm-greedy", "kept/utf8-name.riscv64.naive"]
            .map(|it| std::fs::read(desk.path(it)).unwrap());
    assert!(plain == greedy && plain != naive);
}

#[test]
#[ignore = "needs LLVM 19 with its profile library, and qemu"]
fn an_experiment_repeats_and_a_profile_gives_measured_weights() {
    let desk = desk();
    let source = "volatile int in; __attribute__((noinline)) int ext(int n) { return in + n; }
        int main() { int a = in, b = in, c = in;
          for (int n = 0; n < 100000; n++) { if (in) a += ext(b) + c; b += a; } return b; }";
    desk.write("sub/rare.c", source);
    desk.write("sub/one.toml", "inputs = ['rare.c']\nmachine = 'aarch64'\nrepeats = 3\nstrategies = ['llvm-greedy', 'chordal-scan']\n[grid]\nhints = [true, false]");
    desk.run("run --experiment sub/one.toml -o estimated.json", 0);
    desk.run("run --experiment sub/one.toml --profile -o measured.json", 0);
    let rows = ["estimated", "measured"].map(|it| {
        serde_json::from_str::<Value>(&desk.read(&format!("{it}.json"))).unwrap()["rows"].clone()
    });
    assert_eq!(
        (&rows[0][2]["input"], &rows[0][2]["strategy"]),
        (&"rare.aarch64".into(), &"chordal-scan:hints=false".into())
    );
    assert!(
        rows[0][0]["alloc_ns_range"][0].as_u64() > Some(0)
            && rows[0][1]["compile_ns"].as_u64() > Some(0)
    );
    assert_ne!(rows[0][1]["score"], rows[1][1]["score"]);

    desk.run("run sub/rare.c --via mir -t riscv64 -s llvm-greedy,naive -o mir.json", 0);
    desk.run("run sub/rare.c --cflags=-O1 -t aarch64 -s llvm-greedy,naive -o flags.json", 0);
    for (other, cause) in [("measured", "`--profile`"), ("mir", "routes"), ("flags", "`--cflags`")]
    {
        desk.run(&format!("gate estimated.json {other}.json"), 2).says(cause);
        desk.run(&format!("report estimated.json {other}.json"), 2).says(cause);
    }
    desk.write("capped.toml", "repeats = 2\nregisters = [4]");
    desk.run("run --experiment capped.toml", 2).says("capped.toml:2: `registers` is for `compare`");
}

#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn threads_are_counted_and_time_and_output_are_limited() {
    let desk = desk();
    let line = "run threads.c prints-forever.c waits-forever.c -t riscv64 -s llvm-greedy --timeout 15 --format json";
    let rows = desk.run(line, 2).says("limit of 64 MiB").says("stopped after 15s").rows();
    // Each of two threads runs a loop of five instructions, or of more if it is unrolled, 3,000,000 times.
    let again = desk.run("run threads.c -t riscv64 -s llvm-greedy --format json", 0).rows();
    assert!(executed(&rows[0]) > 18e6 && (executed(&rows[0]) - executed(&again[0])).abs() < 1000.0);
}

#[test]
#[ignore = "needs LLVM 22 and qemu"]
fn with_llvm_22_rust_compiles_through_its_ir_and_so_do_c_and_cpp() {
    let desk = desk();
    desk.write("throws.cpp", throwing::program(0));
    run(
        &desk,
        &format!("asm-goto.c conventions.c widths.c floats.c throws.cpp --llvm 22 {}", turn(0)),
        "-g",
    );
    run(&desk, "tuples.c --llvm 22 -t aarch64 -s llvm-greedy,chordal-scan", "-march=armv8-a+sve");
    tool(&desk, "rustc -O --crate-type=lib --emit=llvm-bc dot.rs");
    desk.run("llc dot.bc --verify", 0).says("imulq");
    desk.run("compare dot.bc", 2).says("rustc's IR");
    let script = std::fs::read_to_string(repository("examples/rust-through-llc.sh")).unwrap();
    let path = format!(
        "{}:{}",
        std::path::Path::new(env!("CARGO_BIN_EXE_regcolor")).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut shell = Command::new("sh");
    Ran::expecting(
        shell.args(["-c", &script, "sh", "sums.rs"]).env("PATH", path).current_dir(desk.path("")),
        0,
    );
    let ran = Ran::from(Command::new(desk.path("sums")).output().unwrap());
    assert_eq!(ran.out, "dropped 333833500\ntrue\n");
}
