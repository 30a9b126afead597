//! Monoids that change how another one runs.

use crate::monoid::parts::Folder;
use crate::{Number, ReduceOp, Reducer, TILE, TileIndices, Value, monoid};

/// `M` on the fixed ordered tree, which gives the same bits on the CPU and the GPU, for any strides,
/// and for a [`Streaming`](crate::Streaming) fold.
#[monoid]
#[derive(Debug)]
pub struct Reproducible<M: ReduceOp>(pub M);

#[monoid]
impl<M: ReduceOp> ReduceOp for Reproducible<M> {
    type Input = M::Input;
    type Output = M::Output;
    const SELECTED: usize = M::SELECTED;
    const __OWN_TILE: bool = M::__OWN_TILE;
    const __HAS_PARTS: bool = M::__HAS_PARTS;

    fn identity() -> Self {
        Self(M::identity())
    }
    fn accumulate(&mut self, x: M::Input, index: u64) {
        self.0.accumulate(x, index);
    }
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
    }
    fn finish(self) -> M::Output {
        self.0.finish()
    }
    fn fold_tile(tile: [M::Input; TILE], indices: TileIndices) -> Self {
        Self(M::fold_tile(tile, indices))
    }
    fn selection_key(x: M::Input) -> Option<u64> {
        M::selection_key(x)
    }
    fn store_selected(&mut self, rank: usize, x: M::Input, index: u64) {
        self.0.store_selected(rank, x, index);
    }
    fn __fold_parts(folder: &impl Folder<M::Input>) -> Self {
        Self(M::__fold_parts(folder))
    }
}

macro_rules! filters {
    ($($(#[$doc:meta])* $name:ident, $folder:ident [$($bound:tt)*] |$pattern:tt: $input:ty| $x:ident if $keep:expr;)*) => {$(
        $(#[$doc])*
        #[monoid]
        #[derive(Debug)]
        pub struct $name<M: ReduceOp>(pub M);

        #[monoid]
        impl<M: ReduceOp $($bound)*> ReduceOp for $name<M> {
            type Input = $input;
            type Output = M::Output;
            const COMMUTATIVE: bool = M::COMMUTATIVE;
            const SELECTED: usize = M::SELECTED;
            const __IGNORES_ANY: bool = M::__IGNORES_ANY;
            const __HAS_PARTS: bool = M::__HAS_PARTS;

            fn identity() -> Self {
                Self(M::identity())
            }
            fn accumulate(&mut self, $pattern: $input, index: u64) {
                if $keep {
                    self.0.accumulate($x, index);
                }
            }
            fn join(&mut self, later: Self) {
                self.0.join(later.0);
            }
            fn finish(self) -> M::Output {
                self.0.finish()
            }
            fn ignores(&self, $pattern: $input, index: u64) -> bool {
                !$keep || self.0.ignores($x, index)
            }
            fn join_parallel(&mut self, reducer: &mut impl Reducer) {
                self.0.join_parallel(reducer);
            }
            fn selection_key($pattern: $input) -> Option<u64> {
                if $keep { M::selection_key($x) } else { None }
            }
            #[allow(unused_variables, reason = "a selected element is one that is kept")]
            fn store_selected(&mut self, rank: usize, $pattern: $input, index: u64) {
                self.0.store_selected(rank, $x, index);
            }
            fn __fold_parts(folder: &impl Folder<$input>) -> Self {
                Self(M::__fold_parts(&$folder(folder)))
            }
        }
    )*};
}

filters! {
    /// `M` over the elements that are not NaN. Indices still count the skipped ones.
    SkipNan, SkippingNan [<Input: Number>] |x: M::Input| x if !x.is_nan();
    /// `M` over the elements whose flag is true. The input is `(x, flag)`, and indices count every element.
    Masked, Masking [] |(x, is_kept): (M::Input, bool)| x if is_kept;
}

/// Folds each part under [`SkipNan`].
struct SkippingNan<'a, F>(&'a F);

impl<T: Number, F: Folder<T>> Folder<T> for SkippingNan<'_, F> {
    fn fold<M: ReduceOp<Input = T>>(&self) -> M {
        self.0.fold::<SkipNan<M>>().0
    }
}

/// Folds each part under [`Masked`].
struct Masking<'a, F>(&'a F);

impl<T: Value, F: Folder<(T, bool)>> Folder<T> for Masking<'_, F> {
    fn fold<M: ReduceOp<Input = T>>(&self) -> M {
        self.0.fold::<Masked<M>>().0
    }
}
