//! The built-ins that take real and complex numbers alike. Each holds the monoid for its kind of number.

use std::fmt::Debug;

use super::{arithmetic, mean, product};
use crate::{Float, Number, ReduceOp, Reducer, TILE, TileIndices, Value, monoid};

/// A [`Number`], or with the feature `complex` a `Complex` of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number",
    note = "complex numbers need the feature `complex`"
)]
pub trait Numeric: Value + Debug + sealed::Sealed {
    /// The number itself, or the type of its real part.
    type Part: Number;
    /// The same kind of number, with parts of type `A`.
    type With<A: Number>: Value;

    #[doc(hidden)]
    type __Sum<A: Number>: ReduceOp<Input = Self, Output = Self::With<A>> + Debug;
    #[doc(hidden)]
    type __Product<A: Number>: ReduceOp<Input = Self, Output = Self::With<A>> + Debug;
    #[doc(hidden)]
    type __Mean<A: Float>: ReduceOp<Input = Self, Output = Self::With<A>> + Debug;
    #[doc(hidden)]
    type __Norm2: ReduceOp<Input = Self, Output = Real<Self>> + Debug;
}

pub(super) mod sealed {
    pub trait Sealed {}

    impl<T: crate::Number> Sealed for T {}
}

type Wide<T> = <<T as Numeric>::Part as Number>::Wide;
type Real<T> = <<T as Numeric>::Part as Number>::Real;

#[diagnostic::do_not_recommend]
impl<T: Number> Numeric for T {
    type Part = T;
    type With<A: Number> = A;
    type __Sum<A: Number> = arithmetic::Sum<T, A>;
    type __Product<A: Number> = product::Product<T, A>;
    type __Mean<A: Float> = mean::Mean<T, A>;
    type __Norm2 = arithmetic::Norm2<T>;
}

macro_rules! numeric {
    ($($(#[$doc:meta])* $name:ident<T $(, $own:ident: $bound:ident = $default:ty)?>($inner:ty) -> $output:ty;)*) => {$(
        $(#[$doc])*
        #[monoid]
        #[derive(Debug)]
        pub struct $name<T: Numeric $(, $own: $bound = $default)?>($inner);

        #[monoid]
        impl<T: Numeric $(, $own: $bound)?> ReduceOp for $name<T $(, $own)?> {
            type Input = T;
            type Output = $output;
            const COMMUTATIVE: bool = true;
            const __OWN_TILE: bool = <$inner>::__OWN_TILE;

            fn identity() -> Self {
                Self(ReduceOp::identity())
            }
            fn accumulate(&mut self, x: T, index: u64) {
                self.0.accumulate(x, index);
            }
            fn join(&mut self, later: Self) {
                self.0.join(later.0);
            }
            fn finish(self) -> $output {
                self.0.finish()
            }
            fn fold_tile(tile: [T; TILE], indices: TileIndices) -> Self {
                Self(ReduceOp::fold_tile(tile, indices))
            }
            fn join_parallel(&mut self, reducer: &mut impl Reducer) {
                self.0.join_parallel(reducer);
            }
        }
    )*};
}

numeric! {
    /// The sum, in `A` or a complex number of them. By default integers widen to 64 bits and wrap there, and half
    /// floats widen to `f32`.
    Sum<T, A: Number = Wide<T>>(T::__Sum<A>) -> T::With<A>;
    /// The product, in `A`, which widens as [`Sum`]'s does. Integers wrap there, and a float overflows or underflows
    /// only where the result does.
    Product<T, A: Number = Wide<T>>(T::__Product<A>) -> T::With<A>;
    /// The mean, in `A`: by default `f64` for integers and `f32` for half floats.
    ///
    /// Integers are summed exactly. Floats are summed in `A`, or in `f64` if that is their type.
    Mean<T, A: Float = Real<T>>(T::__Mean<A>) -> T::With<A>;
    /// The Euclidean norm. It overflows or underflows only where the result does.
    Norm2<T>(T::__Norm2) -> Real<T>;
}
