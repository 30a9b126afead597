//! When work is worth a second thread.

use std::ops::Range;

use crate::monoid::stack::with_room_for;

/// Waking other threads costs about as much as summing this many elements.
const WORTH_WAKING: usize = 1 << 18;

/// Once threads are awake, they share work down to this many elements.
const WORTH_SHARING: usize = 1 << 15;

/// Runs two halves of `work` elements, on two threads where that pays. Each holds values of the types in `Held`.
pub fn both<Held, A: Send, B: Send>(
    work: usize,
    mut a: impl FnMut() -> A + Send,
    mut b: impl FnMut() -> B + Send,
) -> (A, B) {
    if !is_worth_sharing(work) {
        return (a(), b());
    }
    // A thread runs other jobs on top of its own while it waits, so each job needs its own room.
    let (mut first, mut second) = (None, None);
    join(&mut || with_room_for::<Held, _>(|| first = Some(a())), &mut || {
        with_room_for::<Held, _>(|| second = Some(b()))
    });
    first.zip(second).expect("both halves have run")
}

/// Not generic, so that rayon's machinery is compiled once.
fn join(a: &mut (dyn FnMut() + Send), b: &mut (dyn FnMut() + Send)) {
    rayon::join(a, b);
}

/// Cuts `items` into ranges that start at multiples of `unit`, while their `work` is worth sharing, and runs each.
pub fn share<Held>(
    items: Range<usize>,
    unit: usize,
    work: &(dyn Fn(&Range<usize>) -> usize + Sync),
    run: &(dyn Fn(Range<usize>) + Sync),
) {
    let middle = items.start + items.len() / 2 / unit * unit;
    if middle == items.start || !is_worth_sharing(work(&items)) {
        return run(items);
    }
    let half = |half| share::<Held>(half, unit, work, run);
    both::<Held, _, _>(work(&items), || half(items.start..middle), || half(middle..items.end));
}

pub fn is_worth_sharing(work: usize) -> bool {
    (work > WORTH_WAKING || (work > WORTH_SHARING && rayon::current_thread_index().is_some()))
        && rayon::current_num_threads() > 1
}
