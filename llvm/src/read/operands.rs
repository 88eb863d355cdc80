//! The operands and constraints of each instruction that remains, and how it is written back.

use regcolor_core::index::IdVec;
use regcolor_core::ir::{self, Block, Constraint, FunctionBuilder, Operand, Remat, Value};
use regcolor_core::machine::RegSet;

use super::Source;
use super::names::{Kept, Names};
use crate::Module;
use crate::error::{Refusal, refuse};
use crate::syntax::{Inst, Register};
use crate::target::x86_64::{self, Address};

/// An instruction of the text that is written back.
#[derive(Debug)]
pub(crate) struct Line {
    /// Its index in its block.
    pub(crate) index: usize,
    /// The function's instruction, if it has one. All terminators of a block share theirs.
    pub(crate) inst: Option<ir::Inst>,
    /// For each operand of the text.
    pub(crate) fills: Vec<Fill>,
    pub(crate) form: Form,
}

/// What takes the place of an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fill {
    Unchanged,
    /// The register of the function's operand with this number, or its high byte.
    Operand(usize),
    HighByte(usize),
    /// Any register, or that of the operand with this number, marked as `undef`.
    Undefined(Option<usize>),
    /// This physical register.
    Physical(&'static str),
    /// For a debugger: where this value is, if that is known.
    Whereabouts(Option<Value>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    Plain,
    /// It has lost its tie, and becomes this if its result is not where an input is.
    Address(Address),
    /// It writes part of its result, and keeps the rest.
    Partial,
    /// `INSERT_SUBREG`, which becomes a copy into a part.
    Insert,
}

pub(super) struct Reader<'a, 't> {
    module: &'a Module<'t>,
    source: &'a Source<'t>,
    names: &'a Names<'t>,
    pub(super) builder: FunctionBuilder,
    /// The text of each of the function's instructions.
    pub(super) texts: IdVec<ir::Inst, &'t str>,
    /// Of the current instruction.
    operands: Vec<Operand>,
    clobbers: RegSet,
}

impl<'a, 't> Reader<'a, 't> {
    pub(super) fn new(
        module: &'a Module<'t>,
        source: &'a Source<'t>,
        names: &'a Names<'t>,
        builder: FunctionBuilder,
    ) -> Self {
        Self {
            module,
            source,
            names,
            builder,
            texts: IdVec::default(),
            operands: Vec::new(),
            clobbers: RegSet::EMPTY,
        }
    }

    /// Adds the instructions of `block`. The entry's first defines the arguments, and each block's
    /// last stands for all of its terminators, however many.
    pub(super) fn block(&mut self, block: Block) -> Result<Vec<Line>, Refusal<'t>> {
        let (source, text) = (self.source, &self.source.blocks[block]);
        if block == Source::entry() {
            let arguments = self.names.arguments.iter();
            self.operands.extend(
                arguments.map(|&(reg, value)| Operand::write(value, Constraint::Fixed(reg))),
            );
            self.finish(text.label, "arguments");
        }
        let (mut lines, mut terminator) = (Vec::new(), None);
        for kept in &self.names.kept[block] {
            let inst = &text.insts[kept.index];
            if inst.is_debug() || inst.opcode.starts_with("ADJCALLSTACK") {
                let known = |content| Fill::Whereabouts(self.names.resolve(content).ok().flatten());
                let fills =
                    kept.contents.iter().map(|it| it.map_or(Fill::Unchanged, known)).collect();
                lines.push(Line { index: kept.index, inst: None, fills, form: Form::Plain });
                continue;
            }
            let has_written =
                !self.clobbers.is_empty() || self.operands.iter().any(|it| it.is_def());
            if terminator.is_some() && (has_written || !source.opcode(inst).is_terminator) {
                return refuse(
                    inst.text,
                    "regcolor cannot handle this after the terminator before it",
                );
            }
            let line = self.line(inst, kept)?;
            if source.opcode(inst).is_terminator {
                terminator.get_or_insert(inst);
            } else {
                self.finish_ordinary(inst, &line);
            }
            lines.push(line);
        }
        self.finish(
            terminator.map_or(text.label, |it| it.text),
            terminator.map_or("fallthrough", |it| it.opcode),
        );
        Ok(lines)
    }

    fn finish(&mut self, text: &'t str, name: &str) -> ir::InstBuilder<'_> {
        self.texts.push(text);
        let mut new = self.builder.inst(&std::mem::take(&mut self.operands));
        new.clobbers(std::mem::take(&mut self.clobbers)).operation(name);
        new
    }

    fn finish_ordinary(&mut self, inst: &Inst<'t>, line: &Line) {
        let commutes =
            self.source.opcode(inst).commutes || x86_64::is_conditional_move(inst.opcode);
        let pair = match (&line.fills[..], line.form) {
            ([_, Fill::Operand(a), Fill::Operand(b), ..], Form::Plain) if commutes => {
                Some([*a as u8, *b as u8])
            }
            _ => None,
        };
        let callee = inst
            .operands
            .iter()
            .find_map(|it| it.text.split_once('@'))
            .map_or("", |it| it.1.trim_matches('"'));
        let returns_twice = !self.clobbers.is_empty()
            && self.source.header.section("exposesReturnsTwice").trim() == "true"
            && (callee.is_empty() || self.module.attributes(callee).contains("returns_twice"));
        let remat = self.remat(inst);
        self.finish(inst.text, inst.opcode)
            .commutable(pair)
            .remat(remat)
            .returns_twice(returns_twice);
    }

    /// Whether `inst` gives the same result anywhere, and changes nothing else.
    fn remat(&self, inst: &Inst<'t>) -> Option<Remat> {
        let (opcode, tables) = (self.source.opcode(inst), &self.source.description.tables);
        let is_constant = |(number, it): (usize, Register<'t>)| match it.is_def {
            true => {
                (number == 0 && it.is_virtual) || (inst.opcode == x86_64::ZERO[0] && it.is_dead)
            }
            false => !it.is_virtual && (it.name == "rip" || tables.constant.contains(it.name)),
        };
        let is_invariant =
            ["from constant-pool", "from got"].iter().any(|it| inst.memory.contains(it));
        let holds = (opcode.may_remat || inst.opcode == "COPY")
            && self.operands.len() == 1
            && inst.registers().all(is_constant)
            && (!opcode.is_load || is_invariant)
            && !inst.attributes.iter().any(|it| it.contains("-symbol"));
        holds.then_some(if opcode.is_load || inst.opcode.starts_with("Pseudo") {
            Remat::Costly
        } else {
            Remat::Cheap
        })
    }

    /// Appends the operands of `inst` to those collected so far.
    fn line(&mut self, inst: &Inst<'t>, kept: &Kept<'t>) -> Result<Line, Refusal<'t>> {
        let mut fills = vec![Fill::Unchanged; inst.operands.len()];
        let mut numbers = vec![None; inst.operands.len()];
        let mut ties = self.source.opcode(inst).ties.clone();
        ties.extend(inst.registers().filter_map(|(number, it)| Some([it.tied_to?, number])));
        ties.retain(|tie| {
            inst.register(tie[0]).is_some_and(|it| it.is_def) && inst.register(tie[1]).is_some()
        });
        if inst.operands.iter().any(|it| it.text.starts_with("CustomRegMask"))
            || inst.opcode == "SUBREG_TO_REG"
        {
            return refuse(inst.text, "regcolor cannot handle this mask or sub-register");
        }
        for mask in inst.operands.iter().filter_map(|it| self.source.registers.masks.get(it.text)) {
            self.clobbers |= *mask;
        }

        for (number, register) in inst.registers() {
            let Some(content) = kept.contents[number] else { continue };
            let Some(value) = self.names.resolve(content)? else {
                fills[number] = Fill::Undefined(None);
                continue;
            };
            let is_tied = ties.iter().any(|tie| tie.contains(&number));
            let fixed = self.source.allocatable(register.name).filter(|_| !register.is_virtual);
            let constraint = match fixed {
                Some(reg) if self.is_clobber(inst, register) && !is_tied => {
                    self.clobbers.insert(reg);
                    continue;
                }
                Some(reg) => Constraint::Fixed(reg),
                None => {
                    let class = self.source.class(register.name);
                    let may_be_zero = !register.is_def && !is_tied && inst.opcode != "INLINEASM";
                    if let Some(zero) =
                        class.zero.filter(|_| may_be_zero && self.names.zeros.contains(&value))
                    {
                        fills[number] = Fill::Physical(zero);
                        continue;
                    }
                    fills[number] = Fill::Operand(self.operands.len());
                    if !register.is_def && self.names.high_bytes.contains(register.name) {
                        fills[number] = Fill::HighByte(self.operands.len());
                    }
                    self.class_constraint(inst, register)
                }
            };
            numbers[number] = Some(self.operands.len());
            self.operands.push(match register.is_def {
                true => Operand::write(value, constraint).late(!register.is_early),
                false => Operand::read(value, constraint),
            });
        }

        let mut form = self.form(inst, &fills);
        if let Some(rest) = kept.rest.map(|rest| self.names.resolve(rest)).transpose()?.flatten() {
            self.operands.push(Operand::read(rest, self.operands[0].constraint));
            self.operands[0].constraint = Constraint::Tied(self.operands.len() as u8 - 1);
            form = Form::Partial;
        }
        if !matches!(form, Form::Address(_)) {
            ties.into_iter().try_for_each(|tie| self.tie(inst, tie, &numbers, &mut fills))?;
        }
        let id = regcolor_core::index::Id::new(self.texts.len());
        Ok(Line { index: kept.index, inst: Some(id), fills, form })
    }

    /// Whether `register` is a result that only destroys, after the inputs have been read.
    fn is_clobber(&self, inst: &Inst<'t>, register: Register<'t>) -> bool {
        let whole = self.source.allocatable(register.name);
        let mut alike = inst.registers().filter(|it| {
            it.1.is_def && !it.1.is_virtual && self.source.allocatable(it.1.name) == whole
        });
        register.is_def && alike.all(|it| it.1.is_dead && !it.1.is_early)
    }

    fn class_constraint(&self, inst: &Inst<'t>, register: Register<'t>) -> Constraint {
        let registers = self.source.registers;
        let is_high = |it: Register<'t>| {
            let high_bytes = registers.classes.get(x86_64::HIGH_BYTES);
            it.part == Some(x86_64::HIGH_BYTE)
                || (it.is_virtual && self.names.high_bytes.contains(it.name))
                || (!it.is_virtual
                    && registers.whole(it.name).zip(high_bytes).is_some_and(|(reg, class)| {
                        class.name(reg) == it.name && it.name.ends_with('h')
                    }))
        };
        // An instruction that names `ah` can name only the four oldest registers' bytes.
        let copies_high = ["COPY", "INSERT_SUBREG"].contains(&inst.opcode)
            && (inst.registers().any(|it| is_high(it.1))
                || inst.text.contains("%subreg.sub_8bit_hi"));
        let old = registers
            .classes
            .get(x86_64::WITH_HIGH_BYTE)
            .filter(|_| copies_high || is_high(register));
        Constraint::Class(old.unwrap_or(self.source.class(register.name)).constraint)
    }

    fn form(&self, inst: &Inst<'t>, fills: &[Fill]) -> Form {
        if inst.opcode == "INSERT_SUBREG" {
            return Form::Insert;
        }
        let is_free = |(number, it): (usize, Register<'t>)| {
            it.is_dead || matches!(fills[number], Fill::Operand(_))
        };
        let immediate = inst.operands.get(2).and_then(|it| it.text.parse().ok());
        let is_complete = |address: &Address| {
            [Some(0), address.base, address.index]
                .into_iter()
                .flatten()
                .all(|it| matches!(fills.get(it), Some(Fill::Operand(_))))
        };
        let address = Address::of(inst.opcode, immediate).filter(is_complete);
        address.filter(|_| inst.registers().all(is_free)).map_or(Form::Plain, Form::Address)
    }

    fn tie(
        &mut self,
        inst: &Inst<'t>,
        [result, input]: [usize; 2],
        numbers: &[Option<usize>],
        fills: &mut [Fill],
    ) -> Result<(), Refusal<'t>> {
        let physical = |number: usize| {
            let name = inst.register(number).filter(|it| !it.is_virtual)?.name;
            Some(*self.source.registers.physical.get_key_value(name)?.0)
        };
        match (physical(result), numbers[result], numbers[input]) {
            (Some(_), ..) if physical(input).is_some() => {}
            (Some(name), Some(result), Some(number)) => {
                self.operands[number].constraint = self.operands[result].constraint;
                fills[input] = Fill::Physical(name);
            }
            (_, Some(result), None) if fills[input] == Fill::Undefined(None) => {
                fills[input] = Fill::Undefined(Some(result))
            }
            (None, Some(result), Some(number)) if number <= u8::MAX.into() => {
                let machine = &self.source.registers.machine;
                if let (Constraint::Class(own), Constraint::Class(other)) =
                    (self.operands[result].constraint, self.operands[number].constraint)
                {
                    let both = machine.members(own) & machine.members(other);
                    let within =
                        machine.classes().filter(|&it| (machine.members(it) - both).is_empty());
                    let widest = within.max_by_key(|&it| machine.members(it).len());
                    self.operands[number].constraint = Constraint::Class(widest.unwrap_or(own));
                }
                self.operands[result].constraint = Constraint::Tied(number as u8);
            }
            _ => return refuse(inst.text, "regcolor cannot handle a tie to this register"),
        }
        Ok(())
    }
}
