// Sizes the tiles, leaves and scratch of one radix sort, and launches its partition and its block-level sorts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/runtime/scratch_layout.cuh>
#include <weft/detail/cuda/sort/partition_segments.cuh>

namespace weft::detail::device {

// The sizes of leaf that a sort uses. Small neighbouring buckets are joined to fill leaves of size `joined`.
struct leaf_choice {
  leaf_size smallest;
  leaf_size joined;
  leaf_size largest;
};

template <cuda_policy Policy, class Items, int Ways = radix>
class sort_workspace {
  using Tuning = typename Items::tuning::radix_partition;

 public:
  using job_type = partition_job<Items, Ways, Ways == radix ? shared_budget<Policy> : wide_shared_bytes>;

  // `items` has no spare buffer yet. The caller will list up to `given_leaves` leaves besides those that the partition
  // makes.
  sort_workspace(const Policy& policy, const Items& items, std::int64_t n, leaf_choice sizes, std::int64_t given_leaves,
                 wanted_positions wanted)
      : policy_(policy), n_(n), blocks_(sm_count()) {
    job_.items = items;
    job_.wanted = wanted;
    choose_tiles();
    choose_leaves(sizes, given_leaves);
    if constexpr (!Items::stable) choose_narrow_limits();

    // Plans for every segment that could exist at once would take much memory. A segment that finds no free plan waits
    // for a later pass.
    job_.max_plans =
        static_cast<int>(std::min(job_.queue_capacity, job_.queue_capacity / segments_per_plan + Tuning::min_plans));
  }

  void lay_out(scratch_layout& layout) {
    const std::int64_t tiles = n_ / job_.tile + job_.max_plans + 1;
    const std::int64_t chunks = n_ / job_.tile / job_.tiles_per_chunk + job_.max_plans;
    const std::int64_t before = layout.bytes();
    job_.first_segments = layout.take<unsigned>(1);
    for (leaf_list& list : job_.leaves.by_size) list.count = layout.take<unsigned>(1);
    job_.passes = layout.take<pass_state>(max_passes);
    job_.look_back_status = layout.take<std::uint64_t>(chunks * Ways);
    zeroed_bytes_ = layout.bytes() - before;
    job_.queue = layout.take<segment<typename Items::ordered_bits>>(job_.queue_capacity);
    job_.plans = layout.take<segment_plan<typename Items::ordered_bits, Ways>>(job_.max_plans);
    job_.chunk_jobs = layout.take<chunk_job>(chunks);
    job_.tile_jobs = layout.take<tile_job>(tiles);
    job_.tile_counts = layout.take<unsigned>(tiles * Ways);
    for (leaf_list& list : job_.leaves.by_size) list.leaves = layout.take<item_span>(list.max_leaves);
    job_.items.keys.spare = layout.take<typename Items::key>(n_);
    job_.items.values.spare = layout.take<typename Items::value>(Items::has_values ? n_ : 0);
  }

  [[nodiscard]] const job_type& job() const { return job_; }

  // The words at the front of the scratch, which must be zeroed before any segment is queued or any leaf is listed.
  [[nodiscard]] uint4* words_to_zero() const { return reinterpret_cast<uint4*>(job_.first_segments); }
  [[nodiscard]] std::int64_t count_to_zero() const { return zeroed_bytes_ / static_cast<std::int64_t>(sizeof(uint4)); }

  void partition_and_sort_leaves() const {
    if (n_ > job_.leaf_capacity) {
      device::launch(policy_, partition_segments<Policy, job_type>,
                     {std::min(blocks_, ceil_div(n_, job_.tile) + 1), partition_threads,
                      device::partition_shared_bytes(job_), true},
                     job_);
    }
    for (const leaf_list& list : job_.leaves.by_size) device::launch_leaves(policy_, job_.items, list);
  }

 private:
  static constexpr unsigned segments_per_plan = Tuning::segments_per_plan;

  // The linear classifier resolves at least one byte of the keys in each pass, and the segments at one depth are
  // disjoint.
  static constexpr std::int64_t max_depth = Tuning::max_sampled_depth + sizeof(typename Items::key);
  static constexpr std::int64_t max_passes = max_depth * (segments_per_plan + 1);

  // Each block gets one tile if a single wave holds the input. Otherwise each gets several, to balance the load.
  void choose_tiles() {
    const auto room = std::min<std::size_t>(Tuning::max_tile_bytes, shared_limit() - job_type::table_bytes);
    const std::int64_t largest = std::min<std::int64_t>(room / job_type::item_bytes, job_type::max_tile_items) /
                                 job_type::batch * job_type::batch;
    const bool one_wave = n_ <= largest * blocks_;
    const std::int64_t per_tile = ceil_div(n_, one_wave ? blocks_ : blocks_ * Tuning::tiles_per_block);
    job_.tile = static_cast<int>(std::min(round_up(per_tile, job_type::batch), largest));
    job_.max_tile = job_type::time_sliced || n_ > blocks_ * job_type::batch ? static_cast<int>(largest) : job_.tile;
    job_.tiles_per_chunk =
        static_cast<int>(clamp<std::int64_t>(n_ / (job_.tile * blocks_), 1, Tuning::max_tiles_per_chunk));
    job_.max_peers = static_cast<int>(one_wave ? blocks_ : blocks_ * Tuning::peer_tiles_percent / 100);
  }

  void choose_leaves(leaf_choice sizes, std::int64_t given_leaves) {
    using Sort = typename Items::tuning::radix_sort;
    job_.leaf_capacity = device::leaf_capacity<Items>(sizes.largest);
    job_.queue_capacity = static_cast<unsigned>(n_ / job_.leaf_capacity + 1);
    job_.joined_size = sizes.joined;
    job_.leaf_target =
        static_cast<int>(clamp<std::int64_t>(Sort::joined_leaf_percent * n_ / (100 * blocks_),
                                             Sort::min_joined_leaf_keys, device::leaf_capacity<Items>(sizes.joined)));

    // Two neighbouring joined leaves together exceed the target, unless a long bucket or a segment's end lies between
    // them. That bounds their number.
    const std::int64_t joined_leaves = 3 * (n_ / job_.leaf_target + 1) + 2 * max_depth * job_.queue_capacity;
    int smaller = 0;
    for (int size = sizes.smallest; size <= sizes.largest && smaller < std::min<std::int64_t>(n_, job_.leaf_capacity);
         ++size) {
      leaf_list& list = job_.leaves.by_size[size];
      list.capacity = device::leaf_capacity<Items>(size);
      list.max_leaves = std::min(n_ / (smaller + 1), given_leaves + n_ / job_.leaf_target) +
                        (size == sizes.joined ? joined_leaves : 0);
      smaller = list.capacity;
      job_.max_leaf_size = size;
    }
  }

  void choose_narrow_limits() {
    constexpr std::int64_t max_keys = 1 << 30;
    constexpr std::size_t group_bytes = narrow_shared::per_group * sizeof(narrow_shared::counter);
    job_.max_narrow_keys =
        static_cast<int>(min(n_ / blocks_ * Items::tuning::block_counting_sort::max_segment_percent / 100, max_keys));
    if (job_.max_narrow_keys <= job_.leaf_capacity) return;
    const auto groups = min<std::uint64_t>((shared_limit() - bytes_before_counters<job_type>) / group_bytes,
                                           job_.items.order.mask / narrow_shared::per_group + 1);
    job_.narrow_counters = min(static_cast<int>(groups), narrow_shared::max_groups) * narrow_shared::per_group;
  }

  Policy policy_;
  std::int64_t n_;
  std::int64_t blocks_;
  job_type job_{};
  std::int64_t zeroed_bytes_ = 0;
};

}  // namespace weft::detail::device
