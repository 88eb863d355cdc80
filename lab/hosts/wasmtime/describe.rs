//! A function of Cranelift's, as a line of a bundle.

use regalloc2::serialize::SerializableFunction;
use regalloc2::{Block, Function, Inst, InstRange, MachineEnv, Operand, PRegSet, RegClass, VReg};

/// The function and its machine, as a JSON object.
pub fn to_json(function: &dyn Function, env: &MachineEnv) -> String {
    let serializable = SerializableFunction::new(&Described(function), env.clone());
    serde_json::to_string(&serializable).expect("a function is plain data")
}

/// The same function, as a sized type that answers every question.
pub struct Described<'a>(pub &'a dyn Function);

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> $result {
            self.0.$name($($argument),*)
        }
    )*};
}

impl Function for Described<'_> {
    /// Cranelift keeps vectors in the class of floats, and panics if asked about the third class.
    fn spillslot_size(&self, class: RegClass) -> usize {
        self.0.spillslot_size(if class == RegClass::Vector { RegClass::Float } else { class })
    }

    forward! {
        num_insts() -> usize;
        num_blocks() -> usize;
        num_vregs() -> usize;
        entry_block() -> Block;
        block_insns(block: Block) -> InstRange;
        block_succs(block: Block) -> &[Block];
        block_preds(block: Block) -> &[Block];
        block_params(block: Block) -> &[VReg];
        is_block_cold(block: Block) -> bool;
        is_ret(inst: Inst) -> bool;
        is_branch(inst: Inst) -> bool;
        branch_blockparams(block: Block, inst: Inst, successor: usize) -> &[VReg];
        inst_operands(inst: Inst) -> &[Operand];
        inst_clobbers(inst: Inst) -> PRegSet;
        debug_value_labels() -> &[(VReg, Inst, Inst, u32)];
        multi_spillslot_named_by_last_slot() -> bool;
        allow_multiple_vreg_defs() -> bool;
    }
}
