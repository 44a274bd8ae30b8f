// A pass over an operand of `precision::split`, in which each thread gets consecutive values of k of one row, as
// doubles.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/gemm/launch_predicate.cuh>
#include <weft/detail/cuda/matrix/element_access.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

// A block takes a *chunk* of each of a few rows, and half a warp holds each. Values out of bounds are zeros.
template <class T>
struct row_chunk {
  static constexpr int threads = 256;
  static constexpr int lanes = 16;
  static constexpr int rows = threads / lanes;
  static constexpr int parts = complex<T> ? 2 : 1;
  static constexpr int per_lane = 16 / parts;
  static constexpr int length = lanes * per_lane;

  std::int64_t batch_index;
  std::int64_t row;  // the last, if the row does not exist
  std::int64_t k;    // of this lane's first value
  bool exists;
  double values[parts][per_lane];

  __device__ static int lane() { return thread_id() % lanes; }

  // Returns the total of the chunk's lanes to all of them.
  template <class Value, class Op>
  __device__ static Value reduce(Value value, Op op) {
#pragma unroll
    for (int distance = 1; distance < lanes; distance *= 2) value = op(value, device::shuffle_xor(value, distance));
    return value;
  }
};

template <class T>
struct operand_block {
  gemm_operand<T> operand;
  extent batch;
  extent rows;
  extent k_range;

  [[nodiscard]] __host__ __device__ std::int64_t blocks_down() const {
    return ceil_div(rows.size(), row_chunk<T>::rows);
  }
  [[nodiscard]] __host__ __device__ std::int64_t blocks_across() const {
    return ceil_div(k_range.size(), row_chunk<T>::length);
  }
};

template <cuda_policy Policy, class T, class Sink>
__global__ void __launch_bounds__(row_chunk<T>::threads)
    visit_row_chunks(const __grid_constant__ operand_block<T> block, launch_predicate predicate,
                     const __grid_constant__ Sink sink) {
  using Chunk = row_chunk<T>;
  // The padding after each lane's values, and after each row, avoids bank conflicts.
  __shared__ packet<T, Chunk::length + Chunk::lanes + 1> staged[Chunk::rows];
  const bool is_k_major = block.operand.matrix.is_row_major();
  const auto down = static_cast<unsigned>(block.blocks_down());
  const auto across = static_cast<unsigned>(block.blocks_across());
  const unsigned index = blockIdx.x % (down * across);
  const std::int64_t top = block.rows.begin + std::int64_t{is_k_major ? index / across : index % down} * Chunk::rows;
  const std::int64_t left =
      block.k_range.begin + std::int64_t{is_k_major ? index % across : index / down} * Chunk::length;
  const std::int64_t row = top + thread_id() / Chunk::lanes;
  Chunk chunk{block.batch.begin + blockIdx.x / (down * across),
              min(row, block.rows.end - 1),
              left + Chunk::lane() * Chunk::per_lane,
              row < block.rows.end,
              {}};
  pdl_launch_dependents();
  pdl_wait();
  if (!predicate.holds()) return;

  const matrix_ref<const T> matrix = block.operand.at_batch(chunk.batch_index);
  const int first_row = is_k_major ? thread_id() / Chunk::length : thread_id() % Chunk::rows;
  const int first_k = is_k_major ? thread_id() % Chunk::length : thread_id() / Chunk::rows;
  const int row_step = is_k_major ? Chunk::threads / Chunk::length : 0;
  const int k_step = is_k_major ? 0 : Chunk::threads / Chunk::rows;
  const auto rows_left = static_cast<int>(min<std::int64_t>(block.rows.end - top, Chunk::rows)) - first_row;
  const auto k_left = static_cast<int>(min<std::int64_t>(block.k_range.end - left, Chunk::length)) - first_k;
  const T* next = &matrix(top + first_row, left + first_k);
  T loaded[Chunk::per_lane];
#pragma unroll
  for (int i = 0; i < Chunk::per_lane; ++i, next += row_step * matrix.row_stride + k_step * matrix.col_stride)
    loaded[i] = i * row_step < rows_left && i * k_step < k_left ? device::load_element(next) : T(0);
#pragma unroll
  for (int i = 0; i < Chunk::per_lane; ++i) {
    const int k = first_k + i * k_step;
    staged[first_row + i * row_step].set(k + k / Chunk::per_lane, loaded[i]);
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < Chunk::per_lane; ++i) {
    const T value = detail::conjugate(staged[thread_id() / Chunk::lanes][Chunk::lane() * (Chunk::per_lane + 1) + i],
                                      block.operand.conjugated);
    chunk.values[0][i] = detail::real_part(value);
    if constexpr (complex<T>) chunk.values[1][i] = value.im;
  }
  sink(chunk);
}

// Calls `sink(chunk)` in every thread.
template <cuda_policy Policy, class T, class Sink>
void for_each_row_chunk(const Policy& policy, const operand_block<T>& block, launch_predicate predicate,
                        const Sink& sink) {
  device::launch(policy, visit_row_chunks<Policy, T, Sink>,
                 {.blocks = block.batch.size() * block.blocks_down() * block.blocks_across(),
                  .threads = row_chunk<T>::threads,
                  .dependent_launch = true},
                 block, predicate, sink);
}

}  // namespace weft::detail::device
