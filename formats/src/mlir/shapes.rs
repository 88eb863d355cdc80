//! Views of the operations that have structure: functions, loops, branches and in/out pairs.

use regcolor_core::index::Id;

use super::Fault;
use super::ops::Role;
use super::registers::Target;
use super::tree::{Block, OpData, Tree, Value};

/// A function with a body, or the operations that lie in a module outside any function. Its
/// operations have been checked, so that the other views of this file cannot fail.
pub(super) struct Procedure<'t> {
    /// The function, the module, or for the file itself its first operation.
    pub(super) op: &'t OpData,
    pub(super) is_function: bool,
    pub(super) name: &'t str,
    pub(super) body: Vec<Block>,
    pub(super) target: Target,
    /// The nearest module that has an `x86.arch`.
    arch: Option<&'t OpData>,
}

/// A `for`, a `rof` or a `frep`.
pub(super) struct Loop<'t> {
    pub(super) body: Block,
    pub(super) induction: Option<Value>,
    /// For a `frep`, the repeat count.
    pub(super) start: Value,
    pub(super) stop: Option<Value>,
    pub(super) step: Option<Value>,
    /// The result that is the induction variable's last value.
    pub(super) end: Option<Value>,
    pub(super) inits: &'t [Value],
    pub(super) args: &'t [Value],
    pub(super) yields: &'t [Value],
    pub(super) results: &'t [Value],
}

/// A `while`: `before` ends in a condition, which passes values to `after` or out of the loop.
pub(super) struct While<'t> {
    pub(super) before: Block,
    pub(super) after: Block,
    pub(super) condition: Value,
    pub(super) passed: &'t [Value],
    pub(super) yields: &'t [Value],
}

impl Procedure<'_> {
    pub(super) fn has_avx512(&self, tree: &Tree) -> Result<bool, Fault> {
        let Some(module) = self.arch.filter(|_| self.target == Target::X86) else {
            return Ok(false);
        };
        let arch = tree.attribute(module, "x86.arch").unwrap_or_default();
        let cause = match arch.strip_prefix('"').map(|name| name.trim_end_matches('"')) {
            Some(name @ ("avx2" | "avx512" | "unknown")) => return Ok(name == "avx512"),
            Some(name) => format!(
                "Unsupported arch {name}. Supported arches are ['avx2', 'avx512', 'unknown']."
            ),
            None => format!("`x86.arch` must be a string attribute, got {arch}."),
        };
        Err((tree.document.span_of(arch), cause))
    }
}

impl Tree {
    /// In the order of the text. A fault in one loses no other.
    pub(super) fn procedures(&self) -> Vec<Result<Procedure<'_>, Fault>> {
        let mut all = Vec::new();
        if let Some(first) = self.ops_of(Block::new(0)).next() {
            self.gather(first, &[Block::new(0)], None, &mut all);
        }
        all
    }

    fn gather<'t>(
        &'t self,
        container: &'t OpData,
        region: &[Block],
        arch: Option<&'t OpData>,
        all: &mut Vec<Result<Procedure<'t>, Fault>>,
    ) {
        let loose = self.walk(region);
        let results = loose.iter().flat_map(|op| &op.results);
        let target = results.into_iter().find_map(|&value| Some(self.values[value].kind?.target));
        match (loose.iter().try_for_each(|op| self.check(op, true)), target) {
            (Err(fault), _) => all.push(Err(fault)),
            (_, Some(target)) => {
                let (name, body) = ("module", region.to_vec());
                all.push(self.checked(Procedure {
                    op: container,
                    is_function: false,
                    name,
                    body,
                    target,
                    arch,
                }));
            }
            _ => {}
        }
        for op in region.iter().flat_map(|&block| self.ops_of(block)) {
            match (op.rule.role, &op.regions[..]) {
                (Role::Container, regions) => {
                    let arch = self.attribute(op, "x86.arch").map(|_| op).or(arch);
                    for region in regions.iter() {
                        self.gather(op, region, arch, all);
                    }
                }
                (Role::Function, [body]) if body.is_empty() => {}
                (Role::Function, [body]) => {
                    let name = self.attribute(op, "sym_name").unwrap_or_default().trim_matches('"');
                    let is_x86 = self.op_name(op).starts_with(['x', 'X']);
                    let target = if is_x86 { Target::X86 } else { Target::Riscv };
                    all.push(self.checked(Procedure {
                        op,
                        is_function: true,
                        name,
                        body: body.clone(),
                        target,
                        arch,
                    }));
                }
                (Role::Function, _) => {
                    all.push(Err((op.span.clone(), "a function has one region".into())))
                }
                _ => {}
            }
        }
    }

    fn checked<'t>(&self, procedure: Procedure<'t>) -> Result<Procedure<'t>, Fault> {
        let (body, own) = (&procedure.body, self.values_in(&procedure.body));
        let mut nested = Vec::new();
        for &block in body {
            let count = self.blocks[block].ops.len();
            for (op, number) in self.ops_of(block).zip(1..) {
                if !op.successors.is_empty() && (number < count || op.successors.contains(&body[0]))
                {
                    return Err((
                        op.span.clone(),
                        "a branch ends its block, and does not go to the first".into(),
                    ));
                }
                match op.rule.role {
                    Role::Function | Role::Container if !procedure.is_function => continue,
                    _ => self.check(op, true)?,
                }
                nested.extend(op.regions.iter().flatten());
            }
        }
        while let Some(&block) = nested.pop() {
            for op in self.ops_of(block) {
                self.check(op, false)?;
                nested.extend(op.regions.iter().flatten());
            }
        }
        for op in self.walk(body) {
            for &value in op.operands.iter().chain(&op.results) {
                let cause = match self.values[value].kind {
                    Some(_) if !own.contains(&value.index()) => "is defined outside the function",
                    _ => continue,
                };
                return Err((op.span.clone(), format!("`{}` {cause}", self.value_name(value))));
            }
        }
        let is_foreign = |&value: &Value| {
            self.values[value].kind.is_some_and(|it| it.target != procedure.target)
        };
        let defined = self.walk(body).into_iter().flat_map(|op| {
            op.results
                .iter()
                .chain(op.regions.iter().flatten().flat_map(|&block| &self.blocks[block].args))
        });
        match body
            .iter()
            .flat_map(|&block| &self.blocks[block].args)
            .chain(defined)
            .copied()
            .find(is_foreign)
        {
            Some(value) => Err((
                self.values[value].type_span.clone(),
                "this is a register of another target".into(),
            )),
            None => Ok(procedure),
        }
    }

    fn check(&self, op: &OpData, may_branch: bool) -> Result<(), Fault> {
        let name = self.op_name(op);
        let (operands, results) = (op.operands.len(), op.results.len());
        let wanted: usize = op.successors.iter().map(|&block| self.blocks[block].args.len()).sum();
        let shape = match op.rule.role {
            Role::For | Role::ForInPlace | Role::Repeat if self.as_loop(op).is_none() => {
                "its bounds, one block that ends in a yield, and for each carried value an operand, an argument, a yielded value and a result"
            }
            Role::While if self.as_while(op).is_none() => {
                "two blocks that end in a condition and a yield, which pass as many values as are taken"
            }
            Role::For | Role::ForInPlace | Role::Repeat | Role::While
                if op.successors.is_empty() =>
            {
                return Ok(());
            }
            _ if !op.regions.is_empty() => {
                return Err((
                    op.span.clone(),
                    format!("cannot follow registers through the regions of `{name}`"),
                ));
            }
            _ if !op.successors.is_empty() && (!may_branch || op.rule.role != Role::Plain) => {
                "no successors here"
            }
            _ if wanted > operands => "an operand for each argument of its successors",
            Role::Copy if (operands, results) != (1, 1) => "one operand and one result",
            Role::Constant if (operands, results) != (0, 1) => "one result and no operand",
            Role::ParallelCopy if operands != results => "as many results as operands",
            Role::InOut | Role::Segments if self.inouts(op).is_none() => {
                "an operand and a result for each in/out pair"
            }
            _ => return Ok(()),
        };
        Err((op.span.clone(), format!("`{name}` must have {shape}")))
    }

    /// The operands and the results that share registers, as positions in their lists.
    pub(super) fn inouts(&self, op: &OpData) -> Option<Vec<(usize, usize)>> {
        let (operands, results) = (op.operands.len(), op.results.len());
        match op.rule.role {
            Role::InOut => (operands > 0 && results > 0).then(|| vec![(0, 0)]),
            Role::Segments => {
                let count =
                    *self.segments(op).get(1).filter(|&&count| count <= operands.min(results))?;
                let pairs = (operands - count..operands).zip(results - count..);
                (operands + results <= u8::MAX.into()).then(|| pairs.collect())
            }
            _ => Some(Vec::new()),
        }
    }

    /// The numbers in `operandSegmentSizes = array<i32: 1, 2>`.
    fn segments(&self, op: &OpData) -> Vec<usize> {
        let sizes =
            self.attribute(op, "operandSegmentSizes").and_then(|array| array.split_once(':'));
        let sizes = sizes.map_or("", |split| split.1).split([',', '>']);
        sizes.filter_map(|size| crate::count(size.trim())).collect()
    }

    /// Each successor of `op`, with the operands that it gets. Those come last among the operands.
    pub(super) fn passes<'t>(&self, op: &'t OpData) -> Vec<(Block, &'t [Value])> {
        let mut rest = self.own_operands(op).len();
        let pass = |&block: &Block| {
            let start = rest;
            rest += self.blocks[block].args.len();
            (block, &op.operands[start..rest])
        };
        op.successors.iter().map(pass).collect()
    }

    /// The operands that `op` does not pass to a successor.
    pub(super) fn own_operands<'t>(&self, op: &'t OpData) -> &'t [Value] {
        let passed: usize = op.successors.iter().map(|&block| self.blocks[block].args.len()).sum();
        &op.operands[..op.operands.len() - passed]
    }

    pub(super) fn as_loop<'t>(&'t self, op: &'t OpData) -> Option<Loop<'t>> {
        let role = Some(op.rule.role)
            .filter(|it| matches!(it, Role::For | Role::ForInPlace | Role::Repeat))?;
        let [region] = &op.regions[..] else { return None };
        let (body, yields) = self.ending_in(region, Role::Yield)?;
        let (induction, args) =
            self.blocks[body].args.split_at_checked((role != Role::Repeat).into())?;
        let (end, results) = op.results.split_at_checked((role == Role::ForInPlace).into())?;
        let (controls, inits) = op.operands.split_at(op.operands.len().checked_sub(args.len())?);
        let (stop, step) = match (role, controls.get(1..)?) {
            (_, []) => (None, None),
            (Role::Repeat, _) | (_, [_, _, _, ..]) => return None,
            (_, &[step]) if self.segments(op).get(1) == Some(&0) => (None, Some(step)),
            (_, bounds) => (Some(bounds[0]), bounds.get(1).copied()),
        };
        let (induction, start, end) =
            (induction.first().copied(), controls[0], end.first().copied());
        (yields.len() == args.len() && results.len() == args.len()).then_some(Loop {
            body,
            induction,
            start,
            stop,
            step,
            end,
            inits,
            args,
            yields,
            results,
        })
    }

    pub(super) fn as_while<'t>(&'t self, op: &'t OpData) -> Option<While<'t>> {
        let (Role::While, [before, after]) = (op.rule.role, &op.regions[..]) else { return None };
        let (before, tested) = self.ending_in(before, Role::Condition)?;
        let ((after, yields), (&condition, passed)) =
            (self.ending_in(after, Role::Yield)?, tested.split_first()?);
        let count = |block: Block| self.blocks[block].args.len();
        ([op.operands.len(), yields.len()] == [count(before); 2]
            && [op.results.len(), passed.len()] == [count(after); 2])
            .then_some(While { before, after, condition, passed, yields })
    }

    /// The one block of `region` and the operands of its last operation, if that has `role`.
    fn ending_in(&self, region: &[Block], role: Role) -> Option<(Block, &[Value])> {
        let &[block] = region else { return None };
        self.ops_of(block)
            .next_back()
            .filter(|op| op.rule.role == role)
            .map(|op| (block, &op.operands[..]))
    }
}
