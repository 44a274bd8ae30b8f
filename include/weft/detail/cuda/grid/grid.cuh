// Work on grids, on the GPU. A block takes one tile.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/core/stencil.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
struct grid_tuning {
  static constexpr int threads = 256;
  static constexpr int warps = threads / warp_size;
  static constexpr int cells_per_thread = 4;
  static constexpr tile_shape stencil_tile{32, 128};
};

// A tile's width is a power of two.
template <cuda_policy Policy, class Function>
__global__ void __launch_bounds__(grid_tuning::threads) visit_cells(tiling tiles, Function function) {
  const grid_tile tile = tiles[blockIdx.x];
  const int col_bits = __ffs(tiles.full.cols) - 1;
#pragma unroll
  for (int k = 0; k < grid_tuning::cells_per_thread; ++k) {
    const int row = (k * grid_tuning::threads + thread_id()) >> col_bits;
    const int col = (k * grid_tuning::threads + thread_id()) & (tiles.full.cols - 1);
    if (row < tile.shape.rows && col < tile.shape.cols) accessor::call(function, tile.row + row, tile.col + col);
  }
}

template <class T>
__device__ void stage_element(T* shared, const T* global) {
  if constexpr (copies_item_directly<const T*, T>) {
    device::copy_async<sizeof(T)>(shared, global);
  } else {
    *shared = *global;
  }
}

template <cuda_policy Policy, class T, class Job>
__global__ void __launch_bounds__(grid_tuning::threads) stencil_tiles(tiling tiles, Job job) {
  T* staged = &dynamic_shared<T>();
  const grid_tile tile = tiles[blockIdx.x];
  const tile_shape halo = tile.shape.with_halo(job.radius);
  const std::int64_t top = tile.row - job.radius;
  const std::int64_t left = tile.col - job.radius;
  const bool is_inside = top >= 0 && left >= 0 && top + halo.rows <= job.in.rows && left + halo.cols <= job.in.cols;

  for (int row = warp_id(); row < halo.rows; row += grid_tuning::warps) {
    T* to = staged + row * halo.cols;
    if (is_inside) {
#pragma unroll 5
      for (int col = lane_id(); col < halo.cols; col += warp_size)
        device::stage_element(to + col, &job.in(top + row, left + col));
      continue;
    }
#pragma unroll 1
    for (int col = lane_id(); col < halo.cols; col += warp_size) {
      if (const T* source = job.source(top + row, left + col)) {
        device::stage_element(to + col, source);
      } else {
        to[col] = job.padding;
      }
    }
  }
  commit_copies();
  await_copies<0>();
  __syncthreads();

  for (int row = warp_id(); row < tile.shape.rows; row += grid_tuning::warps) {
#pragma unroll 2
    for (int col = lane_id(); col < tile.shape.cols; col += warp_size)
      job.apply(accessor{}, staged, halo.cols, tile, row, col);
  }
}

}  // namespace device

template <cuda_policy Policy, class Function>
void for_each_cell(const Policy& policy, std::int64_t rows, std::int64_t cols, Function function) {
  using Tuning = device::grid_tuning;
  constexpr int cells = Tuning::threads * Tuning::cells_per_thread;
  const auto covering = [](std::int64_t n) {
    return static_cast<int>(std::bit_ceil(std::min<std::uint64_t>(n, cells)));
  };
  const int width = std::min(covering(cols), std::max(Tuning::threads, cells / covering(rows)));
  const tiling tiles{rows, cols, {cells / width, width}};
  device::launch(policy, device::visit_cells<Policy, Function>, {tiles.count(), Tuning::threads}, tiles, function);
}

template <cuda_policy Policy, class T, class Out, class Function>
void apply_stencil(const Policy& policy, const stencil_job<T, Out, Function>& job) {
  using Tuning = device::grid_tuning;
  const auto kernel = device::stencil_tiles<Policy, T, stencil_job<T, Out, Function>>;
  const auto limit = static_cast<std::size_t>(device::loaded_kernel(kernel).shared_room());
  tiling tiles{job.in.rows, job.in.cols, Tuning::stencil_tile};
  const auto bytes = [&] { return tiles[0].shape.with_halo(job.radius).area() * sizeof(T); };
  while (bytes() > limit && tiles.full.rows > 1)
    (tiles.full.cols > tiles.full.rows ? tiles.full.cols : tiles.full.rows) /= 2;
  if (bytes() > limit) {
    reject({"stencil", "radius"}, "is ", job.radius, ", which needs ", bytes(),
           " bytes of shared memory, but this GPU has ", limit);
  }
  device::launch(policy, kernel, {tiles.count(), Tuning::threads, bytes()}, tiles, job);
}

}  // namespace weft::detail
