//! What the commands do when the world fails them, and the commands that look for our own faults.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{Desk, Ran};

const MLIR: &str = "\"builtin.module\"() ({\n^bb0:\n}) : () -> ()\n";
/// Each command that takes `-o` and needs no other program.
const WRITERS: [&str; 11] = [
    "compare examples/gcd.ir",
    "alloc examples/gcd.ir",
    "check examples/gcd.ir --allocation a.jsonl",
    "color examples/gcd.ir",
    "explain examples/gcd.ir",
    "report r.json",
    "convert examples/gcd.ir",
    "opt empty.mlir -p riscv-allocate-registers",
    "merge r.json",
    "generate",
    "reduce examples/gcd.ir -s fastalloc --against chordal",
];

fn furnished() -> Desk {
    let desk = Desk::new();
    desk.run("compare examples/gcd.ir --shard 1/1 -o r.json", 0);
    desk.run("alloc examples/gcd.ir -o a.jsonl", 0);
    desk.write("empty.mlir", MLIR);
    desk
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_is_an_error_and_leaves_the_old_file_whole() {
    let desk = furnished();
    let before = std::fs::read_dir(desk.path("")).unwrap().count();
    for line in WRITERS {
        desk.write("out.txt", "old");
        // With no room for files, each write fails as it does on a full disk.
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            "trap '' XFSZ; ulimit -f 0; exec \"$@\" -o out.txt",
            "sh",
            env!("CARGO_BIN_EXE_regcolor"),
        ]);
        let ran =
            Ran::from(shell.args(line.split(' ')).current_dir(desk.path("")).output().unwrap());
        assert_eq!((ran.says("cannot write").status, &*desk.read("out.txt")), (2, "old"), "{line}");
    }
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), before + 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_pipe_is_no_error_and_a_full_output_is_one() {
    let desk = furnished();
    let others = [
        "list",
        "gate r.json r.json",
        "fuzz -n 1",
        "corpus list",
        "completions bash",
        "check examples/gcd.ir",
        "reproduce ssa-chordal examples/gcd.ir",
    ];
    for line in WRITERS.into_iter().chain(others) {
        let run = |stdout: Stdio| Ran::from(desk.command(line).stdout(stdout).output().unwrap());
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let closed = run(writer.into());
        assert_eq!((closed.status, &*closed.err), (0, ""), "{line}");
        assert_eq!(
            run(std::fs::File::create("/dev/full").unwrap().into()).says("cannot write").status,
            2,
            "{line}"
        );
    }
}

#[test]
fn a_mistyped_path_leaves_earlier_results() {
    let desk = Desk::new();
    desk.write("r.json", "old");
    desk.run("compare examlpes -o r.json", 2);
    assert_eq!(desk.read("r.json"), "old");
}

#[test]
fn input_that_unpacks_past_the_limit_is_refused() {
    let desk = Desk::new();
    let function = crate::lua(1).concat();
    for (start, filler) in [("{\"insts\":", b' '), ("a = op()\n", b'\n'), (&function, b'\n')] {
        let frame = zstd::encode_all(&vec![filler; 1 << 22][..], 1).unwrap();
        let mut bomb = zstd::encode_all(start.as_bytes(), 1).unwrap();
        for _ in 0..1000 {
            bomb.write_all(&frame).unwrap();
        }
        desk.write("bomb.zst", bomb);
        desk.run("compare bomb.zst", 2).says("longer than the limit of 256 MiB");
    }
}

#[test]
fn no_color_wins_over_a_terminal() {
    let desk = Desk::new();
    let colored = |name| {
        Ran::from(
            desk.command("compare missing")
                .env("CLICOLOR_FORCE", "1")
                .env(name, "1")
                .output()
                .unwrap(),
        )
        .err
        .contains('\x1b')
    };
    assert_eq!([colored("OTHER"), colored("NO_COLOR")], [true, false]);
}

#[test]
fn fuzzing_finds_nothing_in_our_strategies_and_shrinks_what_it_finds_in_a_peer() {
    let desk = Desk::new();
    desk.run("fuzz -n 50", 0).says("# linear-scan: 50 verified, 0 failed");
    desk.run("fuzz -s ion --size 14 --seed 9211 -n 1", 0).says("1 unsupported");
    desk.run("fuzz --seed 18446744073709551615", 2);
    // Ion panics on a value that two operands of one instruction read from its slot.
    desk.run("fuzz -n 200 -s ion --features memory-operands --classes 1 -o small.ir", 1)
        .says("first on the seeds");
    let rows = desk.run("compare small.ir -s ion --format json", 1).rows();
    assert!(rows[0]["instructions"].as_u64() <= Some(8), "{}", desk.read("small.ir"));
}

#[test]
fn a_loss_is_reduced_to_a_few_instructions_that_still_lose() {
    let desk = Desk::new();
    desk.write("lua.jsonl", crate::lua(12).join("\n"));
    desk.run("reduce lua.jsonl -s fastalloc --against chordal-scan -o small.ir", 0);
    let rows = desk.run("compare small.ir -s fastalloc,chordal-scan --format json", 0).rows();
    assert!(
        rows[0]["score"].as_f64() > rows[1]["score"].as_f64()
            && rows[0]["instructions"].as_u64() <= Some(8)
    );
    desk.run("reduce lua.jsonl -s chordal", 2).says("nothing to reduce");
}
