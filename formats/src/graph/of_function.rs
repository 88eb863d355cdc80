//! The engine's graphs as graphs with names, which can be written to files.

use std::collections::{HashMap, HashSet};

use regcolor_core::graph::{InterferenceGraph, Node, ValueGraph};
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::Function;
use regcolor_core::machine::{Bank, Reg, RegSet};

use super::Graph;

impl Graph {
    /// The part of `whole`, a graph of `function`, that is in `bank`. The colors are the bank's
    /// allocatable registers in order of preference; a sub-register counts as its whole register.
    pub fn of_bank(function: &Function, whole: &ValueGraph, bank: Bank) -> Self {
        let machine = function.machine();
        let registers = function.registers(bank);
        let colors_of = |regs: RegSet| -> RegSet {
            let touched = machine.overlapping(regs);
            (0..registers.len())
                .filter(|&color| touched.contains(registers[color]))
                .map(Reg::new)
                .collect()
        };
        let mut graph = Self::part_of(&whole.graph, registers.len(), colors_of, |node| {
            (machine.bank(whole.graph.node(node).class) == bank).then(|| match whole.values[node] {
                Some(value) => function.value_name(value).into(),
                None => whole.graph.precolor(node).map_or("", |reg| machine.reg_name(reg)).into(),
            })
        });
        graph.registers = registers.iter().map(|&reg| machine.reg_name(reg).into()).collect();

        let mut positions = IdVec::filled(u32::MAX, function.values().len());
        let mentions = function.blocks().flat_map(|block| {
            function
                .params(block)
                .iter()
                .chain(function.block_operands(block).iter().map(|op| &op.value))
        });
        for (&value, position) in mentions.zip(0..) {
            positions[value] = positions[value].min(position);
        }
        let nodes =
            whole.graph.nodes().filter(|&node| machine.bank(whole.graph.node(node).class) == bank);
        for (vertex, node) in graph.nodes.iter_mut().zip(nodes) {
            vertex.position = whole.values[node].map_or(u32::MAX, |value| positions[value]);
        }
        graph
    }

    /// All of `whole`, with its nodes named by their numbers and its registers as the colors.
    pub fn of_engine(whole: &InterferenceGraph) -> Self {
        let machine = whole.machine();
        let mut graph = Self::part_of(
            whole,
            machine.regs().len(),
            |regs| regs,
            |node| Some(node.index().to_string()),
        );
        graph.registers = machine.regs().map(|reg| machine.reg_name(reg).into()).collect();
        graph
    }

    /// The nodes that have a `name`. One that repeats gets a number.
    fn part_of(
        whole: &InterferenceGraph,
        colors: usize,
        colors_of: impl Fn(RegSet) -> RegSet,
        name: impl Fn(Node) -> Option<String>,
    ) -> Self {
        let mut graph = Self { colors: Some(colors), ..Self::default() };
        let (mut taken, mut repeats) = (HashSet::new(), HashMap::new());
        let mut add = |node| {
            let (stem, data) = (name(node)?, whole.node(node));
            let mut name = stem.clone();
            while !taken.insert(name.clone()) {
                name = format!(
                    "{stem}.{}",
                    repeats.entry(stem.clone()).and_modify(|n| *n += 1).or_insert(1)
                );
            }
            let (new, allowed) = (graph.add(name), colors_of(data.allowed));
            let vertex = &mut graph.nodes[new];
            vertex.cost = data.cost;
            match whole.precolor(node) {
                Some(_) => vertex.precolor = allowed.first(),
                None => vertex.allowed = (allowed.len() < colors).then_some(allowed),
            }
            Some(new)
        };
        let places: IdVec<Node, Option<Node>> = whole.nodes().map(&mut add).collect();
        let moved = |[a, b]: [Node; 2]| Some([places[a]?, places[b]?]);
        let edges = whole
            .nodes()
            .flat_map(|a| whole.neighbors(a).iter().filter(move |&&b| a < b).map(move |&b| [a, b]));
        graph.edges = edges.filter_map(moved).collect();
        graph.moves = whole
            .affinities()
            .iter()
            .filter_map(|copy| Some(copy.between(moved(copy.ends)?)))
            .collect();
        graph
    }
}
