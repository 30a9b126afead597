//! Tables whose length is known only at run time.

mod common;

use common::{assert_each, panic_of};
use reduce_runtime::ndarray::{Array2, Axis};
use reduce_runtime::{Cpu, Device, ReduceOp, Table, Value, monoid, reduce, table};

/// On the GPU, the table comes from each side.
fn with_table<M, X: Value, T: Value>(data: &[X], items: &[T]) -> Vec<(&'static str, M::Output)>
where
    M: ReduceOp<Input = (X, Table<T>)>,
{
    common::compiles::<M>();
    let results: Vec<_> =
        Cpu::levels().into_iter().map(|cpu| (cpu.name(), cpu.reduce::<M>((data, table(items))))).collect();
    #[cfg(feature = "cuda")]
    let results = {
        let gpu = common::gpu();
        let (data, resident) = (gpu.upload(data).unwrap(), gpu.upload(items).unwrap());
        let from_host = Device::reduce::<M>(gpu, (&data, table(items))).unwrap();
        [results, vec![("gpu", gpu.reduce::<M>((&data, table(&resident))).unwrap()), ("gpu, from the host", from_host)]]
            .concat()
    };
    results
}

#[monoid(input = (u32, Table<u64>))]
#[derive(Debug)]
struct Decoded(#[reduce(add, map = |(code, book)| book[code as usize])] u64);

#[test]
fn a_table_can_be_large() {
    let book: Vec<u64> = (0..100_000).map(|k| k * k).collect();
    let codes: Vec<u32> = common::words(300_000).iter().map(|word| word % 100_000).collect();
    assert_each(
        with_table::<Decoded, _, _>(&codes, &book),
        Decoded(codes.iter().map(|&code| book[code as usize]).sum()),
    );
}

#[monoid]
fn nearest(point: [f32; 2], centroids: &[[f32; 2]]) -> Option<usize> {
    let distance = |centroid: &[f32; 2]| centroid.iter().zip(point).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
    centroids.iter().map(distance).enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map(|(k, _)| k)
}

#[monoid(input = ([f32; 2], Table<[f32; 2]>))]
#[derive(Debug)]
struct Assigned {
    #[reduce(add, map = |(point, centroids)| nearest(point, &centroids).unwrap_or(7))]
    labels: usize,
    #[reduce(max, map = |(_, all)| all.len() as f32 + all.last().map_or(0.0, |last| last[1]))]
    last: f32,
}

#[test]
fn a_table_is_a_slice_and_can_be_empty() {
    let points = [[0.0, 0.1], [5.0, 5.0], [9.0, 1.0]].repeat(500);
    let centroids = [[0.0, 0.0], [8.0, 0.0], [5.0, 6.0]];
    assert_each(with_table::<Assigned, _, _>(&points, &centroids), Assigned { labels: 1500, last: 9.0 });
    assert_each(with_table::<Assigned, _, _>(&points, &[]), Assigned { labels: 10_500, last: 0.0 });
}

/// It is ordered, and large enough for its counts to be shared.
#[monoid]
#[derive(Debug)]
struct Binned([u32; 200]);

#[monoid]
impl ReduceOp for Binned {
    type Input = (f32, Table<f32>);
    type Output = [u32; 3];

    fn identity() -> Self {
        Self([0; 200])
    }
    fn accumulate(&mut self, (x, edges): Self::Input, _index: u64) {
        self.0[edges.partition_point(|&edge| edge <= x)] += 1;
    }
    fn join(&mut self, later: Self) {
        self.0.iter_mut().zip(later.0).for_each(|(count, more)| *count += more);
    }
    fn finish(self) -> [u32; 3] {
        [self.0[0], self.0[1], self.0[2..].iter().sum()]
    }
}

#[test]
fn a_large_state_searches_a_table() {
    let (data, edges) = (common::floats(50_000), [-1.0, 0.5, 2.0, 2.5]);
    let between = |low, high| data.iter().filter(|x| (low..high).contains(*x)).count() as u32;
    assert_each(
        with_table::<Binned, _, _>(&data, &edges),
        [between(-9.0, -1.0), between(-1.0, 0.5), between(0.5, 9.0)],
    );
}

#[test]
fn every_row_has_the_table() {
    let codes = Array2::from_shape_fn((3, 40), |(row, _)| row as u32);
    let sums = Device::reduce_axis::<Decoded>(&Cpu::new(), (&codes, table(&[1, 10, 100])), Axis(1)).unwrap();
    assert_eq!(sums.iter().map(|sum| sum.0).collect::<Vec<_>>(), [40, 400, 4000]);
}

#[test]
fn a_bad_index_is_a_fault() {
    for book in [&[1, 2][..], &[]] {
        assert!(panic_of(|| reduce::<Decoded>((&[2], table(book)))).contains("out of bounds"));
        #[cfg(feature = "cuda")]
        {
            let error = Device::reduce::<Decoded>(common::gpu(), (&[2], table(book))).unwrap_err();
            assert!(error.to_string().contains("out of bounds"), "{error}");
        }
    }
}

#[test]
fn a_table_has_one_axis() {
    let error = Device::reduce::<Decoded>(&Cpu::new(), (&[0], table(&Array2::zeros((2, 2))))).unwrap_err();
    assert!(error.to_string().contains("one axis"), "{error}");
}
