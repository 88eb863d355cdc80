//! The rules that a function's blocks must keep before anything is looked up by their numbers.

use regalloc2::{Block, Function};

/// Accepts `function` if its blocks cover its instructions in order, each ends in its only
/// terminator, and each successor exists.
pub(crate) fn check(function: &(impl Function + ?Sized)) -> Result<(), String> {
    let (mut next, count) = (0, function.num_insts());
    for block in 0..function.num_blocks() {
        let insts = function.block_insns(Block::new(block));
        if insts.len() == 0 || insts.first().index() != next || insts.len() > count - next {
            return Err(format!(
                "block {block} must begin at instruction {next}, and hold some of the {count}"
            ));
        }
        next += insts.len();

        let successors = function.block_succs(Block::new(block));
        let ends_block = |inst| function.is_ret(inst) || function.is_branch(inst);
        if !insts.iter().all(|inst| ends_block(inst) == (inst == insts.last()))
            || (function.is_ret(insts.last()) && !successors.is_empty())
        {
            return Err(format!(
                "block {block} must end in its only `Branch`, or in a `Ret` with no successor"
            ));
        }
        if let Some(missing) = successors.iter().find(|to| to.0 as usize >= function.num_blocks()) {
            return Err(format!("block {block}: there is no block {}", missing.0));
        }
    }
    if next < count {
        return Err(format!("instruction {next} is in no block"));
    }
    Ok(())
}
