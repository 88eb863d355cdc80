//! A student's interference edges, against those of the function.

use std::borrow::Cow;
use std::collections::BTreeSet;

use regcolor_core::analysis::{Interference, LiveSets};
use regcolor_core::ir::{Function, Value};
use regcolor_core::machine::Reg;
use regcolor_formats::{Input, InputError, Place};

use super::Verdict;
use super::names::Names;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    Variable(Value),
    Register(Reg),
}

impl End {
    fn of(function: &Function, value: Value) -> Self {
        function.pin(value).map_or(Self::Variable(value), Self::Register)
    }

    fn name(self, function: &Function) -> Cow<'_, str> {
        match self {
            Self::Variable(value) => function.value_name(value),
            Self::Register(reg) => function.machine().reg_name(reg).into(),
        }
    }
}

/// Each edge has its lesser end first. Registers always differ, so none joins two of them.
type Edges = BTreeSet<[End; 2]>;

fn edge(a: End, b: End) -> Option<[End; 2]> {
    (a != b && matches!(a.min(b), End::Variable(_))).then_some([a.min(b), a.max(b)])
}

/// Judges the graph in `answer` by the rule of interference that it is nearest to. If it has no edge
/// to a machine register, only the edges between variables count.
pub fn judge_edges(function: &Function, answer: &Input) -> Result<Verdict, InputError> {
    let given = read(function, answer)?;
    let is_to_register = |ends: &[End; 2]| matches!(ends[1], End::Register(_));
    let mut rules = [Interference::Textbook, Interference::Strict].map(|it| edges(function, it));
    let mut scope = "";
    if !given.iter().any(is_to_register) && rules[0].iter().any(is_to_register) {
        rules.iter_mut().for_each(|edges| edges.retain(|ends| !is_to_register(ends)));
        scope = " between variables";
    }
    let [textbook, strict] = rules.each_ref().map(|it| it.symmetric_difference(&given).count());
    let (right, rule) = match rules[0] == rules[1] {
        true => (&rules[0], ""),
        false if textbook <= strict => (&rules[0], ", where a copy's ends do not interfere"),
        false => (&rules[1], ", where a copy's ends may interfere"),
    };
    let mistake = |ends: &[End; 2]| {
        let [a, b] = ends.map(|end| end.name(function));
        let fault = if right.contains(ends) {
            "interfere, and their edge is missing"
        } else {
            "do not interfere"
        };
        Place::file(answer.name()).error(format_args!("`{a}` and `{b}` {fault}"))
    };
    Ok(Verdict {
        summary: format!("{} edge(s){scope}{rule}", right.len()),
        mistakes: right.symmetric_difference(&given).map(mistake).collect(),
    })
}

fn read(function: &Function, answer: &Input) -> Result<Edges, InputError> {
    let (names, machine) = (Names::of(function), function.machine());
    let mut graphs = answer.graphs();
    if graphs.len() > 1 {
        return Err(Place::file(answer.name()).error("it holds several graphs, not one"));
    }
    let graph = graphs.remove(0)?;
    let end = |node| {
        let name: &str = &graph.nodes[node].name;
        let register =
            || machine.regs().find(|&it| machine.reg_name(it).eq_ignore_ascii_case(name));
        (names.find(name).map(|value| End::of(function, value)))
            .or_else(|| register().map(End::Register))
            .ok_or_else(|| graph.place.clone().error(format_args!("the function has no `{name}`")))
    };
    graph.nodes.ids().try_for_each(|node| end(node).map(drop))?;
    let edges = graph.edges.iter().map(|&[a, b]| Ok(edge(end(a)?, end(b)?)));
    edges.filter_map(Result::transpose).collect()
}

fn edges(function: &Function, rule: Interference) -> Edges {
    let (sets, machine, mut edges) = (LiveSets::new(function), function.machine(), Edges::new());
    sets.interferences(rule, |_, a, b| {
        if function.bank(a) == function.bank(b) {
            edges.extend(edge(End::of(function, a), End::of(function, b)));
        }
    });
    sets.closures(|_, value, closed| {
        let registers = closed & function.allocatable() & machine.kind(function.class(value));
        edges.extend(registers.into_iter().map(|reg| [End::Variable(value), End::Register(reg)]));
    });
    edges
}
