// Sizes the tiles, leaves and scratch of one radix sort, and queues its large kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/runtime/scratch_layout.cuh>
#include <weft/detail/cuda/sort/split_segments.cuh>

namespace weft::detail::device {

// The sizes of leaf that a sort uses. Buckets join to fill leaves of size `joined`.
struct leaf_choice {
  leaf_size least;
  leaf_size joined;
  leaf_size greatest;
};

template <cuda_policy Policy, class Items, int Ways = radix>
class sort_workspace {
 public:
  using job_type = split_job<Items, Ways, Ways == radix ? shared_budget<Policy> : split_tuning::wide_shared_bytes>;

  // `items` has no spare copy yet. Up to `given_leaves` will be listed besides those that splitting makes.
  sort_workspace(const Policy& policy, const Items& items, std::int64_t n, leaf_choice sizes, std::int64_t given_leaves,
                 wanted_positions wanted)
      : policy_(policy), n_(n), blocks_(sm_count()) {
    job_.items = items;
    job_.wanted = wanted;
    choose_tiles();
    choose_leaves(sizes, given_leaves);
    if constexpr (!Items::stable) choose_narrow_limits();

    // Plans for every segment that could exist at once would be large. Those that find none wait for a later round.
    job_.most_plans = static_cast<int>(std::min(job_.queue_capacity, job_.queue_capacity / segments_per_plan + 512));
  }

  void lay_out(scratch_layout& layout) {
    const std::int64_t tiles = n_ / job_.tile + job_.most_plans + 1;
    const std::int64_t chunks = n_ / job_.tile / job_.tiles_per_chunk + job_.most_plans;
    const std::int64_t before = layout.bytes();
    job_.first_segments = layout.take<unsigned>(1);
    for (leaf_list& list : job_.leaves.by_size) list.count = layout.take<unsigned>(1);
    job_.rounds = layout.take<round_state>(most_rounds);
    job_.chain_words = layout.take<std::uint64_t>(chunks * Ways);
    zeroed_bytes_ = layout.bytes() - before;
    job_.queue = layout.take<segment<typename Items::ordinal>>(job_.queue_capacity);
    job_.plans = layout.take<segment_plan<typename Items::ordinal, Ways>>(job_.most_plans);
    job_.chunk_jobs = layout.take<chunk_job>(chunks);
    job_.tile_jobs = layout.take<tile_job>(tiles);
    job_.tile_counts = layout.take<unsigned>(tiles * Ways);
    for (leaf_list& list : job_.leaves.by_size) list.leaves = layout.take<piece>(list.most_leaves);
    job_.items.keys.spare = layout.take<typename Items::key>(n_);
    job_.items.values.spare = layout.take<typename Items::value>(Items::has_values ? n_ : 0);
  }

  [[nodiscard]] const job_type& job() const { return job_; }

  // The first words, which must be zeroed before anything is queued or listed.
  [[nodiscard]] uint4* words_to_zero() const { return reinterpret_cast<uint4*>(job_.first_segments); }
  [[nodiscard]] std::int64_t count_to_zero() const { return zeroed_bytes_ / static_cast<std::int64_t>(sizeof(uint4)); }

  void split_and_finish() const {
    if (n_ > job_.leaf_capacity) {
      device::launch(policy_, split_segments<Policy, job_type>,
                     {std::min(blocks_, ceil_div(n_, job_.tile) + 1), split_tuning::threads,
                      device::split_shared_bytes(job_), true},
                     job_);
    }
    for (const leaf_list& list : job_.leaves.by_size) device::launch_leaves(policy_, job_.items, list);
  }

 private:
  static constexpr unsigned segments_per_plan = 16;

  // An even cut settles at least a byte of the keys, and segments at one depth are disjoint.
  static constexpr std::int64_t most_depths = split_tuning::sampled_depth + sizeof(typename Items::key);
  static constexpr std::int64_t most_rounds = most_depths * (segments_per_plan + 1);

  // One tile for each block if that is enough, and otherwise several, to even out their work.
  void choose_tiles() {
    constexpr std::int64_t tiles_per_block = 4;
    const auto room = std::min<std::size_t>(split_tuning::most_tile_bytes, shared_limit() - job_type::table_bytes);
    const std::int64_t largest = std::min<std::int64_t>(room / job_type::item_bytes, job_type::most_tile_items) /
                                 job_type::batch * job_type::batch;
    const bool one_wave = n_ <= largest * blocks_;
    const std::int64_t share = ceil_div(n_, one_wave ? blocks_ : blocks_ * tiles_per_block);
    job_.tile = static_cast<int>(std::min(round_up(share, job_type::batch), largest));
    job_.largest_tile = job_type::takes_turns || n_ > blocks_ * job_type::batch ? static_cast<int>(largest) : job_.tile;
    job_.tiles_per_chunk =
        static_cast<int>(clamp<std::int64_t>(n_ / (job_.tile * blocks_), 1, split_tuning::most_tiles_per_chunk));
    job_.most_siblings = static_cast<int>(one_wave ? blocks_ : blocks_ * split_tuning::sibling_percent / 100);
  }

  void choose_leaves(leaf_choice sizes, std::int64_t given_leaves) {
    constexpr std::int64_t least_target = 512;
    job_.leaf_capacity = device::leaf_capacity<Items>(sizes.greatest);
    job_.queue_capacity = static_cast<unsigned>(n_ / job_.leaf_capacity + 1);
    job_.joined_size = sizes.joined;
    job_.leaf_target = static_cast<int>(
        clamp<std::int64_t>(3 * n_ / (2 * blocks_), least_target, device::leaf_capacity<Items>(sizes.joined)));

    // Two neighbouring joined leaves exceed the target, unless a long bucket or the end of a segment lies between them.
    const std::int64_t joined_leaves = 3 * (n_ / job_.leaf_target + 1) + 2 * most_depths * job_.queue_capacity;
    int smaller = 0;
    for (int size = sizes.least; size <= sizes.greatest && smaller < std::min<std::int64_t>(n_, job_.leaf_capacity);
         ++size) {
      leaf_list& list = job_.leaves.by_size[size];
      list.capacity = device::leaf_capacity<Items>(size);
      list.most_leaves = std::min(n_ / (smaller + 1), given_leaves + n_ / job_.leaf_target) +
                         (size == sizes.joined ? joined_leaves : 0);
      smaller = list.capacity;
      job_.largest_size = size;
    }
  }

  void choose_narrow_limits() {
    constexpr std::int64_t most_keys = 1 << 30;
    constexpr std::size_t group_bytes = narrow_shared::per_group * sizeof(narrow_shared::counter);
    job_.longest_narrow = static_cast<int>(min(n_ / blocks_ * split_tuning::narrow_percent / 100, most_keys));
    if (job_.longest_narrow <= job_.leaf_capacity) return;
    const auto groups = min<std::uint64_t>((shared_limit() - bytes_before_counters<job_type>) / group_bytes,
                                           job_.items.order.kept / narrow_shared::per_group + 1);
    job_.narrow_counters = min(static_cast<int>(groups), narrow_shared::most_groups) * narrow_shared::per_group;
  }

  Policy policy_;
  std::int64_t n_;
  std::int64_t blocks_;
  job_type job_{};
  std::int64_t zeroed_bytes_ = 0;
};

}  // namespace weft::detail::device
