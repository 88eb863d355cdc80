//! Graph files: edge lists, tables, adjacency lists and matrices, DOT, METIS, DIMACS, Appel and
//! George's, the coalescing challenge's and node-link JSON. `docs/formats.md` describes each.
//!
//! ```
//! use regcolor_formats::Input;
//!
//! let input = Input::from_bytes("path.txt", b"a b \n b c \n move a c 10".as_slice());
//! let graph = input.graphs().remove(0)?.interference();
//! assert_eq!((graph.nodes().len(), graph.edge_count(), graph.affinities().len()), (3, 2, 1));
//! # Ok::<(), regcolor_formats::InputError>(())
//! ```

mod adjacency;
mod appel_george;
mod cells;
mod challenge;
mod dictionary;
mod dimacs;
mod dot;
mod edge_list;
mod matrix;
mod metis;
mod named;
mod node_link;
mod of_function;
mod readings;
#[cfg(test)]
mod round_trip;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use appel_george::is_header as is_appel_george_header;
pub(crate) use challenge::MARK as CHALLENGE_MARK;
pub(crate) use dictionary::{begins as begins_dictionary, python_list};
pub(crate) use edge_list::COUNT_OR_EDGE;
pub(crate) use readings::{Fit, Reading, is_graph6, readings};

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use regcolor_core::analysis::Interference;
use regcolor_core::graph::{Affinity, GraphBuilder, InterferenceGraph, Node, NodeData};
use regcolor_core::index::{Id, IdVec};
use regcolor_core::machine::{Class, ClassSpec, Machine, MachineSpec, Reg, RegSet};

use crate::{Format, Input, InputError, Place};

/// A graph as a file has it, with names. Its colors are numbers from 0.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Graph {
    /// Its name, which is unique in its input.
    pub name: String,
    /// Where it begins.
    pub place: Place,
    /// The nodes. Numbered ones are in ascending order.
    pub nodes: IdVec<Node, Vertex>,
    /// The interferences. There may be repeats and loops, which count for nothing.
    pub edges: Vec<[Node; 2]>,
    /// The moves.
    pub moves: Vec<Affinity>,
    /// K, or `None` for as many colors as it takes.
    pub colors: Option<usize>,
    /// The names of the first colors, if they have any.
    pub registers: Vec<String>,
    /// For the graph of a function, the rule by which its values interfere.
    pub rule: Option<Interference>,
    /// What its format means by its precolored nodes, until [`Self::apply`] has seen to that.
    convention: Precolored,
    /// Where its file may mean something else than was read.
    warnings: Vec<InputError>,
}

/// A node of a [`Graph`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Vertex {
    /// Its name.
    pub name: String,
    /// What it costs to spill. Infinite if it must not be.
    pub cost: f64,
    /// The color that it has from the start. That may be K or more.
    pub precolor: Option<Reg>,
    /// The colors that it may take, if not all.
    pub allowed: Option<RegSet>,
    /// Sorts the nodes as the input has them.
    pub position: u32,
    /// Whether it is a machine register, and whether the file itself mentions it.
    is_register: bool,
    is_listed: bool,
}

/// What becomes of precolored nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precolored {
    /// They interfere with each other. Where the format implies K registers, all K are nodes.
    Clique,
    /// Only the nodes and edges that the file lists are there.
    #[default]
    Listed,
    /// They are left out, with their edges and moves.
    Ignore,
    /// They are nodes like any other, with only the edges that the file lists.
    None,
}

impl Input {
    /// Its graphs, of which there is at least one. A fault in one loses none of the others.
    pub fn graphs(&self) -> Vec<Result<Graph, InputError>> {
        let mut graphs = self.read_graphs().unwrap_or_else(|error| vec![Err(error)]);
        if graphs.is_empty() {
            graphs.push(Err(Place::file(self.name()).error("it holds no graph")));
        }
        let file =
            std::path::Path::new(self.name()).file_name().unwrap_or_default().to_string_lossy();
        let (is_alone, mut taken) = (graphs.len() == 1, std::collections::HashSet::new());
        for (graph, number) in graphs.iter_mut().zip(1..) {
            let Ok(graph) = graph else { continue };
            for warning in std::mem::take(&mut graph.warnings) {
                self.warn(&warning);
            }
            if graph.name.is_empty() {
                graph.name = if is_alone { file.to_string() } else { format!("#{number}") };
            }
            if !taken.insert(graph.name.clone()) {
                graph.name += &format!("#{number}");
            }
        }
        graphs.into_iter().map(|graph| graph.and_then(Graph::checked)).collect()
    }

    fn read_graphs(&self) -> Result<Vec<Result<Graph, InputError>>, InputError> {
        let unreadable = |error| Place::file(self.name()).error(error);
        let format = self.format()?;
        let read = match format {
            Format::Dimacs if dimacs::is_binary(&self.start().map_err(unreadable)?) => {
                return Ok(vec![dimacs::read_binary(
                    self.name(),
                    &self.plain_bytes().map_err(unreadable)?,
                )]);
            }
            Format::Dimacs => dimacs::read,
            Format::AppelGeorge => appel_george::read,
            Format::Challenge => challenge::read,
            Format::NodeLink => node_link::read,
            Format::Edges if self.given_format.is_some() => edge_list::read_as_release_0_1,
            Format::Edges => edge_list::read,
            Format::Csv => table::read,
            Format::Adjacency => adjacency::read,
            Format::Matrix => matrix::read,
            Format::Dot => dot::read,
            Format::Metis => metis::read,
            _ => return Err(Place::file(self.name()).error("it holds functions, not graphs")),
        };
        Ok(read(&self.document_as(format)?))
    }
}

/// About as many as the longest text can list.
const MAX_EDGES: usize = 1 << 26;

impl Graph {
    /// The most nodes that a graph in a file can have.
    pub const MAX_NODES: usize = 1 << 22;
    /// The highest cost or weight. It keeps every sum finite.
    pub const MAX_WEIGHT: f64 = 1e100;

    /// Treats the precolored nodes as `way` says, or by default as the format implies.
    pub fn apply(&mut self, way: Option<Precolored>) {
        match way.unwrap_or(std::mem::take(&mut self.convention)) {
            Precolored::Listed => self.retain(|vertex| vertex.is_listed),
            Precolored::None => {
                self.retain(|vertex| vertex.is_listed);
                for vertex in self.nodes.iter_mut() {
                    vertex.precolor = None;
                }
            }
            Precolored::Ignore => {
                self.retain(|vertex| !vertex.is_register && vertex.precolor.is_none())
            }
            Precolored::Clique => {
                let mut registers: Vec<(Reg, Node)> = self
                    .nodes
                    .ids()
                    .filter_map(|node| Some((self.nodes[node].precolor?, node)))
                    .collect();
                registers.sort_unstable();
                registers.dedup_by_key(|entry| entry.0);
                for (index, &(_, node)) in registers.iter().enumerate() {
                    self.nodes[node].is_listed = true;
                    self.edges.extend(registers[..index].iter().map(|other| [other.1, node]));
                }
            }
        }
    }

    /// Whether [`Self::apply`] by default adds edges between precolored nodes that the file does not
    /// list, though the format's own description asks for none. That is so for the challenge's.
    pub fn assumes_clique(&self) -> bool {
        let is_precolored =
            |ends: &&[Node; 2]| ends.iter().all(|&end| self.nodes[end].precolor.is_some());
        let count = self.nodes.iter().filter(|vertex| vertex.precolor.is_some()).count();
        self.convention == Precolored::Clique
            && !self.nodes.iter().any(|vertex| vertex.is_register)
            && self.distinct_edges().iter().filter(is_precolored).count()
                < count * count.saturating_sub(1) / 2
    }

    /// The graph for the engine, with the same nodes. Its registers are the first 256 colors.
    pub fn interference(&self) -> InterferenceGraph {
        let count = self.colors.unwrap_or(usize::MAX).min(RegSet::CAPACITY);
        let highest = self.nodes.iter().filter_map(|vertex| vertex.precolor).max();
        let mut builder =
            GraphBuilder::new(numbered(count.max(highest.map_or(1, |reg| reg.index() + 1))));
        let all: RegSet = (0..count).map(Reg::new).collect();
        for vertex in self.nodes.iter() {
            let node = builder.node(NodeData::new(
                Class::default(),
                all & vertex.allowed.unwrap_or(all),
                vertex.cost,
            ));
            if let Some(reg) = vertex.precolor {
                builder.precolor(node, reg);
            }
        }
        for &[a, b] in self.edges.iter() {
            builder.edge(a, b);
        }
        for &copy in self.moves.iter() {
            builder.affinity(copy);
        }
        builder.finish()
    }

    /// The name of `color`, or else its number.
    pub fn color_name(&self, color: usize) -> String {
        self.registers.get(color).cloned().unwrap_or_else(|| color.to_string())
    }

    /// The color that `name` is the name or the number of.
    pub fn find_color(&self, name: &str) -> Option<usize> {
        self.registers
            .iter()
            .position(|known| known.eq_ignore_ascii_case(name))
            .or_else(|| name.parse().ok())
    }

    /// A line that names the rule of interference, if there is one, after the comment's `mark`.
    fn rule_comment(&self, mark: &str) -> String {
        self.rule.map_or(String::new(), |rule| format!("{mark} interference: {}\n", rule.name()))
    }

    fn add(&mut self, name: String) -> Node {
        let position = self.nodes.len() as u32;
        let vertex = Vertex {
            name,
            cost: 1.0,
            precolor: None,
            allowed: None,
            position,
            is_register: false,
            is_listed: true,
        };
        self.nodes.push(vertex)
    }

    fn retain(&mut self, keep: impl Fn(&Vertex) -> bool) {
        if self.nodes.iter().all(&keep) {
            return;
        }
        let old = std::mem::take(&mut self.nodes);
        let places: IdVec<Node, _> =
            old.iter().map(|v| keep(v).then(|| self.nodes.push(v.clone()))).collect();
        let moved = |[a, b]: [Node; 2]| Some([places[a]?, places[b]?]);
        self.edges = self.edges.iter().copied().filter_map(moved).collect();
        self.moves =
            self.moves.iter().filter_map(|copy| Some(copy.between(moved(copy.ends)?))).collect();
    }

    /// The edges without loops and repeats, in order.
    fn distinct_edges(&self) -> Vec<[Node; 2]> {
        let ordered = self.edges.iter().map(|&[a, b]| [a.min(b), a.max(b)]);
        let mut edges: Vec<[Node; 2]> = ordered.filter(|[a, b]| a != b).collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    fn checked(self) -> Result<Self, InputError> {
        let color = |node: Node| self.nodes[node].precolor;
        let clash =
            self.edges.iter().find(|&&[a, b]| a != b && color(a).is_some() && color(a) == color(b));
        match clash.map(|ends| ends.map(|end| &self.nodes[end].name)) {
            Some([a, b]) => Err(self.place.clone().error(format_args!(
                "`{a}` and `{b}` interfere and are precolored alike, so the graph has no coloring"
            ))),
            None if self.nodes.len() > Self::MAX_NODES => Err(self.place.error(too_many_nodes())),
            None => Ok(self),
        }
    }
}

fn too_many_nodes() -> String {
    format!("a graph has at most {} nodes", Graph::MAX_NODES)
}

/// A cost or a weight.
fn amount(number: f64) -> Result<f64, String> {
    let cause = || format!("a cost or a weight is a number from 0 to {:e}", Graph::MAX_WEIGHT);
    (0.0..=Graph::MAX_WEIGHT).contains(&number).then_some(number.abs()).ok_or_else(cause)
}

/// A color that a file names.
fn named_color(color: usize) -> Result<Reg, String> {
    let cause = || format!("only the first {} colors can be named or precolored", RegSet::CAPACITY);
    (color < RegSet::CAPACITY).then(|| Reg::new(color)).ok_or_else(cause)
}

/// The machine with `count` registers that are named by their numbers.
fn numbered(count: usize) -> Arc<Machine> {
    static MACHINES: Mutex<Option<HashMap<usize, Arc<Machine>>>> = Mutex::new(None);
    let new = || {
        let mut spec = MachineSpec::default();
        spec.classes.push(ClassSpec::new(
            "color",
            "color",
            8,
            (0..count).map(|n| n.to_string()).collect(),
        ));
        Arc::new(Machine::new(spec).expect("the count is within the limit"))
    };
    let mut machines = MACHINES.lock().unwrap_or_else(PoisonError::into_inner);
    machines.get_or_insert_default().entry(count).or_insert_with(new).clone()
}

/// Cuts `lines` before each one that `begins` a graph. Any lines before the first are a title.
fn sections<'t>(lines: &'t [&'t str], begins: impl Fn(&str) -> bool) -> Vec<&'t [&'t str]> {
    let first = lines.iter().position(|line| begins(line)).unwrap_or(lines.len());
    lines[first..].chunk_by(|_, next| !begins(next)).collect()
}
