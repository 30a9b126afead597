//! Monoids as DataFusion's aggregate functions.
//!
//! ```
//! use reduce_runtime::datafusion::{aggregate, aggregate_with};
//! use reduce_runtime::ops::{Covariance, LogSumExp};
//!
//! // Pass each to `SessionContext::register_udaf`.
//! let log_sum_exp = aggregate::<LogSumExp<f64>>("log_sum_exp");
//! let pearson = aggregate_with::<Covariance<f64>, _>("pearson", |pairs| pairs.correlation());
//! assert_eq!([log_sum_exp.name(), pearson.name()], ["log_sum_exp", "pearson"]);
//! ```

mod any_order;
mod ordered;
mod types;

use std::any::TypeId;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef};
use datafusion_common::{Result, plan_err};
use datafusion_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion_expr::utils::{AggregateOrderSensitivity, format_state_name};
use datafusion_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, DistinctHandling, GroupsAccumulator, Signature, Volatility,
};
pub use types::{SqlArguments, SqlResult, SqlType};

use self::any_order::States;
use self::ordered::Rows;
use crate::ReduceOp;
use crate::monoid::size::check_state_size;
use crate::monoid::structure::Structure;

/// The aggregate function `name`, which has an argument for each part of the monoid's input.
///
/// A row with a null argument is skipped, and a group with no rows left gives NULL. A monoid that is not commutative, or
/// that reads the index, needs an `ORDER BY` in the call, and its index is then the row's place in that order.
pub fn aggregate<M: ReduceOp<Input: SqlArguments, Output: SqlResult>>(name: &str) -> AggregateUDF {
    aggregate_with::<M, _>(name, |output| output)
}

/// Like [`aggregate`], where `result` picks the function's value from the monoid's output.
pub fn aggregate_with<M: ReduceOp<Input: SqlArguments>, T: SqlResult>(
    name: &str,
    result: fn(M::Output) -> T,
) -> AggregateUDF {
    const { check_state_size::<M>() };
    let signature = Signature::exact(M::Input::types(), Volatility::Immutable);
    AggregateUDF::new_from_impl(Aggregate::<M, T> { name: name.to_owned(), signature, result })
}

struct Aggregate<M: ReduceOp, T> {
    name: String,
    signature: Signature,
    result: fn(M::Output) -> T,
}

impl<M: ReduceOp, T> Aggregate<M, T> {
    /// Partitions arrive in any order, and their rows have no positions.
    fn needs_order() -> bool {
        !M::COMMUTATIVE || Structure::of::<M>().reads_index
    }

    fn key(&self) -> (&str, TypeId, usize) {
        (&self.name, TypeId::of::<M>(), self.result as usize)
    }

    fn check(&self, is_distinct: bool, has_order: bool) -> Result<()> {
        let name = &self.name;
        if is_distinct {
            return plan_err!("`{name}` does not take DISTINCT here; remove the duplicates in a subquery");
        }
        if Self::needs_order() && !has_order {
            return plan_err!("`{name}` depends on the order of the rows; write `{name}(... ORDER BY ...)`");
        }
        Ok(())
    }
}

impl<M: ReduceOp<Input: SqlArguments>, T: SqlResult> AggregateUDFImpl for Aggregate<M, T> {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(T::Type::DATA_TYPE)
    }

    /// The planner calls this, so a refusal comes before any row is read.
    fn state_fields(&self, args: StateFieldsArgs<'_>) -> Result<Vec<FieldRef>> {
        self.check(args.is_distinct, !args.ordering_fields.is_empty())?;
        let state = if Self::needs_order() { DataType::LargeBinary } else { States::<M, T>::STATE_TYPE };
        Ok(vec![Field::new(format_state_name(args.name, "state"), state, true).into()])
    }

    fn accumulator(&self, args: AccumulatorArgs<'_>) -> Result<Box<dyn Accumulator>> {
        self.check(args.is_distinct, !args.order_bys.is_empty())?;
        if Self::needs_order() {
            return Ok(Box::new(Rows::<M, T>::new(&args, self.result)?));
        }
        Ok(Box::new(States::<M, T>::new(1, self.result)))
    }

    fn groups_accumulator_supported(&self, args: AccumulatorArgs<'_>) -> bool {
        !Self::needs_order() && !args.is_distinct
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs<'_>) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(States::<M, T>::new(0, self.result)))
    }

    /// `Rows` needs the keys, and sorts by them itself.
    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        if Self::needs_order() { AggregateOrderSensitivity::Beneficial } else { AggregateOrderSensitivity::Insensitive }
    }

    fn with_beneficial_ordering(self: Arc<Self>, _: bool) -> Result<Option<Arc<dyn AggregateUDFImpl>>> {
        Ok(Some(self))
    }

    fn distinct_handling(&self) -> DistinctHandling {
        DistinctHandling::Unsupported
    }
}

impl<M: ReduceOp, T> Debug for Aggregate<M, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl<M: ReduceOp, T> PartialEq for Aggregate<M, T> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<M: ReduceOp, T> Eq for Aggregate<M, T> {}

impl<M: ReduceOp, T> Hash for Aggregate<M, T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}
