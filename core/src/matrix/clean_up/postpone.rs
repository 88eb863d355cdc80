//! Putting off each load until its value is used, or until a join where some path has the value in
//! a register. A load whose value leaves the register unused is dropped.

use super::Load;
use crate::analysis::{LiveRange, Position};
use crate::ir::{Block, Value};
use crate::machine::Reg;
use crate::matrix::Matrix;

#[derive(Debug, Default)]
pub(super) struct Postponer {
    /// For each block in order: the positions that span the terminators of all its predecessors. A
    /// value that has one register over those and into the block is loaded on none of its edges.
    sources: Vec<(Position, Position)>,
}

impl Postponer {
    pub(super) fn reset(&mut self, matrix: &Matrix<'_>) {
        let (function, order) = (matrix.cx.function(), matrix.cx.order());
        self.sources.clear();
        for &block in order.blocks() {
            let (mut from, mut to) = (Position::END, Position::default());
            for &edge in
                function.edges_in(block).iter().filter(|_| !function.only_splits_edge(block))
            {
                let last = order.end(matrix.cx.function().real_source(edge)).previous();
                (from, to) = (from.min(last.late()), to.max(last));
            }
            self.sources.push((from, to));
        }
    }

    /// Puts off the loads of `value`, and adds to `loads` those that stay on the edges into joins.
    pub(super) fn run(&self, matrix: &mut Matrix<'_>, value: Value, loads: &mut Vec<Load>) {
        let (cx, order) = (matrix.cx, matrix.cx.order());
        let Some(&LiveRange { from: definition, .. }) = cx.live_ranges().of(value).first() else {
            return;
        };
        let mut seen = definition;
        while let Some(segment) = matrix.next_segment(value, seen) {
            // The value is in this segment's register from `held` on, and `from` has yet to be seen.
            let (mut held, mut from) = (segment.from, segment.from);
            let first = order.rank(order.block_at(from));
            for (&block, sources) in order.blocks()[first..].iter().zip(&self.sources[first..]) {
                let piece = LiveRange { value, from, to: segment.to.min(order.end(block)) };
                let is_carried = from > held && held <= sources.0 && sources.1 <= segment.to;
                if !is_carried
                    && from != definition
                    && !cx.function().only_splits_edge(block)
                    && can_wait(matrix, piece, block, segment.reg, loads)
                {
                    let first_use = cx.uses().within(piece).first();
                    let to = first_use.map_or(piece.to, |it| it.range.from.min(piece.to));
                    if from < to {
                        matrix.unassign(LiveRange { to, ..piece });
                        held = to;
                    }
                }
                from = piece.to;
                if from == segment.to {
                    break;
                }
            }
            seen = segment.to;
        }
    }
}

/// Whether `piece` begins with a load that can wait for its first use. If not, any loads on the
/// edges into it go into `loads`.
fn can_wait(
    matrix: &Matrix<'_>,
    piece: LiveRange,
    block: Block,
    reg: Reg,
    loads: &mut Vec<Load>,
) -> bool {
    let (cx, edges) = (matrix.cx, matrix.cx.function().edges_in(block));
    if piece.from > cx.order().start(block) {
        return matrix.reg_before(piece.value, block, piece.from.gap()).is_none();
    }
    let earlier = loads.len();
    loads.extend(edges.iter().filter_map(|&edge| matrix.load_on(edge, piece.value, reg)));
    let is_idle = || {
        let leaves = piece.to < cx.order().end(block)
            && matrix.reg_at(piece.value, piece.to.late()).is_none();
        leaves && cx.uses().within(piece).is_empty()
    };
    let waits = match loads.len() - earlier {
        0 => false,
        count => count == edges.len() || is_idle(),
    };
    if waits {
        loads.truncate(earlier);
    }
    waits
}
