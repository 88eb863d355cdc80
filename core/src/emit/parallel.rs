//! Parallel moves: ordering moves that must seem to happen at once.
//!
//! A move is ready when no other still has to read its target. What remains when none is ready
//! are cycles, and each is broken as [`Cycles`] says: by a native swap, a free register, three XORs
//! or a slot. Loads go last, so that their targets can serve as free registers.

use super::RegisterFile;
use crate::allocation::{Action, Allocation, Edit, Location, Point, Slot};
use crate::cost::Prices;
use crate::index::Id;
use crate::ir::Function;
use crate::machine::{Class, Reg, RegSet};

/// How a cycle of moves is broken. Where the chosen way cannot serve, as for a cycle through memory
/// or for XORs while the flags are live, a free register or else a slot does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cycles {
    /// By the cheapest means at hand.
    #[default]
    Auto,
    /// By three XORs for each exchange.
    Xor,
    /// By native exchanges.
    Swap,
    /// Through a free register.
    Scratch,
    /// Through a slot.
    Slot,
}

/// No two moves of a set have targets that overlap. Slots are equal or disjoint.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub(super) from: Location,
    pub(super) to: Location,
    pub(super) class: Class,
}

/// Where a parallel move happens.
pub(super) struct Site<'a> {
    pub(super) function: &'a Function,
    pub(super) prices: &'a Prices,
    pub(super) at: Point,
    pub(super) weight: f64,
    pub(super) keeps_flags: bool,
    /// The registers that must hold something afterwards.
    pub(super) held: RegSet,
    /// The slots from here on are free.
    pub(super) frame: u32,
    /// Knows which callee-saved registers are in use.
    pub(super) file: &'a mut RegisterFile,
    pub(super) allocation: &'a mut Allocation,
}

impl Site<'_> {
    fn emit(&mut self, action: Action) {
        self.allocation.edits.push(Edit { at: self.at, action });
    }

    /// Whether one instruction can make the move.
    fn is_direct(&self, from: Location, to: Location) -> bool {
        match (from.reg(), to.reg()) {
            (Some(_), Some(_)) => true,
            (Some(reg), None) | (None, Some(reg)) => {
                self.function.machine().spillable().contains(reg)
            }
            (None, None) => false,
        }
    }

    fn spare_slot(&mut self, class: Class) -> Location {
        let slot = Location::Slot(Slot::new(self.frame as usize));
        self.frame += self.function.machine().slots(class);
        self.allocation.slots = self.allocation.slots.max(self.frame);
        slot
    }
}

/// What is known of one location. All zero between parallel moves.
#[derive(Clone, Copy, Debug, Default)]
struct Traffic {
    /// How many pending moves read it.
    readers: u32,
    /// The pending move that writes it.
    writer: Option<u32>,
    /// The register that a slot is loaded into.
    loaded: Option<Reg>,
}

#[derive(Debug, Default)]
pub(crate) struct Sequencer {
    pub(crate) cycles: Cycles,
    moves: Vec<Move>,
    traffic: Vec<Traffic>,
    /// Ready moves: stores, which free a register, then moves between slots, then the rest.
    ready: [Vec<Move>; 3],
    /// Loads from slots that nothing writes.
    loads: Vec<Move>,
    /// Copies of loaded values, which replace further loads.
    copies: Vec<Move>,
    /// The registers that a pending move reads, and those that have their final contents.
    sources: RegSet,
    settled: RegSet,
}

impl Sequencer {
    /// Adds a move to the set that the next [`Self::run`] orders.
    #[inline]
    pub(super) fn add(&mut self, next: Move) {
        if next.from != next.to {
            self.moves.push(next);
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    #[inline]
    pub(super) fn run(&mut self, site: &mut Site<'_>) {
        if is_in_order(site, &self.moves) {
            for &Move { from, to, .. } in &self.moves {
                site.emit(Action::Move { from, to });
            }
        } else {
            self.reorder(site);
        }
        self.moves.clear();
    }

    fn reorder(&mut self, site: &mut Site<'_>) {
        self.prepare(site);
        let mut unfinished = 0;
        loop {
            while let Some(next) = self.ready.iter_mut().find_map(Vec::pop) {
                self.perform(site, next);
                self.release(site, next.from);
            }
            while unfinished < self.moves.len() && !self.is_pending(unfinished) {
                unfinished += 1;
            }
            if unfinished == self.moves.len() {
                break;
            }
            self.break_cycle(site, unfinished);
        }
        while let Some(load) = self.loads.pop() {
            self.perform(site, load);
        }
        for Move { from, to, .. } in self.copies.drain(..) {
            site.emit(Action::Move { from, to });
        }
    }

    fn at(&mut self, location: Location) -> &mut Traffic {
        let number = location.number();
        if number >= self.traffic.len() {
            self.traffic.resize(number + RegSet::CAPACITY, Traffic::default());
        }
        &mut self.traffic[number]
    }

    fn prepare(&mut self, site: &Site<'_>) {
        let mut moves = std::mem::take(&mut self.moves);
        (self.sources, self.settled) = (RegSet::EMPTY, site.held);
        for m in &moves {
            self.at(m.to).writer = Some(0);
            if let Some(reg) = m.to.reg() {
                self.settled.remove(reg);
            }
            if let (Location::Slot(_), Location::Reg(reg)) = (m.from, m.to)
                && site.is_direct(m.from, m.to)
            {
                self.at(m.from).loaded.get_or_insert(reg);
            }
        }
        let slot_sources: smallvec::SmallVec<[Location; 8]> =
            moves.iter().map(|m| m.from).filter(|from| from.reg().is_none()).collect();
        moves.retain(|&m| {
            let Traffic { loaded, writer, .. } = *self.at(m.from);
            match loaded.map(Location::Reg) {
                Some(first) if first != m.to => self.copies.push(Move { from: first, ..m }),
                _ if m.from.reg().is_none() && m.to.reg().is_some() && writer.is_none() => {
                    self.loads.push(m)
                }
                _ => return true,
            }
            false
        });
        for slot in slot_sources {
            self.at(slot).loaded = None;
        }
        for m in self.loads.iter().chain(&self.copies) {
            self.traffic[m.to.number()].writer = None;
        }
        for (m, index) in moves.iter().zip(0..) {
            self.at(m.to).writer = Some(index);
            self.read(m.from, 1);
        }
        self.moves = moves;
        for index in (0..self.moves.len()).rev() {
            self.wake(site, self.moves[index].to);
        }
    }

    fn is_pending(&self, index: usize) -> bool {
        self.traffic[self.moves[index].to.number()].writer == Some(index as u32)
    }

    fn read(&mut self, location: Location, readers: u32) {
        self.at(location).readers += readers;
        if let Some(reg) = location.reg() {
            self.sources.insert(reg);
        }
    }

    /// Makes the move that writes `target` ready, unless something still reads there.
    fn wake(&mut self, site: &Site<'_>, target: Location) {
        let is_read = match target {
            Location::Reg(reg) => self.sources.intersects(site.function.machine().aliases(reg)),
            Location::Slot(_) => self.at(target).readers > 0,
        };
        if !is_read && let Some(index) = self.at(target).writer.take() {
            let m = self.moves[index as usize];
            let rank = if m.to.reg().is_some() { 2 } else { usize::from(m.from.reg().is_none()) };
            self.ready[rank].push(m);
        }
    }

    /// One move less reads `source`.
    fn release(&mut self, site: &Site<'_>, source: Location) {
        self.at(source).readers -= 1;
        if self.at(source).readers == 0 {
            self.unblock(site, source);
        }
    }

    fn unblock(&mut self, site: &Site<'_>, source: Location) {
        let Location::Reg(reg) = source else { return self.wake(site, source) };
        self.sources.remove(reg);
        for alias in site.function.machine().aliases(reg) {
            self.wake(site, Location::Reg(alias));
        }
    }

    /// Makes every move that has yet to read `old` read `new` instead.
    fn redirect(&mut self, site: &Site<'_>, old: Location, new: Location) {
        let all = self.moves.iter_mut().chain(self.ready.iter_mut().flatten());
        for m in all.filter(|m| m.from == old) {
            m.from = new;
        }
        let readers = std::mem::take(&mut self.at(old).readers);
        if readers > 0 {
            self.read(new, readers);
            self.unblock(site, old);
        }
    }

    fn perform(&mut self, site: &mut Site<'_>, Move { from, to, class }: Move) {
        if site.is_direct(from, to) {
            site.emit(Action::Move { from, to });
        } else {
            let machine = site.function.machine();
            let able = machine.kind(class) & machine.spillable() & site.function.allocatable();
            let free = self.free_register(site, class, able);
            let through = Location::Reg(free.unwrap_or_else(|| self.borrow(site, class, able)));
            site.emit(Action::Move { from, to: through });
            site.emit(Action::Move { from: through, to });
        }
        if let Some(reg) = to.reg() {
            self.settled.insert(reg);
        }
    }

    /// A register of `able` that holds nothing. An unused callee-saved one is taken only if that costs
    /// less than a store and a load here.
    fn free_register(&self, site: &mut Site<'_>, class: Class, able: RegSet) -> Option<Reg> {
        let (machine, prices) = (site.function.machine(), site.prices);
        let free = able - machine.overlapping(self.sources | self.settled);
        let may_open = site.weight * (prices.store + prices.load) > prices.callee_saved;
        let unused_callee_saved = site.file.unused_callee_saved();
        let reg = machine.pick(
            class,
            if may_open { free.avoid(unused_callee_saved) } else { free - unused_callee_saved },
        )?;
        site.file.note_use(machine, reg);
        Some(reg)
    }

    /// Frees a register of `able` by parking its contents in a slot until the end.
    fn borrow(&mut self, site: &mut Site<'_>, class: Class, able: RegSet) -> Reg {
        let machine = site.function.machine();
        let reg =
            machine.pick(class, able.avoid(site.file.unused_callee_saved()).avoid(self.sources));
        let reg = reg.expect("validation leaves each value a spillable register");
        site.file.note_use(machine, reg);
        for held in machine.aliases(reg) & (self.sources | self.settled) {
            let class = machine.class_of(held).unwrap_or(class);
            let (from, to) = (Location::Reg(held), site.spare_slot(class));
            site.emit(Action::Move { from, to });
            if self.settled.contains(held) {
                self.settled.remove(held);
                self.loads.push(Move { from: to, to: from, class });
            }
            self.redirect(site, from, to);
        }
        reg
    }

    /// Unblocks the pending move numbered `blocked`, or takes a step towards that.
    fn break_cycle(&mut self, site: &mut Site<'_>, blocked: usize) {
        let machine = site.function.machine();
        let m = self.moves[blocked];
        let obstacle = m.to.reg().and_then(|reg| (machine.aliases(reg) & self.sources).first());
        let obstacle = obstacle.map_or(m.to, Location::Reg);
        let class = match obstacle {
            Location::Reg(reg) => machine.class_of(reg),
            Location::Slot(_) => (blocked..self.moves.len())
                .find(|&index| self.is_pending(index) && self.moves[index].from == obstacle)
                .map(|index| self.moves[index].class),
        };
        let class = class.expect("a pending move reads the obstacle");

        let bank = machine.bank_spec(machine.bank(class));
        let swaps = self.swaps_needed(m);
        let may_xor = bank.xor && !site.keeps_flags;
        match self.cycles {
            Cycles::Auto | Cycles::Swap if bank.swap && swaps.is_some() => {
                return self.swap(site, m, Action::Swap);
            }
            Cycles::Xor if may_xor && swaps.is_some() => {
                return self.swap(site, m, Action::XorSwap);
            }
            _ => {}
        }
        let prices = site.prices;
        let xor_pays = swaps
            .is_some_and(|swaps| 2.0 * swaps as f64 * prices.copy < prices.store + prices.load)
            && may_xor
            && self.cycles == Cycles::Auto;
        let targets = (blocked..self.moves.len()).filter(|&index| self.is_pending(index));
        let targets: RegSet = targets.filter_map(|index| self.moves[index].to.reg()).collect();
        let mut able =
            (machine.kind(class) & site.function.allocatable()) - machine.overlapping(targets);
        if xor_pays {
            able -= site.file.unused_callee_saved();
        } else if self.cycles == Cycles::Slot {
            able = RegSet::EMPTY;
        }
        let refuge = match self.free_register(site, class, able) {
            Some(reg) => Location::Reg(reg),
            None if xor_pays => return self.swap(site, m, Action::XorSwap),
            None => site.spare_slot(class),
        };
        // While it is being saved, the refuge counts as taken.
        self.read(refuge, 1);
        self.perform(site, Move { from: obstacle, to: refuge, class });
        if let Some(reg) = refuge.reg() {
            self.settled.remove(reg);
        }
        self.redirect(site, obstacle, refuge);
        self.release(site, refuge);
    }

    /// How many swaps the cycle of `first` takes, if it is a plain cycle of registers.
    fn swaps_needed(&self, first: Move) -> Option<usize> {
        let mut m = first;
        for swaps in 0..self.moves.len() {
            let traffic = self.traffic[m.from.number()];
            if m.from.reg().is_none() || traffic.readers != 1 {
                return None;
            }
            if m.from == first.to {
                return Some(swaps);
            }
            m = self.moves[traffic.writer? as usize];
        }
        None
    }

    /// Completes `m` by exchanging its ends.
    fn swap(&mut self, site: &mut Site<'_>, m: Move, action: fn(Reg, Reg) -> Action) {
        let (Location::Reg(from), Location::Reg(to)) = (m.from, m.to) else { return };
        site.emit(action(from, to));
        self.at(m.to).writer = None;
        self.at(m.from).readers = 0;
        self.settled.insert(to);
        self.redirect(site, m.to, m.from);
        let next = self.at(m.from).writer.map(|index| self.moves[index as usize]);
        if next.is_some_and(|next| next.from == next.to) {
            self.at(m.from).writer = None;
            self.settled.insert(from);
            self.release(site, m.from);
        }
    }
}

/// Whether `moves` can run just as they are, which is the common case. It may say no where they can.
#[inline]
fn is_in_order(site: &Site<'_>, moves: &[Move]) -> bool {
    if let [
        Move { from, to: to @ Location::Slot(_), .. }
        | Move { from: from @ Location::Slot(_), to, .. },
    ] = *moves
    {
        return site.is_direct(from, to);
    }
    // A slot that is named twice is loaded twice, or is both read and written.
    let (machine, mut written, mut slots) = (site.function.machine(), RegSet::EMPTY, 0u64);
    let mut is_new = |slot: Slot| {
        let bit = 1 << (slot.index() % 64);
        (slots & bit == 0, slots |= bit).0
    };
    moves.iter().all(|&Move { from, to, .. }| {
        let is_intact = match (from, to) {
            (Location::Reg(from), Location::Reg(to)) => {
                !written.contains(from) && !machine.aliases(to).contains(from)
            }
            (Location::Reg(from), Location::Slot(slot)) => !written.contains(from) && is_new(slot),
            (Location::Slot(slot), _) => is_new(slot),
        };
        if let Some(reg) = to.reg() {
            written |= machine.aliases(reg);
        }
        is_intact && site.is_direct(from, to)
    })
}
