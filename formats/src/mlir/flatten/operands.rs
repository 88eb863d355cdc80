//! The flat values that stand for the tree's, and where their operands must be.

use regcolor_core::ir::{self, Constraint, Operand};
use regcolor_core::machine::{Class, Reg};

use super::{Flattener, Known, Values};
use crate::mlir::machines;
use crate::mlir::tree::Value;

impl Flattener<'_> {
    /// Whether `operands` are a result and an input that a copy can join.
    pub(super) fn are_alike(&self, operands: &[Operand]) -> bool {
        matches!(operands, [to, from] if to.is_def() && self.known[to.value].class == self.known[from.value].class)
    }

    /// The results and then the inputs. `ties` pairs an input's position with a result's.
    pub(super) fn operands(
        &mut self,
        results: &[Option<ir::Value>],
        inputs: &[Option<ir::Value>],
        ties: &[(usize, usize)],
        is_anywhere: bool,
    ) -> Vec<Operand> {
        let constraint = |value| match self.known[value] {
            Known { fixed: Some(reg), .. } => Constraint::Fixed(reg),
            _ if is_anywhere || self.audited.is_some() => Constraint::Any,
            Known { class, .. } => Constraint::Class(class),
        };
        let mut operands: Vec<Operand> =
            results.iter().flatten().map(|&it| Operand::write(it, constraint(it))).collect();
        if self.audited.is_some() {
            operands.sort_by_key(|result| result.value);
            operands.dedup();
        }
        let first_input = operands.len();
        operands.extend(inputs.iter().flatten().map(|&it| Operand::read(it, constraint(it))));
        let position = |list: &[Option<ir::Value>], index: usize| {
            list[index].map(|_| list[..index].iter().flatten().count())
        };
        let ties = if self.audited.is_none() { ties } else { &[] };
        for &(input, result) in ties {
            let Some((input, result)) = position(inputs, input).zip(position(results, result))
            else {
                continue;
            };
            let (input, tied) = (first_input + input, operands[result]);
            if let Some(reserved) = self.pin(operands[input].value) {
                self.fix(tied.value, reserved);
            } else if matches!(tied.constraint, Constraint::Fixed(_)) {
                operands[input].constraint = tied.constraint;
            }
            operands[result].constraint = Constraint::Tied(input as u8);
        }
        operands
    }

    pub(super) fn all(&mut self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub(super) fn value(&mut self, value: Value) -> Option<ir::Value> {
        self.values.get(&value).copied().unwrap_or_else(|| {
            let flat = self.fresh(value);
            *self.values.entry(value).or_insert(flat)
        })
    }

    /// A new value with the type and the name of `origin`.
    pub(super) fn fresh(&mut self, origin: Value) -> Option<ir::Value> {
        let (kind, given) = (self.tree.values[origin].kind?, self.tree.values[origin].register);
        let name = self.tree.value_name(origin);
        let Some(registers) = self.audited else {
            let class = self.machine.find_class(kind.class)?;
            self.known.push(Known { origin, class, fixed: None });
            let value = self.builder.named_value(class, &name);
            if let Some(reg) = machines::reg(&self.machine, kind, given) {
                self.fix(value, reg);
            }
            return Some(value);
        };
        registers[origin].filter(|&register| Some(register) != self.zero)?;
        if let Some(&variable) = given.and_then(|register| self.variables.get(&register)) {
            return Some(variable);
        }
        self.known.push(Known { origin, class: Class::default(), fixed: None });
        let name = given.map_or(name, |register| kind.register_name(register).into());
        let value = self.builder.named_value(Class::default(), &name);
        self.variables.extend(given.map(|register| (register, value)));
        Some(value)
    }

    fn fix(&mut self, value: ir::Value, reg: Reg) {
        self.known[value].fixed = Some(reg);
        if let Some(reg) = self.pin(value) {
            self.builder.pin(value, reg);
        }
    }

    /// The reserved register that `value` is in.
    pub(super) fn pin(&self, value: ir::Value) -> Option<Reg> {
        self.known[value].fixed.filter(|&reg| !self.machine.allocatable().contains(reg))
    }
}
