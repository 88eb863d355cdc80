//! The text form: three-address code as textbooks print it, with annotations for the rest.
//!
//! It can say everything that a [`Function`] holds. `docs/text-form.md` is the reference.
//!
//! ```
//! let function = regcolor_core::text::parse_one(
//!     "registers r1 r2 r3, callee-saved r3
//!         c = r3
//!         sum = 0
//!      loop:
//!         sum = sum + n
//!         n = n - 1
//!         if n > 0 goto loop
//!         r1 = sum
//!         r3 = c
//!         return r1, r3",
//! )?;
//! assert_eq!(function.blocks().len(), 3);
//! # Ok::<(), regcolor_core::text::ParseError>(())
//! ```

mod assemble;
mod calls;
mod conventions;
mod course;
mod flow;
mod idioms;
mod lexer;
mod listing;
mod live;
mod machines;
mod outline;
mod print;
mod statement;
mod syntax;
#[cfg(all(test, feature = "toml"))]
mod tests;
mod values;
mod words;

pub use listing::listing;
pub use live::live_listing;
pub use outline::{Outline, Piece};
pub use print::{Printer, print};

use std::ops::Range;
use std::sync::Arc;

use crate::index::{Id, IdVec};
use crate::ir::{Function, Inst, Site};
use crate::machine::Machine;
use lexer::Line;

/// Why some text is not a function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ParseError {
    /// The bytes of the text that it is about.
    pub span: Range<usize>,
    /// The cause.
    pub message: String,
}

fn error<T>(span: &Range<usize>, message: impl Into<String>) -> Result<T, ParseError> {
    Err(ParseError { span: span.clone(), message: message.into() })
}

/// A function, and where its parts are in the text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parsed {
    /// The function.
    pub function: Function,
    /// The bytes of its text.
    pub spans: Spans,
}

/// Where a function and its instructions are in the text.
#[derive(Clone, Debug, Default)]
pub struct Spans {
    start: Range<usize>,
    insts: IdVec<Inst, Range<usize>>,
    blocks: Vec<Range<usize>>,
}

impl Spans {
    /// The spans of a function's header, instructions and blocks, for a reader of another syntax.
    pub fn new(
        start: Range<usize>,
        insts: IdVec<Inst, Range<usize>>,
        blocks: Vec<Range<usize>>,
    ) -> Self {
        Self { start, insts, blocks }
    }

    /// The bytes of `site`. For the whole function, those of its first line.
    pub fn of(&self, site: Site) -> Range<usize> {
        let span = match site {
            Site::Inst(inst) => self.insts.get(inst.index()),
            Site::Block(block) => self.blocks.get(block.index()),
            Site::Function => None,
        };
        span.unwrap_or(&self.start).clone()
    }
}

/// What the text may leave unsaid.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The name of a function that has no header.
    pub name: String,
    /// The machine of a function whose text names none.
    pub machine: Arc<Machine>,
    /// Whether that machine also replaces any that the text names.
    pub override_machine: bool,
    /// Whether to read as release 0.1 did: `<--`, `in:`, `out:`, `uses` and `defines` are then free
    /// text like any other, and so is prose.
    pub as_release_0_1: bool,
}

impl Default for Options {
    fn default() -> Self {
        let machine =
            Machine::uniform(Machine::DEFAULT_UNIFORM).expect("the default size is valid");
        Self {
            name: "main".into(),
            machine: machine.into(),
            override_machine: false,
            as_release_0_1: false,
        }
    }
}

/// Reads text that holds exactly one function.
pub fn parse_one(text: &str) -> Result<Function, ParseError> {
    let mut all = parse(text, &Options::default()).into_iter();
    match (all.next().transpose()?, all.next().transpose()?) {
        (Some(parsed), None) => Ok(parsed.function),
        _ => error(&(0..0), "expected exactly one function"),
    }
}

/// Reads each function of `text`. A fault in one loses none of the others.
pub fn parse(text: &str, options: &Options) -> Vec<Result<Parsed, ParseError>> {
    let machine = Some(options.machine.clone());
    let mut reader = Reader { options, machine, draft: Draft::default(), results: Vec::new() };
    let mut lines = lexer::lines(text);
    while let Some(line) = lines.next() {
        if machines::begins_description(line) {
            if !reader.draft.body.is_empty() {
                reader.finish(false);
            }
            reader.set_machine(machines::read(line, &mut lines));
        } else if statement::begins_function(line) {
            reader.finish(true);
            reader.draft.header = Some(line);
        } else if !line.code().is_empty() {
            reader.draft.body.push(line);
        }
    }
    reader.finish(false);
    reader.results
}

/// The lines of the current function.
#[derive(Default)]
struct Draft<'t> {
    header: Option<Line<'t>>,
    body: Vec<Line<'t>>,
}

struct Reader<'t> {
    options: &'t Options,
    /// `None` after a faulty description, until the next.
    machine: Option<Arc<Machine>>,
    draft: Draft<'t>,
    results: Vec<Result<Parsed, ParseError>>,
}

impl Reader<'_> {
    fn set_machine(&mut self, machine: Result<Arc<Machine>, ParseError>) {
        match machine {
            Ok(_) if self.options.override_machine => {
                self.machine = Some(self.options.machine.clone())
            }
            Ok(machine) => self.machine = Some(machine),
            Err(error) => {
                self.machine = None;
                self.results.push(Err(error));
            }
        }
    }

    fn finish(&mut self, before_header: bool) {
        let draft = std::mem::take(&mut self.draft);
        let Some(machine) = &self.machine else { return };
        self.results.extend(draft.read(self.options, machine, before_header).transpose());
    }
}

impl Draft<'_> {
    /// The function, or `None` if the lines say nothing.
    fn read(
        self,
        options: &Options,
        machine: &Arc<Machine>,
        before_header: bool,
    ) -> Result<Option<Parsed>, ParseError> {
        let header = self.header.map(statement::header).transpose()?;
        let mut lines = self.body.into_iter().map(lexer::tokens).collect::<Result<Vec<_>, _>>()?;
        lines.retain(|tokens| !tokens.is_empty());
        if !options.as_release_0_1 {
            course::translate(&mut lines)?;
        }
        let mut body = Vec::new();
        for tokens in lines {
            statement::read(&idioms::translate(tokens), &mut body)?;
        }
        match (&header, body.first()) {
            (None, None) => Ok(None),
            (None, Some(first)) if before_header => error(
                &first.span,
                "this line is outside any function; if it is a title, start it with `#`",
            ),
            _ => assemble::function(options, machine, header, body).map(Some),
        }
    }
}
