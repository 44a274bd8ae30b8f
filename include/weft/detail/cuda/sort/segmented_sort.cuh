// The segmented sorts on the GPU. For numbers, a segment's length decides where it enters the radix sort: a long one is
// partitioned, a medium one is a leaf, and a short one is sorted by a subwarp.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/merge/merge_sort.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/sort/radix_sort.cuh>
#include <weft/detail/cuda/sort/short_segments.cuh>

namespace weft::detail {
namespace device {

// Checks each segment, and lists it by its length.
template <cuda_policy Policy, class Job, class Segments>
__global__ void __launch_bounds__(tuning_for<Policy>::list_segments::threads)
    list_segments(const __grid_constant__ Job job, Segments segments, unsigned* any_short) {
  constexpr int threads = tuning_for<Policy>::list_segments::threads;
  constexpr int per_thread = tuning_for<Policy>::list_segments::segments_per_thread;
  pdl_wait();
  pdl_launch_dependents();
  const auto index = [](int k) { return (block_id() * per_thread + k) * threads + thread_id(); };
  item_range ranges[per_thread];
#pragma unroll
  for (int k = 0; k < per_thread; ++k) ranges[k] = segments[min(index(k), segments.size() - 1)];
  bool sees_short = false;
#pragma unroll
  for (int k = 0; k < per_thread; ++k) {
    if (index(k) >= segments.size() || !segments.check(index(k), ranges[k])) continue;
    const std::int64_t count = ranges[k].count();
    if (count <= max_short_segment<tuning_for<Policy>>) {
      sees_short |= count > 1;
    } else if (count <= job.leaf_capacity) {
      job.leaves.add(item_span(ranges[k].begin, count, false));
    } else if (const unsigned slot = ::atomicAdd(job.first_segments, 1U); slot < job.queue_capacity) {
      job.queue[slot] = {ranges[k].begin, count, {0, job.items.order.mask}, 0, false};
    }
  }
  if (block_any(sees_short) && thread_id() == 0) *any_short = 1;
}

// Empties the queue and the lists if any offset was bad, so that the later kernels write nothing.
template <class Job, class Segments>
struct clear_if_rejected {
  Job job;
  Segments segments;
  unsigned* any_short;

  __device__ void operator()(std::int64_t /*only*/) const {
    if (!segments.is_rejected()) return;
    *job.first_segments = *any_short = 0;
    for (const leaf_list& list : job.leaves.by_size) *list.count = 0;
  }
};

template <cuda_policy Policy, class Items, class Offsets>
class segmented_radix_plan {
 public:
  segmented_radix_plan(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                       std::int64_t segments)
      : policy_(policy),
        call_(call),
        n_(n),
        offsets_(offsets),
        segments_(segments),
        workspace_(policy, items, n.bound, {tiny_leaf, medium_leaf, huge_leaf},
                   std::min(segments, n.bound / max_short_segment<tuning_for<Policy>>), {}) {}

  void lay_out(scratch_layout& layout) {
    rejected_ = layout.take<std::uint64_t>(1);
    any_short_ = layout.take<unsigned>(1);
    workspace_.lay_out(layout);
  }

  void run() const {
    using Job = typename sort_workspace<Policy, Items>::job_type;
    using Segments = segment_list<Offsets>;
    using List = typename tuning_for<Policy>::list_segments;
    using Short = typename tuning_for<Policy>::sort_short_segments;
    const Job& job = workspace_.job();
    const Segments segments(policy_, call_, offsets_, segments_, n_, rejected_);
    auto* first_word = reinterpret_cast<uint4*>(rejected_);
    detail::map(policy_, repeat_view<uint4>{}, first_word,
                {workspace_.words_to_zero() - first_word + workspace_.count_to_zero()});
    // A user's iterator may read offsets with __ldg, which ptxas can move above the wait for the previous kernel.
    // Programmatic dependent launch is therefore only for offsets that weft reads itself.
    constexpr bool dependent_launch = std::is_pointer_v<Offsets> || evenly_spaced<Offsets>;
    device::launch(policy_, list_segments<Policy, Job, Segments>,
                   {ceil_div(segments_, List::threads * List::segments_per_thread), List::threads, 0, dependent_launch},
                   job, segments, any_short_);
    detail::for_each_index(policy_, {1}, clear_if_rejected<Job, Segments>{job, segments, any_short_});

    const std::int64_t max_blocks = sm_count() * Short::max_blocks_per_sm;
    const auto per_warp = static_cast<int>(clamp<std::int64_t>(segments_ / max_blocks, 1, warp_size));
    device::launch(
        policy_, sort_short_segments<Policy, Items, Segments>,
        {std::min(ceil_div(segments_, per_warp * Short::warps), max_blocks), Short::warps * warp_size, 0, true},
        job.items, segments, per_warp, any_short_);
    workspace_.partition_and_sort_leaves();
  }

 private:
  Policy policy_;
  const char* call_;
  length n_;
  Offsets offsets_;
  std::int64_t segments_;
  sort_workspace<Policy, Items> workspace_;
  std::uint64_t* rejected_ = nullptr;
  unsigned* any_short_ = nullptr;
};

template <class Segments>
struct segment_start {
  Segments segments;
  __device__ std::int64_t operator()(std::int64_t position) const {
    return segments.is_rejected() ? position : segments.start_of_segment_at(position);
  }
};

// Orders positions by segment, and then by key.
template <class Keys, class Compare>
struct within_segments {
  const std::int64_t* starts;
  by_key_at<Keys, Compare> by_key;
  __device__ bool operator()(std::int64_t a, std::int64_t b) const {
    return starts[a] == starts[b] ? by_key(a, b) : a < b;
  }
};

}  // namespace device

template <cuda_policy Policy, class Items, class Offsets, class Order>
void segmented_radix_sort(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                          std::int64_t segments, Order order) {
  if (n.bound == 0 || segments == 0) return device::only_check(policy, call, offsets, segments, n);
  device::with_key_patterns<Order>(policy, items.keys, n, [&](typename Order::pattern* keys) {
    device::sort_with_values(policy, items.values, n, [&](auto values) {
      return device::segmented_radix_plan(policy, call, device::items_of<Policy>(order, keys, values), n, offsets,
                                          segments);
    });
  });
}

template <cuda_policy Policy, class Items, class Offsets, class Compare>
void segmented_merge_sort(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                          std::int64_t segments, const Compare& compare) {
  using Segments = device::segment_list<Offsets>;
  if (n.bound == 0 || segments == 0) return device::only_check(policy, call, offsets, segments, n);
  const auto starts = detail::scratch<std::int64_t>(policy, n.bound);
  const device::checked_segments checked(policy, call, offsets, segments, n);
  detail::map(policy, transform_view<device::segment_start<Segments>, iota_view<std::int64_t>>{{checked.list}, {0}},
              starts.data(), n);
  const device::within_segments<decltype(items.keys), Compare> order{starts.data(), {items.keys, compare}};
  const auto plan_for = [&](auto* positions) { return device::merge_plan(policy, columns{positions}, n, order); };
  device::sort_positions(policy, n, plan_for, items.keys, items.values);
}

}  // namespace weft::detail
