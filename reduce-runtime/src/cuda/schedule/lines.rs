//! The kernels of scans, windows and maps, as a pure function of the lines, the monoid's sizes and the GPU's.

use super::profile::Profile;
use super::tuning::{Grid, Tuner, check_size, rank};
use super::variant::{LineKernel, RANKS, RowLoads, Schedule, Variant};
use crate::monoid::value::Layout;
use crate::plan::{Geometry, ResultLayout};
use crate::{Error, Result, TILE, Window};

const WARP: usize = 32;

/// The largest element or result that passes through a stage.
const STAGED_BYTES: usize = 16;

/// The largest state that a scan shuffles and publishes, and of which a thread holds 16 for its windows.
const SHUFFLED_STATE_BYTES: usize = 64;

/// A thread holds several states and 16 elements, and the driver reserves that for every thread that could run.
const MAX_STATE_BYTES: usize = 2048;
const MAX_INPUT_BYTES: usize = 256;

/// The shared memory that a block of a scan in one pass aims for, which lets three of them share a multiprocessor.
const TILE_BYTES: usize = 68 << 10;

/// The bytes of a row that a thread holds in registers, and the longest row that takes only one tile from each.
const HELD_BYTES: usize = 128;
const ONE_TILE_LEN: usize = 128;

/// The threads in a block of held rows: the fewest, the usual number in a cluster, and the most. Small blocks overlap
/// their waits better, as long as the cluster is one that every GPU with clusters can place.
const HOLDING_THREADS: (usize, usize, usize) = (128, 256, 512);
const USUAL_CLUSTER: usize = 8;

/// The tiles for each multiprocessor from which a scan's tiles may be larger.
const BUSY_TILES: usize = 6;

/// What passes through a warp's stage in shared memory. See lines.cuh.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub has_input: bool,
    pub has_result: bool,
    pub slot_bytes: usize,
}

impl Stage {
    pub fn new(profile: &Profile, result: Layout, are_rows: bool) -> Self {
        let [input, result] =
            [profile.input, result].map(|value| (are_rows && value.size <= STAGED_BYTES).then_some(value.size));
        let slot_bytes = input.max(result).map_or(0, |bytes| bytes.next_power_of_two().max(4));
        Self { has_input: input.is_some(), has_result: result.is_some(), slot_bytes }
    }

    pub fn bytes(self) -> usize {
        (WARP * TILE + if self.slot_bytes > 4 { WARP } else { TILE }) * self.slot_bytes
    }
}

/// One launch, with its `LineArguments`.
#[derive(Clone, Copy, Debug)]
pub struct LineGrid {
    pub grid: Grid,
    pub pieces: usize,
    pub height: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct LineTuner<'a> {
    pub tuner: Tuner,
    pub geometry: &'a Geometry,
    pub layout: &'a ResultLayout,
    pub result: Layout,
    pub has_segments: bool,
    /// Whether each line's elements are adjacent, and are read forwards.
    pub is_forward: bool,
}

impl LineTuner<'_> {
    /// The elements of all lines.
    pub fn elements(&self) -> usize {
        if self.has_segments { self.geometry.len } else { self.geometry.outputs * self.geometry.len }
    }

    /// The launches of a scan.
    pub fn scan(&self, is_exclusive: bool) -> Result<Vec<LineGrid>> {
        self.check_sizes(self.tuner.profile.state)?;
        if let Some(grid) = self.one_pass(is_exclusive)? {
            return Ok(vec![grid]);
        }
        let len = self.geometry.len;
        self.after_subtrees(len - 1, self.threads(LineKernel::Scan { is_exclusive }, TILE, len.div_ceil(TILE), 1)?)
    }

    /// The launches for fixed windows, or for bounds.
    pub fn windows(&self, window: Option<Window>) -> Result<Vec<LineGrid>> {
        self.check_sizes(self.tuner.profile.state)?;
        let len = self.geometry.len;
        let last = match window {
            Some(window @ Window { step: 1, lead, .. }) if self.is_small() => {
                let leaves = (len + lead % TILE).div_ceil(TILE);
                self.threads(LineKernel::WindowGroups(window.group_len()), TILE, leaves, 2)?
            }
            _ => self.threads(LineKernel::EachWindow, 1, self.layout.len, 0)?,
        };
        self.after_subtrees(window.map_or(len, |window| len.min(window.width - window.group_len())), last)
    }

    /// The launch of a map whose rows fit in registers, with results of the layout `row`. `inputs` has the size of each
    /// array's elements, and `is_aligned` says whether each array and the results start with a vector.
    pub fn held_rows(
        &self,
        row: Layout,
        inputs: &[Option<usize>],
        is_aligned: bool,
        largest_cluster: usize,
    ) -> Option<LineGrid> {
        let (geometry, len, vector) = (self.geometry, self.geometry.len, self.tuner.profile.vector());
        let is_light = self.is_small()
            && self.tuner.profile.is_commutative
            && row.size.max(self.result.size) <= SHUFFLED_STATE_BYTES;
        let are_rows =
            !self.has_segments && self.layout.inner == 1 && rank(geometry) == Ok(RANKS[0]) && !geometry.has_columns();
        if !is_light || !are_rows || self.elements() == 0 {
            return None;
        }
        let pitch = |number: usize| if geometry.outputs > 1 { geometry.kept[0].strides[number] } else { len as isize };
        let arrays = || inputs.iter().enumerate().filter_map(|(number, size)| Some((number, (*size)?)));
        let held = || arrays().filter(|&(number, _)| pitch(number) != 0);
        // Each row of an input must be as far from a vector's start as that row of the results.
        let is_in_step = held().all(|(number, _)| (pitch(number) - len as isize) % vector as isize == 0);
        let loads = match is_aligned && self.is_forward && is_in_step {
            false => RowLoads::Scalar,
            true if len.is_multiple_of(vector) => RowLoads::Vector,
            true => RowLoads::Peeled,
        };
        // A load of one narrow element takes a whole register.
        let bytes: usize = held().map(|(_, size)| if loads == RowLoads::Scalar { size.max(4) } else { size }).sum();
        let tiles = 1 << (HELD_BYTES / TILE / bytes.max(1)).clamp(1, 4).min(len.div_ceil(ONE_TILE_LEN)).ilog2();
        let wanted = (len / TILE).div_ceil(tiles).max(1);
        let (fewest, usual, most) = HOLDING_THREADS;
        let cluster = match wanted.div_ceil(usual) {
            blocks if wanted > most && blocks <= largest_cluster.min(USUAL_CLUSTER) => blocks,
            _ => Some(wanted.div_ceil(most)).filter(|&blocks| blocks <= largest_cluster)?,
        };
        let lanes =
            if wanted <= fewest { wanted.next_power_of_two() } else { wanted.div_ceil(cluster).next_multiple_of(WARP) };
        let shared_inputs = arrays().map(|(number, _)| u8::from(pitch(number) == 0) << number).sum();
        let (grid, _) =
            self.start(LineKernel::HeldRows { loads, tiles, shared_inputs, has_cluster: cluster > 1 }).ok()?;
        let (threads, rows) = (lanes.max(fewest), (fewest / lanes).max(1));
        let grid = Grid { threads, cluster, blocks: blocks(geometry.outputs.div_ceil(rows) * cluster).ok()?, ..grid };
        Some(LineGrid { grid, pieces: lanes, height: rows.ilog2() })
    }

    /// The launch that maps lines whose results are known.
    pub fn map_each(&self) -> Result<LineGrid> {
        self.check_sizes(Layout { size: 0, ..self.result })?;
        self.threads(LineKernel::MapEach, TILE, self.geometry.len.div_ceil(TILE), 1)
    }

    /// `state` is what a thread holds beside its elements and results.
    fn check_sizes(&self, state: Layout) -> Result<()> {
        let [state, result, input] = [state, self.result, self.tuner.profile.input].map(|value| value.size);
        if state.max(result) > MAX_STATE_BYTES || input > MAX_INPUT_BYTES {
            return Err(Error::Input(format!(
                "where a GPU gives a result for each element, a running state and a result have at most {MAX_STATE_BYTES} bytes \
                 and an element {MAX_INPUT_BYTES}, and these have {state}, {result} and {input}; run it on the CPU"
            )));
        }
        check_size(self.elements())
    }

    fn is_small(&self) -> bool {
        self.tuner.profile.is_light() && self.tuner.profile.state.size <= SHUFFLED_STATE_BYTES
    }

    /// A grid with no blocks yet, and its stage.
    fn start(&self, kernel: LineKernel) -> Result<(Grid, Stage)> {
        let rank = rank(self.geometry)?;
        let are_rows = self.layout.inner == 1 && rank == RANKS[0];
        let grid = self.tuner.start(Variant {
            schedule: Schedule::Lines { kernel, are_rows },
            is_aligned: are_rows && self.is_forward,
            rank,
        });
        Ok((grid, Stage::new(&self.tuner.profile, self.result, are_rows)))
    }

    /// A thread for each piece of `span` elements. A row has so many `pieces`, and a segment `spare` more than whole ones.
    fn threads(&self, kernel: LineKernel, span: usize, pieces: usize, spare: usize) -> Result<LineGrid> {
        let ((grid, stage), lines) = (self.start(kernel)?, self.geometry.outputs);
        // A thread of the last kernel checks each segment's offsets.
        let checking = if kernel == LineKernel::Subtrees { 1 } else { lines };
        let threads =
            if self.has_segments { (self.elements() / span + spare * lines).max(checking) } else { lines * pieces };
        let (blocks, shared_bytes) = (blocks(threads.div_ceil(grid.threads))?, grid.threads / WARP * stage.bytes());
        Ok(LineGrid { grid: Grid { blocks, shared_bytes, ..grid }, pieces, height: 0 })
    }

    /// Makes the subtrees of up to `longest` elements first.
    fn after_subtrees(&self, longest: usize, last: LineGrid) -> Result<Vec<LineGrid>> {
        let subtrees = (0..).take_while(|height| TILE << height <= longest).map(|height| {
            let span = TILE << height;
            Ok(LineGrid { height, ..self.threads(LineKernel::Subtrees, span, self.geometry.len / span, 0)? })
        });
        subtrees.chain([Ok(last)]).collect()
    }

    fn one_pass(&self, is_exclusive: bool) -> Result<Option<LineGrid>> {
        let (grid, stage) = self.start(LineKernel::ScanInOnePass { is_exclusive, strips: 1 })?;
        if self.has_segments || !stage.has_input || !self.is_small() {
            return Ok(None);
        }
        let (lines, leaves) = (self.geometry.outputs, self.geometry.len.div_ceil(TILE));
        let bytes = |strips: usize| strips * grid.threads / WARP * stage.bytes();
        // Large tiles hide the wait for earlier ones. Small tiles keep a small input's multiprocessors busy.
        let is_busy = |strips: usize| lines * leaves >= BUSY_TILES * strips * grid.threads * self.tuner.multiprocessors;
        let fits = |&strips: &usize| {
            bytes(strips) <= TILE_BYTES.min(self.tuner.shared_bytes)
                && (strips == 1 || (leaves > grid.threads && is_busy(strips)))
        };
        let Some(strips) = [4, 2, 1].into_iter().find(fits) else { return Ok(None) };
        let (grid, _) = self.start(LineKernel::ScanInOnePass { is_exclusive, strips })?;
        let tile = strips * grid.threads;
        let (padded, pieces) = (leaves.next_power_of_two().min(tile), leaves.div_ceil(tile));
        let grid =
            Grid { blocks: blocks(lines.div_ceil(tile / padded) * pieces)?, shared_bytes: bytes(strips), ..grid };
        Ok(Some(LineGrid { grid, pieces, height: padded.ilog2() }))
    }
}

fn blocks(count: usize) -> Result<usize> {
    let too_many =
        || Error::Input(format!("the call needs {count} blocks, and a GPU starts fewer than 2^31; split the input"));
    (count < 1 << 31).then_some(count).ok_or_else(too_many)
}

/// The words of the board of so many tiles. See scan.cuh.
pub fn board_words(tiles: usize, state: Layout) -> usize {
    const UPPER_LEVELS: usize = 6;
    1 + (tiles + UPPER_LEVELS * (tiles / WARP + 1)) * state.size.div_ceil(4)
}
