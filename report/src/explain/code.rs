//! The story of a function: its lines in the allocators' order, live ranges, pressure and graph.

use regcolor_core::analysis::{Context, Interference, LiveRange, LiveSets, Position};
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::derive::{is_normal, lower};
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::{Block, Function, Inst, Site, Value};
use regcolor_core::machine::Reg;
use regcolor_core::text::{Outline, Piece, listing};
use regcolor_formats::Unit;
use regcolor_lab::{Contestant, Problem};

use super::recorder::Recorder;
use super::{BlockView, Row, Run, Story, Stretch, ValueView};
use crate::printable;

/// Where the parts of a function are among the rows.
pub(super) struct Layout<'f> {
    pub(super) cx: Context<'f>,
    pub(super) outline: Outline<'f>,
    pub(super) of_inst: IdVec<Inst, usize>,
    /// The row of each instruction, in the order of positions.
    in_order: Vec<usize>,
}

impl Story {
    /// Runs each contestant on `function`, which is that of `unit` in some setting, and checks what
    /// it gives. One that fails is left out of the story, and gives a problem.
    pub fn of_function(
        unit: &Unit,
        function: &Function,
        contestants: &mut [(&str, Contestant<'_>)],
        prices: Prices,
    ) -> Result<(Self, Vec<Problem>), Problem> {
        // Strategies decide in terms of the normal form, which they derive in the same way.
        let lowered = (!is_normal(function)).then(|| lower(&Context::new(function))).transpose();
        let lowered = lowered.map_err(|error| unit.error(Site::Function, error))?;
        let layout = Layout::new(lowered.as_ref().map_or(function, |it| it.function()));
        let (mut story, mut problems) = (layout.story(unit.label()), Vec::new());
        story.facts.extend(
            lowered.is_some().then(|| "shown in SSA form, as the strategies see it".into()),
        );
        for (name, contestant) in contestants {
            let recorder = Recorder::new(&layout);
            let trial = contestant
                .run(unit, &Context::new(function).with_prices(prices).with_sink(&recorder));
            let Ok(allocation) = trial.map(|it| it.allocation).map_err(|it| problems.push(it))
            else {
                continue;
            };
            let cost = CostModel::new(&Context::new(function), prices).price(&allocation);
            let (outcome, listing) = (crate::cost_summary(&cost), listing(function, &allocation));
            story.runs.push(Run {
                name: (*name).into(),
                steps: recorder.finish(),
                outcome,
                listing,
            });
        }
        Ok((story, problems))
    }
}

impl<'f> Layout<'f> {
    fn new(function: &'f Function) -> Self {
        let (cx, mut in_order) = (Context::new(function), Vec::new());
        let mut of_inst = IdVec::filled(0, function.insts().len());
        for (labels, &block) in (1..).zip(cx.order().blocks()) {
            for inst in function.block_insts(block) {
                of_inst[inst] = labels + in_order.len();
                in_order.push(of_inst[inst]);
            }
        }
        Self { cx, outline: Outline::new(function), of_inst, in_order }
    }

    /// The row of the label of `block`, and the one past its last.
    pub(super) fn rows(&self, block: Block) -> [usize; 2] {
        let function = self.cx.function();
        [self.of_inst[function.first_inst(block)] - 1, self.of_inst[function.last_inst(block)] + 1]
    }

    /// A row has four moments. One that ends a range at a block's end stays in that block.
    pub(super) fn stretch(&self, range: LiveRange) -> Stretch {
        let [from, to] = [range.from, range.to].map(moment);
        let height = |moment: usize| {
            self.in_order[(moment / 4).min(self.in_order.len() - 1)] as f64
                + (moment % 4) as f64 / 4.0
        };
        (range.value.index(), height(from), height(to.max(from + 1) - 1) + 0.25)
    }

    fn story(&self, title: String) -> Story {
        let (cx, function, machine) = (&self.cx, self.cx.function(), self.cx.machine());
        let view = |value: Value| {
            let ranges = cx
                .live_ranges()
                .of(value)
                .iter()
                .map(|&it| self.stretch(it))
                .map(|it| [it.1, it.2]);
            ValueView {
                name: printable(self.outline.value(value)),
                bank: function.bank(value).index(),
                ranges: ranges.collect(),
                precolor: None,
            }
        };
        let wholes: Vec<Vec<Reg>> = machine.banks().map(|bank| function.registers(bank)).collect();
        let place = |reg: Reg| {
            wholes
                .iter()
                .find_map(|bank| bank.iter().position(|&it| machine.aliases(it).contains(reg)))
        };
        let mut story = Story {
            title,
            values: function.values().map(view).collect(),
            banks: machine
                .banks()
                .map(|it| (machine.bank_spec(it).name.clone(), Some(wholes[it.index()].len())))
                .collect(),
            registers: machine
                .regs()
                .map(|reg| (machine.reg_name(reg).into(), place(reg).unwrap_or(0)))
                .collect(),
            ..Story::default()
        };
        self.add_code(&mut story);
        self.add_graph(&mut story);
        story.facts.push(format!(
            "{} instruction(s), {} block(s)",
            function.insts().len(),
            function.blocks().len()
        ));
        for (index, (name, k)) in story.banks.iter().enumerate() {
            let most = story
                .rows
                .iter()
                .filter_map(|row| row.pressure.get(index))
                .max()
                .filter(|&&most| most > 0);
            story
                .facts
                .extend(most.map(|most| format!("{name}: MaxLive {most}, K = {}", k.unwrap_or(0))));
        }
        story
    }

    fn add_code(&self, story: &mut Story) {
        let (cx, function, order) = (&self.cx, self.cx.function(), self.cx.order());
        let pieces = |line: Vec<Piece>| {
            line.into_iter().map(|it| (printable(&it.0), it.1.map(Id::index))).collect()
        };
        let mut pressures = self.pressures().into_iter();
        for (rank, &block) in order.blocks().iter().enumerate() {
            story.rows.push(Row {
                pieces: pieces(self.outline.label(block)),
                block: rank,
                pressure: Vec::new(),
            });
            for (inst, pressure) in function.block_insts(block).zip(&mut pressures) {
                story.rows.push(Row {
                    pieces: pieces(self.outline.inst(block, inst)),
                    block: rank,
                    pressure,
                });
            }
            let successors =
                function.edges_out(block).map(|edge| order.rank(function.target(edge))).collect();
            let (name, depth) = (printable(self.outline.block(block)), cx.loops().depth(block));
            story.blocks.push(BlockView { name, rows: self.rows(block), successors, depth });
        }
    }

    /// For each instruction in order and each bank, the most ranges that cover one of its moments.
    fn pressures(&self) -> Vec<Vec<usize>> {
        let (function, banks) = (self.cx.function(), self.cx.machine().banks().len());
        let mut changes = vec![vec![0isize; banks]; 4 * self.in_order.len() + 1];
        for range in self.cx.live_ranges().by_start() {
            let bank = function.bank(range.value).index();
            changes[moment(range.from)][bank] += 1;
            changes[moment(range.to)][bank] -= 1;
        }
        let mut live = vec![0; banks];
        let highest = |moments: &[Vec<isize>]| {
            let mut most = vec![0; banks];
            for (bank, change) in moments.iter().flat_map(|it| it.iter().enumerate()) {
                live[bank] += change;
                most[bank] = most[bank].max(live[bank].unsigned_abs());
            }
            most
        };
        changes.chunks(4).map(highest).collect()
    }

    fn add_graph(&self, story: &mut Story) {
        let (function, ranges, mut edges) = (self.cx.function(), self.cx.live_ranges(), Vec::new());
        LiveSets::new(function).interferences(Interference::Strict, |_, a, b| {
            edges.extend((function.bank(a) == function.bank(b)).then(|| [a, b].map(Id::index)));
        });
        story.connect(edges, |value| !ranges.of(Value::new(value)).is_empty());
        let copies = function
            .insts()
            .filter(|&inst| function.is_copy(inst))
            .map(|inst| function.operands(inst));
        let passes = function.edges().flat_map(|edge| function.bindings(edge));
        story.moves = copies
            .map(|it| (it[0].value, it[1].value))
            .chain(passes)
            .map(|(a, b)| [a.index(), b.index()])
            .collect();
    }
}

fn moment(position: Position) -> usize {
    let moments = [position.gap(), position.early(), position.late()];
    4 * position.instruction() + moments.iter().filter(|&&it| it < position).count()
}
