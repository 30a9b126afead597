//! The types that a monoid's states, inputs and locals are made of.

mod compound;
mod constant;
mod cursor;
mod outline;
mod result;
mod scalar;
mod table;

pub use constant::Constant;
pub use cursor::{Load, Store};
#[cfg(any(feature = "laws", feature = "serde"))]
pub(crate) use outline::Part;
pub use outline::{BuiltIn, NotBuiltIn, Outline};
pub(crate) use outline::{Conversion, packed};
pub use table::{Table, refuse_a_table_in};

use crate::translate::{Fill, Members, Slot, Translation};

/// A type that means the same on the CPU and the GPU.
///
/// Numbers, `bool`, `char`, `Ordering` and `PhantomData` are values, and so are tuples, arrays,
/// `Option`s and `Result`s of values. `#[monoid]` makes a struct or an enum one.
///
/// # Safety
///
/// Only `#[monoid]` implements this trait. `store` and `load` stay within `LAYOUT.size` bytes,
/// which is the size of the C type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a monoid",
    label = "not a number, a `#[monoid]` type, or a tuple, array or `Option` of them",
    note = "put `#[monoid]` on your own struct or enum",
    note = "for another crate's type, keep its numbers in a `#[monoid]` struct, and convert outside the monoid",
    note = "replace heap types and references with arrays and copies"
)]
pub unsafe trait Value: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const LAYOUT: Layout;

    #[doc(hidden)]
    fn c_type(out: &mut Translation) -> String;

    #[doc(hidden)]
    fn c_literal(self, out: &mut Translation) -> String {
        let (c_type, mut bytes) = (Self::c_type(out), Vec::new());
        encode(self, &mut bytes);
        out.table(&c_type, bytes)
    }

    #[doc(hidden)]
    fn outline(out: &mut Outline);

    #[doc(hidden)]
    fn store(self, to: &mut Store<'_>);

    #[doc(hidden)]
    fn load(from: &mut Load<'_>) -> Self;
}

/// The holes that a value fills.
impl Translation {
    /// The type that passed through a slot.
    pub fn type_in<T: Value>(&mut self, _: Slot<T>) -> Fill {
        self.type_of::<T>()
    }

    /// The type of a `#[monoid]` struct, from the name and the type of each field.
    pub fn structure<T: Value>(&mut self, name: &str, members: Members<'_>) -> String {
        self.record::<T>(name, members, &[], T::LAYOUT.size)
    }

    /// The same for an enum with fields.
    pub fn enumeration<T: Value, Tag: Value>(&mut self, name: &str, variants: &[(&str, Members<'_>)]) -> String {
        self.record::<T>(name, &[("tag", Tag::c_type)], variants, T::LAYOUT.size)
    }

    /// A type that is known.
    pub(crate) fn type_of<T: Value>(&mut self) -> Fill {
        T::c_type(self).into()
    }
}

/// How C lays a value out: fields in the order of declaration, each at its natural alignment.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Never zero.
    pub(crate) size: usize,
    /// The bytes before the last padding, which includes any field that holds nothing.
    pub(crate) used: usize,
    pub(crate) align: usize,
    /// Whether Rust uses the same bytes, with no padding, so that a copy converts it.
    pub(crate) is_plain: bool,
    /// Whether every pattern of bits is a value, which is not so for a `bool`, a `char` or an `Ordering`.
    pub(crate) takes_any_bits: bool,
    pub(crate) has_floats: bool,
    /// The union of the sizes of its scalars, each of which is a power of two.
    pub(crate) scalar_sizes: usize,
    /// Whether it holds an address, which bytes from elsewhere must never supply.
    pub(crate) has_table: bool,
    /// The size of the largest array inside.
    pub(crate) array_bytes: usize,
}

impl Layout {
    const fn scalar(size: usize) -> Self {
        Self {
            size,
            used: size,
            align: size,
            is_plain: true,
            takes_any_bits: true,
            has_floats: false,
            scalar_sizes: size,
            has_table: false,
            array_bytes: 0,
        }
    }

    /// The layout of a struct, from each field's layout and its offset in Rust.
    pub const fn of_struct<T>(fields: &[(Layout, usize)]) -> Self {
        let mut whole = Self {
            size: 0,
            used: 0,
            align: 1,
            is_plain: true,
            takes_any_bits: true,
            has_floats: false,
            scalar_sizes: 0,
            has_table: false,
            array_bytes: 0,
        };
        let mut position = 0;
        while position < fields.len() {
            let (field, rust_offset) = fields[position];
            let offset = whole.size.next_multiple_of(field.align);
            whole.is_plain &= field.is_plain && offset == whole.size && offset == rust_offset;
            whole.takes_any_bits &= field.takes_any_bits;
            whole.has_floats |= field.has_floats;
            whole.scalar_sizes |= field.scalar_sizes;
            whole.has_table |= field.has_table;
            whole.size = offset + field.size;
            whole.used = if field.used > 0 { offset + field.used } else { whole.used };
            whole.align = larger(whole.align, field.align);
            whole.array_bytes = larger(whole.array_bytes, field.array_bytes);
            position += 1;
        }
        whole.is_plain &= whole.size == size_of::<T>() && whole.size > 0 && whole.size.is_multiple_of(whole.align);
        whole.size = larger(whole.size, 1).next_multiple_of(whole.align);
        whole
    }

    /// The same layout, for a type whose Rust bytes may differ.
    pub const fn encoded(self) -> Self {
        Self { is_plain: false, ..self }
    }
}

const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// Appends a value as C lays it out, with zeros for padding.
pub(crate) fn encode<T: Value>(value: T, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.resize(start + T::LAYOUT.size, 0);
    // SAFETY: the vector has just grown by the value's size.
    value.store(&mut unsafe { Store::new(bytes[start..].as_mut_ptr()) });
}

/// Reads what [`encode`] or a kernel wrote.
pub(crate) fn decode<T: Value>(bytes: &[u8]) -> T {
    refuse_a_table_in::<T>();
    // SAFETY: the slice is cut to the value's size.
    T::load(&mut unsafe { Load::new(bytes[..T::LAYOUT.size].as_ptr()) })
}

/// The value whose bytes are all zero.
#[inline(always)]
pub(crate) fn zeroed<T: Value>() -> T {
    T::load(&mut Load::zeros())
}
