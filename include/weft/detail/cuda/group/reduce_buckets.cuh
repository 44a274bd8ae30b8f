// The fifth kernel of a grouping. A block reduces a whole bucket, a leaf at a time in the order of the keys, and writes
// the groups over rows that it has read.
#pragma once

#include <cstdint>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/group/divide_leaf.cuh>
#include <weft/detail/cuda/group/group_totals.cuh>
#include <weft/detail/cuda/group/sorted_leaf.cuh>

namespace weft::detail::device {

struct digit_range {
  int next;
  int end;
};

// How far a block is with its bucket. This lives in shared memory, and thread 0 changes it between barriers.
struct bucket_progress {
  int index;
  int level;
  digit_range digits;        // of that level, which are still to be reduced
  digit_range outer_digits;  // of level 1, during level 2
  int leaf_end;              // the current leaf has the digits up to this
  unsigned listed_pages;
  int sorted_rows;  // the most that a leaf is given to be sorted, or 0 if leaves are hashed
  std::int64_t leaf_rows;
  std::int64_t expected_groups;  // of the current leaf
  std::int64_t groups;
  std::uint64_t divisions;
  std::int64_t rows_before[group_digits];  // each digit

  // The next leaf is one digit, or as many as have no more than `rows`.
  __device__ void choose_leaf(std::int64_t rows) {
    if (digits.next == digits.end) return;
    leaf_end = static_cast<int>(detail::bisect(digits.next + 1, digits.end, [&](std::int64_t digit) {
      return rows_before[digit + 1] - rows_before[digits.next] <= rows;
    }));
    expected_groups = leaf_rows = rows_before[leaf_end] - rows_before[digits.next];
  }
};

template <class Config, bool IsOrdered, class Op>
class bucket_reducer {
  using Tuning = typename Config::tuning;
  using table_type = key_table<typename Config::key>;
  static constexpr int page_rows = Config::page_rows;

 public:
  __device__ bucket_reducer(const group_state<Config>& state, const Op& op) : state_(state), op_(op) {}

  // Returns false if no bucket is left.
  [[nodiscard]] __device__ bool take_bucket() const {
    group_plan<Config>& plan = *state_.plan;
    bool has_bucket = false;
    __syncthreads();
    if (volatile_thread_id() == 0) {
      const unsigned ticket = ::atomicAdd(&plan.next_bucket, 1U);
      has_bucket = ticket < static_cast<unsigned>(plan.ways);
      if (has_bucket) enter(plan.largest_first[ticket]);
    }
    return device::block_any(has_bucket);
  }

  __device__ void reduce_bucket() const {
    bucket_progress& now = progress();
    for (unsigned i = volatile_thread_id(); i < now.listed_pages; i += Config::threads)
      pages()[i] = static_cast<std::uint32_t>(leaf().bucket().first_page + i);
#pragma unroll 1
    while (now.digits.next < now.digits.end) {
      leaf().select(now.level, now.digits.next, now.leaf_end);
      if (now.sorted_rows > 0 && leaf().slices() * warp_size <= static_cast<unsigned>(state_.sizes.sorted_rows)) {
        sort_leaf();
      } else if (try_to_hash()) {
        advance([&] { finish_leaf(table_type::size()); });
      } else if (now.expected_groups < max_keys()) {
        advance([&] { now.expected_groups = max_keys(); });
      } else if (now.leaf_end - now.digits.next > 1) {
        advance([&] { now.choose_leaf(now.leaf_rows / 2); });
      } else {
        divide_leaf();
      }
      if (now.digits.next == now.digits.end && now.level == max_group_level)
        enter_level(now.level - 1, now.outer_digits);
    }
    if (volatile_thread_id() == 0) state_.plan->groups[now.index] = now.groups;
  }

 private:
  __device__ static leaf_runs<Config>& leaf() { return device::current_leaf<Config>(); }

  __device__ static bucket_progress& progress() {
    __shared__ bucket_progress shared;
    return shared;
  }

  template <std::invocable Change>
  __device__ static void advance(Change change) {
    __syncthreads();
    if (volatile_thread_id() == 0) change();
    __syncthreads();
  }

  [[nodiscard]] __device__ int max_keys() const { return state_.sizes.table_keys; }
  [[nodiscard]] __device__ std::uint32_t* pages() const { return state_.pages + leaf().bucket().first_page; }

  __device__ void enter(int index) const {
    leaf().enter(state_, index);
    const bucket_region& bucket = leaf().bucket();
    bucket_progress& now = progress();
    now.index = index;
    now.level = 0;
    now.digits = {0, bucket.rows > 0 ? 1 : 0};
    now.leaf_end = 1;
    now.listed_pages = static_cast<unsigned>(bucket.first_row / page_rows - bucket.first_page);
    now.leaf_rows = bucket.rows;
    now.expected_groups = min(state_.plan->groups_per_bucket, bucket.rows);
    now.groups = 0;
    now.divisions = 0;
    // On average, the last slice of each run is half empty.
    const int sortable = state_.sizes.sorted_rows - min(leaf().tiles(), max_keys()) * (warp_size * 3 / 4);
    now.sorted_rows = state_.plan->has_small_groups && 2 * sortable > state_.sizes.sorted_rows ? sortable : 0;
  }

  // One thread calls this. The next rows are likely to have as many distinct keys.
  __device__ void finish_leaf(int groups) const {
    bucket_progress& now = progress();
    now.groups += groups;
    now.digits.next = now.leaf_end;
    if (now.leaf_rows > std::int64_t{Tuning::max_sorted_group_rows} * groups) now.sorted_rows = 0;
    const std::int64_t hashed_rows = now.leaf_rows * (max_keys() * Tuning::table_fill_percent / 100) / max(groups, 1);
    now.choose_leaf(now.sorted_rows > 0 ? now.sorted_rows : max<std::int64_t>(hashed_rows, max_keys()));
  }

  __device__ void enter_level(int level, digit_range digits) const {
    bucket_progress& now = progress();
    __syncthreads();
    for (int digit = volatile_thread_id(); digit <= digits.end; digit += Config::threads) {
      std::int64_t rows = 0;
#pragma unroll 8
      for (int tile = 0; tile < leaf().tiles(); ++tile) rows += leaf().digit_starts(level, tile)[digit];
      now.rows_before[digit] = rows;
    }
    advance([&] {
      now.level = level;
      now.digits = digits;
      now.choose_leaf(now.sorted_rows > 0 ? now.sorted_rows : max_keys());
    });
  }

  // Returns false if the leaf has more distinct keys than expected, or than fit.
  [[nodiscard]] __device__ bool try_to_hash() const {
    constexpr int rows = Config::batch_rows;
    const table_type table(progress().expected_groups, max_keys(), state_.hash);
    const group_totals<Config, Op> totals(table, table.capacity(), state_.sizes.table_bytes, progress().leaf_rows, op_);
    table.clear();
    totals.clear();
    __syncthreads();
    // The warps cannot agree to stop while they take turns, so they check after ever longer parts.
    const unsigned batches = (leaf().slices() + rows - 1) / rows;
#pragma unroll 1
    for (unsigned begin = 0, end = 0; begin < batches; begin = end) {
      end = min(batches, max<unsigned>(Tuning::check_growth * begin, Tuning::unchecked_rounds * Config::warps));
      totals.add_batches(begin, end, [&](unsigned index, auto& batch, auto& groups) {
        const slice_batch<Config, rows> slices(index * rows, min((index + 1) * rows, leaf().slices()));
        slices.read(state_.rows.keys, [&](int k, const auto& key) { batch.keys[k] = key; });
        if constexpr (Config::has_values)
          slices.read(state_.rows.values, [&](int k, const auto& value) { batch.values.set(k, value); });
        table.template look_up<true>(batch.keys, table.has_overflowed() ? 0 : slices.exist(), groups);
      });
      if (device::block_any(table.has_overflowed())) return false;
    }
    totals.join_lane_copies();
    write_groups(table, totals);
    return true;
  }

  // Lists the pages that end in the leaf's runs.
  __device__ void list_free_pages() const {
#pragma unroll 1
    for (int tile = volatile_warp_id(); tile < leaf().tiles(); tile += Config::warps) {
      const row_slice run = leaf().run(tile);
      const unsigned end = run.start() + run.count();
      const std::int64_t first_row = leaf().first_row_of(tile);
      const auto first = static_cast<std::uint32_t>(first_row / page_rows + run.start() / page_rows);
      const unsigned count = end / page_rows - run.start() / page_rows;
      const unsigned slot = device::warp_fetch_add(&progress().listed_pages, count);
      for (unsigned i = volatile_lane_id(); i < count; i += warp_size) pages()[slot + i] = first + i;
    }
  }

  // A barrier must come before the writer's first use.
  [[nodiscard]] __device__ group_writer<Config> claim_pages() const {
    list_free_pages();
    return {state_, pages(), progress().groups};
  }

  // If the keys are not spread evenly enough, this leaf and the bucket's others are hashed.
  __device__ void sort_leaf() const {
    if constexpr (words_in<typename Config::key> == 1) {
      sorted_leaf<Config> sorted(state_);
      if (sorted.try_to_bin()) {
        const unsigned groups = sorted.reduce(op_, claim_pages());
        advance([&] { finish_leaf(static_cast<int>(groups)); });
      } else {
        advance([&] { progress().sorted_rows = 0; });
      }
    }
  }

  __device__ void write_groups(const table_type& table, [[maybe_unused]] const group_totals<Config, Op>& totals) const {
    const auto write = [&, out = claim_pages()](unsigned rank, unsigned group) {
      const std::uint32_t page = out.page_of(rank);
      auto total = zero_bytes<typename Config::value>();
      if constexpr (Config::has_values) total = totals.total_of(group).value;
      out.write(page, rank, table[group], total);
    };
    if constexpr (IsOrdered) {
      device::for_each_key_by_rank<Tuning::max_bin_keys>(table, write);
    } else {
      __syncthreads();
      for (int i = volatile_thread_id(); i < table.size(); i += Config::threads) write(i, i);
    }
  }

  // On the last level, the new digits replace all that are left, and the last of them takes the later rows.
  __device__ void divide_leaf() const {
    bucket_progress& now = progress();
    advance([&] {
      ++now.divisions;
      if (now.level < max_group_level) now.outer_digits = {now.leaf_end, now.digits.end};
    });
    const int ways = device::choose_splitters(state_, now.divisions);
    if (now.level == max_group_level) leaf().select(now.level, now.digits.next, now.digits.end);
    __syncthreads();
    device::partition_runs(state_, ways, min(now.level + 1, max_group_level));
    enter_level(min(now.level + 1, max_group_level), {0, ways});
  }

  const group_state<Config>& state_;
  const Op& op_;
};

template <cuda_policy Policy, class Config, bool IsOrdered, class Op>
__global__ void __launch_bounds__(Config::threads, 1)
    reduce_buckets(const __grid_constant__ group_state<Config> state, Op op) {
  warp_turns<Config::warps>::set_up();
  pdl_wait();
  pdl_launch_dependents();
  const bucket_reducer<Config, IsOrdered, Op> reducer(state, op);
  while (reducer.take_bucket()) reducer.reduce_bucket();
}

}  // namespace weft::detail::device
