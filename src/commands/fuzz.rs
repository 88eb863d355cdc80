//! `regcolor fuzz`

use clap::value_parser;
use regcolor_coloring::{PartKind, Registry};
use regcolor_lab::fuzz::{Findings, Fuzz, Reducer};
use regcolor_report::printable;

use super::reduce::reduced_text;
use crate::diagnostics::{Exit, Fatal, Outcome};
use crate::knobs::KnobArgs;
use crate::options::distinct;
use crate::output::Output;
use crate::progress::Progress;

/// How many failing seeds of a strategy are listed.
const SHOWN: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The strategies, each as NAME[:key=value]… [default: all but the peers]
    #[arg(long, short, value_name = "SPEC,…", value_delimiter = ',')]
    strategy: Vec<String>,
    /// How many functions to try. The seed chooses each one's machine, and every knob that is not given
    #[arg(long, short = 'n', default_value_t = 2000, value_parser = value_parser!(u64).range(1..))]
    count: u64,
    /// The seed of the first function; each further one takes the next
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    knobs: KnobArgs,
    /// How many threads to use [default: one on each core]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Write each strategy's first failure, shrunk, to this file in place of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<std::path::PathBuf>,
}

pub(crate) fn run(args: Args, registry: &Registry) -> Outcome {
    let ours = registry
        .names(PartKind::Strategy)
        .into_iter()
        .filter(|name| !regcolor_lab::PEERS.contains(name));
    let given = distinct(args.strategy.iter().map(|spec| spec.trim().to_owned()));
    let specs = if given.is_empty() { ours.map(Into::into).collect() } else { given };
    let end = args.seed.checked_add(args.count).ok_or_else(|| {
        Fatal::Other("the seeds would pass 2⁶⁴; lower `--seed` or `--count`".into())
    })?;
    let mut fuzz = Fuzz::new(specs, args.seed..end);
    fuzz.jobs = args.jobs.unwrap_or(0).into();
    let output = Output::new(
        args.output.as_deref(),
        args.knobs.machine.as_deref().map(std::path::Path::new),
    )?;
    let make = args.knobs.maker(args.seed, true)?;
    let all = fuzz.run(registry, &make, &Progress::start(1))?;

    let (mut summary, mut failures) = (String::new(), String::new());
    for (spec, Findings { verified, unsupported, failed, .. }) in fuzz.strategies.iter().zip(&all) {
        // The summary is a comment, so that all of the output is the text form.
        summary += &format!("# {}: {verified} verified, {} failed", printable(spec), failed.len());
        summary.extend((*unsupported > 0).then(|| format!(", {unsupported} unsupported")));
        summary.extend(
            (!failed.is_empty())
                .then(|| format!(", first on the seeds {:?}", &failed[..failed.len().min(SHOWN)])),
        );
        summary += "\n";
        let mut reducer = Reducer::new(registry, spec, None)?;
        let reduced = failed
            .first()
            .filter(|_| !Progress::was_interrupted())
            .and_then(|&seed| reducer.reduce(&make(seed)?));
        failures.extend(reduced.map(|it| format!("\n{}", reduced_text(spec, "", &it))));
    }
    Output::STDOUT.write(&summary)?;
    if all.iter().any(|findings| !findings.failed.is_empty()) {
        return output.write(&failures).map(|()| Exit::Failure);
    }
    Ok(if Progress::was_interrupted() { Exit::Interrupted } else { Exit::Success })
}
