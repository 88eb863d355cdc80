//! A new coalescer with an option: it merges two nodes if together they have few neighbors.
//!
//! ```sh
//! cargo run --release --example coalescer -- compare -s graph:coalescer=small:limit=20,graph
//! ```

use regcolor::Registry;
use regcolor::coloring::engine::{Coalescer, Merger};
use regcolor::coloring::{OptionKind, OptionSpec};

struct Small {
    limit: f64,
}

impl Coalescer for Small {
    fn merge(&mut self, merger: &mut Merger<'_>) {
        for copy in merger.copies() {
            let Some([a, b]) = merger.open(&copy) else { continue };
            let degree = f64::from(merger.degree(a) + merger.degree(b));
            if degree <= self.limit && !merger.is_split(&copy) && !merger.could_spill(&copy) {
                merger.merge(a, b, format_args!("their degrees sum to {degree}"));
            }
        }
    }
}

pub(crate) fn registry() -> Registry {
    let mut registry = regcolor::registry();
    registry
        .add_coalescer("small", "merge nodes that have few neighbors", |settings| {
            Ok(Small { limit: settings.get_number("limit")? })
        })
        .option(OptionSpec::new("limit", OptionKind::Number, "30", "the highest sum of degrees"));
    registry
}

fn main() -> std::process::ExitCode {
    regcolor::main(registry())
}

#[test]
fn it_conforms() {
    for spec in ["graph:coalescer=small", "chordal:coalescer=small:limit=8"] {
        assert_eq!(regcolor::coloring::conformance::run(&registry(), spec, 0..100), Ok(Vec::new()));
    }
}
