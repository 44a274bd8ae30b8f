// Turns random bits into numbers.
//
// The logarithms and sines of the C library and of CUDA differ in their last bits, so these have series of their own.
// Every addition of a product is an explicit fused multiply-add, which leaves a compiler nothing to contract.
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

WEFT_HOST_DEVICE inline float fused(float a, float b, float c) { return ::fmaf(a, b, c); }
WEFT_HOST_DEVICE inline double fused(double a, double b, double c) { return ::fma(a, b, c); }
WEFT_HOST_DEVICE inline float root(float x) { return ::sqrtf(x); }
WEFT_HOST_DEVICE inline double root(double x) { return ::sqrt(x); }

// The leading bits of a word, as a real from 0 up to 1.
template <ieee_real T>
WEFT_HOST_DEVICE T leading_fraction(std::uint64_t word) {
  using parts = real_parts<T>;
  return static_cast<T>(static_cast<typename parts::pattern>(word >> (64 - parts::digits))) *
         (T{0.5} / parts::hidden_bit);
}

// ln(word / 2^64), through ln m = 2 atanh((m - 1) / (m + 1)) for m near 1.
template <ieee_real T>
WEFT_HOST_DEVICE T log_of_fraction(std::uint64_t word) {
  constexpr int terms = sizeof(T) == 4 ? 5 : 11;
  const int zeros = 63 - highest_one(word);
  const T leading = detail::leading_fraction<T>(word << zeros);
  const bool doubles = leading < std::numbers::sqrt2_v<T> / 2;
  const T mantissa = doubles ? leading * 2 : leading;
  const T ratio = (mantissa - 1) / (mantissa + 1);
  T series = 0;
  for (int k = terms - 1; k >= 0; --k) series = detail::fused(series, ratio * ratio, T{2} / static_cast<T>(2 * k + 1));
  return detail::fused(static_cast<T>(-zeros - (doubles ? 1 : 0)), std::numbers::ln2_v<T>, ratio * series);
}

// For an angle within a quarter turn of zero.
template <ieee_real T>
WEFT_HOST_DEVICE T sine(T angle) {
  constexpr int terms = sizeof(T) == 4 ? 6 : 11;
  T series = 1;
  for (int k = terms; k > 0; --k)
    series = detail::fused(angle * angle * (T{-1} / static_cast<T>(2 * k * (2 * k + 1))), series, T{1});
  return angle * series;
}

// Field `i` of a stream that is cut into fields of `Bytes`, in the leading bits of a word.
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

// It takes at least twice the bits that it gives, so no number is noticeably more likely than another.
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

  // Rounding could reach `high`. Wrapping round gives `low` the half interval that rounding takes from it.
  WEFT_HOST_DEVICE T operator()(std::int64_t i) const {
    const T value =
        detail::fused(detail::leading_fraction<T>(detail::random_field<sizeof(T)>(source, i)), high - low, low);
    return value < high ? value : low;
  }
};

// Box and Muller's method. Two fields give a point in the plane, and two neighbouring numbers are its coordinates.
template <ieee_real T>
struct normal_real {
  using drawn_type = T;
  seed source;
  T mean;
  T deviation;

  WEFT_HOST_DEVICE T operator()(std::int64_t i) const {
    constexpr std::uint64_t last_bit = std::uint64_t{1} << (64 - width_of<T>);
    const T radius =
        detail::root(-2 * detail::log_of_fraction<T>(detail::random_field<sizeof(T)>(source, i & ~1) | last_bit));
    const std::uint64_t turn = detail::random_field<sizeof(T)>(source, i | 1);
    const bool is_second = (i & 1) != 0;
    const T size =
        radius * detail::sine(detail::leading_fraction<T>(is_second ? ~turn : turn) * (std::numbers::pi_v<T> / 2));
    return detail::fused((turn & (is_second ? 2 * last_bit : last_bit)) != 0 ? -size : size, deviation, mean);
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
