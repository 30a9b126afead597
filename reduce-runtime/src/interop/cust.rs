//! `cust`'s buffers, as inputs and as room for results.

use cust::memory::{DeviceBuffer, DeviceCopy};

use crate::cuda::{DeviceView, DeviceViewMut};
use crate::{Error, Gpu, Result, Value};

impl Gpu {
    /// A `cust` buffer, in place.
    ///
    /// # Errors
    ///
    /// When it belongs to another device or context, or Rust lays `T` out differently from C.
    pub fn view<'a, T: Value + DeviceCopy>(&'a self, buffer: &'a DeviceBuffer<T>) -> Result<DeviceView<'a, T>> {
        Ok(DeviceView::row_major(&self.context, self.address_of(buffer)?, &[buffer.len()]))
    }

    /// A `cust` buffer as room for results.
    ///
    /// # Errors
    ///
    /// As [`Self::view`].
    pub fn view_mut<'a, T: Value + DeviceCopy>(
        &'a self,
        buffer: &'a mut DeviceBuffer<T>,
    ) -> Result<DeviceViewMut<'a, T>> {
        Ok(DeviceViewMut::new(&self.context, self.address_of(buffer)?, buffer.len()))
    }

    fn address_of<T: Value + DeviceCopy>(&self, buffer: &DeviceBuffer<T>) -> Result<u64> {
        if !T::LAYOUT.is_plain {
            let name = std::any::type_name::<T>();
            return Err(Error::Input(format!("`{name}` has padding or reordered fields; copy it with `Gpu::upload`")));
        }
        let address = buffer.as_device_ptr().as_raw();
        if !buffer.is_empty() {
            self.context.check_owns(address)?;
        }
        Ok(address)
    }
}
