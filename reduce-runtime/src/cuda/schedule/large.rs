//! The schedules for states that registers cannot hold, and the memory that they need.

use super::profile::Profile;
use super::tuning::{Grid, Tuner};
use super::variant::{Schedule, Variant};
use crate::TILE;
use crate::monoid::structure::Structure;
use crate::monoid::tree::MAX_RUN;
use crate::plan::Geometry;
use crate::translate::split::Sink;

const WARP: usize = 32;

/// A larger state gets one of these schedules whatever the shape.
const MOST_THREAD_STATE_BYTES: usize = 640;

/// The most that each thread keeps beside the sinks.
const MOST_KEPT_BYTES: usize = 256;

/// A smaller state gets sinks only for rows that are this long.
const SINK_ROW_LEN: usize = 1024;

/// A warp's arena holds this many of the largest value. `docs/guarantees.md` states it.
const ARENA_VALUES: usize = 24;

/// The shared memory that a warp can take while that costs no occupancy.
const FREE_SHARED_BYTES: usize = 6 << 10;

/// The bytes that the blocks of a launch aim to stay within, and the same again for its partials.
const SCRATCH_BYTES: usize = 256 << 20;

/// The threads that a multiprocessor holds at 64 registers each, and the most blocks.
const RESIDENT_THREADS: usize = 1024;
const RESIDENT_BLOCKS: usize = 32;

/// The usual block for sinks. Two share a multiprocessor, so that one reads while the other waits at a barrier.
const SINK_THREADS: usize = 512;

/// A block counts the elements of a piece in 32 bits, and a thread keeps its fields in two levels of runs.
const MOST_COUNTED_LEN: usize = 1 << 25;
const MOST_THREAD_LEN: usize = 1 << 15;

/// A piece has at least this many elements for each word that it clears and hands in.
const ELEMENTS_PER_WORD: usize = 4;

/// What a kernel for a large state is compiled with.
#[derive(Clone, Copy, Debug)]
pub struct Sizes<'a> {
    profile: &'a Profile,
    structure: &'static Structure,
}

/// `Entries::bytes_for` in selection.cuh.
fn entry_bytes(count: usize, input_bytes: usize) -> usize {
    count.next_multiple_of(2) * (16 + input_bytes.next_multiple_of(8))
}

impl<'a> Sizes<'a> {
    pub fn of(profile: &'a Profile) -> Option<Self> {
        profile.structure.map(|structure| Self { profile, structure })
    }

    fn has_sinks(&self) -> bool {
        let split = &self.structure.split;
        !split.sinks.is_empty()
            && split.kept_bytes <= MOST_KEPT_BYTES
            && (self.profile.is_commutative || split.is_exact)
    }

    fn state_bytes(&self) -> usize {
        self.profile.state.size.next_multiple_of(16)
    }

    pub fn arena_bytes(&self) -> usize {
        ARENA_VALUES * self.structure.largest_value.next_multiple_of(16)
    }

    /// The part of a lone warp's arena that is in shared memory: at least its state.
    pub fn near_bytes(&self) -> usize {
        self.state_bytes().max(FREE_SHARED_BYTES)
    }

    /// The elements that a lone warp's state absorbs in a row, or zero for any number.
    pub fn leaf_len(&self) -> usize {
        match (self.profile.is_commutative, self.profile.state.has_floats) {
            (false, _) => TILE,
            (true, true) => MAX_RUN,
            (true, false) => 0,
        }
    }

    pub fn has_kept(&self) -> bool {
        self.structure.split.kept_bytes > 0
    }

    /// A nested split that keeps nothing still takes a byte and its padding.
    pub fn kept_bytes(&self) -> usize {
        (self.structure.split.kept_bytes + 8 * self.structure.split.sinks.len()).next_multiple_of(16) + 64
    }

    fn sum(&self, bytes: impl Fn(Sink) -> usize) -> usize {
        self.structure.split.sinks.iter().copied().map(bytes).sum()
    }

    pub fn partial_bytes(&self) -> usize {
        self.kept_bytes()
            + self.sum(|sink| match sink {
                Sink::Table { .. } => 0,
                Sink::Selection { count, input_bytes } => 16 + entry_bytes(count, input_bytes),
            })
    }

    /// The words of an output's ticket and of its sinks' totals. They also hold one copy of a block's sinks.
    pub fn total_words(&self) -> usize {
        4 + self.sum(|sink| match sink {
            Sink::Table { words, .. } => words.next_multiple_of(4),
            Sink::Selection { count, .. } => (2 * count).next_multiple_of(4),
        })
    }

    fn shared_bytes(&self, replicas: usize) -> usize {
        4 * self.sum(|sink| match sink {
            Sink::Table { replica_words, is_replicated, .. } => {
                (replica_words * if is_replicated { replicas } else { 1 }).next_multiple_of(4)
            }
            Sink::Selection { .. } => 4,
        })
    }

    fn buffer_bytes(&self, threads: usize) -> usize {
        self.sum(|sink| match sink {
            Sink::Table { .. } => 0,
            Sink::Selection { count, input_bytes } => entry_bytes(5 * count + 256 + TILE * threads, input_bytes),
        })
    }

    /// The elements that are worth a piece of their own.
    fn least_span(&self) -> usize {
        ELEMENTS_PER_WORD
            * self.sum(|sink| match sink {
                Sink::Table { replica_words, .. } => replica_words,
                Sink::Selection { count, .. } => 4 * count + 2048,
            })
    }
}

impl Tuner {
    /// The grid for a state that registers cannot hold, if it needs one or gains by one. `variant` has the rank and
    /// the alignment. For segments, the geometry's length is that of the whole input.
    pub(super) fn large(&self, geometry: &Geometry, variant: Variant, is_segmented: bool) -> Option<Grid> {
        let sizes = Sizes::of(&self.profile)?;
        let shape = Shape { outputs: geometry.outputs, len: geometry.len, is_segmented };
        let is_large = self.profile.state.size > MOST_THREAD_STATE_BYTES;
        let has_long_rows = shape.mean_len() >= SINK_ROW_LEN && (is_segmented || !geometry.has_columns());
        if sizes.has_sinks()
            && (is_large || has_long_rows || (self.profile.selects() && self.profile.state.size > MOST_KEPT_BYTES))
        {
            return Some(self.sinks(&sizes, &shape, variant));
        }
        is_large.then(|| self.warps(&sizes, &shape, variant))
    }

    fn sinks(&self, sizes: &Sizes<'_>, shape: &Shape, variant: Variant) -> Grid {
        let is_on_chip = sizes.shared_bytes(1) <= self.shared_bytes;
        let mut grid = self.start(Variant { schedule: Schedule::Sinks { is_on_chip }, ..variant });
        // A block takes a share of the shared memory in proportion to its threads, so a large table needs many.
        let for_table = (RESIDENT_THREADS * sizes.shared_bytes(1)).div_ceil(self.shared_bytes).min(RESIDENT_THREADS);
        let for_row =
            (shape.mean_len() / TILE / if shape.outputs > self.multiprocessors { 4 } else { 1 }).min(SINK_THREADS);
        let for_skew = if shape.is_segmented {
            (shape.len / MOST_THREAD_LEN / self.multiprocessors).clamp(4 * WARP, SINK_THREADS)
        } else {
            WARP
        };
        grid.threads = for_table.max(for_row).max(for_skew).next_power_of_two();
        let (round, fitting) =
            (grid.threads * TILE * self.profile.sink_tiles(), (RESIDENT_THREADS / grid.threads).min(RESIDENT_BLOCKS));
        grid.own_bytes = sizes.buffer_bytes(grid.threads) + if is_on_chip { 0 } else { 4 * sizes.total_words() };
        let each = grid.own_bytes + if shape.outputs > self.multiprocessors { sizes.arena_bytes() } else { 0 };
        let resident = (self.multiprocessors * fitting).min((SCRATCH_BYTES / each.max(1)).max(self.multiprocessors));
        let most = SCRATCH_BYTES / (sizes.partial_bytes() + 4 * sizes.total_words()) / 2;
        let span = shape.span(resident.min(most)).max(sizes.least_span()).next_multiple_of(round);
        let longest = if sizes.has_kept() { grid.threads * MOST_THREAD_LEN } else { MOST_COUNTED_LEN };
        shape.cut(&mut grid, span.min(longest), resident);
        if is_on_chip {
            let budget = (self.shared_bytes / fitting).min(4 * grid.span.min(shape.mean_len()) / ELEMENTS_PER_WORD);
            grid.lanes = (0..=WARP.ilog2())
                .map(|log| 1 << log)
                .rfind(|&replicas| sizes.shared_bytes(replicas) <= budget)
                .unwrap_or(1);
            grid.shared_bytes = sizes.shared_bytes(grid.lanes);
        }
        let families = if shape.is_segmented { grid.pieces } else { grid.partials / grid.pieces };
        (grid.partial_bytes, grid.tickets) = (sizes.partial_bytes(), families * sizes.total_words());
        grid.arena_bytes = shape.outputs.min(grid.blocks) * sizes.arena_bytes();
        grid
    }

    fn warps(&self, sizes: &Sizes<'_>, shape: &Shape, variant: Variant) -> Grid {
        let is_on_chip = sizes.near_bytes() <= self.shared_bytes;
        let mut grid = self.start(Variant { schedule: Schedule::Warps { is_on_chip }, is_aligned: false, ..variant });
        grid.shared_bytes = if is_on_chip { sizes.near_bytes() } else { 0 };
        let fitting = (self.shared_bytes / grid.shared_bytes.max(1)).clamp(1, RESIDENT_BLOCKS);
        let depth =
            if sizes.leaf_len() == 0 { 0 } else { shape.len.div_ceil(sizes.leaf_len()).max(1).ilog2() as usize + 1 };
        grid.own_bytes = sizes.arena_bytes() + depth.min(32) * sizes.state_bytes();
        let resident = (self.multiprocessors * fitting).min((4 * SCRATCH_BYTES / grid.own_bytes).max(1));
        // A power of two makes each piece a subtree of the fixed tree.
        let span = shape.span(2 * resident).max(4 * TILE).next_power_of_two();
        shape.cut(&mut grid, span.min(TILE << 31), resident);
        (grid.partial_bytes, grid.tickets) = (sizes.state_bytes(), grid.partials);
        grid
    }
}

struct Shape {
    outputs: usize,
    len: usize,
    is_segmented: bool,
}

impl Shape {
    fn mean_len(&self) -> usize {
        if self.is_segmented { self.len / self.outputs.max(1) } else { self.len }
    }

    /// The length of a piece, where there are to be about so many.
    fn span(&self, pieces: usize) -> usize {
        self.len.div_ceil((if self.is_segmented { pieces } else { pieces / self.outputs.max(1) }).max(1))
    }

    /// Numbers the pieces as pieces.cuh does.
    fn cut(&self, grid: &mut Grid, span: usize, resident: usize) {
        grid.span = span;
        if self.is_segmented {
            grid.pieces = self.len / span + 1;
            (grid.items, grid.partials) = (grid.pieces + self.outputs, 2 * grid.pieces);
        } else {
            grid.pieces = self.len.div_ceil(span).max(1);
            grid.items = grid.pieces * self.outputs;
            grid.partials = if grid.pieces > 1 { grid.items } else { 0 };
        }
        grid.blocks = grid.items.min(resident);
    }
}
