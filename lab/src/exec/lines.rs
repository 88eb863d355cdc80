//! The lines that an eviction policy in another program reads, and its answers.

use std::fmt::Write;

use regcolor_coloring::policy::{Decision, Features};
use regcolor_core::allocation::Allocation;
use regcolor_core::analysis::Context;
use regcolor_core::check::check;
use regcolor_core::cost::CostModel;
use serde_json::{Value, json};

/// How much of a wrong answer a message repeats.
const QUOTED: usize = 60;

/// How the features of a live range are written.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// As an object, by name.
    Named,
    /// As a list, which is quicker to write and to read.
    Listed,
}

/// A decision. There are thousands in a second, so it is written with no tree in between.
pub(super) fn decision(decision: &Decision<'_>, form: Form) -> String {
    let &Decision { function, step, default, .. } = decision;
    let function = Value::from(function);
    let mut line = format!(r#"{{"function":{function},"step":{step},"default":{default},"range":"#);
    features(&mut line, decision.range, form);
    line += r#","candidates":"#;
    for (index, candidate) in decision.candidates.iter().enumerate() {
        line.push(if index == 0 { '[' } else { ',' });
        features(&mut line, candidate, form);
    }
    line + "]}"
}

fn features(line: &mut String, features: &Features, form: Form) {
    let [open, close] = if let Form::Named = form { ['{', '}'] } else { ['[', ']'] };
    for (index, (name, value)) in features.named().enumerate() {
        line.push(if index == 0 { open } else { ',' });
        if let Form::Named = form {
            line.extend(["\"", name, "\":"]);
        }
        let _ = match value as u32 {
            whole if whole as f32 == value => write!(line, "{whole}"),
            _ => write!(line, "{value}"),
        };
    }
    line.push(close);
}

/// The score of `allocation`, if there is one and the checker accepts it.
pub(super) fn score(cx: &Context<'_>, allocation: Option<&Allocation>) -> Option<f64> {
    let allocation = allocation.filter(|it| check(cx.function(), it).is_ok())?;
    Some(CostModel::new(cx, *cx.prices()).price(allocation).score)
}

/// The end of a function.
pub(super) fn end(function: &str, score: Option<f64>) -> String {
    json!({ "function": function, "score": score }).to_string()
}

/// The index that `answer` gives.
pub(super) fn index(answer: &str, decision: &Decision<'_>) -> Result<usize, String> {
    let (answer, count) = (answer.trim(), decision.candidates.len());
    answer.parse().ok().filter(|&index| index < count).ok_or_else(|| {
        let start: String = answer.chars().take(QUOTED).collect();
        let (step, last) = (decision.step, count - 1);
        format!("answered {start:?} at step {step}, where an index from 0 to {last} was due")
    })
}
