//! `num_complex::Complex` as a value, with its operators and methods.

#![allow(missing_docs, reason = "each is documented by `num_complex`")]

mod methods;
mod operators;

use std::mem::offset_of;

pub use methods::ComplexMethods;
use num_complex::Complex;
pub use operators::product;

use crate::Value;
use crate::language::checks::Record;
use crate::monoid::number::convert::{FromMethods, Returning};
use crate::monoid::number::operators::Equality;
use crate::monoid::value::{Layout, Load, Outline, Store};
use crate::translate::Translation;

#[diagnostic::do_not_recommend]
// SAFETY: it is stored as the tuple of its parts, which is how the C type is laid out.
unsafe impl<T: Value> Value for Complex<T> {
    const LAYOUT: Layout =
        Layout::of_struct::<Self>(&[(T::LAYOUT, offset_of!(Self, re)), (T::LAYOUT, offset_of!(Self, im))]);

    fn c_type(out: &mut Translation) -> String {
        out.structure::<Self>("Complex", &[("m_re", T::c_type), ("m_im", T::c_type)])
    }

    fn outline(out: &mut Outline) {
        <(T, T)>::outline(out);
    }

    #[inline(always)]
    fn store(self, to: &mut Store<'_>) {
        (self.re, self.im).store(to);
    }

    #[inline(always)]
    fn load(from: &mut Load<'_>) -> Self {
        let (re, im) = Value::load(from);
        Self { re, im }
    }
}

#[diagnostic::do_not_recommend]
impl<T> Record for Complex<T> {
    type OwnFields = Self;
}

#[diagnostic::do_not_recommend]
impl<T: Equality> Equality for Complex<T> {}

#[diagnostic::do_not_recommend]
impl<T: Value> FromMethods<Self> for Complex<T> {
    type Function = Returning<Self>;

    #[inline(always)]
    fn converted(z: Self) -> Self {
        z
    }
}
