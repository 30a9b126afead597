//! `try_from` and `try_into`, between integers and through users' impls.

use std::marker::PhantomData;
use std::num::TryFromIntError;

use crate::language::steps::blank;
use crate::translate::twin::{ByPath, ByValue, Everyone, Twin};
use crate::translate::{Call, Callable, Translation};
use crate::{Integer, Value, monoid};

#[diagnostic::on_unimplemented(
    message = "a monoid cannot convert `{T}` to `{Self}` with `TryFrom`",
    note = "it converts between integers, from a slice to an array, and through a `#[monoid] impl TryFrom`"
)]
pub trait TryFromMethods<T>: Value {
    type Failure;
    /// What stands for the conversion in a slot.
    type Function: Callable;

    fn tried(x: T) -> Result<Self, Self::Failure>;

    #[inline(always)]
    fn try_from_marked_with_monoid(
        x: T,
        _: Twin<Self::Function, Self, ByValue, Everyone>,
    ) -> Result<Self, Self::Failure> {
        Self::tried(x)
    }
}

pub trait TryIntoMethods: Value {
    #[inline(always)]
    fn try_into_marked_with_monoid<T: TryFromMethods<Self>>(
        self,
        _: Twin<T::Function, Self, ByPath, Everyone>,
    ) -> Result<T, T::Failure> {
        T::tried(self)
    }
}

// An array's is that of its slice.
impl<T: crate::Scalar> TryIntoMethods for T {}

#[monoid]
fn narrowed<T: Integer, U: Integer>(x: T) -> Result<U, TryFromIntError> {
    let cut = x.cast::<U>();
    if cut.cast::<T>() == x && (cut < U::ZERO) == (x < T::ZERO) {
        Ok(cut)
    } else {
        Err(::reduce_runtime::__private::constant!(blank()))
    }
}

#[derive(Debug)]
pub struct Narrowing<T, U>(PhantomData<(T, U)>);

// SAFETY: the C function is the translation of the body that the CPU runs.
unsafe impl<T: Integer, U: Integer> Callable for Narrowing<T, U> {
    fn c_name(out: &mut Translation, _: &str) -> String {
        out.function::<Self>(|out| {
            narrowed::__body_of_narrowed::<T, U, _>(Call::describing(out));
        })
    }
}

/// Where plain Rust's error is `Infallible`, which is no value, this has one that never occurs.
#[diagnostic::do_not_recommend]
impl<T: Integer, U: Integer> TryFromMethods<T> for U {
    type Failure = TryFromIntError;
    type Function = Narrowing<T, U>;

    #[inline(always)]
    fn tried(x: T) -> Result<U, TryFromIntError> {
        narrowed(x)
    }
}
