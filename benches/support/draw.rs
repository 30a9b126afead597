//! Cells drawn at random, to find the slow corners that a fixed list leaves out.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::data::Pattern;
use super::spelled;

/// The base-2 logarithm of the number of elements is uniform in this range.
const LOG_LENS: RangeInclusive<f64> = 4.0..=24.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Whole,
    Axes,
    /// Of about one length, or a skewed mix.
    Segments(Option<usize>),
    Groups {
        groups: usize,
        is_zipf: bool,
    },
    Scan,
    Rolling {
        width: usize,
    },
    Map,
}

#[derive(Clone, Debug)]
pub struct Draw {
    pub call: Call,
    /// It picks the monoid and its element type, modulo their number.
    pub job: usize,
    pub shape: Vec<usize>,
    /// In elements.
    pub strides: Vec<usize>,
    /// The axes that are reduced, in order, or the one that lines run along.
    pub axes: Vec<usize>,
    pub pattern: Pattern,
    layout: &'static str,
}

/// A whole number whose logarithm is uniform. Three in ten are powers of two.
fn size(random: &mut Rng, logs: RangeInclusive<f64>) -> usize {
    let log = logs.start() + random.f64() * (logs.end() - logs.start());
    (if random.u8(..10) < 3 { log.floor() } else { log }).exp2() as usize
}

fn weighted<T: Clone>(random: &mut Rng, choices: &[(usize, T)]) -> T {
    let tickets = Vec::from_iter(choices.iter().flat_map(|(weight, choice)| std::iter::repeat_n(choice, *weight)));
    tickets[random.usize(..tickets.len())].clone()
}

impl Draw {
    pub fn new(random: &mut Rng) -> Self {
        let len = size(random, LOG_LENS);
        let part = size(random, 1.0..=(len as f64).log2());
        let (segments, is_zipf) = ((random.u8(..4) > 0).then_some(part), random.u8(..4) == 0);
        let (call, ranks): (_, &[usize]) = weighted(
            random,
            &[
                (4, (Call::Whole, &[1, 1, 1, 2, 3][..])),
                (5, (Call::Axes, &[2, 2, 2, 3, 4])),
                (2, (Call::Segments(segments), &[1])),
                (2, (Call::Groups { groups: part, is_zipf }, &[1])),
                (3, (Call::Scan, &[1, 1, 2, 3])),
                (2, (Call::Rolling { width: part }, &[1, 1, 2])),
                (2, (Call::Map, &[2, 2, 3])),
            ],
        );
        let (rank, mut left) = (ranks[random.usize(..ranks.len())], len);
        let mut shape = Vec::from_iter((1..rank).rev().map(|later| {
            let axis = size(random, 1.0..=((left as f64).log2() - later as f64).max(1.0));
            left /= axis;
            axis
        }));
        shape.push(left.max(2));
        random.shuffle(&mut shape);
        let axis = random.usize(..rank);
        let axes = match call {
            Call::Whole => Vec::from_iter(0..rank),
            Call::Axes if rank > 2 && random.bool() => Vec::from_iter((0..rank).filter(|&other| other != axis)),
            _ => vec![axis],
        };
        let call = match call {
            Call::Rolling { .. } => Call::Rolling { width: size(random, 1.0..=(shape[axis] as f64).log2()) },
            other => other,
        };
        let layout = match call {
            Call::Segments(_) | Call::Groups { .. } => "",
            _ if rank == 1 => weighted(random, &[(9, ""), (1, "stepped")]),
            _ => weighted(random, &[(7, ""), (1, "transposed"), (1, "padded"), (1, "stepped")]),
        };
        let (mut strides, mut stride) = (vec![0; rank], if layout == "stepped" { 2 } else { 1 });
        for place in 0..rank {
            let axis = if layout == "transposed" { place } else { rank - 1 - place };
            strides[axis] = stride;
            stride *= shape[axis] + if layout == "padded" && place == 0 { 3 } else { 0 };
        }
        let pattern = weighted(random, &[(4, Pattern::Random), (1, Pattern::Sorted), (1, Pattern::Constant)]);
        Self { call, job: random.u32(..) as usize, shape, strides, axes, pattern, layout }
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// At most how many results a reduction has.
    pub fn results(&self) -> usize {
        match self.call {
            Call::Segments(size) => self.len() / size.unwrap_or(1),
            Call::Groups { groups, .. } => groups,
            _ => self.len() / self.axes.iter().map(|&axis| self.shape[axis]).product::<usize>(),
        }
    }

    /// The elements from the first to the last, gaps included.
    pub fn span(&self) -> usize {
        1 + self.shape.iter().zip(&self.strides).map(|(len, stride)| (len - 1) * stride).sum::<usize>()
    }

    /// The call and its input, in words that a filter can pick.
    pub fn label(&self) -> String {
        let axes = String::from_iter(self.axes.iter().map(usize::to_string));
        let call = match self.call {
            Call::Whole => "whole".to_owned(),
            Call::Axes => format!("axes axis{axes}"),
            Call::Segments(size) => format!("segments {}", size.map_or_else(|| "skewed".to_owned(), spelled)),
            Call::Groups { groups, is_zipf } => format!("groups {groups}{}", if is_zipf { " zipf" } else { "" }),
            Call::Scan => format!("scan axis{axes}"),
            Call::Rolling { width } => format!("rolling {width} axis{axes}"),
            Call::Map => format!("map axis{axes}"),
        };
        let shape = Vec::from_iter(self.shape.iter().map(|&len| spelled(len))).join("x");
        format!("{call} {shape} {}", self.layout).trim_end().to_owned()
    }
}
