//! A dictionary from each node to its neighbors, in JSON or as Python prints it.
//!
//! Both are YAML's flow style, in which a set is a mapping with no values.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::Graph;
use super::named::Named;
use crate::input::Spellings;
use crate::{Document, InputError, Place};

const SHAPE: &str = "a graph in JSON is node-link, with `nodes` and `edges`, or a dictionary such as {\"a\": [\"b\"], \"b\": [\"a\"]}";

/// Whether `line` opens a dictionary, perhaps as `graph = {`.
pub(crate) fn begins(line: &str) -> bool {
    let Some((before, after)) = line.split_once('{') else { return false };
    let name = before.trim().strip_suffix('=').map(str::trim_end);
    let is_name = name.is_some_and(|it| it.chars().all(|c| c.is_alphanumeric() || c == '_'));
    (before.is_empty() || is_name) && (after.trim().is_empty() || after.contains(':'))
}

/// `text` from the brace that opens its dictionary, if it has one.
pub(super) fn find(text: &str) -> Option<&str> {
    let line = crate::lines(text).find(|line| begins(line) || line.starts_with("[{"))?;
    let start = line.as_ptr().addr() - text.as_ptr().addr();
    Some(text[start + line.find(['{', '['])?..].trim_end().trim_end_matches(';'))
}

pub(super) fn read(document: &Document, text: &str) -> Result<Graph, InputError> {
    let first_line = document.place_of(text).line.unwrap_or(1);
    let fault =
        |line: usize, cause: &str| Place::line(document.file(), first_line + line - 1).error(cause);
    let (mut named, mut owner) = (Named::default(), String::new());
    // Escapes hide the encoding of a name until it is parsed.
    let mut spellings = Spellings::default();
    // For each bracket that is open: whether it is a mapping's, and how many items it has had.
    let mut open: Vec<(bool, usize)> = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| fault(error.marker().line(), error.info()))?;
        let refuse = |cause| Err(fault(span.start.line(), cause));
        let is_key = open.last().is_some_and(|&(is_mapping, items)| is_mapping && items % 2 == 0);
        let is_listed = open.last().is_some_and(|it| !it.0);
        if let (
            Event::Scalar(..) | Event::MappingStart(..) | Event::SequenceStart(..),
            Some(last),
        ) = (&event, open.last_mut())
        {
            last.1 += 1;
        }
        match (event, open.len()) {
            (Event::MappingEnd | Event::SequenceEnd, _) => drop(open.pop()),
            (Event::SequenceStart(..), 0) | (Event::Alias(_), _) => return refuse(SHAPE),
            (Event::MappingStart(..) | Event::SequenceStart(..), 1 | 2) if is_key || is_listed => {
                return refuse(SHAPE);
            }
            // Under a neighbor stand its edge's attributes or its weight. More is a graph in a wrapper.
            (Event::SequenceStart(..), 2)
            | (Event::Scalar(_, ScalarStyle::DoubleQuoted | ScalarStyle::SingleQuoted, ..), 2)
                if !is_key && !is_listed =>
            {
                return refuse(SHAPE);
            }
            (Event::Scalar(name, ..), 1) if is_key && ["source", "target"].contains(&&*name) => {
                return refuse("these are the columns of a table; save it as CSV");
            }
            (Event::MappingStart(..), _) => open.push((true, 0)),
            (Event::SequenceStart(..), _) => open.push((false, 0)),
            (Event::Scalar(name, ScalarStyle::Plain, ..), 1 | 2)
                if (is_key || is_listed) && name.contains(['(', ')', ':', ' ']) =>
            {
                return refuse(
                    "expected a node's name; neighbors stand in `[…]` or `{…}`, with commas between them",
                );
            }
            (Event::Scalar(name, ..), 1) if is_key => {
                owner = spellings.first(&name).into();
                named.node(&owner);
            }
            (Event::Scalar(value, ..), 1)
                if !["set()", "()", "None", "null"].contains(&&*value) =>
            {
                return refuse(SHAPE);
            }
            (Event::Scalar(name, ..), 2) if is_key || is_listed => {
                named.edge(&owner, spellings.first(&name))
            }
            _ => {}
        }
    }
    named.finish(document)
}

/// `text` without the `name =` before a list of tuples or of lists, as Python has it.
pub(crate) fn python_list(text: &str) -> Option<&str> {
    let is_name = |name: &str| name.trim().chars().all(|c| c.is_alphanumeric() || c == '_');
    let list = text
        .split_once('=')
        .filter(|split| is_name(split.0))
        .map_or(text, |split| split.1)
        .trim_start();
    let is_nested = list.strip_prefix('[')?.trim_start().starts_with(['(', '[']);
    (is_nested && list.contains(',') && !list.contains('=')).then_some(list)
}

/// The names that the `words` of a list stand for, where they may differ: JSON writes `é` as `\u00e9`.
pub(super) fn unescaped<'t>(words: &[&'t str]) -> HashMap<&'t str, String> {
    let mut spellings = Spellings::default();
    let name = |&word: &&'t str| {
        let name: String = serde_json::from_str(&format!("\"{word}\"")).ok()?;
        Some((word, spellings.first(&name).into()))
    };
    words.iter().filter(|word| word.contains("\\u") || !word.is_ascii()).filter_map(name).collect()
}
