//! The operators of `#[reduce(..)]` fields.

use std::marker::PhantomData;

use super::resolution::{ByPath, Everyone, Twin};
use crate::monoid::number::operators::{add, mul};
use crate::translate::{Callable, Slot, Translation};
use crate::{Bits, Number, Reducer, Value};

#[diagnostic::on_unimplemented(
    message = "this `#[reduce]` operator does not apply to `{Self}`",
    note = "`add`, `mul`, `min` and `max` take numbers; `and`, `or` and `xor` take integers and `bool`; all take arrays of them"
)]
pub trait Field<Operator>: Value {
    const IDENTITY: Self;

    fn combined(self, later: Self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<Operator, T: Field<Operator>, const N: usize> Field<Operator> for [T; N] {
    const IDENTITY: Self = [T::IDENTITY; N];

    #[inline(always)]
    fn combined(mut self, later: Self) -> Self {
        for position in 0..N {
            self[position] = self[position].combined(later[position]);
        }
        self
    }
}

/// The prelude's function of the same name, for one operator.
#[derive(Debug)]
pub struct Using<Operator>(PhantomData<Operator>);

macro_rules! operators {
    ($($name:ident for $bound:ident from $identity:ident |$a:ident, $b:ident| $value:expr;)*) => {$(
        #[derive(Debug)]
        pub struct $name;

        #[diagnostic::do_not_recommend]
        impl<T: $bound> Field<$name> for T {
            const IDENTITY: Self = T::$identity;

            #[inline(always)]
            fn combined(self, $b: Self) -> Self {
                let $a = self;
                $value
            }
        }

        // SAFETY: the C function has the meaning of the twin that takes this slot.
        unsafe impl Callable for Using<$name> {
            fn c_name(_: &mut Translation, name: &str) -> String {
                format!("rt::{name}<rt::{}>", stringify!($name))
            }
        }

        impl $name {
            #[inline(always)]
            pub fn combine_marked_with_monoid<T: Field<Self>>(earlier: T, later: T, _: Twin<Using<Self>, Self, ByPath, Everyone>) -> T {
                earlier.combined(later)
            }

            pub fn all_reduce_marked_with_monoid<T: Field<Self>>(reducer: &mut impl Reducer, x: T, _: Twin<Using<Self>, Self, ByPath, Everyone>) -> T {
                reducer.all_reduce(x, T::combined)
            }
        }
    )*};
}

operators! {
    Add for Number from ZERO |a, b| add(a, b);
    Mul for Number from ONE |a, b| mul(a, b);
    Min for Number from HIGHEST |a, b| a.min_or_nan_marked_with_monoid(b, Slot::NEW);
    Max for Number from LOWEST |a, b| a.max_or_nan_marked_with_monoid(b, Slot::NEW);
    And for Bits from ALL |a, b| a & b;
    Or for Bits from NONE |a, b| a | b;
    Xor for Bits from NONE |a, b| a ^ b;
}
