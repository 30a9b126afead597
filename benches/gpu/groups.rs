//! The sweep of the number of groups.

use reduce_runtime::ops::*;
use reduce_runtime::{reduce_by_key, reduce_groups};

use crate::cells::Pool;
use crate::support::data::ids;
use crate::support::jobs::{Job, Position, Variance, answer};
use crate::support::report::{Cell, Timing};
use crate::support::spelled;

const LEN: usize = 1 << 27;

pub fn every_cell(pool: &Pool<'_, f32>) {
    for groups in [1, 6, 16, 24, 64, 160, 256, 512, 1000, 4096, 1 << 16, 1 << 22, 1 << 24] {
        pool.groups::<Sum<f32>>(LEN, groups, false);
        pool.groups::<Variance<f32>>(LEN, groups, false);
    }
    for groups in [6, 256, 1 << 16, 1 << 22] {
        pool.groups::<Sum<f32>>(LEN, groups, true);
        pool.groups::<Variance<f32>>(LEN, groups, true);
        pool.groups::<Reproducible<Sum<f32>>>(LEN, groups, false);
        pool.groups::<Position<f32, true>>(LEN, groups, false);
        pool.keys(groups);
    }
    for groups in [6, 256, 10_000] {
        pool.groups::<Sum<f32>>(100_000, groups, false);
    }
}

impl Pool<'_, f32> {
    /// From the call to the results on the host.
    fn keys(&self, groups: usize) {
        self.cell("sum", &format!("{} uniform keys groups={groups}", spelled(LEN)), |name| {
            let keys = Vec::from_iter(ids(LEN, groups, false).into_iter().map(|id| id.wrapping_mul(0x9e37_79b9)));
            let (gpu, sums) =
                (self.bench.gpu, |all: Vec<(u32, f32)>| answer::<Sum<f32>>(all.into_iter().map(|(_, sum)| sum)));
            let on_device = gpu.upload(&keys).unwrap();
            let call = || gpu.reduce_by_key::<Sum<f32>, _>(&on_device, self.part(0, LEN)).unwrap();
            let ours = Timing::new("ours", self.bench.timed(|_| _ = call()), sums(call()));
            let expected = Some(sums(reduce_by_key::<Sum<f32>, _>(&keys, &self.loaded.0.values[..LEN]).unwrap()));
            Cell { name, ours, peers: Vec::new(), expected, limit: self.bench.limit(8 * LEN) }
        });
    }

    fn groups<M: Job<Input = f32>>(&self, len: usize, groups: usize, is_zipf: bool) {
        let (bench, law) = (self.bench, if is_zipf { "zipf" } else { "uniform" });
        self.cell(M::NAME, &format!("{} {law} ids groups={groups}", spelled(len)), |name| {
            let ids = ids(len, groups, is_zipf);
            let on_device = bench.gpu.upload(&ids).unwrap();
            let ours = bench.enqueued::<M>(groups, |queue, _, out| {
                queue.reduce_groups_into::<M>(self.part(0, len), on_device.view(), groups, out)
            });
            let (data, is_sum) = (self.loaded.1.address(), M::NAME != Variance::<f32>::NAME);
            // SAFETY: both arrays hold this many elements.
            let cub = |waits| unsafe {
                (bench.cub.groups)(
                    is_sum,
                    data,
                    on_device.address(),
                    len as i32,
                    groups as i32,
                    bench.raw_stream(),
                    waits,
                )
            };
            let peer = (M::NAME != "argmax").then(|| Timing::new("cub", bench.timed(|_| _ = cub(false)), cub(true)));
            let expected = Some(answer::<M>(reduce_groups::<M>(&self.loaded.0.values[..len], &ids, groups).unwrap()));
            Cell { name, ours, peers: peer.into_iter().collect(), expected, limit: bench.limit(8 * len) }
        });
    }
}
