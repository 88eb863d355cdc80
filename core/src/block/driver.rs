//! The driver: lower, walk the blocks, join their boundaries, and emit.

use super::edges::{self, Differences};
use super::recolor::Recolorer;
use super::sink::Sinker;
use super::walk::Walk;
use super::{AllocError, Allocator, BlockAllocation, BlockAllocator, Strategy};
use crate::allocation::{Allocation, Effort, Location, Slot};
use crate::analysis::Context;
use crate::derive::{is_normal, lower};
use crate::emit::boundary::SharedBoundaries;
use crate::emit::constraints::Placer;
use crate::emit::record::GapIndex;
use crate::emit::{Cycles, Finisher, Refinements, rematerialize};
use crate::ir::{Block, Function, Inst};
use crate::machine::BankSpec;
use crate::validate::{Invalid, has_registers, place_in_isolation};

/// Runs block allocators, and keeps its buffers from one function to the next.
#[derive(Debug, Default)]
pub struct Driver {
    walk: Walk,
    differences: Differences,
    index: GapIndex,
    sinker: Sinker,
    recolorer: Recolorer,
    finisher: Finisher,
    refinements: Refinements,
    result: Option<Allocation>,
    effort: Effort,
}

impl Driver {
    /// Calls `allocator` on each block of [`Context::order`], and completes the allocation.
    pub fn run(
        &mut self,
        cx: &Context<'_>,
        allocator: &mut dyn BlockAllocator,
    ) -> Result<(), AllocError> {
        self.run_in_order(cx, cx.order().blocks(), allocator)
    }

    /// The same, for any `order` that lists each block once.
    pub fn run_in_order(
        &mut self,
        cx: &Context<'_>,
        order: &[Block],
        allocator: &mut dyn BlockAllocator,
    ) -> Result<(), AllocError> {
        let (function, walk) = (cx.function(), &mut self.walk);
        cx.spend(function.insts().len())?;
        walk.placer.file.reset(function);
        walk.placer.record.reset(function);
        walk.commutes = self.refinements.commutes;
        walk.boundaries.reset(function.blocks().len());

        walk.shared = SharedBoundaries::new(cx)
            .map_err(|no| Invalid::Boundary { inst: function.last_inst(no.0) })?;

        cx.phase("walk", || {
            order.iter().try_for_each(|&block| {
                let mut out = BlockAllocation::new(cx, walk, block);
                allocator.allocate_block(block, &mut out)?;
                out.finish()
            })
        })?;
        if order.len() != function.blocks().len()
            || function.blocks().any(|b| walk.boundaries.exit(b).is_none())
        {
            return Err(AllocError::Mistake(
                "the strategy's order does not list each block once".into(),
            ));
        }
        cx.phase("edges", || edges::resolve(cx, walk, &mut self.differences));
        walk.trim();
        self.refine(cx);
        let walk = &mut self.walk;
        let Placer { record, file, .. } = &mut walk.placer;
        self.result =
            Some(self.finisher.run(cx, record, &walk.shared.classes, file, self.refinements));
        Ok(())
    }

    /// The passes that improve the record of a walk.
    fn refine(&mut self, cx: &Context<'_>) {
        let Self { walk, index, sinker, recolorer, refinements, .. } = self;
        if refinements.sinks_loads || refinements.recolors {
            index.reset(cx.function(), &walk.placer.record);
        }
        if refinements.sinks_loads {
            cx.phase("sinking loads", || sinker.run(cx, walk, index, refinements.rematerializes));
        }
        if refinements.rematerializes {
            rematerialize(cx.function(), &mut walk.placer.record);
        }
        if refinements.recolors {
            cx.phase("recoloring", || recolorer.run(cx, walk, index));
        }
    }

    /// Whether [`constants`](super::constants) are computed again in place of being reloaded.
    pub fn rematerializes(&self) -> bool {
        self.refinements.rematerializes
    }

    pub(crate) fn commutes(&self) -> bool {
        self.refinements.commutes
    }

    /// Adds to the result the instructions that were commuted before the walk.
    pub(crate) fn note_commuted(&mut self, insts: Vec<Inst>) {
        if let Some(allocation) = &mut self.result {
            allocation.commuted.extend(insts);
            allocation.commuted.sort_unstable();
        }
    }

    /// Counts that the strategy keeps about the current function. The driver adds the evictions.
    pub fn effort(&mut self) -> &mut Effort {
        &mut self.effort
    }
}

/// A [`Strategy`] with a driver of its own, which makes it an [`Allocator`].
pub struct Driven {
    strategy: Box<dyn Strategy>,
    driver: Driver,
}

impl Driven {
    /// Pairs `strategy` with a new driver.
    pub fn new(strategy: impl Strategy + 'static) -> Self {
        Self { strategy: Box::new(strategy), driver: Driver::default() }
    }

    /// Chooses how cycles of moves are broken.
    #[must_use]
    pub fn with_cycles(mut self, cycles: Cycles) -> Self {
        self.driver.finisher.sequencer.cycles = cycles;
        self
    }

    /// Chooses what the shared routines do beyond the least.
    #[must_use]
    pub fn with_refinements(mut self, refinements: Refinements) -> Self {
        self.driver.refinements = refinements;
        self
    }
}

/// Each bank that `function` keeps values in must have the exchange that `cycles` asks for.
fn check_cycles(function: &Function, cycles: Cycles) -> Result<(), AllocError> {
    let machine = function.machine();
    let (what, key, has): (_, _, fn(&BankSpec) -> bool) = match cycles {
        Cycles::Xor => ("XOR", "xor", |bank| bank.xor),
        Cycles::Swap => ("native swap", "swap", |bank| bank.swap),
        _ => return Ok(()),
    };
    let values = function.values().filter(|&value| function.reserved_pin(value).is_none());
    match values.map(|value| machine.bank_spec(function.bank(value))).find(|bank| !has(bank)) {
        Some(bank) => Err(AllocError::Refused(format!(
            "cannot use `cycles={key}`: bank `{}` of machine `{}` has no {what}; choose \
             `cycles=auto`, or give the bank `{key} = true` in a machine file",
            bank.name,
            machine.name()
        ))),
        None => Ok(()),
    }
}

impl Allocator for Driven {
    fn allocate(&mut self, cx: &Context<'_>) -> Result<Allocation, AllocError> {
        has_registers(cx.function())?;
        check_cycles(cx.function(), self.driver.finisher.sequencer.cycles)?;
        let result = in_normal_form(cx, |cx| {
            (self.driver.result, self.driver.effort) = (None, Effort::default());
            self.strategy.allocate(cx, &mut self.driver)?;
            let result = self.driver.result.take();
            let mut allocation = result
                .ok_or_else(|| AllocError::Mistake("the strategy did not run the driver".into()))?;
            allocation.effort += self.driver.effort;
            Ok(allocation)
        });
        let finished = self.strategy.finish(cx, result.as_ref().ok());
        result.and_then(|allocation| finished.map(|()| allocation))
    }
}

/// Runs `allocate` on the [normal form](crate::derive) of the function of `cx`, and translates
/// its result back. The edits that it returns must be in the order of the text.
pub fn in_normal_form(
    cx: &Context<'_>,
    allocate: impl FnOnce(&Context<'_>) -> Result<Allocation, AllocError>,
) -> Result<Allocation, AllocError> {
    let function = cx.function();
    if is_normal(function) {
        return allocate(cx);
    }
    let lowered = cx.phase("lowering", || lower(cx)).map_err(Invalid::from)?;
    let mut allocation = allocate(&cx.lowered(&lowered))?;
    let mut unreachable = vec![Location::Slot(Slot::default()); function.all_operands().len()];
    for block in function.blocks().filter(|&block| !cx.order().is_reachable(block)) {
        for inst in function.block_insts(block) {
            let (locations, slots) = place_in_isolation(function, inst)?;
            unreachable[function.operand_span(inst)].copy_from_slice(&locations);
            allocation.slots = allocation.slots.max(slots);
        }
    }
    Ok(cx.phase("lowering", || lowered.restore(function, allocation, |index| unreachable[index])))
}
