//! A way in for compilers that use regalloc2: writing their functions and allocations.
//!
//! `examples/capture.rs` of the `regcolor` package shows both functions in use.

use regalloc2::{
    Allocation, Block, Edit, Function, Inst, InstPosition, MachineEnv, Output, PRegSet, RegClass,
};
use serde_json::{Value, json};

use super::CLASSES;
use crate::allocation::{AllocationRecord, At, EditRecord, FORMAT, Op};

/// `function` as one line of a bundle, without a line end.
///
/// Unlike regalloc2's own serializer, this does not ask for the spill size of a class that has no
/// register, at which Cranelift panics.
pub fn function_json(name: &str, function: &(impl Function + ?Sized), env: &MachineEnv) -> String {
    let inst = |inst| {
        let op = if function.is_ret(inst) {
            "Ret"
        } else if function.is_branch(inst) {
            "Branch"
        } else {
            "Op"
        };
        json!({ "op": op, "operands": function.inst_operands(inst), "clobbers": function.inst_clobbers(inst) })
    };
    let per_block = |entry: &dyn Fn(Block) -> Value| {
        (0..function.num_blocks()).map(Block::new).map(entry).collect::<Value>()
    };
    let args = |block| {
        let successors = 0..function.block_succs(block).len();
        successors
            .map(|index| {
                json!(function.branch_blockparams(block, function.block_insns(block).last(), index))
            })
            .collect()
    };
    let slots = |class: RegClass| {
        let sets = [&env.preferred_regs_by_class, &env.non_preferred_regs_by_class];
        if sets.iter().all(|sets| sets[class as usize] == PRegSet::empty()) {
            1
        } else {
            function.spillslot_size(class)
        }
    };
    let line = json!({
        "name": name,
        "machine_env": env,
        "entry_block": function.entry_block(),
        "insts": (0..function.num_insts()).map(Inst::new).map(inst).collect::<Value>(),
        "blocks": per_block(&|block| json!(function.block_insns(block))),
        "block_preds": per_block(&|block| json!(function.block_preds(block))),
        "block_succs": per_block(&|block| json!(function.block_succs(block))),
        "block_params_in": per_block(&|block| json!(function.block_params(block))),
        "block_params_out": per_block(&args),
        "cold_blocks": per_block(&|block| json!(function.is_block_cold(block))),
        "num_vregs": function.num_vregs(),
        "debug_value_labels": [],
        "spillslot_size": CLASSES.map(slots),
        "multi_spillslot_named_by_last_slot": function.multi_spillslot_named_by_last_slot(),
        "allow_multiple_vreg_defs": function.allow_multiple_vreg_defs(),
    });
    line.to_string()
}

/// What an allocator made of `function`, as a line of an allocation file. Set its `alloc_ns` to
/// record the time.
pub fn allocation_record(
    name: &str,
    function: &(impl Function + ?Sized),
    output: &Output,
) -> AllocationRecord {
    // The file names a wide value by its first slot.
    let location = |place: Allocation, class: Option<RegClass>| match (place.as_stack(), class) {
        (Some(slot), Some(class)) if function.multi_spillslot_named_by_last_slot() => {
            format!("slot{}", (slot.index() + 1).saturating_sub(function.spillslot_size(class)))
        }
        (Some(slot), _) => format!("slot{}", slot.index()),
        (None, _) => place.to_string(),
    };
    let operands = |inst| {
        let placed = function.inst_operands(inst).iter().zip(output.inst_allocs(inst));
        placed.map(|(operand, &place)| location(place, Some(operand.class()))).collect()
    };
    let edits = output.edits.iter().map(|&(point, Edit::Move { from, to })| {
        let (inst, class) =
            (point.inst().index() as u32, from.as_reg().or(to.as_reg()).map(|reg| reg.class()));
        let at = if point.pos() == InstPosition::Before {
            At::Before { inst }
        } else {
            At::After { inst }
        };
        EditRecord { at, op: Op::Move { from: location(from, class), to: location(to, class) } }
    });
    AllocationRecord {
        format: FORMAT.into(),
        function: Some(name.into()),
        slots: output.num_spillslots as u32,
        operands: (0..function.num_insts()).map(Inst::new).map(operands).collect(),
        edits: edits.collect(),
        ..AllocationRecord::default()
    }
}
