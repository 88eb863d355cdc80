//! Files as courses and public collections have them. `tests/data/reading` holds one of each kind.

use serde_json::Value;

use crate::{Desk, repository};

fn desk() -> Desk {
    let (desk, root) = (Desk::new(), repository("tests/data/reading"));
    let folders = ["", "bril-folder"].map(|name| std::fs::read_dir(root.join(name)).unwrap());
    for path in
        folders.into_iter().flatten().map(|entry| entry.unwrap().path()).filter(|it| it.is_file())
    {
        desk.write(
            path.strip_prefix(&root).unwrap().to_str().unwrap(),
            std::fs::read(&path).unwrap(),
        );
    }
    desk
}

/// The live-out set of each instruction, without the one that defines the arguments.
fn live_out(desk: &Desk, file: &str) -> String {
    let listing = desk.run(&format!("convert {file} --to liveness"), 0).out;
    let lines = listing.lines().filter(|line| !line.contains("arguments()"));
    lines.filter_map(|line| Some(&line[line.rfind('{')?..])).collect()
}

#[test]
fn code_has_the_live_sets_that_its_course_gives() {
    let desk = desk();
    for (file, sets) in [
        ("att.s", "{p}{q}{q}{rax}{}"),
        ("risc.s", "{p}{p, q}{s}{}{}"),
        ("iloc.i", "{`r1`}{`r1`, `r2`}{}{}"),
        ("uses-defines.ir", "{r1}{r1}{m}{}"),
        ("in-out.ir", "{s}{}"),
        ("braces.ir", "{p, s}{}"),
        ("bare-call.ir", "{keep, r1}{keep, n}{keep, n, r1}{keep, r1}{r1, r3}{}"),
        ("then-else.ir", "{p, q}{}{}"),
        ("long-arrow.ir", "{a}{a, b}{}"),
    ] {
        assert_eq!(live_out(&desk, file), sets, "{file}");
    }
    desk.run("convert long-arrow.ir", 0).says("b = a\n");
    desk.run("convert uses-defines.ir", 0).says("def r1, def r2");
    assert_eq!(
        desk.run("alloc att.s -k 2", 0).says("stores 0").out.matches("(coalesced)").count(),
        2
    );
    desk.run("alloc risc.s", 0).says("mv u, s (coalesced)");
    desk.run("alloc iloc.i -k 2", 0).says("store r1 => r0").says("stores 0");
}

#[test]
fn a_graph_has_the_nodes_and_edges_that_its_author_meant() {
    let desk = desk();
    for (file, nodes, edges, colors) in [
        ("header.csv", 3, 2, 2),
        ("title.csv", 2, 1, 2),
        ("weights.csv", 2, 1, 2),
        ("sep.csv", 2, 1, 2),
        ("matrix-tight.txt --from matrix", 3, 3, 3),
        ("matrix.txt", 4, 4, 3),
        ("matrix.csv", 2, 1, 2),
        ("none.txt", 5, 1, 2),
        ("dict.json", 2, 1, 2),
        ("weighted-edges.txt", 3, 2, 2),
        ("adjacency-list.txt", 4, 4, 3),
        ("count-line.gra", 3, 3, 3),
        ("metis.graph", 6, 9, 2),
        ("moves-dotted.dot", 3, 2, 2),
        ("networkx-mixed-ids.json", 3, 2, 2),
        ("none.txt --from edges", 7, 4, 2),
        ("count-line.gra --from edges", 4, 3, 3),
    ] {
        let graph = desk.run(&format!("color {file} --format json"), 0).json();
        assert_eq!(
            ["nodes", "edges", "colors"].map(|key| graph[key].as_u64().unwrap()),
            [nodes, edges, colors],
            "{file}"
        );
    }
    desk.run("convert moves-dotted.dot --to node-link", 0)
        .says(r#""source":"a","target":"c","kind":"move""#);
}

#[test]
fn what_is_not_read_is_refused_with_its_line_and_its_name() {
    let desk = desk();
    for (place, cause) in [
        ("prose.ir:2", "`live out: a b`"),
        ("matrix-tight.txt:1", "`--from edges` or `--from matrix`"),
        ("live-ranges.txt:1", "live range"),
        ("cycle.g6:1", "graph6"),
        ("path.mtx:1", "Matrix Market"),
        ("edge.graphml:1", "GraphML"),
        ("inc.ssa:1", "QBE"),
        ("speculate.bril:5", "speculation"),
        ("networkx-infinity.json:1", "`Infinity` is not JSON"),
        ("regalloc2-0.14.jsonl:1", "another version of regalloc2"),
    ] {
        desk.run(&format!("check {}", place.split(':').next().unwrap()), 2).says(place).says(cause);
    }
}

#[test]
fn a_doubtful_reading_and_an_idle_flag_get_a_warning() {
    let desk = desk();
    for (line, warning) in [
        ("check no-call-word.ir", "write `call g(…)`"),
        ("check eax.ir", "`%eax` is a variable here"),
        ("check long-arrow.ir --from text", "as release 0.1 did"),
        ("alloc answer.ir --machine x86-64 -k 40", "a K above 16 has no effect"),
        ("alloc answer.ir --cflags -O1", "`--cflags` has no effect"),
        ("color header.csv --interference textbook", "`--interference` has no effect"),
        ("color header.csv --precolored clique", "`--precolored` has no effect"),
        ("convert answer.ir --bank int", "`--bank` has no effect"),
        ("color challenge-no-clique.txt", "`--precolored none`"),
    ] {
        assert_eq!(desk.run(line, 0).err.matches(warning).count(), 1, "{line}");
    }
    assert_eq!(desk.run("compare examples", 0).err, "");
}

#[test]
fn dimacs_with_half_of_its_edges_may_be_cut_off() {
    let desk = desk();
    desk.write("half.col", "p edge 4 4\ne 1 2\ne 2 3\n");
    desk.write("whole.col", "p edge 4 2\ne 1 2\ne 2 3\n");
    desk.write("both.col", "p edge 3 3\ne 1 2\ne 2 1\ne 2 3\ne 3 2\n");
    desk.run("color both.col", 0).says("both.col:5: the graph may be cut off here");
    for command in ["color", "convert --to dot"] {
        let half = desk.run(&format!("{command} half.col"), 0).err;
        assert!(half.contains("half.col:3: the graph may be cut off here"), "{half}");
        assert_eq!(desk.run(&format!("{command} whole.col"), 0).err, "");
    }
}

#[test]
fn from_text_gives_the_reading_of_release_0_1() {
    let desk = desk();
    desk.run("convert long-arrow.ir --from text", 0).says("b = - a");
    desk.run("convert in-out.ir --from text", 0).says("out:");
    desk.run("convert prose.ir --from text", 0).says("function prose(p, q, is, live, on, exit)");
    desk.run("convert risc.s --from text", 0).says("function risc(p, q, s, u)");
    desk.run("convert braces.ir --from text", 0).says("return s, p");
}

#[test]
fn the_challenges_clique_is_a_choice_and_is_written_out() {
    let desk = desk();
    let cost = |line: &str| {
        desk.run(&format!("color {line} --coalescer exact --format json"), 0).json()["move_cost"]
            .as_f64()
    };
    assert_eq!(cost("challenge-no-clique.txt"), Some(5.0));
    assert_eq!(cost("challenge-no-clique.txt --precolored none"), Some(0.0));
    desk.run("convert challenge-no-clique.txt --to challenge -o written.occ", 0);
    assert_eq!(cost("written.occ --precolored none"), Some(5.0));
}

#[test]
fn brils_extensions_and_folders_are_read() {
    let desk = desk();
    for file in ["struct.bril", "import-lines.bril", "char-backslash.bril", "bril-folder"] {
        desk.run(&format!("check {file}"), 0).says("valid: 1 function(s)");
    }
}

#[test]
fn a_blank_answer_is_missing_and_an_address_is_a_spill() {
    let desk = desk();
    desk.run("check answer.ir --allocation answer-blank.json", 1).says("says nothing of `q`");
    let row =
        &desk.run("check answer.ir --allocation answer-stack.json --format json", 0).rows()[0];
    assert_eq!([&row["stores"], &row["loads"]], [1, 1]);
}

#[test]
fn what_a_peer_or_a_machine_lacks_is_unsupported() {
    let desk = desk();
    for file in ["terminator-result.ir", "terminator-fixed-result.ir"] {
        let rows = desk.run(&format!("compare {file} --format json"), 0).rows();
        let unsupported: Vec<&Value> =
            rows.iter().filter(|row| row["unsupported"] == 1).map(|row| &row["strategy"]).collect();
        assert_eq!(unsupported, ["fastalloc"]);
    }
    desk.run("fuzz -n 50 -s chordal:cycles=xor", 0).says("0 failed").says("unsupported");
}

#[test]
fn a_baseline_is_found_among_the_points_of_a_grid() {
    desk()
        .run("compare --experiment grid-baseline.toml", 0)
        .says("linear-scan:clean-up=true, over");
}

#[test]
fn a_folder_holds_assembly_and_tables_unless_they_are_by_products() {
    let desk = desk();
    for (name, text) in [
        ("a.ir", "x = 1"),
        ("a.s", "frob"),
        ("b.s", "li x, 1"),
        ("results.csv", "input,score,ms\na,1,2"),
    ] {
        desk.write(&format!("mixed/{name}"), text);
    }
    desk.run("check mixed", 0).says("valid: 2 function(s)");
    std::fs::create_dir(desk.path("pictures")).unwrap();
    desk.run("convert examples/gcd.ir --to dot -o pictures", 0);
    desk.run("check pictures", 0).says("valid: gcd/int");
}

#[test]
fn a_syntax_error_in_mlir_loses_only_its_function() {
    let desk = Desk::new();
    let function = |name: &str, r#type: &str| {
        format!(
            "\"riscv_func.func\"() ({{\n%a = \"rv32.li\"() {{immediate = 6 : i32}} : {type} -> !riscv.reg\n\
             \"riscv_func.return\"() : () -> ()\n}}) {{sym_name = \"{name}\", function_type = () -> ()}} : () -> ()\n"
        )
    };
    let functions = function("f", "()") + &function("g", "(") + &function("h", "()");
    desk.write("m.mlir", format!("\"builtin.module\"() ({{\n{functions}}}) : () -> ()"));
    let ran = desk.run("check m.mlir", 2);
    assert_eq!(ran.says("m.mlir:7: ").says("valid: 2 function(s)").err.matches("error").count(), 1);
}

/// The listing is assembled and run, with its slots defined, and must compute what Rust does.
#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn allocated_x86_code_assembles_and_computes_its_result() {
    let desk = Desk::new();
    desk.write(
        "f.s",
        "f: movq %rdi, n\nmovq $1, a\nmovq $2, b\nmovq $3, c\nmovq $77, k\nmovq $0, i\n\
         loop: movq a, t\nmovq b, a\nmovq t, b\nmovq i, odd\nandq $1, odd\nje even\n\
         movq c, %rax\ncqto\nidivl k\naddq %rdx, a\nshlq odd, b\n\
         even: addq a, c\nxorq b, c\ncmpq k, c\nsetg flag\nmovzbq flag, g\naddq g, c\nincq i\ncmpq n, i\njl loop\n\
         leaq (a,b,2), %rax\naddq c, %rax\nretq",
    );
    let (mut a, mut b, mut c) = (1i64, 2i64, 3i64);
    for i in 0..20 {
        (a, b) = if i % 2 == 1 { (b + c % 77, a << 1) } else { (b, a) };
        c = (c + a) ^ b;
        c += i64::from(c > 77);
    }
    desk.write(
        "main.c",
        "#include <stdio.h>\nlong outer(long);\nint main() { printf(\"%ld\", outer(20)); }",
    );
    let saved = ["%rbx", "%r12", "%r13", "%r14", "%r15", "%rbp"];
    let slots: String =
        (0..16).map(|slot| format!(".set slot{slot}, -{}\n", 8 * slot + 8)).collect();
    let outer = format!(
        ".section .note.GNU-stack,\"\"\n.text\n{slots}.globl outer\nouter:\n{}movq %rsp, %rbp\nsubq $128, %rsp\ncall f\naddq $128, %rsp\n{}ret\n",
        saved.map(|it| format!("pushq {it}\n")).concat(),
        saved.iter().rev().map(|it| format!("popq {it}\n")).collect::<String>(),
    );
    for strategy in crate::STRONG.split(',').chain(["naive"]) {
        for k in [4, 6, 14] {
            let listing = desk.run(&format!("alloc f.s -s {strategy} -k {k}"), 0).out;
            desk.write("out.s", outer.clone() + &listing);
            let mut cc = std::process::Command::new("cc");
            crate::Ran::expecting(
                cc.args(["main.c", "out.s", "-o", "main"]).current_dir(desk.path("")),
                0,
            );
            let printed =
                crate::Ran::expecting(&mut std::process::Command::new(desk.path("main")), 0).out;
            assert_eq!(printed, (a + 2 * b + c).to_string(), "{listing}");
            desk.write("again.s", &listing);
            desk.run("check again.s", 0);
        }
    }
}
