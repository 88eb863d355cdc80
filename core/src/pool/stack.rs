//! One last-in-first-out stack of available registers for each pool.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Pool, PoolError, Register};
use crate::index::Id;

/// The available registers. The one that was pushed last is handed out first.
#[derive(Clone, Debug, Default)]
pub struct RegisterStack {
    pools: Vec<Stack>,
    available: FxHashSet<Register>,
    allocatable: FxHashSet<Register>,
    reservations: FxHashMap<Register, u32>,
    allows_infinite: bool,
}

#[derive(Clone, Debug, Default)]
struct Stack {
    registers: Vec<Register>,
    next_infinite: u32,
}

impl RegisterStack {
    /// A stack that hands out `registers` in their order.
    pub fn new(registers: impl DoubleEndedIterator<Item = Register>) -> Self {
        let mut stack = Self::default();
        for register in registers.rev() {
            stack.include(register);
        }
        stack
    }

    /// Chooses whether an empty pool makes infinite registers. By default it does not.
    #[must_use]
    pub fn allow_infinite(self, allows_infinite: bool) -> Self {
        Self { allows_infinite, ..self }
    }

    /// Takes the top register of `pool`, or makes the next infinite one that is not reserved.
    pub fn pop(&mut self, pool: Pool) -> Result<Register, PoolError> {
        self.pop_where(pool, |_| true)
    }

    /// The same, but it passes over the registers that are not `suitable`.
    pub fn pop_where(
        &mut self,
        pool: Pool,
        suitable: impl Fn(Register) -> bool,
    ) -> Result<Register, PoolError> {
        match self.stack(pool).registers.iter().copied().rfind(|&register| suitable(register)) {
            Some(register) if self.is_reserved(register) => Err(PoolError::Reserved(register)),
            Some(register) => {
                self.remove(register);
                Ok(register)
            }
            None if self.allows_infinite => loop {
                let stack = self.stack(pool);
                let register = Register::infinite(pool, stack.next_infinite);
                stack.next_infinite += 1;
                if !self.is_reserved(register) {
                    break Ok(register);
                }
            },
            None => Err(PoolError::OutOfRegisters),
        }
    }

    /// Puts `register` on top, from wherever it was. One that is reserved, or real and not
    /// allocatable, is ignored. (xDSL takes a reserved infinite one, and fails when it pops it.)
    pub fn push(&mut self, register: Register) {
        let belongs = register.is_infinite || self.allocatable.contains(&register);
        if belongs && !self.is_reserved(register) {
            self.remove(register);
            self.available.insert(register);
            self.stack(register.pool).registers.push(register);
        }
    }

    /// Makes `register` allocatable, and pushes it.
    pub fn include(&mut self, register: Register) {
        self.allocatable.insert(register);
        self.push(register);
    }

    /// Takes `register` off the stack, and out of the allocatable ones.
    pub fn exclude(&mut self, register: Register) {
        self.allocatable.remove(&register);
        self.remove(register);
    }

    /// Keeps `register` from being pushed until it is unreserved as often. It is not moved.
    pub fn reserve(&mut self, register: Register) {
        *self.reservations.entry(register).or_default() += 1;
    }

    /// Gives up one reservation. The register is not moved.
    pub fn unreserve(&mut self, register: Register) -> Result<(), PoolError> {
        let count = self.reservations.remove(&register).ok_or(PoolError::NotReserved(register))?;
        self.reservations.extend((count > 1).then_some((register, count - 1)));
        Ok(())
    }

    fn is_reserved(&self, register: Register) -> bool {
        self.reservations.contains_key(&register)
    }

    fn remove(&mut self, register: Register) {
        if self.available.remove(&register) {
            let registers = &mut self.stack(register.pool).registers;
            let place = registers.iter().rposition(|&other| other == register);
            if let Some(place) = place {
                registers.remove(place);
            }
        }
    }

    fn stack(&mut self, pool: Pool) -> &mut Stack {
        if self.pools.len() <= pool.index() {
            self.pools.resize_with(pool.index() + 1, Stack::default);
        }
        &mut self.pools[pool.index()]
    }
}
