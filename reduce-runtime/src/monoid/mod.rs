//! The trait that describes a reduction, and the values, numbers and reducers that it speaks of.

pub mod callees;
pub mod map;
pub mod number;
pub mod parts;
pub mod reducer;
pub mod size;
pub mod stack;
pub mod structure;
pub mod tree;
pub mod unroll;
pub mod value;

use self::callees::{Accumulate, Identity, Whole};
use self::parts::Folder;
use crate::translate::{Call, Mode, Slot, defaults};
use crate::{Reducer, Value, monoid};

/// The number of elements in a leaf of the ordered tree, and in [`ReduceOp::fold_tile`].
pub const TILE: usize = 16;

/// A reduction: a state that absorbs elements and other states. Implement it under `#[monoid]`.
///
/// `join` must be associative and accept the identity on either side, and `accumulate` must agree
/// with joining the state of that one element. Float rounding may differ between the two sides.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a monoid",
    note = "write `#[monoid(input = T)]` on the struct, or `#[monoid] impl ReduceOp` for it"
)]
pub trait ReduceOp: Value + Marked {
    /// One element. Several inputs make a tuple.
    type Input: Value;

    /// The result. `#[monoid]` makes it `Self` when it is left out.
    type Output: Value;

    /// Whether elements may be taken in any order, which is faster.
    const COMMUTATIVE: bool = false;

    /// For a monoid that keeps the best few elements, how many. Its state is then that of the elements with the
    /// greatest [`selection_key`](Self::selection_key)s, and among equal keys the lowest indices.
    ///
    /// Schedules may find those elements in bulk, and give them to [`store_selected`](Self::store_selected) in place
    /// of `accumulate`.
    const SELECTED: usize = 0;

    /// The state of no elements.
    fn identity() -> Self;

    /// Absorbs the element at `index` of the input, row or segment. A state has seen no later one.
    fn accumulate(&mut self, x: Self::Input, index: u64);

    /// Absorbs the state of later elements.
    fn join(&mut self, later: Self);

    /// Turns the last state into the result. `#[monoid]` supplies it when `Output` is `Self`.
    fn finish(self) -> Self::Output;

    /// The state of [`TILE`] elements, whose indices rise.
    ///
    /// Override it where a tile can share work, such as one division or one rescaling.
    #[inline(always)]
    fn fold_tile(tile: [Self::Input; TILE], indices: TileIndices) -> Self {
        let mut state = Self::identity();
        if cfg!(debug_assertions) {
            // Unoptimised, the calls below would cost more than most elements do. Only a GPU makes longer runs.
            let (mut k, mut index) = (0, indices.first);
            while k < TILE {
                state.accumulate(tile[k], index);
                (k, index) = (k + 1, index.wrapping_add(indices.jump));
            }
            return state;
        }
        unroll::unrolled_range(
            0,
            TILE,
            #[inline(always)]
            |k| state.accumulate(tile[k], indices.at(k)),
        );
        state
    }

    /// Whether `x`, at `index` or any later one, can change no result that this state is a part of.
    ///
    /// Override it where a cheap test rules out nearly every element, as in a search for the best
    /// few. Schedules that keep no order may then skip those elements. `false` is always right.
    #[inline(always)]
    fn ignores(&self, _x: Self::Input, _index: u64) -> bool {
        false
    }

    /// Replaces the state with the join of every participant's.
    ///
    /// Override it where a few scalar collectives are faster than a tree of joins. Every
    /// participant must make the same calls on `reducer`. Ordered schedules never use it.
    #[inline]
    fn join_parallel(&mut self, reducer: &mut impl Reducer) {
        *self = reducer.generic(*self);
    }

    /// Ranks an element, where [`SELECTED`](Self::SELECTED) is not zero. `None` leaves it out.
    #[inline(always)]
    fn selection_key(_x: Self::Input) -> Option<u64> {
        None
    }

    /// Stores the selected element of one rank, where 0 is the best. The state starts as the identity, and gets each
    /// rank in turn. A GPU stores them all at once if the body only writes `self.field[rank]`.
    #[inline(always)]
    fn store_selected(&mut self, _rank: usize, _x: Self::Input, _index: u64) {}

    /// Whether the state is several monoids that know nothing of each other.
    #[doc(hidden)]
    const __HAS_PARTS: bool = false;

    /// Folds each of those on its own.
    #[doc(hidden)]
    fn __fold_parts(folder: &impl Folder<Self::Input>) -> Self {
        folder.fold()
    }

    #[doc(hidden)]
    const __OWN_TILE: bool = false;

    #[doc(hidden)]
    const __IGNORES_ANY: bool = false;

    #[doc(hidden)]
    fn __identity<C: Mode>(call: Call<C, ()>) -> Call<C, Self> {
        call.described(|_| {})
    }

    #[doc(hidden)]
    fn __accumulate<C: Mode>(call: Call<C, (&mut Self, Self::Input, u64)>) -> Call<C, ()> {
        call.described(|_| {})
    }

    #[doc(hidden)]
    fn __join<C: Mode>(call: Call<C, (&mut Self, Self)>) -> Call<C, ()> {
        call.described(|_| {})
    }

    #[doc(hidden)]
    fn __finish<C: Mode>(call: Call<C, (Self,)>) -> Call<C, Self::Output> {
        call.described(|_| {})
    }

    #[doc(hidden)]
    fn __fold_tile<C: Mode>(call: Call<C, ([Self::Input; TILE], TileIndices)>) -> Call<C, Self> {
        call.described(|out| {
            let at = Slot::NEW;
            let _ = || TileIndices::run(0).at_marked_with_monoid(0, at);
            let fills = [
                out.type_of::<Self>(),
                out.type_of::<[Self::Input; TILE]>(),
                out.type_of::<TileIndices>(),
                out.callee(Slot::<Identity<Self>>::NEW, ""),
                out.callee(Slot::<Accumulate<Self>>::NEW, ""),
                out.callee(at, "at"),
            ];
            out.define("fold_tile", defaults::FOLD_TILE, &fills);
            out.define_for_warps(defaults::FOLD_TILE_FOR_WARPS, &fills);
        })
    }

    #[doc(hidden)]
    fn __ignores<C: Mode>(call: Call<C, (&Self, Self::Input, u64)>) -> Call<C, bool> {
        call.described(|out| {
            let fills = [out.type_of::<Self>(), out.type_of::<Self::Input>()];
            out.define("ignores", defaults::IGNORES, &fills);
        })
    }

    #[doc(hidden)]
    fn __selection_key<C: Mode>(call: Call<C, (Self::Input,)>) -> Call<C, Option<u64>> {
        call.described(|out| {
            let fills = [out.type_of::<Self::Input>()];
            out.define("selection_key", defaults::SELECTION_KEY, &fills);
        })
    }

    #[doc(hidden)]
    fn __store_selected<C: Mode>(call: Call<C, (&mut Self, usize, Self::Input, u64)>) -> Call<C, ()> {
        call.described(|out| {
            let fills = [out.type_of::<Self>(), out.type_of::<Self::Input>()];
            out.define("store_selected", defaults::STORE_SELECTED, &fills);
        })
    }

    #[doc(hidden)]
    fn __join_parallel<R: Reducer, C: Mode>(call: Call<C, (&mut Self, &mut R)>) -> Call<C, ()> {
        call.described(|out| {
            let fills = [out.type_of::<Self>(), out.callee(Slot::<Whole<Self>>::NEW, "")];
            out.define("join_parallel", defaults::JOIN_PARALLEL, &fills);
        })
    }
}

/// Implemented beside each `impl ReduceOp` that has the attribute.
///
/// # Safety
///
/// Only `#[monoid]` implements it, since a GPU runs the C that the monoid's hidden methods write.
#[diagnostic::on_unimplemented(
    message = "this `impl ReduceOp for {Self}` needs `#[monoid]` above it",
    label = "without the attribute, the GPU cannot run these methods"
)]
pub unsafe trait Marked {}

macro_rules! bodies {
    ($($name:ident$(<$reducer:ident>)?: $arguments:ty => $output:ty;)*) => {
        /// Holds the bodies of a monoid's methods. Inside an `impl ReduceOp` the trait is in scope with no
        /// import, and `language::resolution` needs to see whether a call uses one.
        #[allow(missing_docs, reason = "each is the body of the method of the same name")]
        pub trait Bodies: ReduceOp {$(
            fn $name<$($reducer: Reducer,)? C: Mode>(_: Call<C, $arguments>) -> Call<C, $output> {
                unreachable!("the attribute only calls the bodies that it writes")
            }
        )*}
    };
}

bodies! {
    __body_of_identity: () => Self;
    __body_of_accumulate: (&mut Self, Self::Input, u64) => ();
    __body_of_join: (&mut Self, Self) => ();
    __body_of_finish: (Self,) => Self::Output;
    __body_of_fold_tile: ([Self::Input; TILE], TileIndices) => Self;
    __body_of_ignores: (&Self, Self::Input, u64) => bool;
    __body_of_selection_key: (Self::Input,) => Option<u64>;
    __body_of_store_selected: (&mut Self, usize, Self::Input, u64) => ();
    __body_of_join_parallel<R>: (&mut Self, &mut R) => ();
}

/// The indices of the elements of a tile.
#[monoid]
#[derive(Debug)]
pub struct TileIndices {
    first: u64,
    /// From one run of adjacent elements to the next.
    jump: u64,
    /// The base-2 logarithm of a run's length.
    shift: u32,
}

#[monoid]
impl TileIndices {
    /// The index of element `k` of the tile.
    pub fn at(self, k: usize) -> u64 {
        let k = k as u64;
        self.first + (k >> self.shift) * self.jump + (k & ((1 << self.shift) - 1))
    }
}

impl TileIndices {
    /// The indices of adjacent elements, from `first` on.
    #[inline(always)]
    pub fn run(first: u64) -> Self {
        Self::spaced(first, 1)
    }

    #[inline(always)]
    pub(crate) fn spaced(first: u64, jump: u64) -> Self {
        Self { first, jump, shift: 0 }
    }
}
