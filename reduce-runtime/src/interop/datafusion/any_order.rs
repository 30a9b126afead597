//! The accumulator of a monoid that takes rows in any order: a state for each group.

use std::fmt::{self, Debug};
use std::sync::Arc;

use arrow_array::builder::FixedSizeBinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_schema::DataType;
use datafusion_common::{Result, ScalarValue};
use datafusion_expr::{Accumulator, EmitTo, GroupsAccumulator};

use super::types::{SqlArguments, SqlResult, SqlType, kept_rows};
use crate::cpu::group::Table;
use crate::monoid::stack::{Values, with_room_for};
use crate::monoid::value::{decode, encode};
use crate::{Cpu, ReduceOp, fold};

pub struct States<M: ReduceOp, T> {
    table: Table<M>,
    result: fn(M::Output) -> T,
}

impl<M: ReduceOp<Input: SqlArguments>, T: SqlResult> States<M, T> {
    /// A partial state is its bytes in C's layout, and null for a group with no rows.
    pub const STATE_TYPE: DataType = DataType::FixedSizeBinary(M::LAYOUT.size as i32);

    pub fn new(groups: usize, result: fn(M::Output) -> T) -> Self {
        let mut states = Self { table: Table::default(), result };
        with_room_for::<M, _>(|| states.table.grow(groups));
        states
    }

    fn emitted(&mut self, groups: EmitTo) -> Table<M> {
        self.table.take_first(if let EmitTo::First(count) = groups { count } else { self.table.len() })
    }

    fn results(&self, table: &Table<M>) -> ArrayRef {
        let mut results = Vec::with_capacity(table.len());
        let push = |group, state: M| {
            results.push(if table.is_empty(group) { None } else { (self.result)(state.finish()).nullable() });
        };
        with_room_for::<Values<M>, _>(|| table.for_each_state(Cpu::new(), push));
        T::Type::column(results)
    }

    fn partials(table: &Table<M>) -> ArrayRef {
        let mut column = FixedSizeBinaryBuilder::with_capacity(table.len(), M::LAYOUT.size as i32);
        let mut bytes = Vec::new();
        let push = |group, state: M| {
            if table.is_empty(group) {
                return column.append_null();
            }
            bytes.clear();
            encode(state, &mut bytes);
            column.append_value(&bytes).expect("a state has the column's width");
        };
        with_room_for::<M, _>(|| table.for_each_state(Cpu::new(), push));
        Arc::new(column.finish())
    }

    /// Gives `table` the kept rows, where `group` gives each row's.
    fn absorb(
        table: &mut Table<M>,
        columns: &[ArrayRef],
        filter: Option<&BooleanArray>,
        group: impl Fn(usize) -> usize,
    ) {
        let (rows, x) = (kept_rows::<M::Input>(columns, filter), M::Input::rows(columns));
        table.update(
            Cpu::new(),
            &rows,
            group,
            #[inline(always)]
            |state, row| state.accumulate(x(row), 0),
        );
    }

    fn merge(&mut self, partials: &[ArrayRef], group: impl Fn(usize) -> usize) {
        let partials = partials[0].as_fixed_size_binary();
        let rows = Vec::from_iter((0..partials.len()).filter(|&row| partials.is_valid(row)));
        self.table.update(
            Cpu::new(),
            &rows,
            group,
            #[inline(always)]
            |state, row| state.join(decode(partials.value(row))),
        );
    }
}

impl<M: ReduceOp<Input: SqlArguments>, T: SqlResult> GroupsAccumulator for States<M, T> {
    fn update_batch(
        &mut self,
        columns: &[ArrayRef],
        ids: &[usize],
        filter: Option<&BooleanArray>,
        groups: usize,
    ) -> Result<()> {
        with_room_for::<M, _>(|| {
            self.table.grow(groups);
            Self::absorb(&mut self.table, columns, filter, |row| ids[row]);
        });
        Ok(())
    }

    fn merge_batch(&mut self, partials: &[ArrayRef], ids: &[usize], groups: usize) -> Result<()> {
        with_room_for::<M, _>(|| {
            self.table.grow(groups);
            self.merge(partials, |row| ids[row]);
        });
        Ok(())
    }

    fn convert_to_state(&self, columns: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        let mut own = Self::new(columns[0].len(), self.result).table;
        with_room_for::<M, _>(|| Self::absorb(&mut own, columns, filter, |row| row));
        Ok(vec![Self::partials(&own)])
    }

    fn state(&mut self, groups: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![Self::partials(&self.emitted(groups))])
    }

    fn evaluate(&mut self, groups: EmitTo) -> Result<ArrayRef> {
        let table = self.emitted(groups);
        Ok(self.results(&table))
    }

    fn size(&self) -> usize {
        self.table.heap_bytes()
    }
}

/// With no `GROUP BY`, there is one group.
impl<M: ReduceOp<Input: SqlArguments>, T: SqlResult> Accumulator for States<M, T> {
    fn update_batch(&mut self, columns: &[ArrayRef]) -> Result<()> {
        let rows = Vec::from_iter(kept_rows::<M::Input>(columns, None).into_iter().map(M::Input::rows(columns)));
        if !rows.is_empty() {
            with_room_for::<M, _>(|| self.table.update(Cpu::new(), &[0], |_| 0, |state, _| state.join(fold(&rows, 0))));
        }
        Ok(())
    }

    fn merge_batch(&mut self, partials: &[ArrayRef]) -> Result<()> {
        with_room_for::<M, _>(|| self.merge(partials, |_| 0));
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![ScalarValue::try_from_array(&Self::partials(&self.table), 0)?])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        ScalarValue::try_from_array(&self.results(&self.table), 0)
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.table.heap_bytes()
    }
}

impl<M: ReduceOp, T> Debug for States<M, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("States").field("groups", &self.table.len()).finish()
    }
}
