//! The comparison table: each strategy's counts, and its ratios to a baseline.

use regcolor_lab::results::{Figures, Results, Row, Status};

use crate::distance::{self, Distance};
use crate::execution;
use crate::grid::{Grid, wrap};
use crate::text::{self, amount, count, printable};
use regcolor_lab::results::{BOUND, FunctionResult};

const HEADER: [&str; 13] = [
    "strategy", "verified", "stores", "loads", "moves", "slots", "saved", "repairs", "static",
    "score", "ratio", "ms", "ratio",
];

/// The comparison for a terminal, in at most 100 columns. Ratios are to the spec `baseline`.
pub fn table(results: &Results, baseline: &str) -> String {
    let mut out = String::new();
    for Section { title, grid, notes } in sections(results, baseline) {
        out += &(wrap(&printable(&title)) + &grid.to_terminal());
        out.extend(notes.iter().map(|note| wrap(&printable(note))));
        out.push('\n');
    }
    out + &wrap(&printable(&legend(results, baseline)))
}

/// The same comparison in Markdown.
pub fn markdown(results: &Results, baseline: &str) -> String {
    let mut out = String::new();
    for Section { title, grid, notes } in sections(results, baseline) {
        out += &format!("### {}\n\n{}\n", text::markdown(&title), grid.to_markdown());
        out.extend(notes.iter().map(|note| text::markdown(note) + "\n\n"));
    }
    out + &text::markdown(&legend(results, baseline)) + "\n"
}

fn legend(results: &Results, baseline: &str) -> String {
    let partial = if results.partial { "PARTIAL: the run was interrupted. " } else { "" };
    if let Some(prediction) = results.prediction {
        return partial.to_owned() + &execution::legend(results, prediction);
    }
    let has_bound = results.rows.iter().any(|row| row.strategy == BOUND);
    let bound = if has_bound { format!(" {}", distance::LEGEND) } else { String::new() };
    format!(
        "{partial}saved: callee-saved registers used. repairs: instructions that did not accept \
         a planned register. score: the added code's price, weighted by frequency. \
         static: the unweighted price, as a ratio. Ratios are relative to {baseline}, over the \
         functions that both verified. Lower is better.{bound}"
    )
}

pub(crate) struct Section {
    pub(crate) title: String,
    pub(crate) grid: Grid,
    pub(crate) notes: Vec<String>,
}

/// A section for each input and register count, and with several inputs, one for their sum.
fn sections(results: &Results, baseline: &str) -> Vec<Section> {
    if results.prediction.is_some() {
        return execution::sections(results);
    }
    let same_group = |a: &Row, b: &Row| (&a.input, a.registers) == (&b.input, b.registers);
    let groups: Vec<&[Row]> = results.rows.chunk_by(same_group).collect();
    let both = |name: &str, groups: &[&[Row]]| {
        [section(name, groups, baseline)].into_iter().chain(distances(name, groups))
    };
    let mut sections: Vec<Section> =
        groups.iter().flat_map(|&group| both(&group[0].input, &[group])).collect();
    let mut caps = Vec::new();
    for cap in groups.iter().map(|group| group[0].registers) {
        let alike: Vec<&[Row]> =
            groups.iter().copied().filter(|group| group[0].registers == cap).collect();
        if alike.len() > 1 && !caps.contains(&cap) {
            caps.push(cap);
            sections.extend(both("total", &alike));
        }
    }
    sections
}

fn section(name: &str, groups: &[&[Row]], baseline: &str) -> Section {
    let sum = |figure: fn(&Row) -> u64| groups.iter().map(|group| figure(&group[0])).sum::<u64>();
    let cap = groups[0][0].registers.map_or(String::new(), |k| format!(", K = {k}"));
    let (functions, instructions) = (sum(|row| row.functions), count(sum(|row| row.instructions)));
    let title = format!(
        "{name}{cap}: {} function{}, {instructions} instructions",
        count(functions),
        if functions == 1 { "" } else { "s" }
    );
    let mut section = Section { title, grid: Grid::new(&HEADER), notes: Vec::new() };
    for first in groups[0] {
        // The sums over all functions, and the two sides over those that both verified.
        let (mut all, mut ours, mut theirs, mut verified) =
            (Figures::default(), Figures::default(), Figures::default(), 0);
        for group in groups {
            let find = |strategy: &str| group.iter().find(|row| row.strategy == strategy);
            let Some(row) = find(&first.strategy) else { continue };
            all += &row.figures;
            verified += row.verified;
            let pairs = row
                .per_function
                .iter()
                .zip(find(baseline).map_or(&[][..], |base| &base.per_function));
            for (own, base) in
                pairs.filter(|(own, base)| own.status.max(base.status) == Status::Verified)
            {
                ours += &own.figures;
                theirs += &base.figures;
            }
        }
        let has_ratio = ours.alloc_ns > 0 || ours.cost.static_cost > 0.0;
        let ratio = |figure: fn(&Figures) -> f64| match (figure(&ours), figure(&theirs)) {
            (own, base) if base > 0.0 => amount(own / base),
            (0.0, _) if has_ratio => amount(1.0),
            _ => "-".into(),
        };
        let cost = all.cost;
        let mut cells = vec![
            first.strategy.clone(),
            if verified == functions { "all".into() } else { format!("{verified}/{functions}") },
        ];
        cells.extend(
            [
                cost.stores,
                cost.loads,
                cost.moves,
                cost.slots,
                cost.callee_saved,
                all.effort.repairs,
            ]
            .map(count),
        );
        cells.extend([ratio(|f| f.cost.static_cost), amount(cost.score), ratio(|f| f.cost.score)]);
        cells.extend([amount(all.alloc_ns as f64 / 1e6), ratio(|f| f.alloc_ns as f64)]);
        // Another program need not have given its times.
        if all.alloc_ns == 0 {
            cells[11..].fill("-".into());
        }
        if verified == 0 {
            cells[2..].fill("-".into());
        }
        if first.strategy == BOUND {
            cells[2..9].fill("-".into());
        } else {
            section.notes.extend(note(first).filter(|_| groups.len() == 1));
        }
        section.grid.push(cells);
        if let fallbacks @ 1.. = all.effort.fallbacks {
            section.notes.push(format!(
                "{}: {fallbacks} function(s) were past the budget, and got the spiller `next-use`",
                first.strategy
            ));
        }
        if let excess @ 1.. = all.effort.excess_pressure {
            section.notes.push(format!(
                "{}: warning: at {} instruction(s) its spiller left more values than registers",
                first.strategy,
                count(excess)
            ));
        }
        if let Some(own) = all.alloc_instructions {
            let ratio = ours
                .alloc_instructions
                .zip(theirs.alloc_instructions)
                .filter(|_| first.strategy != baseline);
            let ratio = ratio.map_or(String::new(), |(own, base)| {
                format!(", {:.3} of {baseline}'s", own as f64 / base as f64)
            });
            section.notes.push(format!(
                "{}: the allocator executed {} instructions{ratio}",
                first.strategy,
                count(own)
            ));
        }
        section.notes.extend(timing_note(&first.strategy, &all));
    }
    section
}

/// Each strategy's distance from the bound, if that was computed.
fn distances(name: &str, groups: &[&[Row]]) -> Option<Section> {
    fn all<'a>(groups: &[&'a [Row]], strategy: &str) -> impl Iterator<Item = &'a FunctionResult> {
        let rows =
            groups.iter().flat_map(|group| *group).filter(move |row| row.strategy == strategy);
        rows.flat_map(|row| &row.per_function)
    }
    groups[0].iter().find(|row| row.strategy == BOUND)?;
    let mut grid = Grid::new(&distance::HEADER);
    for Row { strategy, .. } in groups[0].iter().filter(|row| row.strategy != BOUND) {
        let distance =
            Distance::over(all(groups, strategy).zip(all(groups, BOUND)).map(<[_; 2]>::from));
        let shown = |(column, share): (usize, f64)| match column {
            _ if distance.functions == 0 || !share.is_finite() => "-".into(),
            0 => amount(share),
            _ => format!("{share:+.2}"),
        };
        let shares = distance.shares().into_iter().enumerate().map(shown);
        grid.push(
            [strategy.clone(), count(distance.functions)].into_iter().chain(shares).collect(),
        );
    }
    let notes = distance::causes(all(groups, BOUND));
    Some(Section { title: format!("{name}: distance from the bound"), grid, notes })
}

/// Why a strategy has failed functions, unless only the input is to blame.
fn note(row: &Row) -> Option<String> {
    let mut own = row
        .per_function
        .iter()
        .filter(|function| !matches!(function.status, Status::Verified | Status::BadInput));
    let error = own.next()?.error.as_deref().unwrap_or_default();
    let cause = error
        .split_once(": function ")
        .map_or(error.into(), |split| format!("function {}", split.1));
    Some(match own.count() {
        0 => format!("{}: {cause}", row.strategy),
        more => format!("{}: {cause} (and {more} more)", row.strategy),
    })
}

/// The spread of the repeats and the phases' shares, where they were measured.
fn timing_note(strategy: &str, figures: &Figures) -> Option<String> {
    let spread = figures
        .alloc_ns_range
        .map(|range| range.map(|time| amount(time as f64 / 1e6)).join(" to ") + " ms");
    let mut phases: Vec<(&String, &u64)> = figures.phases_ns.iter().collect();
    phases.sort_by_key(|phase| std::cmp::Reverse(phase.1));
    let total: f64 = phases.iter().map(|phase| *phase.1 as f64).sum();
    let shares = phases
        .iter()
        .map(|(name, time)| format!("{name} {:.0}%", 100.0 * **time as f64 / total.max(1.0)));
    let parts: Vec<String> = spread.into_iter().chain(shares).collect();
    (!parts.is_empty()).then(|| format!("{strategy}: {}", parts.join(", ")))
}
