// Lengths, and the arithmetic of cutting them into pieces.
#pragma once

#include <cstdint>
#include <weft/core/config.hpp>

namespace weft::detail {

// std::min and std::max cannot be called in a kernel without an extra compiler flag.
template <class T>
WEFT_HOST_DEVICE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WEFT_HOST_DEVICE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
WEFT_HOST_DEVICE constexpr T clamp(T value, T low, T high) {
  return value < low ? low : lesser(value, high);
}

WEFT_HOST_DEVICE constexpr std::int64_t ceil_div(std::int64_t n, std::int64_t divisor) {
  return (n + divisor - 1) / divisor;
}

WEFT_HOST_DEVICE constexpr std::int64_t round_up(std::int64_t n, std::int64_t multiple) {
  return ceil_div(n, multiple) * multiple;
}

// How many items a primitive works on. The host sizes grids and scratch by `bound`. If an earlier call left the
// true count in the policy's memory, the work itself reads it from `stored`, so the host never waits for it.
struct length {
  std::int64_t bound;
  const std::int64_t* stored = nullptr;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t read() const {
    return stored == nullptr ? bound : clamp<std::int64_t>(*stored, 0, bound);
  }
};

}  // namespace weft::detail
