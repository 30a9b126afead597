//! The trait that rescales each element by the result of its own row.

use crate::translate::{Call, Mode};
use crate::{ReduceOp, Value};

/// A reduction whose result then maps each of its elements, as in a softmax. Implement it under `#[monoid]`.
///
/// ```
/// use reduce_runtime::{MapOp, monoid, reduce};
///
/// #[monoid(input = f32)]
/// struct Share(#[reduce(add)] f32);
///
/// #[monoid]
/// impl MapOp for Share {
///     type Mapped = f32;
///
///     fn map(row: Self, x: f32, _index: u64) -> f32 {
///         x / row.0
///     }
/// }
///
/// assert_eq!(Share::map(reduce::<Share>(&[1.0, 3.0]), 3.0, 1), 0.75);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not map its elements",
    note = "write `#[monoid] impl MapOp` for it"
)]
pub trait MapOp: ReduceOp + MarkedMap {
    /// What an element becomes.
    type Mapped: Value;

    /// Maps the element `x`, at `index` of a row whose result is `row`.
    fn map(row: Self::Output, x: Self::Input, index: u64) -> Self::Mapped;

    #[doc(hidden)]
    fn __map<C: Mode>(call: Call<C, (Self::Output, Self::Input, u64)>) -> Call<C, Self::Mapped> {
        call.described(|_| {})
    }

    /// A call of it uses the import of this trait. See `language::resolution`.
    #[doc(hidden)]
    fn __uses_the_import(self) {}
}

/// Implemented beside each `impl MapOp` that has the attribute.
///
/// # Safety
///
/// Only `#[monoid]` implements it, since a GPU runs the C that `__map` writes.
#[diagnostic::on_unimplemented(
    message = "this `impl MapOp for {Self}` needs `#[monoid]` above it",
    label = "without the attribute, the GPU cannot run `map`"
)]
pub unsafe trait MarkedMap {}

/// Holds the body of `map`, for the reason that [`Bodies`](super::Bodies) gives.
pub trait MapBody: MapOp {
    /// The body.
    fn __body_of_map<C: Mode>(_: Call<C, (Self::Output, Self::Input, u64)>) -> Call<C, Self::Mapped> {
        unreachable!("the attribute only calls the bodies that it writes")
    }
}
