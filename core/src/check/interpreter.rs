//! The second opinion: run the function on its values and on its locations, in step.
//!
//! A result is a hash of its instruction and inputs, branches follow a seed, and whatever is
//! clobbered or partly overwritten becomes poison. One run sees one path, so it can miss a fault.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::legality::remat_definitions;
use super::{whole, width};
use crate::allocation::{Action, Allocation, EditIndex, Location, Point, Slot};
use crate::index::{Id, IdVec};
use crate::ir::{Constraint, Edge, Function, Inst, Operand, Value};
use crate::machine::{RegSet, SLOT_BYTES};

/// An instruction that read something else after allocation than before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {}: {location} does not hold `{value}`", inst.index())]
#[non_exhaustive]
pub struct Divergence {
    /// The instruction.
    pub inst: Inst,
    /// The name of the value that it should have read.
    pub value: String,
    /// The name of the location that it read.
    pub location: String,
}

/// Runs at most `steps` instructions along the path that `seed` chooses.
///
/// # Panics
///
/// If `allocation` lacks a location for some operand, or names a register or a point that does
/// not exist. [`check`](super::check) accepts anything.
pub fn interpret(
    function: &Function,
    allocation: &Allocation,
    seed: u64,
    steps: usize,
) -> Result<(), Divergence> {
    let edits = EditIndex::new(function, allocation);
    let values = IdVec::filled(None, function.values().len());
    let remats = remat_definitions(function);
    let mut run = Run { function, allocation, values, cells: FxHashMap::default(), remats };
    let mut inst = function.first_inst(function.entry());
    for step in 0..steps {
        for edit in edits.at(Point::Before(inst)) {
            run.edit(edit);
        }
        run.inst(inst, step)?;
        for edit in edits.at(Point::After(inst)) {
            run.edit(edit);
        }
        let block = function.block_of(inst);
        if inst != function.last_inst(block) {
            inst = Inst::new(inst.index() + 1);
            continue;
        }
        let mut edges = function.edges_out(block);
        let choice = hash((seed, step)) as usize % edges.len().max(1);
        let Some(edge) = edges.nth(choice) else { break };
        for edit in edits.at(Point::Edge(edge)) {
            run.edit(edit);
        }
        run.bind(edge);
        inst = function.first_inst(function.target(edge));
    }
    Ok(())
}

fn hash(of: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(FxBuildHasher.hash_one(of))
}

/// Data, and how many bytes it takes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Datum(u64, u32);

struct Run<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    /// The run before allocation. `None` is undefined, and may be read from anywhere.
    values: IdVec<Value, Option<Datum>>,
    /// The run after it: what each location holds, and for a slot which piece. Absent is poison.
    cells: FxHashMap<Location, (Datum, u32)>,
    remats: IdVec<Value, Option<Inst>>,
}

impl Run<'_> {
    fn inst(&mut self, inst: Inst, step: usize) -> Result<(), Divergence> {
        let function = self.function;
        let (operands, locations) = (function.operands(inst), self.allocation.of(function, inst));
        let placed = |def: bool, late: bool| {
            let all = operands.iter().copied().zip(locations.iter().copied());
            all.filter(move |(operand, _)| (operand.is_def(), operand.is_late()) == (def, late))
        };
        let inputs: Vec<_> =
            operands.iter().filter(|op| op.reads()).map(|op| self.values[op.value]).collect();
        let results: Vec<_> = (placed(true, false).chain(placed(true, true)))
            .map(|(operand, at)| (operand, at, self.result(inst, operand, &inputs, step)))
            .collect();

        placed(false, false).try_for_each(|(operand, at)| self.read(inst, operand, at))?;
        for &(operand, at, _) in results.iter().filter(|result| result.0.reads()) {
            self.read(inst, operand, at)?;
        }
        let mut clobbers = function.clobbers(inst);
        for &(operand, at, datum) in results.iter().filter(|result| !result.0.is_late()) {
            self.write_result(operand, at, datum);
            let is_fixed = matches!(operand.constraint, Constraint::Fixed(_))
                || function.pin(operand.value).is_some();
            if is_fixed && let Some(reg) = whole(function, operand, at).and_then(Location::reg) {
                clobbers.remove(reg);
            }
        }
        self.poison(clobbers);
        placed(false, true).try_for_each(|(operand, at)| self.read(inst, operand, at))?;
        for &(operand, at, datum) in &results {
            if operand.is_late() {
                self.write_result(operand, at, datum);
            }
            self.values[operand.value] = datum;
        }
        Ok(())
    }

    fn result(
        &self,
        inst: Inst,
        result: Operand,
        inputs: &[Option<Datum>],
        step: usize,
    ) -> Option<Datum> {
        let function = self.function;
        let size = function.machine().size(function.class(result.value));
        let is_whole = function.operands(inst).iter().all(|operand| operand.part().is_none());
        match inputs {
            &[input] if function.is_copy(inst) && is_whole => {
                input.map(|datum| Datum(datum.0, size))
            }
            // A partial definition of an undefined value leaves it undefined.
            _ if result.reads() && self.values[result.value].is_none() => None,
            _ if function.remat(inst).is_some() => Some(Datum(hash(inst), size)),
            _ => Some(Datum(hash((inst, result.value, inputs, step)), size)),
        }
    }

    fn bind(&mut self, edge: Edge) {
        let args = self.function.args(edge).iter();
        let args: Vec<_> =
            args.map(|arg| self.values.get(arg.index()).copied().flatten()).collect();
        for (&param, arg) in self.function.params(self.function.target(edge)).iter().zip(args) {
            self.values[param] = arg;
        }
    }

    fn read(&self, inst: Inst, operand: Operand, at: Location) -> Result<(), Divergence> {
        let function = self.function;
        let expected = self.values[operand.value].filter(|_| operand.reads());
        if expected.is_none()
            || whole(function, operand, at).and_then(|at| self.load(at)) == expected
        {
            return Ok(());
        }
        let value = function.value_name(operand.value).into();
        Err(Divergence { inst, value, location: at.name(function.machine()) })
    }

    fn write_result(&mut self, operand: Operand, at: Location, datum: Option<Datum>) {
        let slots = self.function.machine().slots(self.function.class(operand.value));
        self.store(at, slots, None);
        if let Some(whole) = whole(self.function, operand, at) {
            self.put(whole, datum);
        }
    }

    fn edit(&mut self, number: usize) {
        let machine = self.function.machine();
        match self.allocation.edits[number].action {
            Action::Move { from, to } => {
                let size = |at: Location| Some(machine.size(machine.class_of(at.reg()?)?));
                let fits = |datum: &Datum| size(to).is_none_or(|size| datum.1 <= size);
                self.store(
                    to,
                    width(self.function, from).unwrap_or(1),
                    self.load(from).filter(fits),
                );
            }
            action @ (Action::Swap(..) | Action::XorSwap(..)) => {
                let [a, b] = action.locations();
                let (in_a, in_b) = (self.load(a), self.load(b));
                self.store(a, 1, in_b);
                self.store(b, 1, in_a);
                if let Action::XorSwap(..) = action {
                    self.poison(machine.flags());
                }
            }
            Action::Remat { value, to } => {
                let inst = self.remats[value];
                let size = machine.size(self.function.class(value));
                if let Some(inst) = inst {
                    self.poison(self.function.clobbers(inst));
                }
                self.store(Location::Reg(to), 1, inst.map(|inst| Datum(hash(inst), size)));
            }
        }
    }

    /// The locations that `datum` takes at `at`, each with the number of its piece.
    fn pieces(at: Location, datum: Datum) -> impl Iterator<Item = (Location, u32)> {
        let count = if at.reg().is_some() { 1 } else { datum.1.div_ceil(SLOT_BYTES) };
        (0..count).map(move |piece| match at {
            Location::Slot(slot) => {
                (Location::Slot(Slot::new(slot.index() + piece as usize)), piece)
            }
            reg => (reg, piece),
        })
    }

    fn load(&self, at: Location) -> Option<Datum> {
        let datum = self.cells.get(&at)?.0;
        let is_whole =
            Self::pieces(at, datum).all(|(at, n)| self.cells.get(&at) == Some(&(datum, n)));
        is_whole.then_some(datum)
    }

    /// Poisons what a write to `at` covers, and then puts `datum` there.
    fn store(&mut self, at: Location, slots: u32, datum: Option<Datum>) {
        match at {
            Location::Reg(reg) => self.poison(self.function.machine().aliases(reg)),
            Location::Slot(first) => {
                (first.index()..first.index() + slots as usize).for_each(|slot| {
                    self.cells.remove(&Location::Slot(Slot::new(slot)));
                })
            }
        }
        self.put(at, datum);
    }

    fn put(&mut self, at: Location, datum: Option<Datum>) {
        match datum {
            Some(datum) => {
                self.cells.extend(Self::pieces(at, datum).map(|(at, n)| (at, (datum, n))))
            }
            None => drop(self.cells.remove(&at)),
        }
    }

    fn poison(&mut self, regs: RegSet) {
        for reg in regs {
            self.cells.remove(&Location::Reg(reg));
        }
    }
}
