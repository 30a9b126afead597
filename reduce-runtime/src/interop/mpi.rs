//! Reductions across machines. Every `mpi` communicator is a [`Reducer`] whose participants are its ranks.
//!
//! Every call panics on an intercommunicator, before it sends anything.

use std::ffi::{c_int, c_void};
use std::ops::Range;

use ::mpi::collective::{CommunicatorCollectives, UnsafeUserOperation};
use ::mpi::datatype::{Equivalence, MutView, UserDatatype, View};
use ::mpi::ffi::MPI_Datatype;
use ::mpi::topology::Communicator;

use crate::monoid::reducer::joined;
use crate::monoid::tree::root;
use crate::monoid::value::Outline;
use crate::{ReduceOp, Reducer, TILE, Value};

impl<C: Communicator> Reducer for C {
    fn all_reduce<T: Value>(&mut self, value: T, combine: fn(T, T) -> T) -> T {
        root(gather(self, value), combine).unwrap_or(value)
    }

    /// A commutative monoid goes through `MPI_Allreduce`, where a panic in `join` aborts the process.
    fn generic<M: ReduceOp>(&mut self, state: M) -> M {
        refuse_intercommunicator(self);
        let outline = Outline::of::<M>();
        let own = outline.pack(state);
        if !M::COMMUTATIVE || own.is_empty() {
            return self.all_reduce(state, joined);
        }
        // One element for the whole state, so that MPI never cuts it. MPI is not told that the join
        // commutes, since ranks that swapped its operands could end with different bits.
        let (whole, mut total) =
            (UserDatatype::contiguous(own.len() as c_int, &u8::equivalent_datatype()), own.clone());
        // SAFETY: each buffer is one element of the datatype, and `join_packed` joins such elements.
        unsafe {
            let (send, join) = (
                View::with_count_and_datatype(&own[..], 1, &whole),
                UnsafeUserOperation::associative(join_packed::<M>),
            );
            self.all_reduce_into(&send, &mut MutView::with_count_and_datatype(&mut total[..], 1, &whole), &join);
        }
        outline.unpack(&total)
    }
}

/// Its collectives give each group the other's data, and never a rank's own.
fn refuse_intercommunicator(ranks: &impl Communicator) {
    assert!(!ranks.test_inter(), "an intercommunicator cannot reduce; use one of its groups, or `merge` the two");
}

unsafe extern "C" fn join_packed<M: ReduceOp>(
    earlier: *mut c_void,
    later: *mut c_void,
    count: *mut c_int,
    _: *mut MPI_Datatype,
) {
    let outline = Outline::of::<M>();
    let size = outline.scalars.iter().map(|(_, bytes)| bytes.len()).sum();
    // SAFETY: MPI passes two distinct buffers of `count` packed states.
    let (earlier, later) = unsafe {
        let len = size * *count as usize;
        (std::slice::from_raw_parts(earlier.cast::<u8>(), len), std::slice::from_raw_parts_mut(later.cast::<u8>(), len))
    };
    for (earlier, later) in earlier.chunks(size).zip(later.chunks_mut(size)) {
        later.copy_from_slice(&outline.pack(joined::<M>(outline.unpack(earlier), outline.unpack(later))));
    }
}

/// Every rank's value, in the order of the ranks.
fn gather<T: Value>(ranks: &impl Communicator, value: T) -> Vec<T> {
    refuse_intercommunicator(ranks);
    let outline = Outline::of::<T>();
    let mut own = outline.pack(value);
    own.resize(own.len().max(1), 0);
    let mut all = vec![0; own.len() * ranks.size() as usize];
    ranks.all_gather_into(&own[..], &mut all[..]);
    all.chunks(own.len()).map(|packed| outline.unpack(packed)).collect()
}

/// This rank's share of `len` elements, such that every share is a subtree of the fixed tree.
///
/// Shares are the least power of two, of at least 16 elements, that covers `len`. The last ones are
/// short or empty.
pub fn shard(ranks: &impl Communicator, len: u64) -> Range<u64> {
    refuse_intercommunicator(ranks);
    let (width, rank) = (len.div_ceil(ranks.size() as u64).next_power_of_two().max(TILE as u64), ranks.rank() as u64);
    len.min(rank * width)..len.min((rank + 1) * width)
}

/// Calls `fold` on this rank's [`shard`], unless it is empty, and gives every rank the join of all the states.
///
/// `fold` returns the state of that range, with `range.start` as its first index. An ordered or
/// [`Reproducible`](crate::ops::Reproducible) monoid then has the bits of one call, for any number of ranks.
pub fn fold_shards<M: ReduceOp>(ranks: &impl Communicator, len: u64, fold: impl FnOnce(Range<u64>) -> M) -> M {
    let state = Some(shard(ranks, len)).filter(|range| !range.is_empty()).map(fold);
    root(gather(ranks, state).into_iter().flatten(), joined).unwrap_or_else(M::identity)
}
