//! CUDA C: the prelude, a monoid's definitions, and the entry point of one kernel.

use crate::cuda::schedule::arguments::DEFINITION as ARGUMENTS;
use crate::cuda::schedule::profile::Profile;
use crate::cuda::schedule::variant::{Schedule, TINY_LEN, Token, Variant};
use crate::monoid::callees::{Accumulate, Finish, FoldTile, Identity, Ignores, Join, JoinParallel};
use crate::monoid::stack::with_room_to_describe;
use crate::monoid::tree::MAX_RUN;
use crate::translate::{Callable, Translation};
use crate::{Error, ReduceOp, Result, TileIndices, Value};

pub(super) const PRELUDE: &str = concat!(
    "#ifndef RT_PRELUDE\n#define RT_PRELUDE\n",
    include_str!("../kernels/types.cuh"),
    include_str!("../kernels/operators.cuh"),
    include_str!("../kernels/methods.cuh"),
    include_str!("../kernels/slices.cuh"),
    "#ifdef __CUDACC__\n",
    include_str!("../kernels/collectives.cuh"),
    "#endif\n#endif\n\n",
);

pub(super) const INPUTS: &str = include_str!("../kernels/inputs.cuh");

pub(super) const LAUNCH: &str = include_str!("../kernels/launch.cuh");
const ROW: &str = include_str!("../kernels/row.cuh");

const GROUP_TABLES: &str = include_str!("../kernels/group_tables.cuh");
const PARTITION: &str = include_str!("../kernels/partition.cuh");

/// The name of every kernel's function.
pub const ENTRY: &str = "reduce";

/// The whole source of the kernel that reduces one array with `M`. It needs no CUDA.
///
/// # Panics
///
/// When the monoid has a mistake that rustc cannot see; [`cuda_header`] returns it as an error.
pub fn cuda_source<M: ReduceOp>() -> String {
    #[cfg(not(feature = "gpu"))]
    let variant =
        Variant { schedule: Schedule::Blocks, is_aligned: true, rank: crate::cuda::schedule::variant::RANKS[0] };
    #[cfg(feature = "gpu")]
    let variant = crate::cuda::schedule::tuning::for_one_array(Profile::of::<M>());
    kernel::<M>(&[Token::Elements], variant).unwrap_or_else(|error| panic!("{error}"))
}

/// A self-contained header that defines `M` as the struct `name`, with the warp and block reductions.
///
/// It compiles under NVRTC and nvcc, and headers with different names can be concatenated.
/// `docs/own-kernels.md` lists what it holds.
///
/// # Errors
///
/// When `name` is not a capitalised identifier, or the monoid has a mistake that rustc cannot see.
pub fn cuda_header<M: ReduceOp>(name: &str) -> Result<String> {
    // No keyword has a capital, and the prelude's macros have an underscore.
    let is_name = name.starts_with(|letter: char| letter.is_ascii_uppercase())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !name.starts_with("RT_");
    if !is_name {
        return Err(Error::Input(format!(
            "{name:?} cannot name a CUDA struct; use a capital, then ASCII letters, digits and `_`, and not `RT_`"
        )));
    }
    with_room_to_describe(|| header::<M>(name, |_| String::new()))
}

/// `more` describes further members of the struct.
pub(super) fn header<M: ReduceOp>(name: &str, more: fn(&mut Translation) -> String) -> Result<String> {
    let mut out = Translation::default();
    let (state, input, output) = (M::c_type(&mut out), M::Input::c_type(&mut out), M::Output::c_type(&mut out));
    let identity = Identity::<M>::c_name(&mut out, "");
    let accumulate = Accumulate::<M>::c_name(&mut out, "");
    let join = Join::<M>::c_name(&mut out, "");
    let finish = Finish::<M>::c_name(&mut out, "");
    let fold_tile = FoldTile::<M>::c_name(&mut out, "");
    let ignores = Ignores::<M>::c_name(&mut out, "");
    let join_parallel = JoinParallel::<M>::c_name(&mut out, "");
    let more = more(&mut out);
    let (indices, is_commutative) = (TileIndices::c_type(&mut out), M::COMMUTATIVE);
    let sizes = [M::LAYOUT, M::Input::LAYOUT, M::Output::LAYOUT].map(|layout| layout.size);
    let ([state_size, input_size, output_size], definitions) = (sizes, out.finish()?);
    Ok(format!(
        "{PRELUDE}namespace rt::of_{name} {{

{definitions}struct Monoid {{
  using State = {state};
  using Input = {input};
  using Output = {output};
  using Indices = {indices};
  static constexpr bool COMMUTATIVE = {is_commutative};
  static_assert(sizeof(State) == {state_size} && sizeof(Input) == {input_size} && sizeof(Output) == {output_size});

  static RT_FN State identity(Fault& fault) {{ return {identity}(fault); }}
  static RT_FN void accumulate(State& state, const Input& x, u64 index, Fault& fault) {{ {accumulate}(state, x, index, fault); }}
  static RT_FN void join(State& state, const State& later, Fault& fault) {{ {join}(state, later, fault); }}
  static RT_FN Output finish(const State& state, Fault& fault) {{ return {finish}(state, fault); }}
  static RT_FN State fold_tile(const Array<Input, 16>& tile, Indices indices, Fault& fault) {{ return {fold_tile}(tile, indices, fault); }}
  static RT_FN bool ignores(const State& state, const Input& x, u64 index, Fault& fault) {{ return {ignores}(state, x, index, fault); }}
  template <class Reducer> static RT_FN void join_parallel(State& state, Reducer& reducer, Fault& fault) {{ {join_parallel}(state, reducer, fault); }}
{more}}};

}}  // namespace rt::of_{name}

using {name} = rt::of_{name}::Monoid;

"
    ))
}

pub fn kernel<M: ReduceOp>(form: &[Token], variant: Variant) -> Result<String> {
    let profile = Profile::of::<M>();
    #[cfg(feature = "gpu")]
    if matches!(variant.schedule, Schedule::Sinks { .. } | Schedule::Warps { .. }) {
        let (definitions, members) = super::large::definitions::<M>(&profile, variant)?;
        return Ok(definitions + &entry(&profile, form, variant, &members));
    }
    let setting = if profile.is_staged() { "#define RT_IN_MEMORY true\n" } else { "" };
    let members = match variant.schedule {
        Schedule::GroupTables { .. } => {
            format!("  static constexpr rt::u32 STORED_BYTES = {};\n", profile.stored_bytes())
        }
        _ => String::new(),
    };
    Ok(setting.to_owned() + &cuda_header::<M>("Reduction")? + &entry(&profile, form, variant, &members))
}

/// `members` goes into the kernel's description.
fn entry(profile: &Profile, form: &[Token], variant: Variant, members: &str) -> String {
    let Variant { schedule, is_aligned, rank } = variant;
    let mut parameters = Vec::new();
    let reader = reader(&mut form.iter().copied(), "Reduction::Input", &mut parameters).unwrap_or_default();
    let (monoid, reader) = match (schedule, profile.column_vector()) {
        (Schedule::ColumnVectors, count) => {
            (format!("rt::ColumnVector<Reduction, {count}>"), format!("rt::column_vectors<{count}>({reader})"))
        }
        _ => ("Reduction".to_owned(), reader),
    };
    let profile = profile.under(schedule);
    let (inputs, parameters) = (parameters.len(), parameters.concat());
    let (threads, blocks) = profile.occupancy(schedule);
    let (run, tiles, own_depth) = (profile.run(variant), profile.tiles(variant), profile.own_depth());
    let (is_buffered, is_tiled, is_staged) = (profile.is_buffered(), profile.is_tiled(), profile.is_staged());
    let (has_short_rows, has_batches) = (profile.has_short_rows(schedule), profile.has_batches(schedule));
    let (is_transposed, is_peeled) = (profile.is_transposed(), is_aligned && profile.peels(form, variant));
    let short = if let Schedule::Short(len) = schedule { len } else { 0 };
    let tiny = if schedule == (Schedule::Segments { are_tiny: true }) { TINY_LEN } else { 0 };
    let (layout, body, extra) = match schedule {
        Schedule::Short(_) => ("GROUPS", "reduce_short", include_str!("../kernels/short.cuh")),
        Schedule::Groups => ("GROUPS", "reduce_outputs", ""),
        Schedule::Blocks => ("BLOCKS", "reduce_outputs", ""),
        Schedule::Columns => ("COLUMNS", "reduce_outputs", ""),
        Schedule::ColumnVectors => ("COLUMNS", "reduce_outputs", include_str!("../kernels/column_vectors.cuh")),
        Schedule::Segments { .. } => ("GROUPS", "reduce_segments", include_str!("../kernels/segments.cuh")),
        Schedule::Queued => ("BLOCKS", "reduce_queued", include_str!("../kernels/segments.cuh")),
        Schedule::Sinks { .. } => ("BLOCKS", "reduce_into_sinks", include_str!("../kernels/sinks.cuh")),
        Schedule::Warps { .. } => ("BLOCKS", "reduce_by_warps", include_str!("../kernels/warps.cuh")),
        Schedule::GroupTables { is_per_thread: true } => ("BLOCKS", "reduce_into_tables<true>", GROUP_TABLES),
        Schedule::GroupTables { is_per_thread: false } => ("BLOCKS", "reduce_into_tables<false>", GROUP_TABLES),
        Schedule::Digits => ("BLOCKS", "count_digits", PARTITION),
        Schedule::Scatter => ("BLOCKS", "scatter_by_digit", PARTITION),
        Schedule::GroupOffsets => ("BLOCKS", "find_offsets", PARTITION),
        Schedule::Lines { .. } | Schedule::Keys => unreachable!("other files write those kernels"),
    };
    let (fold, outputs) = match schedule {
        Schedule::Sinks { .. } | Schedule::Warps { .. } => ("", include_str!("../kernels/pieces.cuh")),
        Schedule::GroupTables { .. } | Schedule::Digits | Schedule::Scatter | Schedule::GroupOffsets => {
            ("", include_str!("../kernels/groups.cuh"))
        }
        _ if profile.is_commutative => {
            (include_str!("../kernels/any_order.cuh"), include_str!("../kernels/outputs.cuh"))
        }
        _ => (include_str!("../kernels/ordered.cuh"), include_str!("../kernels/outputs.cuh")),
    };
    format!(
        "{INPUTS}{ARGUMENTS}{LAUNCH}{ROW}{fold}{outputs}{extra}
struct Kernel {{
  using M = {monoid};
  static constexpr rt::u32 GROUPS = 0, BLOCKS = 1, COLUMNS = 2, LAYOUT = {layout};
  static constexpr rt::u32 THREADS = {threads}, INPUTS = {inputs}, DIMS = {rank}, RUN = {run}, TILES = {tiles}, OWN_DEPTH = {own_depth}, SHORT = {short}, TINY = {tiny}, MAX_RUN = {MAX_RUN};
  static constexpr bool IS_ALIGNED = {is_aligned}, IS_BUFFERED = {is_buffered}, IS_TILED = {is_tiled}, IS_STAGED = {is_staged};
  static constexpr bool HAS_SHORT_ROWS = {has_short_rows}, HAS_BATCHES = {has_batches}, IS_TRANSPOSED = {is_transposed}, IS_PEELED = {is_peeled};
{members}}};

extern \"C\" __global__ void __launch_bounds__({threads}, {blocks})
{ENTRY}(const __grid_constant__ rt::Arguments<Kernel> args{parameters}) {{
  rt::await_earlier_kernels();
  rt::{body}(args, {reader});
}}
"
    )
}

/// The reader of the next input, whose elements are `item`, or `None` at the end of a tuple.
pub(super) fn reader(
    form: &mut impl Iterator<Item = Token>,
    item: &str,
    parameters: &mut Vec<String>,
) -> Option<String> {
    let (name, parameter) = match form.next()? {
        Token::Close => return None,
        Token::Open => {
            let member = |position| reader(form, &format!("decltype({item}::m_{position})"), parameters);
            return Some(format!("rt::zip<{item}>({})", (0..).map_while(member).collect::<Vec<_>>().join(", ")));
        }
        Token::Gather => {
            let inner = reader(form, &format!("decltype({item}::m_0)"), parameters)?;
            let number = parameters.len();
            parameters.push(format!(", rt::Listed input{number}"));
            return Some(format!("rt::gathered<{number}, {item}>({inner}, args.dims[1], input{number})"));
        }
        Token::Position => ("Position", "rt::u64".to_owned()),
        Token::Elements => ("Elements", format!("const {item}*")),
        Token::PerOutput => ("PerOutput", format!("const {item}*")),
        Token::Splat => ("Splat", format!("const __grid_constant__ {item}")),
        Token::Bitmap => ("Bitmap", "rt::u64".to_owned()),
    };
    let number = parameters.len();
    parameters.push(format!(", {parameter} input{number}"));
    let address = if name == "Splat" { "&" } else { "" };
    Some(format!("rt::{name}<{number}, {item}>{{{address}input{number}}}"))
}
