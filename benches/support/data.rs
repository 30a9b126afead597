//! Seeded input, which Python peers read from a file.

use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;

use bytemuck::Pod;
use rayon::prelude::*;
use reduce_runtime::Number;
use reduce_runtime::half::{bf16, f16};
use tempfile::NamedTempFile;

pub trait Element: Number + Pod {
    const NAME: &str;
    /// The greatest value that is drawn.
    const RANGE: f64;
}

macro_rules! elements {
    ($($ty:ident $range:literal),*) => {$(
        impl Element for $ty {
            const NAME: &str = stringify!($ty);
            const RANGE: f64 = $range;
        }
    )*};
}

elements!(u8 256.0, i32 1e6, i64 1e9, f16 4.0, bf16 4.0, f32 4.0, f64 4.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Random,
    Sorted,
    Constant,
    /// Two, a half or one, in an order that keeps their product within range.
    Balanced,
}

pub struct Data<T> {
    pub values: Vec<T>,
    file: OnceLock<NamedTempFile>,
}

impl<T: Element> Data<T> {
    pub fn name(pattern: Pattern) -> String {
        match pattern {
            Pattern::Random => T::NAME.to_owned(),
            _ => format!("{} {pattern:?}", T::NAME).to_lowercase(),
        }
    }

    pub fn new(len: usize, pattern: Pattern) -> Self {
        const CHUNK: usize = 1 << 16;
        let mut values = Vec::<T>::with_capacity(len);
        // NumPy asks for huge pages, which read faster, so every contender gets them.
        // SAFETY: the range lies in the pages of the allocation, and the advice changes no byte.
        unsafe {
            libc::madvise(
                values.as_mut_ptr().map_addr(|at| at & !4095).cast(),
                len * size_of::<T>(),
                libc::MADV_HUGEPAGE,
            )
        };
        values.resize(len, T::ZERO);
        values.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, values)| {
            let mut random = fastrand::Rng::with_seed(chunk as u64);
            for (position, value) in (chunk * CHUNK..).zip(values) {
                let share = match pattern {
                    Pattern::Random => random.f64() * 1.25 - 0.25,
                    Pattern::Sorted => position as f64 / len as f64,
                    Pattern::Constant => 0.5,
                    Pattern::Balanced => [2.0, 1.0, 0.5][position % 3] / T::RANGE,
                };
                *value = reduce_runtime::Scalar::cast(share * T::RANGE);
            }
        });
        Self { values, file: OnceLock::new() }
    }

    pub fn path(&self) -> &Path {
        let write = || {
            let mut file = NamedTempFile::new().expect("a temporary file can be made");
            file.write_all(bytemuck::cast_slice(&self.values)).expect("the temporary folder has room");
            file
        };
        self.file.get_or_init(write).path()
    }
}

/// Ids that leave no group empty. The rest are uniform, or follow Zipf's law.
pub fn ids(len: usize, groups: usize, is_zipf: bool) -> Vec<u32> {
    let mut ids = vec![0; len];
    ids.par_chunks_mut(1 << 16).enumerate().for_each(|(chunk, ids)| {
        let mut random = fastrand::Rng::with_seed(!(chunk as u64));
        for (position, id) in (chunk << 16..).zip(ids) {
            let drawn =
                if is_zipf { (groups as f64 + 1.0).powf(random.f64()) as usize - 1 } else { random.usize(..groups) };
            *id = if position < groups { position } else { drawn.min(groups - 1) } as u32;
        }
    });
    ids
}

/// The values, of which a tenth are null.
#[cfg(feature = "arrow")]
pub fn with_nulls(values: &[f32]) -> arrow_array::Float32Array {
    let mut random = fastrand::Rng::with_seed(2);
    arrow_array::Float32Array::new(values.to_vec().into(), Some(values.iter().map(|_| random.u8(..10) > 0).collect()))
}
