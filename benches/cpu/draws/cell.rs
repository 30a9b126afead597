//! How a drawn cell is timed and checked.

use std::hint::black_box;

use reduce_runtime::ndarray::{ArrayD, ArrayViewD, Axis, IxDyn, ShapeBuilder};
use reduce_runtime::{MapOp, Number, ReduceOp};
use serde_json::json;

use crate::loops::{self, ByHand, Lines, Runs};
use crate::peers;
use crate::support::data::{Data, Element, ids};
use crate::support::draw::{Call, Draw};
use crate::support::jobs::{Job, answer, rayon_fold};
use crate::support::lines::Fingerprint;
use crate::support::python::Python;
use crate::support::report::{Answer, Cell, Report, Timing};
use crate::support::{offsets_within, timed};

/// Calls on a short input rotate through so many elements, since a CPU would learn the branches of one by heart.
const TURN_LEN: usize = 1 << 16;

const BATCH_SECONDS: f64 = 0.002;

/// No cache holds so many bytes.
const UNCACHED_BYTES: usize = 64 << 20;

pub struct Bench {
    pub report: Report,
    pub python: Option<Python>,
    /// Bytes a second.
    pub bandwidth: f64,
    /// The cells so far, with those that a filter has left out.
    pub drawn: usize,
}

/// One input of a cell.
pub struct Turn<'a, T> {
    /// The elements from the first on.
    data: &'a [T],
    view: ArrayViewD<'a, T>,
    /// The view, if a user would pass it as a slice.
    slice: Option<&'a [T]>,
}

struct Turns<'a, T>(Vec<Turn<'a, T>>);

impl<T> Turns<'_, T> {
    fn time<U, A: Into<Answer>>(
        &self,
        name: &str,
        call: impl Fn(&Turn<'_, T>) -> U,
        digest: impl Fn(U) -> A,
    ) -> Timing {
        let mut turns = self.0.iter().cycle();
        let next = |_| drop(black_box(call(black_box(turns.next().expect("a cycle has no end")))));
        Timing::new(name, timed(BATCH_SECONDS, next, || ()), digest(call(&self.0[0])))
    }
}

/// Makes a call on a turn's slice, or else on its view.
macro_rules! on {
    (|$input:ident| $call:expr) => {
        |turn: &Turn<'_, _>| match (turn.slice, &turn.view) {
            (Some($input), _) => $call,
            (None, $input) => $call,
        }
    };
}

fn fingerprint<U: Number>(results: &[U]) -> Answer {
    reduce_runtime::reduce::<Fingerprint<U>>(results).answer()
}

fn of_array<U: Number>(results: ArrayD<U>) -> Answer {
    fingerprint(results.as_slice().expect("results are row-major"))
}

impl Bench {
    /// `measure` gives our timing, those of the peers in Rust, and the right answer. Python knows the job as `job`.
    fn cell<T: Element>(
        &mut self,
        (name, job): (&str, &str),
        draw: &Draw,
        result_bytes: usize,
        measure: impl FnOnce(&Turns<'_, T>) -> (Timing, Vec<Timing>, Answer),
    ) {
        let name = format!("{name} {} {}", Data::<T>::name(draw.pattern), draw.label());
        self.drawn += 1;
        if !self.report.wants(&name) {
            return;
        }
        let data = Data::<T>::new((TURN_LEN / draw.span()).max(1) * draw.span(), draw.pattern);
        let turn = |data| {
            let view = ArrayViewD::from_shape(IxDyn(&draw.shape).strides(IxDyn(&draw.strides)), data).unwrap();
            Turn { data, slice: (draw.strides == [1]).then_some(data), view }
        };
        let (ours, mut peers, expected) = measure(&Turns(data.values.chunks(draw.span()).map(turn).collect()));
        if let Some(python) = self.python.as_mut().filter(|_| !job.is_empty()) {
            let size = if let Call::Rolling { width } = draw.call { width } else { 0 };
            let axis = if let [axis] = draw.axes[..] { json!(axis) } else { json!(draw.axes) };
            peers.extend(python.ask(&json!({ "job": job, "size": size, "type": T::NAME, "path": data.path(),
                "start": 0, "shape": draw.shape, "strides": draw.strides, "axis": axis })));
        }
        let bytes = draw.span() * size_of::<T>() + result_bytes;
        let limit = (bytes >= UNCACHED_BYTES).then(|| bytes as f64 / self.bandwidth);
        self.report.add(Cell { name, ours, peers, expected: Some(expected), limit });
    }

    /// A call with a result for the whole input, or for each row, segment or group.
    pub fn reduce<M: Job<Input: Element>>(&mut self, draw: &Draw, plain: impl ByHand<M::Input, M::Output>) {
        let job = if matches!(draw.call, Call::Whole | Call::Axes) { M::NAME } else { "" };
        self.cell((M::NAME, job), draw, 0, |turns| {
            let (data, all, one) = (turns.0[0].data, answer::<M>, |output| answer::<M>([output]));
            let [kept, along] =
                [false, true].map(|is_reduced| Runs::of(draw, |axis| draw.axes.contains(&axis) == is_reduced));
            let exact = |elements: &[M::Input]| rayon_fold::<M>(elements).finish();
            let rows = || kept.offsets().map(|row| exact(&Vec::from_iter(along.offsets().map(|at| data[row + at]))));
            match draw.call {
                Call::Whole => {
                    let mut peers = vec![turns.time("loop", |turn| loops::whole(plain, turn.data, &along), one)];
                    let libraries = peers::libraries(M::NAME)
                        .into_iter()
                        .filter(|_| draw.span() == draw.len() && draw.strides.ends_with(&[1]));
                    peers.extend(
                        libraries.map(|(name, call)| turns.time(name, |turn| call(turn.data), |answer| answer)),
                    );
                    let ours = turns.time("ours", on!(|input| reduce_runtime::reduce::<M>(input)), one);
                    (ours, peers, answer::<M>(rows()))
                }
                Call::Axes => {
                    let axes = Vec::from_iter(draw.axes.iter().copied().map(Axis));
                    let mut peers = vec![
                        turns.time("rows", |turn| loops::by_rows(plain, turn.data, &kept, &along), all),
                        turns.time("columns", |turn| loops::by_columns(plain, turn.data, &kept, &along), all),
                    ];
                    if let ([axis], Some((call, digest))) = (&axes[..], peers::along(M::NAME)) {
                        peers.push(turns.time("ndarray", |turn| call(&turn.view, *axis), digest));
                    }
                    let ours = |turn: &Turn<'_, _>| reduce_runtime::reduce_axis::<M>(&turn.view, &axes).unwrap();
                    (turns.time("ours", ours, answer::<M>), peers, answer::<M>(rows()))
                }
                Call::Segments(size) => {
                    let offsets = offsets_within(draw.len(), size.map(|size| size / 2..=size + size / 2));
                    let peer = turns.time("loop", |turn| loops::segments(plain, turn.data, &offsets), all);
                    let ours = |turn: &Turn<'_, _>| reduce_runtime::reduce_segments::<M>(turn.data, &offsets).unwrap();
                    let segments = offsets.windows(2).map(|ends| exact(&data[ends[0] as usize..ends[1] as usize]));
                    (turns.time("ours", ours, all), vec![peer], answer::<M>(segments))
                }
                Call::Groups { groups, is_zipf } => {
                    let ids = ids(draw.len(), groups, is_zipf);
                    let peer = turns.time("loop", |turn| loops::groups(plain, turn.data, &ids, groups), all);
                    let ours =
                        |turn: &Turn<'_, _>| reduce_runtime::reduce_groups::<M>(turn.data, &ids, groups).unwrap();
                    // Each group starts afresh now and then, as a long run would lose digits.
                    let mut states = vec![(M::identity(), M::identity(), 0_u8); groups];
                    for (index, (&x, &id)) in (0..).zip(data.iter().zip(&ids)) {
                        let (earlier, state, count) = &mut states[id as usize];
                        state.accumulate(x, index);
                        *count = count.wrapping_add(1);
                        if *count == 0 {
                            earlier.join(std::mem::replace(state, M::identity()));
                        }
                    }
                    let finish = |(mut earlier, state, _): (M, M, u8)| {
                        earlier.join(state);
                        earlier.finish()
                    };
                    (turns.time("ours", ours, all), vec![peer], answer::<M>(states.into_iter().map(finish)))
                }
                Call::Scan | Call::Rolling { .. } | Call::Map => unreachable!("each element has a result"),
            }
        });
    }

    /// A scan or a window. A loop's own error grows with a line, so the right answer is that of the plainest instructions.
    pub fn run_along<M: ReduceOp<Input: Element, Output: Number>>(
        &mut self,
        name: &str,
        draw: &Draw,
        plain: impl ByHand<M::Input, M::Output>,
    ) {
        let job = format!("{}-{name}", if draw.call == Call::Scan { "running" } else { "rolling" });
        self.cell((name, &job), draw, draw.len() * size_of::<M::Output>(), |turns| {
            let (lines, axis) = (Lines::of(draw), Axis(draw.axes[0]));
            let ours = |cpu: reduce_runtime::Cpu| {
                move |turn: &Turn<'_, _>| match draw.call {
                    Call::Rolling { width } => on!(|input| cpu.rolling::<M>(input, axis, width).unwrap())(turn),
                    _ => on!(|input| cpu.scan::<M>(input, axis).unwrap())(turn),
                }
            };
            let by_hand = |turn: &Turn<'_, _>| match draw.call {
                Call::Rolling { width } => lines.rolling::<M>(turn.data, width),
                _ => lines.scan(plain, turn.data),
            };
            let levels = reduce_runtime::Cpu::levels();
            let peer = turns.time("loop", by_hand, |results| fingerprint(&results));
            (
                turns.time("ours", ours(levels[0]), of_array),
                vec![peer],
                of_array(ours(levels[levels.len() - 1])(&turns.0[0])),
            )
        });
    }

    pub fn map<M: MapOp<Input: Element, Mapped: Number>, Row: Copy>(
        &mut self,
        name: &str,
        draw: &Draw,
        plain: impl ByHand<M::Input, Row>,
        map: impl Fn(Row, M::Input) -> M::Mapped + Copy,
    ) {
        self.cell((name, name), draw, draw.len() * size_of::<M::Mapped>(), |turns| {
            let (lines, axis) = (Lines::of(draw), Axis(draw.axes[0]));
            let peer = turns.time("loop", |turn| lines.map(plain, map, turn.data), |results| fingerprint(&results));
            let ours = |turn: &Turn<'_, _>| reduce_runtime::reduce_map::<M>(&turn.view, axis).unwrap();
            let plainest = reduce_runtime::Cpu::levels().pop().expect("there is a baseline");
            let expected = of_array(plainest.reduce_map::<M>(&turns.0[0].view, axis).unwrap());
            (turns.time("ours", ours, of_array), vec![peer], expected)
        });
    }
}
