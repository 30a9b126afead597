//! The arguments of a closure that a `#[monoid]` function calls, where the closure does not say that they are references.
//!
//! Nothing can change behind a shared reference, so the closure gets a copy. rustc picks the trait by the argument's type.

use crate::Value;
use crate::monoid::value::Constant;

/// A value, a slice or a string.
pub trait Given: Constant {
    #[inline(always)]
    fn received_by_a_closure(self) -> Self {
        self
    }
}

impl<T: Constant> Given for T {}

#[diagnostic::on_unimplemented(
    message = "this parameter of the closure is a `&mut`, which a monoid has to be told",
    label = "write its type, as in `|x: &mut f32|`"
)]
pub trait Told {}

/// Without it, rustc would look behind the reference, and the closure would change a copy.
pub trait GivenMutably<T>: Sized {
    fn received_by_a_closure(self) -> T
    where
        T: Told,
    {
        unreachable!("no type has the bound")
    }
}

impl<T: Value> GivenMutably<T> for &mut T {}
