// Rust's types, with C's layout. This file, operators.cuh, methods.cuh and slices.cuh also compile as host C++.

// A kernel sets this where its states are in memory anyway, and unrolling their loops would take NVRTC seconds.
// `RT_LOOP` comes before each loop of a body.
#ifdef RT_IN_MEMORY
#define RT_LOOP _Pragma("unroll 8")
#else
#define RT_IN_MEMORY false
#define RT_LOOP
#endif

#ifdef __CUDACC__
#define RT_FN __device__ __forceinline__
#define RT_CALLED_FN __device__ __noinline__ inline
#define RT_UNROLL _Pragma("unroll")
#define RT_TABLE alignas(16) static __device__ const unsigned char
#else
#include <math.h>
#include <string.h>
#define RT_FN inline
#define RT_CALLED_FN inline
#define RT_UNROLL
#define RT_TABLE alignas(16) static const unsigned char
#endif

// What `derive(PartialOrd)` does: the first member that differs decides.
#define RT_BY(member) if (int by = rt::order(member, other.member)) return by;
#define RT_ORDER(members) template <class Same> RT_FN int order_with(const Same& other) const { members return 0; }

namespace rt {
inline namespace types {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using u128 = unsigned __int128;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using i128 = __int128;
using f32 = float;
using f64 = double;

#define RT_COMPARISON(op, test) \
  template <class T> RT_FN auto operator op(const T& a, const T& b) -> decltype(a.order_with(b) == 0) { \
    int by = a.order_with(b); \
    return test; \
  }
RT_COMPARISON(==, by == 0)
RT_COMPARISON(!=, by != 0)
RT_COMPARISON(<, by == -1)
RT_COMPARISON(>, by == 1)
RT_COMPARISON(<=, by <= 0)
RT_COMPARISON(>=, by == 0 || by == 1)

struct f16 { u16 bits; };
struct bf16 { u16 bits; };

}  // namespace types

// Zero, or what would have panicked on the CPU. Values that are computed after a fault mean nothing.
using Fault = u32;
[[maybe_unused]] constexpr Fault DIVISION = 1, INDEX = 2, PANIC = 3, OFFSETS = 4;

RT_FN void raise(Fault& fault, Fault cause) { fault = fault ? fault : cause; }

template <bool CONDITION, class Then, class Else> struct Choice { using Type = Then; };
template <class Then, class Else> struct Choice<false, Then, Else> { using Type = Else; };
template <bool CONDITION, class Then, class Else> using If = typename Choice<CONDITION, Then, Else>::Type;

template <class A, class B> constexpr bool IS_SAME = false;
template <class A> constexpr bool IS_SAME<A, A> = true;
template <class T> constexpr bool IS_HALF = IS_SAME<T, f16> || IS_SAME<T, bf16>;
template <class T> constexpr bool IS_FLOAT = IS_HALF<T> || IS_SAME<T, f32> || IS_SAME<T, f64>;
template <class T>
constexpr bool IS_SIGNED = IS_SAME<T, i8> || IS_SAME<T, i16> || IS_SAME<T, i32> || IS_SAME<T, i64> || IS_SAME<T, i128>;

template <class T>
using Unsigned = If<sizeof(T) == 1, u8, If<sizeof(T) == 2, u16, If<sizeof(T) == 4, u32, If<sizeof(T) == 8, u64, u128>>>>;
// C widens narrow integers to `int`, whose overflow is undefined.
template <class T> using Wrapping = If<(sizeof(T) < 4), u32, Unsigned<T>>;

template <class T> constexpr u32 WIDTH = 8 * sizeof(T);
template <class T> constexpr Unsigned<T> TOP_BIT = Unsigned<T>(Unsigned<T>(1) << (WIDTH<T> - 1));
template <class T> constexpr T LEAST = IS_SIGNED<T> ? T(TOP_BIT<T>) : T(0);
template <class T> constexpr T GREATEST = T(~LEAST<T>);

template <class To, class From> RT_FN To reinterpret(const From& from) {
  To to;
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

RT_FN f32 widen(bf16 x) {
#ifdef __CUDACC__
  // A shift would take the upper half of a register out first.
  f32 wide;
  asm("mov.b32 %0, {0, %1};" : "=f"(wide) : "h"(x.bits));
  return wide;
#else
  return reinterpret<f32>(u32(x.bits) << 16);
#endif
}

RT_FN f32 widen(f16 x) {
#ifdef __CUDACC__
  f32 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
#else
  return f32(reinterpret<_Float16>(x));
#endif
}

template <class T> RT_FN T narrow(f32 x) {
  if constexpr (IS_SAME<T, bf16>) {
    u32 bits = reinterpret<u32>(x);
    return {u16(x != x ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
  } else {
#ifdef __CUDACC__
    T half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(x));
    return half;
#else
    return reinterpret<T>(_Float16(x));
#endif
  }
}

inline namespace types {
#define RT_HALF_COMPARISON(op) \
  RT_FN bool operator op(f16 a, f16 b) { return widen(a) op widen(b); } \
  RT_FN bool operator op(bf16 a, bf16 b) { return widen(a) op widen(b); }
RT_HALF_COMPARISON(==)
RT_HALF_COMPARISON(!=)
RT_HALF_COMPARISON(<)
RT_HALF_COMPARISON(>)
RT_HALF_COMPARISON(<=)
RT_HALF_COMPARISON(>=)
}  // namespace types

// Hides an integer's origin from the optimiser, at no cost in the finished code. Narrow integers go
// through it so that they compute in 32 bits: for sm_90, CUDA 13.0 miscompiles 16-bit `neg` and `max`.
template <class T> RT_FN T opaque(T x) {
#ifdef __CUDACC__
  asm("" : "+r"(x));
#endif
  return x;
}

template <class T> constexpr bool IS_NARROW = IS_SAME<T, u8> || IS_SAME<T, i8> || IS_SAME<T, u16> || IS_SAME<T, i16>;

// An operand, as C would promote it.
template <class T> RT_FN If<IS_NARROW<T>, i32, const T&> promoted(const T& x) {
  if constexpr (IS_NARROW<T>) return opaque(i32(x));
  else return x;
}

// A result, cut to its type.
template <class T, class Wide> RT_FN T demoted(Wide x) {
  if constexpr (IS_NARROW<T>) return T(opaque(u32(x)));
  else return T(x);
}

// A result that is known to fit its type, which saves cutting it.
template <class T, class Wide> RT_FN T fitting(Wide x) {
  if constexpr (IS_NARROW<T> && !IS_SIGNED<T>) {
    const u32 word = opaque(u32(x));
#ifdef __CUDACC__
    __builtin_assume(word <= GREATEST<T>);
#endif
    return T(word);
  } else return demoted<T>(x);
}

[[maybe_unused]] constexpr int UNORDERED = 2;

template <class T> RT_FN auto order_of(const T& a, const T& b, int) -> decltype(a.order_with(b)) { return a.order_with(b); }
template <class T> RT_FN int order_of(const T& left, const T& right, long) {
  auto a = promoted(left), b = promoted(right);
  return a < b ? -1 : a > b ? 1 : a == b ? 0 : UNORDERED;
}
template <class T> RT_FN int order(const T& a, const T& b) { return order_of(a, b, 0); }

inline namespace types {

template <class... Members> struct Tuple;
// It has its own copy, so that a struct that holds it is copied member by member, and spends no registers on its byte.
template <> struct Tuple<> {
  Tuple() = default;
  RT_FN Tuple(const Tuple&) {}
  RT_FN Tuple& operator=(const Tuple&) { return *this; }
  RT_ORDER()
};

#define RT_UP_TO_1(each, last) last(0)
#define RT_UP_TO_2(each, last) RT_UP_TO_1(each, each) last(1)
#define RT_UP_TO_3(each, last) RT_UP_TO_2(each, each) last(2)
#define RT_UP_TO_4(each, last) RT_UP_TO_3(each, each) last(3)
#define RT_UP_TO_5(each, last) RT_UP_TO_4(each, each) last(4)
#define RT_UP_TO_6(each, last) RT_UP_TO_5(each, each) last(5)
#define RT_UP_TO_7(each, last) RT_UP_TO_6(each, each) last(6)
#define RT_UP_TO_8(each, last) RT_UP_TO_7(each, each) last(7)
#define RT_UP_TO_9(each, last) RT_UP_TO_8(each, each) last(8)
#define RT_UP_TO_10(each, last) RT_UP_TO_9(each, each) last(9)
#define RT_UP_TO_11(each, last) RT_UP_TO_10(each, each) last(10)
#define RT_UP_TO_12(each, last) RT_UP_TO_11(each, each) last(11)
#define RT_CLASS(n) class T##n
#define RT_CLASS_AND(n) class T##n,
#define RT_TYPE(n) T##n
#define RT_TYPE_AND(n) T##n,
#define RT_MEMBER(n) T##n m_##n;
#define RT_BY_MEMBER(n) RT_BY(m_##n)
#define RT_TUPLE(up_to) \
  template <up_to(RT_CLASS_AND, RT_CLASS)> struct Tuple<up_to(RT_TYPE_AND, RT_TYPE)> { \
    up_to(RT_MEMBER, RT_MEMBER) RT_ORDER(up_to(RT_BY_MEMBER, RT_BY_MEMBER)) \
  };
RT_TUPLE(RT_UP_TO_1) RT_TUPLE(RT_UP_TO_2) RT_TUPLE(RT_UP_TO_3) RT_TUPLE(RT_UP_TO_4)
RT_TUPLE(RT_UP_TO_5) RT_TUPLE(RT_UP_TO_6) RT_TUPLE(RT_UP_TO_7) RT_TUPLE(RT_UP_TO_8)
RT_TUPLE(RT_UP_TO_9) RT_TUPLE(RT_UP_TO_10) RT_TUPLE(RT_UP_TO_11) RT_TUPLE(RT_UP_TO_12)

template <class T, u64 N> struct Array {
  T items[N ? N : 1];

  static RT_FN constexpr u64 size() { return N; }

  static RT_FN u64 checked(u64 index, Fault& fault) {
    if (index < size()) return index;
    raise(fault, INDEX);
    return 0;
  }

  RT_FN T& at(u64 index, Fault& fault) & { return items[checked(index, fault)]; }
  RT_FN const T& at(u64 index, Fault& fault) const& { return items[checked(index, fault)]; }
  RT_FN T at(u64 index, Fault& fault) && { return items[checked(index, fault)]; }

  static RT_FN Array repeat(const T& item) {
    Array all;
    for (T& each : all.items) each = item;
    return all;
  }

  RT_ORDER(for (u64 k = 0; k != N; ++k) { RT_BY(items[k]) })
};

template <class T> struct Option {
  bool some;
  T value;

  RT_FN u64 size() const { return some; }

  RT_ORDER(RT_BY(some) if (some) { RT_BY(value) })
};

}  // namespace types

template <class T> RT_FN T zero() { return {}; }
template <class T> RT_FN const T& constant(const u8* table) { return *reinterpret_cast<const T*>(table); }
template <class T> RT_FN T float_of(u64 bits) { return reinterpret<T>(Unsigned<T>(bits)); }
RT_FN u128 wide(u64 high, u64 low) { return u128(high) << 64 | low; }

// A pattern's literal, in the type of the place that it is compared with. A float comes as the bits of both widths.
template <class T, class Bits> RT_FN T like(const T&, Bits bits) { return T(bits); }
template <class T> RT_FN T like(const T&, u64 single, u64 twice) { return float_of<T>(sizeof(T) == 4 ? single : twice); }

}  // namespace rt
