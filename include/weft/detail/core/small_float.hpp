// Converts floats of one or two bytes by their bits, so that CUDA's own conversions need not be enabled.
#pragma once

#include <weft/common/number_traits.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/float_bits.hpp>
#include <weft/detail/core/freestanding.hpp>

namespace weft::detail {

template <formatted_float T>
struct float_codec {
  using pattern = unsigned_t<sizeof(T)>;
  static constexpr int exponent_bits = format_of<T>.exponent_bits;
  static constexpr int fraction_bits = format_of<T>.fraction_bits;
  static constexpr bool has_infinity = format_of<T>.has_infinity;
  static constexpr unsigned sign = 1U << (width_of<T> - 1);
  static constexpr unsigned max_non_nan = has_infinity ? sign - (1U << fraction_bits) : sign - 2;  // NaNs are above
  static_assert(sizeof(T) <= 2 && 1 + exponent_bits + fraction_bits == width_of<T> && exponent_bits >= 2 &&
                    exponent_bits <= 8 && std::same_as<widened_t<T>, float>,
                "weft::number_traits: a format must fill a type of one or two bytes, whose accumulator is float");

  WEFT_HOST_DEVICE static float decode(const T& value) {
    const unsigned bits = detail::from_bytes<pattern>(static_cast<const void*>(&value));
#ifdef __CUDA_ARCH__
    if constexpr (half_float<T>) {
      float wide = 0;
      asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(static_cast<pattern>(bits)));
      return wide;
    }
#endif
    const unsigned wide = widened_bits(bits);
    return detail::from_bytes<float>(&wide);
  }

  // Rounds once, to nearest.
  template <ieee_real From>
  WEFT_HOST_DEVICE static pattern encode(From value) {
#ifdef __CUDA_ARCH__
    [[maybe_unused]] pattern bits = 0;
    if constexpr (half_float<T> && std::same_as<From, float>) {
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
      return bits;
    } else if constexpr (short_float<T> && std::same_as<From, float> && __CUDA_ARCH__ >= 800) {
      asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
      return bits;
    }
#endif
    const float_fields<From> real(value);
    if (real.is_nan()) return sign - 1;
    constexpr unsigned max_magnitude = sizeof(T) == 1 && has_infinity ? max_non_nan - 1 : max_non_nan;
    const std::uint64_t magnitude = detail::round_to_format(exponent_bits, fraction_bits, real.mantissa(),
                                                            real.place() + real.min_subnormal_exponent);
    return static_cast<pattern>(detail::min<std::uint64_t>(magnitude, max_magnitude) | (real.is_negative() ? sign : 0));
  }

 private:
  WEFT_HOST_DEVICE static unsigned widened_bits(unsigned bits) {
    constexpr int shift = float_fields<float>::digits - 1 - fraction_bits;
    if constexpr (exponent_bits == 8 && has_infinity) {
      return bits << shift;
    } else {
      constexpr unsigned rebias = (128U - (1U << (exponent_bits - 1))) << (float_fields<float>::digits - 1);
      constexpr float min_subnormal =
          1.0F / static_cast<float>(uint128{1} << ((1 << (exponent_bits - 1)) - 2 + fraction_bits));
      const unsigned magnitude = bits & (sign - 1);
      const unsigned subnormal = float_fields<float>(static_cast<float>(magnitude) * min_subnormal).bits;
      const unsigned special = float_fields<float>::infinity | (magnitude > max_non_nan ? 1U << 22 : 0);
      const bool is_special = magnitude >= max_non_nan + (has_infinity ? 0 : 1);
      return (is_special                        ? special
              : magnitude >> fraction_bits == 0 ? subnormal
                                                : (magnitude << shift) + rebias) |
             (bits & sign) << (width_of<float> - width_of<T>);
    }
  }
};

// Linear algebra reads every small float as this type, so that all types of one format share their kernels.
template <int ExponentBits, int FractionBits, bool HasInfinity = true>
struct WEFT_DETAIL_MAY_ALIAS small_float {
  small_float() = default;

  template <built_in_number From>
  WEFT_HOST_DEVICE small_float(From value)
      : bits(float_codec<small_float>::encode(static_cast<std::conditional_t<ieee_real<From>, From, double>>(value))) {}

  WEFT_HOST_DEVICE operator float() const { return float_codec<small_float>::decode(*this); }

  unsigned_t<(1 + ExponentBits + FractionBits) / CHAR_BIT> bits;
};

using float16 = small_float<5, 10>;

}  // namespace weft::detail

template <int ExponentBits, int FractionBits, bool HasInfinity>
struct weft::number_traits<weft::detail::small_float<ExponentBits, FractionBits, HasInfinity>> {
  using accumulator = float;
  static constexpr float_format format{ExponentBits, FractionBits, HasInfinity};
};
