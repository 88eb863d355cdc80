//! The row `bound`: for each function, a score that no allocation is below.

use std::time::Instant;

use regcolor_coloring::optimum::{Bound, NoBound, Solver};
use regcolor_core::cost::Prices;
use regcolor_core::ir::{Function, Site};
use regcolor_formats::Unit;

use crate::Problem;
use crate::results::{Figures, Status};
use crate::trial::quietly;

/// The bound of `function`, which is that of `unit` in some setting.
pub(crate) fn figures(
    solver: &Solver,
    unit: &Unit,
    function: &Function,
    prices: Prices,
) -> Result<Figures, Problem> {
    let start = Instant::now();
    let bound = guarded(unit, || solver.bound(function, prices))?;
    let mut figures = Figures { alloc_ns: start.elapsed().as_nanos() as u64, ..Figures::default() };
    (figures.cost.score, figures.cost.save_score) = (bound.score, bound.save_score);
    figures.cost.spill_score = bound.score - bound.save_score;
    Ok(figures)
}

/// Runs `solve`. To have no bound is no failure, but a panic is.
fn guarded(unit: &Unit, solve: impl FnOnce() -> Result<Bound, NoBound>) -> Result<Bound, Problem> {
    let (status, cause) = match quietly(solve) {
        Ok(Ok(bound)) => return Ok(bound),
        Ok(Err(cause)) => (Status::Unsupported, format!("no bound: {cause}")),
        Err(message) => (Status::Crashed, format!("the bound's solver crashed: {message}")),
    };
    Err(Problem::new(status, unit.error(Site::Function, cause)))
}

#[cfg(test)]
mod tests {
    use regalloc2::Algorithm;
    use regcolor_coloring::Registry;
    use regcolor_formats::Input;

    use super::*;
    use crate::Sweep;
    use crate::hosts::{Cache, Run};
    use crate::peers::Peer;
    use crate::results::{BOUND, FunctionResult, Row};

    #[test]
    fn a_panic_in_the_solver_fails_the_function_and_a_missing_bound_does_not() {
        let unit = crate::fuzz::unit(regcolor_core::text::parse_one("a = op()").unwrap());
        let failed = |solve: fn() -> Result<Bound, NoBound>| {
            let problem = guarded(&unit, solve).unwrap_err();
            let function = FunctionResult::blank(1, Some(&unit)).with(Err(&problem));
            (problem.status, Row::new("input", BOUND, None, vec![function]).failed)
        };
        assert_eq!(failed(|| panic!("singular matrix")), (Status::Crashed, 1));
        assert_eq!(failed(|| Err(NoBound::PastBudget)), (Status::Unsupported, 0));
    }

    #[test]
    fn a_strategy_cannot_pass_for_the_bound() {
        let mut registry = Registry::standard();
        registry.add_strategy(BOUND, "", |_| Ok(Peer::new(Algorithm::Ion)));
        let inputs = [Input::from_bytes("f.ir", b"a = op()".as_slice())];
        let run = |spec| Sweep::new([spec]).run(&registry, &inputs, &());
        assert!(run(BOUND).unwrap_err().to_string().contains("the row of lower bounds"));
        assert!(!run("Bound").unwrap().rows[0].is_bound());

        // With no target, any later refusal would be another one.
        let run = Run::of(vec![BOUND.into()], Vec::new());
        let refusal = run.run_in_wasmtime(&registry, &Cache::usual(), &[], &()).unwrap_err();
        assert!(refusal.to_string().contains("the row of lower bounds"));
    }
}
