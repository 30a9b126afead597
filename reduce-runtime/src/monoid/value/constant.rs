//! The types of consts: values, references to arrays and slices of them, strings, and lists of such references.

use super::{Table, Value, encode};
use crate::translate::{Fill, Translation};

/// C holds a copy of what a shared reference leads to.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be used in a monoid")]
pub trait Constant: Copy {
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
        let (arguments, mut bytes) = ([T::c_type(out), self.len().to_string()], Vec::new());
        self.iter().for_each(|&item| encode(item, &mut bytes));
        bytes.resize(bytes.len().max(T::LAYOUT.size), 0);
        let array = out.prelude("Array", &arguments);
        format!("rt::whole({})", out.stored_table(&array, bytes))
    }
}

#[diagnostic::do_not_recommend]
impl Constant for &str {
    fn in_c(self, out: &mut Translation) -> String {
        self.as_bytes().in_c(out)
    }
}

/// An array of `items`, each of which C holds as a `Held`.
fn list_in_c<Held: Value>(items: &[impl Constant], out: &mut Translation) -> String {
    let arguments = [Held::c_type(out), items.len().to_string()];
    let items: Vec<_> = items.iter().map(|&item| item.in_c(out)).collect();
    format!("({}{{{{{}}}}})", out.prelude("Array", &arguments), items.join(", "))
}

macro_rules! lists {
    ($([$($generics:tt)*] $item:ty as $held:ty;)*) => {$(
        lists!(@one [$($generics)* const M: usize] [$item; M] as $held);
        lists!(@one [$($generics)* const M: usize] &[$item; M] as $held);
        lists!(@one [$($generics)*] &[$item] as $held);
    )*};
    (@one [$($generics:tt)*] $ty:ty as $held:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Constant for $ty {
            fn in_c(self, out: &mut Translation) -> String {
                list_in_c::<$held>(&self[..], out)
            }
        }
    };
}

lists! {
    [T: Value, const N: usize,] &[T; N] as [T; N];
    [T: Value,] &[T] as Table<T>;
    [] &str as Table<u8>;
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
