//! Every strategy, colorer, coalescer, spiller and policy builds in another crate, on the public
//! interface alone, so a researcher can start from a copy of any of them.

#[path = "../src/coalesce/mod.rs"]
mod coalesce;
#[path = "../src/color/mod.rs"]
mod color;
#[path = "../src/policies.rs"]
mod policies;
#[path = "../src/spill/mod.rs"]
mod spill;
#[path = "../src/strategy/mod.rs"]
#[allow(dead_code, unreachable_pub, unused_imports, reason = "the crate exports one function")]
mod strategy;

// What the copies name as `crate::`.
use regcolor_coloring::*;

#[test]
fn copies_of_the_parts_allocate_as_the_originals_do() {
    let mut copies = Registry::default();
    for register in [
        strategy::register,
        color::register,
        coalesce::register,
        spill::register,
        policies::register,
    ] {
        register(&mut copies);
    }
    let function = conformance::random_case(7).unwrap();
    let allocate = |registry: &Registry, name| {
        conformance::verify(&mut *registry.allocator(name).unwrap(), &function).unwrap()
    };
    let standard = Registry::standard();
    for name in standard.names(PartKind::Strategy) {
        assert_eq!(allocate(&copies, name), allocate(&standard, name), "{name}");
    }
}
