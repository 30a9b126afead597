//! The fixed tree, built from left to right.

use std::ops::Range;

use smallvec::SmallVec;

/// The elements or tiles that a state absorbs in a loop. A tail and the trees above keep the total within 256.
pub(crate) const MAX_RUN: usize = 192;

/// The depths of the pending subtrees that value number `number` joins, deepest first, as a binary counter carries. The
/// result then waits at the start of the range. The last value joins them all.
#[inline(always)]
pub(crate) fn carries(number: u64, is_last: bool) -> Range<usize> {
    let pending = number.count_ones() as usize;
    (if is_last { 0 } else { pending - number.trailing_ones() as usize })..pending
}

/// The complete subtrees of the values so far, largest first: one for each set bit of their count.
#[derive(Clone, Debug)]
pub(crate) struct Tree<T> {
    subtrees: SmallVec<[T; 4]>,
    count: u64,
}

impl<T: Copy> Tree<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { subtrees: SmallVec::new(), count: 0 }
    }

    /// Adds the root of `width` values: a power of two that divides the count so far.
    #[inline(always)]
    pub fn push(&mut self, mut value: T, width: u64, combine: impl Fn(T, T) -> T) {
        for _ in carries(self.count >> width.trailing_zeros(), false) {
            value = combine(self.subtrees.pop().expect("each set bit has a subtree"), value);
        }
        self.subtrees.push(value);
        self.count += width;
    }

    /// The one value of a tree that is never given a second.
    pub fn only(&mut self, first: impl FnOnce() -> T) -> &mut T {
        if self.count == 0 {
            self.push(first(), 1, |_, later| later);
        }
        &mut self.subtrees[0]
    }

    #[inline(always)]
    pub fn root(&self, combine: impl Fn(T, T) -> T) -> Option<T> {
        self.root_with(None, combine)
    }

    /// The root, if this were the last value.
    #[inline(always)]
    pub fn root_with(&self, last: Option<T>, combine: impl Fn(T, T) -> T) -> Option<T> {
        let mut subtrees = self.subtrees.iter().rev();
        let mut root = last.or_else(|| subtrees.next().copied())?;
        for &subtree in subtrees {
            root = combine(subtree, root);
        }
        Some(root)
    }
}

/// The fixed tree over `values`.
pub(crate) fn root<T: Copy>(values: impl IntoIterator<Item = T>, combine: fn(T, T) -> T) -> Option<T> {
    let mut tree = Tree::new();
    values.into_iter().for_each(|value| tree.push(value, 1, combine));
    tree.root(combine)
}

/// The length of the left subtree of `len` elements, for more than a leaf of them.
#[inline]
pub(crate) fn left_len(len: usize) -> usize {
    len.next_power_of_two() / 2
}
