//! A student's live sets, against those of the function.

use std::collections::BTreeSet;

use regcolor_core::analysis::LiveSets;
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Block, Function, Inst, Site, Value};
use regcolor_core::text::Outline;
use regcolor_formats::{Input, InputError, Place, Unit};

use super::Verdict;
use super::names::Names;

/// Which sets an answer has for each statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sides {
    /// The live-in set.
    In,
    /// The live-out set.
    Out,
    /// The live-in set, and then the live-out set.
    Both,
}

impl Sides {
    fn each(self) -> &'static [Self] {
        match self {
            Self::In => &[Self::In],
            Self::Out => &[Self::Out],
            Self::Both => &[Self::In, Self::Out],
        }
    }
}

type Set = BTreeSet<Value>;

/// A statement or a block, by its first and last instruction.
type Stretch = [Inst; 2];

/// One set of the answer.
struct Given {
    place: Place,
    side: Sides,
    set: Set,
}

/// Judges `answer`, which has a line with sets in braces for each statement or for each block.
pub fn judge_live_sets(unit: &Unit, answer: &Input, sides: Sides) -> Result<Verdict, InputError> {
    let function = &unit.function;
    let (columns, typed) = (read(answer, function, sides)?, statements(unit));
    let (rows, others) = (&columns[0], &columns[columns.len() - 1]);
    if rows.len() != others.len() {
        let cause =
            format!("it has {} live-in set(s), but {} live-out set(s)", rows.len(), others.len());
        return Err(Place::file(answer.name()).error(cause));
    }
    let mut blocks: IdVec<Block, Stretch> =
        function.blocks().map(|it| [function.first_inst(it), function.last_inst(it)]).collect();
    // Arguments that the file implies are live on entry.
    for &[first, _] in typed.iter().rev() {
        blocks[function.block_of(first)][0] = first;
    }
    let blocks: Vec<Stretch> = blocks.iter().copied().collect();
    let every: Vec<Stretch> = function.insts().map(|inst| [inst, inst]).collect();
    // A last `return`, or a `live out` line, need not have a row.
    let without_return = &typed[..typed.len().saturating_sub(1)];
    let returns = typed.last().is_some_and(|&[inst, _]| {
        function.is_terminator(inst) && function.edges_out(function.block_of(inst)).len() == 0
    });
    let readings = [(&*typed, "statement"), (&*every, "statement"), (&*blocks, "block")];
    let live_out = LiveSets::new(function).live_out();
    let verdicts = (readings.into_iter().chain(returns.then_some((without_return, "statement"))))
        .filter(|reading| reading.0.len() == rows.len() && !rows.is_empty())
        .map(|(stretches, noun)| Verdict {
            summary: format!("the live sets of {} {noun}(s)", rows.len()),
            mistakes: (stretches.iter().enumerate())
                .flat_map(|(row, &stretch)| columns.iter().map(move |it| (&it[row], stretch)))
                .filter_map(|(given, stretch)| mistake(function, &live_out, given, stretch))
                .collect(),
        });
    verdicts.min_by_key(|verdict| verdict.mistakes.len()).ok_or_else(|| {
        Place::file(answer.name()).error(format_args!(
            "it has {} line(s) with sets such as {{a, b}}, but `{}` has {} statement(s) and {} block(s)",
            rows.len(),
            unit.label(),
            typed.len(),
            blocks.len()
        ))
    })
}

/// The sets on each side, in order. Without a label such as `out =`, a line's last sets count.
fn read(answer: &Input, function: &Function, sides: Sides) -> Result<Vec<Vec<Given>>, InputError> {
    let text = answer.document()?.text().replace("\r\n", "\n");
    let text = text.chars().map(super::narrow).collect::<String>().replace(['∅', 'Ø', 'ø'], "{}");
    let (names, mut order) = (Names::of(function), sides.each().to_vec());
    let mut columns: Vec<Vec<Given>> = sides.each().iter().map(|_| Vec::new()).collect();
    for (line, number) in text.split(['\n', '\r']).zip(1..) {
        let place = Place::line(answer.name(), number);
        let sets = written_sets(line).ok_or_else(|| place.clone().error("a `}` is missing"))?;
        let titles: Vec<Sides> =
            line.split(|c: char| !c.is_alphabetic()).filter_map(side).collect();
        if sets.is_empty() && sides == Sides::Both && titles.len() == 2 && titles[0] != titles[1] {
            order = titles;
        }
        let labelled: Vec<_> =
            sets.iter().filter_map(|&(label, set)| Some((label?, set))).collect();
        let sets = match (sets.len(), sides) {
            (count, _) if count == 0 || !labelled.is_empty() => labelled,
            (1, Sides::Both) => {
                return Err(place.error("it has one set; use `--live-in` or `--live-out`"));
            }
            (2.., Sides::In | Sides::Out) => {
                return Err(place.error("it has several sets; `--live` reads two from a line"));
            }
            (count, _) => order
                .iter()
                .zip(&sets[count - order.len()..])
                .map(|(&side, it)| (side, it.1))
                .collect(),
        };
        for (side, inside) in sets {
            let Some(column) = sides.each().iter().position(|&it| it == side) else { continue };
            let words = inside.split(|c: char| c.is_whitespace() || ",;\"'\\".contains(c));
            let value = |name| {
                names
                    .find(name)
                    .ok_or_else(|| place.clone().error(format!("the function has no `{name}`")))
            };
            let set = words.filter(|word| !word.is_empty()).map(value).collect::<Result<_, _>>()?;
            columns[column].push(Given { place: place.clone(), side, set });
        }
    }
    Ok(columns)
}

/// The inside of each pair of braces outside a comment, with its label. `None` if one is not closed.
fn written_sets(line: &str) -> Option<Vec<(Option<Sides>, &str)>> {
    let (mut rest, mut sets) = (line, Vec::new());
    while let Some((before, after)) = rest.split_once('{')
        && !["#", "//"].iter().any(|mark| before.trim_start().starts_with(mark))
    {
        // As in `out = {a}`, `live-in: {a}` and `in[3] = {a}`.
        let label =
            before.trim_end_matches([' ', '\t', '\\']).strip_suffix(['=', ':']).map(|label| {
                let label = label.trim_end();
                let indexed = label.rsplit_once(['[', '(']).filter(|_| label.ends_with([']', ')']));
                indexed.map_or(label, |it| it.0).trim_end_matches(|c: char| !c.is_alphabetic())
            });
        let (inside, tail) = after.split_once('}')?;
        sets.push((
            label.and_then(|it| side(it.rsplit(|c: char| !c.is_alphabetic()).next()?)),
            inside,
        ));
        rest = tail;
    }
    Some(sets)
}

fn side(word: &str) -> Option<Sides> {
    match word.to_lowercase().trim_start_matches("live") {
        "in" => Some(Sides::In),
        "out" => Some(Sides::Out),
        _ => None,
    }
}

/// The statements that the file has, without the arguments, jumps and returns that it implies.
fn statements(unit: &Unit) -> Vec<Stretch> {
    let (function, outline) = (&unit.function, Outline::new(&unit.function));
    let place = |inst| unit.place(Site::Inst(inst));
    let spells = |inst, word: &str| {
        place(inst).excerpt.is_none_or(|(line, _)| line.to_lowercase().contains(word))
    };
    let is_implied = |inst: Inst| {
        let text = text(function, &outline, inst).to_lowercase();
        let is_at_label = place(inst) == unit.place(Site::Block(function.block_of(inst)));
        match text.ends_with("arguments()") {
            true => !spells(inst, "arguments"),
            false => {
                let verb = text.split(' ').next().unwrap_or_default();
                function.is_terminator(inst) && is_at_label && !spells(inst, verb)
            }
        }
    };
    let insts: Vec<Inst> = function.insts().filter(|&inst| !is_implied(inst)).collect();
    let stretch = |group: &[Inst]| {
        let last = group.iter().rfind(|&&inst| !function.is_terminator(inst));
        [group[0], *last.unwrap_or(&group[0])]
    };
    let is_one = |&a: &Inst, &b: &Inst| place(a).excerpt.is_some() && place(a) == place(b);
    insts.chunk_by(is_one).map(stretch).collect()
}

fn text(function: &Function, outline: &Outline<'_>, inst: Inst) -> String {
    let pieces = outline.inst(function.block_of(inst), inst).into_iter();
    pieces.map(|(text, value)| text + value.map_or("", |it| outline.value(it))).collect()
}

/// Code that cannot be reached has no sets to compare.
fn mistake(
    function: &Function,
    live_out: &IdVec<Inst, Option<Vec<Value>>>,
    Given { place, side, set }: &Given,
    [first, last]: Stretch,
) -> Option<InputError> {
    let (inst, word) = if *side == Sides::In { (first, "before") } else { (last, "after") };
    let mut live: Set = live_out[inst].as_ref()?.iter().copied().collect();
    if *side == Sides::In {
        let operands = function.operands(inst);
        live.retain(|&value| !operands.iter().any(|it| it.is_def() && it.value == value));
        live.extend(operands.iter().filter(|it| it.reads()).map(|it| it.value));
    }
    let name = |value: &Value| function.value_name(*value);
    let missing = live.difference(set).map(|it| format!("`{}` is live, and is missing", name(it)));
    let extra = set.difference(&live).map(|it| format!("`{}` is not live", name(it)));
    let faults: Vec<String> = missing.chain(extra).collect();
    (!faults.is_empty()).then(|| {
        let text = text(function, &Outline::new(function), inst);
        place.clone().error(format_args!("{word} `{text}`: {}", faults.join("; ")))
    })
}
