//! Tests on the public graph sets and on Bril's benchmarks, in `REGCOLOR_DATA`.

use std::collections::HashMap;

use regcolor::chordal::verify;
use regcolor::core::graph::Node;
use regcolor::formats::Input;
use regcolor::formats::graph::Precolored;
use regcolor::lab::graphs::{Contest, GraphResult, Parts};
use serde_json::json;

use crate::data::data;
use crate::{Desk, Ran, is_thorough};

type Expected = HashMap<String, String>;

/// Each row of a set's `expected.tsv`, with the input that it is about.
fn expected(set: &str, folder: &str) -> Vec<(Input, Expected)> {
    let table = std::fs::read_to_string(data(&format!("graphs/{set}/expected.tsv"))).unwrap();
    let mut lines = table.lines().map(|line| line.split('\t').map(String::from));
    let header = lines.next().unwrap();
    let rows = lines.map(|line| header.clone().zip(line).collect::<Expected>());
    rows.map(|row| {
        (Input::from_path(&data(&format!("graphs/{set}/{folder}/{}", row["file"]))), row)
    })
    .collect()
}

/// The result of `mcs` and `dsatur` on the graph of `row`, with its certificates verified.
fn color(input: &Input, row: &Expected, precolored: Precolored) -> GraphResult {
    let mut contest = Contest::new(["mcs", "dsatur"].map(|colorer| Parts::new(colorer, "none")));
    contest.source.precolored = Some(precolored);
    contest.source.only = row.get("graph").map(|number| format!("Graph {number}"));
    let registry = regcolor::registry();
    let graph =
        contest.source.map(&registry, input, |graph| Ok(graph.interference())).remove(0).unwrap();
    let result = contest
        .run(&registry, std::slice::from_ref(input), &())
        .unwrap()
        .remove(0)
        .graphs
        .remove(0)
        .unwrap();
    let holds = |nodes: &Option<Vec<Node>>, test: fn(_, &[Node]) -> bool| {
        nodes.as_ref().is_some_and(|it| test(&graph, it))
    };
    assert!(
        holds(&result.order, verify::is_perfect_elimination_order)
            != holds(&result.hole, verify::is_hole),
        "{row:?}"
    );
    assert!(verify::is_clique(&graph, &result.clique), "{row:?}");
    result
}

#[track_caller]
fn assert_is(row: &Expected, key: &str, found: usize) {
    assert!(
        row.get(key).is_none_or(|expected| *expected == found.to_string()),
        "{key} is {found}: {row:?}"
    );
}

#[test]
#[ignore = "needs REGCOLOR_DATA"]
fn dimacs_graphs_have_their_expected_figures() {
    let sets =
        ["dimacs-binary", "dimacs-classic", "dimacs-quirks", "dimacs-reg"].map(|set| (set, ""));
    for (set, folder) in sets.into_iter().chain([("llvm-spec2017", "col")]) {
        for (input, row) in expected(set, folder) {
            let result = color(&input, &row, Precolored::Listed);
            let [mcs, dsatur] = [0, 1].map(|index| result.answers[index].as_ref().unwrap().colors);
            assert_eq!(
                [&row["nodes"], &row["distinct_edges"]].map(|it| it.parse().ok()),
                [result.graph.nodes.len(), result.edges].map(Some)
            );
            assert_is(&row, "is_chordal", result.order.is_some().into());
            assert_is(&row, "dsatur", dsatur);
            if result.order.is_some() || set == "dimacs-reg" {
                for found in [result.clique.len(), mcs, dsatur] {
                    assert_is(&row, "clique", found);
                }
            }
        }
    }
}

#[test]
#[ignore = "needs REGCOLOR_DATA"]
fn graphs_with_precolored_nodes_have_their_expected_figures_under_each_convention() {
    for (input, row) in
        [expected("appel-george", ""), expected("appel-george-uel", "graphs"), expected("occ", "")]
            .into_iter()
            .flat_map(|set| set.into_iter().step_by(if is_thorough() { 1 } else { 4 }))
    {
        let ways = [Precolored::Clique, Precolored::Listed, Precolored::Ignore];
        let [clique, listed, ignore] = ways.map(|way| color(&input, &row, way));
        assert_eq!(row["distinct_edges_listed"], listed.edges.to_string());
        assert_eq!(row["withK_is_chordal"] == "1", clique.order.is_some(), "{row:?}");
        assert_is(&row, "nodes", clique.graph.nodes.len());
        assert_is(&row, "chordal_as_listed", listed.order.is_some().into());
        assert_is(&row, "virt_is_chordal", ignore.order.is_some().into());
        let move_only = row.get("move_only_nodes").map_or(0, |count| count.parse().unwrap());
        assert_is(&row, "virtual_nodes", ignore.graph.nodes.len() - move_only);
    }
}

fn run(flags: &str, path: &str) -> Ran {
    let ran =
        Ran::from(Desk::new().command(flags).current_dir(data("")).arg(path).output().unwrap());
    assert_eq!(ran.status, 0, "{}", ran.err);
    ran
}

#[test]
#[ignore = "needs REGCOLOR_DATA"]
fn the_courses_traces_are_reproduced() {
    let flags =
        "--colorer briggs:simplify=smallest:degree=plain --heuristic degree --ties name --trace";
    let mut compared = 0;
    for k in 2..=29 {
        let ours = run(&format!("color -k {k} {flags}"), "graphs/appel-george-uel/graphs").out;
        for (trace, number) in ours.split("\n\n").zip(1..=50) {
            let path = format!("graphs/appel-george-uel/course_traces/saida_teste_{number:03}.txt");
            let theirs = std::fs::read_to_string(data(&path)).unwrap();
            let Some((_, section)) = theirs.split_once(&format!("\nK = {k}\n")) else { continue };
            let theirs: Vec<&str> =
                section.trim_start().lines().take_while(|line| line.starts_with('P')).collect();
            let translate = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["simplify", node, ..] => format!("Push: {node}"),
                ["spill?", node, ..] => format!("Push: {node} *"),
                ["select", node, _, color, ..] => format!("Pop: {node} -> {color}"),
                ["spill", node, ..] => format!("Pop: {node} -> NO COLOR AVAILABLE"),
                _ => line.into(),
            };
            let mut ours: Vec<String> = trace.lines().skip(1).map(translate).collect();
            ours.truncate(
                ours.iter()
                    .position(|line| line.contains("NO COLOR"))
                    .map_or(ours.len(), |at| at + 1),
            );
            assert_eq!(ours, theirs, "{path}, K = {k}");
            compared += 1;
        }
    }
    assert!(compared >= 50 * 20);
}

#[test]
#[ignore = "needs REGCOLOR_DATA"]
fn the_challenges_optima_are_proved_and_a_heuristic_comes_close() {
    let lines = run("color --coalescer exact,brute-force --format json", "graphs/occ").lines();
    assert!(lines.iter().all(|line| line["spilled"] == json!([])));
    let exact: Vec<_> =
        lines.iter().step_by(2).map(|line| json!([line["move_cost"], line["proved"]])).collect();
    assert_eq!(exact, [0.0, 248.0, 100.0].map(|cost| json!([cost, true])));
    assert!(
        lines
            .iter()
            .skip(1)
            .step_by(2)
            .map(|line| line["move_cost"].as_f64().unwrap())
            .sum::<f64>()
            <= 382.0
    );
}

#[test]
#[ignore = "needs REGCOLOR_DATA"]
fn every_bril_benchmark_is_allocated_by_each_of_our_strategies() {
    let strategies =
        regcolor::Registry::standard().names(regcolor::coloring::PartKind::Strategy).join(",");
    for machine in ["", "--machine riscv64"] {
        let rows =
            run(&format!("compare -k 4,8,16 -s {strategies} {machine} --format json"), "bril")
                .rows();
        assert_eq!(rows.len(), 127 * 3 * strategies.split(',').count());
        assert!(rows.iter().all(|row| row["failed"] == 0));
    }
}
