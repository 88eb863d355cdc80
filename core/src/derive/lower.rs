//! Lowering to the normal form, in one walk down the dominator tree.
//!
//! - Each definition gets a name of its own, and joins get parameters.
//! - An undefined use reads a new value that an added instruction defines just before.
//! - A partial definition is tied to an added use of the rest.
//! - A pinned value is fixed at its operands, and at each instruction that it lives through.
//!   One that is pinned to a reserved register is no concern of an allocator, and is left out.
//! - A run of terminators becomes one instruction.

use super::terminators::Merged;
use super::{Derived, Role, Source, renaming};
use crate::allocation::Location;
use crate::analysis::Context;
use crate::index::{Id, IdVec, Lists};
use crate::ir::{Block, Constraint, Edge, Function, FunctionBuilder, Inst, Operand, Value};

/// Why a function has no normal form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum LowerError {
    #[error("it overwrites `{value}`, which is live and pinned to {register}")]
    PinOverwritten { inst: Inst, value: String, register: String },
    #[error("`{value}` is tied to an input that cannot be in its pinned register")]
    PinTied { inst: Inst, value: String },
    #[error("its operands cannot be placed together with those of the terminators before it")]
    Terminators { inst: Inst },
    #[error("a tie names an operand past the 256th")]
    TieTooFar { inst: Inst },
}

impl LowerError {
    /// The instruction that it is about.
    pub fn inst(&self) -> Inst {
        let (Self::PinOverwritten { inst, .. }
        | Self::PinTied { inst, .. }
        | Self::Terminators { inst }
        | Self::TieTooFar { inst }) = *self;
        inst
    }
}

/// Whether `function` is in the [normal form](super). The answer is kept with the function.
pub fn is_normal(function: &Function) -> bool {
    *function.is_normal.get_or_init(|| {
        let cx = Context::new(function);
        let implicit = |operand: &Operand| operand.reads() != operand.is_use();
        let terminators = function.insts().filter(|&inst| function.is_terminator(inst)).count();
        let definitions = renaming::definitions(&cx);
        cx.order().blocks().len() == function.blocks().len()
            && terminators == function.blocks().len()
            && function.edges_in(function.entry()).is_empty()
            && !function.all_operands().iter().any(implicit)
            && function
                .values()
                .all(|value| function.pin(value).is_none() && definitions[value].len() < 2)
            && function.values().all(|value| !cx.liveness().is_live_in(function.entry(), value))
    })
}

/// The normal form of the function of `cx`.
pub fn lower(cx: &Context<'_>) -> Result<Derived, LowerError> {
    let (original, dominators) = (cx.function(), cx.dominators());
    let mut blocks = cx.order().blocks().to_vec();
    blocks.sort_unstable_by_key(|&block| dominators.pre_order(block));
    let mut lowering = Lowering {
        cx,
        original,
        builder: FunctionBuilder::like(original),
        added_params: renaming::added_params(cx),
        current: IdVec::filled(Value::UNDEFINED, original.values().len()),
        shadowed: Vec::new(),
        pins: cx
            .liveness()
            .crossing()
            .iter()
            .copied()
            .filter(|&it| cx.function().pin(it).is_some())
            .collect(),
        live_pins: Vec::new(),
        operand_count: 0,
        insts: IdVec::default(),
        edges: IdVec::default(),
        values: IdVec::default(),
        definitions: count_definitions(original),
        sources: vec![Source::Unreachable; original.all_operands().len()],
    };
    if lowering.needs_new_entry() {
        lowering.new_entry();
    }
    // The dominators of the current block, each with the length of `shadowed` before it.
    let mut scopes: Vec<(Block, usize)> = Vec::new();
    for block in blocks {
        while let Some((_, length)) = scopes.pop_if(|scope| !dominators.dominates(scope.0, block)) {
            for (value, old) in lowering.shadowed.drain(length..).rev() {
                lowering.current[value] = old;
            }
        }
        scopes.push((block, lowering.shadowed.len()));
        lowering.block(block)?;
    }
    let Lowering { builder, insts, edges, values, sources: operands, .. } = lowering;
    let function = builder.finish_unchecked();
    function.is_normal.get_or_init(|| true);
    Ok(Derived { function, insts, edges, values, operands })
}

struct Lowering<'a> {
    cx: &'a Context<'a>,
    original: &'a Function,
    builder: FunctionBuilder,
    added_params: Lists<Block, Value>,
    /// The name that each variable has at this point, and a log of the names that it replaced.
    current: IdVec<Value, Value>,
    shadowed: Vec<(Value, Value)>,
    /// The pinned variables that are live into some block, and those that are live at this point.
    pins: Vec<Value>,
    live_pins: Vec<Value>,
    operand_count: usize,
    insts: IdVec<Inst, (Inst, Role)>,
    edges: IdVec<Edge, Option<Edge>>,
    values: IdVec<Value, Value>,
    /// How often each variable is defined.
    definitions: IdVec<Value, u32>,
    sources: Vec<Source>,
}

impl Lowering<'_> {
    fn needs_new_entry(&self) -> bool {
        !self.original.edges_in(self.original.entry()).is_empty()
    }

    fn new_entry(&mut self) {
        let entry = self.original.entry();
        self.builder.block(&[]);
        self.added_inst(self.original.first_inst(entry), &[]);
        self.builder.edge(Block::new(1), &vec![Value::UNDEFINED; self.params(entry).count()]);
        self.edges.push(None);
    }

    fn params(&self, block: Block) -> impl Iterator<Item = Value> {
        let all = self.original.params(block).iter().chain(&self.added_params[block]);
        all.copied().filter(|&param| self.original.reserved_pin(param).is_none())
    }

    fn fresh(&mut self, variable: Value) -> Value {
        self.values.push(variable);
        self.builder.value_like(self.original, variable)
    }

    fn define(&mut self, variable: Value) -> Value {
        let name = self.fresh(variable);
        self.shadowed.push((variable, std::mem::replace(&mut self.current[variable], name)));
        name
    }

    fn block(&mut self, block: Block) -> Result<(), LowerError> {
        let (original, liveness) = (self.original, self.cx.liveness());
        let variables: Vec<Value> = self.params(block).collect();
        let params: Vec<Value> =
            variables.into_iter().map(|variable| self.define(variable)).collect();
        let new = self.builder.block(&params);
        self.builder.set_label(new, &original.block_name(block));
        self.builder.set_frequency(new, original.frequency(block));
        self.builder.set_cold(new, original.is_cold(block));
        let live_in = self.pins.iter().copied().filter(|&it| liveness.is_live_in(block, it));
        let params = liveness.live_params(original, block).filter(|&it| original.pin(it).is_some());
        self.live_pins = live_in.chain(params).collect();

        let insts: Vec<Inst> = original.block_insts(block).collect();
        let (body, terminators) =
            insts.split_at(insts.partition_point(|&inst| !original.is_terminator(inst)));
        body.chunks(1).chain([terminators]).try_for_each(|run| self.run(run))?;

        for edge in original.edges_out(block) {
            let target = original.target(edge);
            let own = original.params(target).iter().zip(original.args(edge));
            let all =
                own.chain(self.added_params[target].iter().map(|variable| (variable, variable)));
            let args: Vec<Value> = (all
                .filter(|pair| self.original.reserved_pin(*pair.0).is_none()))
            .map(|(_, &arg)| self.current.get(arg.index()).copied().unwrap_or(arg))
            .collect();
            let number =
                self.cx.dominators().pre_order(target) + usize::from(self.needs_new_entry());
            let mut new = self.builder.edge(Block::new(number), &args);
            new.probability(original.probability(edge)).splittable(original.is_splittable(edge));
            self.edges.push(Some(edge));
        }
        Ok(())
    }

    /// Lowers one ordinary instruction, or all terminators of a block.
    fn run(&mut self, run: &[Inst]) -> Result<(), LowerError> {
        let (original, first) = (self.original, run[0]);
        let keeps_flags = self.are_flags_live();
        let (mut merged, mut moved) = (Merged::default(), Vec::new());
        let pinned_before: Vec<_> =
            self.live_pins.iter().map(|&pin| (pin, self.current[pin])).collect();
        for &inst in run {
            let (operands, indices) = self.operands(inst, first)?;
            let destinations = merged.append(original, &operands, original.clobbers(inst));
            moved.extend(
                indices.into_iter().zip(destinations.ok_or(LowerError::Terminators { inst })?),
            );
            self.advance_pins(inst)?;
        }
        let own = merged.operands.len();
        for (variable, name) in pinned_before {
            let lives_through =
                self.live_pins.contains(&variable) && self.current[variable] == name;
            if let Some(pin) =
                original.pin(variable).filter(|_| lives_through && name != Value::UNDEFINED)
            {
                merged.operands.push(Operand::read(name, Constraint::Fixed(pin)).late(true));
            }
        }

        for (index, (number, part)) in moved {
            self.sources[index] = Source::Operand((self.operand_count + number) as u32, part);
        }
        self.operand_count += merged.operands.len();
        self.insts.push((first, Role::Original));
        let is_copy = run.len() == 1 && original.is_copy(first) && own >= 2;
        let returns_twice = original.returns_twice(first);
        // A variable with several definitions cannot be recomputed, though each of its names could.
        let is_remat = matches!(
            (original.operands(first), &merged.operands[..own]),
            ([result], [lowered]) if original.remat(first).is_some() && self.definitions[result.value] == 1 && lowered.is_def()
        );
        // The pair keeps its numbers only if no operand was left out.
        let is_whole = run.len() == 1
            && original
                .operands(first)
                .iter()
                .all(|it| original.pin(it.value).is_none() && !it.is_undef());
        let pair =
            original.commutable(first).filter(|_| is_whole).map(|pair| pair.map(|it| it as u8));
        let mut new = self.builder.inst(&merged.operands);
        new.destroys(merged.clobbers)
            .copy(is_copy)
            .commutable(pair)
            .remat(original.remat(first).filter(|_| is_remat && run.len() == 1))
            .returns_twice(returns_twice)
            .keeps_flags(keeps_flags);
        let shape = |operand: &Operand| operand.is_def();
        let (spelling, old) =
            (original.spelling(first), original.operands(first).iter().map(shape));
        if !spelling.is_empty() && run.len() == 1 && old.eq(merged.operands.iter().map(shape)) {
            new.spelling(spelling);
        }
        Ok(())
    }

    /// The renamed operands of `inst`. The second list gives the original index of each, and
    /// stops short of those that were added.
    fn operands(
        &mut self,
        inst: Inst,
        anchor: Inst,
    ) -> Result<(Vec<Operand>, Vec<usize>), LowerError> {
        let original = self.original;
        let (mut operands, mut indices) = (Vec::new(), Vec::new());
        let span = original.operand_span(inst);
        for (index, &operand) in span.clone().zip(original.operands(inst)) {
            let pin = original
                .pin(operand.value)
                .and_then(|pin| original.machine().part(pin, operand.part()));
            match pin {
                Some(pin) if self.original.reserved_pin(operand.value).is_some() => {
                    self.sources[index] = Source::Known(Location::Reg(pin));
                    continue;
                }
                Some(pin) if operand.tie().is_none() => {
                    operands.push(operand.constrained(Constraint::Fixed(pin)))
                }
                _ => operands.push(operand),
            }
            indices.push(index);
        }
        let tie_to = |number: usize| {
            u8::try_from(number).map(Constraint::Tied).or(Err(LowerError::TieTooFar { inst }))
        };
        for number in 0..indices.len() {
            let result = operands[number];
            if let Some(input) = result.tie() {
                let input = indices.partition_point(|&index| index < span.start + input);
                operands[number].constraint = tie_to(input)?;
                self.pin_tied_input(inst, result, &mut operands[input])?;
            } else if result.is_def()
                && result.reads()
                && self.current[result.value] != Value::UNDEFINED
            {
                operands[number].constraint = tie_to(operands.len())?;
                operands
                    .push(Operand::read(result.value, result.constraint).with_part(result.part()));
            }
        }

        for input in operands.iter_mut().filter(|operand| operand.is_use()) {
            let name = self.current[input.value];
            let is_defined = input.reads() && name != Value::UNDEFINED;
            input.value = if is_defined { name } else { self.anything(anchor, *input) };
            *input = input.undef(false);
        }
        for result in operands.iter_mut().filter(|operand| operand.is_def()) {
            result.value = self.define(result.value);
            *result = result.undef(result.part().is_some());
        }
        Ok((operands, indices))
    }

    /// A tied result is pinned by fixing its input.
    fn pin_tied_input(
        &self,
        inst: Inst,
        result: Operand,
        input: &mut Operand,
    ) -> Result<(), LowerError> {
        let (original, machine) = (self.original, self.original.machine());
        let Some(pin) = original.pin(result.value).and_then(|pin| machine.part(pin, result.part()))
        else {
            return Ok(());
        };
        let fixed = input.constrained(Constraint::Fixed(pin));
        if !original.allowed(*input).intersects(original.allowed(fixed)) {
            return Err(LowerError::PinTied {
                inst,
                value: original.value_name(result.value).into(),
            });
        }
        *input = fixed;
        Ok(())
    }

    /// A new value for an undefined `input` to read, defined just before `anchor`.
    fn anything(&mut self, anchor: Inst, input: Operand) -> Value {
        let value = self.fresh(input.value);
        let result = Operand::write(value, input.constraint).with_part(input.part());
        self.added_inst(anchor, &[result.undef(input.part().is_some())]);
        value
    }

    fn added_inst(&mut self, anchor: Inst, operands: &[Operand]) {
        // The flags may be live whenever the anchor is reached.
        self.builder.inst(operands).keeps_flags(true);
        self.operand_count += operands.len();
        self.insts.push((anchor, Role::Added));
    }

    fn are_flags_live(&self) -> bool {
        let machine = self.original.machine();
        let mut pins = self.live_pins.iter().filter_map(|&value| self.original.pin(value));
        pins.any(|pin| machine.aliases(pin).intersects(machine.flags()))
    }

    fn pins_overlap(&self, a: Value, b: Value) -> bool {
        let pins = self.original.pin(a).zip(self.original.pin(b));
        pins.is_some_and(|(a, b)| self.original.machine().aliases(a).contains(b))
    }

    fn overwritten(&self, inst: Inst, value: Value) -> LowerError {
        let register =
            self.original.pin(value).map_or("", |pin| self.original.machine().reg_name(pin));
        LowerError::PinOverwritten {
            inst,
            value: self.original.value_name(value).into(),
            register: register.into(),
        }
    }

    /// Updates the live pinned variables over `inst`, which must overwrite none of them.
    fn advance_pins(&mut self, inst: Inst) -> Result<(), LowerError> {
        let (original, machine) = (self.original, self.original.machine());
        let dies = &self.cx.liveness().dies()[original.operand_span(inst)];
        let pinned = || {
            original.operands(inst).iter().zip(dies).filter(|e| original.pin(e.0.value).is_some())
        };
        // An input that is read before the results and clobbers may die in their register.
        let written_early = pinned().filter(|entry| entry.0.is_def() && !entry.0.is_late());
        for (input, _) in pinned().filter(|entry| entry.0.is_use()) {
            let hits = |(result, _): (&Operand, _)| self.pins_overlap(result.value, input.value);
            let is_clobbered =
                original.pin(input.value).is_some_and(|pin| original.clobbers(inst).contains(pin));
            let is_late_hit = is_clobbered || pinned().filter(|entry| entry.0.is_def()).any(hits);
            if (input.is_late() && is_late_hit)
                || written_early.clone().filter(|e| e.0.tie().is_none()).any(hits)
            {
                return Err(self.overwritten(inst, input.value));
            }
        }
        self.live_pins
            .retain(|&live| pinned().all(|(op, &dies)| op.value != live || (op.is_use() && !dies)));
        let results = pinned().filter(|entry| entry.0.is_def());
        let written =
            results.clone().filter_map(|(result, _)| original.pin(result.value)).collect();
        let destroyed = machine.overlapping(written) | original.clobbers(inst);
        for &live in &self.live_pins {
            let is_defined = self.original.reserved_pin(live).is_some()
                || self.current[live] != Value::UNDEFINED;
            if is_defined && original.pin(live).is_some_and(|pin| destroyed.contains(pin)) {
                return Err(self.overwritten(inst, live));
            }
        }
        self.live_pins.extend(results.filter(|entry| !*entry.1).map(|(result, _)| result.value));
        Ok(())
    }
}

fn count_definitions(function: &Function) -> IdVec<Value, u32> {
    let mut counts = IdVec::filled(0, function.values().len());
    let params = function.blocks().flat_map(|block| function.params(block)).copied();
    let results = function.all_operands().iter().filter(|it| it.is_def()).map(|it| it.value);
    for value in params.chain(results) {
        counts[value] += 1;
    }
    counts
}
