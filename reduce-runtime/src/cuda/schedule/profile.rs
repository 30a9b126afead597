//! The rules that fit a kernel to its monoid.

use std::ops::RangeInclusive;

use super::variant::{LineKernel, RANKS, Schedule, Token, Variant};
use crate::monoid::structure::Structure;
use crate::monoid::value::{Layout, Value};
use crate::translate::split::Sink;
use crate::{ReduceOp, TILE};

/// The largest element of which registers hold a tile.
const BUFFERED_INPUT_BYTES: usize = 32;

/// The largest state that counts as light, and the largest array in it, since an indexed array lives in local memory.
const LIGHT_STATE_BYTES: usize = 128;
const LIGHT_ARRAY_BYTES: usize = 32;

/// States that registers cannot hold, and of which 48 KiB of shared memory holds one for each of 64 threads.
const STAGED_STATE_BYTES: RangeInclusive<usize> = 257..=640;

/// The largest state whose pending subtrees stay in a thread's local memory, and how many it keeps.
const LOCAL_STATE_BYTES: usize = 32;
const LOCAL_DEPTH: usize = 28;

const fn has_light_state(state: Layout) -> bool {
    state.size <= LIGHT_STATE_BYTES && state.array_bytes <= LIGHT_ARRAY_BYTES
}

/// What schedules need to know about a monoid.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub state: Layout,
    pub input: Layout,
    pub is_commutative: bool,
    pub has_own_tile: bool,
    /// Where the state is not light.
    pub structure: Option<&'static Structure>,
}

impl Profile {
    #[inline]
    pub fn of<M: ReduceOp>() -> Self {
        let structure = if const { has_light_state(M::LAYOUT) } { None } else { Some(Structure::of::<M>()) };
        Self {
            state: M::LAYOUT,
            input: M::Input::LAYOUT,
            is_commutative: M::COMMUTATIVE,
            has_own_tile: M::__OWN_TILE,
            structure,
        }
    }

    /// The columns that a lane can take together: enough to load 4 bytes, while their states stay small.
    pub fn column_vector(&self) -> usize {
        let count = (4 / self.input.size).min(64 / self.state.size);
        if self.input.size == self.input.align { 1 << count.max(1).ilog2() } else { 1 }
    }

    /// The monoid that the kernel of a schedule runs.
    pub fn under(&self, schedule: Schedule) -> Self {
        let count = if schedule == Schedule::ColumnVectors { self.column_vector() } else { 1 };
        let widened = |layout: Layout| Layout { size: count * layout.size, used: count * layout.size, ..layout };
        Self { state: widened(self.state), input: widened(self.input), ..*self }
    }

    /// The bytes of a state in a table of groups.
    pub fn stored_bytes(&self) -> usize {
        self.state.used.max(1).next_multiple_of(4)
    }

    /// Whether registers can hold a tile of elements.
    pub fn is_buffered(&self) -> bool {
        self.input.size <= BUFFERED_INPUT_BYTES
    }

    /// Whether a state and a join for each tile cost little.
    pub fn is_light(&self) -> bool {
        self.is_buffered() && has_light_state(self.state)
    }

    /// Whether whole tiles go through `fold_tile`, as the fixed tree requires of an override.
    pub fn is_tiled(&self) -> bool {
        self.is_light() || (!self.is_commutative && (self.has_own_tile || self.is_buffered()))
    }

    /// Whether each thread of a block has room in shared memory for a state that registers cannot hold.
    pub fn is_staged(&self) -> bool {
        let is_indexed = self.structure.is_some_and(|found| found.split.is_indexed);
        self.is_commutative
            && (STAGED_STATE_BYTES.contains(&self.state.size)
                || (is_indexed && self.state.size < *STAGED_STATE_BYTES.start()))
    }

    /// Whether a part of a tile gets straight-line code. Blocks have too few such parts to pay for it.
    pub fn has_short_rows(&self, schedule: Schedule) -> bool {
        self.is_light() && !matches!(schedule, Schedule::Blocks | Schedule::Queued)
    }

    /// Whether a whole warp that keeps order joins several rounds at once. No warp has a column to itself.
    pub fn has_batches(&self, schedule: Schedule) -> bool {
        self.is_light() && !matches!(schedule, Schedule::Columns | Schedule::ColumnVectors)
    }

    /// Whether a warp's leaves are too wide for a lane to load, and narrow enough to pass through shared memory.
    pub fn is_transposed(&self) -> bool {
        (4..=8).contains(&self.input.size)
    }

    /// Whether the aligned form of a kernel takes rows that start anywhere, by finding their first vector.
    pub fn peels(&self, form: &[Token], variant: Variant) -> bool {
        let is_one_array = form == [Token::Elements] && self.input.size == self.input.align;
        let is_long_row = variant.schedule == Schedule::Blocks && variant.rank == RANKS[0];
        is_one_array && is_long_row && self.is_commutative && self.is_light()
    }

    /// The adjacent elements that make a vector of 16 bytes.
    pub fn vector(&self) -> usize {
        if self.is_buffered() { 16 / self.input.align } else { 1 }
    }

    /// Whether a thread can take several outputs of at most `len` elements, with loads of this kind.
    #[cfg(feature = "gpu")]
    pub fn has_short(&self, len: usize, is_aligned: bool) -> bool {
        self.is_light() && (!is_aligned || self.vector() <= len)
    }

    /// The adjacent elements that a lane takes at a time.
    pub fn run(&self, variant: Variant) -> usize {
        if variant.is_aligned { self.vector() } else { 1 }
    }

    /// The tiles that a lane loads before it folds one, so that 64 bytes are on their way.
    pub fn tiles(&self, variant: Variant) -> usize {
        if matches!(variant.schedule, Schedule::Sinks { .. }) {
            return self.sink_tiles();
        }
        let most = match (self.is_commutative, variant.schedule) {
            (true, _) => 4,
            // In order they are adjacent, so only long rows have enough, and more would crowd the registers.
            (false, Schedule::Blocks) => 2,
            (false, _) => 1,
        };
        if self.is_light() && variant.is_aligned { (64 / (TILE * self.input.size)).clamp(1, most) } else { 1 }
    }

    pub fn selects(&self) -> bool {
        self.structure.iter().flat_map(|found| &found.split.sinks).any(|sink| matches!(sink, Sink::Selection { .. }))
    }

    /// The same for sinks. A selection's buffer has room for one tile from each thread.
    pub fn sink_tiles(&self) -> usize {
        if self.selects() { 1 } else { (4 / self.input.size).max(1) }
    }

    /// The threads in a block, and the blocks that a multiprocessor should hold. Each row gives the most bytes of a state
    /// and of an element for which the schedule fits in the registers that this leaves.
    pub fn occupancy(&self, schedule: Schedule) -> (usize, usize) {
        match (self.state.size, self.input.size, schedule) {
            // The tuner chooses the block, and these only bound the registers.
            (.., Schedule::Sinks { .. }) => (1024, 1),
            (.., Schedule::Warps { .. }) => (32, 16),
            (_, ..=8, Schedule::GroupTables { .. }) if self.stored_bytes() <= 8 => (128, 8),
            (.., Schedule::GroupTables { .. }) => (128, 4),
            (_, ..=8, Schedule::Digits | Schedule::Scatter) => (256, 4),
            (.., Schedule::Digits | Schedule::Scatter | Schedule::GroupOffsets | Schedule::Keys) => (256, 2),
            (.., Schedule::Lines { kernel: LineKernel::ScanInOnePass { .. }, .. }) => (256, 3),
            (.., Schedule::Lines { kernel: LineKernel::HeldRows { .. }, .. }) => (512, 2),
            (..=8, ..=4, Schedule::Lines { .. }) => (128, 7),
            (.., Schedule::Lines { kernel: LineKernel::WindowGroups(_), .. }) => (128, 3),
            (.., Schedule::Lines { .. }) => (128, 4),
            (..=256, ..) if self.is_staged() => (128, 4),
            _ if self.is_staged() => (64, 4),
            (17.., _, Schedule::ColumnVectors) => (256, 3),
            (..=32, ..=8, Schedule::Short(_) | Schedule::Columns | Schedule::ColumnVectors) => (256, 4),
            (..=32, ..=8, Schedule::Blocks | Schedule::Queued) if self.is_commutative => (512, 2),
            (..=32, ..=4, Schedule::Groups) if self.is_commutative => (128, 8),
            (..=16, ..=4, Schedule::Segments { .. }) => (256, 4),
            (..=8, ..=4, Schedule::Blocks) => (256, 4),
            // These keep more in registers, and in shared memory.
            (..=32, ..=8, _) => (256, 3),
            (..=40, ..=4, Schedule::Blocks) if self.is_commutative => (256, 3),
            (..=256, ..) => (256, 2),
            _ => (128, 2),
        }
    }

    /// The subtrees that a thread holds in its own memory. Larger states keep them in the workspace,
    /// because the driver reserves a thread's own memory for every thread that could run.
    pub fn own_depth(&self) -> usize {
        if self.state.size <= LOCAL_STATE_BYTES { LOCAL_DEPTH } else { 0 }
    }
}
