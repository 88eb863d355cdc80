//! Judging a student's own answer: live sets, edges, or a map from values or nodes to registers.

mod edges;
pub(crate) mod function;
mod graph;
mod live_sets;
mod names;

pub use edges::judge_edges;
pub use graph::judge_coloring;
pub use live_sets::{Sides, judge_live_sets};

use regcolor_formats::InputError;

/// The judgement of an answer that could be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// What was compared.
    pub summary: String,
    /// Empty if the answer is correct.
    pub mistakes: Vec<InputError>,
}

/// The ASCII form of the full-width punctuation that Chinese and Japanese keyboards type.
fn narrow(letter: char) -> char {
    match letter {
        '、' => ',',
        '！'..='～' => char::from_u32(letter as u32 - '！' as u32 + '!' as u32).unwrap_or(letter),
        _ => letter,
    }
}
