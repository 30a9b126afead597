//! The keys by which elements are grouped.

use std::hash::Hash;
use std::marker::PhantomData;

use half::{bf16, f16};

use super::Resident;
use crate::cpu::group::keys::{Numbered, number};
#[cfg(feature = "gpu")]
use crate::cuda::{DeviceArray, DeviceView};
use crate::{Error, Result, Scalar};

/// A kind of key for [`reduce_by_key`](crate::reduce_by_key): any type that a `HashMap` takes, or a [`FloatKey`].
/// Write `_` for it, and it follows from the keys.
pub trait KeyKind {
    /// The type of the keys.
    type Key: Clone + Sync;

    #[doc(hidden)]
    fn number(keys: &[Self::Key]) -> Numbered;
}

/// Leads from the type of the keys to their [`KeyKind`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a key",
    note = "a key is a float, or it is `Hash + Eq + Clone + Sync`; write `_` for the call's second type"
)]
pub trait KeyOf<Kind> {}

/// The same for a list of keys.
pub trait KeysOf<Kind> {}

macro_rules! lists {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<Kind, K: KeyOf<Kind>, $($generics)*> KeysOf<Kind> for $ty {}
    )*};
}

lists!([] &[K], [const N: usize] &[K; N], [] &Vec<K>, [] &Resident<K>);
#[cfg(feature = "gpu")]
lists!([] &DeviceArray<K>, [] DeviceView<'_, K>);

impl<K: Hash + Eq + Clone + Sync> KeyOf<K> for K {}

impl<K: Hash + Eq + Clone + Sync> KeyKind for K {
    type Key = K;

    fn number(keys: &[K]) -> Numbered {
        // A small key that owns nothing is faster in the table than behind a reference.
        if const { !std::mem::needs_drop::<K>() && size_of::<K>() <= 16 } {
            number(keys.len(), |position| keys[position].clone())
        } else {
            number(keys.len(), |position| &keys[position])
        }
    }
}

/// Floats as keys, as in SQL: every NaN is one key, and so are 0 and -0.
#[derive(Debug)]
pub struct FloatKey<F>(PhantomData<F>);

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl KeyOf<FloatKey<$float>> for $float {}

        impl KeyKind for FloatKey<$float> {
            type Key = $float;

            fn number(keys: &[$float]) -> Numbered {
                number(keys.len(), |position| {
                    let key = keys[position].cast::<f64>();
                    if key.is_nan() { u64::MAX } else { (key + 0.0).to_bits() }
                })
            }
        }
    )*};
}

floats!(f16, bf16, f32, f64);

/// The distinct keys in order of first appearance, and the number of each key among those.
pub(super) fn numbered<Kind: KeyKind>(keys: &[Kind::Key]) -> Result<(Vec<Kind::Key>, Vec<u32>)> {
    if u32::try_from(keys.len()).is_err() {
        return Err(Error::Input(format!("a call takes fewer than 2^32 keys, not {}", keys.len())));
    }
    let Numbered { ids, firsts } = Kind::number(keys);
    Ok((firsts.into_iter().map(|position| keys[position].clone()).collect(), ids))
}
