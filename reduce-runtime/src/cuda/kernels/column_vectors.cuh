// N adjacent columns as one column of arrays, so that a lane loads them at once.

namespace rt {

template <class M, u32 N> struct ColumnVector : Each<M, N> {
  using State = Array<typename M::State, N>;
  using Input = Array<typename M::Input, N>;
  using Output = Array<typename M::Output, N>;
  static constexpr bool COMMUTATIVE = M::COMMUTATIVE;

  static RT_FN State identity(Fault& fault) { return State::repeat(M::identity(fault)); }

  static RT_FN void accumulate(State& state, const Input& x, u64 index, Fault& fault) {
    RT_UNROLL
    for (u32 column = 0; column < N; ++column) M::accumulate(state.items[column], x.items[column], index, fault);
  }

  static RT_FN State fold_tile(const Array<Input, TILE>& tiles, typename M::Indices indices, Fault& fault) {
    State state;
    RT_UNROLL
    for (u32 column = 0; column < N; ++column) {
      Array<typename M::Input, TILE> tile;
      RT_UNROLL
      for (u32 k = 0; k < TILE; ++k) tile.items[k] = tiles.items[k].items[column];
      state.items[column] = M::fold_tile(tile, indices, fault);
    }
    return state;
  }

  template <class Reducer> static RT_FN void join_parallel(State& state, Reducer& reducer, Fault& fault) {
    RT_UNROLL
    for (u32 column = 0; column < N; ++column) M::join_parallel(state.items[column], reducer, fault);
  }

  static RT_FN Output finish(const State& state, Fault& fault) {
    Output output;
    RT_UNROLL
    for (u32 column = 0; column < N; ++column) output.items[column] = M::finish(state.items[column], fault);
    return output;
  }
};

template <u32 N, class Reader> struct ColumnVectorReader : Reader {
  RT_FN auto read() const { return Reader::template read_run<N>(); }
};

template <u32 N, class Reader> RT_FN ColumnVectorReader<N, Reader> column_vectors(const Reader& reader) { return {reader}; }

}  // namespace rt
