//! The strategies.

mod affinities;
mod chordal;
mod chordal_scan;
mod client;
mod graph;
mod hints;
mod linear_scan;
mod linear_scan_classic;
mod naive;
mod narrator;
mod pereira_palsberg;
mod pieces;
mod set_aside;
mod spill_code;
mod variables;

pub use chordal::graph_after_spilling;

use crate::driven::{clean_up, remat};
use crate::{OptionSpec, PartKind, Registry};
use client::Schedule;

/// The options of a strategy that colors a graph with these parts by default.
fn parts(
    colorer: &str,
    coalescer: &str,
    heuristic: &str,
) -> impl Iterator<Item = OptionSpec> + use<> {
    let parts = [
        (PartKind::Colorer, colorer),
        (PartKind::Coalescer, coalescer),
        (PartKind::Heuristic, heuristic),
    ];
    parts
        .map(|(kind, default)| OptionSpec::part(kind, default))
        .into_iter()
        .chain(Schedule::options())
}

pub(crate) fn register(registry: &mut Registry) {
    let summary = "spill by next use, color the chordal graph in MCS order, repair constraints";
    registry
        .add_driven("chordal", summary, chordal::Chordal::new)
        .option(OptionSpec::part(PartKind::Spiller, "next-use"))
        .option(OptionSpec::part(PartKind::Coalescer, "biased"))
        .options(Schedule::options())
        .options(OptionSpec::callee_saved())
        .option(clean_up(true));

    for (name, summary, coalescer) in [
        (
            "chaitin-briggs",
            "`graph` with optimistic coloring and conservative coalescing",
            "briggs",
        ),
        ("graph", "build, coalesce, color, spill and repeat, with any parts", "biased"),
    ] {
        registry
            .add_planner(name, summary, graph::Graph::new)
            .options(parts("briggs", coalescer, "cost-over-degree"))
            .option(OptionSpec::flag(
                "webs",
                true,
                "give one node to the values that a parameter joins",
            ))
            .option(OptionSpec::choice(
                "split",
                &graph::Splitting::CHOICES,
                "what live ranges are split around",
            ))
            .option(OptionSpec::flag(
                "caller-saves",
                true,
                "store and load a live range around calls, where that costs less than a spill",
            ))
            .option(OptionSpec::flag("weigh-saves", true, "`off` means `callee-saved=any`"))
            .options(OptionSpec::callee_saved());
    }

    let summary = "intervals with holes and splitting, on SSA";
    registry
        .add_planner("linear-scan", summary, linear_scan::LinearScan::new)
        .option(OptionSpec::flag(
            "follow-edges",
            true,
            "start a block with the registers of its likeliest predecessor",
        ))
        .options(OptionSpec::callee_saved());

    let summary = "spill by next use and color in dominance order, in one walk and with no graph";
    registry
        .add_driven("chordal-scan", summary, chordal_scan::ChordalScan::new)
        .option(OptionSpec::flag(
            "hints",
            true,
            "prefer the register that a later use or a parameter wants",
        ))
        .options(OptionSpec::callee_saved())
        .option(OptionSpec::flag(
            "outlast",
            true,
            "define a value in a callee-saved register if it is needed after a call",
        ));

    // These two are as their papers have them, unless an option says otherwise.
    let classic = [set_aside::SetAside::option(), clean_up(false), remat(false)];
    let summary = "pre-spill, color in MCS order, post-spill and coalesce, once";
    registry
        .add_planner("pereira-palsberg", summary, pereira_palsberg::PereiraPalsberg::new)
        .options(parts("mcs", "greedy", "least-used-color"))
        .option(OptionSpec::flag("pre-spill", true, "first spill until each maximal clique fits"))
        .options(classic.clone());
    let summary = "one interval for each variable, with no holes and no splitting";
    registry
        .add_planner("linear-scan-classic", summary, linear_scan_classic::LinearScanClassic::new)
        .options(classic);

    let summary = "xDSL's backward walk with a stack of registers, spilling where that is empty";
    registry
        .add_planner("naive", summary, |_| Ok(naive::Naive))
        .options([clean_up(false), remat(false)]);
}
