//! Moving a tie from one input of a commutable pair to the other.

use super::{Constraint, Function, Inst, Operand};

impl Function {
    /// If the tie of `inst` can move: the numbers of its result, its input, and the other input.
    #[inline]
    pub(crate) fn commutable_tie(&self, inst: Inst) -> Option<[usize; 3]> {
        let (pair, operands) = (self.commutable(inst)?, self.operands(inst));
        let mut ties = operands.iter().enumerate().filter_map(|it| Some((it.0, it.1.tie()?)));
        let ((result, tied), None) = (ties.next()?, ties.next()) else { return None };
        let other = pair[1 - pair.iter().position(|&index| index == tied)?];
        let [a, b] = [tied, other].map(|index| operands[index]);
        // The other input may be one that can be in memory. The tied one then inherits that.
        let is_loose = b.is_plain() || (b.constraint == Constraint::Any && b.has_usual_timing());
        let are_alike = a.is_plain() && is_loose && self.class(a.value) == self.class(b.value);
        // A further operand with one of the values might not be able to share its new place.
        let mentions = operands.iter().filter(|it| it.value == a.value || it.value == b.value);
        (are_alike && a.value != b.value && mentions.count() == 2).then_some([result, tied, other])
    }

    /// The same function with the tie of each of `insts` moved.
    pub(crate) fn with_commuted(&self, insts: &[Inst]) -> Self {
        let mut function = self.clone();
        for &inst in insts {
            if let Some(indices) = self.commutable_tie(inst) {
                move_tie(&mut function.operands[inst], indices);
                function.insts[inst].commutable = None;
            }
        }
        function
    }
}

/// Moves the tie, given what [`Function::commutable_tie`] says. The inputs trade constraints.
pub(crate) fn move_tie(operands: &mut [Operand], [result, tied, other]: [usize; 3]) {
    let [a, b] = [tied, other].map(|index| operands[index]);
    (operands[tied], operands[other]) = (a.constrained(b.constraint), b.constrained(a.constraint));
    operands[result].constraint = Constraint::Tied(other as u8);
}
