// How a kernel that gives each segment its own threads learns whether the offsets are valid, and how long a segment
// can be. Each block reads them all, or if that is too much work, one block does in an earlier kernel.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>

namespace weft::detail::device {

// One block stores the greatest `longest_in_share`.
template <cuda_policy Policy, class Offsets>
__global__ void __launch_bounds__(tuning_for<Policy>::longest_segment::threads)
    find_longest_segment(segment_list<Offsets> list, std::int64_t* longest) {
  __shared__ std::uint64_t of_warps[warp_size];
  constexpr int threads = tuning_for<Policy>::longest_segment::threads;
  pdl_launch_dependents();
  const std::uint64_t of_warp = device::warp_max(static_cast<std::uint64_t>(list.template longest_in_share<threads>()));
  if (lane_id() == 0) of_warps[warp_id()] = of_warp;
  __syncthreads();
  const std::uint64_t of_all = device::warp_max(of_warps[lane_id() % (threads / warp_size)]);
  if (thread_id() == 0) *longest = static_cast<std::int64_t>(of_all);
}

// The working kernel's parameter. That kernel must call `wait_for_input` before it reads anything, and `wait_for_check`
// before it writes. In between, its loads overlap with the check.
struct longest_segment {
  const std::int64_t* of_all;  // null if each block reads all the offsets

  __device__ void wait_for_input() const {
    if (of_all == nullptr) pdl_wait();
  }
  __device__ void wait_for_check() const {
    if (of_all != nullptr) pdl_wait();
  }

  template <int Threads, class Offsets>
  [[nodiscard]] __device__ std::int64_t in_share(const segment_list<Offsets>& list) const {
    return of_all != nullptr ? *static_cast<const volatile std::int64_t*>(of_all)
                             : list.template longest_in_share<Threads>();
  }
};

// Queues the earlier kernel if it pays. The object owns scratch, so it must live until the working kernel is queued.
class longest_segment_search {
 public:
  // Up to `max_reads_per_sm` segments, counted over all the working blocks, are quicker to read than to launch it.
  template <cuda_policy Policy, class Offsets>
  longest_segment_search(const Policy& policy, const segment_list<Offsets>& list, std::int64_t working_blocks,
                         std::int64_t max_reads_per_sm)
      : result_(detail::scratch<std::int64_t>(
            policy, !evenly_spaced<Offsets> && working_blocks * list.size() > max_reads_per_sm * sm_count() ? 1 : 0)) {
    // This is no dependent launch, so the input is complete by the time that the working kernel starts.
    if constexpr (!evenly_spaced<Offsets>) {
      device::launch(policy, find_longest_segment<Policy, Offsets>,
                     {result_.data() != nullptr ? 1 : 0, tuning_for<Policy>::longest_segment::threads}, list,
                     result_.data());
    }
  }

  [[nodiscard]] longest_segment for_kernel() const { return {result_.data()}; }

 private:
  buffer<std::int64_t, device_memory> result_;
};

}  // namespace weft::detail::device
