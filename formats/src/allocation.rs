//! The allocation file: one line of JSON for each function. `docs/formats.md` describes it.

use regcolor_core::allocation::{Action, Allocation, Edit, Location, Point, Slot};
use regcolor_core::index::Id;
use regcolor_core::ir::{Block, Function, Inst};
use regcolor_core::machine::Reg;
use serde::{Deserialize, Serialize};

use crate::input::JsonLines;
use crate::{Input, InputError, Place};

/// The value of the key `format`.
pub const FORMAT: &str = "regcolor-allocation/1";

/// One line of the file, with everything still by name and number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "an allocation: a JSON object on a line of its own")]
#[non_exhaustive]
pub struct AllocationRecord {
    pub(crate) format: String,
    /// The name of the function, if it is given.
    #[serde(default)]
    pub function: Option<String>,
    #[serde(default)]
    pub(crate) slots: u32,
    pub(crate) operands: Vec<Vec<String>>,
    #[serde(default)]
    pub(crate) edits: Vec<EditRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) commuted: Vec<u32>,
    /// The time that the program which made it took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alloc_ns: Option<u64>,
    /// The fastest and the slowest time, if that program made it several times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alloc_ns_range: Option<[u64; 2]>,
    /// How many instructions that program executed for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alloc_instructions: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EditRecord {
    #[serde(flatten)]
    pub(crate) at: At,
    #[serde(flatten)]
    pub(crate) op: Op,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "at", rename_all = "kebab-case")]
pub(crate) enum At {
    Before { inst: u32 },
    After { inst: u32 },
    Edge { block: u32, succ: u32 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
pub(crate) enum Op {
    Move { from: String, to: String },
    Swap { from: String, to: String },
    XorSwap { from: String, to: String },
    Remat { value: String, to: String },
}

/// The number of a line, and its record.
pub type Line = (usize, Result<AllocationRecord, InputError>);

/// Why a record is no allocation of a given function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Mismatch {
    #[error("`operands` has {found} lists, but the function has {expected} instructions")]
    Instructions { found: usize, expected: usize },
    #[error("instruction {inst} has {expected} operand(s), but {found} location(s) are given")]
    Operands { inst: usize, found: usize, expected: usize },
    #[error("{site}: `{name}` is neither a slot nor an allocatable register")]
    Location { site: String, name: String },
    #[error("edit {edit}: {cause}")]
    Edit { edit: usize, cause: String },
}

impl AllocationRecord {
    /// The record of `allocation`, whose edits must be at points of `function`.
    pub fn new(name: &str, function: &Function, allocation: &Allocation) -> Self {
        let names = |inst| {
            allocation.of(function, inst).iter().map(|at| at.name(function.machine())).collect()
        };
        Self {
            format: FORMAT.into(),
            function: Some(name.into()),
            slots: allocation.slots,
            operands: function.insts().map(names).collect(),
            edits: allocation.edits.iter().map(|&edit| EditRecord::new(function, edit)).collect(),
            commuted: allocation.commuted.iter().map(|inst| inst.index() as u32).collect(),
            alloc_ns: None,
            alloc_ns_range: None,
            alloc_instructions: None,
        }
    }

    /// The record as one line, without a line end.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("the record is plain data")
    }

    /// Each record of `input`, with the line that it begins on.
    pub fn read_all(input: &Input) -> Result<Vec<Line>, InputError> {
        let file = input.name();
        let lines =
            JsonLines::new(input, input.text().map_err(|error| Place::file(file).error(error))?);
        let parse = |line, json: String| {
            #[derive(Deserialize)]
            struct Tagged {
                format: String,
            }
            match serde_json::from_str(&json) {
                Ok(Tagged { format }) if format != FORMAT => Err(Place::line(file, line)
                    .error(format_args!("the format is `{format}`, not `{FORMAT}`"))),
                _ => serde_json::from_str(&json)
                    .map_err(|error| Place::json_error(file, line, &error)),
            }
        };
        let read = |(line, json): (usize, std::io::Result<String>)| {
            (
                line,
                json.map_err(|error| Place::line(file, line).error(error))
                    .and_then(|json| parse(line, json)),
            )
        };
        Ok(lines.map(read).collect())
    }

    /// The allocation of `function` that the record describes. It has not been checked.
    pub fn resolve(&self, function: &Function) -> Result<Allocation, Mismatch> {
        let (found, expected) = (self.operands.len(), function.insts().len());
        if found != expected {
            return Err(Mismatch::Instructions { found, expected });
        }
        let mut allocation = Allocation::default();
        allocation.slots = self.slots;
        allocation.commuted = self.commuted.iter().map(|&inst| Inst::new(inst as usize)).collect();
        for (inst, names) in self.operands.iter().enumerate() {
            let (found, expected) = (names.len(), function.operands(Inst::new(inst)).len());
            if found != expected {
                return Err(Mismatch::Operands { inst, found, expected });
            }
            for name in names {
                allocation.operands.push(locate(function, name, || format!("instruction {inst}"))?);
            }
        }
        for (number, edit) in self.edits.iter().enumerate() {
            allocation.edits.push(edit.resolve(function, number)?);
        }
        Ok(allocation)
    }
}

fn locate(
    function: &Function,
    name: &str,
    site: impl Fn() -> String,
) -> Result<Location, Mismatch> {
    let slot = name.split_at_checked(4).filter(|split| split.0.eq_ignore_ascii_case("slot"));
    let slot = slot
        .and_then(|split| split.1.parse::<u32>().ok())
        .map(|slot| Location::Slot(Slot::new(slot as usize)));
    let location = slot.or_else(|| function.machine().find_reg(name).map(Location::Reg));
    location.ok_or_else(|| Mismatch::Location { site: site(), name: name.into() })
}

impl EditRecord {
    fn new(function: &Function, edit: Edit) -> Self {
        let at = match edit.at {
            Point::Before(inst) => At::Before { inst: inst.index() as u32 },
            Point::After(inst) => At::After { inst: inst.index() as u32 },
            Point::Edge(edge) => At::Edge {
                block: function.source(edge).index() as u32,
                succ: function.successor_number(edge) as u32,
            },
        };
        let [from, to] = edit.action.locations().map(|at| at.name(function.machine()));
        let op = match edit.action {
            Action::Swap(..) => Op::Swap { from, to },
            Action::XorSwap(..) => Op::XorSwap { from, to },
            Action::Remat { value, .. } => {
                Op::Remat { value: function.value_name(value).into(), to }
            }
            _ => Op::Move { from, to },
        };
        Self { at, op }
    }

    fn resolve(&self, function: &Function, edit: usize) -> Result<Edit, Mismatch> {
        let wrong = |cause: String| Mismatch::Edit { edit, cause };
        let location = |name: &str| locate(function, name, || format!("edit {edit}"));
        let register = |name: &str| -> Result<Reg, Mismatch> {
            location(name)?.reg().ok_or_else(|| wrong(format!("`{name}` must be a register")))
        };
        let at = match self.at {
            At::Before { inst } => Point::Before(Inst::new(inst as usize)),
            At::After { inst } => Point::After(Inst::new(inst as usize)),
            At::Edge { block, succ } => {
                let source = Some(Block::new(block as usize))
                    .filter(|source| source.index() < function.blocks().len());
                let edge = source.and_then(|source| function.edges_out(source).nth(succ as usize));
                Point::Edge(
                    edge.ok_or_else(|| wrong(format!("block {block} has no successor {succ}")))?,
                )
            }
        };
        let action = match &self.op {
            Op::Move { from, to } => Action::Move { from: location(from)?, to: location(to)? },
            Op::Swap { from, to } => Action::Swap(register(from)?, register(to)?),
            Op::XorSwap { from, to } => Action::XorSwap(register(from)?, register(to)?),
            Op::Remat { value: name, to } => {
                let value = function.values().find(|&value| function.value_name(value) == **name);
                Action::Remat {
                    value: value.ok_or_else(|| wrong(format!("there is no value `{name}`")))?,
                    to: register(to)?,
                }
            }
        };
        Ok(Edit { at, action })
    }
}
