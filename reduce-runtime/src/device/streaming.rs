//! A fold that takes its input in pieces.

use super::nulls::{Validity, WithValidity};
use super::{Input, Source, run};
use crate::cpu::large;
use crate::cpu::reader::Reader;
use crate::cpu::row::{self, Span};
use crate::monoid::reducer::joined;
use crate::monoid::size::check_state_size;
use crate::monoid::stack::{Values, with_room_for};
use crate::monoid::tree::Tree;
use crate::ops::{Masked, Reproducible};
use crate::plan::{Geometry, locate};
use crate::{Cpu, ReduceOp, Result, TILE};

/// Folds chunks of any size, and ends with the bits of one `reduce::<Reproducible<M>>` over them all.
///
/// It holds fewer than 16 elements and at most 64 states, or one state where that is a selection or a table.
#[derive(Clone, Debug)]
pub struct Streaming<M: ReduceOp> {
    /// Where the grouping cannot matter, this is one state.
    leaves: Box<Tree<Reproducible<M>>>,
    /// The elements in `leaves`.
    folded: u64,
    pending: Vec<M::Input>,
    /// A bit for each pending element that is null.
    nulls: u16,
}

impl<M: ReduceOp> Default for Streaming<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M: ReduceOp> Streaming<M> {
    /// A fold of no elements.
    pub fn new() -> Self {
        const { check_state_size::<M>() };
        Self { leaves: with_room_for::<M, _>(|| Box::new(Tree::new())), folded: 0, pending: Vec::new(), nulls: 0 }
    }

    /// The number of elements so far.
    pub fn count(&self) -> u64 {
        self.folded + self.pending.len() as u64
    }

    /// Absorbs the next elements.
    ///
    /// # Errors
    ///
    /// When the shapes of the inputs do not broadcast.
    pub fn push(&mut self, chunk: impl Source<M::Input>) -> Result<()> {
        with_room_for::<Values<M>, _>(|| self.absorb_unless_null(&chunk))
    }

    fn absorb_unless_null<I: Input<M::Input>>(&mut self, chunk: &I) -> Result<()> {
        if const { I::IS_NULLABLE }
            && let Some(valid) = Validity::of(chunk)
        {
            return self.absorb::<Masked<M>>(&WithValidity(chunk, &valid), |state| state.0, |element| element);
        }
        self.absorb::<M>(chunk, |state| state, |x| (x, true))
    }

    /// Folds with `N`, which must be `M` or its masked form. `flagged` says whether an element counts.
    fn absorb<N: ReduceOp>(
        &mut self,
        chunk: &impl Input<N::Input>,
        unmasked: impl Fn(N) -> M,
        flagged: impl Fn(N::Input) -> (M::Input, bool),
    ) -> Result<()> {
        let (Geometry { reduced, len, .. }, reader) = (Geometry::whole(&run::extents(chunk)?)?, chunk.reader()?);
        if large::is_exact::<M>() {
            // SAFETY: the span is the whole chunk.
            unsafe { self.absorb_exactly::<N, _>(reader, Span { dims: &reduced, start: 0, len, first: self.folded }) };
            return Ok(());
        }
        let mut start = 0;
        while start < len {
            if self.pending.is_empty() && len - start >= TILE {
                // The largest subtree that starts here and is all in this chunk.
                let count = 1 << (len - start).ilog2().min(self.folded.trailing_zeros());
                let span = Span { dims: &reduced, start, len: count, first: self.folded };
                // SAFETY: the span ends within the chunk.
                let Reproducible(state) = unsafe { row::fold(Cpu::new(), reader, span, &mut Default::default()) };
                self.push_subtree(Reproducible(unmasked(state)), count);
                start += count;
            } else {
                // SAFETY: the position is within the chunk.
                let (x, is_valid) = flagged(unsafe { reader.shifted(&locate(&reduced, start), 1).read() });
                self.nulls |= u16::from(!is_valid) << self.pending.len();
                self.pending.push(x);
                start += 1;
                if self.pending.len() == TILE {
                    self.push_subtree(self.pending_leaf(), TILE);
                    self.pending.clear();
                    self.nulls = 0;
                }
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The span's elements exist, and `N` is `M` or `Masked<M>`.
    unsafe fn absorb_exactly<N: ReduceOp, R: Reader<Item = N::Input>>(&mut self, reader: R, span: Span<'_>) {
        assert!(size_of::<N>() == size_of::<M>());
        self.folded += span.len as u64;
        let state = &mut self.leaves.only(Reproducible::identity).0;
        // SAFETY: a field that is as large as its struct starts it, and the caller vouches for the rest.
        unsafe { large::extend(Cpu::new(), &mut *std::ptr::from_mut(state).cast::<N>(), reader, span) };
    }

    fn push_subtree(&mut self, state: Reproducible<M>, count: usize) {
        self.leaves.push(state, (count / TILE) as u64, joined);
        self.folded += count as u64;
    }

    fn pending_leaf(&self) -> Reproducible<M> {
        if self.nulls == 0 {
            return super::fold(&self.pending, self.folded);
        }
        let mut state = Reproducible::<M>::identity();
        for (k, &x) in self.pending.iter().enumerate().filter(|(k, _)| self.nulls >> k & 1 == 0) {
            state.accumulate(x, self.folded + k as u64);
        }
        state
    }

    /// The state of the elements so far. More may follow.
    pub fn state(&self) -> M {
        with_room_for::<Values<M>, _>(|| {
            let mut leaves = self.leaves.clone();
            if !self.pending.is_empty() {
                leaves.push(self.pending_leaf(), 1, joined);
            }
            leaves.root(joined).map_or_else(M::identity, |root| root.0)
        })
    }

    /// The result for the elements so far. More may follow.
    pub fn finish(&self) -> M::Output {
        with_room_for::<Values<M>, _>(|| self.state().finish())
    }
}
