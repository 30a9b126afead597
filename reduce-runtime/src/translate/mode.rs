//! How a hidden function is told to run its body or to describe it.
//!
//! The choice is a type, so the copy that runs holds nothing but the body. An enum would lay the
//! arguments over a pointer, which keeps LLVM from vectorising them.

use super::{Slot, Translation};

/// [`Run`], or the translation to describe the body to.
pub trait Mode: Sized {
    /// Whether the body is described.
    const DESCRIBES: bool;
    /// What a call holds in place of a `T`.
    type Held<T>;

    /// See [`Call::of`].
    fn hold<T>(_value: T) -> Self::Held<T> {
        unreachable!("a body that is described does not run")
    }

    /// See [`Call::value`].
    fn release<T>(_held: Self::Held<T>) -> T {
        unreachable!("a body that is described does not run")
    }

    /// See [`Call::described`].
    fn describe<A, T>(_held: Self::Held<A>, _describe: impl FnOnce(&mut Translation)) -> Self::Held<T> {
        unreachable!("a body that runs is not described")
    }
}

/// The body runs.
#[derive(Debug)]
pub struct Run;

impl Mode for Run {
    const DESCRIBES: bool = false;
    type Held<T> = T;

    #[inline(always)]
    fn hold<T>(value: T) -> T {
        value
    }

    #[inline(always)]
    fn release<T>(held: T) -> T {
        held
    }
}

impl Mode for &mut Translation {
    const DESCRIBES: bool = true;
    type Held<T> = Self;

    fn describe<A, T>(out: Self, describe: impl FnOnce(&mut Translation)) -> Self {
        describe(out);
        out
    }
}

/// A hidden function's arguments, or its result.
pub struct Call<M: Mode, T>(M::Held<T>);

impl<M: Mode, T> Call<M, T> {
    /// Wraps the arguments or the result of a body that runs.
    #[inline(always)]
    pub fn of(value: T) -> Self {
        Self(M::hold(value))
    }

    /// The same for a result whose type is in a slot.
    #[inline(always)]
    pub fn returning(_: Slot<T>, value: T) -> Self {
        Self(M::hold(value))
    }

    /// Unwraps them.
    #[inline(always)]
    pub fn value(self) -> T {
        M::release(self.0)
    }

    /// Defines the body in C, in place of running it.
    pub fn described<Output>(self, describe: impl FnOnce(&mut Translation)) -> Call<M, Output> {
        Call(M::describe::<T, Output>(self.0, describe))
    }
}

impl<'a, T> Call<&'a mut Translation, T> {
    /// Asks for a description.
    pub fn describing(out: &'a mut Translation) -> Self {
        Self(out)
    }
}
