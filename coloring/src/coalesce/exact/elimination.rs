//! Nonserial dynamic programming (Bertelè and Brioschi, 1972), on one component of a relaxation.
//!
//! Nodes are eliminated in min-fill order. Each leaves a table: for every coloring of its remaining
//! neighbors, the least cost of it and of all that went into it. Tables hold only proper colorings,
//! and only one of those that differ by a renaming of colors that nothing below tells apart.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use regcolor_core::graph::Node;
use regcolor_core::index::Id;
use regcolor_core::machine::{Reg, RegSet};
use rustc_hash::FxHashMap;

use super::relaxation::Relaxation;
use super::{Budget, OutOfBudget};
use crate::engine::Symmetry;

/// A coloring of a table's scope, with a few bits for each node.
type Key = u128;

/// The least cost of `nodes`, and a color for each. Below, a node is its index in `nodes`.
pub(super) fn solve(
    relaxation: &Relaxation<'_>,
    nodes: &[Node],
    budget: &mut Budget,
) -> Result<(f64, Vec<Reg>), OutOfBudget> {
    let numbers: FxHashMap<Node, usize> = nodes.iter().copied().zip(0..).collect();
    let bits = relaxation.graph.machine().regs().len().next_power_of_two().trailing_zeros().max(1);
    let links = nodes.iter().map(|&node| relaxation.linked(node).map(|n| numbers[&n]).collect());
    let order = min_fill_order(links.collect(), (Key::BITS / bits) as usize, budget)?;
    let mut places = vec![0; nodes.len()];
    for (place, entry) in order.iter().enumerate() {
        places[entry.0] = place;
    }

    let mut solver = Solver {
        relaxation,
        nodes,
        numbers,
        bits,
        tables: Vec::new(),
        colors: vec![Reg::default(); nodes.len()],
    };
    let mut buckets = vec![Vec::new(); nodes.len()];
    for (place, (node, mut scope)) in order.into_iter().enumerate() {
        scope.sort_by_key(|&other| Reverse(places[other]));
        if let Some(&next) = scope.last() {
            buckets[next].push(place);
        }
        let table = solver.blank_table(node, scope, std::mem::take(&mut buckets[node]), budget)?;
        solver.tables.push(table);
    }
    if solver.tables.iter().map(|table| solver.least_work(table)).sum::<f64>() > budget.0 as f64 {
        return Err(OutOfBudget);
    }
    for index in 0..solver.tables.len() {
        let mut table = std::mem::take(&mut solver.tables[index]);
        solver.fill(&mut table, 0, RegSet::EMPTY, 0, budget)?;
        solver.tables[index] = table;
    }

    let mut costs = Vec::new();
    for index in (0..solver.tables.len()).rev() {
        let table = std::mem::take(&mut solver.tables[index]);
        let (cost, color) = solver.best(&table, solver.open(&table, table.scope.len()));
        solver.colors[table.node] = color;
        costs.push(cost);
    }
    Ok((costs[0], solver.colors))
}

/// Each node in the order of elimination, with the neighbors that it has then.
fn min_fill_order(
    mut links: Vec<BTreeSet<usize>>,
    widest: usize,
    budget: &mut Budget,
) -> Result<Vec<(usize, Vec<usize>)>, OutOfBudget> {
    let key = |links: &[BTreeSet<usize>], node: usize, budget: &mut Budget| {
        let own = &links[node];
        if own.len() > widest {
            return Ok(Reverse((usize::MAX, own.len(), node)));
        }
        budget.spend(1 + own.len().pow(2) / 2)?;
        let missing = |&a: &usize| own.range(a + 1..).filter(|b| !links[a].contains(b)).count();
        Ok(Reverse((own.iter().map(missing).sum(), own.len(), node)))
    };
    let mut queue: BinaryHeap<_> =
        (0..links.len()).map(|node| key(&links, node, budget)).collect::<Result<_, _>>()?;
    let (mut order, mut is_gone) = (Vec::new(), vec![false; links.len()]);
    while let Some(top @ Reverse((fill, _, node))) = queue.pop() {
        if is_gone[node] {
            continue;
        }
        let now = key(&links, node, budget)?;
        if now < top {
            queue.push(now);
            continue;
        }
        if fill == usize::MAX && now == top {
            return Err(OutOfBudget);
        }
        is_gone[node] = true;
        let scope: Vec<usize> = std::mem::take(&mut links[node]).into_iter().collect();
        for &other in &scope {
            links[other].remove(&node);
            links[other].extend(scope.iter().filter(|&&third| third != other));
        }
        for &other in &scope {
            queue.push(key(&links, other, budget)?);
        }
        order.push((node, scope));
    }
    Ok(order)
}

#[derive(Default)]
struct Table {
    node: usize,
    scope: Vec<usize>,
    /// The tables that end at `node`, and its copies into the scope.
    children: Vec<usize>,
    copies: Vec<(usize, f64)>,
    /// For each node of the scope and then for `node`, the earlier ones that it interferes with.
    neighbors: Vec<Vec<usize>>,
    symmetry: Symmetry,
    /// The colorings that have a finite cost, in ascending order.
    keys: Vec<Key>,
    costs: Vec<f64>,
}

struct Solver<'a> {
    relaxation: &'a Relaxation<'a>,
    nodes: &'a [Node],
    numbers: FxHashMap<Node, usize>,
    bits: u32,
    tables: Vec<Table>,
    /// The current coloring.
    colors: Vec<Reg>,
}

impl Solver<'_> {
    fn blank_table(
        &self,
        node: usize,
        scope: Vec<usize>,
        children: Vec<usize>,
        budget: &mut Budget,
    ) -> Result<Table, OutOfBudget> {
        let Relaxation { graph, domains, copies, wishes, .. } = self.relaxation;
        let mut symmetry = Symmetry::of(graph.machine());
        for &child in children.iter() {
            symmetry.refine(&self.tables[child].symmetry);
        }
        for wish in wishes[self.nodes[node]].iter() {
            symmetry.split(RegSet::of(wish.0));
        }
        // Every edge among these nodes is heeded, in the relaxation or not: it costs nothing.
        let (all, mut neighbors) = ([&scope[..], &[node]].concat(), Vec::new());
        for (place, &own) in all.iter().enumerate() {
            let adjacent = graph.neighbors(self.nodes[own]);
            budget.spend(adjacent.len() * place / 16)?;
            neighbors.push(
                all[..place]
                    .iter()
                    .copied()
                    .filter(|&n| adjacent.contains(&self.nodes[n]))
                    .collect(),
            );
            symmetry.split(domains[self.nodes[own]]);
        }
        let copies =
            copies[self.nodes[node]].iter().map(|&(other, weight)| (self.numbers[&other], weight));
        let copies = copies.filter(|copy| scope.contains(&copy.0)).collect();
        Ok(Table { node, scope, children, copies, neighbors, symmetry, ..Table::default() })
    }

    /// Roughly the fewest steps that filling `table` can take, so that we need not start in vain.
    fn least_work(&self, table: &Table) -> f64 {
        let choices = |(&node, neighbors): (&usize, &Vec<usize>)| {
            let domain = self.relaxation.domains[self.nodes[node]];
            let distinct = (domain & table.symmetry.distinct(RegSet::EMPTY)).len();
            distinct.min(domain.len().saturating_sub(neighbors.len())).max(1) as f64
        };
        let colorings: f64 =
            table.scope.iter().chain([&table.node]).zip(&table.neighbors).map(choices).product();
        colorings * table.children.len().max(1) as f64
    }

    /// The colors that those before it leave to the node at `place` of the table.
    #[inline]
    fn open(&self, table: &Table, place: usize) -> RegSet {
        let node = self.nodes[*table.scope.get(place).unwrap_or(&table.node)];
        let taken = table.neighbors[place].iter().map(|&neighbor| self.colors[neighbor]).collect();
        self.relaxation.domains[node] - self.relaxation.graph.machine().overlapping(taken)
    }

    /// Adds each coloring that begins with the first `place` current colors, which are `key`.
    fn fill(
        &mut self,
        table: &mut Table,
        place: usize,
        used: RegSet,
        key: Key,
        budget: &mut Budget,
    ) -> Result<(), OutOfBudget> {
        let colors = self.open(table, place) & table.symmetry.distinct(used);
        let Some(&node) = table.scope.get(place) else {
            budget.spend(2 + colors.len() * table.children.len())?;
            let (cost, _) = self.best(table, colors);
            if cost.is_finite() {
                table.keys.push(key);
                table.costs.push(cost);
            }
            return Ok(());
        };
        budget.spend(1)?;
        colors.into_iter().try_for_each(|color| {
            self.colors[node] = color;
            self.fill(
                table,
                place + 1,
                used | RegSet::of(color),
                key << self.bits | color.index() as Key,
                budget,
            )
        })
    }

    /// The cheapest of `colors` for the table's node, where its scope has the current colors.
    fn best(&mut self, table: &Table, colors: RegSet) -> (f64, Reg) {
        let mut best = (f64::INFINITY, Reg::default());
        for color in colors {
            self.colors[table.node] = color;
            let wishes = self.relaxation.wishes[self.nodes[table.node]].iter().copied();
            let copies =
                wishes.chain(table.copies.iter().map(|&(n, weight)| (self.colors[n], weight)));
            let mut cost =
                copies.filter(|copy| copy.0 != color).fold(0.0, |sum, copy| sum + copy.1);
            for &child in &table.children {
                if cost < best.0 {
                    cost += self.look_up(&self.tables[child]);
                }
            }
            if cost < best.0 {
                best = (cost, color);
            }
        }
        best
    }

    /// Renames the current colors, so that those of each kind first appear in ascending order.
    #[inline]
    fn look_up(&self, table: &Table) -> f64 {
        let (mut names, mut given) = ([None; RegSet::CAPACITY], RegSet::EMPTY);
        let Symmetry { unique, kinds, .. } = &table.symmetry;
        let key = table.scope.iter().fold(0, |key: Key, &node| {
            let color = self.colors[node];
            let rename = || {
                let kind = kinds.iter().find(|kind| kind.contains(color));
                let name = kind.and_then(|&kind| (kind - given).first()).unwrap_or(color);
                given.insert(name);
                name
            };
            let name = if unique.contains(color) {
                color
            } else {
                *names[color.index()].get_or_insert_with(rename)
            };
            key << self.bits | name.index() as Key
        });
        table.keys.binary_search(&key).map_or(f64::INFINITY, |index| table.costs[index])
    }
}
