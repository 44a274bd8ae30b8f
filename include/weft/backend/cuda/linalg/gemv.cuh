// The matrix-vector product on the GPU. It is bound by reading the matrix, so there is one traversal for each
// direction in which the matrix can be contiguous.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/linalg/alignment.cuh>
#include <weft/backend/cuda/linalg/split_sums.cuh>
#include <weft/backend/cuda/packet.cuh>
#include <weft/backend/cuda/warp.cuh>
#include <weft/linalg/matrix_ref.hpp>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
struct gemv_tuning {
  static constexpr int threads = 256;
  static constexpr int bytes_in_flight = 64;  // for each thread
  static constexpr int widest_column_team = 64;
  static constexpr int blocks_per_processor = 32;  // splitting stops at this many
  static constexpr int least_steps_per_split = 2;
};

template <real T>
struct gemv_job {
  matrix_ref<const T> a;
  matrix_ref<const T> x;
  split_output<T> output;
  int team;  // neighbouring threads that read neighbouring packets: a power of two
  std::int64_t row_blocks;

  [[nodiscard]] __device__ std::int64_t row_block() const { return blockIdx.x % static_cast<unsigned>(row_blocks); }
  [[nodiscard]] __device__ std::int64_t split() const { return blockIdx.x / static_cast<unsigned>(row_blocks); }
  [[nodiscard]] __device__ std::int64_t first_col() const { return split() * output.depth_per_split; }
  [[nodiscard]] __device__ std::int64_t end_col() const { return lesser(first_col() + output.depth_per_split, a.cols); }
};

// A team of threads shares each row. `Width` > 1 needs aligned, contiguous rows and x.
template <cuda_policy Policy, class Tuning, real T, int Width>
__global__ void __launch_bounds__(Tuning::threads) gemv_along_rows(gemv_job<T> job) {
  using group = packet<T, Width>;
  constexpr int in_flight = Tuning::bytes_in_flight / sizeof(group);
  __shared__ T warp_sums[Tuning::threads / warp_size];
  allow_next_kernel();
  const int member = thread_id() & (job.team - 1);
  const std::int64_t row = (job.row_block() * Tuning::threads + thread_id()) / job.team;
  const std::int64_t end = row < job.a.rows ? job.end_col() : 0;
  const int stride = job.team * Width;
  const T* a = job.a.data + row * job.a.row_stride;
  const std::int64_t a_step = Width > 1 ? 1 : job.a.col_stride;
  const std::int64_t x_step = Width > 1 ? 1 : job.x.row_stride;

  T sums[Width] = {};
  const auto accumulate = [&](const group& values, std::int64_t col) {
    const group factors = group::load(job.x.data + col * x_step);
#pragma unroll
    for (int k = 0; k < Width; ++k) sums[k] += values[k] * factors[k];
  };
  std::int64_t col = job.first_col() + member * Width;
  for (; col + (in_flight - 1) * stride + Width <= end; col += in_flight * stride) {
    group values[in_flight];
#pragma unroll
    for (int p = 0; p < in_flight; ++p) values[p] = group::load(a + (col + p * stride) * a_step);
#pragma unroll
    for (int p = 0; p < in_flight; ++p) accumulate(values[p], col + p * stride);
  }
  for (; col + Width <= end; col += stride) accumulate(group::load(a + col * a_step), col);
  T sum = 0;
  for (; col < end; ++col) sum += a[col * a_step] * job.x.data[col * x_step];
#pragma unroll
  for (const T part : sums) sum += part;

  for (int distance = lesser(job.team, warp_size) / 2; distance > 0; distance /= 2) sum += shuffle_down(sum, distance);
  if (job.team > warp_size) {
    if (lane_id() == 0) warp_sums[warp_id()] = sum;
    __syncthreads();
    for (int w = 1; member == 0 && w < job.team / warp_size; ++w) sum += warp_sums[warp_id() + w];
  }
  if (member == 0 && row < job.a.rows) job.output.of_split(job.split())(row, 0, sum);
}

// Each thread owns `Width` rows, and the block's teams take columns in turn. `Width` > 1 needs aligned, contiguous
// columns whose length it divides.
template <cuda_policy Policy, class Tuning, real T, int Width>
__global__ void __launch_bounds__(Tuning::threads) gemv_along_cols(gemv_job<T> job) {
  using group = packet<T, Width>;
  constexpr int in_flight = Tuning::bytes_in_flight / sizeof(group);
  __shared__ T partial[Tuning::threads * Width];
  allow_next_kernel();
  const int teams = Tuning::threads / job.team;
  const int block_rows = job.team * Width;
  const std::int64_t first_row = job.row_block() * block_rows;
  const std::int64_t row = first_row + (thread_id() & (job.team - 1)) * Width;
  const std::int64_t end = row < job.a.rows ? job.end_col() : 0;

  T sums[Width] = {};
  const auto accumulate = [&](const group& values, std::int64_t col) {
    const T factor = job.x(col, 0);
#pragma unroll
    for (int k = 0; k < Width; ++k) sums[k] += values[k] * factor;
  };
  std::int64_t col = job.first_col() + thread_id() / job.team;
  for (; col + (in_flight - 1) * teams < end; col += in_flight * teams) {
    group values[in_flight];
#pragma unroll
    for (int p = 0; p < in_flight; ++p) values[p] = group::load(&job.a(row, col + p * teams));
#pragma unroll
    for (int p = 0; p < in_flight; ++p) accumulate(values[p], col + p * teams);
  }
  for (; col < end; col += teams) accumulate(group::load(&job.a(row, col)), col);

#pragma unroll
  for (int k = 0; k < Width; ++k) partial[thread_id() * Width + k] = sums[k];
  __syncthreads();
  for (int i = thread_id(); i < block_rows && first_row + i < job.a.rows; i += Tuning::threads) {
    T sum = 0;
    for (int team = 0; team < teams; ++team) sum += partial[team * block_rows + i];
    job.output.of_split(job.split())(first_row + i, 0, sum);
  }
}

inline int team_for(std::int64_t work, int widest) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(clamp<std::int64_t>(work, 1, widest))));
}

}  // namespace device

// finish(a * x)
template <cuda_policy Policy, real T>
void gemv(const Policy& policy, matrix_ref<const T> a, matrix_ref<const T> x, epilogue<T> finish) {
  using Tuning = device::gemv_tuning;
  constexpr int wide = device::items_per_access(sizeof(T));
  constexpr std::int64_t items_in_flight = Tuning::bytes_in_flight / sizeof(T);
  const std::int64_t enough_blocks = std::int64_t{Tuning::blocks_per_processor} * device::processor_count();

  // A block covers `block_rows`, and in one step of its loop, `step_cols`.
  const auto run = [&](auto kernel, int team, std::int64_t block_rows, std::int64_t step_cols) {
    const std::int64_t row_blocks = ceil_div(a.rows, block_rows);
    const std::int64_t most_splits = a.cols / (step_cols * Tuning::least_steps_per_split);
    device::with_split_sums(policy, finish, a.cols, std::min(enough_blocks / row_blocks, most_splits), step_cols,
                            [&](std::int64_t splits, device::split_output<T> output) {
                              device::launch(policy, kernel, {row_blocks * splits, Tuning::threads},
                                             device::gemv_job<T>{a, x, output, team, row_blocks});
                            });
  };
  if (a.runs_along_rows()) {
    const bool aligned = device::has_aligned_rows(a) && device::has_aligned_rows(x.transposed());
    const int team = device::team_for(a.cols / items_in_flight, Tuning::threads);
    run(aligned ? device::gemv_along_rows<Policy, Tuning, T, wide> : device::gemv_along_rows<Policy, Tuning, T, 1>,
        team, Tuning::threads / team, team * items_in_flight);
  } else {
    const int width = device::has_aligned_rows(a.transposed()) && a.rows % wide == 0 ? wide : 1;
    const int team = std::max(device::team_for(a.rows / width, Tuning::widest_column_team),
                              Tuning::threads / device::team_for(a.cols * width / items_in_flight, Tuning::threads));
    run(width > 1 ? device::gemv_along_cols<Policy, Tuning, T, wide> : device::gemv_along_cols<Policy, Tuning, T, 1>,
        team, std::int64_t{team} * width, Tuning::threads / team * items_in_flight / width);
  }
}

}  // namespace weft::detail
