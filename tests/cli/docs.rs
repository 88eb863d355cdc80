//! The manual's commands and samples work as they stand.

use crate::{Desk, repository};

/// The contents of each code block of `page` that is marked with `language`.
fn marked(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .map(Into::into)
        .collect()
}

/// The same, where there must be some.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let blocks = marked(page, language);
    assert!(!blocks.is_empty(), "{page} has no `{language}` block");
    blocks
}

/// Stands in for `cargo run --release --` and `cargo test`. It links against the library that is
/// built already, where cargo would take minutes to build it again.
#[cfg(unix)]
const QUICK_CARGO: &str = r#"
build() {
    library=$(ls -t "$DEPS"/libregcolor-*.rlib | head -n 1)
    rustc --edition 2024 src/main.rs --extern regcolor="$library" -L "$DEPS" "$@"
}
cargo() {
    case $1 in
        run) shift 3; { test -e main || build; } && ./main "$@" ;;
        test) build --test -o tests && ./tests ;;
        *) command cargo "$@" ;;
    esac
}
"#;

/// Runs the page's shell blocks in order. A line that ends in `# status N` must exit with N, and
/// each `text` block must be in what is printed.
#[cfg(unix)]
fn run_tutorial(page: &str) -> crate::Ran {
    let desk = Desk::new();
    let expect = |line: &str| match line.rsplit_once("# status ") {
        Some((command, status)) => {
            format!("status=0; {command} || status=$?; test $status = {status}\n")
        }
        None => format!("{line}\n"),
    };
    let script: String = blocks(page, "sh").concat().lines().map(expect).collect();
    let script = if crate::is_thorough() { script } else { QUICK_CARGO.to_owned() + &script };
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_regcolor")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut shell = std::process::Command::new("sh");
    let ran = crate::Ran::from(
        shell
            .args(["-euc", &script])
            .env("REGCOLOR", repository(""))
            .env(
                "CARGO_TARGET_DIR",
                std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial"),
            )
            .envs([("CARGO_NET_OFFLINE", "true"), ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")])
            .env("PATH", path)
            .env("DEPS", std::env::current_exe().unwrap().parent().unwrap())
            .current_dir(desk.path(""))
            .output()
            .unwrap(),
    );
    assert_eq!(ran.status, 0, "{}", ran.err);
    for block in marked(page, "text").iter() {
        ran.says(block.trim_end());
    }
    ran
}

#[cfg(unix)]
#[test]
fn the_tutorial_for_a_ci_owner_runs() {
    run_tutorial("docs/gate.md").says("no regression").says("Regressions, the worst first");
}

#[test]
fn the_samples_of_the_text_form_are_valid() {
    let desk = Desk::new();
    for sample in [
        blocks("docs/text-form.md", "ir"),
        blocks("README.md", "ir"),
        blocks("docs/text-form.md", "asm"),
    ]
    .concat()
    {
        desk.write("sample.ir", sample);
        desk.run("alloc sample.ir", 0);
    }
}

#[test]
fn the_sample_machine_and_experiment_are_valid() {
    let desk = Desk::new();
    desk.write("machine.toml", &blocks("docs/cost-model.md", "toml")[0]);
    desk.run("alloc examples/gcd.ir --machine machine.toml", 0);
    desk.write("experiment.toml", &blocks("docs/experiments.md", "toml")[0]);
    desk.run("compare --experiment experiment.toml examples/gcd.ir", 0);
}

#[cfg(unix)]
#[test]
fn the_tutorial_for_a_student_runs() {
    run_tutorial("docs/tutorial-student.md").says("Verdict: reproduced");
}

#[cfg(unix)]
#[test]
fn the_textbook_and_its_exercises_give_the_answers_that_are_worked_out() {
    run_tutorial("docs/textbook.md")
        .says("# checked: stores 1, loads 1, moves 1")
        .says("simplicial elimination ordering");
}

#[cfg(unix)]
#[test]
#[ignore = "builds a crate of its own"]
fn the_tutorial_for_a_researcher_runs() {
    run_tutorial("docs/tutorial-researcher.md").says("test it_conforms ... ok");
}

#[cfg(unix)]
#[test]
#[ignore = "needs the Python package, LLVM 19 and qemu"]
fn the_tutorial_for_learning_a_policy_runs() {
    run_tutorial("docs/policies.md").says("held out zlib").says("llvm-greedy");
}

#[test]
fn the_sample_graphs_are_valid() {
    let desk = Desk::new();
    for sample in blocks("docs/formats.md", "graph") {
        desk.write("sample", sample);
        desk.run("color sample --coalescer iterated", 0);
    }
}

#[cfg(unix)]
#[test]
fn the_commands_for_xdsl_run() {
    run_tutorial("docs/xdsl.md").says("!riscv.reg<t0>").says("# checked");
}

#[cfg(unix)]
#[test]
fn the_commands_for_pages_run() {
    run_tutorial("docs/explain.md").says("== chordal ==");
    let report = run_tutorial("docs/experiments.md");
    assert!(report.err.lines().all(|line| line.contains("a K above")));
}

#[cfg(unix)]
#[test]
fn the_commands_for_the_optimum_run() {
    run_tutorial("docs/optimum.md")
        .says("over bound")
        .says("the optimal solution has it in memory");
}

#[cfg(unix)]
#[test]
#[ignore = "needs clang for WASI and qemu, and builds the Wasmtime host"]
fn the_commands_for_wasmtime_run() {
    run_tutorial("docs/wasmtime.md").says("gcd.wasmtime-").says("native time").says("# checked");
}

#[cfg(unix)]
#[test]
#[ignore = "needs LLVM 19 and qemu"]
fn the_commands_for_llvm_run() {
    let ran = run_tutorial("docs/llvm.md");
    ran.says("21\n").says("gcd.aarch64").says("llvm-basic").says("gcd.riscv64").says("# checked");
}
