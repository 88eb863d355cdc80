//! A new spiller: the values with the most use for their length get registers first. The others
//! live in memory, and the allocator finds them a register at each operand.

use std::collections::HashMap;

use regcolor_coloring::engine::{Residence, Spiller};
use regcolor_coloring::{Registry, conformance};
use regcolor_core::analysis::{Context, LiveRange, Position};
use regcolor_core::block::AllocError;
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::index::IdVec;

struct Densest;

impl Spiller for Densest {
    fn spill(&mut self, cx: &Context<'_>, residence: &mut Residence) -> Result<(), AllocError> {
        let (function, order) = (cx.function(), cx.order());
        let mut weights = IdVec::filled(0.0, function.values().len());
        for &block in order.blocks() {
            for operand in function.block_operands(block) {
                weights[operand.value] += cx.frequency().block(block);
            }
        }
        let live = |value| cx.live_ranges().of(value).iter().flat_map(positions);
        let density = |value| weights[value] / live(value).count().max(1) as f64;
        let mut values: Vec<_> = function.values().map(|value| (density(value), value)).collect();
        values.sort_by(|a, b| b.0.total_cmp(&a.0));

        // Clobbers and fixed operands leave fewer registers, above all at a call.
        let mut taken = HashMap::new();
        for reservation in cx.reservations() {
            for bank in cx.machine().banks() {
                let count = (reservation.regs & cx.whole_registers(bank)).len();
                *taken.entry((bank, reservation.at)).or_insert(0) += count;
            }
        }
        for (_, value) in values {
            cx.spend(live(value).count())?;
            let (bank, limit) = (function.bank(value), function.home(value).len());
            if live(value).all(|at| taken.get(&(bank, at)).copied().unwrap_or(0) < limit) {
                for at in live(value) {
                    *taken.entry((bank, at)).or_insert(0) += 1;
                }
                for &range in cx.live_ranges().of(value).iter() {
                    residence.keep(cx, range);
                }
            }
        }
        Ok(())
    }
}

fn positions(range: &LiveRange) -> impl Iterator<Item = Position> {
    std::iter::successors(Some(range.from), |at| Some(at.next())).take_while(|&at| at < range.to)
}

fn registry() -> Registry {
    let mut registry = Registry::standard();
    registry.add_spiller("densest", "keep the values that are used most densely", |_| Ok(Densest));
    registry
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let function = regcolor_core::text::parse_one(
        "registers r1 r2 r3
            sum = a + b
         loop:
            sum = sum + n
            n = n - 1
            if n > 0 goto loop
            sum = sum * a
            return sum, b",
    )?;
    let cx = Context::new(&function);
    for spec in ["chordal", "chordal:spiller=densest"] {
        let mut allocator = registry().allocator(spec)?;
        let allocation = conformance::verify(&mut *allocator, &function)?;
        let cost = CostModel::new(&cx, Prices::DEFAULT).price(&allocation);
        println!("{spec:24} score {:.2}, repairs {}", cost.score, allocation.effort.repairs);
    }
    Ok(())
}

#[test]
fn it_conforms() {
    assert_eq!(conformance::run(&registry(), "chordal:spiller=densest", 0..100), Ok(Vec::new()));
}
