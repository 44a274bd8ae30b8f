// Where a grid's border rules send an index that lies beyond its edges.
#pragma once

#include <cstdint>
#include <weft/detail/core/arithmetic.hpp>
#include <weft/grid/window.hpp>

namespace weft::detail {

// Maps any index to one below `n`.
WEFT_HOST_DEVICE inline std::int64_t border_index(border mode, std::int64_t index, std::int64_t n) {
  if (mode == border::clamp || n == 1 || (index >= 0 && index < n)) return clamp<std::int64_t>(index, 0, n - 1);
  const std::int64_t period = mode == border::wrap ? n : mode == border::reflect ? 2 * n : 2 * n - 2;
  const std::int64_t remainder = index > -period && index < period ? index : index % period;
  const std::int64_t phase = remainder < 0 ? remainder + period : remainder;
  return phase < n ? phase : period - phase - (mode == border::reflect ? 1 : 0);
}

}  // namespace weft::detail
