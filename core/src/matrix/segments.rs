//! The registers that one value has, in order of position.

use std::collections::BTreeMap;

use crate::analysis::{LiveRange, Position};
use crate::ir::Value;
use crate::machine::Reg;

/// Past this length a list becomes a tree, so that a change in its middle stays cheap.
const LONG: usize = 256;

/// A stretch of positions over which a value has one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Segment {
    pub(super) from: Position,
    pub(super) to: Position,
    pub(super) reg: Reg,
}

impl Segment {
    #[inline]
    pub(super) fn range(self, value: Value) -> LiveRange {
        LiveRange { value, from: self.from, to: self.to }
    }
}

/// Disjoint segments. Most values have one.
#[derive(Clone, Debug, Default)]
pub(super) enum Segments {
    #[default]
    None,
    One(Segment),
    List(Vec<Segment>),
    /// By their ends.
    Tree(BTreeMap<Position, Segment>),
}

impl Segments {
    /// The first segment that ends after `position`.
    #[inline]
    pub(super) fn next(&self, position: Position) -> Option<Segment> {
        match self {
            Self::None => None,
            Self::One(only) => (only.to > position).then_some(*only),
            Self::List(list) => list.get(list.partition_point(|it| it.to <= position)).copied(),
            Self::Tree(tree) => next_in_tree(tree, position),
        }
    }

    /// The last segment that begins before `position`.
    #[inline]
    pub(super) fn previous(&self, position: Position) -> Option<Segment> {
        match self {
            Self::None => None,
            Self::One(only) => (only.from < position).then_some(*only),
            Self::List(list) => {
                list[..list.partition_point(|it| it.from < position)].last().copied()
            }
            Self::Tree(tree) => next_in_tree(tree, position)
                .filter(|it| it.from < position)
                .or_else(|| tree.range(..=position).next_back().map(|it| *it.1)),
        }
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = Segment> {
        let (mut list, mut tree) = match self {
            Self::None => ([].iter(), None),
            Self::One(only) => (std::slice::from_ref(only).iter(), None),
            Self::List(list) => (list.iter(), None),
            Self::Tree(tree) => ([].iter(), Some(tree.values())),
        };
        std::iter::from_fn(move || list.next().or_else(|| tree.as_mut()?.next()).copied())
    }

    /// Adds a segment that overlaps none, and merges it with those that it touches in its register.
    #[inline]
    pub(super) fn insert(&mut self, mut new: Segment) {
        match self {
            Self::None => return *self = Self::One(new),
            Self::List(list) if list.last().is_some_and(|last| last.to < new.from) => {
                return list.push(new);
            }
            _ => {}
        }
        if let Some(next) = self.next(new.to).filter(|it| (it.from, it.reg) == (new.to, new.reg)) {
            self.remove(next);
            new.to = next.to;
        }
        match self.previous(new.from).filter(|it| (it.to, it.reg) == (new.from, new.reg)) {
            Some(previous) => self.replace(previous, Segment { to: new.to, ..previous }),
            None => self.add(new),
        }
    }

    /// Takes `from..to` out of `segment`, which is one of these and covers it.
    pub(super) fn cut(&mut self, segment: Segment, from: Position, to: Position) {
        let (before, after) = (Segment { to: from, ..segment }, Segment { from: to, ..segment });
        match (segment.from < from, to < segment.to) {
            (false, false) => self.remove(segment),
            (true, false) => self.replace(segment, before),
            (false, true) => self.replace(segment, after),
            (true, true) => {
                self.replace(segment, before);
                self.add(after);
            }
        }
    }

    fn add(&mut self, new: Segment) {
        match self {
            Self::None => *self = Self::One(new),
            Self::One(only) => {
                let mut list = Vec::with_capacity(8);
                list.extend(if only.to < new.to { [*only, new] } else { [new, *only] });
                *self = Self::List(list);
            }
            Self::List(list) if list.len() < LONG => {
                list.insert(list.partition_point(|it| it.to < new.to), new);
            }
            Self::List(list) => {
                *self = Self::Tree(list.iter().chain([&new]).map(|&it| (it.to, it)).collect());
            }
            Self::Tree(tree) => _ = tree.insert(new.to, new),
        }
    }

    fn remove(&mut self, old: Segment) {
        match self {
            Self::None | Self::One(_) => *self = Self::None,
            Self::List(list) if list.len() <= LONG => {
                list.remove(list.partition_point(|it| it.to < old.to));
            }
            Self::List(list) => {
                let others = list.iter().filter(|&&it| it != old);
                *self = Self::Tree(others.map(|&it| (it.to, it)).collect());
            }
            Self::Tree(tree) => _ = tree.remove(&old.to),
        }
    }

    /// `new` must have the place of `old` in the order.
    fn replace(&mut self, old: Segment, new: Segment) {
        match self {
            Self::None | Self::One(_) => *self = Self::One(new),
            Self::List(list) => {
                let index = list.partition_point(|it| it.to < old.to);
                list[index] = new;
            }
            Self::Tree(tree) => {
                tree.remove(&old.to);
                tree.insert(new.to, new);
            }
        }
    }
}

#[cold]
fn next_in_tree(tree: &BTreeMap<Position, Segment>, position: Position) -> Option<Segment> {
    tree.range(position.next()..).next().map(|it| *it.1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Id;

    /// Against a plain array, with enough segments to pass through every form.
    #[test]
    fn segments_agree_with_a_register_for_each_position() {
        const SIZE: usize = 8 * LONG;
        let (mut segments, mut plain) = (Segments::default(), vec![None; SIZE]);
        for step in 0..3 * SIZE {
            let at = step * step * 31 % 2039;
            let (from, to) = (Position::numbered(at), Position::numbered(at + 1));
            match (plain[at].take(), segments.next(from)) {
                (Some(_), next) => segments.cut(next.unwrap(), from, to),
                (None, next) => {
                    assert!(next.is_none_or(|it| it.from >= to));
                    let reg = *plain[at].insert(Reg::new(step / 7 % 2));
                    segments.insert(Segment { from, to, reg });
                }
            }
            if step % 64 == 0 || step < 64 {
                let (mut runs, mut start) = (Vec::new(), 0);
                for run in plain.chunk_by(|a, b| a == b) {
                    let [from, to] = [start, start + run.len()].map(Position::numbered);
                    runs.extend(run[0].map(|reg| Segment { from, to, reg }));
                    start += run.len();
                }
                assert_eq!(segments.iter().collect::<Vec<_>>(), runs);
                assert_eq!(segments.previous(from), runs.into_iter().rfind(|it| it.from < from));
            }
        }
        assert!(matches!(segments, Segments::Tree(_)));
    }
}
