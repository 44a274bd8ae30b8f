// Turns random bits into numbers.
//
// The logarithms and sines of the C library and of CUDA differ in their last bits, so this file has its own series for
// them. Every addition of a product is an explicit FMA, which leaves a compiler nothing to contract.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <weft/detail/core/wide_integer.hpp>
#include <weft/random/philox.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

WEFT_HOST_DEVICE inline float fused_multiply_add(float a, float b, float c) { return ::fmaf(a, b, c); }
WEFT_HOST_DEVICE inline double fused_multiply_add(double a, double b, double c) { return ::fma(a, b, c); }
WEFT_HOST_DEVICE inline double square_root(double x) { return ::sqrt(x); }
WEFT_HOST_DEVICE inline double quotient(double a, double b) { return a / b; }

#ifdef __CUDA_ARCH__
// Correctly rounded by Newton's method, for operands far from zero and infinity. These skip the compiler's checks for
// those.
WEFT_HOST_DEVICE inline float square_root(float x) {
  float inverse = 0;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  const float root = x * inverse;
  return ::fmaf(::fmaf(-root, root, x), inverse * 0.5F, root);
}

WEFT_HOST_DEVICE inline float quotient(float a, float b) {
  float inverse = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(b));
  inverse = ::fmaf(inverse, ::fmaf(-b, inverse, 1), inverse);
  const float estimate = a * inverse;
  return ::fmaf(inverse, ::fmaf(-b, estimate, a), estimate);
}
#else
WEFT_HOST_DEVICE inline float square_root(float x) { return ::sqrtf(x); }
WEFT_HOST_DEVICE inline float quotient(float a, float b) { return a / b; }
#endif

// Returns the leading bits of a word as a fraction in [0, 1), times `scale`.
template <ieee_real T>
WEFT_HOST_DEVICE T leading_fraction(std::uint64_t word, T scale = 1) {
  using parts = float_fields<T>;
  return static_cast<T>(static_cast<typename parts::pattern>(word >> (64 - parts::digits))) *
         (T{0.5} / parts::hidden_bit * scale);
}

// Converts a number that is not zero, and rounds it toward zero.
template <ieee_real T>
WEFT_HOST_DEVICE T truncated_to(typename float_fields<T>::pattern number) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == sizeof(float)) {
    return ::__uint2float_rz(number);
  } else {
    return ::__ull2double_rz(number);
  }
#else
  const int dropped = max(width_of<T> - detail::leading_zeros(number) - float_fields<T>::digits, 0);
  return static_cast<T>(number >> dropped << dropped);
#endif
}

// Returns ln(word / 2^64), by the series of ln m = 2 atanh((m - 1) / (m + 1)) for a mantissa m near 1.
template <ieee_real T>
WEFT_HOST_DEVICE T log_of_fraction(std::uint64_t word) {
  constexpr int terms = sizeof(T) == 4 ? 5 : 11;
  constexpr int fraction_bits = float_fields<T>::digits - 1;
  using pattern = typename float_fields<T>::pattern;
  const auto bits =
      __builtin_bit_cast(pattern, detail::truncated_to<T>(static_cast<pattern>(word >> (64 - width_of<T>))));
  const pattern exponent = (bits - __builtin_bit_cast(pattern, std::numbers::sqrt2_v<T> / 2)) >> fraction_bits;
  const T mantissa = __builtin_bit_cast(T, bits - (exponent << fraction_bits));
  const T ratio = detail::quotient(mantissa - 1, mantissa + 1);
  T series = T{2} / (2 * terms - 1);
  for (int k = terms - 2; k >= 0; --k)
    series = detail::fused_multiply_add(series, ratio * ratio, T{2} / static_cast<T>(2 * k + 1));
  return detail::fused_multiply_add(static_cast<T>(static_cast<int>(exponent) - width_of<T>), std::numbers::ln2_v<T>,
                                    ratio * series);
}

// The Taylor series of the sine, for an angle from -pi/2 to pi/2.
template <ieee_real T>
WEFT_HOST_DEVICE T sine(T angle) {
  constexpr int terms = sizeof(T) == 4 ? 6 : 11;
  T series = 1;
  for (int k = terms; k > 0; --k)
    series = detail::fused_multiply_add(angle * angle * (T{-1} / static_cast<T>(2 * k * (2 * k + 1))), series, T{1});
  return angle * series;
}

// Splits a random stream into fields of `Bytes` bytes, and returns field `i` in the leading bits of a word.
template <std::size_t Bytes>
WEFT_HOST_DEVICE std::uint64_t random_field(seed source, std::uint64_t i) {
  constexpr std::uint64_t per_word = sizeof(std::uint64_t) / Bytes;
  const random_words bits = philox(source, i / per_word / 2);
  return (i / per_word % 2 == 0 ? bits.first : bits.second) >> (i % per_word * 8 * Bytes) << (64 - 8 * Bytes);
}

template <std::integral T>
struct any_integer {
  using drawn_type = T;
  seed source;

  WEFT_HOST_DEVICE T operator()(std::int64_t i) const {
    return static_cast<T>(detail::random_field<sizeof(T)>(source, i) >> (64 - width_of<T>));
  }
};

// Multiplies and shifts. It draws at least twice as many bits as it returns, which makes the bias negligible.
template <std::integral T>
struct uniform_integer {
  using drawn_type = T;
  seed source;
  std::uint64_t low;
  std::uint64_t span;

  WEFT_HOST_DEVICE T operator()(std::int64_t i) const {
    using product = __uint128_t;
    if constexpr (sizeof(T) < sizeof(std::uint64_t)) {
      return static_cast<T>(low + static_cast<std::uint64_t>(product{random_field<8>(source, i)} * span >> 64));
    } else {
      const random_words bits = philox(source, i);
      const product scaled = product{bits.first} * span + (product{bits.second} * span >> 64);
      return static_cast<T>(low + static_cast<std::uint64_t>(scaled >> 64));
    }
  }
};

template <ieee_real T>
struct uniform_real {
  using drawn_type = T;
  seed source;
  T low;
  T high;

  // A result that rounds up to `high` becomes `low`, which gives `low` the half interval that rounding takes from it.
  WEFT_HOST_DEVICE T operator()(std::int64_t i) const {
    const T value = detail::fused_multiply_add(detail::leading_fraction<T>(detail::random_field<sizeof(T)>(source, i)),
                                               high - low, low);
    return value < high ? value : low;
  }
};

// The Box-Muller transform. Two fields give a point in the plane, whose coordinates are two neighbouring outputs.
template <ieee_real T>
struct normal_real {
  using drawn_type = T;
  seed source;
  T mean;
  T deviation;

  WEFT_HOST_DEVICE T operator()(std::int64_t i) const {
    constexpr std::uint64_t last_bit = std::uint64_t{1} << (64 - width_of<T>);
    const T radius = detail::square_root(
        -2 * detail::log_of_fraction<T>(detail::random_field<sizeof(T)>(source, i & ~1) | last_bit));
    const std::uint64_t angle_bits = detail::random_field<sizeof(T)>(source, i | 1);
    const bool is_second = (i & 1) != 0;
    const T size = radius * detail::sine(detail::leading_fraction<T>(is_second ? ~angle_bits : angle_bits,
                                                                     std::numbers::pi_v<T> / 2));
    return detail::fused_multiply_add((angle_bits & (is_second ? 2 * last_bit : last_bit)) != 0 ? -size : size,
                                      deviation, mean);
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
