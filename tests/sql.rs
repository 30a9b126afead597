//! Monoids as aggregate functions, through real SQL on several partitions.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array, RecordBatch};
use datafusion::arrow::compute::{cast, concat_batches};
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::datasource::MemTable;
use datafusion::prelude::{SessionConfig, SessionContext};
use reduce_runtime::datafusion::{aggregate, aggregate_with};
use reduce_runtime::ops::{ArgMax, Covariance, Last, Or, Sum};
use reduce_runtime::{ReduceOp, monoid};

/// A polynomial hash, which any change of order changes.
#[monoid]
struct Hash(u32, u32);

#[monoid]
impl ReduceOp for Hash {
    type Input = i64;
    type Output = u32;

    fn identity() -> Self {
        Self(0, 1)
    }
    fn accumulate(&mut self, x: i64, _index: u64) {
        self.join(Self(x as u32, 31));
    }
    fn join(&mut self, later: Self) {
        *self = Self(self.0 * later.1 + later.0, self.1 * later.1);
    }
    fn finish(self) -> u32 {
        self.0
    }
}

const ROWS: i64 = 6000;

/// Null in every row of group 3, and in every fifth row.
fn value(time: i64) -> Option<i64> {
    (time % 7 != 3 && time % 5 != 0).then_some(time * 7919 % 1009)
}

/// The table `t`, whose rows are shuffled over four partitions.
fn context(config: SessionConfig) -> SessionContext {
    let mut times = Vec::from_iter(0..ROWS);
    fastrand::Rng::with_seed(1).shuffle(&mut times);
    let batch = |times: &[i64]| {
        let integers = |of: fn(i64) -> Option<i64>| {
            Arc::new(Int64Array::from_iter(times.iter().map(|&time| of(time)))) as ArrayRef
        };
        let y = Arc::new(Float64Array::from_iter_values(times.iter().map(|&time| (time as f64).sqrt()))) as ArrayRef;
        let columns =
            [("time", integers(Some)), ("k", integers(|time| Some(time % 7))), ("x", integers(value)), ("y", y)];
        RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true))).unwrap()
    };
    let partitions = Vec::from_iter(times.chunks(1500).map(|part| Vec::from_iter(part.chunks(400).map(batch))));
    let context = SessionContext::new_with_config(config.with_target_partitions(4));
    context.register_table("t", Arc::new(MemTable::try_new(partitions[0][0].schema(), partitions).unwrap())).unwrap();
    context.register_udaf(aggregate::<Sum<i64>>("total"));
    context.register_udaf(aggregate::<Or<bool>>("either"));
    context.register_udaf(aggregate::<Hash>("hash"));
    context.register_udaf(aggregate::<Last<i64>>("latest"));
    context.register_udaf(aggregate_with::<ArgMax<i64>, _>("arg_max", |best| best.index()));
    context.register_udaf(aggregate_with::<Covariance<f64>, _>("covariance", |pairs| pairs.covariance(0)));
    context
}

/// The columns of the answer.
async fn answer(context: &SessionContext, query: &str) -> Vec<Vec<Option<f64>>> {
    let batches = context.sql(query).await.unwrap().collect().await.unwrap();
    let whole = concat_batches(&batches[0].schema(), &batches).unwrap();
    let floats = |column| cast(column, &DataType::Float64).unwrap().as_primitive::<Float64Type>().iter().collect();
    whole.columns().iter().map(|column| floats(column)).collect()
}

#[tokio::test]
async fn agrees_with_sqls_own_functions() {
    // The second makes the first stage give up, and pass on a state for each row.
    let skipping = SessionConfig::new()
        .set_usize("datafusion.execution.skip_partial_aggregation_probe_rows_threshold", 10)
        .set_str("datafusion.execution.skip_partial_aggregation_probe_ratio_threshold", "0.0");
    for context in [SessionConfig::new(), skipping].map(context) {
        for rest in [
            "t",
            "t WHERE time < 0",
            "t GROUP BY k ORDER BY k",
            "t GROUP BY time / 2 ORDER BY time / 2",
            // Sorted keys end their groups early.
            "(SELECT *, time / 500 AS run FROM t ORDER BY run, time LIMIT 5900) GROUP BY run ORDER BY run",
        ] {
            for (ours, theirs) in [
                ("total(x)", "sum(x)"),
                ("total(x ORDER BY y)", "sum(x)"),
                ("total(DISTINCT x)", "sum(DISTINCT x)"),
                ("total(time) FILTER (WHERE x > 500)", "sum(time) FILTER (WHERE x > 500)"),
                ("either(x > 1000)", "bool_or(x > 1000)"),
                ("covariance(x, y)", "covar_pop(x, y)"),
                ("latest(x ORDER BY y)", "last_value(x ORDER BY y) FILTER (WHERE x IS NOT NULL)"),
            ] {
                let own = answer(&context, &format!("SELECT {ours} FROM {rest}")).await.concat();
                let right = answer(&context, &format!("SELECT {theirs} FROM {rest}")).await.concat();
                let is_near =
                    |(a, b): (&Option<f64>, &Option<f64>)| a.zip(*b).map_or(a == b, |(a, b)| (a - b).abs() < 1e-7);
                assert!(own.len() == right.len() && own.iter().zip(&right).all(is_near), "{ours} FROM {rest}");
            }
        }
    }
}

#[tokio::test]
async fn an_ordered_monoid_follows_its_order_by() {
    let query =
        "SELECT hash(x ORDER BY time), hash(x ORDER BY y DESC), arg_max(x ORDER BY time) FROM t GROUP BY k ORDER BY k";
    let columns = answer(&context(SessionConfig::new()), query).await;
    assert_eq!(columns[0].len(), 7);
    for (group, &forwards) in columns[0].iter().enumerate() {
        let values = Vec::from_iter((group as i64..ROWS).step_by(7).filter_map(value));
        let step = |hash: u32, &x: &i64| hash.wrapping_mul(31).wrapping_add(x as u32);
        let best = values.iter().position(|x| Some(x) == values.iter().max());
        let right = best.map(|best| [values.iter().fold(0, step), values.iter().rfold(0, step), best as u32]);
        assert_eq!(
            [forwards, columns[1][group], columns[2][group]],
            [0, 1, 2].map(|column| right.map(|right| right[column].into()))
        );
    }
}

#[tokio::test]
async fn a_call_that_would_be_wrong_does_not_plan() {
    let context = context(SessionConfig::new());
    for (calls, cause) in [
        ("hash(x)", "write `hash(... ORDER BY ...)`"),
        ("arg_max(x)", "depends on the order"),
        ("covariance(DISTINCT x, y)", "does not take DISTINCT"),
    ] {
        let frame = context.sql(&format!("SELECT {calls} FROM t GROUP BY k")).await.unwrap();
        let error = frame.create_physical_plan().await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
