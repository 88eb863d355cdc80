//! A plain map from values or nodes to registers or colors, as a student writes an answer.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Input, InputError, Place, json_stream};

/// The words, in any letter case, that say that something is in memory. So do `null` and `slotN`.
const MEMORY: [&str; 7] = ["spill", "spilled", "slot", "stack", "mem", "memory", "none"];

/// What stands in an answer that is still to be given.
const UNANSWERED: [&str; 9] = ["", "?", "??", "???", "-", "_", "todo", "tbd", "n/a"];

fn is_any(word: &str, words: &[&str]) -> bool {
    words.iter().any(|it| it.eq_ignore_ascii_case(word))
}

/// `spill`, `slot2` and `on the stack`, or an address such as `-8(%rbp)`, `[sp, #8]` and `fp-4`.
fn is_memory(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphabetic());
    let is_offset =
        text.split_once(['+', '-']).is_some_and(|it| it.0.trim_end().ends_with(['p', 'P']));
    words.any(|word| is_any(word, &MEMORY)) || text.ends_with([')', ']']) || is_offset
}

fn is_label(text: &str) -> bool {
    text.trim_start_matches(['%', '$', '#'])
        .chars()
        .all(|c| c.is_alphanumeric() || is_combining_mark(c) || "_.".contains(c))
}

/// One answer: `{"a": "r1", "b": 0, "c": "spill"}`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assignment {
    /// Where it begins.
    pub place: Place,
    /// Each name with its register or color, or `None` for memory.
    pub choices: Vec<(String, Option<String>)>,
    /// For a name that has a particular slot or address: that, in lower case and without spaces.
    pub addresses: HashMap<String, String>,
}

impl Assignment {
    /// Each answer of `input`, or `None` if it is an [allocation file](crate::allocation).
    /// A line that `regcolor color` wrote counts as the answer that it holds.
    pub fn read_all(input: &Input) -> Result<Option<Vec<Self>>, InputError> {
        let document = input.document()?;
        let is_allocation = ["regcolor-allocation/", "\"operands\""]
            .iter()
            .any(|key| document.text().contains(key));
        if is_allocation || document.text().trim().is_empty() {
            return Ok(None);
        }
        let read = |entry: Result<(Place, Entries), _>| {
            entry.and_then(|(place, map)| Self::new(place, map.0))
        };
        if !document.text().contains('"') && document.text().contains(char::is_alphanumeric) {
            let cause =
                r#"an answer is JSON, with straight double quotes: {"a": "r1", "b": "spill"}"#;
            return Err(Place::line(input.name(), 1).error(cause));
        }
        json_stream::values(&document).map(read).collect::<Result<_, _>>().map(Some)
    }

    fn new(place: Place, mut entries: Vec<(String, Value)>) -> Result<Self, InputError> {
        let field = |key: &str| entries.iter().find(|entry| entry.0 == key).map(|entry| &entry.1);
        if let Some(Value::Object(coloring)) = field("coloring") {
            let spilled = field("spilled").and_then(Value::as_array).into_iter().flatten();
            let spilled = spilled.filter_map(|name| Some((name.as_str()?.to_owned(), Value::Null)));
            entries = coloring.clone().into_iter().chain(spilled).collect();
        }
        let (mut choices, mut addresses) = (Vec::new(), HashMap::new());
        for (name, mut value) in entries {
            // Two encodings of one label are one color.
            if let Value::String(text) = &mut value {
                *text = text.nfc().collect();
            }
            let choice = match &value {
                Value::Null => None,
                Value::Number(number) if number.is_u64() => Some(number.to_string()),
                Value::String(text) if is_any(text.trim(), &UNANSWERED) => continue,
                Value::String(text) if is_memory(text.trim()) => {
                    if text.contains(|c: char| c.is_ascii_digit()) {
                        addresses.insert(name.clone(), text.to_lowercase().replace(' ', ""));
                    }
                    None
                }
                Value::String(text) if is_label(text.trim()) => Some(text.trim().into()),
                _ => {
                    return Err(place.error(format_args!(
                        "`{name}` must have a register's name, a color from 0 up, or \"spill\""
                    )));
                }
            };
            choices.push((name, choice));
        }
        Ok(Self { place, choices, addresses })
    }
}

/// An object's entries in order. A key that comes twice is an error.
struct Entries(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"an allocation, or a map such as {"a": "r1"}"#)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some((key, value)) = map.next_entry::<String, Value>()? {
            if !seen.insert(key.clone()) {
                return Err(A::Error::custom(format_args!("`{key}` is given twice")));
            }
            self.0.push((key, value));
        }
        Ok(self)
    }
}
