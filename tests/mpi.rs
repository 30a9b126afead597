//! Several local ranks against the answer of one process.

#![cfg(feature = "mpi")]

mod common;

use std::process::Command;

use common::monoids::{Chain, Checksum};
use common::{floats, panic_of, words};
use mpi::topology::{Color, InterCommunicator};
use mpi::traits::{AsRaw, Communicator, FromRaw};
use reduce_runtime::mpi::fold_shards;
use reduce_runtime::ops::{LogSumExp, Reproducible, Welford};
use reduce_runtime::{ReduceOp, Reducer, fold, reduce};

#[test]
fn one_two_three_and_five_ranks() {
    for ranks in [1, 2, 3, 5] {
        let mut command = Command::new("mpirun");
        command
            .args(["--allow-run-as-root", "--oversubscribe", "-n", &ranks.to_string()])
            .arg(std::env::current_exe().unwrap());
        let output =
            command.args(["rank", "--exact", "--ignored", "--nocapture"]).output().expect("mpirun is installed");
        let agreed = String::from_utf8_lossy(&output.stdout).matches("this rank agrees").count();
        assert!(output.status.success() && agreed == ranks, "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
#[ignore = "mpirun runs it"]
fn rank() {
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
    let mut world = universe.world();
    let (rank, size, data) = (world.rank() as usize, world.size() as usize, words(10_007));
    // Rank 1 holds nothing.
    let edge = |rank: usize| data.len() * (rank - usize::from(rank > 1)) / (size - 1).max(1);
    let (start, end) = (edge(rank), edge(rank + 1));
    assert_eq!(world.generic(fold::<Chain>(&data[start..end], start as u64)), reduce::<Chain>(&data));
    assert_eq!(
        world.generic(fold::<Checksum<u32, 700>>(&data[start..end], start as u64)).finish(),
        reduce::<Checksum<u32, 700>>(&data)
    );
    assert_eq!(world.sum(end - start), data.len());

    let data = floats(10_007);
    let mut overridden = fold::<LogSumExp<f32>>(&data[start..end], 0);
    overridden.join_parallel(&mut world);
    assert!((overridden.finish() - reduce::<LogSumExp<f32>>(&data)).abs() < 1e-5);

    type Exact = Reproducible<Welford<f32>>;
    for len in [0, 5, 40, 4096, 10_007] {
        let whole = fold_shards::<Exact>(&world, len as u64, |shard| {
            let part = &data[shard.start as usize..shard.end as usize];
            #[cfg(feature = "cuda")]
            if rank % 2 == 0 {
                return common::gpu().fold(&common::gpu().upload(part).unwrap(), shard.start).unwrap();
            }
            fold(part, shard.start)
        });
        assert_eq!(format!("{:?}", whole.finish()), format!("{:?}", reduce::<Exact>(&data[..len])));
    }
    if size > 1 {
        let (side, mut raw) = (world.rank() % 2, std::mem::MaybeUninit::uninit());
        let group = world.split_by_color(Color::with_value(side)).unwrap();
        // SAFETY: each group's leader is its rank 0, and the other's is rank `1 - side` of the world.
        let mut between = unsafe {
            mpi::ffi::MPI_Intercomm_create(group.as_raw(), 0, world.as_raw(), 1 - side, 0, raw.as_mut_ptr());
            InterCommunicator::from_raw(raw.assume_init())
        };
        assert!(panic_of(|| between.sum(1)).contains("intercommunicator"));
        assert!(panic_of(|| between.generic(Welford::<f32>::identity())).contains("intercommunicator"));
        assert!(panic_of(|| fold_shards(&between, 0, |_| Exact::identity())).contains("intercommunicator"));
    }
    println!("this rank agrees");
}
