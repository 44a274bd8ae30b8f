// A team is a power of two of neighbouring threads that read neighbouring addresses.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/core/length.hpp>

namespace weft::detail::device {

inline int team_for(std::int64_t work, int widest) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(clamp<std::int64_t>(work, 1, widest))));
}

}  // namespace weft::detail::device
