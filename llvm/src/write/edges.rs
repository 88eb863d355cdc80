//! Edits on edges. They go into the source or the target where only that edge passes them, and
//! otherwise into a block of their own.

use regcolor_core::allocation::Point;
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::Block;

use super::{Code, Writer, Written};
use crate::read::{Route, Source};
use crate::syntax::{Inst, block_number};

impl Writer<'_, '_> {
    /// All blocks, in the order of the text.
    pub(super) fn lay_out(&mut self, mut blocks: IdVec<Block, Written>) -> Vec<Written> {
        let function = self.mir.function();
        let mut next_number =
            blocks.iter().map(|block| block.number).max().unwrap_or(0).wrapping_add(1);
        let (mut following, mut at_end) = (IdVec::filled(None, blocks.len()), Vec::new());
        for edge in function.edges() {
            let (source, target) = (function.source(edge), function.target(edge));
            let code = self.edits_at(Point::Edge(edge));
            let only_jumps = function.edges_out(source).len() == 1
                && blocks[source].terminators.iter().all(|it| (it.reads | it.writes).is_empty());
            if code.is_empty() || only_jumps {
                blocks[source].body.extend(code);
                continue;
            }
            if function.edges_in(target).len() == 1 && target != Source::entry() {
                blocks[target].body.splice(..0, code);
                continue;
            }

            let (old, new, position) =
                (blocks[target].number, next_number, function.successor_number(edge));
            next_number = next_number.wrapping_add(1);
            blocks[source].successors[position].0 = new;
            for it in blocks[source].terminators.iter_mut() {
                retarget(&mut it.text, old, new);
            }
            if let Route::Table(index) = self.mir.flow.edges[source][position].route {
                for it in self.jump_tables[index].iter_mut().filter(|it| **it == old) {
                    *it = new;
                }
            }
            let jump = self.source.description.isa.jump.replace("{block}", &format!("%bb.{old}"));
            // A block inside a call sequence says how large that call's frame is.
            let mut attributes = blocks[target].label.split(['(', ')', ',']).map(str::trim);
            let frame = attributes.find(|it| it.starts_with("call-frame-size "));
            let split = Written {
                label: format!("bb.{new}{}:", frame.map_or(String::new(), |it| format!(" ({it})"))),
                number: new,
                successors: vec![(old, Some(1.0))],
                other_live_ins: blocks[target].other_live_ins.clone(),
                body: code,
                terminators: vec![Code { text: jump, ..Code::default() }],
            };
            if target.index() == source.index() + 1 && self.source.falls_through(source) {
                following[source] = Some(split);
            } else {
                at_end.push(split);
            }
        }
        let pairs = blocks.iter_mut().zip(following.iter_mut());
        pairs
            .flat_map(|(block, split)| [Some(std::mem::take(block)), split.take()])
            .flatten()
            .chain(at_end)
            .collect()
    }
}

fn retarget(text: &mut String, old: u32, new: u32) {
    let Some(branch) = Inst::parse(text) else { return };
    let operand = |it: &crate::syntax::Operand<'_>| {
        if block_number(it.text) == Some(old) { format!("%bb.{new}") } else { it.text.into() }
    };
    *text = branch.with(&branch.operands.iter().map(operand).collect::<Vec<_>>());
}
