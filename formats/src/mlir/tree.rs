//! The tree of operations, as spans of the text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use regcolor_core::id;
use regcolor_core::index::{Id, IdVec};
use regcolor_core::pool::Register;

use super::ops::{Role, Rule};
use super::registers::Kind;
use super::{Fault, Span, lexer};
use crate::{Document, InputError};

id!(
    /// A block of a [`Module`](super::Module).
    pub Block(u32)
);
id!(
    /// A result or a block argument of a [`Module`](super::Module).
    pub Value(u32)
);
id!(pub(super) Op(u32));

#[derive(Debug)]
pub(super) struct Tree {
    pub(super) document: Arc<Document>,
    pub(super) ops: IdVec<Op, OpData>,
    /// The first is the file itself.
    pub(super) blocks: IdVec<Block, BlockData>,
    /// An operation's results come after the values of its regions.
    pub(super) values: IdVec<Value, ValueData>,
}

#[derive(Debug, Default)]
pub(super) struct OpData {
    /// Its name, with the quotes.
    pub(super) span: Span,
    pub(super) rule: Rule,
    pub(super) operands: Vec<Value>,
    pub(super) operand_types: Vec<Span>,
    pub(super) results: Vec<Value>,
    pub(super) successors: Vec<Block>,
    pub(super) regions: Vec<Vec<Block>>,
    /// Its properties and its attributes.
    pub(super) dictionaries: [Span; 2],
}

#[derive(Debug, Default)]
pub(super) struct BlockData {
    pub(super) label: Span,
    pub(super) args: Vec<Value>,
    pub(super) ops: Vec<Op>,
    /// The numbers of the values that it defines, at any depth.
    pub(super) values: Range<usize>,
}

#[derive(Debug)]
pub(super) struct ValueData {
    pub(super) name: Span,
    /// Which of the results `%name:N` it is.
    pub(super) member: Option<usize>,
    pub(super) type_span: Span,
    /// `None` if it is no register.
    pub(super) kind: Option<&'static Kind>,
    /// The register that the text gives it.
    pub(super) register: Option<Register>,
}

impl Tree {
    pub(super) fn text(&self, span: &Span) -> &str {
        &self.document.text()[span.clone()]
    }

    pub(super) fn error(&self, (span, cause): Fault) -> InputError {
        self.document.place(span).error(cause)
    }

    pub(super) fn op_name(&self, op: &OpData) -> &str {
        self.text(&op.span).trim_matches('"')
    }

    pub(super) fn value_name(&self, value: Value) -> Cow<'_, str> {
        let ValueData { name, member, .. } = &self.values[value];
        member
            .map_or(self.text(name).into(), |member| format!("{}#{member}", self.text(name)).into())
    }

    /// The type that `value` has in `register`.
    pub(super) fn type_name(&self, value: Value, register: Option<Register>) -> String {
        let ValueData { kind, type_span, .. } = &self.values[value];
        match (kind, register) {
            (None, _) => self.text(type_span).into(),
            (Some(kind), None) => format!("!{}", kind.name),
            (Some(kind), Some(it)) => format!("!{}<{}>", kind.name, kind.register_name(it)),
        }
    }

    /// The text of the property or attribute `key`.
    pub(super) fn attribute(&self, op: &OpData, key: &str) -> Option<&str> {
        op.dictionaries.iter().find_map(|span| lexer::look_up(self.text(span), key))
    }

    /// The number that `op` loads, if it is a constant and its immediate is one.
    pub(super) fn constant(&self, op: &OpData) -> Option<i64> {
        let immediate =
            (op.rule.role == Role::Constant).then(|| self.attribute(op, "immediate"))??;
        let number = immediate.split(':').next()?.trim();
        number.strip_prefix("0x").map_or(number.parse(), |hex| i64::from_str_radix(hex, 16)).ok()
    }

    pub(super) fn ops_of(&self, block: Block) -> impl DoubleEndedIterator<Item = &OpData> {
        self.blocks[block].ops.iter().map(|&op| &self.ops[op])
    }

    /// The operations of `region` in the order of the text, nested ones included, but not those
    /// of nested functions and modules.
    pub(super) fn walk(&self, region: &[Block]) -> Vec<&OpData> {
        let mut all = Vec::new();
        for op in region.iter().flat_map(|&block| self.ops_of(block)) {
            if !matches!(op.rule.role, Role::Function | Role::Container) {
                all.push(op);
                for region in op.regions.iter() {
                    all.extend(self.walk(region));
                }
            }
        }
        all
    }

    /// The numbers of the values that `region` defines, at any depth.
    pub(super) fn values_in(&self, region: &[Block]) -> Range<usize> {
        let values = |block: &Block| &self.blocks[*block].values;
        region.first().zip(region.last()).map_or(0..0, |(a, b)| values(a).start..values(b).end)
    }

    pub(super) fn values_of(&self, region: &[Block]) -> impl Iterator<Item = Value> + use<> {
        self.values_in(region).map(Value::new)
    }
}
