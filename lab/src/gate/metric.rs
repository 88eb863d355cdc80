//! The deterministic figures that can be gated.

use std::str::FromStr;

use crate::results::Figures;

type Read = fn(&Figures) -> f64;

const ALL: [(&str, Read); 18] = [
    ("score", |it| it.cost.score),
    ("spill_score", |it| it.cost.spill_score),
    ("move_score", |it| it.cost.move_score),
    ("save_score", |it| it.cost.save_score),
    ("static_cost", |it| it.cost.static_cost),
    ("stores", |it| it.cost.stores as f64),
    ("loads", |it| it.cost.loads as f64),
    ("moves", |it| it.cost.moves as f64),
    ("remats", |it| it.cost.remats as f64),
    ("slots", |it| it.cost.slots as f64),
    ("callee_saved", |it| it.cost.callee_saved as f64),
    ("repairs", |it| it.effort.repairs as f64),
    ("executed_instructions", |it| it.execution.unwrap_or_default().executed_instructions as f64),
    ("executed_loads", |it| it.execution.unwrap_or_default().executed_loads as f64),
    ("executed_stores", |it| it.execution.unwrap_or_default().executed_stores as f64),
    ("executed_moves", |it| it.execution.unwrap_or_default().executed_moves as f64),
    ("code_size", |it| it.execution.unwrap_or_default().code_size as f64),
    ("colors", |it| it.colors.unwrap_or(0) as f64),
];

/// A figure of a row or a function. Parse one from its key in the results file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metric(usize);

impl Metric {
    /// Its key in the results file.
    pub fn name(self) -> &'static str {
        ALL[self.0].0
    }

    /// Its value in `figures`.
    pub fn of(self, figures: &Figures) -> f64 {
        ALL[self.0].1(figures)
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let index = ALL
            .iter()
            .position(|metric| metric.0.eq_ignore_ascii_case(&name.trim().replace('-', "_")));
        index
            .map(Self)
            .ok_or_else(|| format!("the choices are {}", ALL.map(|metric| metric.0).join(", ")))
    }
}
