//! Assembly over variables, as courses hand it out: x86 in AT&T's order, RISC-V, MIPS, ARM and ILOC.
//! `docs/text-form.md` is the reference.
//!
//! A table says what each mnemonic reads and writes. Each function is translated into the text
//! form, and keeps its lines so that an allocation can be printed in them.

mod dialect;
mod implicit;
mod instruction;
mod listing;
mod operand;
mod procedure;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod translate;

pub(crate) use listing::Notation;

use std::sync::Arc;

use regcolor_core::ir::{Function, Site};
use regcolor_core::machine::Machine;
use regcolor_core::text::{self, Spans};

use crate::{Document, Format, InputError};
use dialect::{DIALECTS, Dialect};
use instruction::{Target, Value};
use listing::{Hole, Piece};
use procedure::{Procedure, Step};
use source::{Item, Source};
use translate::Line;

/// The most labels and instructions that one function can have.
const MAX_STEPS: usize = 1 << 16;
/// How much of a file decides its instruction set.
const SAMPLE_BYTES: usize = 1 << 14;

/// How well some text fits an instruction set.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fit {
    pub(crate) instructions: usize,
    /// How many operands are its registers.
    registers: usize,
    /// How many instructions write an operand, which the text form would take for an input.
    pub(crate) writers: usize,
    /// How many lines are none of its instructions.
    pub(crate) faults: usize,
    /// How many of those begin with one of its mnemonics.
    near_misses: usize,
}

impl Fit {
    /// The better fit is the greater.
    pub(crate) fn rank(self) -> [usize; 2] {
        [self.instructions, self.near_misses]
    }
}

fn best(text: &str, format: Format) -> (&'static Dialect, Fit) {
    let sample = text
        .get(..SAMPLE_BYTES)
        .and_then(|it| it.rsplit_once(['\n', '\r']))
        .map_or(text, |it| it.0);
    let fit = |dialect: &'static Dialect| {
        let mut fit = Fit::default();
        for (code, item) in
            Source::read(sample, Target { dialect, machine: dialect.machine() }).items
        {
            if let Item::Fault(_) = item {
                let mnemonic = code.split_whitespace().next().unwrap_or_default().to_lowercase();
                fit.faults += 1;
                fit.near_misses += usize::from(dialect.table().contains_key(&mnemonic));
            }
            let Item::Instruction(inst) = item else { continue };
            let named = || inst.accesses.iter().filter(|access| !access.written.is_empty());
            fit.instructions += 1;
            fit.registers += named().filter(|it| matches!(it.value, Value::Register(_))).count();
            fit.writers += usize::from(named().any(|access| access.writes));
        }
        (dialect, fit)
    };
    let candidates = DIALECTS.iter().rev().filter(|dialect| dialect.format == format);
    let best = candidates.map(|&it| fit(it)).max_by_key(|(_, fit)| (fit.rank(), fit.registers));
    best.expect("the format is one of assembly")
}

/// How well `text` fits `format`, which is one of assembly.
pub(crate) fn fit(text: &str, format: Format) -> Fit {
    best(text, format).1
}

/// Whether `name`, with its `%`, is a register of x86.
pub(crate) fn is_x86_register(name: &str) -> bool {
    name.strip_prefix('%').is_some_and(|bare| dialect::X86.register(bare).is_some())
}

/// A function in assembly.
pub(crate) struct Read {
    pub(crate) function: Function,
    pub(crate) spans: Spans,
    pub(crate) notation: Notation,
    pub(crate) warning: Option<InputError>,
}

/// Each function of `document`. The machine is `chosen`, or else the one that the file names, or
/// `default`, or the instruction set's own.
pub(crate) fn read(
    document: &Document,
    format: Format,
    name: &str,
    [chosen, default]: [Option<&Arc<Machine>>; 2],
) -> Vec<Result<Read, InputError>> {
    let dialect = best(document.text(), format).0;
    let mut descriptions = crate::lines(document.text()).filter(|line| source::names_machine(line));
    let named = descriptions.next().map(|line| match descriptions.next() {
        Some(second) => Err(document.place_of(second).error("a file of assembly has one machine")),
        None => text::parse_one(&format!("{line}\nreturn"))
            .map_err(|it| document.place_of(line).error(it)),
    });
    let named = match named.transpose() {
        Ok(function) => function.map(|it| it.machine().clone()),
        Err(error) => return vec![Err(error)],
    };
    let mut options = text::Options::default();
    let default = default.filter(|_| format == Format::Iloc);
    options.machine = chosen.or(named.as_ref()).or(default).unwrap_or(dialect.machine()).clone();
    // The translation is free of what later releases read differently.
    options.as_release_0_1 = true;
    let machine = options.machine.clone();
    let target = Target { dialect, machine: &machine };
    let function = |procedure: Result<Procedure<'_>, procedure::Fault<'_>>| {
        let procedure = procedure.map_err(|(at, cause)| document.place_of(at).error(cause))?;
        options.name = procedure.name.unwrap_or(name).into();
        function(document, procedure, target, &options)
    };
    procedure::split(Source::read(document.text(), target)).into_iter().map(function).collect()
}

fn text_of<'t>(step: &Step<'t>) -> &'t str {
    match step {
        Step::Label(label) => label,
        Step::Instruction(inst) => inst.code,
    }
}

fn function(
    document: &Document,
    mut procedure: Procedure<'_>,
    target: Target<'_>,
    options: &text::Options,
) -> Result<Read, InputError> {
    let [first, last] = [0, procedure.steps.len() - 1].map(|at| text_of(&procedure.steps[at]));
    if procedure.steps.len() > MAX_STEPS {
        let cause =
            format!("a function in assembly has at most {MAX_STEPS} labels and instructions");
        return Err(document.place_of(first).error(cause));
    }
    implicit::add_operands(&mut procedure, target);
    let lines = translate::lines(&procedure, target)
        .map_err(|(at, cause)| document.place_of(at).error(cause))?;
    let (mut translation, mut starts) = (String::new(), Vec::new());
    for line in &lines {
        starts.push(translation.len());
        translation.extend([&line.text, "\n"]);
    }
    let number = |span: std::ops::Range<usize>| starts.partition_point(|&it| it <= span.start) - 1;
    let origin = |number: usize| {
        let end = if number + 1 == lines.len() { last } else { first };
        document.span_of(lines[number].step.map_or(end, text_of))
    };
    let parsed = text::parse(&translation, options).swap_remove(0);
    let text::Parsed { function, spans, .. } =
        parsed.map_err(|error| document.place(origin(number(error.span))).error(error.message))?;

    let inst_lines: Vec<usize> =
        function.insts().map(|it| number(spans.of(Site::Inst(it)))).collect();
    let block_lines: Vec<usize> =
        function.blocks().map(|it| number(spans.of(Site::Block(it)))).collect();
    // A jump that only ends a block has the span of the instruction before it.
    let is_own = |at: usize| at == 0 || inst_lines[at - 1] != inst_lines[at];
    let own = (0..inst_lines.len())
        .map(|at| pieces(document, &lines[inst_lines[at]]).filter(|_| is_own(at)));
    let label = |block| Some(function.block_name(block).into_owned());
    let is_label = |name: &String| {
        procedure.steps.iter().any(|it| matches!(it, Step::Label(own) if own == name))
    };
    let labels = function.blocks().zip(&block_lines).map(|(block, &line)| match lines[line].step {
        Some(Step::Label(own)) => Some(own.to_string()),
        _ if line == 0 => label(block).filter(is_label).filter(|it| it == first),
        _ => None,
    });
    let notation =
        Notation { dialect: target.dialect, labels: labels.collect(), insts: own.collect() };
    let spans = Spans::new(
        origin(0),
        inst_lines.iter().copied().map(origin).collect(),
        block_lines.iter().copied().map(origin).collect(),
    );
    let warning = doubt(&procedure, target).map(|(at, cause)| document.place_of(at).error(cause));
    Ok(Read { function, spans, notation, warning })
}

/// The instruction of `line`, cut around its variables and labels.
fn pieces(document: &Document, line: &Line<'_, '_>) -> Option<Vec<Piece>> {
    let Some(Step::Instruction(inst)) = line.step else { return None };
    let variables = inst.accesses.iter().zip(&line.operands);
    let variables = variables
        .filter(|(it, _)| matches!(it.value, Value::Variable(_)) && !it.written.is_empty());
    let variables = variables.map(|(it, &operand)| (it.written, Hole::Variable(operand, it.bytes)));
    let labels = inst.targets.iter().enumerate().map(|(number, &it)| (it, Hole::Label(number)));
    let mut holes: Vec<_> =
        variables.chain(labels).map(|(it, hole)| (document.span_of(it), hole)).collect();
    holes.sort_by_key(|hole| hole.0.start);
    let (text, whole) = (document.text(), document.span_of(inst.code));
    let (mut pieces, mut done) = (Vec::new(), whole.start);
    for (span, hole) in holes {
        pieces.extend([
            (text[done..span.start].into(), Hole::None),
            (text[span.clone()].into(), hole),
        ]);
        done = span.end;
    }
    pieces.push((text[done..whole.end].into(), Hole::None));
    Some(pieces)
}

/// Temporaries such as `t1` to `t9` may have been meant as variables, though some are registers.
fn doubt<'t>(procedure: &Procedure<'t>, target: Target<'_>) -> Option<procedure::Fault<'t>> {
    let named = procedure.accesses().filter(|access| !access.written.is_empty());
    let (registers, variables): (Vec<_>, Vec<_>) =
        named.partition(|it| matches!(it.value, Value::Register(_)));
    let family = |name: &'t str| {
        Some(name.trim_end_matches(|c: char| c.is_ascii_digit())).filter(|it| *it != name)
    };
    let families: rustc_hash::FxHashSet<&str> =
        variables.iter().filter_map(|it| family(it.written)).collect();
    let is_doubtful =
        |name| variables.is_empty() || family(name).is_some_and(|it| families.contains(it));
    // On RISC-V these are the stack, global and thread pointers.
    let words = procedure.instructions().flat_map(|inst| inst.code.split([' ', '\t', ',']));
    let reserved =
        words.filter(|word| ["x2", "x3", "x4"].contains(word) && target.read(word).is_none());
    let mut names =
        registers.iter().map(|it| it.written).filter(|name| is_doubtful(name)).chain(reserved);
    let name = names.next()?;
    let cause = format!(
        "`{name}` is read as a register, not as a variable; a first line such as `registers a b c` makes all other names variables"
    );
    target.dialect.sigil.is_empty().then_some((name, cause))
}
