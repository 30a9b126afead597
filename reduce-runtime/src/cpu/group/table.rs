//! A state for each group, which accumulates the group's elements in turn. It suits any monoid.

use std::ops::Range;

use super::closed::Closed;
use super::{Batch, SHARED_LEN, for_each_entry};
use crate::cpu::kernels::{cold_path, inlined};
use crate::cpu::reader::Reader;
use crate::cpu::row::BLOCK;
use crate::cpu::threads::both;
use crate::cpu::{Cpu, large};
use crate::monoid::reducer::joined;
use crate::monoid::stack::Values;
use crate::monoid::tree::{MAX_RUN, Tree};
use crate::plan::{group_of, room_for};
use crate::{Integer, ReduceOp, Result, TILE};

/// Threads share out the groups only where each gets this many, since each of them reads every id.
const LEAST_OWNED_GROUPS: usize = 4;

/// The positions that a thread sifts for its own groups at a time.
const SIFTED: usize = 512;

/// The latest leaf of a group's tree.
#[derive(Clone, Copy, Debug)]
struct Leaf<M> {
    state: M,
    /// It is zero only for a group with no elements since its last leaf was closed.
    len: u8,
    has_closed: bool,
}

#[derive(Clone, Debug)]
pub struct Table<M> {
    leaves: Vec<Leaf<M>>,
    closed: Closed<M>,
}

impl<M: ReduceOp> Table<M> {
    pub fn new(groups: usize) -> Result<Self> {
        let mut leaves = room_for(groups)?;
        leaves.resize(groups, Leaf::empty());
        Ok(Self { leaves, closed: Closed::new(0) })
    }

    pub fn len(&self) -> usize {
        self.leaves.len()
    }

    /// Adds empty groups until there are so many.
    pub fn grow(&mut self, groups: usize) {
        self.leaves.resize(groups.max(self.len()), Leaf::empty());
    }

    /// Gives each group the state of its later elements. There must be no more of those than groups.
    pub fn join(&mut self, later: impl Iterator<Item = M>) {
        for (group, (leaf, later)) in self.leaves.iter_mut().zip(later).enumerate() {
            if leaf.len > 0 {
                leaf.close(group, &mut self.closed);
            }
            (leaf.state, leaf.len) = (later, 1);
        }
        self.closed.settle();
    }

    /// Gives one group the state of some elements, for a commutative monoid.
    #[inline(always)]
    pub(super) fn add(&mut self, group: usize, later: M) {
        self.leaves[group].state.join(later);
        if self.leaves[group].count(group, &mut self.closed) {
            self.closed.settle();
        }
    }

    pub fn states(&self, cpu: Cpu) -> Vec<M> {
        let mut states = Vec::with_capacity(self.len());
        self.for_each_state(cpu, |_, state| states.push(state));
        states
    }

    #[inline]
    pub fn for_each_state(&self, cpu: Cpu, mut visit: impl FnMut(usize, M)) {
        cpu.run_scalar::<M, _>(inlined!(move || {
            for (group, leaf) in self.leaves.iter().enumerate() {
                visit(group, if leaf.has_closed { leaf.after(self.closed.get(group)) } else { leaf.state });
            }
        }));
    }

    /// Absorbs some positions of a batch that has this table's groups, on up to so many threads.
    pub(super) fn absorb<R: Reader<Item = M::Input>, Id: Integer>(
        &mut self,
        batch: &Batch<'_, R, Id>,
        part: Range<usize>,
        threads: usize,
    ) -> Result<()> {
        assert!(self.len() == batch.geometry.outputs);
        let threads = if part.len() > SHARED_LEN { threads } else { 1 };
        let is_right =
            Owned { leaves: &mut self.leaves, closed: &mut self.closed, first: 0 }.share(batch, &part, threads);
        if is_right { Ok(()) } else { batch.wrong_id() }
    }
}

impl<M> Default for Table<M> {
    fn default() -> Self {
        Self { leaves: Vec::new(), closed: Closed::new(0) }
    }
}

/// For a caller that brings rows and partial states itself, and takes groups away as they end.
#[cfg(feature = "datafusion")]
impl<M: ReduceOp> Table<M> {
    /// Has `absorb` give each of the rows to the state of its group.
    pub fn update(&mut self, cpu: Cpu, rows: &[usize], group: impl Fn(usize) -> usize, absorb: impl Fn(&mut M, usize)) {
        let closed = &mut self.closed;
        let kernel = inlined!(move |leaves: &mut [Leaf<M>]| {
            for &row in rows {
                let leaf = &mut leaves[group(row)];
                absorb(&mut leaf.state, row);
                leaf.count(group(row), closed);
            }
        });
        cpu.run_on_table::<M, _, _>(&mut self.leaves[..], kernel);
        self.closed.settle();
    }

    pub fn is_empty(&self, group: usize) -> bool {
        self.leaves[group].len == 0 && !self.leaves[group].has_closed
    }

    /// Removes the first groups, and numbers the others from zero.
    pub fn take_first(&mut self, groups: usize) -> Self {
        let mut rest = Self { closed: Closed::new(0), leaves: self.leaves.split_off(groups) };
        rest.closed.append(self.closed.split_off(groups), groups);
        std::mem::replace(self, rest)
    }

    pub fn heap_bytes(&self) -> usize {
        self.leaves.capacity() * size_of::<Leaf<M>>() + self.closed.heap_bytes()
    }
}

impl<M: ReduceOp> Leaf<M> {
    fn empty() -> Self {
        Self { state: M::identity(), len: 0, has_closed: false }
    }

    /// The length at which a leaf is closed, which bounds float error and makes the fixed tree.
    const FULL: u8 = if M::COMMUTATIVE { MAX_RUN } else { TILE } as u8;

    /// Notes that the state has absorbed one more value, and returns whether that has closed the leaf.
    #[inline(always)]
    fn count(&mut self, group: usize, closed: &mut Closed<M>) -> bool {
        self.len = if const { large::is_integral::<M>() } { 1 } else { self.len + 1 };
        let is_full = self.len == Self::FULL;
        if is_full {
            cold_path();
            if large::never_restarts::<M>() { self.len = 1 } else { self.close(group, closed) }
        }
        is_full
    }

    #[inline(always)]
    fn close(&mut self, group: usize, closed: &mut Closed<M>) {
        closed.push(group, self.state);
        *self = Self { has_closed: true, ..Self::empty() };
    }

    #[inline(always)]
    fn after(&self, tree: &Tree<M>) -> M {
        tree.root_with((self.len > 0).then_some(self.state), joined).unwrap_or(self.state)
    }
}

/// The groups that one thread updates.
struct Owned<'a, M> {
    leaves: &'a mut [Leaf<M>],
    closed: &'a mut Closed<M>,
    first: usize,
}

impl<M: ReduceOp> Owned<'_, M> {
    /// Returns whether every id named a group.
    fn share<R: Reader<Item = M::Input>, Id: Integer>(
        &mut self,
        batch: &Batch<'_, R, Id>,
        part: &Range<usize>,
        threads: usize,
    ) -> bool {
        if threads < 2 || self.leaves.len() < 2 * LEAST_OWNED_GROUPS {
            let mut room = R::Block::default();
            let is_right = part
                .clone()
                .step_by(BLOCK)
                .all(|start| self.absorb(batch, start..part.end.min(start + BLOCK), &mut room));
            self.closed.settle();
            return is_right;
        }
        let middle = self.leaves.len() / threads.min(self.leaves.len()) * (threads.min(self.leaves.len()) / 2);
        let leaves = self.leaves.split_at_mut(middle);
        let mut later = self.closed.split_off(self.first + middle);
        let mut low = Owned { leaves: leaves.0, closed: self.closed, first: self.first };
        let mut high = Owned { leaves: leaves.1, closed: &mut later, first: self.first + middle };
        let (low, high) = both::<Values<M>, _, _>(
            part.len(),
            || low.share(batch, part, threads / 2),
            || high.share(batch, part, threads - threads / 2),
        );
        self.closed.append(later, 0);
        low && high
    }

    fn absorb<R: Reader<Item = M::Input>, Id: Integer>(
        &mut self,
        batch: &Batch<'_, R, Id>,
        block: Range<usize>,
        room: &mut R::Block,
    ) -> bool {
        let (geometry, ids, first) =
            (batch.geometry, &batch.ids[block.clone()], batch.first.wrapping_add(block.start as u64));
        let (closed, low, groups) = (&mut *self.closed, self.first, geometry.outputs);
        let mut update = inlined!(move |leaf: &mut Leaf<M>, group: usize, x: M::Input, position: usize| {
            leaf.state.accumulate(x, first.wrapping_add(position as u64));
            leaf.count(group, closed);
        });
        if self.leaves.len() == groups && !geometry.has_parameters() {
            // SAFETY: the batch has these elements.
            let reader = unsafe { batch.reader.adjacent(&geometry.reduced, 0, block.start, ids.len(), room) };
            // SAFETY: the reader has an element for each id.
            let kernel = inlined!(move |leaves: &mut [Leaf<M>]| unsafe {
                for_each_entry(leaves, ids, inlined!(|leaf: &mut _, group, at| update(leaf, group, reader.at(at), at)))
            });
            return batch.cpu.run_on_table::<M, _, _>(&mut *self.leaves, kernel).is_some();
        }
        let (along, across) = (geometry.inner_reduced().strides, geometry.inner_kept().strides);
        let reader = batch.reader.shifted(&along, block.start);
        let kernel = inlined!(move |leaves: &mut [Leaf<M>]| {
            let (mut own, mut is_right) = ([0; SIFTED], true);
            for start in (0..ids.len()).step_by(SIFTED) {
                // A branch on the owner would often be mispredicted.
                let mut count = 0;
                for (position, &id) in (start..).zip(&ids[start..ids.len().min(start + SIFTED)]) {
                    own[count % SIFTED] = position;
                    count += usize::from(group_of(id).wrapping_sub(low) < leaves.len());
                    is_right &= group_of(id) < groups;
                }
                for &position in &own[..count] {
                    let group = group_of(ids[position]);
                    // SAFETY: the batch has this element, and parameters for this group.
                    let x = unsafe { reader.shifted(&along, position).shifted(&across, group).read() };
                    update(&mut leaves[group - low], group, x, position);
                }
            }
            is_right
        });
        batch.cpu.run_on_table::<M, _, _>(&mut *self.leaves, kernel)
    }
}
