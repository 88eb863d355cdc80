//! What the strategies achieve, beyond being correct.

use std::cell::RefCell;
use std::fmt::Write;

use regcolor_coloring::{Registry, conformance};
use regcolor_core::allocation::{Action, Allocation};
use regcolor_core::analysis::{Context, Decision, Interference, LiveSets, Sink};
use regcolor_core::block::AllocError;
use regcolor_core::cost::{Cost, CostModel, Prices};
use regcolor_core::derive::unconstrained_on;
use regcolor_core::generate::{self, Feature, Knobs};
use regcolor_core::graph::{ValueGraph, Weighting};
use regcolor_core::ir::Function;
use regcolor_core::machine::Machine;
use regcolor_core::text::parse_one;

const MAIN: [&str; 6] =
    ["chordal", "chaitin-briggs", "linear-scan", "chordal-scan", "priority", "pbqp"];

fn allocate(spec: &str, function: &Function) -> (Allocation, Cost) {
    let allocation =
        conformance::verify(&mut *Registry::standard().allocator(spec).unwrap(), function).unwrap();
    let cost = CostModel::new(&Context::new(function), Prices::DEFAULT).price(&allocation);
    (allocation, cost)
}

/// A strict SSA function with no constraints, on a machine with exactly MaxLive registers.
fn at_max_live(seed: u64) -> (Function, usize) {
    let mut knobs = Knobs::random(seed);
    (knobs.banks, knobs.classes) = (1, 1);
    knobs.features = vec![
        Feature::Fixed,
        Feature::Ties,
        Feature::EarlyResults,
        Feature::Copies,
        Feature::CriticalEdges,
    ];
    let function = generate::function(seed, &knobs, &generate::machine(seed, &knobs)).unwrap();
    let bank = function.machine().banks().next().unwrap();
    let max_live = Context::new(&function).pressure().max_live(bank);
    let mut spec = Machine::uniform(max_live.max(1)).unwrap().spec().clone();
    spec.callee_saved = spec.classes[0].registers[..max_live * (seed % 3) as usize / 3].to_vec();
    (unconstrained_on(&function, &Machine::new(spec).unwrap().into()).unwrap(), max_live)
}

#[test]
fn with_max_live_registers_the_chordal_strategies_evict_nothing() {
    for seed in 0..600 {
        let (function, _) = at_max_live(seed);
        for spec in ["chordal", "chordal-scan"] {
            let (allocation, _) = allocate(spec, &function);
            assert_eq!(
                (allocation.effort.evictions, allocation.effort.repairs),
                (0, 0),
                "{spec}, seed {seed}"
            );
            assert!(
                allocation.operands.iter().all(|location| location.reg().is_some()),
                "{spec}, seed {seed}"
            );
        }
    }
}

#[test]
fn the_graph_of_a_strict_ssa_function_takes_max_live_colors() {
    for seed in 0..300 {
        let function = at_max_live(seed).0;
        let max_live = LiveSets::new(&function).max_live().iter().copied().max().unwrap();
        let graph =
            ValueGraph::of(&Context::new(&function), Interference::Strict, Weighting::Count).graph;
        let colors = regcolor_chordal::greedy_coloring(
            &graph,
            &regcolor_chordal::maximum_cardinality_search(&graph),
        );
        assert_eq!(colors.count(), max_live, "seed {seed}");
    }
}

#[test]
fn the_value_needed_last_is_evicted() {
    let function =
        parse_one("registers 2 \n far = op() \n near = op() \n x = op() \n op x, near \n op far")
            .unwrap();
    for spec in MAIN {
        let (allocation, cost) = allocate(spec, &function);
        assert_eq!((cost.stores, cost.loads, allocation.effort.evictions), (1, 1, 1), "{spec}");
    }
}

#[test]
fn a_value_that_only_passes_through_a_loop_is_spilled_around_it() {
    let text = "registers 2 \n outer = op() \n i = 0 \n loop: t = op i \n i = op t, i \n if i goto loop \n op outer";
    let function = parse_one(text).unwrap();
    let call_weight = CostModel::new(&Context::new(&function), Prices::DEFAULT).call_weight();
    for spec in MAIN {
        let (_, cost) = allocate(spec, &function);
        assert!((cost.spill_score - 5.0 * call_weight).abs() < 1e-9, "{spec}: {cost:?}");
    }
}

#[test]
fn copies_ties_and_parameters_cost_no_move_where_none_is_needed() {
    let text = "registers 4 \n a = op() \n loop: b = a \n a@tied(1) = inc b \n if a goto loop \n return a@r2";
    for spec in MAIN {
        assert!(
            allocate(spec, &parse_one(text).unwrap()).1.moves
                <= u64::from(spec != "chaitin-briggs"),
            "{spec}"
        );
    }
}

#[test]
fn a_callee_saved_register_is_used_only_where_it_pays() {
    let machine = "registers a b s, callee-saved s \n x = op() \n";
    let hot = parse_one(&format!("{machine} loop: call f() \n if x goto loop")).unwrap();
    let cold =
        parse_one(&format!("{machine} if 1 goto done@0.99 \n call f() \n op x \n done: return"))
            .unwrap();
    for spec in MAIN {
        assert_eq!(
            allocate(&format!("{spec}:callee-saved=any"), &cold).1.callee_saved,
            1,
            "{spec}"
        );
        // The policy goes by the run's prices.
        let mut prices = Prices::DEFAULT;
        prices.callee_saved = 1000.0;
        let cx = Context::new(&hot).with_prices(prices);
        let dear = Registry::standard().allocator(spec).unwrap().allocate(&cx).unwrap();
        assert!(dear.callee_saved(hot.machine()).is_empty(), "{spec}");
        assert_eq!(
            [&hot, &cold].map(|function| allocate(spec, function).1.callee_saved),
            [1, 0],
            "{spec}"
        );
    }
}

#[test]
fn a_cycle_is_broken_by_the_cheapest_means_that_the_machine_offers() {
    let edits = |machine: &str, regs: [&str; 2], live: &str| {
        let [a, b] = regs;
        let function = parse_one(&format!(
            "{machine} \n x@{a}, y@{b} = op() \n {live} \n op x@{b}, y@{a} \n {}",
            if live.is_empty() { "" } else { "op flags" }
        ))
        .unwrap();
        let (allocation, cost) = allocate("chordal-scan", &function);
        (allocation.edits[0].action, allocation.edits.len(), cost.slots)
    };
    let xor = "machine {\nflags='flags'\nbank=[{name='int',xor=true}]\nclass=[{name='int',bank='int',size=8,registers=['r0','r1']},{name='cc',bank='cc',size=4,registers=['flags']}]\n}";
    assert!(matches!(edits("machine x86-64", ["rax", "rcx"], ""), (Action::Swap(..), 1, 0)));
    assert!(matches!(edits("registers 3", ["r0", "r1"], ""), (Action::Move { .. }, 3, 0)));
    assert!(matches!(edits(xor, ["r0", "r1"], ""), (Action::XorSwap(..), 1, 0)));
    assert!(matches!(edits(xor, ["r0", "r1"], "flags = cmp()"), (Action::Move { .. }, 3, 1)));
    assert!(matches!(edits("registers 2", ["r0", "r1"], ""), (Action::Move { .. }, 3, 1)));
}

#[test]
fn slots_are_reused_except_around_a_call_that_returns_twice() {
    let slots = |attribute: &str| {
        let text =
            format!("a = op() \n call f() {attribute} \n op a \n b = op() \n call g() \n op b");
        MAIN.map(|spec| allocate(spec, &parse_one(&text).unwrap()).1.slots)
    };
    assert_eq!((slots(""), slots("{returns-twice}")), ([1; 6], [2; 6]));
}

#[test]
fn hundreds_of_nested_loops_leave_weights_finite_and_values_spillable() {
    let mut text = String::from("registers 2 \n a = op() \n b = op() \n c = op() \n");
    for depth in 0..400 {
        writeln!(text, "l{depth}: op c").unwrap();
    }
    text += "a = a + b \n b = b + c \n";
    for depth in (0..400).rev() {
        writeln!(text, "if a goto l{depth}").unwrap();
    }
    for spec in MAIN {
        let (_, cost) = allocate(spec, &parse_one(&text).unwrap());
        assert!(cost.score.is_finite() && cost.loads > 0, "{spec}: {cost:?}");
    }
}

#[test]
fn an_allocation_does_not_depend_on_what_was_allocated_before() {
    for spec in MAIN {
        let mut reused = Registry::standard().allocator(spec).unwrap();
        for function in (0..100).filter_map(conformance::random_case) {
            assert_eq!(
                reused.allocate(&Context::new(&function)).unwrap(),
                allocate(spec, &function).0,
                "{spec}"
            );
        }
    }
}

#[test]
fn a_budget_stops_each_strategy_and_a_sink_hears_its_decisions() {
    struct Log(RefCell<Vec<Decision>>);
    impl Sink for Log {
        fn decision(&self, decision: Decision) {
            self.0.borrow_mut().push(decision);
        }
    }
    let function = parse_one("a = op() \n call f() \n op a").unwrap();
    for spec in MAIN {
        let mut allocator = Registry::standard().allocator(spec).unwrap();
        assert!(matches!(
            allocator.allocate(&Context::new(&function).with_budget(2)),
            Err(AllocError::Budget(_))
        ));
        let log = Log(RefCell::default());
        allocator.allocate(&Context::new(&function).with_sink(&log)).unwrap();
        let decisions = log.0.into_inner();
        assert!(
            matches!(
                decisions[..],
                [Decision::Define { .. }, Decision::Evict { .. }, Decision::Reload { .. }]
            ),
            "{spec}: {decisions:?}"
        );
    }
}

#[test]
fn the_parameters_of_a_computed_goto_cross_in_registers() {
    let targets: Vec<String> = (0..40).map(|arm| format!("c{arm}@unsplittable")).collect();
    let dispatch = format!("jmp a -> {}\n", targets.join(", "));
    let arms =
        (0..40).map(|arm| format!("c{arm}: {} = op a, b, c\n{dispatch}", ["a", "b", "c"][arm % 3]));
    let function =
        parse_one(&format!("a, b, c = op()\n{dispatch}{}", arms.collect::<String>())).unwrap();
    for spec in MAIN {
        assert_eq!(allocate(spec, &function).1.slots, 0, "{spec}");
    }
}

#[test]
fn a_tie_commutes_to_the_input_that_dies() {
    let function =
        parse_one("a, b = op() \n c@tied(1) = add a, b {commutable 1 2} \n op a, c").unwrap();
    let moves = |spec| allocate(spec, &function).1.moves;
    assert_eq!(["chordal-scan", "chordal-scan:commute=off"].map(moves), [0, 1]);
}

#[test]
fn a_tie_commutes_only_where_that_saves_a_move() {
    let commutes = |rest: &str| {
        let text =
            format!("a@r0, b@r1 = op() \n c@tied(1) = add a, b {{commutable 1 2}} \n {rest}");
        allocate("chordal-scan", &parse_one(&text).unwrap()).0.commuted.len()
    };
    assert_eq!(["op c@r1", "op c@r0", "op c", "op c, a, b"].map(commutes), [1, 0, 0, 0]);
}

#[test]
fn an_operand_that_may_be_anywhere_takes_a_slot_and_needs_no_edit() {
    let edits = |text| {
        let (allocation, _) = allocate("chordal-scan", &parse_one(text).unwrap());
        (allocation.edits.len(), allocation.effort.evictions)
    };
    assert_eq!(edits("registers 1 \n a@slot = op() \n op a@any"), (0, 0));
    assert_eq!(edits("registers 1 \n a = op() \n b@any = op() \n op a, b@any"), (0, 1));
}

/// The gate watches Cranelift's functions. These have the features which those lack.
#[test]
fn the_code_for_generated_functions_gets_no_worse() {
    for (spec, recorded) in
        [("chordal-scan", [52003.0, 56027.0, 4457.0]), ("linear-scan", [53272.0, 56981.0, 4402.0])]
    {
        let (mut allocator, mut sums) = (Registry::standard().allocator(spec).unwrap(), [0.0; 3]);
        for function in (0..300).filter_map(conformance::random_case) {
            let cx = Context::new(&function);
            let cost =
                CostModel::new(&cx, Prices::DEFAULT).price(&allocator.allocate(&cx).unwrap());
            let figures = [cost.score, cost.static_cost, cost.slots as f64];
            for (sum, figure) in sums.iter_mut().zip(figures) {
                *sum += figure;
            }
        }
        assert!(
            sums.iter().zip(recorded).all(|(sum, most)| *sum <= 1.001 * most),
            "{spec}: {sums:.0?}"
        );
    }
}

#[test]
fn a_rare_call_in_a_loop_costs_nothing_on_the_usual_path() {
    let text = "registers 6 \n p, n, i = op() \n loop: x = op p, i \n if x -> rare@0.001, next \n rare: call k() \n next: i = i + 1 \n if i < n goto loop \n return i";
    for spec in MAIN {
        let cost = allocate(spec, &parse_one(text).unwrap()).1;
        assert!(cost.spill_score < 0.1, "{spec}: {cost:?}");
    }
}

#[test]
fn a_tie_in_a_loop_commutes_to_the_input_that_the_result_replaces() {
    let text = "sum = op() \n loop: x = op() \n sum@tied(1) = add x, sum {commutable 1 2} \n if 1 goto loop \n op sum";
    for spec in ["chaitin-briggs", "linear-scan"] {
        let (allocation, cost) = allocate(spec, &parse_one(text).unwrap());
        assert_eq!((allocation.commuted.len(), cost.moves), (1, 0), "{spec}");
    }
}

#[test]
fn priority_gives_a_register_to_each_value_in_the_loop_that_uses_it() {
    let text = "registers 2 \n a = op() \n b = op() \n \
                one: t = op a \n if t goto one \n two: t = op b \n if t goto two \n op a \n op b";
    let function = parse_one(text).unwrap();
    let call_weight = CostModel::new(&Context::new(&function), Prices::DEFAULT).call_weight();
    let spills =
        |options| allocate(&format!("priority:clean-up=off{options}"), &function).1.spill_score;
    // Each is stored once and loaded once, outside the loops.
    assert!((spills("") / call_weight - 10.0).abs() < 1e-6, "{}", spills("") / call_weight);
    assert!(spills(":split-loops=off:split-regions=off") / call_weight > 40.0);
}

#[test]
fn priority_splits_around_calls_and_within_a_block() {
    let text = "registers 2 \n a = op() \n call f() \n op a \n op a \n op a";
    let function = parse_one(text).unwrap();
    let ways = ["regions", "calls", "local", "loops"];
    for (kept, loads) in ways.into_iter().zip([1, 1, 1, 3]) {
        let others = ways.iter().filter(|&&it| it != kept).map(|it| format!(":split-{it}=off"));
        let spec = "priority:clean-up=off".to_owned() + &others.collect::<String>();
        assert_eq!(allocate(&spec, &function).1.loads, loads, "{spec}");
    }
}

#[test]
fn pbqp_coalesces_in_its_matrices() {
    let function = parse_one("registers 4 \n a = op() \n b = a \n c = b \n return c@r3").unwrap();
    assert_eq!(["pbqp", "pbqp:coalesce=off"].map(|spec| allocate(spec, &function).1.moves), [0, 1]);
}

#[test]
fn priority_counts_what_a_spilled_parameter_of_a_computed_goto_costs() {
    let jump = "jmp a -> c0@unsplittable, c1@unsplittable, c2@unsplittable";
    let text = format!(
        "registers r0 r1 r2 r3 r4 r5, callee-saved r3 r4 r5 \n a, b, c, d, e = op() \n {jump} \n \
         c0: c = op a, d \n if a -> rare@0.001, on \n rare: call f() \n on: {jump} \n \
         c1: e = op c, b \n {jump} \n c2: d = op a, a \n {jump}"
    );
    // To copy one from slot to slot at each jump would bring this to 10.
    assert!(allocate("priority", &parse_one(&text).unwrap()).1.score < 4.0);
}
