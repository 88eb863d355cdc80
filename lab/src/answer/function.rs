//! An answer for a function: one register for each variable, or memory.
//!
//! It is judged by the textbook's rule of interference. Its price counts a load or a store for
//! each operand in memory, and a move for each copy, parameter, tie and fixed operand that needs one.

use std::collections::HashMap;

use regcolor_core::allocation::{Action, Allocation, Edit, Location, Point, Slot};
use regcolor_core::analysis::{Interference, LiveSets, fixed_register};
use regcolor_core::check::check;
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Constraint, Function, Site, Value};
use regcolor_core::machine::{Bank, Reg, RegSet};
use regcolor_formats::Unit;
use regcolor_formats::assignment::Assignment;

use super::names::respell;
use crate::Problem;
use crate::results::Status;

type Registers = IdVec<Value, Option<Reg>>;

/// The operands' places and the edits that `map` implies. Those are fit to be priced, not run.
pub(crate) fn judge(
    unit: &Unit,
    function: &Function,
    map: &Assignment,
) -> Result<Allocation, Problem> {
    let wrong = |site, cause: String| {
        Problem::new(
            Status::Wrong,
            unit.error(site, format_args!("the allocation of `{}` is wrong: {cause}", map.place)),
        )
    };
    let machine = function.machine();
    let values = function.values().map(|value| function.value_name(value));
    let names = values.chain(machine.regs().map(|reg| machine.reg_name(reg).into()));
    let map = &respell(map, names).map_err(|cause| wrong(Site::Function, cause))?;
    let regs = resolve(function, map, None)
        .or_else(|cause| resolve(function, map, Some(&mut HashMap::new())).map_err(|_| cause));
    let regs = regs.map_err(|cause| wrong(Site::Function, cause))?;
    let allocation = implied(function, &regs);
    // The checker can judge an answer that needs no added code, and it knows more than the rule.
    let verdict = (allocation.edits.is_empty() && allocation.slots == 0)
        .then(|| check(function, &allocation));
    match (verdict, first_clash(function, &regs, map)) {
        (Some(Ok(())), _) | (None, None) => Ok(allocation),
        (_, Some((site, cause))) => Err(wrong(site, cause)),
        (Some(Err(error)), None) => Err(wrong(error.site, error.to_string())),
    }
}

/// With `own_labels`, which it fills, a bank's registers are called whatever the map calls them.
/// That is allowed only where the function tells none of them apart.
fn resolve(
    function: &Function,
    map: &Assignment,
    mut own_labels: Option<&mut HashMap<Bank, Vec<String>>>,
) -> Result<Registers, String> {
    let is_anonymous =
        function.machine().name().starts_with("uniform:") && function.named_registers().is_empty();
    let machine = function.machine();
    let values: HashMap<_, Value> =
        function.values().map(|value| (function.value_name(value), value)).collect();
    let mut regs: IdVec<Value, _> =
        function.values().map(|value| function.pin(value).map(Some)).collect();
    for (name, label) in &map.choices {
        let Some(&value) = values.get(&**name) else {
            // `color` lists the registers that operands are fixed to.
            machine.find_reg(name).ok_or_else(|| format!("the function has no value `{name}`"))?;
            continue;
        };
        let mut label = label.clone();
        if let (Some(label), Some(labels), true) = (&mut label, &mut own_labels, is_anonymous) {
            let known = labels.entry(function.bank(value)).or_default();
            let number = known
                .iter()
                .position(|other| other.eq_ignore_ascii_case(label))
                .unwrap_or(known.len());
            known.extend((number == known.len()).then(|| label.clone()));
            *label = function
                .registers(function.bank(value))
                .get(number)
                .map_or(String::new(), |&reg| machine.reg_name(reg).into());
        }
        let reg = label.as_deref().map(|label| register(function, value, label)).transpose()?;
        if let Some(pin) = function.pin(value).filter(|&pin| reg != Some(pin)) {
            return Err(format!("`{name}` is pinned to {}", machine.reg_name(pin)));
        }
        regs[value] = Some(reg);
    }
    let missing = |value| {
        format!(
            "it says nothing of `{}`; give it a register, or \"spill\"",
            function.value_name(value)
        )
    };
    function.values().map(|value| regs[value].ok_or_else(|| missing(value))).collect()
}

/// The register for `value` that `label` names or numbers, or the part of it that fits.
fn register(function: &Function, value: Value, label: &str) -> Result<Reg, String> {
    let (machine, all) = (function.machine(), function.registers(function.bank(value)));
    let home = function.pin(value).map_or(function.home(value), RegSet::of);
    let named = machine
        .find_reg(label.trim_start_matches(['%', '$']))
        .or_else(|| all.get(label.parse::<usize>().ok()?).copied());
    let fitting = |reg| (machine.aliases(reg) & home).prefer(RegSet::of(reg)).first();
    named.and_then(fitting).ok_or_else(|| {
        let choices: Vec<&str> = home.into_iter().map(|reg| machine.reg_name(reg)).collect();
        format!(
            "`{}` cannot be in `{label}`; the choices are {}",
            function.value_name(value),
            choices.join(", ")
        )
    })
}

/// The fault that comes first in the text.
fn first_clash(function: &Function, regs: &Registers, map: &Assignment) -> Option<(Site, String)> {
    let (machine, sets, name) =
        (function.machine(), LiveSets::new(function), |value| function.value_name(value));
    let mut first: Option<(_, Site, String)> = None;
    let mut found = |site, cause: &dyn Fn() -> String| {
        let order = match site {
            Site::Inst(inst) => (inst, 1),
            Site::Block(block) => (function.first_inst(block), 0),
            _ => return,
        };
        if first.as_ref().is_none_or(|first| order < first.0) {
            first = Some((order, site, cause()));
        }
    };
    sets.interferences(Interference::Textbook, |site, a, b| {
        let register = regs[a].zip(regs[b]).filter(|&(a, b)| machine.aliases(a).contains(b));
        let (a, b) = (name(a), name(b));
        let address = map.addresses.get(&*a).filter(|&it| map.addresses.get(&*b) == Some(it));
        if let Some(place) = register.map(|it| machine.reg_name(it.0)).or(address.map(|it| &**it)) {
            found(site, &|| format!("`{a}` and `{b}` are both in {place}, but `{a}` is defined here while `{b}` is live"));
        }
    });
    sets.closures(|inst, value, closed| {
        if let Some(reg) =
            regs[value].filter(|&reg| closed.contains(reg)).map(|reg| machine.reg_name(reg))
        {
            found(Site::Inst(inst), &|| {
                format!(
                    "`{}` is in {reg}, which this instruction takes while it is live",
                    name(value)
                )
            });
        }
    });
    for inst in function.insts() {
        for &operand in function
            .operands(inst)
            .iter()
            .filter(|op| matches!(op.constraint, Constraint::Class(_)))
        {
            let is_barred = |&reg: &Reg| {
                function.pin(operand.value).is_none() && !function.allowed(operand).contains(reg)
            };
            if let Some(reg) =
                regs[operand.value].filter(is_barred).map(|reg| machine.reg_name(reg))
            {
                found(Site::Inst(inst), &|| {
                    format!(
                        "`{}` is in {reg}, which is not in this operand's class",
                        name(operand.value)
                    )
                });
            }
        }
    }
    first.map(|(_, site, cause)| (site, cause))
}

fn implied(function: &Function, regs: &Registers) -> Allocation {
    let (machine, slot) = (function.machine(), Location::Slot(Slot::default()));
    let place = |value: Value| regs[value].map_or(slot, Location::Reg);
    let mut allocation = Allocation::default();
    allocation.slots = function
        .values()
        .filter(|&v| regs[v].is_none())
        .map(|v| machine.slots(function.class(v)))
        .sum();
    let mut moves = Vec::new();
    for inst in function.insts() {
        let operands = function.operands(inst);
        for (index, operand) in operands.iter().enumerate() {
            let reg = regs[operand.value].filter(|_| operand.constraint != Constraint::Slot);
            allocation.slots = allocation.slots.max(reg.is_none().into());
            allocation.operands.push(
                reg.and_then(|reg| machine.part(reg, operand.part())).map_or(slot, Location::Reg),
            );
            let other = fixed_register(function, operands, index)
                .or_else(|| regs[operands[operand.tie()?].value]);
            moves.extend(reg.zip(other).map(|(own, other)| {
                (Point::Before(inst), Location::Reg(own), Location::Reg(other))
            }));
        }
    }
    for edge in function.edges() {
        moves.extend(
            function
                .bindings(edge)
                .map(|(param, arg)| (Point::Edge(edge), place(arg), place(param))),
        );
    }
    let needed = moves.into_iter().filter(|(_, from, to)| from != to);
    allocation.edits =
        needed.map(|(at, from, to)| Edit { at, action: Action::Move { from, to } }).collect();
    allocation
}
