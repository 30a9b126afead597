//! The sweep of the number of groups.

use std::collections::HashMap;

use reduce_runtime::ops::*;
use reduce_runtime::{reduce_by_key, reduce_groups};

use crate::cells::{Pool, timing};
use crate::support::data::ids;
use crate::support::jobs::{Job, Variance, answer, with_best_features};
use crate::support::spelled;

pub fn every_cell(pool: &Pool<'_, f32>) {
    let uniform = [1, 6, 64, 256, 1000, 4096, 8192, 1 << 16, 1 << 20, 1 << 24].map(|groups| (1 << 24, groups, false));
    for shape in uniform.into_iter().chain([(1 << 24, 256, true), (1 << 24, 1 << 20, true), (5000, 30, false)]) {
        pool.groups::<Sum<f32>, _>(shape, 0.0, |sum, x| *sum += x, |sum| sum);
        let welford = |(count, mean, squares): &mut (f32, f32, f32), x: f32| {
            let step = x - *mean;
            *count += 1.0;
            *mean += step / *count;
            *squares += step * (x - *mean);
        };
        pool.groups::<Variance<f32>, _>(shape, (0.0, 0.0, 0.0), welford, |(count, mean, squares)| {
            (mean, squares / count)
        });
        pool.keys(shape);
    }
}

fn label((len, groups, is_zipf): (usize, usize, bool), kind: &str) -> String {
    format!("{} {} {kind} groups={groups}", spelled(len), if is_zipf { "zipf" } else { "uniform" })
}

impl Pool<'_, f32> {
    /// The peer is a loop over a `Vec` of states.
    fn groups<M: Job<Input = f32>, S: Copy>(
        &self,
        shape: (usize, usize, bool),
        empty: S,
        absorb: impl Fn(&mut S, f32),
        finish: fn(S) -> M::Output,
    ) {
        self.cell(M::NAME, &label(shape, "ids"), 0, || {
            let (data, groups, ids) = (&self.data.values[..shape.0], shape.1, ids(shape.0, shape.1, shape.2));
            let by_hand = || {
                let mut states = vec![empty; groups];
                with_best_features(
                    #[inline(always)]
                    || data.iter().zip(&ids).for_each(|(&x, &id)| absorb(&mut states[id as usize], x)),
                );
                Vec::from_iter(states.into_iter().map(finish))
            };
            let mut exact = vec![M::identity(); groups];
            for (data, ids) in data.chunks(1 << 12).zip(ids.chunks(1 << 12)).filter(|_| groups < 256) {
                let mut part = vec![M::identity(); groups];
                data.iter().zip(ids).for_each(|(&x, &id)| part[id as usize].accumulate(x, 0));
                exact.iter_mut().zip(part).for_each(|(state, later)| state.join(later));
            }
            // With few groups, the loop's own error is too large to check by.
            let expected = if groups < 256 { exact.into_iter().map(M::finish).collect() } else { by_hand() };
            let ours = timing("ours", || reduce_groups::<M>(data, &ids, groups).unwrap(), answer::<M>);
            (ours, vec![timing("loop", by_hand, answer::<M>)], Some(answer::<M>(expected)))
        });
    }

    fn keys(&self, shape: (usize, usize, bool)) {
        self.cell("sum", &label(shape, "keys"), 0, || {
            let spread = |id: u32| u64::from(id).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let (data, keys) =
                (&self.data.values[..shape.0], Vec::from_iter(ids(shape.0, shape.1, shape.2).into_iter().map(spread)));
            let by_hand = || {
                let mut sums = HashMap::<u64, f64>::new();
                data.iter().zip(&keys).for_each(|(&x, &key)| *sums.entry(key).or_default() += f64::from(x));
                sums
            };
            let in_order =
                |sums: HashMap<u64, f64>| answer::<Sum<f32>>((0..shape.1 as u32).map(|id| sums[&spread(id)] as f32));
            let sums = |all: Vec<(u64, f32)>| answer::<Sum<f32>>(all.into_iter().map(|(_, sum)| sum));
            let ours = timing("ours", || reduce_by_key::<Sum<f32>, _>(&keys, data).unwrap(), sums);
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, bytemuck::cast_slice(&keys)).unwrap();
            let mut peers = self.sized_python(("key-sums", 0), 0, (&[shape.0], 0), file.path().to_str().into());
            peers.push(timing("HashMap", by_hand, in_order));
            (ours, peers, Some(in_order(by_hand())))
        });
    }
}
