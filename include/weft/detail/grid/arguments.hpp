// Checks a grid, and describes it as a `matrix_ref`.
#pragma once

#include <type_traits>
#include <weft/detail/linalg/overlap.hpp>
#include <weft/detail/linalg/strided.hpp>
#include <weft/detail/views/arguments.hpp>

namespace weft::detail {

template <class X, class Plain = std::remove_cvref_t<X>>
concept grid = strided<Plain> && Plain::rank() == 2 && (plain_mdspan<Plain> || contiguous_range<Plain>);

template <execution_policy Policy, grid Grid>
auto grid_of(const checks<Policy>& check, const char* name, Grid& grid) {
  const auto matrix = detail::matrix_of(grid);
  if (!matrix.empty()) check.template require_reachable<is_device_container<Grid>>(name, matrix.data);
  return matrix;
}

}  // namespace weft::detail
