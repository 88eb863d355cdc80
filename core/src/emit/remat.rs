//! Rematerialization (Chaitin, 1982; Briggs, Cooper and Torczon, 1992): a constant that has left
//! the registers is computed again where it would be loaded, and is then never stored.

use super::record::{Place, Record};
use crate::index::IdVec;
use crate::ir::{Function, Inst, Remat, Value};

/// For each value of a function in normal form, the instruction that can compute it again.
/// Empty if there is none at all.
pub fn constants(function: &Function) -> IdVec<Value, Option<Inst>> {
    if !function.has_remats() {
        return IdVec::default();
    }
    let mut definitions = IdVec::filled(None, function.values().len());
    for inst in function.insts().filter(|&inst| function.remat(inst).is_some()) {
        // Edits have no way to save what a clobber would destroy.
        if let Some(result) = function.operands(inst).first().filter(|result| result.is_def())
            && !function.has_clobbers(inst)
            && result.part().is_none()
        {
            definitions[result.value] = Some(inst);
        }
    }
    definitions
}

/// Turns the loads of each constant into recomputations, unless something else needs its slot.
pub(crate) fn rematerialize(function: &Function, record: &mut Record) {
    let mut definitions = constants(function);
    if definitions.is_empty() {
        return;
    }
    for &value in &record.in_slots {
        definitions[value] = None;
    }
    // The work of an edge that cannot be split is done in its target, where an argument has become a parameter.
    for edge in function.edges().filter(|&edge| !function.is_splittable(edge)) {
        if function.edges_in(function.target(edge)).len() == 1 {
            for (_, arg) in function.bindings(edge) {
                definitions[arg] = None;
            }
        }
    }
    for transfer in &record.transfers {
        let Place::Home(value) = transfer.from else { continue };
        definitions[value].take_if(|&mut inst| match transfer.to {
            Place::Reg(reg) => !function.allowed(function.operands(inst)[0]).contains(reg),
            _ => true,
        });
    }
    // Where a move would cost as much, computing it again may leave the first definition unused.
    for transfer in &mut record.transfers {
        let is_cheap = |&inst: &Inst| function.remat(inst) == Some(Remat::Cheap);
        if let (Place::Reg(_), Place::Reg(to), Some(inst)) =
            (transfer.from, transfer.to, definitions[transfer.value].filter(is_cheap))
            && function.allowed(function.operands(inst)[0]).contains(to)
        {
            transfer.from = Place::Nowhere;
        }
    }
    for place in record.transfers.iter_mut().flat_map(|t| [&mut t.from, &mut t.to]) {
        if matches!(*place, Place::Home(value) if definitions[value].is_some()) {
            *place = Place::Nowhere;
        }
    }
}
