//! The accumulator of a monoid that needs order. The rows of two partitions interleave, so no state of one can be joined
//! to a state of the other. It keeps one group's rows, and sorts them at the end.

use std::fmt::{self, Debug};

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use datafusion_common::arrow::row::{RowConverter, SortField};
use datafusion_common::{Result, ScalarValue};
use datafusion_expr::Accumulator;
use datafusion_expr::function::AccumulatorArgs;

use super::types::{SqlArguments, SqlResult, SqlType, kept_rows};
use crate::monoid::stack::{Values, with_room_for};
use crate::monoid::value::{decode, encode};
use crate::{ReduceOp, Value, reduce};

pub struct Rows<M: ReduceOp, T> {
    /// Makes keys whose bytes compare as the `ORDER BY` does.
    converter: RowConverter,
    /// For each row, its length as a little-endian `u64`, its key and its element. Partial states are concatenated.
    records: Vec<u8>,
    result: fn(M::Output) -> T,
}

impl<M: ReduceOp, T> Rows<M, T> {
    pub fn new(args: &AccumulatorArgs<'_>, result: fn(M::Output) -> T) -> Result<Self> {
        let fields = args
            .order_bys
            .iter()
            .map(|key| Ok(SortField::new_with_options(key.expr.data_type(args.schema)?, key.options)));
        Ok(Self { converter: RowConverter::new(fields.collect::<Result<_>>()?)?, records: Vec::new(), result })
    }
}

impl<M: ReduceOp<Input: SqlArguments>, T: SqlResult> Accumulator for Rows<M, T> {
    fn update_batch(&mut self, columns: &[ArrayRef]) -> Result<()> {
        let (keys, x) = (self.converter.convert_columns(&columns[M::Input::COUNT..])?, M::Input::rows(columns));
        for row in kept_rows::<M::Input>(columns, None) {
            let key = keys.row(row).data();
            self.records.extend(((key.len() + M::Input::LAYOUT.size) as u64).to_le_bytes());
            self.records.extend(key);
            encode(x(row), &mut self.records);
        }
        Ok(())
    }

    fn merge_batch(&mut self, partials: &[ArrayRef]) -> Result<()> {
        partials[0].as_binary::<i64>().iter().flatten().for_each(|records| self.records.extend(records));
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![ScalarValue::LargeBinary(Some(self.records.clone()))])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut rest = &self.records[..];
        let mut records = Vec::from_iter(std::iter::from_fn(|| {
            rest.split_off(..8).and_then(|len| rest.split_off(..decode::<u64>(len) as usize))
        }));
        // The element's bytes break ties, so that the order in which partitions arrive cannot.
        records.sort_unstable();
        let rows = Vec::from_iter(
            records.iter().map(|record| decode::<M::Input>(&record[record.len() - M::Input::LAYOUT.size..])),
        );
        let result = || with_room_for::<Values<M>, _>(|| (self.result)(reduce::<M>(&rows)).nullable());
        ScalarValue::try_from_array(&T::Type::column(vec![if rows.is_empty() { None } else { result() }]), 0)
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.converter.size() + self.records.capacity()
    }
}

impl<M: ReduceOp, T> Debug for Rows<M, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Rows").field("bytes", &self.records.len()).finish()
    }
}
