//! A function in normal form, as a `regalloc2::Function`, and the way back from its output.
//!
//! regalloc2 wants critical edges split, so each gets a block of its own after all the others.

use regalloc2 as ra;
use regcolor_core::allocation::{Action, Allocation, Edit, Location, Point, Slot};
use regcolor_core::block::AllocError;
use regcolor_core::index::{Id, IdVec, Lists};
use regcolor_core::ir::{Block, Constraint, Edge, Function, Inst, Operand, Value};

use super::registers::{Lack, Numbering};

pub(super) struct Adapter<'a> {
    function: &'a Function,
    numbering: Numbering,
    operands: Vec<ra::Operand>,
    clobbers: IdVec<Inst, ra::PRegSet>,
    is_return: IdVec<Inst, bool>,
    /// The edge that each added block splits.
    splits: Vec<Edge>,
    successors: Lists<Block, ra::Block>,
    predecessors: Lists<Block, ra::Block>,
    params: Lists<Block, ra::VReg>,
    /// The arguments of each entry of `successors`.
    args: Lists<Edge, ra::VReg>,
}

impl<'a> Adapter<'a> {
    pub(super) fn new(function: &'a Function) -> Result<Self, Lack> {
        if function.has_second_return() {
            return Err("a call that returns twice");
        }
        let mut this = Self {
            function,
            numbering: Numbering::new(function)?,
            operands: Vec::new(),
            clobbers: IdVec::default(),
            is_return: IdVec::filled(false, function.insts().len()),
            splits: Vec::new(),
            successors: Lists::default(),
            predecessors: Lists::default(),
            params: Lists::default(),
            args: Lists::default(),
        };
        for inst in function.insts() {
            for index in 0..function.operands(inst).len() {
                this.operands.push(this.operand(function.operands(inst), index)?);
            }
            this.clobbers.push(this.clobber_set(inst));
        }
        this.add_control_flow()?;
        Ok(this)
    }

    pub(super) fn environment(&self) -> &ra::MachineEnv {
        &self.numbering.environment
    }

    fn vreg(&self, value: Value) -> ra::VReg {
        ra::VReg::new(value.index(), self.numbering.class(self.function.class(value)))
    }

    fn operand(&self, operands: &[Operand], index: usize) -> Result<ra::Operand, Lack> {
        use ra::OperandConstraint as C;
        let (operand, vreg) = (operands[index], self.vreg(operands[index].value));
        let allowed = self.function.allowed(operand);
        let is_tied = || operands.iter().any(|result| result.tie() == Some(index));
        let constraint = match operand.constraint {
            _ if operand.part().is_some() => return Err("an operand that names a sub-register"),
            Constraint::Tied(input) if input >= 32 || !operand.is_late() => {
                return Err("an early or distant tie");
            }
            // Ion can put the result of a reused fixed input in another register.
            Constraint::Tied(input) => match self.operand(operands, input.into())?.constraint() {
                fixed @ C::FixedReg(_) => fixed,
                C::Limit(_) => return Err("a tie in a narrower class"),
                _ if allowed != self.numbering.members[vreg.class() as usize] => {
                    return Err("a tie in a narrower class");
                }
                _ => C::Reuse(input.into()),
            },
            Constraint::Fixed(reg) => {
                C::FixedReg(self.numbering.preg(reg).ok_or("a reserved register")?)
            }
            Constraint::Slot => C::Stack,
            Constraint::Any if !is_tied() => C::Any,
            _ if allowed == self.numbering.members[vreg.class() as usize] => C::Reg,
            _ => {
                C::Limit(self.numbering.limit(vreg.class(), allowed).ok_or("overlapping classes")?)
            }
        };
        let kind = if operand.is_def() { ra::OperandKind::Def } else { ra::OperandKind::Use };
        let position = if operand.is_late() { ra::OperandPos::Late } else { ra::OperandPos::Early };
        Ok(ra::Operand::new(vreg, constraint, kind, position))
    }

    /// regalloc2 forbids a clobber of a register that a result is fixed to.
    fn clobber_set(&self, inst: Inst) -> ra::PRegSet {
        let mut clobbers = self.function.clobbers(inst);
        for result in self.function.operands(inst).iter().filter(|operand| operand.is_def()) {
            if let Constraint::Fixed(reg) = result.constraint {
                clobbers.remove(reg);
            }
        }
        clobbers.into_iter().filter_map(|reg| self.numbering.preg(reg)).collect()
    }

    fn add_control_flow(&mut self) -> Result<(), Lack> {
        let function = self.function;
        if function.edges().any(|edge| function.args(edge).contains(&Value::UNDEFINED)) {
            return Err("a value that some paths leave undefined");
        }
        let vregs = |this: &Self, values: &[Value]| {
            values.iter().map(|&value| this.vreg(value)).collect::<Vec<_>>()
        };
        let mut pairs = Vec::new();
        for block in function.blocks() {
            let (last, edges) = (function.last_inst(block), function.edges_out(block));
            self.is_return[last] = edges.len() == 0;
            let is_bare_jump = edges.len() == 1
                && function.operands(last).is_empty()
                && !function.has_clobbers(last);
            self.params.push(vregs(self, function.params(block)));
            for edge in edges {
                let mut target = function.target(edge).index();
                if is_bare_jump || function.edges_in(function.target(edge)).len() == 1 {
                    self.args.push(vregs(self, function.args(edge)));
                } else if function.is_splittable(edge) {
                    target = function.blocks().len() + self.splits.len();
                    self.splits.push(edge);
                    self.args.push([]);
                } else {
                    return Err("a critical edge that cannot be split");
                }
                pairs.push((block, Block::new(target)));
            }
        }
        for (index, &edge) in self.splits.iter().enumerate() {
            pairs.push((Block::new(function.blocks().len() + index), function.target(edge)));
            self.params.push([]);
            self.args.push(vregs(self, function.args(edge)));
        }
        let (count, theirs) = (function.blocks().len() + self.splits.len(), |block: Block| {
            ra::Block::new(block.index())
        });
        let successors = Lists::group(count, pairs.iter().copied());
        let predecessors = Lists::group(count, pairs.iter().map(|&(from, to)| (to, from)));
        for block in (0..count).map(Block::new) {
            self.successors.push(successors[block].iter().copied().map(theirs));
            self.predecessors.push(predecessors[block].iter().copied().map(theirs));
        }
        Ok(())
    }

    pub(super) fn allocation(&self, output: &ra::Output) -> Result<Allocation, AllocError> {
        let locate = |place: ra::Allocation| {
            let slot = place.as_stack().map(|slot| Location::Slot(Slot::new(slot.index())));
            let reg = place.as_reg().and_then(|preg| self.numbering.reg(preg)).map(Location::Reg);
            reg.or(slot).ok_or_else(|| {
                AllocError::Mistake(format!("it used `{place}`, which is no allocatable location"))
            })
        };
        let mut allocation = Allocation::default();
        allocation.slots = output.num_spillslots as u32;
        for inst in self.function.insts() {
            for &place in output.inst_allocs(ra::Inst::new(inst.index())) {
                allocation.operands.push(locate(place)?);
            }
        }
        for &(point, ra::Edit::Move { from, to }) in &output.edits {
            let inst = Inst::new(point.inst().index());
            let at = match inst.index().checked_sub(self.function.insts().len()) {
                Some(added) => Point::Edge(self.splits[added]),
                None if point.pos() == ra::InstPosition::Before => Point::Before(inst),
                None => Point::After(inst),
            };
            allocation
                .edits
                .push(Edit { at, action: Action::Move { from: locate(from)?, to: locate(to)? } });
        }
        Ok(allocation)
    }
}

impl ra::Function for Adapter<'_> {
    fn num_insts(&self) -> usize {
        self.function.insts().len() + self.splits.len()
    }

    fn num_blocks(&self) -> usize {
        self.function.blocks().len() + self.splits.len()
    }

    fn entry_block(&self) -> ra::Block {
        ra::Block::new(self.function.entry().index())
    }

    fn block_insns(&self, block: ra::Block) -> ra::InstRange {
        let (first, last) = match block.index().checked_sub(self.function.blocks().len()) {
            Some(added) => {
                (self.function.insts().len() + added, self.function.insts().len() + added)
            }
            None => (
                self.function.first_inst(ours(block)).index(),
                self.function.last_inst(ours(block)).index(),
            ),
        };
        ra::InstRange::new(ra::Inst::new(first), ra::Inst::new(last + 1))
    }

    fn block_succs(&self, block: ra::Block) -> &[ra::Block] {
        &self.successors[ours(block)]
    }

    fn block_preds(&self, block: ra::Block) -> &[ra::Block] {
        &self.predecessors[ours(block)]
    }

    fn block_params(&self, block: ra::Block) -> &[ra::VReg] {
        &self.params[ours(block)]
    }

    fn is_ret(&self, inst: ra::Inst) -> bool {
        self.is_return.get(inst.index()) == Some(&true)
    }

    fn is_branch(&self, inst: ra::Inst) -> bool {
        self.is_return
            .get(inst.index())
            .is_none_or(|&returns| !returns && self.function.is_terminator(Inst::new(inst.index())))
    }

    fn branch_blockparams(&self, block: ra::Block, _: ra::Inst, successor: usize) -> &[ra::VReg] {
        &self.args[Edge::new(self.successors.span(ours(block)).start + successor)]
    }

    fn inst_operands(&self, inst: ra::Inst) -> &[ra::Operand] {
        match inst.index() < self.function.insts().len() {
            true => &self.operands[self.function.operand_span(Inst::new(inst.index()))],
            false => &[],
        }
    }

    fn inst_clobbers(&self, inst: ra::Inst) -> ra::PRegSet {
        self.clobbers.get(inst.index()).copied().unwrap_or_default()
    }

    fn num_vregs(&self) -> usize {
        self.function.values().len()
    }

    fn spillslot_size(&self, class: ra::RegClass) -> usize {
        self.numbering.slots[class as usize]
    }

    /// A block that splits an edge is cold if either end is.
    fn is_block_cold(&self, block: ra::Block) -> bool {
        let function = self.function;
        match block.index().checked_sub(function.blocks().len()).map(|added| self.splits[added]) {
            Some(edge) => {
                function.is_cold(function.source(edge)) || function.is_cold(function.target(edge))
            }
            None => function.is_cold(ours(block)),
        }
    }

    fn allow_multiple_vreg_defs(&self) -> bool {
        true
    }
}

fn ours(block: ra::Block) -> Block {
    Block::new(block.index())
}
