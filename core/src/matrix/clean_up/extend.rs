//! Removing a load by keeping its value in a register on the paths that lead to it.
//!
//! The search goes backwards from the load for as long as one register is free everywhere that it
//! has been. A path ends where the value is in a register. Where a path is blocked, the value is
//! loaded on that edge, which is a gain if the edge is colder. So a load leaves a loop, or moves
//! behind a rare call.

use super::Load;
use crate::analysis::{LiveRange, Position, Use};
use crate::ir::{Block, Constraint, Edge, Value};
use crate::machine::{Reg, RegSet};
use crate::matrix::Matrix;

/// How many blocks the search for one load may enter. This keeps the pass linear.
const MAX_BLOCKS: u32 = 24;
/// A move is taken to cost at least this share of a load, so that two never replace one.
const LEAST_MOVE: f32 = 0.5;

/// A place where the region meets a register that the value is in already.
#[derive(Clone, Copy, Debug)]
struct Contact {
    reg: Reg,
    /// How often a move runs there if the region gets another register.
    frequency: f32,
    /// Inside a block: the block, and the range that has `reg`.
    segment: Option<(Block, LiveRange)>,
    /// The registers to which all of that range can go instead, at no cost.
    alternatives: RegSet,
}

/// The ranges over which a value would be kept.
#[derive(Debug, Default)]
pub(super) struct Region {
    pieces: Vec<LiveRange>,
    contacts: Vec<Contact>,
    /// The registers that are free over all pieces.
    free: RegSet,
    blocks_left: u32,
}

impl Region {
    pub(super) fn try_to_remove(&mut self, matrix: &mut Matrix<'_>, load: &Load) {
        let &Load { value, block, at, until, into, frequency } = load;
        if matrix.reg_before(value, block, at).is_some() {
            return;
        }
        self.pieces.clear();
        self.contacts.clear();
        self.free = matrix.cx.function().home(value) - matrix.unused_callee_saved();
        self.blocks_left = MAX_BLOCKS;
        let Some(new_loads) = self.reach(matrix, value, block, until, frequency) else { return };
        if let Some(reg) = into {
            let is_inside = at < matrix.cx.order().end(block);
            let segment = matrix.segment_at(value, at.early()).filter(|_| is_inside);
            let segment = segment.map(|segment| (block, segment.range(value)));
            self.contacts.push(Contact { reg, frequency, segment, alternatives: RegSet::EMPTY });
        }
        let Some((reg, moves)) = self.choose_register(matrix, value) else { return };
        let move_price = (matrix.cx.prices().copy / matrix.reload_price(value)) as f32;
        if new_loads + moves * move_price.max(LEAST_MOVE) < 0.99 * frequency {
            self.commit(matrix, reg);
        }
    }

    /// Adds what keeps `value` in a register up to `to` in `block`. Returns the frequency of the
    /// loads that this needs, unless that reaches `limit`.
    fn reach(
        &mut self,
        matrix: &Matrix<'_>,
        value: Value,
        block: Block,
        to: Position,
        limit: f32,
    ) -> Option<f32> {
        let (cx, function) = (matrix.cx, matrix.cx.function());
        let (start, definition) = (cx.order().start(block), &cx.live_ranges().of(value)[0]);
        let is_defined_here = start < definition.from && definition.from < cx.order().end(block);
        let mut piece = LiveRange { value, from: start, to };
        let previous = matrix.last_segment(piece);
        if let Some(segment) = previous {
            piece.from = segment.to.min(to);
        } else if is_defined_here {
            piece.from = definition.from;
        }
        // A cycle has led back to a block of the region.
        let met = self.pieces.iter().filter(|it| it.from < to && piece.from < it.to);
        if let Some(end) = met.clone().map(|other| other.to).max() {
            let is_own = met.clone().all(|other| other.value == value);
            return (is_own && self.add(matrix, LiveRange { from: end, ..piece })).then_some(0.0);
        }
        self.blocks_left = self.blocks_left.checked_sub(1)?;
        if !self.add(matrix, piece) {
            return None;
        }
        if previous.is_some() || is_defined_here {
            let reg = match previous {
                Some(segment) => segment.reg,
                None => matrix.fixed_result(definition)?,
            };
            let segment = previous.map(|segment| (block, segment.range(value)));
            let frequency = cx.frequency().block(block) as f32;
            self.contacts.push(Contact { reg, frequency, segment, alternatives: RegSet::EMPTY });
            return Some(0.0);
        }
        let param = function.params(block).iter().position(|&param| param == value);
        let mut loads = 0.0;
        for &edge in function.edges_in(block) {
            let arg = param.map_or(value, |index| function.args(edge)[index]);
            if arg != Value::UNDEFINED {
                loads += self.reach_edge(matrix, arg, edge, limit - loads);
            }
            if loads >= limit {
                return None;
            }
        }
        Some(loads)
    }

    /// The same for the start of `edge`. If going further back does not pay, the load is on the edge.
    fn reach_edge(&mut self, matrix: &Matrix<'_>, value: Value, edge: Edge, limit: f32) -> f32 {
        let frequency = matrix.cx.frequency().edge(edge) as f32;
        if let Some(reg) = matrix.reg_on(edge, value) {
            self.contacts.push(Contact {
                reg,
                frequency,
                segment: None,
                alternatives: RegSet::EMPTY,
            });
            return 0.0;
        }
        let (pieces, contacts, free) = (self.pieces.len(), self.contacts.len(), self.free);
        let source = matrix.cx.function().real_source(edge);
        let end = matrix.cx.order().end(source);
        self.reach(matrix, value, source, end, limit.min(0.99 * frequency)).unwrap_or_else(|| {
            self.pieces.truncate(pieces);
            self.contacts.truncate(contacts);
            self.free = free;
            frequency
        })
    }

    /// Adds `piece`, and says whether any register is still free.
    fn add(&mut self, matrix: &Matrix<'_>, piece: LiveRange) -> bool {
        if piece.from < piece.to {
            self.free = matrix.free(&[piece], self.free & matrix.cx.function().home(piece.value));
            self.pieces.push(piece);
        }
        !self.free.is_empty()
    }

    /// The free register that needs the fewest moves, and their frequency.
    fn choose_register(&mut self, matrix: &Matrix<'_>, value: Value) -> Option<(Reg, f32)> {
        if let Some(reg) = self.contacts.first().map(|contact| contact.reg)
            && self.free.contains(reg)
            && self.contacts.iter().all(|contact| contact.reg == reg)
        {
            return Some((reg, 0.0));
        }
        for contact in &mut self.contacts {
            let Some((block, range)) = contact.segment else { continue };
            contact.alternatives = alternatives(matrix, block, range, self.free);
            if let Some(overlap) = handover(range, &self.pieces) {
                let movable = accepted(matrix, overlap, self.free) | contact.alternatives;
                self.free &= movable | RegSet::of(contact.reg);
            }
        }
        let moves = |reg: Reg| {
            let apart =
                self.contacts.iter().filter(|it| it.reg != reg && !it.alternatives.contains(reg));
            apart.fold(0.0, |sum, contact| sum + contact.frequency)
        };
        let order = matrix.cx.machine().order(matrix.cx.function().class(value)).iter().copied();
        let regs = self.contacts.iter().map(|contact| contact.reg).take(2).chain(order);
        let priced = regs.filter(|&reg| self.free.contains(reg)).map(|reg| (reg, moves(reg)));
        priced.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn commit(&mut self, matrix: &mut Matrix<'_>, reg: Reg) {
        for contact in self.contacts.iter().filter(|contact| contact.reg != reg) {
            let Some((_, range)) = contact.segment else { continue };
            let moved = match contact.alternatives.contains(reg) {
                true => Some(range),
                false => handover(range, &self.pieces),
            };
            // Another contact or a piece may have come to want the register there.
            let is_free = |it: &LiveRange| {
                let overlaps = |piece: &LiveRange| piece.from < it.to && it.from < piece.to;
                matrix.free_until(*it, reg) == it.to && !self.pieces.iter().any(overlaps)
            };
            if let Some(moved) = moved.filter(is_free) {
                matrix.unassign(moved);
                matrix.insert(moved, reg);
            }
        }
        for &piece in &self.pieces {
            // A move can only come between instructions.
            let continues = matrix.reg_at(piece.value, piece.from.previous()) == Some(reg);
            let is_definition = piece.from == matrix.cx.live_ranges().of(piece.value)[0].from;
            let is_inside = piece.from > piece.from.early() && !continues && !is_definition;
            let from = if is_inside { piece.from.skip(1) } else { piece.from };
            if from < piece.to {
                matrix.insert(LiveRange { from, ..piece }, reg);
            }
        }
    }
}

/// If a piece continues `range` from the middle of an instruction, the part of `range` that must go
/// to the piece's register as well, since the move has to come before the instruction.
fn handover(range: LiveRange, pieces: &[LiveRange]) -> Option<LiveRange> {
    let is_continued = || pieces.iter().any(|it| (it.value, it.from) == (range.value, range.to));
    (range.to == range.to.late() && is_continued())
        .then(|| LiveRange { from: range.to.early(), ..range })
}

/// Those of `regs` that are free over `range`, and that its operands accept.
fn accepted(matrix: &Matrix<'_>, range: LiveRange, mut regs: RegSet) -> RegSet {
    if !matrix.copies(range.value).is_empty() {
        return RegSet::EMPTY;
    }
    for position in matrix.cx.uses().within(range).iter().filter(|it| it.needs_register) {
        regs &= position.allowed(matrix.cx.function());
    }
    matrix.free(&[range], regs)
}

/// Those of `regs` to which all of `range` can go with no further move. That holds where it lies
/// inside `block`, has no neighbor in another register, and is not part of a copy or a tie.
fn alternatives(matrix: &Matrix<'_>, block: Block, range: LiveRange, regs: RegSet) -> RegSet {
    let (cx, function) = (matrix.cx, matrix.cx.function());
    if range.from <= cx.order().start(block) || range.to >= cx.order().end(block) {
        return RegSet::EMPTY;
    }
    let around = LiveRange {
        from: range.from.gap().previous().late(),
        to: range.to.skip(1).late(),
        ..range
    };
    let is_plain = |position: &Use| {
        let is_class = matches!(position.operand(function).constraint, Constraint::Class(_));
        is_class && position.needs_register && !function.is_copy(position.inst)
    };
    match matrix.segments_within(around).take(2).count() {
        1 if cx.uses().within(range).iter().all(is_plain) => accepted(matrix, range, regs),
        _ => RegSet::EMPTY,
    }
}
