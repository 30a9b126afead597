//! The types of consts: values, and references to arrays and slices of them.

use super::{Value, encode};
use crate::translate::{Fill, Translation};

/// C holds a copy of what a shared reference leads to.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be used in a monoid")]
pub trait Constant: Copy {
    /// Its C expression.
    fn in_c(self, out: &mut Translation) -> String;
}

impl<T: Value> Constant for T {
    fn in_c(self, out: &mut Translation) -> String {
        self.c_literal(out)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value, const N: usize> Constant for &[T; N] {
    fn in_c(self, out: &mut Translation) -> String {
        self.c_literal(out)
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

impl Translation {
    /// Fills the hole of a literal or a const.
    pub fn constant<T: Constant>(&mut self, value: T) -> Fill {
        value.in_c(self).into()
    }
}
