//! The loops that a user would write for a drawn cell, with std's maths and the instructions that ours have.

use std::cmp::Ordering;
use std::ops::Range;

use reduce_runtime::{Number, ReduceOp};

use crate::support::draw::Draw;
use crate::support::jobs::with_best_features;

/// A reduction by hand: the first state, a step with an element and its index, and the result of a state.
#[derive(Clone, Copy)]
pub struct Plain<S, Step, Finish>(pub S, pub Step, pub Finish);

pub trait ByHand<T, U>: Copy {
    type State: Copy;

    fn start(self) -> Self::State;
    fn step(self, state: &mut Self::State, x: T, index: usize);
    fn finish(self, state: Self::State) -> U;
}

impl<T, U, S: Copy, Step: Fn(&mut S, T, usize) + Copy, Finish: Fn(S) -> U + Copy> ByHand<T, U>
    for Plain<S, Step, Finish>
{
    type State = S;

    #[inline(always)]
    fn start(self) -> S {
        self.0
    }
    #[inline(always)]
    fn step(self, state: &mut S, x: T, index: usize) {
        self.1(state, x, index);
    }
    #[inline(always)]
    fn finish(self, state: S) -> U {
        self.2(state)
    }
}

macro_rules! fast {
    ($body:expr) => {
        with_best_features(
            #[inline(always)]
            || $body,
        )
    };
}

/// For a user's monoid, the loop is over its own methods.
pub fn own<M: ReduceOp>() -> impl ByHand<M::Input, M::Output> {
    Plain(
        M::identity(),
        #[inline(always)]
        |state: &mut M, x, index: usize| state.accumulate(x, index as u64),
        M::finish,
    )
}

/// Some axes of a view in row-major order, as evenly spaced runs. A user's loops know these when they compile.
pub struct Runs {
    starts: Vec<usize>,
    len: usize,
    stride: usize,
}

impl Runs {
    pub fn of(draw: &Draw, picks: impl Fn(usize) -> bool) -> Self {
        let mut runs = Self { starts: vec![0], len: 1, stride: 1 };
        for axis in (0..draw.shape.len()).filter(|&axis| picks(axis)) {
            let (len, stride) = (draw.shape[axis], draw.strides[axis]);
            runs = if runs.stride == len * stride {
                Self { len: runs.len * len, stride, ..runs }
            } else {
                Self { starts: runs.offsets().collect(), len, stride }
            };
        }
        runs
    }

    pub fn count(&self) -> usize {
        self.starts.len() * self.len
    }

    #[inline(always)]
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        self.starts.iter().flat_map(move |start| (0..self.len).map(move |at| start + at * self.stride))
    }

    /// Pairs each element with an item of what `items` gives for the positions of its run.
    #[inline(always)]
    fn zip<T: Copy, I: Iterator>(
        &self,
        data: &[T],
        mut items: impl FnMut(Range<usize>) -> I,
        mut visit: impl FnMut(T, I::Item),
    ) {
        for (number, &start) in self.starts.iter().enumerate() {
            let items = items(number * self.len..(number + 1) * self.len);
            if self.stride == 1 {
                for (&x, item) in data[start..][..self.len].iter().zip(items) {
                    visit(x, item);
                }
            } else {
                for (&x, item) in data[start..].iter().step_by(self.stride).zip(items) {
                    visit(x, item);
                }
            }
        }
    }

    /// Gives each element to the state at its position.
    #[inline(always)]
    fn update<T: Copy, S>(&self, data: &[T], states: &mut [S], visit: impl FnMut(T, &mut S)) {
        let mut runs = states.chunks_exact_mut(self.len);
        self.zip(data, |_| runs.next().expect("each element has a state").iter_mut(), visit);
    }
}

#[inline(always)]
fn fold<T: Copy, U, P: ByHand<T, U>>(plain: P, data: &[T], along: &Runs) -> P::State {
    let mut state = plain.start();
    along.zip(
        data,
        |indices| indices,
        #[inline(always)]
        |x, index| plain.step(&mut state, x, index),
    );
    state
}

#[inline(always)]
fn fold_columns<T: Copy, U, P: ByHand<T, U>>(plain: P, data: &[T], kept: &Runs, along: &Runs) -> Vec<P::State> {
    let mut states = vec![plain.start(); kept.count()];
    for (index, offset) in along.offsets().enumerate() {
        kept.update(
            &data[offset..],
            &mut states,
            #[inline(always)]
            |x, state| plain.step(state, x, index),
        );
    }
    states
}

pub fn whole<T: Copy, U>(plain: impl ByHand<T, U>, data: &[T], along: &Runs) -> U {
    fast!(plain.finish(fold(plain, data, along)))
}

/// One output after another.
pub fn by_rows<T: Copy, U>(plain: impl ByHand<T, U>, data: &[T], kept: &Runs, along: &Runs) -> Vec<U> {
    fast!({
        let mut outputs = Vec::with_capacity(kept.count());
        for offset in kept.offsets() {
            outputs.push(plain.finish(fold(plain, &data[offset..], along)));
        }
        outputs
    })
}

/// Every output together.
pub fn by_columns<T: Copy, U>(plain: impl ByHand<T, U>, data: &[T], kept: &Runs, along: &Runs) -> Vec<U> {
    fast!(Vec::from_iter(fold_columns(plain, data, kept, along).into_iter().map(|state| plain.finish(state))))
}

pub fn segments<T: Copy, U>(plain: impl ByHand<T, U>, data: &[T], offsets: &[i32]) -> Vec<U> {
    fast!({
        let mut outputs = Vec::with_capacity(offsets.len() - 1);
        for ends in offsets.windows(2) {
            let mut state = plain.start();
            for (index, &x) in data[ends[0] as usize..ends[1] as usize].iter().enumerate() {
                plain.step(&mut state, x, index);
            }
            outputs.push(plain.finish(state));
        }
        outputs
    })
}

pub fn groups<T: Copy, U>(plain: impl ByHand<T, U>, data: &[T], ids: &[u32], groups: usize) -> Vec<U> {
    fast!({
        let mut states = vec![plain.start(); groups];
        for (index, (&x, &id)) in data.iter().zip(ids).enumerate() {
            plain.step(&mut states[id as usize], x, index);
        }
        Vec::from_iter(states.into_iter().map(|state| plain.finish(state)))
    })
}

/// The axes before that of the lines, that one, and those after it.
pub struct Lines {
    pub outer: Runs,
    pub along: Runs,
    pub inner: Runs,
}

impl Lines {
    pub fn of(draw: &Draw) -> Self {
        let own = draw.axes[0];
        let runs = |order| Runs::of(draw, |axis| axis.cmp(&own) == order);
        Self { outer: runs(Ordering::Less), along: runs(Ordering::Equal), inner: runs(Ordering::Greater) }
    }

    /// Has `fill` write the results of each block of lines, given the elements from its first on.
    #[inline(always)]
    fn results<T, U: Number>(&self, data: &[T], mut fill: impl FnMut(&[T], &mut [U])) -> Vec<U> {
        let block = self.along.len * self.inner.count();
        let mut results = vec![U::ZERO; self.outer.count() * block];
        for (offset, results) in self.outer.offsets().zip(results.chunks_exact_mut(block)) {
            fill(&data[offset..], results);
        }
        results
    }

    /// Gives each element of a block to the state of its line, with the place of its result.
    #[inline(always)]
    fn each<T: Copy, S: Copy, U>(
        &self,
        (data, results): (&[T], &mut [U]),
        states: &mut [S],
        mut visit: impl FnMut(&mut S, T, usize) -> U,
    ) {
        if let [state] = states {
            let (mut state, mut results) = (*state, Some(results));
            let places = |_| results.take().expect("a line is one run").iter_mut().enumerate();
            return self.along.zip(
                data,
                places,
                #[inline(always)]
                |x, (index, result)| *result = visit(&mut state, x, index),
            );
        }
        for (index, results) in results.chunks_exact_mut(states.len()).enumerate() {
            let mut runs = states.chunks_exact_mut(self.inner.len).zip(results.chunks_exact_mut(self.inner.len));
            let pairs =
                |_| runs.next().map(|(states, results)| states.iter_mut().zip(results)).expect("each run has both");
            let data = &data[index * self.along.stride..];
            self.inner.zip(
                data,
                pairs,
                #[inline(always)]
                |x, (state, result)| *result = visit(state, x, index),
            );
        }
    }

    pub fn scan<T: Copy, U: Number>(&self, plain: impl ByHand<T, U>, data: &[T]) -> Vec<U> {
        let mut states = vec![plain.start(); self.inner.count()];
        fast!(self.results(
            data,
            #[inline(always)]
            |data, results| {
                states.fill(plain.start());
                self.each(
                    (data, results),
                    &mut states,
                    #[inline(always)]
                    |state, x, index| {
                        plain.step(state, x, index);
                        plain.finish(*state)
                    },
                );
            }
        ))
    }

    /// Reduces each line by `plain`, and maps its elements by that result.
    pub fn map<T: Copy, R: Copy, U: Number>(
        &self,
        plain: impl ByHand<T, R>,
        map: impl Fn(R, T) -> U,
        data: &[T],
    ) -> Vec<U> {
        fast!(self.results(
            data,
            #[inline(always)]
            |data, results| {
                let rows = match self.inner.count() {
                    1 => &mut [plain.finish(fold(plain, data, &self.along))][..],
                    _ => &mut Vec::from_iter(
                        fold_columns(plain, data, &self.inner, &self.along)
                            .into_iter()
                            .map(|state| plain.finish(state)),
                    ),
                };
                self.each(
                    (data, results),
                    rows,
                    #[inline(always)]
                    |row, x, _| map(*row, x),
                );
            }
        ))
    }

    /// A window is a suffix of one block of the width, joined with a prefix of the next.
    pub fn rolling<M: ReduceOp<Output: Number>>(&self, data: &[M::Input], width: usize) -> Vec<M::Output> {
        let (mut suffixes, &Runs { len, stride, .. }) = (vec![M::identity(); width + 1], &self.along);
        fast!(self.results(
            data,
            #[inline(always)]
            |data, results| {
                for (line, offset) in self.inner.offsets().enumerate() {
                    suffixes.fill(M::identity());
                    for start in (0..len).step_by(width) {
                        let (mut prefix, end) = (M::identity(), len.min(start + width));
                        for at in start..end {
                            prefix.accumulate(data[offset + at * stride], at as u64);
                            let mut window = suffixes[at - start + 1];
                            window.join(prefix);
                            results[at * self.inner.count() + line] = window.finish();
                        }
                        let mut later = M::identity();
                        for at in (start..end).rev() {
                            let mut one = M::identity();
                            one.accumulate(data[offset + at * stride], at as u64);
                            one.join(later);
                            (suffixes[at - start], later) = (one, one);
                        }
                    }
                }
            }
        ))
    }
}
