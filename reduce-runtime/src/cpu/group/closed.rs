//! The earlier leaves of the groups that have any.

use crate::monoid::tree::Tree;

/// A group's tree is found by two indexes. A hash table would miss the cache more often than the group's elements do.
#[derive(Clone, Debug)]
pub struct Closed<M> {
    /// The lowest group that can have a tree.
    first: usize,
    /// For each group from that one on, the place of its tree, counted from one. Zero, or no entry, means none.
    places: Vec<usize>,
    trees: Vec<(usize, Tree<M>)>,
}

impl<M> Closed<M> {
    pub fn new(first: usize) -> Self {
        Self { first, places: Vec::new(), trees: Vec::new() }
    }
}

impl<M: Copy> Closed<M> {
    /// It panics for a group with no tree.
    pub fn get(&self, group: usize) -> &Tree<M> {
        &self.trees[self.places[group - self.first] - 1].1
    }

    #[inline(always)]
    pub fn get_or_insert(&mut self, group: usize) -> &mut Tree<M> {
        let place = match self.places.get(group - self.first) {
            Some(&place @ 1..) => place,
            _ => self.insert(group, Tree::new()),
        };
        &mut self.trees[place - 1].1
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
