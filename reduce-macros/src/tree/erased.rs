//! The shared references that a value has in plain Rust, and not in the tree. `front::erasure` explains why.

use super::HoleId;

#[derive(Clone, Default)]
pub struct Erased {
    /// How many lead to the value, besides one that the tree does have.
    pub depth: usize,
    /// The method that is taken to have returned one, as a slice's `get` does. A user's `get` does not.
    pub guess: Option<HoleId>,
    /// Those in each field of a tuple, or in an `Option`'s payload or an array's elements.
    pub parts: Vec<Erased>,
}

pub static NOTHING_ERASED: Erased = Erased { depth: 0, guess: None, parts: Vec::new() };

impl Erased {
    pub fn holding(part: Self) -> Self {
        Self { parts: vec![part], ..Self::default() }
    }

    pub fn part(&self, position: usize) -> &Self {
        self.parts.get(position).unwrap_or(&NOTHING_ERASED)
    }

    /// Whether it certainly stands for a reference.
    pub fn is_reference(&self) -> bool {
        self.depth > 0 && self.guess.is_none()
    }

    pub fn holds_a_reference(&self) -> bool {
        self.is_reference() || self.parts.iter().any(Self::holds_a_reference)
    }

    /// Adds what another value of the same type shows. `None` shows nothing.
    pub fn merge(&mut self, other: &Self) {
        (self.depth, self.guess) = (self.depth.max(other.depth), self.guess.or(other.guess));
        self.parts.resize(self.parts.len().max(other.parts.len()), Self::default());
        self.parts.iter_mut().zip(&other.parts).for_each(|(own, other)| own.merge(other));
    }
}
