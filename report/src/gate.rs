//! A gate's verdict: for a terminal, for a step summary, and for a tracker.

use regcolor_lab::gate::{Cause, Change, Regression, Summary, Verdict};
use serde_json::json;

use crate::grid::{Grid, wrap};
use crate::text::{self, amount, printable};

/// How many lines a list has at most, and how many rows the table. A step summary over 1 MiB is
/// refused, and nobody reads that far.
const MAX_ITEMS: usize = 25;
const MAX_ROWS: usize = 200;
const MAX_CHARS: usize = 400;

/// The verdict for a terminal.
pub fn table(verdict: &Verdict) -> String {
    let mut out = headline(verdict) + "\n";
    for (title, items) in lists(verdict) {
        out += &format!("\n{title}:\n");
        out.extend(items.iter().map(|item| wrap(&format!("- {}", printable(item)))));
    }
    out + &grid(verdict).map_or(String::new(), |grid| format!("\n{}", grid.to_terminal()))
}

/// The verdict in Markdown, short enough for a step summary.
pub fn markdown(verdict: &Verdict) -> String {
    let mut out = format!("## regcolor: {}\n", headline(verdict));
    for (title, items) in lists(verdict) {
        out += &format!("\n### {title}\n\n");
        out.extend(items.iter().map(|item| format!("- {}\n", text::markdown(item))));
    }
    out + &grid(verdict).map_or(String::new(), |grid| format!("\n{}", grid.to_markdown()))
}

/// The new figures as github-action-benchmark's `customSmallerIsBetter` reads them.
pub fn tracker_json(verdict: &Verdict) -> String {
    let entries = verdict.readings.iter().map(|reading| {
        let mut entry =
            json!({ "name": reading.name, "unit": reading.unit, "value": reading.value });
        if let Some([low, high]) = reading.range {
            entry["range"] = format!("± {:.0}", (high - low) / 2.0).into();
        }
        entry
    });
    format!("{:#}\n", serde_json::Value::from_iter(entries))
}

fn headline(verdict: &Verdict) -> String {
    match verdict.regressions.len() {
        0 => "no regression".into(),
        1 => "1 regression".into(),
        count => format!("{count} regressions"),
    }
}

fn percent(change: &Change) -> String {
    match change.rise() {
        0.0 => "=".into(),
        f64::INFINITY => "from 0".into(),
        rise => format!("{:+.2}%", 100.0 * rise),
    }
}

fn describe(change: &Change) -> String {
    format!(
        "{} {} to {} ({})",
        change.metric,
        amount(change.old),
        amount(change.new),
        percent(change)
    )
}

fn shorten(text: &str) -> String {
    text.char_indices().nth(MAX_CHARS).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn regression(Regression { subject, function, cause, .. }: &Regression) -> String {
    let cause = match cause {
        Cause::Failure(error) => format!("new failure: {error}"),
        Cause::MissingRow => "the row is missing".into(),
        Cause::Rise(change) => describe(change),
        _ => "lost".into(),
    };
    format!(
        "{subject}{}: {cause}",
        function.as_ref().map_or(String::new(), |name| format!(", {name}"))
    )
}

/// The lists that are not empty, each with its title.
fn lists(verdict: &Verdict) -> Vec<(&'static str, Vec<String>)> {
    let changed = |list: fn(&Summary) -> &[(String, Change)]| {
        let mut all: Vec<_> = verdict
            .summaries
            .iter()
            .flat_map(|row| list(row).iter().map(move |entry| (&row.subject, entry)))
            .collect();
        all.sort_by(|(_, (_, a)), (_, (_, b))| {
            (b.new - b.old).abs().total_cmp(&(a.new - a.old).abs())
        });
        all.into_iter()
            .map(|(subject, (name, change))| format!("{subject}, {name}: {}", describe(change)))
            .collect()
    };
    let named = |list: fn(&Summary) -> &[String]| {
        verdict
            .summaries
            .iter()
            .flat_map(|row| list(row).iter().map(move |name| format!("{}, {name}", row.subject)))
            .collect()
    };
    let lists: [(_, Vec<String>, _); 7] = [
        (
            "Regressions, the worst first",
            verdict.regressions.iter().map(regression).collect(),
            MAX_ITEMS,
        ),
        ("Hurt", changed(|row| &row.hurt), 5),
        ("Helped", changed(|row| &row.helped), 5),
        ("Lost", named(|row| &row.lost), 5),
        ("Gained", named(|row| &row.gained), 5),
        ("Not in the baseline", verdict.added.clone(), MAX_ITEMS),
        ("Failed on both sides, so not compared", verdict.still_failing.clone(), MAX_ITEMS),
    ];
    let cut = |(title, items, most): (_, Vec<String>, usize)| {
        let more = (items.len() > most).then(|| format!("and {} more", items.len() - most));
        (title, items.iter().take(most).map(|item| shorten(item)).chain(more).collect())
    };
    lists.into_iter().filter(|list| !list.1.is_empty()).map(cut).collect()
}

/// A line for each row or benchmark, with its first figure in full and the others' changes.
fn grid(verdict: &Verdict) -> Option<Grid> {
    let totals = &verdict.summaries.first()?.totals;
    let has_functions = totals.first()?.metric != "ns";
    let mut header = vec![if has_functions { "row" } else { "benchmark" }, "old", "new"];
    header.extend(totals.iter().map(|change| change.metric));
    header.extend(["helped", "hurt", "lost", "gained"].into_iter().filter(|_| has_functions));
    let mut grid = Grid::new(&header);
    for row in verdict.summaries.iter().take(MAX_ROWS) {
        let mut cells =
            vec![shorten(&row.subject), amount(row.totals[0].old), amount(row.totals[0].new)];
        cells.extend(row.totals.iter().map(percent));
        let counts = [row.helped.len(), row.hurt.len(), row.lost.len(), row.gained.len()];
        cells.extend(counts.iter().map(usize::to_string).filter(|_| has_functions));
        grid.push(cells);
    }
    if let Some(more @ 1..) = verdict.summaries.len().checked_sub(MAX_ROWS) {
        grid.push(
            [vec![format!("and {more} more")], vec![String::new(); header.len() - 1]].concat(),
        );
    }
    Some(grid)
}
