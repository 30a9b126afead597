//! A covariance in DataFusion, beside its own: `cargo bench --features datafusion --bench sql`.

use std::sync::Arc;
use std::time::Instant;

use datafusion::arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array, RecordBatch};
use datafusion::arrow::datatypes::Float64Type;
use datafusion::datasource::MemTable;
use datafusion::prelude::{SessionConfig, SessionContext};
use reduce_runtime::datafusion::aggregate_with;
use reduce_runtime::ops::Covariance;

const BATCHES: usize = 1024;
const BATCH_LEN: usize = 8192;

fn batch(groups: i64) -> anyhow::Result<RecordBatch> {
    let floats = || Arc::new(Float64Array::from_iter_values((0..BATCH_LEN).map(|_| fastrand::f64()))) as ArrayRef;
    let keys = Arc::new(Int64Array::from_iter_values((0..BATCH_LEN).map(|_| fastrand::i64(0..groups))));
    Ok(RecordBatch::try_from_iter([("x", floats()), ("y", floats()), ("k", keys)])?)
}

/// The median seconds of five runs, and the sum of the groups' results.
async fn timed(context: &SessionContext, function: &str) -> anyhow::Result<(f64, f64)> {
    let query = format!("SELECT sum(c) FROM (SELECT {function}(x, y) AS c FROM t GROUP BY k)");
    let mut runs = Vec::new();
    for _ in 0..5 {
        let start = Instant::now();
        let batches = context.sql(&query).await?.collect().await?;
        runs.push((start.elapsed().as_secs_f64(), batches[0].column(0).as_primitive::<Float64Type>().value(0)));
    }
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(runs[2])
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    fastrand::seed(1);
    for groups in [6, 1000, 100_000] {
        let batches = (0..BATCHES).map(|_| batch(groups)).collect::<anyhow::Result<Vec<_>>>()?;
        let context = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1));
        context.register_table("t", Arc::new(MemTable::try_new(batches[0].schema(), vec![batches])?))?;
        context.register_udaf(aggregate_with::<Covariance<f64>, _>("covariance", |pairs| pairs.covariance(1)));
        let (ours, theirs) = (timed(&context, "covariance").await?, timed(&context, "covar_samp").await?);
        anyhow::ensure!((ours.1 - theirs.1).abs() < 1e-9, "the answers differ: {ours:?} and {theirs:?}");
        let [ours, theirs] = [ours.0, theirs.0].map(|seconds| seconds * 1e9 / (BATCHES * BATCH_LEN) as f64);
        println!("{groups} groups: {ours:.1} ns a row, covar_samp {theirs:.1}, {:.2} times", theirs / ours);
    }
    Ok(())
}
