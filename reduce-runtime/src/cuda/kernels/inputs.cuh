// Readers of a call's inputs. Each is a position, and input number I moves by stride I of a dimension.

namespace rt {

template <u32 INPUTS> struct Dim {
  u64 len;
  i64 strides[INPUTS];
};

template <u32 BYTES> using Chunk = If<BYTES % 16 == 0, uint4, If<BYTES % 8 == 0, uint2, If<BYTES % 4 == 0, u32, If<BYTES % 2 == 0, u16, u8>>>>;

template <u32 I, class T> struct Elements {
  const T* data;

  template <class Dim> RT_FN void move(const Dim& dim, u64 steps) { data += dim.strides[I] * i64(steps); }
  // Like `move`, where the launch knows that elements are adjacent.
  RT_FN void skip(u64 steps) { data += steps; }
  RT_FN T read() const { return *data; }
  // The elements before the next multiple of 16 bytes.
  RT_FN u32 until_aligned() const { return -reinterpret_cast<u64>(data) % 16 / sizeof(T); }

  // N adjacent elements, at an address that is a multiple of the chunk's size.
  template <u32 N> RT_FN Array<T, N> read_run() const {
    using Piece = Chunk<N * sizeof(T)>;
    Array<Piece, N * sizeof(T) / sizeof(Piece)> pieces;
    RT_UNROLL
    for (u32 k = 0; k < pieces.size(); ++k) pieces.items[k] = reinterpret_cast<const Piece*>(data)[k];
    auto run = reinterpret<Array<T, N>>(pieces);
    // The compiler would spend two or three instructions on each byte.
    if constexpr (IS_SAME<T, u8> && N % 4 == 0) {
      const auto words = reinterpret<Array<u32, N / 4>>(pieces);
      RT_UNROLL
      for (u32 k = 0; k < N; ++k) run.items[k] = u8(__byte_perm(words.items[k / 4], 0, 0x4440 + k % 4));
    }
    return run;
  }
};

template <u32 I, class T> struct PerOutput : Elements<I, T> {
  RT_FN void skip(u64) {}
  template <u32 N> RT_FN Array<T, N> read_run() const { return Array<T, N>::repeat(*this->data); }
};

template <u32 I, class T> struct Splat {
  const T* value;

  template <class Dim> RT_FN void move(const Dim&, u64) {}
  RT_FN void skip(u64) {}
  RT_FN T read() const { return *value; }
  template <u32 N> RT_FN Array<T, N> read_run() const { return Array<T, N>::repeat(*value); }
};

// One flag for each bit, least significant first. `bit` is eight times an address, plus the bit's number.
template <u32 I, class T> struct Bitmap {
  u64 bit;

  template <class Dim> RT_FN void move(const Dim& dim, u64 steps) { bit += dim.strides[I] * i64(steps); }
  RT_FN void skip(u64 steps) { bit += steps; }
  RT_FN bool read() const { return *reinterpret_cast<const u8*>(bit / 8) >> bit % 8 & 1; }

  template <u32 N> RT_FN Array<bool, N> read_run() const {
    Array<bool, N> flags;
    RT_UNROLL
    for (u32 k = 0; k < N; ++k) flags.items[k] = Bitmap{bit + k}.read();
    return flags;
  }
};

template <u32 I, class T> struct Position {
  u64 at;

  template <class Dim> RT_FN void move(const Dim& dim, u64 steps) { at += dim.strides[I] * i64(steps); }
  RT_FN T read() const { return at; }
};

// Positions in an input whose first element has the index `first`.
struct Listed {
  const u32* positions;
  u64 first;
};

// Pairs of an element of `inner`, at each listed position `along` a dimension, and its index.
template <u32 I, class Item, class Inner, class Along> struct Gathered {
  Inner inner;
  const Along* along;
  Listed list;

  RT_FN void move(const Along& dim, u64 steps) {
    if (dim.strides[I]) list.positions += steps;
    else inner.move(dim, steps);
  }

  RT_FN Item read() const {
    Inner moved = inner;
    moved.move(*along, *list.positions);
    return {moved.read(), list.first + *list.positions};
  }
};

template <u32 I, class Item, class Inner, class Along> RT_FN Gathered<I, Item, Inner, Along> gathered(const Inner& inner, const Along& along, Listed list) {
  return {inner, &along, list};
}

template <class Item, class... Readers> struct Zip : Readers... {
  template <class Dim> RT_FN void move(const Dim& dim, u64 steps) { (Readers::move(dim, steps), ...); }
  RT_FN void skip(u64 steps) { (Readers::skip(steps), ...); }
  RT_FN Item read() const { return {Readers::read()...}; }

  template <u32 N, class... Runs> static RT_FN Array<Item, N> zipped(const Runs&... runs) {
    Array<Item, N> items;
    RT_UNROLL
    for (u32 k = 0; k < N; ++k) items.items[k] = {runs.items[k]...};
    return items;
  }

  template <u32 N> RT_FN Array<Item, N> read_run() const {
    return zipped<N>(Readers::template read_run<N>()...);
  }
};

template <class Item, class... Readers> RT_FN Zip<Item, Readers...> zip(const Readers&... readers) { return {readers...}; }

// Moves to a row-major position among `count` dimensions.
template <class Reader, class Dim> RT_FN void locate(Reader& reader, const Dim* dims, u32 count, u64 position) {
#pragma unroll 1
  for (u32 depth = count - 1; depth > 0; --depth) {
    u64 outer = position / dims[depth].len;
    reader.move(dims[depth], position - outer * dims[depth].len);
    position = outer;
  }
  reader.move(dims[0], position);
}

}  // namespace rt
