//! How a kernel calls its monoid. Inlining lets the lanes vectorise, and is most of a program's build time.

use crate::cpu::lanes::is_small;
use crate::{ReduceOp, TILE, TileIndices};

macro_rules! calls {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) -> $output:ty;)*) => {
        pub trait Calls {$(
            #[inline(always)]
            fn $name<M: ReduceOp>($($argument: $ty),*) -> $output {
                M::$name($($argument),*)
            }
        )*}

        impl Calls for AtBaseline {$(
            #[inline(always)]
            fn $name<M: ReduceOp>($($argument: $ty),*) -> $output {
                #[inline(never)]
                fn outlined<M: ReduceOp>($($argument: $ty),*) -> $output {
                    M::$name($($argument),*)
                }
                if const { cfg!(target_arch = "x86_64") && !is_small::<M>() } { outlined::<M>($($argument),*) } else { M::$name($($argument),*) }
            }
        )*}
    };
}

calls! {
    fn accumulate(state: &mut M, x: M::Input, index: u64) -> ();
    fn join(state: &mut M, later: M) -> ();
    fn fold_tile(tile: [M::Input; TILE], indices: TileIndices) -> M;
}

/// Each call is inlined.
pub struct Inlined;

impl Calls for Inlined {}

/// On x86-64 the baseline serves only CPUs from before AVX2, so all but the smallest monoids are compiled once and
/// called. Elsewhere it is the best level, and they are inlined.
pub struct AtBaseline;
