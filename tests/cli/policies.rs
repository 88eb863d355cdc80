//! Eviction policies in other programs, and the episodes for learning them.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Desk, Ran, lua};

/// Only `f` has a decision.
const FUNCTIONS: &str = "registers 2 \n function f() \n a = op() \n b = op() \n c = op() \n op c \n \
                         op b \n op a \n function g() \n a = op() \n op a";
/// Takes the default, and keeps what it has read.
const FOLLOWER: &str = r#"while read -r line; do printf '%s\n' "$line" >> seen.jsonl
case $line in *candidates*) line=${line#*\"default\":}; printf '%s\r\n' "${line%%,*}";; esac; done"#;

fn compare(desk: &Desk, input: &str, spec: &str) -> Ran {
    let mut command = desk.command(&format!("compare {input} --jobs 1 --format json -s"));
    Ran::from(command.arg(spec).output().unwrap())
}

#[test]
fn a_program_reads_what_is_recorded_and_its_answers_count() {
    let desk = Desk::new();
    desk.write("lua.jsonl", lua(20).join("\n"));
    desk.write("policy.sh", FOLLOWER);
    desk.write(
        "first.sh",
        "while read -r line; do case $line in *candidates*) echo 0;; esac; done",
    );
    for strategy in ["priority", "chordal-scan", "linear-scan"] {
        desk.write("seen.jsonl", "");
        let exec = format!("{strategy}:eviction=exec:cmd=sh");
        let ran = compare(
            &desk,
            "lua.jsonl -k 7",
            &format!("{strategy},{exec} policy.sh,{exec} first.sh"),
        );
        let scores: Vec<Value> = ran.rows().iter().map(|row| row["score"].clone()).collect();
        assert!(ran.status == 0 && scores[0] == scores[1] && scores[0] != scores[2], "{}", ran.err);

        let record = desk.run(&format!("episodes lua.jsonl -k 7 -s {strategy} --record -"), 0);
        assert_eq!(record.out, desk.read("seen.jsonl"));
        let ends = record.lines().into_iter().filter(|line| line["candidates"].is_null());
        let functions = ran.rows()[0]["per_function"].as_array().unwrap().clone();
        let expected =
            functions.iter().map(|it| json!({"function": it["name"], "score": it["score"]}));
        assert_eq!(ends.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    }
}

/// Whether the process whose number is in the file `pid` ends soon.
fn has_ended(desk: &Desk) -> bool {
    (0..200).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        let state =
            Command::new("ps").args(["-o", "stat=", "-p", desk.read("pid").trim()]).output();
        matches!(state.unwrap().stdout.trim_ascii(), [] | [b'Z', ..])
    })
}

#[test]
fn a_bad_answer_fails_its_function_by_name() {
    let desk = Desk::new();
    desk.write("f.ir", FUNCTIONS);
    for (answer, text) in [
        ("echo 9", r#"answered "9" at step 0, where an index from 0 to"#),
        ("echo -1", r#"answered "-1""#),
        ("echo", r#"answered """#),
        ("exit 3", "ended without an answer"),
        ("true", "gave no answer in 1s"),
    ] {
        desk.write(
            "policy.sh",
            format!("while read -r l; do case $l in *candidates*) {answer};; esac; done"),
        );
        let timeout = if answer == "true" { 1 } else { 60 };
        let ran = compare(
            &desk,
            "f.ir",
            &format!("priority:eviction=exec:timeout={timeout}:cmd=sh policy.sh"),
        );
        let functions = &ran.says(text).says("`f`").rows()[0]["per_function"];
        assert_eq!(
            json!([ran.status, functions[0]["status"], functions[1]["status"]]),
            json!([1, "gave-up", "verified"])
        );
    }
    // After a surplus line, no answer can be trusted.
    desk.write("policy.sh", r"while read -r line; do printf '0\n0\n'; done");
    let ran = compare(&desk, "f.ir", "priority:eviction=exec:cmd=sh policy.sh");
    assert_eq!(ran.says("answers no question").rows()[0]["verified"], 0);
    desk.run("compare f.ir -s priority:eviction=exec", 2).says("needs `cmd=PROGRAM`");
}

#[test]
#[ignore = "needs ps"]
fn no_process_is_left_after_a_timeout_or_a_kill() {
    let desk = Desk::new();
    desk.write("f.ir", FUNCTIONS);
    desk.write("hang.sh", "sleep 600 2>&- & echo $! > new; mv new pid; wait");
    compare(&desk, "f.ir", "priority:eviction=exec:timeout=1:cmd=sh hang.sh").says("no answer");
    assert!(has_ended(&desk));

    std::fs::remove_file(desk.path("pid")).unwrap();
    let spec = "priority:eviction=exec:timeout=600:cmd=sh hang.sh";
    let mut regcolor = desk.command("alloc f.ir -s").arg(spec).spawn().unwrap();
    while !desk.path("pid").exists() {
        assert_eq!(regcolor.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(20));
    }
    regcolor.kill().unwrap();
    regcolor.wait().unwrap();
    assert!(has_ended(&desk));
}

#[test]
fn a_client_chooses_abandons_and_survives_its_mistakes() {
    let desk = Desk::new();
    desk.write("f.ir", FUNCTIONS);
    let mut command = desk.command("episodes f.ir -s linear-scan");
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let requests =
        [r#"{"start":0}"#, r#"{"start":1}"#, "0", r#"{"start":2}"#, r#"{"start":0}"#, "x"];
    let script = requests.join("\r\n") + "\n\n{\"start\": 0}\n0\n{\"start\":0}\n";
    server.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let ran = Ran::from(server.wait_with_output().unwrap());
    let lines = ran.lines();
    assert_eq!((ran.status, lines.len()), (0, 10), "{}", ran.out);
    assert_eq!(json!([0, 1].map(|it| &lines[0]["functions"][it]["decisions"])), json!([1, 0]));
    assert_eq!(lines[2], json!({"function": "g", "score": 0.0, "gain": 0.0}));
    for index in [3, 4, 6] {
        assert!(lines[index]["error"].is_string(), "{}", lines[index]);
    }
    assert!([5, 7, 9].iter().all(|&index| lines[index] == lines[1]));
    assert_eq!(lines[8]["score"], lines[0]["functions"][0]["score"]);
    desk.run("episodes f.ir -s chordal", 2).says("leaves no eviction policy open");
}

#[test]
fn a_colorer_is_told_the_function_the_round_and_the_features() {
    let desk = Desk::new();
    desk.write("f.ir", "registers 2 \n function f() \n a = op() \n op a \n op a");
    let spills_first =
        r#"a='{}'; while read -r l; do printf '%s\n' "$l" >> seen; echo "$a"; a='[0,0,0]'; done"#;
    desk.write("colorer.sh", spills_first);
    assert_eq!(compare(&desk, "f.ir", "graph:colorer=exec:cmd=sh colorer.sh").status, 0);
    let describe = |line| {
        let request: Value = serde_json::from_str(line).unwrap();
        let (graph, features) = (&request["graph"], &request["nodes"][0]["features"]);
        json!([graph["function"], graph["round"], features["weight"], features["stage"]])
    };
    let seen: Value = desk.read("seen").lines().map(describe).collect();
    assert_eq!(seen, json!([["f", 0, 9.0, 0.0], ["f", 1, 1.0, 4.0]]));
}
