//! The live ranges that compete for colors, and their spill costs.

use regcolor_core::analysis::{Context, LiveRange};
use regcolor_core::graph::NodeData;
use regcolor_core::id;
use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::{Block, Constraint, Function, Inst, Operand, Value};
use regcolor_core::machine::RegSet;
use regcolor_core::matrix::Matrix;

use super::split::{self, Splitting};
use crate::strategy::variables;

/// The length, in instructions, at which a live range counts as twice as costly to spill.
const SHORT: f64 = 40.0;
/// Saves around calls must cost less than this share of a spill, which the clean-up makes cheaper.
const MOST_SAVES: f64 = 0.5;

id!(
    /// A live range: what gets one color, or is spilled as a whole.
    pub(in crate::strategy) Candidate(u32)
);

/// A range over which a candidate holds a value.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub(super) range: LiveRange,
    pub(super) candidate: Candidate,
    /// Whether the candidate's register is written at the start. If not, it arrives along an edge.
    pub(super) is_definition: bool,
}

/// A move from one candidate to another that no instruction makes: for a parameter, or a split.
pub(super) struct Link {
    pub(super) ends: [Candidate; 2],
    pub(super) block: Block,
    pub(super) weight: f64,
    pub(super) is_split: bool,
    /// Whether a spill of the source would need a load here, and one of the target a store.
    pub(super) is_charged: [bool; 2],
}

/// How live ranges are found and priced.
#[derive(Clone, Copy, Default)]
pub(in crate::strategy) struct Rules {
    /// Whether the values that a parameter joins form one live range, as their variable would.
    pub(in crate::strategy) webs: bool,
    pub(in crate::strategy) splitting: Splitting,
    /// If live ranges may be saved around calls: the least cost for which one would rather be the
    /// first in a callee-saved register.
    pub(in crate::strategy) caller_saves: Option<f64>,
}

/// How a live range gets across calls (Chow and Hennessy, 1990).
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Calls {
    /// In a register that they preserve, or not at all.
    #[default]
    Preserved,
    /// The same for now. If it gets no such register it is saved around them, and keeps this cost.
    Savable(f64),
    /// In any register, which is stored before a call that destroys it and loaded afterwards.
    Saved,
}

#[derive(Default)]
pub(in crate::strategy) struct Candidates {
    /// What each candidate asks of a color. `None` once it is spilled.
    pub(super) data: IdVec<Candidate, Option<NodeData>>,
    /// In order of their starts, and at one position those that are no definition first.
    pub(super) stretches: Vec<Stretch>,
    /// The candidate of each of the function's operands.
    pub(super) of_operand: Vec<Candidate>,
    pub(super) links: Vec<Link>,
    pub(super) calls: IdVec<Candidate, Calls>,
    /// Whether some operand accepts none of the colors that its live range may have.
    pub(super) has_class_conflicts: bool,
    pub(super) has_spills: bool,
}

impl Candidates {
    /// Chaitin's first phase: finds the live ranges.
    pub(in crate::strategy) fn renumber(
        &mut self,
        cx: &Context<'_>,
        matrix: &Matrix<'_>,
        rules: Rules,
    ) {
        let roots = if rules.webs { variables::webs(cx) } else { cx.function().values().collect() };
        self.data.clear();
        self.stretches.clear();
        self.links.clear();
        (self.has_class_conflicts, self.has_spills) = (false, false);
        match rules.splitting.is_any() {
            true => split::cut(self, cx, &roots, rules.splitting),
            false => self.take_whole(cx, &roots),
        }
        self.add_costs(cx, matrix);
        self.weigh_extents(cx, matrix, rules.caller_saves);
    }

    /// Adjusts each live range for its length and for the calls that it crosses.
    fn weigh_extents(&mut self, cx: &Context<'_>, matrix: &Matrix<'_>, caller_saves: Option<f64>) {
        let mut extents = IdVec::filled((0, 0.0), self.data.len());
        for &Stretch { range, candidate, .. } in &self.stretches {
            let (length, saves) = &mut extents[candidate];
            *length += range.to.instruction() - range.from.instruction();
            *saves += matrix.caller_save_weight(range);
        }
        self.calls.reset(Calls::Preserved, self.data.len());
        for candidate in self.data.ids() {
            let (Some(data), (length, saves)) = (&mut self.data[candidate], extents[candidate])
            else {
                continue;
            };
            if saves == 0.0 {
                // To spill a short range frees little, for its operands still need registers.
                data.cost *= 1.0 + SHORT / length.max(1) as f64;
            } else if let Some(threshold) = caller_saves.filter(|_| saves < MOST_SAVES * data.cost)
            {
                self.calls[candidate] = Calls::Savable(data.cost - saves);
                if saves < threshold || (data.allowed - cx.caller_saved()).is_empty() {
                    self.demote(candidate);
                }
            }
        }
    }

    /// Takes the color from `candidate` for good, or lets it try again with saves around calls.
    pub(super) fn demote(&mut self, candidate: Candidate) {
        match (self.calls[candidate], &mut self.data[candidate]) {
            (Calls::Savable(cost), Some(data)) => {
                (self.calls[candidate], data.cost) = (Calls::Saved, cost)
            }
            (_, data) => (*data, self.has_spills) = (None, true),
        }
    }

    fn take_whole(&mut self, cx: &Context<'_>, roots: &IdVec<Value, Value>) {
        let (function, ranges) = (cx.function(), cx.live_ranges());
        let candidate = |value| Candidate::new(roots[value].index());
        let is_root = |value| roots[value] == value && !ranges.of(value).is_empty();
        self.data =
            function.values().map(|value| is_root(value).then(|| blank(cx, value))).collect();
        self.stretches.extend(ranges.by_start().iter().map(|&range| Stretch {
            range,
            candidate: candidate(range.value),
            is_definition: ranges.of(range.value)[0].from == range.from,
        }));
        self.of_operand = function.all_operands().iter().map(|op| candidate(op.value)).collect();
        let apart = variables::passes(cx).filter(|pass| roots[pass.0] != roots[pass.1]);
        self.links.extend(apart.map(|(param, arg, edge)| Link {
            ends: [arg, param].map(candidate),
            block: function.source(edge),
            weight: cx.frequency().edge(edge),
            is_split: false,
            is_charged: [true; 2],
        }));
    }

    /// A live range costs a store for each definition and a load for each use, by frequency. A
    /// constant costs only its recomputations.
    fn add_costs(&mut self, cx: &Context<'_>, matrix: &Matrix<'_>) {
        let (function, prices) = (cx.function(), cx.prices());
        for block in function.blocks() {
            let weight = cx.frequency().block(block);
            for inst in function.block_insts(block) {
                let candidates = &self.of_operand[function.operand_span(inst)];
                for (&operand, &candidate) in function.operands(inst).iter().zip(candidates) {
                    let Some(data) = &mut self.data[candidate] else { continue };
                    let price = match operand.is_def() {
                        true => matrix.store_price(operand.value),
                        false => matrix.reload_price(operand.value),
                    };
                    data.cost += weight * price;
                    if let Some(allowed) = accepted(function, inst, operand) {
                        self.has_class_conflicts |= !data.allowed.intersects(allowed);
                        data.allowed = data.allowed.prefer(allowed);
                        data.preferred = data.allowed;
                    }
                }
            }
        }
        // A spilled parameter is copied from slot to slot on an edge that cannot be split.
        for (param, _, edge) in variables::passes(cx).filter(|it| !function.is_splittable(it.2)) {
            let entering = self
                .stretches
                .partition_point(|it| it.range.from < cx.order().start(function.target(edge)));
            let own = self.stretches[entering..].iter().find(|it| it.range.value == param);
            if let Some(data) = own.and_then(|it| self.data[it.candidate].as_mut()) {
                data.cost += cx.frequency().edge(edge) * (prices.load + prices.store);
            }
        }
        for link in &self.links {
            for (side, price) in [prices.load, prices.store].into_iter().enumerate() {
                let data = self.data[link.ends[side]].as_mut().filter(|_| link.is_charged[side]);
                if let Some(data) = data {
                    data.cost += link.weight * price;
                }
            }
        }
    }

    /// Takes `regs` from every live range.
    pub(in crate::strategy) fn withhold(&mut self, regs: RegSet) {
        for data in self.data.iter_mut().flatten() {
            *data = NodeData::new(data.class, data.allowed - regs, data.cost);
        }
    }
}

/// What a live range of `value` asks before any of its operands has been seen.
pub(super) fn blank(cx: &Context<'_>, value: Value) -> NodeData {
    NodeData::new(cx.function().class(value), cx.function().home(value), 0.0)
}

/// The registers that `operand` of `inst` accepts, if its value must be in one of them.
#[inline]
pub(super) fn accepted(function: &Function, inst: Inst, operand: Operand) -> Option<RegSet> {
    let operands = function.operands(inst);
    match operand.tie().map_or(operand, |input| operands[input]).constraint {
        Constraint::Class(_) => Some(function.accepted(inst, operand)),
        Constraint::Any if operand.tie().is_some() => Some(function.accepted(inst, operand)),
        _ => None,
    }
}
