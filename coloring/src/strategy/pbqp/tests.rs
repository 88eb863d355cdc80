//! The solver against brute force.

use std::rc::Rc;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use regcolor_core::index::Id;

use super::costs::Costs;
use super::solver::{Node, Problem, Rule};

/// A problem in plain form. The costs are small whole numbers, so that sums are exact.
struct Case {
    vectors: Vec<Vec<f64>>,
    matrices: Vec<([usize; 2], Vec<f64>)>,
}

impl Case {
    /// Option 0 is never forbidden, so there is always a solution.
    fn random(seed: u64) -> Self {
        let mut rng = Pcg32::seed_from_u64(seed);
        let (count, density) = (rng.random_range(1..8), rng.random_range(0.2..0.9));
        let (is_flat, priced) = (rng.random_bool(0.5), rng.random_range(0.0..1.0));
        let mut vectors = Vec::new();
        for _ in 0..count {
            let cost = |option| match option {
                1.. if rng.random_bool(0.1) => f64::INFINITY,
                1.. if is_flat => 0.0,
                _ => f64::from(rng.random_range(0..9)),
            };
            vectors
                .push((0..1 + (seed as usize + vectors.len()) % 5).map(cost).collect::<Vec<_>>());
        }
        let mut matrices = Vec::new();
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let ends = if rng.random_bool(0.5) { [a, b] } else { [b, a] };
            let [rows, columns] = ends.map(|end| vectors[end].len());
            let (is_there, has_prices) = (rng.random_bool(density), rng.random_bool(priced));
            let entry = |index: usize| match (index / columns, index % columns) {
                (row @ 1.., column @ 1..) if row == column || rng.random_bool(0.05) => {
                    f64::INFINITY
                }
                _ if has_prices => f64::from(rng.random_range(-4..5)),
                _ => 0.0,
            };
            let entries = (0..rows * columns).map(entry).collect();
            matrices.extend(is_there.then_some((ends, entries)));
        }
        Self { vectors, matrices }
    }

    fn cost(&self, chosen: &[usize]) -> f64 {
        let own = self.vectors.iter().zip(chosen).map(|(vector, &option)| vector[option]);
        let entry = |([a, b], entries): &([usize; 2], Vec<f64>)| {
            2.0 * entries[chosen[*a] * self.vectors[*b].len() + chosen[*b]]
        };
        own.chain(self.matrices.iter().map(entry)).sum()
    }

    fn optimum(&self, chosen: &mut Vec<usize>) -> f64 {
        let Some(vector) = self.vectors.get(chosen.len()) else { return self.cost(chosen) };
        let mut least = f64::INFINITY;
        for option in 0..vector.len() {
            chosen.push(option);
            least = least.min(self.optimum(chosen));
            chosen.pop();
        }
        least
    }

    fn solve(&self) -> (f64, Vec<Rule>) {
        let mut problem = Problem::default();
        for vector in &self.vectors {
            problem.add_node(vector.clone());
        }
        for (ends, entries) in &self.matrices {
            let costs = Costs::new(self.vectors[ends[1]].len(), entries.clone());
            problem.add_edge(ends.map(Node::new), Rc::new(costs), 2.0);
        }
        let order = problem.reduce();
        let chosen = problem.solve(&order, |_, costs| {
            (0..costs.len()).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap()
        });
        (self.cost(&chosen), order.iter().map(|it| it.1).collect())
    }
}

#[test]
fn without_the_heuristic_the_solution_is_optimal_and_with_it_legal() {
    let (mut proved, mut guessed) = (Vec::new(), 0);
    for seed in 0..3000 {
        let case = Case::random(seed);
        let ((cost, rules), optimum) = (case.solve(), case.optimum(&mut Vec::new()));
        if rules.iter().any(|rule| matches!(rule, Rule::Colorable | Rule::AtRisk)) {
            assert!(cost.is_finite() && cost >= optimum, "case {seed}");
            guessed += 1;
        } else {
            assert_eq!(cost, optimum, "case {seed}");
            proved.extend(rules);
        }
    }
    for rule in [Rule::Fold(0), Rule::Fold(1), Rule::Fold(2), Rule::Unconstrained] {
        assert!(proved.iter().filter(|&&it| it == rule).count() > 100, "{rule:?} is hardly tested");
    }
    assert!(guessed > 100);
}

#[test]
fn the_heuristic_spills_the_cheapest_node_of_a_clique_that_is_too_large() {
    let differ =
        |index: usize| if index > 0 && index.is_multiple_of(4) { f64::INFINITY } else { 0.0 };
    let pairs = (0..4).flat_map(|a| (0..a).map(move |b| [a, b]));
    let case = Case {
        vectors: [9.0, 2.0, 7.0, 3.0].map(|spill| vec![spill, 0.0, 0.0]).into(),
        matrices: pairs.map(|ends| (ends, (0..9).map(differ).collect())).collect(),
    };
    let (cost, rules) = case.solve();
    assert_eq!((cost, rules[0]), (5.0, Rule::AtRisk));
}
