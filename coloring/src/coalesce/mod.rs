//! The coalescers.

mod aggressive;
mod biased;
mod brute_force;
mod conservative;
mod exact;
mod greedy;
mod groups;
mod iterated;
mod optimistic;
mod recolor;

use crate::engine::Coalescer;
use crate::{Entry, OptionKind, OptionSpec, Registry, Settings, SpecError};
use aggressive::Aggressive;
use biased::Biased;
use brute_force::BruteForce;
use conservative::{Conservative, Test};

/// Leaves every copy to chance.
struct Never;

impl Coalescer for Never {
    fn merges(&self) -> bool {
        false
    }
}

/// Adds a coalescer that can also bias the colors of what it leaves.
fn add<'r, C: Coalescer + 'static>(
    registry: &'r mut Registry,
    (name, summary, biases): (&str, &str, bool),
    make: fn(&Settings<'_>) -> Result<C, SpecError>,
) -> &'r mut Entry {
    registry
        .add_coalescer(name, summary, move |settings| {
            Ok(Biased::new(make(settings)?, settings.get_flag("bias")?))
        })
        .option(OptionSpec::flag("bias", biases, "also prefer a partner's color"))
}

pub(crate) fn register(registry: &mut Registry) {
    let heed = [
        OptionSpec::flag("keep-splits", true, "keep the copies that split live ranges"),
        OptionSpec::flag(
            "keep-risky",
            true,
            "keep the copies that the allocator says could cause a spill",
        ),
    ];
    registry.add_coalescer("none", "leave every copy to chance", |_| Ok(Never));
    registry.add_coalescer("biased", "prefer a partner's color", |_| Ok(Biased::new(Never, true)));
    let about = ("aggressive", "merge whatever does not interfere", false);
    add(registry, about, Aggressive::new).options(heed.clone());
    let about = ("briggs", "merge if the result has few significant neighbors", true);
    add(registry, about, |_| Ok(Conservative(Test::Briggs)));
    let about = ("george", "merge if one end brings no new significant neighbor", false);
    add(registry, about, |_| Ok(Conservative(Test::George)));
    let about =
        ("iterated", "take turns at simplifying, merging conservatively and freezing", false);
    add(registry, about, |settings| {
        Ok(iterated::Iterated { is_textbook: settings.get_text("tests")? == "textbook" })
    })
    .option(OptionSpec::choice(
        "tests",
        &["textbook", "both"],
        "use George's test only at precolored nodes, or both tests everywhere",
    ));
    let about = ("optimistic", "merge aggressively, and split again what finds no color", false);
    add(registry, about, |settings| Ok(optimistic::Optimistic::new(Aggressive::new(settings)?)))
        .options(heed);
    let about = ("brute-force", "merge if the graph can still be simplified", false);
    add(registry, about, |settings| {
        Ok(BruteForce { retries: settings.get_number("retries")? as usize })
    })
    .option(OptionSpec::new(
        "retries",
        OptionKind::Number,
        &BruteForce::RETRIES.to_string(),
        "how many other orders of the copies to try; a large graph gets fewer",
    ));
    let about =
        ("greedy", "after coloring, give the ends of each copy a color free to both", false);
    add(registry, about, |_| Ok(greedy::Greedy));
    let about =
        ("recolor", "after coloring, recolor chunks of copies and whatever is in their way", true);
    add(registry, about, |_| Ok(recolor::Recolor));
    let about = ("exact", "the least weight of copies, proved or with a lower bound", true);
    add(registry, about, |settings| {
        Ok(exact::Exact { budget: settings.get_number("budget")? as u64 })
    })
    .option(OptionSpec::budget());
}
