// Minima, maxima and the integer arithmetic that divides work into tiles.
#pragma once

#include <weft/detail/core/built_in_numbers.hpp>
#include <weft/detail/core/config.hpp>

namespace weft::detail {

// No user's class satisfies this, so argument-dependent lookup is harmless and the functions below can be called
// unqualified.
template <class T>
concept plain_scalar = built_in_number<T> || std::is_enum_v<T>;

// std::min and std::max cannot be called in a kernel without an extra compiler flag.
template <plain_scalar T>
WEFT_HOST_DEVICE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <plain_scalar T>
WEFT_HOST_DEVICE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <plain_scalar T, class... More>
WEFT_HOST_DEVICE constexpr T min(T a, T b, T c, More... more) {
  return detail::min<T>(detail::min(a, b), c, more...);
}

template <plain_scalar T, class... More>
WEFT_HOST_DEVICE constexpr T max(T a, T b, T c, More... more) {
  return detail::max<T>(detail::max(a, b), c, more...);
}

template <plain_scalar T>
WEFT_HOST_DEVICE constexpr T clamp(T value, T low, T high) {
  return value < low ? low : min(value, high);
}

WEFT_HOST_DEVICE constexpr std::int64_t ceil_div(std::int64_t n, std::int64_t divisor) {
  return (n + divisor - 1) / divisor;
}

WEFT_HOST_DEVICE constexpr std::int64_t round_up(std::int64_t n, std::int64_t multiple) {
  return ceil_div(n, multiple) * multiple;
}

}  // namespace weft::detail
