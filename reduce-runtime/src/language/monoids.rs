//! Calls from one monoid to another, and to a reducer.

use super::resolution::{ByMutable, ByPath, ByShared, ByValue, Everyone, Implementors, Twin};
use crate::monoid::callees::*;
use crate::translate::{Callable, Translation};
use crate::{MapOp, Number, ReduceOp, Reducer, TILE, TileIndices};

type MonoidSlot<F, M, Step> = Twin<F, M, Step, Implementors>;

pub trait MonoidMethods: ReduceOp {
    #[inline(always)]
    fn identity_marked_with_monoid(_: MonoidSlot<Identity<Self>, Self, ByPath>) -> Self {
        Self::identity()
    }

    #[inline(always)]
    fn accumulate_marked_with_monoid(
        &mut self,
        x: Self::Input,
        index: u64,
        _: MonoidSlot<Accumulate<Self>, Self, ByMutable>,
    ) {
        self.accumulate(x, index);
    }

    #[inline(always)]
    fn join_marked_with_monoid(&mut self, later: Self, _: MonoidSlot<Join<Self>, Self, ByMutable>) {
        self.join(later);
    }

    #[inline(always)]
    fn finish_marked_with_monoid(self, _: MonoidSlot<Finish<Self>, Self, ByValue>) -> Self::Output {
        self.finish()
    }

    #[inline(always)]
    fn fold_tile_marked_with_monoid(
        tile: [Self::Input; TILE],
        indices: TileIndices,
        _: MonoidSlot<FoldTile<Self>, Self, ByPath>,
    ) -> Self {
        Self::fold_tile(tile, indices)
    }

    #[inline(always)]
    fn ignores_marked_with_monoid(
        &self,
        x: Self::Input,
        index: u64,
        _: MonoidSlot<Ignores<Self>, Self, ByShared>,
    ) -> bool {
        self.ignores(x, index)
    }

    #[inline(always)]
    fn selection_key_marked_with_monoid(
        x: Self::Input,
        _: MonoidSlot<SelectionKey<Self>, Self, ByPath>,
    ) -> Option<u64> {
        Self::selection_key(x)
    }

    #[inline(always)]
    fn store_selected_marked_with_monoid(
        &mut self,
        rank: usize,
        x: Self::Input,
        index: u64,
        _: MonoidSlot<StoreSelected<Self>, Self, ByMutable>,
    ) {
        self.store_selected(rank, x, index);
    }

    #[inline(always)]
    fn join_parallel_marked_with_monoid(
        &mut self,
        reducer: &mut impl Reducer,
        _: MonoidSlot<JoinParallel<Self>, Self, ByMutable>,
    ) {
        self.join_parallel(reducer);
    }
}

impl<M: ReduceOp> MonoidMethods for M {}

pub trait MapMethods: MapOp {
    #[inline(always)]
    fn map_marked_with_monoid(
        row: Self::Output,
        x: Self::Input,
        index: u64,
        _: MonoidSlot<Map<Self>, Self, ByPath>,
    ) -> Self::Mapped {
        Self::map(row, x, index)
    }
}

impl<M: MapOp> MapMethods for M {}

/// The all-reduce of a scalar, by the operator of the same name.
#[derive(Debug)]
pub struct Collective;

// SAFETY: the C function has the meaning of the twin that takes this slot.
unsafe impl Callable for Collective {
    fn c_name(_: &mut Translation, name: &str) -> String {
        let operator = match name {
            "sum" => "Add",
            "min" => "Min",
            _ => "Max",
        };
        format!("rt::all_reduce<rt::{operator}>")
    }
}

pub trait ReducerMethods: Reducer {
    fn sum_marked_with_monoid<T: Number>(&mut self, x: T, _: Twin<Collective, Self, ByMutable, Everyone>) -> T {
        self.sum(x)
    }

    fn min_marked_with_monoid<T: Number>(&mut self, x: T, _: Twin<Collective, Self, ByMutable, Everyone>) -> T {
        Reducer::min(self, x)
    }

    fn max_marked_with_monoid<T: Number>(&mut self, x: T, _: Twin<Collective, Self, ByMutable, Everyone>) -> T {
        Reducer::max(self, x)
    }

    fn generic_marked_with_monoid<M: ReduceOp>(&mut self, state: M, _: Twin<Whole<M>, Self, ByMutable, Everyone>) -> M {
        self.generic(state)
    }
}

impl<R: Reducer> ReducerMethods for R {}
