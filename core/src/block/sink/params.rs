//! Passing a parameter in its slot, in place of the register that the walk gave it.

use super::search::Search;
use crate::allocation::Point;
use crate::emit::edge_weight;
use crate::emit::record::{Place, Transfer};
use crate::index::IdVec;
use crate::ir::{Edge, Value};

/// What a store is counted as where it is needless if argument and parameter get one slot. Slots are
/// assigned later, and may differ after all.
const RISK: f32 = 0.1;

impl Search<'_> {
    /// What it weighs to put the arguments in the parameter's slot. `stores` is infinite for the values
    /// that are stored at their definitions.
    pub(super) fn cost_of_passing(
        &self,
        stores: &IdVec<Value, f32>,
        can_share_slot: impl Fn(Value) -> bool,
    ) -> f32 {
        let edges = self.function.edges_in(self.join);
        if self.budget == 0 || !edges.iter().all(|&it| self.function.is_splittable(it)) {
            return f32::INFINITY;
        }
        let edits = |Transfer { value, from, stored, .. }| {
            let shares_slot =
                !self.cx.liveness().is_live_in(self.join, value) && can_share_slot(value);
            match from {
                _ if value == self.value => 0.0,
                Place::Reg(reg) if !self.cx.machine().spillable().contains(reg) => f32::INFINITY,
                Place::Reg(_) if shares_slot && (stored || stores[value].is_infinite()) => RISK,
                Place::Reg(_) => 1.0,
                _ if shares_slot => 2.0 * RISK,
                _ => 2.0,
            }
        };
        edges
            .iter()
            .filter_map(|&it| Some(edits(self.argument(it)?) * edge_weight(self.cx, it)))
            .sum()
    }

    /// Whether `arg` and the parameter are live at once.
    pub(super) fn interferes(&self, arg: Value) -> bool {
        let ranges = self.cx.live_ranges();
        ranges.of(arg).iter().any(|range| range.meets(ranges.of(self.value)))
    }

    /// Makes the edges into the join do so.
    pub(super) fn pass_in_memory(&mut self) {
        let (join, param) = (self.join, self.value);
        for &edge in self.function.edges_in(join) {
            let Some(old) = self.argument(edge).filter(|it| it.value != param) else { continue };
            let new = Transfer { to: Place::Home(param), ..old };
            match self.index.on_mut(self.record, edge).iter_mut().find(|it| it.to == old.to) {
                Some(listed) => *listed = new,
                None => self.index.add(self.record, Point::Edge(edge), join, self.held(join), new),
            }
        }
        self.record.definitions[param] = None;
    }

    /// The transfer of the parameter's argument on `edge`, even if it moves nothing.
    fn argument(&self, edge: Edge) -> Option<Transfer> {
        let (_, value) = self.function.bindings(edge).find(|it| it.0 == self.value)?;
        let to = Place::Reg(self.reg);
        let listed = self.index.on(self.record, edge).iter().find(|it| it.to == to).copied();
        listed.or_else(|| {
            let mut exit = self.boundaries.exit(self.function.source(edge))?.iter();
            let stored = exit.any(|it| it.value == value && it.stored);
            Some(Transfer { value, from: to, to, stored })
        })
    }
}
