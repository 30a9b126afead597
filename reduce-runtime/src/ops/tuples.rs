//! A tuple of monoids is one monoid, which reads the input once.

use crate::monoid::parts::Folder;
use crate::{ReduceOp, Reducer, TILE, TileIndices, monoid};

macro_rules! tuples {
    ($(($($name:ident $position:tt),*))*) => {$(
        #[monoid]
        impl<A: ReduceOp, $($name: ReduceOp<Input = A::Input>),*> ReduceOp for (A, $($name),*) {
            type Input = A::Input;
            type Output = (A::Output, $($name::Output),*);
            const COMMUTATIVE: bool = A::COMMUTATIVE $(&& $name::COMMUTATIVE)*;
            const __HAS_PARTS: bool = true;
            const __OWN_TILE: bool = A::__OWN_TILE $(|| $name::__OWN_TILE)*;
            const __IGNORES_ANY: bool = A::__IGNORES_ANY $(&& $name::__IGNORES_ANY)*;

            fn identity() -> Self {
                (A::identity(), $($name::identity()),*)
            }
            fn accumulate(&mut self, x: A::Input, index: u64) {
                self.0.accumulate(x, index);
                $(self.$position.accumulate(x, index);)*
            }
            fn join(&mut self, later: Self) {
                self.0.join(later.0);
                $(self.$position.join(later.$position);)*
            }
            fn finish(self) -> Self::Output {
                (self.0.finish(), $(self.$position.finish()),*)
            }
            fn fold_tile(tile: [A::Input; TILE], indices: TileIndices) -> Self {
                (A::fold_tile(tile, indices), $($name::fold_tile(tile, indices)),*)
            }
            fn ignores(&self, x: A::Input, index: u64) -> bool {
                self.0.ignores(x, index) $(& self.$position.ignores(x, index))*
            }
            fn join_parallel(&mut self, reducer: &mut impl Reducer) {
                self.0.join_parallel(reducer);
                $(self.$position.join_parallel(reducer);)*
            }
            fn __fold_parts(folder: &impl Folder<A::Input>) -> Self {
                (A::__fold_parts(folder), $($name::__fold_parts(folder)),*)
            }
        }
    )*};
}

tuples! {
    ()
    (B 1)
    (B 1, C 2)
    (B 1, C 2, D 3)
    (B 1, C 2, D 3, E 4)
    (B 1, C 2, D 3, E 4, F 5)
    (B 1, C 2, D 3, E 4, F 5, G 6)
    (B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
