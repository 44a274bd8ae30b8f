// TRSV on the host, by blocked substitution. One thread solves a panel of unknowns, and then all threads subtract that
// panel's terms from the remaining right-hand sides.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/linalg/vector_products.hpp>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/memory/reserved_scratch.hpp>

namespace weft::detail {

template <class T, host_policy Policy>
std::int64_t solve_scratch_bytes(const Policy& /*policy*/, std::int64_t n) {
  return detail::reserved_bytes<math_t<T>>(n);
}

template <host_policy Policy, class T>
void solve(const Policy& policy, const triangular_system<T>& system) {
  using V = math_t<T>;
  constexpr std::int64_t panel = 128;
  const std::int64_t n = system.x.rows;
  const band_ref<const T> a = system.a.matrix.off_diagonal();
  const add_product<T> add{system.a.read.conjugated};
  const auto unknowns_at = [&](std::int64_t first, std::int64_t end) {
    return system.a.matrix.is_upper() ? extent{n - end, n - first} : extent{first, end};
  };

  // Each value starts as the right-hand side, is updated in place, and ends as the unknown. It has the sums' precision.
  const auto storage = detail::scratch<V>(policy, n);
  V* values = storage.data();
  for (std::int64_t i = 0; i < n; ++i) values[i] = system.b(i, 0);
  const auto subtract_solved = [&](extent rows, extent solved_cols) {
    const auto sums = host::sum_block(a, rows, solved_cols, matrix_ref<const V>{values, n, 1, 1, 1}, add);
    for (std::int64_t i = rows.begin; i < rows.end; ++i)
      values[i] = values[i] - system.a.read.scale(sums[i - rows.begin]);
  };

  for (std::int64_t first = 0; first < n; first += panel) {
    const std::int64_t end = std::min(first + panel, n);
    for (std::int64_t step = first; step < end; ++step) {
      const std::int64_t i = system.unknown_at(step);
      subtract_solved({i, i + 1}, unknowns_at(first, step));
      values[i] = system.divided_by_diagonal(i, values[i]);
      system.x(i, 0) = static_cast<T>(values[i]);
    }
    host::for_each_block(
        policy, std::min(n - end, system.bandwidth()), 1, host::max_block_rows, 1, [&](host::block part) {
          subtract_solved(unknowns_at(end + part.row, end + part.row + part.rows), unknowns_at(first, end));
        });
  }
}

}  // namespace weft::detail
