//! A read-only list whose length is known only at run time.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Layout, Load, Outline, Store, Value};
use crate::translate::Translation;

/// What each element gets from the input [`table`](crate::table). A body reads it as it does a slice.
///
/// It is valid only during its call, so a state or a result that holds one does not compile.
#[derive(Clone, Copy, Debug)]
pub struct Table<T> {
    address: usize,
    len: usize,
    items: PhantomData<T>,
}

impl<T> Table<T> {
    /// # Safety
    ///
    /// The machine that reads the table has `len` elements at `address`, for as long as any copy of it is read.
    pub(crate) unsafe fn new(address: usize, len: usize) -> Self {
        Self { address, len, items: PhantomData }
    }
}

impl<T> Deref for Table<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // A blank table has the address zero.
        let first = if self.len == 0 { std::ptr::dangling() } else { std::ptr::with_exposed_provenance(self.address) };
        // SAFETY: `new` requires it. Only lanes load a table from bytes, and they hold what they stored.
        unsafe { std::slice::from_raw_parts(first, self.len) }
    }
}

impl<'a, T> IntoIterator for &'a Table<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

// SAFETY: it is stored as an address and a length, which is how the C type is laid out.
unsafe impl<T: Value> Value for Table<T> {
    const LAYOUT: Layout = Layout { takes_any_bits: false, has_table: true, ..<(usize, usize)>::LAYOUT.encoded() };

    fn c_type(out: &mut Translation) -> String {
        let element = T::c_type(out);
        out.slice(element, Self::LAYOUT.size)
    }

    fn outline(out: &mut Outline) {
        <(usize, usize)>::outline(out);
    }

    #[inline(always)]
    fn store(self, to: &mut Store<'_>) {
        (self.address, self.len).store(to);
    }

    #[inline(always)]
    fn load(from: &mut Load<'_>) -> Self {
        let (address, len) = Value::load(from);
        Self { address, len, items: PhantomData }
    }
}

/// Panics if a table could outlive its call in a `T`, or be made from bytes. In a const, that fails to compile.
pub const fn refuse_a_table_in<T: Value>() {
    assert!(!T::LAYOUT.has_table, "a state or a result cannot hold a `Table`; keep what you read from it");
}
