//! Types that stand for the methods of a monoid in a slot.

use std::marker::PhantomData;

use super::reducer::Serial;
use crate::translate::facts::Selection;
use crate::translate::{Call, Callable, Translation};
use crate::{MapOp, ReduceOp, Value};

macro_rules! methods {
    ($bound:ident: $($marker:ident $hidden:expr;)*) => {$(
        #[derive(Debug)]
        pub struct $marker<M>(PhantomData<M>);

        // SAFETY: the C function has the meaning of the twin that takes this slot.
        unsafe impl<M: $bound> Callable for $marker<M> {
            fn c_name(out: &mut Translation, _: &str) -> String {
                out.function::<Self>(|out| {
                    $hidden(Call::describing(out));
                })
            }
        }
    )*};
}

methods! {
    ReduceOp:
    Identity M::__identity;
    SelectionKey M::__selection_key;
    StoreSelected M::__store_selected;
    Accumulate describe_accumulate::<M>;
    Join M::__join;
    Finish M::__finish;
    FoldTile M::__fold_tile;
    Ignores M::__ignores;
    JoinParallel M::__join_parallel::<Serial, _>;
}

methods!(MapOp: Map M::__map;);

/// The methods of a selection can stand in for `accumulate`, so they are defined before it.
fn describe_accumulate<M: ReduceOp>(call: Call<&mut Translation, ()>) {
    call.described::<()>(|out| {
        let methods =
            (M::SELECTED > 0).then(|| (SelectionKey::<M>::c_name(out, ""), StoreSelected::<M>::c_name(out, "")));
        M::__accumulate(Call::describing(out));
        if let Some((key, store)) = methods {
            let (state, input) = (M::c_type(out), M::Input::c_type(out));
            out.note_selection(state, |accumulate| Selection { accumulate, key, store, input, count: M::SELECTED });
        }
    });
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
