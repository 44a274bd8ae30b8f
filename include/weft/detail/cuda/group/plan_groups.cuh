// The first kernel of a grouping. One block draws a sample, and chooses the frequent keys and the splitters from it.
#pragma once

#include <cstdint>
#include <numbers>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/group/splitters.cuh>

namespace weft::detail::device {

// The table is followed by each key's count, and by the keys' numbers in order.
inline constexpr int bytes_per_sampled_key = sizeof(unsigned) + sizeof(std::uint16_t);

template <class Config, class Keys, class Flags>
__device__ void count_sample(const key_table<typename Config::key>& table, unsigned* counts, const Keys& keys,
                             const Flags& flags, std::int64_t n, int samples) {
  constexpr int rows = Config::batch_rows;
#pragma unroll 1
  for (int first = 0; first < samples; first += rows * Config::threads) {
    typename Config::key drawn[rows];
    unsigned wanted = 0;
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      const int index = first + k * Config::threads + thread_id();
      const std::int64_t row = device::sampled_row(min(index, samples - 1), samples, n, 0);
      drawn[k] = device::read(keys, row);
      wanted |= (device::read(flags, row) && index < samples ? 1U : 0U) << k;
    }
    unsigned numbers[rows];
    table.template look_up<true>(drawn, wanted, numbers);
#pragma unroll
    for (const unsigned number : numbers) {
      if (number != no_group) ::atomicAdd(counts + number, 1U);
    }
  }
}

// What the keys' counts in the sample say about the input.
struct sample_summary {
  unsigned rows;
  unsigned seen_once;
  unsigned seen_twice;
  unsigned max_count;
  unsigned rare_rows;  // of the keys that give the splitters

  // The whole block calls this.
  __device__ static sample_summary& of(const unsigned* counts, int distinct) {
    __shared__ sample_summary shared;
    if (thread_id() == 0) shared = {};
    __syncthreads();
    sample_summary own{};
    for (int i = thread_id(); i < distinct; i += thread_count()) {
      own.rows += counts[i];
      own.seen_once += counts[i] == 1 ? 1 : 0;
      own.seen_twice += counts[i] == 2 ? 1 : 0;
      own.max_count = max(own.max_count, counts[i]);
    }
    ::atomicAdd(&shared.rows, own.rows);
    ::atomicAdd(&shared.seen_once, own.seen_once);
    ::atomicAdd(&shared.seen_twice, own.seen_twice);
    ::atomicMax(&shared.max_count, own.max_count);
    __syncthreads();
    return shared;
  }

  // Chao's estimate is right if all keys are equally likely, and far too low if they are skewed. Then this assumes
  // Zipf's law, under which the logarithm of the number of keys grows with the ratio of the two counts.
  [[nodiscard]] __device__ std::int64_t missed_keys(bool is_skewed) const {
    const auto twice = static_cast<float>(2 * seen_twice + 2);
    const float ratio = static_cast<float>(seen_once) / twice;
    const float factor =
        is_skewed && ratio > 1 ? __expf(min(ratio + std::numbers::egamma_v<float>, 20.0F)) : ratio * ratio;
    return static_cast<std::int64_t>(twice * factor);
  }

  // How often the sample must have a key for that to be frequent. If it has seen most rows' keys, and they all fit, all
  // are. Otherwise frequent keys cost a pass, which pays only if some key would overfill its bucket.
  template <class Tuning>
  [[nodiscard]] __device__ unsigned min_frequent_count(int distinct, int max_frequent) const {
    if (distinct <= max_frequent && 2 * seen_once <= rows) return 1;
    return max_count >= Tuning::overfilling_samples ? max<unsigned>(Tuning::frequent_samples, rows / max_frequent + 1)
                                                    : ~0U;
  }
};

// One thread sizes the later kernels' work. The sample had `rare_keys` that are not frequent or were seen once.
template <class Config>
__device__ void plan_buckets(const group_state<Config>& state, const sample_summary& sample, int rare_keys,
                             std::int64_t n, int samples) {
  using Tuning = typename Config::tuning;
  group_plan<Config>& plan = *state.plan;
  const std::int64_t rows = sample.rare_rows * n / max(samples, 1);
  const auto keys = min<std::int64_t>(rare_keys + sample.missed_keys(plan.frequent_keys > 0), rows);
  const auto wanted = max<std::int64_t>(keys * (Tuning::bucket_margin + 1) / state.sizes.table_keys,
                                        Tuning::min_buckets_per_stripe * state.stripes);
  plan.ways = static_cast<int>(
      max<std::int64_t>(min<std::int64_t>(wanted, rows / Tuning::min_bucket_rows, rare_keys, state.sizes.ways), 1));
  plan.groups_per_bucket =
      Tuning::bucket_margin * (keys + plan.frequent_keys) / plan.ways + Tuning::bucket_margin * warp_size;
  plan.has_small_groups = plan.frequent_keys == 0 && (sample.seen_twice < Tuning::min_estimating_pairs ||
                                                      rows <= Tuning::max_sorted_group_rows * keys);

  const int tile_words = state.sizes.tile / Config::threads;
  const auto for_a_tile =
      static_cast<int>(tile_words * samples * Tuning::chunk_fill_percent / 100 / (sample.rare_rows + 1));
  const auto for_each_block = min<std::int64_t>(n / Config::threads / state.stripes, Tuning::max_chunk_words_per_warp);
  plan.chunk_words_per_warp = max(min(for_a_tile, static_cast<int>(for_each_block)), tile_words);
  plan.has_other_rows = !plan.has_flags;
  plan.counted_stripes = plan.next_chunk = plan.next_bucket = 0;
}

template <cuda_policy Policy, class Config, class Keys, class Flags>
__global__ void __launch_bounds__(Config::threads, 1)
    plan_groups(const __grid_constant__ group_state<Config> state, Keys keys, Flags flags, length bound) {
  const key_table<typename Config::key> table(state.sizes.sampled_keys, state.sizes.sampled_keys, state.hash);
  auto* const counts = reinterpret_cast<unsigned*>(table.end());
  auto* const sorted = reinterpret_cast<std::uint16_t*>(counts + table.capacity() + 1);
  pdl_launch_dependents();
  table.clear();
  for (int i = thread_id(); i < table.capacity(); i += Config::threads) counts[i] = 0;
  __syncthreads();
  const std::int64_t n = bound.read();
  const auto samples = static_cast<int>(min<std::int64_t>(n, table.capacity()));
  device::count_sample<Config>(table, counts, keys, flags, n, samples);
  __syncthreads();
  const int distinct = table.size();
  sample_summary& sample = sample_summary::of(counts, distinct);
  const unsigned min_count = sample.min_frequent_count<typename Config::tuning>(distinct, state.sizes.frequent_keys);

  // Splitters come from the *rare* keys: those that are not frequent, and those seen once, which stand for the keys
  // that the sample has missed. Two bits beside each key's number say which it is.
  constexpr unsigned is_rare = 1 << 14;
  constexpr unsigned is_frequent = 1 << 15;
  unsigned rare_rows = 0;
  device::for_each_key_by_rank<Config::tuning::max_bin_keys>(table, [&](int rank, unsigned number) {
    const unsigned count = counts[number];
    rare_rows += count < max(min_count, 2U) ? count : 0;
    sorted[rank] = number | (count >= min_count ? is_frequent : 0) | (count < max(min_count, 2U) ? is_rare : 0);
  });
  ::atomicAdd(&sample.rare_rows, rare_rows);
  __syncthreads();
  unsigned* const before = counts;  // the rare keys in the high half, and the frequent ones in the low
  for (int i = thread_id(); i < distinct; i += Config::threads)
    before[i] = ((sorted[i] & is_rare) != 0 ? 1 << 16 : 0) + ((sorted[i] & is_frequent) != 0 ? 1 : 0);
  __syncthreads();
  const unsigned totals = device::block_exclusive_sum_in_place(before, distinct);
  const auto rare_keys = static_cast<int>(totals >> 16);
  group_plan<Config>& plan = *state.plan;
  if (thread_id() == 0) {
    plan.frequent_keys = static_cast<std::uint16_t>(totals);
    plan.has_flags = plan.frequent_keys > 0 || !std::same_as<Flags, all_rows>;
    device::plan_buckets(state, sample, rare_keys, n, samples);
    plan.frequent_before[0] = 0;
    plan.frequent_before[plan.ways] = plan.frequent_keys;
  }
  __syncthreads();

  const int ways = plan.ways;
  for (int i = thread_id(); i < distinct; i += Config::threads) {
    const auto& key = table[sorted[i] % is_rare];
    const auto frequent_before = static_cast<std::uint16_t>(before[i]);
    if ((sorted[i] & is_frequent) != 0) state.frequent_keys[frequent_before] = key;
    if ((sorted[i] & is_rare) == 0) continue;
    if (const int bucket = device::bucket_started_by(static_cast<int>(before[i] >> 16), rare_keys, ways)) {
      plan.splitters[bucket - 1] = key;
      plan.frequent_before[bucket] = frequent_before;
    }
  }
}

}  // namespace weft::detail::device
