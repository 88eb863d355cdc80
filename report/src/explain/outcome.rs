//! The last steps of a run. They are read from the checked allocation, so they cannot differ from it.
//! What the strategy reported only supplies their reasons.

use std::collections::{BTreeMap, HashMap, HashSet};

use regcolor_core::allocation::{Action, Location, Point};
use regcolor_core::analysis::{Decision, Verb};
use regcolor_core::ir::{Block, Constraint, Function, Inst, Operand, Value};
use regcolor_core::machine::Reg;

use super::listing::{self, Listing, Source};
use super::view::View;
use super::{Phase, Run, Step, joined};

const NO_REASON: &str = "the allocator gives no reason";

/// Why a value is in memory, and the positions that this applies to.
struct Cause {
    spans: Vec<(usize, usize)>,
    reason: String,
}

struct Teller<'a> {
    listing: &'a Listing<'a>,
    function: &'a Function,
    explains: bool,
    /// The strategy's reasons for putting a variable in a register, at a point or on entry to a block.
    reasons: HashMap<(Result<Point, Block>, Value, Reg), String>,
    /// The register that the walk gave a result or a parameter, which recoloring may have changed.
    first_choices: HashMap<(Result<Point, Block>, Value), Reg>,
    evictions: BTreeMap<(Inst, Value), (Reg, Option<String>)>,
    /// By the name of the variable.
    causes: HashMap<String, Vec<Cause>>,
    /// Each variable with each register that the plan's last round gives it.
    planned: HashSet<(String, String)>,
    /// The values that arrive in a slot at each line.
    arrivals: HashMap<usize, Vec<(Value, Location)>>,
    steps: Vec<Step>,
}

pub(super) fn add_steps(
    run: &mut Run,
    listing: &Listing<'_>,
    normal: &View<'_>,
    decisions: Vec<(Decision, Option<String>)>,
) {
    let cx = &listing.typed.cx;
    let mut teller = Teller {
        listing,
        function: cx.function(),
        explains: run.explains,
        reasons: HashMap::new(),
        first_choices: HashMap::new(),
        evictions: BTreeMap::new(),
        causes: causes(run),
        planned: planned(run),
        arrivals: HashMap::new(),
        steps: Vec::new(),
    };
    for (decision, reason) in decisions {
        teller.note(normal, decision, reason);
    }
    teller.explain_evictions();
    for &(pair, from, _) in listing.stays.iter().filter(|stay| stay.0.1.reg().is_none()) {
        teller.arrivals.entry(from / 2).or_default().push(pair);
    }
    for line in cx.order().blocks().iter().flat_map(|&block| listing.lines_of(block)) {
        match listing.sources[line] {
            Source::Label(block) => teller.label(line, block),
            Source::Inst(inst) => teller.inst(line, inst),
            Source::Edit(number) => teller.edit(line, number),
            Source::Edge => {}
        }
    }
    let plain = |verb, reason: &str| Step {
        phase: Phase::Code,
        verb,
        reason: reason.into(),
        ..Step::default()
    };
    run.steps.push(plain(
        "rewrite",
        "each operand now gets its location, and stores, loads and moves are added",
    ));
    run.steps.append(&mut teller.steps);
    run.steps.push(plain("check", &run.outcome));
}

fn planned(run: &Run) -> HashSet<(String, String)> {
    let start = run.steps.iter().rposition(|step| step.verb == Verb::Build.word()).unwrap_or(0);
    let nodes = run.graphs.last().into_iter().flat_map(|it| it.nodes.iter().zip(&it.details));
    let precolored: HashMap<_, _> =
        nodes.filter_map(|(name, it)| Some((name, (&it.values, it.precolor.as_ref()?)))).collect();
    let given = run.steps[start..].iter().filter_map(|step| {
        let merged = step.node.as_ref().filter(|_| step.verb == Verb::Coalesce.word());
        Some((&step.values, step.at.as_ref().or_else(|| Some(precolored.get(merged?)?.1))?))
    });
    let all = given.chain(precolored.values().copied());
    all.flat_map(|(values, at)| values.iter().map(|it| (it.clone(), at.clone()))).collect()
}

/// The spills of the plan and of the graphs.
fn causes(run: &Run) -> HashMap<String, Vec<Cause>> {
    let nodes: Vec<HashMap<_, _>> =
        run.graphs.iter().map(|graph| graph.nodes.iter().zip(&graph.details).collect()).collect();
    let mut causes = HashMap::<_, Vec<_>>::new();
    for step in run.steps.iter().filter(|step| step.verb == Verb::Spill.word()) {
        let node = step.graph.zip(step.node.as_ref()).map(|(graph, node)| nodes[graph][node]);
        for value in &step.values {
            let spans = node.map_or(&step.spans, |node| &node.spans).iter();
            let spans = spans.filter(|it| it.0 == *value).map(|it| (it.1, it.2)).collect();
            causes
                .entry(value.clone())
                .or_default()
                .push(Cause { spans, reason: step.reason.clone() });
        }
    }
    causes
}

impl Teller<'_> {
    fn note(
        &mut self,
        normal: &View<'_>,
        decision: Decision,
        reason: Option<String>,
    ) -> Option<()> {
        let (at, value, reg) = match decision {
            Decision::Enter { block, value, reg } => (Err(normal.block(block)?), value, reg),
            Decision::Define { at, value, reg }
            | Decision::Reload { at, value, reg }
            | Decision::Copy { at, value, to: reg, .. } => (Ok(normal.point(at)?), value, reg),
            Decision::Evict { at, value, reg } => {
                let (Point::Before(inst) | Point::After(inst)) = normal.point(at)? else {
                    return None;
                };
                self.evictions.insert((inst, normal.variable(value)?), (reg, reason));
                return Some(());
            }
            _ => return None,
        };
        if matches!(decision, Decision::Enter { .. } | Decision::Define { .. }) {
            self.first_choices.insert((at, normal.variable(value)?), reg);
        }
        self.reasons.insert((at, normal.variable(value)?, reg), reason?).map(drop)
    }

    /// Keeps the evictions that the allocation has, and gives each its whole reason.
    fn explain_evictions(&mut self) {
        let (listing, function, mut found) = (self.listing, self.function, Vec::new());
        for ((inst, value), (reg, given)) in std::mem::take(&mut self.evictions) {
            let position = 2 * listing.line_of(inst) + 1;
            let is_result =
                function.operands(inst).iter().any(|it| it.is_def() && it.value == value);
            if !is_result && listing.locations(value, position).any(|it| it.reg().is_some()) {
                continue;
            }
            // Recoloring may have changed the register since.
            let stays = listing.stays_of(value).iter().filter(|it| it.1 <= position);
            let held = stays
                .filter_map(|it| Some((it.2, it.0.1.reg()?)))
                .max_by_key(|it| it.0.min(position));
            let (first, reg) = (reg, held.map_or(reg, |it| it.1));
            let name = function.machine().reg_name(reg);
            let clobber = function
                .clobbers(inst)
                .contains(reg)
                .then(|| format!("this instruction clobbers {name}"));
            let own = self.cause(value, position).map(|it| it.reason.clone()).or(given);
            let is_recolored =
                clobber.is_none() && !function.machine().aliases(reg).contains(first);
            let reason = clobber.into_iter().chain(own).reduce(|a, b| format!("{a}; {b}"));
            let first = function.machine().reg_name(first);
            let reason = match reason {
                Some(reason) if is_recolored => format!(
                    "before recoloring it was in {first}, and for that register the reason was: {reason}"
                ),
                None if is_recolored => {
                    format!("before recoloring it was in {first}, which this instruction needed")
                }
                _ => reason.unwrap_or(format!("this instruction needs {name}")),
            };
            self.evictions.insert((inst, value), (reg, Some(reason.clone())));
            found.push((value, Cause { spans: vec![(position, position + 1)], reason }));
        }
        // A cause in the plan comes first, and the eviction only follows from it.
        found.retain(|it| !self.causes.contains_key(&listing.name(it.0)));
        for (value, cause) in found {
            self.causes.entry(listing.name(value)).or_default().push(cause);
        }
    }

    /// The spill of `value` that covers `position`, or else the next one, or else the last.
    fn cause(&self, value: Value, position: usize) -> Option<&Cause> {
        let distance = |&(from, to): &(usize, usize)| match to > position {
            true => (0, from.saturating_sub(position)),
            false => (1, position - to),
        };
        let causes = self.causes.get(&self.listing.name(value))?.iter().rev();
        causes.min_by_key(|cause| cause.spans.iter().map(distance).min().unwrap_or((2, 0)))
    }

    fn why_in_memory(&self, value: Value, line: usize) -> Option<String> {
        let cause = self.cause(value, 2 * line)?;
        Some(match cause.spans[..] {
            [(from, to)] if to - from <= 4 && from / 2 != line => {
                format!(
                    "it is spilled at line {}: {}",
                    self.listing.lines[from / 2].number,
                    cause.reason
                )
            }
            _ => format!("it is spilled: {}", cause.reason),
        })
    }

    fn given(&self, at: Result<Point, Block>, value: Value, location: Location) -> Option<String> {
        let reason = self.reasons.get(&(at, value, location.reg()?))?;
        // The driver calls its input the plan, but passes after the strategy may have changed that.
        let (name, at) = (self.listing.name(value), location.name(self.function.machine()));
        let is_spilled = self.causes.contains_key(&name);
        Some(match reason.starts_with("the plan") {
            false => reason.clone(),
            true if self.planned.contains(&(name, at.clone())) => format!("the plan gives it {at}"),
            true if is_spilled => format!("it is spilled, and {at} is free for it here"),
            true => {
                format!("{at} is free here, and its planned register is taken or would cost more")
            }
        })
    }

    /// Why a result or a parameter is in `location`.
    fn chosen(&self, at: Result<Point, Block>, value: Value, location: Location) -> Option<String> {
        match self.first_choices.get(&(at, value)) {
            Some(&first)
                if !location
                    .reg()
                    .is_some_and(|it| self.function.machine().aliases(it).contains(first)) =>
            {
                Some(format!(
                    "it first got {}, and was recolored so that a move could go",
                    self.function.machine().reg_name(first)
                ))
            }
            _ => self.given(at, value, location),
        }
    }

    /// `usual`, for a strategy that reports its decisions.
    fn or_usual(&self, reason: Option<String>, usual: &str) -> String {
        reason.unwrap_or_else(|| if self.explains { usual } else { NO_REASON }.into())
    }

    fn push(
        &mut self,
        verb: &'static str,
        line: usize,
        values: &[Value],
        at: Location,
        reason: String,
    ) {
        let values: Vec<String> = values.iter().map(|&it| self.listing.name(it)).collect();
        let (at, arrow) =
            (at.name(self.function.machine()), if verb == "evict" { "leaves" } else { "->" });
        self.steps.push(Step {
            phase: Phase::Code,
            verb,
            subject: format!("{} {arrow} {at}", joined(values.iter().map(String::as_str)))
                .trim_start()
                .into(),
            reason,
            node: values.first().cloned(),
            at: (verb != "evict").then_some(at),
            line: Some(line),
            values,
            ..Step::default()
        });
    }

    fn label(&mut self, line: usize, block: Block) {
        let listing = self.listing;
        for &param in self.function.params(block) {
            for location in listing.locations(param, 2 * line) {
                let given = match location {
                    Location::Reg(_) => self.chosen(Err(block), param, location),
                    Location::Slot(_) if self.first_choices.contains_key(&(Err(block), param)) => {
                        Some("it first got a register, but loads nearer to its uses weigh less than those on the edges".into())
                    }
                    Location::Slot(_) => self.why_in_memory(param, line),
                };
                let reason =
                    given.unwrap_or("each edge to this block puts its argument there".into());
                self.push("enter", line, &[param], location, reason);
            }
        }
    }

    fn inst(&mut self, line: usize, inst: Inst) {
        let (function, listing) = (self.function, self.listing);
        let evictions =
            self.evictions.range((inst, Value::default())..).take_while(|it| it.0.0 == inst);
        let evictions: Vec<_> = evictions.map(|(key, it)| (key.1, it.clone())).collect();
        let operands = || function.operands(inst).iter().zip(listing.allocation.of(function, inst));
        let is_result = |value| operands().any(|it| it.0.is_def() && it.0.value == value);
        let (after, before): (Vec<_>, Vec<_>) =
            evictions.into_iter().partition(|it| is_result(it.0));
        self.evict(line, before);
        for (&result, &location) in operands().filter(|it| it.0.is_def()) {
            let reason = self.why_defined(inst, result, location);
            self.push("define", line, &[result.value], location, reason);
        }
        self.evict(line, after);
        for (value, slot) in self.arrivals.remove(&line).unwrap_or_default() {
            if !operands().any(|it| it.0.is_def() && (it.0.value, *it.1) == (value, slot)) {
                self.push(
                    "share",
                    line,
                    &[value],
                    slot,
                    "the other end of this copy is there".into(),
                );
            }
        }
    }

    fn evict(&mut self, line: usize, evictions: Vec<(Value, (Reg, Option<String>))>) {
        for (value, (reg, reason)) in evictions {
            self.push("evict", line, &[value], Location::Reg(reg), reason.unwrap_or_default());
        }
    }

    fn why_defined(&self, inst: Inst, result: Operand, location: Location) -> String {
        let (value, name) = (result.value, location.name(self.function.machine()));
        match (result.constraint, location) {
            _ if self.function.pin(value).is_some() => format!("the program names {name}"),
            (Constraint::Fixed(_), _) => format!("the operand is fixed to {name}"),
            (Constraint::Slot, _) => "the operand must be in memory".into(),
            (_, Location::Slot(_)) => self.or_usual(
                self.why_in_memory(value, self.listing.line_of(inst)),
                "the operand may be in memory, and no register is worth taking for it",
            ),
            _ => self.or_usual(
                self.chosen(Ok(Point::Before(inst)), value, location),
                match result.tie() {
                    Some(_) => "the operand is tied to an input in this register",
                    None => "the strategy chose this register",
                },
            ),
        }
    }

    fn edit(&mut self, line: usize, number: usize) {
        let (edit, values) = (self.listing.allocation.edits[number], &self.listing.carried[number]);
        let [_, to] = edit.action.locations();
        if let Some(next) = self.passes_on(number) {
            let reason = format!(
                "it only passes through here, on its way to {}",
                next.name(self.function.machine())
            );
            return self.push(listing::verb(edit.action), line, values, to, reason);
        }
        let given = || values.iter().find_map(|&value| self.given(Ok(edit.at), value, to));
        let (demand, verb) = (self.demand(edit.at, values, to), listing::verb(edit.action));
        let reason = match (edit.action, to) {
            _ if values.is_empty() => "no later instruction reads what this writes".into(),
            (_, Location::Slot(_)) => self.or_usual(
                values.iter().find_map(|&value| self.why_in_memory(value, line)).or(demand),
                "a later block or operand expects it in memory",
            ),
            (Action::Move { from: Location::Slot(_), .. } | Action::Remat { .. }, _) => {
                let way = if verb == "load" {
                    "it is in memory"
                } else {
                    "it is cheaper to compute again than to load"
                };
                format!(
                    "{way}; {}",
                    demand.or_else(given).unwrap_or("a use needs it in a register".into())
                )
            }
            _ => self.or_usual(
                demand.or_else(given),
                "it is needed in another register, or its register is needed",
            ),
        };
        self.push(verb, line, values, to, reason);
    }

    /// Where a later edit at the same point takes the value of this one, if it does not also stay.
    fn passes_on(&self, number: usize) -> Option<Location> {
        let (function, listing) = (self.function, self.listing);
        let (edit, values) = (listing.allocation.edits[number], &listing.carried[number]);
        let Action::Move { to, .. } = edit.action else { return None };
        let (line, params) = match edit.at {
            Point::Edge(edge) => (
                listing.lines_of(function.target(edge)).start,
                function.params(function.target(edge)),
            ),
            Point::Before(inst) => (listing.line_of(inst), &[][..]),
            Point::After(_) => return None,
        };
        let mut later =
            listing.allocation.edits[number + 1..].iter().take_while(|it| it.at == edit.at);
        let reader = later.find(|it| it.action.locations().contains(&to))?;
        let is_there = |&value: &Value| listing.locations(value, 2 * line).any(|it| it == to);
        let is_bound = |&&param: &&Value| matches!(edit.at, Point::Edge(edge) if function.bindings(edge).any(|it| it.0 == param && values.contains(&it.1)));
        let stays = values.iter().chain(params.iter().filter(is_bound)).any(is_there);
        match reader.action {
            Action::Move { from, to: next } if from == to && !stays && !values.is_empty() => {
                Some(next)
            }
            _ => None,
        }
    }

    /// What the program itself demands at `point` of one of `values`.
    fn demand(&self, point: Point, values: &[Value], to: Location) -> Option<String> {
        let (function, name) = (self.function, to.name(self.function.machine()));
        match point {
            Point::Edge(edge) => {
                let block = self.listing.typed.outline.block(function.target(edge));
                Some(format!("{block} expects it in {name}"))
            }
            Point::Before(inst) => {
                let wanted = to.reg().map_or(Constraint::Slot, Constraint::Fixed);
                let asks = |it: &Operand| values.contains(&it.value) && it.constraint == wanted;
                function
                    .operands(inst)
                    .iter()
                    .any(asks)
                    .then(|| format!("the operand must be in {name}"))
            }
            Point::After(_) => None,
        }
    }
}
