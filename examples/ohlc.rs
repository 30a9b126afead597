//! One-minute bars from ticks: each run of equal keys is a segment, and its order is kept.

use reduce_runtime::ops::{First, Last};
use reduce_runtime::{ReduceOp, monoid, reduce_runs};

#[monoid]
struct Tick {
    cents: u32,
    shares: u32,
}

#[monoid(input = Tick)]
struct Bar {
    #[reduce(map = |tick| tick.cents)]
    ends: (First<u32>, Last<u32>),
    #[reduce(max, map = |tick| tick.cents)]
    high: u32,
    #[reduce(min, map = |tick| tick.cents)]
    low: u32,
    #[reduce(add, map = |tick| u64::from(tick.shares))]
    volume: u64,
}

type Row = (u32, [Option<u32>; 4], u64);

fn rows(bars: Vec<(u32, Bar)>) -> Vec<Row> {
    let row = |(minute, bar): (u32, Bar)| {
        let (open, close) = bar.ends.finish();
        (minute, [open, Some(bar.high), Some(bar.low), close], bar.volume)
    };
    bars.into_iter().map(row).collect()
}

fn main() -> reduce_runtime::Result<()> {
    let minutes: Vec<u32> = (0..30_000u32).map(|tick| tick.isqrt() / 30).collect();
    let ticks: Vec<_> =
        (0..30_000).map(|tick| Tick { cents: 10_000 + tick * 37 % 101 + tick / 50, shares: 1 + tick % 9 }).collect();
    let bars = rows(reduce_runs::<Bar, _>(&minutes, &ticks)?);
    for &(minute, prices, volume) in &bars {
        println!(
            "minute {minute}: open, high, low, close {:?}, volume {volume}",
            prices.map(Option::unwrap_or_default)
        );
        let own = || ticks.iter().zip(&minutes).filter(move |(_, key)| **key == minute).map(|(tick, _)| tick);
        let cents = || own().map(|tick| tick.cents);
        assert_eq!(prices, [cents().next(), cents().max(), cents().min(), cents().next_back()]);
        assert_eq!(volume, own().map(|tick| u64::from(tick.shares)).sum::<u64>());
    }
    #[cfg(feature = "cuda")]
    {
        let gpu = reduce_runtime::Gpu::new()?;
        assert_eq!(rows(gpu.reduce_runs::<Bar, _>(&minutes, &gpu.upload(&ticks)?)?), bars);
    }
    Ok(())
}

#[test]
fn agrees_with_a_plain_loop() {
    main().unwrap();
}
