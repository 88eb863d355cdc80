//! Telling an input's format from the start of its text.

use std::io::{self, Read};

use super::{Input, Text};

/// How much of an input is looked at.
const SNIFF_BYTES: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Regalloc2,
    Text,
    BrilText,
    BrilJson,
    Mlir,
    Dimacs,
    DimacsBinary,
    AppelGeorge,
    Challenge,
    NodeLink,
    /// Lines of names, with nothing that only a function has.
    EdgeList,
}

impl Input {
    /// Its format, the start of its text, and the rest.
    pub(crate) fn sniff(&self) -> io::Result<(Format, Vec<u8>, Text)> {
        let (mut text, mut start) = (self.text()?, Vec::new());
        text.by_ref().take(SNIFF_BYTES).read_to_end(&mut start)?;
        Ok((Format::of(&String::from_utf8_lossy(&start).to_ascii_lowercase())?, start, text))
    }

    /// Whether it holds graphs, and not functions. One that cannot be read holds neither.
    pub fn holds_graphs(&self) -> bool {
        use Format::{BrilJson, BrilText, Mlir, Regalloc2, Text};
        self.sniff()
            .is_ok_and(|found| !matches!(found.0, Regalloc2 | Text | BrilText | BrilJson | Mlir))
    }
}

impl Format {
    fn of(start: &str) -> io::Result<Self> {
        let is_comment = |line: &str| ["#", "//"].iter().any(|mark| line.starts_with(mark));
        let lines: Vec<&str> = crate::lines(start).filter(|line| !is_comment(line)).collect();
        let first = lines.first().copied().unwrap_or_default();
        let any = |test: fn(&str) -> bool| lines.iter().copied().any(test);
        let has_key =
            |key| start.split(key).skip(1).any(|rest: &str| rest.trim_start().starts_with(':'));
        let refuse = |cause: &str| Err(io::Error::other(cause));
        let is_wat = |line: &&str| ["(module", "(component"].iter().any(|it| line.starts_with(it));
        if start.starts_with("\0asm")
            || lines.iter().find(|line| !line.starts_with(";;")).is_some_and(is_wat)
        {
            return refuse(
                "it is WebAssembly; `regcolor corpus capture` writes its functions, and `regcolor run` runs it",
            );
        }
        Ok(if integers(first) == Some(1) && any(is_dimacs_header) {
            Self::DimacsBinary
        } else if start.contains('\0') {
            return refuse("it is not text in UTF-8, nor in UTF-16 with a byte-order mark");
        } else if start.starts_with(r#"{"format":"regcolor-"#) {
            return refuse("it holds results or allocations, not functions or graphs");
        } else if first.starts_with(['{', '[']) || any(|line| line.starts_with("{\"")) {
            // A stray line may come before JSON.
            match ["\"functions\"", "\"nodes\"", "\"links\"", "\"edges\""].map(has_key) {
                [true, ..] => Self::BrilJson,
                [false, false, false, false] if is_other_json(start) => {
                    return refuse(
                        "it is JSON, but not a function of regalloc2's or Bril's, nor a node-link graph, which has `nodes` and `edges`",
                    );
                }
                [false, false, false, false] => Self::Regalloc2,
                _ => Self::NodeLink,
            }
        } else if any(crate::mlir::is_mlir) {
            Self::Mlir
        } else if any(is_dimacs_header) || is_headless_dimacs(&lines) {
            Self::Dimacs
        } else if any(crate::graph::is_appel_george_header) && any(|line| line.starts_with('k')) {
            Self::AppelGeorge
        } else if any(|line| line.starts_with('@')) {
            Self::BrilText
        } else if is_challenge(&lines) {
            Self::Challenge
        } else if ["graph", "digraph", "strict"].contains(&first_word(first)) && first.contains('{')
        {
            return refuse(
                "it is DOT, which is written but not read; use an edge list or node-link JSON",
            );
        } else if lines.is_empty() || any(is_statement) {
            Self::Text
        } else {
            Self::EdgeList
        })
    }
}

/// Whether `start` is one whole JSON value with nothing of regalloc2's in it.
fn is_other_json(start: &str) -> bool {
    !["insts", "machine_env", "blocks"].iter().any(|key| start.contains(key))
        && serde_json::from_str::<serde::de::IgnoredAny>(start).is_ok()
}

fn first_word(line: &str) -> &str {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// How many words `line` has before any comment, if all are integers.
fn integers(line: &str) -> Option<usize> {
    let words = line.split('%').next()?.split_whitespace();
    words.map(|word| word.parse::<i128>().ok().map(|_| 1)).sum()
}

fn is_dimacs_header(line: &str) -> bool {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["p", "edge" | "edges" | "col", _, ..] => true,
        ["p", _, nodes, edges] => integers(nodes).and(integers(edges)).is_some(),
        _ => false,
    }
}

/// Edges with no header, or only comments: a file that is cut off, or has very many.
fn is_headless_dimacs(lines: &[&str]) -> bool {
    let is_edge = |line: &str| line.strip_prefix('e').and_then(integers) == Some(2);
    let is_comment = |line: &str| first_word(line) == "c" && !is_statement(line);
    let has_prose = lines.iter().any(|line| line.split_whitespace().nth(3).is_some());
    lines
        .iter()
        .all(|line| is_edge(line) || is_comment(line) || line.starts_with('p') && line.len() < 7)
        && (has_prose || lines.iter().any(|line| is_edge(line)))
}

/// Two integers, perhaps after a title, and then triples.
fn is_challenge(lines: &[&str]) -> bool {
    let mut counts =
        lines.iter().map(|line| integers(line)).filter(|&count| count != Some(0)).peekable();
    counts.next_if_eq(&None);
    let is_ours = lines.first().is_some_and(|line| line.starts_with(crate::graph::CHALLENGE_MARK));
    is_ours
        || match [counts.next().flatten(), counts.next().flatten()] {
            [Some(2), Some(3..)] => true,
            [Some(first), _] => first > 3,
            _ => false,
        }
}

/// Whether only a function could have `line`.
fn is_statement(line: &str) -> bool {
    let line = line.split(['#', '%']).next().filter(|code| !code.is_empty()).unwrap_or(line);
    let (word, rest) = line.split_at(first_word(line).len());
    let assigned = rest.trim_start().strip_prefix('=');
    match word {
        "k" | "colors" if assigned.and_then(integers) == Some(1) => false,
        "v" | "e" | "nodes" | "edges" | "moves"
            if assigned.is_some_and(|set| set.trim_start().starts_with('{')) =>
        {
            false
        }
        "precolor" | "precolored" | "move" | "cost" | "allowed" if assigned.is_none() => false,
        "function" | "func" | "fn" | "return" | "goto" | "if" | "machine" | "live" | "call"
        | "halt" => true,
        _ if line.starts_with("% ") => false,
        _ => line.contains(['=', '←']) || line.replace("<->", "").contains("<-"),
    }
}

#[cfg(test)]
mod tests {
    use super::Format::{self, *};

    #[test]
    fn look_alikes_are_told_apart() {
        for (text, format) in [
            ("c = a + b\nreturn c", Text),
            ("k = 3\nx = k", Text),
            ("%x = add %a, %b", Text),
            ("k = 3\nc d\np q", EdgeList),
            ("0 1\n1 2", EdgeList),
            ("v = {a, b}\ne = {(a, b)}", EdgeList),
            ("%x = \"test.op\"() : () -> i32", Mlir),
            ("riscv_func.func @f() {", Mlir),
            ("a <-> b\nprecolored a=0", EdgeList),
            ("c a comment = yes\np edge 2 1\ne 1 2", Dimacs),
            ("e 1 2", Dimacs),
            ("3 2\n0 2 -1", Challenge),
            ("a title\n3 2 0 2 -1", Challenge),
            ("graph 1:\nk=2\n32 --> 0", AppelGeorge),
            ("# args: 1\n@main {\n}", BrilText),
            (r#"{"name":"nodes","insts":[]}"#, Regalloc2),
            (r#"{"nodes" : []}"#, NodeLink),
        ] {
            assert_eq!(Format::of(text).unwrap(), format, "{text}");
        }
    }
}
