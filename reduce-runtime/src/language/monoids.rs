//! Calls from one monoid to another, and to a reducer.

use std::marker::PhantomData;

use crate::call::Call;
use crate::reducer::Serial;
use crate::translation::{Callable, Slot, Translation};
use crate::{Number, ReduceOp, Reducer, TILE, TileIndices};

macro_rules! methods {
    ($($marker:ident $mutates:literal $hidden:expr;)*) => {$(
        #[derive(Debug)]
        pub struct $marker<M>(PhantomData<M>);

        impl<M: ReduceOp> Callable for $marker<M> {
            const MUTATES_RECEIVER: bool = $mutates;

            fn c_name(out: &mut Translation, _: &str) -> String {
                out.function::<Self>(|out| {
                    $hidden(Call::describing(out));
                })
            }
        }
    )*};
}

methods! {
    Identity false M::__identity;
    Accumulate true M::__accumulate;
    Join true M::__join;
    Finish false M::__finish;
    FoldTile false M::__fold_tile;
    Ignores false M::__ignores;
    JoinParallel true M::__join_parallel::<Serial, _>;
}

pub trait MonoidMethods: ReduceOp {
    #[inline(always)]
    fn identity_marked_with_monoid(_: Slot<Identity<Self>>) -> Self {
        Self::identity()
    }

    #[inline(always)]
    fn accumulate_marked_with_monoid(&mut self, x: Self::Input, index: u64, _: Slot<Accumulate<Self>>) {
        self.accumulate(x, index);
    }

    #[inline(always)]
    fn join_marked_with_monoid(&mut self, later: Self, _: Slot<Join<Self>>) {
        self.join(later);
    }

    #[inline(always)]
    fn finish_marked_with_monoid(self, _: Slot<Finish<Self>>) -> Self::Output {
        self.finish()
    }

    #[inline(always)]
    fn fold_tile_marked_with_monoid(tile: [Self::Input; TILE], indices: TileIndices, _: Slot<FoldTile<Self>>) -> Self {
        Self::fold_tile(tile, indices)
    }

    #[inline(always)]
    fn ignores_marked_with_monoid(&self, x: Self::Input, index: u64, _: Slot<Ignores<Self>>) -> bool {
        self.ignores(x, index)
    }

    #[inline(always)]
    fn join_parallel_marked_with_monoid(&mut self, reducer: &mut impl Reducer, _: Slot<JoinParallel<Self>>) {
        self.join_parallel(reducer);
    }
}

impl<M: ReduceOp> MonoidMethods for M {}

/// The all-reduce of a scalar, by the operator of the same name.
#[derive(Debug)]
pub struct Collective;

impl Callable for Collective {
    const MUTATES_RECEIVER: bool = true;

    fn c_name(_: &mut Translation, name: &str) -> String {
        let operator = match name {
            "sum" => "Add",
            "min" => "Min",
            _ => "Max",
        };
        format!("rt::all_reduce<rt::{operator}>")
    }
}

/// The all-reduce of a whole state, through its `join`.
#[derive(Debug)]
pub struct Whole<M>(PhantomData<M>);

impl<M: ReduceOp> Callable for Whole<M> {
    const MUTATES_RECEIVER: bool = true;

    fn c_name(out: &mut Translation, _: &str) -> String {
        format!("rt::all_join<{}, {}>", M::c_type(out), Join::<M>::c_name(out, ""))
    }
}

pub trait ReducerMethods: Reducer {
    fn sum_marked_with_monoid<T: Number>(&mut self, x: T, _: Slot<Collective>) -> T {
        self.sum(x)
    }

    fn min_marked_with_monoid<T: Number>(&mut self, x: T, _: Slot<Collective>) -> T {
        Reducer::min(self, x)
    }

    fn max_marked_with_monoid<T: Number>(&mut self, x: T, _: Slot<Collective>) -> T {
        Reducer::max(self, x)
    }

    fn generic_marked_with_monoid<M: ReduceOp>(&mut self, state: M, _: Slot<Whole<M>>) -> M {
        self.generic(state)
    }
}

impl<R: Reducer> ReducerMethods for R {}
