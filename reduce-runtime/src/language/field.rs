//! The operators of `#[reduce(..)]` fields.

use std::marker::PhantomData;

use super::resolution::{ByPath, Everyone, Prelude, Twin};
use crate::monoid::number::operators::{add, mul};
use crate::translate::{Callable, Fill, Slot, Translation, defaults};
use crate::{Bits, Number, Reducer, Value};

#[diagnostic::on_unimplemented(
    message = "this `#[reduce]` operator does not apply to `{Self}`",
    note = "`add`, `mul`, `min` and `max` take numbers; `and`, `or` and `xor` take integers and `bool`; all take arrays of them",
    note = "`add`, `or` and `xor` also take a type that has `Default` and a `#[monoid]` impl of the operator"
)]
pub trait Field<Operator>: Value {
    /// The operator in C, or [`Prelude`] if the prelude's serves.
    type Overload: Callable + 'static;

    fn identity() -> Self;
    fn combined(self, later: Self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<Operator: 'static, T: Field<Operator>, const N: usize> Field<Operator> for [T; N] {
    type Overload = Elementwise<Self, T::Overload>;

    #[inline(always)]
    fn identity() -> Self {
        [T::identity(); N]
    }

    #[inline(always)]
    fn combined(mut self, later: Self) -> Self {
        for position in 0..N {
            self[position] = self[position].combined(later[position]);
        }
        self
    }
}

/// An overload's name in C, unless it is the prelude's.
fn overload<F: Callable>(out: &mut Translation) -> Option<Fill> {
    Some(Fill::from(F::c_name(out, ""))).filter(|fill| !fill.is_built_in())
}

#[derive(Debug)]
pub struct Elementwise<Array, F>(PhantomData<(Array, F)>);

// SAFETY: the C function applies that of `F` to each pair of elements, as `combined` does.
unsafe impl<Array: Value, F: Callable + 'static> Callable for Elementwise<Array, F> {
    fn c_name(out: &mut Translation, name: &str) -> String {
        let Some(function) = overload::<F>(out) else { return Prelude::c_name(out, name) };
        out.function::<Self>(|out| {
            let fills = [out.type_of::<Array>(), function];
            out.define("elementwise", defaults::ELEMENTWISE, &fills);
        })
    }
}

/// `combine` or `all_reduce`, for one operator and one type.
#[derive(Debug)]
pub struct Using<Operator, T>(PhantomData<(Operator, T)>);

impl<Operator: 'static, T: Field<Operator>> Using<Operator, T> {
    fn named(out: &mut Translation, name: &str, operator: &str) -> String {
        let Some(function) = overload::<T::Overload>(out) else { return format!("rt::{name}<rt::{operator}>") };
        if name == "combine" {
            return T::Overload::c_name(out, name);
        }
        let join = out.function::<Self>(|out| {
            let fills = [out.type_of::<T>(), function];
            out.define("join_by", defaults::JOIN_BY, &fills);
        });
        let state = T::c_type(out);
        out.prelude("all_join", &[state, join])
    }
}

macro_rules! operators {
    ($($name:ident for $bound:ident from $identity:ident |$a:ident, $b:ident| $value:expr;)*) => {$(
        #[derive(Debug)]
        pub struct $name;

        #[diagnostic::do_not_recommend]
        impl<T: $bound> Field<$name> for T {
            type Overload = Prelude;

            #[inline(always)]
            fn identity() -> Self {
                T::$identity
            }

            #[inline(always)]
            fn combined(self, $b: Self) -> Self {
                let $a = self;
                $value
            }
        }

        // SAFETY: the C function has the meaning of the twin that takes this slot.
        unsafe impl<T: Field<$name>> Callable for Using<$name, T> {
            fn c_name(out: &mut Translation, name: &str) -> String {
                Self::named(out, name, stringify!($name))
            }
        }

        impl $name {
            #[inline(always)]
            pub fn combine_marked_with_monoid<T: Field<Self>>(earlier: T, later: T, _: Twin<Using<Self, T>, Self, ByPath, Everyone>) -> T {
                earlier.combined(later)
            }

            pub fn all_reduce_marked_with_monoid<T: Field<Self>>(reducer: &mut impl Reducer, x: T, _: Twin<Using<Self, T>, Self, ByPath, Everyone>) -> T {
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
