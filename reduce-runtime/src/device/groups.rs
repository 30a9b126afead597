//! The states of groups, kept between batches.

use super::grouping::{ById, Grouping};
use super::nulls::{Validity, WithValidity};
use super::{Ids, Input, Source, run};
use crate::cpu::group::{Batch, Table, is_chunked};
use crate::monoid::size::check_state_size;
use crate::monoid::stack::{Values, with_room_for};
use crate::ops::Masked;
use crate::ops::grouped::Unfinished;
use crate::{Cpu, Integer, ReduceOp, Result, splat};

/// A state for each group, which takes batches as they arrive. A batch costs its own length, however many groups there are.
///
/// ```
/// use reduce_runtime::{Groups, ops::Sum};
///
/// let mut totals = Groups::<Sum<i32>>::new(2)?;
/// totals.push(&[5, 1, 4], &[1, 0, 1])?;
/// totals.grow(3);
/// totals.push(&[2, 7], &[2, 0])?;
/// assert_eq!(totals.finish(), [8, 9, 2]);
///
/// // States can be saved, or come from another machine or a GPU's `fold_groups`.
/// let states = totals.states();
/// totals.join(&states, 5);
/// assert_eq!((totals.finish(), totals.count()), (vec![16, 18, 4], 10));
/// # Ok::<(), reduce_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Groups<M: ReduceOp> {
    table: Table<Masked<M>>,
    count: u64,
}

impl<M: ReduceOp> Groups<M> {
    /// So many empty groups.
    ///
    /// # Errors
    ///
    /// When their states do not fit in memory.
    pub fn new(groups: usize) -> Result<Self> {
        const { check_state_size::<M>() };
        with_room_for::<M, _>(|| Ok(Self { table: Table::new(groups)?, count: 0 }))
    }

    /// The number of groups.
    pub fn groups(&self) -> usize {
        self.table.len()
    }

    /// The number of elements so far, which is the index of the next.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Adds empty groups until there are so many.
    pub fn grow(&mut self, groups: usize) {
        with_room_for::<M, _>(|| self.table.grow(groups));
    }

    /// Absorbs the next elements.
    ///
    /// # Errors
    ///
    /// As [`reduce_groups`](crate::reduce_groups). The states are then unchanged.
    pub fn push<I: Source<M::Input>>(&mut self, batch: I, ids: impl Ids) -> Result<()> {
        let grouping = ById { ids: ids.list()?, groups: self.groups(), first: self.count };
        let len = grouping.ids.on_host()?.len();
        with_room_for::<Values<M>, _>(|| {
            if is_chunked::<M>(self.groups(), len) {
                let states = run::to_vec::<Unfinished<M>, _>(&Cpu::new(), &batch, grouping)?;
                self.table.join(states.into_iter().map(Masked));
                return Ok(());
            }
            if const { I::IS_NULLABLE }
                && let Some(valid) = Validity::of(&batch)
            {
                return self.extend(&WithValidity(&batch, &valid), &grouping);
            }
            self.extend(&(batch, splat(true)), &grouping)
        })?;
        self.count += len as u64;
        Ok(())
    }

    fn extend<Id: Integer>(&mut self, input: &impl Input<(M::Input, bool)>, grouping: &ById<'_, Id>) -> Result<()> {
        let (geometry, reader) = (grouping.geometry(&run::extents(input)?)?, input.reader()?);
        // SAFETY: the geometry is that of this input and these ids.
        unsafe { Batch::new(Cpu::new(), reader, &geometry, grouping.ids.on_host()?, grouping.first) }
            .extend(&mut self.table)
    }

    /// Gives each group the state of its part of the next `count` elements. More states than groups add groups.
    pub fn join(&mut self, later: &[M], count: u64) {
        self.grow(later.len());
        with_room_for::<M, _>(|| self.table.join(later.iter().copied().map(Masked)));
        self.count += count;
    }

    /// The state of each group so far. More may follow.
    pub fn states(&self) -> Vec<M> {
        self.each(|state| state)
    }

    /// The result of each group so far. More may follow.
    pub fn finish(&self) -> Vec<M::Output> {
        self.each(M::finish)
    }

    fn each<T>(&self, result: impl Fn(M) -> T) -> Vec<T> {
        let mut all = Vec::with_capacity(self.groups());
        with_room_for::<Values<M>, _>(|| self.table.for_each_state(Cpu::new(), |_, state| all.push(result(state.0))));
        all
    }
}
