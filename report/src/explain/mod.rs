//! The story of one allocation or coloring: the code, its graph, and each decision with its reason.
//!
//! The page's scripts in `assets/explain/` read a [`Story`] as JSON, and `model.js` has its types.

mod code;
mod graph;
mod recorder;
mod terminal;

use petgraph::graph::{NodeIndex, UnGraph};
use regcolor_core::analysis::Verb;
use serde::Serialize;

/// All that there is to see of some strategies on one function, or of some colorers on one graph.
#[derive(Debug, Default, Serialize)]
pub struct Story {
    title: String,
    facts: Vec<String>,
    values: Vec<ValueView>,
    /// The name of each bank, and its number of registers.
    banks: Vec<(String, Option<usize>)>,
    /// The name of each register, and its place in its bank, which chooses its color.
    registers: Vec<(String, usize)>,
    edges: Vec<[usize; 2]>,
    moves: Vec<[usize; 2]>,
    /// A perfect elimination order if the graph is chordal, and else a hole.
    certificate: Vec<usize>,
    is_chordal: bool,
    /// The lines of code, and the blocks. A bare graph has none.
    rows: Vec<Row>,
    blocks: Vec<BlockView>,
    runs: Vec<Run>,
}

/// A value, and where it begins and ends, in rows and their fractions.
type Stretch = (usize, f64, f64);

#[derive(Debug, Default, Serialize)]
struct ValueView {
    name: String,
    bank: usize,
    ranges: Vec<[f64; 2]>,
    precolor: Option<usize>,
}

#[derive(Debug, Serialize)]
struct Row {
    /// Text, each piece perhaps followed by a value.
    pieces: Vec<(String, Option<usize>)>,
    block: usize,
    /// For each bank, the most values that are live at once. A label has none.
    pressure: Vec<usize>,
}

#[derive(Debug, Serialize)]
struct BlockView {
    name: String,
    /// The row of its label, and the one past its last.
    rows: [usize; 2],
    successors: Vec<usize>,
    depth: u32,
}

#[derive(Debug, Default, Serialize)]
struct Run {
    name: String,
    steps: Vec<Step>,
    /// The checked result in one line, and in full.
    outcome: String,
    listing: String,
}

#[derive(Debug, Default, Serialize)]
struct Step {
    phase: &'static str,
    verb: &'static str,
    subject: String,
    reason: String,
    effect: Effect,
    values: Vec<usize>,
    stretches: Vec<Stretch>,
    register: Option<usize>,
    row: Option<usize>,
    /// Values that are in registers at the start of a block with no decision, to show first.
    inherited: Vec<(Stretch, usize)>,
}

/// What a step changes in the pictures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Effect {
    #[default]
    Nothing,
    Reset,
    Number,
    Remove,
    Merge,
    Color,
    Spill,
}

impl From<Verb> for Effect {
    fn from(verb: Verb) -> Self {
        match verb {
            Verb::Build => Self::Reset,
            Verb::Pick => Self::Number,
            Verb::Simplify | Verb::Block => Self::Remove,
            Verb::Coalesce => Self::Merge,
            Verb::Select | Verb::Recolor => Self::Color,
            Verb::Spill | Verb::Evict => Self::Spill,
            _ => Self::Nothing,
        }
    }
}

impl Story {
    /// The most instructions, or nodes, that a story can have.
    pub const MAX_SIZE: usize = 20_000;

    /// One page that needs no other file.
    pub fn to_html(&self) -> String {
        crate::page::render("explain.html", minijinja::context!(story => self))
    }

    /// Sets the edges, and finds the certificate among the values that are `present`.
    fn connect(&mut self, mut edges: Vec<[usize; 2]>, present: impl Fn(usize) -> bool) {
        for edge in edges.iter_mut() {
            edge.sort_unstable();
        }
        edges.sort_unstable();
        edges.dedup();
        edges.retain(|&[a, b]| a != b && present(a) && present(b));
        let mut graph = UnGraph::<(), ()>::default();
        for _ in self.values.iter() {
            graph.add_node(());
        }
        graph.extend_with_edges(edges.iter().map(|&[a, b]| (a as u32, b as u32)));
        let (nodes, is_chordal) = match regcolor_chordal::recognize(&graph) {
            Ok(chordal) => (chordal.elimination_order(), true),
            Err(hole) => (hole.nodes().to_vec(), false),
        };
        self.certificate =
            nodes.into_iter().map(NodeIndex::index).filter(|&it| present(it)).collect();
        (self.edges, self.is_chordal) = (edges, is_chordal);
    }
}
