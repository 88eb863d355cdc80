//! What the registers hold at one point of a walk.

use crate::index::{Id, IdVec};
use crate::ir::{Function, Value};
use crate::machine::{Machine, Reg, RegSet};

/// A value in a register at the boundary of a block. Any other live value is in its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resident {
    /// The value.
    pub value: Value,
    /// Its register.
    pub reg: Reg,
    /// Whether its slot holds it too.
    pub stored: bool,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(8))]
struct State {
    reg: Option<Reg>,
    /// Whether it is in a register and not in its slot.
    dirty: bool,
    /// Whether it is in the journal, and if so where it was at the start of the gap.
    touched: bool,
    origin: Option<Reg>,
}

/// Which value is in which register. Between instructions a value is in at most one.
///
/// Changes in the gap before an instruction are journaled and emitted as one parallel move, so a
/// value that is moved twice, or pushed out and put back, costs only the net change.
#[derive(Clone, Debug)]
pub struct RegisterFile {
    holders: [Value; RegSet::CAPACITY],
    occupied: RegSet,
    unused_callee_saved: RegSet,
    states: IdVec<Value, State>,
    pub(super) journal: Vec<Value>,
    /// Values that lost their register in this gap, and may yet get another.
    pub(super) displaced: Vec<Value>,
}

impl Default for RegisterFile {
    fn default() -> Self {
        Self {
            holders: [Value::UNDEFINED; RegSet::CAPACITY],
            occupied: RegSet::EMPTY,
            unused_callee_saved: RegSet::EMPTY,
            states: IdVec::default(),
            journal: Vec::new(),
            displaced: Vec::new(),
        }
    }
}

impl RegisterFile {
    /// The register that holds `value`.
    #[inline]
    pub fn reg(&self, value: Value) -> Option<Reg> {
        self.states[value].reg
    }

    /// The value in exactly `reg`.
    #[inline]
    pub fn holder(&self, reg: Reg) -> Option<Value> {
        self.occupied.contains(reg).then(|| self.holders[reg.index()])
    }

    /// The registers that hold a value. Others may overlap them.
    #[inline]
    pub fn occupied(&self) -> RegSet {
        self.occupied
    }

    /// The registers whose use would cost the function one more callee-saved register.
    #[inline]
    pub fn unused_callee_saved(&self) -> RegSet {
        self.unused_callee_saved
    }

    /// The old name of [`Self::unused_callee_saved`].
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "use `unused_callee_saved`")]
    pub fn unopened(&self) -> RegSet {
        self.unused_callee_saved
    }

    /// Whether the slot of the live `value` holds it.
    #[inline]
    pub fn is_stored(&self, value: Value) -> bool {
        !self.states[value].dirty
    }

    /// The values in the registers.
    #[inline]
    pub fn residents(&self) -> impl Iterator<Item = Resident> {
        self.occupied.into_iter().map(|reg| {
            let value = self.holders[reg.index()];
            Resident { value, reg, stored: self.is_stored(value) }
        })
    }

    /// The register of `candidates` whose contents are needed last, and that distance.
    #[inline]
    pub fn furthest(
        &self,
        machine: &Machine,
        candidates: RegSet,
        distance: impl Fn(Value) -> u32,
    ) -> Option<(Reg, u32)> {
        let needed = |reg: Reg| match machine.has_aliases() {
            false => self.holder(reg).map(&distance),
            true => self.overlapping(machine, reg).map(&distance).min(),
        };
        let needs = candidates.into_iter().map(|reg| (reg, needed(reg).unwrap_or(u32::MAX)));
        needs.max_by_key(|need| need.1)
    }

    fn overlapping(&self, machine: &Machine, reg: Reg) -> impl Iterator<Item = Value> {
        (machine.aliases(reg) & self.occupied).into_iter().map(|reg| self.holders[reg.index()])
    }

    pub(crate) fn reset(&mut self, function: &Function) {
        self.occupied = RegSet::EMPTY;
        self.unused_callee_saved = function.unused_callee_saved();
        self.states.reset(State::default(), function.values().len());
        self.journal.clear();
        self.displaced.clear();
    }

    /// Notes that the function uses `reg`.
    #[inline]
    pub(crate) fn note_use(&mut self, machine: &Machine, reg: Reg) {
        machine.note_use(&mut self.unused_callee_saved, reg);
    }

    /// Puts a value that is in no register into a free one, at no cost.
    #[inline]
    pub(crate) fn insert(&mut self, Resident { value, reg, stored }: Resident) {
        self.holders[reg.index()] = value;
        self.occupied.insert(reg);
        let state = &mut self.states[value];
        (state.reg, state.dirty) = (Some(reg), !stored);
    }

    /// Moves what the registers hold to the end of `out`.
    #[inline]
    pub(crate) fn empty_into(&mut self, out: &mut Vec<Resident>) {
        let states = &mut *self.states;
        for reg in std::mem::take(&mut self.occupied) {
            let value = self.holders[reg.index()];
            let stored = !std::mem::take(&mut states[value.index()]).dirty;
            out.push(Resident { value, reg, stored });
        }
    }

    /// Forgets a value that is dead.
    #[inline]
    pub(crate) fn remove(&mut self, value: Value) {
        let state = &mut self.states[value];
        state.dirty = false;
        if let Some(reg) = state.reg.take() {
            self.occupied.remove(reg);
        }
    }

    /// Forgets a dead value that this gap has lifted, so that it counts as no eviction.
    #[inline]
    pub(super) fn forget(&mut self, value: Value) {
        self.states[value] = State::default();
    }

    #[inline]
    pub(crate) fn set_stored(&mut self, value: Value, stored: bool) {
        self.states[value].dirty = !stored;
    }

    /// If `value` is in a register and `is_in_doubt`, its slot no longer counts as holding it.
    #[inline]
    pub(crate) fn doubt_slot(&mut self, value: Value, is_in_doubt: bool) {
        let state = &mut self.states[value];
        state.dirty |= is_in_doubt & state.reg.is_some();
    }

    /// Takes `value` out of its register in this gap.
    #[inline]
    pub(crate) fn lift(&mut self, value: Value) {
        let state = &mut self.states[value];
        if !state.touched {
            (state.touched, state.origin) = (true, state.reg);
            self.journal.push(value);
        }
        if let Some(reg) = state.reg.take() {
            self.occupied.remove(reg);
        }
    }

    /// Displaces the values in exactly these registers.
    #[inline]
    pub(super) fn displace(&mut self, regs: RegSet) {
        for reg in regs & self.occupied {
            let value = self.holders[reg.index()];
            self.lift(value);
            self.displaced.push(value);
        }
    }

    /// Moves or loads `value` into `reg` in this gap, and displaces what is there.
    #[inline]
    pub(crate) fn assign(&mut self, machine: &Machine, value: Value, reg: Reg) {
        if self.reg(value) != Some(reg) {
            self.lift(value);
            self.displace(machine.aliases(reg));
            self.insert(Resident { value, reg, stored: self.is_stored(value) });
        }
    }

    /// The register that `value` was in before the moves in front of the current instruction.
    #[inline]
    pub fn origin(&self, value: Value) -> Option<Reg> {
        let state = self.states[value];
        if state.touched { state.origin } else { state.reg }
    }

    /// Whether there are changes that no instruction has followed yet.
    #[inline]
    pub(crate) fn has_open_gap(&self) -> bool {
        !self.journal.is_empty()
    }

    #[inline]
    pub(super) fn close_gap(&mut self) {
        for value in self.journal.drain(..) {
            self.states[value].touched = false;
        }
        self.displaced.clear();
    }
}
