// Rolling values, after `make_subtrees`. `Parts` in plan/windows.rs says how a window is joined.

namespace rt {

// Puts the state of one element before `later`.
template <class M> RT_FN void prepend(typename M::State& later, const typename M::Input& x, u64 index, Fault& fault) {
  auto state = M::identity(fault);
  M::accumulate(state, x, index, fault);
  M::join(state, later, fault);
  later = state;
}

// Absorbs `from..to`, with its whole leaves as subtrees.
template <class K, class Reader> RT_FN void absorb_shared(Lines<K, Reader>& lines, StateOf<K>& state, const Line& line, u64 from, u64 to) {
  const u64 first = (from + TILE - 1) / TILE, end = to / TILE;
  if (first < end) {
    lines.accumulate(state, line, from, first * TILE);
    lines.join_leaves(state, line, first, end);
    from = end * TILE;
  }
  lines.accumulate(state, line, from, to);
}

RT_FN u64 within(i64 position, u64 len) { return position < 0 ? 0 : lesser_of(u64(position), len); }

// A thread for each window, whatever its bounds.
template <class K, class Reader> RT_FN void roll_each(Lines<K, Reader>& lines) {
  const LineArguments& how = lines.how;
  const auto [line, number] = lines.own_piece(0, 0);
  if (line.len == 0 || (lines.args.offsets && number >= line.len)) return;
  u64 start, split, shared_end, end;
  if (how.starts) {
    const u64 begin = lines.args.offsets ? line.begin : 0, at = begin + number;
    auto start_at = [&](u64 at) { return integer_at(reinterpret_cast<const void*>(how.starts), how.start_type, at); };
    auto end_at = [&](u64 at) { return how.ends ? integer_at(reinterpret_cast<const void*>(how.ends), how.end_type, at) : at + 1; };
    start = start_at(at), end = end_at(at);
    if (start > end || end > lines.args.len || (at > 0 && (start < start_at(at - 1) || end < end_at(at - 1)))) {
      lines.fault = WRONG_BOUNDS;
      return;
    }
    start = within(start - begin, line.len), shared_end = end = within(end - begin, line.len);
    split = (start + TILE - 1) / TILE * TILE;
    if (split > end) split = start;
  } else {
    const u64 last = number * how.step + how.lead, group = last & ~u64(how.group_len - 1);
    start = within(last + 1 - how.width, line.len), split = within(group + how.group_len - how.width, line.len);
    shared_end = lesser_of(group, line.len), end = lesser_of(last + 1, line.len);
  }
  auto window = K::M::identity(lines.fault), running = window;
#pragma unroll 1
  for (u64 position = split; position-- > start;) prepend<typename K::M>(window, lines.read(line, position), position, lines.fault);
  absorb_shared(lines, running, line, split, shared_end);
  lines.accumulate(running, line, shared_end, end);
  K::M::join(window, running, lines.fault);
  *lines.result_at(line, number) = K::M::finish(window, lines.fault);
}

// A thread for the 16 fixed windows that end in one leaf. Each group of LEN shares its middle, so a window costs
// three or four steps.
template <u32 LEN, class K, class Reader> RT_FN void roll_groups(Lines<K, Reader>& lines) {
  using M = typename K::M;
  Fault& fault = lines.fault;
  const i64 width = lines.how.width, lead = lines.how.lead;
  const Piece piece = lines.own_piece(TILE_LOG, 2);
  const Line line = piece.line;
  const i64 first = (piece.number + lead / TILE) * TILE, oldest = first + 1 - width;
  const u32 wanted = positions_within(first - lead, line.len);
  const u32 entering = wanted ? positions_within(first, line.len) : 0, leaving = wanted ? positions_within(oldest, line.len) : 0;
  const auto now = lines.load(line, first, entering);
  auto running = M::identity(fault);
  if constexpr (LEN == TILE) {
    const i64 split = oldest + TILE - 1, head_len = width % TILE;
    if (head_len > 0) {
      const u32 exists = wanted ? positions_within(split, line.len) & ((1 << head_len) - 1) : 0;
      const auto head = lines.load(line, split, exists);
      RT_UNROLL
      for (u32 k = 0; k < TILE - 1; ++k) {
        if (exists >> k & 1) M::accumulate(running, head.items[k], split + k, fault);
      }
    }
    if (wanted) absorb_shared(lines, running, line, within(split + head_len, line.len), within(first, line.len));
  }
  const auto old = lines.load(line, oldest, leaving);
  lines.write(lines.stage(), line, first - lead, wanted, [&](auto put) {
    RT_UNROLL
    for (u32 group = 0; group < TILE; group += LEN) {
      StateOf<K> suffixes[LEN];
      suffixes[LEN - 1] = M::identity(fault);
      RT_UNROLL
      for (u32 k = LEN - 1; k-- > 0;) {
        suffixes[k] = suffixes[k + 1];
        if (leaving >> (group + k) & 1) prepend<M>(suffixes[k], old.items[group + k], oldest + group + k, fault);
      }
      // A short window's middle is the `width - LEN` elements before its group, which one tile or the other holds.
      if constexpr (LEN < TILE) {
        running = M::identity(fault);
        RT_UNROLL
        for (u32 k = 1; k < LEN; ++k) {
          const u32 place = group == 0 ? LEN - 2 + k : group - LEN + k;
          if (group == 0 && k <= width - LEN && leaving >> place & 1) M::accumulate(running, old.items[place], oldest + place, fault);
          if (group > 0 && k >= 2 * LEN - width && entering >> place & 1) M::accumulate(running, now.items[place], first + place, fault);
        }
      }
      RT_UNROLL
      for (u32 k = 0; k < LEN; ++k) {
        if (entering >> (group + k) & 1) M::accumulate(running, now.items[group + k], first + group + k, fault);
        if (!(wanted >> (group + k) & 1)) continue;
        M::join(suffixes[k], running, fault);
        put(group + k, M::finish(suffixes[k], fault));
      }
    }
  });
}

}  // namespace rt
