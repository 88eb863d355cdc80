//! The in/out verifier: an input that a result is tied to must not be read again, on any path.
//!
//! Our strategies need no such rule, because they copy the input where it lives on. An allocator
//! that only names registers, as xDSL's does, relies on it.

use rustc_hash::FxHashSet;

use super::{Liveness, Order};
use crate::ir::{Function, Inst, Operand, Value};

/// A value that is read after an instruction has overwritten it in place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} should not be read after in/out usage")]
#[non_exhaustive]
pub struct ReadAfterInOut {
    /// The value's name.
    pub name: String,
    /// The instruction that overwrites it.
    pub inout: Inst,
    /// An instruction that reads it afterwards, or whose edge does. In a loop it can be the same.
    pub read: Inst,
    /// Whether that read is an in/out use too.
    pub read_is_inout: bool,
}

/// The in/out uses in the reachable blocks that are not their value's last, in order. Every
/// argument of an edge counts as a read.
///
/// ```
/// use regcolor_core::{analysis::verify_inout, text::parse_one};
///
/// let function = parse_one("y@tied(1) = inc x \n return x, y").unwrap();
/// let fault = verify_inout(&function).next().unwrap();
/// assert_eq!(fault.to_string(), "x should not be read after in/out usage");
/// ```
pub fn verify_inout(function: &Function) -> impl Iterator<Item = ReadAfterInOut> + '_ {
    let order = Order::new(function, None);
    let liveness = Liveness::of_every_argument(function, &order);
    let blocks = function.blocks().filter(move |&block| order.is_reachable(block));
    let uses = blocks.flat_map(|block| function.block_insts(block)).flat_map(|inst| {
        let operands = function.operands(inst).iter().enumerate();
        operands.filter_map(move |(result, operand)| Some((inst, result, operand.tie()?)))
    });
    uses.filter_map(move |(inout, result, input)| {
        let operands = function.operands(inout);
        let value = operands[input].value;
        let is_rival = |other: &Operand| other.tie().is_some_and(|i| operands[i].value == value);
        let is_late_read =
            |other: &Operand| other.is_use() && other.is_late() && other.value == value;
        let (read, read_is_inout) = if operands[..result].iter().any(is_rival) {
            (inout, true)
        } else if !operands[result].is_late() && operands.iter().any(is_late_read) {
            (inout, false)
        } else if liveness.dies()[function.operand_span(inout)][input] {
            return None;
        } else {
            let read = next_read(function, &liveness, inout, value)?;
            let others = function.operands(read);
            let is_tied = others.iter().filter_map(|op| op.tie()).any(|i| others[i].value == value);
            (read, is_tied && read != inout)
        };
        Some(ReadAfterInOut { name: function.value_name(value).into(), inout, read, read_is_inout })
    })
}

/// A read of `value` that some path from `after` reaches before any definition.
fn next_read(function: &Function, liveness: &Liveness, after: Inst, value: Value) -> Option<Inst> {
    let (mut pending, mut seen) =
        (vec![(function.block_of(after), Some(after))], FxHashSet::default());
    while let Some((block, after)) = pending.pop() {
        let mentions = |inst| function.operands(inst).iter().filter(move |op| op.value == value);
        let mut insts = function.block_insts(block).skip_while(|&inst| Some(inst) <= after);
        match insts.find(|&inst| mentions(inst).any(|op| op.reads() || op.is_def())) {
            Some(inst) if mentions(inst).any(|op| op.reads()) => return Some(inst),
            Some(_) => continue,
            None => {}
        }
        for edge in function.edges_out(block) {
            let target = function.target(edge);
            if function.args(edge).contains(&value) {
                return Some(function.last_inst(block));
            }
            if liveness.is_live_in(target, value) && seen.insert(target) {
                pending.push((target, None));
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Id;

    /// Each fault's two instructions. Instruction 0 defines the arguments.
    fn faults(code: &str) -> Vec<(usize, usize)> {
        let function = crate::text::parse_one(&format!("function f(x, c)\n{code}")).unwrap();
        verify_inout(&function).map(|fault| (fault.inout.index(), fault.read.index())).collect()
    }

    #[test]
    fn a_last_use_passes_and_a_later_read_does_not() {
        assert_eq!(faults("y@tied(1) = add x, x \n return y"), []);
        assert_eq!(faults("y@tied(1) = inc x \n op c \n return x"), [(1, 3)]);
    }

    #[test]
    fn both_arms_may_overwrite_one_value() {
        let arms =
            "op c -> a, b \n a: y@tied(1) = inc x \n return y \n b: z@tied(1) = dec x \n return z";
        assert_eq!(faults(arms), []);
    }

    #[test]
    fn a_back_edge_brings_the_instruction_round_to_itself() {
        let function =
            crate::text::parse_one("l: y@tied(1) = inc x \n op y -> l, e \n e: return").unwrap();
        let fault = verify_inout(&function).next().unwrap();
        assert_eq!((fault.read, fault.read_is_inout), (fault.inout, false));
    }

    #[test]
    fn a_variable_may_be_overwritten_and_defined_anew() {
        assert_eq!(faults("x@tied(1) = inc x \n y@tied(1) = inc x \n x = 0 \n return x, y"), []);
    }

    #[test]
    fn an_argument_is_a_read_though_its_parameter_is_unused() {
        assert_eq!(faults("y@tied(1) = inc x \n op y -> l(x) \n l(p): return"), [(1, 2)]);
    }

    #[test]
    fn one_value_cannot_fill_two_in_out_operands() {
        assert_eq!(faults("y@tied(2), z@tied(3) = op x, x \n return y, z"), [(1, 1)]);
    }
}
