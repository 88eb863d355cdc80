//! Random instructions. Each is tried out alone, and made plainer until it can be allocated.

use super::Feature;
use super::body::Body;
use crate::ir::{Constraint, FunctionBuilder, Operand, Remat, Value};
use crate::machine::RegSet;
use crate::validate::place_in_isolation;

#[derive(Default)]
pub(super) struct Shape {
    operands: Vec<Operand>,
    clobbers: RegSet,
    is_copy: bool,
    is_terminator: bool,
    returns_twice: bool,
    remat: Option<Remat>,
    commutable: Option<[u8; 2]>,
}

impl Shape {
    pub(super) fn of(operands: Vec<Operand>) -> Self {
        Self { operands, ..Self::default() }
    }
}

impl Body<'_, '_> {
    pub(super) fn emit(&mut self, shape: &Shape) {
        let mut inst = self.builder.inst(&shape.operands);
        inst.destroys(shape.clobbers).copy(shape.is_copy).terminator(shape.is_terminator);
        inst.returns_twice(shape.returns_twice).remat(shape.remat).commutable(shape.commutable);
    }

    pub(super) fn ordinary(&mut self) {
        if self.dice.maybe(Feature::Pins, 0.15) {
            return self.pinned_range();
        }
        self.attempt(|this| match () {
            () if this.dice.chance(this.dice.knobs.calls) => this.call(),
            () if this.dice.maybe(Feature::Copies, 0.15) => this.copy(),
            () if this.dice.maybe(Feature::Remat, 0.1) => {
                let remat = this.dice.pick([Remat::Cheap, Remat::Costly]);
                let value = this.any_value();
                Shape {
                    remat,
                    ..Shape::of(vec![this.constrain(Operand::write(value, Constraint::Any))])
                }
            }
            () => {
                let results = [1, 1, 1, 1, 1, 0, 2][this.dice.below(7)];
                this.operation(results, 3)
            }
        });
    }

    pub(super) fn terminators(&mut self, returns: bool) {
        if self.dice.maybe(Feature::Terminators, 0.3) {
            let results = usize::from(self.dice.chance(0.3));
            self.attempt(|this| Shape { is_terminator: true, ..this.operation(results, 1) });
            return self.attempt(|this| {
                if this.dice.chance(0.7) { Shape::default() } else { this.operation(0, 1) }
            });
        }
        self.attempt(|this| match () {
            () if returns => {
                let anywhere = this.pool.iter().map(|&value| Operand::read(value, Constraint::Any));
                if this.dice.has(Feature::MemoryOperands) {
                    Shape::of(anywhere.collect())
                } else {
                    this.operation(0, 3)
                }
            }
            () if this.dice.maybe(Feature::Terminators, 0.15) => {
                Shape { returns_twice: false, ..this.call() }
            }
            () => {
                let results = usize::from(this.dice.maybe(Feature::Terminators, 0.3));
                this.operation(results, 2)
            }
        });
    }

    /// Emits the first shape from `draw` that can be allocated, or one with no operands.
    fn attempt(&mut self, draw: impl Fn(&mut Self) -> Shape) {
        let found = (0..8).find_map(|_| Some(draw(self)).filter(|shape| self.is_feasible(shape)));
        let shape = found.unwrap_or_default();
        self.emit(&shape);
        for result in shape.operands.iter().filter(|operand| operand.is_def()) {
            self.remember(result.value);
        }
    }

    /// Whether `shape` alone has an allocation, with the live pinned values in their registers.
    fn is_feasible(&self, shape: &Shape) -> bool {
        let pinned = self.pinned.iter().fold(RegSet::EMPTY, |all, entry| all | entry.1);
        let mut builder = FunctionBuilder::new("", self.machine.clone());
        builder.reserve(pinned);
        builder.restrict(self.builder.allocatable());
        let mut names: Vec<(Value, Value)> = Vec::new();
        let mut operands = shape.operands.clone();
        for operand in &mut operands {
            let known = names.iter().find(|pair| pair.0 == operand.value).map(|pair| pair.1);
            let is_anonymous = operand.is_use() && operand.is_undef();
            let name = known
                .filter(|_| !is_anonymous)
                .unwrap_or_else(|| builder.value(self.classes[operand.value]));
            names.extend((!is_anonymous).then_some((operand.value, name)));
            operand.value = name;
        }
        // A partial definition is tied to the rest of its value.
        if let Some(index) = operands.iter().position(|operand| operand.is_def() && operand.reads())
        {
            let result = operands[index];
            operands[index].constraint = Constraint::Tied(operands.len() as u8);
            operands.push(Operand::read(result.value, result.constraint).with_part(result.part()));
        }
        let inst = builder.inst(&operands).destroys(shape.clobbers).id();
        !shape.clobbers.intersects(pinned)
            && builder.finish().is_ok_and(|function| place_in_isolation(&function, inst).is_ok())
    }

    /// A value that some path leaves undefined, or else one from the pool.
    fn input(&mut self) -> Option<Value> {
        let recent = self.defined.iter().rev().take(4 * self.dice.knobs.pressure);
        let is_stray = self.dice.maybe(Feature::Reassignment, 0.05);
        if is_stray {
            self.dice.pick(recent.copied())
        } else {
            self.dice.pick(self.pool.iter().copied())
        }
    }

    fn result(&mut self) -> Value {
        let old = self.dice.maybe(Feature::Reassignment, 0.4).then(|| self.input()).flatten();
        old.unwrap_or_else(|| self.any_value())
    }

    fn copy(&mut self) -> Shape {
        let Some(input) = self.input() else { return Shape::default() };
        let old = self.dice.maybe(Feature::Reassignment, 0.4).then(|| self.alike(input)).flatten();
        let result = old.unwrap_or_else(|| self.value(self.classes[input]));
        let [to, from] = [result, input].map(|value| Constraint::Class(self.classes[value]));
        Shape {
            is_copy: true,
            ..Shape::of(vec![Operand::write(result, to), Operand::read(input, from)])
        }
    }

    /// Arguments and the result go in the first caller-saved registers, as long as there are any.
    fn call(&mut self) -> Shape {
        let (machine, mut operands) = (self.machine, Vec::new());
        let clobbers = machine.call_clobbers();
        let all = clobbers & self.builder.allocatable();
        if self.dice.chance(0.7) {
            let result = self.result();
            let reg = machine.pick(self.classes[result], all);
            operands.extend(reg.map(|reg| Operand::write(result, Constraint::Fixed(reg))));
        }
        let mut left = all;
        for _ in 0..self.dice.below(5) {
            let Some(value) = self.input() else { break };
            let reg = machine
                .pick(self.classes[value], left)
                .inspect(|&reg| left -= machine.aliases(reg));
            let in_memory = self.dice.has(Feature::MemoryOperands).then_some(Constraint::Any);
            operands.extend(
                reg.map(Constraint::Fixed).or(in_memory).map(|place| Operand::read(value, place)),
            );
        }
        Shape {
            clobbers,
            returns_twice: self.dice.maybe(Feature::ReturnsTwice, 0.3),
            ..Shape::of(operands)
        }
    }

    fn operation(&mut self, results: usize, most_inputs: usize) -> Shape {
        let mut shape = Shape::default();
        for _ in 0..results {
            let result = Operand::write(self.result(), Constraint::Any)
                .late(!self.dice.maybe(Feature::EarlyResults, 0.2));
            shape.operands.push(self.constrain(result));
        }
        for _ in 0..self.dice.below(most_inputs).max(self.dice.below(most_inputs + 1)) {
            let Some(value) = self.input() else { break };
            let input = Operand::read(value, Constraint::Any)
                .late(self.dice.maybe(Feature::LateUses, 0.15));
            let input = input.undef(self.dice.maybe(Feature::Undefined, 0.08));
            shape.operands.push(self.constrain(input));
        }
        let inputs = shape.operands.len() - results;
        if results > 0
            && inputs > 0
            && shape.operands[0].part().is_none()
            && self.dice.maybe(Feature::Ties, 0.35)
        {
            shape.operands[0].constraint =
                Constraint::Tied((results + self.dice.below(inputs)) as u8);
        }
        if inputs >= 2 && self.dice.maybe(Feature::Commutable, 0.3) {
            shape.commutable = Some([results as u8, results as u8 + 1]);
        }
        if self.dice.maybe(Feature::Fixed, 0.05) {
            shape.clobbers =
                self.machine.overlapping(self.dice.pick(self.machine.regs()).into_iter().collect());
        }
        shape
    }

    fn constrain(&mut self, mut operand: Operand) -> Operand {
        let (machine, mut class) = (self.machine, self.classes[operand.value]);
        let part = self
            .dice
            .maybe(Feature::Parts, 0.25)
            .then(|| self.dice.pick(machine.parts()))
            .flatten();
        let inner = part
            .and_then(|_| machine.class_of(machine.part(machine.members(class).first()?, part)?));
        if let Some(inner) = inner {
            let is_new = operand.is_def() && !self.defined.contains(&operand.value);
            (operand, class) = (operand.with_part(part).undef(is_new || operand.is_undef()), inner);
        }
        let alike =
            self.usable.iter().copied().filter(|&other| machine.kind(other) == machine.kind(class));
        let constraint = match () {
            () if self.dice.maybe(Feature::Fixed, 0.1) => {
                self.dice.pick(machine.kind(class)).map(Constraint::Fixed)
            }
            () if inner.is_none() && self.dice.maybe(Feature::MemoryOperands, 0.15) => {
                self.dice.pick([Constraint::Any, Constraint::Slot])
            }
            () if self.dice.chance(0.15) => self.dice.pick(alike).map(Constraint::Class),
            () => None,
        };
        operand.constrained(constraint.unwrap_or(Constraint::Class(class)))
    }

    /// Defines a pinned value, and reads it a few instructions later.
    fn pinned_range(&mut self) {
        let machine = self.machine;
        let taken = self.pinned.iter().fold(RegSet::EMPTY, |all, entry| all | entry.1);
        let regs = ((machine.members(self.usable[0]) & self.builder.allocatable())
            | machine.flags())
            - taken;
        let Some((reg, class)) =
            self.dice.pick(regs).and_then(|reg| Some((reg, machine.class_of(reg)?)))
        else {
            return;
        };
        let value = self.value(class);
        self.builder.pin(value, reg);
        let input = self.alike(value).filter(|&input| self.classes[input] == class);
        let mut operands = vec![Operand::write(value, Constraint::Class(class))];
        operands.extend(input.map(|input| Operand::read(input, Constraint::Class(class))));
        self.emit(&Shape { is_copy: input.is_some(), ..Shape::of(operands) });
        self.pinned.push((value, machine.aliases(reg)));
        for _ in 0..self.dice.below(4) {
            self.ordinary();
        }
        self.pinned.pop();
        self.emit(&Shape::of(vec![Operand::read(value, Constraint::Class(class))]));
    }
}
