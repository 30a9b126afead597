//! When work is worth a second thread.

/// Waking other threads costs about as much as summing this many elements.
const WORTH_WAKING: usize = 1 << 18;

/// Once threads are awake, they share work down to this many elements.
const WORTH_SHARING: usize = 1 << 15;

/// Runs two halves of `work` elements, on two threads where that pays.
pub fn both<A: Send, B: Send>(work: usize, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    let is_worth_it = work > WORTH_WAKING || (work > WORTH_SHARING && rayon::current_thread_index().is_some());
    if is_worth_it && rayon::current_num_threads() > 1 { rayon::join(a, b) } else { (a(), b()) }
}
