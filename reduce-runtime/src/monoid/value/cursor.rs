//! Moves a value scalar by scalar, to C's layout or to one lane of an array per field.
//!
//! The scalar at offset `o` of lane `l` lies at `o * lanes + l * size`. With one lane, that is C's layout.

use std::marker::PhantomData;

use super::Value;

#[derive(Clone, Copy, Debug)]
struct Position {
    offset: usize,
    lanes: usize,
    lane: usize,
    /// Where the latest struct began.
    opened: usize,
    /// Whether a 64-bit integer is held as two halves. LLVM sizes its vectors by the widest access, so one count would
    /// halve the width of all the `f32` work beside it.
    splits_words: bool,
}

impl Position {
    const IN_C: Self = Self { offset: 0, lanes: 1, lane: 0, opened: 0, splits_words: false };

    #[inline(always)]
    fn in_lane<T: Value>(lanes: usize, lane: usize) -> Self {
        Self { lanes, lane, splits_words: T::LAYOUT.scalar_sizes.trailing_zeros() < 3, ..Self::IN_C }
    }

    #[inline(always)]
    fn next<T>(&mut self) -> usize {
        let offset = aligned(self.offset, size_of::<T>());
        self.offset = offset + size_of::<T>();
        offset * self.lanes + self.lane * size_of::<T>()
    }

    #[inline(always)]
    fn align<T: Value>(&mut self) {
        self.offset = aligned(self.offset, T::LAYOUT.align);
        self.opened = self.offset;
    }

    /// An empty struct takes a byte in C.
    #[inline(always)]
    fn close<T: Value>(&mut self) {
        self.offset = aligned(self.offset + usize::from(self.offset == self.opened), T::LAYOUT.align);
    }
}

#[inline(always)]
fn aligned(offset: usize, align: usize) -> usize {
    (offset + align - 1) & !(align - 1)
}

/// Where a value is being written.
#[derive(Debug)]
pub struct Store<'a> {
    base: *mut u8,
    position: Position,
    memory: PhantomData<&'a mut [u8]>,
}

impl Store<'_> {
    /// # Safety
    ///
    /// `base` is writable for the size of the one value that is stored.
    #[inline(always)]
    pub(crate) unsafe fn new(base: *mut u8) -> Self {
        Self { base, position: Position::IN_C, memory: PhantomData }
    }

    /// # Safety
    ///
    /// One `T` is stored, `base` is writable for `lanes` times its size, and `lane < lanes`.
    #[inline(always)]
    pub(crate) unsafe fn in_lane<T: Value>(base: *mut u8, lanes: usize, lane: usize) -> Self {
        Self { base, position: Position::in_lane::<T>(lanes, lane), memory: PhantomData }
    }

    /// Starts a struct.
    #[inline(always)]
    pub fn align<T: Value>(&mut self) {
        self.position.align::<T>();
    }

    /// Ends a struct.
    #[inline(always)]
    pub fn close<T: Value>(&mut self) {
        self.position.close::<T>();
    }

    #[inline(always)]
    pub(super) fn scalar<T: Copy>(&mut self, value: T) {
        // SAFETY: `new` requires room for the whole value, and `Value` keeps each scalar inside it.
        unsafe { self.base.add(self.position.next::<T>()).cast::<T>().write_unaligned(value) }
    }

    #[inline(always)]
    pub(super) fn word(&mut self, value: u64) {
        if !self.position.splits_words {
            return self.scalar(value);
        }
        self.position.align::<u64>();
        self.scalar(value as u32);
        self.scalar((value >> 32) as u32);
    }
}

/// Where a value is being read from.
#[derive(Debug)]
pub struct Load<'a> {
    base: *const u8,
    position: Position,
    memory: PhantomData<&'a [u8]>,
}

impl Load<'_> {
    /// # Safety
    ///
    /// `base` holds a value of the one type that is loaded.
    #[inline(always)]
    pub(crate) unsafe fn new(base: *const u8) -> Self {
        Self { base, position: Position::IN_C, memory: PhantomData }
    }

    /// # Safety
    ///
    /// One `T` is loaded, from where [`Store::in_lane`] has put one.
    #[inline(always)]
    pub(crate) unsafe fn in_lane<T: Value>(base: *const u8, lanes: usize, lane: usize) -> Self {
        Self { base, position: Position::in_lane::<T>(lanes, lane), memory: PhantomData }
    }

    /// With no lanes, nothing is read.
    #[inline(always)]
    pub(super) fn zeros() -> Self {
        Self { base: std::ptr::null(), position: Position { lanes: 0, ..Position::IN_C }, memory: PhantomData }
    }

    /// Starts a struct.
    #[inline(always)]
    pub fn align<T: Value>(&mut self) {
        self.position.align::<T>();
    }

    /// Ends a struct.
    #[inline(always)]
    pub fn close<T: Value>(&mut self) {
        self.position.close::<T>();
    }

    /// `T` is a number, for which all bits are valid.
    #[inline(always)]
    pub(super) fn scalar<T: Copy + Default>(&mut self) -> T {
        if self.position.lanes == 0 {
            return T::default();
        }
        // SAFETY: `new` requires a whole stored value, and `Value` keeps each scalar inside it.
        unsafe { self.base.add(self.position.next::<T>()).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub(super) fn word(&mut self) -> u64 {
        if !self.position.splits_words {
            return self.scalar();
        }
        self.position.align::<u64>();
        u64::from(self.scalar::<u32>()) | u64::from(self.scalar::<u32>()) << 32
    }
}
