//! The functions of an input, one record at a time.

use std::io::{self, Read};
use std::sync::Arc;

use regcolor_core::analysis::{ReadAfterInOut, verify_inout};
use regcolor_core::ir::{Function, Site};
use regcolor_core::machine::Machine;
use regcolor_core::text::{self, Spans};
use regcolor_regalloc2::Converter;

use super::{Format, Input, JsonLines};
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
        }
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
        name == self.function.name()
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

enum Content {
    Json(usize, String, Arc<Converter>),
    Text(Arc<Document>, Box<(Function, Spans)>, Format),
    Fault(InputError),
}

impl Record {
    /// The function, with its structure checked.
    pub fn parse(self) -> Result<Unit, InputError> {
        let has_strict_inout = matches!(self.content, Content::Text(.., Format::Mlir));
        let (function, source) = match self.content {
            Content::Json(line, json, converter) => {
                (crate::regalloc2::read(&self.file, line, &json, &converter)?, Source::Line(line))
            }
            Content::Text(text, parsed, _) => (parsed.0, Source::Text(text, parsed.1)),
            Content::Fault(error) => return Err(error),
        };
        Ok(Unit { function, number: self.number, has_strict_inout, file: self.file, source })
    }
}

/// The records of an input. One with no function is an error, unless another reader says otherwise.
pub struct Records {
    file: Arc<str>,
    contents: Box<dyn Iterator<Item = Content> + Send>,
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

fn contents(
    text: Arc<Document>,
    functions: Vec<bril::Read>,
    format: Format,
) -> Box<dyn Iterator<Item = Content> + Send> {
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
    /// Its functions: regalloc2's JSON, which is streamed, the text form, Bril or MLIR.
    pub fn records(&self, options: &ReadOptions) -> Records {
        let file: Arc<str> = self.name().into();
        let fault = |error| Content::Fault(Place::file(&file).error(error));
        let contents =
            self.contents(options).unwrap_or_else(|error| Box::new([fault(error)].into_iter()));
        Records { file, contents, count: 0, may_be_empty: false }
    }

    fn contents(
        &self,
        options: &ReadOptions,
    ) -> io::Result<Box<dyn Iterator<Item = Content> + Send>> {
        let ((format, start, text), file) = (self.sniff()?, self.name().to_owned());
        if format == Format::Regalloc2 {
            let converter = Arc::new(Converter::default());
            let lines = JsonLines::new(self, Box::new(io::Cursor::new(start).chain(text)));
            return Ok(Box::new(lines.map(move |(line, json)| match json {
                Ok(json) => Content::Json(line, json, converter.clone()),
                Err(error) => Content::Fault(
                    Place::line(&file, line).error(format_args!("cannot read on: {error}")),
                ),
            })));
        }

        if !matches!(
            format,
            Format::Text | Format::EdgeList | Format::BrilText | Format::BrilJson | Format::Mlir
        ) {
            return Err(holds_a_graph());
        }
        let text = Arc::new(Document::new(&file, self.read_text(text, start)?));
        if let Err(error) = text.check_encoding() {
            return Ok(Box::new([Content::Fault(error)].into_iter()));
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
        let functions = match format {
            Format::Mlir => mlir::read_functions(&text),
            Format::BrilText => bril::read_text(&text, &parsing.machine),
            Format::BrilJson => bril::read_json(&text, &parsing.machine),
            _ => (text::parse(text.text(), &parsing).into_iter())
                .map(|parsed| parsed.map(|parsed| (parsed.function, parsed.spans)))
                .map(|parsed| parsed.map_err(|error| text.place(error.span).error(error.message)))
                .collect(),
        };
        if format == Format::EdgeList
            && functions.iter().all(Result::is_err)
            && self.graphs()[0].is_ok()
        {
            return Err(holds_a_graph());
        }
        Ok(contents(text, functions, format))
    }
}

fn holds_a_graph() -> io::Error {
    io::Error::other("it holds a graph, not functions; `regcolor color` takes graphs")
}
