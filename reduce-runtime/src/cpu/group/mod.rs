//! A state for each group, where each element comes with the id of its group.
//!
//! A commutative monoid's input is cut into chunks by its length and the number of groups alone, and the chunks' states
//! are joined on a tree. Threads take chunks, or else ranges of the groups, so their number never changes a result.

mod buffers;
mod closed;
mod copies;
mod exact;
pub mod keys;
mod table;

use std::mem::MaybeUninit;
use std::ops::Range;

pub use self::table::Table;
use super::reader::{Reader, prefetch};
use super::row::BLOCK;
use super::threads::both;
use super::{Cpu, kernels};
use crate::monoid::stack::Values;
use crate::monoid::tree::left_len;
use crate::plan::{Geometry, check_ids, group_of};
use crate::{Integer, ReduceOp, Result};

/// A chunk has so many elements for each 8 bytes of its states, which it starts and joins, and at least so many in all.
const ELEMENTS_PER_WORD: usize = 64;
const LEAST_CHUNK_LEN: usize = 1 << 17;

/// Threads share a table only for more elements than this.
const SHARED_LEN: usize = 16 * BLOCK;

/// A larger table is asked for the state of the element so many positions on. The CPU itself looks less far ahead.
const CACHED_BYTES: usize = 1 << 20;
const AHEAD: usize = 32;

/// Gives `update` the entry that each id names, its group and the id's position. It stops at an id that names none.
#[inline(always)]
fn for_each_entry<S, Id: Integer>(
    table: &mut [S],
    ids: &[Id],
    mut update: impl FnMut(&mut S, usize, usize),
) -> Option<()> {
    let ahead = if size_of_val(table) > CACHED_BYTES { &ids[ids.len().min(AHEAD)..] } else { &[] };
    for (position, &id) in ids.iter().enumerate() {
        if let Some(&later) = ahead.get(position) {
            prefetch(table.as_ptr().wrapping_add(group_of(later)));
        }
        update(table.get_mut(group_of(id))?, group_of(id), position);
    }
    Some(())
}

/// Whether so many elements make several chunks.
pub fn is_chunked<M: ReduceOp>(groups: usize, len: usize) -> bool {
    M::COMMUTATIVE
        && len / 2 >= groups.saturating_mul(size_of::<M>().div_ceil(8) * ELEMENTS_PER_WORD).max(LEAST_CHUNK_LEN)
}

/// The elements of a call, with their ids. Only [`Self::new`] makes one, so every element that has an id exists.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a, R, Id> {
    cpu: Cpu,
    reader: R,
    geometry: &'a Geometry,
    ids: &'a [Id],
    /// The index of the first element.
    first: u64,
}

impl<'a, R: Reader, Id: Integer> Batch<'a, R, Id> {
    /// # Safety
    ///
    /// The geometry is that of the groups, for the reader's inputs and so many ids.
    pub unsafe fn new(cpu: Cpu, reader: R, geometry: &'a Geometry, ids: &'a [Id], first: u64) -> Self {
        Self { cpu, reader, geometry, ids, first }
    }

    /// Writes the result of each group.
    pub fn reduce<M: ReduceOp<Input = R::Item>>(&self, outputs: &mut [MaybeUninit<M::Output>]) -> Result<()> {
        let (whole, threads) = (0..self.ids.len(), rayon::current_num_threads());
        if is_chunked::<M>(self.geometry.outputs, whole.len()) || self.is_bare::<M>(&whole, threads) {
            kernels::finish_each(self.cpu, &self.fold::<M>(whole, threads)?, outputs);
        } else {
            self.table::<M>(whole, threads)?
                .for_each_state(self.cpu, |group, state| _ = outputs[group].write(state.finish()));
        }
        Ok(())
    }

    /// Gives the elements to states that may have seen earlier ones. After an error, those are unchanged.
    pub fn extend<M: ReduceOp<Input = R::Item>>(&self, table: &mut Table<M>) -> Result<()> {
        check_ids(self.ids, self.geometry.outputs)?;
        table.absorb(self, 0..self.ids.len(), rayon::current_num_threads())
    }

    /// The states of some positions, for a commutative monoid. So many threads would otherwise be idle.
    fn fold<M: ReduceOp<Input = R::Item>>(&self, part: Range<usize>, threads: usize) -> Result<Vec<M>> {
        if is_chunked::<M>(self.geometry.outputs, part.len()) {
            let (middle, threads) = (part.start + left_len(part.len()), threads.div_ceil(2));
            let (early, late) = both::<Values<M>, _, _>(
                part.len(),
                || self.fold::<M>(part.start..middle, threads),
                || self.fold::<M>(middle..part.end, threads),
            );
            let mut states = early?;
            kernels::join_each(self.cpu, &mut states, &late?);
            return Ok(states);
        }
        if const { exact::can_suit::<M>() } && self.is_bare::<M>(&part, threads) {
            return exact::fold(self, part);
        }
        Ok(self.table(part, threads)?.states(self.cpu))
    }

    /// Whether bare states serve. Copies are faster for a few groups, and only a table can be shared among threads.
    fn is_bare<M: ReduceOp>(&self, part: &Range<usize>, threads: usize) -> bool {
        let has_copies = copies::can_suit::<M>() && copies::suit::<M>(self.geometry);
        (const { exact::can_suit::<M>() })
            && !has_copies
            && (threads < 2 || part.len() <= SHARED_LEN)
            && exact::suit::<M>(self.geometry)
    }

    /// Each block of some positions, with the ids and the index of the first, until `absorb` meets a wrong id.
    #[inline(always)]
    fn by_blocks(&self, part: Range<usize>, mut absorb: impl FnMut(R::Copied, &[Id], u64) -> Option<()>) -> Result<()> {
        let mut room = R::Block::default();
        for start in part.clone().step_by(BLOCK) {
            let ids = &self.ids[start..part.end.min(start + BLOCK)];
            // SAFETY: the batch has these elements.
            let reader = unsafe { self.reader.adjacent(&self.geometry.reduced, 0, start, ids.len(), &mut room) };
            if absorb(reader, ids, self.first.wrapping_add(start as u64)).is_none() {
                return self.wrong_id();
            }
        }
        Ok(())
    }

    fn table<M: ReduceOp<Input = R::Item>>(&self, part: Range<usize>, threads: usize) -> Result<Table<M>> {
        let mut table = Table::new(self.geometry.outputs)?;
        if const { buffers::can_suit::<M>() } && buffers::suit::<M>(self.geometry) {
            buffers::absorb(&mut table, self, part)?;
        } else if const { copies::can_suit::<M>() } && copies::suit::<M>(self.geometry) {
            copies::absorb(&mut table, self, part)?;
        } else {
            table.absorb(self, part, threads)?;
        }
        Ok(table)
    }

    /// The error, once a loop has met an id that names no group.
    #[cold]
    fn wrong_id<T>(&self) -> Result<T> {
        Err(check_ids(self.ids, self.geometry.outputs).expect_err("some id is wrong"))
    }
}
