//! Edge lists as a person types them, with moves, costs and precolored nodes.

use std::collections::HashSet;

use regcolor_core::graph::Node;
use regcolor_core::index::Id;
use regcolor_core::machine::Reg;

use super::dictionary::unescaped;
use super::named::{Named, means_nothing};
use super::{Fit, Graph, amount, named_color};
use crate::{Document, InputError};

/// What stands between two names, the longest first.
const JOINTS: [&str; 7] = ["<->", "-->", "--", "->", "—", "–", ":"];
pub(crate) const COUNT_OR_EDGE: &str = "this line could be part of the graph, or count its nodes or edges; write it with `--` or `node`, or remove it";
const COLUMN_TITLES: [[&str; 2]; 4] =
    [["source", "target"], ["from", "to"], ["node1", "node2"], ["src", "dst"]];

type Line<'t> = (&'t str, Vec<&'t str>);

fn lines(document: &Document) -> Vec<Line<'_>> {
    let code = crate::lines(document.text()).filter(|line| !line.starts_with('%'));
    let code = code.filter_map(|line| line.split('#').next()?.split("//").next()).map(without_data);
    code.map(|line| (line, words(line))).filter(|l| !l.1.is_empty()).collect()
}

pub(super) fn fit(document: &Document) -> Fit {
    read(document).pop().map_or(Fit::No, Fit::of)
}

/// Takes any word for a name.
pub(super) fn read_as_release_0_1(document: &Document) -> Vec<Result<Graph, InputError>> {
    graph(document, &lines(document)).into_iter().collect()
}

pub(super) fn read(document: &Document) -> Vec<Result<Graph, InputError>> {
    let list = super::python_list(document.text());
    let unescaped = list.map(|list| unescaped(&words(list))).unwrap_or_default();
    let name = |word| unescaped.get(word).map_or(word, String::as_str);
    let mut lines = match list {
        Some(list) => list
            .split([')', ']'])
            .map(|pair| (pair.trim_start(), words(pair).into_iter().map(name).collect::<Vec<_>>()))
            .filter(|it| !it.1.is_empty())
            .collect(),
        None => lines(document),
    };
    // `Node a: b c` lists neighbors, as `a: b c` does.
    for (_, words) in &mut lines {
        if matches!(words[..], [word, name, ":" | "->" | "-->", ..] if ["node", "vertex"].contains(&&*word.to_lowercase()) && !JOINTS.contains(&name))
        {
            words.remove(0);
        }
    }
    drop_empty_sets(&mut lines);
    if let Some((text, cause)) = misfit(&lines) {
        return vec![Err(document.place_of(text).error(cause))];
    }
    let warnings: Vec<_> = doubt(&lines)
        .map(|(text, cause)| document.place_of(text).error(cause))
        .into_iter()
        .collect();
    graph(document, &lines)
        .map(|read| read.map(|graph| Graph { warnings, ..graph }))
        .into_iter()
        .collect()
}

/// Among numbered nodes, a line such as `n: 3` or `-1 -1` is more likely no part of the graph.
fn doubt<'t>(lines: &[Line<'t>]) -> Option<(&'t str, &'static str)> {
    let is_count = |line: &&Line<'_>| {
        let is_name = ["n", "m", "nodes", "vertices"].contains(&&*line.1[0].to_lowercase());
        is_name && matches!(line.1[1..], [number] | [":", number] if crate::count(number).is_some())
            || line.1 == ["-1", "-1"]
    };
    let is_edge = |line: &Line<'_>| line.1.iter().all(|word| crate::count(word).is_some());
    let are_numbered =
        lines.iter().all(|line| is_edge(line) || is_count(&line)) && lines.iter().any(is_edge);
    let line = lines.iter().find(is_count).filter(|_| are_numbered)?;
    Some((
        line.0,
        "this line is read as part of the graph; if it counts or ends the others, remove it",
    ))
}

fn graph(document: &Document, lines: &[Line<'_>]) -> Option<Result<Graph, InputError>> {
    let first = lines.first()?;
    if has_counts(lines) {
        return Some(Err(document.place_of(first.0).error(COUNT_OR_EDGE)));
    }
    let mut reader = Reader::default();
    // Colors are declared before anything names them, wherever the lines are.
    let mut lines: Vec<_> = lines.iter().skip(has_title(lines).into()).collect();
    lines.sort_by_key(|line| !matches!(&*line.1[0].to_lowercase(), "registers" | "colors"));
    let read = lines.into_iter().try_for_each(|(line, words)| {
        let read = crate::decoded(line).and_then(|line| reader.line(line, words));
        read.map_err(|cause| document.place_of(line).error(cause))
    });
    Some(read.and_then(|()| reader.named.finish(document)))
}

/// In `a: none`, the word is no node, unless it is one elsewhere.
fn drop_empty_sets(lines: &mut [Line<'_>]) {
    let is_empty = |words: &[&str]| matches!(words, [_, ":" | "->" | "-->", word] if means_nothing(word) || *word == "--");
    let others = lines.iter().filter(|line| !is_empty(&line.1)).flat_map(|line| &line.1);
    let nodes: HashSet<&str> =
        others.copied().filter(|word| means_nothing(word) && !JOINTS.contains(word)).collect();
    for (_, words) in
        lines.iter_mut().filter(|line| is_empty(&line.1) && !nodes.contains(line.1[2]))
    {
        words.pop();
    }
}

/// The first sign that `lines` are something else, though each could be read.
fn misfit<'t>(lines: &[Line<'t>]) -> Option<(&'t str, String)> {
    let is_point = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit())
            && word.chars().all(|c| c.is_ascii_digit() || "+-.".contains(c))
    };
    let is_range = |(line, words): &Line<'_>| {
        let points = &words[1 + usize::from(words.get(1) == Some(&":"))..];
        let is_marked = points
            .iter()
            .any(|it| it.ends_with(['+', '-']) || it.contains("..") || it.contains('-'))
            || (points.len() == 2 && line.contains('['));
        !is_point(words[0]) && is_marked && points.iter().all(|it| is_point(it) || *it == "--")
    };
    let is_keyword = |line: &Line<'_>| {
        ["edges", "moves", "interferences", "affinities", "e", "cost", "allowed"]
            .contains(&&*line.1[0].to_lowercase())
    };
    if let Some((line, _)) = lines.iter().find(|line| !is_keyword(line) && is_range(line)) {
        return Some((line, "this reads as a live range, not as neighbors; list the ranges that overlap, as in `a: b c`".into()));
    }
    let has_weight = |line: &&Line<'_>| {
        line.0.match_indices('(').any(|(at, _)| {
            line.0[..at].ends_with(char::is_alphanumeric)
                && line.0[at + 1..]
                    .split_once(')')
                    .is_some_and(|it| it.0.trim().parse::<f64>().is_ok())
        })
    };
    if let Some((line, _)) = lines.iter().find(has_weight) {
        return Some((
            line,
            "a number in parentheses is not read; only a move has a weight, as in `move a b 3`"
                .into(),
        ));
    }
    let is_sign = |word: &str| {
        !JOINTS.contains(&word) && word.chars().all(|c| c.is_ascii_punctuation() && c != '_')
    };
    if let Some(word) = lines.iter().flat_map(|line| &line.1).find(|word| is_sign(word)) {
        return Some((word, format!("`{word}` is no name of a node")));
    }
    let [(first, _), rest @ ..] = lines else { return None };
    let counts_rows = crate::count(first.trim()) == Some(rest.len())
        && !rest.is_empty()
        && rest.iter().all(|line| line.1.get(1) == Some(&":"));
    counts_rows.then(|| (*first, COUNT_OR_EDGE.into()))
}

/// `line` without networkx's attributes, as in `a b {'weight': 2}`. Other braces enclose a set.
fn without_data(line: &str) -> &str {
    line.split_once('{').filter(|split| split.1.contains(':')).map_or(line, |split| split.0)
}

/// Whether the first line names columns, or is like `Interference graph` and names no node.
fn has_title(lines: &[Line<'_>]) -> bool {
    let first = &lines[0].1;
    let is_new = |word| lines[1..].iter().all(|line| !line.1.contains(word));
    let is_heading = first.iter().any(|word| word.eq_ignore_ascii_case("graph"))
        && first.iter().filter(|&&word| word != ":").all(is_new);
    (is_heading && lines.len() > 1) || are_column_titles(first)
}

pub(super) fn are_column_titles(words: &[impl AsRef<str>]) -> bool {
    let are_these =
        |titles: &[&str; 2]| (0..2).all(|i| words[i].as_ref().eq_ignore_ascii_case(titles[i]));
    words.len() == 2 && COLUMN_TITLES.iter().any(are_these)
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
fn has_counts(lines: &[Line<'_>]) -> bool {
    let numbers =
        |words: &[&str]| words.iter().copied().map(crate::count).collect::<Option<Vec<_>>>();
    if let Some(&[nodes]) = numbers(&lines[0].1).as_deref() {
        let is_edge = |line: &Line<'_>| {
            numbers(&line.1).is_some_and(|ends| matches!(ends[..], [a, b] if a.max(b) < nodes))
        };
        return lines.len() > 1 && lines[1..].iter().all(is_edge);
    }
    let Some(&[nodes, edges]) = numbers(&lines[0].1).as_deref() else { return false };
    let fits =
        |line: &Line<'_>| numbers(&line.1).is_some_and(|ends| ends.iter().all(|&end| end <= nodes));
    edges > 1 && edges == lines.len() - 1 && lines[1..].iter().all(fits)
}

#[derive(Default)]
struct Reader {
    named: Named,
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
            ("v", [_, all @ ..]) if is_set => all.iter().for_each(|name| _ = self.named.node(name)),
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
                all.iter().for_each(|name| _ = self.named.node(name))
            }
            ("edge", &[_, a, b]) => self.named.edge(a, b),
            ("move", &[_, a, b]) => self.named.copy(a, b, 1.0),
            ("move", &[_, a, b, weight]) => self.named.copy(a, b, number(weight)?),
            ("move", _) => {
                return Err("a move is `move a b`, perhaps with a weight after it".into());
            }
            ("precolor" | "precolored" | "cost", [_, pairs @ ..]) => {
                for pair in pairs.chunks(2) {
                    let &[name, value] = pair else {
                        return Err(format!("expected pairs, as in `{keyword} a=0 b=1`"));
                    };
                    let node = self.named.node(name);
                    match &*keyword {
                        "cost" => self.named.graph.nodes[node].cost = number(value)?,
                        _ => self.precolor(node, self.color(value)?)?,
                    }
                }
            }
            ("allowed", [_, name, colors @ ..]) => {
                let (allowed, node) = (
                    colors.iter().map(|color| self.color(color)).collect::<Result<_, _>>()?,
                    self.named.node(name),
                );
                self.named.graph.nodes[node].allowed = Some(allowed);
            }
            (_, &[a, b]) if joint == Some("<->") => self.named.copy(a, b, 1.0),
            (_, &[a, b, weight]) if joint == Some("<->") && words.len() == 4 => {
                self.named.copy(a, b, number(weight)?)
            }
            (_, &[a, b, weight]) if self.lists_moves && weight.parse::<f64>().is_ok() => {
                self.named.copy(a, b, number(weight)?)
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
                self.named.node(owner);
                for other in others.iter() {
                    self.named.edge(owner, other);
                }
            }
            _ if words.len() + 1 == 2 * names.len()
                && joint.is_some()
                && !words.contains(&"<->") =>
            {
                for pair in names.windows(2) {
                    self.named.edge(pair[0], pair[1]);
                }
            }
            (_, &[a, b]) if words.len() == 2 => self.named.edge(a, b),
            (_, &[name]) if words.len() == 1 => match hyphenated(name) {
                Some([a, b]) => self.named.edge(a, b),
                _ => _ = self.named.node(name),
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
                [a, b] if self.lists_moves => self.named.copy(a, b, 1.0),
                [a, b] => self.named.edge(a, b),
                _ => return Err("expected pairs, as in `a-b, b-c` or `(a, b), (b, c)`".into()),
            }
        }
        Ok(())
    }

    fn set_colors(&mut self, count: &str) -> Result<(), String> {
        self.named.graph.colors =
            Some(crate::count(count).filter(|&k| k > 0).ok_or("K is a whole number from 1 up")?);
        Ok(())
    }

    /// A register is a precolored node as well as a color.
    fn name_colors(&mut self, names: &[&str], are_nodes: bool) -> Result<(), String> {
        for &name in names {
            if self.named.graph.registers.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                return Err(format!("`{name}` is listed twice"));
            }
            let color = named_color(self.named.graph.registers.len())?;
            self.named.graph.registers.push(name.into());
            self.named.graph.colors = Some(self.named.graph.registers.len());
            if are_nodes {
                let node = self.named.node(name);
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
        match (self.named.graph.find_color(name).ok_or_else(unknown)?, self.named.graph.colors) {
            (color, Some(k)) if color >= k => {
                Err(format!("color {color} is out of range: there are {k}, from 0"))
            }
            (color, _) => named_color(color),
        }
    }

    fn precolor(&mut self, node: Node, color: Reg) -> Result<(), String> {
        match self.named.graph.nodes[node].precolor.replace(color) {
            Some(old) if old != color => Err(format!(
                "`{}` has the color {} already",
                self.named.graph.nodes[node].name,
                self.named.graph.color_name(old.index())
            )),
            _ => Ok(()),
        }
    }
}
