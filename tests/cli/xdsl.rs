//! `opt` and the other commands on MLIR, beside xDSL's own answers.

use std::path::PathBuf;
use std::process::Command;

use crate::{Desk, Ran, repository};

const PASSES: [&str; 3] =
    ["riscv-allocate-registers", "x86-allocate-registers", "x86-regalloc-verify-liveness"];

/// Where we succeed, and xDSL refuses or miscompiles.
const MENDED: [&str; 9] = [
    "argument_only_in_parallel_mov",
    "loop_force_infinite_temp",
    "two_blocks",
    "verify_diamond_both_arms_clobber",
    "while_loop",
    "x86_legal_loop_refused",
    "x86_x86_regalloc_verify_liveness_02",
    "x86_x86_regalloc_verify_liveness_25",
    "yield_own_argument",
];

/// The cases that were made for this project.
const OURS: [&str; 2] = ["flaws", "generated"];

/// xDSL's own suite, `cases`, is among the outside data.
fn folder(set: &str) -> PathBuf {
    if OURS.contains(&set) {
        repository(&format!("tests/data/xdsl/{set}"))
    } else {
        crate::data::data(&format!("xdsl/{set}"))
    }
}

struct Case {
    name: String,
    folder: PathBuf,
    passes: String,
}

impl Case {
    /// Those that use only our passes, and the flaws with the other passes dropped.
    fn of(sets: &[&str]) -> Vec<Self> {
        let mut all = Vec::new();
        for &set in sets {
            for entry in std::fs::read_dir(folder(set)).unwrap() {
                let folder = entry.unwrap().path();
                let options =
                    std::fs::read_to_string(folder.join("options.txt")).unwrap_or_default();
                let is_ours = |pass: &&str| PASSES.iter().any(|ours| pass.starts_with(ours));
                let (ours, others): (Vec<&str>, Vec<&str>) =
                    options.trim().split(',').partition(is_ours);
                if !ours.is_empty() && (others.is_empty() || set == "flaws") {
                    let name = folder.file_name().unwrap().to_str().unwrap().into();
                    all.push(Self { name, folder, passes: ours.join(",") });
                }
            }
        }
        all
    }

    fn file(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(self.folder.join(name)).ok()
    }

    fn opt(&self, desk: &Desk) -> Ran {
        let mut command = desk.command("opt");
        command
            .arg(self.folder.join("input.mlir"))
            .args(["-p", &self.passes])
            .output()
            .unwrap()
            .into()
    }
}

#[test]
fn every_command_takes_the_example() {
    let desk = Desk::new();
    desk.write("dot.mlir", std::fs::read(repository("examples/dot.mlir")).unwrap());
    desk.run("opt dot.mlir -p riscv-allocate-registers,verify-register-allocation -o out.mlir", 0);
    assert!(desk.read("out.mlir").contains("(!riscv.reg<a0>, !riscv.reg<t1>) -> !riscv.reg<t4>"));
    desk.run("check out.mlir", 0).says("valid: 1 function(s)");
    desk.run("alloc dot.mlir -s naive -k 4", 0).says("# checked");
    desk.run("color dot.mlir", 0).says("dot/int");
    desk.write("dot.ir", desk.run("convert dot.mlir --to text", 0).out);
    let score = |file| {
        desk.run(&format!("compare {file} -s naive --format json"), 0).rows()[0]["score"].clone()
    };
    assert_eq!(score("dot.mlir"), score("dot.ir"));
}

#[test]
fn a_refusal_names_alloc_and_custom_syntax_names_xdsl_opt() {
    let desk = Desk::new();
    let dot = std::fs::read_to_string(repository("examples/dot.mlir")).unwrap();
    desk.write("bad.mlir", dot.replace("(%x, %y)", "(%x, %init)"));
    desk.run("opt bad.mlir -p riscv-allocate-registers -o out.mlir", 1)
        .says("`regcolor alloc`")
        .says("bad.mlir:16");
    assert!(!desk.path("out.mlir").exists());
    desk.run("alloc bad.mlir -s chordal", 0);
    desk.write("custom.mlir", "riscv_func.func @f() {\n  riscv_func.return\n}");
    for command in ["opt", "compare", "color"] {
        desk.run(&format!("{command} custom.mlir"), 2).says("xdsl-opt --print-op-generic");
    }
}

#[test]
fn inout_is_verified_on_request_in_other_formats() {
    let desk = Desk::new();
    desk.write("f.ir", "y@tied(1) = inc x\nz = 1\nreturn x, y, z");
    desk.run("check f.ir", 0);
    desk.run("check f.ir --inout", 1)
        .says("f.ir:1: function `f`: x should not be read after in/out usage")
        .says("f.ir:3");
}

#[test]
fn opt_agrees_with_xdsl_except_for_its_faults() {
    assert_eq!(agree_with_xdsl(Case::of(&OURS)), 48);
}

#[test]
#[ignore = "needs REGCOLOR_DATA"]
fn opt_agrees_with_xdsl_on_its_own_suite() {
    assert_eq!(agree_with_xdsl(Case::of(&["cases"])), 15);
}

/// Returns in how many of `cases` xDSL's answer is known to be sound.
fn agree_with_xdsl(cases: Vec<Case>) -> usize {
    let (desk, mut sound) = (Desk::new(), 0);
    for case in cases {
        let (ran, name, verdict) =
            (case.opt(&desk), &case.name, case.file("verdict.txt").unwrap_or_default());
        sound += usize::from(verdict.starts_with("sound"));
        match case.file("expected.mlir").filter(|_| !verdict.starts_with("unsound")) {
            _ if MENDED.contains(&&**name) => assert_eq!(ran.status, 0, "{name}: {}", ran.err),
            Some(expected) => assert_eq!(ran.out.trim(), expected.trim(), "{name}: {}", ran.err),
            None => assert!(matches!(ran.status, 1 | 2) && ran.out.is_empty(), "{name}"),
        }
        let theirs = case.file("error.txt").unwrap_or_default();
        let message = theirs
            .lines()
            .filter_map(|line| line.trim().strip_prefix("| "))
            .find(|it| it.contains("in/out"));
        if let Some(message) =
            message.filter(|it| !it.starts_with("None") && !it.starts_with("Value is"))
        {
            ran.says(message);
        }
    }
    sound
}

#[test]
fn every_strategy_allocates_the_flaws_and_the_generated_programs() {
    let (desk, registry) = (Desk::new(), regcolor::registry());
    let strategies: Vec<&str> = registry.names(regcolor::coloring::PartKind::Strategy);
    let mut command = desk.command(&format!("compare --format json -s {}", strategies.join(",")));
    for set in OURS {
        let folders = std::fs::read_dir(folder(set)).unwrap();
        // That one puts two live values in one register.
        let valid = folders
            .map(|entry| entry.unwrap().path())
            .filter(|it| !it.ends_with("verify_ignores_registers"));
        command.args(valid.map(|folder| folder.join("input.mlir")).filter(|file| file.exists()));
    }
    let ran = Ran::from(command.output().unwrap());
    assert_eq!((ran.status, ran.rows().len()), (0, 95 * strategies.len()), "{}", ran.err);
    assert!(ran.rows().iter().all(|row| row["failed"] == 0 && row["verified"] == row["functions"]));
}

#[test]
#[ignore = "needs REGCOLOR_DATA and xdsl-opt"]
fn xdsl_opt_accepts_what_opt_writes() {
    let desk = Desk::new();
    let written: Vec<String> = Case::of(&["cases", "flaws", "generated"])
        .iter()
        .map(|case| case.opt(&desk).out)
        .filter(|out| !out.is_empty())
        .collect();
    assert!(written.len() > 75);
    desk.write("all.mlir", written.join("\n// -----\n"));
    let theirs =
        Command::new("xdsl-opt").arg("--split-input-file").arg(desk.path("all.mlir")).output();
    let theirs = Ran::from(theirs.expect("xdsl-opt is on the path"));
    assert_eq!(
        (theirs.status, theirs.out.matches("// -----").count()),
        (0, written.len() - 1),
        "{}",
        theirs.err
    );
}
