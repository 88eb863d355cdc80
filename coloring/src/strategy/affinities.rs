//! The affinities of one instruction: its copy, its ties and its fixed operands.

use regcolor_core::analysis::{Context, fixed_register};
use regcolor_core::graph::{Affinity, GraphBuilder, Node};
use regcolor_core::ir::{Block, Inst};

/// Adds them to `builder`. `node` gives the node, if any, of an operand by its number in `inst`.
#[inline]
pub(super) fn add(
    builder: &mut GraphBuilder,
    cx: &Context<'_>,
    block: Block,
    inst: Inst,
    node: impl Fn(usize) -> Option<Node>,
) {
    let function = cx.function();
    if function.is_plain(inst) && !function.is_copy(inst) {
        return;
    }
    let operands = function.operands(inst);
    let affinity = |a, b| Affinity::new(a, b, cx.frequency().block(block)).in_block(block);
    let end = |builder: &mut GraphBuilder, index| match fixed_register(function, operands, index) {
        Some(reg) => Some(builder.register_node(reg)),
        None => node(index),
    };
    for (index, operand) in operands.iter().enumerate() {
        let Some(own) = node(index) else { continue };
        let other = operand
            .tie()
            .filter(|_| fixed_register(function, operands, index).is_none())
            .unwrap_or(index);
        if let Some(other) = end(builder, other) {
            builder.affinity(affinity(own, other));
        }
    }
    if function.is_copy(inst)
        && let Some((to, from)) = end(builder, 0).zip(end(builder, 1))
    {
        builder.affinity(affinity(to, from));
    }
}
