//! Splitting live ranges: around the instructions that take a register, and around loops.

use super::Matrix;
use crate::analysis::{LiveRange, Position};
use crate::block::AllocError;
use crate::ir::Block;
use crate::machine::{Reg, RegSet};

impl Matrix<'_> {
    /// Assigns `reg` over `range`, except across the instructions that take it, such as calls. The
    /// value is stored in front of each of those and loaded after it.
    pub fn assign_around_clobbers(
        &mut self,
        mut range: LiveRange,
        reg: Reg,
    ) -> Result<(), AllocError> {
        while range.from < range.to {
            let taken = self.first_fixed(range, RegSet::of(reg)).map(|found| found.0);
            let to = taken.unwrap_or(range.to);
            if range.from < to {
                self.assign(LiveRange { to, ..range }, reg)?;
            }
            range.from = to.skip(1);
        }
        Ok(())
    }

    /// The best place after `since` for spill code that must run before `block`: the start of the
    /// outermost loop that holds `block` and begins after `since`, if there is one.
    pub fn before_loops(&self, since: Position, block: Block) -> Option<Position> {
        let (order, loops) = (self.cx.order(), self.cx.loops());
        let around = std::iter::successors(loops.innermost(block), |&this| loops.parent(this));
        around.map(|this| order.start(loops.header(this))).take_while(|&start| start > since).last()
    }
}
