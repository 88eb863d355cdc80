//! The formats that have a mark which no other has, such as a header, and those that are refused.

use super::Format;

/// What the start of a text says. It is in lower case.
pub(super) struct Start<'t> {
    text: &'t str,
    /// Those that are not blank, and no comment in the text form.
    pub(super) lines: Vec<&'t str>,
}

const CONVERT_WITH_NETWORKX: &str = "and write it with `nx.write_adjlist` or `nx.node_link_data`";

impl<'t> Start<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        let is_comment = |line: &str| ["#", "//"].iter().any(|mark| line.starts_with(mark));
        Self { text, lines: crate::lines(text).filter(|line| !is_comment(line)).collect() }
    }

    fn first(&self) -> &'t str {
        self.lines.first().copied().unwrap_or_default()
    }

    fn any(&self, test: impl Fn(&str) -> bool) -> bool {
        self.lines.iter().any(|line| test(line))
    }

    fn has_key(&self, key: &str) -> bool {
        self.text
            .split(&format!("\"{key}\""))
            .skip(1)
            .any(|rest| rest.trim_start().starts_with(':'))
    }

    /// The language, if this is for LLVM's tools. An extension alone decides it.
    pub(super) fn language(&self, extension: &str) -> Option<Format> {
        let any = |marks: &[&str]| {
            self.text.lines().any(|line| marks.iter().any(|mark| line.starts_with(mark)))
        };
        // ILOC and preprocessed C share an extension.
        let is_iloc = extension == "i" && !self.any(|line| line.contains('{'));
        let named = [Format::C, Format::Cpp, Format::Mir, Format::Llvm].into_iter();
        let by_name = named.into_iter().find(|it| it.has_extension(extension) && !is_iloc);
        by_name.or(if any(&["--- |"]) || (any(&["name: "]) && any(&["body: "])) {
            Some(Format::Mir)
        } else if self.text.starts_with("bc\u{fffd}\u{fffd}")
            || any(&["; moduleid", "target triple = "])
        {
            Some(Format::Llvm)
        } else {
            any(&["#include <", "#include \""]).then_some(Format::C)
        })
    }

    /// Why it is not read, if it is in a format that is known and refused.
    pub(super) fn refusal(&self, extension: &str) -> Option<String> {
        let (first, graph) = (self.first(), |name: &str, function: &str| {
            format!(
                "it is {name}, which is not read; load it with networkx's `{function}`, {CONVERT_WITH_NETWORKX}"
            )
        });
        let is_wat = |line: &&str| ["(module", "(component"].iter().any(|it| line.starts_with(it));
        let is_qbe = |line: &str| {
            line.trim_start_matches("export ").starts_with("function ")
                && line.contains(" $")
                && line.contains('(')
        };
        let words = || self.lines.iter().flat_map(|line| line.split_whitespace());
        Some(
            if self.text.starts_with("\0asm")
                || self.lines.iter().find(|it| !it.starts_with(";;")).is_some_and(is_wat)
            {
                "it is WebAssembly; `regcolor corpus capture` writes its functions, and `regcolor run` runs it".into()
            } else if self.text.starts_with("pk\x03\x04") {
                "it is a ZIP archive, as a workbook is; save the sheet as CSV".into()
            } else if self.text.contains('\0') {
                "it is not text in UTF-8, nor in UTF-16 with a byte-order mark".into()
            } else if self.text.starts_with(r#"{"format":"regcolor-"#) {
                "it holds results or allocations, not functions or graphs".into()
            } else if first.starts_with("%%matrixmarket") {
                format!(
                    "it is Matrix Market, which is not read; load it with `nx.from_scipy_sparse_array(scipy.io.mmread(FILE))`, {CONVERT_WITH_NETWORKX}"
                )
            } else if first.starts_with('<') && self.text.contains("<graphml") {
                graph("GraphML", "read_graphml")
            } else if first.starts_with('<') && self.text.contains("<gexf") {
                graph("GEXF", "read_gexf")
            } else if self.any(|line| line.starts_with("*vertices")) {
                graph("Pajek", "read_pajek")
            } else if self.any(|line| {
                line.replace(' ', "") == "graph[" || line == "graph" || line.starts_with("graph [ ")
            }) && words().any(|word| word == "id")
                && !self.text.contains('{')
            {
                graph("GML", "read_gml")
            } else if ["g6", "graph6"].contains(&extension) || first.starts_with(">>graph6<<") {
                graph("graph6", "read_graph6")
            } else if extension == "tgf" {
                "it is TGF, which is not read; keep only the edges under its `#`".into()
            } else if extension == "s6" || first.starts_with(">>sparse6<<") {
                graph("sparse6", "read_sparse6")
            } else if self.any(is_qbe) && self.any(|line| line.starts_with('@')) {
                "it is QBE's IL, which is not read; write it in the text form, with `L:` for `@L` and `x = add a, b` for `%x =w add %a, %b`".into()
            } else {
                return None;
            },
        )
    }

    /// The marked formats that need not be text.
    pub(super) fn early_mark(&self) -> Option<Format> {
        if integers(self.first()) == Some(1) && self.any(is_dimacs_header) {
            return Some(Format::Dimacs);
        }
        // With sorted keys, a large function's `format` comes too late.
        let is_saved = self.has_key("format") && self.text.contains("\"regcolor-llvm/")
            || ["blocks", "insts", "edges"].iter().all(|key| self.has_key(key));
        is_saved.then_some(Format::Saved)
    }

    pub(super) fn mark(&self) -> Option<Format> {
        let opens_object = |line: &str| line.trim_start_matches(['[', ' ']).starts_with('{');
        // A stray line may come before JSON.
        let is_json = opens_object(self.first())
            || self.any(|line| line.starts_with("{\""))
            || matches!(self.lines[..], ["[", "{", ..]);
        let is_dot = |pair: &[&str]| {
            let head = pair.join(" ");
            let head = head.strip_prefix("strict ").unwrap_or(&head);
            ["graph", "digraph"].contains(&first_word(head))
                && head
                    .split_once('{')
                    .is_some_and(|it| !it.0.contains(['=', ':']) || it.0.contains('"'))
                && (pair[0].contains('{') || pair[pair.len() - 1].starts_with('{'))
        };
        // The names in a graph may look like anything.
        Some(if is_dot(&[self.first()]) {
            Format::Dot
        } else if is_json && self.has_key("functions") {
            Format::Bril
        } else if is_json && ["nodes", "links", "edges"].iter().any(|key| self.has_key(key)) {
            Format::NodeLink
        } else if is_json && ["insts", "machine_env", "blocks"].iter().any(|key| self.has_key(key))
        {
            Format::Regalloc2
        } else if self.any(crate::mlir::is_mlir) {
            Format::Mlir
        } else if self.any(is_dimacs_header) || is_headless_dimacs(&self.lines) {
            Format::Dimacs
        } else if self.any(crate::graph::is_appel_george_header)
            && self.any(|it| it.starts_with('k'))
        {
            Format::AppelGeorge
        } else if self.any(|line| line.starts_with('@')) && self.any(|line| line.contains('{')) {
            Format::Bril
        } else if self.first().starts_with(crate::graph::CHALLENGE_MARK)
            || is_challenge(&self.lines)
        {
            Format::Challenge
        } else if self.lines.chunks(1).chain(self.lines.windows(2)).any(is_dot) {
            Format::Dot
        } else if is_json || crate::graph::begins_dictionary(self.first()) {
            // A function that is cut off short still has its name.
            if self.first().starts_with("{\"name\":") {
                Format::Regalloc2
            } else {
                Format::Adjacency
            }
        } else {
            return None;
        })
    }
}

pub(super) fn first_word(line: &str) -> &str {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// How many words `line` has before any comment, if all are integers.
pub(super) fn integers(line: &str) -> Option<usize> {
    let words = line.split('%').next()?.split_whitespace();
    words.map(|word| word.parse::<i128>().ok().map(|_| 1)).sum()
}

fn is_dimacs_header(line: &str) -> bool {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["p", "edge" | "edges" | "col", _, ..] => true,
        ["p", kind, nodes, edges] => {
            kind.len() > 1 && integers(nodes).and(integers(edges)).is_some()
        }
        _ => false,
    }
}

/// Edges with no header, or only comments: a file that is cut off, or has very many.
fn is_headless_dimacs(lines: &[&str]) -> bool {
    let is_edge = |line: &str| line.strip_prefix('e').and_then(integers) == Some(2);
    let is_comment = |line: &str| {
        line.split_whitespace().next() == Some("c") && !super::recognize::is_statement(line)
    };
    let has_prose = lines.iter().any(|line| line.split_whitespace().nth(3).is_some());
    lines
        .iter()
        .all(|line| is_edge(line) || is_comment(line) || line.starts_with('p') && line.len() < 7)
        && (has_prose || lines.iter().any(|line| is_edge(line)))
}

/// Two integers, perhaps after a title, and then triples of which one is an interference.
fn is_challenge(lines: &[&str]) -> bool {
    let mut lines = lines.iter().filter(|line| integers(line) != Some(0)).peekable();
    lines.next_if(|line| integers(line).is_none());
    let has_header =
        lines.peek().and_then(|line| integers(line)).is_some_and(|count| count % 3 == 2);
    let has_triples = lines.clone().skip(1).take(1).all(|line| integers(line) != Some(2));
    let words =
        lines.flat_map(|line| line.split('%').next().unwrap_or_default().split_whitespace());
    has_header && has_triples && words.skip(4).step_by(3).any(|word| word == "-1")
}
