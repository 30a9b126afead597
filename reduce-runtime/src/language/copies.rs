//! Copies that stand for shared references which the macro cannot see, such as a closure's arguments.
//!
//! Nothing can change behind a shared reference, so a copy serves. rustc picks each method here by the real type.

use super::checks::Lending;
use crate::Value;
use crate::monoid::value::Constant;
use crate::translate::Slot;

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

impl<L: Lending> Slot<L> {
    /// A copy that stands for a reference, as an argument.
    #[inline(always)]
    pub fn passed_on<T>(self, copy: &T) -> &T {
        copy
    }
}

/// The same where it has turned out to stand for none.
pub trait NotLending: Sized {
    #[inline(always)]
    fn passed_on<T: Copy>(self, value: &T) -> T {
        *value
    }
}

impl<T> NotLending for Slot<T> {}
