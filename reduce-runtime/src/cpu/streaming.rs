//! A fold that takes its input in pieces.

use super::reader::Reader;
use super::row::{self, Span};
use super::{Cpu, Source};
use crate::ops::Reproducible;
use crate::reducer::joined;
use crate::shape::{Extents, Geometry, locate};
use crate::stack::{Values, with_room_for};
use crate::tree::Tree;
use crate::{ReduceOp, Result, TILE};

/// Folds chunks of any size, and ends with the bits of one `reduce::<Reproducible<M>>` over them all.
///
/// It holds fewer than 16 elements and at most 64 states.
#[derive(Clone, Debug)]
pub struct Streaming<M: ReduceOp> {
    leaves: Tree<Reproducible<M>>,
    /// The elements in `leaves`.
    folded: u64,
    pending: Vec<M::Input>,
}

impl<M: ReduceOp> Default for Streaming<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M: ReduceOp> Streaming<M> {
    /// A fold of no elements.
    pub fn new() -> Self {
        Self { leaves: Tree::new(), folded: 0, pending: Vec::new() }
    }

    /// The number of elements so far.
    pub fn count(&self) -> u64 {
        self.folded + self.pending.len() as u64
    }

    /// Absorbs the next elements.
    ///
    /// # Errors
    ///
    /// When the inputs in a tuple differ in shape.
    pub fn push(&mut self, chunk: impl Source<M::Input>) -> Result<()> {
        let chunk = &chunk;
        with_room_for::<Values<M>, _>(|| self.absorb(chunk))
    }

    fn absorb(&mut self, chunk: &impl Source<M::Input>) -> Result<()> {
        let mut extents = Extents::new();
        let reader = chunk.open(&mut extents);
        let Geometry { reduced, len, .. } = Geometry::whole(&extents)?;
        let mut start = 0;
        while start < len {
            if self.pending.is_empty() && len - start >= TILE {
                // The largest subtree that starts here and is all in this chunk.
                let count = 1 << (len - start).ilog2().min(self.folded.trailing_zeros());
                let span = Span { dims: &reduced, start, len: count, first: self.folded };
                // SAFETY: the span ends within the chunk.
                self.push_subtree(unsafe { row::fold(Cpu::new(), reader, span, &mut Default::default()) }, count);
                start += count;
            } else {
                // SAFETY: the position is within the chunk.
                self.pending.push(unsafe { reader.shifted(&locate(&reduced, start), 1).read() });
                start += 1;
                if self.pending.len() == TILE {
                    self.push_subtree(self.pending_leaf(), TILE);
                    self.pending.clear();
                }
            }
        }
        Ok(())
    }

    fn push_subtree(&mut self, state: Reproducible<M>, count: usize) {
        self.leaves.push(state, (count / TILE) as u64, joined);
        self.folded += count as u64;
    }

    fn pending_leaf(&self) -> Reproducible<M> {
        super::fold(&self.pending, self.folded)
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
