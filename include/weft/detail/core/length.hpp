// Lengths, and the arithmetic of cutting them into pieces.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/fault.hpp>

namespace weft::detail {

// No user's class is one, so calls of the functions below need no namespace.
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

// Sums of a few lengths, and their rounding up, then cannot overflow.
inline constexpr std::int64_t longest_range = std::int64_t{1} << 60;

// How many items a primitive works on. The host sizes grids and scratch by `bound`. If an earlier call left the
// true count in the policy's memory, the work itself reads it from `stored`, so the host never waits for it.
struct length {
  std::int64_t bound;
  const void* stored = nullptr;
  std::int32_t shift = 0;  // added to what is stored
  bool is_narrow = false;  // 32 bits, and not 64
  bool is_signed = true;
  std::int32_t least = 0;  // if less is stored, the caller's count is negative
  fault_sink faults{};     // for a kernel to report that, if it has a slot

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t read() const {
    if (stored == nullptr) return bound;
    const std::int64_t count = stored_count();
    if (compiling_for_device && count < least && faults.slot != nullptr) [[unlikely]]
      faults.record(fault_kind::negative_count, callers_count(count));
    return clamp<std::int64_t>(count, -shift, bound - shift) + shift;
  }

  [[nodiscard]] WEFT_HOST_DEVICE bool may_be_negative() const { return stored != nullptr && (is_signed || least > 0); }

  // For a policy whose memory the caller can read.
  WEFT_HOST_DEVICE void require_not_negative() const {
    if (stored_count() < least) faults.report(fault_kind::negative_count, callers_count(stored_count()));
  }

  // It stops at 0.
  [[nodiscard]] WEFT_HOST_DEVICE length plus(int items) const {
    length changed = *this;
    changed.bound = max<std::int64_t>(bound + items, 0);
    changed.shift = stored == nullptr ? 0 : shift + items;
    return changed;
  }

  [[nodiscard]] WEFT_HOST_DEVICE length at_most(std::int64_t items) const {
    length changed = *this;
    changed.bound = min(bound, items);
    return changed;
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t callers_count(std::int64_t count) const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(count) - static_cast<std::uint64_t>(least));
  }

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t stored_count() const {
    using any_64_bits [[gnu::may_alias]] = std::int64_t;  // long and long long are different types
    if (is_narrow && is_signed) return *static_cast<const std::int32_t*>(stored);
    if (is_narrow) return *static_cast<const std::uint32_t*>(stored);
    const std::int64_t count = *static_cast<const any_64_bits*>(stored);
    return count < 0 && !is_signed ? INT64_MAX : count;
  }
};

}  // namespace weft::detail
