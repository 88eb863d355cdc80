//! The strategies.

mod advice;
mod affinities;
mod best;
mod chordal;
mod chordal_scan;
mod client;
mod graph;
mod hints;
mod linear_scan;
mod linear_scan_classic;
mod naive;
mod narrator;
mod pbqp;
mod pereira_palsberg;
mod pieces;
mod priority;
mod set_aside;
mod spill_code;
pub mod textbook;
mod variables;

pub use chordal::graph_after_spilling;

use crate::spill::entry::EntryRule;
use crate::{Entry, OptionSpec, PartKind, Registry};
use client::Schedule;
use set_aside::SetAside;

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

/// An experiment's grid spells its specs in the order of the options, and the gate matches rows by
/// spec. So options that a release has had keep their order, and `clean-up` is declared again, last.
pub(crate) fn register(registry: &mut Registry) {
    let summary = "spill by next use, color the chordal graph in MCS order, repair constraints";
    registry
        .add_driven("chordal", summary, chordal::Chordal::new)
        .option(OptionSpec::part(PartKind::Spiller, "next-use"))
        .option(OptionSpec::part(PartKind::Coalescer, "biased"))
        .options(Schedule::options())
        .option(OptionSpec::flag(
            "clean-up",
            true,
            "reuse what a register still holds, and put off loads",
        ))
        .options(OptionSpec::callee_saved());

    let webs = OptionSpec::flag("webs", true, "give one node to the values that a parameter joins");
    let caller_saves = OptionSpec::flag(
        "caller-saves",
        true,
        "store and load a live range around calls, where that costs less than a spill",
    );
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
            .option(webs.clone())
            .option(OptionSpec::choice(
                "split",
                &graph::Splitting::CHOICES,
                "what live ranges are split around",
            ))
            .option(caller_saves.clone())
            .option(OptionSpec::flag("weigh-saves", true, "`off` means `callee-saved=any`"))
            .options(OptionSpec::callee_saved())
            .with_default("clean-up", "on");
    }

    let summary = "intervals with holes and splitting, on SSA";
    registry
        .add_planner("linear-scan", summary, linear_scan::LinearScan::new)
        .option(OptionSpec::flag(
            "follow-edges",
            true,
            "start a block with the registers of its likeliest predecessor",
        ))
        .options(OptionSpec::callee_saved())
        .option(OptionSpec::flag(
            "weigh-stores",
            true,
            "rather spill a value whose store goes in a rarer block",
        ))
        .option(OptionSpec::part(PartKind::Eviction, "default"))
        .with_default("clean-up", "on");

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
        ))
        .option(OptionSpec::part(PartKind::Eviction, "default"))
        .option(OptionSpec::flag(
            "weigh-evictions",
            true,
            "rather evict a value that needs no store, and rather keep a block parameter or its argument",
        ))
        .option(OptionSpec::flag(
            "reuse-inputs",
            true,
            "give a result the register of an input that dies, for shorter code",
        ))
        .options(EntryRule::options())
        .with_default("recolor", "on")
        .with_default("sink-loads", "on")
        .with_default("weigh-size", "on");

    let summary = "a queue of live ranges: assign, evict, split and spill, as LLVM's greedy does";
    registry
        .add_planner("priority", summary, priority::PriorityBased::new)
        .option(OptionSpec::part(PartKind::Eviction, "default"))
        .option(OptionSpec::part(PartKind::Priority, "size"))
        .options(priority::Splits::options())
        .options(OptionSpec::callee_saved());

    let summary = "spilling, coloring and coalescing as one partitioned Boolean quadratic problem";
    registry
        .add_planner("pbqp", summary, pbqp::Pbqp::new)
        .option(webs)
        .option(caller_saves)
        .option(OptionSpec::flag("coalesce", true, "put the prices of copies in the matrices"))
        .options(OptionSpec::callee_saved());

    let summary = "`chordal-scan`, or for each function a second strategy if that adds a tenth fewer instructions";
    let second = OptionSpec::choice("second", &best::SECONDS, "the second strategy");
    registry.add_strategy("best", summary, best::Best::new).option(second);

    // These three are as their papers have them, unless an option says otherwise.
    let classic = |entry: &mut Entry| {
        entry.with_default("clean-up", "off").with_default("remat", "off");
    };
    let summary = "pre-spill, color in MCS order, post-spill and coalesce, once";
    classic(
        registry
            .add_planner("pereira-palsberg", summary, pereira_palsberg::PereiraPalsberg::new)
            .options(parts("mcs", "greedy", "least-used-color"))
            .option(OptionSpec::flag(
                "pre-spill",
                true,
                "first spill until each maximal clique fits",
            ))
            .option(SetAside::option()),
    );
    let summary = "one interval for each variable, with no holes and no splitting";
    classic(
        registry
            .add_planner(
                "linear-scan-classic",
                summary,
                linear_scan_classic::LinearScanClassic::new,
            )
            .option(SetAside::option()),
    );

    let summary = "xDSL's backward walk with a stack of registers, spilling where that is empty";
    classic(registry.add_planner("naive", summary, |_| Ok(naive::Naive)));
}
