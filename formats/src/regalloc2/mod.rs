//! regalloc2 0.15.4: its serialized functions, and its allocators' output.
//!
//! A function is one line of JSON: a `SerializableFunction` with an added `name`. Registers are
//! named as regalloc2 prints them, such as `p3i`, and the callee-saved ones are the non-preferred
//! integer ones. Such a machine cannot swap, so that regalloc2's allocators meet ours as equals.

mod capture;
mod read;

pub use capture::{allocation_record, function_json};
pub(crate) use read::read;

use regalloc2::{PReg, RegClass};

/// The register that regalloc2 prints as `name`.
pub fn parse_register(name: &str) -> Option<PReg> {
    let (number, class) = name.strip_prefix('p')?.split_at_checked(name.len().checked_sub(2)?)?;
    let class = CLASSES[["i", "f", "v"].iter().position(|&letter| letter == class)?];
    Some(PReg::new(number.parse().ok().filter(|&number| number <= PReg::MAX)?, class))
}

/// regalloc2's classes, in the order of their numbers.
pub const CLASSES: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];
