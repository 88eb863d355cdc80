use serde_json::json;

use crate::{Desk, lua};

/// A desk with `base.json`, from the first 40 functions of Lua.
fn desk() -> Desk {
    let desk = Desk::new();
    measure(&desk, &lua(40), "", "base.json", 0);
    desk
}

fn measure(desk: &Desk, lines: &[String], flags: &str, output: &str, status: i32) {
    desk.write("lua.jsonl", lines.join("\n"));
    desk.run(&format!("compare lua.jsonl -s chordal,linear-scan {flags} -o {output}"), status);
}

#[test]
fn the_same_run_twice_passes() {
    let desk = desk();
    measure(&desk, &lua(40), "--jobs 1", "new.json", 0);
    desk.run("gate base.json new.json", 0).says("no regression");
}

#[test]
fn a_strategy_made_worse_fails_and_one_made_better_passes() {
    let desk = desk();
    for (spec, name) in
        [("chaitin-briggs", "good"), ("chaitin-briggs:clean-up=off:coalescer=none", "bad")]
    {
        desk.run(&format!("alloc lua.jsonl --strategy {spec} -o {name}.jsonl"), 0);
        desk.run(
            &format!("check lua.jsonl --allocation {name}.jsonl --name mine -o {name}.json"),
            0,
        );
    }
    let ran = desk.run("gate good.json bad.json", 3);
    assert!(
        ran.says("Hurt:").out.lines().nth(3).unwrap().starts_with("- lua.jsonl/mine: "),
        "{}",
        ran.out
    );
    desk.run("gate good.json bad.json --threshold 1000", 3).says("lua.jsonl/mine, lua");
    desk.run("gate good.json bad.json --function-threshold 100000", 3);
    desk.run("gate good.json bad.json --threshold 1000 --function-slack 10000", 0);
    desk.run("gate bad.json good.json --function-slack 20 --metrics score", 0).says("Helped:");

    desk.run("gate good.json bad.json --update", 0).says("updated good.json");
    desk.run("gate good.json bad.json", 0);
    desk.run("gate first.json bad.json --update", 0);
    assert_eq!(desk.read("first.json"), desk.read("bad.json"));
    desk.run("gate lua.jsonl bad.json --update", 2).says("no results file");
}

#[test]
fn functions_are_matched_by_name() {
    let (desk, mut lines) = (desk(), lua(45));
    lines.reverse();
    measure(&desk, &lines, "", "more.json", 0);
    desk.run("gate base.json more.json", 0).says("Gained:");
    desk.run("gate more.json base.json", 3).says(": lost");
    desk.run("gate more.json base.json --allow-lost", 0).says("Lost:");

    lines.push(lines[0].clone());
    measure(&desk, &lines, "", "twice.json", 0);
    desk.run("gate base.json twice.json", 2).says("two functions named");
    measure(&desk, &[lines[0].replace("\"name\"", "\"title\"")], "", "unnamed.json", 0);
    desk.run("gate base.json unnamed.json", 2).says("function 1 of lua.jsonl has no name");
}

#[test]
fn a_new_failure_or_a_missing_row_is_a_regression() {
    let desk = desk();
    measure(&desk, &lua(40), "--budget 200", "failing.json", 1);
    desk.run("gate base.json failing.json --allow-lost", 3).says("new failure");
    desk.run("gate failing.json failing.json", 0);
    desk.run("gate failing.json base.json", 0);
    desk.run("compare lua.jsonl -s chordal -o fewer.json", 0);
    desk.run("gate base.json fewer.json --allow-lost", 3)
        .says("lua.jsonl/linear-scan: the row is missing");
    desk.run("gate fewer.json base.json", 0).says("Not in the baseline");
}

#[test]
fn other_prices_or_machines_are_not_comparable() {
    let desk = desk();
    measure(&desk, &lua(40), "--prices load=5", "dear.json", 0);
    desk.run("gate base.json dear.json", 2).says("not comparable: their prices differ");
    for machine in ["riscv64", "aarch64"] {
        desk.run(&format!("compare examples/gcd.ir --machine {machine} -o {machine}.json"), 0);
    }
    for (name, first, second) in [("old", 2, 8), ("new", 8, 2)] {
        desk.write(
            "f.ir",
            format!("registers {first}\nfunction f\nregisters {second}\nfunction g"),
        );
        desk.run(&format!("compare f.ir -s chordal -o {name}.json"), 0);
    }
    desk.run("gate old.json new.json", 2).says("their machines differ");
    desk.run("gate riscv64.json aarch64.json", 2).says("not comparable: their machines differ");
}

#[test]
fn a_figure_that_was_not_measured_cannot_be_gated() {
    let desk = desk();
    for metric in ["executed_instructions", "colors"] {
        desk.run(&format!("gate base.json base.json --metrics {metric}"), 2)
            .says(&format!("the baseline results have no `{metric}`"));
    }
    desk.run("gate base.json base.json --metrics repairs,excess_pressure", 0);
}

#[test]
fn time_is_gated_only_when_asked() {
    let desk = desk();
    let mut slow: serde_json::Value = serde_json::from_str(&desk.read("base.json")).unwrap();
    slow["rows"][0]["alloc_ns"] = (2 * slow["rows"][0]["alloc_ns"].as_u64().unwrap()).into();
    desk.write("slow.json", slow.to_string());
    slow["rows"][0]["alloc_ns"] = 0.into();
    desk.write("untimed.json", slow.to_string());
    desk.run("gate base.json untimed.json --time 5", 2).says("the new results have no times");
    desk.run("gate base.json slow.json", 0);
    desk.run("gate base.json slow.json --time 150", 0);
    desk.run("gate base.json slow.json --time 50", 3).says("alloc_ns");
}

#[test]
fn a_cut_off_or_newer_results_file_is_refused() {
    let desk = desk();
    let base = desk.read("base.json");
    desk.write("cut.json", &base[..base.len() / 2]);
    desk.write("newer.json", json!({"format": "regcolor-results/2", "tables": []}).to_string());
    for command in ["gate base.json", "merge"] {
        desk.run(&format!("{command} cut.json"), 2).says("cut.json:").says("cut off");
        desk.run(&format!("{command} newer.json"), 2).says("`regcolor-results/2` is newer");
    }
    desk.run("gate base.json base.json -o base.json", 2).says("it is also an input");
}

#[test]
fn the_verdict_comes_as_markdown_and_for_a_tracker() {
    let desk = Desk::new();
    desk.write("f.ir", "function `<b>|*x*`\nreturn\nfunction g\nreturn");
    desk.run("compare f.ir -s chordal -o base.json", 0);
    desk.write("f.ir", "function g\nreturn");
    desk.run("compare f.ir -s chordal -o new.json", 0);
    desk.run("gate base.json new.json --format markdown", 3)
        .says("- f.ir/chordal, &lt;b&gt;\\|\\*x\\*: lost");
    let entries = desk.run("gate base.json new.json --format json", 3).json();
    assert_eq!(entries[0], json!({"name": "f.ir/chordal/score", "unit": "score", "value": 0.0}));
}

#[test]
fn a_benchmark_fails_only_if_it_is_clearly_slower() {
    let desk = Desk::new();
    let save = |benchmark: &str, baseline: &str, [low, point, high]: [f64; 3]| {
        let interval = json!({"confidence_level": 0.95, "lower_bound": low, "upper_bound": high});
        let mean = json!({"confidence_interval": interval, "point_estimate": point, "standard_error": 1.0});
        desk.write(
            &format!("{benchmark}/{baseline}/estimates.json"),
            json!({"mean": mean, "slope": null}).to_string(),
        );
    };
    save("c/strategy/ion", "main", [98.0, 100.0, 102.0]);
    save("c/strategy/ion", "slower", [118.0, 120.0, 122.0]);
    save("c/strategy/ion", "noisy", [101.0, 120.0, 139.0]);
    save("c/strategy/ion", "slightly", [103.0, 104.0, 105.0]);
    save("c/phase/read", "other", [1.0, 1.0, 1.0]);
    desk.run("gate --criterion c main slower", 3).says("strategy/ion: ns 100.0 to 120.0 (+20.00%)");
    desk.run("gate --criterion c main slower --threshold 25", 0);
    desk.run("gate --criterion c main noisy", 0);
    desk.run("gate --criterion c main noisy -o c/strategy/ion/main/estimates.json", 2);
    desk.run("gate --criterion c main slightly", 0);
    desk.run("gate --criterion c main other", 3).says("strategy/ion: lost");
    desk.run("gate --criterion c main typo", 2).says("no baseline `typo`");
    desk.run("gate c/strategy/ion/main c/strategy/ion/slower", 3);
    save("base/strategy/ion", "new", [98.0, 100.0, 102.0]);
    save("head/strategy/ion", "new", [118.0, 120.0, 122.0]);
    desk.run("gate base head", 3);
}

#[test]
fn a_program_that_failed_has_no_figures_to_compare() {
    let desk = Desk::new();
    let stored = std::fs::read_to_string(crate::repository("tests/stored/0.1/run-results.json"));
    let good: serde_json::Value = serde_json::from_str(&stored.unwrap()).unwrap();
    for (name, failed, kept) in
        [("good", 0..0, 3), ("one", 2..3, 3), ("all", 0..3, 3), ("two", 0..0, 2)]
    {
        let mut results = good.clone();
        let rows = results["rows"].as_array_mut().unwrap();
        for row in &mut rows[failed] {
            row["status"] = json!("wrong");
            row["error"] = json!("it crashed");
            row["executed_instructions"] = json!(0);
        }
        rows.truncate(kept);
        desk.write(&format!("{name}.json"), results.to_string());
    }
    desk.run("gate one.json good.json", 0).says("Not in the baseline:\n- narrow.riscv64/naive");
    desk.run("gate one.json one.json", 0).says("not compared:\n- narrow.riscv64/naive");
    assert!(!desk.run("gate good.json one.json", 3).says("it crashed").out.contains("-100"));
    desk.run("gate two.json one.json", 3).says("it crashed");
    desk.run("gate all.json all.json", 2).says("every program failed");
    assert!(!desk.run("gate one.json one.json --format json", 0).out.contains("naive"));
}
