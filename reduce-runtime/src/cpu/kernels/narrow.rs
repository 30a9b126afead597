//! Any order, down fewer columns than there are lanes. Sixteen rows fill one strip for each column, so
//! a lane always meets the same column.

use super::calls::Inlined;
use super::{SQUARE, absorb_rows, inlined, tile};
use crate::cpu::Cpu;
use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::reader::Reader;
use crate::plan::UNIT;
use crate::{ReduceOp, TileIndices};

/// Takes each column's state from the identity through up to `MAX_RUN` squares of rows with no gaps between them.
#[inline(never)]
pub unsafe fn narrow<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    rows: usize,
    first: u64,
    states: &mut [M],
) {
    let columns = states.len();
    assert!(columns < LANES);
    let mut strips: Vec<_> = (0..columns).map(|_| Lanes::<M>::from_fn(|_| M::identity())).collect();
    let mut rows_below = [[0u8; LANES]; LANES];
    for (row, places) in (0..).zip(rows_below.as_flattened_mut().chunks_exact_mut(columns).take(LANES)) {
        places.fill(row);
    }
    cpu.run(
        reader,
        inlined!(move |reader: R| {
            // SAFETY: each read is of one of the rows.
            let read = inlined!(move |row: usize, place: usize| unsafe { reader.at(row * columns + place) });
            let index = inlined!(|top: usize, below: u8| first + top as u64 + u64::from(below));
            let mut tiles = Lanes::<M>::from_fn(inlined!(|_| M::identity()));
            for top in (0..rows / SQUARE).map(|square| square * SQUARE) {
                for strip in 0..columns {
                    reader.shifted(&UNIT, (top + SQUARE) * columns + strip * SQUARE).prefetch_ahead(SQUARE);
                    let below = rows_below[strip];
                    // LLVM vectorises into lanes that it knows to lie apart from the input.
                    tiles.fill(inlined!(|lane: usize| {
                        let elements = tile(inlined!(|k| read(top + k * LANES, strip * LANES + lane)));
                        M::fold_tile(elements, TileIndices::spaced(index(top, below[lane]), LANES as u64))
                    }));
                    strips[strip].update_uncounted(inlined!(|state: &mut M, lane| state.join(tiles.get(lane))));
                }
            }
            let element = inlined!(|strip: usize, band: usize, lane: usize| {
                let top = rows / SQUARE * SQUARE + band * LANES;
                (read(top, strip * LANES + lane), index(top, rows_below[strip % LANES][lane]))
            });
            absorb_rows::<M, Inlined>(&mut strips, rows % SQUARE / LANES, element);
            for column in 0..columns {
                for row in rows / LANES * LANES..rows {
                    states[column].accumulate(read(row, column), index(row, 0));
                }
            }
            for row in 0..LANES {
                for column in 0..columns {
                    let place = row * columns + column;
                    states[column].join(strips[place / LANES].get(place % LANES));
                }
            }
        }),
    );
}
