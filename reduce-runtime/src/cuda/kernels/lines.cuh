// What scans, windows and maps share. A line is a row or a segment, and a thread takes one leaf of it: 16 adjacent positions.
//
// A lane that loaded its own leaf would use a sixteenth of each memory transaction. So where lines are rows, a warp
// moves its 32 leaves together, through a stage in shared memory. Down columns, adjacent lanes take adjacent lines.

namespace rt {

extern __shared__ uint4 dynamic_shared[];

constexpr Fault WRONG_OFFSETS = 4, WRONG_BOUNDS = 7;
constexpr u32 WHOLE_LEAF = 0xffff, TILE_LOG = 4;

// `begin` counts the elements of the earlier lines. A thread with no work has a line of length zero.
struct Line {
  u64 number, begin, len;
};

// One of the equal pieces of a line.
struct Piece {
  Line line;
  u64 number;
};

// A bit for each of the 16 positions from `first` that is below `len` and not negative.
RT_FN u32 positions_within(i64 first, u64 len) {
  auto below = [&](i64 edge) { return (1u << (edge - first < 0 ? 0 : edge - first > TILE ? TILE : u32(edge - first))) - 1; };
  return below(len) & ~below(0);
}

RT_FN u64 thread_number() { return u64(blockIdx.x) * blockDim.x + threadIdx.x; }

template <class K, class Reader> struct Lines {
  using M = typename K::M;
  using State = StateOf<K>;
  using Input = typename M::Input;
  using Result = typename K::Result;
  using Tile = TileOf<K>;

  const Arguments<K>& args;
  const LineArguments& how;
  const Reader inputs;
  Fault fault = 0;

  RT_FN Line line(u64 number) {
    if (number >= args.outputs) return {};
    if (!args.offsets) return {number, number * args.len, args.len};
    const u64 begin = offset_at(args, number), end = offset_at(args, number + 1);
    if (begin <= end && end <= args.len && (number > 0 || begin == 0) && (number + 1 < args.outputs || end == args.len)) {
      return {number, begin, end - begin};
    }
    fault = WRONG_OFFSETS;
    return {};
  }

  // This thread's piece, where a row has `how.pieces`. A segment has a slot for each 2^shift elements, and `spare` more.
  RT_FN Piece own_piece(u32 shift, u32 spare) {
    const u64 slot = thread_number();
    if (!args.offsets && how.inner > 1) return {slot / args.outputs < how.pieces ? line(slot % args.outputs) : Line{}, slot / args.outputs};
    if (!args.offsets) return {line(slot / how.pieces), slot % how.pieces};
    // The search could miss a wrong offset.
    line(slot);
    auto first_slot = [&](u64 number) { return (offset_at(args, number) >> shift) + number * spare; };
    // Segments are often about equally long, so the search widens from where that would put it.
    const u64 slots = (args.len >> shift) + args.outputs * spare + 1;
    u64 low = lesser_of(u64(f64(slot) / f64(slots) * f64(args.outputs)), args.outputs - 1), high = low + 1;
    for (u64 reach = 1; low > 0 && first_slot(low) > slot; reach *= 8) high = low, low -= lesser_of(reach, low);
    for (u64 reach = 1; high < args.outputs && first_slot(high) <= slot; reach *= 8) low = high, high = lesser_of(high + reach, args.outputs);
    for (u64 count = high - low; count > 1; count -= count / 2) low += first_slot(low + count / 2) <= slot ? count / 2 : 0;
    const u64 first = first_slot(low);
    return first <= slot ? Piece{line(low), slot - first} : Piece{};
  }

  RT_FN i64 direction() const { return !K::IS_FORWARD && how.is_from_right ? -1 : 1; }
  RT_FN i64 placed(const Line& line, i64 position) const { return direction() < 0 ? i64(line.len) - 1 - position : position; }

  // Packed lines are read as one, so that a warp can move the leaves of several together.
  RT_FN u64 row_of(const Line& line) const { return how.is_packed ? 0 : line.number; }
  RT_FN i64 element_of(const Line& line, i64 position) const { return (how.is_packed || args.offsets ? line.begin : 0) + placed(line, position); }

  RT_FN Reader reader_at(u64 row, i64 element) const {
    Reader reader = inputs;
    if constexpr (K::IS_FORWARD) reader.move(args.dims[0], row), reader.skip(element);
    else if constexpr (K::DIMS == 2) reader.move(args.dims[0], row), reader.move(args.dims[1], element);
    else locate(reader, args.dims, args.kept, row), locate(reader, args.dims + args.kept, args.reduced, element);
    return reader;
  }

  RT_FN Input read(const Line& line, u64 position) const { return reader_at(row_of(line), element_of(line, position)).read(); }

  RT_FN void accumulate(State& state, const Line& line, u64 from, u64 to) {
#pragma unroll 1
    for (; from < to; ++from) M::accumulate(state, read(line, from), args.first + from, fault);
  }

  RT_FN Result* result_at(const Line& line, i64 position) const {
    Result* results = reinterpret_cast<Result*>(args.results);
    if (K::ARE_ROWS || how.inner == 1) return results + (args.offsets ? line.begin : line.number * how.result_len) + placed(line, position);
    return results + (line.number / how.inner * how.result_len + placed(line, position)) * how.inner + line.number % how.inner;
  }

  // Room for 32 leaves. A slot is skipped after each 128 bytes, so that neither rows nor leaves meet in a bank.
  struct Stage {
    u8* bytes;

    static constexpr u32 PER_LINE = K::SLOT_BYTES > 4 ? TILE : WARP;

    // Both are a part that depends on the lane and a constant, which goes into the instruction.
    static RT_FN u32 in_turn(u32 turn) { return threadIdx.x % WARP + threadIdx.x % WARP / PER_LINE + turn * (WARP + WARP / PER_LINE); }
    static RT_FN u32 in_leaf(u32 k) { return threadIdx.x % WARP * TILE + threadIdx.x % WARP * TILE / PER_LINE + k; }

    template <class T> RT_FN T& at(u32 slot) const { return *reinterpret_cast<T*>(bytes + slot * K::SLOT_BYTES); }
    template <class T> RT_FN T& own(u32 k) const { return at<T>(in_leaf(k)); }
  };

  static RT_FN Stage stage(u32 number = threadIdx.x / WARP) { return {reinterpret_cast<u8*>(dynamic_shared) + number * K::STAGE_BYTES}; }

  // The whole warp calls it, each lane with the positions of its leaf that exist. `begin` is given a row and a place in it.
  // `move` is then given a turn, a slot of the stage and a distance from there, such that adjacent lanes get adjacent places.
  // Leaves that lie far apart are left to their own lanes.
  template <class Begin, class Move> RT_FN void for_each_place(u64 row, i64 first, u32 exists, Begin begin, Move move) const {
    const u32 lane = threadIdx.x % WARP, leader = __ffs(__ballot_sync(EVERY_LANE, exists)) - 1;
    const u64 shared_row = __shfl_sync(EVERY_LANE, row, leader);
    const i64 shared_first = __shfl_sync(EVERY_LANE, first, leader), distance = (first - shared_first) * direction();
    if (__all_sync(EVERY_LANE, row == shared_row && distance == lane * TILE && exists == WHOLE_LEAF)) {
      const auto start = begin(shared_row, shared_first + lane * direction());
      RT_UNROLL
      for (u32 turn = 0; turn < TILE; ++turn) move(start, turn, Stage::in_turn(turn), i32(turn * WARP), true);
      return;
    }
    const bool are_near = __all_sync(EVERY_LANE, !exists || (row == shared_row && distance == i16(distance)));
    if (!are_near) {
      const auto start = begin(row, first);
      RT_UNROLL
      for (u32 k = 0; k < TILE; ++k) move(start, k, Stage::in_leaf(k), i32(k), exists >> k & 1);
      return;
    }
    const auto start = begin(shared_row, shared_first + lane % TILE * direction());
    const u32 own = u32(distance) << TILE | exists, bit = 1 << lane % TILE;
    RT_UNROLL
    for (u32 turn = 0; turn < TILE; ++turn) {
      const u32 leaf = __shfl_sync(EVERY_LANE, own, 2 * turn + lane / TILE);
      move(start, turn, Stage::in_turn(turn), i32(leaf) >> TILE, leaf & bit);
    }
  }

  // Brings each lane's leaf to the stage.
  RT_FN void fetch(Stage stage, const Line& line, i64 first, u32 exists) const {
    Tile values = {};
    u32 places[TILE];
    auto along = args.dims[1];
    RT_UNROLL
    for (u32 input = 0; input < K::INPUTS; ++input) along.strides[input] *= direction();
    for_each_place(row_of(line), element_of(line, first), exists, [&](u64 row, i64 element) { return reader_at(row, element); },
                   [&](Reader reader, u32 turn, u32 place, i32 distance, bool is_there) {
                     if constexpr (K::IS_FORWARD) reader.skip(distance);
                     else reader.move(along, distance);
                     if (is_there) values.items[turn] = reader.read();
                     places[turn] = place;
                     // The stores wait for every load to be under way.
                     if (turn < TILE - 1) return;
                     RT_UNROLL
                     for (u32 k = 0; k < TILE; ++k) stage.template at<Input>(places[k]) = values.items[k];
                   });
  }

  static RT_FN Tile staged(Stage stage) {
    Tile tile;
    __syncwarp();
    RT_UNROLL
    for (u32 k = 0; k < TILE; ++k) tile.items[k] = stage.template own<Input>(k);
    __syncwarp();
    return tile;
  }

  // The whole warp calls it.
  RT_FN Tile load(const Line& line, i64 first, u32 exists) const {
    if constexpr (K::STAGES_INPUT) return fetch(stage(), line, first, exists), staged(stage());
    else {
      Tile tile = {};
      // A row that has only one dimension is found once.
      const bool is_straight = K::DIMS == 2 || args.reduced == 1;
      const Reader start = reader_at(row_of(line), is_straight ? element_of(line, first) : 0);
#pragma unroll K::UNROLLED
      for (u32 k = 0; k < TILE; ++k) {
        Reader reader = start;
        reader.move(args.dims[K::DIMS == 2 ? 1 : args.kept], k * direction());
        if (exists >> k & 1) tile.items[k] = is_straight ? reader.read() : read(line, first + k);
      }
      return tile;
    }
  }

  // Has `make` give each result of a leaf that exists, in order, and writes them. The whole warp calls it.
  template <class Make> RT_FN void write(Stage stage, const Line& line, i64 first, u32 exists, Make make) const {
    Result* const own = result_at(line, first);
    const i64 step = direction() * i64(K::ARE_ROWS ? 1 : how.inner);
    make([&](u32 k, const Result& result) {
      if constexpr (K::STAGES_RESULT) stage.template own<Result>(k) = result;
      else own[k * step] = result;
    });
    if constexpr (K::STAGES_RESULT) {
      Result* const results = reinterpret_cast<Result*>(args.results);
      __syncwarp();
      for_each_place(0, own - results, exists, [&](u64, i64 place) { return results + place; },
                     [&](Result* start, u32, u32 place, i32 distance, bool is_there) {
                       if (is_there) start[distance * i32(step)] = stage.template at<Result>(place);
                     });
    }
  }

  // The whole, aligned subtrees of every line are kept by height. Those of one height take half the room of those below.
  RT_FN State& subtree(const Line& line, u32 height, u64 number) const {
    const u64 room = 2 * ((args.offsets ? args.len : args.outputs * args.len) >> TILE_LOG);
    const u64 place = how.inner > 1 ? number * args.outputs + line.number : (line.begin >> (TILE_LOG + height)) + number;
    return args.partials[room - (room >> height) + place];
  }

  // Joins the fewest subtrees that cover these leaves.
  RT_FN void join_leaves(State& state, const Line& line, u64 leaf, u64 end) {
#pragma unroll 1
    while (leaf < end) {
      const u32 height = lesser_of(u32(63 - __clzll(end - leaf)), u32(__ffsll(leaf) - 1));
      M::join(state, subtree(line, height, leaf >> height), fault);
      leaf += u64(1) << height;
    }
  }
};

// Makes the subtrees of the height `how.height`, from the input or from those below.
template <class K, class Reader> RT_FN void make_subtrees(Lines<K, Reader>& lines) {
  const u32 height = lines.how.height;
  const auto [line, number] = lines.own_piece(TILE_LOG + height, 0);
  const bool exists = number < line.len >> (TILE_LOG + height);
  if (height == 0) {
    const auto tile = lines.load(line, number * TILE, exists ? WHOLE_LEAF : 0);
    if (exists) lines.subtree(line, 0, number) = K::M::fold_tile(tile, {lines.args.first + number * TILE, 1, 0}, lines.fault);
  } else if (exists) {
    auto state = lines.subtree(line, height - 1, 2 * number);
    K::M::join(state, lines.subtree(line, height - 1, 2 * number + 1), lines.fault);
    lines.subtree(line, height, number) = state;
  }
}

}  // namespace rt
