//! Gating allocation time on a noisy computer.
//!
//! Noise only ever adds time, so a function's time is the fastest of its repeats. What is left is
//! the speed of the computer, and a reference strategy that was timed in turns with the others
//! measures that. Two statistics then speak: the total, which large functions decide, and the
//! median of the functions' ratios, which noise hardly moves. A verdict needs both.

use std::collections::{BTreeMap, HashMap};

use super::matching::{MatchedRow, Matching};
use super::quality::{culprits, names, strategy_at_k, subject};
use super::{Change, GateError, Rules};
use crate::hosts::PairedRatio;
use crate::results::Figures;

/// The allocators that no user changes, in order of preference as the reference.
const PEERS: [&str; 3] = [crate::PEERS[0], "llvm-greedy", crate::PEERS[1]];
/// With no reference, a computer may have been slower by this factor through a whole run, as it is
/// when other work shares its core.
const UNSEEN_SLOWDOWN: f64 = 1.5;
/// A row with fewer functions is judged together with the other such rows of its strategy.
const ENOUGH_FUNCTIONS: usize = 20;
/// A shorter total, in nanoseconds, proves nothing by itself.
const LEAST_TOTAL: f64 = 1e6;

/// What the times of a row or a benchmark say.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TimeVerdict {
    /// The row, the strategy or the benchmark.
    pub subject: String,
    /// The total, in nanoseconds. The new one is scaled by the reference.
    pub change: Change,
    /// The median of the functions' ratios, if they were timed one by one.
    pub typical: Option<PairedRatio>,
    /// The reference, and its new time over its old one.
    pub reference: Option<(String, f64)>,
    /// The verdict.
    pub finding: Finding,
    pub(super) culprits: Vec<(String, Change)>,
}

/// Whether a time has risen past its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// It has.
    Regression,
    /// It has not.
    NoRegression,
    /// The times cannot tell, for this reason.
    Inconclusive(&'static str),
}

/// The fastest and the slowest time of one piece of work, on the old side and on the new.
#[derive(Clone, Copy, Default)]
struct Times {
    fastest: [f64; 2],
    slowest: [f64; 2],
    has_one_timing: bool,
}

impl Times {
    fn of(sides: [&Figures; 2]) -> Self {
        let ranges = sides.map(|it| it.alloc_ns_range.unwrap_or([it.alloc_ns; 2]));
        Self {
            fastest: ranges.map(|it| it[0].max(1) as f64),
            slowest: ranges.map(|it| it[1].max(1) as f64),
            has_one_timing: sides.iter().any(|it| it.alloc_ns_range.is_none()),
        }
    }

    fn sum(all: impl Iterator<Item = Self>) -> Self {
        all.fold(Self::default(), |sum, it| Self {
            fastest: [0, 1].map(|side| sum.fastest[side] + it.fastest[side]),
            slowest: [0, 1].map(|side| sum.slowest[side] + it.slowest[side]),
            has_one_timing: sum.has_one_timing || it.has_one_timing,
        })
    }

    fn ratio(self) -> f64 {
        self.fastest[1] / self.fastest[0]
    }

    /// The least and the greatest ratio that any two repeats give.
    fn extremes(self) -> [f64; 2] {
        [self.fastest[1] / self.slowest[0], self.slowest[1] / self.fastest[0]]
    }
}

/// A function, or a whole row if its functions were not timed one by one.
struct Sample {
    name: Option<String>,
    own: Times,
    reference: Option<Times>,
}

/// The strategy that the computer's speed is measured by, if both sides ran one.
pub(super) fn reference<'a>(
    matching: &Matching<'a>,
    rules: &Rules,
) -> Result<Option<&'a str>, GateError> {
    let find = |name: &str| {
        let mut specs = matching.rows.iter().map(|pair| &*pair.new.strategy);
        specs.find(|spec| spec.eq_ignore_ascii_case(name))
    };
    match &rules.reference {
        Some(name) => find(name).map(Some).ok_or_else(|| GateError::NoReference(name.clone())),
        None => Ok(PEERS.into_iter().find_map(find)),
    }
}

/// A verdict for each row but those of the reference.
pub(super) fn judge(
    matching: &Matching<'_>,
    reference: Option<&str>,
    threshold: f64,
    is_one_host: bool,
) -> Vec<TimeVerdict> {
    let rows = matching.rows.iter().filter(|it| it.has_figures() && !it.new.is_bound());
    let is_reference = |pair: &&MatchedRow<'_>| Some(&*pair.new.strategy) == reference;
    let is_alone = rows.clone().all(|it| is_reference(&it));
    let (references, gated): (Vec<_>, Vec<_>) = rows.partition(|it| is_reference(it) && !is_alone);
    let references: HashMap<_, _> =
        references.into_iter().map(|it| ((&it.new.input, it.new.registers), it)).collect();

    let mut groups = Vec::new();
    let mut small: BTreeMap<String, (Vec<String>, Vec<Sample>)> = BTreeMap::new();
    for pair in gated {
        let samples =
            samples(pair, references.get(&(&pair.new.input, pair.new.registers)).copied());
        match samples.first() {
            None => {}
            Some(first) if first.name.is_none() || samples.len() >= ENOUGH_FUNCTIONS => {
                groups.push((subject(pair.new), samples));
            }
            Some(_) => {
                let (rows, all) = small.entry(strategy_at_k(pair.new)).or_default();
                rows.push(subject(pair.new));
                all.extend(samples);
            }
        }
    }
    groups.extend(small.into_iter().map(|(strategy, (rows, samples))| match &rows[..] {
        [row] => (row.clone(), samples),
        _ => (format!("{} small inputs/{strategy}", rows.len()), samples),
    }));
    let judge =
        |(subject, samples)| judge_samples(subject, samples, reference, threshold, is_one_host);
    groups.into_iter().map(judge).collect()
}

fn samples(pair: &MatchedRow<'_>, reference: Option<&MatchedRow<'_>>) -> Vec<Sample> {
    let whole = |it: &MatchedRow<'_>| Times::of([&it.old.figures, &it.new.figures]);
    // `run` keeps the spread only for a whole program, which must then have the same functions.
    if pair.new.figures.execution.is_some() {
        let mut own = whole(pair);
        own.has_one_timing |= pair.old.figures.alloc_ns.min(pair.new.figures.alloc_ns) == 0;
        return vec![Sample { name: None, own, reference: reference.map(whole) }];
    }
    let references: HashMap<usize, Times> = (reference.iter().flat_map(|it| it.verified()))
        .map(|[was, now]| (now.number, Times::of([&was.figures, &now.figures])))
        .collect();
    let sample = |functions @ [was, now]: [&crate::results::FunctionResult; 2]| Sample {
        name: Some(names(functions)),
        own: Times::of([&was.figures, &now.figures]),
        reference: references.get(&now.number).copied(),
    };
    pair.verified().map(sample).collect()
}

fn judge_samples(
    subject: String,
    samples: Vec<Sample>,
    reference: Option<&str>,
    threshold: f64,
    is_one_host: bool,
) -> TimeVerdict {
    let own = Times::sum(samples.iter().map(|it| it.own));
    let references = || samples.iter().filter_map(|it| it.reference);
    let computer = references().next().map(|_| Times::sum(references()));
    let speed = computer.map_or(1.0, Times::ratio);
    let ratios = samples.iter().filter(|it| it.name.is_some());
    let typical = PairedRatio::of(
        ratios.map(|it| it.own.ratio() / it.reference.map_or(speed, Times::ratio)).collect(),
    );
    let [least, most] = computer.map_or([1.0; 2], Times::extremes);
    let extremes = [own.extremes()[0] / most, own.extremes()[1] / least];
    let (total, interval) = (own.ratio() / speed, typical.and_then(|it| it.interval));

    let limit = 1.0 + threshold;
    let is_surely_past = |limit: f64| {
        total > 1.0 + threshold
            && (interval.is_some_and(|[low, _]| low > limit)
                || extremes[0] > limit && own.fastest[1] >= LEAST_TOTAL)
    };
    let finding = if own.has_one_timing {
        Finding::Inconclusive("one timing has no spread; measure with `--repeats 5`")
    } else if computer.is_none() && !is_one_host {
        Finding::Inconclusive("the computers differ; measure `ion` too, as a reference")
    } else if is_surely_past(if computer.is_some() { limit } else { limit * UNSEEN_SLOWDOWN }) {
        Finding::Regression
    } else if total <= limit && interval.unwrap_or(extremes)[1] <= limit {
        Finding::NoRegression
    } else if is_surely_past(limit) {
        Finding::Inconclusive(
            "the computer may have been slower; measure `ion` too, as a reference",
        )
    } else {
        Finding::Inconclusive("the times are too noisy")
    };

    let change =
        |it: Times| Change { metric: "alloc_ns", old: it.fastest[0], new: it.fastest[1] / speed };
    TimeVerdict {
        subject,
        change: change(own),
        typical,
        reference: reference.zip(computer).map(|(name, _)| (name.into(), speed)),
        finding,
        culprits: culprits(samples.into_iter().filter_map(|it| Some((it.name?, change(it.own))))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 30 functions whose fastest times went up by `own(index)`, and the reference's by `speed`.
    fn finding(own: impl Fn(usize) -> f64, speed: Option<f64>, spread: f64) -> Finding {
        let times = |ratio: f64| Times {
            fastest: [1e5, 1e5 * ratio],
            slowest: [1e5 * spread, 1e5 * ratio * spread],
            has_one_timing: false,
        };
        let sample = |index| Sample {
            name: Some(format!("f{index}")),
            own: times(own(index)),
            reference: speed.map(times),
        };
        judge_samples("row".into(), (0..30).map(sample).collect(), Some("ion"), 0.15, true).finding
    }

    #[test]
    fn the_reference_tells_a_slow_computer_from_slow_code() {
        assert_eq!(finding(|_| 2.0, Some(2.0), 3.0), Finding::NoRegression);
        assert_eq!(finding(|_| 1.0, Some(0.5), 3.0), Finding::Regression);
        assert_eq!(finding(|_| 1.3, Some(1.0), 3.0), Finding::Regression);
    }

    #[test]
    fn with_no_reference_only_a_large_rise_is_a_regression() {
        assert_eq!(finding(|_| 1.1, None, 3.0), Finding::NoRegression);
        assert!(
            matches!(finding(|_| 1.5, None, 1.0), Finding::Inconclusive(why) if why.contains("ion"))
        );
        assert_eq!(finding(|_| 2.0, None, 3.0), Finding::Regression);
    }

    #[test]
    fn one_function_that_is_far_slower_is_never_passed() {
        let one = |index| if index == 0 { 30.0 } else { 1.0 };
        assert_eq!(finding(one, Some(1.0), 1.1), Finding::Regression);
        assert_eq!(finding(one, Some(1.0), 3.0), Finding::Inconclusive("the times are too noisy"));
    }
}
