// The second kernel of a grouping. Each block reduces the rows of its stripe that have a frequent key, and flags the
// others that pass the filter.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/group/group_totals.cuh>

namespace weft::detail::device {

// A warp-striped batch of consecutive rows. Those past the end of the stripe repeat its last.
template <int Rows>
class stripe_batch {
 public:
  __device__ stripe_batch(item_range stripe, std::int64_t index)
      : first_(stripe.begin + index * Rows * warp_size),
        count_(static_cast<int>(min<std::int64_t>(stripe.end - first_, Rows * warp_size))) {}

  template <class View, class Use>
  __device__ void read(const View& view, Use use) const {
    const auto from_lane = detail::shifted(view, first_ + lane_id());
    if (count_ == Rows * warp_size) [[likely]] {
#pragma unroll
      for (int k = 0; k < Rows; ++k) use(k, device::read(from_lane, k * warp_size));
    } else {
#pragma unroll
      for (int k = 0; k < Rows; ++k) use(k, device::read(from_lane, min(k * warp_size, count_ - 1 - lane_id())));
    }
  }

  // Returns a bit for each of this lane's rows.
  template <class Flags>
  [[nodiscard]] __device__ unsigned passing(const Flags& flags) const {
    unsigned bits = 0;
    read(flags, [&](int k, bool passes) { bits |= (passes ? 1U : 0U) << k; });
    return bits & ((1U << max(count_ - lane_id() + warp_size - 1, 0) / warp_size) - 1);
  }

  // Stores the lanes' bits in the order of the rows, and returns whether any is set.
  __device__ bool store(unsigned bits, unsigned* flags) const {  // NOLINT(modernize-use-nodiscard)
    const bool has_any = device::ballot(bits != 0) != 0;
    unsigned word = 0;
    if (has_any) {
#pragma unroll
      for (int k = 0; k < Rows; ++k) {
        const unsigned of_row = device::ballot((bits >> k & 1) != 0);
        if (lane_id() == k) word = of_row;
      }
    }
    if (lane_id() * warp_size < count_) flags[static_cast<std::uint64_t>(first_) / warp_size + lane_id()] = word;
    return has_any;
  }

 private:
  std::int64_t first_;
  int count_;
};

template <cuda_policy Policy, class Config, class Items, class Flags, class Op>
__global__ void __launch_bounds__(Config::threads, 1)
    reduce_frequent_keys(const __grid_constant__ group_state<Config> state, Items items, Flags flags, length bound,
                         Op op) {
  constexpr int rows = Config::batch_rows;
  warp_turns<Config::warps>::set_up();
  pdl_wait();
  pdl_launch_dependents();
  group_plan<Config>& plan = *state.plan;
  if (!plan.has_flags) return;
  const int frequent = plan.frequent_keys;
  const std::int64_t n = bound.read();
  const std::int64_t stripe_rows = round_up(ceil_div(n, state.stripes), warp_size);  // whole words of flags
  const item_range stripe{min(block_id() * stripe_rows, n), min((block_id() + 1) * stripe_rows, n)};
  bool has_others = false;
  if (frequent == 0) {
    constexpr int flags_per_lane = Config::tuning::flags_per_lane;
    for (std::int64_t i = warp_id(); i * flags_per_lane * warp_size < stripe.count(); i += Config::warps) {
      const stripe_batch<flags_per_lane> batch(stripe, i);
      has_others |= batch.store(batch.passing(flags), state.other_flags);
    }
    if (has_others) plan.has_other_rows = true;
    return;
  }

  const key_table<typename Config::key> table(frequent, state.sizes.table_keys, state.hash);
  const group_totals<Config, Op> totals(table, frequent, state.sizes.table_bytes, stripe_rows, op);
  table.clear();
  totals.clear();
  __syncthreads();
  for (int i = thread_id(); i < frequent; i += Config::threads) table.add_distinct(state.frequent_keys[i], i);
  __syncthreads();
  totals.add_batches(0, ceil_div(stripe.count(), rows * warp_size), [&](std::int64_t index, auto& batch, auto& groups) {
    const stripe_batch<rows> source(stripe, index);
    source.read(items.keys, [&](int k, const auto& key) { batch.keys[k] = key; });
    if constexpr (Config::has_values)
      source.read(items.values, [&](int k, const auto& value) { batch.values.set(k, value); });
    const unsigned passing = source.passing(flags);
    const unsigned found = table.template look_up<false>(batch.keys, passing, groups);
    has_others |= source.store(passing & ~found, state.other_flags);
  });
  if (device::block_any(has_others) && thread_id() == 0) plan.has_other_rows = true;

  if constexpr (Config::has_values) {
    totals.join_lane_copies();
    for (int i = thread_id(); i < frequent; i += Config::threads) {
      const auto total = totals.total_of(i);
      device::write(state.frequent_totals, i * state.stripes + block_id(), total.value);
      state.has_frequent_total[i * state.stripes + block_id()] = total.present;
    }
  }
}

}  // namespace weft::detail::device
