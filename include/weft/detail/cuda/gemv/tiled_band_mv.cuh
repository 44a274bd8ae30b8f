// SYMV, HEMV and TRMV, their packed forms, and products with a wide band, on the GPU.
//
// The kernel sees a row-major matrix; the launcher transposes a column-major one. Each stored element is read once, by
// a coalesced load. It adds to the sum of its row, to the sum of its column, or, in a symmetric matrix, to both. Each
// block writes its tile's partial sums to scratch, and a second kernel adds them in a fixed order.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/matrix/band_tiles.cuh>
#include <weft/detail/cuda/matrix/row_cursor.cuh>
#include <weft/detail/cuda/matrix/split_k.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class T>
struct tiled_band_mv_config {
  using tuning = typename tuning_for<Policy>::tiled_band_mv;
  static constexpr int warps = tuning::warps;
  static constexpr int threads = warps * warp_size;
  static constexpr int cols_per_lane = sizeof(T) <= 4 ? tuning::cols_per_lane : tuning::cols_per_lane_large;
  static constexpr int rows_in_flight = sizeof(T) <= 8 ? tuning::rows_in_flight : tuning::rows_in_flight_large;
  static constexpr int tile_width = cols_per_lane * warp_size;
  static constexpr int min_tile_height = warps * rows_in_flight;
  static constexpr int max_tile_height = warps * warp_size;
  static_assert(tile_width <= threads, "each column's sum needs a thread to store it");
};

// Either the row sums or the column sums of the tiles. For column sums `tiles` is transposed, so in both cases a row of
// `tiles` is an item of the output.
template <class T>
struct tile_sums {
  band_tiles tiles;
  add_product<T> add;
  coefficient<math_t<T>> scale;
  partial_sums<math_t<T>> partial;  // null if these sums are not needed

  [[nodiscard]] __device__ bool is_needed() const { return partial.data != nullptr; }

  // Where the tile at (row, col) stores its sums.
  [[nodiscard]] __device__ math_t<T>* of_tile(std::int64_t row, std::int64_t col) const {
    return &partial((col >> (__ffs(tiles.width) - 1)) - tiles.tile_cols_of(row).begin, row);
  }

  template <int InFlight>
  [[nodiscard]] __device__ math_t<T> thread_sum(std::int64_t row, strided_slice slice) const {
    return is_needed() ? scale(partial.template thread_sum<InFlight>(row, tiles.tile_cols_of(row).size(), slice))
                       : math_t<T>();
  }
};

// What `split_k_reduce` needs to finish the product.
template <class T>
struct band_mv_partials {
  using Sum = math_t<T>;
  band_product<T> product;
  tile_sums<T> by_row;
  tile_sums<T> by_col;

  template <int InFlight>
  [[nodiscard]] __device__ Sum thread_sum(std::int64_t row, strided_slice slice) const {
    return by_row.template thread_sum<InFlight>(row, slice) + by_col.template thread_sum<InFlight>(row, slice);
  }

  __device__ static bool reads_to_prepare() { return false; }

  __device__ auto store_for(std::int64_t row) const {  // NOLINT(modernize-use-nodiscard)
    return [this, row](Sum sum) { product.store(row, sum); };
  }
};

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(tiled_band_mv_config<Policy, T>::threads,
                                  tuning_for<Policy>::tiled_band_mv::min_blocks_per_sm)
    tiled_band_mv(band_ref<const T> a, matrix_ref<const T> x, tile_sums<T> by_row, tile_sums<T> by_col,
                  unsigned blocks_per_row) {
  using Config = tiled_band_mv_config<Policy, T>;
  using Sum = math_t<T>;
  constexpr int cols = Config::cols_per_lane;
  constexpr int in_flight = Config::rows_in_flight;
  __shared__ packet<Sum, Config::warps * Config::tile_width> warp_sums;
  pdl_launch_dependents();
  const band_tile tile = by_row.tiles.of_block(blocks_per_row);
  if (!tile.exists || !(by_row.is_needed() || by_col.is_needed())) return;
  const auto col_of = [](int k) { return k * warp_size + lane_id(); };

  T x_of_col[cols] = {};
#pragma unroll
  for (int k = 0; k < cols; ++k) {
    if (by_row.is_needed() && col_of(k) < tile.stored.cols) x_of_col[k] = x(tile.col + col_of(k), 0);
  }
  Sum col_sums[cols] = {};

  // A warp takes at most 32 rows. Lane i holds the item of x and the sum that belong to the warp's row i.
  const int rows_per_warp = by_row.tiles.height / Config::warps;
  const int top = uniform(warp_id()) * rows_per_warp;
  const int rows = min(rows_per_warp, tile.stored.rows - top);
  const T lane_x = by_col.is_needed() && lane_id() < rows ? x(tile.row + top + lane_id(), 0) : T();
  Sum lane_sum = Sum();
  row_cursor cursor(a, tile.row + top, tile.col + lane_id());
  const auto accumulate_rows = [&](int first, auto mask_of_row) {
    packet<T, cols> elements[in_flight];
    unsigned masks[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      masks[i] = mask_of_row(top + first + i);
      cursor.template visit_next<cols>(masks[i], warp_size * a.col_stride,
                                       [&](int k, const T& element) { elements[i][k] = element; });
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const T x_of_row = device::shuffle(lane_x, first + i);
      Sum sum = Sum();
#pragma unroll
      for (int k = 0; k < cols; ++k) {
        if ((masks[i] >> k & 1) == 0) continue;  // padding with zero would turn an infinite x into NaN
        sum = by_row.add(sum, elements[i][k], x_of_col[k]);
        col_sums[k] = by_col.add(col_sums[k], elements[i][k], x_of_row);
      }
#pragma unroll
      for (int delta = warp_size / 2; delta > 0; delta /= 2) sum = sum + device::shuffle_xor(sum, delta);
      if (lane_id() == first + i) lane_sum = sum;
    }
  };
  if (tile.stored.fills(by_row.tiles.height, Config::tile_width)) {
#pragma unroll 1
    for (int first = 0; first < rows; first += in_flight) accumulate_rows(first, [](int /*row*/) { return ~0U; });
  } else {
#pragma unroll 1
    for (int first = 0; first < rows; first += in_flight) {
      accumulate_rows(first, [&](int row) { return column_mask(tile.stored.columns_of(row), lane_id(), warp_size); });
    }
  }
  if (by_row.is_needed() && lane_id() < rows) by_row.of_tile(tile.row, tile.col)[top + lane_id()] = lane_sum;

  // The warps add their column sums through shared memory.
  if (!by_col.is_needed()) return;
#pragma unroll
  for (int k = 0; k < cols; ++k) warp_sums[warp_id() * Config::tile_width + col_of(k)] = col_sums[k];
  __syncthreads();
  if (thread_id() >= tile.stored.cols) return;
  Sum sum = warp_sums[thread_id()];
#pragma unroll
  for (int w = 1; w < Config::warps; ++w) sum = sum + warp_sums[w * Config::tile_width + thread_id()];
  by_col.of_tile(tile.col, tile.row)[thread_id()] = sum;
}

// All of x is read before the output is written, so the two may be one vector.
template <cuda_policy Policy, class T>
void launch_tiled_band_mv(const Policy& policy, const band_product<T>& job) {
  using Config = tiled_band_mv_config<Policy, T>;
  const bool row_major = job.direct.matrix.is_row_major();
  const band_term<T>& row_term = row_major ? job.direct : job.mirrored;
  const band_term<T>& col_term = row_major ? job.mirrored : job.direct;
  band_tiles tiles{row_term.matrix.stored(), Config::max_tile_height, Config::tile_width};
  const std::int64_t target_tiles = Config::tuning::target_tiles_per_sm * sm_count();
  while (tiles.height > Config::min_tile_height && tiles.blocks() < target_tiles) tiles.height /= 2;

  const std::int64_t outputs = job.finish.out.rows;
  const std::int64_t row_splits = row_term.is_zero() ? 0 : tiles.blocks_per_row();
  const std::int64_t col_splits = col_term.is_zero() ? 0 : tiles.transposed().blocks_per_row();
  const auto storage = detail::scratch<math_t<T>>(policy, (row_splits + col_splits) * outputs);
  const auto sums_for = [&](const band_term<T>& a, band_tiles tiling, std::int64_t first_split) {
    math_t<T>* const data = a.is_zero() ? nullptr : storage.data() + first_split * outputs;
    return tile_sums<T>{tiling, job.adder_for(a), a.read.scale, {data, outputs}};
  };
  const band_mv_partials<T> partials{job, sums_for(row_term, tiles, 0),
                                     sums_for(col_term, tiles.transposed(), row_splits)};

  device::launch(policy, tiled_band_mv<Policy, T>, {tiles.blocks(), Config::threads}, row_term.matrix, job.x.matrix,
                 partials.by_row, partials.by_col, static_cast<unsigned>(tiles.blocks_per_row()));
  device::reduce_partials(policy, partials, outputs, row_splits + col_splits);
}

}  // namespace weft::detail::device
