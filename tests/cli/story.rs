//! The data of the `explain` page, against the checked allocation.

use std::collections::{BTreeSet, HashMap};

use petgraph::unionfind::UnionFind;
use regcolor::coloring::PartKind;
use regcolor::core::allocation::Allocation;
use regcolor::core::analysis::Context;
use regcolor::core::cost::{CostModel, Prices};
use regcolor::core::generate::{self, Feature, Knobs};
use regcolor::core::index::Id;
use regcolor::core::ir::Function;
use regcolor::core::text::{self, Outline};
use regcolor::formats::{Input, Unit};
use regcolor::lab::{Contestant, Setting};
use regcolor_report::explain::Story;
use serde_json::Value;

use crate::{Desk, repository};

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn units(input: &Input) -> Vec<Unit> {
    let setting = Setting::default();
    let prepared = setting.prepare(input);
    prepared.records().map(|record| prepared.parse(record).unwrap()).collect()
}

/// The first 600 functions are plain, so that even the peers take 500 of them.
fn generated(seed: u64) -> Unit {
    let mut knobs = Knobs::random(seed);
    knobs.size = knobs.size.min(20);
    if seed < 600 {
        (knobs.classes, knobs.registers) = (1, knobs.registers.max(4));
        knobs.features = vec![Feature::Fixed, Feature::Copies, Feature::Reassignment];
    }
    let function = generate::function(seed, &knobs, &generate::machine(seed, &knobs)).unwrap();
    units(&Input::from_bytes("random.ir", text::print(&function).into_bytes())).remove(0)
}

/// Replays the steps on their graphs as the page does. Returns how many degrees were stated.
fn each_degree_is_the_drawn_one(run: &Value) -> usize {
    let (mut roots, mut removed, mut stated) = (HashMap::new(), BTreeSet::new(), 0);
    for step in list(&run["steps"]).iter().filter(|step| step["phase"] == "color") {
        let graph = &run["graphs"][number(&step["graph"])];
        if step["verb"] == "build" {
            roots = list(&graph["nodes"]).iter().map(|it| (word(it), word(it))).collect();
            assert_eq!(roots.len(), list(&graph["nodes"]).len(), "names repeat");
            removed.clear();
            continue;
        }
        let node = word(&step["node"]);
        if let Some((_, rest)) = word(&step["reason"]).split_once("degree ") {
            let edges =
                list(&graph["edges"]).iter().map(|it| [0, 1].map(|end| roots[word(&it[end])]));
            let neighbors: BTreeSet<&str> =
                edges.filter(|ends| ends.contains(&node)).flatten().collect();
            let drawn = neighbors.iter().filter(|&&it| it != node && !removed.contains(it)).count();
            assert_eq!(rest.split([' ', ',', ';']).next(), Some(&*drawn.to_string()), "{step}");
            assert!(step.get("degree").is_none_or(|degree| number(degree) == drawn), "{step}");
            stated += 1;
        }
        match word(&step["verb"]) {
            "simplify" | "spill?" => drop(removed.insert(node)),
            "coalesce" => {
                for root in roots.values_mut().filter(|root| **root == word(&step["other"])) {
                    *root = node;
                }
            }
            _ => {}
        }
    }
    stated
}

fn the_last_step_is_the_allocation(run: &Value, function: &Function, allocation: &Allocation) {
    let (outline, machine, cx) =
        (Outline::new(function), function.machine(), Context::new(function));
    let (ranges, lines) = (list(&run["ranges"]), list(&run["lines"]));
    let span = |range: &Value| number(&range["from"])..number(&range["to"]);
    let code = (0..lines.len()).filter(|&line| lines[line]["kind"] == "code");
    for (inst, line) in function.insts().zip(code) {
        for (operand, location) in function.operands(inst).iter().zip(allocation.of(function, inst))
        {
            let (name, at) = (outline.value(operand.value), location.name(machine));
            assert!(list(&lines[line]["pieces"]).iter().any(|it| it[1] == name && it[2] == at));
            let position = 2 * line + usize::from(operand.is_def());
            let is_drawn =
                |it: &Value| it["value"] == name && it["at"] == at && span(it).contains(&position);
            let has_value = cx.order().is_reachable(function.block_of(inst))
                && (operand.is_def() || operand.reads())
                && !cx.liveness().is_live_in(function.entry(), operand.value);
            assert!(
                !has_value || operand.part().is_some() || ranges.iter().any(is_drawn),
                "{name} in {at}"
            );
        }
    }
    assert_eq!(lines.iter().filter(|line| line["kind"] == "edit").count(), allocation.edits.len());
    let cost = CostModel::new(&cx, Prices::DEFAULT).price(allocation);
    let in_blocks: f64 = list(&run["costs"]).iter().map(|it| it.as_f64().unwrap()).sum();
    assert!((in_blocks + cost.save_score - cost.score).abs() <= 1e-9 * cost.score);

    // Only values that are copies of each other can be in one place at once.
    let mut equal = UnionFind::new(function.values().len());
    let copies =
        function.insts().filter(|&it| function.is_copy(it)).map(|it| function.operands(it));
    for (a, b) in copies
        .map(|it| (it[0].value, it[1].value))
        .chain(function.edges().flat_map(|it| function.bindings(it)))
    {
        equal.union(a.index(), b.index());
    }
    let class: HashMap<_, _> =
        function.values().map(|it| (outline.value(it), equal.find(it.index()))).collect();
    let undefined: BTreeSet<_> =
        (function.values().filter(|&it| cx.liveness().is_live_in(function.entry(), it)))
            .map(|it| equal.find(it.index()))
            .collect();
    let mut holders = HashMap::new();
    for range in ranges.iter().filter(|it| !undefined.contains(&class[word(&it["value"])])) {
        for position in span(range) {
            let own = class[word(&range["value"])];
            assert_eq!(
                *holders.entry((word(&range["at"]), position)).or_insert(own),
                own,
                "{range}"
            );
        }
    }
}

/// Returns how many ranges are in memory.
fn each_value_in_memory_has_its_step(run: &Value) -> usize {
    let in_memory = list(&run["ranges"]).iter().filter(|it| word(&it["at"]).starts_with("slot"));
    let has_step = |range: &Value| {
        let puts = |step: &&Value| {
            step["at"] == range["at"] && list(&step["values"]).contains(&range["value"])
        };
        let step = list(&run["steps"]).iter().find(puts).unwrap_or_else(|| panic!("{range}"));
        usize::from(!word(&step["reason"]).is_empty())
    };
    in_memory.map(has_step).sum()
}

#[test]
fn every_strategys_page_is_true_to_its_allocation() {
    let registry = regcolor::registry();
    let examples = std::fs::read_dir(repository("corpora/examples")).unwrap();
    let examples = examples.map(|it| Input::from_path(&it.unwrap().path()));
    let mut all: Vec<Unit> =
        examples.filter(|it| !it.holds_graphs()).flat_map(|it| units(&it)).collect();
    all.extend((0..780).map(generated));
    let coalescers = ["iterated", "optimistic", "brute-force", "george:colorer=dsatur"];
    let variants = coalescers.map(|it| format!("graph:coalescer={it}"));
    let check = |spec: &str| {
        let mut contestants = [(spec, Contestant::new(&registry, spec).unwrap())];
        let (mut shown, mut spilled, mut degrees) = (0, 0, 0);
        for unit in &all {
            let function = &unit.function;
            let Ok(trial) = contestants[0].1.run(unit, &Context::new(function)) else { continue };
            let story =
                Story::of_function(unit, function, &mut contestants, Prices::DEFAULT).unwrap().0;
            let run = &serde_json::from_str::<Value>(&story.to_json()).unwrap()["runs"][0];
            let _if_it_fails = Blame(spec, unit);
            degrees += each_degree_is_the_drawn_one(run);
            the_last_step_is_the_allocation(run, function, &trial.allocation);
            (shown, spilled) = (shown + 1, spilled + each_value_in_memory_has_its_step(run));
        }
        assert!(shown >= 500 && spilled > 200, "{spec}: {shown}, {spilled}");
        degrees
    };
    let specs =
        registry.names(PartKind::Strategy).into_iter().chain(variants.iter().map(|it| &**it));
    let degrees: usize = std::thread::scope(|scope| {
        let threads: Vec<_> = specs.map(|spec| scope.spawn(move || check(spec))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert!(degrees > 10_000);
}

struct Blame<'a>(&'a str, &'a Unit);

impl Drop for Blame<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("`{}` on {}", self.0, self.1.label());
        }
    }
}

const CALL_IN_LOOP: &str = "registers r1 r2 r3, callee-saved r3\nsum = 0\nloop: x = call f(n)\nsum = sum + x\nn = n - 1\nif n > 0 goto loop\nreturn sum";

#[test]
fn a_spill_at_a_call_has_a_step_that_names_the_call() {
    let desk = Desk::new();
    desk.write("f.ir", CALL_IN_LOOP);
    for (spec, reason) in [
        ("chordal", "the loop makes 1.0 call(s)"),
        ("chordal-scan", "the loop makes 1.0 call(s)"),
        ("chaitin-briggs", "only 1 color(s) are allowed"),
        ("textbook", "its neighbors have taken every color"),
    ] {
        let out = desk.run(&format!("explain f.ir -s {spec} --format json"), 0).out;
        let story: Value = serde_json::from_str(&out).unwrap();
        assert_eq!(story["format"], "regcolor-explain/1");
        for verb in ["spill", "store"] {
            let step =
                list(&story["runs"][0]["steps"]).iter().find(|it| it["verb"] == verb).unwrap();
            assert!(
                step["node"] == "sum" && word(&step["reason"]).contains(reason),
                "{spec}: {step}"
            );
        }
    }
}

#[test]
fn a_reason_is_that_of_its_own_step() {
    let desk = Desk::new();
    let exchange = "registers 2 \n a@r0, b@r1 = op() \n op a@r1, b@r0";
    desk.write("exchange.ir", exchange);
    let copy = "registers 2 \n a = op() \n call f() \n c = op() \n b = a \n op b, c \n op a";
    desk.write("copy.ir", copy);
    let reason = |line: &str, verb: &str| {
        let story = desk.run(&format!("explain {line} --format json"), 0).json();
        let step = list(&story["runs"][0]["steps"]).iter().find(|it| it["verb"] == verb);
        word(&step.unwrap()["reason"]).to_owned()
    };
    for (line, verb, start) in [
        ("exchange.ir -s chordal-scan:cycles=slot", "store", "it only passes through here"),
        ("copy.ir -s chordal-scan", "load", "it is in memory; this is the first free register"),
        (
            "examples/x86-division.ir -k 4 -s chordal-scan",
            "evict",
            "before recoloring it was in rax",
        ),
        (
            "examples/x86-division.ir -k 4 -s best",
            "pick",
            "the steps below are those of `priority`",
        ),
    ] {
        assert!(reason(line, verb).starts_with(start), "{line}: {}", reason(line, verb));
    }
}

#[test]
fn a_bare_graphs_degrees_are_the_drawn_ones() {
    let desk = Desk::new();
    let parts = "chaitin,dsatur+george,briggs+briggs,briggs+iterated,briggs+optimistic";
    desk.run("generate --seed 3 --size 80 -o f.ir", 0);
    desk.run(&format!("explain f.ir -k 4 --colorer {parts} -o story.json"), 0);
    let story: Value = serde_json::from_str(&desk.read("story.json")).unwrap();
    assert!(list(&story["runs"]).iter().all(|run| each_degree_is_the_drawn_one(run) > 10));
}

#[test]
fn a_flag_that_does_not_apply_is_refused() {
    let desk = Desk::new();
    desk.write("f.ir", "registers 2 \n z = op() \n y = op() \n x = op() \n op z \n op y \n op x");
    desk.run("explain f.ir -s textbook --ties input", 0).says("store    z");
    desk.run("explain f.ir -s textbook --order y --spill-cost count", 0).says("store    y");
    desk.run("explain f.ir -s chordal --ties name", 2).says("`--ties` and `--order` need");
    desk.run("explain f.ir --order y", 2).says("`--ties` and `--order` need");
    desk.run("explain f.ir -s chordal --spill-cost count", 2).says("makes its own graphs");
    desk.run("explain f.ir --colorer mcs --prices load=2", 2).says("no `--prices`");
}
