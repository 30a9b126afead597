//! The methods of `str` that C has already, since a string there is the slice of its bytes.

use crate::monoid::number::twins::prelude_slot;
use crate::translate::twin::{ByValue, Everyone, Prelude, Twin};
use crate::translate::{Callable, Translation};

/// C returns the string itself.
#[derive(Debug)]
pub struct Bytes;

// SAFETY: the C function has the meaning of the twin that takes this slot.
unsafe impl Callable for Bytes {
    fn c_name(out: &mut Translation, _: &str) -> String {
        Prelude::c_name(out, "clone")
    }
}

pub trait StringMethods<'a>: Sized {
    fn len_marked_with_monoid(self, _: prelude_slot!(ByValue Everyone)) -> usize;
    fn is_empty_marked_with_monoid(self, _: prelude_slot!(ByValue Everyone)) -> bool;
    fn as_bytes_marked_with_monoid(self, _: Twin<Bytes, Self, ByValue, Everyone>) -> &'a [u8];
}

impl<'a> StringMethods<'a> for &'a str {
    #[inline(always)]
    fn len_marked_with_monoid(self, _: prelude_slot!(ByValue Everyone)) -> usize {
        self.len()
    }

    #[inline(always)]
    fn is_empty_marked_with_monoid(self, _: prelude_slot!(ByValue Everyone)) -> bool {
        self.is_empty()
    }

    #[inline(always)]
    fn as_bytes_marked_with_monoid(self, _: Twin<Bytes, Self, ByValue, Everyone>) -> &'a [u8] {
        self.as_bytes()
    }
}
