//! Checks that a monoid obeys the laws that every schedule relies on. Call [`check`] in a test.

mod scalars;

use std::fmt::{self, Debug};

pub use proptest;
use proptest::collection::vec;
use proptest::prelude::{BoxedStrategy, Strategy};
use proptest::test_runner::{Config, RngAlgorithm, TestCaseError, TestError, TestRng, TestRunner};

use crate::monoid::reducer::joined;
use crate::monoid::stack::{Values, with_room_for};
use crate::{ReduceOp, TILE, Team, TileIndices};

/// One law.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Law {
    /// `identity().join(a)` is `a`.
    LeftIdentity,
    /// `a.join(identity())` is `a`.
    RightIdentity,
    /// `(a + b) + c` is `a + (b + c)`, where `+` is `join`.
    Associativity,
    /// `accumulate` is `join` with the state of that one element.
    Accumulate,
    /// `a.join(b)` is `b.join(a)`, where `COMMUTATIVE` says so.
    Commutativity,
    /// `fold_tile` is `accumulate` on each element.
    FoldTile,
    /// `join_parallel` is `join` on each participant's state.
    JoinParallel,
    /// An element that `ignores` rules out changes no result.
    Ignores,
    /// Storing the `SELECTED` elements with the greatest keys is `accumulate` on all of them.
    Selection,
}

impl fmt::Display for Law {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::LeftIdentity => "left identity",
            Self::RightIdentity => "right identity",
            Self::Associativity => "associativity",
            Self::Accumulate => "`accumulate` agrees with `join`",
            Self::Commutativity => "commutativity",
            Self::FoldTile => "`fold_tile` agrees with `accumulate`",
            Self::Ignores => "`ignores` rules out only what changes nothing",
            Self::Selection => "`store_selected` agrees with `accumulate`",
            Self::JoinParallel => "`join_parallel` agrees with `join`",
        })
    }
}

/// A law that a monoid breaks.
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{monoid}` breaks the law of {law}\n{counterexample}")]
pub struct Violation {
    /// The monoid's type.
    pub monoid: &'static str,
    /// The law.
    pub law: Law,
    /// The smallest input that was found, and the two results that differ.
    pub counterexample: String,
}

/// Checks every law with the default settings of [`Laws`].
///
/// # Panics
///
/// With the first [`Violation`].
#[track_caller]
pub fn check<M: ReduceOp<Input: Debug>>() {
    if let Err(violation) = Laws::<M>::new().check() {
        panic!("{violation}");
    }
}

/// Like [`check`], with elements that are drawn from `samples`.
///
/// # Panics
///
/// With the first [`Violation`], and when there are no samples.
#[track_caller]
pub fn check_on<M: ReduceOp<Input: Debug>>(samples: &[M::Input]) {
    if let Err(violation) = Laws::<M>::new().samples(samples).check() {
        panic!("{violation}");
    }
}

/// The settings of a check. Inputs are seeded, so a check gives one answer on every run.
#[derive(Debug)]
#[must_use]
pub struct Laws<M: ReduceOp<Input: Debug>> {
    inputs: BoxedStrategy<M::Input>,
    tolerance: Option<f64>,
    cases: u32,
}

impl<M: ReduceOp<Input: Debug>> Default for Laws<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M: ReduceOp<Input: Debug>> Laws<M> {
    /// 256 cases a law. Integers take any value. Floats lie within ±4, or are tiny, infinite or NaN.
    pub fn new() -> Self {
        Self { inputs: scalars::any_value(), tolerance: None, cases: 256 }
    }

    /// Draws elements from `inputs`, for a monoid that is meant for only some of its input type.
    pub fn inputs(self, inputs: impl Strategy<Value = M::Input> + 'static) -> Self {
        Self { inputs: inputs.boxed(), ..self }
    }

    /// Draws elements from `samples`, such as a part of real data.
    ///
    /// # Panics
    ///
    /// When there are none.
    pub fn samples(self, samples: &[M::Input]) -> Self {
        assert!(!samples.is_empty(), "the laws need at least one sample to draw from");
        self.inputs(proptest::sample::select(samples.to_vec()))
    }

    /// Floats may differ by this share of the largest of themselves, the inputs and one. The default
    /// is 1e-9 for `f64`, 1e-3 for `f32` and 0.1 for half floats. They may also differ by as much as a change
    /// in the inputs' last digits moves them. Where both results hold a NaN, or one a NaN and the other an
    /// infinity, floats that are not finite agree with any.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// The number of cases for each law.
    pub fn cases(self, cases: u32) -> Self {
        Self { cases, ..self }
    }

    /// Checks every law, by comparing the results of `finish`.
    ///
    /// # Errors
    ///
    /// With the first law that fails. A panic in the monoid fails the law that met it.
    pub fn check(&self) -> Result<(), Violation> {
        use Law::*;
        let always = [LeftIdentity, RightIdentity, Associativity, Accumulate, FoldTile];
        let in_any_order = [Commutativity, JoinParallel, Ignores].into_iter().filter(|_| M::COMMUTATIVE);
        let mut laws = always.into_iter().chain(in_any_order).chain((M::SELECTED > 0).then_some(Selection));
        with_room_for::<Values<M>, _>(|| laws.try_for_each(|law| self.check_law(law)))
    }

    fn check_law(&self, law: Law) -> Result<(), Violation> {
        let (count, lens) = match law {
            Law::LeftIdentity | Law::RightIdentity => (1, 0..=TILE),
            Law::Accumulate | Law::Commutativity => (2, 0..=TILE),
            Law::Associativity | Law::JoinParallel | Law::Ignores => (3, 0..=TILE),
            Law::Selection => (1, 0..=(4 * M::SELECTED).max(TILE)),
            Law::FoldTile => (1, TILE..=TILE),
        };
        // Short parts keep a rare NaN from hiding everything else.
        let short = *lens.start()..=*lens.start() + (lens.end() - lens.start()) / 4;
        let parts = vec(vec(self.inputs.clone(), short), count).prop_union(vec(vec(self.inputs.clone(), lens), count));
        let config =
            Config { cases: self.cases, failure_persistence: None, max_shrink_iters: 4096, ..Config::default() };
        let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
        let outcome = runner.run(&parts, |parts| {
            let scale = parts.iter().flatten().map(|&x| scalars::magnitude(x)).fold(1.0, f64::max);
            let compare = |(number, (a, b)): (usize, (M, M))| {
                let differs =
                    |nearby: &[_]| scalars::difference((a.finish(), b.finish()), nearby, self.tolerance, scale);
                differs(&[]).and_then(|_| differs(&nearby::<M>(law, &parts, number)))
            };
            let found = sides::<M>(law, &parts).into_iter().enumerate().find_map(compare);
            found.map_or(Ok(()), |found| Err(TestCaseError::fail(found)))
        });
        let counterexample = match outcome {
            Ok(()) => return Ok(()),
            Err(TestError::Fail(reason, parts)) => format!("  the elements of each state: {parts:?}\n  {reason}"),
            Err(TestError::Abort(reason)) => format!("  no inputs could be drawn: {reason}"),
        };
        Err(Violation { monoid: std::any::type_name::<M>(), law, counterexample })
    }
}

fn absorbed<M: ReduceOp>(mut state: M, elements: &[M::Input], index: impl Fn(usize) -> u64) -> M {
    elements.iter().enumerate().for_each(|(k, &x)| state.accumulate(x, index(k)));
    state
}

/// The first side's result in one pair of [`sides`], for inputs that differ from `parts` in their last digits.
fn nearby<M: ReduceOp>(law: Law, parts: &[Vec<M::Input>], pair: usize) -> Vec<M::Output> {
    let mut seed = 1u32;
    let mut random = || {
        seed = seed.wrapping_mul(747_796_405).wrapping_add(1);
        (seed >> 24) as u8
    };
    let result = |_| {
        let nudged = |part: &Vec<_>| part.iter().map(|&x| scalars::nudged(x, &mut random)).collect();
        sides::<M>(law, &Vec::from_iter(parts.iter().map(nudged))).get(pair).map(|(first, _)| first.finish())
    };
    // Other inputs make other pairs for `Ignores`, whose sides are equal without rounding.
    (0..if law == Law::Ignores { 0 } else { 4 }).filter_map(result).collect()
}

/// Pairs of states that the law makes equal.
fn sides<M: ReduceOp>(law: Law, parts: &[Vec<M::Input>]) -> Vec<(M, M)> {
    let first = |part: usize| parts[..part].iter().map(Vec::len).sum::<usize>() as u64;
    let onto = |state: M, part: usize| absorbed(state, &parts[part], |k| first(part) + k as u64);
    let state = |part| onto(M::identity(), part);
    match law {
        Law::LeftIdentity => vec![(joined(M::identity(), state(0)), state(0))],
        Law::RightIdentity => vec![(joined(state(0), M::identity()), state(0))],
        Law::Associativity => {
            vec![(joined(joined(state(0), state(1)), state(2)), joined(state(0), joined(state(1), state(2))))]
        }
        Law::Accumulate => vec![(onto(state(0), 1), joined(state(0), state(1)))],
        Law::Commutativity => vec![(joined(state(0), state(1)), joined(state(1), state(0)))],
        Law::FoldTile => {
            // Only the any-order schedules space a tile's indices out.
            let indices = if M::COMMUTATIVE { TileIndices::spaced(5, 3) } else { TileIndices::run(5) };
            let tile = M::fold_tile(std::array::from_fn(|k| parts[0][k]), indices);
            // A tile's state may be in a form that only `join` settles.
            vec![(joined(M::identity(), tile), absorbed(M::identity(), &parts[0], |k| indices.at(k)))]
        }
        Law::Ignores => {
            // Each part in turn judges the elements of the others, and its own again as ties.
            let all = parts.concat();
            let pairs = |part| {
                let (judge, others) = (state(part), joined(state((part + 1) % 3), state((part + 2) % 3)));
                let places = all.iter().flat_map(|&x| [(x, 0), (x, all.len() as u64)]);
                let ignored = places.filter(move |&(x, index)| judge.ignores(x, index));
                ignored.flat_map(move |(x, index)| {
                    let with = move |later| absorbed(judge, &[x], |_| index + later);
                    let pairs =
                        move |later| [(with(later), judge), (joined(with(later), others), joined(judge, others))];
                    [0, 1, 2, 100].into_iter().flat_map(pairs)
                })
            };
            (0..3).flat_map(pairs).collect()
        }
        Law::Selection => {
            let keyed = (0..).zip(&parts[0]).filter_map(|(index, &x)| Some((M::selection_key(x)?, index, x)));
            let (mut keyed, mut stored) = (Vec::from_iter(keyed), M::identity());
            keyed.sort_by_key(|&(key, ..)| std::cmp::Reverse(key));
            (0..M::SELECTED).zip(keyed).for_each(|(rank, (_, index, x))| stored.store_selected(rank, x, index));
            vec![(stored, state(0))]
        }
        Law::JoinParallel => {
            let states = [state(0), state(1), state(2)];
            let results = Team::run(states.len(), |team| {
                let mut own = states[team.rank()];
                own.join_parallel(team);
                own
            });
            results.into_iter().map(|result| (result, joined(joined(states[0], states[1]), states[2]))).collect()
        }
    }
}
