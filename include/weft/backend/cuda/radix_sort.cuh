// A stable least-significant-digit radix sort on the GPU: one pass to count all digits, then one for each digit.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/map.cuh>
#include <weft/backend/cuda/sort/count_digits.cuh>
#include <weft/backend/cuda/sort/partition_tile.cuh>
#include <weft/core/key_order.hpp>
#include <weft/memory/buffer.hpp>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3. A thread holds as many items as both its registers and shared memory allow.
template <class Key, class Value, std::size_t SharedBudget>
struct sort_tuning {
  static constexpr int threads = 384;
  static constexpr int blocks_per_processor = 2;
  static constexpr int look_back_window = 4;
  static constexpr int registers_for_items = 32;

  static constexpr std::size_t value_bytes = std::is_same_v<Value, none> ? 0 : sizeof(staged_t<Value>);
  static constexpr std::size_t counter_bytes = std::size_t{threads / warp_size + 3} * radix * sizeof(unsigned);
  static constexpr int items_per_thread = static_cast<int>(
      std::min<std::size_t>(registers_for_items / (ceil_div(sizeof(Key), 4) + ceil_div(value_bytes, 4)),
                            (SharedBudget - counter_bytes) / threads / (sizeof(Key) + value_bytes)));
};

}  // namespace device

// `values` is `none` when there are only keys.
template <cuda_policy Policy, class Keys, class Values>
void radix_sort(const Policy& policy, Keys keys, Values values, length n, direction order) {
  using Key = value_t<Keys>;
  using Value = value_t<Values>;
  using Tuning = device::sort_tuning<Key, Value, device::shared_budget<Policy>>;
  using Shared = device::partition_shared<Key, Value, Tuning>;
  constexpr bool has_values = !std::is_same_v<Value, none>;
  constexpr std::int64_t passes = digits_in<Key>;
  if (n.bound < 2) return;

  // Everything is allocated before anything moves, so a lack of memory leaves the input as it was.
  const std::int64_t tiles = ceil_div(n.bound, Shared::tile);
  const auto spare_keys = detail::scratch<Key>(policy, n.bound);
  const auto spare_values = detail::scratch<Value>(policy, has_values ? n.bound : 0);
  const auto words = detail::zeroed_scratch(policy, (passes + 1) * radix + device::digit_chain::words_for(tiles));
  std::uint64_t* digit_totals = words.data();
  std::uint64_t* tile_counters = digit_totals + passes * radix;
  std::uint64_t* chain_words = tile_counters + radix;

  const auto partition = [&](int place, auto keys_in, auto keys_out, auto values_in, auto values_out) {
    const device::radix_pass<decltype(keys_in), decltype(keys_out), decltype(values_in), decltype(values_out)> pass{
        keys_in,
        keys_out,
        values_in,
        values_out,
        n,
        place,
        order,
        digit_totals + std::int64_t{place} * radix,
        tile_counters + place,
        device::digit_chain(chain_words, place)};
    device::launch(policy, device::partition_by_digit<Policy, Tuning, Shared, std::remove_const_t<decltype(pass)>>,
                   {tiles, Tuning::threads, sizeof(Shared), true}, pass);
  };
  std::conditional_t<has_values, Value*, none> other_values{};
  if constexpr (has_values) other_values = spare_values.data();

  device::count_digits(policy, keys, n, digit_totals);
  for (int place = 0; place < passes; ++place) {
    if (place % 2 == 0) {
      partition(place, keys, spare_keys.data(), values, other_values);
    } else {
      partition(place, spare_keys.data(), keys, other_values, values);
    }
  }
  if constexpr (passes % 2 == 1) {
    detail::map(policy, spare_keys.data(), keys, n);
    if constexpr (has_values) detail::map(policy, other_values, values, n);
  }
}

}  // namespace weft::detail
