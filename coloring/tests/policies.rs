//! Eviction policies and priorities: what they see, and that no answer can do harm.

use std::sync::{Arc, Mutex};

use regcolor_coloring::policy::{Decision, EvictionPolicy, Features, Priority, Stage};
use regcolor_coloring::{PartKind, Registry, conformance};
use regcolor_core::analysis::Context;
use regcolor_core::block::AllocError;
use regcolor_core::text::parse_one;

const TAKERS: [&str; 3] = ["priority", "chordal-scan", "linear-scan"];
const PRESSED: &str = "registers 2 \n far = op() \n near = op() \n x = op() \n op x \n op near \n \
                       call f() \n loop: op far \n if 1 goto loop";

struct Rule<F>(F);

impl<F: FnMut(&Decision<'_>) -> usize + Send> EvictionPolicy for Rule<F> {
    fn choose(&mut self, decision: &Decision<'_>) -> Result<usize, AllocError> {
        Ok(self.0(decision))
    }
}

fn with(rule: impl Fn(&Decision<'_>) -> usize + Clone + Send + Sync + 'static) -> Registry {
    let mut registry = Registry::standard();
    registry.add_eviction("mine", "", move |_| Ok(Rule(rule.clone())));
    registry
}

#[track_caller]
fn assert_conforms(registry: &Registry, spec: &str) {
    assert_eq!(conformance::run(registry, spec, 0..100).unwrap().first(), None, "{spec}");
}

#[test]
fn a_policy_that_takes_the_default_changes_nothing() {
    let registry = with(|decision| decision.default);
    for strategy in TAKERS {
        let specs = [strategy.to_owned(), format!("{strategy}:eviction=mine")];
        let mut allocators = specs.map(|spec| registry.allocator(&spec).unwrap());
        for function in (0..100).filter_map(conformance::random_case) {
            let [own, asked] =
                allocators.each_mut().map(|it| it.allocate(&Context::new(&function)));
            assert_eq!(own, asked, "{strategy}");
        }
    }
}

#[test]
fn every_policy_conforms_and_so_do_the_worst() {
    let worst: [fn(&Decision<'_>) -> usize; 3] = [
        |_| 0,
        |decision| decision.candidates.len() - 1,
        |decision| decision.lowest(|it| -f64::from(it.weight)),
    ];
    for strategy in TAKERS {
        for name in Registry::standard().names(PartKind::Eviction) {
            assert_conforms(&Registry::standard(), &format!("{strategy}:eviction={name}"));
        }
        for rule in worst {
            assert_conforms(&with(rule), &format!("{strategy}:eviction=mine"));
        }
    }
}

#[test]
fn any_priority_conforms_and_sets_the_order() {
    struct Odd(usize);
    impl Priority for Odd {
        fn priority(&mut self, _: &Features) -> f64 {
            self.0 += 1;
            [f64::NAN, f64::INFINITY, -1.0, 1e300, 0.0][self.0 % 5]
        }
    }
    let mut registry = Registry::standard();
    registry.add_priority("odd", "", |_| Ok(Odd(0)));
    assert_conforms(&registry, "priority:priority=odd");

    // The range that is allocated first gets r0.
    let function =
        parse_one("long = op() \n busy = op() \n op busy \n op busy \n op long").unwrap();
    let first = |spec| {
        let allocation = conformance::verify(&mut *registry.allocator(spec).unwrap(), &function);
        let listing = regcolor_core::text::listing(&function, &allocation.unwrap());
        listing.lines().filter(|line| line.contains('=')).position(|line| line.contains("r0"))
    };
    assert_eq!(["priority", "priority:priority=weight"].map(first), [Some(0), Some(1)]);
}

#[test]
fn an_index_past_the_candidates_fails_that_function_alone() {
    let registry = with(|decision| decision.candidates.len());
    let pressed = "registers 2 \n a = op() \n b = op() \n c = op() \n op c \n op b \n op a";
    let [pressed, easy] = [pressed, "a = op() \n op a"].map(|text| parse_one(text).unwrap());
    for strategy in TAKERS {
        let mut allocator = registry.allocator(&format!("{strategy}:eviction=mine")).unwrap();
        for _ in 0..2 {
            let error = allocator.allocate(&Context::new(&pressed)).unwrap_err();
            assert!(
                matches!(&error, AllocError::Mistake(it) if it.contains("at step 0")),
                "{error}"
            );
            conformance::verify(&mut *allocator, &easy).unwrap();
        }
    }
}

#[test]
fn the_features_describe_the_candidates() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let registry = with(move |decision| {
        log.lock().unwrap().extend(decision.candidates.first_chunk::<2>().copied());
        decision.default
    });
    let function = parse_one(PRESSED).unwrap();
    conformance::verify(&mut *registry.allocator("chordal-scan:eviction=mine").unwrap(), &function)
        .unwrap();
    let [far, near] = seen.lock().unwrap()[0];
    // A store, and a load in each of ten iterations.
    assert!((far.weight - 41.0).abs() < 1e-3 && (far.frequency - 10.0).abs() < 1e-3, "{far:?}");
    assert_eq!((far.loop_depth, far.uses, far.crosses_call), (1, 2, true));
    assert!(far.next_use > near.next_use && far.length > near.length);
    assert_eq!((near.weight, near.loop_depth, near.length, near.crosses_call), (5.0, 0, 4, false));
    assert_eq!((near.stage, near.ranges, near.rematerializable), (Stage::Whole, 1, false));
}

#[test]
fn a_next_use_is_counted_from_the_decision() {
    for strategy in TAKERS {
        let distances = |before: &str| {
            let seen = Arc::new(Mutex::new(Vec::new()));
            let log = seen.clone();
            let registry = with(move |decision| {
                log.lock().unwrap().extend(decision.candidates.iter().map(|it| it.next_use));
                decision.default
            });
            let text = "a = op() \n b = op() \n c = op() \n op c \n op b \n op a";
            let function = parse_one(&format!("registers 2 \n {before} {text}")).unwrap();
            let mut allocator = registry.allocator(&format!("{strategy}:eviction=mine")).unwrap();
            conformance::verify(&mut *allocator, &function).unwrap();
            seen.lock().unwrap()[..2].to_vec()
        };
        assert_eq!(distances(""), [3, 2], "{strategy}");
        assert_eq!(distances("op \n call f() \n op \n"), [3, 2], "{strategy}");
    }
}
