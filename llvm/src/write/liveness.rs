//! The body's text, with the registers that are live into each block, which later passes rely on.
//!
//! A constant that was computed again wherever it is needed leaves its first definition unused. That
//! is dropped here, as LLVM's own allocators drop it.

use std::fmt::Write;

use regcolor_core::machine::RegSet;
use rustc_hash::FxHashMap;

use super::{Code, Written};
use crate::read::Source;
use crate::syntax::Block;

/// Steps back over `code`, and says whether it is needed.
fn step(live: &mut RegSet, code: &Code) -> bool {
    let is_needed = !code.is_pure || code.writes.intersects(*live);
    if is_needed {
        *live = (*live - code.writes) | code.reads;
    }
    is_needed
}

fn live_out(block: &Written, live_ins: &FxHashMap<u32, RegSet>) -> RegSet {
    block
        .successors
        .iter()
        .filter_map(|it| live_ins.get(&it.0))
        .fold(RegSet::EMPTY, |all, &it| all | it)
}

fn live_ins(blocks: &[Written]) -> FxHashMap<u32, RegSet> {
    let (mut live_ins, mut has_changed) = (FxHashMap::default(), true);
    while std::mem::take(&mut has_changed) {
        for block in blocks.iter().rev() {
            let mut live = live_out(block, &live_ins);
            for code in block.body.iter().chain(&block.terminators).rev() {
                step(&mut live, code);
            }
            has_changed |= live_ins.insert(block.number, live) != Some(live);
        }
    }
    live_ins
}

pub(super) fn body(source: &Source<'_>, blocks: Vec<Written>) -> String {
    let (live_ins, machine, mut out) =
        (live_ins(&blocks), &source.registers.machine, String::new());
    for (index, block) in blocks.iter().enumerate() {
        let mut live = live_out(block, &live_ins);
        let all = block.body.iter().chain(&block.terminators);
        let mut lines: Vec<String> =
            all.rev().filter(|it| step(&mut live, it)).map(|it| it.text.clone()).collect();

        let mut names: Vec<&str> = live.into_iter().map(|reg| machine.reg_name(reg)).collect();
        names.extend(block.other_live_ins.iter().map(String::as_str));
        if index == 0 {
            // What is live here besides the arguments is a value that some path leaves undefined.
            names.clone_from(&source.blocks[Source::entry()].live_ins);
            let undefined =
                live - names.iter().filter_map(|name| source.allocatable(name)).collect();
            lines.extend(
                undefined.into_iter().map(|it| format!("${} = IMPLICIT_DEF", machine.reg_name(it))),
            );
        }
        let successors: Vec<_> =
            block.successors.iter().map(|it| Block::successor_text(it.0, it.1)).collect();
        let names: Vec<String> = names.iter().map(|name| format!("${name}")).collect();
        _ = writeln!(out, "  {}\n    successors: {}", block.label, successors.join(", "));
        _ = writeln!(out, "    liveins: {}", names.join(", "));
        for line in lines.iter().rev() {
            _ = writeln!(out, "    {line}");
        }
    }
    out
}
