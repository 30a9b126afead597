// Operators, casts and loop counts, with release Rust's meaning.

namespace rt {

template <class To, class From> RT_FN To as(const From& x) {
  if constexpr (IS_SAME<To, From>) return x;
  else if constexpr (IS_HALF<From>) return as<To>(widen(x));
  else if constexpr (IS_HALF<To>) return narrow<To>(as<f32>(x));
#ifdef __CUDACC__
  // These two saturate, and turn NaN into zero, as Rust does.
  else if constexpr (IS_SAME<From, f32> && IS_SAME<To, u32>) return __float2uint_rz(x);
  else if constexpr (IS_SAME<From, f32> && IS_SAME<To, i32>) return __float2int_rz(x);
  else if constexpr (IS_SAME<From, u64> && IS_SAME<To, f32>) {
    // The compiler folds a constant only through the signed conversion. The last bit keeps the rounding.
    const bool is_huge = i64(x) < 0;
    const f32 part = f32(i64(is_huge ? x >> 1 | (x & 1) : x));
    return is_huge ? part + part : part;
  }
#endif
  else if constexpr (IS_FLOAT<From> && !IS_FLOAT<To>) {
    constexpr From LOW = From(LEAST<To>), HALF_RANGE = From(TOP_BIT<To>);
    bool is_above = IS_SIGNED<To> ? x >= HALF_RANGE : x * From(0.5) >= HALF_RANGE;
    return x != x ? To(0) : x <= LOW ? LEAST<To> : is_above ? GREATEST<To> : demoted<To>(If<IS_NARROW<To>, i32, To>(x));
  } else if constexpr (IS_NARROW<From> && !IS_SIGNED<From>) {
    const u32 word = promoted(x);
#ifdef __CUDACC__
    // An index into a table then needs no check.
    if constexpr (IS_SAME<To, u64>) __builtin_assume(word <= GREATEST<From>);
#endif
    return To(word);
  } else return To(promoted(x));
}

template <class To, class From> RT_FN To cast(const From& x, Fault&) { return as<To>(x); }

// The intrinsics are never fused with an addition, whatever options a user's compiler has.
#ifdef __CUDACC__
RT_FN f32 product(f32 a, f32 b) { return __fmul_rn(a, b); }
RT_FN f64 product(f64 a, f64 b) { return __dmul_rn(a, b); }
#endif
template <class T> RT_FN T product(T a, T b) { return a * b; }

#define RT_ARITHMETIC(name, result) \
  template <class T> RT_FN T name(T left, T right) { \
    if constexpr (IS_HALF<T>) return narrow<T>(name(widen(left), widen(right))); \
    else { \
      If<IS_FLOAT<T>, T, Wrapping<T>> a = left, b = right; \
      return demoted<T>(result); \
    } \
  }
RT_ARITHMETIC(add, a + b)
RT_ARITHMETIC(sub, a - b)
RT_ARITHMETIC(mul, product(a, b))

template <class T> RT_FN bool is_below_zero(T x) {
  if constexpr (IS_SIGNED<T>) return promoted(x) < 0;
  else return false;
}

template <class T> RT_FN bool can_divide(T a, T b) { return b != 0 && !(IS_SIGNED<T> && a == LEAST<T> && b == T(-1)); }

#define RT_DIVISION(name, op, real) \
  template <class T> RT_FN T name(T a, T b, Fault& fault) { \
    if constexpr (IS_HALF<T>) return narrow<T>(name(widen(a), widen(b), fault)); \
    else if constexpr (IS_FLOAT<T>) return real; \
    else { \
      if (can_divide(a, b)) return demoted<T>(promoted(a) op b); \
      raise(fault, DIVISION); \
      return 0; \
    } \
  }
RT_DIVISION(div, /, a / b)
RT_DIVISION(rem, %, ::fmod(a, b))

template <class T> RT_FN T neg(T x) {
  if constexpr (IS_HALF<T>) return {u16(x.bits ^ 0x8000)};
  else if constexpr (IS_FLOAT<T>) return -x;
  else return sub(T(0), x);
}

template <class T> RT_FN T bit_and(T a, T b) { return T(a & b); }
template <class T> RT_FN T bit_or(T a, T b) { return T(a | b); }
template <class T> RT_FN T bit_xor(T a, T b) { return T(a ^ b); }
template <class T> RT_FN T bit_not(T x) { return T(~x); }
RT_FN bool bit_not(bool x) { return !x; }
template <class T, class Count> RT_FN T shl(T x, Count count) { return demoted<T>(Wrapping<T>(x) << (u32(count) & (WIDTH<T> - 1))); }
template <class T, class Count> RT_FN T shr(T x, Count count) { return demoted<T>(promoted(x) >> (u32(count) & (WIDTH<T> - 1))); }

template <class T> RT_FN bool is_unordered(T x) {
  if constexpr (IS_FLOAT<T>) return x != x;
  else return false;
}

// The lesser or the greater. NaN wins, and -0 is less than +0.
template <bool IS_GREATER, class T> RT_FN T extreme(T a, T b) {
#if __CUDA_ARCH__ >= 800
#define RT_EXTREME(name, kind, place) \
  if constexpr (IS_GREATER) asm("max.NaN." name " %0, %0, %1;" : "+" kind(a place) : kind(b place)); \
  else asm("min.NaN." name " %0, %0, %1;" : "+" kind(a place) : kind(b place)); \
  return a;
  if constexpr (IS_SAME<T, f32>) { RT_EXTREME("f32", "f", ) }
  else if constexpr (IS_SAME<T, f16>) { RT_EXTREME("f16", "h", .bits) }
  else if constexpr (IS_SAME<T, bf16>) { RT_EXTREME("bf16", "h", .bits) }
  else
#endif
  if constexpr (IS_FLOAT<T>) {
    using Bits = Unsigned<T>;
    const Bits x = reinterpret<Bits>(a), y = reinterpret<Bits>(b), picked = (IS_GREATER ? b > a : b < a) | (b != b) ? y : x;
    // The greater is negative if both are, and the lesser if either is.
    return reinterpret<T>(Bits(IS_GREATER ? picked & ((x & y) | (TOP_BIT<T> - 1)) : picked | ((x | y) & TOP_BIT<T>)));
  } else {
    auto x = promoted(a), y = promoted(b);
    return fitting<T>((IS_GREATER ? y > x : y < x) ? y : x);
  }
}

// The operators of `#[reduce]` fields and of a reducer, in the order of `ReduceKind`.
enum class Kind : u32 { ADD, MIN, MAX, AND, OR, XOR, MUL };

#define RT_FIELD_OPERATOR(Name, kind, function) \
  struct Name { \
    static constexpr Kind KIND = Kind::kind; \
    template <class T> static RT_FN T of(T a, T b) { return function(a, b); } \
  };
RT_FIELD_OPERATOR(Add, ADD, add)
RT_FIELD_OPERATOR(Mul, MUL, mul)
RT_FIELD_OPERATOR(Min, MIN, extreme<false>)
RT_FIELD_OPERATOR(Max, MAX, extreme<true>)
RT_FIELD_OPERATOR(And, AND, bit_and)
RT_FIELD_OPERATOR(Or, OR, bit_or)
RT_FIELD_OPERATOR(Xor, XOR, bit_xor)

template <class Operator, class T> RT_FN T combine(T a, T b, Fault&) { return Operator::of(a, b); }

template <class Operator, class T, u64 N> RT_FN Array<T, N> combine(Array<T, N> a, const Array<T, N>& b, Fault& fault) {
  for (u64 k = 0; k != N; ++k) a.items[k] = combine<Operator>(a.items[k], b.items[k], fault);
  return a;
}

template <class T> RT_FN Wrapping<T> turns_until(T start, T end, Fault&) {
  return promoted(start) < promoted(end) ? Unsigned<T>(sub(end, start)) : 0;
}

template <class T> RT_FN auto turns_through(T start, T end, Fault& fault) {
  using Count = If<(sizeof(T) < 4), u32, If<sizeof(T) == 4, u64, u128>>;
  const Count before = turns_until(start, end, fault);
  // The range of every 128-bit integer counts one turn short, and no loop gets that far.
  return Count(before + (promoted(start) <= promoted(end) && before != GREATEST<Count>));
}

template <class Count> RT_FN Count turns_by(Count turns, u64 step, Fault& fault) {
  if (step == 0) raise(fault, PANIC);
  return step == 0 || turns == 0 ? 0 : Count((turns - 1) / step + 1);
}

template <class A, class B> RT_FN A lesser_of(A a, B b) { return b < a ? A(b) : a; }
template <class T, class Count> RT_FN T advance(T start, Count turns) { return add(start, T(turns)); }
template <class T, class Count> RT_FN T retreat(T end, Count turns) { return sub(end, T(turns)); }

}  // namespace rt
