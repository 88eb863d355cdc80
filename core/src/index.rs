//! Typed indices, and the flat containers that they index.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

/// A small integer that names one kind of thing.
pub trait Id: Copy {
    /// The identifier numbered `index`.
    fn new(index: usize) -> Self;
    /// Its number, from 0.
    fn index(self) -> usize;
}

/// Declares a typed index.
#[macro_export]
macro_rules! id {
    ($(#[$doc:meta])* $visibility:vis $name:ident($repr:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name($repr);

        impl $crate::index::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                debug_assert!(<$repr>::try_from(index).is_ok());
                Self(index as $repr)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

/// An iterator over consecutive identifiers.
#[derive(Clone, Debug)]
pub struct Ids<I>(Range<u32>, PhantomData<I>);

impl<I: Id> Ids<I> {
    #[inline]
    pub(crate) fn new(range: Range<u32>) -> Self {
        Self(range, PhantomData)
    }

    /// The first `count` identifiers.
    #[inline]
    pub fn up_to(count: usize) -> Self {
        Self::new(0..count as u32)
    }
}

impl<I: Id> Iterator for Ids<I> {
    type Item = I;

    #[inline]
    fn next(&mut self) -> Option<I> {
        self.0.next().map(|index| I::new(index as usize))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<I: Id> DoubleEndedIterator for Ids<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I> {
        self.0.next_back().map(|index| I::new(index as usize))
    }
}

impl<I: Id> ExactSizeIterator for Ids<I> {}

/// A vector that only `I` can index.
#[derive(Clone, Debug, PartialEq)]
pub struct IdVec<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> IdVec<I, T> {
    /// `len` copies of `item`.
    pub fn filled(item: T, len: usize) -> Self
    where
        T: Clone,
    {
        Self(vec![item; len], PhantomData)
    }

    /// Becomes `len` copies of `item`, and keeps its buffer.
    pub fn reset(&mut self, item: T, len: usize)
    where
        T: Clone,
    {
        self.0.clear();
        self.0.resize(len, item);
    }

    /// Appends `item` and returns its identifier.
    #[inline]
    pub fn push(&mut self, item: T) -> I {
        self.0.push(item);
        I::new(self.0.len() - 1)
    }

    /// The same as [`Self::filled`], in the buffer of this vector.
    #[must_use]
    pub(crate) fn refilled(mut self, item: T, len: usize) -> Self
    where
        T: Clone,
    {
        self.reset(item, len);
        self
    }

    /// Removes every item, and keeps its buffer.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The identifiers of all items.
    pub fn ids(&self) -> Ids<I> {
        Ids::up_to(self.0.len())
    }
}

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<It: IntoIterator<Item = T>>(items: It) -> Self {
        Self(items.into_iter().collect(), PhantomData)
    }
}

impl<I, T> Deref for IdVec<I, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<I, T> DerefMut for IdVec<I, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

/// [`Vec::retain`] with no branch on `keep`, which is faster where that is hard to predict.
#[inline]
pub(crate) fn retain<T: Copy>(list: &mut Vec<T>, mut keep: impl FnMut(&T) -> bool) {
    let (items, mut kept) = (&mut list[..], 0);
    for index in 0..items.len() {
        let item = items[index];
        items[kept] = item;
        kept += usize::from(keep(&item));
    }
    list.truncate(kept);
}

/// A list for each identifier, all in one array.
#[derive(Clone, Debug, PartialEq)]
pub struct Lists<I, T> {
    /// List `i` is `items[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<I>,
}

impl<I: Id, T> Lists<I, T> {
    /// Sorts `pairs` into `count` lists in linear time. Each list keeps the order of `pairs`.
    pub fn group(count: usize, pairs: impl Iterator<Item = (I, T)> + Clone) -> Self
    where
        T: Copy + Default,
    {
        let mut lists = Self::with_capacity(count + 1, 0);
        lists.regroup(count, pairs);
        lists
    }

    /// The same, in the buffers of these lists.
    pub(crate) fn regroup(&mut self, count: usize, pairs: impl Iterator<Item = (I, T)> + Clone)
    where
        T: Copy + Default,
    {
        let mut lists = self.filling(count, pairs.clone().map(|pair| pair.0));
        // Adapters such as `flat_map` are much faster under `for_each` than in a loop.
        pairs.for_each(move |(key, item)| lists.push(key, item));
    }

    /// Makes room for `count` new lists, with one item for each of `keys`.
    pub(crate) fn filling(
        &mut self,
        count: usize,
        keys: impl Iterator<Item = I>,
    ) -> Filling<'_, I, T>
    where
        T: Copy + Default,
    {
        self.bounds.clear();
        self.bounds.resize(count + 2, 0);
        let lengths = &mut self.bounds[2..];
        keys.for_each(move |key| lengths[key.index()] += 1);
        let mut total = 0;
        for bound in &mut self.bounds {
            total += *bound;
            *bound = total;
        }
        // Old items may stay, for each will be overwritten.
        self.items.reserve_exact((total as usize).saturating_sub(self.items.len()));
        self.items.resize(total as usize, T::default());
        self.bounds.pop();
        Filling { next: &mut self.bounds[1..], items: &mut self.items, key: PhantomData }
    }

    /// No lists, with room for this many lists and items.
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut bounds = Vec::with_capacity(lists + 1);
        bounds.push(0);
        Self { bounds, items: Vec::with_capacity(items), key: PhantomData }
    }

    /// Appends the list of the items that `fill` pushes, and returns its identifier.
    #[inline]
    pub(crate) fn push_with(&mut self, fill: impl FnOnce(&mut Vec<T>)) -> I {
        fill(&mut self.items);
        self.bounds.push(self.items.len() as u32);
        I::new(self.bounds.len() - 2)
    }

    /// Appends a list and returns its identifier.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) -> I {
        self.push_with(|items| items.extend(list))
    }

    /// Drops the items for which `keep` is false.
    pub fn retain(&mut self, mut keep: impl FnMut(I, &T) -> bool)
    where
        T: Copy,
    {
        let (items, mut start, mut kept) = (&mut self.items[..], 0, 0);
        for (id, end) in self.bounds[1..].iter_mut().enumerate() {
            for index in std::mem::replace(&mut start, *end as usize)..*end as usize {
                let item = items[index];
                items[kept] = item;
                kept += usize::from(keep(I::new(id), &item));
            }
            *end = kept as u32;
        }
        self.items.truncate(kept);
    }

    /// The identifiers of all lists.
    pub fn ids(&self) -> Ids<I> {
        Ids::up_to(self.bounds.len() - 1)
    }

    /// Where the list of `id` lies in [`Self::items`].
    #[inline]
    pub fn span(&self, id: I) -> Range<usize> {
        // The end goes first, so that its bounds check covers both.
        let end = self.bounds[id.index() + 1] as usize;
        self.bounds[id.index()] as usize..end
    }

    /// All lists, one after another.
    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }
}

/// Lists whose lengths are known. They are complete once every item has been pushed.
pub(crate) struct Filling<'a, I, T> {
    /// Where the next item of each list goes. In the end that is the list's upper bound.
    next: &'a mut [u32],
    items: &'a mut [T],
    key: PhantomData<I>,
}

impl<I: Id, T> Filling<'_, I, T> {
    #[inline]
    pub(crate) fn push(&mut self, key: I, item: T) {
        let next = &mut self.next[key.index()];
        self.items[*next as usize] = item;
        *next += 1;
    }
}

impl<I, T> Default for Lists<I, T> {
    fn default() -> Self {
        Self { bounds: vec![0], items: Vec::new(), key: PhantomData }
    }
}

impl<I: Id, T> Index<I> for Lists<I, T> {
    type Output = [T];

    #[inline]
    fn index(&self, id: I) -> &[T] {
        &self.items[self.span(id)]
    }
}

impl<I: Id, T> IndexMut<I> for Lists<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut [T] {
        let span = self.span(id);
        &mut self.items[span]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    id!(Key(u32));

    #[test]
    fn grouping_is_stable_and_keeps_empty_lists() {
        let pairs = [(2, 'a'), (0, 'b'), (2, 'c')].map(|(key, item)| (Key::new(key), item));
        let lists = Lists::group(4, pairs.into_iter());
        let all: Vec<&[char]> = Ids::up_to(4).map(|key| &lists[key]).collect();
        assert_eq!(all, [&['b'][..], &[], &['a', 'c'], &[]]);
    }
}
