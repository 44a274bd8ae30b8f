// GBMV, SBMV, HBMV and TBMV for a narrow band, on the GPU.
//
// A row is too short to share among threads, so each thread sums whole rows. A block stages its rows in shared memory.
// It loads them in storage order, so the loads are coalesced whether the band is row-major or column-major.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/matrix/fetch.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class T>
struct narrow_band_mv_config : tuning_for<Policy>::narrow_band_mv {
  using tuning = typename tuning_for<Policy>::narrow_band_mv;
  static constexpr int min_block_rows =
      clamp<int>(tuning::min_sum_bytes / sizeof(math_t<T>), warp_size, tuning::threads);
  static_assert(tuning::max_staged_diagonals <= tuning::threads, "each staged diagonal needs a thread to load it");
};

// The layout of a block's dynamic shared memory, for `height` rows of up to `diagonals` diagonals: the row sums, then
// the rows, then the items of x that those rows need.
template <class T>
struct band_storage {
  static constexpr int max_padding = 3;

  int height;
  int diagonals;

  // The items from one row to the next, padded against bank conflicts. An odd pitch spreads a diagonal over all banks.
  // A column's stride is one less, which is twice an odd number, and so spreads it over half of them.
  [[nodiscard]] __host__ __device__ int pitch() const { return diagonals | max_padding; }
  [[nodiscard]] std::size_t bytes() const {
    return height * (sizeof(math_t<T>) + sizeof(T) * (pitch() + 1)) + diagonals * sizeof(T);
  }

  [[nodiscard]] __device__ math_t<T>* sums() const { return &dynamic_shared<math_t<T>>(); }
  [[nodiscard]] __device__ T* row(int r) const { return reinterpret_cast<T*>(sums() + height) + r * pitch(); }
  [[nodiscard]] __device__ T* x() const { return row(height); }
};

// The diagonals of a block's rows that are staged at once. Row r of diagonal d is in column r + d, where row 0 and
// column 0 are the matrix's `top` and `left`.
struct band_strip {
  std::int64_t top;
  std::int64_t left;
  int rows;
  int diagonals;
  index_range<int> cols;  // those that lie inside the matrix
};

template <class Config, class T>
__device__ void load_strip(band_storage<T> shared, band_strip strip, band_ref<const T> a, matrix_ref<const T> x) {
  for (int col = strip.cols.begin + thread_id(); col < strip.cols.end; col += Config::threads) {
    device::start_async_load(shared.x()[col], &x(strip.left + col, 0), true);
  }

  // A line is a row of a row-major band, or a column of a column-major one. Neighbouring threads load neighbouring
  // items of a line, and each thread stays on one diagonal.
  const int lines_per_pass = Config::threads / strip.diagonals;
  const int line = thread_id() / strip.diagonals;
  const int offset = thread_id() % strip.diagonals;
  const int diagonal = a.is_row_major() ? offset : strip.diagonals - 1 - offset;
  const index_range<int> rows =
      index_range<int>{0, strip.rows}.within({strip.cols.begin - diagonal, strip.cols.end - diagonal});
  int row = line >= lines_per_pass ? rows.end : a.is_row_major() ? line : line - diagonal;

  const T* source = a.data + a.offset(strip.top + row, strip.left + row + diagonal);
  T* target = shared.row(row) + diagonal;
#pragma unroll Config::load_unroll
  for (; row < rows.end; row += lines_per_pass) {
    device::start_async_load(*target, source, row >= rows.begin);
    target += lines_per_pass * shared.pitch();
    source = device::opaque_address(source + lines_per_pass * (a.row_stride + a.col_stride));
  }
  wait_for_async_loads();
}

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(narrow_band_mv_config<Policy, T>::threads)
    narrow_band_mv(band_product<T> job, band_storage<T> shared) {
  using Config = narrow_band_mv_config<Policy, T>;
  using Sum = math_t<T>;
  const std::int64_t top = block_id() * shared.height;
  const auto rows = static_cast<int>(min<std::int64_t>(job.finish.out.rows - top, shared.height));
  for (int row = thread_id(); row < rows; row += Config::threads) shared.sums()[row] = Sum();

  const auto accumulate = [&](const band_term<T>& a) {
    for (std::int64_t lowest = a.matrix.lowest; !a.is_zero() && lowest <= a.matrix.highest;
         lowest += shared.diagonals) {
      const auto diagonals = static_cast<int>(min<std::int64_t>(a.matrix.highest - lowest + 1, shared.diagonals));
      const auto strip_col = [&](std::int64_t col) {
        return static_cast<int>(clamp<std::int64_t>(col - top - lowest, 0, rows + diagonals - 1));
      };
      const band_strip strip{top, top + lowest, rows, diagonals, {strip_col(0), strip_col(a.matrix.cols)}};
      __syncthreads();  // all threads have read the previous strip
      device::load_strip<Config>(shared, strip, a.matrix, job.x.matrix);
      __syncthreads();
#pragma unroll 1
      for (int row = thread_id(); row < rows; row += Config::threads) {
        const index_range<int> cols = strip.cols.within({row, row + diagonals});
        const T* elements = shared.row(row) - row;
        Sum sum = Sum();
#pragma unroll Config::sum_unroll
        for (int col = cols.begin; col < cols.end; ++col) sum = job.adder_for(a)(sum, elements[col], shared.x()[col]);
        shared.sums()[row] = shared.sums()[row] + a.read.scale(sum);
      }
    }
  };
  accumulate(job.direct.with_scales_loaded());
  accumulate(job.mirrored.with_scales_loaded());
#pragma unroll 1
  for (int row = thread_id(); row < rows; row += Config::threads) job.store(top + row, shared.sums()[row]);
}

// Whether `narrow_band_mv` suits this matrix. It never splits a row among blocks, so a band that takes several stages
// must have enough rows to fill the GPU.
template <cuda_policy Policy, class T>
bool is_narrow_band(const band_ref<const T>& a) {
  using Config = narrow_band_mv_config<Policy, T>;
  const std::int64_t diagonals = a.stored().diagonals();
  if (a.is_packed()) return false;
  if (diagonals <= Config::max_staged_diagonals) return true;
  return diagonals <= Config::max_diagonals &&
         a.rows >= sm_count() * Config::min_blocks_per_sm * Config::min_block_rows;
}

template <cuda_policy Policy, class T>
void launch_narrow_band_mv(const Policy& policy, const band_product<T>& job) {
  using Config = narrow_band_mv_config<Policy, T>;
  const auto diagonals = max<std::int64_t>(job.direct.matrix.stored().diagonals(), 1);
  const auto staged = static_cast<int>(ceil_div(diagonals, ceil_div(diagonals, Config::max_staged_diagonals)));
  const std::int64_t rows = job.finish.out.rows;

  // Fewer diagonals leave shared memory for a multiple of the rows, as long as enough blocks remain.
  const std::int64_t wanted_multiple = rows / (sm_count() * Config::target_blocks_per_sm * Config::min_block_rows);
  const int max_multiple = max(Config::max_staged_diagonals / (staged + band_storage<T>::max_padding), 1);
  const auto multiple = static_cast<int>(clamp<std::int64_t>(wanted_multiple, 1, max_multiple));
  band_storage<T> shared{Config::min_block_rows * multiple, staged};
  while (shared.height > 1 && shared.bytes() > static_cast<std::size_t>(shared_limit())) shared.height /= 2;
  device::launch(policy, narrow_band_mv<Policy, T>, {ceil_div(rows, shared.height), Config::threads, shared.bytes()},
                 job, shared);
}

}  // namespace weft::detail::device
