//! Files as released versions wrote and read them. They are never changed: each later version must
//! open them whole.

use regcolor::formats::Input;
use regcolor::lab::llvm::Program;
use regcolor::lab::results::Results;
use serde_json::Value;

use crate::{Desk, repository};

/// For each release, a desk with its files.
fn desks() -> [Desk; 2] {
    ["0.1", "0.2"].map(desk)
}

fn desk(release: &str) -> Desk {
    let desk = Desk::new();
    let entries = std::fs::read_dir(repository("tests/stored").join(release)).unwrap();
    for entry in entries.map(Result::unwrap) {
        desk.write(&entry.file_name().to_string_lossy(), std::fs::read(entry.path()).unwrap());
    }
    desk
}

fn stored(desk: &Desk, name: &str) -> Value {
    serde_json::from_str(&desk.read(name)).unwrap()
}

#[test]
fn results_1_keeps_every_key_and_figure() {
    let names = ["results", "graph-results", "run-results", "wasmtime-results", "saved-results"];
    for (desk, count) in desks().iter().zip([3, 5]) {
        for name in names[..count].iter().map(|it| format!("{it}.json")) {
            let read = Results::read(&Input::from_path(&desk.path(&name))).unwrap();
            assert_holds(&serde_json::from_str(&read.to_json()).unwrap(), &stored(desk, &name));
            desk.run(&format!("report {name}"), 0);
            desk.run(&format!("gate {name} {name}"), 0);
        }
    }
}

/// Asserts that `new` has all that `old` has. It may have more keys.
fn assert_holds(new: &Value, old: &Value) {
    match old {
        Value::Object(old) => old.iter().for_each(|(key, old)| assert_holds(&new[key], old)),
        Value::Array(old) => {
            old.iter().enumerate().for_each(|(index, old)| assert_holds(&new[index], old))
        }
        _ => assert_eq!(new, old),
    }
}

fn assert_keeps_its_cost(desk: &Desk, functions: &str, allocations: &str, results: &str) {
    let line = format!("check {functions} --allocation {allocations} --format json");
    let (rows, stored) = (desk.run(&line, 0).rows(), stored(desk, results));
    for key in ["verified", "instructions", "loads", "stores", "moves", "remats", "score"] {
        assert_eq!(rows[0][key], stored["rows"][0][key], "{key}");
    }
}

#[test]
fn allocation_1_of_the_text_form_keeps_its_cost() {
    for desk in desks() {
        assert_keeps_its_cost(&desk, "functions.ir", "allocations.jsonl", "results.json");
    }
}

#[test]
fn allocation_1_of_functions_saved_from_llvm_keeps_its_cost() {
    let desk = desk("0.2");
    assert_keeps_its_cost(&desk, "saved.jsonl", "saved-allocations.jsonl", "saved-results.json");
}

#[test]
fn an_edge_list_keeps_its_nodes_edges_and_moves() {
    for (desk, counts) in desks().iter().zip([[9, 6, 2], [6, 5, 2]]) {
        let graph = desk.run("convert graph.edges --to node-link", 0).json();
        let [nodes, edges] = ["nodes", "edges"].map(|key| graph[key].as_array().unwrap());
        let moves = edges.iter().filter(|edge| edge["kind"] == "move").count();
        assert_eq!([nodes.len(), edges.len() - moves, moves], counts);
        assert_eq!(graph["graph"]["k"], 3);
    }
}

#[test]
fn a_machine_an_experiment_and_a_manifest_are_read() {
    for desk in desks() {
        desk.run("compare examples/gcd.ir --machine machine.toml", 0);
        let line = "compare --experiment experiment.toml examples/gcd.ir --format json";
        assert_eq!(desk.run(line, 0).rows().len(), 16);
        assert_eq!(Program::read(&desk.path("program.toml")).unwrap().name(), "mine");
    }
}
