//! candle's tensors in host memory, as inputs and results. Neither is copied.
//!
//! ```
//! use candle_core::{Device, Tensor};
//! use reduce_runtime::candle::{tensor, view};
//! use reduce_runtime::{ndarray::Axis, ops, reduce_map};
//!
//! let logits = Tensor::new(&[[0.0_f32, 0.0], [7.0, 7.0]], &Device::Cpu)?;
//! let shares = tensor(reduce_map::<ops::Softmax<f32>>(&view(&logits)?, Axis(1))?)?;
//! assert_eq!(shares.to_vec2::<f32>()?, [[0.5; 2]; 2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::marker::PhantomData;

use candle_core::{Layout, Storage, StorageRef, Tensor, WithDType};
use ndarray::{Array, ArrayView, Dimension, IxDyn, ShapeBuilder};

use crate::device::stored::{OnHost, Place, Stored};
use crate::{Error, Result, Value};

/// A tensor's elements, of any shape and strides. A reference to it is an input of every call.
///
/// candle can write to a tensor that is shared, so this holds its lock, and such a write waits until it is dropped.
#[derive(Debug)]
pub struct TensorView<'a, T> {
    storage: StorageRef<'a>,
    layout: &'a Layout,
    element: PhantomData<T>,
}

/// Borrows a tensor of `T`s.
///
/// # Errors
///
/// When the tensor has another dtype, or is not on the CPU.
pub fn view<T: WithDType + Value>(tensor: &Tensor) -> Result<TensorView<'_, T>> {
    if !tensor.device().is_cpu() {
        let location = tensor.device().location();
        return Err(Error::Input(format!("the tensor is on {location:?}; move it with `to_device(&Device::Cpu)`")));
    }
    if tensor.dtype() != T::DTYPE {
        let [found, wanted] = [tensor.dtype(), T::DTYPE].map(|dtype| dtype.as_str());
        return Err(Error::Input(format!("the tensor holds {found}, and the monoid takes {wanted}")));
    }
    let (storage, layout) = tensor.storage_and_layout();
    Ok(TensorView { storage, layout, element: PhantomData })
}

/// Makes an array of results into a tensor on the CPU.
///
/// # Errors
///
/// Those of candle.
pub fn tensor<T: WithDType, D: Dimension>(array: Array<T, D>) -> candle_core::Result<Tensor> {
    let (shape, len) = (array.shape().to_vec(), array.len());
    let values = if array.is_standard_layout() {
        let (mut values, first) = array.into_raw_vec_and_offset();
        values.drain(..first.unwrap_or(0));
        values.truncate(len);
        values
    } else {
        array.iter().copied().collect()
    };
    Tensor::from_vec(values, shape, &candle_core::Device::Cpu)
}

// SAFETY: the lock keeps the storage as it is.
unsafe impl<T: WithDType + Value> Stored<T> for TensorView<'_, T> {
    type Rank = IxDyn;

    fn place(&self) -> Result<Place<'_, T, IxDyn>> {
        let Storage::Cpu(storage) = &*self.storage else { unreachable!("`view` has checked the device") };
        let (values, layout) = (T::cpu_storage_as_slice(storage).expect("`view` has checked the dtype"), self.layout);
        let view = match values.get(layout.start_offset()..) {
            Some(values) if !layout.dims().contains(&0) => {
                ArrayView::from_shape(IxDyn(layout.dims()).strides(IxDyn(layout.stride())), values)
            }
            _ => ArrayView::from_shape(layout.dims(), &[]),
        };
        view.map(Place::Strided)
            .map_err(|error| Error::Input(format!("the tensor's layout does not fit its storage: {error}")))
    }
}

impl<T> OnHost for TensorView<'_, T> {}
