//! The fixed part of every kernel's arguments, as one definition for Rust and for CUDA C.

macro_rules! arguments {
    (
        $(#[$about:meta])* $struct:ident, $(#[$cfg:meta])* $definition:ident = $opening:literal, $closing:literal;
        $($(#[$doc:meta])* $name:ident: $ty:ty as $c_type:literal,)*
    ) => {
        $(#[$about])*
        #[repr(C)]
        #[cfg(feature = "gpu")]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $struct {
            $($(#[$doc])* pub $name: $ty,)*
        }

        #[cfg(feature = "gpu")]
        const _: () = assert!(size_of::<$struct>() == 0 $(+ size_of::<$ty>())*, "padding would be read as words");

        /// The C struct.
        $(#[$cfg])*
        pub const $definition: &str = concat!(
            "namespace rt {\n\n", $opening, " {\n",
            $("  ", $c_type, " ", stringify!($name), ";\n  static_assert(sizeof(", stringify!($name), ") == sizeof(", stringify!($ty), "));\n",)*
            $closing, "};\n\n}  // namespace rt\n"
        );
    };
}

arguments! {
    /// The kernel's struct goes on with the kept dimensions, and then the reduced ones. It needs `Dim`, from inputs.cuh.
    Arguments, DEFINITION = "template <class K> struct Arguments", "  Dim<K::INPUTS> dims[K::DIMS];\n";
    outputs: u64 as "u64",
    /// The elements of each output.
    len: u64 as "u64",
    /// The index of the first element.
    first: u64 as "u64",
    /// This, and those down to `capacity`, are the `Grid`'s, unless they say otherwise.
    span: u64 as "u64",
    items: u64 as "u64",
    long_len: u64 as "u64",
    own_bytes: u64 as "u64",
    columns_log: u32 as "u32",
    lanes_log: u32 as "u32",
    groups_log: u32 as "u32",
    pieces: u32 as "u32",
    depth: u32 as "u32",
    /// The number of kept dimensions.
    kept: u32 as "u32",
    /// The number of reduced dimensions.
    reduced: u32 as "u32",
    capacity: u32 as "u32",
    results: u64 as "typename K::M::Output*",
    /// The states of the blocks that share an output.
    partials: u64 as "typename K::M::State*",
    /// `own_bytes` for each block: pending subtrees that are too large for local memory, arenas and buffers.
    stacks: u64 as "typename K::M::State*",
    /// Counters of the blocks that have written their partials.
    tickets: u64 as "u32*",
    /// The long segments that are left to the second kernel.
    queue: u64 as "u64*",
    offsets: u64 as "const void*",
    /// See `integer_at` in launch.cuh.
    offset_type: u64 as "u64",
    /// For a pass of a sort by id: the lowest bit of its digit, and where the ids go.
    digit_shift: u64 as "u64",
    sorted_ids: u64 as "u32*",
    /// In pinned host memory: a fault's code, and the signal.
    status: u64 as "volatile u32*",
    /// Whether to set the signal when the result is there.
    signal: u32 as "u32",
    /// Whether the result is the state, and not its output.
    keeps_state: u32 as "u32",
}

arguments! {
    /// The last parameter of a kernel that gives a result for each element.
    LineArguments, #[cfg(feature = "gpu")] LINE_DEFINITION = "struct LineArguments", "";
    /// These two are the `ResultLayout`'s.
    result_len: u64 as "u64",
    inner: u64 as "u64",
    /// The threads or blocks that each row has.
    pieces: u64 as "u64",
    /// A scan's first and last state of each line, or zero.
    carried: u64 as "u64",
    last_states: u64 as "u64",
    /// For a map, each line's result, or zero.
    rows: u64 as "u64",
    /// See `Board` in scan.cuh.
    board: u64 as "u64",
    /// These three, and `group_len`, are the `Window`'s.
    width: u64 as "u64",
    lead: u64 as "u64",
    step: u64 as "u64",
    /// The bounds of windows, or zero, with their types as `integer_at` takes them.
    starts: u64 as "u64",
    ends: u64 as "u64",
    start_type: u32 as "u32",
    end_type: u32 as "u32",
    group_len: u32 as "u32",
    /// The base-2 logarithm of a number of leaves, which each kernel explains.
    height: u32 as "u32",
    is_from_right: u32 as "u32",
    /// Whether each line's elements follow those of the one before it.
    is_packed: u32 as "u32",
}
