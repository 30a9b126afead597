//! The aligned subtrees of the leaves that windows share.

use std::ops::Range;

use crate::ReduceOp;
use crate::cpu::kernels::inlined;
use crate::cpu::lines::{Lockstep, Strip, Team};

/// Those within the latest range of leaves. Neither end of that range falls between calls.
pub struct Subtrees<S> {
    /// A ring whose length is a power of two. Leaf `n` is at `2 * n`, and each subtree between its halves.
    nodes: Vec<S>,
    /// The first leaf that has not been read.
    next: usize,
}

impl<S> Subtrees<S> {
    pub fn new() -> Self {
        Self { nodes: Vec::new(), next: 0 }
    }

    #[inline(always)]
    fn place(&self, first: usize, leaves: usize) -> usize {
        (2 * first + leaves - 1) & (self.nodes.len() - 1)
    }

    /// Takes the largest subtree from the start of a range that is not empty.
    #[inline(always)]
    pub fn take(&self, leaves: &mut Range<usize>) -> &S {
        let (first, count) =
            (leaves.start, 1 << leaves.start.trailing_zeros().min((leaves.end - leaves.start).ilog2()));
        leaves.start += count;
        &self.nodes[self.place(first, count)]
    }

    /// Moves on to these leaves. `total` makes the states of each new one.
    #[inline(always)]
    pub fn cover<M: ReduceOp>(&mut self, team: Team, leaves: Range<usize>, mut total: impl FnMut(usize, &mut S))
    where
        S: Lockstep<M>,
    {
        if self.nodes.len() < 2 * leaves.len() {
            self.grow(2 * leaves.len());
        }
        for leaf in self.next.max(leaves.start)..leaves.end {
            let place = self.place(leaf, 1);
            total(leaf, &mut self.nodes[place]);
            for height in 0..(leaf + 1).trailing_zeros().min((leaf + 1 - leaves.start).ilog2()) {
                let (half, middle) = (1 << height, leaf + 1 - (1 << height));
                let places =
                    [self.place(middle - half, 2 * half), self.place(middle - half, half), self.place(middle, half)];
                let [parent, earlier, later] = self.nodes.get_disjoint_mut(places).expect("the ring holds the range");
                parent.copy_from(earlier);
                parent.join(team, later);
            }
        }
        self.next = self.next.max(leaves.end);
    }

    /// A ring that repeats has every node where the longer one looks for it.
    #[inline(never)]
    fn grow<M: ReduceOp>(&mut self, len: usize)
    where
        S: Lockstep<M>,
    {
        let old = self.nodes.len();
        self.nodes.resize_with(len.next_power_of_two(), S::identity);
        let (held, new) = self.nodes.split_at_mut(old);
        new.iter_mut().zip(held.iter().cycle()).for_each(|(copy, node)| copy.copy_from(node));
    }

    /// Joins `states` with the fewest subtrees that cover these leaves of a strip.
    #[inline(always)]
    pub fn join_to<M: ReduceOp>(
        &mut self,
        strip: &mut impl Strip<M, States = S>,
        states: &mut S,
        mut leaves: Range<usize>,
    ) where
        S: Lockstep<M>,
    {
        let team = strip.team();
        self.cover(team, leaves.clone(), inlined!(|leaf, states: &mut S| strip.total(leaf, states)));
        while !leaves.is_empty() {
            states.join(team, self.take(&mut leaves));
        }
    }
}
