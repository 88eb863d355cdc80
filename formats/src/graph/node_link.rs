//! networkx's node-link JSON, with attributes of our own for costs, colors and moves.

use std::collections::{HashMap, HashSet};

use regcolor_core::graph::{Affinity, Node};
use regcolor_core::index::Id;
use regcolor_core::machine::RegSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Graph, amount, named_color};
use crate::{Document, InputError, Place, json_stream};

const OPTIONAL_KEYS: [&str; 13] = [
    "graph",
    "nodes",
    "edges",
    "links",
    "registers",
    "cost",
    "spillable",
    "precolor",
    "precolored",
    "allowed",
    "kind",
    "weight",
    "split",
];

#[derive(Deserialize, Serialize)]
#[serde(expecting = "a graph: an object with `nodes` and `edges`")]
struct Written<N, E> {
    #[serde(default)]
    directed: bool,
    #[serde(default)]
    multigraph: bool,
    #[serde(default)]
    graph: Attributes,
    nodes: Option<Vec<N>>,
    #[serde(alias = "links")]
    edges: Option<Vec<E>>,
    /// networkx's other layout, which we do not read.
    #[serde(default, skip_serializing)]
    adjacency: Option<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Attributes {
    name: String,
    #[serde(alias = "K", skip_serializing_if = "Option::is_none")]
    k: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    registers: Vec<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    interference: Option<&'static str>,
    /// For each color, the others that it overlaps.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    overlaps: Vec<Vec<usize>>,
}

#[derive(Deserialize, Serialize)]
#[serde(expecting = "a node: an object with an `id`")]
struct WrittenNode {
    id: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cost: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spillable: Option<bool>,
    #[serde(default, alias = "precolored", skip_serializing_if = "Option::is_none")]
    precolor: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    allowed: Option<Vec<Value>>,
}

#[derive(Deserialize, Serialize)]
#[serde(expecting = "an edge: an object with a `source` and a `target`")]
struct WrittenEdge {
    source: Value,
    target: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    weight: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    split: bool,
}

pub(super) fn read(document: &Document) -> Vec<Result<Graph, InputError>> {
    if let Err(error) = json_stream::check_case(document, &OPTIONAL_KEYS) {
        return vec![Err(error)];
    }
    json_stream::values(document)
        .map(|entry| entry.and_then(|(place, written)| graph(document, place, written)))
        .collect()
}

/// Nodes and edges are parsed one at a time, so that a fault in one has its place.
fn graph(
    document: &Document,
    place: Place,
    written: Written<&RawValue, &RawValue>,
) -> Result<Graph, InputError> {
    let Attributes { name, k, registers, .. } = written.graph;
    if written.adjacency.is_some() {
        return Err(
            place.error("this is networkx's adjacency layout; write it with `node_link_data`")
        );
    }
    if written.nodes.is_none() && written.edges.is_none() {
        return Err(
            place.error("expected `nodes` or `edges` among the keys of the outermost object")
        );
    }
    let (nodes, edges) = (written.nodes.unwrap_or_default(), written.edges.unwrap_or_default());
    if k == Some(0) {
        return Err(place.error("K is a whole number from 1 up"));
    }
    let colors = k.or((!registers.is_empty()).then_some(registers.len()));
    let (mut graph, mut ids) =
        (Graph { name, place, colors, registers, ..Graph::default() }, HashMap::new());
    let located = |raw: &RawValue, result: Result<(), String>| {
        result.map_err(|cause| document.place_of(raw.get()).error(cause))
    };
    // The number 1 and the string "1" are two nodes, so such a string keeps its quotes in its name.
    let ids_of = nodes.iter().filter_map(|raw| parse::<WrittenNode>(raw).ok());
    let numbers: HashSet<String> =
        ids_of.filter(|node| !node.id.is_string()).map(|node| text(&node.id)).collect();
    nodes.iter().try_for_each(|raw| {
        located(raw, parse(raw).and_then(|node| add_node(&mut graph, &mut ids, &numbers, node)))
    })?;
    edges.iter().try_for_each(|raw| {
        located(raw, parse(raw).and_then(|edge| add_edge(&mut graph, &ids, edge)))
    })?;
    Ok(graph)
}

fn parse<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Result<T, String> {
    serde_json::from_str(raw.get()).map_err(|error| crate::error::json_cause(&error))
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

fn add_node(
    graph: &mut Graph,
    ids: &mut HashMap<String, Node>,
    numbers: &HashSet<String>,
    written: WrittenNode,
) -> Result<(), String> {
    let color = |value: &Value| {
        named_color(graph.find_color(&text(value)).ok_or_else(|| {
            format!("{value} is no color: give a number from 0, or one of the graph's `registers`")
        })?)
    };
    let precolor = written.precolor.as_ref().map(color).transpose()?;
    let allowed = written
        .allowed
        .map(|all| all.iter().map(color).collect::<Result<RegSet, _>>())
        .transpose()?;
    let cost = if written.spillable == Some(false) {
        f64::INFINITY
    } else {
        amount(written.cost.unwrap_or(1.0))?
    };
    let name = text(&written.id);
    crate::decoded(&name)?;
    let node = graph.add(if numbers.contains(&name) { written.id.to_string() } else { name });
    let vertex = &mut graph.nodes[node];
    (vertex.cost, vertex.precolor, vertex.allowed) = (cost, precolor, allowed);
    ids.insert(vertex.name.clone(), node)
        .map_or(Ok(()), |_| Err(format!("node `{}` is listed twice", vertex.name)))
}

fn add_edge(
    graph: &mut Graph,
    ids: &HashMap<String, Node>,
    written: WrittenEdge,
) -> Result<(), String> {
    let node = |id: &Value| {
        let quoted = id
            .as_str()
            .filter(|it| it.parse::<f64>().is_ok())
            .and_then(|_| ids.get(&id.to_string()));
        quoted
            .or_else(|| ids.get(&text(id)))
            .copied()
            .ok_or_else(|| format!("node `{}` is not among the `nodes`", text(id)))
    };
    let [a, b] = [node(&written.source)?, node(&written.target)?];
    match written.kind.map(|kind| kind.to_lowercase()).as_deref() {
        None | Some("interference" | "edge") => graph.edges.push([a, b]),
        Some("move" | "affinity" | "copy") => {
            graph.moves.push(
                Affinity::new(a, b, amount(written.weight.unwrap_or(1.0))?)
                    .splitting(written.split),
            );
        }
        Some(other) => {
            return Err(format!("unknown kind `{other}`; the choices are interference, move"));
        }
    }
    Ok(())
}

impl Graph {
    /// The graph as one line of node-link JSON, without a line end.
    pub fn to_node_link(&self) -> String {
        self.to_node_link_with_overlaps(Vec::new())
    }

    /// The same for a graph whose colors overlap: `overlaps` lists the others for each.
    pub fn to_node_link_with_overlaps(&self, overlaps: Vec<Vec<usize>>) -> String {
        let nodes = self.nodes.iter().map(|vertex| WrittenNode {
            id: vertex.name.clone().into(),
            cost: Some(vertex.cost).filter(|cost| cost.is_finite()),
            spillable: (vertex.cost.is_infinite() && vertex.precolor.is_none()).then_some(false),
            precolor: vertex.precolor.map(|reg| reg.index().into()),
            allowed: vertex
                .allowed
                .map(|all| all.into_iter().map(|reg| reg.index().into()).collect()),
        });
        let edge = |ends: [Node; 2], copy: Option<&Affinity>| {
            let [source, target] = ends.map(|end| self.nodes[end].name.clone().into());
            let (kind, weight) = copy.map(|copy| ("move".into(), copy.weight)).unzip();
            WrittenEdge {
                source,
                target,
                kind,
                weight,
                split: copy.is_some_and(|copy| copy.is_split),
            }
        };
        let (interferences, engine) = (self.distinct_edges(), self.interference());
        let moves = engine.affinities();
        let written = Written {
            directed: false,
            // networkx would otherwise keep only one of an interference and a move.
            multigraph: moves.iter().any(|copy| interferences.binary_search(&copy.ends).is_ok()),
            graph: Attributes {
                name: self.name.clone(),
                k: self.colors,
                registers: self.registers.clone(),
                interference: self.rule.map(|rule| rule.name()),
                overlaps,
            },
            nodes: Some(nodes.collect()),
            edges: Some(
                (interferences.iter().map(|&ends| edge(ends, None)))
                    .chain(moves.iter().map(|copy| edge(copy.ends, Some(copy))))
                    .collect(),
            ),
            adjacency: None,
        };
        serde_json::to_string(&written).expect("a graph is plain data")
    }
}
