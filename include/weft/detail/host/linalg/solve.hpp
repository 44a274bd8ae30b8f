// The triangular solve on the host. One thread substitutes through a panel of unknowns, and then all threads take those
// out of the rows that remain.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/linalg/vector_products.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

template <host_policy Policy, class T>
void solve(const Policy& policy, const triangular_system<T>& system) {
  using V = math_t<T>;
  constexpr std::int64_t panel = 128;
  const std::int64_t n = system.x.rows;
  const shaped_ref<const T> a = system.a.matrix.off_diagonal();
  const add_product<T> add{system.a.read.conjugated};
  const auto unknowns_at = [&](std::int64_t first, std::int64_t end) {
    return system.a.matrix.is_upper() ? extent{n - end, n - first} : extent{first, end};
  };

  // What remains of each right-hand side, and later the unknown itself, in the precision of the sums.
  const auto storage = detail::scratch<V>(policy, n);
  V* values = storage.data();
  for (std::int64_t i = 0; i < n; ++i) values[i] = system.b(i, 0);
  const auto take_out = [&](extent rows, extent solved) {
    const auto sums = host::sum_block(a, rows, solved, matrix_ref<const V>{values, n, 1, 1, 1}, add);
    for (std::int64_t i = rows.begin; i < rows.end; ++i)
      values[i] = values[i] - system.a.read.scale(sums[i - rows.begin]);
  };

  for (std::int64_t first = 0; first < n; first += panel) {
    const std::int64_t end = std::min(first + panel, n);
    for (std::int64_t step = first; step < end; ++step) {
      const std::int64_t i = system.unknown_at(step);
      take_out({i, i + 1}, unknowns_at(first, step));
      values[i] = system.solved(i, values[i]);
      system.x(i, 0) = static_cast<T>(values[i]);
    }
    host::for_each_block(policy, std::min(n - end, system.reach()), 1, host::tallest_block, 1, [&](host::block part) {
      take_out(unknowns_at(end + part.row, end + part.row + part.rows), unknowns_at(first, end));
    });
  }
}

}  // namespace weft::detail
