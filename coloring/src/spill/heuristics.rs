//! Which node is spilled when colors run out.

use regcolor_chordal::greedy_coloring;
use regcolor_core::graph::{Node, NodeData};
use regcolor_core::index::{Id, IdVec};
use regcolor_core::machine::{Reg, RegSet};

use crate::engine::{Coloring, SpillHeuristic};

/// Chaitin's (1982): the node that costs least for each neighbor that it relieves.
pub(crate) struct CostOverDegree;

impl SpillHeuristic for CostOverDegree {}

/// The node that costs least.
pub(super) struct Cost;

impl SpillHeuristic for Cost {
    fn priority(&self, node: &NodeData, _degree: u32) -> f64 {
        node.cost
    }
}

/// The node with the most neighbors, of those that can be spilled.
pub(super) struct Degree;

impl SpillHeuristic for Degree {
    fn priority(&self, node: &NodeData, degree: u32) -> f64 {
        if node.cost.is_finite() { 1.0 / f64::from(degree.max(1)) } else { node.cost }
    }
}

/// Post-spilling (Pereira and Palsberg, 2005). The nodes that found no color get colors past K, as
/// a greedy coloring would go on. Such a color then takes over any register with fewer nodes.
pub(super) struct LeastUsedColor;

impl SpillHeuristic for LeastUsedColor {
    fn relieve(&self, coloring: &mut Coloring<'_>) {
        let (graph, machine) = (coloring.graph(), coloring.graph().machine());
        let mut left_over = coloring.uncolored();
        left_over.retain(|&node| !graph.node(node).allowed.is_empty());
        if left_over.is_empty() {
            return;
        }
        let extra = greedy_coloring(graph, &left_over);
        let class = |node: Node| (machine.bank(graph.node(node).class), extra.color(node.index()));
        left_over.sort_by_key(|&node| class(node));
        let mut classes: Vec<&[Node]> = left_over.chunk_by(|&a, &b| class(a) == class(b)).collect();
        classes.sort_by_key(|nodes| std::cmp::Reverse(nodes.len()));

        let mut users: IdVec<Reg, Vec<Node>> = IdVec::filled(Vec::new(), machine.regs().len());
        for node in graph.nodes().filter(|&node| graph.precolor(node).is_none()) {
            if let Some(reg) = coloring.color(node) {
                users[reg].push(node);
            }
        }
        let open = |node| {
            let taken = graph.neighbors(node).iter().filter_map(|&other| graph.precolor(other));
            graph.node(node).allowed - machine.overlapping(taken.collect())
        };
        for nodes in classes {
            let opens: Vec<RegSet> =
                nodes.iter().map(|&node| open(node) - coloring.unused_callee_saved()).collect();
            let gain = |reg: Reg| {
                let losers = || machine.aliases(reg).into_iter().flat_map(|alias| &users[alias]);
                let winners = opens.iter().filter(|open| open.contains(reg)).count();
                let gain = winners.checked_sub(losers().take(winners).count() + 1)?;
                losers().all(|&node| graph.node(node).cost.is_finite()).then_some((gain, reg))
            };
            let Some((_, reg)) = machine.regs().filter_map(gain).max() else { continue };
            for node in
                machine.aliases(reg).into_iter().flat_map(|alias| std::mem::take(&mut users[alias]))
            {
                coloring.change(node, None, "its color is the least used");
            }
            for (&node, _) in nodes.iter().zip(&opens).filter(|entry| entry.1.contains(reg)) {
                coloring.change(node, Some(reg), "its color past K is used more than this one was");
                users[reg].push(node);
            }
        }
    }
}
