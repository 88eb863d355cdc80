//! The parts in `examples/` join a comparison through the public interface alone. Their own tests,
//! of the conformance suite, run here too.

#![allow(dead_code, reason = "each example has a `main`")]

#[path = "../examples/block_allocator.rs"]
mod block_allocator;
#[path = "../examples/coalescer.rs"]
mod coalescer;
#[path = "../examples/colorer.rs"]
mod colorer;
#[path = "../examples/matrix_allocator.rs"]
mod matrix_allocator;

use regcolor::coloring::engine::{Residence, Spiller};
use regcolor::core::{analysis::Context, block::AllocError};
use regcolor::formats::Input;
use regcolor::lab::{Experiment, Sweep};

fn inputs() -> Vec<Input> {
    Input::expand(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/examples"))
}

#[test]
fn each_joins_a_comparison() {
    for (registry, spec) in [
        (colorer::registry(), "graph:colorer=costliest"),
        (coalescer::registry(), "chordal:coalescer=small:limit=9"),
        (block_allocator::registry(), "lru:cycles=slot"),
        (matrix_allocator::registry(), "heaviest-first:clean-up=off"),
    ] {
        let results = Sweep::new([spec, "chordal"]).run(&registry, &inputs(), &()).unwrap();
        assert!(
            results.rows.len() > 20 && results.rows.iter().all(|row| row.verified == 1),
            "{spec}"
        );
    }
}

#[test]
fn the_allocator_on_the_matrix_conforms_in_under_100_lines() {
    let registry = matrix_allocator::registry();
    let failures = regcolor::coloring::conformance::run(&registry, "heaviest-first", 0..300);
    assert_eq!(failures.unwrap().first(), None);
    let source = include_str!("../examples/matrix_allocator.rs");
    assert!(source.lines().count() < 100);
    let (_, code) = source.split_once("struct HeaviestFirst;").unwrap();
    let (shown, _) = code.split_once("/// Gives a register to one operand").unwrap();
    assert!(include_str!("../docs/extending.md").contains(shown.trim()));
}

#[test]
fn the_coalescers_option_makes_a_grid() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("grid.toml");
    std::fs::write(&path, "strategies = ['graph:coalescer=small']\n[grid]\nlimit = [0, 100]")
        .unwrap();
    let sweep = Experiment::read(&path, &coalescer::registry()).unwrap().sweep;
    assert_eq!(
        sweep.strategies,
        ["graph:coalescer=small:limit=0", "graph:coalescer=small:limit=100"]
    );
    let results = sweep.run(&coalescer::registry(), &inputs(), &()).unwrap();
    let moves = |first| {
        results.rows.iter().skip(first).step_by(2).map(|row| row.figures.cost.moves).sum::<u64>()
    };
    assert!(moves(1) < moves(0));
}

#[test]
fn an_outside_spiller_that_leaves_too_much_is_warned_of() {
    struct KeepsAll;
    impl Spiller for KeepsAll {
        fn spill(&mut self, cx: &Context<'_>, residence: &mut Residence) -> Result<(), AllocError> {
            for &range in cx.live_ranges().by_start() {
                residence.keep(cx, range);
            }
            Ok(())
        }
    }
    let mut registry = regcolor::registry();
    registry.add_spiller("all", "", |_| Ok(KeepsAll));
    let text = "registers 2 \n a = op() \n b = op() \n c = op() \n op c \n op a, b";
    let inputs = [Input::from_bytes("f.ir", text.as_bytes())];
    for (spec, is_warned) in [("chordal:spiller=all", true), ("chordal", false)] {
        let results = Sweep::new([spec]).run(&registry, &inputs, &()).unwrap();
        let table = regcolor_report::table(&results, spec).replace('\n', " ");
        assert_eq!(table.contains("more values"), is_warned, "{table}");
    }
}
