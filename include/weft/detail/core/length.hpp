// The length of a primitive's input.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/arithmetic.hpp>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/fault.hpp>

namespace weft::detail {

// The limit on a range's length. A few such lengths can be added and rounded up without overflow.
inline constexpr std::int64_t max_range_length = std::int64_t{1} << 60;

// How many items a primitive works on. The host sizes grids and scratch by `bound`. If an earlier call left the
// true count in the policy's memory, the work itself reads it from `stored`, so the host never waits for it.
struct length {
  std::int64_t bound;
  const void* stored = nullptr;
  std::int32_t shift = 0;  // added to the stored count
  bool is_32_bit = false;  // otherwise the stored count has 64 bits
  bool is_signed = true;
  std::int32_t min_stored = 0;  // a smaller stored count means that the caller's count is negative
  fault_reporter faults{};      // reports a negative count from a kernel, if it has a slot

  // Returns the true count, clamped to lie from 0 to `bound`. Call it only where the policy's memory can be read.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t read() const {
    if (stored == nullptr) [[likely]]
      return bound;
    const std::int64_t count = stored_count();
    if (compiling_for_device && count < min_stored && faults.slot != nullptr) [[unlikely]]
      faults.record(fault_kind::negative_count, callers_count(count));
    return clamp<std::int64_t>(count, -shift, bound - shift) + shift;
  }

  [[nodiscard]] WEFT_HOST_DEVICE bool may_be_negative() const {
    return stored != nullptr && (is_signed || min_stored > 0);
  }

  // Reports a negative count at once. The calling thread must be able to read the policy's memory.
  WEFT_HOST_DEVICE void require_not_negative() const {
    if (stored_count() < min_stored) faults.report(fault_kind::negative_count, callers_count(stored_count()));
  }

  // Returns this length plus `items`, clamped at 0.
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
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(count) - static_cast<std::uint64_t>(min_stored));
  }

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t stored_count() const {
    using any_64_bits [[gnu::may_alias]] = std::int64_t;  // long and long long are different types
    if (is_32_bit && is_signed) return *static_cast<const std::int32_t*>(stored);
    if (is_32_bit) return *static_cast<const std::uint32_t*>(stored);
    const std::int64_t count = *static_cast<const any_64_bits*>(stored);
    return count < 0 && !is_signed ? INT64_MAX : count;
  }
};

}  // namespace weft::detail
