// The base case of trmm and trsm on the host: multiplies many columns by a small triangle, or solves with it. The inner
// loops run across the columns, so that the compiler can vectorise them.
#pragma once

#include <array>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/host/linalg/blocks.hpp>

namespace weft::detail {

template <class T, host_policy Policy>
constexpr std::int64_t small_triangle_rows(const Policy& /*policy*/) {
  return 24;
}

template <host_policy Policy, class T>
void apply_small_triangle(const Policy& policy, const triangular_system<T>& first, bool solves,
                          const triangle_batch& batching) {
  using V = math_t<T>;
  constexpr std::int64_t width = 16;
  constexpr std::int64_t cols_per_thread = 16 * width;
  const auto apply = [&](const triangular_system<T>& system, std::int64_t left, std::int64_t cols) {
    const band_term<T> a = system.a.with_scales_loaded();
    std::array<std::array<V, width>, detail::small_triangle_rows<T>(Policy())> finished;
    for (std::int64_t step = 0; step < system.x.rows; ++step) {
      const std::int64_t row = system.unknown_at(step);
      std::array<V, width> sums{};
      for (std::int64_t before = 0; before < step; ++before) {
        const V element = a(row, system.unknown_at(before));
        for (std::int64_t j = 0; j < width; ++j) sums[j] = detail::multiply_add(element, finished[before][j], sums[j]);
      }
      const V diagonal = system.has_unit_diagonal() ? V(1) : a(row, row);
      finished[step].fill(V());
      for (std::int64_t j = 0; j < cols; ++j) {
        const auto given = static_cast<V>(system.x(row, left + j));
        const V result = solves ? detail::divide(static_cast<V>(given - sums[j]), diagonal)
                                : detail::times_plus(diagonal, given, sums[j]);
        finished[step][j] = solves ? result : given;
        system.x(row, left + j) = static_cast<T>(result);
      }
    }
  };
  host::for_each_block(policy, batching.count, first.x.cols, 1, cols_per_thread, [&](host::block part) {
    triangular_system<T> system = first;
    batching.advance(system, part.row);
    for (std::int64_t j = 0; j < part.cols; j += width) apply(system, part.col + j, min(width, part.cols - j));
  });
}

}  // namespace weft::detail
