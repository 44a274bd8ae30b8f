// `for_each_cell` and stencils over two-dimensional grids of cells, on the GPU. Each block takes one tile.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/core/stencil.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

// A tile's width is a power of two, so that a shift and a mask give a thread's row and column.
template <cuda_policy Policy, class Tuning, class Function>
__global__ void __launch_bounds__(Tuning::threads) visit_cells(tiling tiles, Function function) {
  const grid_tile tile = tiles[blockIdx.x];
  const int col_bits = __ffs(tiles.full.cols) - 1;
#pragma unroll
  for (int k = 0; k < Tuning::cells_per_thread; ++k) {
    const int row = (k * Tuning::threads + thread_id()) >> col_bits;
    const int col = (k * Tuning::threads + thread_id()) & (tiles.full.cols - 1);
    if (row < tile.shape.rows && col < tile.shape.cols) accessor::call(function, tile.row + row, tile.col + col);
  }
}

template <class T>
__device__ void stage_element(T* shared, const T* global) {
  if constexpr (can_cp_async_item<const T*, T>) {
    device::cp_async<sizeof(T)>(shared, global);
  } else {
    *shared = *global;
  }
}

// A block copies its tile and the halo around it to shared memory, and computes each output cell from there.
template <cuda_policy Policy, class Tuning, class T, class Job>
__global__ void __launch_bounds__(Tuning::threads) stencil_tiles(tiling tiles, Job job) {
  constexpr int warps = Tuning::threads / warp_size;
  T* staged = &dynamic_shared<T>();
  const grid_tile tile = tiles[blockIdx.x];
  const tile_shape padded = tile.shape.with_halo(job.radius);
  const std::int64_t top = tile.row - job.radius;
  const std::int64_t left = tile.col - job.radius;
  const bool is_inside = top >= 0 && left >= 0 && top + padded.rows <= job.in.rows && left + padded.cols <= job.in.cols;

  for (int row = warp_id(); row < padded.rows; row += warps) {
    T* to = staged + row * padded.cols;
    if (is_inside) {
      constexpr int unroll = Tuning::load_unroll;
#pragma unroll unroll
      for (int col = lane_id(); col < padded.cols; col += warp_size)
        device::stage_element(to + col, &job.in(top + row, left + col));
      continue;
    }
#pragma unroll 1
    for (int col = lane_id(); col < padded.cols; col += warp_size) {
      if (const T* source = job.source(top + row, left + col)) {
        device::stage_element(to + col, source);
      } else {
        to[col] = job.padding;
      }
    }
  }
  cp_async_commit_group();
  cp_async_wait_group<0>();
  __syncthreads();

  for (int row = warp_id(); row < tile.shape.rows; row += warps) {
    constexpr int unroll = Tuning::compute_unroll;
#pragma unroll unroll
    for (int col = lane_id(); col < tile.shape.cols; col += warp_size)
      job.apply(accessor{}, staged, padded.cols, tile, row, col);
  }
}

}  // namespace device

template <cuda_policy Policy, class Function>
void for_each_cell(const Policy& policy, std::int64_t rows, std::int64_t cols, Function function) {
  using Tuning = typename device::tuning_for<Policy>::for_each_cell;
  constexpr int cells = Tuning::threads * Tuning::cells_per_thread;
  const auto covering = [](std::int64_t n) {
    return static_cast<int>(std::bit_ceil(std::min<std::uint64_t>(n, cells)));
  };
  const int width = std::min(covering(cols), std::max(Tuning::threads, cells / covering(rows)));
  const tiling tiles{rows, cols, {cells / width, width}};
  device::launch(policy, device::visit_cells<Policy, Tuning, Function>, {tiles.count(), Tuning::threads}, tiles,
                 function);
}

template <cuda_policy Policy, class T, class Out, class Function>
void apply_stencil(const Policy& policy, const stencil_job<T, Out, Function>& job) {
  using Tuning = typename device::tuning_for<Policy>::stencil;
  const auto kernel = device::stencil_tiles<Policy, Tuning, T, stencil_job<T, Out, Function>>;
  const auto limit = static_cast<std::size_t>(device::loaded_kernel(kernel).max_dynamic_shared_bytes());
  tiling tiles{job.in.rows, job.in.cols, {Tuning::tile_rows, Tuning::tile_cols}};
  const auto bytes = [&] { return tiles[0].shape.with_halo(job.radius).area() * sizeof(T); };
  // The longer side of the tile is halved until the tile and its halo fit in shared memory.
  while (bytes() > limit && tiles.full.rows > 1)
    (tiles.full.cols > tiles.full.rows ? tiles.full.cols : tiles.full.rows) /= 2;
  if (bytes() > limit) {
    reject({"stencil", "radius"}, "is ", job.radius, ", which needs ", bytes(),
           " bytes of shared memory, but this GPU has ", limit);
  }
  device::launch(policy, kernel, {tiles.count(), Tuning::threads, bytes()}, tiles, job);
}

}  // namespace weft::detail
