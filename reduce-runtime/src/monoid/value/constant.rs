//! The types of consts: values, references to arrays and slices of them, strings, and lists of such references.

use super::{Table, Value, encode};
use crate::translate::{Fill, Translation};

/// C holds a copy of what a shared reference leads to.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be used in a monoid")]
pub trait Constant: Sized {
    /// Its C expression.
    fn in_c(self, out: &mut Translation) -> String;

    /// The same, where a slice of it may outlive the expression.
    fn borrowed_in_c(self, out: &mut Translation) -> String {
        self.in_c(out)
    }
}

impl<T: Value> Constant for T {
    fn in_c(self, out: &mut Translation) -> String {
        self.c_literal(out)
    }

    fn borrowed_in_c(self, out: &mut Translation) -> String {
        if T::LAYOUT.array_bytes == 0 {
            return self.in_c(out);
        }
        let (c_type, mut bytes) = (T::c_type(out), Vec::new());
        encode(self, &mut bytes);
        out.stored_table(&c_type, bytes)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value, const N: usize> Constant for &[T; N] {
    fn in_c(self, out: &mut Translation) -> String {
        Constant::borrowed_in_c(*self, out)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value> Constant for &[T] {
    fn in_c(self, out: &mut Translation) -> String {
        format!("rt::whole({})", stored(self.iter().copied(), out))
    }
}

#[diagnostic::do_not_recommend]
impl Constant for &str {
    fn in_c(self, out: &mut Translation) -> String {
        self.as_bytes().in_c(out)
    }
}

/// A stored array of `items`.
fn stored<T: Value>(items: impl ExactSizeIterator<Item = T>, out: &mut Translation) -> String {
    let (arguments, mut bytes) = ([T::c_type(out), items.len().to_string()], Vec::new());
    items.for_each(|item| encode(item, &mut bytes));
    bytes.resize(bytes.len().max(T::LAYOUT.size), 0);
    let array = out.prelude("Array", &arguments);
    out.stored_table(&array, bytes)
}

/// An array of slices of `T`. It holds addresses, so it is built where it is used.
fn slices<T: Value>(items: &[impl Constant + Copy], out: &mut Translation) -> String {
    let arguments = [Table::<T>::c_type(out), items.len().to_string()];
    let items: Vec<_> = items.iter().map(|&item| item.in_c(out)).collect();
    format!("({}{{{{{}}}}})", out.prelude("Array", &arguments), items.join(", "))
}

macro_rules! lists {
    ($([$($generics:tt)*] $item:ty => $in_c:expr;)*) => {$(
        lists!(@one [$($generics)* const M: usize] [$item; M] => $in_c);
        lists!(@one [$($generics)* const M: usize] &[$item; M] => $in_c);
        lists!(@one [$($generics)*] &[$item] => $in_c);
    )*};
    (@one [$($generics:tt)*] $ty:ty => $in_c:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Constant for $ty {
            fn in_c(self, out: &mut Translation) -> String {
                $in_c(&self[..], out)
            }
        }
    };
}

lists! {
    [T: Value, const N: usize,] &[T; N] => |all: &[&[T; N]], out| stored(all.iter().map(|&&item| item), out);
    [T: Value,] &[T] => slices::<T>;
    [] &str => slices::<u8>;
}

impl Translation {
    /// Fills the hole of a const that is borrowed.
    pub fn borrowed<T: Constant>(&mut self, value: T) -> Fill {
        value.borrowed_in_c(self).into()
    }

    /// Fills the hole of a literal or a const.
    pub fn constant<T: Constant>(&mut self, value: T) -> Fill {
        value.in_c(self).into()
    }
}
