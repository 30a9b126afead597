//! The shared references that a value has in plain Rust, and not in the tree. `front::erasure` explains why.

use super::TypeSlot;

#[derive(Clone, Default)]
pub struct Erased {
    /// How many lead to the value, besides one that the tree does have.
    pub depth: usize,
    /// Where only rustc knows that there is one, what tells: the slot of a method such as `get`, which may be a
    /// user's, or the type of what a loop walks.
    pub guess: Option<TypeSlot>,
    /// Whether the guess is so likely that an argument gets its reference back.
    pub is_likely: bool,
    /// Those in each field of a tuple, or in an `Option`'s payload or an array's elements.
    pub parts: Vec<Erased>,
}

pub const NOTHING_ERASED: &Erased = &Erased { depth: 0, guess: None, is_likely: false, parts: Vec::new() };

impl Erased {
    pub fn holding(part: Self) -> Self {
        Self { parts: vec![part], ..Self::default() }
    }

    /// With one more reference, if `guess` shows that there is one.
    pub fn guessed(&self, guess: Option<TypeSlot>) -> Self {
        Self { depth: self.depth + 1, guess, ..self.clone() }
    }

    pub fn part(&self, position: usize) -> &Self {
        self.parts.get(position).unwrap_or(NOTHING_ERASED)
    }

    /// Whether it certainly stands for a reference.
    pub fn is_reference(&self) -> bool {
        self.depth > 0 && (self.guess.is_none() || self.is_likely)
    }

    pub fn holds_a_reference(&self) -> bool {
        self.is_reference() || self.parts.iter().any(Self::holds_a_reference)
    }

    /// Adds what another value of the same type shows. `None` shows nothing.
    pub fn merge(&mut self, other: &Self) {
        (self.depth, self.guess) = (self.depth.max(other.depth), self.guess.or(other.guess));
        self.is_likely |= other.is_likely;
        self.parts.resize(self.parts.len().max(other.parts.len()), Self::default());
        self.parts.iter_mut().zip(&other.parts).for_each(|(own, other)| own.merge(other));
    }
}
