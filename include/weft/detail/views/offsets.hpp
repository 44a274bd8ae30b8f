// The offsets of segments, whose number may lie in the policy's memory.
#pragma once

#include <cstdint>
#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Returns an upper bound on the number of segments.
template <integer_range Offsets>
WEFT_HOST_DEVICE std::int64_t segment_count(const char* call, const Offsets& offsets) {
  const std::int64_t size = detail::length_of(offsets).bound;
  if (size == 0) reject({call, "offsets"}, "is empty, but needs one more element than there are segments");
  return size - 1;
}

template <class Offsets>
struct offset_or_last {
  using accessor_result = std::int64_t;
  Offsets offsets;
  length n;

  WEFT_HOST_DEVICE std::int64_t operator()(auto accessor, std::int64_t i) const {
    const std::int64_t count = n.read();
    return count == 0 ? 0 : static_cast<std::int64_t>(accessor.read(offsets, min(i, count - 1)));
  }
};

// Returns offsets for the upper bound on the number of segments, which is what a primitive gets. If the true number is
// stored in memory, the segments past it are empty.
template <bool HasStoredLength, class Offsets>
WEFT_HOST_DEVICE auto padded_offsets(const Offsets& offsets, length n) {
  if constexpr (HasStoredLength) {
    return detail::transformed(offset_or_last<Offsets>{offsets, n}, index_view{0});
  } else {
    return offsets;
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
