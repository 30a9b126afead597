//! Statistics of data that is spread over ranks, with the same bits for any number of them.
//!
//! `cargo build --release --features mpi --example mpi_stats && mpirun -n 3 target/release/examples/mpi_stats`

use std::ops::Range;

use mpi::Threading;
use mpi::traits::Communicator;
use reduce_runtime::mpi::fold_shards;
use reduce_runtime::ops::{Reproducible, Welford};
use reduce_runtime::{ReduceOp, fold};

const LEN: u64 = 1_000_000;

fn read(range: Range<u64>) -> Vec<f64> {
    range.map(|position| (position % 1000) as f64).collect()
}

fn main() {
    // A fold starts threads, and only this one calls MPI.
    let (universe, threading) = mpi::initialize_with_threading(Threading::Funneled).expect("MPI starts once");
    assert!(threading >= Threading::Funneled, "this MPI library allows no threads");
    let world = universe.world();
    let stats = fold_shards::<Reproducible<Welford<f64>>>(&world, LEN, |shard| fold(&read(shard.clone()), shard.start))
        .finish();
    assert!(stats.count() == LEN && (stats.mean() - 499.5).abs() < 1e-9);
    if world.rank() == 0 {
        println!("{} ranks: mean {}, deviation {}", world.size(), stats.mean(), stats.std_dev(0));
    }
}

#[test]
fn runs_as_one_rank() {
    main();
}
