// Grouping on the GPU: the last kernel, which hands out the groups, and the launches of them all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/output_room.hpp>
#include <weft/detail/cuda/collective/run_sequence.cuh>
#include <weft/detail/cuda/group/count_buckets.cuh>
#include <weft/detail/cuda/group/fill_buckets.cuh>
#include <weft/detail/cuda/group/fill_one_bucket.cuh>
#include <weft/detail/cuda/group/plan_groups.cuh>
#include <weft/detail/cuda/group/reduce_buckets.cuh>
#include <weft/detail/cuda/group/reduce_frequent.cuh>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/runtime/scratch_layout.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, class Config, class Use, class Count>
__global__ void __launch_bounds__(Config::tuning::output_threads)
    output_groups(const __grid_constant__ group_state<Config> state, Use use, output_room room, Count* count) {
  constexpr int threads = Config::tuning::output_threads;
  __shared__ std::int64_t groups_before[group_digits];
  __shared__ std::int64_t shifts[group_digits];
  pdl_wait();
  pdl_launch_dependents();
  const group_plan<Config>& plan = *state.plan;
  const run_sequence<std::int64_t> buckets{groups_before, shifts, plan.ways};
  for (int bucket = thread_id(); bucket < buckets.runs; bucket += threads) groups_before[bucket] = plan.groups[bucket];
  __syncthreads();
  const std::int64_t total = device::block_exclusive_sum_in_place(groups_before, buckets.runs);
  for (int bucket = thread_id(); bucket < buckets.runs; bucket += threads)
    shifts[bucket] = plan.buckets[bucket].first_page * Config::page_rows - groups_before[bucket];
  __syncthreads();
  if (blockIdx.x == 0 && thread_id() == 0) {
    room.require_in_kernel(total);
    if (count != nullptr) *count = static_cast<Count>(total);
  }

  const std::int64_t written = min(total, room.size);
  const std::int64_t share = round_up(ceil_div(written, gridDim.x), threads);
  const std::int64_t end = min((block_id() + 1) * share, written);
  std::int64_t rank = block_id() * share + thread_id();
  int bucket = buckets.run_of(rank);
  const auto position_of = [&](std::int64_t group) -> std::int64_t {
    if (group >= end) return 0;
    const auto listed = static_cast<std::uint64_t>(buckets.position_of(group, bucket));
    return std::uint64_t{state.pages[listed / Config::page_rows]} * Config::page_rows + listed % Config::page_rows;
  };
#pragma unroll 1
  for (std::int64_t position = position_of(rank); rank < end; rank += threads) {
    const auto key = state.rows.keys[position];
    auto value = zero_bytes<typename Config::value>();
    if constexpr (Config::has_values) value = state.rows.values[position];
    position = position_of(rank + threads);
    device::call(use, rank, key, value);
  }
}

// Sizes the tables and the tiles for `n` rows, and for blocks with this much dynamic shared memory.
template <class Config, class Op>
class group_workspace {
  using Tuning = typename Config::tuning;
  using table = key_table<typename Config::key>;
  using scatter = tile_scatter<Config>;
  using leaf = sorted_leaf<Config>;

 public:
  group_workspace(std::int64_t n, int shared_bytes) : n_(n) {
    group_sizes& sizes = state_.sizes;
    sizes.table_keys = max_table_keys(n, group_totals<Config, Op>::min_bytes_per_group, shared_bytes);
    sizes.table_bytes =
        max(shared_bytes, sizes.table_keys * (table::bytes_per_key + group_totals<Config, Op>::min_bytes_per_group));
    const std::int64_t samples = min(n, max<std::int64_t>(n / Tuning::min_rows_per_sample, Tuning::min_samples));
    sizes.sampled_keys =
        max_table_keys(samples, bytes_per_sampled_key, shared_bytes - static_cast<int>(sizeof(unsigned)));
    sizes.frequent_keys = min(sizes.table_keys, Tuning::max_frequent_keys);
    sizes.tile =
        clamp(shared_bytes / (scatter::bytes_per_row * Config::threads), 1, Config::tile_rows) * Config::threads;
    if constexpr (words_in<typename Config::key> == 1)
      sizes.sorted_rows =
          clamp((shared_bytes - leaf::fixed_bytes) / (leaf::bytes_per_row * Config::threads), 0, Config::sorted_rows) *
          Config::threads;
    sizes.ways = static_cast<int>(clamp<std::int64_t>(n / Tuning::min_bucket_rows, 1, Config::max_ways));
    state_.stripes =
        static_cast<int>(max(clamp<std::int64_t>(n / Tuning::min_stripe_rows, 1, sm_count()), ceil_div(n, INT32_MAX)));
    state_.counting_stripes =
        static_cast<int>(clamp<std::int64_t>(max_chunks(), 1, Tuning::counting_blocks_per_sm * state_.stripes));
    state_.hash = salted_hash::draw();
  }

  void lay_out(scratch_layout& layout) {
    const group_sizes& sizes = state_.sizes;
    const std::int64_t partial_totals = Config::has_values ? sizes.frequent_keys * state_.stripes : 0;
    const std::int64_t pages = n_ / Config::page_rows + n_ / sizes.tile + 3 * sizes.ways;
    const std::int64_t rows = pages * Config::page_rows;
    const std::int64_t tiles = rows / sizes.tile + 2 * sizes.ways + 1;
    state_.plan = layout.take<group_plan<Config>>(1);
    state_.frequent_keys = layout.take<typename Config::key>(sizes.frequent_keys);
    state_.frequent_totals = layout.take<typename Config::value>(partial_totals);
    state_.has_frequent_total = layout.take<bool>(partial_totals);
    state_.stripe_starts = layout.take<std::int64_t>(state_.counting_stripes * sizes.ways);
    state_.other_flags = layout.take<unsigned>(ceil_div(n_, warp_size));
    state_.rows.keys = layout.take<typename Config::stored_key>(rows);
    state_.rows.values = layout.take<typename Config::value>(Config::has_values ? rows : 0);
    state_.pages = layout.take<std::uint32_t>(pages);
    // The chunks' starts are done with before any tile is divided.
    static_assert(max_group_level * sizeof(std::uint16_t) >= sizeof(unsigned));
    state_.chunk_starts = layout.take<unsigned>(tiles * group_digits);
    for (int level = 0; level < max_group_level && state_.chunk_starts != nullptr; ++level)
      state_.digit_starts[level] = reinterpret_cast<std::uint16_t*>(state_.chunk_starts) + level * tiles * group_digits;
    for (auto*& list : state_.run_lists) list = layout.take<unsigned>(tiles);
  }

  [[nodiscard]] const group_state<Config>& state() const { return state_; }

  [[nodiscard]] std::size_t sample_bytes() const {
    return state_.sizes.sampled_keys * (table::bytes_per_key + bytes_per_sampled_key) + sizeof(unsigned);
  }

  [[nodiscard]] std::size_t table_bytes() const { return state_.sizes.table_bytes; }
  [[nodiscard]] std::size_t tile_bytes() const {
    return max(scatter::front_bytes, state_.sizes.tile * scatter::bytes_per_row);
  }

 private:
  [[nodiscard]] std::int64_t max_chunks() const { return ceil_div(n_, state_.sizes.tile); }

  [[nodiscard]] static int max_table_keys(std::int64_t wanted, int more_bytes_per_key, int shared_bytes) {
    constexpr int step = 64;
    const int fitting = shared_bytes / (table::bytes_per_key + more_bytes_per_key) / step * step;
    return static_cast<int>(
        clamp<std::int64_t>(min<std::int64_t>(round_up(wanted, step), fitting), step, table::max_keys));
  }

  std::int64_t n_;
  group_state<Config> state_{};
};

}  // namespace device

template <group_order Order, class T, cuda_policy Policy, class Items, class Flags, class Op, class Use, class Result>
auto reduce_groups(const Policy& policy, const Items& items, const Flags& flags, length n, Op op, const Use& use,
                   const output_room& room, const Result& result) {
  using Tuning = typename device::tuning_for<Policy>::grouping;
  using Config = device::group_config<Tuning, value_t<decltype(items.keys)>, T>;
  using Combine = device::combiner<T, Op>;
  const Combine combine{op};
  const auto fill = device::fill_buckets<Policy, Config, Items, Combine>;
  const auto reduce = device::reduce_buckets<Policy, Config, Order == group_order::rising, Combine>;
  device::group_workspace<Config, Combine> workspace(
      n.bound, min(device::loaded_kernel(fill).max_dynamic_shared_bytes(),
                   device::loaded_kernel(reduce).max_dynamic_shared_bytes(), Tuning::max_shared_bytes));
  device::scratch_layout sizing;
  workspace.lay_out(sizing);
  const auto storage = detail::scratch<std::byte>(policy, sizing.bytes());
  device::scratch_layout parts(storage.data());
  workspace.lay_out(parts);

  const auto compute = [&]<class Count>(Count* count) {
    const auto& state = workspace.state();
    const std::int64_t sms = device::sm_count();
    // A user's iterator may read with __ldg, which ptxas can move above the wait for the previous kernel. So the first
    // is no dependent launch.
    if (n.bound <= state.sizes.table_keys) {
      device::launch(policy, device::fill_one_bucket<Policy, Config, Items, Flags>, {1, Config::threads}, state, items,
                     flags, n);
    } else {
      device::launch(policy, device::plan_groups<Policy, Config, decltype(items.keys), Flags>,
                     {1, Config::threads, workspace.sample_bytes()}, state, items.keys, flags, n);
      device::launch(policy, device::reduce_frequent_keys<Policy, Config, Items, Flags, Combine>,
                     {state.stripes, Config::threads, workspace.table_bytes(), true}, state, items, flags, n, combine);
      device::launch(policy, device::count_buckets<Policy, Config, decltype(items.keys)>,
                     {state.counting_stripes, Config::threads, 0, true}, state, items.keys, n);
      device::launch(policy, fill, {state.stripes, Config::threads, workspace.tile_bytes(), true}, state, items, n,
                     combine);
    }
    device::launch(policy, reduce,
                   {min<std::int64_t>(state.sizes.ways, sms), Config::threads,
                    max(workspace.table_bytes(), workspace.tile_bytes()), true},
                   state, combine);
    const auto blocks =
        clamp<std::int64_t>(min(n.bound, room.size) / Tuning::output_threads, 1, Tuning::output_blocks_per_sm * sms);
    device::launch(policy, device::output_groups<Policy, Config, Use, Count>, {blocks, Tuning::output_threads, 0, true},
                   state, use, room, count);
  };
  if constexpr (destination<Result>) {
    return device::deliver<std::int64_t>(policy, result, compute, n);
  } else {
    compute(static_cast<std::int64_t*>(nullptr));
  }
}

}  // namespace weft::detail
