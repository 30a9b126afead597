//! The limit on a state's size, which is checked while compiling.

/// The size in bytes of the largest state.
pub const MAX_STATE_BYTES: usize = 64 << 10;

/// A message that is put together in a const, where nothing can be formatted.
#[derive(Debug)]
pub struct Refusal {
    bytes: [u8; 160],
    len: usize,
}

impl Refusal {
    const fn then(mut self, text: &[u8]) -> Self {
        self.bytes.split_at_mut(self.len).1.split_at_mut(text.len()).0.copy_from_slice(text);
        Self { len: self.len + text.len(), ..self }
    }

    const fn then_number(self, number: usize) -> Self {
        (if number < 10 { self } else { self.then_number(number / 10) }).then(&[b'0' + (number % 10) as u8])
    }

    /// The message.
    pub const fn text(&self) -> &str {
        let Ok(text) = str::from_utf8(self.bytes.split_at(self.len).0) else { panic!("the pieces are ASCII") };
        text
    }
}

/// Why a state of this size is refused, if it is.
pub const fn refusal_of_size(bytes: usize) -> Option<Refusal> {
    if bytes <= MAX_STATE_BYTES {
        return None;
    }
    let start = Refusal { bytes: [0; 160], len: 0 }.then(b"this monoid's state has ").then_number(bytes);
    Some(
        start
            .then(b" bytes, and the limit is ")
            .then_number(MAX_STATE_BYTES)
            .then(b"; split it into several reductions"),
    )
}

/// Fails to compile where `M` is too large.
pub(crate) const fn check_state_size<M>() {
    if let Some(refusal) = refusal_of_size(size_of::<M>()) {
        panic!("{}", refusal.text());
    }
}
