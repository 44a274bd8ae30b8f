// Sizes thread groups. A group is a power of two of neighbouring threads, from a subwarp to a block, whose accesses are
// coalesced.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/core/length.hpp>

namespace weft::detail::device {

// The smallest group that has `wanted` threads, but at most `max_size`, which is a power of two.
inline int group_size_for(std::int64_t wanted, int max_size) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(clamp<std::int64_t>(wanted, 1, max_size))));
}

}  // namespace weft::detail::device
