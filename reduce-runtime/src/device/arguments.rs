//! The arguments of a call other than its input: offsets, ids, keys and destinations, on the host or on a GPU.

use std::borrow::Cow;

use ndarray::{Array1, ArrayView, ArrayView1, ArrayViewD, Dimension};

use super::Resident;
use super::nulls::without_nulls;
use super::resident::Memory;
use super::stored::{OnHost, Place, Stored};
#[cfg(feature = "gpu")]
use crate::cuda::{DeviceArray, DeviceView, DeviceViewMut};
use crate::{Error, Integer, Result, Value};

/// What [`Device::upload`](crate::Device::upload) takes: one array among the [`Source`](crate::Source)s.
pub trait HostArray<T> {
    #[doc(hidden)]
    fn elements(&self) -> Result<ArrayViewD<'_, T>>;
}

impl<T: Value, S: Stored<T> + OnHost + ?Sized> HostArray<T> for &S {
    fn elements(&self) -> Result<ArrayViewD<'_, T>> {
        without_nulls(self, "`upload`, unlike `upload_arrow`,")?;
        S::place(self)?.on_host()
    }
}

impl<T, D: Dimension> HostArray<T> for ArrayView<'_, T, D> {
    fn elements(&self) -> Result<ArrayViewD<'_, T>> {
        Ok(self.view().into_dyn())
    }
}

/// Values along one axis.
#[derive(Clone, Debug)]
pub enum List<'a, T> {
    Host(&'a [T]),
    #[cfg(feature = "gpu")]
    Device(DeviceView<'a, T>),
}

impl<'a, T: Value> List<'a, T> {
    fn of(stored: &'a (impl Stored<T> + ?Sized), what: &str) -> Result<Self> {
        match stored.place()? {
            Place::Slice(slice) => Ok(Self::Host(slice)),
            Place::Strided(view) if view.ndim() == 1 => view
                .to_slice()
                .map(Self::Host)
                .ok_or_else(|| Error::Input(format!("{what} must be adjacent; copy them with `to_vec`"))),
            Place::Strided(view) => {
                Err(Error::Input(format!("{what} have one axis, and these have the shape {:?}", view.shape())))
            }
            #[cfg(feature = "gpu")]
            Place::Device(view) => view.listed(what).map(|_| Self::Device(view)),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Host(values) => values.len(),
            #[cfg(feature = "gpu")]
            Self::Device(view) => view.shape()[0],
        }
    }

    /// The values, unless they are on another GPU.
    #[cfg(feature = "gpu")]
    pub fn copied_from(&self, gpu: &crate::Gpu) -> Result<Option<Cow<'a, [T]>>> {
        match self {
            Self::Host(values) => Ok(Some(Cow::Borrowed(values))),
            Self::Device(view) => view.is_on(gpu).then(|| view.download("values").map(Cow::Owned)).transpose(),
        }
    }

    pub fn on_host(&self) -> Result<&'a [T]> {
        match self {
            Self::Host(values) => Ok(values),
            #[cfg(feature = "gpu")]
            Self::Device(_) => Err(super::stored::not_on_host()),
        }
    }
}

/// The offsets of segments: a reference to a slice, an array, a `Vec` or a [`Resident`] of any integers, or a
/// `&DeviceArray` or `DeviceView`. On a GPU they are adjacent, have 32 or 64 bits, and are checked by the kernel.
pub trait Offsets {
    /// One offset.
    type Offset: Integer;

    #[doc(hidden)]
    fn list(&self) -> Result<List<'_, Self::Offset>>;
}

macro_rules! offsets {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<O: Integer, $($generics)*> Offsets for $ty {
            type Offset = O;

            fn list(&self) -> Result<List<'_, O>> {
                List::of(self, "offsets")
            }
        }
    )*};
}

offsets!([] &[O], [const N: usize] &[O; N], [] &Vec<O>, [] &Resident<O>);
#[cfg(feature = "gpu")]
offsets!([] &DeviceArray<O>, [] DeviceView<'_, O>);

/// The id of each element's group: adjacent integers of any type, in a slice, an array, a `Vec`, an `Array1`, a
/// [`Resident`], a `DeviceArray` or an Arrow array without nulls by reference, or in a view.
pub trait Ids {
    /// One id.
    type Id: Integer;

    #[doc(hidden)]
    fn list(&self) -> Result<List<'_, Self::Id>>;
}

macro_rules! ids {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<Id: Integer, $($generics)*> Ids for $ty {
            type Id = Id;

            fn list(&self) -> Result<List<'_, Id>> {
                List::of(self, "ids")
            }
        }
    )*};
}

ids!([] &[Id], [const N: usize] &[Id; N], [] &Vec<Id>, [] &Resident<Id>, [] &Array1<Id>, [] ArrayView1<'_, Id>);
#[cfg(feature = "gpu")]
ids!([] &DeviceArray<Id>, [] DeviceView<'_, Id>);

#[cfg(feature = "arrow")]
impl<P: arrow_array::ArrowPrimitiveType<Native: Integer>> Ids for &arrow_array::PrimitiveArray<P> {
    type Id = P::Native;

    fn list(&self) -> Result<List<'_, P::Native>> {
        without_nulls(self, "a list of ids").and_then(|()| List::of(self, "ids"))
    }
}

/// The keys of runs or groups: a reference to a slice, an array, a `Vec` or a [`Resident`], or a `&DeviceArray` or `DeviceView`.
pub trait Keys<K: Clone> {
    #[doc(hidden)]
    fn on_host(&self) -> Result<Cow<'_, [K]>>;

    /// The distinct keys and each key's number among them, if this GPU can find those.
    #[doc(hidden)]
    #[cfg(feature = "gpu")]
    fn numbered_on(&self, _gpu: &crate::Gpu) -> Result<Option<(Vec<K>, DeviceArray<u32>)>> {
        Ok(None)
    }
}

impl<K: Clone, S: AsRef<[K]> + ?Sized> Keys<K> for &S {
    fn on_host(&self) -> Result<Cow<'_, [K]>> {
        Ok(S::as_ref(self).into())
    }
}

macro_rules! keys {
    ($($ty:ty),*) => {$(
        impl<K: Value> Keys<K> for $ty {
            fn on_host(&self) -> Result<Cow<'_, [K]>> {
                match List::of(self, "keys")? {
                    List::Host(keys) => Ok(keys.into()),
                    #[cfg(feature = "gpu")]
                    List::Device(keys) => keys.download("keys").map(Cow::Owned),
                }
            }

            #[cfg(feature = "gpu")]
            fn numbered_on(&self, gpu: &crate::Gpu) -> Result<Option<(Vec<K>, DeviceArray<u32>)>> {
                match List::of(self, "keys")? {
                    List::Device(keys) if !K::LAYOUT.has_floats && keys.shape() != [0] => super::keys::numbered_on(gpu, &keys).map(Some),
                    _ => Ok(None),
                }
            }
        }
    )*};
}

keys!(&Resident<K>);
#[cfg(feature = "gpu")]
keys!(&DeviceArray<K>, DeviceView<'_, K>);

/// Where results go. Calls convert a mutable reference to a slice, an array, a `Vec`, a [`Resident`] or a
/// `DeviceArray`, and a `DeviceViewMut`.
#[derive(Debug)]
pub enum Destination<'a, T> {
    /// Host memory.
    Host(&'a mut [T]),
    /// A GPU's memory.
    #[cfg(feature = "gpu")]
    Device(DeviceViewMut<'a, T>),
}

impl<'a, T, S: AsMut<[T]> + ?Sized> From<&'a mut S> for Destination<'a, T> {
    fn from(values: &'a mut S) -> Self {
        Self::Host(values.as_mut())
    }
}

impl<'a, T: Value> From<&'a mut Resident<T>> for Destination<'a, T> {
    fn from(array: &'a mut Resident<T>) -> Self {
        match &mut array.0 {
            Memory::Host(array) => Self::Host(array.as_slice_mut().expect("a resident array is row-major")),
            #[cfg(feature = "gpu")]
            Memory::Device(array) => array.into(),
        }
    }
}

#[cfg(feature = "gpu")]
impl<'a, T: Value> From<&'a mut DeviceArray<T>> for Destination<'a, T> {
    fn from(array: &'a mut DeviceArray<T>) -> Self {
        Self::Device(array.view_mut())
    }
}

#[cfg(feature = "gpu")]
impl<'a, T> From<DeviceViewMut<'a, T>> for Destination<'a, T> {
    fn from(view: DeviceViewMut<'a, T>) -> Self {
        Self::Device(view)
    }
}
