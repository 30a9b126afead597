//! Arrays that stay where a device reads them fastest.

use ndarray::ArrayD;

use super::stored::{Place, Stored};
#[cfg(feature = "gpu")]
use crate::cuda::DeviceArray;
use crate::{Result, Value};

/// A row-major array in the memory of the [`Device`](crate::Device) that made it. Pass it by reference, as an input,
/// offsets, keys or a destination.
#[derive(Debug)]
pub struct Resident<T>(pub(super) Memory<T>);

#[derive(Debug)]
pub(super) enum Memory<T> {
    Host(ArrayD<T>),
    #[cfg(feature = "gpu")]
    Device(DeviceArray<T>),
}

impl<T: Value> Resident<T> {
    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        match &self.0 {
            Memory::Host(array) => array.shape(),
            #[cfg(feature = "gpu")]
            Memory::Device(array) => array.shape(),
        }
    }

    /// Copies the elements to the host, with their shape.
    ///
    /// # Errors
    ///
    /// When the host has no room, or the driver fails.
    pub fn to_array(&self) -> Result<ArrayD<T>> {
        match &self.0 {
            Memory::Host(array) => Ok(array.clone()),
            #[cfg(feature = "gpu")]
            Memory::Device(array) => array.to_array(),
        }
    }

    /// Copies the elements to the host, in row-major order.
    ///
    /// # Errors
    ///
    /// As [`Self::to_array`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        Ok(self.to_array()?.into_raw_vec_and_offset().0)
    }
}

// SAFETY: a shared borrow keeps the array where it is.
unsafe impl<T: Value> Stored<T> for Resident<T> {
    type Rank = ndarray::IxDyn;

    fn place(&self) -> Result<Place<'_, T, Self::Rank>> {
        Ok(match &self.0 {
            Memory::Host(array) => match array.as_slice().filter(|_| array.ndim() == 1) {
                Some(slice) => Place::Slice(slice),
                None => Place::Strided(array.view()),
            },
            #[cfg(feature = "gpu")]
            Memory::Device(array) => Place::Device(array.view()),
        })
    }
}
