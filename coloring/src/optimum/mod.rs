//! Optimal spilling as an integer program, in the manner of Appel and George (2001).
//!
//! The program counts registers and never names them, and its moves are free. So its optimum is a
//! lower bound on the score of every allocation. `docs/optimum.md` states the model.
//!
//! ```
//! use regcolor_coloring::optimum::Solver;
//! use regcolor_core::{cost::Prices, text::parse_one};
//!
//! // Three values are live at once in two registers, so one is stored and loaded.
//! let text = "registers r1 r2 \n a = op() \n b = op() \n c = op() \n op b, c \n op a";
//! let bound = Solver::default().bound(&parse_one(text)?, Prices::DEFAULT)?;
//! assert!((bound.score - 5.0).abs() < 1e-6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block;
mod cbc;
mod demand;
mod equals;
mod model;
mod program;
mod scope;
mod search;
pub(crate) mod spiller;

use regcolor_core::analysis::Context;
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::derive::{is_normal, lower};
use regcolor_core::index::IdVec;
use regcolor_core::ir::Function;

use crate::SpecError;
use model::{Model, Weights};
use program::{Point, Program};
use search::Answer;

/// The share by which a bound is lowered, so that rounding cannot lift it above an optimal score.
const MARGIN: f64 = 1e-11;

/// How the program is solved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solver {
    budget: f64,
    uses_cbc: bool,
}

/// A score that no allocation of a function is below.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bound {
    /// The bound.
    pub score: f64,
    /// How much of it the best solution spends on callee-saved registers. The rest is spill code.
    pub save_score: f64,
    /// Whether it is the program's optimum. If not, the search ran out of budget on its way there.
    pub is_optimum: bool,
}

/// Why a function has no bound.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum NoBound {
    #[error("the model lacks {0}")]
    Lacks(&'static str),
    #[error("the model is past the solver's budget")]
    PastBudget,
    #[error("the solver failed: {0}")]
    Solver(String),
}

impl Default for Solver {
    fn default() -> Self {
        Self { budget: Self::DEFAULT_BUDGET, uses_cbc: false }
    }
}

impl Solver {
    /// The steps that the built-in solver may take on one function, unless it is told otherwise.
    pub const DEFAULT_BUDGET: f64 = 1e8;

    /// The same solver with a budget of `steps`.
    #[must_use]
    pub fn with_budget(self, steps: f64) -> Self {
        Self { budget: steps, ..self }
    }

    /// The same solver, which hands what is past its budget to the program `cbc`.
    pub fn with_cbc(self) -> Result<Self, SpecError> {
        let missing =
            || SpecError::Refused("cannot run `cbc`; install the package coinor-cbc".into());
        cbc::is_installed().then_some(Self { uses_cbc: true, ..self }).ok_or_else(missing)
    }

    /// A lower bound on the score of a [valid](regcolor_core::validate) function.
    pub fn bound(&self, function: &Function, prices: Prices) -> Result<Bound, NoBound> {
        with_model(function, prices, self.size_budget(), |model| {
            let Answer { bound, point, is_optimal } = self.solve(&model.program)?;
            let opened: f64 = model.opened.iter().map(|it| point.value(it.1)).sum();
            let saves = opened + Model::named_saves(model.cx) as f64;
            let score = bound * (1.0 - MARGIN);
            let save_score = (saves * prices.callee_saved * model.weights.call).min(score);
            Ok(Bound { score, save_score, is_optimum: is_optimal })
        })
    }

    /// The budget that limits how large a model is built.
    fn size_budget(&self) -> f64 {
        self.budget.max(Self::DEFAULT_BUDGET)
    }

    fn solve(&self, program: &Program) -> Result<Answer, NoBound> {
        let (core, names) = program.core();
        let mut answer = if core.rows.is_empty() {
            Ok(Answer { bound: core.constant, point: Point::default(), is_optimal: true })
        } else {
            search::solve(&core, self.budget)
        };
        if self.uses_cbc && !answer.as_ref().is_ok_and(|answer| answer.is_optimal) {
            answer = cbc::solve(&core).or_else(|error| answer.or(Err(error)));
        }
        let (answer, mut all) = (answer?, IdVec::filled(0.0, program.columns.len()));
        for (&name, &value) in names.iter().zip(&*answer.point.0) {
            all[name] = value;
        }
        Ok(Answer { point: Point(all), ..answer })
    }
}

/// The program whose optimum is the bound of a [valid](regcolor_core::validate) function, in
/// CPLEX's LP format.
pub fn to_lp(function: &Function, prices: Prices) -> Result<String, NoBound> {
    with_model(function, prices, Solver::DEFAULT_BUDGET, |model| Ok(model.program.core().0.to_lp()))
}

/// Builds the model of the normal form of `function`, under the weights of the function itself.
fn with_model<T>(
    function: &Function,
    prices: Prices,
    budget: f64,
    work: impl FnOnce(&Model<'_>) -> Result<T, NoBound>,
) -> Result<T, NoBound> {
    let cx = Context::new(function);
    scope::lacking(&cx).map_or(Ok(()), |what| Err(NoBound::Lacks(what)))?;
    let own = weights(&cx, prices);
    if is_normal(function) {
        return work(&Model::new(&cx, own, prices, true, budget)?);
    }
    let lowered = lower(&cx).or(Err(NoBound::Lacks("functions with no allocation")))?;
    let normal = lowered.function();
    let block =
        |block| own.blocks[function.block_of(lowered.original_inst(normal.last_inst(block)))];
    let edge = |edge| lowered.original_edge(edge).map_or(own.call, |edge| own.edges[edge]);
    let weights = Weights {
        blocks: normal.blocks().map(block).collect(),
        edges: normal.edges().map(edge).collect(),
        call: own.call,
    };
    work(&Model::new(&Context::new(normal), weights, prices, true, budget)?)
}

fn weights(cx: &Context<'_>, prices: Prices) -> Weights {
    let (function, call) = (cx.function(), CostModel::new(cx, prices).call_weight());
    Weights {
        blocks: function.blocks().map(|block| call * cx.frequency().block(block)).collect(),
        edges: function.edges().map(|edge| call * cx.frequency().edge(edge)).collect(),
        call,
    }
}
