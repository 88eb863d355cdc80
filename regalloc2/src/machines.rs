//! The machine that a regalloc2 environment describes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use regalloc2::{Function, MachineEnv, OperandConstraint, PReg, PRegSet, RegClass};
use regcolor_core::index::IdVec;
use regcolor_core::machine::{
    Class, ClassSpec, Machine, MachineError, MachineSpec, Reg, SLOT_BYTES,
};

use crate::convert::Origin;

const CLASSES: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];
const BANKS: [(&str, char); 3] = [("int", 'i'), ("float", 'f'), ("vector", 'v')];
/// A `Limit` of 2⁶ or more is no limit.
const LIMITS: usize = 6;

/// All that a machine depends on. Sets of registers are a word for each class.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Environment {
    preferred: [u64; 3],
    non_preferred: [u64; 3],
    /// Other registers that operands are fixed to.
    reserved: [u64; 3],
    /// Bit n is set if an operand is limited to the first 2ⁿ registers.
    limits: [u8; 3],
    slots: [u32; 3],
}

impl Environment {
    pub(crate) fn new(
        function: &(impl Function + ?Sized),
        env: &MachineEnv,
        origin: Origin,
    ) -> Result<Self, String> {
        let words = |sets: &[PRegSet; 3]| {
            CLASSES.map(|class| {
                let own = sets[class as usize]
                    .into_iter()
                    .filter(|preg| preg.index() >> 6 == class as usize);
                own.fold(0u64, |word, preg| word | 1 << preg.hw_enc())
            })
        };
        let (preferred, others) =
            (words(&env.preferred_regs_by_class), words(&env.non_preferred_regs_by_class));
        let non_preferred = std::array::from_fn(|bank| others[bank] & !preferred[bank]);
        // Cranelift panics if it is asked for the size of a class that has no register.
        let slots = CLASSES.map(|class| match preferred[class as usize] | others[class as usize] {
            0 if origin == Origin::Compiler => 1,
            _ => u32::try_from(function.spillslot_size(class)).unwrap_or(u32::MAX).max(1),
        });
        let mut this = Self { preferred, non_preferred, slots, ..Self::default() };
        for operand in crate::convert::operands(function) {
            let bank = operand.class() as usize;
            match operand.constraint() {
                OperandConstraint::Limit(count) if count < 1 << LIMITS => {
                    this.limits[bank] |= count as u8
                }
                OperandConstraint::FixedReg(preg) if env.fixed_stack_slots.contains(&preg) => {
                    return Err("operands in `fixed_stack_slots` are not supported".into());
                }
                OperandConstraint::FixedReg(preg) => {
                    this.reserved[bank] |= 1 << preg.hw_enc() & !(preferred[bank] | others[bank]);
                }
                _ => {}
            }
        }
        Ok(this)
    }
}

/// A machine, with its registers and classes by regalloc2's numbers.
#[derive(Debug)]
pub(crate) struct Target {
    pub(crate) machine: Arc<Machine>,
    regs: [[Option<Reg>; 64]; 3],
    pregs: IdVec<Reg, PReg>,
    limits: [[Option<Class>; LIMITS]; 3],
}

/// The machines met so far. Most files have one.
#[derive(Debug, Default)]
pub(crate) struct Machines(Mutex<HashMap<Environment, Arc<Target>>>);

impl Machines {
    pub(crate) fn get(&self, environment: Environment) -> Result<Arc<Target>, MachineError> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(target) = known.get(&environment) {
            return Ok(target.clone());
        }
        let target = Arc::new(Target::new(&environment)?);
        known.insert(environment, target.clone());
        Ok(target)
    }
}

fn names(bank: usize, bits: u64) -> Vec<String> {
    (0..64)
        .filter(|number| bits >> number & 1 == 1)
        .map(|number| format!("p{number}{}", BANKS[bank].1))
        .collect()
}

fn limit_name(bank: usize, log: usize) -> String {
    format!("{}_below_{}", BANKS[bank].0, 1 << log)
}

impl Target {
    fn new(env: &Environment) -> Result<Self, MachineError> {
        let mut spec = MachineSpec::default();
        spec.name = "regalloc2".into();
        let class = |bank: usize, name: &str, mask: u64| {
            let order = [env.preferred[bank], env.non_preferred[bank], env.reserved[bank]];
            let size = env.slots[bank].saturating_mul(SLOT_BYTES);
            ClassSpec::new(
                name,
                BANKS[bank].0,
                size,
                order.into_iter().flat_map(|bits| names(bank, bits & mask)).collect(),
            )
        };
        for (bank, (name, _)) in BANKS.into_iter().enumerate() {
            spec.classes.push(class(bank, name, u64::MAX));
            spec.reserved.extend(names(bank, env.reserved[bank]));
            let list = if bank == 0 { &mut spec.callee_saved } else { &mut spec.discouraged };
            list.extend(names(bank, env.non_preferred[bank]));
        }
        for (bank, limits) in env.limits.into_iter().enumerate() {
            let logs = (0..LIMITS).filter(|log| limits >> log & 1 == 1);
            spec.classes
                .extend(logs.map(|log| class(bank, &limit_name(bank, log), (1 << (1 << log)) - 1)));
        }

        let machine = Arc::new(Machine::new(spec)?);
        let regs: [[Option<Reg>; 64]; 3] = std::array::from_fn(|bank| {
            std::array::from_fn(|number| machine.find_reg(&names(bank, 1 << number)[0]))
        });
        let limits = std::array::from_fn(|bank| {
            std::array::from_fn(|log| machine.find_class(&limit_name(bank, log)))
        });
        let mut pregs = IdVec::filled(PReg::invalid(), machine.regs().len());
        for (index, reg) in regs.as_flattened().iter().enumerate() {
            if let Some(reg) = *reg {
                pregs[reg] = PReg::from_index(index);
            }
        }
        Ok(Self { machine, regs, pregs, limits })
    }

    pub(crate) fn reg(&self, preg: PReg) -> Option<Reg> {
        *self.regs.as_flattened().get(preg.index())?
    }

    pub(crate) fn preg(&self, reg: Reg) -> PReg {
        self.pregs[reg]
    }

    /// The class of the first `count` registers of `class`, unless that is no limit.
    pub(crate) fn limited(&self, class: RegClass, count: usize) -> Option<Class> {
        *self.limits[class as usize].get(count.ilog2() as usize)?
    }
}
