//! `Result` as a value.

use super::{Layout, Load, Outline, Store, Value, zeroed};
use crate::monoid::number::operators::{Equality, Order};
use crate::translate::Translation;

// SAFETY: it is stored as the tuple of a tag and both payloads, which is how the C type is laid out.
unsafe impl<T: Value, E: Value> Value for Result<T, E> {
    const LAYOUT: Layout = <(bool, T, E)>::LAYOUT.encoded();

    /// The names are those that the attribute gives to the variants of any enum, and to their fields.
    fn c_type(out: &mut Translation) -> String {
        out.enumeration::<Self, u8>(
            "Result",
            &[("m_Ok", &[("v4m_Ok_m_0", T::c_type)]), ("m_Err", &[("v5m_Err_m_0", E::c_type)])],
        )
    }

    fn outline(out: &mut Outline) {
        <(bool, T, E)>::outline(out);
    }

    #[inline(always)]
    fn store(self, to: &mut Store<'_>) {
        (self.is_err(), self.unwrap_or(zeroed()), self.err().unwrap_or(zeroed())).store(to);
    }

    #[inline(always)]
    fn load(from: &mut Load<'_>) -> Self {
        let (is_err, value, error) = <(bool, T, E)>::load(from);
        if is_err { Err(error) } else { Ok(value) }
    }
}

impl<T: Equality, E: Equality> Equality for Result<T, E> {}
impl<T: Order, E: Order> Order for Result<T, E> {}
