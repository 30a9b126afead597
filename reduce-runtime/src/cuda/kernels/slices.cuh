// Slices, and the methods that they share with arrays. `Who` is the fault of a thread or of a warp, which picks how
// `swap` and `store` write.

namespace rt {

#ifdef __CUDACC__
template <u64 SIZE> alignas(16) static __device__ u8 NO_ITEM[SIZE];
#else
template <u64 SIZE> alignas(16) static u8 NO_ITEM[SIZE];
#endif

// rustc has checked which slices may be written. `items` points at an element, unless it is an empty table's.
template <class T> struct Slice {
  T* items;
  u64 count;

  Slice() = default;
  RT_FN Slice(const T* first, u64 len) : items(const_cast<T*>(first)), count(len) {}
  template <u64 N> RT_FN Slice(const Array<T, N>& array) : Slice(array.items, N) {}

  RT_FN u64 size() const { return count; }

  RT_FN T& at(u64 index, Fault& fault) const {
    if (index >= count) raise(fault, INDEX);
    return any_at(index);
  }

  // Past the end, it gives something that is safe to use.
  RT_FN T& any_at(u64 index) const { return index < count ? items[index] : *(items ? items : reinterpret_cast<T*>(NO_ITEM<sizeof(T)>)); }
};

template <class T, u64 N> RT_FN Slice<T> whole(const Array<T, N>& array) { return array; }
template <class T> RT_FN Slice<T> whole(Slice<T> all) { return all; }

template <bool IS_INCLUSIVE, class All> RT_FN auto slice(const All& array, u64 start, u64 end, Fault& fault) {
  auto part = whole(array);
  const bool fits = (IS_INCLUSIVE ? end < part.count : end <= part.count) && start <= end + IS_INCLUSIVE;
  if (!fits) raise(fault, INDEX);
  part.count = fits ? end + IS_INCLUSIVE - start : 0;
  part.items += part.count ? start : 0;
  return part;
}

// What a pattern finds at a position. After a fault, a `let … else` may go on with a slice that is too short.
template <class T, u64 N> RT_FN T& element(Array<T, N>& array, u64 position) { return array.items[position]; }
template <class T, u64 N> RT_FN const T& element(const Array<T, N>& array, u64 position) { return array.items[position]; }
template <class T> RT_FN T& element(Slice<T> all, u64 position) { return all.any_at(position); }

// What `name @ ..` binds.
template <u64 BEFORE, u64 AFTER, class T, u64 N> RT_FN auto& rest(const Array<T, N>& array) {
  constexpr u64 LEFT = N > BEFORE + AFTER ? N - BEFORE - AFTER : 0;
  return *reinterpret_cast<Array<T, LEFT>*>(const_cast<T*>(array.items) + (LEFT ? BEFORE : 0));
}

template <u64 BEFORE, u64 AFTER, class T> RT_FN Slice<T> rest(Slice<T> all) {
  const u64 left = all.count > BEFORE + AFTER ? all.count - BEFORE - AFTER : 0;
  return {all.items + (left ? BEFORE : 0), left};
}

// What a loop finds at a position below `size()`.
template <class All> RT_FN decltype(auto) item(All& all, u64 position) { return all.items[position]; }
template <class T> RT_FN T& item(Option<T>& x, u64) { return x.value; }
template <class T> RT_FN const T& item(const Option<T>& x, u64) { return x.value; }

template <class T> RT_FN void store(T& place, const T& value, Fault&) { place = value; }

template <class T> RT_FN u64 len(Slice<T> all, Fault&) { return all.count; }
template <class T> RT_FN bool is_empty(Slice<T> all, Fault&) { return all.count == 0; }

template <class All, class Who> RT_FN auto get(const All& all, u64 position, Who& fault) {
  return then_some(position < all.size(), whole(all).any_at(position), fault);
}

template <class All, class Who> RT_FN auto first(const All& all, Who& fault) { return get(all, 0, fault); }
template <class All, class Who> RT_FN auto last(const All& all, Who& fault) { return get(all, all.size() - 1, fault); }

template <class All, class T> RT_FN bool contains(const All& all, const T& value, Fault&) {
  bool is_found = false;
  for (u64 k = 0; k != all.size(); ++k) is_found |= all.items[k] == value;
  return is_found;
}

template <class All, class Part> RT_FN bool has_at(const All& all, u64 start, const Part& part) {
  bool is_same = part.size() <= all.size();
  for (u64 k = 0; is_same && k != part.size(); ++k) is_same = all.items[start + k] == part.items[k];
  return is_same;
}

template <class All, class Part> RT_FN bool starts_with(const All& all, const Part& part, Fault&) { return has_at(all, 0, part); }

template <class All, class Part> RT_FN bool ends_with(const All& all, const Part& part, Fault&) {
  return has_at(all, all.size() - part.size(), part);
}

template <class T> constexpr bool IS_SLICE = false;
template <class T> constexpr bool IS_SLICE<Slice<T>> = true;

// Two arrays of different lengths can stand for slices too.
template <class A, class B> RT_FN bool equals(const A& a, const B& b, Fault&) {
  if constexpr (IS_SAME<A, B> && !IS_SLICE<A>) return promoted(a) == promoted(b);
  else return a.size() == b.size() && has_at(a, 0, b);
}

template <class A, class B> RT_FN bool differs(const A& a, const B& b, Fault& fault) { return !equals(a, b, fault); }
template <class T> RT_FN bool precedes(const T& a, const T& b, Fault&) { return promoted(a) < promoted(b); }

template <class T, class Who> RT_FN Tuple<> swap(Slice<T> all, u64 a, u64 b, Who& fault) {
  return swap(all.at(a, fault), all.at(b, fault), fault);
}

template <class T, class Who> RT_FN Tuple<> fill(Slice<T> all, T value, Who& fault) {
  for (u64 k = 0; k != all.count; ++k) store(all.items[k], value, fault);
  return {};
}

template <class T, class Who> RT_FN Tuple<> reverse(Slice<T> all, Who& fault) {
  for (u64 k = 0; k != all.count / 2; ++k) swap(all.items[k], all.items[all.count - 1 - k], fault);
  return {};
}

template <class All, class Source, class Who> RT_FN Tuple<> copy_from_slice(All& all, const Source& source, Who& fault) {
  if (all.size() != source.size()) raise(fault, PANIC);
  else for (u64 k = 0; k != all.size(); ++k) store(all.items[k], source.items[k], fault);
  return {};
}

template <class All, class Who> RT_FN auto rotate_left(All& all, u64 count, Who& fault) -> decltype(all.size(), Tuple<>()) {
  reverse(slice<false>(all, 0, count, fault), fault);
  reverse(slice<false>(all, count, all.size(), fault), fault);
  return reverse(whole(all), fault);
}

template <class All, class Who> RT_FN auto rotate_right(All& all, u64 count, Who& fault) -> decltype(all.size(), Tuple<>()) {
  return rotate_left(all, all.size() - count, fault);
}

// By insertion.
template <class All, class Who> RT_FN Tuple<> sort(All& all, Who& fault) {
  for (u64 sorted = 1; sorted < all.size(); ++sorted) {
    for (u64 k = sorted; k != 0 && precedes(all.items[k], all.items[k - 1], fault); --k) swap(all.items[k - 1], all.items[k], fault);
  }
  return {};
}

template <class All, class Who> RT_FN Tuple<> sort_unstable(All& all, Who& fault) { return sort(all, fault); }

// One item of the result of `map`.
template <class Source, class T, u64 N, class Who>
RT_FN Tuple<> put(const Source&, Array<T, N>& mapped, u64 position, const T& value, Who& fault) {
  store(mapped.items[position], value, fault);
  return {};
}

template <class Source, class T, class Who> RT_FN Tuple<> put(const Source&, Option<T>& mapped, u64, const T& value, Who& fault) {
  store(mapped.value, value, fault);
  store(mapped.some, true, fault);
  return {};
}

}  // namespace rt
