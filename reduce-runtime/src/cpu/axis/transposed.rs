//! Reads a view whose axes are out of order as memory holds it, and then puts the outputs in their own order.

use std::mem::MaybeUninit;

use super::Job;
use crate::ReduceOp;
use crate::cpu::gather::{for_each_run, gather};
use crate::cpu::lanes::LANES;
use crate::cpu::places::Places;
use crate::cpu::reader::Reader;
use crate::cpu::threads::both;
use crate::cpu::{Cpu, row};
use crate::monoid::stack::Values;
use crate::plan::{Dim, Dims, Geometry, MAX_INPUTS, reordered};

/// The outputs that a thread reorders at once.
const BOX_BYTES: usize = 256 << 10;

#[inline(never)]
pub(super) fn reduce<M: ReduceOp, R: Reader<Item = M::Input>>(
    cpu: Cpu,
    reader: R,
    geometry: &Geometry,
    outputs: &mut [MaybeUninit<M::Output>],
) {
    let mut own = geometry.clone();
    if const { M::COMMUTATIVE }
        && let Some(reduced) = row::in_memory_order::<M>(geometry)
    {
        own.reduced = reduced;
    }
    // Outputs that are each a long run of memory can come in any order.
    let are_runs = own.inner_reduced().len >= 4 * LANES && own.spacing(own.inner_reduced()) == 1;
    match geometry.memory_order(&geometry.kept).filter(|_| !are_runs) {
        Some(order) => {
            let places = packed(&own.kept, 0..order.len());
            Boxes::<M> { cpu, order: &order, places: &places, outputs: Places::new(outputs) }.share(reader, own, 0);
        }
        None => Job::run::<M>(cpu, reader, &own, outputs),
    }
}

/// The same lengths, with the strides of one array that holds the dimensions in this order.
fn packed(dims: &[Dim], order: impl DoubleEndedIterator<Item = usize>) -> Dims {
    let (mut packed, mut stride) = (Dims::from_slice(dims), 1);
    for at in order.rev() {
        (packed[at].strides, stride) = ([stride; MAX_INPUTS], stride * dims[at].len as isize);
    }
    packed
}

struct Boxes<'a, M: ReduceOp> {
    cpu: Cpu,
    /// The numbers of the kept dimensions, as memory holds them.
    order: &'a [usize],
    /// Their strides among the outputs.
    places: &'a [Dim],
    outputs: Places<'a, M::Output>,
}

impl<M: ReduceOp> Boxes<'_, M> {
    /// Writes a box of the outputs, whose first has the place `corner`.
    fn share<R: Reader<Item = M::Input>>(&self, reader: R, mut part: Geometry, corner: usize) {
        if part.outputs > LANES && part.outputs * size_of::<M::Output>() > BOX_BYTES {
            let longest = (0..part.kept.len()).max_by_key(|&at| part.kept[at].len).unwrap_or(0);
            let Dim { len, strides } = part.kept[longest];
            let half = |start: usize, count: usize| {
                let mut half = part.clone();
                (half.kept[longest].len, half.outputs) = (count, part.outputs / len * count);
                self.share(
                    reader.shifted(&strides, start),
                    half,
                    corner + start * self.places[longest].strides[0] as usize,
                );
            };
            both::<Values<M>, _, _>(
                part.outputs.saturating_mul(part.len),
                || half(0, len / 2),
                || half(len / 2, len - len / 2),
            );
            return;
        }
        let (count, made) = (part.outputs, packed(&part.kept, self.order.iter().copied()));
        let places = Dims::from_iter(made.iter().zip(self.places).map(|(own, all)| Dim { len: own.len, ..*all }));
        part.kept = reordered(&part.kept, self.order);
        let (mut results, mut room) = (Vec::with_capacity(count), Vec::new());
        Job::run::<M>(self.cpu, reader, &part, &mut results.spare_capacity_mut()[..count]);
        // SAFETY: the job has written each result where `made` says. Runs of places are adjacent, and only this box has them.
        unsafe {
            let mut from = gather(results.as_ptr(), &made, 0, 0, count, &mut room);
            for_each_run(&places, 0, 0, count, |offset, _, run| {
                self.outputs.at(corner + offset as usize).copy_from_nonoverlapping(from, run);
                from = from.add(run);
            });
        }
    }
}
