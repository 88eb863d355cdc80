//! How far each strategy is from the lower bound, and what the distance is made of.

use std::collections::BTreeMap;

use regcolor_core::cost::Cost;
use regcolor_lab::results::{FunctionResult, Status};

pub(crate) const HEADER: [&str; 6] =
    ["strategy", "functions", "over bound", "spills", "moves", "callee-saved"];

pub(crate) const LEGEND: &str = "over bound: the score over the lower bound, on the functions that \
    have one. The three parts after it are shares of the bound, and add up to the excess. A part \
    is negative where a strategy spends less on it than the optimum does.";

/// One strategy's cost and the bound, summed over the functions that have both.
#[derive(Clone, Copy, Default)]
pub(crate) struct Distance {
    pub(crate) functions: u64,
    own: Cost,
    bound: Cost,
}

impl Distance {
    /// Of pairs of a strategy's result and the bound.
    pub(crate) fn over<'a>(pairs: impl Iterator<Item = [&'a FunctionResult; 2]>) -> Self {
        let mut distance = Self::default();
        for [own, bound] in pairs.filter(|pair| pair.iter().all(|it| it.status == Status::Verified))
        {
            distance.functions += 1;
            distance.own += own.figures.cost;
            distance.bound += bound.figures.cost;
        }
        distance
    }

    /// The ratio to the bound, and the excess in spills, moves and callee-saved registers. All are
    /// NaN if only the bound is 0.
    pub(crate) fn shares(&self) -> [f64; 4] {
        let Self { own, bound, .. } = self;
        if bound.score == 0.0 && own.score > 0.0 {
            return [f64::NAN; 4];
        }
        let ratio = if own.score == bound.score { 1.0 } else { own.score / bound.score };
        let share = |excess: f64| if excess.abs() < 1e-9 { 0.0 } else { excess / bound.score };
        let (spills, saves) =
            (own.spill_score - bound.spill_score, own.save_score - bound.save_score);
        [ratio, share(spills), share(own.move_score), share(saves)]
    }
}

/// Each reason for which some of `bounds` are missing, in a sentence.
pub(crate) fn causes<'a>(bounds: impl Iterator<Item = &'a FunctionResult>) -> Vec<String> {
    let mut causes: BTreeMap<&str, Vec<&FunctionResult>> = BTreeMap::new();
    for function in bounds.filter(|function| function.status == Status::Unsupported) {
        let error = function.error.as_deref().unwrap_or_default();
        causes
            .entry(error.rsplit("no bound: ").next().unwrap_or(error))
            .or_default()
            .push(function);
    }
    let sentence = |(cause, functions): (&str, Vec<&FunctionResult>)| {
        let name = functions[0].name.clone().unwrap_or(format!("#{}", functions[0].number));
        match functions.len() - 1 {
            0 => format!("No bound for `{name}`: {cause}."),
            more => format!("No bound for `{name}` and {more} more: {cause}."),
        }
    };
    causes.into_iter().map(sentence).collect()
}
