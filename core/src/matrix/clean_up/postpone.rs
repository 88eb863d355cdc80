//! Putting off each load until its value is used, or until a join where some path has the value in
//! a register. A load whose value leaves the register unused is dropped.

use super::Load;
use crate::analysis::{LiveRange, Position};
use crate::ir::{Block, Value};
use crate::machine::Reg;
use crate::matrix::Matrix;

/// Puts off the loads of `value`, and adds to `loads` those that stay on the edges into joins.
pub(super) fn run(matrix: &mut Matrix<'_>, value: Value, loads: &mut Vec<Load>) {
    let (cx, order) = (matrix.cx, matrix.cx.order());
    let Some(definition) = cx.live_ranges().of(value).first().map(|range| range.from) else {
        return;
    };
    let mut rest = LiveRange { value, from: definition, to: Position::END };
    while let Some(&segment) = matrix.segments_within(rest).first() {
        let mut from = segment.from.max(rest.from);
        for &block in &order.blocks()[order.rank(order.block_at(from))..] {
            let piece = LiveRange { value, from, to: segment.to.min(order.end(block)) };
            if from != definition
                && !cx.function().only_splits_edge(block)
                && begins_with_load(matrix, piece, block, segment.reg, loads)
            {
                let first_use = cx.uses().within(piece).first();
                let to = first_use.map_or(piece.to, |it| it.range.from.min(piece.to));
                if from < to {
                    matrix.unassign(LiveRange { to, ..piece });
                }
            }
            from = piece.to;
            if from == segment.to {
                break;
            }
        }
        rest.from = segment.to;
    }
}

/// Whether the value is loaded on every path into `piece`. If on some, those go into `loads`.
#[inline]
fn begins_with_load(
    matrix: &Matrix<'_>,
    piece: LiveRange,
    block: Block,
    reg: Reg,
    loads: &mut Vec<Load>,
) -> bool {
    let edges = matrix.cx.function().edges_in(block);
    if piece.from > matrix.cx.order().start(block) {
        return matrix.reg_before(piece.value, block, piece.from.gap()).is_none();
    }
    let earlier = loads.len();
    loads.extend(edges.iter().filter_map(|&edge| matrix.load_on(edge, piece.value, reg)));
    let is_always = loads.len() - earlier == edges.len();
    if is_always {
        loads.truncate(earlier);
    }
    is_always
}
