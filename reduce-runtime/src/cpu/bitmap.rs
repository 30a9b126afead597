//! Flags that are packed eight to a byte, least significant first.

use super::Source;
use super::reader::{Elements, Reader, TileShape};
use crate::shape::{Dim, Extent, Extents};

/// `len` flags of `bytes`, from bit number `first` on.
#[derive(Clone, Copy, Debug)]
pub struct Bitmap<'a> {
    pub bytes: &'a [u8],
    pub first: usize,
    pub len: usize,
}

// SAFETY: the reader indexes its slice with checks.
unsafe impl Source<bool> for Bitmap<'_> {
    type Reader = Self;

    fn open(&self, extents: &mut Extents) -> Self {
        extents.push(Extent::array(&[self.len], &[1]));
        *self
    }
}

/// The eight flags of each byte.
static FLAGS: [[bool; 8]; 256] = {
    let (mut flags, mut bit) = ([[false; 8]; 256], 0);
    while bit < 8 * 256 {
        flags[bit / 8][bit % 8] = (bit / 8) >> (bit % 8) & 1 == 1;
        bit += 1;
    }
    flags
};

impl Reader for Bitmap<'_> {
    type Item = bool;
    type Copied = Elements<bool>;
    type Block = Vec<[bool; 8]>;
    type Square = ();

    #[inline(always)]
    fn shifted(self, step: &[isize], count: usize) -> Self {
        Self { first: self.first.wrapping_add_signed(step[0].wrapping_mul(count as isize)), ..self }
    }

    #[inline(always)]
    unsafe fn read(self) -> bool {
        self.bytes[self.first / 8] >> (self.first % 8) & 1 == 1
    }

    /// A bitmap has one axis, so its flags are adjacent already.
    unsafe fn adjacent(self, _: &[Dim], _: usize, start: usize, len: usize, room: &mut Self::Block) -> Elements<bool> {
        let first = self.first + start;
        room.clear();
        room.extend(self.bytes[first / 8..(first + len).div_ceil(8)].iter().map(|&byte| FLAGS[usize::from(byte)]));
        Elements(room.as_flattened().as_ptr().wrapping_add(first % 8))
    }

    unsafe fn in_rows(self, _: TileShape<'_>, _: *mut (), _: &mut [isize]) -> Elements<bool> {
        unreachable!("a bitmap is only reduced whole, through `adjacent`")
    }
}
