// The binary search that all back ends share.
#pragma once

#include <cstdint>
#include <weft/detail/core/config.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Returns the first index from `begin` to `end` for which `precedes(index)` is false, like std::partition_point. The
// number of steps does not depend on the answers, so a warp does not diverge.
template <class Precedes>
WEFT_HOST_DEVICE std::int64_t bisect(std::int64_t begin, std::int64_t end, const Precedes& precedes) {
  if (begin >= end) return begin;
  for (std::int64_t count = end - begin; count > 1; count -= count / 2) {
    begin += precedes(begin + count / 2 - 1) ? count / 2 : 0;
  }
  return precedes(begin) ? begin + 1 : begin;
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
