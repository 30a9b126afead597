//! Stores a partial result as JSON, and joins it with later data. It needs the feature `serde`.

use reduce_runtime::saved::Saved;
use reduce_runtime::{ReduceOp, fold, monoid, ops};

#[monoid(input = f64)]
struct Readings {
    peak: ops::ArgMax<f64>,
    #[reduce(filter = |x| x.is_finite())]
    spread: ops::Welford<f64>,
}

fn main() -> serde_json::Result<()> {
    let (monday, tuesday) = ([1.0, f64::NEG_INFINITY, 3.0], [8.0, 4.0]);
    let stored = serde_json::to_string(&Saved(fold::<Readings>(&monday, 0)))?;
    println!("{stored}");

    let Saved::<Readings>(mut readings) = serde_json::from_str(&stored)?;
    readings.join(fold(&tuesday, monday.len() as u64));
    println!("mean {}, peak at {:?}", readings.spread.mean(), readings.peak.index());
    assert_eq!((readings.spread.mean(), readings.peak.index()), (4.0, Some(3)));
    Ok(())
}

#[test]
fn joins_after_a_round_trip() {
    main().unwrap();
}
