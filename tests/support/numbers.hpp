// Numbers of the kinds that users bring, and ways to compare reals that fast math cannot change.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <weft/vector.hpp>

namespace weft_test {

WEFT_HOST_DEVICE inline std::uint16_t bfloat_bits(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
  return static_cast<std::uint16_t>(is_nan ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

WEFT_HOST_DEVICE inline float bfloat_value(std::uint16_t bits) {
  const std::uint32_t wide = std::uint32_t{bits} << 16;
  float value = 0;
  std::memcpy(&value, &wide, sizeof(value));
  return value;
}

// A framework's bfloat16 that weft has never heard of. It converts only when told to, and has no operators.
struct wrapper {
  wrapper() = default;
  WEFT_HOST_DEVICE explicit wrapper(float value) : bits(bfloat_bits(value)) {}
  WEFT_HOST_DEVICE explicit operator float() const { return bfloat_value(bits); }

  std::uint16_t bits;
};

// Hundredths, which its owner describes to weft.
struct money {
  money() = default;
  WEFT_HOST_DEVICE explicit money(std::int64_t amount) : cents(static_cast<std::int16_t>(amount)) {}
  WEFT_HOST_DEVICE explicit operator std::int64_t() const { return cents; }

  std::int16_t cents;
};

// Only bits, whose format its owner describes to weft.
struct raw_half {
  std::uint16_t bits;
};

// An integer that rises in weft's order of floats.
inline std::int64_t rank_of(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::int64_t size = bits & 0x7fffffff;
  return size > 0x7f800000 ? std::int64_t{1} << 32 : bits >> 31 != 0 ? -size : size;
}

// Zeros, subnormals, infinities and NaNs of both signs, often, among any other bits.
inline float any_real(std::uint64_t random) {
  constexpr std::uint32_t special[] = {0, 0x10000, 0x20000, 0x7f0000, 0x3f800000, 0x7f800000, 0x7fc00000, 0x7f810000};
  const auto bits = static_cast<std::uint32_t>(random >> 32);
  return std::bit_cast<float>(random % 2 == 0 ? bits : special[random / 2 % 8] | (bits & 0x80000000));
}

}  // namespace weft_test

// As PyTorch declares it: it converts both ways unasked, and rounds after each operation.
namespace c10 {

struct alignas(2) BFloat16 {
  BFloat16() = default;
  WEFT_HOST_DEVICE BFloat16(float value) : x(weft_test::bfloat_bits(value)) {}
  WEFT_HOST_DEVICE operator float() const { return weft_test::bfloat_value(x); }

  std::uint16_t x;
};

WEFT_HOST_DEVICE inline BFloat16 operator+(const BFloat16& a, const BFloat16& b) { return float{a} + float{b}; }
WEFT_HOST_DEVICE inline BFloat16 operator*(const BFloat16& a, const BFloat16& b) { return float{a} * float{b}; }

}  // namespace c10

template <>
struct weft::number_traits<weft_test::money> {
  using accumulator = std::int64_t;
};

template <>
struct weft::number_traits<weft_test::raw_half> {
  using accumulator = float;
  static constexpr float_format format{.exponent_bits = 5, .fraction_bits = 10};
};
