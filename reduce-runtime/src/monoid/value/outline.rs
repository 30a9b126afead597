//! The scalars of a value, for code that handles any type field by field.

#![cfg_attr(not(all(feature = "laws", feature = "serde")), allow(dead_code, reason = "each of them reads a part"))]

use std::ops::Range;

use super::Value;

/// Each scalar's Rust type, and its bytes in C's layout.
#[derive(Debug, Default)]
pub struct Outline {
    offset: usize,
    pub(crate) scalars: Vec<(&'static str, Range<usize>)>,
    /// The same scalars, with those of each built-in monoid set apart.
    pub(crate) parts: Vec<Part>,
}

#[derive(Debug)]
pub(crate) enum Part {
    /// A type, and its size.
    Scalar(&'static str, usize),
    BuiltIn(BuiltIn, Vec<Part>),
}

/// What is known about a built-in monoid.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    pub(crate) name: &'static str,
    /// The type of its elements, where that decides what its fields mean.
    pub(crate) element: Option<fn() -> Outline>,
    /// From the fields that it had in version 1 of saved states.
    pub(crate) version_1: Option<Conversion>,
    /// To its results, where equal states can have different fields.
    pub(crate) results: Option<Conversion>,
}

/// Another form of a built-in, and the function between the packed bytes of the two.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conversion {
    pub fields: fn() -> Outline,
    pub convert: fn(&[u8]) -> Vec<u8>,
}

/// A built-in has an inherent const of this name, which wins over the trait's.
pub trait NotBuiltIn {
    /// See the trait.
    const __BUILT_IN: Option<BuiltIn> = None;
}

impl<T> NotBuiltIn for T {}

impl Outline {
    pub(super) fn scalar(&mut self, name: &'static str, size: usize) {
        let start = self.offset.next_multiple_of(size);
        self.offset = start + size;
        self.scalars.push((name, start..self.offset));
        self.parts.push(Part::Scalar(name, size));
    }

    /// Adds a `#[monoid]` struct.
    pub fn structure<T: Value>(&mut self, built_in: Option<BuiltIn>, members: &[fn(&mut Self)]) {
        let before = self.parts.len();
        self.members::<T>(members);
        if let Some(built_in) = built_in {
            let own = self.parts.split_off(before);
            self.parts.push(Part::BuiltIn(built_in, own));
        }
    }

    /// Adds a tuple or an array.
    pub(super) fn members<T: Value>(&mut self, members: &[fn(&mut Self)]) {
        let start = self.offset.next_multiple_of(T::LAYOUT.align);
        self.offset = start;
        members.iter().for_each(|member| member(self));
        self.offset = start + T::LAYOUT.size;
    }
}

impl Outline {
    pub(crate) fn of<T: Value>() -> Self {
        let mut outline = Self::default();
        T::outline(&mut outline);
        outline
    }

    fn positions(&self) -> impl Iterator<Item = usize> {
        self.scalars.iter().flat_map(|(_, bytes)| bytes.clone())
    }

    /// The scalars of the value that this outlines, with nothing between them.
    pub(crate) fn pack<T: Value>(&self, value: T) -> Vec<u8> {
        let mut bytes = Vec::new();
        super::encode(value, &mut bytes);
        self.positions().map(|position| bytes[position]).collect()
    }

    /// Reverses [`Self::pack`]. Missing bytes are zero.
    pub(crate) fn unpack<T: Value>(&self, packed: &[u8]) -> T {
        let mut bytes = vec![0; T::LAYOUT.size];
        self.positions().zip(packed).for_each(|(position, &byte)| bytes[position] = byte);
        super::decode(&bytes)
    }
}

/// The scalars of a value, with nothing between them.
pub(crate) fn packed<T: Value>(value: T) -> Vec<u8> {
    Outline::of::<T>().pack(value)
}
