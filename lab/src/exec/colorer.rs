//! The colorer `exec`: another program, which gets each graph as a line of node-link JSON, and
//! answers with a line that maps node ids to colors.

use regcolor_coloring::engine::{Colorer, Palette, Provenance};
use regcolor_core::graph::{InterferenceGraph, Node};
use regcolor_core::index::Id;
use regcolor_core::machine::Reg;
use regcolor_formats::graph::Graph;
use serde_json::Value;

use super::Program;

pub(super) struct Exec(pub(super) Program);

impl Colorer for Exec {
    fn color(&mut self, palette: &mut Palette<'_>) {
        let graph = palette.graph();
        let mut line = question(graph);
        if let Some(provenance) = palette.provenance() {
            line = with_provenance(&line, &provenance);
        }
        match self.0.ask(line, |answer| parse(graph, answer)) {
            Ok(colors) => {
                for (node, color) in colors {
                    palette.coloring().change(node, color, "the program says so");
                }
            }
            Err(cause) => palette.give_up(cause),
        }
    }
}

/// Adds the function's name, the round, and the features of each node.
fn with_provenance(question: &str, provenance: &Provenance<'_>) -> String {
    let mut json: Value = serde_json::from_str(question).expect("it was written as JSON");
    json["graph"]["function"] = provenance.function.into();
    json["graph"]["round"] = provenance.round.into();
    for (index, features) in provenance.features.iter().enumerate() {
        json["nodes"][index]["features"] = features.named().collect();
    }
    json.to_string()
}

fn question(graph: &InterferenceGraph) -> String {
    let machine = graph.machine();
    let others = |reg| {
        machine.aliases(reg).into_iter().filter(|&other| other != reg).map(Id::index).collect()
    };
    let overlaps = machine.regs().filter(|_| machine.has_aliases()).map(others).collect();
    let (mut named, all) = (Graph::of_engine(graph), machine.regs().collect());
    for vertex in named.nodes.iter_mut() {
        _ = vertex
            .allowed
            .get_or_insert(vertex.precolor.map_or(all, regcolor_core::machine::RegSet::of))
    }
    named.to_node_link_with_overlaps(overlaps)
}

/// A map from ids to colors, perhaps under the key `coloring`, or a list with a color for each node.
fn parse(graph: &InterferenceGraph, line: &str) -> Result<Vec<(Node, Option<Reg>)>, String> {
    let mut value: Value = serde_json::from_str(line)
        .map_err(|error| format!("answered with what is not JSON: {error}"))?;
    let entries: Vec<(String, Value)> =
        match value.get_mut("coloring").map(Value::take).unwrap_or(value) {
            Value::Object(map) => map.into_iter().collect(),
            Value::Array(list) if list.len() == graph.nodes().len() => {
                (0..).map(|id: usize| id.to_string()).zip(list).collect()
            }
            _ => return Err(
                "answered with neither a map from nodes to colors nor a list of a color for each"
                    .into(),
            ),
        };
    let entry = |(id, color): (String, Value)| {
        let node = id.parse().ok().filter(|&index| index < graph.nodes().len()).map(Node::new);
        let node = node.ok_or_else(|| format!("colored `{id}`, which is no node"))?;
        match color.as_u64().filter(|&color| color < graph.machine().regs().len() as u64) {
            None if !color.is_null() => {
                Err(format!("gave node {id} the color {color}, which does not exist"))
            }
            color => Ok((node, color.map(|color| Reg::new(color as usize)))),
        }
    };
    entries.into_iter().map(entry).collect()
}
