//! Room for results that threads share, and that may be the input itself.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// Like `&mut [MaybeUninit<T>]`, with no claim to be the only path to the memory.
#[derive(Debug)]
pub struct Places<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: writing through it is unsafe, and each writer vouches that its places are its own.
unsafe impl<T: Send> Send for Places<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send> Sync for Places<'_, T> {}

impl<'a, T> Places<'a, T> {
    pub fn new(room: &'a mut [MaybeUninit<T>]) -> Self {
        Self { start: room.as_mut_ptr().cast(), len: room.len(), borrow: PhantomData }
    }

    /// Only whole values may be written to these.
    pub fn over(values: &'a mut [T]) -> Self {
        Self { start: values.as_mut_ptr(), len: values.len(), borrow: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// So many of the places, from `first` on.
    pub fn part(&self, first: usize, len: usize) -> Self {
        assert!(first + len <= self.len);
        Self { start: self.at(first), len, borrow: PhantomData }
    }

    pub fn at(&self, place: usize) -> *mut T {
        self.start.wrapping_add(place)
    }

    /// # Safety
    ///
    /// Nothing else reads the memory while the slice is in use.
    pub unsafe fn into_slice(self) -> &'a mut [MaybeUninit<T>] {
        // SAFETY: it was made from such a slice, and the caller vouches for the rest.
        unsafe { std::slice::from_raw_parts_mut(self.start.cast(), self.len) }
    }

    /// # Safety
    ///
    /// `U` is `T`, or a struct whose only field is `T`.
    pub unsafe fn cast<U>(&self) -> Places<'a, U> {
        assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() == align_of::<U>());
        Places { start: self.start.cast(), len: self.len, borrow: PhantomData }
    }
}
