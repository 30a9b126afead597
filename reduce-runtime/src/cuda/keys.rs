//! The launches that number the distinct keys. keys.cuh explains them.

use std::hash::{BuildHasher, RandomState};

use super::compile::source::{ENTRY, cuda_header};
use super::driver::memory::DeviceMemory;
use super::operands::check_device;
use super::schedule::variant::{Form, RANKS, Schedule, Token, Variant};
use super::{DeviceArray, DeviceView, Gpu, driver};
use crate::monoid::value::Outline;
use crate::ops::Count;
use crate::{Result, Value};

const THREADS: usize = 256;

fn source<K: Value>(_: &[Token], _: Variant) -> Result<String> {
    let scalars = Outline::of::<K>().scalars;
    let words =
        scalars.iter().flat_map(|(_, bytes)| bytes.clone().step_by(8).map(|offset| (offset, 8 * bytes.len().min(8))));
    let parts = String::from_iter(words.map(|(offset, bits)| format!("visit({offset}, rt::u{bits}()); ")));
    Ok(format!(
        "{}{}
struct Parts {{
  template <class Visit> static RT_FN void each(Visit visit) {{ {parts}}}
}};

extern \"C\" __global__ void {ENTRY}(rt::u64 step, const Keys::Input* keys, rt::u64 len, rt::u32* table, rt::u64 slots, rt::u64 seed,
                                  rt::u32* ids, rt::u32* counts, Keys::Input* distinct) {{
  rt::number_keys<Parts>(step, keys, len, table, slots, seed, ids, counts, distinct);
}}
",
        cuda_header::<Count<K>>("Keys")?,
        include_str!("kernels/keys.cuh")
    ))
}

/// The keys are adjacent, and there are from 1 to `u32::MAX` of them.
impl Gpu {
    /// For each key, the position at which it first appears, and 1 if that is its own.
    pub(crate) fn first_appearances<K: Value>(
        &self,
        keys: &DeviceView<'_, K>,
    ) -> Result<(DeviceArray<u32>, DeviceArray<u32>)> {
        check_device(self.ordinal(), keys.context)?;
        let (_entered, len) = (self.context.enter()?, keys.shape()[0]);
        let slots = (len + len / 2).min(u32::MAX as usize);
        let table = DeviceMemory::new(&self.context, 4 * slots)?;
        // SAFETY: the table has this size, and the second step writes every element of both arrays.
        unsafe {
            let (firsts, marks) =
                (DeviceArray::uninit(&self.context, &[len])?, DeviceArray::uninit(&self.context, &[len])?);
            driver::cuMemsetD8Async(table.address, 0xff, table.bytes, self.context.stream())?;
            let rest =
                [table.address, slots as u64, RandomState::new().hash_one(len), firsts.address(), marks.address(), 0];
            self.step(0, keys, rest).and_then(|()| self.step(1, keys, rest)).map(|()| (firsts, marks))
        }
    }

    /// Turns first positions into numbers, given the running count of their marks, and returns the distinct keys.
    pub(crate) fn number_keys<K: Value>(
        &self,
        keys: &DeviceView<'_, K>,
        firsts: &mut DeviceArray<u32>,
        counts: &DeviceArray<u32>,
        distinct: usize,
    ) -> Result<DeviceArray<K>> {
        let _entered = self.context.enter()?;
        // SAFETY: each number is below the last count, and has one first position, whose thread writes its key.
        unsafe {
            let distinct = DeviceArray::uninit(&self.context, &[distinct])?;
            self.step(2, keys, [0, 0, 0, firsts.address(), counts.address(), distinct.address()]).map(|()| distinct)
        }
    }

    /// # Safety
    ///
    /// The context is current, and `rest` is the parameters from the table on, as this step needs them.
    unsafe fn step<K: Value>(&self, step: u64, keys: &DeviceView<'_, K>, rest: [u64; 6]) -> Result<()> {
        let variant = Variant { schedule: Schedule::Keys, is_aligned: false, rank: RANKS[0] };
        let (function, len) = (self.loader.function::<Count<K>>(&Form::new(), variant, source::<K>)?, keys.shape()[0]);
        let first = [step, keys.address, len as u64];
        let parameters = Vec::from_iter(first.iter().chain(&rest).map(std::ptr::from_ref));
        // SAFETY: the caller vouches for the addresses, which outlive the wait.
        unsafe {
            driver::launch(
                function.raw,
                (len.div_ceil(THREADS), THREADS, 0, 1),
                &parameters,
                self.context.stream(),
                false,
            )?
        };
        self.context.wait()
    }
}

#[cfg(all(test, feature = "nvrtc"))]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_compiles() {
        let source = source::<(u8, i128, bool)>(&[], Variant { schedule: Schedule::Keys, is_aligned: false, rank: 2 });
        assert_eq!(crate::cuda::Compiler::new(75).cubin(&source.unwrap()).err(), None);
    }
}
