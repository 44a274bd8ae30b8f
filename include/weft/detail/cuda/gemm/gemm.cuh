// Chooses the GPU's kernels for the product of two matrices.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/gemm/split.cuh>
#include <weft/detail/cuda/gemm/tiny.cuh>
#include <weft/detail/memory/scratch_first.hpp>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3. A thread's steps follow each other, so a long sum needs many members beside it.
template <class T, class Output>
bool is_tiny(const product_job<T, Output>& job) {
  constexpr std::int64_t longest_side = short_float<T> ? 32 : 16;
  constexpr std::int64_t short_depth = 8;
  constexpr std::int64_t members_per_processor = 16;
  return job.depth() == 0 || (max(job.rows(), job.cols()) <= longest_side &&
                              (job.depth() <= short_depth || job.members >= members_per_processor * sm_count()));
}

// Kernels may need a packed copy of each member's operands. Where members can share memory, those copies could be far
// larger than the input, so only this many members run at once.
template <class T, class Output>
std::int64_t members_at_once(const product_job<T, Output>& job) {
  constexpr std::int64_t most_packed_bytes = std::int64_t{1} << 29;
  const auto bytes_of = [](const factor<T>& operand) -> std::int64_t {
    const std::int64_t size = operand.matrix.size();
    const bool may_share = !operand.is_shared() && max(operand.others.stride, -operand.others.stride) < size;
    return may_share ? size * sizeof(T) : 0;
  };
  const std::int64_t bytes = bytes_of(job.a) + bytes_of(job.b);
  return bytes == 0 ? job.members : max<std::int64_t>(most_packed_bytes / bytes, 1);
}

template <cuda_policy Policy, class T, class Output, class Precision>
void multiply_tiled(const Policy& policy, const product_job<T, Output>& job, Precision wanted) {
  constexpr bool is_ordinary = product_job<T, Output>::is_ordinary;
  if constexpr (std::same_as<Precision, precision>) {
    if (wanted == precision::split && device::splitting_pays(job)) {
      return detail::with_scratch_first(policy, !job.output.finish.addend.is_zero(),
                                        [&](const Policy& supplied) { device::multiply_split(supplied, job); });
    }
    if (wanted == precision::tf32) {
      if (!device::try_groups(policy, job))
        device::run_best_ring(device::tiles_in<device::ring_tile, device::tf32_ring_table>{}, policy, job);
      return;
    }
  }
  if constexpr (is_ordinary && short_float<T>) {
    if (!device::try_groups(policy, job))
      device::multiply_in_pairs(device::ring_tiles<device::half_pair<T>>{}, policy, job);
  } else if constexpr (is_ordinary && (ieee_real<T> || complex<T>)) {
    device::run_best_ring(device::ring_tiles<T>{}, policy, job);
  } else if constexpr (alignof(T) >= 4 && sizeof(T) <= 8) {
    device::run_best_ring(device::tiles_in<device::ring_tile, device::generic_ring_table<T>>{}, policy, job);
  } else {
    device::run_tiny(policy, job);
  }
}

}  // namespace device

// The output is not empty, and runs along its rows if it can. `Precision` is `none` if the caller gave none.
template <cuda_policy Policy, class T, class Output, class Precision>
void gemm(const Policy& policy, const product_job<T, Output>& job, Precision wanted) {
  if (device::is_tiny(job)) return device::run_tiny(policy, job);
  const std::int64_t step = device::members_at_once(job);
  detail::with_scratch_first(policy, step < job.members, [&](const Policy& supplied) {
    for (std::int64_t first = 0; first < job.members; first += step)
      device::multiply_tiled(supplied, job.some_members(first, min(step, job.members - first)), wanted);
  });
}

// Four waves of blocks, whose accumulators fill half of an SM's registers.
template <cuda_policy Policy>
std::int64_t max_gemm_workspace(const Policy& /*policy*/) {
  return device::sm_count() * std::int64_t{512 << 10};
}

}  // namespace weft::detail
