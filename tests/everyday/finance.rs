//! Monoids from finance.

use reduce_runtime::{ReduceOp, monoid};

use crate::common::{assert_gives, assert_reduces};

#[test]
fn order_book() {
    #[monoid]
    enum Event {
        Trade { price: f64, size: u32 },
        Quote(f64, f64),
        Halt,
    }

    #[monoid]
    #[derive(Default)]
    struct Session {
        notional: f64,
        volume: u64,
        widest: f64,
        halts: u32,
    }

    #[monoid]
    impl ReduceOp for Session {
        type Input = Event;
        type Output = (Option<f64>, f64, u32);
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Default::default()
        }
        fn accumulate(&mut self, event: Event, _index: u64) {
            match event {
                Event::Trade { price, size } => {
                    self.notional += price * size as f64;
                    self.volume += size as u64;
                }
                Event::Quote(bid, ask) if ask > bid => self.widest = self.widest.max(ask - bid),
                Event::Quote(..) => {}
                Event::Halt => self.halts += 1,
            }
        }
        fn join(&mut self, later: Self) {
            self.notional += later.notional;
            self.volume += later.volume;
            self.widest = f64::max(self.widest, later.widest);
            self.halts += later.halts;
        }
        fn finish(self) -> Self::Output {
            ((self.volume > 0).then(|| self.notional / self.volume as f64), self.widest, self.halts)
        }
    }

    let trade = |price, size| Event::Trade { price, size };
    assert_reduces::<Session>(
        &[trade(10.0, 1), Event::Quote(9.0, 9.5), Event::Halt, trade(14.0, 3)],
        (Some(13.0), 0.5, 1),
    );
}

#[test]
fn drawdown() {
    use std::cmp::{max, min};

    #[monoid]
    struct Drawdown {
        high: i64,
        low: i64,
        worst: i64,
    }

    #[monoid]
    impl ReduceOp for Drawdown {
        type Input = i64;
        type Output = i64;

        fn identity() -> Self {
            Self { high: i64::MIN, low: i64::MAX, worst: 0 }
        }
        fn accumulate(&mut self, price: i64, _index: u64) {
            self.high = max(self.high, price);
            self.low = min(self.low, price);
            self.worst = max(self.worst, self.high - price);
        }
        fn join(&mut self, later: Self) {
            self.worst = [self.worst, later.worst, self.high.saturating_sub(later.low)].into_iter().max().unwrap();
            self.high = max(self.high, later.high);
            self.low = min(self.low, later.low);
        }
        fn finish(self) -> i64 {
            self.worst
        }
    }

    assert_reduces::<Drawdown>(&[5, 9, 4, 12, 8, 6, 20], 6);
}

#[test]
fn ledger() {
    use std::ops::{Add, Neg};

    #[monoid]
    #[derive(Debug, Default, PartialEq, PartialOrd)]
    struct Cents(i64);

    #[monoid]
    impl Add for Cents {
        type Output = Cents;
        fn add(self, rhs: Cents) -> Cents {
            Cents(self.0 + rhs.0)
        }
    }

    #[monoid]
    impl Neg for Cents {
        type Output = Cents;
        fn neg(self) -> Cents {
            Cents(-self.0)
        }
    }

    #[monoid]
    impl From<i32> for Cents {
        fn from(cents: i32) -> Self {
            Cents(cents.into())
        }
    }

    #[monoid(input = i32)]
    struct Ledger {
        #[reduce(add)]
        balance: Cents,
        #[reduce(add, filter = |x| x < 0, map = |x| -Cents::from(x))]
        spent: Cents,
    }

    assert_gives::<Ledger, _>(&[500, -120, -30], |all| (all.balance, all.spent), (Cents(350), Cents(150)));
}

#[test]
fn tax_brackets() {
    static EDGES: [f64; 3] = [10_000.0, 40_000.0, 90_000.0];
    const RATES: &[f64] = &[0.0, 0.125, 0.25, 0.5];

    #[monoid(input = f64)]
    struct Tax {
        #[reduce(add, map = |income| income * RATES[EDGES.partition_point(|&edge| edge <= income).min(RATES.len() - 1)])]
        owed: f64,
    }

    assert_gives::<Tax, _>(&[5_000.0, 16_000.0, 100_000.0], |tax| tax.owed, 52_000.0);
}

#[test]
fn portfolio() {
    #[monoid]
    struct Exposure {
        by_sector: [f64; 4],
    }

    #[monoid]
    impl ReduceOp for Exposure {
        type Input = (u8, f64);
        type Output = ([f64; 4], f64);
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self { by_sector: Default::default() }
        }
        fn accumulate(&mut self, (sector, value): (u8, f64), _index: u64) {
            if let Some(slot) = self.by_sector.get_mut(sector as usize) {
                *slot += value;
            }
        }
        fn join(&mut self, later: Self) {
            self.by_sector = std::array::from_fn(|i| self.by_sector[i] + later.by_sector[i]);
        }
        fn finish(self) -> Self::Output {
            let total: f64 = self.by_sector.iter().sum();
            let weights = self.by_sector.map(|v| v / total);
            (weights, weights.iter().map(|w| w * w).sum())
        }
    }

    assert_reduces::<Exposure>(&[(0, 2.0), (3, 1.0), (9, 5.0), (2, 1.0)], ([0.5, 0.0, 0.25, 0.25], 0.375));
}
