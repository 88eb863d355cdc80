//! Spill weights and hints.

use super::Matrix;
use crate::analysis::{LiveRange, Use, fixed_register};
use crate::index::Id;
use crate::ir::{Operand, Remat, Value};
use crate::machine::Reg;

impl Matrix<'_> {
    /// The price of bringing `value` into a register from memory: a load, or for a constant that is
    /// rematerialized, that.
    #[inline]
    pub fn reload_price(&self, value: Value) -> f64 {
        let prices = self.cx.prices();
        match self.remat(value) {
            Some(Remat::Cheap) => prices.cheap_remat,
            Some(_) => prices.remat,
            None => prices.load,
        }
    }

    /// Whether the function has constants that are computed again in place of being reloaded.
    pub fn rematerializes(&self) -> bool {
        !self.constants.is_empty()
    }

    /// The price of putting `value` in memory: a store, or nothing if it is rematerialized.
    #[inline]
    pub fn store_price(&self, value: Value) -> f64 {
        if self.remat(value).is_some() { 0.0 } else { self.cx.prices().store }
    }

    /// What the spill code of one use costs, by the run's prices and the use's frequency.
    #[inline]
    pub fn use_weight(&self, position: &Use) -> f64 {
        let value = position.range.value;
        let price =
            if position.is_def { self.store_price(value) } else { self.reload_price(value) };
        price * f64::from(position.frequency)
    }

    /// What it costs to leave `ranges` in memory: the sum of their uses' weights.
    pub fn spill_weight(&self, ranges: &[LiveRange]) -> f64 {
        let uses = ranges.iter().flat_map(|&range| self.cx.uses().within(range));
        uses.map(|position| self.use_weight(position)).sum()
    }

    /// What it costs to keep `range` in a caller-saved register: a store and a load around each call.
    #[inline]
    pub fn caller_save_weight(&self, range: LiveRange) -> f64 {
        if range.to <= range.from.skip(1) {
            return 0.0;
        }
        let price = self.store_price(range.value) + self.reload_price(range.value);
        price * self.buffers.reserved.calls(range)
    }

    /// The registers that would save `value` a move, as far as the matrix is filled: those of its
    /// fixed operands, and those of the values that copies, ties and parameters join it to.
    /// A register may come twice.
    pub fn hints(&self, value: Value) -> Vec<Reg> {
        let (function, order) = (self.cx.function(), self.cx.order());
        let mut hints = Vec::new();
        for position in self.cx.uses().of(value) {
            hints.extend(self.hint_at(position).map(|reg| (position.frequency, reg)));
        }
        for &edge in self.cx.uses().edges(value) {
            let (source, target) = (function.source(edge), function.target(edge));
            for (param, arg) in function.bindings(edge) {
                let hint = match (param == value, arg == value) {
                    (true, _) => self.reg_at(arg, order.end(source).previous()),
                    (_, true) => self.reg_at(param, order.start(target)),
                    _ => None,
                };
                hints.extend(hint.map(|reg| (self.cx.frequency().edge(edge) as f32, reg)));
            }
        }
        hints.sort_by(|a, b| b.0.total_cmp(&a.0));
        hints.into_iter().map(|hint| hint.1).collect()
    }

    /// The register that would save a move at one use: its fixed register, or that of the other end
    /// of its copy or its tie.
    #[inline]
    pub fn hint_at(&self, position: &Use) -> Option<Reg> {
        let function = self.cx.function();
        let (operands, index) = (function.operands(position.inst), position.index as usize);
        fixed_register(function, operands, index).or_else(|| {
            let is_tied_to = |result: &Operand| result.tie() == Some(index);
            let partner = match function.is_copy(position.inst) {
                true => 1 - index,
                false => operands[index].tie().or_else(|| operands.iter().position(is_tied_to))?,
            };
            let (other, gap) = (operands[partner], position.range.from.gap());
            let at = if other.is_def() { gap.late() } else { gap };
            fixed_register(function, operands, partner).or(self.reg_at(other.value, at))
        })
    }

    #[inline]
    fn remat(&self, value: Value) -> Option<Remat> {
        self.cx.function().remat((*self.constants.get(value.index())?)?)
    }
}
