//! The coloring engine: the parts that a researcher can replace, and the code that runs them.
//!
//! Colorers and coalescers see only an [interference graph](regcolor_core::graph), so each works
//! on a bare graph and inside a whole allocator alike. The engine verifies what they do against
//! the graph. It never mends a part's mistake.

mod client;
mod colored;
mod coloring;
mod error;
mod fit;
mod hubs;
mod merger;
mod palette;
mod run;
mod simplify;
mod squeeze;
mod step;
mod symmetry;

pub use client::{Client, Provenance, Scope, Ties};
pub use colored::Colored;
pub use coloring::Coloring;
pub use error::EngineError;
pub use merger::{Merger, Neighbor};
pub use palette::Palette;
pub use run::Engine;
pub use simplify::{Interleaved, Simplification, Stacked};
pub use step::{Act, Step};
pub use symmetry::Symmetry;

use regcolor_core::analysis::{Context, LiveRange};
use regcolor_core::block::AllocError;
use regcolor_core::graph::{Node, NodeData};
use regcolor_core::machine::{Reg, RegSet};

/// The old name of [`Neighbor`].
#[doc(hidden)]
#[deprecated(since = "0.2.0", note = "use `Neighbor`")]
pub type Rival = Neighbor;

/// Decides a color for each node, or none.
pub trait Colorer: Send {
    /// Colors the nodes of `palette.graph()`. One that is left without a color is spilled.
    fn color(&mut self, palette: &mut Palette<'_>);

    /// The rules for [`Palette::simplify`], which also hold for a coalescer that simplifies.
    fn simplification(&self) -> Simplification {
        Simplification::default()
    }
}

/// Decides which copies disappear. It may act before, during or after coloring. The allocator
/// calls [`Self::merge`] and [`Self::recolor`] once for each of its [`Scope`]s.
pub trait Coalescer: Send {
    /// Whether [`Self::merge`] is worth calling. Saying no saves a pass over the graph.
    fn merges(&self) -> bool {
        true
    }

    /// Before coloring, merges nodes. It may interleave that with [`Merger::simplify`].
    fn merge(&mut self, _merger: &mut Merger<'_>) {}

    /// During coloring, says which of the `free` colors `node` should take. Merged nodes are one
    /// node here.
    fn bias(&mut self, _coloring: &Coloring<'_>, _node: Node, _free: RegSet) -> Option<Reg> {
        None
    }

    /// After coloring, changes colors. Merged nodes are apart again. The result must be proper.
    fn recolor(&mut self, _coloring: &mut Coloring<'_>) {}
}

/// Decides which nodes are spilled when colors run out. It may act at either of two points.
pub trait SpillHeuristic: Send {
    /// When simplification is blocked, the node with the lowest priority is removed. `degree`
    /// counts its remaining neighbors, and as it falls the priority must not. The default is
    /// Chaitin's (1982): the cost for each neighbor that is relieved.
    fn priority(&self, node: &NodeData, degree: u32) -> f64 {
        node.cost / f64::from(degree.max(1))
    }

    /// After coloring, may give the nodes that found no color those of others.
    fn relieve(&self, _coloring: &mut Coloring<'_>) {}
}

/// Decides, before coloring, where each value leaves and re-enters the registers.
pub trait Spiller: Send {
    /// Fills the empty `residence` for a function in [normal form](regcolor_core::derive).
    ///
    /// The values in registers should never outnumber them, nor at a clobber those that it spares.
    /// A value needs no range at its own operands. Where there are too many or an operand has
    /// none, the instruction is repaired, and the results count that in `repairs`.
    fn spill(&mut self, cx: &Context<'_>, residence: &mut Residence) -> Result<(), AllocError>;

    /// Whether too many values in registers are an error, and a range that begins in the middle of
    /// an instruction too. If not, both are repaired, and each instruction with too many values is
    /// counted in `excess_pressure`, with a warning. The built-in spillers say yes.
    fn must_fit(&self) -> bool {
        false
    }
}

/// When values are in registers, without saying in which.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Residence {
    /// The ranges, in any order. Each lies within one block. It begins at the block's
    /// start, at a definition, or at an instruction's early moment, before which is a reload.
    /// Ranges of one value that overlap count as one. A range takes a register even where its value is dead.
    pub ranges: Vec<LiveRange>,
    /// The callee-saved registers that the spiller did not count on, which the colorer then avoids.
    /// It may be left empty.
    pub unopened: RegSet,
    /// Whether the spiller left the function to another, which the results then count.
    pub is_fallback: bool,
}

impl Residence {
    /// Adds `range`, in a piece for each block that it spans.
    pub fn keep(&mut self, cx: &Context<'_>, mut range: LiveRange) {
        while range.from < range.to {
            let to = range.to.min(cx.order().end(cx.order().block_at(range.from)));
            self.ranges.push(LiveRange { to, ..range });
            range.from = to;
        }
    }

    /// Has `spiller` fill it anew, puts the ranges in order, and checks them. Returns at how many
    /// instructions they do not fit the registers, unless the spiller [must fit](Spiller::must_fit).
    pub fn fill(&mut self, cx: &Context<'_>, spiller: &mut dyn Spiller) -> Result<u64, AllocError> {
        self.ranges.clear();
        (self.unopened, self.is_fallback) = (RegSet::EMPTY, false);
        spiller.spill(cx, self)?;
        self.ranges.sort_by_key(|range| range.from);
        let mut ends = cx.order().blocks().iter().map(|&block| cx.order().end(block)).peekable();
        let strays = |range: &&LiveRange| {
            while ends.next_if(|&end| end <= range.from).is_some() {}
            ends.peek().is_none_or(|&end| range.to > end)
        };
        if let Some(range) = self.ranges.iter().find(strays) {
            let value = cx.function().value_name(range.value);
            let cause = format!("the spiller's range of `{value}` is not within one block");
            return Err(AllocError::Mistake(cause));
        }
        fit::unite_overlaps(cx, &mut self.ranges);
        if spiller.must_fit()
            && let Some(cause) = fit::late_start(cx, &self.ranges)
        {
            return Err(AllocError::Mistake(cause));
        }
        match &fit::excesses(cx, &self.ranges)[..] {
            [first, ..] if spiller.must_fit() => Err(AllocError::Mistake(first.describe(cx))),
            all => Ok(all.len() as u64),
        }
    }
}
