//! Edge lists as a person types them, with moves, costs and precolored nodes.

use std::collections::HashMap;

use regcolor_core::graph::{Affinity, Node};
use regcolor_core::index::Id;
use regcolor_core::machine::Reg;

use super::{Graph, amount, named_color};
use crate::{Document, InputError, Place};

/// What stands between two names, the longest first.
const JOINTS: [&str; 7] = ["<->", "-->", "--", "->", "—", "–", ":"];
const COLUMN_TITLES: [[&str; 2]; 4] =
    [["source", "target"], ["from", "to"], ["node1", "node2"], ["src", "dst"]];

pub(super) fn read(document: &Document) -> Vec<Result<Graph, InputError>> {
    let code = crate::lines(document.text()).filter(|line| !line.starts_with('%'));
    let code = code.filter_map(|line| line.split('#').next()?.split("//").next()).map(without_data);
    let lines: Vec<(&str, Vec<&str>)> =
        code.map(|line| (line, words(line))).filter(|l| !l.1.is_empty()).collect();

    let Some(first) = lines.first() else { return Vec::new() };
    if has_counts(&lines) {
        return vec![Err(document.place_of(first.0).error(
            "this line could be part of the graph, or count its nodes or edges; write it with `--` or `node`, or remove it",
        ))];
    }
    let mut reader = Reader::default();
    reader.graph.place = Place::file(&document.place_of(first.0).file);
    // Colors are declared before anything names them, wherever the lines are.
    let mut lines: Vec<_> = lines.iter().skip(has_title(&lines).into()).collect();
    lines.sort_by_key(|line| !matches!(&*line.1[0].to_lowercase(), "registers" | "colors"));
    let read = lines.into_iter().try_for_each(|(line, words)| {
        reader.line(line, words).map_err(|cause| document.place_of(line).error(cause))
    });
    vec![read.map(|()| reader.graph)]
}

/// `line` without networkx's attributes, as in `a b {'weight': 2}`. Other braces enclose a set.
fn without_data(line: &str) -> &str {
    line.split_once('{').filter(|split| split.1.contains(':')).map_or(line, |split| split.0)
}

/// Whether the first line names columns, or is like `Interference graph` and names no node.
fn has_title(lines: &[(&str, Vec<&str>)]) -> bool {
    let first = &lines[0].1;
    let is_new = |word| lines[1..].iter().all(|line| !line.1.contains(word));
    let is_heading = first.iter().any(|word| word.eq_ignore_ascii_case("graph"))
        && first.iter().filter(|&&word| word != ":").all(is_new);
    let are_columns = |titles: &[&str; 2]| {
        first.len() == 2 && (0..2).all(|i| first[i].eq_ignore_ascii_case(titles[i]))
    };
    (is_heading && lines.len() > 1) || COLUMN_TITLES.iter().any(are_columns)
}

/// The two names of `a-b`.
fn hyphenated(word: &str) -> Option<[&str; 2]> {
    let (a, b) = word.split_once('-')?;
    (!a.is_empty() && !b.is_empty() && !b.contains('-')).then_some([a, b])
}

/// The names, numbers and joints of a line.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for mut word in line.split(|c: char| c.is_whitespace() || ",;=()[]{}\"'".contains(c)) {
        while let Some((at, joint)) = JOINTS
            .iter()
            .filter_map(|&joint| Some((word.find(joint)?, joint)))
            .min_by_key(|found| found.0)
        {
            words.extend([&word[..at], joint]);
            word = &word[at + joint.len()..];
        }
        words.push(if word == "-" { "--" } else { word });
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether the first line fits as a header, `NODES EDGES` or `NODES`, of the others.
fn has_counts(lines: &[(&str, Vec<&str>)]) -> bool {
    let numbers =
        |words: &[&str]| words.iter().copied().map(crate::count).collect::<Option<Vec<_>>>();
    if let Some(&[nodes]) = numbers(&lines[0].1).as_deref() {
        let is_edge = |line: &(&str, Vec<&str>)| {
            numbers(&line.1).is_some_and(|ends| matches!(ends[..], [a, b] if a.max(b) < nodes))
        };
        return lines.len() > 1 && lines[1..].iter().all(is_edge);
    }
    let Some(&[nodes, edges]) = numbers(&lines[0].1).as_deref() else { return false };
    let fits = |line: &(&str, Vec<&str>)| {
        numbers(&line.1).is_some_and(|ends| ends.iter().all(|&end| end <= nodes))
    };
    edges > 1 && edges == lines.len() - 1 && lines[1..].iter().all(fits)
}

#[derive(Default)]
struct Reader {
    graph: Graph,
    ids: HashMap<String, Node>,
    /// Whether the latest heading was `Moves:`.
    lists_moves: bool,
}

impl Reader {
    fn line(&mut self, line: &str, words: &[&str]) -> Result<(), String> {
        let is_joint = |word: &str| JOINTS.contains(&word);
        let names: Vec<&str> = words.iter().copied().filter(|word| !is_joint(word)).collect();
        let joint = words.get(1).copied().filter(|word| is_joint(word));
        let number = |word: &str| amount(word.parse().unwrap_or(f64::NAN));
        let is_k = |word| crate::count(word).is_some();
        let is_set = line.contains('=') && line.contains('{');
        let keyword = if joint.is_none_or(|joint| joint == ":") {
            words[0].to_lowercase()
        } else {
            String::new()
        };
        match (&*keyword, &names[..]) {
            // A node may well be called `k`, so that word needs its `=`.
            ("k", &[_, count]) if is_k(count) && line.contains('=') => self.set_colors(count)?,
            ("k", &[_, count]) if is_k(count) => {
                return Err(format!(
                    "write `K = {count}` for the number of colors, or `k -- {count}` for an edge"
                ));
            }
            ("colors" | "registers", &[_, count]) if is_k(count) => self.set_colors(count)?,
            ("colors" | "registers", [_, all @ ..]) => {
                self.name_colors(all, keyword == "registers")?
            }
            ("v", [_, all @ ..]) if is_set => all.iter().for_each(|name| _ = self.node(name)),
            ("e", [_, all @ ..]) if is_set => self.pairs(all)?,
            ("edges" | "interferences" | "moves" | "affinities", [_, all @ ..]) => {
                let before = std::mem::replace(
                    &mut self.lists_moves,
                    matches!(&*keyword, "moves" | "affinities"),
                );
                self.pairs(all)?;
                self.lists_moves = if all.is_empty() { self.lists_moves } else { before };
            }
            ("node" | "nodes" | "vertices", [_, all @ ..]) => {
                all.iter().for_each(|name| _ = self.node(name))
            }
            ("edge", &[_, a, b]) => self.edge(a, b),
            ("move", &[_, a, b]) => self.copy(a, b, 1.0),
            ("move", &[_, a, b, weight]) => self.copy(a, b, number(weight)?),
            ("move", _) => {
                return Err("a move is `move a b`, perhaps with a weight after it".into());
            }
            ("precolor" | "precolored" | "cost", [_, pairs @ ..]) => {
                for pair in pairs.chunks(2) {
                    let &[name, value] = pair else {
                        return Err(format!("expected pairs, as in `{keyword} a=0 b=1`"));
                    };
                    let node = self.node(name);
                    match &*keyword {
                        "cost" => self.graph.nodes[node].cost = number(value)?,
                        _ => self.precolor(node, self.color(value)?)?,
                    }
                }
            }
            ("allowed", [_, name, colors @ ..]) => {
                let (allowed, node) = (
                    colors.iter().map(|color| self.color(color)).collect::<Result<_, _>>()?,
                    self.node(name),
                );
                self.graph.nodes[node].allowed = Some(allowed);
            }
            (_, &[a, b]) if joint == Some("<->") => self.copy(a, b, 1.0),
            (_, &[a, b, weight]) if joint == Some("<->") && words.len() == 4 => {
                self.copy(a, b, number(weight)?)
            }
            (_, &[a, b, weight]) if self.lists_moves && weight.parse::<f64>().is_ok() => {
                self.copy(a, b, number(weight)?)
            }
            _ if self.lists_moves => self.pairs(&names)?,
            (_, [_, _, _, ..])
                if joint.is_none()
                    && (line.matches('(').count() * 2 == names.len()
                        || names.iter().all(|name| hyphenated(name).is_some())) =>
            {
                self.pairs(&names)?
            }
            (_, &[a, b]) if joint.is_none() && hyphenated(a).and(hyphenated(b)).is_some() => {
                return Err(
                    "this could be one edge or two; write `edges: a-b, c-d`, or `edge a-b c-d`"
                        .into(),
                );
            }
            (_, [owner, others @ ..])
                if matches!(joint, Some(":" | "-->" | "->")) && words.len() == names.len() + 1 =>
            {
                self.node(owner);
                for other in others.iter() {
                    self.edge(owner, other);
                }
            }
            _ if words.len() + 1 == 2 * names.len()
                && joint.is_some()
                && !words.contains(&"<->") =>
            {
                for pair in names.windows(2) {
                    self.edge(pair[0], pair[1]);
                }
            }
            (_, &[a, b]) if words.len() == 2 => self.edge(a, b),
            (_, &[name]) if words.len() == 1 => match hyphenated(name) {
                Some([a, b]) => self.edge(a, b),
                _ => _ = self.node(name),
            },
            _ => {
                return Err("expected one edge `a b`, neighbors `a: b c`, or `move a b`; a title or a comment begins with `#`".into());
            }
        }
        Ok(())
    }

    /// Edges, or under their heading moves, as `a-b` or as two names each.
    fn pairs(&mut self, words: &[&str]) -> Result<(), String> {
        let joined: Option<Vec<[&str; 2]>> = words.iter().map(|word| hyphenated(word)).collect();
        for pair in joined.map_or(words.to_vec(), |pairs| pairs.concat()).chunks(2) {
            match *pair {
                [a, b] if self.lists_moves => self.copy(a, b, 1.0),
                [a, b] => self.edge(a, b),
                _ => return Err("expected pairs, as in `a-b, b-c` or `(a, b), (b, c)`".into()),
            }
        }
        Ok(())
    }

    fn node(&mut self, name: &str) -> Node {
        self.ids
            .get(name)
            .copied()
            .unwrap_or_else(|| *self.ids.entry(name.into()).or_insert(self.graph.add(name.into())))
    }

    fn edge(&mut self, a: &str, b: &str) {
        let ends = [a, b].map(|name| self.node(name));
        self.graph.edges.push(ends);
    }

    fn copy(&mut self, a: &str, b: &str, weight: f64) {
        let [a, b] = [a, b].map(|name| self.node(name));
        self.graph.moves.push(Affinity::new(a, b, weight));
    }

    fn set_colors(&mut self, count: &str) -> Result<(), String> {
        self.graph.colors =
            Some(crate::count(count).filter(|&k| k > 0).ok_or("K is a whole number from 1 up")?);
        Ok(())
    }

    /// A register is a precolored node as well as a color.
    fn name_colors(&mut self, names: &[&str], are_nodes: bool) -> Result<(), String> {
        for &name in names {
            if self.graph.registers.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                return Err(format!("`{name}` is listed twice"));
            }
            let color = named_color(self.graph.registers.len())?;
            self.graph.registers.push(name.into());
            self.graph.colors = Some(self.graph.registers.len());
            if are_nodes {
                let node = self.node(name);
                self.precolor(node, color)?;
            }
        }
        Ok(())
    }

    fn color(&self, name: &str) -> Result<Reg, String> {
        let unknown = || {
            format!(
                "`{name}` is no color: give a number from 0, or declare it with `registers` or `colors`"
            )
        };
        match (self.graph.find_color(name).ok_or_else(unknown)?, self.graph.colors) {
            (color, Some(k)) if color >= k => {
                Err(format!("color {color} is out of range: there are {k}, from 0"))
            }
            (color, _) => named_color(color),
        }
    }

    fn precolor(&mut self, node: Node, color: Reg) -> Result<(), String> {
        match self.graph.nodes[node].precolor.replace(color) {
            Some(old) if old != color => Err(format!(
                "`{}` has the color {} already",
                self.graph.nodes[node].name,
                self.graph.color_name(old.index())
            )),
            _ => Ok(()),
        }
    }
}
