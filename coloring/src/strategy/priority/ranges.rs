//! The live ranges that compete for registers: whole webs at first, and later their pieces.

use std::ops::{Index, IndexMut};

use regcolor_core::analysis::{Context, LiveRange, Position, Use};
use regcolor_core::id;
use regcolor_core::index::IdVec;
use regcolor_core::ir::Value;
use regcolor_core::machine::RegSet;
use regcolor_core::matrix::Matrix;

use crate::policy::{Describer, Features, Stage};

id!(
    /// A live range: segments of one web that get one register.
    pub(super) Range(u32)
);

pub(super) struct RangeData {
    segments: std::ops::Range<u32>,
    pub(super) web: Value,
    /// The registers that all its uses accept, and that no fixed operand or clobber takes.
    pub(super) allowed: RegSet,
    pub(super) features: Features,
    /// Whether a spill would free no register, since it only leads from one operand to the next.
    is_tiny: bool,
    /// For a piece in a loop: what it costs to store another value before it, and to load that after.
    pub(super) border_cost: Option<f32>,
    /// What its latest eviction was taken to cost, which may be less than its weight.
    pub(super) latest_loss: f32,
    /// It may evict only ranges of an earlier cascade. 0 until it evicts or is evicted.
    pub(super) cascade: u32,
    /// How many splits lie between it and its web.
    pub(super) splits: u8,
    /// Whether it has been put back in the queue, to be split when it next comes out.
    pub(super) has_waited: bool,
}

impl RangeData {
    /// By default, a range evicts only those that weigh less.
    #[inline]
    pub(super) fn weight(&self) -> f32 {
        if self.is_tiny { f32::INFINITY } else { self.features.weight }
    }
}

#[derive(Default)]
pub(super) struct Ranges {
    data: IdVec<Range, RangeData>,
    segments: Vec<LiveRange>,
}

impl Ranges {
    pub(super) fn clear(&mut self) {
        self.data.clear();
        self.segments.clear();
    }

    /// Adds a range of `web` that consists of `segments`, which are in order.
    pub(super) fn add(
        &mut self,
        cx: &Context<'_>,
        matrix: &Matrix<'_>,
        describer: &Describer,
        web: Value,
        segments: &[LiveRange],
        stage: Stage,
    ) -> Range {
        let function = cx.function();
        let mut features = Features::NOTHING;
        (features.ranges, features.stage) = (1, stage);
        let (mut allowed, mut needs) = (function.home(web), 0);
        for &segment in segments {
            let uses = cx.uses().within(segment);
            describer.extend(cx, &mut features, segment, uses);
            if cx.uses().has_narrow_use(segment.value) {
                for it in uses.iter().filter(|it| it.needs_register && it.range.from < segment.to) {
                    allowed &= it.allowed(function);
                }
            }
            if features.length <= 2 {
                needs += uses.iter().filter(|it| it.needs_register).count();
            }
            allowed = matrix.unreserved(segment, allowed);
        }
        let first = self.segments.len() as u32;
        self.segments.extend_from_slice(segments);
        self.data.push(RangeData {
            segments: first..self.segments.len() as u32,
            web,
            allowed,
            features,
            is_tiny: stage == Stage::Minimal || (features.length <= 2 && needs >= 2),
            border_cost: None,
            latest_loss: f32::INFINITY,
            cascade: 0,
            splits: 0,
            has_waited: false,
        })
    }

    /// The uses of `range` from one position to another.
    pub(super) fn uses_between<'a>(
        &'a self,
        cx: &'a Context<'_>,
        range: Range,
        [from, to]: [Position; 2],
    ) -> impl Iterator<Item = &'a Use> {
        let segments = self.segments(range);
        let later = segments[segments.partition_point(|it| it.to <= from)..].iter();
        later.take_while(move |it| it.from < to).flat_map(move |&it| {
            cx.uses().within(LiveRange { from: it.from.max(from), to: it.to.min(to), ..it })
        })
    }

    #[inline]
    pub(super) fn segments(&self, range: Range) -> &[LiveRange] {
        let span = &self.data[range].segments;
        &self.segments[span.start as usize..span.end as usize]
    }
}

impl Index<Range> for Ranges {
    type Output = RangeData;

    #[inline]
    fn index(&self, range: Range) -> &RangeData {
        &self.data[range]
    }
}

impl IndexMut<Range> for Ranges {
    #[inline]
    fn index_mut(&mut self, range: Range) -> &mut RangeData {
        &mut self.data[range]
    }
}
