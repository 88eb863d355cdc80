//! The checker: is this a correct allocation of that function?
//!
//! It sees only the function, its machine and the allocation, and shares no analysis with any
//! strategy. First every operand and edit must be legal where it stands. Then, on every path,
//! each use must find its value. [`interpret`] is an independent second opinion.

mod error;
mod flow;
mod interpreter;
mod legality;
mod needs;
#[cfg(all(test, feature = "toml"))]
mod tests;

pub use error::{CheckError, Culprit, Fault};
pub use interpreter::{Divergence, interpret};

use crate::allocation::{Allocation, Location};
use crate::ir::{Function, Operand};

/// The most slots that an allocation may declare.
pub const MAX_SLOTS: u32 = 1 << 22;

/// Accepts `allocation` only if it meets every constraint of `function`, and every use reads the
/// value that it names on every path from a definition of that value.
pub fn check(function: &Function, allocation: &Allocation) -> Result<(), CheckError> {
    legality::check(function, allocation)?;
    flow::check(function, allocation)
}

/// Where the whole value of `operand` is, given where the part that it names is.
fn whole(function: &Function, operand: Operand, location: Location) -> Option<Location> {
    let Location::Reg(named) = location else {
        return operand.part().is_none().then_some(location);
    };
    let machine = function.machine();
    let kind = machine.kind(function.class(operand.value));
    if operand.part().is_none() {
        return kind.contains(named).then_some(location);
    }
    kind.into_iter()
        .find(|&reg| machine.part(reg, operand.part()) == Some(named))
        .map(Location::Reg)
}

/// How many slots a store from `location`, or a load into it, covers.
fn width(function: &Function, location: Location) -> Option<u32> {
    let machine = function.machine();
    Some(machine.slots(machine.class_of(location.reg()?)?))
}
