// Evenly spaced offsets. The host can compute them, so no kernel has to check them.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/views/view.hpp>

namespace weft::detail {

struct multiple_of {
  std::int64_t step;
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t i) const { return i * step; }
};

template <class Offsets>
concept evenly_spaced = std::same_as<Offsets, transform_view<multiple_of, index_view>>;

// Returns an upper bound on the length of a segment.
template <class Offsets>
std::int64_t max_segment_length(const Offsets& offsets, length items) {
  if constexpr (evenly_spaced<Offsets>) {
    return offsets.function.step;
  } else {
    return items.bound;
  }
}

// Returns whether the host can prove the offsets valid, and throws if it can prove them invalid.
template <class Offsets>
bool are_known_valid(const char* call, const Offsets& offsets, std::int64_t segments, length items) {
  if constexpr (evenly_spaced<Offsets>) {
    const std::int64_t last = offsets.function(offsets.source.first + segments);
    if (last > items.bound) reject({call, "offsets"}, "ends at ", last, ", but there are only ", items.bound, " items");
  }
  return evenly_spaced<Offsets> && items.stored == nullptr;
}

}  // namespace weft::detail
