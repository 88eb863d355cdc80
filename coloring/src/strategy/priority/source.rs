//! What a [network](super::network) is made from, and the costs that it is weighted with.

use regcolor_core::analysis::{Context, LiveRange, Position};
use regcolor_core::index::IdVec;
use regcolor_core::ir::{Block, Edge, Value};
use regcolor_core::machine::RegSet;
use regcolor_core::matrix::Matrix;

use super::coalesce::{Webs, is_shared};
use crate::policy::Describer;

/// Code that never runs still takes space, so every frequency counts as this much more.
const LEAST_FREQUENCY: f64 = 1e-6;
/// A move is an instruction like a load, so it is taken to cost at least this share of one.
const LEAST_MOVE: f64 = 0.3;

/// Where a value is defined.
#[derive(Clone, Copy, Default)]
pub(super) struct Definition {
    frequency: f32,
    /// For a parameter: its block, and its number there.
    pub(super) param: Option<(Block, u32)>,
}

impl Definition {
    pub(super) fn find_all(cx: &Context<'_>, all: &mut IdVec<Value, Self>) {
        let function = cx.function();
        all.reset(Self::default(), function.values().len());
        for value in function.values() {
            all[value].frequency = cx.uses().of(value).first().map_or(0.0, |it| it.frequency);
        }
        for block in function.blocks() {
            let frequency = cx.frequency().block(block) as f32;
            for (&param, index) in function.params(block).iter().zip(0..) {
                all[param] = Self { frequency, param: Some((block, index)) };
            }
        }
    }
}

/// The live range that is being split, and its surroundings.
pub(super) struct Source<'a, 'm> {
    pub(super) cx: &'a Context<'a>,
    pub(super) matrix: &'a Matrix<'m>,
    pub(super) describer: &'a Describer,
    pub(super) webs: &'a Webs,
    pub(super) definitions: &'a IdVec<Value, Definition>,
    pub(super) segments: &'a [LiveRange],
    /// The registers that pieces may have.
    pub(super) regs: RegSet,
    /// Whether pieces may be cut between calls, where no register need be free.
    pub(super) splits_calls: bool,
    /// The same for loops.
    pub(super) splits_loops: bool,
}

impl Source<'_, '_> {
    /// The index of the segment that holds `value` at `position`.
    #[inline]
    pub(super) fn segment(&self, value: Value, position: Position) -> Option<usize> {
        let index = self.segments.partition_point(|it| it.to <= position);
        self.segments.get(index).filter(|it| it.value == value && it.from <= position)?;
        Some(index)
    }

    /// The cost of storing `value` at a place of this `frequency`, or at its definition.
    #[inline]
    pub(super) fn store(&self, value: Value, frequency: f64) -> f64 {
        let definition = f64::from(self.definitions[value].frequency) + LEAST_FREQUENCY;
        self.matrix.store_price(value) * frequency.min(definition)
    }

    /// The cost of moving `value` between registers at a place of this `frequency`.
    #[inline]
    pub(super) fn copy(&self, value: Value, frequency: f64) -> f64 {
        frequency * self.cx.prices().copy.max(LEAST_MOVE * self.matrix.reload_price(value))
    }

    #[inline]
    pub(super) fn block_frequency(&self, block: Block) -> f64 {
        self.cx.frequency().block(block) + LEAST_FREQUENCY
    }

    /// How often the code for `edge` runs.
    #[inline]
    pub(super) fn edge_frequency(&self, edge: Edge) -> f64 {
        match is_shared(self.cx.function(), edge) {
            true => self.block_frequency(self.cx.function().source(edge)),
            false => self.cx.frequency().edge(edge) + LEAST_FREQUENCY,
        }
    }
}
