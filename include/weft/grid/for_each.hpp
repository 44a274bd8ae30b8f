// Visiting each cell of a grid.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <limits>
#include <weft/detail/backend/grid.hpp>
#include <weft/detail/views/arguments.hpp>

namespace weft {

/// Calls `function(row, col)` once for each cell, in no set order. Neighbouring threads get neighbouring columns, so
/// accesses to a row-major grid are coalesced.
/// Does not wait for the GPU. Throws std::invalid_argument for a negative size, or for 2^62 cells or more.
template <execution_policy Policy, class Function>
void for_each_2d(const Policy& policy, std::int64_t rows, std::int64_t cols, Function function) {
  const detail::traced_call trace("for_each_2d");
  detail::require_at_least({"for_each_2d", "rows"}, rows, 0);
  detail::require_at_least({"for_each_2d", "cols"}, cols, 0);
  if (rows == 0 || cols == 0) return;
  if (rows > std::numeric_limits<std::int64_t>::max() / 2 / cols) {
    detail::reject({"for_each_2d", "rows"}, "is ", rows, ", too many to count with ", cols, " columns");
  }
  detail::for_each_cell(policy, rows, cols, function);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
