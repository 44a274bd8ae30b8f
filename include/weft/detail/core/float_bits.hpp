// Operations on floats whose results no compiler flag changes.
//
// Fast math flushes subnormals to zero, assumes that there are no NaNs, and approximates division. So the host works on
// the bits, and kernels use inline PTX.
#pragma once

#include <weft/common/number_traits.hpp>
#include <weft/detail/core/arithmetic.hpp>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/freestanding.hpp>

namespace weft::detail {

// The fields of an IEEE 754 float. Its magnitude is `mantissa() * 2^place()`, in units of the smallest subnormal.
template <ieee_real T>
struct float_fields {
  using pattern = unsigned_t<sizeof(T)>;
  static constexpr int digits = std::numeric_limits<T>::digits;
  static constexpr int special_exponent = 2 * std::numeric_limits<T>::max_exponent - 1;
  static constexpr int min_subnormal_exponent =
      std::numeric_limits<T>::min_exponent - digits;  // of the smallest subnormal
  static constexpr pattern hidden_bit = pattern{1} << (digits - 1);
  static constexpr pattern infinity = pattern{special_exponent} << (digits - 1);
  static constexpr pattern sign_bit = pattern{1} << (width_of<T> - 1);

  WEFT_HOST_DEVICE explicit float_fields(T value) : bits(detail::from_bytes<pattern>(&value)) {}

  [[nodiscard]] WEFT_HOST_DEVICE bool is_negative() const { return (bits & sign_bit) != 0; }
  [[nodiscard]] WEFT_HOST_DEVICE pattern magnitude() const { return bits & ~sign_bit; }
  [[nodiscard]] WEFT_HOST_DEVICE bool is_nan() const { return magnitude() > infinity; }
  [[nodiscard]] WEFT_HOST_DEVICE bool is_finite() const { return magnitude() < infinity; }
  [[nodiscard]] WEFT_HOST_DEVICE int exponent() const {
    return static_cast<int>(bits >> (digits - 1)) & special_exponent;
  }
  [[nodiscard]] WEFT_HOST_DEVICE pattern fraction() const { return bits & (hidden_bit - 1); }
  [[nodiscard]] WEFT_HOST_DEVICE pattern mantissa() const {
    return exponent() == 0 ? fraction() : fraction() | hidden_bit;
  }
  [[nodiscard]] WEFT_HOST_DEVICE int place() const { return detail::max(exponent(), 1) - 1; }

  // A NaN counts as both infinities, since their sum is a NaN.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_infinite(bool negative) const {
    return exponent() == special_exponent && (fraction() != 0 || is_negative() == negative);
  }

  // Returns an integer that is ordered as the value is. Both zeros map to 0, and all NaNs to the maximum.
  [[nodiscard]] WEFT_HOST_DEVICE std::make_signed_t<pattern> rank() const {
    const auto unsigned_bits = static_cast<std::make_signed_t<pattern>>(detail::min(magnitude(), infinity + 1));
    return bits - sign_bit <= infinity ? -unsigned_bits : unsigned_bits;
  }

  WEFT_HOST_DEVICE static T sum_of_infinities(bool positive, bool negative) {
    const pattern sum = infinity | (positive && negative ? hidden_bit / 2 : negative ? sign_bit : 0);
    return detail::from_bytes<T>(&sum);
  }

  pattern bits;
};

// Rounds mantissa * 2^exponent to a float of the given format, to nearest even, and returns its bits without the sign.
// On overflow they are at least those of infinity. `mantissa` must be less than 2^62.
WEFT_HOST_DEVICE inline std::uint64_t round_to_format(int exponent_bits, int fraction_bits, std::uint64_t mantissa,
                                                      int exponent) {
  if (mantissa == 0) return 0;
  const int min_subnormal_exponent = 2 - (1 << (exponent_bits - 1)) - fraction_bits;
  const int place = max(exponent + highest_set_bit(mantissa) - fraction_bits - min_subnormal_exponent, 0);
  const int dropped = min(place + min_subnormal_exponent - exponent, 63);
  if (dropped <= 0) {
    mantissa <<= -dropped;
  } else {
    mantissa = (mantissa + (std::uint64_t{1} << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped;
  }
  // The hidden bit adds one to the exponent, and so does a mantissa that rounding overflows.
  return (static_cast<std::uint64_t>(min(place, (1 << exponent_bits) - 1)) << fraction_bits) + mantissa;
}

// Returns value * 2^exponent, rounded once to a `To`, like scalbn.
template <ieee_real To, ieee_real From>
WEFT_HOST_DEVICE To scaled_by_bits(From value, int exponent) {
  using to = float_fields<To>;
  const float_fields<From> from(value);
  if (!from.is_finite()) return to::sum_of_infinities(from.is_infinite(false), from.is_infinite(true));
  const std::uint64_t unsigned_bits =
      detail::round_to_format(width_of<To> - to::digits, to::digits - 1, from.mantissa(),
                              from.place() + from.min_subnormal_exponent + exponent);
  const auto bits = static_cast<typename to::pattern>(detail::min<std::uint64_t>(unsigned_bits, to::infinity) |
                                                      (from.is_negative() ? to::sign_bit : 0));
  return detail::from_bytes<To>(&bits);
}

#ifdef __CUDA_ARCH__
// Returns `a < b`, except that NaNs are equal to each other and greater than infinity.
WEFT_HOST_DEVICE inline bool total_order_less(float a, float b) {
  unsigned below = 0;
  asm("{ .reg .pred p; setp.ltu.f32 p, %1, %2; setp.num.and.f32 p, %1, %1, p; selp.u32 %0, 1, 0, p; }"
      : "=r"(below)
      : "f"(a), "f"(b));
  return below != 0;
}

WEFT_HOST_DEVICE inline bool total_order_less(double a, double b) {
  unsigned below = 0;
  asm("{ .reg .pred p; setp.ltu.f64 p, %1, %2; setp.num.and.f64 p, %1, %1, p; selp.u32 %0, 1, 0, p; }"
      : "=r"(below)
      : "d"(a), "d"(b));
  return below != 0;
}

WEFT_HOST_DEVICE inline double widen_exactly(float value) {
  double wide = 0;
  asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
  return wide;
}

WEFT_HOST_DEVICE inline float nearest_float(double value) {
  float nearest = 0;
  asm("cvt.rn.f32.f64 %0, %1;" : "=f"(nearest) : "d"(value));
  return nearest;
}

WEFT_HOST_DEVICE inline float absolute(float value) {
  asm("abs.f32 %0, %0;" : "+f"(value));
  return value;
}

WEFT_HOST_DEVICE inline double absolute(double value) { return ::fabs(value); }

WEFT_HOST_DEVICE inline float ieee_divide(float dividend, float divisor) {
  asm("div.rn.f32 %0, %0, %1;" : "+f"(dividend) : "f"(divisor));
  return dividend;
}

WEFT_HOST_DEVICE inline double ieee_divide(double dividend, double divisor) { return ::__ddiv_rn(dividend, divisor); }

// Keeps the compiler from reassociating arithmetic across this value. nvcc never does that in device code.
template <class T>
WEFT_HOST_DEVICE T reassociation_barrier(T value) {
  return value;
}
#else
template <class T>
WEFT_HOST_DEVICE T reassociation_barrier(T value) {
  const volatile T kept = value;
  return kept;
}

template <ieee_real T>
WEFT_HOST_DEVICE bool total_order_less(T a, T b) {
  return float_fields<T>(a).rank() < float_fields<T>(b).rank();
}

WEFT_HOST_DEVICE inline double widen_exactly(float value) {
  return float_fields<float>(value).exponent() != 0 ? static_cast<double>(value) : scaled_by_bits<double>(value, 0);
}

WEFT_HOST_DEVICE inline float nearest_float(double value) { return scaled_by_bits<float>(value, 0); }

template <ieee_real T>
WEFT_HOST_DEVICE T absolute(T value) {
  const auto bits = float_fields<T>(value).magnitude();
  return detail::from_bytes<T>(&bits);
}

// The barriers keep the compiler from multiplying by a reciprocal instead, which could underflow.
template <ieee_real T>
WEFT_HOST_DEVICE T ieee_divide(T dividend, T divisor) {
  return detail::reassociation_barrier(dividend) / detail::reassociation_barrier(divisor);
}
#endif

template <built_in_number T>
WEFT_HOST_DEVICE bool is_nan([[maybe_unused]] T value) {
  if constexpr (integer<T>) {
    return false;
  } else {
    using real = std::conditional_t<ieee_real<T>, T, double>;
    return float_fields<real>(static_cast<real>(value)).is_nan();
  }
}

// Casts a number, and keeps subnormals that fast math would flush.
template <built_in_number To, built_in_number From>
WEFT_HOST_DEVICE To cast_exactly(From value) {
  if constexpr (std::same_as<From, float> && !integer<To> && sizeof(To) > sizeof(float)) {
    return detail::widen_exactly(value);
  } else if constexpr (std::same_as<From, double> && std::same_as<To, float>) {
    return detail::nearest_float(value);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace weft::detail
