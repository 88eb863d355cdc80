//! The colorers.

mod briggs;
mod chaitin;
mod dsatur;
mod exact;
mod mcs;

pub(crate) use briggs::Briggs;
pub(crate) use mcs::Mcs;

use crate::engine::Simplification;
use crate::{OptionSpec, Registry, Settings, SpecError};

pub(crate) fn register(registry: &mut Registry) {
    let options = [
        OptionSpec::choice(
            "simplify",
            &["any", "smallest"],
            "which removable node goes first, by degree",
        ),
        OptionSpec::choice(
            "degree",
            &["squeeze", "plain"],
            "count a neighbor for the colors that it can take, or always as one",
        ),
    ];
    let rules = |settings: &Settings<'_>| -> Result<Simplification, SpecError> {
        let (order, degree) = (settings.get_text("simplify")?, settings.get_text("degree")?);
        let mut rules = Simplification::default();
        (rules.smallest_first, rules.plain_degrees) = (order == "smallest", degree == "plain");
        Ok(rules)
    };

    registry
        .add_colorer("mcs", "greedy, in the order of a maximum cardinality search", |_| Ok(Mcs));
    let summary = "simplify, and spill whatever blocks it";
    registry
        .add_colorer("chaitin", summary, move |s| Ok(chaitin::Chaitin(rules(s)?)))
        .options(options.clone());
    let summary = "simplify, and spill only what finds no color";
    registry.add_colorer("briggs", summary, move |s| Ok(Briggs(rules(s)?))).options(options);
    registry.add_colorer("dsatur", "greedy, the node with the fewest free colors first", |_| {
        Ok(dsatur::Dsatur)
    });
    registry
        .add_colorer("exact", "branch and bound, which proves its answer or gives bounds", |s| {
            Ok(exact::Exact { budget: s.get_number("budget")? as u64 })
        })
        .option(OptionSpec::budget());
}
