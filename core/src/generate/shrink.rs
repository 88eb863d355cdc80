//! Shrinking a function for as long as it stays interesting, in the manner of delta debugging.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::index::{Id, IdVec};
use crate::ir::{Block, Constraint, Edge, Function, FunctionBuilder, Inst, Operand, Value};
use crate::validate::validate;

/// One way to make a function simpler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Cut {
    Edge(Edge),
    Inst(Inst),
    /// The edge's target, which has no other way in, becomes the end of its source.
    Join(Edge),
    /// It goes from the operands and the parameters, wherever it is.
    Value(Value),
    /// An operand, by its index among all.
    Operand(usize),
    Constraint(usize),
    /// An instruction's clobbers, or its other properties.
    Clobbers(Inst),
    Properties(Inst),
    /// A block's frequency, and what its edges say besides their targets.
    Weights(Block),
}

/// The smallest function that cuts lead to from `function`, by way of valid functions for which
/// `is_interesting` holds. No single further cut keeps it so.
///
/// ```
/// use regcolor_core::{generate::shrink, text::parse_one};
///
/// let function = parse_one("a = op() \n b = op a \n L: c = call f(b) \n if c goto L \n return a")?;
/// let has_call = |it: &regcolor_core::ir::Function| it.insts().any(|inst| it.has_clobbers(inst));
/// assert!(shrink(&function, has_call).insts().len() <= 2);
/// # Ok::<(), regcolor_core::text::ParseError>(())
/// ```
pub fn shrink(function: &Function, mut is_interesting: impl FnMut(&Function) -> bool) -> Function {
    let (mut best, mut has_shrunk) = (function.clone(), true);
    while std::mem::take(&mut has_shrunk) {
        for kind in 0..cuts(&best).len() {
            // Many cuts of a kind are tried at once, and then fewer and fewer.
            let mut all = cuts(&best).swap_remove(kind);
            for run in std::iter::successors(Some(all.len()), |&run| (run > 1).then_some(run / 2)) {
                let mut start = 0;
                while start < all.len() {
                    let chosen = all[start..].iter().copied().take(run).collect();
                    let smaller = Rewrite::of(&best, chosen).filter(|it| size(it) < size(&best));
                    match smaller.filter(|it| validate(it).is_ok() && is_interesting(it)) {
                        Some(smaller) => {
                            (best, has_shrunk) = (smaller, true);
                            all = cuts(&best).swap_remove(kind);
                        }
                        None => start += run,
                    }
                }
            }
        }
    }
    best
}

/// It falls with every cut that is kept, so shrinking ends.
fn size(function: &Function) -> usize {
    // Cutting an edge can make joins possible, so those do not count.
    let cuts =
        cuts(function).into_iter().flatten().filter(|cut| !matches!(cut, Cut::Join(_))).count();
    cuts + 2 * (function.insts().len() + function.blocks().len())
}

/// The possible cuts, by kind. Those that take most come first.
fn cuts(function: &Function) -> Vec<Vec<Cut>> {
    let (f, operands) = (function, function.all_operands());
    let is_only_way = |&edge: &Edge| {
        f.edges_out(f.source(edge)).len() == 1
            && f.edges_in(f.target(edge)).len() == 1
            && f.target(edge) != f.entry()
    };
    let has_properties = |&inst: &Inst| {
        f.is_copy(inst)
            || f.returns_twice(inst)
            || f.remat(inst).is_some()
            || f.commutable(inst).is_some()
    };
    let has_weights = |&block: &Block| {
        f.frequency(block).is_some()
            || f.edges_out(block)
                .any(|edge| f.probability(edge).is_some() || !f.is_splittable(edge))
    };
    vec![
        f.edges().map(Cut::Edge).collect(),
        f.insts().filter(|&inst| f.last_inst(f.block_of(inst)) != inst).map(Cut::Inst).collect(),
        f.values().map(Cut::Value).collect(),
        f.edges().filter(is_only_way).map(Cut::Join).collect(),
        (0..operands.len()).map(Cut::Operand).collect(),
        (0..operands.len())
            .filter(|&it| operands[it] != plain(f, operands[it]))
            .map(Cut::Constraint)
            .collect(),
        f.insts().filter(|&inst| f.has_clobbers(inst)).map(Cut::Clobbers).collect(),
        f.insts().filter(has_properties).map(Cut::Properties).collect(),
        f.blocks().filter(has_weights).map(Cut::Weights).collect(),
    ]
}

fn plain(function: &Function, operand: Operand) -> Operand {
    let make = if operand.is_def() { Operand::write } else { Operand::read };
    make(operand.value, Constraint::Class(function.class(operand.value)))
}

/// A function with some cuts made, and without what they leave unreachable or undefined.
struct Rewrite<'a> {
    old: &'a Function,
    cuts: FxHashSet<Cut>,
    builder: FunctionBuilder,
    /// What the parameters of joined blocks stand for.
    arguments: FxHashMap<Value, Value>,
    defined: FxHashSet<Value>,
    values: FxHashMap<Value, Value>,
}

impl<'a> Rewrite<'a> {
    fn of(old: &'a Function, cuts: FxHashSet<Cut>) -> Option<Function> {
        let builder = FunctionBuilder::like(old);
        let mut this = Self {
            old,
            cuts,
            builder,
            arguments: Default::default(),
            defined: Default::default(),
            values: Default::default(),
        };
        let chains = this.chains();
        let mut numbers = IdVec::filled(Block::default(), old.blocks().len());
        for (number, chain) in chains.iter().enumerate() {
            numbers[chain[0]] = Block::new(number);
            let results = this.insts(chain).into_iter().flat_map(|inst| old.operand_span(inst));
            let results = results.filter(|&it| {
                old.all_operands()[it].is_def() && !this.cuts.contains(&Cut::Operand(it))
            });
            let all = results
                .map(|it| old.all_operands()[it].value)
                .chain(old.params(chain[0]).iter().copied());
            this.defined.extend(all.filter(|&value| !this.cuts.contains(&Cut::Value(value))));
        }
        for chain in chains.iter() {
            this.block(chain, &numbers);
        }
        this.builder.set_entry(numbers[old.entry()]);
        this.builder.finish().ok()
    }

    fn edges(&self, block: Block) -> Vec<Edge> {
        self.old.edges_out(block).filter(|&edge| !self.cuts.contains(&Cut::Edge(edge))).collect()
    }

    /// The new blocks in order, each as the old ones that it joins.
    fn chains(&mut self) -> Vec<Vec<Block>> {
        let (mut chains, mut pending) = (std::collections::BTreeMap::new(), vec![self.old.entry()]);
        while let Some(head) = pending.pop() {
            if chains.contains_key(&head) {
                continue;
            }
            let mut chain = vec![head];
            while let &[edge] = &self.edges(chain[chain.len() - 1])[..]
                && self.cuts.contains(&Cut::Join(edge))
            {
                let bindings: Vec<_> =
                    self.old.bindings(edge).map(|it| (it.0, self.argument(it.1))).collect();
                self.arguments.extend(bindings);
                chain.push(self.old.target(edge));
            }
            pending.extend(
                self.edges(chain[chain.len() - 1]).into_iter().map(|edge| self.old.target(edge)),
            );
            chains.insert(head, chain);
        }
        chains.into_values().collect()
    }

    fn insts(&self, chain: &[Block]) -> Vec<Inst> {
        let all = chain.iter().flat_map(|&block| self.old.block_insts(block));
        all.filter(|&inst| !self.cuts.contains(&Cut::Inst(inst))).collect()
    }

    fn argument(&self, value: Value) -> Value {
        self.arguments.get(&value).copied().unwrap_or(value)
    }

    /// The new name of `value`, if it still has a definition.
    fn value(&mut self, value: Value) -> Option<Value> {
        let value = Some(self.argument(value)).filter(|value| self.defined.contains(value))?;
        Some(*self.values.entry(value).or_insert_with(|| {
            let new = self.builder.value_like(self.old, value);
            if let Some(pin) = self.old.pin(value) {
                self.builder.pin(new, pin);
            }
            new
        }))
    }

    fn block(&mut self, chain: &[Block], numbers: &IdVec<Block, Block>) {
        let (old, head, last) = (self.old, chain[0], chain[chain.len() - 1]);
        let params: Vec<Value> =
            old.params(head).iter().filter_map(|&param| self.value(param)).collect();
        let block = self.builder.block(&params);
        self.builder.set_frequency(
            block,
            old.frequency(head).filter(|_| !self.cuts.contains(&Cut::Weights(head))),
        );
        self.builder.set_cold(block, old.is_cold(head) && !self.cuts.contains(&Cut::Weights(head)));
        for inst in self.insts(chain) {
            self.inst(inst, inst >= old.first_inst(last) && inst < old.last_inst(last))
        }

        let is_weighed = !self.cuts.contains(&Cut::Weights(last));
        for edge in self.edges(last) {
            let pairs = old.params(old.target(edge)).iter().zip(old.args(edge));
            let args: Vec<Value> = pairs
                .filter_map(|(&param, &arg)| {
                    self.value(param).map(|_| self.value(arg).unwrap_or(Value::UNDEFINED))
                })
                .collect();
            let mut new = self.builder.edge(numbers[old.target(edge)], &args);
            new.probability(old.probability(edge).filter(|_| is_weighed))
                .splittable(old.is_splittable(edge) || !is_weighed);
        }
    }

    fn inst(&mut self, inst: Inst, may_terminate: bool) {
        let (old, mut kept) = (self.old, Vec::new());
        for (number, index) in old.operand_span(inst).enumerate() {
            let operand = old.all_operands()[index];
            let operand = if self.cuts.contains(&Cut::Constraint(index)) {
                plain(old, operand)
            } else {
                operand
            };
            if !self.cuts.contains(&Cut::Operand(index))
                && let Some(value) = self.value(operand.value)
            {
                kept.push((number, operand, value));
            }
        }
        let renumber =
            |number| kept.iter().position(|it| it.0 == number).and_then(|it| u8::try_from(it).ok());
        let rename = |&(_, operand, value): &(usize, Operand, Value)| {
            let mut new = match operand.tie().map(renumber) {
                Some(Some(input)) => operand.constrained(Constraint::Tied(input)),
                Some(None) => plain(old, operand),
                None => operand,
            };
            new.value = value;
            new
        };
        let operands: Vec<Operand> = kept.iter().map(rename).collect();

        let (is_whole, has) =
            (kept.len() == old.operands(inst).len(), |cut| !self.cuts.contains(&cut));
        let (has_clobbers, has_properties) = (has(Cut::Clobbers(inst)), has(Cut::Properties(inst)));
        let pair = old.commutable(inst).and_then(|[a, b]| Some([renumber(a)?, renumber(b)?]));
        let mut new = self.builder.inst(&operands);
        new.terminator(may_terminate && old.is_terminator(inst));
        if has_clobbers {
            new.destroys(old.clobbers(inst));
        }
        if has_properties {
            new.copy(old.is_copy(inst) && is_whole).remat(old.remat(inst).filter(|_| is_whole));
            new.commutable(pair).returns_twice(old.returns_twice(inst));
        }
    }
}
