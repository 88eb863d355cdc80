//! A new block allocator: it evicts the value that was used least recently.
//!
//! ```sh
//! cargo run --release --example block_allocator -- compare -s lru,chordal-scan
//! ```

use regcolor::core::analysis::Context;
use regcolor::core::block::{AllocError, BlockAllocation, BlockAllocator, Driver};
use regcolor::core::block::{Preferences, Strategy};
use regcolor::core::index::IdVec;
use regcolor::core::ir::{Block, Value};

/// The time, and when each value was last used.
#[derive(Default)]
struct Lru(u32, IdVec<Value, u32>);

impl Strategy for Lru {
    fn allocate(&mut self, cx: &Context<'_>, driver: &mut Driver) -> Result<(), AllocError> {
        *self = Self(0, IdVec::filled(0, cx.function().values().len()));
        driver.run(cx, self)
    }
}

impl BlockAllocator for Lru {
    fn allocate_block(
        &mut self,
        block: Block,
        out: &mut BlockAllocation<'_>,
    ) -> Result<(), AllocError> {
        out.inherit(); // Where paths join this does nothing, so all values start in memory.
        let function = out.context().function();
        function.block_insts(block).try_for_each(|inst| {
            self.0 += 1;
            for operand in function.operands(inst).iter() {
                self.1[operand.value] = self.0;
            }
            out.step(self)
        })
    }
}

impl Preferences for Lru {
    fn distance(&self, value: Value) -> u32 {
        self.0 - self.1[value]
    }
}

pub(crate) fn registry() -> regcolor::Registry {
    let mut registry = regcolor::registry();
    registry.add_driven("lru", "evict the least recently used value", |_| Ok(Lru::default()));
    registry
}

fn main() -> std::process::ExitCode {
    regcolor::main(registry())
}

#[test]
fn it_conforms() {
    assert_eq!(regcolor::coloring::conformance::run(&registry(), "lru", 0..100), Ok(Vec::new()));
}
