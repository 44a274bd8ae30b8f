// The product of a vector and a narrow band, on the GPU.
//
// A row is too short to share, so each thread sums one. The block's rows pass through shared memory, where they arrive
// in the order in which they are stored, whichever way the band runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/matrix/fetch.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
template <class T>
struct narrow_band_tuning {
  static constexpr int threads = 256;
  static constexpr int least_height = clamp<int>(1024 / sizeof(math_t<T>), warp_size, threads);
  static constexpr int most_staged = 43;  // diagonals at once
  static constexpr int most_diagonals = 256;
  static constexpr int blocks_per_processor =
      8;  // with few diagonals, blocks take more rows, until there are this many
};

// A block's shared memory, for `height` rows of up to `diagonals` diagonals.
template <class T>
struct band_stage {
  int height;
  int diagonals;

  // Between staged rows. It spreads a diagonal over all banks, and a column, whose step is one less, over half of them.
  [[nodiscard]] __host__ __device__ int pitch() const { return diagonals | 3; }
  [[nodiscard]] std::size_t bytes() const {
    return height * (sizeof(math_t<T>) + sizeof(T) * (pitch() + 1)) + diagonals * sizeof(T);
  }

  [[nodiscard]] __device__ math_t<T>* sums() const { return &dynamic_shared<math_t<T>>(); }
  [[nodiscard]] __device__ T* row(int r) const { return reinterpret_cast<T*>(sums() + height) + r * pitch(); }
  [[nodiscard]] __device__ T* factors() const { return row(height); }
};

// Some diagonals of a block's rows. Row r of diagonal d is in column r + d, and column 0 is the matrix's `left`.
struct band_strip {
  std::int64_t top;
  std::int64_t left;
  int rows;
  int diagonals;
  index_range<int> cols;
};

template <int Threads, class T>
__device__ void stage_strip(band_stage<T> stage, band_strip strip, shaped_ref<const T> a, matrix_ref<const T> x) {
  for (int col = strip.cols.begin + thread_id(); col < strip.cols.end; col += Threads) {
    device::start_fetching(stage.factors()[col], &x(strip.left + col, 0), true);
  }

  // Each thread keeps to a diagonal, and neighbouring threads take neighbouring places in a stored line.
  const int lines_at_once = Threads / strip.diagonals;
  const int line = thread_id() / strip.diagonals;
  const int place = thread_id() % strip.diagonals;
  const int diagonal = a.runs_along_rows() ? place : strip.diagonals - 1 - place;
  const index_range<int> rows =
      index_range<int>{0, strip.rows}.within({strip.cols.begin - diagonal, strip.cols.end - diagonal});
  int row = line >= lines_at_once ? rows.end : a.runs_along_rows() ? line : line - diagonal;

  const T* element = a.data + a.offset(strip.top + row, strip.left + row + diagonal);
  T* slot = stage.row(row) + diagonal;
#pragma unroll 4
  for (; row < rows.end; row += lines_at_once) {
    device::start_fetching(*slot, element, row >= rows.begin);
    slot += lines_at_once * stage.pitch();
    element = device::as_it_stands(element + lines_at_once * (a.row_stride + a.col_stride));
  }
  finish_fetching();
}

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(narrow_band_tuning<T>::threads)
    multiply_narrow_band(shaped_product<T> job, band_stage<T> stage) {
  using Sum = math_t<T>;
  constexpr int threads = narrow_band_tuning<T>::threads;
  const std::int64_t top = block_id() * stage.height;
  const auto rows = static_cast<int>(min<std::int64_t>(job.finish.out.rows - top, stage.height));
  for (int row = thread_id(); row < rows; row += threads) stage.sums()[row] = Sum();

  const auto add = [&](const shaped_term<T>& a) {
    for (std::int64_t lowest = a.matrix.lowest; !a.is_zero() && lowest <= a.matrix.highest; lowest += stage.diagonals) {
      const auto count = static_cast<int>(min<std::int64_t>(a.matrix.highest - lowest + 1, stage.diagonals));
      const auto local = [&](std::int64_t col) {
        return static_cast<int>(clamp<std::int64_t>(col - top - lowest, 0, rows + count - 1));
      };
      const band_strip strip{top, top + lowest, rows, count, {local(0), local(a.matrix.cols)}};
      __syncthreads();  // the last strip has been read
      device::stage_strip<threads>(stage, strip, a.matrix, job.x.matrix);
      __syncthreads();
#pragma unroll 1
      for (int row = thread_id(); row < rows; row += threads) {
        const index_range<int> cols = strip.cols.within({row, row + count});
        const T* elements = stage.row(row) - row;
        Sum sum = Sum();
#pragma unroll 8
        for (int col = cols.begin; col < cols.end; ++col)
          sum = job.adder_for(a)(sum, elements[col], stage.factors()[col]);
        stage.sums()[row] = stage.sums()[row] + a.read.scale(sum);
      }
    }
  };
  add(job.direct.settled());
  add(job.mirrored.settled());
#pragma unroll 1
  for (int row = thread_id(); row < rows; row += threads) job.store(top + row, stage.sums()[row]);
}

// A wider band needs enough rows to fill the GPU.
template <class T>
bool is_narrow_band(const shaped_ref<const T>& a) {
  using Tuning = narrow_band_tuning<T>;
  const std::int64_t diagonals = a.stored().diagonals();
  return !a.is_packed() && (diagonals <= Tuning::most_staged ||
                            (diagonals <= Tuning::most_diagonals && a.rows >= Tuning::least_height * sm_count()));
}

template <cuda_policy Policy, class T>
void multiply_narrow(const Policy& policy, const shaped_product<T>& job) {
  using Tuning = narrow_band_tuning<T>;
  const auto diagonals = max<std::int64_t>(job.direct.matrix.stored().diagonals(), 1);
  const auto staged = static_cast<int>(ceil_div(diagonals, ceil_div(diagonals, Tuning::most_staged)));
  const std::int64_t rows = job.finish.out.rows;
  const std::int64_t rows_to_spare =
      rows / (std::int64_t{Tuning::least_height} * Tuning::blocks_per_processor * sm_count());
  const auto stretch =
      static_cast<int>(clamp<std::int64_t>(rows_to_spare, 1, max(Tuning::most_staged / (staged + 3), 1)));
  const band_stage<T> stage{Tuning::least_height * stretch, staged};
  device::launch(policy, multiply_narrow_band<Policy, T>,
                 {ceil_div(rows, stage.height), Tuning::threads, stage.bytes()}, job, stage);
}

}  // namespace weft::detail::device
