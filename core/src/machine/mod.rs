//! Machines: registers, how they overlap, and the banks and classes that group them.
//!
//! A machine is data. [`MachineSpec`] is the form that people write, and [`Machine`] the checked
//! form that allocators query.

mod build;
mod builtin;
mod error;
mod regset;
mod spec;

pub use error::MachineError;
pub use regset::{RegSet, Regs};
pub use spec::{BankSpec, ClassSpec, MachineSpec};

use crate::id;
use crate::index::{Id, IdVec, Ids};

id!(
    /// A machine register.
    pub Reg(u8)
);
id!(
    /// A set of registers of one bank and one size, in order of preference. Classes may overlap.
    pub Class(u8)
);
id!(
    /// A register file, such as the integer registers. A register is in one bank.
    pub Bank(u8)
);
id!(
    /// A way to name a sub-register, such as the low 32 bits.
    pub Part(u8)
);

/// The size of a stack slot in bytes. A wider value also takes the slots that follow.
pub const SLOT_BYTES: u32 = 8;

/// A target's registers, and what it can do with them.
#[derive(Clone, Debug)]
pub struct Machine {
    spec: MachineSpec,
    regs: IdVec<Reg, RegData>,
    classes: IdVec<Class, ClassData>,
    banks: IdVec<Bank, BankData>,
    part_names: IdVec<Part, String>,
    allocatable: RegSet,
    spillable: RegSet,
    callee_saved: RegSet,
    discouraged: RegSet,
    call_clobbers: RegSet,
    flags: RegSet,
    has_aliases: bool,
}

#[derive(Clone, Debug, Default)]
struct RegData {
    name: String,
    /// The first class that lists it.
    class: Option<Class>,
    aliases: RegSet,
    /// Its sub-registers, nested ones included.
    parts: Vec<(Part, Reg)>,
}

#[derive(Clone, Debug)]
struct ClassData {
    bank: Bank,
    size: u32,
    members: RegSet,
    home: RegSet,
    kind: RegSet,
    /// The members, then the other registers of the same kind.
    order: Vec<Reg>,
    /// Whether that is also the order of their numbers, as it usually is.
    is_ascending: bool,
}

#[derive(Clone, Debug)]
struct BankData {
    members: RegSet,
    moves_to: Vec<Bank>,
}

impl PartialEq for Machine {
    fn eq(&self, other: &Self) -> bool {
        self.spec == other.spec
    }
}

impl Machine {
    /// The machine's name.
    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// The description that it was made from.
    pub fn spec(&self) -> &MachineSpec {
        &self.spec
    }

    /// All registers, reserved ones included.
    pub fn regs(&self) -> Ids<Reg> {
        self.regs.ids()
    }

    /// The name of `reg`.
    pub fn reg_name(&self, reg: Reg) -> &str {
        &self.regs[reg].name
    }

    /// The register called `name`, in any letter case.
    pub fn find_reg(&self, name: &str) -> Option<Reg> {
        self.regs().find(|&reg| self.reg_name(reg).eq_ignore_ascii_case(name))
    }

    /// The first class that lists `reg`, which gives its bank and size.
    #[inline]
    pub fn class_of(&self, reg: Reg) -> Option<Class> {
        self.regs[reg].class
    }

    /// The registers that share a unit with `reg`, itself included.
    #[inline]
    pub fn aliases(&self, reg: Reg) -> RegSet {
        self.regs[reg].aliases
    }

    /// The registers that share a unit with any of `regs`.
    #[inline]
    pub fn overlapping(&self, regs: RegSet) -> RegSet {
        if !self.has_aliases {
            return regs;
        }
        regs.into_iter().fold(regs, |all, reg| all | self.aliases(reg))
    }

    /// Whether any two registers overlap.
    #[inline]
    pub fn has_aliases(&self) -> bool {
        self.has_aliases
    }

    /// The sub-register `part` of `reg`, or `reg` itself if no part is named.
    #[inline]
    pub fn part(&self, reg: Reg, part: Option<Part>) -> Option<Reg> {
        let Some(part) = part else { return Some(reg) };
        self.regs[reg].parts.iter().find(|entry| entry.0 == part).map(|entry| entry.1)
    }

    /// Whether `inner` is `outer` or one of its sub-registers.
    pub fn contains(&self, outer: Reg, inner: Reg) -> bool {
        outer == inner || self.regs[outer].parts.iter().any(|entry| entry.1 == inner)
    }

    /// Those of `regs` that are no sub-register of another among them.
    #[inline]
    pub fn outermost(&self, regs: RegSet) -> RegSet {
        if !self.has_aliases {
            return regs;
        }
        regs - regs.into_iter().flat_map(|reg| &self.regs[reg].parts).map(|entry| entry.1).collect()
    }

    /// All ways to name a sub-register.
    pub fn parts(&self) -> Ids<Part> {
        self.part_names.ids()
    }

    /// The name of `part`.
    pub fn part_name(&self, part: Part) -> &str {
        &self.part_names[part]
    }

    /// All classes. The first is the default for a value.
    pub fn classes(&self) -> Ids<Class> {
        self.classes.ids()
    }

    /// The name of `class`.
    pub fn class_name(&self, class: Class) -> &str {
        &self.spec.classes[class.index()].name
    }

    /// The class called `name`, in any letter case.
    pub fn find_class(&self, name: &str) -> Option<Class> {
        self.classes().find(|&class| self.class_name(class).eq_ignore_ascii_case(name))
    }

    /// The registers of `class`, reserved ones included.
    #[inline]
    pub fn members(&self, class: Class) -> RegSet {
        self.classes[class].members
    }

    /// Where a value of `class` rests between instructions: in the class, or in the one that an
    /// unspillable class is copied to.
    #[inline]
    pub fn home(&self, class: Class) -> RegSet {
        self.classes[class].home
    }

    /// The registers with the bank and the size of `class`. Each of them can hold its values.
    #[inline]
    pub fn kind(&self, class: Class) -> RegSet {
        self.classes[class].kind
    }

    /// The registers of [`Self::kind`] in order of preference, the class's own first.
    #[inline]
    pub fn order(&self, class: Class) -> &[Reg] {
        &self.classes[class].order
    }

    /// The register of `regs` that `class` prefers.
    #[inline]
    pub fn pick(&self, class: Class, regs: RegSet) -> Option<Reg> {
        let data = &self.classes[class];
        if data.is_ascending {
            return (regs & data.kind).first();
        }
        data.order.iter().copied().find(|&reg| regs.contains(reg))
    }

    /// The size in bytes of the registers of `class`.
    #[inline]
    pub fn size(&self, class: Class) -> u32 {
        self.classes[class].size
    }

    /// How many slots a value of `class` takes.
    #[inline]
    pub fn slots(&self, class: Class) -> u32 {
        self.size(class).div_ceil(SLOT_BYTES)
    }

    /// The bank of `class`.
    #[inline]
    pub fn bank(&self, class: Class) -> Bank {
        self.classes[class].bank
    }

    /// All banks.
    pub fn banks(&self) -> Ids<Bank> {
        self.banks.ids()
    }

    /// The name of `bank`, and how its registers can be exchanged.
    pub fn bank_spec(&self, bank: Bank) -> &BankSpec {
        &self.spec.banks[bank.index()]
    }

    /// The registers of `bank`.
    #[inline]
    pub fn bank_members(&self, bank: Bank) -> RegSet {
        self.banks[bank].members
    }

    /// Whether one instruction copies a register of `from` to a register of `to`.
    pub fn can_move(&self, from: Bank, to: Bank) -> bool {
        from == to || self.banks[from].moves_to.contains(&to)
    }

    /// The registers that are in a class and not reserved.
    #[inline]
    pub fn allocatable(&self) -> RegSet {
        self.allocatable
    }

    /// The registers that can be stored to a slot and loaded from one.
    #[inline]
    pub fn spillable(&self) -> RegSet {
        self.spillable
    }

    /// The registers that a function must save and restore if it uses them.
    #[inline]
    pub fn callee_saved(&self) -> RegSet {
        self.callee_saved
    }

    /// The old name of [`Self::note_use`].
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "use `note_use`")]
    pub fn open(&self, unused_callee_saved: &mut RegSet, reg: Reg) {
        self.note_use(unused_callee_saved, reg);
    }

    /// Takes out of `unused_callee_saved` the register, if any, that must be saved to use `reg`.
    #[inline]
    pub fn note_use(&self, unused_callee_saved: &mut RegSet, reg: Reg) {
        if unused_callee_saved.contains(reg) {
            *unused_callee_saved -= self.overlapping(self.aliases(reg) & self.callee_saved);
        }
    }

    /// The registers that regalloc2 calls non-preferred: the callee-saved ones, and any that the
    /// description adds.
    pub fn discouraged(&self) -> RegSet {
        self.discouraged
    }

    /// The registers that an ordinary call destroys, whole or in part.
    pub fn call_clobbers(&self) -> RegSet {
        self.call_clobbers
    }

    /// The condition flags, which a XOR swap destroys. Empty if the machine has none.
    pub fn flags(&self) -> RegSet {
        self.flags
    }
}
