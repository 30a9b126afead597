//! The schedule of a call, as a pure function of its shape, its monoid and the GPU's size.

use std::collections::HashSet;

use ndarray::Axis;

use super::profile::Profile;
use super::variant::{RANKS, SHORT_LENS, Schedule, TINY_LEN, Token, Variant};
use crate::monoid::tree::MAX_RUN;
use crate::plan::{Extent, Geometry};
use crate::{Error, Result, TILE};

const WARP: usize = 32;

/// Keeps a thread's leaves within its own subtrees.
const MAX_ELEMENTS: usize = 1 << 44;

/// The bytes of partial states that a launch aims to stay within, and the same again for subtrees.
const SCRATCH_BYTES: usize = 64 << 20;

/// A row of this many elements always gets whole blocks.
const BLOCK_ROW_LEN: usize = 1 << 15;

/// A row that is longer than this gets them too, if a warp for each row would leave the GPU idle.
const WARP_ROW_LEN: usize = 2048;

/// The threads that keep one multiprocessor busy.
const BUSY_THREADS: usize = 512;

/// The most adjacent bytes that a block reads across columns.
const PANEL_BYTES: usize = 512;

/// A grid holds at most so many times the blocks that the GPU can run at once.
const MAX_WAVES: usize = 16;

/// A segment up to this length is never queued for whole blocks.
const WARP_SEGMENT_LEN: usize = 4096;

/// The most segments and pieces that one call queues.
const MAX_QUEUED: usize = 1 << 16;

/// The least and the most dynamic shared memory that a block has, over all GPUs.
const SHARED_BYTES: [usize; 2] = [(64 << 10) - STATIC_SHARED_BYTES, (227 << 10) - STATIC_SHARED_BYTES];

/// What a kernel that has dynamic shared memory declares beside it, at most.
pub const STATIC_SHARED_BYTES: usize = 12 << 10;

/// One launch. A block works on one item at a time: a panel of outputs, or a piece of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub variant: Variant,
    pub threads: usize,
    pub blocks: usize,
    /// The blocks of a cluster.
    pub cluster: usize,
    pub items: usize,
    /// Adjacent threads with adjacent outputs.
    pub columns: usize,
    /// The lanes of a group, which join by shuffles. For sinks, the copies of each sum.
    pub lanes: usize,
    /// The groups of a block that share an output.
    pub groups: usize,
    /// The blocks that share an output.
    pub pieces: usize,
    /// The elements that a group takes. Where order is kept, they are adjacent and a power of two.
    pub span: usize,
    /// The subtrees that each thread keeps in the workspace.
    pub depth: usize,
    /// A block's own part of the workspace, the arenas that follow those parts, and a block's dynamic shared memory.
    pub own_bytes: usize,
    pub arena_bytes: usize,
    pub shared_bytes: usize,
    pub partials: usize,
    pub partial_bytes: usize,
    pub tickets: usize,
    /// A segment that is longer than this is queued, and the queue has `capacity` places.
    pub long_len: usize,
    pub capacity: usize,
}

impl Grid {
    /// The partials, the blocks' own memory, the tickets and the queue.
    pub fn scratch_bytes(&self) -> [usize; 4] {
        let queue = if self.capacity > 0 { 16 * (self.capacity + 1) } else { 0 };
        [self.partials * self.partial_bytes, self.blocks * self.own_bytes + self.arena_bytes, 4 * self.tickets, queue]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tuner {
    pub profile: Profile,
    pub multiprocessors: usize,
    /// The most dynamic shared memory that a block can have.
    pub shared_bytes: usize,
}

impl Tuner {
    /// The grid for a whole array or for axes.
    pub fn outputs(&self, geometry: &Geometry, form: &[Token], is_aligned: bool) -> Result<Grid> {
        let (outputs, len, rank) = (geometry.outputs, geometry.len, rank(geometry)?);
        check_size(outputs.saturating_mul(len.max(1)))?;
        if let Some(grid) = self.large(geometry, Variant { schedule: Schedule::Blocks, is_aligned, rank }, false) {
            return Ok(grid);
        }
        if let Some(grid) = self.short(geometry, is_aligned).filter(|_| rank == RANKS[0] && outputs > 1) {
            return Ok(grid);
        }
        let schedule = if geometry.has_columns() {
            Schedule::Columns
        } else if outputs == 1 || len >= BLOCK_ROW_LEN || (len > WARP_ROW_LEN && !self.is_crowded(outputs * WARP)) {
            Schedule::Blocks
        } else {
            Schedule::Groups
        };
        let mut variant = Variant { schedule, is_aligned: is_aligned && schedule != Schedule::Columns, rank };
        variant.is_aligned |= self.profile.peels(form, variant) && geometry.has_adjacent_elements();
        Ok(self.share(geometry, variant))
    }

    /// The grid for a geometry whose outputs each stand for [`Profile::column_vector`] columns.
    pub fn column_vectors(&self, geometry: &Geometry) -> Result<Grid> {
        check_size((geometry.outputs * self.profile.column_vector()).saturating_mul(geometry.len))?;
        let variant = Variant { schedule: Schedule::ColumnVectors, is_aligned: false, rank: rank(geometry)? };
        Ok(Self { profile: self.profile.under(variant.schedule), ..*self }.share(geometry, variant))
    }

    fn is_crowded(&self, threads: usize) -> bool {
        threads >= self.multiprocessors * BUSY_THREADS
    }

    /// Gives each output its lanes, groups and blocks.
    fn share(&self, geometry: &Geometry, variant: Variant) -> Grid {
        let (outputs, len, schedule, mut grid) =
            (geometry.outputs, geometry.len, variant.schedule, self.start(variant));
        let (columns, lanes) = match schedule {
            Schedule::Blocks => (1, WARP),
            Schedule::Groups => (1, lanes_for(len)),
            _ => {
                let widest = (PANEL_BYTES / self.profile.input.size).next_power_of_two().clamp(WARP, grid.threads);
                let columns = outputs.next_power_of_two().min(widest);
                (columns, (WARP / columns).max(1))
            }
        };
        (grid.columns, grid.lanes) = (columns, lanes);
        let is_shared = match schedule {
            Schedule::Columns | Schedule::ColumnVectors => len > 4 * TILE * lanes && !self.is_crowded(outputs / 4),
            _ => schedule == Schedule::Blocks,
        };
        if is_shared {
            grid.groups = grid.threads / (columns * lanes);
        }
        let panel = grid.threads / (lanes * grid.groups);
        let panels = outputs.div_ceil(panel);
        grid.span = len.next_power_of_two();
        if is_shared {
            let room = SCRATCH_BYTES / self.profile.state.size / (panels * panel);
            self.split(&mut grid, len, panels, room.max(1));
        }
        grid.items = panels * grid.pieces;
        if grid.pieces > 1 {
            (grid.partials, grid.tickets) = (grid.items * panel, grid.items);
        }
        self.finish(grid, grid.span.div_ceil(lanes))
    }

    fn short(&self, geometry: &Geometry, is_aligned: bool) -> Option<Grid> {
        let most = SHORT_LENS.into_iter().find(|&most| (1..TILE).contains(&geometry.len) && geometry.len <= most)?;
        let is_aligned = is_aligned && geometry.len.is_multiple_of(self.profile.vector());
        let mut grid = self.start(Variant { schedule: Schedule::Short(most), is_aligned, rank: RANKS[0] });
        grid.items = geometry.outputs.div_ceil(grid.threads * (TILE / most));
        self.profile.has_short(most, is_aligned).then(|| self.finish(grid, 0))
    }

    /// Cuts each of `panels` into at most `room` pieces, enough to keep every multiprocessor busy.
    fn split(&self, grid: &mut Grid, len: usize, panels: usize, room: usize) {
        let (resident, round) = (self.resident(grid), grid.lanes * TILE);
        let rounds = len.div_ceil(round * grid.groups);
        // Multiprocessors read memory at different rates, which several waves of blocks even out.
        let waves = match grid.variant.schedule {
            // Sizes that are powers of two leave the last wave part empty.
            _ if !self.profile.is_commutative && self.profile.own_depth() > 0 => 16,
            // A large state is slow to join.
            _ if self.profile.is_commutative && !self.profile.is_light() => 1,
            // A piece of columns ends in a tree through shared memory.
            Schedule::Columns | Schedule::ColumnVectors if 2 * panels <= resident => 1,
            // These are whole waves whether two or three blocks fit.
            _ => 3,
        };
        let (one_wave, many_waves) = ((resident / panels).max(1), (waves * resident / panels).max(1));
        // A ticket costs more than a second round.
        let most = if rounds <= 2 { 1 } else { room.min(rounds) };
        let whole = |rounds: usize| match self.profile.is_commutative {
            true if rounds == 1 => 1,
            true => rounds.next_multiple_of(self.profile.tiles(grid.variant)),
            false => rounds.next_power_of_two(),
        };
        let span = |pieces: usize| round * whole(rounds.div_ceil(pieces.min(most)).max(1));
        grid.span = span(one_wave).min(span(many_waves).max(16 * round));
        grid.pieces = len.div_ceil(grid.span * grid.groups).max(1);
    }

    /// The grids for segments: one for all of them, and one for those that it queues, if any can be.
    pub fn segments(&self, geometry: &Geometry) -> Result<(Grid, Option<Grid>)> {
        let (segments, len) = (geometry.outputs, geometry.len);
        check_size(len.max(segments))?;
        let variant = |schedule| Variant { schedule, is_aligned: false, rank: RANKS[0] };
        if let Some(grid) = self.large(geometry, variant(Schedule::Blocks), true) {
            return Ok((grid, None));
        }
        // The loop for tiny segments has its own kernel, since longer ones fold slower beside it.
        let are_tiny = self.profile.is_light() && len < TINY_LEN * segments;
        let mut first = self.start(variant(Schedule::Segments { are_tiny }));
        let mut second = self.start(variant(Schedule::Queued));
        let most_queued = (SCRATCH_BYTES / 2 / self.profile.state.size).min(MAX_QUEUED);
        let warps = second.threads / WARP;
        first.long_len = (len / most_queued).max(WARP_SEGMENT_LEN);
        first.lanes = lanes_for(len / segments.max(1));
        // With no segments, there is still an offset to check.
        first.items = (segments * first.lanes).div_ceil(first.threads).max(1);
        let span = (len.div_ceil(most_queued.min(MAX_WAVES * self.resident(&second)) * warps)).next_power_of_two();
        second.span = span.max(2 * WARP * TILE);
        second.capacity = len / first.long_len + len / (second.span * warps);
        // The first kernel counts pieces as its own warps would take them.
        (first.span, first.capacity) = (second.span * second.threads / first.threads, second.capacity);
        (second.items, second.partials, second.tickets) = (second.capacity, second.capacity, second.capacity);
        let mut second = self.finish(second, second.span / WARP);
        second.blocks = second.blocks.min(self.resident(&second));
        Ok((self.finish(first, first.long_len.div_ceil(WARP)), (len > first.long_len).then_some(second)))
    }

    pub(super) fn start(&self, variant: Variant) -> Grid {
        Grid {
            variant,
            threads: self.profile.occupancy(variant.schedule).0,
            blocks: 0,
            cluster: 1,
            items: 0,
            columns: 1,
            lanes: 1,
            groups: 1,
            pieces: 1,
            span: 1,
            depth: 0,
            own_bytes: 0,
            arena_bytes: 0,
            shared_bytes: 0,
            partials: 0,
            partial_bytes: self.profile.state.size,
            tickets: 0,
            long_len: 0,
            capacity: 0,
        }
    }

    fn resident(&self, grid: &Grid) -> usize {
        self.multiprocessors * self.profile.occupancy(grid.variant.schedule).1
    }

    /// Sizes the grid and the subtrees, for threads that each fold up to so many elements.
    fn finish(&self, mut grid: Grid, elements: usize) -> Grid {
        let tiles_in_leaf = if self.profile.is_commutative { MAX_RUN } else { 1 };
        let leaves = elements.div_ceil(TILE * tiles_in_leaf) + 1;
        grid.depth = if self.profile.own_depth() == 0 { leaves.ilog2() as usize } else { 0 };
        grid.own_bytes = grid.threads * grid.depth * self.profile.state.size;
        let affordable = SCRATCH_BYTES / grid.own_bytes.max(1);
        grid.blocks =
            grid.items.min(MAX_WAVES * self.resident(&grid)).min(affordable.max(self.multiprocessors / 4).max(1));
        grid
    }
}

/// Every kernel that the tuner picks for this monoid, for views of up to `RANKS[1]` axes. It is asked about one
/// shape on each side of each of its thresholds.
pub fn variants(profile: Profile) -> Result<HashSet<Variant>> {
    let (widths, mut all) = (Vec::from_iter((1..=TILE).chain([64, 1024, BLOCK_ROW_LEN])), HashSet::new());
    for shared_bytes in SHARED_BYTES {
        all.extend(picked(&Tuner { profile, multiprocessors: 1, shared_bytes }, &[2, BLOCK_ROW_LEN], &widths)?);
    }
    Ok(all)
}

/// The kernel for one long array.
pub fn for_one_array(profile: Profile) -> Variant {
    let (tuner, extent) =
        (Tuner { profile, multiprocessors: 1, shared_bytes: SHARED_BYTES[0] }, Extent::array(&[BLOCK_ROW_LEN], &[1]));
    let grid = Geometry::whole(&[extent]).and_then(|geometry| tuner.outputs(&geometry, &[Token::Elements], true));
    grid.expect("the shape is within every limit").variant
}

/// The kernels for tables of these sizes, alone and stacked, along either axis, and for segments of their rows.
fn picked(tuner: &Tuner, heights: &[usize], widths: &[usize]) -> Result<HashSet<Variant>> {
    let mut picked = HashSet::new();
    for (rows, columns) in heights.iter().flat_map(|&rows| widths.iter().map(move |&columns| (rows, columns))) {
        for (planes, axis) in [(1, 1), (1, 2), (2, 1), (2, 2)] {
            // The gaps keep the axes from merging.
            let extents = [Extent::array(&[planes, rows, columns], &[1 << 40, columns as isize + 16, 1])];
            let geometry = Geometry::along(&extents, &[Axis(axis)])?;
            for (form, is_aligned) in [(&[Token::Elements][..], false), (&[], false), (&[], true)] {
                picked.insert(tuner.outputs(&geometry, form, is_aligned)?.variant);
            }
            if tuner.profile.column_vector() > 1 {
                picked.insert(tuner.column_vectors(&geometry)?.variant);
            }
        }
        let (first, second) = tuner.segments(&Geometry::segments(&[Extent::array(&[columns], &[1])], rows + 1)?)?;
        picked.extend([Some(first), second].into_iter().flatten().map(|grid| grid.variant));
    }
    Ok(picked)
}

/// Lanes for a row, such that each has about two tiles. Fewer than four would waste most of each load.
fn lanes_for(len: usize) -> usize {
    1 << (len / (2 * TILE)).max((len / TILE).min(4)).clamp(1, WARP).ilog2()
}

pub(super) fn rank(geometry: &Geometry) -> Result<usize> {
    let dims = geometry.kept.len() + geometry.reduced.len();
    let too_many = || Error::Input(format!("the GPU takes views of at most {} axes, not {dims}", RANKS[2]));
    RANKS.into_iter().find(|&rank| dims <= rank).ok_or_else(too_many)
}

pub(super) fn check_size(elements: usize) -> Result<()> {
    let too_many = || Error::Input(format!("one GPU call takes at most 2^44 elements, not {elements}"));
    (elements <= MAX_ELEMENTS).then_some(()).ok_or_else(too_many)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ReduceOp;
    use crate::ops::{Histogram, Reproducible, Sum, TopK};

    fn tuner<M: ReduceOp>() -> Tuner {
        Tuner { profile: Profile::of::<M>(), multiprocessors: 132, shared_bytes: SHARED_BYTES[1] }
    }

    fn grid<M: ReduceOp>(rows: usize, columns: usize, axis: usize) -> Result<Grid> {
        let extents = [Extent::array(&[rows, columns], &[columns as isize, 1])];
        tuner::<M>().outputs(&Geometry::along(&extents, &[Axis(axis)])?, &[Token::Elements], true)
    }

    #[test]
    fn threads_follow_the_shape() {
        let shares = |rows, columns, axis| {
            let grid = grid::<Sum<f32>>(rows, columns, axis).unwrap();
            (grid.variant.schedule, grid.lanes, grid.groups > 1, grid.pieces > 1)
        };
        assert_eq!(shares(1 << 25, 8, 1), (Schedule::Short(8), 1, false, false));
        assert_eq!(shares(1 << 21, 128, 1), (Schedule::Groups, 4, false, false));
        assert_eq!(shares(1 << 16, 4096, 1), (Schedule::Groups, 32, false, false));
        assert_eq!(shares(1 << 14, 1 << 16, 1), (Schedule::Blocks, 32, true, false));
        assert_eq!(shares(16, 1 << 24, 1), (Schedule::Blocks, 32, true, true));
        assert_eq!(shares(1 << 25, 8, 0), (Schedule::Columns, 4, true, true));
        assert_eq!(shares(32, 1 << 23, 0), (Schedule::Columns, 1, false, false));
    }

    #[test]
    fn lanes_take_narrow_columns_as_vectors() {
        assert_eq!(
            [tuner::<Sum<u8>>(), tuner::<Sum<u16>>(), tuner::<Sum<u32>>()].map(|tuner| tuner.profile.column_vector()),
            [4, 2, 1]
        );
        let quarters = Geometry::along(&[Extent::array(&[1 << 20, 64], &[256, 4])], &[Axis(0)]).unwrap();
        let grid = tuner::<Sum<u8>>().column_vectors(&quarters).unwrap();
        assert_eq!((grid.variant.schedule, grid.columns, grid.pieces > 1), (Schedule::ColumnVectors, 64, true));
    }

    #[test]
    fn only_tiny_segments_of_a_light_monoid_get_their_own_kernel() {
        let are_tiny = |tuner: Tuner, offsets| {
            let geometry = Geometry::segments(&[Extent::array(&[8000], &[1])], offsets).unwrap();
            tuner.segments(&geometry).unwrap().0.variant.schedule == Schedule::Segments { are_tiny: true }
        };
        assert_eq!([1, 1001, 1002].map(|offsets| are_tiny(tuner::<Sum<f32>>(), offsets)), [false, false, true]);
        assert!(!are_tiny(tuner::<Histogram<u8, 64>>(), 1002));
    }

    #[test]
    fn ordered_pieces_are_whole_subtrees_and_none_is_empty() {
        for len in (0..40).flat_map(|power| [(1 << power) - 1, 1 << power, (3 << power) + 1]) {
            let grid = grid::<Reproducible<Sum<f32>>>(1, len, 1).unwrap();
            let piece = grid.span * grid.groups;
            assert!(piece.is_power_of_two() && grid.pieces == len.div_ceil(piece).max(1), "{len}: {grid:?}");
        }
    }

    #[test]
    fn scratch_does_not_follow_the_input() {
        fn check<M: ReduceOp>() {
            for (power, outputs) in
                [20, 28, 35].into_iter().flat_map(|power| [(power, 1), (power, 9), (power, 1 << 20)])
            {
                let segments = Geometry::segments(&[Extent::array(&[1 << power], &[1])], outputs + 1).unwrap();
                let (first, second) = tuner::<M>().segments(&segments).unwrap();
                for grid in
                    [grid::<M>(outputs, (1 << power) / outputs, 1).ok(), Some(first), second].into_iter().flatten()
                {
                    assert!(grid.scratch_bytes().iter().sum::<usize>() < 2 << 30, "2^{power}: {grid:?}");
                }
            }
        }
        check::<Reproducible<Histogram<u8, 64>>>();
        check::<Histogram<u8, 8192>>();
        check::<TopK<f32, 5000>>();
        check::<Reproducible<(TopK<f32, 5000>, Sum<f32>)>>();
    }

    #[test]
    fn every_kernel_that_the_tuner_picks_is_listed_for_precompiling() {
        let lens = Vec::from_iter((1..40).chain((6..19).flat_map(|power| [1 << power, (1 << power) + 1])));
        for tuner in
            [tuner::<Sum<u8>>(), tuner::<Sum<f64>>(), tuner::<Reproducible<Sum<f32>>>(), tuner::<Histogram<u8, 64>>()]
        {
            assert_eq!(picked(&tuner, &lens, &lens), variants(tuner.profile), "{:?}", tuner.profile);
        }
    }

    #[test]
    fn a_call_past_the_limit_is_refused() {
        assert!(grid::<Sum<u8>>(1 << 23, 1 << 22, 1).unwrap_err().to_string().contains("2^44"));
    }
}
