//! What a student does: the textbook's allocator, and having an answer judged.

use crate::Desk;

const LOOP: &str =
    "s = 0\nloop:\nt = n * 2\nu = t\ns = s + u\nn = n - t\nif n > 0 goto loop\nreturn s\n";
const CALL: &str =
    "registers r1 r2 r3, callee-saved r3\nn = r1\nr1 = call g(r1)\nr1 = r1 + n\nreturn r1\n";

fn desk(files: &[(&str, &str)]) -> Desk {
    let desk = Desk::new();
    for (name, text) in [("loop.ir", LOOP), ("call.ir", CALL)].iter().chain(files) {
        desk.write(name, text);
    }
    desk
}

#[test]
fn the_trace_has_every_round_and_ends_in_the_checked_code() {
    let desk = desk(&[]);
    (desk.run("alloc loop.ir -k 2 -s textbook --iterations --spill-cost count", 0))
        .says("iteration 2, from the last statement to the first")
        .says("cost/degree")
        .says("== round 2: the rewritten program ==")
        .says("M[s] = s1")
        .says("# checked: ");
    desk.run("alloc loop.ir -s chordal --trace", 2).says("`--strategy textbook`");
    desk.run("alloc loop.ir --ties input", 2).says("`--ties` is for `--strategy textbook`");
}

#[test]
fn live_sets_are_judged_by_statement_or_by_block() {
    let desk = desk(&[
        (
            "out.txt",
            "My answer\r\n1: {n, s}\r\n2: {N s T}\r\n\r\n{n,s,t,u}\r\n{n,s,t}\r\n{n,s}\r\n{n,s}\r\n∅\r\n",
        ),
        ("blocks.txt", "entry {n} {n, s}\nloop {n, s} {n, s}\nexit {s} {}\n"),
        ("wrong.txt", "{n}\n{n, s}\n{n, s, t}\n{n, s, u}\n{n, s, t}\n{n, s, t}\n"),
        ("short.txt", "{n}\n{n}\n"),
        ("typo.txt", "{n}\n{m}\n{s}\n"),
    ]);
    desk.run("check loop.ir --live-out out.txt", 0)
        .says("correct: the live sets of 7 statement(s)");
    desk.run("check loop.ir --live blocks.txt", 0).says("correct: the live sets of 3 block(s)");
    (desk.run("check loop.ir --live-in wrong.txt", 1))
        .says("wrong.txt:4: before `s = s + u`: `t` is live, and is missing")
        .says("wrong.txt:6: before `if n > 0 goto loop")
        .says("`t` is not live")
        .says("wrong: 2 mistake(s)");
    desk.run("check loop.ir --live-in short.txt", 2).says("7 statement(s) and 3 block(s)");
    desk.run("check loop.ir --live-in typo.txt", 2).says("typo.txt:2: the function has no `m`");
    desk.run("check loop.ir --live-in blocks.txt", 2).says("`--live` reads two");
    desk.run("convert loop.ir --to liveness -o ours.txt", 0);
    desk.run("check loop.ir --live ours.txt", 0).says("correct");
}

#[test]
fn labels_titles_comments_and_full_width_punctuation_are_read_as_meant() {
    for (status, answer) in [
        (0, "out={n,s} in={n}\nout={n,s} in={n,s}\nout={} in={s}"),
        (1, "out={n} in={n,s}\nout={n,s} in={n,s}\nout={s} in={}"),
        (0, "block  live-out  live-in\n1 {n,s} {n}\n2 {n,s} {n,s}\n3 {} {s}"),
        (0, "IN[1] = {n}\nOUT[1] = {n,s}\nIN[2] = {n,s}\nOUT[2] = {n,s}\nIN[3] = {s}\nOUT[3] = ∅"),
        (0, "# first try: {s} {s}\n｛n｝｛n、s｝\n{n，s} {n,s} // or {n}?\n\\{s\\} \\{\\}"),
        (2, "in: {n}\nout: {n,s}\nin: {n,s}"),
    ] {
        desk(&[("answer.txt", answer)]).run("check loop.ir --live answer.txt", status);
    }
    desk(&[("edges.txt", "n：s\nn t\n")])
        .run("check loop.ir --edges edges.txt", 2)
        .says("no `n：s`");
}

#[test]
fn two_live_values_cannot_have_one_address() {
    let check = |other: &str, status| {
        let map = format!(r#"{{"n": "-8(%rbp)", "s": "{other}", "t": 0, "u": 0}}"#);
        desk(&[("map.json", &map)]).run("check loop.ir --allocation map.json", status)
    };
    check("-8(%RBP)", 1).says("are both in -8(%rbp)");
    check("-16(%rbp)", 0).says("if an instruction can use a spilled value with no register");
    desk(&[("map.txt", "n=r1 s=r2")]).run("check loop.ir --allocation map.txt", 2).says("is JSON");
}

#[test]
fn edges_are_judged_by_either_rule_and_with_or_without_registers() {
    let desk = desk(&[
        ("textbook.txt", "n: s t u\ns: t u\n"),
        ("strict.txt", "n s\nn t\nn u\ns t\ns u\nt u\n"),
        ("missing.txt", "n: s t u\ns: t\n"),
        ("call.txt", "n r1\nn r2\nr1 r2\n"),
        ("extra.txt", "n r1\nn r2\nn r3\n"),
    ]);
    desk.run("check loop.ir --edges textbook.txt", 0)
        .says("correct: 5 edge(s), where a copy's ends do not");
    desk.run("check loop.ir --edges strict.txt", 0)
        .says("correct: 6 edge(s), where a copy's ends may");
    desk.run("check loop.ir --edges missing.txt", 1)
        .says("`s` and `u` interfere, and their edge is missing");
    desk.run("check call.ir --edges call.txt", 0).says("correct: 2 edge(s)");
    desk.run("check call.ir --edges extra.txt", 1).says("`n` and `r3` do not interfere");
}

#[test]
fn a_right_map_is_called_correct_and_a_wrong_one_is_not() {
    let desk = desk(&[
        ("right.json", r#"{"n": 0, "s": 1, "t": 2, "u": 2}"#),
        ("wrong.json", r#"{"n": 0, "s": 1, "t": 2, "u": 1}"#),
        ("graph.txt", "n: s t u\ns: t u\n"),
    ]);
    for file in ["loop.ir", "graph.txt"] {
        desk.run(&format!("check {file} --allocation right.json"), 0).says("correct: ");
        assert!(
            !desk.run(&format!("check {file} --allocation wrong.json"), 1).out.contains("correct")
        );
    }
}

#[test]
fn an_answer_may_encode_an_accent_in_another_way_than_the_input() {
    let (accent, syllable) = (["\u{e9}", "e\u{301}"], ["\u{ac00}", "\u{1100}\u{1161}"]);
    for (first, second) in [(0, 1), (1, 0)] {
        let (ours, theirs) = (accent[first], accent[second]);
        let (declared, chosen) = (syllable[first], syllable[second]);
        let desk = desk(&[
            ("f.ir", &format!("{ours} = op()\nb = op()\nreturn {ours}, b\n")),
            ("graph.txt", &format!("{ours} -- b\n")),
            ("right.json", &format!(r#"{{"{theirs}": 0, "b": 1}}"#)),
            ("clash.json", &format!(r#"{{"{theirs}": 1, "b": 1}}"#)),
            ("twice.json", &format!(r#"{{"{ours}": 1, "{theirs}": 0, "b": 1}}"#)),
            ("labels.json", &format!(r#"{{"{ours}": "ros{ours}", "b": "ros{theirs}"}}"#)),
            (
                "named.ir",
                &format!("function f{ours}\nregisters r{declared} r2\na = op()\nreturn a\n"),
            ),
            ("named.txt", &format!("colors r{declared} r2\nprecolor a r{declared}\n")),
            ("register.json", &format!(r#"{{"a": "r{chosen}"}}"#)),
            ("slots.json", &format!(r#"{{"{theirs}": "slot0", "b": "slot0"}}"#)),
            ("live.txt", &format!("{{{theirs}}}\n{{{theirs}, b}}\n{{}}\n")),
            ("edges.txt", &format!("{theirs} -- b\n")),
        ]);
        for file in ["f.ir", "graph.txt"] {
            desk.run(&format!("check {file} --allocation right.json"), 0).says("correct: ");
            desk.run(&format!("check {file} --allocation clash.json"), 1).says("both");
            desk.run(&format!("check {file} --allocation twice.json"), 1).says("is given twice");
            desk.run(&format!("check {file} --allocation labels.json"), 1).says("both");
        }
        for file in [&format!("named.ir --function f{theirs}"), "named.txt"] {
            desk.run(&format!("check {file} --allocation register.json"), 0).says("correct: ");
        }
        desk.run("check f.ir --allocation slots.json", 1).says("are both in slot0");
        desk.run("check f.ir --live-out live.txt", 0).says("correct: ");
        desk.run("check f.ir --edges edges.txt", 0).says("correct: 1 edge(s)");
    }
}
