// out = a + b on the GPU, for any mix of layouts.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/matrix/square_tile.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail {
namespace device {

// Thinner matrices would leave most of a tile empty.
inline constexpr int thinnest_tiled = 24;

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(square_tile<T>::threads) add_tiles(matrix_sum<T> job) {
  using Tile = square_tile<T>;
  const matrix_sum<T> sum = job.settled();
  const std::int64_t across = ceil_div(sum.out.cols, Tile::side);
  const std::int64_t top = block_id() / across * Tile::side;
  const std::int64_t left = block_id() % across * Tile::side;

  Tile a;
  Tile b;
  if (!sum.a.is_zero()) a.fetch(sum.a.matrix, top, left);
  if (!sum.b.is_zero()) b.fetch(sum.b.matrix, top, left);
  if (!sum.a.is_zero()) a.put_in_order(sum.a.matrix);
  if (!sum.b.is_zero()) b.put_in_order(sum.b.matrix);
  Tile::visit(sum.out, top, left, [&](int k, T& element) { element = sum.of(a.items[k], b.items[k]); });
}

}  // namespace device

// The output runs along its rows.
template <cuda_policy Policy, class T>
void matrix_add(const Policy& policy, const matrix_sum<T>& job) {
  using Tile = device::square_tile<T>;
  const auto& [a, b, out] = job;
  const length n{out.size()};
  const auto flat = [](const term<T>& input) { return input.is_zero() || input.matrix.is_flat(); };

  if (out.is_flat() && flat(a) && flat(b)) {
    const weighted_sum<T> sum{a.read, b.read};
    if (a.is_zero()) {
      detail::map(policy, repeat_view<T>{T()}, out.data, n);
    } else if (b.is_zero()) {
      detail::map(policy, detail::transformed(sum, a.matrix.data), out.data, n);
    } else {
      detail::map(policy, detail::transformed(sum, a.matrix.data, b.matrix.data), out.data, n);
    }
  } else if (min(out.rows, out.cols) < device::thinnest_tiled) {
    detail::for_each_index(policy, n, job);
  } else {
    device::launch(policy, device::add_tiles<Policy, T>,
                   {ceil_div(out.rows, Tile::side) * ceil_div(out.cols, Tile::side), Tile::threads}, job);
  }
}

}  // namespace weft::detail
