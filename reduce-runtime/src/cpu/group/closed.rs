//! The earlier leaves of the groups that have any.

use crate::ReduceOp;
use crate::cpu::Cpu;
use crate::cpu::kernels::inlined;
use crate::cpu::reader::prefetch;
use crate::monoid::reducer::joined;
use crate::monoid::tree::Tree;

const WAITING_BYTES: usize = 1024;

/// A group's tree is found by two indexes. A hash table would miss the cache more often than the group's elements do.
#[derive(Clone, Debug)]
pub struct Closed<M> {
    /// The lowest group that can have a tree.
    first: usize,
    /// For each group from that one on, the place of its tree, counted from one. Zero, or no entry, means none.
    places: Vec<usize>,
    trees: Vec<(usize, Tree<M>)>,
    /// Leaves on their way to the trees. Taken together, their misses of the cache overlap.
    waiting: Vec<(usize, M)>,
}

impl<M> Closed<M> {
    pub fn new(first: usize) -> Self {
        Self { first, places: Vec::new(), trees: Vec::new(), waiting: Vec::new() }
    }
}

impl<M: ReduceOp> Closed<M> {
    /// It panics for a group with no tree.
    pub fn get(&self, group: usize) -> &Tree<M> {
        &self.trees[self.places[group - self.first] - 1].1
    }

    /// Adds a group's next leaf. No other method sees it before [`Self::settle`].
    #[inline(always)]
    pub fn push(&mut self, group: usize, leaf: M) {
        self.waiting.push((group, leaf));
        if size_of_val(&self.waiting[..]) >= WAITING_BYTES {
            self.settle();
        }
    }

    #[inline(never)]
    pub fn settle(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        let mut waiting = std::mem::take(&mut self.waiting);
        for (group, _) in &mut waiting {
            *group = match self.places.get(*group - self.first) {
                Some(&place @ 1..) => place,
                _ => self.insert(*group, Tree::new()),
            } - 1;
        }
        for &(place, _) in &waiting {
            prefetch(&self.trees[place]);
            prefetch((&raw const self.trees[place]).wrapping_add(1).wrapping_byte_sub(1));
        }
        // No level changes a join's result.
        Cpu::new().run_scalar::<M, _>(inlined!(|| {
            for &(place, leaf) in &waiting {
                self.trees[place].1.push(leaf, 1, joined);
            }
        }));
        waiting.clear();
        self.waiting = waiting;
    }

    #[inline(never)]
    fn insert(&mut self, group: usize, tree: Tree<M>) -> usize {
        self.trees.push((group, tree));
        self.places.resize(self.places.len().max(group - self.first + 1), 0);
        self.places[group - self.first] = self.trees.len();
        self.trees.len()
    }

    /// Takes away the trees of the groups from `first` on.
    pub fn split_off(&mut self, first: usize) -> Self {
        let (all, mut later) = (std::mem::replace(self, Self::new(self.first)), Self::new(first));
        for (group, tree) in all.trees {
            if group < first { &mut *self } else { &mut later }.insert(group, tree);
        }
        later
    }

    /// Adds the trees of other groups, whose numbers fall by `lowered`.
    pub fn append(&mut self, other: Self, lowered: usize) {
        other.trees.into_iter().for_each(|(group, tree)| _ = self.insert(group - lowered, tree));
    }

    #[cfg(feature = "datafusion")]
    pub fn heap_bytes(&self) -> usize {
        self.places.capacity() * size_of::<usize>() + self.trees.capacity() * size_of::<(usize, Tree<M>)>()
    }
}
