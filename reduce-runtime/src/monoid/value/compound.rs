//! Tuples, arrays, `Option`, `Reverse`, and the types that hold nothing, as values.

use std::array::TryFromSliceError;
use std::cmp::Reverse;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::num::TryFromIntError;

use super::{Layout, Load, Outline, Store, Value, larger, zeroed};
use crate::monoid::number::operators::{Equality, Order};
use crate::translate::Translation;

macro_rules! tuples {
    ($(($($name:ident $position:tt),*))*) => {$(
        // SAFETY: the layout, the C type, `store` and `load` list the same fields in one order.
        #[allow(unused_variables, clippy::unused_unit, clippy::let_unit_value)]
        unsafe impl<$($name: Value),*> Value for ($($name,)*) {
            const LAYOUT: Layout = Layout::of_struct::<Self>(&[$(($name::LAYOUT, offset_of!(Self, $position))),*]);

            fn c_type(out: &mut Translation) -> String {
                let members: &[String] = &[$($name::c_type(out)),*];
                out.tuple(members, Self::LAYOUT.size)
            }

            fn outline(out: &mut Outline) {
                out.members::<Self>(&[$($name::outline),*]);
            }

            #[inline(always)]
            fn store(self, to: &mut Store<'_>) {
                to.align::<Self>();
                $(self.$position.store(to);)*
                to.close::<Self>();
            }

            #[inline(always)]
            fn load(from: &mut Load<'_>) -> Self {
                from.align::<Self>();
                let loaded = ($($name::load(from),)*);
                from.close::<Self>();
                loaded
            }
        }

        impl<$($name: Equality),*> Equality for ($($name,)*) {}
        impl<$($name: Order),*> Order for ($($name,)*) {}
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11)
}

// SAFETY: the elements follow each other, and an empty array holds one spare element, as in C.
unsafe impl<T: Value, const N: usize> Value for [T; N] {
    const LAYOUT: Layout = {
        let size = T::LAYOUT.size * larger(N, 1);
        Layout { size, used: size, is_plain: T::LAYOUT.is_plain && N > 0, array_bytes: size, ..T::LAYOUT }
    };

    fn c_type(out: &mut Translation) -> String {
        let element = T::c_type(out);
        out.array(element, N, Self::LAYOUT.size)
    }

    fn outline(out: &mut Outline) {
        out.members::<Self>(&vec![T::outline as fn(&mut Outline); N]);
    }

    #[inline(always)]
    fn store(self, to: &mut Store<'_>) {
        for item in &self {
            item.store(to);
        }
        if N == 0 {
            zeroed::<T>().store(to);
        }
    }

    #[inline(always)]
    fn load(from: &mut Load<'_>) -> Self {
        let mut items = [T::load(from); N];
        for item in items.iter_mut().skip(1) {
            *item = T::load(from);
        }
        items
    }
}

// SAFETY: it is stored as the tuple of a flag and a value, which is how the C type is laid out.
unsafe impl<T: Value> Value for Option<T> {
    const LAYOUT: Layout = <(bool, T)>::LAYOUT.encoded();

    fn c_type(out: &mut Translation) -> String {
        let payload = T::c_type(out);
        out.option(payload, Self::LAYOUT.size)
    }

    fn outline(out: &mut Outline) {
        <(bool, T)>::outline(out);
    }

    #[inline(always)]
    fn store(self, to: &mut Store<'_>) {
        (self.is_some(), self.unwrap_or(zeroed())).store(to);
    }

    #[inline(always)]
    fn load(from: &mut Load<'_>) -> Self {
        let (is_some, value) = <(bool, T)>::load(from);
        is_some.then_some(value)
    }
}

// SAFETY: it is stored as a tuple of one, which is how the C type is laid out.
unsafe impl<T: Value> Value for Reverse<T> {
    const LAYOUT: Layout = <(T,)>::LAYOUT.encoded();

    fn c_type(out: &mut Translation) -> String {
        let member = T::c_type(out);
        out.reversed::<Self>(member, Self::LAYOUT.size)
    }

    fn outline(out: &mut Outline) {
        <(T,)>::outline(out);
    }

    #[inline(always)]
    fn store(self, to: &mut Store<'_>) {
        (self.0,).store(to);
    }

    #[inline(always)]
    fn load(from: &mut Load<'_>) -> Self {
        Self(<(T,)>::load(from).0)
    }
}

/// Types that have one value, which the expression gives.
macro_rules! units {
    ($([$($generics:tt)*] $ty:ty = $only:expr;)*) => {$(
        // SAFETY: it is stored as `()`.
        unsafe impl<$($generics)*> Value for $ty {
            const LAYOUT: Layout = <()>::LAYOUT;

            fn c_type(out: &mut Translation) -> String {
                <()>::c_type(out)
            }

            fn outline(out: &mut Outline) {
                <()>::outline(out);
            }

            #[inline(always)]
            fn store(self, to: &mut Store<'_>) {
                ().store(to);
            }

            #[inline(always)]
            fn load(from: &mut Load<'_>) -> Self {
                <()>::load(from);
                $only
            }
        }
    )*};
}

units! {
    [T: ?Sized + Send + Sync + 'static] PhantomData<T> = Self;
    [] TryFromIntError = u8::try_from(-1).expect_err("it is negative");
    [] TryFromSliceError = <[u8; 1]>::try_from(&[][..]).expect_err("it is empty");
}

impl<T: Equality> Equality for Reverse<T> {}
impl<T: Order> Order for Reverse<T> {}
impl Equality for TryFromIntError {}
impl<T: Equality, const N: usize> Equality for [T; N] {}
impl<T: Order, const N: usize> Order for [T; N] {}
impl<T: Equality> Equality for Option<T> {}
impl<T: Order> Order for Option<T> {}
impl<T: ?Sized> Equality for PhantomData<T> {}
impl<T: ?Sized> Order for PhantomData<T> {}
