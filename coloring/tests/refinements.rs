//! The passes that follow a walk, and the preset that uses them.

use regcolor_coloring::Registry;
use regcolor_coloring::conformance::{self, example};
use regcolor_core::analysis::Context;
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::generate::{self, Knobs};

/// A function in which `a` lives across calls on each of two paths, with code before and after them.
fn two_paths(before: &str, after: &str) -> String {
    let path = "call g() \n op a \n call g() \n return a";
    format!(
        "registers r0 r1 r2, callee-saved r2 \n function f(a@r0) \n {before}
        if a goto other \n {path} \n other: \n {path} \n {after}"
    )
}

#[test]
fn recoloring_moves_a_value_once_where_each_path_moved_it() {
    let text = two_paths("", "");
    assert_eq!(example("chordal-scan:recolor=off", &text).moves, 2);
    assert_eq!(example("chordal-scan", &text).moves, 1);
}

#[test]
fn recoloring_keeps_a_callee_saved_register_off_an_early_return() {
    let moves =
        |out| example("chordal-scan", &two_paths("if a -> out@0.01, work \n work:", out)).moves;
    assert_eq!(moves("out: \n return"), 2);
    assert_eq!(moves("out: \n call k() \n return"), 1);
}

#[test]
fn a_load_on_a_back_edge_sinks_to_its_rare_use() {
    let text = "registers 3
        a = op()
    loop:
        branch -> rare@0.45, next
    rare:
        op a
    next:
        call g()
        branch -> loop@0.9, out
    out:
        return";
    let (sunk, eager) =
        (example("chordal-scan", text), example("chordal-scan:sink-loads=off", text));
    assert_eq!((sunk.loads, sunk.stores), (1, 1));
    assert!(sunk.score < 0.6 * eager.score, "{sunk:?} against {eager:?}");
}

#[test]
fn a_parameter_that_the_loop_evicts_and_rarely_uses_is_passed_in_its_slot() {
    let text = "registers 3
        a = op()
    loop:
        branch -> rare@0.45, common
    rare:
        a = op(a)
        call g()
        goto next
    common:
        call g()
    next:
        branch -> loop@0.9, out
    out:
        return";
    let [sunk, eager] =
        ["on", "off"].map(|it| example(&format!("chordal-scan:sink-loads={it}"), text));
    assert!(sunk.score < 0.6 * eager.score, "{sunk:?} against {eager:?}");
}

#[test]
fn a_result_takes_the_register_of_an_input_that_dies() {
    let text = "registers 3 \n a = op() \n b = op() \n op a \n c = op(b) \n op c";
    let function = regcolor_core::text::parse_one(text).unwrap();
    let registers_used = |spec| {
        let mut allocator = Registry::standard().allocator(spec).unwrap();
        let operands = conformance::verify(&mut *allocator, &function).unwrap().operands;
        [operands[3], operands[4]]
    };
    let ([c, b], [other_c, other_b]) =
        (registers_used("chordal-scan"), registers_used("chordal-scan:reuse-inputs=off"));
    assert!(c == b && other_c != other_b);
}

#[test]
fn a_value_keeps_its_register_past_a_call_that_is_rare_enough() {
    let text = "registers 2
        a = op()
        branch -> rare@0.1, join
    rare:
        call g()
    join:
        branch -> used@0.01, out
    used:
        op a
    out:
        return";
    let score =
        |share| example(&format!("chordal-scan:sink-loads=off:rare-entries={share}"), text).score;
    assert!(score(0.15) < 0.5 * score(0.05));
}

#[test]
fn a_share_is_no_percentage() {
    let registry = Registry::standard();
    let refusal = |share| registry.allocator(&format!("chordal-scan:rare-entries={share}")).err();
    assert_eq!([refusal("0"), refusal("1")], [None, None]);
    for share in ["5", "1.01", "-0.1", "nan"] {
        assert!(refusal(share).unwrap().to_string().ends_with("a number from 0 to 1"), "{share}");
    }
}

#[test]
fn of_two_values_the_one_that_needs_no_store_is_evicted() {
    let text = "registers 2
        clean = op()
        call g()
        dirty = op(clean)
        x = op()
        op x
        op clean
        op dirty";
    assert_eq!(example("chordal-scan:weigh-evictions=off", text).stores, 2);
    assert_eq!(example("chordal-scan", text).stores, 1);
}

#[test]
fn a_store_that_would_be_repeated_for_little_gain_goes_to_the_definition() {
    let text = "registers 2
        a = op()
        branch -> p@0.495, q@0.495, out
    p:  call g()
        return a
    q:  call h()
        return a
    out: return";
    assert_eq!(example("chordal-scan:weigh-size=off", text).stores, 2);
    assert_eq!(example("chordal-scan", text).stores, 1);
}

#[test]
fn the_passes_keep_every_kind_of_strategy_correct() {
    for name in ["chordal", "priority", "linear-scan", "naive"] {
        let spec = format!("{name}:recolor=on:sink-loads=on:weigh-size=on");
        assert_eq!(conformance::run(&Registry::standard(), &spec, 0..400), Ok(Vec::new()));
    }
    // An undefined argument, a tie to a sub-register, a store from a shared boundary, a
    // parameter that is its own argument, and parameters of two widths with undefined arguments.
    for seeds in [65, 497, 1220, 1558, 2359, 2922, 3930, 6680, 6915].map(|it| it..it + 1) {
        for spec in ["chordal-scan", "chordal-scan:recolor=off", "chordal:recolor=on"] {
            assert_eq!(
                conformance::run(&Registry::standard(), spec, seeds.clone()),
                Ok(Vec::new())
            );
        }
    }
}

#[test]
fn best_never_adds_more_instructions_than_chordal_scan_and_sometimes_fewer() {
    let registry = Registry::standard();
    let mut allocators = ["best", "chordal-scan"].map(|spec| registry.allocator(spec).unwrap());
    let mut prices = Prices::DEFAULT;
    (prices.load, prices.copy, prices.cheap_remat, prices.callee_saved) = (1.0, 1.0, 1.0, 2.0);
    let mut wins = 0;
    for seed in 0..200 {
        let knobs = Knobs::random(seed);
        let function = generate::function(seed, &knobs, &generate::machine(seed, &knobs)).unwrap();
        let cx = Context::new(&function);
        let [best, scan] = allocators.each_mut().map(|it| {
            CostModel::new(&cx, prices)
                .price(&conformance::verify(&mut **it, &function).unwrap())
                .score
        });
        assert!(best <= scan, "seed {seed}: {best} against {scan}");
        wins += usize::from(best < scan);
    }
    assert!(wins > 10, "{wins}");
}

#[test]
fn a_parameter_keeps_its_register_if_its_argument_needs_another_slot() {
    let text = "registers 4
        goto loop(undef, undef)
    loop(a, b):
        x, y = op() {clobbers r2}
        branch a -> next
    next:
        goto loop(b, undef)";
    let [sunk, eager] =
        ["on", "off"].map(|it| example(&format!("chordal-scan:sink-loads={it}"), text));
    assert_eq!((sunk.loads, sunk.stores), (eager.loads, eager.stores));
}
