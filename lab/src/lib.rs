//! Experiments with register allocators: sweeps over inputs, strategies and register counts, the
//! peers to compare with, and the results.
//!
//! ```
//! use regcolor_formats::Input;
//! use regcolor_lab::{Sweep, registry};
//!
//! let input = Input::from_bytes("sum.ir", b"c = a + b\nreturn c".as_slice());
//! let results = Sweep::new(["chordal", "ion"]).run(&registry(), &[input], &())?;
//! assert!(results.rows.iter().all(|row| row.verified == 1));
//! # Ok::<(), regcolor_lab::SweepError>(())
//! ```

mod answer;
mod bound;
mod cap;
mod count;
mod exec;
mod experiment;
mod external;
pub mod fuzz;
pub mod gate;
pub mod graphs;
pub mod hosts;
pub mod llvm;
mod merge;
mod peers;
mod prepare;
mod race;
pub mod reproduce;
pub mod results;
mod sweep;
mod trial;
pub mod wasmtime;

pub use answer::{Sides, Verdict, judge_coloring, judge_edges, judge_live_sets};
pub use count::CountError;
pub use exec::Episodes;
pub use experiment::{Experiment, RunExperiment};
pub use external::Audit;
pub use merge::{MergeError, merge};
pub use prepare::{Prepared, Setting, load_machine};
pub use race::Timing;
pub use sweep::{Observer, Shard, Sweep, SweepError};
pub use trial::{Contestant, Problem, Trial};

use regcolor_coloring::Registry;

/// The strategies that are compared where none is named.
pub const DEFAULT_STRATEGIES: [&str; 6] =
    ["chordal", "chaitin-briggs", "linear-scan", "chordal-scan", "ion", "fastalloc"];

/// The strategies that are regalloc2's allocators, with its default first.
pub const PEERS: [&str; 2] = ["ion", "fastalloc"];

/// Our strategies and parts with `textbook`, the peers `ion` and `fastalloc`, and the parts called `exec`.
pub fn registry() -> Registry {
    let mut registry = Registry::standard();
    regcolor_coloring::textbook::register(&mut registry);
    peers::register(&mut registry);
    exec::register(&mut registry);
    registry
}
