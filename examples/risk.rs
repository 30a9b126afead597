//! The running drawdown and the rolling volatility of each symbol, where each symbol's prices are a segment.

use reduce_runtime::ops::Welford;
use reduce_runtime::{Device, ReduceOp, Result, best_device, monoid, segments};

/// The deepest fall from a peak so far, as a share of that peak.
#[monoid]
struct Drawdown {
    high: f64,
    low: f64,
    deepest: f64,
}

#[monoid]
impl ReduceOp for Drawdown {
    type Input = f64;
    type Output = f64;

    fn identity() -> Self {
        Self { high: 0.0, low: f64::INFINITY, deepest: 0.0 }
    }
    fn accumulate(&mut self, price: f64, _index: u64) {
        self.join(Self { high: price, low: price, deepest: 0.0 });
    }
    fn join(&mut self, later: Self) {
        let deepest = self.deepest.max(later.deepest).max(1.0 - later.low / self.high);
        *self = Self { high: self.high.max(later.high), low: self.low.min(later.low), deepest };
    }
    fn finish(self) -> f64 {
        self.deepest
    }
}

/// Its output is one number, so each window writes 8 bytes and not a whole `Welford`.
#[monoid]
struct Volatility(Welford<f64>);

#[monoid]
impl ReduceOp for Volatility {
    type Input = f64;
    type Output = f64;

    fn identity() -> Self {
        Self(Welford::identity())
    }
    fn accumulate(&mut self, change: f64, index: u64) {
        self.0.accumulate(change, index);
    }
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
    }
    fn finish(self) -> f64 {
        self.0.std_dev(1)
    }
}

const WIDTH: usize = 20;

fn main() -> Result<()> {
    let (symbols, offsets, mut random) = (["AAA", "BBB", "CCC"], [0, 2500, 2600, 6000], fastrand::Rng::with_seed(1));
    let changes = Vec::from_iter((0..offsets[3]).map(|_| (random.f64() - 0.5) / 30.0));
    let logs = reduce_runtime::scan::<reduce_runtime::ops::Sum<f64>>(&changes, segments(&offsets))?;
    let prices = Vec::from_iter(logs.iter().map(|log| 100.0 * log.exp()));

    let device = best_device();
    let drawdowns = device.scan::<Drawdown>(&prices, segments(&offsets))?.to_vec()?;
    let volatilities = device.rolling::<Volatility>(&changes, segments(&offsets), WIDTH)?.to_vec()?;
    for (symbol, ends) in symbols.iter().zip(offsets.windows(2)) {
        let (drawdown, volatility) = (drawdowns[ends[1] - 1], volatilities[ends[1] - 1]);
        println!(
            "{symbol}: drawdown {:.1}%, volatility of the last {WIDTH} days {:.2}%",
            100.0 * drawdown,
            100.0 * volatility
        );

        let falls = prices[ends[0]..ends[1]].iter().scan(0.0, |high, &price| {
            *high = price.max(*high);
            Some(1.0 - price / *high)
        });
        let latest = reduce_runtime::ndarray::aview1(&changes[ends[1] - WIDTH..ends[1]]);
        assert!(drawdown == falls.fold(0.0, f64::max) && (volatility - latest.std(1.0)).abs() < 1e-15);
    }
    Ok(())
}

#[test]
fn agrees_with_a_plain_loop() {
    main().unwrap();
}
