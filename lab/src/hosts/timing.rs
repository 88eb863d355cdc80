//! Timing native runs, and comparing two series of times.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::process::{Finished, execute};
use super::{Build, Job, Outcome};

/// The chance that an interval misses the true median on one side.
const TAIL: f64 = 0.025;

/// Runs `binary` without qemu.
pub(super) fn run_natively(
    job: &Job<'_>,
    build: &dyn Build,
    binary: &Path,
    limit: Duration,
) -> Outcome<Finished> {
    let folder = binary.parent().unwrap_or(job.scratch);
    let report = folder.join("report");
    let line = build.command_line(binary, &job.program.args, &report);
    let mut command = Command::new(&line[0]);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(&mut command, "program");
    execute(command.args(&line[1..]).env_clear(), job, folder, &report, limit)
}

/// How long one program takes over another, from rounds in which both ran.
///
/// Each round gives a ratio, so a slow spell of the computer that hits both runs cancels out. The
/// interval is that of the sign test, which assumes nothing about the shape of the noise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PairedRatio {
    /// The median of the ratios.
    pub median: f64,
    /// An interval that holds the true median with a chance of at least 95%. That takes six rounds.
    pub interval: Option<[f64; 2]>,
}

impl PairedRatio {
    /// The summary of each round's ratio, if there was a round.
    ///
    /// ```
    /// let ratio = regcolor_lab::hosts::PairedRatio::of(vec![0.9, 0.8, 0.95, 0.85, 0.9, 0.7]).unwrap();
    /// assert_eq!(ratio.interval, Some([0.7, 0.95]));
    /// assert!(ratio.is_clear());
    /// ```
    pub fn of(mut ratios: Vec<f64>) -> Option<Self> {
        ratios.sort_by(f64::total_cmp);
        let last = ratios.len().checked_sub(1)?;
        Some(Self {
            median: (ratios[last / 2] * ratios[last.div_ceil(2)]).sqrt(),
            interval: outside(ratios.len()).map(|count| [ratios[count], ratios[last - count]]),
        })
    }

    /// Whether there is an interval, and 1 lies outside it.
    pub fn is_clear(self) -> bool {
        self.interval.is_some_and(|[low, high]| high < 1.0 || low > 1.0)
    }
}

/// How many of the ratios may lie outside the interval at each end: the largest k such that, of
/// `rounds` fair coins, at most k show heads with a chance of no more than [`TAIL`].
fn outside(rounds: usize) -> Option<usize> {
    // Logarithms keep the first terms from rounding to zero when there are many rounds.
    let (mut log_chance, mut tail) = (rounds as f64 * 0.5f64.ln(), 0.0);
    let is_rare = |&heads: &usize| {
        tail += log_chance.exp();
        log_chance += ((rounds - heads) as f64 / (heads + 1) as f64).ln();
        tail <= TAIL
    };
    (0..rounds).take_while(is_rare).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_are_the_critical_values_of_the_sign_test() {
        let found = [1, 5, 6, 8, 9, 12, 21, 100, 10_000].map(outside);
        assert_eq!(
            found,
            [None, None, Some(0), Some(0), Some(1), Some(2), Some(5), Some(39), Some(4901)]
        );
    }

    #[test]
    fn one_wild_round_of_nine_changes_no_verdict() {
        let faster = PairedRatio::of([vec![0.9; 8], vec![5.0]].concat()).unwrap();
        assert_eq!((faster.interval, faster.is_clear()), (Some([0.9, 0.9]), true));
        assert!(!PairedRatio::of([vec![0.9; 7], vec![1.1; 2]].concat()).unwrap().is_clear());
        assert!(!PairedRatio::of(vec![0.5; 5]).unwrap().is_clear());
    }
}
