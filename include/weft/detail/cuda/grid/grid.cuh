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
#include <weft/detail/cuda/grid/copy_rows.cuh>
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

// A block copies its tile and the halo around it to shared memory, and computes each output cell from there. A staged
// row has `margin` cells on each side of the tile's. If those are whole chunks, an inner tile is copied in chunks.
template <cuda_policy Policy, class Tuning, class T, class Job>
__global__ void __launch_bounds__(Tuning::threads) stencil_tiles(tiling tiles, Job job, int margin) {
  constexpr int warps = Tuning::threads / warp_size;
  constexpr int slack = ceil_div(4, sizeof(T));  // an unaligned chunk is read with the words round it
  const grid_tile tile = tiles[blockIdx.x];
  const tile_shape padded = tile.shape.with_halo(job.radius);
  const int pitch = tile.shape.cols + 2 * margin;
  T* const staged = &dynamic_shared<T>() + (margin - job.radius);
  const std::int64_t top = tile.row - job.radius;
  const std::int64_t left = tile.col - job.radius;
  const bool is_inside = top >= 0 && top + padded.rows <= job.in.rows && tile.col >= margin + slack &&
                         tile.col - margin + pitch + slack <= job.in.cols;

  // Unaligned chunks pass through registers, so they pay only for elements that `cp.async` cannot copy.
  constexpr int size = sizeof(T);
  const bool is_aligned =
      (reinterpret_cast<std::uintptr_t>(job.in.data) | job.in.row_stride * size | (tile.col - margin) * size) %
          chunk_bytes ==
      0;
  if (is_inside && job.in.col_stride == 1 && pitch % elements_per_chunks<T> == 0 &&
      (is_aligned || !can_cp_async_item<const T*, T>)) {
    device::load_chunk_rows(&dynamic_shared<T>(), pitch * size, &job.in(top, tile.col - margin),
                            job.in.row_stride * size, padded.rows, pitch * size / chunk_bytes);
  } else {
    for (int row = warp_id(); row < padded.rows; row += warps) {
      if (is_inside) {
        constexpr int unroll = Tuning::load_unroll;
#pragma unroll unroll
        for (int col = lane_id(); col < padded.cols; col += warp_size)
          device::stage_element(staged + row * pitch + col, &job.in(top + row, left + col));
        continue;
      }
#pragma unroll 1
      for (int col = lane_id(); col < padded.cols; col += warp_size) {
        if (const T* source = job.source(top + row, left + col)) {
          device::stage_element(staged + row * pitch + col, source);
        } else {
          staged[row * pitch + col] = job.padding;
        }
      }
    }
  }
  finish_staging();

  for (int row = warp_id(); row < tile.shape.rows; row += warps) {
    constexpr int unroll = Tuning::compute_unroll;
#pragma unroll unroll
    for (int col = lane_id(); col < tile.shape.cols; col += warp_size)
      job.apply(accessor{}, staged, pitch, tile, row, col);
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
  const auto bytes = [&](int margin) {
    return tile_shape{tiles[0].shape.rows + 2 * job.radius, tiles[0].shape.cols + 2 * margin}.area() * sizeof(T);
  };
  // The longer side of the tile is halved until the tile and its halo fit in shared memory.
  while (bytes(job.radius) > limit && tiles.full.rows > 1)
    (tiles.full.cols > tiles.full.rows ? tiles.full.cols : tiles.full.rows) /= 2;
  if (bytes(job.radius) > limit) {
    reject({"stencil", "radius"}, "is ", job.radius, ", which needs ", bytes(job.radius),
           " bytes of shared memory, but this GPU has ", limit);
  }
  const auto whole_chunks = static_cast<int>(round_up(job.radius, device::elements_per_chunks<T>));
  const int margin = bytes(whole_chunks) <= limit ? whole_chunks : job.radius;
  device::launch(policy, kernel, {tiles.count(), Tuning::threads, bytes(margin)}, tiles, job, margin);
}

}  // namespace weft::detail
