//! One instruction's constraints: given where values are and where the strategy would like them,
//! choose the operands' registers and the parallel move in front.
//!
//! Operands are placed greedily, the least flexible first. If that ends in a corner, the complete
//! [`search`](super::search) takes over. Values that live on and have lost their registers are
//! then offered others, or evicted.

use smallvec::SmallVec;

use super::claims::{Claims, Demand};
use super::record::{Definition, Place, Record};
use super::search::{self, NoSolution};
use super::{Preferences, RegisterFile, Request, Resident};
use crate::allocation::Point;
use crate::analysis::{Context, Decision};
use crate::ir::{Block, Constraint, Function, Inst, Operand, Value, move_tie};
use crate::machine::{Reg, RegSet};

/// Why an instruction could not be placed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Failure {
    Search(NoSolution),
    /// The strategy answered with something other than a candidate for this value.
    BadChoice(Value),
}

/// An instruction, with any operands that the driver has added after its own.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(crate) block: Block,
    pub(crate) inst: Inst,
    /// The index of its first operand among all.
    pub(crate) first: usize,
    pub(crate) operands: &'a [Operand],
    /// Whether each of the instruction's own operands is dead afterwards.
    pub(crate) dies: &'a [bool],
    /// Values that must also be copied to the transit slots of parameters: (parameter, value).
    pub(crate) transits: &'a [(Value, Value)],
}

impl<'a> Step<'a> {
    /// `dies` is for all of the function's operands.
    #[inline]
    pub(crate) fn new(function: &'a Function, dies: &'a [bool], block: Block, inst: Inst) -> Self {
        let span = function.operand_span(inst);
        let (operands, dies) = (&function.all_operands()[span.clone()], &dies[span.clone()]);
        Self { block, inst, first: span.start, operands, dies, transits: &[] }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Placer {
    pub(crate) file: RegisterFile,
    pub(crate) record: Record,
    demands: Vec<Demand>,
    pub(super) claims: Claims,
    pub(super) regs: Vec<Option<Reg>>,
    /// The registers of values that die here.
    leaving: RegSet,
}

impl Placer {
    /// The common case: an instruction whose inputs are in place, and whose one result, if any, finds
    /// a free register. Returns false, with the registers unchanged, in any other.
    #[inline]
    pub(crate) fn place_quickly(
        &mut self,
        cx: &Context<'_>,
        step: Step<'_>,
        wishes: &impl Preferences,
    ) -> bool {
        let (function, machine) = (cx.function(), cx.machine());
        if function.has_clobbers(step.inst) || !self.file.journal.is_empty() {
            return false;
        }
        let regs = &mut self.record.operands[step.first..][..step.operands.len()];
        let (mut staying, mut result) = (self.file.occupied(), None);
        for (index, (&operand, &dies)) in step.operands.iter().zip(step.dies).enumerate() {
            if !operand.has_usual_timing() {
                return false;
            }
            match (self.file.reg(operand.value), operand.constraint) {
                (None, _) if operand.is_def() && result.is_none() => result = Some(index),
                (Some(reg), Constraint::Class(class)) if machine.members(class).contains(reg) => {
                    regs[index] = Some(reg);
                    if dies {
                        staying.remove(reg);
                    }
                }
                _ => return false,
            }
        }
        if let Some(index) = result {
            let operand = step.operands[index];
            let Constraint::Class(class) =
                operand.tie().map_or(operand, |input| step.operands[input]).constraint
            else {
                return false;
            };
            let candidates = machine.members(class) & function.allocatable();
            let (free, tied_to) = (
                candidates - machine.overlapping(staying),
                operand.tie().and_then(|input| regs[input]),
            );
            if tied_to.map_or(free.is_empty(), |reg| !free.contains(reg)) {
                return false;
            }
            let (value, operand) = (operand.value, Some(step.first + index));
            let request = Request {
                function,
                registers: &self.file,
                value,
                operand,
                candidates,
                free,
                tied_to,
                may_be_in_slot: false,
            };
            regs[index] = wishes
                .choose(&request)
                .filter(|&reg| tied_to.map_or(free.contains(reg), |it| it == reg));
            if regs[index].is_none() {
                return false;
            }
        }
        for (operand, &dies) in step.operands.iter().zip(step.dies) {
            if dies {
                self.file.remove(operand.value);
            }
        }
        if let Some(index) = result {
            let reg = regs[index];
            self.define(cx, step, index, reg);
        }
        true
    }

    /// The operands with the tie moved to the other input of a commutable pair, if that saves a move: where the
    /// tied input lives on and the other does not, or the result would like the other's register.
    pub(crate) fn commute(
        &mut self,
        function: &Function,
        step: Step<'_>,
        wishes: &impl Preferences,
    ) -> Option<SmallVec<[Operand; 4]>> {
        let indices @ [result, tied, other] = function.commutable_tie(step.inst)?;
        let accepts = |&reg: &Reg| function.allowed(step.operands[tied]).contains(reg);
        let reg = self.file.reg(step.operands[other].value).filter(accepts)?;
        let is_wished = wishes.wish(step.operands[result].value) == Some(reg);
        if !step.dies[other] || (step.dies[tied] && !is_wished) {
            return None;
        }
        let mut operands = SmallVec::<[Operand; 4]>::from(step.operands);
        move_tie(&mut operands, indices);
        self.record.commuted.push(step.inst);
        Some(operands)
    }

    /// Places any instruction.
    pub(crate) fn place(
        &mut self,
        cx: &Context<'_>,
        step: Step<'_>,
        wishes: &impl Preferences,
    ) -> Result<(), Failure> {
        let function = cx.function();
        let clobbers = function.clobbers(step.inst);
        let mut demands = std::mem::take(&mut self.demands);
        demands.clear();
        Demand::collect(function, step.operands, clobbers, &mut demands);
        self.begin(step);
        if !self.place_greedily(function, step, &demands, wishes)? {
            let wish = |operand: Operand| self.file.origin(operand.value);
            let found =
                search::solve(function, step.operands, clobbers, &wish).map_err(Failure::Search)?;
            self.begin(step);
            for demand in &demands {
                if let Some(reg) = found[demand.index] {
                    self.claim(function, step, demand, reg);
                }
            }
        }
        for demand in demands.iter().filter(|demand| demand.is_optional()) {
            self.place_optional(function, step, demand, wishes)?;
        }
        self.demands = demands;

        self.store_slot_inputs(step);
        for (operand, &dies) in step.operands.iter().zip(step.dies) {
            if dies & operand.is_use() {
                self.file.lift(operand.value);
                self.file.displaced.retain(|&value| value != operand.value);
            }
        }
        let destroyed = clobbers | self.claims.written;
        self.file.displace(destroyed);
        if !self.file.displaced.is_empty() {
            self.relocate_displaced(function, destroyed, wishes)?;
        }
        self.emit(cx, step);

        for index in 0..step.dies.len() {
            self.record.operands[step.first + index] = self.regs[index];
            if step.operands[index].is_def() {
                self.define(cx, step, index, self.regs[index]);
            }
        }
        Ok(())
    }

    fn begin(&mut self, step: Step<'_>) {
        self.claims.clear();
        self.regs.clear();
        self.regs.resize(step.operands.len(), None);
        let dying = step.operands.iter().zip(step.dies).filter(|entry| *entry.1);
        self.leaving = dying.filter_map(|(operand, _)| self.file.reg(operand.value)).collect();
    }

    /// Returns false if some operand is left with no candidate.
    fn place_greedily(
        &mut self,
        function: &Function,
        step: Step<'_>,
        demands: &[Demand],
        wishes: &impl Preferences,
    ) -> Result<bool, Failure> {
        let (mut flexible, mut turns) = (demands.len(), 0u8);
        for demand in demands {
            if let Constraint::Fixed(_) = demand.operand.constraint {
                let Some(reg) = self.claims.candidates(function, demand).first() else {
                    return Ok(false);
                };
                self.claim(function, step, demand, reg);
                flexible -= 1;
            }
        }
        if flexible == 0 {
            return Ok(true);
        }
        // Inputs that are in place stay there, except where a tied result is about to want it.
        let tied =
            demands.iter().find(|demand| demand.tied.is_some()).map(|demand| demand.operand.value);
        for demand in demands {
            if demand.tied.is_none() && Some(demand.operand.value) != tied {
                self.keep(function, step, demand);
            }
            turns |= if self.regs[demand.index].is_none() && !demand.is_optional() {
                1 << turn(demand)
            } else {
                0
            };
        }
        for now in (0..TURNS).filter(|turn| turns >> turn & 1 == 1) {
            for demand in
                demands.iter().filter(|demand| turn(demand) == now && !demand.is_optional())
            {
                if self.regs[demand.index].is_some()
                    || (demand.tied.is_none() && self.keep(function, step, demand))
                {
                    continue;
                }
                let request = self.request(function, step, demand);
                if request.candidates.is_empty() {
                    return Ok(false);
                }
                let reg = checked(wishes.choose(&request), &request)?;
                self.claim(function, step, demand, reg);
            }
        }
        Ok(true)
    }

    /// Reads an input in a register that holds it anyway, if one is legal.
    fn keep(&mut self, function: &Function, step: Step<'_>, demand: &Demand) -> bool {
        if demand.operand.is_def() || self.regs[demand.index].is_some() {
            return false;
        }
        let (value, candidates) = (demand.operand.value, self.claims.candidates(function, demand));
        let shared = || (candidates & self.claims.holding(value)).first();
        let reg = self.file.reg(value).filter(|&reg| candidates.contains(reg)).or_else(shared);
        let Some(reg) = reg else { return false };
        self.claim(function, step, demand, reg);
        true
    }

    /// An operand that may be anywhere takes a register only if that displaces nothing, and an
    /// input that is in memory is read there.
    fn place_optional(
        &mut self,
        function: &Function,
        step: Step<'_>,
        demand: &Demand,
        wishes: &impl Preferences,
    ) -> Result<(), Failure> {
        let is_in_memory = |file: &RegisterFile| {
            demand.operand.is_use() && file.origin(demand.operand.value).is_none()
        };
        if self.regs[demand.index].is_some()
            || self.keep(function, step, demand)
            || is_in_memory(&self.file)
        {
            return Ok(());
        }
        let request = self.request(function, step, demand);
        let request = Request { candidates: request.free, ..request };
        if !request.free.is_empty()
            && let Some(reg) = wishes.choose(&request)
        {
            self.claim(function, step, demand, checked(Some(reg), &request)?);
        }
        Ok(())
    }

    fn request<'a>(
        &'a self,
        function: &'a Function,
        step: Step<'_>,
        demand: &Demand,
    ) -> Request<'a> {
        let candidates = self.claims.candidates(function, demand);
        let free = candidates - function.machine().overlapping(self.file.occupied() - self.leaving);
        // The register of a tie is the result's to choose, for it will stay there.
        let chooser = demand.tied.filter(|_| !demand.narrows());
        let (index, operand) = chooser.unwrap_or((demand.index, demand.operand));
        let tied_to = demand.tied.and_then(|_| self.file.reg(demand.operand.value));
        let (value, operand) = (operand.value, Some(step.first + index));
        Request {
            function,
            registers: &self.file,
            value,
            operand,
            candidates,
            free,
            tied_to,
            may_be_in_slot: demand.is_optional(),
        }
    }

    fn claim(&mut self, function: &Function, step: Step<'_>, demand: &Demand, reg: Reg) {
        self.claims.claim(function, demand, reg, &mut self.regs);
        let (value, machine) = (demand.operand.value, function.machine());
        if demand.operand.is_def() || self.file.reg(value) == Some(reg) {
            return;
        }
        self.file.displace(machine.aliases(reg));
        // A value that is fixed right through the instruction, as a pinned one is, lives there.
        let is_held =
            demand.operand.is_late() && matches!(demand.operand.constraint, Constraint::Fixed(_));
        if is_held || self.file.reg(value).is_none() {
            self.file.assign(machine, value, reg);
            match step.dies.get(demand.index) {
                Some(true) => self.leaving.insert(reg),
                _ => self.leaving.remove(reg),
            }
        }
    }

    pub(super) fn store_slot_inputs(&mut self, step: Step<'_>) {
        for (index, (operand, reg)) in step.operands.iter().zip(&self.regs).enumerate() {
            let value = operand.value;
            if reg.is_some() || operand.is_def() {
                continue;
            }
            if index < step.dies.len() {
                self.record.in_slots.push(value);
            }
            if !self.file.is_stored(value) {
                self.record.transfer(value, self.origin(value), Place::Home(value), false);
                self.file.set_stored(value, true);
            }
        }
    }

    /// Finds registers for the displaced values that live through the instruction.
    fn relocate_displaced(
        &mut self,
        function: &Function,
        destroyed: RegSet,
        wishes: &impl Preferences,
    ) -> Result<(), Failure> {
        let machine = function.machine();
        let mut closed = destroyed | self.claims.read;
        self.file.displaced.sort_unstable_by_key(|&value| (wishes.distance(value), value));
        self.file.displaced.dedup();
        let mut next = 0;
        while let Some(&value) = self.file.displaced.get(next) {
            next += 1;
            if self.file.reg(value).is_some() {
                continue;
            }
            let candidates = function.home(value) - closed;
            let free = candidates - machine.overlapping(self.file.occupied());
            let intact = (self.claims.holding(value) - destroyed).first();
            let mut choice = intact.or(self.file.origin(value).filter(|&reg| free.contains(reg)));
            if choice.is_none() && !candidates.is_empty() {
                let request = Request {
                    function,
                    registers: &self.file,
                    value,
                    operand: None,
                    candidates,
                    free,
                    tied_to: None,
                    may_be_in_slot: true,
                };
                choice = wishes
                    .relocate(&request)
                    .map(|reg| checked(Some(reg), &request))
                    .transpose()?;
            }
            if let Some(reg) = choice {
                self.file.assign(machine, value, reg);
                self.file.note_use(machine, reg);
                closed |= machine.aliases(reg);
            }
        }
        Ok(())
    }

    /// Records the net change of this gap.
    pub(super) fn emit(&mut self, cx: &Context<'_>, step: Step<'_>) {
        let (at, mut held) = (Point::Before(step.inst), self.file.occupied());
        for &(value, reg) in &self.claims.inputs {
            self.record.transfer(value, self.origin(value), Place::Reg(reg), false);
            self.file.note_use(cx.machine(), reg);
            held.insert(reg);
        }
        let dying = step.operands.iter().zip(step.dies).filter(|entry| *entry.1);
        for (operand, _) in dying {
            self.file.forget(operand.value);
        }
        for index in 0..self.file.journal.len() {
            let value = self.file.journal[index];
            match (self.file.origin(value), self.file.reg(value)) {
                (_, Some(reg)) if self.claims.read.contains(reg) => {}
                (_, Some(reg)) => {
                    self.record.transfer(value, self.origin(value), Place::Reg(reg), false);
                    self.file.note_use(cx.machine(), reg);
                }
                (Some(reg), None) => {
                    self.record.evict(cx, at, value, reg, self.file.is_stored(value));
                    self.file.set_stored(value, true);
                }
                (None, None) => {}
            }
        }
        // A value that has just been evicted counts as stored, so that no slot is written twice.
        for &(param, value) in step.transits {
            let stored = self.file.is_stored(value);
            self.record.transfer(value, self.origin(value), Place::Transit(param), stored);
        }
        self.record.close_gap(cx, at, step.block, false, held);
        self.file.close_gap();
    }

    fn origin(&self, value: Value) -> Place {
        self.file.origin(value).map_or(Place::Home(value), Place::Reg)
    }

    #[inline]
    pub(super) fn define(
        &mut self,
        cx: &Context<'_>,
        step: Step<'_>,
        index: usize,
        reg: Option<Reg>,
    ) {
        let Operand { value, constraint, .. } = step.operands[index];
        let Some(reg) = reg else {
            self.record.in_slots.push(value);
            self.record.evictions += u64::from(constraint == Constraint::Any && !step.dies[index]);
            return;
        };
        cx.decide(|| Decision::Define { at: Point::Before(step.inst), value, reg });
        self.record.definitions[value] =
            Some(Definition { block: step.block, inst: Some(step.inst), reg });
        self.file.note_use(cx.machine(), reg);
        if !step.dies[index] {
            self.file.insert(Resident { value, reg, stored: false });
        }
    }
}

const TURNS: u8 = 5;

/// When an operand is placed: those that hold their register for longer go first.
fn turn(demand: &Demand) -> u8 {
    match (demand.operand.is_def(), demand.operand.is_late()) {
        _ if demand.tied.is_some() => 0,
        (false, true) => 1,
        (true, false) => 2,
        (false, false) => 3,
        (true, true) => 4,
    }
}

fn checked(choice: Option<Reg>, request: &Request<'_>) -> Result<Reg, Failure> {
    choice.filter(|&reg| request.candidates.contains(reg)).ok_or(Failure::BadChoice(request.value))
}
