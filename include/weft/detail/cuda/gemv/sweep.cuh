// The product of a vector and a triangle, a symmetric matrix or a wide band, on the GPU.
//
// Each stored element is read once, along the *lines* in which the matrix is contiguous. It adds to the sum of its
// line, to the sum across the lines, or, in a symmetric matrix, to both. Each tile leaves its sums in planes.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/matrix/band_tiles.cuh>
#include <weft/detail/cuda/matrix/line_cursor.cuh>
#include <weft/detail/cuda/matrix/split_sums.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
template <class T>
struct sweep_tuning {
  static constexpr int warps = 8;
  static constexpr int threads = warps * warp_size;
  static constexpr int blocks_per_processor = 2;
  static constexpr int cols_per_lane = sizeof(T) <= 4 ? 8 : 4;
  static constexpr int lines_in_flight = sizeof(T) <= 8 ? 8 : 2;
  static constexpr int width = cols_per_lane * warp_size;
  static constexpr int least_height = warps * lines_in_flight;
  static constexpr int greatest_height = warps * warp_size;
  static constexpr int tiles_per_processor = 16;  // tiles shrink until there are this many
};

// One direction of the sums. Its rows are the outputs.
template <class T>
struct sweep_part {
  band_tiles tiles;
  add_product<T> add;
  coefficient<math_t<T>> scale;
  planes<math_t<T>> sums;  // null if they are not wanted

  [[nodiscard]] __device__ bool is_wanted() const { return sums.data != nullptr; }

  // Where the sums of the tile at (row, col) go.
  [[nodiscard]] __device__ math_t<T>* sums_of(std::int64_t row, std::int64_t col) const {
    return &sums((col >> (__ffs(tiles.width) - 1)) - tiles.tiles_beside(row).begin, row);
  }

  [[nodiscard]] __device__ math_t<T> share_of(std::int64_t row, turn mine) const {
    return is_wanted() ? scale(sums.share_of(row, tiles.tiles_beside(row).size(), mine)) : math_t<T>();
  }
};

template <class T>
struct sweep_parts {
  using Sum = math_t<T>;
  shaped_product<T> product;
  sweep_part<T> along;
  sweep_part<T> across;

  [[nodiscard]] __device__ Sum share_of(std::int64_t row, turn mine) const {
    return along.share_of(row, mine) + across.share_of(row, mine);
  }

  __device__ void store(std::int64_t row, Sum sum) const { product.store(row, sum); }
};

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(sweep_tuning<T>::threads, sweep_tuning<T>::blocks_per_processor)
    sweep_tiles(shaped_ref<const T> lines, matrix_ref<const T> x, sweep_part<T> along, sweep_part<T> across,
                unsigned tiles_across) {
  using Tuning = sweep_tuning<T>;
  using Sum = math_t<T>;
  constexpr int cols = Tuning::cols_per_lane;
  constexpr int batch = Tuning::lines_in_flight;
  __shared__ packet<Sum, Tuning::warps * Tuning::width> warp_sums;
  allow_next_kernel();
  const band_tile tile = along.tiles.of_block(tiles_across);
  if (!tile.exists || !(along.is_wanted() || across.is_wanted())) return;
  const auto col_of = [](int k) { return k * warp_size + lane_id(); };

  T col_factors[cols] = {};
#pragma unroll
  for (int k = 0; k < cols; ++k) {
    if (along.is_wanted() && col_of(k) < tile.stored.cols) col_factors[k] = x(tile.col + col_of(k), 0);
  }
  Sum col_sums[cols] = {};

  // A warp takes at most 32 lines, and each lane looks after one's factor and sum.
  const int per_warp = along.tiles.height / Tuning::warps;
  const int top = uniform(warp_id()) * per_warp;
  const int count = min(per_warp, tile.stored.rows - top);
  const T my_factor = across.is_wanted() && lane_id() < count ? x(tile.row + top + lane_id(), 0) : T();
  Sum my_sum = Sum();
  line_cursor cursor(lines, tile.row + top, tile.col + lane_id());
  const auto take_batch = [&](int first, auto stored_in) {
    packet<T, cols> elements[batch];
    unsigned stored[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      stored[i] = stored_in(top + first + i);
      cursor.template visit_next<cols>(stored[i], warp_size * lines.col_stride,
                                       [&](int k, const T& element) { elements[i][k] = element; });
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const T line_factor = device::shuffle(my_factor, first + i);
      Sum sum = Sum();
#pragma unroll
      for (int k = 0; k < cols; ++k) {
        if ((stored[i] >> k & 1) == 0) continue;  // a zero would turn an infinite x into NaN
        sum = along.add(sum, elements[i][k], col_factors[k]);
        col_sums[k] = across.add(col_sums[k], elements[i][k], line_factor);
      }
#pragma unroll
      for (int gap = warp_size / 2; gap > 0; gap /= 2) sum = sum + device::shuffle_xor(sum, gap);
      if (lane_id() == first + i) my_sum = sum;
    }
  };
  if (tile.stored.fills(along.tiles.height, Tuning::width)) {
#pragma unroll 1
    for (int first = 0; first < count; first += batch) take_batch(first, [](int /*line*/) { return ~0U; });
  } else {
#pragma unroll 1
    for (int first = 0; first < count; first += batch) {
      take_batch(first, [&](int line) { return steps_within(tile.stored.columns_of(line), lane_id(), warp_size); });
    }
  }
  if (along.is_wanted() && lane_id() < count) along.sums_of(tile.row, tile.col)[top + lane_id()] = my_sum;

  if (!across.is_wanted()) return;
#pragma unroll
  for (int k = 0; k < cols; ++k) warp_sums[warp_id() * Tuning::width + col_of(k)] = col_sums[k];
  __syncthreads();
  if (thread_id() >= tile.stored.cols) return;
  Sum sum = warp_sums[thread_id()];
#pragma unroll
  for (int w = 1; w < Tuning::warps; ++w) sum = sum + warp_sums[w * Tuning::width + thread_id()];
  across.sums_of(tile.col, tile.row)[thread_id()] = sum;
}

// Reads all of x before it writes anything.
template <cuda_policy Policy, class T>
void sweep(const Policy& policy, const shaped_product<T>& job) {
  using Tuning = sweep_tuning<T>;
  const bool straight = job.direct.matrix.runs_along_rows();
  const shaped_term<T>& by_lines = straight ? job.direct : job.mirrored;
  const shaped_term<T>& by_cols = straight ? job.mirrored : job.direct;
  band_tiles tiles{by_lines.matrix.stored(), Tuning::greatest_height, Tuning::width};
  const std::int64_t enough_tiles = Tuning::tiles_per_processor * sm_count();
  while (tiles.height > Tuning::least_height && tiles.blocks() < enough_tiles) tiles.height /= 2;

  const std::int64_t outputs = job.finish.out.rows;
  const std::int64_t planes_along = by_lines.is_zero() ? 0 : tiles.most_across();
  const std::int64_t planes_across = by_cols.is_zero() ? 0 : tiles.transposed().most_across();
  const auto storage = detail::scratch<math_t<T>>(policy, (planes_along + planes_across) * outputs);
  const auto part = [&](const shaped_term<T>& a, band_tiles cut, std::int64_t first_plane) {
    return sweep_part<T>{
        cut, job.adder_for(a), a.read.scale, {a.is_zero() ? nullptr : storage.data() + first_plane * outputs, outputs}};
  };
  const sweep_parts<T> parts{job, part(by_lines, tiles, 0), part(by_cols, tiles.transposed(), planes_along)};

  device::launch(policy, sweep_tiles<Policy, T>, {tiles.blocks(), Tuning::threads}, by_lines.matrix, job.x.matrix,
                 parts.along, parts.across, static_cast<unsigned>(tiles.most_across()));
  device::add_parts(policy, parts, outputs, planes_along + planes_across);
}

}  // namespace weft::detail::device
