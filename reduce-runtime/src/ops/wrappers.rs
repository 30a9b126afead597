//! Monoids that change how another one runs.

use crate::{Number, ReduceOp, Reducer, TILE, TileIndices, monoid};

/// `M` on the fixed ordered tree, which gives the same bits on the CPU and the GPU, for any strides,
/// and for a [`Streaming`](crate::Streaming) fold.
#[monoid]
#[derive(Debug)]
pub struct Reproducible<M: ReduceOp>(pub M);

#[monoid]
impl<M: ReduceOp> ReduceOp for Reproducible<M> {
    type Input = M::Input;
    type Output = M::Output;
    const __OWN_TILE: bool = M::__OWN_TILE;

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
}

macro_rules! filters {
    ($($(#[$doc:meta])* $name:ident [$($bound:tt)*] |$pattern:tt: $input:ty| $x:ident if $keep:expr;)*) => {$(
        $(#[$doc])*
        #[monoid]
        #[derive(Debug)]
        pub struct $name<M: ReduceOp>(pub M);

        #[monoid]
        impl<M: ReduceOp $($bound)*> ReduceOp for $name<M> {
            type Input = $input;
            type Output = M::Output;
            const COMMUTATIVE: bool = M::COMMUTATIVE;
            const __IGNORES_ANY: bool = M::__IGNORES_ANY;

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
        }
    )*};
}

filters! {
    /// `M` over the elements that are not NaN. Indices still count the skipped ones.
    SkipNan [<Input: Number>] |x: M::Input| x if !x.is_nan();
    /// `M` over the elements whose flag is true. The input is `(x, flag)`, and indices count every element.
    Masked [] |(x, is_kept): (M::Input, bool)| x if is_kept;
}
