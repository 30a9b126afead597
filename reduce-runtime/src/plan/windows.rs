//! Windows, and the parts in which both back ends join one.

use crate::{Error, Integer, Result, TILE};

/// Windows of one width, for [`rolling`](crate::rolling). A plain width stands for [`Window::trailing`].
///
/// A window holds only the elements that exist, so those near the ends of a line are shorter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub(crate) width: usize,
    /// The elements that a window has after the position of its result.
    pub(crate) lead: usize,
    pub(crate) step: usize,
}

/// No line is half as long, so a wider window holds the same elements. Sums of positions then cannot overflow.
const WIDEST: usize = 1 << 62;

impl Window {
    /// Each window ends with the element at the position of its result.
    pub fn trailing(width: usize) -> Self {
        Self { width: width.min(WIDEST), lead: 0, step: 1 }
    }

    /// Each window has that element in its middle. With an even width, it has one more before than after.
    pub fn centred(width: usize) -> Self {
        Self { lead: width.min(WIDEST).saturating_sub(1) / 2, ..Self::trailing(width) }
    }

    /// Keeps only the results at the positions 0, `step`, `2 * step` and so on. Segments take no step.
    #[must_use]
    pub fn step(self, step: usize) -> Self {
        Self { step, ..self }
    }

    pub(crate) fn check(self, has_segments: bool) -> Result<()> {
        Err(Error::Input(match self {
            Self { width: 0, .. } => "a window's width is 0; it must be at least 1".to_owned(),
            Self { step: 0, .. } => "the step between windows is 0; it must be at least 1".to_owned(),
            Self { step: 2.., .. } if has_segments => format!("segments take no step, and this one is {}", self.step),
            _ => return Ok(()),
        }))
    }

    /// So many windows share their middle: those whose last elements lie in one aligned run of this length.
    #[inline]
    pub(crate) fn group_len(self) -> usize {
        1 << self.width.min(TILE).ilog2()
    }

    /// The parts of a result's window, in a line of `len` elements.
    #[inline]
    pub(crate) fn parts(self, result: usize, len: usize) -> Parts {
        let last = result * self.step + self.lead;
        let group = last & !(self.group_len() - 1);
        let back = |from: usize| from.saturating_sub(self.width).min(len);
        Parts {
            start: back(last + 1),
            split: back(group + self.group_len()),
            shared_end: group.min(len),
            end: (last + 1).min(len),
        }
    }
}

/// A window is two states, joined. The first is that of `start..split`, joined from the right. The second absorbs
/// `split..end` from the left, and takes the whole leaves before `shared_end` as the largest aligned subtrees.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    pub start: usize,
    pub split: usize,
    pub shared_end: usize,
    pub end: usize,
}

impl Parts {
    /// For a window whose bounds are given.
    #[inline]
    pub fn between(start: usize, end: usize) -> Self {
        let aligned = start.next_multiple_of(TILE);
        Self { start, split: if aligned <= end { aligned } else { start }, shared_end: end, end }
    }
}

/// Checks that there is a window for each of `len` positions.
pub(crate) fn check_bound_count(what: &str, count: usize, len: usize) -> Result<()> {
    let misfit = || Error::Input(format!("there are {count} {what} of windows for {len} positions"));
    (count == len).then_some(()).ok_or_else(misfit)
}

/// Checks that bounds never fall, and make ranges of the positions. Without `ends`, a window ends after its position.
pub(crate) fn check_bounds<B: Integer>(starts: &[B], ends: Option<&[B]>) -> Result<()> {
    let (len, mut earlier) = (starts.len() as i128, (0, 0));
    for (at, start) in starts.iter().enumerate() {
        let (start, end) = (start.cast::<i128>(), ends.map_or(at as i128 + 1, |ends| ends[at].cast()));
        if start < 0 || start > end || end > len {
            return Err(Error::Input(format!("window {at} is {start}..{end}, which is no range of {len} positions")));
        }
        if start < earlier.0 || end < earlier.1 {
            let earlier = earlier.0..earlier.1;
            return Err(Error::Input(format!(
                "bounds must not fall, and window {at} is {start}..{end} after {earlier:?}"
            )));
        }
        earlier = (start, end);
    }
    Ok(())
}

/// For each time, the position of the first that is less than `span` before it. `first` is the position of `times[0]`.
pub(crate) fn push_starts<T: Integer>(times: &[T], span: T, first: usize, starts: &mut Vec<u64>) -> Result<()> {
    let mut start = 0;
    for (at, &time) in times.iter().enumerate() {
        if at > 0 && time < times[at - 1] {
            let (at, earlier) = (first + at, times[at - 1]);
            return Err(Error::Input(format!("times must not fall, and time {at} is {time:?} after {earlier:?}")));
        }
        // The wrapped difference of two sorted integers is their distance.
        while time.cast::<u128>().wrapping_sub(times[start].cast()) >= span.cast() {
            start += 1;
        }
        starts.push((first + start) as u64);
    }
    Ok(())
}
