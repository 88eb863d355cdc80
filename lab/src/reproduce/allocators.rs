//! The claims about whole allocators. Each refinement of ours is switched off.

use std::sync::{Arc, Mutex, PoisonError};

use regcolor_core::cost::Prices;
use regcolor_core::machine::Machine;
use regcolor_formats::Input;

use super::{Bench, Claim, Finding, percent, ratio};
use crate::results::{Figures, Status};
use crate::{Observer, Problem, Sweep, SweepError};

const ITERATED: &str = "graph:coalescer=iterated:clean-up=off:weigh-saves=off:remat=off";
const BRIGGS: &str = "chaitin-briggs:clean-up=off:weigh-saves=off:remat=off";

pub(super) const PEREIRA_PALSBERG: Claim = Claim {
    name: "pereira-palsberg",
    statement: "Their allocator beats iterated coalescing with few registers, and is comparable with many.",
    source: "Pereira and Palsberg 2005",
    published: "No figure could be read: only the abstract was available.",
    differences: "Theirs were Java methods. Ours are the given functions, unconstrained, by our estimated score, \
                  which weighs by frequency, as their allocator does not. \
                  The registers that their allocator sets aside count toward K here; the table also has it with \
                  none, where each reload evicts a value.",
    experiment: pereira_palsberg,
};

pub(super) const LINEAR_SCAN: Claim = Claim {
    name: "linear-scan",
    statement: "Linear scan makes code nearly as good as graph coloring's, in far less time.",
    source: "Poletto and Sarkar 1999",
    published: "Code within 12% of graph coloring on all but two benchmarks; over 600 times faster to allocate \
                with 512 values live at once.",
    differences: "They ran their benchmarks. We estimate run time as the instructions plus the score, on the \
                  inputs' own machines, against iterated coalescing. Our allocation times include liveness and \
                  emitting the code, which both allocators share, and our graph is built in time linear in its edges.",
    experiment: linear_scan,
};

pub(super) const NEXT_USE: Claim = Claim {
    name: "next-use",
    statement: "Spilling by furthest next use needs fewer reloads and stores than linear scan or graph coloring.",
    source: "Braun and Hack 2009",
    published: "Executed reloads fall 54.5% against linear scan and 58.2% against graph coloring; stores fall \
                61.5% and 41.9%. CINT2000, 7 registers.",
    differences: "Their reloads were executed; ours are estimated from branch heuristics, on the given functions, \
                  unconstrained, with 7 registers. All three allocators here share one routine that places stores.",
    experiment: next_use,
};

/// Passes progress on, and keeps the problems.
struct Witness<'a>(&'a dyn Observer, Mutex<Vec<Problem>>);

impl Observer for Witness<'_> {
    fn function(&self) {
        self.0.function();
    }

    fn problems(&self, problems: &[Problem]) {
        self.1.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(problems);
    }
}

impl Bench<'_> {
    /// The instructions and each strategy's figures, over the functions that all of them solved.
    fn totals(
        &self,
        sweep: &Sweep,
        inputs: &[Input],
        finding: &mut Finding,
    ) -> Result<(f64, Vec<Figures>), SweepError> {
        let witness = Witness(self.observer, Mutex::default());
        let results = sweep.run(self.registry, inputs, &witness)?;
        finding.sift::<()>(
            witness.1.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().map(Err),
        );
        let (mut instructions, mut totals) =
            (0.0, vec![Figures::default(); sweep.strategies.len()]);
        for rows in results.rows.chunks(totals.len()) {
            let is_solved = |&index: &usize| {
                rows.iter().all(|row| row.per_function[index].status == Status::Verified)
            };
            for index in (0..rows[0].per_function.len()).filter(is_solved) {
                instructions += rows[0].per_function[index].instructions as f64;
                for (total, row) in totals.iter_mut().zip(rows) {
                    *total += &row.per_function[index].figures;
                }
            }
        }
        Ok((instructions, totals))
    }
}

/// A sweep on `k` registers that nothing constrains.
fn unconstrained(specs: &[&str], k: usize) -> Sweep {
    let mut sweep = Sweep::new(specs.iter().copied());
    (sweep.setting.unconstrained, sweep.setting.machine) =
        (true, Machine::uniform(k).ok().map(Arc::new));
    sweep
}

fn pereira_palsberg(bench: &Bench<'_>) -> Result<Finding, SweepError> {
    let criterion =
        "its score is below iterated coalescing's at K = 6, and at most 1.1 times it at K = 18";
    let mut finding = Finding::new(
        &["allocator", "K", "slots", "static cost", "spills", "moves", "score", "ratio"],
        criterion,
    );
    let names = ["pereira-palsberg", "  with no register set aside", "iterated coalescing"];
    let mut scores = Vec::new();
    for k in [6, 18] {
        let sweep =
            unconstrained(&["pereira-palsberg", "pereira-palsberg:set-aside=never", ITERATED], k);
        let (_, totals) = bench.totals(&sweep, bench.inputs, &mut finding)?;
        for (name, Figures { cost, .. }) in names.into_iter().zip(&totals) {
            let figures = [
                k as f64,
                cost.slots as f64,
                cost.static_cost,
                cost.spill_score,
                cost.move_score,
                cost.score,
            ]
            .map(|it| format!("{it:.0}"));
            finding.table.push(
                [&[name.into()][..], &figures, &[ratio(cost.score, totals[2].cost.score)]].concat(),
            );
        }
        scores.push((totals[0].cost.score, totals[2].cost.score));
    }
    let (few, many) = (scores[0], scores[1]);
    finding.ours = format!(
        "Its score is {} times iterated coalescing's with 6 registers, and {} times with 18.",
        ratio(few.0, few.1),
        ratio(many.0, many.1)
    );
    finding.holds = (few.0 + few.1 > 0.0).then_some(few.0 < few.1 && many.0 <= 1.1 * many.1);
    Ok(finding)
}

fn linear_scan(bench: &Bench<'_>) -> Result<Finding, SweepError> {
    let criterion = "each input's estimated run time is within 12%, and allocation with 512 live is over 600 times faster";
    let mut finding =
        Finding::new(&["input", "score ratio", "run time ratio", "times faster"], criterion);
    let sweep = Sweep::new(["linear-scan-classic", ITERATED]);
    let mut measure = |input: &Input| {
        let (instructions, totals) =
            bench.totals(&sweep, std::slice::from_ref(input), &mut finding)?;
        let [scan, graph] =
            [0, 1].map(|index| (totals[index].cost.score, totals[index].alloc_ns as f64));
        let (run_time, speed) =
            ((instructions + scan.0) / (instructions + graph.0), graph.1 / scan.1);
        let cells = [
            ratio(scan.0, graph.0),
            ratio(instructions + scan.0, instructions + graph.0),
            ratio(graph.1, scan.1),
        ];
        finding.table.push([&[input.name().into()][..], &cells].concat());
        Ok::<_, SweepError>((instructions > 0.0).then_some((run_time, speed)))
    };
    let measured = bench.inputs.iter().map(&mut measure).collect::<Result<Vec<_>, _>>()?;
    let speed = measure(&all_live_at_once(512))?.map_or(0.0, |it| it.1);
    let (count, close) = (
        measured.iter().flatten().count(),
        measured.iter().flatten().filter(|it| it.0 <= 1.12).count(),
    );
    finding.ours = format!(
        "Within 12% on {close} of {count} inputs; {speed:.0} times faster with 512 values live at once."
    );
    finding.holds = (count > 0).then_some(close == count && speed > 600.0);
    Ok(finding)
}

fn all_live_at_once(count: usize) -> Input {
    let lines = |line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let text = lines(|n| format!("v{n} = op()\n")) + &lines(|n| format!("print v{n}\n"));
    Input::from_bytes(&format!("{count} values live at once"), text.into_bytes())
}

fn next_use(bench: &Bench<'_>) -> Result<Finding, SweepError> {
    let header = ["allocator", "reloads", "next use saves", "stores", "next use saves"];
    let mut finding = Finding::new(&header, "it has fewer estimated reloads and stores than both");
    let specs = ["chordal:clean-up=off:remat=off", "linear-scan:clean-up=off:remat=off", BRIGGS];
    // With one price at 1 and the others at 0, the score counts the executions of that edit.
    let mut count = |load, store| {
        let mut sweep = unconstrained(&specs, 7);
        let Prices { load: loads, store: stores, .. } = &mut sweep.prices;
        (*loads, *stores) = (load, store);
        let (_, totals) = bench.totals(&sweep, bench.inputs, &mut finding)?;
        Ok::<Vec<f64>, SweepError>(totals.iter().map(|total| total.cost.spill_score).collect())
    };
    let (loads, stores) = (count(1.0, 0.0)?, count(0.0, 1.0)?);
    let fall = |all: &[f64], index: usize| percent(all[index] - all[0], all[index]);
    for (index, name) in ["next use", "linear scan", "graph coloring"].into_iter().enumerate() {
        let cells = [&loads, &stores].map(|all| {
            [format!("{:.0}", all[index]), if index > 0 { fall(all, index) } else { "-".into() }]
        });
        finding.table.push([&[name.into()][..], &cells[0], &cells[1]].concat());
    }
    finding.ours = format!(
        "Estimated reloads fall {} against linear scan and {} against graph coloring; stores fall {} and {}.",
        fall(&loads, 1),
        fall(&loads, 2),
        fall(&stores, 1),
        fall(&stores, 2)
    );
    let is_least = |all: &[f64]| all[0] < all[1].min(all[2]);
    finding.holds =
        (loads.iter().sum::<f64>() > 0.0).then(|| is_least(&loads) && is_least(&stores));
    Ok(finding)
}
