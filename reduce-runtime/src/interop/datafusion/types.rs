//! The SQL types of a monoid's arguments and results.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, PrimitiveArray, types};
use arrow_schema::DataType;
use half::f16;

use crate::Value;
use crate::plan::for_input_tuples;

/// `bool`, an integer of up to 64 bits, `f16`, `f32` or `f64`.
pub trait SqlType: Value {
    #[doc(hidden)]
    const DATA_TYPE: DataType;

    /// The value at each row of a column that has this type.
    #[doc(hidden)]
    fn values(column: &dyn Array) -> impl Fn(usize) -> Self;

    #[doc(hidden)]
    fn column(values: Vec<Option<Self>>) -> ArrayRef;
}

macro_rules! primitives {
    ($($native:ty: $arrow:ident),*) => {$(
        impl SqlType for $native {
            const DATA_TYPE: DataType = <types::$arrow as types::ArrowPrimitiveType>::DATA_TYPE;

            fn values(column: &dyn Array) -> impl Fn(usize) -> Self {
                let values: &[Self] = column.as_primitive::<types::$arrow>().values();
                move |row| values[row]
            }

            fn column(values: Vec<Option<Self>>) -> ArrayRef {
                Arc::new(PrimitiveArray::<types::$arrow>::from_iter(values))
            }
        }
    )*};
}

primitives!(
    i8: Int8Type, i16: Int16Type, i32: Int32Type, i64: Int64Type, u8: UInt8Type, u16: UInt16Type, u32: UInt32Type,
    u64: UInt64Type, f16: Float16Type, f32: Float32Type, f64: Float64Type
);

impl SqlType for bool {
    const DATA_TYPE: DataType = DataType::Boolean;

    fn values(column: &dyn Array) -> impl Fn(usize) -> Self {
        let values = column.as_boolean().values();
        move |row| values.value(row)
    }

    fn column(values: Vec<Option<Self>>) -> ArrayRef {
        Arc::new(BooleanArray::from(values))
    }
}

/// The input of an aggregate function: a [`SqlType`], or a tuple of up to eight.
#[diagnostic::on_unimplemented(
    message = "SQL cannot pass `{Self}`",
    note = "take a number or a `bool`, or a tuple of them"
)]
pub trait SqlArguments: Value {
    #[doc(hidden)]
    const COUNT: usize;

    #[doc(hidden)]
    fn types() -> Vec<DataType>;

    #[doc(hidden)]
    fn rows(columns: &[ArrayRef]) -> impl Fn(usize) -> Self;
}

impl<T: SqlType> SqlArguments for T {
    const COUNT: usize = 1;

    fn types() -> Vec<DataType> {
        vec![T::DATA_TYPE]
    }

    fn rows(columns: &[ArrayRef]) -> impl Fn(usize) -> Self {
        T::values(&columns[0])
    }
}

macro_rules! tuples {
    ($(($($input:ident $item:ident $position:tt),*))*) => {$(
        impl<$($item: SqlType),*> SqlArguments for ($($item,)*) {
            const COUNT: usize = [$($position),*].len();

            fn types() -> Vec<DataType> {
                vec![$($item::DATA_TYPE),*]
            }

            fn rows(columns: &[ArrayRef]) -> impl Fn(usize) -> Self {
                let columns = ($($item::values(&columns[$position]),)*);
                move |row| ($(columns.$position(row),)*)
            }
        }
    )*};
}

for_input_tuples!(tuples);

/// The value of an aggregate function: a [`SqlType`], or an `Option` of one, whose `None` is NULL.
#[diagnostic::on_unimplemented(
    message = "SQL cannot return `{Self}`",
    note = "pick a number or a `bool` from the output with `aggregate_with`"
)]
pub trait SqlResult: 'static {
    #[doc(hidden)]
    type Type: SqlType;

    #[doc(hidden)]
    fn nullable(self) -> Option<Self::Type>;
}

impl<T: SqlType> SqlResult for T {
    type Type = T;

    fn nullable(self) -> Option<T> {
        Some(self)
    }
}

impl<T: SqlType> SqlResult for Option<T> {
    type Type = T;

    fn nullable(self) -> Self {
        self
    }
}

/// The rows that pass the filter and have no null argument.
pub(super) fn kept_rows<T: SqlArguments>(columns: &[ArrayRef], filter: Option<&BooleanArray>) -> Vec<usize> {
    let valid = columns[..T::COUNT].iter().filter_map(|column| column.nulls()).chain(filter.and_then(Array::nulls));
    let masks = valid.map(|nulls| nulls.inner().clone()).chain(filter.map(|filter| filter.values().clone()));
    match masks.reduce(|kept, mask| &kept & &mask) {
        Some(kept) => kept.set_indices().collect(),
        None => (0..columns[0].len()).collect(),
    }
}
