//! From an allocation back to MIR with physical registers only.

mod edges;
mod header;
mod inst;
mod liveness;

use regcolor_core::allocation::{Action, Allocation, Location, Point, Slot};
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::{Block, Inst, Value};
use regcolor_core::machine::{Reg, RegSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::MirFunction;
use crate::read::{Line, Source};

/// An instruction of the output.
#[derive(Clone, Debug, Default)]
struct Code {
    text: String,
    reads: RegSet,
    writes: RegSet,
    /// Whether it has no effect but on the registers that it writes.
    is_pure: bool,
}

/// A block of the output.
#[derive(Clone, Debug, Default)]
struct Written {
    label: String,
    number: u32,
    successors: Vec<(u32, Option<f64>)>,
    /// The live registers that are no allocator's business, such as the flags.
    other_live_ins: Vec<String>,
    body: Vec<Code>,
    terminators: Vec<Code>,
}

struct Writer<'a, 't> {
    mir: &'a MirFunction<'t>,
    source: &'a Source<'t>,
    allocation: &'a Allocation,
    edits: FxHashMap<Point, Vec<Action>>,
    commuted: FxHashSet<Inst>,
    /// Where the definition of each constant is.
    constants: FxHashMap<Value, (Block, &'a Line)>,
    /// The stack objects to add, each a slot and a size, and the number of the first.
    objects: Vec<(Slot, u32)>,
    numbers: FxHashMap<(Slot, u32), usize>,
    first_object: usize,
    jump_tables: Vec<Vec<u32>>,
}

impl MirFunction<'_> {
    /// The function's document with `allocation` in place, which the checker must have accepted.
    pub fn write(&self, allocation: &Allocation) -> String {
        let (source, function) = (&self.source, self.function());
        let mut edits: FxHashMap<Point, Vec<Action>> = FxHashMap::default();
        for edit in allocation.edits.iter() {
            edits.entry(edit.at).or_default().push(edit.action);
        }
        let lines =
            self.lines.ids().flat_map(|block| self.lines[block].iter().map(move |it| (block, it)));
        let constants = lines.filter_map(|(block, line)| {
            let inst = line.inst.filter(|&inst| function.remat(inst).is_some())?;
            Some((function.operands(inst)[0].value, (block, line)))
        });
        let ids =
            source.header.values("stack", "id").into_iter().filter_map(|id| id.parse::<u32>().ok());
        let mut writer = Writer {
            mir: self,
            source,
            allocation,
            edits,
            commuted: allocation.commuted.iter().copied().collect(),
            constants: constants.collect(),
            objects: Vec::new(),
            numbers: FxHashMap::default(),
            first_object: ids.max().map_or(0, |last| last as usize + 1),
            jump_tables: source
                .header
                .jump_tables()
                .into_iter()
                .map(|table| table.blocks)
                .collect(),
        };
        let blocks: IdVec<Block, Written> = function.blocks().map(|it| writer.block(it)).collect();
        let blocks = writer.lay_out(blocks);
        writer.document(&liveness::body(source, blocks))
    }
}

impl Writer<'_, '_> {
    fn block(&mut self, block: Block) -> Written {
        let (mir, function) = (self.mir, self.mir.function());
        let text = &self.source.blocks[block];
        let others = text.live_ins.iter().filter(|name| self.source.allocatable(name).is_none());
        let successor =
            |edge: &crate::read::Edge| (self.source.blocks[edge.target].number, edge.probability);
        let mut out = Written {
            label: text.label.into(),
            number: text.number,
            successors: mir.flow.edges[block].iter().map(successor).collect(),
            other_live_ins: others.map(|&name| name.into()).collect(),
            ..Written::default()
        };

        // Points are passed in order, and each is emitted once.
        let last = function.last_inst(block);
        let mut points = function
            .block_insts(block)
            .flat_map(|it| [Point::Before(it), Point::After(it)])
            .peekable();
        let mut advance = |writer: &mut Self, to: Point, out: &mut Vec<Code>| {
            while let Some(point) =
                points.next_if(|point| point.order(function) <= to.order(function))
            {
                out.extend(writer.edits_at(point));
            }
        };
        let mut latest = (block == Source::entry()).then(|| function.first_inst(block));
        for line in &mir.lines[block] {
            let is_debug = text.insts[line.index].is_debug();
            if let Some(point) =
                line.inst.map(Point::Before).or(latest.filter(|_| !is_debug).map(Point::After))
            {
                advance(self, point, &mut out.body);
            }
            let code = self.line(block, line, latest);
            let is_late = line.inst == Some(last) || !out.terminators.is_empty();
            if is_late { &mut out.terminators } else { &mut out.body }.extend(code);
            latest = line.inst.or(latest.filter(|_| is_debug));
        }
        advance(self, Point::Before(last), &mut out.body);
        out
    }

    fn edits_at(&mut self, point: Point) -> Vec<Code> {
        let actions = self.edits.remove(&point).unwrap_or_default();
        actions.into_iter().flat_map(|action| self.edit(action)).collect()
    }

    fn edit(&mut self, action: Action) -> Vec<Code> {
        let registers = self.source.registers;
        let code = |reg: Reg| registers.banks[registers.bank(reg)];
        let fill = |template: &str, a: Reg, b: Reg| {
            let name = |reg| format!("renamable ${}", registers.machine.reg_name(reg));
            template.replace("{a}", &name(a)).replace("{b}", &name(b))
        };
        let set = |regs: &[Reg]| regs.iter().copied().collect::<RegSet>();
        let new = |text, reads: &[Reg], writes: &[Reg], is_pure| Code {
            text,
            reads: set(reads),
            writes: set(writes),
            is_pure,
        };
        match action {
            Action::Move { from: Location::Reg(b), to: Location::Reg(a) } => {
                vec![new(fill("{a} = COPY {b}", a, b), &[b], &[a], true)]
            }
            Action::Move { from: Location::Reg(a), to: Location::Slot(slot) } => {
                vec![new(
                    self.with_slot(fill(code(a).store, a, a), slot, code(a).size),
                    &[a],
                    &[],
                    false,
                )]
            }
            Action::Move { from: Location::Slot(slot), to: Location::Reg(a) } => {
                vec![new(
                    self.with_slot(fill(code(a).load, a, a), slot, code(a).size),
                    &[],
                    &[a],
                    true,
                )]
            }
            Action::Swap(a, b) => {
                Vec::from_iter(code(a).swap.map(|it| new(fill(it, a, b), &[a, b], &[a, b], false)))
            }
            Action::XorSwap(a, b) => {
                let xor =
                    |[a, b]: [Reg; 2]| Some(new(fill(code(a).xor?, a, b), &[a, b], &[a], true));
                [[a, b], [b, a], [a, b]].into_iter().filter_map(xor).collect()
            }
            Action::Remat { value, to } => vec![self.remat(value, to)],
            _ => unreachable!("the checker accepts no other edit on these machines"),
        }
    }

    fn with_slot(&mut self, text: String, slot: Slot, size: u32) -> String {
        let number = *self.numbers.entry((slot, size)).or_insert_with(|| {
            self.objects.push((slot, size));
            self.first_object + self.objects.len() - 1
        });
        text.replace("{slot}", &format!("%stack.{number}"))
    }

    /// The register of each operand of `inst`. MIR has none that may be in a slot.
    fn regs(&self, inst: Inst) -> Vec<Reg> {
        let locations = self.allocation.of(self.mir.function(), inst).iter();
        locations.map(|location| location.reg().unwrap_or(Reg::new(0))).collect()
    }
}
