//! Tests on the real functions in `corpora/`, and on the awkward ones in `tests/data/hard`.

use std::path::PathBuf;

use serde_json::Value;

use crate::{Desk, STRONG, is_thorough, repository};

/// A path among other people's data, which `docs/development.md` describes.
pub(crate) fn data(path: &str) -> PathBuf {
    let path = PathBuf::from(
        std::env::var_os("REGCOLOR_DATA").expect("REGCOLOR_DATA names the data folder"),
    )
    .join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// The bundles of real functions, for both targets.
pub(crate) fn bundles() -> Vec<String> {
    let of = |program| {
        ["x86_64", "aarch64"].map(|target| format!("corpora/{program}.{target}.jsonl.zst"))
    };
    ["lua", "zlib", "bzip2", "sqlite", "trampolines"].into_iter().flat_map(of).collect()
}

/// `paths` are in the repository.
fn compare(paths: &str, flags: &str, status: i32) -> crate::Ran {
    let mut command = Desk::new().command(&format!("compare {paths} --format json {flags}"));
    let ran = crate::Ran::from(command.current_dir(repository("")).output().unwrap());
    assert!(status < 0 || ran.status == status, "{}", ran.err);
    ran
}

#[test]
fn the_peers_equal_their_baseline_and_ours_meet_their_scores() {
    let rows = compare(&bundles().join(" "), "", 0).rows();
    assert_eq!(rows.len(), 10 * 6);
    assert!(rows.iter().all(|row| row["failed"] == 0));
    let is_of = |row: &Value, bundle: &str, strategy: &str| {
        row["input"].as_str().unwrap().contains(bundle) && row["strategy"] == strategy
    };
    let baseline = std::fs::read_to_string(repository("corpora/baseline.tsv")).unwrap();
    let table: Vec<Vec<&str>> = baseline.lines().map(|line| line.split('\t').collect()).collect();
    for line in &table[1..] {
        let row = rows.iter().find(|row| is_of(row, line[0], line[1])).unwrap();
        for (&key, expected) in table[0].iter().zip(line).skip(2) {
            assert_eq!(
                format!("{:.1}", row[key].as_f64().unwrap()),
                format!("{:.1}", expected.parse::<f64>().unwrap()),
                "{line:?} {key}"
            );
        }
    }
    let score = |strategy| -> f64 {
        let programs = rows
            .iter()
            .filter(|row| is_of(row, "x86_64", strategy) && !is_of(row, "trampolines", strategy));
        programs.map(|row| row["score"].as_f64().unwrap()).sum()
    };
    for (strategy, limit) in
        [("chordal", 1.0), ("chaitin-briggs", 1.25), ("linear-scan", 1.25), ("chordal-scan", 0.85)]
    {
        assert!(score(strategy) <= limit * score("ion"), "{strategy}");
    }
}

/// The smallest K that the error for one register names, or 1.
fn smallest_k(path: &str) -> usize {
    let ran = compare(path, "--registers 1 --strategy chordal-scan", -1);
    ran.err.trim().rsplit_once(" is ").map_or(1, |split| split.1.parse().unwrap())
}

#[test]
fn every_function_is_allocated_down_to_the_smallest_k() {
    let bundles = bundles().into_iter().filter(|path| !path.contains("sqlite") || is_thorough());
    let hard = ["solvable.jsonl", "random.jsonl.zst"].map(|name| format!("tests/data/hard/{name}"));
    for path in bundles.chain(hard) {
        let smallest = smallest_k(&path);
        let steps: &[usize] = if is_thorough() { &[0, 1, 2, 4] } else { &[0, 2] };
        let counts: Vec<String> = steps.iter().map(|step| (smallest + step).to_string()).collect();
        compare(&path, &format!("--strategy {STRONG} --registers {}", counts.join(",")), 0);
        if smallest > 1 {
            compare(&path, &format!("--strategy chordal-scan --registers {}", smallest - 1), 2);
        }
    }
}

#[test]
fn each_impossible_function_gets_its_clash() {
    let ran = compare("tests/data/hard/impossible.jsonl", "", 2);
    assert!(ran.rows().iter().all(|row| row["failed"] == 4));
    ran.says("`two_inputs_fixed_to_one_register`: instruction 2: impossible constraints: input `v0` (fixed to p0i) and input `v1`");
    ran.says("`more_inputs_than_registers`: instruction 3: impossible")
        .says("`more_results_than_registers`: instruction 1: impossible");
    ran.says("`value_never_defined`: instruction 1: `v1` is read here but defined nowhere");
}

#[test]
fn with_max_live_registers_real_functions_have_no_eviction() {
    use regcolor::core::{
        analysis::Context, check::check, derive::unconstrained_on, machine::Machine,
    };

    let mut allocators =
        ["chordal", "chordal-scan"].map(|spec| regcolor::registry().allocator(spec).unwrap());
    let paths = bundles().into_iter().chain(["tests/data/hard/random.jsonl.zst".into()]);
    let inputs = paths.map(|path| regcolor::formats::Input::from_path(&repository(&path)));
    let mut machines = std::collections::HashMap::new();
    for unit in inputs
        .flat_map(|input| input.records(&Default::default()))
        .step_by(if is_thorough() { 1 } else { 4 })
        .map(|record| record.parse().unwrap())
    {
        let cx = Context::new(&unit.function);
        let k = cx.machine().banks().map(|bank| cx.pressure().max_live(bank)).max().unwrap().max(1);

        let machine = machines.entry(k).or_insert_with(|| Machine::uniform(k).unwrap().into());
        let function = unconstrained_on(&unit.function, machine).unwrap();
        for allocator in &mut allocators {
            let allocation = allocator.allocate(&Context::new(&function)).unwrap();
            assert_eq!(
                (check(&function, &allocation), allocation.effort.evictions),
                (Ok(()), 0),
                "{}",
                unit.label()
            );
        }
    }
}

#[test]
fn every_command_takes_an_embedded_bundle_by_its_name_unless_a_file_has_it() {
    let desk = Desk::new();
    let rows = desk.run("compare bzip2.x86_64 -s chordal-scan --format json", 0).rows();
    assert_eq!((&rows[0]["input"], &rows[0]["verified"]), (&"bzip2.x86_64".into(), &25.into()));
    desk.run("alloc bzip2.x86_64 -o allocations.jsonl", 0);
    desk.run("check bzip2.x86_64 --allocation allocations.jsonl", 0);
    desk.run("convert zlib.x86_64 --function crc32 --to text", 0).says("function crc32");
    desk.run("color zlib.x86_64 --function crc32", 0).says("crc32");
    desk.run("reproduce ssa-chordal bzip2.x86_64", 0);
    desk.run("reduce zlib.x86_64 --function inflateCopy -s fastalloc --against chordal", 0);
    desk.write("sub/one.toml", "inputs = ['bzip2.x86_64']\nstrategies = ['naive']");
    assert_eq!(
        desk.run("compare --experiment sub/one.toml --format json", 0).rows()[0]["verified"],
        25
    );

    desk.write("bzip2.x86_64", "c = a + b\nreturn c");
    assert_eq!(desk.run("compare bzip2.x86_64 -s naive --format json", 0).rows()[0]["verified"], 1);
}
