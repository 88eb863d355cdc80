//! Functions: control-flow graphs in flat arrays, with block parameters in place of phis.
//!
//! SSA is the usual case but no demand. A value may be defined more than once, or on only some
//! paths. Critical edges, irreducible loops and unreachable blocks are ordinary input.

mod builder;
mod commute;
mod function;
mod operand;
mod structure;

pub use builder::{EdgeBuilder, FunctionBuilder, InstBuilder};
pub(crate) use commute::move_tie;
pub use function::Function;
pub(crate) use function::HOLE;
pub use operand::{Constraint, Operand};
pub use structure::{Site, StructureError};

use crate::id;

id!(
    /// A variable or an SSA value.
    pub Value(u32)
);
id!(
    /// An instruction. Those of a block are numbered consecutively.
    pub Inst(u32)
);
id!(
    /// A basic block.
    pub Block(u32)
);
id!(
    /// A control-flow edge. Those that leave a block are numbered consecutively.
    pub Edge(u32)
);

impl Value {
    /// In place of an edge's argument: the parameter is undefined along that edge.
    pub const UNDEFINED: Self = Self(u32::MAX);
}

/// How the one result of an instruction can be computed again in place of a reload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remat {
    /// A constant that takes one instruction.
    Cheap,
    /// Any other constant or address.
    Costly,
}
