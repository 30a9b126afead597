//! The schedule for groups, as a pure function of their number, the monoid's sizes and the GPU's.

use super::tuning::{Grid, Tuner};
use super::variant::{RANKS, Schedule, Variant};
use crate::TILE;
use crate::monoid::tree::MAX_RUN;

const WARP: usize = 32;

/// The values of a digit, and the elements that a block sorts, as in partition.cuh.
pub const DIGITS: usize = 256;
const ROUND: usize = DIGITS * TILE;

/// The most bytes of a table for each thread, and for each warp. Larger ones leave too few warps on a multiprocessor.
const THREAD_TABLE_BYTES: usize = 640;
const WARP_TABLE_BYTES: usize = 16 << 10;

/// The largest element that a sort moves. For a larger one it moves positions.
const MOVED_BYTES: usize = 16;

impl Tuner {
    /// The grid for tables, where they serve. The profile is that of elements with their ids.
    pub fn group_tables(&self, groups: usize, len: usize, is_aligned: bool) -> Option<Grid> {
        let bytes = groups.saturating_mul(self.profile.stored_bytes());
        let grids =
            [(true, THREAD_TABLE_BYTES), (false, WARP_TABLE_BYTES)].into_iter().filter(|&(_, most)| bytes <= most);
        let mut grid = grids
            .map(|(is_per_thread, _)| {
                let grid = self.start(Variant {
                    schedule: Schedule::GroupTables { is_per_thread },
                    is_aligned,
                    rank: RANKS[0],
                });
                Grid { shared_bytes: bytes * grid.threads / if is_per_thread { 1 } else { WARP }, ..grid }
            })
            .find(|grid| {
                grid.shared_bytes <= self.shared_bytes && self.profile.is_commutative && self.profile.is_light()
            })?;
        // A block's partials absorb one state for each run.
        let longest = grid.threads * MAX_RUN * MAX_RUN;
        self.share_out(&mut grid, len, longest);
        Some(grid)
    }

    /// Whether a sort can move elements of this size.
    pub fn can_move(&self, bytes: usize) -> bool {
        bytes <= MOVED_BYTES && round_bytes(bytes) <= self.shared_bytes
    }

    /// The grid that counts digits. The profile is that of the ids.
    pub fn digits(&self, len: usize, is_aligned: bool) -> Grid {
        let mut grid = self.start(Variant { schedule: Schedule::Digits, is_aligned, rank: RANKS[0] });
        self.share_out(&mut grid, len, usize::MAX);
        Grid { partials: (len.div_ceil(ROUND) + grid.blocks) * DIGITS, partial_bytes: 4, tickets: 1, ..grid }
    }

    /// The grid that then moves elements of this size. The profile is that of elements with their ids.
    pub fn scatter(&self, digits: &Grid, len: usize, bytes: usize) -> Grid {
        let grid = self.start(Variant { schedule: Schedule::Scatter, is_aligned: false, rank: RANKS[0] });
        Grid { blocks: len.div_ceil(ROUND).max(1), span: digits.span, shared_bytes: round_bytes(bytes), ..grid }
    }

    pub fn group_offsets(&self, groups: usize) -> Grid {
        let grid = self.start(Variant { schedule: Schedule::GroupOffsets, is_aligned: false, rank: RANKS[0] });
        Grid { blocks: (groups + 1).div_ceil(grid.threads), ..grid }
    }

    /// Gives each block that the GPU holds an equal number of whole rounds.
    fn share_out(&self, grid: &mut Grid, len: usize, longest: usize) {
        let fitting =
            (self.shared_bytes / grid.shared_bytes.max(1)).clamp(1, self.profile.occupancy(grid.variant.schedule).1);
        grid.span =
            len.div_ceil(self.multiprocessors * fitting).max(1).next_multiple_of(grid.threads * TILE).min(longest);
        grid.blocks = len.div_ceil(grid.span).max(1);
    }
}

/// The shared memory in which a block sorts a round of elements and their ids.
fn round_bytes(element_bytes: usize) -> usize {
    ROUND * (4 + element_bytes)
}

/// The passes that sort by ids below this.
pub fn passes(groups: usize) -> u32 {
    groups.next_power_of_two().ilog2().div_ceil(DIGITS.ilog2()).max(1)
}
