// trmm and trsm with a triangle of a few rows. A subwarp has one column of x, with an element in each lane. Rows are
// numbered in the order of substitution.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/matrix/quotient.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

inline constexpr int tiny_triangle_threads = 256;

// Divides by a number that is known before the dividend.
template <class V>
class divisor {
 public:
  __device__ explicit divisor(V value) : value_(value) {
    if constexpr (std::floating_point<real_t<V>>) reciprocal_ = device::quick_reciprocal(value);
  }

  [[nodiscard]] __device__ V quotient_of(V dividend) const {
    if constexpr (std::floating_point<real_t<V>>) {
      if (const V quick = device::quick_quotient(dividend, value_, reciprocal_); detail::is_finite(quick)) return quick;
    }
    return detail::divide(dividend, value_);
  }

 private:
  V value_;
  V reciprocal_{};
};

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(tiny_triangle_threads)
    tiny_trsm_or_trmm(triangular_system<T> system, int lane_bits, bool solves, triangle_batch batching) {
  using V = math_t<T>;
  __shared__ packet<V, warp_size> columns[warp_size];
  pdl_launch_dependents();
  const auto order = static_cast<int>(system.x.rows);
  const int step = thread_id() & ((1 << lane_bits) - 1);
  std::int64_t col = (block_id() * blockDim.x + thread_id()) >> lane_bits;
  const bool is_batch = batching.count > 1;
  if (is_batch) {
    const std::int64_t member = min(col / system.x.cols, batching.count - 1);
    batching.advance(system, member);
    col -= member * system.x.cols;
  }
  T* const element = step < order && col < system.x.cols ? &system.x(system.unknown_at(step), col) : nullptr;
  const bool is_unit = system.has_unit_diagonal();
  pdl_wait();

  V value = element != nullptr ? static_cast<V>(*element) : V();
  // The subwarps of a batch may have different triangles, so they read them from global memory.
  const auto in_memory = [&](int k) { return system.a(system.unknown_at(step), system.unknown_at(k)); };
  const auto in_column = [&](int k) { return is_batch ? in_memory(k) : columns[k][step]; };
  const int stored = step >= order || is_batch ? 0 : is_unit ? step : step + 1;
#pragma unroll 1
  for (int k = thread_id() >> lane_bits; k < stored; k += tiny_triangle_threads >> lane_bits)
    columns[k].set(step, in_memory(k));
  __syncthreads();

  const bool uses_diagonal = element != nullptr && !is_unit;
  const V diagonal = uses_diagonal ? in_column(step) : V(1);
  if (solves) {
    const divisor<V> pivot(diagonal);
#pragma unroll 1
    for (int k = 0; k < order; ++k) {
      if (step == k && uses_diagonal) value = pivot.quotient_of(value);
      const V unknown = device::shuffle(value, lane_id() - step + k);
      if (step > k && step < order) value = detail::multiply_add(static_cast<V>(-in_column(k)), unknown, value);
    }
  } else {
    V sum = uses_diagonal ? detail::times(diagonal, value) : value;
#pragma unroll 1
    for (int k = 0; k < order - 1; ++k) {
      const V factor = device::shuffle(value, lane_id() - step + k);
      if (step > k && step < order) sum = detail::multiply_add(in_column(k), factor, sum);
    }
    value = sum;
  }
  if (element != nullptr) *element = static_cast<T>(value);
}

// Runs the system and returns true, if it will finish sooner this way.
template <cuda_policy Policy, class T>
bool try_tiny_triangle(const Policy& policy, const triangular_system<T>& system, bool solves,
                       const triangle_batch& batching) {
  using Tuning = typename tuning_for<Policy>::small_triangle;
  constexpr int threads = tiny_triangle_threads;
  const matrix_ref<T>& x = system.x;
  const bool is_small = batching.count * x.size() <= Tuning::max_tiny_elements_per_sm * sm_count();
  const bool is_thin_batch = batching.count > 1 && x.cols <= Tuning::max_tiny_batch_cols;
  const int max_small_rows = solves ? Tuning::max_tiny_solved_rows : warp_size;
  if (x.rows > (is_thin_batch ? warp_size : is_small ? max_small_rows : Tuning::max_tiny_rows)) return false;
  const auto lane_bits = static_cast<int>(std::bit_width(static_cast<unsigned>(x.rows - 1)));
  device::launch(
      policy, tiny_trsm_or_trmm<Policy, T>,
      {.blocks = ceil_div(batching.count * x.cols << lane_bits, threads), .threads = threads, .dependent_launch = true},
      system, lane_bits, solves, batching);
  return true;
}

}  // namespace weft::detail::device
