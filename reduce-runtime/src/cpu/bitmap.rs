//! Flags that are packed eight to a byte, least significant first.

use super::gather::for_each_run;
use super::lanes::LANES;
use super::reader::{Elements, Reader, Starts, TileShape};
use super::transpose::Square;
use crate::plan::Dim;

/// The flags of `bytes`, from bit number `first` on.
#[derive(Clone, Copy, Debug)]
pub struct Bitmap<'a> {
    pub bytes: &'a [u8],
    pub first: usize,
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
    type Square = Square<bool>;

    #[inline(always)]
    fn shifted(self, step: &[isize], count: usize) -> Self {
        Self { first: self.first.wrapping_add_signed(step[0].wrapping_mul(count as isize)), ..self }
    }

    fn as_copied(self) -> Option<Elements<bool>> {
        None
    }

    #[inline(always)]
    unsafe fn read(self) -> bool {
        self.bytes[self.first / 8] >> (self.first % 8) & 1 == 1
    }

    unsafe fn adjacent(
        self,
        dims: &[Dim],
        input: usize,
        start: usize,
        len: usize,
        room: &mut Self::Block,
    ) -> Elements<bool> {
        room.clear();
        if matches!(dims, [only] if only.strides[input] == 1) {
            let first = self.first + start;
            room.extend(self.bytes[first / 8..(first + len).div_ceil(8)].iter().map(|&byte| FLAGS[usize::from(byte)]));
            return Elements(room.as_flattened().as_ptr().wrapping_add(first % 8));
        }
        room.resize(len.div_ceil(8), [false; 8]);
        let mut flags = room.as_flattened_mut().iter_mut();
        for_each_run(dims, input, start, len, |offset, stride, count| {
            for (position, flag) in flags.by_ref().take(count).enumerate() {
                // SAFETY: `read` checks its index.
                *flag = unsafe { self.shifted(&[offset], 1).shifted(&[stride], position).read() };
            }
        });
        Elements(room.as_flattened().as_ptr())
    }

    unsafe fn in_rows<S: Starts>(
        self,
        tile: TileShape<'_, S>,
        room: *mut Square<bool>,
        pitch: &mut [isize],
    ) -> Elements<bool> {
        let flags = room.cast::<bool>();
        for place in 0..tile.count * LANES {
            let flag =
                self.shifted(tile.element_step, place / LANES).shifted(tile.lane_step, tile.starts.of(place % LANES));
            // SAFETY: the caller vouches for the room, which holds a tile for each lane.
            unsafe { flags.add(place).write(flag.read()) };
        }
        pitch[0] = LANES as isize;
        Elements(flags)
    }
}
