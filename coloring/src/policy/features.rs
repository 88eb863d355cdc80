//! What a policy knows of a live range.

/// How far a live range has been split. A piece is never at an earlier stage than its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// It has not been split.
    Whole,
    /// It is a piece between calls, or one over which a register was free.
    Region,
    /// It is a piece within a loop.
    Loop,
    /// It is a piece within a block.
    Local,
    /// It is one operand's register, and cannot be spilled.
    Minimal,
}

/// A live range, or several that would be evicted together.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Features {
    /// What it costs to leave them in memory: the sum of price times frequency over their uses.
    pub weight: f32,
    /// How often their most frequent use runs in one call of the function.
    pub frequency: f32,
    /// The depth in loops of their deepest use.
    pub loop_depth: u32,
    /// How many instructions they are live at.
    pub length: u32,
    /// How many uses they have, definitions included.
    pub uses: u32,
    /// How many instructions lie between the start of the current range and their next use, up to
    /// [`Self::FAR`].
    pub next_use: u32,
    /// How many of them would lose a register that saves them a move.
    pub hints_broken: u32,
    /// Whether they are all constants, which are computed again and never stored.
    pub rematerializable: bool,
    /// Whether any of them is live across a call.
    pub crosses_call: bool,
    /// The latest of their stages.
    pub stage: Stage,
    /// The most that any of them has been evicted before.
    pub evictions: u32,
    /// How many ranges would be evicted.
    pub ranges: u32,
    /// Whether their register would save the current range a move.
    pub is_hint: bool,
}

impl Features {
    /// The greatest [`Self::next_use`]. It stands for "never" too.
    pub const FAR: u32 = 1_000_000;

    /// No range at all.
    pub const NOTHING: Self = Self {
        weight: 0.0,
        frequency: 0.0,
        loop_depth: 0,
        length: 0,
        uses: 0,
        next_use: Self::FAR,
        hints_broken: 0,
        rematerializable: true,
        crosses_call: false,
        stage: Stage::Whole,
        evictions: 0,
        ranges: 0,
        is_hint: false,
    };

    /// Each feature's name and value. A flag is 0 or 1, and a stage is its number from 0.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, f32)> + use<> {
        [
            ("weight", self.weight),
            ("frequency", self.frequency),
            ("loop_depth", self.loop_depth as f32),
            ("length", self.length as f32),
            ("uses", self.uses as f32),
            ("next_use", self.next_use as f32),
            ("hints_broken", self.hints_broken as f32),
            ("rematerializable", self.rematerializable.into()),
            ("crosses_call", self.crosses_call.into()),
            ("stage", (self.stage as u8).into()),
            ("evictions", self.evictions as f32),
            ("ranges", self.ranges as f32),
            ("is_hint", self.is_hint.into()),
        ]
        .into_iter()
    }

    /// Makes these the features of the ranges of `other` too.
    pub fn add(&mut self, other: &Self) {
        self.weight = (self.weight + other.weight).min(f32::MAX);
        self.frequency = self.frequency.max(other.frequency);
        self.loop_depth = self.loop_depth.max(other.loop_depth);
        self.length = self.length.saturating_add(other.length);
        self.uses += other.uses;
        self.next_use = self.next_use.min(other.next_use);
        self.hints_broken += other.hints_broken;
        self.rematerializable &= other.rematerializable;
        self.crosses_call |= other.crosses_call;
        self.stage = self.stage.max(other.stage);
        self.evictions = self.evictions.max(other.evictions);
        self.ranges += other.ranges;
    }

    /// The candidate that evicts nothing, where these are the features of the current range.
    #[must_use]
    pub fn without_eviction(&self) -> Self {
        Self { ranges: 0, ..*self }
    }
}
