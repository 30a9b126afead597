// The GPU's meaning of each method in `language/`, under the same name. `fault` is always last.

namespace rt {

#define RT_UNARY(Result, name, ...) template <class T> RT_FN Result name(T x, Fault& fault) { return __VA_ARGS__; }
#define RT_BINARY(Result, name, ...) template <class T> RT_FN Result name(T a, T b, Fault& fault) { return __VA_ARGS__; }
#define RT_COUNTED(Result, name, ...) template <class T> RT_FN Result name(T x, u32 count, Fault& fault) { return __VA_ARGS__; }

// Every scalar

RT_UNARY(T, clone, x)
// Even `None` holds a valid `Ordering`, since a faulted `unwrap` passes it on.
RT_BINARY(Option<i8>, partial_cmp, {order(a, b) != UNORDERED, i8(order(a, b) % UNORDERED)})
RT_BINARY(i8, cmp, i8(order(a, b)))
RT_BINARY(T, min_or_nan, extreme<false>(a, b))
RT_BINARY(T, max_or_nan, extreme<true>(a, b))
RT_BINARY(T, min, extreme<false>(is_unordered(a) ? b : a, is_unordered(b) ? a : b))
RT_BINARY(T, max, extreme<true>(is_unordered(a) ? b : a, is_unordered(b) ? a : b))
#ifdef __CUDACC__
RT_FN f32 min(f32 a, f32 b, Fault&) { return ::fminf(a, b); }
RT_FN f32 max(f32 a, f32 b, Fault&) { return ::fmaxf(a, b); }
#endif
RT_UNARY(bool, is_nan, is_unordered(x))
RT_UNARY(Unsigned<T>, to_bits, reinterpret<Unsigned<T>>(x))
RT_BINARY(bool, same_bits, to_bits(a, fault) == to_bits(b, fault))

template <class T> RT_FN T clamp(T x, T low, T high, Fault& fault) {
  if (!(low <= high)) raise(fault, PANIC);
  return promoted(x) < promoted(low) ? low : promoted(x) > promoted(high) ? high : x;
}

template <class T> RT_FN Option<T> then_some(bool is_some, const T& value, Fault&) { return {is_some, value}; }

// Ordering

RT_UNARY(bool, is_eq, x == 0)
RT_UNARY(bool, is_ne, x != 0)
RT_UNARY(bool, is_lt, x < 0)
RT_UNARY(bool, is_gt, x > 0)
RT_UNARY(bool, is_le, x <= 0)
RT_UNARY(bool, is_ge, x >= 0)
RT_BINARY(T, then, a ? a : b)
RT_FN i8 reverse(i8 x, Fault&) { return neg(x); }

// ASCII

RT_FN bool is_between(u32 x, u32 low, u32 high) { return x - low <= high - low; }

RT_UNARY(bool, is_ascii, x < 128)
RT_UNARY(bool, is_ascii_digit, is_between(x, '0', '9'))
RT_UNARY(bool, is_ascii_lowercase, is_between(x, 'a', 'z'))
RT_UNARY(bool, is_ascii_uppercase, is_between(x, 'A', 'Z'))
RT_UNARY(bool, is_ascii_alphabetic, is_between(x | 32, 'a', 'z'))
RT_UNARY(bool, is_ascii_hexdigit, is_ascii_digit(x, fault) || is_between(x | 32, 'a', 'f'))
RT_UNARY(bool, is_ascii_alphanumeric, is_ascii_digit(x, fault) || is_ascii_alphabetic(x, fault))
RT_UNARY(bool, is_ascii_whitespace, x == ' ' || x == '\t' || x == '\n' || x == '\f' || x == '\r')
RT_UNARY(bool, is_ascii_graphic, is_between(x, '!', '~'))
RT_UNARY(bool, is_ascii_punctuation, is_ascii_graphic(x, fault) && !is_ascii_alphanumeric(x, fault))
RT_UNARY(bool, is_ascii_control, x < 32 || x == 127)
RT_UNARY(T, to_ascii_lowercase, is_ascii_uppercase(x, fault) ? add(x, T(32)) : x)
RT_UNARY(T, to_ascii_uppercase, is_ascii_lowercase(x, fault) ? sub(x, T(32)) : x)
RT_BINARY(bool, eq_ignore_ascii_case, to_ascii_lowercase(a, fault) == to_ascii_lowercase(b, fault))

RT_FN Option<u32> to_digit(u32 x, u32 radix, Fault& fault) {
  if (!is_between(radix, 2, 36)) raise(fault, PANIC);
  const u32 digit = is_ascii_digit(x, fault) ? x - '0' : is_ascii_alphabetic(x, fault) ? (x | 32) - 'a' + 10 : radix;
  return {digit < radix, digit};
}

RT_COUNTED(bool, is_digit, to_digit(x, count, fault).some)
RT_UNARY(u64, len_utf8, 1 + (x >= 0x80) + (x >= 0x800) + (x >= 0x10000))
RT_UNARY(bool, is_whitespace, x == ' ' || is_between(x, 9, 13) || x == 0x85 || x == 0xa0 || x == 0x1680 || is_between(x, 0x2000, 0x200a) ||
                                  is_between(x, 0x2028, 0x2029) || x == 0x202f || x == 0x205f || x == 0x3000)

// Floats

template <class T> constexpr u32 FRACTION_BITS = IS_SAME<T, bf16> ? 7 : IS_SAME<T, f16> ? 10 : IS_SAME<T, f32> ? 23 : 52;
template <class T> constexpr Unsigned<T> LEAST_NORMAL_BITS = Unsigned<T>(1) << FRACTION_BITS<T>;
template <class T> constexpr Unsigned<T> INFINITY_BITS = TOP_BIT<T> - LEAST_NORMAL_BITS<T>;

template <class T> RT_FN T from_bits(Unsigned<T> bits, Fault&) { return reinterpret<T>(bits); }
RT_UNARY(Unsigned<T>, magnitude_bits, to_bits(x, fault) & (TOP_BIT<T> - 1))
RT_UNARY(bool, is_sign_negative, to_bits(x, fault) >= TOP_BIT<T>)
RT_UNARY(bool, is_sign_positive, !is_sign_negative(x, fault))
RT_UNARY(bool, is_infinite, magnitude_bits(x, fault) == INFINITY_BITS<T>)
RT_UNARY(bool, is_finite, magnitude_bits(x, fault) < INFINITY_BITS<T>)
RT_FN bool is_finite(f32 x, Fault&) { return ::fabsf(x) < float_of<f32>(INFINITY_BITS<f32>); }
RT_UNARY(bool, is_normal, is_finite(x, fault) && magnitude_bits(x, fault) >= LEAST_NORMAL_BITS<T>)
RT_BINARY(T, copysign, from_bits<T>(magnitude_bits(a, fault) | (to_bits(b, fault) & TOP_BIT<T>), fault))
RT_UNARY(Unsigned<T>, total_rank, is_sign_negative(x, fault) ? ~to_bits(x, fault) : to_bits(x, fault) | TOP_BIT<T>)
RT_BINARY(i8, total_cmp, cmp(total_rank(a, fault), total_rank(b, fault), fault))
RT_UNARY(T, floor, ::floor(x))
RT_UNARY(T, ceil, ::ceil(x))
RT_UNARY(T, round, ::round(x))
RT_UNARY(T, round_ties_even, ::rint(x))
RT_UNARY(T, trunc, ::trunc(x))
RT_UNARY(T, fract, x - ::trunc(x))
RT_UNARY(T, sqrt, ::sqrt(x))
RT_UNARY(T, recip, T(1) / x)
template <class T> RT_FN T mul_add(T x, T factor, T addend, Fault&) { return ::fma(x, factor, addend); }

// The steps of `/` for operands far from the ends of the range, without its branch for the others.
RT_FN f32 over_ordinary(f32 a, f32 b, Fault&) {
#ifdef __CUDACC__
  f32 rough;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(b));
  const f32 inverse = ::fmaf(rough, ::fmaf(-b, rough, 1), rough), quotient = product(a, inverse);
  return ::fmaf(inverse, ::fmaf(-b, quotient, a), quotient);
#else
  return a / b;
#endif
}

// Floats and integers

template <class T> RT_FN T abs(T x, Fault& fault) {
  if constexpr (IS_HALF<T>) return {magnitude_bits(x, fault)};
  else if constexpr (IS_FLOAT<T>) return ::fabs(x);
  else return is_below_zero(x) ? neg(x) : x;
}

template <class T> RT_FN T signum(T x, Fault& fault) {
  if constexpr (IS_FLOAT<T>) return x != x ? x : copysign(as<T>(1.0f), x, fault);
  else return demoted<T>((promoted(x) > 0) - is_below_zero(x));
}

template <class T> RT_FN T div_euclid(T a, T b, Fault& fault) {
  T quotient = div(a, b, fault);
  if constexpr (IS_FLOAT<T>) quotient = ::trunc(quotient);
  if constexpr (IS_FLOAT<T> || IS_SIGNED<T>) {
    if (promoted(rem(a, b, fault)) < 0) return promoted(b) > 0 ? sub(quotient, T(1)) : add(quotient, T(1));
  }
  return quotient;
}

template <class T> RT_FN T rem_euclid(T a, T b, Fault& fault) {
  T remainder = rem(a, b, fault);
  if constexpr (IS_FLOAT<T> || IS_SIGNED<T>) {
    if (promoted(remainder) < 0) return add(remainder, abs(b, fault));
  }
  return remainder;
}

// Integers

template <class T> using Flagged = Tuple<T, bool>;

RT_BINARY(T, wrapping_add, add(a, b))
RT_BINARY(T, wrapping_sub, sub(a, b))
RT_BINARY(T, wrapping_mul, mul(a, b))
RT_BINARY(T, wrapping_div, IS_SIGNED<T> && b == T(-1) ? neg(a) : div(a, b, fault))
RT_BINARY(T, wrapping_rem, IS_SIGNED<T> && b == T(-1) ? T(0) : rem(a, b, fault))
RT_UNARY(T, wrapping_neg, neg(x))
RT_UNARY(T, wrapping_abs, abs(x, fault))
RT_COUNTED(T, wrapping_shl, shl(x, count))
RT_COUNTED(T, wrapping_shr, shr(x, count))
RT_BINARY(Flagged<T>, overflowing_add, {add(a, b), (promoted(add(a, b)) < promoted(a)) != is_below_zero(b)})
RT_BINARY(Flagged<T>, overflowing_sub, {sub(a, b), (promoted(sub(a, b)) > promoted(a)) != is_below_zero(b)})

template <class T> RT_FN Flagged<T> overflowing_mul(T a, T b, Fault&) {
  using Wide = If<(sizeof(T) <= 4), If<IS_SIGNED<T>, i64, u64>, If<IS_SIGNED<T>, i128, u128>>;
  T wrapped = mul(a, b);
  if constexpr (sizeof(T) < 16) return {wrapped, as<Wide>(a) * as<Wide>(b) != as<Wide>(wrapped)};
  else return {wrapped, a != 0 && (!can_divide(wrapped, a) || wrapped / a != b)};
}

template <class T> RT_FN Option<T> unless_flagged(Flagged<T> result) { return {!result.m_1, result.m_0}; }

template <class T> RT_FN T saturated(Flagged<T> result, bool is_low) {
  return !result.m_1 ? result.m_0 : is_low ? LEAST<T> : GREATEST<T>;
}

RT_BINARY(Option<T>, checked_add, unless_flagged(overflowing_add(a, b, fault)))
RT_BINARY(Option<T>, checked_sub, unless_flagged(overflowing_sub(a, b, fault)))
RT_BINARY(Option<T>, checked_mul, unless_flagged(overflowing_mul(a, b, fault)))
RT_BINARY(Option<T>, checked_div, {can_divide(a, b), can_divide(a, b) ? div(a, b, fault) : T(0)})
RT_BINARY(Option<T>, checked_rem, {can_divide(a, b), can_divide(a, b) ? rem(a, b, fault) : T(0)})
RT_UNARY(Option<T>, checked_neg, checked_sub(T(0), x, fault))
RT_UNARY(Option<T>, checked_abs, {x != LEAST<T>, abs(x, fault)})
RT_COUNTED(Option<T>, checked_shl, {count < WIDTH<T>, shl(x, count)})
RT_COUNTED(Option<T>, checked_shr, {count < WIDTH<T>, shr(x, count)})
RT_BINARY(T, saturating_add, saturated(overflowing_add(a, b, fault), is_below_zero(b)))
RT_BINARY(T, saturating_sub, saturated(overflowing_sub(a, b, fault), !is_below_zero(b)))
RT_BINARY(T, saturating_mul, saturated(overflowing_mul(a, b, fault), is_below_zero(a) != is_below_zero(b)))
RT_UNARY(T, saturating_neg, saturating_sub(T(0), x, fault))
RT_UNARY(T, saturating_abs, is_below_zero(x) ? saturating_neg(x, fault) : x)
RT_UNARY(bool, is_negative, is_below_zero(x))
RT_UNARY(bool, is_positive, promoted(x) > 0)
RT_BINARY(Unsigned<T>, abs_diff, Unsigned<T>(promoted(a) < promoted(b) ? sub(b, a) : sub(a, b)))
RT_UNARY(Unsigned<T>, unsigned_abs, Unsigned<T>(abs(x, fault)))
RT_BINARY(T, div_ceil, add(div(a, b, fault), T(rem(a, b, fault) != 0)))
RT_BINARY(bool, is_multiple_of, b == 0 ? a == 0 : rem(a, b, fault) == 0)
RT_COUNTED(T, rotate_left, T(shl(x, count) | shr(Unsigned<T>(x), 0 - count)))
RT_COUNTED(T, rotate_right, rotate_left(x, 0 - count, fault))

template <class T> RT_FN T midpoint(T a, T b, Fault&) {
  T floored = add(T(a & b), shr(T(a ^ b), 1));
  return add(floored, T(is_below_zero(floored) & (a ^ b)));
}

template <class T> RT_FN T pow(T base, u32 exponent, Fault&) {
  T result = 1;
  for (; exponent; exponent >>= 1, base = mul(base, base)) result = exponent & 1 ? mul(result, base) : result;
  return result;
}
RT_COUNTED(T, wrapping_pow, pow(x, count, fault))

#ifdef __CUDACC__
RT_FN u32 ones_in(u64 x) { return __popcll(x); }
RT_FN u32 zeros_above(u64 x) { return __clzll(x); }
RT_FN u64 mirrored(u64 x) { return __brevll(x); }
#else
RT_FN u32 ones_in(u64 x) { return __builtin_popcountll(x); }
RT_FN u32 zeros_above(u64 x) { return x ? __builtin_clzll(x) : 64; }
RT_FN u64 mirrored(u64 x) {
  u64 result = 0;
  for (u32 bit = 0; bit < 64; ++bit) result = result << 1 | (x >> bit & 1);
  return result;
}
#endif

template <class T> RT_FN u64 low_word(T x) { return u64(Unsigned<T>(x)); }
template <class T> RT_FN u64 high_word(T x) { return sizeof(T) == 16 ? u64(u128(x) >> 64) : 0; }

RT_UNARY(u32, count_ones, ones_in(low_word(x)) + ones_in(high_word(x)))
RT_UNARY(u32, count_zeros, WIDTH<T> - count_ones(x, fault))
RT_UNARY(u32, leading_zeros, high_word(x) ? zeros_above(high_word(x)) : zeros_above(low_word(x)) + WIDTH<T> - 64)
#ifdef __CUDACC__
RT_FN u32 leading_zeros(u32 x, Fault&) { return __clz(x); }
#endif
RT_UNARY(u32, trailing_zeros, count_ones(T(~x & sub(x, T(1))), fault))
RT_UNARY(u32, leading_ones, leading_zeros(T(~x), fault))
RT_UNARY(u32, trailing_ones, trailing_zeros(T(~x), fault))
RT_UNARY(T, reverse_bits, T(wide(mirrored(low_word(x)), mirrored(high_word(x))) >> (128 - WIDTH<T>)))
RT_UNARY(bool, is_power_of_two, count_ones(x, fault) == 1)
RT_UNARY(T, next_power_of_two, promoted(x) <= 1 ? T(1) : add(shr(GREATEST<T>, leading_zeros(sub(x, T(1)), fault)), T(1)))

template <class T> RT_FN T swap_bytes(T x, Fault&) {
  Wrapping<T> swapped = 0;
  for (u32 byte = 0; byte < sizeof(T); ++byte) swapped = swapped << 8 | u8(promoted(x) >> 8 * byte);
  return demoted<T>(swapped);
}

template <class T> RT_FN u32 ilog2(T x, Fault& fault) {
  if (!(x > 0)) raise(fault, PANIC);
  return WIDTH<T> - 1 - leading_zeros(x, fault);
}

template <class T> RT_FN u32 ilog10(T x, Fault& fault) {
  if (!(x > 0)) raise(fault, PANIC);
  u32 digits = 0;
  for (Wrapping<T> rest = Unsigned<T>(x); rest >= 10; rest /= 10) ++digits;
  return digits;
}

// One bit of the root at a time.
template <class T> RT_FN T isqrt(T x, Fault& fault) {
  if (is_below_zero(x)) raise(fault, PANIC);
  Wrapping<T> root = 0;
  for (u32 bit = WIDTH<T> / 2; bit-- != 0;) {
    const Wrapping<T> tried = root | Wrapping<T>(1) << bit;
    root = tried * tried <= Unsigned<T>(x) ? tried : root;
  }
  return demoted<T>(root);
}

// Bytes

template <class T> using Bytes = Array<u8, sizeof(T)>;

RT_UNARY(Bytes<T>, to_le_bytes, reinterpret<Bytes<T>>(x))
RT_UNARY(Bytes<T>, to_ne_bytes, reinterpret<Bytes<T>>(x))
RT_UNARY(Bytes<T>, to_be_bytes, reinterpret<Bytes<T>>(swap_bytes(to_bits(x, fault), fault)))
template <class T> RT_FN T from_le_bytes(Bytes<T> bytes, Fault&) { return reinterpret<T>(bytes); }
template <class T> RT_FN T from_ne_bytes(Bytes<T> bytes, Fault&) { return reinterpret<T>(bytes); }

template <class T> RT_FN T from_be_bytes(Bytes<T> bytes, Fault& fault) {
  return reinterpret<T>(swap_bytes(reinterpret<Unsigned<T>>(bytes), fault));
}

// cmp, mem, Option and arrays

RT_BINARY(T, least, promoted(b) < promoted(a) ? b : a)
RT_BINARY(T, greatest, promoted(b) < promoted(a) ? a : b)

template <class T> RT_FN T replace(T& place, T value, Fault&) {
  T old = place;
  place = value;
  return old;
}

template <class T> RT_FN Tuple<> swap(T& a, T& b, Fault& fault) {
  b = replace(a, b, fault);
  return {};
}

RT_UNARY(bool, is_some, x.some)
RT_UNARY(bool, is_none, !x.some)
template <class T, class Who> RT_FN auto copied(const T& x, Who& fault) { return clone(x, fault); }
template <class T, class Who> RT_FN auto cloned(const T& x, Who& fault) { return clone(x, fault); }
RT_BINARY(T, or_, a.some ? a : b)
RT_BINARY(T, xor_, a.some == b.some ? T{} : a.some ? a : b)
template <class T> RT_FN T unwrap_or(const Option<T>& x, const T& other, Fault&) { return x.some ? x.value : other; }
template <class A, class B> RT_FN Option<Tuple<A, B>> zip(const Option<A>& a, const Option<B>& b, Fault&) {
  return {a.some && b.some, {a.value, b.value}};
}
template <class T> RT_FN Option<T> take(Option<T>& x, Fault& fault) { return replace(x, Option<T>{}, fault); }
template <class T> RT_FN Option<T> replace(Option<T>& x, T value, Fault& fault) { return replace(x, Option<T>{true, value}, fault); }

template <class T> RT_FN T unwrap(const Option<T>& x, Fault& fault) {
  if (!x.some) raise(fault, PANIC);
  return x.value;
}

template <class T, u64 N> RT_FN u64 len(const Array<T, N>&, Fault&) { return N; }
template <class T, u64 N> RT_FN bool is_empty(const Array<T, N>&, Fault&) { return N == 0; }

template <class T, u64 N> RT_FN Tuple<> swap(Array<T, N>& array, u64 a, u64 b, Fault& fault) {
  return swap(array.at(a, fault), array.at(b, fault), fault);
}

template <class T, u64 N> RT_FN Tuple<> fill(Array<T, N>& array, T value, Fault&) {
  array = array.repeat(value);
  return {};
}

template <class T, u64 N> RT_FN Tuple<> reverse(Array<T, N>& array, Fault& fault) {
  for (u64 k = 0; k != N / 2; ++k) swap(array.items[k], array.items[N - 1 - k], fault);
  return {};
}

// What `join_parallel` calls on its reducer

template <class Operator, class Reducer, class T> RT_FN T all_reduce(Reducer& reducer, const T& x, Fault&) {
  return reducer.template by<Operator>(x);
}

template <class T, Tuple<> (*JOIN)(T&, T, Fault&)> struct JoinedBy {
  using State = T;
  static RT_FN void join(T& state, const T& later, Fault& fault) { JOIN(state, later, fault); }
};

template <class T, Tuple<> (*JOIN)(T&, T, Fault&), class Reducer> RT_FN T all_join(Reducer& reducer, const T& state, Fault& fault) {
  return reducer.template generic<JoinedBy<T, JOIN>>(state, fault);
}

}  // namespace rt
