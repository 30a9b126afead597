//! The keys by which elements are grouped.

use std::hash::Hash;
use std::marker::PhantomData;

use half::{bf16, f16};

use super::executor::Executor;
use super::resident::Memory;
use super::{Keys, Resident};
use crate::cpu::group::keys::{Numbered, number};
#[cfg(feature = "gpu")]
use crate::cuda::{DeviceArray, DeviceView};
use crate::plan::for_input_tuples;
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
    ($bound:ident: $([$($generics:tt)*] $ty:ty),*) => {$(
        impl<Kind, K: KeyOf<Kind> + $bound, $($generics)*> KeysOf<Kind> for $ty {}
    )*};
}

lists!(Sized: [] &[K], [const N: usize] &[K; N], [] &Vec<K>);
lists!(DeviceKey: [] &Resident<K>);
#[cfg(feature = "gpu")]
lists!(DeviceKey: [] &DeviceArray<K>, [] DeviceView<'_, K>);

/// A key that a device can hold: a number, a `bool` or a `char`, or a tuple of those. Integers are equal where their bits
/// are, so a GPU can compare them.
#[diagnostic::on_unimplemented(
    message = "a device cannot compare keys of the type `{Self}`",
    note = "pass them in host memory"
)]
pub trait DeviceKey: sealed::Plain {}

mod sealed {
    pub trait Plain {}
}

impl<T: sealed::Plain> DeviceKey for T {}
impl<T: Scalar> sealed::Plain for T {}

macro_rules! tuples {
    ($(($($input:ident $item:ident $position:tt),*))*) => {$(impl<$($item: DeviceKey),*> sealed::Plain for ($($item,)*) {})*};
}

for_input_tuples!(tuples);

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
pub(super) fn numbered<Kind: KeyKind>(
    device: &impl Executor,
    keys: &impl Keys<Kind::Key>,
) -> Result<(Vec<Kind::Key>, Resident<u32>)> {
    #[cfg(feature = "gpu")]
    if let Some((distinct, ids)) = device.gpu().map(|gpu| keys.numbered_on(gpu)).transpose()?.flatten() {
        return Ok((distinct, Resident(Memory::Device(ids))));
    }
    let (_, keys) = (device, keys.on_host()?);
    check_count(keys.len())?;
    let Numbered { ids, firsts } = Kind::number(&keys);
    let ids = Resident(Memory::Host(ndarray::Array1::from(ids).into_dyn()));
    Ok((firsts.into_iter().map(|position| keys[position].clone()).collect(), ids))
}

fn check_count(keys: usize) -> Result<()> {
    u32::try_from(keys).map(drop).map_err(|_| Error::Input(format!("a call takes fewer than 2^32 keys, not {keys}")))
}

/// The same for keys whose bits can be compared, of which there is at least one.
#[cfg(feature = "gpu")]
pub(super) fn numbered_on<K: crate::Value>(
    gpu: &crate::Gpu,
    keys: &DeviceView<'_, K>,
) -> Result<(Vec<K>, DeviceArray<u32>)> {
    let len = keys.listed("keys")?;
    check_count(len)?;
    let (mut ids, mut counts) = gpu.first_appearances(keys)?;
    gpu.scan_in_place::<crate::ops::Sum<u32, u32>>(&mut counts, ..)?;
    let distinct = counts.slice(len - 1..)?.download("counts")?[0];
    Ok((gpu.number_keys(keys, &mut ids, &counts, distinct as usize)?.to_vec()?, ids))
}
