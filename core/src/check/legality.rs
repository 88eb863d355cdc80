//! The local half of the checker: each operand and each edit, judged where it stands.

use std::borrow::Cow;

use super::{CheckError, Fault, MAX_SLOTS, whole, width};
use crate::allocation::{Action, Allocation, Edit, Location, Point};
use crate::index::{Id, IdVec};
use crate::ir::{Constraint, Function, Inst, Operand, Site, Value};
use crate::machine::{Class, Reg};

pub(super) fn check(function: &Function, allocation: &Allocation) -> Result<(), CheckError> {
    let general = |fault| CheckError::new(Site::Function, fault);
    let (found, expected) = (allocation.operands.len(), function.all_operands().len());
    if found != expected {
        return Err(general(Fault::OperandCount { found, expected }));
    }
    if allocation.slots > MAX_SLOTS {
        return Err(general(Fault::TooManySlots { slots: allocation.slots }));
    }
    let mut commuted = IdVec::filled(None, function.insts().len());
    for &inst in &allocation.commuted {
        let pair = (inst.index() < commuted.len()).then(|| function.commutable(inst)).flatten();
        let pair = pair.ok_or_else(|| CheckError::new(Site::Inst(inst), Fault::NotCommutable))?;
        commuted[inst] = Some(pair);
    }

    let mut judge = Judge { function, allocation, definitions: None };
    for inst in function.insts() {
        let operands = exchange(function.operands(inst), commuted[inst]);
        judge.inst(inst, &operands).map_err(|fault| CheckError::new(Site::Inst(inst), fault))?;
    }
    for (number, &edit) in allocation.edits.iter().enumerate() {
        judge.edit(edit).map_err(|cause| general(Fault::Edit { edit: number, cause }))?;
    }
    Ok(())
}

/// The operands as the machine sees them: a commuted pair trades constraints and ties.
fn exchange(operands: &[Operand], pair: Option<[usize; 2]>) -> Cow<'_, [Operand]> {
    let Some([a, b]) = pair else { return operands.into() };
    let other = |index: usize| {
        if index == a {
            b
        } else if index == b {
            a
        } else {
            index
        }
    };
    let exchanged = operands.iter().enumerate().map(|(index, operand)| match operand.tie() {
        Some(input) => operand.constrained(Constraint::Tied(other(input) as u8)),
        None => {
            let role = operands[other(index)];
            operand.constrained(role.constraint).late(role.is_late())
        }
    });
    exchanged.collect()
}

struct Judge<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    definitions: Option<IdVec<Value, Option<Inst>>>,
}

impl Judge<'_> {
    fn inst(&self, inst: Inst, operands: &[Operand]) -> Result<(), Fault> {
        let locations = self.allocation.of(self.function, inst);
        for (&operand, &location) in operands.iter().zip(locations) {
            self.fits(operand, location)?;
            self.meets_constraint(operand, location, locations)?;
            self.survives_clobbers(inst, operand, location)?;
        }
        for (index, &result) in operands.iter().enumerate().filter(|entry| entry.1.is_def()) {
            for (other_index, &other) in operands.iter().enumerate() {
                let may_share = other_index == index
                    || (other.is_use()
                        && !other.is_late()
                        && (result.is_late() || result.tie() == Some(other_index)));
                if !may_share
                    && self.overlap((result, locations[index]), (other, locations[other_index]))
                {
                    let (value, location) = self.names(result, locations[index]);
                    let other = self.function.value_name(other.value).into();
                    return Err(Fault::Shared { value, location, other });
                }
            }
        }
        Ok(())
    }

    fn names(&self, operand: Operand, location: Location) -> (String, String) {
        (self.function.value_name(operand.value).into(), location.name(self.function.machine()))
    }

    fn slots(&self, operand: Operand) -> u32 {
        self.function.machine().slots(self.function.class(operand.value))
    }

    fn fits(&self, operand: Operand, location: Location) -> Result<(), Fault> {
        let names = || self.names(operand, location);
        let pin = self.function.pin(operand.value);
        match whole(self.function, operand, location) {
            None => {
                let (value, location) = names();
                Err(Fault::WrongKind { value, location })
            }
            Some(found) if pin.is_some_and(|pin| found != Location::Reg(pin)) => {
                let (value, location) = names();
                let wanted = pin.map_or("", |pin| self.function.machine().reg_name(pin)).into();
                Err(Fault::Constraint { value, location, wanted })
            }
            Some(Location::Reg(reg))
                if pin.is_none() && !self.function.allocatable().contains(reg) =>
            {
                let (value, location) = names();
                Err(Fault::Reserved { value, location })
            }
            Some(Location::Slot(slot)) if !self.in_frame(slot.index(), self.slots(operand)) => {
                let (value, location) = names();
                Err(Fault::OutsideFrame { value, location, slots: self.allocation.slots })
            }
            Some(_) => Ok(()),
        }
    }

    fn in_frame(&self, slot: usize, width: u32) -> bool {
        slot + width as usize <= self.allocation.slots as usize
    }

    fn meets_constraint(
        &self,
        operand: Operand,
        location: Location,
        locations: &[Location],
    ) -> Result<(), Fault> {
        let machine = self.function.machine();
        let reg = location.reg();
        let wanted = match operand.constraint {
            Constraint::Class(class)
                if !reg.is_some_and(|r| machine.members(class).contains(r)) =>
            {
                format!("a register of class `{}`", machine.class_name(class))
            }
            Constraint::Fixed(fixed) if reg != Some(fixed) => machine.reg_name(fixed).into(),
            Constraint::Tied(input)
                if reg.is_none() || location != locations[usize::from(input)] =>
            {
                format!("the register of operand {input}, to which it is tied")
            }
            Constraint::Slot if reg.is_some() => "a slot".into(),
            _ => return Ok(()),
        };
        let (value, location) = self.names(operand, location);
        Err(Fault::Constraint { value, location, wanted })
    }

    fn survives_clobbers(&self, inst: Inst, operand: Operand, at: Location) -> Result<(), Fault> {
        let is_fixed = matches!(operand.constraint, Constraint::Fixed(_))
            || self.function.pin(operand.value).is_some();
        let is_exposed = if operand.is_def() { !is_fixed } else { operand.is_late() };
        if is_exposed && at.reg().is_some_and(|reg| self.function.clobbers(inst).contains(reg)) {
            let (value, location) = self.names(operand, at);
            return Err(Fault::Clobbered { value, location });
        }
        Ok(())
    }

    fn overlap(&self, a: (Operand, Location), b: (Operand, Location)) -> bool {
        match (a.1, b.1) {
            (Location::Reg(x), Location::Reg(y)) => self.function.machine().aliases(x).contains(y),
            (Location::Slot(x), Location::Slot(y)) => {
                let (x, y) = (x.index(), y.index());
                x < y + self.slots(b.0) as usize && y < x + self.slots(a.0) as usize
            }
            _ => false,
        }
    }

    fn edit(&mut self, edit: Edit) -> Result<(), String> {
        self.point(edit.at)?;
        let machine = self.function.machine();
        match edit.action {
            Action::Move { from: Location::Reg(from), to: Location::Reg(to) } => {
                let [from, to] = [self.class(from)?, self.class(to)?].map(|c| machine.bank(c));
                let [a, b] = [from, to].map(|bank| &machine.bank_spec(bank).name);
                if !machine.can_move(from, to) {
                    return Err(format!(
                        "moves from bank `{a}` to `{b}`, which the machine cannot"
                    ));
                }
                Ok(())
            }
            Action::Move { from: Location::Reg(reg), to: Location::Slot(slot) }
            | Action::Move { from: Location::Slot(slot), to: Location::Reg(reg) } => {
                self.class(reg)?;
                if !machine.spillable().contains(reg) {
                    return Err(format!("spills {}, which is unspillable", machine.reg_name(reg)));
                }
                let width = width(self.function, Location::Reg(reg)).unwrap_or(1);
                let (slot, slots) = (slot.index(), self.allocation.slots);
                if !self.in_frame(slot, width) {
                    return Err(format!("at slot{slot} reaches past the {slots} slot(s) declared"));
                }
                Ok(())
            }
            Action::Move { .. } => Err("moves from a slot to a slot".into()),
            Action::Swap(a, b) | Action::XorSwap(a, b) => {
                let class = self.class(a)?;
                self.class(b)?;
                let bank = machine.bank_spec(machine.bank(class));
                let offered = if edit.action == Action::Swap(a, b) { bank.swap } else { bank.xor };
                if !offered {
                    return Err(format!("is a kind of swap that bank `{}` lacks", bank.name));
                }
                if !machine.kind(class).contains(b) || machine.aliases(a).contains(b) {
                    return Err("swaps registers that overlap, or differ in bank or size".into());
                }
                Ok(())
            }
            Action::Remat { value, to } => self.remat(value, to),
        }
    }

    fn point(&self, point: Point) -> Result<(), String> {
        let function = self.function;
        let (inst, follows_terminator) = match point {
            Point::Edge(edge) if edge.index() >= function.edges().len() => {
                return Err("is on an edge that does not exist".into());
            }
            Point::Edge(edge) if !function.is_splittable(edge) => {
                return Err(format!("is {}, which cannot be split", point.describe(function)));
            }
            Point::Edge(_) => return Ok(()),
            Point::Before(inst) | Point::After(inst) if inst.index() >= function.insts().len() => {
                return Err("is at an instruction that does not exist".into());
            }
            Point::After(inst) => (inst, function.is_terminator(inst)),
            Point::Before(inst) => {
                let previous = Inst::new(inst.index().saturating_sub(1));
                let both = function.is_terminator(inst) && function.is_terminator(previous);
                (inst, both && function.first_inst(function.block_of(inst)) != inst)
            }
        };
        if follows_terminator {
            return Err(format!("at instruction {} follows a terminator", inst.index()));
        }
        Ok(())
    }

    /// The class of a register that an edit may name.
    fn class(&self, reg: Reg) -> Result<Class, String> {
        let machine = self.function.machine();
        let class = self.function.allocatable().contains(reg).then(|| machine.class_of(reg));
        let name = || Location::Reg(reg).name(machine);
        class.flatten().ok_or_else(|| format!("names {}, which is not allocatable", name()))
    }

    fn remat(&mut self, value: Value, to: Reg) -> Result<(), String> {
        let function = self.function;
        self.class(to)?;
        let definitions = self.definitions.get_or_insert_with(|| remat_definitions(function));
        let inst = definitions.get(value.index()).copied().flatten();
        let inst = inst.ok_or("recomputes a value that has not one rematerializable definition")?;
        let result = function.operands(inst).iter().find(|operand| operand.is_def());
        if !result.is_some_and(|&result| function.allowed(result).contains(to)) {
            return Err("recomputes a value in a register that its definition cannot write".into());
        }
        Ok(())
    }
}

/// For each value with one definition, that instruction if it is rematerializable.
pub(super) fn remat_definitions(function: &Function) -> IdVec<Value, Option<Inst>> {
    let mut definitions = IdVec::filled(None, function.values().len());
    let mut seen = IdVec::filled(false, function.values().len());
    for &param in function.blocks().flat_map(|block| function.params(block)) {
        seen[param] = true;
    }
    for inst in function.insts() {
        for result in function.operands(inst).iter().filter(|operand| operand.is_def()) {
            let is_first = !std::mem::replace(&mut seen[result.value], true);
            definitions[result.value] = function.remat(inst).filter(|_| is_first).map(|_| inst);
        }
    }
    definitions
}
