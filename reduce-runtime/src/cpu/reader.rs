//! Reads elements of any layout, and brings them into the layout that lanes load fastest.

use std::mem::MaybeUninit;

use super::Cpu;
use super::gather::gather;
use super::lanes::LANES;
use super::transpose::{Origins, Square, transpose};
use crate::Value;
use crate::plan::for_input_tuples;
use crate::plan::{Dim, UNIT};

/// A position in each input. Methods that take strides use the first [`Self::INPUTS`] of them.
///
/// The unsafe methods require that every element they are asked for exists.
#[allow(clippy::missing_safety_doc)]
pub trait Reader: Copy + Send + Sync {
    /// One element of all inputs.
    type Item: Value;
    /// A reader of copies.
    type Copied: Reader<Item = Self::Item>;
    /// Room for a copy of a block.
    type Block: Default;
    /// Room for a copy of a tile for each lane.
    type Square;

    /// The number of inputs.
    const INPUTS: usize = 1;

    /// Moves by `count` steps.
    fn shifted(self, step: &[isize], count: usize) -> Self;

    /// The same reader, if it has the type of a copy's. Then one kernel serves both.
    fn as_copied(self) -> Option<Self::Copied>;

    /// The element here.
    unsafe fn read(self) -> Self::Item;

    /// Makes the `len` elements from row-major position `start` adjacent. `input` is this one's number, and every element
    /// of the dimensions must exist.
    unsafe fn adjacent(
        self,
        dims: &[Dim],
        input: usize,
        start: usize,
        len: usize,
        room: &mut Self::Block,
    ) -> Self::Copied;

    /// Makes the lanes adjacent, for `count` elements of each, and writes the new step between elements.
    unsafe fn in_rows<S: Starts>(
        self,
        tile: TileShape<'_, S>,
        room: *mut Self::Square,
        pitch: &mut [isize],
    ) -> Self::Copied;

    /// Asks the cache for `count` adjacent elements from here, which need not exist.
    #[inline(always)]
    fn prefetch(self, _count: usize) {}

    /// The same for those far enough ahead that memory works while the lanes do.
    #[inline(always)]
    fn prefetch_ahead(self, count: usize) {
        self.shifted(&UNIT, 8192 / size_of::<Self::Item>().max(1)).prefetch(count);
    }

    /// The element `position` places on, where elements are adjacent.
    #[inline(always)]
    unsafe fn at(self, position: usize) -> Self::Item {
        // SAFETY: the caller vouches for the element.
        unsafe { self.shifted(&UNIT, position).read() }
    }
}

/// Where the elements of all lanes lie.
#[derive(Clone, Copy, Debug)]
pub struct TileShape<'a, S> {
    pub(crate) cpu: Cpu,
    pub(crate) starts: S,
    pub(crate) lane_step: &'a [isize],
    pub(crate) element_step: &'a [isize],
    pub(crate) count: usize,
}

/// For each lane, the number of steps to its first element.
pub trait Starts: Copy {
    const ARE_EVEN: bool = false;

    fn of(self, lane: usize) -> usize;
}

/// Each lane starts one step after the last.
#[derive(Clone, Copy, Debug)]
pub struct Even;

impl Starts for Even {
    const ARE_EVEN: bool = true;

    #[inline(always)]
    fn of(self, lane: usize) -> usize {
        lane
    }
}

impl Starts for &[usize; LANES] {
    #[inline(always)]
    fn of(self, lane: usize) -> usize {
        self[lane]
    }
}

/// Elements in memory.
#[derive(Clone, Copy, Debug)]
pub struct Elements<T>(pub(crate) *const T);

// SAFETY: it stands for a shared borrow of values, which are `Sync`.
unsafe impl<T: Value> Send for Elements<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Value> Sync for Elements<T> {}

impl<T: Value> Reader for Elements<T> {
    type Item = T;
    type Copied = Self;
    type Block = Vec<T>;
    type Square = Square<T>;

    #[inline(always)]
    fn shifted(self, step: &[isize], count: usize) -> Self {
        Self(self.0.wrapping_offset(step[0].wrapping_mul(count as isize)))
    }

    #[inline(always)]
    fn as_copied(self) -> Option<Self> {
        Some(self)
    }

    #[inline(always)]
    unsafe fn read(self) -> T {
        // SAFETY: the caller vouches for the element.
        unsafe { *self.0 }
    }

    #[inline(always)]
    #[cfg(debug_assertions)]
    unsafe fn at(self, position: usize) -> T {
        // SAFETY: the caller vouches for the element. Unoptimised, `shifted` costs more than most monoids.
        unsafe { *self.0.add(position) }
    }

    #[inline]
    unsafe fn adjacent(self, dims: &[Dim], input: usize, start: usize, len: usize, room: &mut Vec<T>) -> Self {
        if let [only] = dims
            && only.strides[input] == 1
        {
            return self.shifted(&UNIT, start);
        }
        // SAFETY: the caller vouches for the elements, which are some of those of the dimensions.
        Self(unsafe { gather(self.0, dims, input, start, len, room) })
    }

    #[inline(always)]
    unsafe fn in_rows<S: Starts>(self, tile: TileShape<'_, S>, room: *mut Square<T>, pitch: &mut [isize]) -> Self {
        if S::ARE_EVEN && tile.lane_step[0] == 1 {
            pitch[0] = tile.element_step[0];
            return self;
        }
        let runs = Origins { first: self.0, starts: tile.starts, lane_step: tile.lane_step[0] };
        // SAFETY: the caller vouches for the elements and for the room.
        unsafe { transpose(tile.cpu, runs, tile.element_step[0], tile.count, room.cast(), LANES as isize) };
        pitch[0] = LANES as isize;
        Self(room.cast())
    }

    #[inline(always)]
    fn prefetch(self, count: usize) {
        for line in 0..(count * size_of::<T>()).div_ceil(64).min(32) {
            prefetch(self.0.wrapping_byte_add(line * 64));
        }
    }
}

/// Asks the cache for one line, which need not exist.
#[inline(always)]
pub fn prefetch<T>(_place: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch of any address is harmless.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_place.cast());
    }
}

/// One value at every position. It stays where it is, since it can be far larger than a reader should be.
#[derive(Clone, Copy, Debug)]
pub struct Repeated<T>(pub(crate) Elements<T>);

impl<T: Value> Reader for Repeated<T> {
    type Item = T;
    type Copied = Self;
    type Block = ();
    type Square = MaybeUninit<()>;

    #[inline(always)]
    fn shifted(self, _: &[isize], _: usize) -> Self {
        self
    }

    #[inline(always)]
    fn as_copied(self) -> Option<Self> {
        Some(self)
    }

    #[inline(always)]
    unsafe fn read(self) -> T {
        // SAFETY: the value lives as long as its source.
        unsafe { self.0.read() }
    }

    #[inline(always)]
    unsafe fn adjacent(self, _: &[Dim], _: usize, _: usize, _: usize, (): &mut ()) -> Self {
        self
    }

    #[inline(always)]
    unsafe fn in_rows<S: Starts>(self, _: TileShape<'_, S>, _: *mut Self::Square, _: &mut [isize]) -> Self {
        self
    }
}

/// Returns `*next`, and moves it past the inputs of `R`.
#[inline(always)]
fn take<R: Reader>(next: &mut usize) -> usize {
    std::mem::replace(next, *next + R::INPUTS)
}

macro_rules! tuples {
    ($(($($reader:ident $item:ident $position:tt),*))*) => {$(
        impl<$($reader: Reader),*> Reader for ($($reader,)*) {
            type Item = ($($reader::Item,)*);
            type Copied = ($($reader::Copied,)*);
            type Block = ($($reader::Block,)*);
            type Square = ($($reader::Square,)*);

            const INPUTS: usize = 0 $(+ $reader::INPUTS)*;

            #[inline(always)]
            fn shifted(self, step: &[isize], count: usize) -> Self {
                let mut next = 0;
                ($(self.$position.shifted(&step[take::<$reader>(&mut next)..], count),)*)
            }

            #[inline(always)]
            fn as_copied(self) -> Option<Self::Copied> {
                Some(($(self.$position.as_copied()?,)*))
            }

            #[inline(always)]
            unsafe fn read(self) -> Self::Item {
                // SAFETY: the caller vouches for every input.
                unsafe { ($(self.$position.read(),)*) }
            }

            #[inline]
            unsafe fn adjacent(self, dims: &[Dim], mut next: usize, start: usize, len: usize, room: &mut Self::Block) -> Self::Copied {
                // SAFETY: the caller vouches for every input.
                unsafe { ($(self.$position.adjacent(dims, take::<$reader>(&mut next), start, len, &mut room.$position),)*) }
            }

            #[inline(always)]
            unsafe fn in_rows<S: Starts>(self, tile: TileShape<'_, S>, room: *mut Self::Square, pitch: &mut [isize]) -> Self::Copied {
                let mut next = 0;
                ($({
                    let own = take::<$reader>(&mut next);
                    let tile = TileShape { lane_step: &tile.lane_step[own..], element_step: &tile.element_step[own..], ..tile };
                    // SAFETY: the caller vouches for every input, and each has its own part of the room.
                    unsafe { self.$position.in_rows(tile, &raw mut (*room).$position, &mut pitch[own..]) }
                },)*)
            }

            #[inline(always)]
            fn prefetch(self, count: usize) {
                $(self.$position.prefetch(count);)*
            }
        }
    )*};
}

for_input_tuples!(tuples);
