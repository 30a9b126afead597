//! How lanes are used for a shape, as a pure function of it.

use crate::cpu::lanes::LANES;
use crate::cpu::row::BLOCK;
use crate::plan::Geometry;

/// What the lanes of a vector hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneUse {
    /// Elements of one output.
    Along,
    /// The same for a state that has no lanes, and a row that is worth a thread's while on its own.
    Alone(usize),
    /// The same for evenly spaced rows, which one loop takes one after the other.
    EachRow,
    /// One short row each, transposed a tile at a time.
    Rows,
    /// One column each.
    Columns,
    /// The elements of a few rows, where columns are too few to fill them.
    Narrow,
    /// One output each, of a dense copy, where neither outputs nor elements come in long, even runs. A panel takes whole
    /// steps along the kept dimension of this number, and each step has so many outputs.
    Gathered { along: usize, step: usize },
}

/// The outputs of a gathered panel.
const GATHERED: usize = 256;

/// A panel of fewer elements costs more to start than to copy.
pub const SMALL_PANEL: usize = 256;

impl LaneUse {
    /// `is_cheap` says that transposing an element costs more than absorbing it.
    pub fn choose(geometry: &Geometry, has_lanes: bool, is_commutative: bool, is_cheap: bool) -> Self {
        let transposed = match (is_commutative, is_cheap) {
            (true, true) => 4..128,
            (true, false) => 1..512,
            (false, _) => 1..4096,
        };
        let (run, len) = (geometry.inner_kept().len, geometry.len);
        let has_runs =
            geometry.reduced.len() == 1 && (geometry.kept.len() == 1 || run.saturating_mul(len) >= SMALL_PANEL);
        let is_narrow = has_runs && run < LANES && len >= 4 * LANES && geometry.has_packed_columns();
        let is_across = has_lanes && geometry.outputs >= LANES && (geometry.has_columns() || len < transposed.end);
        if len == 0 {
            Self::Along
        } else if has_lanes && is_commutative && is_narrow {
            Self::Narrow
        } else if is_across && !(has_runs && run >= LANES) {
            let (mut along, mut step) = (geometry.kept.len() - 1, 1);
            while along > 0 && step * geometry.kept[along].len < GATHERED {
                (along, step) = (along - 1, step * geometry.kept[along].len);
            }
            Self::Gathered { along, step }
        } else if is_across && geometry.has_columns() {
            Self::Columns
        } else if is_across && len >= transposed.start {
            Self::Rows
        } else if has_runs && len <= BLOCK && !(geometry.has_columns() && run >= LANES) {
            Self::EachRow
        } else {
            Self::Along
        }
    }

    /// The evenly spaced outputs that no panel crosses.
    pub fn run(self, geometry: &Geometry) -> usize {
        match self {
            Self::Along | Self::Alone(_) => geometry.outputs,
            Self::Gathered { along, step } => geometry.kept[along].len * step,
            _ => geometry.inner_kept().len,
        }
    }

    /// The outputs in a panel, and the elements of each that it folds before it joins.
    pub fn panel(self, geometry: &Geometry) -> (usize, usize) {
        match self {
            Self::Along | Self::Narrow => (LANES, BLOCK),
            Self::Alone(block_len) => (1, block_len),
            Self::EachRow | Self::Rows => (512, BLOCK),
            Self::Columns => (2048, 1024),
            Self::Gathered { step, .. } => {
                (GATHERED.next_multiple_of(step), BLOCK / self.run(geometry).min(GATHERED).next_power_of_two())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;

    use super::*;
    use crate::plan::Extent;

    fn lane_use(rows: usize, columns: usize, axis: usize, is_commutative: bool) -> LaneUse {
        let extents = [Extent::array(&[rows, columns], &[columns as isize, 1])];
        LaneUse::choose(&Geometry::along(&extents, &[Axis(axis)]).unwrap(), true, is_commutative, false)
    }

    #[test]
    fn lanes_follow_the_shape() {
        assert_eq!(lane_use(1000, 8, 1, true), LaneUse::Rows);
        assert_eq!(lane_use(1000, 1000, 1, true), LaneUse::EachRow);
        assert_eq!(lane_use(1000, 1000, 1, false), LaneUse::Rows);
        assert_eq!(lane_use(15, 8, 1, true), LaneUse::EachRow);
        assert_eq!(lane_use(1000, 16, 0, true), LaneUse::Columns);
        assert_eq!(lane_use(1000, 15, 0, true), LaneUse::Narrow);
        assert_eq!(lane_use(1000, 15, 0, false), LaneUse::EachRow);
        assert_eq!(lane_use(0, 100, 0, true), LaneUse::Along);
    }
}
