// Checks a grid, and turns it into a matrix description.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/linalg/operands.hpp>
#include <weft/linalg/overlap.hpp>
#include <weft/views/arguments.hpp>

namespace weft::detail {

template <class X, class Plain = std::remove_cvref_t<X>>
concept grid = strided<Plain> && Plain::rank() == 2 && (plain_mdspan<Plain> || contiguous_range<Plain>);

template <execution_policy Policy, grid Grid>
auto grid_of(const Policy& policy, argument culprit, Grid& grid) {
  const auto describe = [&]<bool OnDevice, class T>(std::bool_constant<OnDevice>, T* data) {
    const auto wide = [](auto index) { return static_cast<std::int64_t>(index); };
    const matrix_ref<T> matrix{data, wide(grid.extent(0)), wide(grid.extent(1)), wide(grid.stride(0)),
                               wide(grid.stride(1))};
    if (!matrix.empty()) require_reachable<OnDevice>(policy, culprit, data);
    return matrix;
  };
  if constexpr (plain_mdspan<std::remove_const_t<Grid>>) {
    return describe(std::false_type{}, grid.data_handle());
  } else {
    return describe(std::bool_constant<device_iterator_type<iterator_t<Grid>>>{}, detail::unwrap(grid.begin()));
  }
}

}  // namespace weft::detail
