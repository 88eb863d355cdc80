//! Branch and bound over `microlp`'s linear relaxations. Nearly every first one is integral.
//!
//! The budget is spent by the size of each relaxation, never by the clock. A relaxation's bound is
//! computed from its dual values, so it is true whatever the solver's tolerances.

use good_lp::{
    DualValues, Expression, ProblemVariables, ResolutionError, Solution, SolutionWithDual,
    SolverModel, microlp, variable,
};
use regcolor_core::index::{Id, IdVec};

use super::NoBound;
use super::program::{Point, Program, Variable};

/// How far from a whole number still counts as one.
const INTEGRAL: f64 = 1e-6;
/// A branch that can gain less than this share is not explored.
const GAP: f64 = 1e-6;

/// What is known about the optimum.
#[derive(Debug)]
pub(super) struct Answer {
    /// No solution costs less.
    pub(super) bound: f64,
    /// An optimal solution, or if the search was cut short, that of the first relaxation.
    pub(super) point: Point,
    pub(super) is_optimal: bool,
}

/// The least and the most that each variable may be.
type Limits = IdVec<Variable, [f64; 2]>;

/// What one relaxation takes from the budget. The simplex method makes about a pivot for each
/// row, and a pivot takes time in proportion to the rows.
fn steps(program: &Program) -> f64 {
    (program.rows.len() as f64).powi(2) / 16.0 + 100.0 * program.rows.len() as f64
}

pub(super) fn solve(program: &Program, mut budget: f64) -> Result<Answer, NoBound> {
    let all: Limits = program.columns.iter().map(|column| [0.0, column.most]).collect();
    let mut open = vec![(program.constant, all)];
    let (mut first, mut best, mut closed) = (None, None::<(f64, Point)>, f64::INFINITY);
    while let Some((above, limits)) = open.pop() {
        let is_hopeless = |bound: f64| best.as_ref().is_some_and(|it| bound >= it.0 * (1.0 - GAP));
        if is_hopeless(above) {
            closed = closed.min(above);
            continue;
        }
        budget -= steps(program);
        if budget < 0.0 {
            let bound = open.iter().fold(closed.min(above), |least, it| least.min(it.0));
            let point = first.ok_or(NoBound::PastBudget)?;
            return Ok(Answer { bound, point, is_optimal: false });
        }
        let Some((bound, point)) = relax(program, &limits)? else { continue };
        let bound = bound.max(above);
        first.get_or_insert_with(|| point.clone());
        match most_fractional(program, &point) {
            Some(_) if is_hopeless(bound) => closed = closed.min(bound),
            Some(variable) => {
                let value = point.0[variable];
                let (mut down, mut up) = (limits.clone(), limits);
                (down[variable][1], up[variable][0]) = (value.floor(), value.ceil());
                let nearer_last = if value.fract() < 0.5 { [up, down] } else { [down, up] };
                open.extend(nearer_last.map(|limits| (bound, limits)));
            }
            None => {
                closed = closed.min(bound);
                let point = Point(point.0.iter().map(|value| value.round()).collect());
                let cost = program.objective(&point);
                best = best.filter(|it| it.0 <= cost).or(Some((cost, point)));
            }
        }
    }
    let (cost, point) = best.ok_or(NoBound::Solver("the model has no solution".into()))?;
    Ok(Answer { bound: closed.min(cost), point, is_optimal: true })
}

/// The variable to branch on: a count of registers if possible, and else the one with most at stake.
fn most_fractional(program: &Program, point: &Point) -> Option<Variable> {
    let distance = |variable| (point.0[variable] - f64::round(point.0[variable])).abs();
    let key = |variable| {
        let column = program.columns[variable];
        (column.most > 1.0, distance(variable) * column.cost)
    };
    let fractional = program.columns.ids().filter(|&variable| distance(variable) > INTEGRAL);
    fractional.max_by(|&a, &b| key(a).0.cmp(&key(b).0).then(key(a).1.total_cmp(&key(b).1)))
}

/// The bound and the solution of the linear relaxation within `limits`, if it has one.
fn relax(program: &Program, limits: &Limits) -> Result<Option<(f64, Point)>, NoBound> {
    if program.rows.iter().any(|row| row.terms.is_empty()) {
        return Ok(None);
    }
    let mut variables = ProblemVariables::new();
    let columns: Vec<_> = limits
        .iter()
        .map(|&[least, most]| variables.add(variable().min(least).max(most)))
        .collect();
    let objective: Expression =
        columns.iter().zip(&*program.columns).map(|(&it, column)| column.cost * it).sum();
    let mut problem = variables.minimise(objective).using(microlp);
    let rows: Vec<_> = (program.rows.iter())
        .map(|row| {
            let sum: Expression = row.terms.iter().map(|it| it.1 * columns[it.0.index()]).sum();
            problem.add_constraint(sum.geq(row.least))
        })
        .collect();
    let mut solution = match problem.solve() {
        Ok(solution) => solution,
        Err(ResolutionError::Infeasible) => return Ok(None),
        Err(error) => return Err(NoBound::Solver(error.to_string())),
    };
    let point = Point(columns.iter().map(|&it| solution.value(it)).collect());
    let duals = solution.compute_dual();
    Ok(Some((lagrangian(program, limits, rows.into_iter().map(|row| duals.dual(row))), point)))
}

/// The least cost within `limits` if each row is not enforced but priced. Any prices give a bound.
fn lagrangian(program: &Program, limits: &Limits, prices: impl Iterator<Item = f64>) -> f64 {
    let mut reduced: IdVec<Variable, f64> = program.columns.iter().map(|it| it.cost).collect();
    let mut bound = program.constant;
    for (row, price) in program.rows.iter().zip(prices.map(|price| price.max(0.0))) {
        bound += price * row.least;
        for it in row.terms.iter() {
            reduced[it.0] -= price * it.1;
        }
    }
    let least = |(cost, [low, high]): (&f64, &[f64; 2])| f64::min(cost * low, cost * high);
    bound + reduced.iter().zip(&**limits).map(least).sum::<f64>()
}
