// The channels of pixels, and their arithmetic. All back ends get the same bits from it, as long as every product that
// is added to something goes through `fused`, which leaves a compiler nothing to contract.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/float_bits.hpp>
#include <weft/image/pixel.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

using image::pixel;

// A channel whose every value a float holds, so that it can be filtered.
template <class T>
concept sample = std::same_as<T, float> || (integer<T> && sizeof(T) <= 2 && !std::same_as<T, bool>);

// A channel that can take a result which was computed as a float.
template <class T>
concept result_sample = sample<T> || (number<T> && !integer<T>);

// A pixel is a number, a struct like CUDA's vectors, or an array.
template <class Pixel>
struct channel_type {};

template <number Pixel>
struct channel_type<Pixel> : std::type_identity<Pixel> {};

template <class Pixel>
  requires(!number<Pixel> && requires(Pixel value) { value.x; })
struct channel_type<Pixel> : std::type_identity<decltype(Pixel::x)> {};

template <class Pixel>
  requires(
      !number<Pixel> && !requires(Pixel value) { value.x; } && requires(Pixel value) { value[0]; })
struct channel_type<Pixel> : std::remove_cvref<decltype(std::declval<Pixel&>()[0])> {};

template <class Pixel>
using channel_t = typename channel_type<std::remove_cv_t<Pixel>>::type;

template <class Pixel>
concept pixel_like = number<channel_t<Pixel>> && std::is_trivially_destructible_v<Pixel> && !std::is_pointer_v<Pixel> &&
                     sizeof(Pixel) % sizeof(channel_t<Pixel>) == 0 && sizeof(Pixel) <= 4 * sizeof(channel_t<Pixel>);

template <pixel_like Pixel>
inline constexpr int channel_count =
    sizeof(Pixel) / sizeof(channel_t<Pixel>);  // NOLINT(bugprone-sizeof-expression): it may be 1

template <pixel_like Pixel>
using pixel_for = pixel<channel_t<Pixel>, channel_count<Pixel>>;

WEFT_HOST_DEVICE inline float fused(float a, float b, float c) { return ::fmaf(a, b, c); }
WEFT_HOST_DEVICE inline double fused(double a, double b, double c) { return ::fma(a, b, c); }

#ifdef __CUDA_ARCH__
// The conversion from 32 bits runs at four times the rate of those from fewer, which the compiler would choose.
template <sample T>
WEFT_HOST_DEVICE float to_float(T value) {
  if constexpr (integer<T>) {
    float converted = 0;
    asm("cvt.rn.f32.s32 %0, %1;" : "=f"(converted) : "r"(int{value}));
    return converted;
  } else {
    return value;
  }
}

// One byte of a word. A single instruction puts it in the low bits of 2^23.
WEFT_HOST_DEVICE inline float byte_to_float(std::uint32_t word, int byte) {
  return ::__fadd_rn(::__uint_as_float(::__byte_perm(word, 0x4B000000, 0x7650 + byte)), -0x1p23F);
}

template <integer T>
WEFT_HOST_DEVICE T round_to_sample(float value) {
  int rounded = 0;
  if constexpr (std::is_unsigned_v<T>) {  // NOLINT(bugprone-branch-clone): it does not look inside asm
    asm("cvt.rni.sat.u%2.f32 %0, %1;" : "=r"(rounded) : "f"(value), "n"(width_of<T>));
  } else {
    asm("cvt.rni.sat.s%2.f32 %0, %1;" : "=r"(rounded) : "f"(value), "n"(width_of<T>));
  }
  return static_cast<T>(rounded);
}
#else
template <sample T>
WEFT_HOST_DEVICE float to_float(T value) {
  return static_cast<float>(value);
}

WEFT_HOST_DEVICE inline float byte_to_float(std::uint32_t word, int byte) {
  return static_cast<float>(word >> 8 * byte & 0xFF);
}

// Adding 1.5 * 2^23 leaves the rounded integer in the low bits.
template <integer T>
WEFT_HOST_DEVICE T round_to_sample(float value) {
  const float sum = clamp<float>(detail::is_nan(value) ? 0 : value, min_value_of<T>, max_value_of<T>) + 0x1.8p23F;
  return static_cast<T>(detail::from_bytes<std::uint32_t>(&sum));
}
#endif

// Converts a number. An integer target gets the nearest value that it has, ties go to even, and a NaN becomes 0.
template <number To, number From>
WEFT_HOST_DEVICE To saturate(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (std::same_as<To, float> && sample<From>) {
    return detail::to_float(value);
  } else if constexpr (!integer<To>) {
    return detail::convert<To>(value);
  } else if constexpr (integer<From>) {
    return detail::fits<To>(value) ? static_cast<To>(value) : value > 0 ? max_value_of<To> : min_value_of<To>;
  } else if constexpr (sample<To> && sizeof(From) <= sizeof(float)) {
    return detail::round_to_sample<To>(detail::convert<float>(value));
  } else {
    const double rounded = ::rint(detail::convert<double>(value));
    if (detail::is_nan(rounded)) return 0;
    return detail::fits<To>(rounded) ? static_cast<To>(rounded) : rounded > 0 ? max_value_of<To> : min_value_of<To>;
  }
}

// The pixel whose channel c is `channel(c)`, saturated.
template <class Pixel, class Channel>
WEFT_HOST_DEVICE Pixel make_pixel(const Channel& channel) {
  Pixel made;
  for (int c = 0; c < channel_count<Pixel>; ++c) made[c] = detail::saturate<channel_t<Pixel>>(channel(c));
  return made;
}

// Converts any kind of pixel. A plain number goes to every channel.
template <class Pixel, pixel_like Given>
WEFT_HOST_DEVICE Pixel as_pixel(const Given& given) {
  static_assert(channel_count<Given> == 1 || channel_count<Given> == channel_count<Pixel>,
                "weft::image: a value must be one number, or have as many channels as the picture");
  const auto parts = detail::from_bytes<pixel_for<Given>>(&given);
  return detail::make_pixel<Pixel>([&](int c) { return parts[c % channel_count<Given>]; });
}

// An unsigned integer that is ordered as the sample is. -0 comes before 0, and all NaNs become one that is greatest.
template <sample T>
WEFT_HOST_DEVICE std::uint32_t rank_key(T value) {
  if constexpr (integer<T>) {
    return static_cast<std::uint32_t>(value - min_value_of<T>);
  } else {
    const float_fields<float> fields(value);
    return fields.is_nan() ? ~0U : fields.is_negative() ? ~fields.bits : fields.bits | float_fields<float>::sign_bit;
  }
}

template <sample T>
WEFT_HOST_DEVICE T from_rank_key(std::uint32_t key) {
  if constexpr (integer<T>) {
    return static_cast<T>(static_cast<std::int64_t>(key) + min_value_of<T>);
  } else {
    constexpr std::uint32_t sign = float_fields<float>::sign_bit;
    const std::uint32_t bits = (key & sign) != 0 ? key ^ sign : ~key;
    return detail::from_bytes<float>(&bits);
  }
}

// The minima and maxima of the 16-bit halves of two words.
#ifdef __CUDA_ARCH__
WEFT_HOST_DEVICE inline std::uint32_t min_of_halves(std::uint32_t a, std::uint32_t b) { return ::__vminu2(a, b); }
WEFT_HOST_DEVICE inline std::uint32_t max_of_halves(std::uint32_t a, std::uint32_t b) { return ::__vmaxu2(a, b); }
#else
WEFT_HOST_DEVICE inline std::uint32_t min_of_halves(std::uint32_t a, std::uint32_t b) {
  return (min(a, b) & 0xFFFF0000) | min(a & 0xFFFF, b & 0xFFFF);
}
WEFT_HOST_DEVICE inline std::uint32_t max_of_halves(std::uint32_t a, std::uint32_t b) {
  return a ^ b ^ min_of_halves(a, b);
}
#endif

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
