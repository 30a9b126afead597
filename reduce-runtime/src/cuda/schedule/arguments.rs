//! The fixed part of every kernel's arguments, as one definition for Rust and for CUDA C.

macro_rules! arguments {
    ($($(#[$doc:meta])* $name:ident: $ty:ty as $c_type:literal,)*) => {
        /// The kernel's struct goes on with the kept dimensions, and then the reduced ones.
        #[repr(C)]
        #[cfg(feature = "gpu")]
        pub struct Arguments {
            $($(#[$doc])* pub $name: $ty,)*
        }

        #[cfg(feature = "gpu")]
        const _: () = assert!(size_of::<Arguments>() == 0 $(+ size_of::<$ty>())*, "padding would be read as words");

        /// The C struct. It needs `Dim`, from inputs.cuh.
        pub const DEFINITION: &str = concat!(
            "namespace rt {\n\ntemplate <class K> struct Arguments {\n",
            $("  ", $c_type, " ", stringify!($name), ";\n  static_assert(sizeof(", stringify!($name), ") == sizeof(", stringify!($ty), "));\n",)*
            "  Dim<K::INPUTS> dims[K::DIMS];\n};\n\n}  // namespace rt\n"
        );
    };
}

arguments! {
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
    /// See `offset_at` in launch.cuh.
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
