//! The largest states, and large inputs and results, on threads with the default 2 MiB of stack.

mod common;

use common::monoids::Chain;
use reduce_runtime::ndarray::{ArrayView, Axis};
use reduce_runtime::ops::{Histogram, Reproducible};
use reduce_runtime::{ReduceOp, Streaming, monoid, reduce, reduce_axis, reduce_segments, splat};

fn on_threads(threads: usize, test: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(2 << 20).build().unwrap().install(test);
}

#[test]
fn the_largest_state_on_any_number_of_threads() {
    type Eighth = Histogram<f32, 1023>;
    type Eight = (Eighth, Eighth, Eighth, Eighth, Eighth, Eighth, Eighth, Eighth);
    let ones = ArrayView::from(&[1f32]);
    let input = |len: usize| (ones.broadcast(len).unwrap(), splat(0.0), splat(1.0));
    on_threads(4, || assert_eq!(reduce::<Histogram<f32, 8191>>(input(1 << 22))[8190], 1 << 22));
    on_threads(32, || assert_eq!(reduce::<Eight>(input(1 << 20)).7[1022], 1 << 20));
    on_threads(32, || {
        let segments = reduce_segments::<Reproducible<Histogram<f32, 8191>>>(input(1 << 19), &[0, 9, 1 << 18, 1 << 19]);
        assert_eq!(segments.unwrap()[2][8190], 1 << 18);
    });
    on_threads(3, || {
        let words = common::words(4 * 999);
        let columns =
            reduce_axis::<Chain<u32, 4095>>(ArrayView::from_shape([999, 4], &words).unwrap(), Axis(0)).unwrap();
        let mut streamed = Streaming::<Chain<u32, 4095>>::new();
        words.chunks(4).for_each(|row| streamed.push(&row[..1]).unwrap());
        assert_eq!(streamed.finish(), columns[0]);
    });
}

type Table = [[f32; 384]; 256];

#[monoid(input = (u8, Table))]
#[derive(Debug)]
struct Looked(#[reduce(add, map = |(row, table)| table[usize::from(row)][383])] f32);

#[test]
fn a_large_splat() {
    on_threads(2, || {
        let table: Table = [[0.5; 384]; 256];
        assert_eq!(reduce::<Looked>((&[7; 40], splat(table))).0, 20.0);
    });
    on_threads(2, || {
        let rows = reduce_segments::<Reproducible<Looked>>((&[7; 40], splat([[0.5; 384]; 256])), &[0, 2, 40]).unwrap();
        assert_eq!(rows[1].0, 19.0);
    });
}

#[monoid]
struct Spread(f32);

#[monoid]
impl ReduceOp for Spread {
    type Input = [f32; 1 << 20];
    type Output = [f32; 1 << 15];

    fn identity() -> Self {
        Self(0.0)
    }
    fn accumulate(&mut self, x: Self::Input, _index: u64) {
        self.0 += x[9];
    }
    fn join(&mut self, later: Self) {
        self.0 += later.0;
    }
    fn finish(self) -> Self::Output {
        [self.0; 1 << 15]
    }
}

#[test]
fn elements_larger_than_the_stack() {
    let ones = vec![1f32; 17 << 20];
    on_threads(2, || assert_eq!(reduce::<Spread>(ones.as_chunks().0)[5], 17.0));
    #[cfg(feature = "cuda")]
    on_threads(1, || {
        let reversed = common::gpu()
            .upload(ArrayView::from(ones.as_chunks::<{ 1 << 20 }>().0).slice(reduce_runtime::ndarray::s![..;-1]));
        assert_eq!(reversed.unwrap().to_vec().unwrap().as_flattened(), ones);
    });
}
