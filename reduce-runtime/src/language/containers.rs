//! Methods of arrays, slices and `Option`, and `mem`.
//!
//! Where Rust returns a reference inside an `Option`, the twin returns a copy. The macro keeps track of that.

use crate::monoid::number::convert::Returning;
use crate::monoid::number::operators::{Equality, Order};
use crate::monoid::number::twins::prelude_slot;
use crate::translate::Slot;
use crate::translate::twin::{self, Prelude, Twin};
use crate::{Table, Value};

/// Declares a trait of twins, with a generic impl for each type. `InSlot` is what stands for that type in a slot.
macro_rules! container {
    ($name:ident $owners:ident $(for[$($generics:tt)*] $ty:ty as $in_slot:ty),+ => $methods:tt) => {
        container!(@declare $name $owners $methods);
        $(container!(@implement $name $owners [$($generics)*] $ty, $in_slot, $methods);)+
    };
    (@declare $name:ident $owners:ident {
        $(fn $method:ident[$($receiver:tt)*]($($argument:ident: $parameter:ty),*) $step:ident -> $output:ty
            $(where $bounded:ty: $bound:path)? => $body:expr;)*
    }) => {
        pastey::paste! {
            pub trait $name<T> {
                type InSlot;
                $(fn [<$method _marked_with_monoid>](
                    $($receiver)*, $($argument: $parameter,)* _: Twin<Prelude, Self::InSlot, twin::$step, twin::$owners>
                ) -> $output $(where $bounded: $bound)?;)*
            }
        }
    };
    (@implement $name:ident $owners:ident [$($generics:tt)*] $ty:ty, $in_slot:ty, {
        $(fn $method:ident[$($receiver:tt)*]($($argument:ident: $parameter:ty),*) $step:ident -> $output:ty
            $(where $bounded:ty: $bound:path)? => $body:expr;)*
    }) => {
        pastey::paste! {
            impl<$($generics)*> $name<T> for $ty {
                type InSlot = $in_slot;
                $(#[inline(always)]
                fn [<$method _marked_with_monoid>](
                    $($receiver)*, $($argument: $parameter,)* _: Twin<Prelude, Self::InSlot, twin::$step, twin::$owners>
                ) -> $output $(where $bounded: $bound)? {
                    $body
                })*
            }
        }
    };
}

container!(OptionMethods Everyone for[T: Value] Option<T> as Self => {
    fn is_some[&self]() ByShared -> bool => self.is_some();
    fn is_none[&self]() ByShared -> bool => self.is_none();
    fn unwrap[self]() ByValue -> T => self.unwrap();
    fn unwrap_or[self](other: T) ByValue -> T => self.unwrap_or(other);
    fn or[self](other: Option<T>) ByValue -> Option<T> => self.or(other);
    fn xor[self](other: Option<T>) ByValue -> Option<T> => self.xor(other);
    fn copied[self]() ByValue -> Option<T> => self;
    fn cloned[self]() ByValue -> Option<T> => self;
    fn take[&mut self]() ByMutable -> Option<T> => self.take();
    fn replace[&mut self](value: T) ByMutable -> Option<T> => self.replace(value);
});

pub trait OptionViews: Value {
    #[inline(always)]
    fn as_ref_marked_with_monoid(&self, _: Twin<Returning<Self>, Self, twin::ByShared, twin::Everyone>) -> Self {
        *self
    }
}

impl<T: Value> OptionViews for Option<T> {}

pub trait ZipMethods<T>: Sized {
    fn zip_marked_with_monoid<U>(self, other: Option<U>, _: prelude_slot!(ByValue Everyone)) -> Option<(T, U)>;
}

impl<T: Value> ZipMethods<T> for Option<T> {
    #[inline(always)]
    fn zip_marked_with_monoid<U>(self, other: Option<U>, _: prelude_slot!(ByValue Everyone)) -> Option<(T, U)> {
        self.zip(other)
    }
}

pub trait Compared: Equality + PartialEq {}

impl<T: Equality + PartialEq> Compared for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no total order that a monoid can use",
    note = "for floats, use a `_by` method with `total_cmp`; for your own type, derive `PartialOrd` and `Ord`"
)]
pub trait Sorted: Order + Ord {}

#[diagnostic::do_not_recommend]
impl<T: Order + Ord> Sorted for T {}

container!(LengthMethods Nobody for[T: Copy, const N: usize] [T; N] as Self, for[T: Copy] [T] as [T; 0], for[T: Value] Table<T> as Self => {
    fn len[&self]() ByShared -> usize => self.len();
    fn is_empty[&self]() ByShared -> bool => self.is_empty();
});

container!(ArrayMethods Nobody for[T: Value, const N: usize] [T; N] as Self, for[T: Value] [T] as [T; 0], for[T: Value] Table<T> as Self => {
    fn first[&self]() ByShared -> Option<T> => self.first().copied();
    fn last[&self]() ByShared -> Option<T> => self.last().copied();
    fn get[&self](position: usize) ByShared -> Option<T> => self.get(position).copied();
    fn contains[&self](value: &T) ByShared -> bool where T: Compared => self.contains(value);
    fn starts_with[&self](start: &[T]) ByShared -> bool where T: Compared => self.starts_with(start);
    fn ends_with[&self](end: &[T]) ByShared -> bool where T: Compared => self.ends_with(end);
});

container!(MutableArrayMethods Nobody for[T: Value, const N: usize] [T; N] as Self, for[T: Value] [T] as [T; 0] => {
    fn swap[&mut self](a: usize, b: usize) ByMutable -> () => self.swap(a, b);
    fn fill[&mut self](value: T) ByMutable -> () => self.fill(value);
    fn reverse[&mut self]() ByMutable -> () => self.reverse();
    fn rotate_left[&mut self](count: usize) ByMutable -> () => self.rotate_left(count);
    fn rotate_right[&mut self](count: usize) ByMutable -> () => self.rotate_right(count);
    fn copy_from_slice[&mut self](source: &[T]) ByMutable -> () => self.copy_from_slice(source);
    fn sort[&mut self]() ByMutable -> () where T: Sorted => self.sort_unstable();
    fn sort_unstable[&mut self]() ByMutable -> () where T: Sorted => self.sort_unstable();
});

pub trait CloneMethods: Value {
    #[inline(always)]
    fn clone_marked_with_monoid(&self, _: prelude_slot!(ByShared Implementors)) -> Self {
        *self
    }
}

impl<T: Value> CloneMethods for T {}

pub mod mem {
    use super::{Prelude, Slot, Value};

    #[inline(always)]
    pub fn swap_marked_with_monoid<T: Value>(a: &mut T, b: &mut T, _: Slot<Prelude>) {
        (*a, *b) = (*b, *a);
    }

    #[inline(always)]
    pub fn replace_marked_with_monoid<T: Value>(place: &mut T, value: T, _: Slot<Prelude>) -> T {
        std::mem::replace(place, value)
    }
}
