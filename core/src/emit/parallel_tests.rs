//! Every parallel move of up to six locations is right, under every way of breaking cycles.

use std::collections::HashMap;

use super::parallel::{Move, Site};
use super::{Cycles, RegisterFile, Sequencer};
use crate::allocation::{Action, Allocation, Location, Point, Slot};
use crate::index::Id;
use crate::ir::{Function, Inst};
use crate::machine::{Class, Reg};
use crate::text::parse_one;

const LOCATIONS: usize = 6;
const WAYS: [Cycles; 5] = [Cycles::Auto, Cycles::Xor, Cycles::Swap, Cycles::Scratch, Cycles::Slot];

/// The first `regs` locations are registers, and the others slots.
struct Bench {
    function: Function,
    regs: usize,
    file: RegisterFile,
    sequencer: Sequencer,
}

impl Bench {
    fn new(regs: usize, spare: usize, abilities: &str, cycles: Cycles) -> Self {
        let text = format!("registers r0..r{}{abilities} \n x = op()", regs + spare - 1);
        let mut sequencer = Sequencer::default();
        sequencer.cycles = cycles;
        Self { function: parse_one(&text).unwrap(), regs, file: RegisterFile::default(), sequencer }
    }

    /// Location `i` is to get what location `sources[i]` holds. Asserts that it does.
    fn run(&mut self, sources: &[usize], keeps_flags: bool) -> Vec<Action> {
        let at = |index: usize| match index.checked_sub(self.regs) {
            None => Location::Reg(Reg::new(index)),
            Some(slot) => Location::Slot(Slot::new(slot)),
        };
        let mut allocation = Allocation::default();
        let mut site = Site {
            function: &self.function,
            prices: &crate::cost::Prices::DEFAULT,
            at: Point::Before(Inst::new(0)),
            weight: 1.0,
            keeps_flags,
            held: (0..self.regs).map(Reg::new).collect(),
            frame: LOCATIONS as u32,
            file: &mut self.file,
            allocation: &mut allocation,
        };
        let class = Class::default();
        for (&from, to) in sources.iter().zip(0..) {
            self.sequencer.add(Move { from: at(from), to: at(to), class });
        }
        self.sequencer.run(&mut site);

        let mut holds: HashMap<Location, usize> = (0..sources.len()).map(|i| (at(i), i)).collect();
        let actions: Vec<Action> = allocation.edits.iter().map(|edit| edit.action).collect();
        for action in &actions {
            let [from, to] = action.locations();
            assert!(from.reg().or(to.reg()).is_some(), "{sources:?} moves a slot to a slot");
            let old = holds.insert(to, holds[&from]);
            if !matches!(action, Action::Move { .. }) {
                holds.insert(from, old.unwrap());
            }
        }
        let found: Vec<usize> = (0..sources.len()).map(|index| holds[&at(index)]).collect();
        assert_eq!(found, sources, "{:?} with {} registers", self.sequencer.cycles, self.regs);
        actions
    }
}

#[test]
fn every_parallel_move_is_right_under_every_way_of_breaking_cycles() {
    for (cycles, regs) in WAYS.into_iter().flat_map(|way| (1..=LOCATIONS).map(move |n| (way, n))) {
        // Without a native swap, the automatic choice has more to decide.
        let abilities = if cycles == Cycles::Auto { ", xor" } else { ", xor, swap" };
        let mut benches = [0, 1].map(|spare| Bench::new(regs, spare, abilities, cycles));
        for number in 0..LOCATIONS.pow(LOCATIONS as u32) {
            let sources: [usize; LOCATIONS] =
                std::array::from_fn(|index| number / LOCATIONS.pow(index as u32) % LOCATIONS);
            for bench in &mut benches {
                for action in bench.run(&sources, false) {
                    match action {
                        Action::Swap(..) => assert_eq!(cycles, Cycles::Swap),
                        Action::XorSwap(..) => {
                            assert!(matches!(cycles, Cycles::Xor | Cycles::Auto))
                        }
                        _ => {}
                    }
                }
            }
        }
    }
}

#[test]
fn each_way_is_the_one_that_is_used() {
    let [a, b, spare] = [0, 1, 2].map(Reg::new);
    let exchange = |cycles, flags| Bench::new(2, 1, ", xor, swap", cycles).run(&[1, 0], flags);
    assert_eq!(exchange(Cycles::Auto, false), [Action::Swap(b, a)]);
    assert_eq!(exchange(Cycles::Swap, false), [Action::Swap(b, a)]);
    assert_eq!(exchange(Cycles::Xor, false), [Action::XorSwap(b, a)]);
    assert_eq!(exchange(Cycles::Scratch, false)[0].locations()[1], Location::Reg(spare));
    assert_eq!(exchange(Cycles::Slot, false)[0].locations()[1].reg(), None);
    assert_eq!(exchange(Cycles::Xor, true), exchange(Cycles::Scratch, true));
}
