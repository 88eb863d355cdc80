//! DIMACS, as text and in its binary form.

use std::fmt::Write;

use regcolor_core::graph::Node;
use regcolor_core::index::Id;

use super::{Graph, MAX_EDGES, amount, too_many_nodes};
use crate::{Document, InputError, Place};

/// The comment that names the graph whose header follows.
const NAME: &str = "c graph: ";

/// A graph, and what its header says that is still to be checked.
struct Draft<'t> {
    graph: Graph,
    promised: usize,
    last_line: &'t str,
}

/// Each `p` line begins a graph.
pub(super) fn read(document: &Document) -> Vec<Result<Graph, InputError>> {
    let mut drafts: Vec<Result<Draft<'_>, InputError>> = Vec::new();
    let mut name = "";
    for line in crate::lines(document.text()) {
        let kind = line.split_whitespace().next().unwrap_or_default();
        let error = |cause: String| document.place_of(line).error(cause);
        name = line.strip_prefix(NAME).unwrap_or(name);
        match (kind, drafts.last_mut()) {
            ("p" | "P", _) => {
                drafts.push(header(line).map_err(error).map(|(mut graph, promised)| {
                    (graph.name, graph.place) =
                        (std::mem::take(&mut name).into(), document.place_of(line));
                    Draft { graph, promised, last_line: line }
                }))
            }
            ("e" | "E", None) => drafts
                .push(Err(error("an edge comes before the header, `p edge NODES EDGES`".into()))),
            (_, Some(entry @ Ok(_))) if !line.starts_with(['c', 'C', '#', '%']) => {
                if let Ok(draft) = entry
                    && let Err(cause) = draft.line(line)
                {
                    *entry = Err(error(cause));
                }
            }
            _ => {}
        }
    }
    if drafts.is_empty() {
        let end = document.place_of(&document.text()[document.text().trim_end().len()..][..0]);
        return vec![Err(
            end.error("the file ends before its header, `p edge NODES EDGES`; is it cut off?")
        )];
    }
    drafts.into_iter().map(|draft| draft?.finish(document)).collect()
}

/// The graph with its nodes, and the number of edges to come.
fn header(line: &str) -> Result<(Graph, usize), String> {
    let numbers: Option<Vec<usize>> =
        line.split_whitespace().skip(2).take(2).map(crate::count).collect();
    let Some(&[nodes, edges]) = numbers.as_deref() else {
        return Err("a header is `p edge NODES EDGES`".into());
    };
    if nodes > Graph::MAX_NODES {
        return Err(too_many_nodes());
    }
    let mut graph = Graph::default();
    for number in 1..=nodes {
        graph.add(number.to_string());
    }
    Ok((graph, edges))
}

impl<'t> Draft<'t> {
    fn line(&mut self, line: &'t str) -> Result<(), String> {
        self.last_line = line;
        let (mut words, count) = (line.split_whitespace(), self.graph.nodes.len());
        let kind = words.next().unwrap_or_default();
        let mut word = || words.next().ok_or("this line is cut off: it lacks a number");
        let node = |word: &str| match crate::count(word) {
            Some(number) if (1..=count).contains(&number) => Ok(Node::new(number - 1)),
            Some(_) => Err(format!("node {word} is out of range: the nodes are 1 to {count}")),
            None => Err(format!("`{word}` is not a node: the nodes are 1 to {count}")),
        };
        match kind {
            "e" | "E" => self.graph.edges.push([node(word()?)?, node(word()?)?]),
            "n" | "N" => {
                let node = node(word()?)?;
                self.graph.nodes[node].cost = amount(word()?.parse().unwrap_or(f64::NAN))?;
            }
            "f" | "F" | "d" | "D" | "v" | "V" | "x" | "X" => {}
            _ => return Err("a line begins with `e` for an edge, or `c` for a comment".into()),
        }
        Ok(())
    }

    /// The graph, unless it has fewer edges than its header promises.
    fn finish(self, document: &Document) -> Result<Graph, InputError> {
        let Self { mut graph, promised, last_line } = self;
        let (found, end) = (graph.edges.len(), || document.place_of(last_line));
        let counts = format!("its header promises {promised} edges, and {found} are listed");
        // Published graphs count and list their edges in one direction or in both, so only what fits
        // neither way is refused.
        let doubt = if 2 * found == promised && found > 0 {
            "it is read as whole, since some headers count each edge in both directions"
        } else if found < promised {
            return Err(end().error(format_args!("the graph is cut off here: {counts}")));
        } else if found > promised && graph.distinct_edges().len() < promised {
            "without repeats and loops, they are fewer than it promises"
        } else {
            return Ok(graph);
        };
        graph
            .warnings
            .push(end().error(format_args!("the graph may be cut off here: {counts}; {doubt}")));
        Ok(graph)
    }
}

/// Whether a file that begins with `start` is in the binary form.
pub(super) fn is_binary(start: &[u8]) -> bool {
    crate::lines(&String::from_utf8_lossy(start)).next().and_then(crate::count).is_some()
}

/// The length of a preamble, the preamble, and each row of the lower triangle in whole bytes.
pub(super) fn read_binary(file: &str, bytes: &[u8]) -> Result<Graph, InputError> {
    let error = |line, cause: &str| Place::line(file, line).error(cause);
    let (first, rest) =
        bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').map_or(0, |at| at + 1));
    let length = crate::count(String::from_utf8_lossy(first).trim());
    let (preamble, mut rows) =
        length.and_then(|length| rest.split_at_checked(length)).ok_or_else(|| {
            error(1, "the file is cut off: it is shorter than this line says that its preamble is")
        })?;
    let preamble = String::from_utf8_lossy(preamble);
    let (line, number) = (preamble.lines().map(str::trim).zip(2..))
        .find(|entry| entry.0.starts_with(['p', 'P']))
        .ok_or_else(|| {
            error(1, "the preamble of this length has no header; were its line ends changed?")
        })?;
    let (mut graph, promised) = header(line).map_err(|cause| error(number, &cause))?;
    // Some headers count each edge in both directions.
    if promised / 2 > MAX_EDGES
        || rows.iter().map(|byte| byte.count_ones() as usize).sum::<usize>() > MAX_EDGES
    {
        return Err(error(number, &format!("a graph has at most {MAX_EDGES} edges")));
    }
    graph.place = Place::line(file, number);
    for node in graph.nodes.ids() {
        let row = rows.split_off(..node.index() / 8 + 1).ok_or_else(|| {
            error(number, &format!("the file is cut off in the row of node {}", node.index() + 1))
        })?;
        let adjacent = (0..node.index()).filter(|other| row[other / 8] & 0x80 >> (other % 8) != 0);
        graph.edges.extend(adjacent.map(|other| [Node::new(other), node]));
    }
    Ok(graph)
}

impl Graph {
    /// The graph as DIMACS text, which has no moves and no colors. Comments give the nodes' names.
    pub fn to_dimacs(&self) -> String {
        let edges = self.distinct_edges();
        let mut out = format!("{NAME}{}\n", crate::one_line(&self.name)) + &self.rule_comment("c");
        for (vertex, number) in self.nodes.iter().zip(1..).filter(|e| e.0.name != e.1.to_string()) {
            let _ = writeln!(out, "c node {number} {}", crate::one_line(&vertex.name));
        }
        let _ = writeln!(out, "p edge {} {}", self.nodes.len(), edges.len());
        for [a, b] in edges.iter() {
            _ = writeln!(out, "e {} {}", a.index() + 1, b.index() + 1);
        }
        out
    }
}
