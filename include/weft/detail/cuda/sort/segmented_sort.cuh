// The segmented sorts on the GPU. For numbers, a segment's length decides where it enters the radix sort: a long one is
// partitioned, a medium one is a leaf, and a short one is sorted by a subwarp.
#pragma once

#include <cstdint>
#include <optional>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/merge/merge_sort.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/sort/radix_sort.cuh>
#include <weft/detail/cuda/sort/short_segments.cuh>

namespace weft::detail {
namespace device {

inline constexpr int leaf_sizes = 5;

// Where the segments go, by their length.
template <class Items>
struct segment_lists {
  sort_state<Items> state;
  std::int64_t max_long_segments;
  leaf_list by_size[leaf_sizes];
  unsigned* any_short;

  // Empties the lists, so that the later kernels write nothing.
  __device__ void clear() const {
    *state.levels = {};
    *any_short = 0;
    for (const leaf_list& list : by_size) *list.count = 0;
  }

  // Only overlapping segments can overfill a list, and those are rejected.
  __device__ void add(item_range range) const {
#pragma unroll
    for (const leaf_list& list : by_size) {
      if (range.count() > list.capacity) continue;
      const unsigned slot = ::atomicAdd(list.count, 1U);
      if (slot < list.max_leaves) list.leaves[slot] = item_span(range.begin, range.count());
      return;
    }
    const unsigned slot = ::atomicAdd(&state.levels->segments, 1U);
    const unsigned first_job =
        ::atomicAdd(&state.levels->partition_jobs, state.tiles_of(task::partition, range.begin, range.count()));
    if (slot < max_long_segments) state.enter(slot, range.begin, range.count(), first_job);
  }
};

// Checks each segment, and lists it by its length. A lone block also zeroes the `counters` first, and clears the lists
// after a bad offset, which otherwise take a kernel each.
template <cuda_policy Policy, class Items, class Segments>
__global__ void __launch_bounds__(tuning_for<Policy>::list_segments::threads)
    list_segments(const __grid_constant__ segment_lists<Items> lists, Segments segments, uint4* counters,
                  int counter_words) {
  constexpr int threads = tuning_for<Policy>::list_segments::threads;
  constexpr int per_thread = tuning_for<Policy>::list_segments::segments_per_thread;
  pdl_wait();
  pdl_launch_dependents();
  const auto index = [](int k) { return (block_id() * per_thread + k) * threads + thread_id(); };
  item_range ranges[per_thread];
#pragma unroll
  for (int k = 0; k < per_thread; ++k) ranges[k] = segments[min(index(k), segments.size() - 1)];
  if (gridDim.x == 1) {
    for (int i = thread_id(); i < counter_words; i += threads) counters[i] = {};
    __syncthreads();
  }
  bool sees_short = false;
#pragma unroll
  for (int k = 0; k < per_thread; ++k) {
    if (index(k) >= segments.size() || !segments.check(index(k), ranges[k])) continue;
    if (ranges[k].count() <= max_short_segment<tuning_for<Policy>>) {
      sees_short |= ranges[k].count() > 1;
    } else {
      lists.add(ranges[k]);
    }
  }
  if (block_any(sees_short) && thread_id() == 0) *lists.any_short = 1;
  if (gridDim.x == 1 && thread_id() == 0 && segments.is_rejected()) lists.clear();
}

template <class Items, class Segments>
struct clear_if_rejected {
  segment_lists<Items> lists;
  Segments segments;

  __device__ void operator()(std::int64_t /*only*/) const {
    if (segments.is_rejected()) lists.clear();
  }
};

template <cuda_policy Policy, class Items, class Offsets>
class segmented_radix_plan {
  using List = typename tuning_for<Policy>::list_segments;
  using Segments = segment_list<Offsets>;

 public:
  segmented_radix_plan(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                       std::int64_t segments)
      : policy_(policy),
        call_(call),
        n_(n),
        offsets_(offsets),
        segments_(segments),
        workspace_(policy, items, n.bound, false, {}) {
    const std::int64_t longest = detail::max_segment_length(offsets, n);
    is_one_kernel_ =
        longest <= max_short_segment<tuning_for<Policy>> && detail::are_known_valid(call, offsets, segments, n);
    if (!is_one_kernel_ && rank_sort_plan<Policy, Items>::suits_segments(n.bound, segments, evenly_spaced<Offsets>)) {
      ranks_.emplace(policy, items, n, segments);
      return;
    }
    constexpr int most = max_leaf_threads<Items>;
    const int threads[leaf_sizes] = {List::tiny_leaf_threads, List::small_leaf_threads, List::medium_leaf_threads,
                                     most / 2, most};
    int smaller = max_short_segment<tuning_for<Policy>>;
    // The sizes' kernels run one after another, so leaves too few to fill the GPU go to only one or two.
    const std::int64_t leaves_per_sm = ceil_div(std::min(segments, n.bound / smaller), sm_count());
    const int sizes_apart = leaves_per_sm <= List::max_leaves_per_sm_of_one_size    ? leaf_sizes
                            : leaves_per_sm <= List::max_leaves_per_sm_of_two_sizes ? 3
                                                                                    : 1;
    for (int size = 0; size < leaf_sizes && smaller < longest; ++size) {
      const int capacity = device::leaf_capacity<Items>(threads[size]);
      if (capacity <= smaller || (capacity < longest && (leaf_sizes - 1 - size) % sizes_apart != 0)) continue;
      if (!evenly_spaced<Offsets> || longest <= capacity)
        lists_.by_size[size] =
            leaf_list{.capacity = capacity, .max_leaves = std::min(segments, n.bound / (smaller + 1))};
      smaller = capacity;
    }
    has_long_ = longest > smaller;
  }

  void lay_out(scratch_layout& layout) {
    if (ranks_) return ranks_->lay_out(layout);
    rejected_ = layout.take<std::uint64_t>(1);
    lists_.any_short = layout.take<unsigned>(1);
    for (leaf_list& list : lists_.by_size) list.count = layout.take<unsigned>(1);
    workspace_.lay_out(layout);
    for (leaf_list& list : lists_.by_size) list.leaves = layout.take<item_span>(list.max_leaves);
    lists_.state = workspace_.state();
    lists_.max_long_segments = workspace_.max_segments();
  }

  void run() const {
    if (ranks_) return ranks_->run(call_, offsets_, segments_);
    if (is_one_kernel_) return launch_short(Segments(policy_, call_, offsets_, segments_, n_, nullptr), nullptr);
    const Items& items = lists_.state.items;
    const bool may_be_short =
        !evenly_spaced<Offsets> || detail::max_segment_length(offsets_, n_) <= max_short_segment<tuning_for<Policy>>;
    const Segments segments(policy_, call_, offsets_, segments_, n_, rejected_);
    auto* const counters = reinterpret_cast<uint4*>(rejected_);
    const std::int64_t counter_words =
        reinterpret_cast<uint4*>(lists_.state.levels + lists_.state.max_levels) - counters;
    const std::int64_t blocks = ceil_div(segments_, List::threads * List::segments_per_thread);
    if (blocks > 1) detail::map(policy_, repeat_view<uint4>{}, counters, {counter_words});
    // A user's iterator may read offsets with __ldg, which ptxas can move above the wait for the previous kernel.
    // Programmatic dependent launch is therefore only for offsets that weft reads itself.
    constexpr bool dependent_launch = std::is_pointer_v<Offsets> || evenly_spaced<Offsets>;
    device::launch(policy_, list_segments<Policy, Items, Segments>, {blocks, List::threads, 0, dependent_launch},
                   lists_, segments, counters, static_cast<int>(counter_words));
    if (blocks > 1) detail::for_each_index(policy_, {1}, clear_if_rejected<Items, Segments>{lists_, segments});
    if (may_be_short) launch_short(segments, lists_.any_short);
    if (has_long_) workspace_.run();
    for (const leaf_list& list : lists_.by_size) device::launch_leaves(policy_, items, list);
  }

 private:
  void launch_short(const Segments& segments, const unsigned* any_short) const {
    const subwarp_grid grid = device::subwarp_grid_for<tuning_for<Policy>>(n_.bound, segments_);
    device::launch(policy_, sort_short_segments<Policy, Items, Segments>,
                   {.blocks = grid.blocks, .threads = grid.threads, .dependent_launch = true}, lists_.state.items,
                   segments, grid.segments_per_warp, any_short);
  }

  Policy policy_;
  const char* call_;
  length n_;
  Offsets offsets_;
  std::int64_t segments_;
  sort_workspace<Policy, Items> workspace_;
  segment_lists<Items> lists_{};
  std::optional<rank_sort_plan<Policy, Items>> ranks_;
  bool is_one_kernel_ = false;  // of subwarps
  bool has_long_ = false;
  std::uint64_t* rejected_ = nullptr;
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
