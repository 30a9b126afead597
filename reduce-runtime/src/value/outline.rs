//! The scalars of a value, for code that handles any type field by field.

use std::ops::Range;

use super::Value;

/// Each scalar's Rust type, and its bytes in C's layout.
#[derive(Debug, Default)]
pub struct Outline {
    offset: usize,
    pub(crate) scalars: Vec<(&'static str, Range<usize>)>,
}

impl Outline {
    pub(super) fn scalar(&mut self, name: &'static str, size: usize) {
        let start = self.offset.next_multiple_of(size);
        self.offset = start + size;
        self.scalars.push((name, start..self.offset));
    }

    /// Adds a struct, a tuple or an array.
    pub fn members<T: Value>(&mut self, members: &[fn(&mut Self)]) {
        let start = self.offset.next_multiple_of(T::LAYOUT.align);
        self.offset = start;
        members.iter().for_each(|member| member(self));
        self.offset = start + T::LAYOUT.size;
    }
}

#[cfg(any(feature = "laws", feature = "mpi", feature = "serde"))]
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
