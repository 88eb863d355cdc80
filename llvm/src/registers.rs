//! A target's registers as a [`Machine`].
//!
//! An allocator sees only whole registers, such as `rax`. Each of LLVM's classes becomes the set of
//! whole registers that hold its members, and says which sub-register to print for each.

use std::sync::Arc;

use regcolor_core::index::{Id, IdVec};
use regcolor_core::machine::{
    Bank, BankSpec, Class, ClassSpec, Machine, MachineError, MachineSpec, Reg, RegSet,
};
use rustc_hash::FxHashMap;

use crate::tables::{Name, Tables};
use crate::target::{BankCode, Isa};

/// One of LLVM's register classes.
#[derive(Debug)]
pub(crate) struct RegClass {
    pub(crate) bank: Bank,
    /// The whole registers that it may be in.
    pub(crate) constraint: Class,
    /// Its member in each of them.
    names: IdVec<Reg, Name>,
    /// A member that always holds zero.
    pub(crate) zero: Option<Name>,
}

impl RegClass {
    pub(crate) fn name(&self, reg: Reg) -> Name {
        self.names[reg]
    }
}

/// What a physical register is to an allocator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Physical {
    /// All or part of this whole register.
    In(Reg),
    /// It is reserved, or in no bank, as the flags are.
    Apart,
    /// It is wider than the registers of its bank.
    TooWide,
}

#[derive(Debug)]
pub(crate) struct Registers {
    pub(crate) machine: Arc<Machine>,
    pub(crate) banks: IdVec<Bank, &'static BankCode>,
    pub(crate) classes: FxHashMap<Name, RegClass>,
    pub(crate) physical: FxHashMap<Name, Physical>,
    /// What each register mask destroys.
    pub(crate) masks: FxHashMap<Name, RegSet>,
}

impl Registers {
    pub(crate) fn new(
        isa: &Isa,
        banks: &'static [BankCode],
        tables: &Tables,
    ) -> Result<Self, MachineError> {
        let usable = |members: &[Name]| -> Vec<Name> {
            members.iter().copied().filter(|name| !tables.reserved.contains(name)).collect()
        };
        let is_saved = |name: Name| tables.callee_saved.contains(name) && name != isa.link_register;

        let mut spec = MachineSpec::default();
        spec.name = format!("llvm-{}", isa.name);
        let (mut wholes, mut bank_of) =
            (IdVec::<Reg, Name>::default(), IdVec::<Reg, Bank>::default());
        for (code, bank) in banks.iter().zip((0..).map(Bank::new)) {
            let class = tables.classes.iter().find(|class| class.0 == code.class);
            let mut members = class.map_or(Vec::new(), |class| usable(&class.1));
            members.sort_by_key(|&name| is_saved(name));
            for &name in &members {
                wholes.push(name);
                bank_of.push(bank);
            }
            let mut bank = BankSpec::new(code.name);
            (bank.swap, bank.xor) = (code.swap.is_some(), code.xor.is_some());
            spec.banks.push(bank);
            let names = members.into_iter().map(Into::into).collect();
            spec.classes.push(ClassSpec::new(code.class, code.name, code.size, names));
        }
        spec.callee_saved =
            wholes.iter().filter(|&&it| is_saved(it)).map(|&it| it.into()).collect();

        let within =
            wholes.ids().flat_map(|reg| tables.family(wholes[reg]).map(move |it| (it, reg)));
        let within: FxHashMap<Name, Reg> = within.collect();
        let place = |name: Name| match within.get(name) {
            Some(&reg) => Physical::In(reg),
            None if tables.family(name).any(|part| within.contains_key(part)) => Physical::TooWide,
            None => Physical::Apart,
        };

        let mut sets: Vec<RegSet> = (0..banks.len())
            .map(|it| wholes.ids().filter(|&reg| bank_of[reg].index() == it).collect())
            .collect();
        let mut classes = FxHashMap::default();
        for (class, members) in &tables.classes {
            let regs = usable(members).into_iter().map(|name| Some((*within.get(name)?, name)));
            let Some(regs) = regs.collect::<Option<Vec<_>>>().filter(|regs| !regs.is_empty())
            else {
                continue;
            };
            let (bank, set) = (bank_of[regs[0].0], regs.iter().map(|it| it.0).collect::<RegSet>());
            if !sets.contains(&set) {
                sets.push(set);
                let (code, names) =
                    (&banks[bank.index()], set.into_iter().map(|it| wholes[it].into()));
                spec.classes.push(ClassSpec::new(
                    &format!("in_{class}"),
                    code.name,
                    code.size,
                    names.collect(),
                ));
            }
            let mut names = wholes.clone();
            for &(reg, name) in regs.iter().rev() {
                names[reg] = name;
            }
            let constraint = Class::new(sets.iter().position(|&it| it == set).unwrap_or_default());
            let zero = members.iter().copied().find(|name| tables.constant.contains(name));
            classes.insert(*class, RegClass { bank, constraint, names, zero });
        }

        let destroyed = |kept: &rustc_hash::FxHashSet<Name>| {
            wholes.ids().filter(|&reg| !kept.contains(wholes[reg])).collect()
        };
        Ok(Self {
            machine: Arc::new(Machine::new(spec)?),
            banks: banks.iter().collect(),
            classes,
            physical: tables.registers.keys().map(|&name| (name, place(name))).collect(),
            masks: tables.masks.iter().map(|(&name, kept)| (name, destroyed(kept))).collect(),
        })
    }

    /// The class that has all registers of `bank`, in which its values rest.
    pub(crate) fn resting(bank: Bank) -> Class {
        Class::new(bank.index())
    }

    pub(crate) fn bank(&self, reg: Reg) -> Bank {
        self.machine.bank(self.machine.class_of(reg).unwrap_or_default())
    }

    /// The whole register that `name` is in, if any.
    pub(crate) fn whole(&self, name: &str) -> Option<Reg> {
        match self.physical.get(name)? {
            Physical::In(reg) => Some(*reg),
            _ => None,
        }
    }
}
