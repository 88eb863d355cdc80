//! The functions of an input, one record at a time.

use std::sync::Arc;

use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::{ReadAfterInOut, verify_inout};
use regcolor_core::ir::{Function, Site};
use regcolor_core::machine::Machine;
use regcolor_core::text::{self, Spans};
use regcolor_regalloc2::Converter;
use unicode_normalization::UnicodeNormalization;

use super::recognize::is_plain_code;
use super::{Format, Input, JsonLines};
use crate::assembly::{self, Notation};
use crate::{Document, InputError, Place, bril, mlir};

/// Finding the later read takes time, so only so many are sought in one function.
const MAX_INOUT_FAULTS: usize = 20;

/// How to read what an input leaves unsaid.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The machine for the text form, in place of any that the text names.
    pub machine: Option<Arc<Machine>>,
    /// The machine for text that names none, in place of the default uniform one.
    pub default_machine: Option<Arc<Machine>>,
}

/// A function, and where it came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unit {
    /// The function. Its name is empty if the input gives none.
    pub function: Function,
    /// Which record of its input it is, from 1.
    pub number: usize,
    /// Whether its format demands what [`Self::verify_inout`] checks, as xDSL's MLIR does.
    pub has_strict_inout: bool,
    file: Arc<str>,
    source: Source,
    notation: Option<Arc<Notation>>,
}

#[derive(Clone, Debug)]
enum Source {
    Line(usize),
    Text(Arc<Document>, Spans),
}

impl Unit {
    /// A function that was read from `text`, where `spans` places its parts.
    pub fn of_text(text: Arc<Document>, function: Function, spans: Spans) -> Self {
        let file = text.file().into();
        Self {
            function,
            number: 1,
            has_strict_inout: false,
            file,
            source: Source::Text(text, spans),
            notation: None,
        }
    }

    /// A checked `allocation` of `function`, which is this one, perhaps with fewer registers. It is
    /// in the notation of assembly or ILOC if the function was, and ends in the comment `footer`.
    pub fn listing(&self, function: &Function, allocation: &Allocation, footer: &str) -> String {
        match &self.notation {
            Some(it) => {
                format!("{}{} {footer}\n", it.listing(function, allocation), it.comment_mark())
            }
            None => format!("{}# {footer}\n", text::listing(function, allocation)),
        }
    }

    /// Replaces the function by one with other constraints, which its notation may not be able to show.
    pub fn relax(&mut self, function: Function) {
        (self.function, self.notation) = (function, None);
    }

    /// The first few in/out uses that are not their value's last, each with the later read.
    pub fn verify_inout(&self) -> Vec<InputError> {
        let error = |fault: ReadAfterInOut| {
            let (inout, read) = (Site::Inst(fault.inout), Site::Inst(fault.read));
            // One operation of the input can be several instructions.
            let is_one = match &self.source {
                Source::Text(_, spans) => spans.of(inout) == spans.of(read),
                Source::Line(_) => inout == read,
            };
            if fault.read_is_inout && is_one {
                return self.error(
                    inout,
                    format_args!("Value {} is used by more than one in/out operand", fault.name),
                );
            }
            let number = |site| {
                if matches!(self.source, Source::Line(_)) {
                    format!("{site}")
                } else {
                    String::new()
                }
            };
            let again = if inout == read { ", when the loop repeats" } else { "" };
            let note =
                self.place(read).error(format_args!("{}it is read here{again}", number(read)));
            self.error(inout, format_args!("{}{fault}", number(inout))).with_note(note)
        };
        let mut errors: Vec<_> =
            verify_inout(&self.function).take(MAX_INOUT_FAULTS).map(error).collect();
        errors.dedup();
        errors
    }

    /// The function's name, or for one that has none, `#` and its number.
    pub fn label(&self) -> String {
        match self.function.name() {
            "" => format!("#{}", self.number),
            name => name.into(),
        }
    }

    /// Whether `name` is its name, or `#` and its number.
    pub fn is_called(&self, name: &str) -> bool {
        name.nfc().eq(self.function.name().nfc())
            || name.strip_prefix('#').is_some_and(|n| n.parse() == Ok(self.number))
    }

    /// Where `site` is in the input.
    pub fn place(&self, site: Site) -> Place {
        match &self.source {
            Source::Line(line) => Place::line(&self.file, *line),
            Source::Text(text, spans) => text.place(spans.of(site)),
        }
    }

    /// An error at `site`, which names the function.
    pub fn error(&self, site: Site, cause: impl std::fmt::Display) -> InputError {
        self.place(site).error(format_args!("function `{}`: {cause}", self.label()))
    }
}

/// One function's share of an input. Parsing it is the costly part, and can be done on any thread.
pub struct Record {
    /// Which record of its input it is, from 1.
    pub number: usize,
    file: Arc<str>,
    content: Content,
}

type Contents = Box<dyn Iterator<Item = Content> + Send>;

enum Content {
    Json(usize, String, Arc<Converter>),
    Text(Arc<Document>, Box<(Function, Spans)>, Format),
    Assembly(Arc<Document>, Box<assembly::Read>),
    Fault(InputError),
}

impl Record {
    /// The function, with its structure checked.
    pub fn parse(self) -> Result<Unit, InputError> {
        let has_strict_inout = matches!(self.content, Content::Text(.., Format::Mlir));
        let mut notation = None;
        let (function, source) = match self.content {
            Content::Json(line, json, converter) => {
                (crate::regalloc2::read(&self.file, line, &json, &converter)?, Source::Line(line))
            }
            Content::Text(text, parsed, _) => (parsed.0, Source::Text(text, parsed.1)),
            Content::Assembly(text, read) => {
                notation = Some(read.notation.into());
                (read.function, Source::Text(text, read.spans))
            }
            Content::Fault(error) => return Err(error),
        };
        Ok(Unit {
            function,
            number: self.number,
            has_strict_inout,
            file: self.file,
            source,
            notation,
        })
    }
}

/// The records of an input. One with no function is an error, unless another reader says otherwise.
pub struct Records {
    file: Arc<str>,
    contents: Contents,
    count: usize,
    may_be_empty: bool,
}

impl Records {
    /// The functions that another reader has found in a text, or why it has none, as those of `file`.
    pub fn of_text(file: &str, read: Result<(Arc<Document>, Vec<bril::Read>), InputError>) -> Self {
        let contents = match read {
            Ok((text, functions)) => contents(text, functions, Format::Text),
            Err(error) => Box::new([Content::Fault(error)].into_iter()),
        };
        Self { file: file.into(), contents, count: 0, may_be_empty: true }
    }
}

fn contents(text: Arc<Document>, functions: Vec<bril::Read>, format: Format) -> Contents {
    Box::new(functions.into_iter().map(move |read| match read {
        Ok(parsed) => Content::Text(text.clone(), Box::new(parsed), format),
        Err(error) => Content::Fault(error),
    }))
}

impl Iterator for Records {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let empty = || Content::Fault(Place::file(&self.file).error("it holds no function"));
        let content =
            self.contents.next().or_else(|| (self.count == 0 && !self.may_be_empty).then(empty))?;
        self.count += 1;
        Some(Record { number: self.count, file: self.file.clone(), content })
    }
}

impl Input {
    /// Its functions: regalloc2's JSON, which is streamed, the text form, assembly, Bril or MLIR.
    pub fn records(&self, options: &ReadOptions) -> Records {
        let contents = self
            .contents(options)
            .unwrap_or_else(|error| Box::new([Content::Fault(error)].into_iter()));
        Records { file: self.name().into(), contents, count: 0, may_be_empty: false }
    }

    fn contents(&self, options: &ReadOptions) -> Result<Contents, InputError> {
        let (format, file) = (self.format()?, self.name().to_owned());
        if format == Format::Regalloc2 {
            let converter = Arc::new(Converter::default());
            let text = self.text().map_err(|error| Place::file(&file).error(error))?;
            return Ok(Box::new(JsonLines::new(self, text).map(move |(line, json)| match json {
                Ok(json) => Content::Json(line, json, converter.clone()),
                Err(error) => Content::Fault(
                    Place::line(&file, line).error(format_args!("cannot read on: {error}")),
                ),
            })));
        }

        let mut parsing = text::Options::default();
        let stem = std::path::Path::new(&file)
            .file_name()
            .and_then(|name| name.to_str()?.split('.').next());
        if let Some(stem) = stem.filter(|&stem| !["", "-"].contains(&stem)) {
            parsing.name = stem.into();
        }
        if let Some(machine) = options.machine.as_ref().or(options.default_machine.as_ref()) {
            parsing.machine = machine.clone();
        }
        parsing.override_machine = options.machine.is_some();
        let text = Arc::new(self.document_as(format)?);
        let functions = match format {
            Format::Text => self.read_text_form(&text, &parsing),
            Format::Mlir => mlir::read_functions(&text),
            Format::Bril => bril::read(&text, &parsing.machine),
            Format::Att | Format::Risc | Format::Iloc => {
                let machines = [&options.machine, &options.default_machine].map(Option::as_ref);
                return Ok(self.assembly(
                    text.clone(),
                    assembly::read(&text, format, &parsing.name, machines),
                ));
            }
            // Lines such as `print a` are statements as well as edges.
            Format::Edges if self.given_format.is_none() && is_plain_code(text.text()) => {
                self.read_text_form(&text, &parsing)
            }
            _ if format.holds_graphs() => {
                let cause = "it holds a graph, not functions; `regcolor color` takes graphs, and `--from text` reads it as code";
                return Err(self
                    .graphs()
                    .swap_remove(0)
                    .err()
                    .unwrap_or_else(|| Place::file(&file).error(cause)));
            }
            _ => {
                return Err(
                    Place::file(&file).error("it is for LLVM's tools, which `regcolor-lab` runs")
                );
            }
        };
        Ok(contents(text, functions, format))
    }

    fn assembly(
        &self,
        text: Arc<Document>,
        functions: Vec<Result<assembly::Read, InputError>>,
    ) -> Contents {
        for warning in functions.iter().flatten().flat_map(|read| &read.warning) {
            self.warn(warning);
        }
        let content = move |read: assembly::Read| Content::Assembly(text.clone(), read.into());
        Box::new(functions.into_iter().map(move |read| read.map_or_else(Content::Fault, &content)))
    }
}
