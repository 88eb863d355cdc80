//! The shared routines that turn a strategy's decisions into edits.
//!
//! While the blocks are walked, [`constraints`] places each instruction's operands and notes the
//! transfers in front of it in a [`Record`]. Afterwards [`slots`] gives spilled values their
//! slots, [`stores`] chooses where they are stored, and [`parallel`] orders each set of transfers.

pub(crate) mod boundary;
mod claims;
pub(crate) mod constraints;
mod finish;
mod parallel;
#[cfg(test)]
mod parallel_tests;
mod planned;
mod preferences;
pub(crate) mod record;
mod register_file;
mod remat;
pub(crate) mod search;
#[cfg(all(test, feature = "toml"))]
mod search_tests;
mod slots;
mod stores;
mod transit;
mod weights;

pub(crate) use finish::Finisher;
pub use parallel::Cycles;
use parallel::Sequencer;
pub use preferences::{Preferences, Request};
pub use register_file::{RegisterFile, Resident};
pub use remat::constants;
pub(crate) use remat::rematerialize;
pub(crate) use weights::{edge_weight, weight};

/// What the shared routines do beyond the least that is correct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refinements {
    /// A constant is computed again in place of being reloaded or moved. By default it is not.
    pub rematerializes: bool,
    /// A tie moves to the other input of a commutable pair where that saves a move.
    pub commutes: bool,
    /// A value is stored where it is evicted, if that weighs less than its definition.
    pub sinks_stores: bool,
    /// A parameter shares the slot of its arguments, where they are never live at once.
    pub shares_slots: bool,
    /// After the walk, values get other registers where that saves moves. By default they do not.
    pub recolors: bool,
    /// A load on the edges into a join moves on towards the uses, if that weighs less. By default it does not.
    pub sinks_loads: bool,
    /// Where stores are placed, their size and the jumps that they add count too. By default they do not.
    pub weighs_size: bool,
}

impl Default for Refinements {
    fn default() -> Self {
        Self {
            rematerializes: false,
            commutes: true,
            sinks_stores: true,
            shares_slots: true,
            recolors: false,
            sinks_loads: false,
            weighs_size: false,
        }
    }
}
