//! The register matrix: which value is in which register at each position.
//!
//! A [`Planner`] decides everything before any code is emitted. It [assigns](Matrix::assign)
//! registers to live ranges or to pieces of them, and wherever a value has no register it is in its
//! slot. The matrix refuses an assignment that overlaps another, so it is always consistent.
//! [`Planned`] then runs the shared passes, which add the moves, loads and stores.
//!
//! ```
//! use regcolor_core::analysis::Context;
//! use regcolor_core::matrix::{Interferer, Matrix};
//!
//! let function = regcolor_core::text::parse_one("a = op() \n b = op() \n op a, b")?;
//! let cx = Context::new(&function);
//! let [a, b] = cx.live_ranges().by_start() else { unreachable!() };
//! let r0 = function.machine().find_reg("r0").unwrap();
//!
//! let mut matrix = Matrix::new(&cx);
//! matrix.assign(*a, r0)?;
//! assert_eq!(matrix.interference(*b, r0), [Interferer::Value(*a, r0)]);
//! assert!(matrix.assign(*b, r0).is_err());
//! matrix.unassign(*a);
//! matrix.assign(*b, r0)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assignments;
mod clean_up;
mod emit;
mod error;
mod occupancy;
mod operands;
mod pipeline;
mod reserved;
mod segments;
mod split;
#[cfg(test)]
mod tests;
mod ties;
mod weights;

pub use assignments::{Interferer, Matrix};
pub use pipeline::{Planned, Planner};
