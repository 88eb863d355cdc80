//! Episodes for learning an eviction policy: each is the allocation of one function.

use std::io::{self, BufRead, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use regcolor_coloring::policy::{Decision, EvictionPolicy, Features};
use regcolor_coloring::{PartKind, Registry, SpecError};
use regcolor_core::analysis::Context;
use regcolor_core::block::AllocError;
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::ir::Function;
use regcolor_formats::Unit;
use serde::Deserialize;
use serde_json::{Value, json};

use super::lines::{self, Form};
use crate::{Contestant, Problem};

const FORMAT: &str = "regcolor-episodes/1";

/// Functions with their scores under the default policy, and a strategy that a client can steer.
pub struct Episodes {
    contestant: Contestant<'static>,
    prices: Prices,
    state: Shared,
    episodes: Vec<Episode>,
}

struct Episode {
    input: String,
    unit: Unit,
    function: Function,
    decisions: usize,
    score: f64,
}

/// What the server and the policy inside its allocator both use.
#[derive(Default)]
struct State {
    /// Who decides, if not the default.
    client: Option<Client>,
    /// How many decisions the default has made in the current function.
    decisions: usize,
    /// Their lines, if they are wanted.
    record: Option<String>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

struct Client {
    input: Box<dyn BufRead + Send>,
    output: Box<dyn Write + Send>,
    /// What came in place of an answer, and so abandoned the episode.
    interruption: Option<io::Result<Option<String>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    start: usize,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_client<T>(&self, work: impl FnOnce(&mut Client) -> T) -> T {
        work(self.lock().client.as_mut().expect("a client is being served"))
    }
}

impl Client {
    /// Writes `line`, and reads the next one that is not blank. `None` at the end of the input.
    fn exchange(&mut self, line: String) -> io::Result<Option<String>> {
        self.output.write_all((line + "\n").as_bytes())?;
        self.output.flush()?;
        let mut bytes = Vec::new();
        while bytes.trim_ascii().is_empty() {
            if self.input.read_until(b'\n', &mut bytes)? == 0 {
                return Ok(None);
            }
        }
        Ok(Some(String::from_utf8_lossy(bytes.trim_ascii()).into_owned()))
    }
}

impl EvictionPolicy for Shared {
    fn choose(&mut self, decision: &Decision<'_>) -> Result<usize, AllocError> {
        let mut state = self.lock();
        let Some(client) = &mut state.client else {
            state.decisions += 1;
            if let Some(record) = &mut state.record {
                record.extend([&lines::decision(decision, Form::Named), "\n"]);
            }
            return Ok(decision.default);
        };
        match client.exchange(lines::decision(decision, Form::Listed)) {
            Ok(Some(answer)) if !answer.starts_with('{') => lines::index(&answer, decision)
                .map_err(|cause| AllocError::GaveUp(format!("the client {cause}"))),
            other => {
                client.interruption = Some(other);
                Err(AllocError::GaveUp("the episode was abandoned".into()))
            }
        }
    }
}

impl Episodes {
    /// No episodes yet, for a strategy that takes an eviction policy. With `records`, the default
    /// policy's decisions are kept for [`Self::into_record`].
    pub fn new(
        registry: &Registry,
        spec: &str,
        prices: Prices,
        records: bool,
    ) -> Result<Self, SpecError> {
        let settings = registry.settings(PartKind::Strategy, spec)?;
        if settings.get_text("eviction") != Ok("default") {
            return Err(SpecError::Refused(format!(
                "`{spec}` leaves no eviction policy open; name a strategy that takes one, such as \
                 `priority`, `chordal-scan` or `linear-scan`, without `eviction=`"
            )));
        }
        let (state, mut registry) = (Shared::default(), registry.clone());
        state.lock().record = records.then(String::new);
        let policy = state.clone();
        registry.add_eviction("default", "the client", move |_| Ok(policy.clone()));
        let contestant = Contestant::owning(registry, spec)?;
        Ok(Self { contestant, prices, state, episodes: Vec::new() })
    }

    /// Adds `function`, which is that of `unit` in some setting, and allocates it with the default.
    pub fn add(&mut self, input: &str, unit: Unit, function: Function) -> Result<(), Problem> {
        let score = run(&mut self.contestant, self.prices, &unit, &function);
        let mut state = self.state.lock();
        if let Some(record) = &mut state.record {
            record.extend([&lines::end(function.name(), score.as_ref().ok().copied()), "\n"]);
        }
        let decisions = std::mem::take(&mut state.decisions);
        self.episodes.push(Episode {
            score: score?,
            input: input.into(),
            unit,
            function,
            decisions,
        });
        Ok(())
    }

    /// The lines that the policy `exec` would have read, had it taken the default every time.
    pub fn into_record(self) -> String {
        self.state.lock().record.take().unwrap_or_default()
    }

    /// Runs the episodes that a client asks for, until its input ends. The client is told of the
    /// `problems`, for which functions are left out.
    pub fn serve(
        mut self,
        problems: &[Problem],
        input: impl BufRead + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> io::Result<()> {
        let (input, output) = (Box::new(input), Box::new(output));
        self.state.lock().client = Some(Client { input, output, interruption: None });
        let mut reply = self.greeting();
        reply["problems"] = problems.iter().map(Problem::to_string).collect();
        loop {
            // After an abandoned episode, the next request has been read already.
            let request = self.state.with_client(|client| match client.interruption.take() {
                Some(request) => request,
                None => client.exchange(reply.to_string()),
            });
            let Some(request) = request? else { return Ok(()) };
            reply = self.episode(&request);
        }
    }

    fn greeting(&self) -> Value {
        let functions =
            self.episodes.iter().map(|Episode { input, function, decisions, score, .. }| {
                let instructions = function.insts().len();
                json!({
                    "input": input,
                    "function": function.name(),
                    "instructions": instructions,
                    "decisions": decisions,
                    "score": score,
                })
            });
        let registers = self.episodes.iter().map(|Episode { function, .. }| {
            let classes = function.machine().classes();
            let sizes =
                classes.map(|it| (function.machine().members(it) & function.allocatable()).len());
            sizes.max().unwrap_or(0)
        });
        json!({
            "format": FORMAT,
            "features": Features::NOTHING.named().map(|it| it.0).collect::<Vec<_>>(),
            "max_candidates": 1 + registers.max().unwrap_or(0),
            "functions": functions.collect::<Vec<_>>(),
        })
    }

    /// Runs the episode that `request` asks for, and returns its last line.
    fn episode(&mut self, request: &str) -> Value {
        let start = serde_json::from_str(request).ok();
        let Some(episode) = start.and_then(|Start { start }| self.episodes.get(start)) else {
            let count = self.episodes.len();
            return json!({ "error": format!(r#"expected {{"start":N}}, with N below {count}"#) });
        };
        let Episode { unit, function, .. } = episode;
        match run(&mut self.contestant, self.prices, unit, function) {
            Ok(score) => {
                json!({ "function": function.name(), "score": score, "gain": episode.score - score })
            }
            Err(problem) => {
                json!({ "function": function.name(), "score": null, "error": problem.to_string() })
            }
        }
    }
}

/// The score of the checked allocation.
fn run(
    contestant: &mut Contestant<'_>,
    prices: Prices,
    unit: &Unit,
    function: &Function,
) -> Result<f64, Problem> {
    let cx = Context::new(function).with_prices(prices);
    let allocation = contestant.run(unit, &cx)?.allocation;
    Ok(CostModel::new(&cx, prices).price(&allocation).score)
}
