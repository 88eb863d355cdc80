//! Interpreters whose handlers jump to each other on edges that cannot be split.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use regcolor_coloring::Registry;
use regcolor_coloring::conformance::{self, example};

const SPECS: [&str; 7] = [
    "chordal-scan",
    "chordal-scan:share-slots=off",
    "chordal",
    "chaitin-briggs",
    "linear-scan",
    "priority",
    "pbqp",
];

fn joined(count: usize, joint: &str, each: impl FnMut(usize) -> String) -> String {
    (0..count).map(each).collect::<Vec<_>>().join(joint)
}

/// Twelve variables in four registers. Each handler changes one.
fn interpreter(handlers: usize) -> String {
    let jump = format!(
        "branch -> {}, out@unsplittable",
        joined(handlers, ", ", |it| format!("h{it}@unsplittable"))
    );
    let start = joined(12, "\n", |it| format!("v{it} = op()"));
    let body = joined(handlers, "\n", |it| format!("h{it}: v{0} = op(v{0}) \n {jump}", it % 12));
    let end = joined(12, "\n", |it| format!("op v{it}"));
    format!("registers 4 \n {start} \n {jump} \n {body} \n out: {end}")
}

#[test]
fn a_handler_leaves_the_spilled_variables_of_the_others_alone() {
    for spec in ["chordal-scan", "chaitin-briggs"] {
        let [few, many] = [12, 36].map(|handlers| example(spec, &interpreter(handlers)));
        assert!(many.slots <= 13, "{spec}: {many:?}");
        let more = many.loads + many.stores - few.loads - few.stores;
        assert!(more <= 24 * 4, "{spec}: {few:?} against {many:?}");
    }
}

#[test]
fn a_parameters_old_value_outlives_the_passing_of_its_new_one() {
    let text = "registers 2
        a = op() \n b = op() \n c = op() \n d = op()
        goto loop(a, b, c, d)@unsplittable
    loop(p, q, r, s):
        w = op(p) \n x = op(q) \n y = op(r) \n z = op(s)
        branch -> loop(w, x, y, z)@unsplittable, out
    out:
        op p \n op q \n op r \n op s";
    for spec in SPECS {
        assert!(example(spec, text).slots >= 6, "{spec}");
    }
}

/// Some jumps lack targets, some edges can be split, and variables start alike, are copied and die.
fn random_interpreter(rng: &mut Pcg64) -> String {
    let (values, handlers) = (rng.random_range(2..9), rng.random_range(2..6));
    let [lacks, splits] = [(); 2].map(|()| *[0.0, 0.0, 0.2].choose(rng).unwrap());
    let jump = |rng: &mut Pcg64| {
        let targets = joined(handlers, "", |it| match () {
            () if rng.random_bool(lacks) => String::new(),
            () if rng.random_bool(splits) => format!("h{it}, "),
            () => format!("h{it}@unsplittable, "),
        });
        let place = ["", "@any", "@r0"].choose(rng).unwrap();
        format!("branch v{}{place} -> {targets} out@unsplittable", rng.random_range(0..values))
    };
    let statement = |rng: &mut Pcg64, a: usize, known: usize| {
        let b = rng.random_range(0..known.max(1));
        match rng.random_range(0..if known == 0 { 2 } else { 6 }) {
            0 => format!("v{a} = op()"),
            1 => format!("v{a} = 7"),
            2 | 3 => format!("v{a} = v{b}"),
            4 => format!("v{a} = op(v{b})"),
            _ => format!("v{a} = call f(v{b})"),
        }
    };
    let start = joined(values, "\n", |it| statement(rng, it, it)) + "\n" + &jump(rng);
    let body = joined(handlers, "\n", |it| {
        let code = joined(rng.random_range(0..4), "\n", |_| {
            let result = rng.random_range(0..values);
            statement(rng, result, values)
        });
        format!("h{it}: \n {code} \n {}", jump(rng))
    });
    let end = joined(rng.random_range(1..=values), "\n", |it| format!("op v{it}"));
    format!("registers {} \n {start} \n {body} \n out: \n {end}", rng.random_range(2..6))
}

#[test]
fn random_interpreters_are_allocated_correctly() {
    let mut allocators = SPECS.map(|spec| Registry::standard().allocator(spec).unwrap());
    for seed in 0..500 {
        let text = random_interpreter(&mut Pcg64::seed_from_u64(seed));
        let function = regcolor_core::text::parse_one(&text).unwrap();
        for (spec, allocator) in SPECS.iter().zip(&mut allocators) {
            let result = conformance::verify(&mut **allocator, &function);
            assert_eq!(result.err().map(|it| it.to_string()), None, "{spec} on\n{text}");
        }
    }
}
