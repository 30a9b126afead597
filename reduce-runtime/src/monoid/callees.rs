//! Types that stand for the methods of a monoid in a slot.

use std::marker::PhantomData;

use super::reducer::Serial;
use crate::ReduceOp;
use crate::translate::{Call, Callable, Translation};

macro_rules! methods {
    ($($marker:ident $hidden:expr;)*) => {$(
        #[derive(Debug)]
        pub struct $marker<M>(PhantomData<M>);

        // SAFETY: the C function has the meaning of the twin that takes this slot.
        unsafe impl<M: ReduceOp> Callable for $marker<M> {
            fn c_name(out: &mut Translation, _: &str) -> String {
                out.function::<Self>(|out| {
                    $hidden(Call::describing(out));
                })
            }
        }
    )*};
}

methods! {
    Identity M::__identity;
    Accumulate M::__accumulate;
    Join M::__join;
    Finish M::__finish;
    FoldTile M::__fold_tile;
    Ignores M::__ignores;
    JoinParallel M::__join_parallel::<Serial, _>;
}

/// The all-reduce of a whole state, through its `join`.
#[derive(Debug)]
pub struct Whole<M>(PhantomData<M>);

// SAFETY: the C function has the meaning of the twin that takes this slot.
unsafe impl<M: ReduceOp> Callable for Whole<M> {
    fn c_name(out: &mut Translation, _: &str) -> String {
        let arguments = [M::c_type(out), Join::<M>::c_name(out, "")];
        out.prelude("all_join", &arguments)
    }
}
