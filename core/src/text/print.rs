//! Writing functions in the text form. Reading the result gives the same function back.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::assemble::ARGUMENTS;
use super::conventions::{Defaults, Opcode, is_keyword};
use super::{idioms, lexer, machines};
use crate::index::{Id, IdVec};
use crate::ir::{Block, Constraint, Edge, Function, HOLE, Inst, Operand, Remat, Value};
use crate::machine::{Class, Machine, RegSet};

/// The text of one function, with its machine.
pub fn print(function: &Function) -> String {
    Printer::default().print(function)
}

/// Writes the functions of one file, and describes a machine only where it changes.
#[derive(Debug, Default)]
pub struct Printer {
    machine: Option<Arc<Machine>>,
}

impl Printer {
    /// The text of the next function.
    pub fn print(&mut self, function: &Function) -> String {
        let mut out = String::from(if self.machine.is_some() { "\n" } else { "" });
        if self.machine.replace(function.machine().clone()).as_ref() != Some(function.machine()) {
            out += &(machines::describe(function.machine()) + "\n");
        }
        let names = Names::new(function);
        let first = function.first_inst(function.entry());
        let has_arguments = first.index() == 0
            && function.edges_in(function.entry()).is_empty()
            && function.spelling(first) == ARGUMENTS
            && !function.is_terminator(first)
            && names.attributes(first).is_empty();
        let arguments =
            if has_arguments { names.annotated_operands(first).join(", ") } else { String::new() };
        let _ = writeln!(out, "function {}({arguments})", plain_or_quoted(function.name()));
        names.declarations(&mut out);
        for block in function.blocks() {
            let _ = writeln!(out, "{}", names.label(block));
            for inst in
                function.block_insts(block).filter(|&inst| !(has_arguments && inst == first))
            {
                let text = names
                    .inst(block, inst, &names.annotated_operands(inst), |edge| names.target(edge));
                let _ = writeln!(out, "    {text}{}", names.attributes(inst));
            }
        }
        out
    }
}

pub(super) fn plain_or_quoted(name: &str) -> String {
    if lexer::is_word(name) && !idioms::is_field(name) && !is_keyword(name) {
        name.into()
    } else {
        lexer::quote(name)
    }
}

/// `name`, with a number added if another has it already.
fn unique(taken: &mut FxHashSet<String>, name: Cow<'_, str>, number: usize) -> String {
    let mut name = name.into_owned();
    while !taken.insert(name.clone()) {
        name = format!("{name}.{number}");
    }
    name
}

/// A function, with each value and block spelled so that it reads back as itself.
pub(super) struct Names<'a> {
    function: &'a Function,
    pub(super) values: IdVec<Value, String>,
    pub(super) blocks: IdVec<Block, String>,
}

impl<'a> Names<'a> {
    pub(super) fn new(function: &'a Function) -> Self {
        let mut taken = FxHashSet::default();
        let value = |value: Value| {
            let name = unique(&mut taken, function.value_name(value), value.index());
            match function.machine().find_reg(name.trim_start_matches('%')) {
                Some(reg)
                    if function.pin(value) != Some(reg)
                        || name != function.machine().reg_name(reg) =>
                {
                    lexer::quote(&name)
                }
                _ => plain_or_quoted(&name),
            }
        };
        let values = function.values().map(value).collect();
        taken.clear();
        let block = |block: Block| {
            plain_or_quoted(&unique(&mut taken, function.block_name(block), block.index()))
        };
        Self { function, values, blocks: function.blocks().map(block).collect() }
    }

    fn list(&self, values: &[Value]) -> String {
        let name = |value: &Value| self.values.get(value.index()).map_or("undef", |name| name);
        if values.is_empty() {
            String::new()
        } else {
            format!("({})", values.iter().map(name).collect::<Vec<_>>().join(", "))
        }
    }

    fn declarations(&self, out: &mut String) {
        let (function, machine) = (self.function, self.function.machine());
        let reserved = machine.allocatable() - function.allocatable();
        if !reserved.is_empty() {
            let _ = writeln!(
                out,
                "    reserved {}",
                covering(machine, reserved, machine.allocatable()).join(" ")
            );
        }
        // A copy would hand its input's class to an undeclared result.
        let mut is_misleading = IdVec::filled(false, self.values.len());
        for inst in function.insts() {
            if let [result, input] = function.operands(inst) {
                is_misleading[result.value] |= function.class(input.value) != Class::default()
                    && self.spelling(inst).len() == 1;
            }
        }
        let is_register = |value| {
            function.pin(value).is_some_and(|pin| self.values[value] == machine.reg_name(pin))
        };
        let is_implied = |value: Value| match function.pin(value).filter(|_| is_register(value)) {
            Some(pin) => machine.class_of(pin) == Some(function.class(value)),
            None => function.class(value) == Class::default() && !is_misleading[value],
        };
        for class in machine.classes() {
            let members = function
                .values()
                .filter(|&value| function.class(value) == class && !is_implied(value));
            for names in members.map(|value| &*self.values[value]).collect::<Vec<_>>().chunks(12) {
                let _ =
                    writeln!(out, "    class {}: {}", machine.class_name(class), names.join(", "));
            }
        }
        for value in function.values().filter(|&value| !is_register(value)) {
            if let Some(pin) = function.pin(value) {
                let _ = writeln!(out, "    pin {}: {}", machine.reg_name(pin), self.values[value]);
            }
        }
    }

    pub(super) fn label(&self, block: Block) -> String {
        let function = self.function;
        let entry = (block == function.entry() && block.index() > 0).then(|| "entry".into());
        let cold = function.is_cold(block).then(|| "cold".into());
        let frequency =
            function.frequency(block).map(|frequency| format!("frequency {frequency:?}"));
        format!(
            "{}{}:{}",
            self.blocks[block],
            self.list(function.params(block)),
            braces(entry.into_iter().chain(cold).chain(frequency))
        )
    }

    pub(super) fn target(&self, edge: Edge) -> String {
        let function = self.function;
        let probability = function
            .probability(edge)
            .map_or(String::new(), |chance| format!("@{:?}", chance.abs()));
        let unsplittable = if function.is_splittable(edge) { "" } else { "@unsplittable" };
        format!(
            "{}{}{probability}{unsplittable}",
            self.blocks[function.target(edge)],
            self.list(function.args(edge))
        )
    }

    /// The spelling of `inst`. One is made up if it has none.
    fn spelling(&self, inst: Inst) -> Cow<'a, str> {
        let function = self.function;
        if !function.spelling(inst).is_empty() {
            return function.spelling(inst).into();
        }
        let inner = function.operands(inst).iter().skip_while(|operand| operand.is_def());
        let holes = inner.map(|_| HOLE.to_string()).collect::<Vec<_>>().join(", ");
        let block = function.block_of(inst);
        let successors =
            (function.last_inst(block) == inst).then(|| function.edges_out(block).len());
        let opcode = match successors {
            _ if function.is_copy(inst) => return holes.into(),
            Some(1) if function.operands(inst).is_empty() => return "".into(),
            Some(0) => "return",
            Some(_) => "branch",
            None => "op",
        };
        let has_results = !function.operands(inst).is_empty();
        match holes.is_empty() {
            true if has_results => format!("{opcode}()").into(),
            true => opcode.into(),
            false => format!("{opcode} {holes}").into(),
        }
    }

    /// `inst` with these texts for its operands and successors.
    pub(super) fn inst(
        &self,
        block: Block,
        inst: Inst,
        operands: &[String],
        target: impl Fn(Edge) -> String,
    ) -> String {
        let (function, spelling) = (self.function, self.spelling(inst));
        let leading = operands.len() - spelling.matches(HOLE).count();
        let mut text =
            if leading > 0 { operands[..leading].join(", ") + " = " } else { String::new() };
        let mut inner = function.operands(inst).iter().zip(operands).skip(leading);
        for piece in spelling.split(HOLE) {
            text += piece;
            if let Some((operand, written)) = inner.next() {
                let _ = write!(text, "{}{written}", if operand.is_def() { "def " } else { "" });
            }
        }
        if inst != function.last_inst(block) {
            return text;
        }
        match (
            Opcode::of(&spelling),
            &function.edges_out(block).map(target).collect::<Vec<_>>()[..],
        ) {
            (Opcode::Return, []) => text,
            (_, [only]) if text.is_empty() => format!("goto {only}"),
            (Opcode::If, [taken, other]) => format!("{text} goto {taken} else {other}"),
            (_, targets) => format!("{text} -> {}", targets.join(", ")).trim().into(),
        }
    }

    fn annotated_operands(&self, inst: Inst) -> Vec<String> {
        let (function, machine, spelling) =
            (self.function, self.function.machine(), self.spelling(inst));
        let mut defaults = Defaults::new(machine, function.allocatable(), &spelling);
        let annotate = |operand: &Operand| {
            let (value, is_def) = (operand.value, operand.is_def());
            let default =
                defaults.constraint(function.class(value), is_def, function.pin(value).is_some());
            let constraint =
                (operand.constraint != default || operand.part().is_some()).then(|| match operand
                    .constraint
                {
                    Constraint::Class(class) => machine.class_name(class).into(),
                    Constraint::Fixed(reg) => machine.reg_name(reg).into(),
                    Constraint::Tied(input) => format!("tied({input})"),
                    Constraint::Slot => "slot".into(),
                    Constraint::Any => "any".into(),
                });
            let timing =
                (operand.is_late() != is_def).then_some(if is_def { "early" } else { "late" });
            let part = operand.part().map(|part| machine.part_name(part));
            let notes =
                [part, constraint.as_deref(), timing, operand.is_undef().then_some("undef")];
            notes
                .into_iter()
                .flatten()
                .fold(self.values[value].clone(), |text, note| text + "@" + note)
        };
        function.operands(inst).iter().map(annotate).collect()
    }

    fn attributes(&self, inst: Inst) -> String {
        let (function, machine, spelling) =
            (self.function, self.function.machine(), self.spelling(inst));
        let defaults = Defaults::new(machine, function.allocatable(), &spelling);
        let shape: Vec<bool> =
            function.operands(inst).iter().map(|operand| operand.is_def()).collect();
        let is_last = function.last_inst(function.block_of(inst)) == inst;
        let remat = function.remat(inst).filter(|&remat| Some(remat) != defaults.remat(&shape));
        let attributes = [
            (function.clobbers(inst) != defaults.clobbers())
                .then(|| clobber_list(machine, function.clobbers(inst))),
            (function.is_copy(inst) && !defaults.is_copy(&shape)).then(|| "copy".into()),
            remat.map(|remat| if remat == Remat::Cheap { "remat" } else { "remat costly" }.into()),
            function.commutable(inst).map(|[a, b]| format!("commutable {a} {b}")),
            (function.is_terminator(inst) && !is_last).then(|| "terminator".into()),
            function.returns_twice(inst).then(|| "returns-twice".into()),
        ];
        braces(attributes.into_iter().flatten())
    }
}

fn braces(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    if items.is_empty() { String::new() } else { format!(" {{{}}}", items.join(", ")) }
}

/// The names of few registers whose aliases, of those `within`, are exactly `regs`.
fn covering(machine: &Machine, regs: RegSet, within: RegSet) -> Vec<&str> {
    let fits = |&reg: &_| {
        ((machine.aliases(reg) & within) - regs).is_empty() && machine.aliases(reg).intersects(regs)
    };
    let mut candidates: Vec<_> = machine.regs().filter(fits).collect();
    candidates.sort_by_key(|&reg| std::cmp::Reverse(machine.aliases(reg).len()));
    let mut covered = RegSet::EMPTY;
    candidates.retain(|&reg| {
        let adds = !((machine.aliases(reg) & regs) - covered).is_empty();
        covered |= machine.aliases(reg);
        adds
    });
    candidates.into_iter().map(|reg| machine.reg_name(reg)).collect()
}

fn clobber_list(machine: &Machine, regs: RegSet) -> String {
    let (everything, spared) = (machine.regs().collect(), machine.call_clobbers() - regs);
    let mut words = covering(machine, regs, everything);
    if machine.overlapping(spared) == spared && spared.len() + 2 < words.len() {
        let extra = regs - machine.call_clobbers();
        if machine.overlapping(extra) == extra {
            words = [vec!["caller-saved"], covering(machine, extra, everything)].concat();
            words.extend((!spared.is_empty()).then_some("except"));
            words.extend(covering(machine, spared, everything));
        }
    }
    words.into_iter().fold("clobbers".into(), |text, word| text + " " + word)
}
