//! The forms in which a monoid runs on groups.

use std::marker::PhantomData;

use crate::{Integer, ReduceOp, TILE, TileIndices, monoid};

/// `M`, with its state as the result.
#[monoid]
#[derive(Debug)]
pub struct Unfinished<M: ReduceOp>(M);

#[monoid]
impl<M: ReduceOp> ReduceOp for Unfinished<M> {
    type Input = M::Input;
    type Output = M;
    const COMMUTATIVE: bool = M::COMMUTATIVE;
    const SELECTED: usize = M::SELECTED;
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
    fn finish(self) -> M {
        self.0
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
}

macro_rules! adapters {
    ($($(#[$doc:meta])* $name:ident[$($generic:ident),*]: |$state:ident, $element:tt: $input:ty, $index:ident| $absorb:expr;)*) => {$(
        $(#[$doc])*
        #[monoid]
        #[derive(Debug)]
        #[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "the CPU needs no adapter"))]
        pub struct $name<M: ReduceOp $(, $generic: Integer)*>(M $(, PhantomData<$generic>)*);

        #[monoid]
        impl<M: ReduceOp $(, $generic: Integer)*> ReduceOp for $name<M $(, $generic)*> {
            type Input = $input;
            type Output = M::Output;
            const COMMUTATIVE: bool = M::COMMUTATIVE;

            fn identity() -> Self {
                Self(M::identity() $(, PhantomData::<$generic>)*)
            }
            fn accumulate(&mut $state, $element: $input, $index: u64) {
                $absorb;
            }
            fn join(&mut self, later: Self) {
                self.0.join(later.0);
            }
            fn finish(self) -> M::Output {
                self.0.finish()
            }
        }
    )*};
}

adapters! {
    /// `M` over elements that have been moved, and bring their indices with them.
    Moved[]: |self, (x, index): (M::Input, u64), _position| self.0.accumulate(x, index);
    /// `M` over elements that come with their ids, for a kernel that picks a state by the id.
    WithId[Id]: |self, (x, _): (M::Input, Id), index| self.0.accumulate(x, index);
    /// `M` over its own partial states.
    Joined[]: |self, partial: M, _index| self.0.join(partial);
}
