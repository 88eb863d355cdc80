//! An answer for a graph. Its colors may be numbers, the graph's registers, or any labels.

use std::collections::{HashMap, HashSet};

use regcolor_core::graph::Node;
use regcolor_core::index::{Id, IdVec};
use regcolor_formats::assignment::Assignment;
use regcolor_formats::graph::Graph;

use super::names::respell;
use crate::Problem;
use crate::graphs::Answer;
use crate::results::Status;

/// The figures of `map`, if it is a proper coloring of `graph` that leaves no node unmentioned.
pub fn judge_coloring(graph: &Graph, map: &Assignment) -> Result<Answer, Problem> {
    let wrong = |cause| {
        let error = map
            .place
            .clone()
            .error(format_args!("the coloring of `{}` is wrong: {cause}", graph.name));
        Problem::new(Status::Wrong, error)
    };
    let names = graph.nodes.iter().map(|vertex| &vertex.name).chain(&graph.registers);
    let map = &respell(map, names).map_err(wrong)?;
    let (colors, labels) = resolve(graph, map).map_err(wrong)?;
    let (bare, name) = (graph.interference(), |node: Node| &graph.nodes[node].name);
    let label = |color: usize| {
        labels.get(&color).map_or_else(|| graph.color_name(color), |&label| label.into())
    };
    // Without precolored or restricted nodes, only the number of colors matters.
    let are_alike =
        graph.nodes.iter().all(|vertex| vertex.precolor.is_none() && vertex.allowed.is_none());
    for (node, vertex) in graph.nodes.ids().zip(graph.nodes.iter()) {
        let is_allowed = |color: usize| {
            vertex.allowed.is_none_or(|all| all.into_iter().any(|reg| reg.index() == color))
                && (are_alike || graph.colors.is_none_or(|k| color < k))
        };
        let fault = match (colors[node], vertex.precolor.map(Id::index)) {
            (found, Some(own)) if found != Some(own) => {
                Some(format!("is precolored {}", label(own)))
            }
            (Some(color), None) if !is_allowed(color) => {
                Some(format!("may not have the color {}", label(color)))
            }
            (None, _) if vertex.cost.is_infinite() => Some("must not be spilled".into()),
            (None, _) => None,
            (Some(color), _) => (bare
                .neighbors(node)
                .iter()
                .find(|&&other| colors[other] == Some(color)))
            .map(|&other| {
                format!("and `{}` interfere, and both have the color {}", name(other), label(color))
            }),
        };
        fault.map_or(Ok(()), |fault| Err(wrong(format!("`{}` {fault}", vertex.name))))?;
    }
    let answer = Answer::new(&bare, colors);
    match graph.colors.filter(|&k| are_alike && answer.colors > k) {
        Some(k) => Err(wrong(format!("it has {} colors, and K is {k}", answer.colors))),
        None => Ok(answer),
    }
}

type Resolved<'m> = (IdVec<Node, Option<usize>>, HashMap<usize, &'m str>);

/// Each node's color, and the label of each color that the graph has no name for.
fn resolve<'m>(graph: &Graph, map: &'m Assignment) -> Result<Resolved<'m>, String> {
    let nodes: HashMap<&str, Node> =
        graph.nodes.ids().map(|node| (&*graph.nodes[node].name, node)).collect();
    let node = |name: &str| {
        nodes.get(name).copied().ok_or_else(|| format!("the graph has no node `{name}`"))
    };
    let precolor = |node: Node| graph.nodes[node].precolor.map(Id::index);
    let labeled = || map.choices.iter().filter_map(|(name, label)| Some((name, label.as_deref()?)));

    // A label that a precolored node has, or is called by, stands for its color.
    let mut meanings: HashMap<&str, usize> = HashMap::new();
    for (name, label) in labeled() {
        let known = graph
            .find_color(label)
            .or(precolor(node(name)?))
            .or_else(|| precolor(node(label).ok()?));
        meanings.extend(known.map(|color| (label, color)));
    }
    let taken: HashSet<usize> =
        meanings.values().copied().chain(graph.nodes.ids().filter_map(precolor)).collect();
    let mut unused = (0..).filter(|color| !taken.contains(color));

    let mut colors: IdVec<Node, _> =
        graph.nodes.ids().map(|node| precolor(node).map(Some)).collect();
    for (name, label) in &map.choices {
        let color = label.as_deref().map(|label| {
            *meanings.entry(label).or_insert_with(|| unused.next().unwrap_or_default())
        });
        colors[node(name)?] = Some(color);
    }
    let missing = |node: Node| {
        format!("it says nothing of `{}`; give it a color, or \"spill\"", graph.nodes[node].name)
    };
    let colors = colors
        .ids()
        .map(|node| colors[node].ok_or_else(|| missing(node)))
        .collect::<Result<_, _>>()?;
    let mut labels = HashMap::new();
    for (_, label) in labeled() {
        labels.entry(meanings[label]).or_insert(label);
    }
    Ok((colors, labels))
}
