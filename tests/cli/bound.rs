//! The lower bound and the exact spiller, from the command line.

use serde_json::Value;

use crate::{Desk, Ran, repository};

/// One store and one load are needed. The second function has no bound.
const TWO: &str = "registers r1 r2\nfunction tight()\n a = op()\n b = op()\n c = op()\n op b, c\n op a\n\
                   function vague()\n c = op()\n if c goto L\n a = op()\nL: op a\n";

#[test]
fn the_row_counts_only_functions_with_a_bound_and_says_why_others_lack_one() {
    let desk = Desk::new();
    desk.write("two.ir", TWO);
    let rows = desk.run("compare two.ir --bound -s chordal --format json", 0).rows();
    assert_eq!(
        (&rows[1]["strategy"], &rows[1]["functions"], &rows[1]["failed"]),
        (&"bound".into(), &1.into(), &0.into())
    );
    assert!((rows[1]["score"].as_f64().unwrap() - 5.0).abs() < 1e-6);

    let cause = "No bound for `vague`: the model lacks values that are undefined on some path.";
    desk.run("compare two.ir --bound -s chordal", 0).says("over bound").says(cause);
    desk.run("compare two.ir --bound -s chordal,naive -o r.json", 0);
    desk.run("report r.json --format markdown", 0)
        .says("| chordal | 1 | 1.000 | 0.000 | 0.000 | 0.000 |");
}

#[test]
fn a_bound_of_zero_has_no_shares() {
    let desk = Desk::new();
    desk.write("free.ir", "registers 2\n a@r0 = op()\n op a@r1");
    let ran = desk.run("compare free.ir --bound -s naive", 0);
    let row = ran.out.lines().rfind(|line| line.trim_start().starts_with("naive")).unwrap();
    assert_eq!(row.split_whitespace().collect::<Vec<_>>(), ["naive", "1", "-", "-", "-", "-"]);
}

#[test]
fn a_fallback_is_counted_in_sight() {
    let desk = Desk::new();
    desk.write("two.ir", TWO);
    desk.run("compare two.ir -s chordal:spiller=exact:budget=1", 0)
        .says("1 function(s) were past the budget");
    desk.run("compare two.ir -s chordal --bound-budget 1", 0).says("past the solver's budget");
}

#[test]
#[ignore = "needs the program cbc"]
fn cbc_solves_the_written_model_and_what_is_past_the_budget() {
    let desk = Desk::new();
    desk.write("two.ir", TWO);
    desk.run("convert two.ir --to lp --function tight -o model.lp", 0);
    let mut cbc = std::process::Command::new("cbc");
    let solved = Ran::from(cbc.arg(desk.path("model.lp")).arg("solve").output().unwrap());
    solved.says("Optimal").says(" 5.0000");
    let rows = desk
        .run("compare two.ir -s chordal:spiller=exact:budget=1:solver=cbc --format json", 0)
        .rows();
    assert_eq!((&rows[0]["fallbacks"], &rows[0]["loads"]), (&0.into(), &1.into()));
}

#[test]
fn the_bounds_equal_the_independent_ones_and_the_exact_spiller_comes_close() {
    let table = std::fs::read_to_string(repository("corpora/bound.tsv")).unwrap();
    let lua = table.lines().filter(|line| line.starts_with("lua.x86_64\t"));
    let expected: Vec<&str> = lua.filter_map(|line| line.rsplit('\t').next()).collect();
    let mut command =
        Desk::new().command("compare --bound -s chordal:spiller=exact --shard 1/10 --format json");
    let command = command.current_dir(repository("corpora")).arg("lua.x86_64.jsonl.zst");
    let rows = Ran::from(command.output().unwrap()).rows();
    let functions = |row: usize| rows[row]["per_function"].as_array().unwrap().iter();
    let score = |function: &Value| function["score"].as_f64().unwrap();
    let (mut exact, mut bounds) = (0.0, 0.0);
    for (own, bound) in
        functions(0).zip(functions(1)).filter(|it| it.0["instructions"].as_u64() <= Some(1000))
    {
        let expected: f64 =
            expected[bound["number"].as_u64().unwrap() as usize - 1].parse().unwrap();
        assert!((score(bound) - expected).abs() < 0.001, "{bound}");
        (exact, bounds) = (exact + score(own), bounds + score(bound));
    }
    assert!(bounds > 1000.0 && (bounds..1.2 * bounds).contains(&exact), "{exact} against {bounds}");
}
