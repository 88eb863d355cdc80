//! The model of one block: segments between a value's uses, and a row wherever they may not all fit.

use std::collections::BTreeMap;

use regcolor_core::analysis::{LiveRange, Position};
use regcolor_core::ir::{Block, Constraint, Inst, Value};
use regcolor_core::machine::{Bank, RegSet};
use rustc_hash::FxHashMap;

use super::NoBound;
use super::demand::{Demand, Input, Output};
use super::equals::{Leaders, entering, whole_copy};
use super::model::{Model, State, Stretch};
use super::program::Term;

/// How far a segment's `out` is ready to say that the value leaves the registers within it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Freedom {
    /// It is what an earlier segment left.
    None,
    /// It is a variable of this segment.
    OwnsOut,
    /// Besides, the value is then in its slot.
    MayLeave,
}

/// A live value, with those that are equal to it, since its latest use.
struct Segment {
    state: State,
    from: Position,
    /// How many live values it stands for.
    names: usize,
    freedom: Freedom,
    /// Whether `mem` allows for a store in this block.
    may_store: bool,
}

/// What is in the registers of one bank at one moment of an instruction.
#[derive(Default)]
struct Crowd {
    certain: usize,
    /// One for each of these that is 0.
    unless: Vec<Term>,
    /// The live values that are counted above, or need not be.
    exempt: Vec<Value>,
}

impl Crowd {
    /// Counts `certain` registers for `value`, and one more if it stays and `may_add_one`.
    fn input(&mut self, value: Value, certain: usize, may_add_one: bool, lost: Option<Term>) {
        self.certain += certain;
        self.unless.extend(lost.filter(|_| may_add_one));
        self.exempt.extend((lost.is_some() || !may_add_one).then_some(value));
    }
}

pub(super) struct BlockModel<'m, 'a> {
    model: &'m mut Model<'a>,
    weight: f64,
    leaders: Leaders,
    live: BTreeMap<Value, Segment>,
    /// Each says that so many of some sorted terms are 1. None implies its neighbor.
    rows: Vec<(Vec<Term>, usize)>,
}

impl<'m, 'a> BlockModel<'m, 'a> {
    /// Adds `block` to `model`, and returns the leaders and their states on exit.
    pub(super) fn run(
        model: &'m mut Model<'a>,
        block: Block,
        leaders: Leaders,
        entry: Vec<(Value, State, Freedom)>,
    ) -> Result<(Leaders, FxHashMap<Value, State>), NoBound> {
        let (cx, weight, hoists) = (model.cx, model.weights.blocks[block], model.hoists(block));
        let mut this = Self { model, weight, leaders, live: BTreeMap::new(), rows: Vec::new() };
        for (value, state, freedom) in entry {
            let segment = Segment::new(state, cx.order().start(block));
            this.live.insert(value, Segment { names: 0, freedom, ..segment });
        }
        for value in entering(cx, block) {
            this.segment(this.leaders.of(value)).names += 1;
        }

        for (inst, gap) in cx.order().insts(cx.function(), block) {
            this.model.room -= this.live.len() as f64;
            if this.model.room < 0.0 {
                return Err(NoBound::PastBudget);
            }
            this.inst(inst, gap, hoists && cx.function().is_terminator(inst));
        }

        let values: Vec<Value> = this.live.keys().copied().collect();
        for value in values {
            this.cut(value, cx.order().end(block), false);
        }
        for (terms, least) in this.rows {
            this.model.program.at_least(&terms, &[], least as f64);
        }
        Ok((this.leaders, this.live.into_iter().map(|it| (it.0, it.1.state)).collect()))
    }

    fn segment(&mut self, value: Value) -> &mut Segment {
        self.live.get_mut(&value).expect("what is read is live")
    }

    fn inst(&mut self, inst: Inst, gap: Position, hoists: bool) {
        let (cx, function) = (self.model.cx, self.model.cx.function());
        let banks = cx.machine().banks();
        let whole = banks.clone().fold(RegSet::EMPTY, |all, bank| all | cx.whole_registers(bank));
        let mut demand = Demand::of(cx, inst, whole, &self.leaders);
        if hoists {
            let is_idle = |value: &&Value| demand.inputs.iter().all(|it| it.value != **value);
            let idle: Vec<Value> = self.live.keys().filter(is_idle).copied().collect();
            demand.inputs.extend(idle.into_iter().map(|value| Input { value, ..Input::default() }));
            for input in demand.inputs.iter() {
                self.allow_store(input.value);
            }
        }
        let reads: Vec<_> = demand.inputs.iter().map(|input| self.read(input, gap)).collect();
        let copy = whole_copy(function, inst).filter(|_| self.model.merges);
        let copied = copy.map(|[_, input]| self.leaders.of(input));
        if let Some(copy) = copy.filter(|_| !demand.results[0].dies) {
            self.leaders.note_copy(copy);
            self.segment(self.leaders.of(copy[0])).names += 1;
        }
        self.bury(inst);
        let writes: Vec<Term> = demand.results.iter().map(|result| self.write(result)).collect();

        for bank in banks {
            let registers = cx.whole_registers(bank);
            let spared = registers & demand.spared;
            // Before the instruction, after it, and beside the fixed inputs all through it.
            let [mut before, mut after, mut through] = std::array::from_fn(|_| Crowd::default());
            let mut fixed = RegSet::EMPTY;
            let inputs = || demand.inputs.iter().zip(&reads);
            for (input, &(absent, lost)) in inputs().filter(|it| function.bank(it.0.value) == bank)
            {
                let Input { value, registers, destroyed, held, .. } = *input;
                let may_stay = held == 0 && copied != Some(value);
                before.unless.extend((registers == 0).then_some(absent));
                before.input(
                    value,
                    registers,
                    may_stay && (1..=destroyed).contains(&registers),
                    lost,
                );
                after.input(value, held, may_stay, lost);
                let is_apart = !input.fixed.intersects(spared);
                through.input(value, held * usize::from(is_apart), may_stay && is_apart, lost);
                fixed |= input.fixed & spared;
            }
            // A pinned value may lend its register to its copy.
            let is_lent = inputs().any(|it| Some(it.0.value) == copied && it.0.held > 0);
            for (result, &in_slot) in demand.results.iter().zip(&writes) {
                if function.bank(result.operand.value) != bank || is_lent {
                    continue;
                }
                let is_early = !result.operand.is_late() && result.tied_to.is_none();
                let is_tied_apart = inputs()
                    .any(|it| Some(it.0.value) == result.tied_to && !it.0.fixed.intersects(spared));
                before.unless.extend(is_early.then_some(in_slot));
                if !result.is_fixed {
                    after.unless.push(in_slot);
                    through.unless.extend((is_early || is_tied_apart).then_some(in_slot));
                }
            }
            self.fit(bank, before, registers);
            self.fit(bank, after, spared);
            if !fixed.is_empty() {
                self.fit(bank, through, spared - fixed);
            }
        }

        match copied.and_then(|value| self.live.get_mut(&value)) {
            Some(segment) => segment.restart(Term::Zero),
            None if copied.is_some() => {}
            None => demand.results.iter().zip(writes).for_each(|it| self.define(it.0, it.1, gap)),
        }
    }

    /// Ends a segment at `input`. Returns whether the value is in no register as the instruction
    /// begins, and if a late use can tell, whether it is in none throughout.
    fn read(&mut self, input: &Input, gap: Position) -> (Term, Option<Term>) {
        let (value, slot_read) = (input.value, self.weight * self.model.prices.load);
        let state = self.segment(value).state;
        let reload = self.weight * self.model.reload_price(&state);
        self.cut(value, gap.early(), false);

        let mut absent = Term::Zero;
        if input.registers > 0 {
            self.model.program.charge(state.out, reload);
        } else {
            absent = self.model.program.binary("out", slot_read * input.early_anywhere as f64);
            let load = self.model.program.binary("load", reload);
            self.model.program.at_least(&[absent, load], &[state.out], 0.0);
            if state.remat.is_none() || input.early_anywhere > 0 {
                self.store_if(value, absent);
            }
        }
        if input.in_slot > 0 {
            self.model.program.charge(Term::One, slot_read * input.in_slot as f64);
            self.store_if(value, Term::One);
        }
        self.segment(value).restart(absent);
        self.cut(value, gap.late(), !input.has_choice && input.held == 0 && input.registers > 0);

        let lost = (input.held == 0 && input.late_anywhere > 0).then(|| {
            let lost = self.model.program.binary("out", slot_read * input.late_anywhere as f64);
            self.model.program.at_least(&[lost], &[absent], 0.0);
            self.store_if(value, lost);
            self.segment(value).restart(lost);
            lost
        });
        if input.held > 0 || lost.is_some() {
            self.cut(value, gap.after(), false);
        }
        (absent, lost)
    }

    /// Forgets the values that `inst` reads for the last time.
    fn bury(&mut self, inst: Inst) {
        let (cx, function) = (self.model.cx, self.model.cx.function());
        let dies = &cx.liveness().dies()[function.operand_span(inst)];
        let inputs = function.operands(inst).iter().zip(dies).filter(|it| it.0.is_use() && *it.1);
        let mut dead: Vec<Value> = inputs.map(|it| it.0.value).collect();
        dead.sort_unstable();
        dead.dedup();
        for leader in dead.into_iter().map(|it| self.leaders.of(it)).collect::<Vec<_>>() {
            self.segment(leader).names -= 1;
            if self.segment(leader).names == 0 {
                self.live.remove(&leader);
            }
        }
    }

    /// Whether `result` is written to a slot.
    fn write(&mut self, result: &Output) -> Term {
        let in_slot = match result.operand.constraint {
            Constraint::Slot => Term::One,
            Constraint::Any => self.model.program.binary("store", 0.0),
            _ => Term::Zero,
        };
        self.model.program.charge(in_slot, self.weight * self.model.prices.store);
        in_slot
    }

    fn define(&mut self, result: &Output, in_slot: Term, gap: Position) {
        let value = result.operand.value;
        let state = State { out: in_slot, mem: in_slot, remat: self.model.remat(value) };
        let is_early = !result.operand.is_late() && result.tied_to.is_none();
        self.live
            .insert(value, Segment::new(state, if is_early { gap.early() } else { gap.late() }));
        self.cut(value, gap.after(), false);
        if result.dies {
            self.live.remove(&value);
        }
    }

    /// Adds the rows that make `crowd` fit in `registers`, if it may not.
    fn fit(&mut self, bank: Bank, crowd: Crowd, registers: RegSet) {
        let (function, (unused_callee_saved, opened)) =
            (self.model.cx.function(), self.model.opened[bank]);
        let may_be_in = |it: &(&Value, &Segment)| {
            function.bank(*it.0) == bank
                && it.1.state.out != Term::One
                && !crowd.exempt.contains(it.0)
        };
        let others: Vec<Value> = self.live.iter().filter(may_be_in).map(|it| *it.0).collect();
        let most = crowd.certain + crowd.unless.len() + others.len();
        let Some(excess @ 1..) = most.checked_sub((registers - unused_callee_saved).len()) else {
            return;
        };
        let mut terms = crowd.unless;
        terms.extend(others.into_iter().map(|value| self.allow_leaving(value)));
        let (usable, all) = ((registers & unused_callee_saved).len(), unused_callee_saved.len());
        if usable > 0 {
            self.require([&terms[..], &[opened]].concat(), excess);
        }
        if (usable < all || all == 0) && excess > usable {
            self.require(terms, excess - usable);
        }
    }

    fn require(&mut self, mut terms: Vec<Term>, least: usize) {
        terms.retain(|&term| term != Term::Zero);
        terms.sort_unstable();
        // What `a` has beyond `b` can give at most one each.
        let columns = &self.model.program.columns;
        let most = |term: &Term| match *term {
            Term::Unknown(variable) => columns[variable].most as usize,
            _ => 1,
        };
        let implies = |a: &(Vec<Term>, usize), b: &(Vec<Term>, usize)| {
            let beyond =
                a.0.iter().filter(|it| **it == Term::One || b.0.binary_search(it).is_err());
            a.1 >= b.1 + beyond.map(most).sum::<usize>()
        };
        let row = (terms, least);
        if !self.rows.last().is_some_and(|last| implies(last, &row)) {
            while self.rows.pop_if(|last| implies(&row, last)).is_some() {}
            self.rows.push(row);
        }
    }

    /// The variable that says whether `value` leaves the registers in its present segment.
    fn allow_leaving(&mut self, value: Value) -> Term {
        let Segment { state, freedom, .. } = *self.segment(value);
        if freedom == Freedom::MayLeave {
            return state.out;
        }
        let out = if freedom == Freedom::OwnsOut {
            state.out
        } else {
            self.model.program.binary("out", 0.0)
        };
        self.model.program.at_least(&[out], &[state.out], 0.0);
        if state.remat.is_none() {
            self.store_if(value, out);
        } else {
            self.allow_store(value);
        }
        let segment = self.segment(value);
        (segment.state.out, segment.freedom) = (out, Freedom::MayLeave);
        out
    }

    /// The `mem` of `value`, which a store in this block can make 1.
    fn allow_store(&mut self, value: Value) -> Term {
        let Segment { state: State { mem: before, .. }, may_store, .. } = *self.segment(value);
        if may_store || before == Term::One {
            return before;
        }
        let program = &mut self.model.program;
        let store = program.binary("store", self.weight * self.model.prices.store);
        let mem = if before == Term::Zero { store } else { program.binary("mem", 0.0) };
        program.at_least(&[before, store], &[mem], 0.0);
        let segment = self.segment(value);
        (segment.state.mem, segment.may_store) = (mem, true);
        mem
    }

    fn store_if(&mut self, value: Value, condition: Term) {
        let mem = self.allow_store(value);
        self.model.program.at_least(&[mem], &[condition], 0.0);
    }

    /// Records the stretch of `value` that ends at `to`.
    fn cut(&mut self, value: Value, to: Position, is_fixed_read: bool) {
        let segment = self.segment(value);
        let (from, out) = (std::mem::replace(&mut segment.from, to), segment.state.out);
        if from < to {
            let range = LiveRange { value, from, to };
            self.model.stretches.push(Stretch { range, out, is_fixed_read });
        }
    }
}

impl Segment {
    fn new(state: State, from: Position) -> Self {
        Self { state, from, names: 1, freedom: Freedom::None, may_store: false }
    }

    /// Begins the next segment, in a register unless `out`.
    fn restart(&mut self, out: Term) {
        (self.state.out, self.freedom) = (out, Freedom::None);
    }
}
