//! Giving values registers from a stack, and taking them back.

use super::{Pool, PoolError, Register, RegisterStack};

/// The values of some program. As in xDSL, a value's *type* is its class and, once it is
/// allocated, its register.
pub trait ValueTypes {
    /// A value.
    type Value: Copy;

    /// The pool that `value` draws on, or `None` if it needs no register.
    fn pool(&self, value: Self::Value) -> Option<Pool>;

    /// Its register, if it is allocated.
    fn register(&self, value: Self::Value) -> Option<Register>;

    /// Gives it `register`. Its class stays.
    fn retype(&mut self, value: Self::Value, register: Register);

    /// Its type, as a diagnostic shows it.
    fn type_name(&self, value: Self::Value) -> String;

    /// The hook that picks the register for an unallocated value of `pool`. By default it is the
    /// top of the stack. With `None` the value stays unallocated.
    fn new_type_for_value(
        &mut self,
        _value: Self::Value,
        pool: Pool,
        available_registers: &mut RegisterStack,
    ) -> Result<Option<Register>, PoolError> {
        available_registers.pop(pool).map(Some)
    }
}

/// The base of an allocator that walks backwards: a value takes a register at its last use, and
/// gives it back at its definition.
#[derive(Debug)]
#[non_exhaustive]
pub struct ValueAllocator<T> {
    /// The registers that no live value has.
    pub available_registers: RegisterStack,
    /// The values.
    pub types: T,
}

impl<T: ValueTypes> ValueAllocator<T> {
    /// An allocator of the values of `types`.
    pub fn new(available_registers: RegisterStack, types: T) -> Self {
        Self { available_registers, types }
    }

    /// Allocates `value` if it needs a register and has none. Returns the new register.
    pub fn allocate_value(&mut self, value: T::Value) -> Result<Option<Register>, PoolError> {
        let (Some(pool), None) = (self.types.pool(value), self.types.register(value)) else {
            return Ok(None);
        };
        let register = self.types.new_type_for_value(value, pool, &mut self.available_registers)?;
        Ok(register.inspect(|&register| self.types.retype(value, register)))
    }

    /// Puts `values` in one register: the one that some of them have, or else the top of the
    /// stack. Returns whether any was retyped. It does not ask whether they interfere.
    ///
    /// Unlike xDSL's, it keeps each value's width, and counts `rax` and `eax` as one register.
    pub fn allocate_values_same_reg(&mut self, values: &[T::Value]) -> Result<bool, PoolError> {
        let Some(&first) = values.first() else { return Ok(false) };
        let types = &mut self.types;
        let given = values.iter().find_map(|&value| types.register(value));
        let pool = types.pool(first).filter(|&pool| {
            let fits = |&value| types.register(value).is_none_or(|own| Some(own) == given);
            values.iter().all(|value| types.pool(*value) == Some(pool) && fits(value))
        });
        let Some(pool) = pool else {
            let mut names: Vec<String> =
                values.iter().map(|&value| types.type_name(value)).collect();
            names.sort();
            names.dedup();
            return Err(PoolError::Conflict(names));
        };
        let register = given.map_or_else(|| self.available_registers.pop(pool), Ok)?;
        let did_allocate = values.iter().any(|&value| types.register(value).is_none());
        for &value in values.iter() {
            types.retype(value, register);
        }
        Ok(did_allocate)
    }

    /// Makes the register of `value`, if it has one, available again.
    pub fn free_value(&mut self, value: T::Value) {
        if let Some(register) = self.types.register(value) {
            self.available_registers.push(register);
        }
    }
}
