// GEAM on the GPU: out = a + b for any mix of layouts. Copies, transposes, SCAL and AXPY are its special cases.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/matrix/square_tile.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, class T>
struct matrix_add_config : tuning_for<Policy>::matrix_add {
  using tuning = typename tuning_for<Policy>::matrix_add;
  using tile = square_tile<T, tuning::threads, (sizeof(T) <= 8 ? tuning::tile_size : tuning::tile_size_large)>;
};

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(matrix_add_config<Policy, T>::threads) matrix_add_tiles(matrix_sum<T> job) {
  using Tile = typename matrix_add_config<Policy, T>::tile;
  const matrix_sum<T> sum = job.with_scales_loaded();
  const std::int64_t tiles_per_row = ceil_div(sum.out.cols, Tile::size);
  const std::int64_t top = block_id() / tiles_per_row * Tile::size;
  const std::int64_t left = block_id() % tiles_per_row * Tile::size;

  Tile a;
  Tile b;
  if (!sum.a.is_zero()) a.load(sum.a.matrix, top, left);
  if (!sum.b.is_zero()) b.load(sum.b.matrix, top, left);
  if (!sum.a.is_zero()) a.transpose_if_column_major(sum.a.matrix);
  if (!sum.b.is_zero()) b.transpose_if_column_major(sum.b.matrix);
  Tile::visit(sum.out, top, left, [&](int k, T& element) { element = sum.of(a.items[k], b.items[k]); });
}

}  // namespace device

// The output is row-major.
template <cuda_policy Policy, class T>
void matrix_add(const Policy& policy, const matrix_sum<T>& job) {
  using Config = device::matrix_add_config<Policy, T>;
  using Tile = typename Config::tile;
  const auto& [a, b, out] = job;
  const length n{out.size()};
  const auto is_contiguous = [](const term<T>& input) { return input.is_zero() || input.matrix.is_flat(); };

  if (out.is_flat() && is_contiguous(a) && is_contiguous(b)) {
    const weighted_sum<T> sum{a.read, b.read};
    if (a.is_zero()) {
      detail::map(policy, repeat_view<T>{T()}, out.data, n);
    } else if (b.is_zero()) {
      detail::map(policy, detail::transformed(sum, a.matrix.data), out.data, n);
    } else {
      detail::map(policy, detail::transformed(sum, a.matrix.data, b.matrix.data), out.data, n);
    }
  } else if (min(out.rows, out.cols) < Config::min_tiled_extent) {
    detail::for_each_index(policy, n, job);
  } else {
    device::launch(policy, device::matrix_add_tiles<Policy, T>,
                   {ceil_div(out.rows, Tile::size) * ceil_div(out.cols, Tile::size), Tile::threads}, job);
  }
}

}  // namespace weft::detail
