//! Names that look alike and are encoded differently.
//!
//! Unicode writes `é` as one character, or as `e` and an accent. Text that was pasted from two
//! places may have both, and its author cannot see the difference.

use std::collections::HashMap;

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::Document;

/// How each name was encoded where it first appeared, by its composed form.
#[derive(Default)]
pub(crate) struct Spellings(HashMap<String, String>);

impl Spellings {
    pub(crate) fn first<'a>(&'a mut self, name: &'a str) -> &'a str {
        match name.is_ascii() {
            true => name,
            false => self.0.entry(name.nfc().collect()).or_insert_with(|| name.into()),
        }
    }
}

impl Document {
    /// The same text, with each word encoded as it is where it first appears. Normalizing all of it
    /// would also change the names of a file that is consistent.
    pub(crate) fn with_one_spelling(self) -> Self {
        if self.text().is_ascii() || is_nfc(self.text()) {
            return self;
        }
        let ends_word = |c: char| !c.is_alphanumeric() && c != '_' && !is_combining_mark(c);
        let mut spellings = Spellings::default();
        let mut text = String::with_capacity(self.text().len());
        for piece in self.text().split_inclusive(ends_word) {
            let word = piece.trim_end_matches(ends_word);
            text += spellings.first(word);
            text += &piece[word.len()..];
        }
        Self::new(self.file(), text)
    }
}

#[cfg(test)]
mod tests {
    use regcolor_core::text;

    use crate::{Input, ReadOptions};

    const SPELLINGS: [[&str; 2]; 3] = [
        ["caf\u{e9}", "cafe\u{301}"],
        ["cafe\u{301}", "caf\u{e9}"],
        ["\u{ac00}", "\u{1100}\u{1161}"],
    ];

    /// `template`, with one name for each `@` and one for each `?`.
    fn input(template: &str, [first, second]: [&str; 2]) -> Input {
        Input::from_bytes("f", template.replace('@', first).replace('?', second).into_bytes())
    }

    #[test]
    fn a_node_is_one_node_however_its_name_is_encoded() {
        for template in [
            "@ b\nb c\n? c",
            "@-b, b-c, c-?",
            "source,target\n@,b\nb,c\nc,?",
            "{'@': ['b', 'c'], 'b': ['?', 'c'], 'c': ['?', 'b']}",
            ",@,b,c\n?,0,1,1\nb,1,0,1\nc,1,1,0",
        ] {
            for names in SPELLINGS {
                let graph = input(template, names).graphs().remove(0).unwrap();
                let nodes: Vec<&str> = graph.nodes.iter().map(|it| &*it.name).collect();
                assert_eq!(nodes, [names[0], "b", "c"], "{template}");
                assert_eq!(graph.interference().edge_count(), 3, "{template}");
            }
        }
    }

    #[test]
    fn so_is_a_node_whose_name_has_escapes() {
        for template in
            [r#"{"@": ["b"], "b": ["c"], "c": ["?"]}"#, r#"[["@", "b"], ["b", "c"], ["c", "?"]]"#]
        {
            let graph = input(template, [r"\u00e9", r"e\u0301"]).graphs().remove(0).unwrap();
            let nodes: Vec<&str> = graph.nodes.iter().map(|it| &*it.name).collect();
            assert_eq!((nodes, graph.interference().edge_count()), (vec!["\u{e9}", "b", "c"], 3));
        }
    }

    #[test]
    fn a_value_is_one_value_however_its_name_is_encoded() {
        let printed = |names| {
            let mut records = input("@ = op()\nreturn ?", names).records(&ReadOptions::default());
            text::print(&records.next().unwrap().parse().unwrap().function)
        };
        for [first, second] in SPELLINGS {
            assert_eq!(printed([first, second]), printed([first, first]));
            assert!(printed([first, second]).contains(first));
        }
    }

    #[test]
    fn names_stay_apart_if_an_accent_differs_or_the_format_compares_bytes() {
        let nodes = |input: Input| input.graphs().remove(0).unwrap().nodes.len();
        assert_eq!(nodes(input("@ b\nb ?", ["cafe\u{301}", "cafe\u{300}"])), 3);
        assert_eq!(nodes(input("graph { @ -- b -- ? }", SPELLINGS[0])), 3);
    }
}
