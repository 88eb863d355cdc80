//! The result of allocation: a location for each operand, and a list of edits.
//!
//! Every strategy, ours or not, ends in this one type, so that one checker, one cost model and
//! one printer serve them all.

use crate::id;
use crate::index::{Id, Lists};
use crate::ir::{Edge, Function, Inst, Value};
use crate::machine::{Machine, Reg, RegSet};

id!(
    /// A stack slot of eight bytes. A wider value also takes the slots that follow.
    pub Slot(u32)
);

/// A register or a stack slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    /// A register.
    Reg(Reg),
    /// A stack slot.
    Slot(Slot),
}

impl Location {
    /// The register, if it is one.
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Reg(reg) => Some(reg),
            Self::Slot(_) => None,
        }
    }

    /// The register's name, or `slotN`.
    pub fn name(self, machine: &Machine) -> String {
        match self {
            Self::Reg(reg) if reg.index() < machine.regs().len() => machine.reg_name(reg).into(),
            Self::Reg(reg) => format!("register {}", reg.index()),
            Self::Slot(slot) => format!("slot{}", slot.index()),
        }
    }

    /// A number that is dense over registers and then slots.
    #[inline]
    pub(crate) fn number(self) -> usize {
        match self {
            Self::Reg(reg) => reg.index(),
            Self::Slot(slot) => RegSet::CAPACITY + slot.index(),
        }
    }
}

/// Where an edit runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Point {
    /// Just before an instruction.
    Before(Inst),
    /// Just after an instruction that is not a terminator.
    After(Inst),
    /// On an edge: after its source's terminators, and before its target.
    Edge(Edge),
}

impl Point {
    /// A key that orders points as the function's text does.
    #[inline]
    pub fn order(self, function: &Function) -> u64 {
        let (inst, rank) = match self {
            Self::Before(inst) => (inst, 0),
            Self::After(inst) => (inst, 1),
            Self::Edge(edge) => (function.last_inst(function.source(edge)), 2 + edge.index()),
        };
        (inst.index() as u64) << 32 | rank as u64
    }

    /// The point in words.
    pub fn describe(self, function: &Function) -> String {
        match self {
            Self::Before(inst) => format!("before instruction {}", inst.index()),
            Self::After(inst) => format!("after instruction {}", inst.index()),
            Self::Edge(edge) => {
                let [from, to] = [function.source(edge), function.target(edge)];
                let [from, to] = [from, to].map(|block| function.block_name(block));
                format!("on the edge from {from} to {to}")
            }
        }
    }
}

/// What an edit does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// A move between registers, a store or a load. Never from a slot to a slot.
    Move {
        /// What is read.
        from: Location,
        /// What is written.
        to: Location,
    },
    /// A native exchange of two registers.
    Swap(Reg, Reg),
    /// An exchange by three XORs, which destroy the machine's flags.
    XorSwap(Reg, Reg),
    /// The definition of a rematerializable value, run again.
    Remat {
        /// The value that is computed.
        value: Value,
        /// The register that receives it.
        to: Reg,
    },
}

impl Action {
    /// The locations that it names.
    pub fn locations(self) -> [Location; 2] {
        match self {
            Self::Move { from, to } => [from, to],
            Self::Swap(a, b) | Self::XorSwap(a, b) => [a, b].map(Location::Reg),
            Self::Remat { to, .. } => [Location::Reg(to); 2],
        }
    }
}

/// An instruction that the allocator adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    /// Where it runs.
    pub at: Point,
    /// What it does.
    pub action: Action,
}

/// An allocation of one function. Nothing here is trusted: see [`check`](crate::check::check).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Allocation {
    /// The location of each of [`Function::all_operands`]. For an operand that names a part of
    /// its value, this is the sub-register.
    pub operands: Vec<Location>,
    /// The edits. Those at one point run in the order listed.
    pub edits: Vec<Edit>,
    /// How many slots the frame has.
    pub slots: u32,
    /// The instructions whose commutable pair was exchanged. `operands` keeps the function's order.
    pub commuted: Vec<Inst>,
    /// How the allocator got there. The checker and the cost model ignore this.
    pub effort: Effort,
}

/// Counts that describe an allocator's work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Effort {
    /// How often a live value left the registers, or was defined outside them.
    pub evictions: u64,
    /// At how many instructions a value could not be where the strategy's plan had it.
    pub repairs: u64,
    /// How many graphs were built and colored.
    pub rounds: u64,
    /// How many functions an exact spiller left to the usual one.
    pub fallbacks: u64,
    /// At how many instructions a spiller left more values in registers than fit.
    pub excess_pressure: u64,
}

impl std::ops::AddAssign for Effort {
    fn add_assign(&mut self, other: Self) {
        self.evictions = self.evictions.saturating_add(other.evictions);
        self.repairs = self.repairs.saturating_add(other.repairs);
        self.rounds = self.rounds.saturating_add(other.rounds);
        self.excess_pressure = self.excess_pressure.saturating_add(other.excess_pressure);
        self.fallbacks = self.fallbacks.saturating_add(other.fallbacks);
    }
}

impl Allocation {
    /// The callee-saved registers that it uses, which the function must save and restore.
    pub fn callee_saved(&self, machine: &Machine) -> RegSet {
        let named = self.edits.iter().flat_map(|edit| edit.action.locations());
        let used = named.chain(self.operands.iter().copied()).filter_map(Location::reg).collect();
        machine.overlapping(used) & machine.callee_saved()
    }

    /// The locations of the operands of `inst`.
    #[inline]
    pub fn of(&self, function: &Function, inst: Inst) -> &[Location] {
        &self.operands[function.operand_span(inst)]
    }
}

id!(PointKey(u32));

/// The edits of an allocation, by point.
#[derive(Debug)]
pub struct EditIndex {
    lists: Lists<PointKey, u32>,
    insts: usize,
}

impl EditIndex {
    /// Each point must exist in `function`, as it does once the checker has accepted `allocation`.
    pub fn new(function: &Function, allocation: &Allocation) -> Self {
        let insts = function.insts().len();
        let keyed = allocation.edits.iter().zip(0..).map(|(edit, n)| (key(edit.at, insts), n));
        let lists = Lists::group(2 * insts + function.edges().len(), keyed);
        Self { lists, insts }
    }

    /// The numbers of the edits at `point`, in the order in which they run.
    #[inline]
    pub fn at(&self, point: Point) -> impl DoubleEndedIterator<Item = usize> {
        self.lists[key(point, self.insts)].iter().map(|&number| number as usize)
    }
}

#[inline]
fn key(point: Point, insts: usize) -> PointKey {
    PointKey::new(match point {
        Point::Before(inst) => 2 * inst.index(),
        Point::After(inst) => 2 * inst.index() + 1,
        Point::Edge(edge) => 2 * insts + edge.index(),
    })
}
