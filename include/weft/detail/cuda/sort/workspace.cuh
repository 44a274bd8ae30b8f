// Sizes the blocks, tiles, shared memory and scratch of one radix sort, and launches its kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/runtime/scratch_layout.cuh>
#include <weft/detail/cuda/sort/sort_kernel.cuh>
#include <weft/detail/cuda/sort/sort_leaves.cuh>

namespace weft::detail::device {

// Lays out the shared memory of a block with this many consumer threads, and returns its size.
template <class Items>
int lay_out_shared(sort_state<Items>& state, int threads) {
  constexpr int word = sizeof(unsigned);
  constexpr int header = sort_shared_bytes<Items>;
  constexpr int per_thread = tile_partitioner<Items>::counters_per_thread;
  state.columns =
      Items::stable ? counters_per_digit(threads / warp_size) : Items::tuning::radix_partition::counters_per_digit;
  state.partition_staging =
      round_up(header + round_up((state.max_ways + 1) * state.columns, per_thread) * word, cache_line_bytes);
  state.partition_table = state.partition_staging + threads * Items::rows * Items::staged_bytes + cache_line_bytes;
  state.job_slots = max<int>(leaf_sorter<Items>::shared_bytes(threads), state.partition_table + max_table_words * word);
  state.job_slot_bytes = job_slot<Items>::bytes_for(threads);
  return max<int>(state.job_slots + 2 * state.job_slot_bytes, header + tile_cutter<Items>::shared_bytes(threads),
                  header + sizeof(sample_shared<typename Items::ordered_bits>));
}

// The most consumer threads that a block can have, if `blocks` share an SM.
template <class Items>
int max_consumer_threads(int blocks, int ways) {
  static_assert(sizeof(block_progress<typename Items::ordered_bits>) + job_queue::shared_bytes <=
                padded_static_shared_bytes);
  const int reserved = current_description().shared_per_sm - shared_limit();  // by the driver, for each block
  const int room =
      min(shared_limit(), current_description().shared_per_sm / blocks - reserved) - padded_static_shared_bytes;
  int threads = (Items::max_threads / blocks / warp_size - 1) * warp_size;
  sort_state<Items> trial{};
  trial.max_ways = ways;
  while (threads > warp_size && device::lay_out_shared(trial, threads) > room) threads -= warp_size;
  return threads;
}

template <cuda_policy Policy, class Items>
class sort_workspace {
  using Tuning = typename Items::tuning::radix_sort;
  using Partition = typename Items::tuning::radix_partition;

 public:
  // `items` has no spare buffer yet.
  sort_workspace(const Policy& policy, const Items& items, std::int64_t n, bool is_one_segment, wanted_positions wanted)
      : policy_(policy), n_(n) {
    state_.items = items;
    state_.is_one_segment = is_one_segment;
    state_.is_long = device::is_long_for_lsd(items, n);
    state_.wanted = wanted;
    choose_blocks();
    choose_tiles();
    blocks_ = std::min(blocks_, 2 * ceil_div(n_ + 1, min(state_.tile, state_.leaf_target)));
    state_.prefetched = min(n, current_description().l2_bytes * Tuning::prefetch_l2_percent / 100 / Items::bytes);
  }

  // The levels' counters come first.
  void lay_out(scratch_layout& layout) {
    const std::int64_t segments = max_segments();
    const std::int64_t full_tiles = n_ / state_.tile + 1;
    const auto buckets =
        clamp<std::int64_t>(max_ways_per_tile * full_tiles, state_.max_ways, state_.max_ways * segments);
    const std::int64_t tiles = full_tiles + 2 * segments;
    // Two neighbouring groups of buckets together exceed the target, which bounds their number. A small level has a
    // smaller target, and then about one group for each block.
    const std::int64_t groups =
        std::max(2 * n_ / state_.leaf_target, max_filled_ways_per_tile * full_tiles) + segments + 4 * blocks_;
    state_.entries_per_level = static_cast<unsigned>((state_.max_ways + 1) * full_tiles + buckets + segments);

    state_.levels = layout.take<level_state>(state_.max_levels);
    for (auto*& list : state_.segments) list = layout.take<segment<typename Items::ordered_bits>>(segments);
    state_.partition_jobs = layout.take<tile_job>(tiles);
    for (tile_job*& list : state_.final_jobs) list = layout.take<tile_job>(groups + tiles);
    state_.run_tables = layout.take<std::uint16_t>(std::int64_t{2} * state_.entries_per_level);
    state_.splitters = layout.take<typename Items::ordered_bits>(buckets);
    state_.totals = layout.take<unsigned long long>(buckets);
    state_.classifier_tables = layout.take<unsigned>(buckets * table_words_per_way);
    state_.items.take_spares(layout, n_);
  }

  [[nodiscard]] const sort_state<Items>& state() const { return state_; }
  [[nodiscard]] std::int64_t max_segments() const { return n_ / state_.leaf_capacity + 1; }

  [[nodiscard]] grid shape() const {
    return {blocks_, threads_ + warp_size, static_cast<std::size_t>(shared_bytes_), true};
  }

  // Zeroes the levels' counters, and enters and plans the whole input, unless it chooses the `fallback`.
  void start(length n, const lsd_state<Items>& fallback) const {
    sort_state<Items> choosing = state_;
    choosing.fallback = fallback.progress;
    launch(1, choosing, {n, true}, {});
  }

  // Needs `start`, or else zeroed counters and the first level's segments.
  void run(const lsd_state<Items>& fallback = {}) const { launch(blocks_, state_, {}, fallback); }

 private:
  void launch(std::int64_t blocks, const sort_state<Items>& state, const sort_start& start,
              const lsd_state<Items>& fallback) const {
    grid resized = shape();
    resized.blocks = blocks;
    device::launch(policy_, msd_radix_sort<Policy, Items>, resized, state, start, fallback);
  }

  // Two blocks on an SM hide each other's barriers and loads. One block has larger leaves, and room for more ways,
  // which are worth having only if they save a pass.
  void choose_blocks() {
    // Beside many small items, only the tables of large tiles with few ways stay under a tenth of the data.
    const bool saves_scratch = Items::bytes < 4 && n_ > (std::int64_t{1} << 25);
    int fewest_passes = std::numeric_limits<int>::max();
    for (const auto& [per_sm, ways] : {std::pair{2, radix}, {1, radix}, {1, most_ways}}) {
      if (saves_scratch && (per_sm > 1 || ways > radix)) continue;
      const int threads = device::max_consumer_threads<Items>(per_sm, ways);
      if (threads <= ways || (per_sm > 1 && threads < Tuning::min_paired_threads)) continue;
      int passes = 0;  // under a linear classifier, which seldom suits reals, plus those under a fitted one
      for (const int percent : {Items::has_reals ? Partition::max_fitted_percent : Partition::max_linear_percent,
                                Partition::max_fitted_percent}) {
        for (std::int64_t left = n_ / 100 * percent; left > threads * Items::rows; left /= ways) ++passes;
      }
      if (passes >= fewest_passes) continue;
      fewest_passes = state_.is_one_segment ? passes : 0;
      threads_ = threads;
      blocks_ = sm_count() * per_sm;
      state_.max_ways = ways;
    }
    if (threads_ == 0)
      detail::raise<std::invalid_argument>(
          {"weft: this GPU's ", shared_limit(), " bytes of shared memory are too few for a sort"});
    shared_bytes_ = device::lay_out_shared(state_, threads_);
    // Every segment must be longer than a leaf, and a segmented sort enters all that `sort_leaves` cannot take.
    state_.leaf_capacity = threads_ * Items::rows;
    if (!state_.is_one_segment) state_.leaf_capacity = min(state_.leaf_capacity, device::leaf_capacity<Items>());
    state_.max_counted =
        static_cast<int>(min<std::int64_t>(n_ / blocks_ * Partition::max_counted_percent / 100, 1 << 30));
  }

  // Tiles and leaves shrink until they fill the last wave of blocks.
  void choose_tiles() {
    const std::int64_t waves = ceil_div(n_, blocks_ * state_.leaf_capacity);
    state_.tile = static_cast<int>(
        clamp<std::int64_t>(round_up(ceil_div(n_, waves * blocks_), warp_striped<Items::rows>::per_warp),
                            Tuning::min_tile_warps * warp_striped<Items::rows>::per_warp, state_.leaf_capacity));
    const std::int64_t joined = n_ * Tuning::joined_leaf_percent / 100 / blocks_ + 1;
    const std::int64_t leaf_waves = ceil_div(joined, state_.leaf_capacity);
    state_.leaf_target =
        static_cast<int>(clamp<std::int64_t>(leaf_waves > Tuning::max_fitted_waves ? joined : joined / leaf_waves,
                                             Tuning::min_joined_leaf_items, state_.leaf_capacity));
  }

  Policy policy_;
  std::int64_t n_;
  sort_state<Items> state_{};
  int threads_ = 0;
  std::int64_t blocks_ = 0;
  std::int64_t shared_bytes_ = 0;
};

}  // namespace weft::detail::device
