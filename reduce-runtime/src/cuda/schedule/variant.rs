//! What a kernel is compiled for. Everything else about a call is an argument.

/// How threads share the outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "`cuda_source` shows one schedule"))]
pub enum Schedule {
    /// A thread for several outputs, each of at most this many elements: one of [`SHORT_LENS`].
    Short(usize),
    /// From one lane to a warp for each row.
    Groups,
    /// One block or several for each row.
    Blocks,
    /// Adjacent lanes take adjacent outputs, which further lanes, warps and blocks may share.
    Columns,
    /// Like `Columns`, but a lane loads a few adjacent columns at once.
    ColumnVectors,
    /// A lane group or a warp for each segment. Where they are tiny, a thread first tries several at a time.
    Segments {
        are_tiny: bool,
    },
    /// Blocks for the segments that `Segments` queued.
    Queued,
    /// A block for each piece of an output or a segment, whose threads share the state's tables and selections.
    Sinks {
        is_on_chip: bool,
    },
    /// A warp for each such piece, which holds one large state.
    Warps {
        is_on_chip: bool,
    },
    /// Each thread, or each warp, has a state for every group.
    GroupTables {
        is_per_thread: bool,
    },
    /// The kernels of a sort by id: the two of each pass, and the last.
    Digits,
    Scatter,
    GroupOffsets,
    /// Numbers the distinct keys.
    Keys,
    /// A kernel of a call that gives a result for each element. Rows have adjacent results, and one dimension.
    Lines {
        kernel: LineKernel,
        are_rows: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "`cuda_source` shows one schedule"))]
pub enum RowLoads {
    Scalar,
    Vector,
    /// Vectors, from the first aligned one of each row.
    Peeled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "`cuda_source` shows one schedule"))]
pub enum LineKernel {
    /// The subtrees of one height, which the others read.
    Subtrees,
    Scan {
        is_exclusive: bool,
    },
    /// It needs no subtrees, and each warp takes so many strips of 32 leaves.
    ScanInOnePass {
        is_exclusive: bool,
        strips: usize,
    },
    /// A thread for 16 fixed windows, in groups of this length.
    WindowGroups(usize),
    EachWindow,
    /// Threads that each hold so many tiles of a row while it is reduced, and then map them. An input that all rows
    /// share has its bit set, and is read again instead.
    HeldRows {
        loads: RowLoads,
        tiles: usize,
        shared_inputs: u8,
        has_cluster: bool,
    },
    /// A thread for each leaf, after a reduction.
    MapEach,
}

#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "`cuda_source` shows one schedule"))]
pub const SHORT_LENS: [usize; 3] = [4, 8, 16];

/// Segments are tiny when their mean length is below this.
pub const TINY_LEN: usize = 8;

/// The sizes of the array of dimensions that a kernel takes.
pub const RANKS: [usize; 3] = [2, 6, 48];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub schedule: Schedule,
    /// Whether every run of elements is adjacent and aligned for vector loads, but for a start that is peeled.
    /// For lines, whether the elements are adjacent and are read forwards.
    pub is_aligned: bool,
    /// One of [`RANKS`].
    pub rank: usize,
}

/// One step of a walk through a call's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "`cuda_source` shows one array"))]
pub enum Token {
    Elements,
    PerOutput,
    Splat,
    Bitmap,
    /// Each element is its own position.
    Position,
    /// The input that follows, at listed positions and with their indices.
    Gather,
    /// Starts a tuple.
    Open,
    Close,
}

#[cfg(feature = "gpu")]
pub type Form = smallvec::SmallVec<[Token; 16]>;

/// The kinds of a call's inputs, for [`Compiler::precompile`](crate::cuda::Compiler::precompile).
#[cfg(feature = "gpu")]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inputs {
    /// An array or a view.
    Array,
    /// [`per_output`](crate::per_output).
    PerOutput,
    /// [`splat`](crate::splat).
    Splat,
    /// The validity bitmap of an Arrow array.
    Bitmap,
    /// A tuple of inputs.
    Tuple(Vec<Inputs>),
}

#[cfg(feature = "gpu")]
impl Inputs {
    pub(in crate::cuda) fn form(&self) -> Form {
        let only = |token| Form::from_elem(token, 1);
        match self {
            Self::Array => only(Token::Elements),
            Self::PerOutput => only(Token::PerOutput),
            Self::Splat => only(Token::Splat),
            Self::Bitmap => only(Token::Bitmap),
            Self::Tuple(parts) => {
                [Token::Open].into_iter().chain(parts.iter().flat_map(Self::form)).chain([Token::Close]).collect()
            }
        }
    }
}
