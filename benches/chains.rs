//! Five monoids, each written with iterator chains or closures and with loops. With the feature `cuda`, it also times
//! them on the GPU.

use std::hint::black_box;
use std::time::Instant;

use reduce_runtime::{Cpu, ReduceOp, monoid};

type Row = [f32; 8];

const ROWS: usize = 1 << 16;
const WEIGHTS: Row = [0.5, -1.0, 2.0, 0.25, 1.5, -0.75, 1.0, 3.0];

/// Times each pair of bodies, after checking that they agree.
macro_rules! pairs {
    ($($name:literal |$row:ident| $chain:block $plain:block)*) => {$({
        #[monoid(input = Row)]
        struct Chain(#[reduce(add, map = |$row| $chain)] f32);

        #[monoid(input = Row)]
        struct Plain(#[reduce(add, map = |$row| $plain)] f32);

        compare::<Chain, Plain>($name, |chain, plain| chain.0 == plain.0);
    })*};
}

fn seconds<T>(run: impl Fn() -> T) -> f64 {
    let start = Instant::now();
    black_box(run());
    start.elapsed().as_secs_f64()
}

/// The best of many turns, taken alternately.
fn report<A, B>(name: &str, device: &str, rows: usize, chain: impl Fn() -> A, plain: impl Fn() -> B) {
    let turns = (0..300).map(|_| [seconds(&chain), seconds(&plain)]);
    let best = turns.fold([f64::INFINITY; 2], |best, turn| [best[0].min(turn[0]), best[1].min(turn[1])]);
    let [chain, plain] = best.map(|time| time * 1e9 / rows as f64);
    println!("{name:<24} {device:<8} chain {chain:.4} ns, loop {plain:.4} ns a row: {:.2}", chain / plain);
}

fn compare<A: ReduceOp<Input = Row>, B: ReduceOp<Input = Row>>(name: &str, agree: fn(A::Output, B::Output) -> bool) {
    let mut random = fastrand::Rng::with_seed(1);
    let rows: Vec<Row> = (0..ROWS).map(|_| [(); 8].map(|()| random.f32() - 0.5)).collect();
    let (cpu, pool) = (Cpu::new(), rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread starts"));
    assert!(agree(cpu.reduce::<A>(&rows), cpu.reduce::<B>(&rows)), "{name}");
    pool.install(|| report(name, cpu.name(), ROWS, || cpu.reduce::<A>(&rows), || cpu.reduce::<B>(&rows)));
    #[cfg(feature = "cuda")]
    {
        let gpu = reduce_runtime::Gpu::new().expect("the feature `cuda` needs a GPU");
        let rows = gpu.upload(&rows.repeat(256)).expect("the rows fit");
        report(name, "gpu", rows.len(), || gpu.reduce::<A>(&rows).unwrap(), || gpu.reduce::<B>(&rows).unwrap());
    }
}

fn main() {
    pairs! {
        "zip, map, sum" |row| { row.iter().zip(&WEIGHTS).map(|(x, w)| x * w).sum::<f32>() } {
            let mut sum = 0.0;
            for k in 0..8 { sum += row[k] * WEIGHTS[k]; }
            sum
        }
        "filter, count" |row| { row.iter().filter(|&&x| x > 0.1).count() as f32 } {
            let mut count = 0usize;
            for x in row { if x > 0.1 { count += 1; } }
            count as f32
        }
        "windows, fold" |row| { row.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max) } {
            let mut most = 0.0f32;
            for k in 1..8 { most = most.max((row[k] - row[k - 1]).abs()); }
            most
        }
        "enumerate, min_by" |row| { row.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(k, _)| k) as f32 } {
            let (mut best, mut least) = (0, row[0]);
            for k in 1..8 { if least.total_cmp(&row[k]).is_gt() { (best, least) = (k, row[k]); } }
            best as f32
        }
        "from_fn, map, closure" |row| {
            let mirrored = |k: usize| row[k] - row[7 - k];
            let [a, b, c, d] = std::array::from_fn(|k| mirrored(k)).map(|x| x * x);
            a * b + c * d
        } {
            let mut all = [0.0f32; 4];
            for k in 0..4 { let x = row[k] - row[7 - k]; all[k] = x * x; }
            all[0] * all[1] + all[2] * all[3]
        }
    }
}
