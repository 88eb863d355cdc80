//! A loop becomes its body and an exit block, with a test before it and one at its end, as xDSL
//! lowers it.

use regcolor_core::ir;

use super::{Flattener, Values};
use crate::mlir::ops::Role;
use crate::mlir::shapes::{Loop, While};
use crate::mlir::tree::{Block, OpData, Value};

impl<'t> Flattener<'t> {
    pub(super) fn counted_loop(&mut self, op: &'t OpData, shape: &Loop<'_>) {
        let (body, exit) =
            (self.block_after(0), self.block_after(1 + self.inner_blocks(shape.body)));
        let is_in_place = op.rule.role == Role::ForInPlace;
        let [stop, step, induction] =
            [shape.stop, shape.step, shape.induction].map(|it| self.value(it?));
        let (start, mut inits) = (self.value(shape.start), self.all(shape.inits));
        let first = shape.induction.and_then(|induction| self.fresh(induction));
        if is_in_place && self.audited.is_none() {
            self.in_place("enter", first, start, None);
            for (init, &arg) in inits.iter_mut().zip(shape.args) {
                let carried = self.fresh(arg);
                self.in_place("enter", carried, std::mem::replace(init, carried), None);
            }
        } else {
            self.copy(first, start);
        }
        let params = &self.tree.blocks[shape.body].args;
        let targets =
            [(body, &params[..], shape.induction.is_some()), (exit, &op.results[..], is_in_place)];
        let entered = if op.rule.role == Role::Repeat { &targets[..1] } else { &targets[..] };
        self.test([first.or(start), stop], first, &inits, entered);

        self.nested(shape.body);
        self.at = op.span.clone();
        let (next, yields) =
            (shape.induction.and_then(|it| self.fresh(it)), self.all(shape.yields));
        if is_in_place {
            self.in_place("step", next, induction, step);
        } else if shape.induction.is_some() {
            self.inst("step", &[next], &[induction, step], false);
        }
        self.test([next, stop], next, &yields, &targets);
        self.begin(&op.results);
    }

    /// Ends the block with a branch to `targets`: a block, its parameters, and whether `count`
    /// is the first of them.
    fn test(
        &mut self,
        compared: [Option<ir::Value>; 2],
        count: Option<ir::Value>,
        carried: &[Option<ir::Value>],
        targets: &[(ir::Block, &[Value], bool)],
    ) {
        let edge = |&(target, params, has_count): &(ir::Block, &[Value], bool)| {
            let given: Values =
                has_count.then_some(count).into_iter().chain(carried.iter().copied()).collect();
            (target, self.args(&given, params))
        };
        let edges: Vec<_> = targets.iter().map(edge).collect();
        self.inst("test", &[], &compared, false);
        for (target, args) in edges.iter() {
            self.builder.edge(*target, args);
        }
    }

    pub(super) fn while_loop(&mut self, op: &'t OpData, shape: &While<'_>) {
        let (tree, [above, below]) =
            (self.tree, [shape.before, shape.after].map(|it| self.inner_blocks(it)));
        let [before, after, exit] =
            [0, 1 + above, 2 + above + below].map(|it| self.block_after(it));
        let head = [(before, &tree.blocks[shape.before].args[..], false)];
        let inits = self.all(&op.operands);
        self.test([None; 2], None, &inits, &head);
        self.nested(shape.before);
        let (condition, passed) = (self.value(shape.condition), self.all(shape.passed));
        let targets =
            [(after, &tree.blocks[shape.after].args[..], false), (exit, &op.results[..], false)];
        self.test([condition, None], None, &passed, &targets);
        self.nested(shape.after);
        let yields = self.all(shape.yields);
        self.test([None; 2], None, &yields, &head);
        self.at = op.span.clone();
        self.begin(&op.results);
    }

    /// A loop's block, but for its last operation, where it leaves off.
    fn nested(&mut self, block: Block) {
        let tree = self.tree;
        self.at = tree.blocks[block].label.clone();
        self.begin(&tree.blocks[block].args);
        let mut ops = tree.ops_of(block);
        let last = ops.next_back();
        for op in ops {
            self.operation(op);
        }
        if let Some(op) = &last {
            self.at = op.span.clone();
        }
    }
}
