// A stable least-significant-digit radix sort on the host.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <weft/backend/host/chunks.hpp>
#include <weft/backend/host/map.hpp>
#include <weft/core/key_order.hpp>
#include <weft/memory/buffer.hpp>
#include <weft/views/view.hpp>

namespace weft::detail {
namespace host {

using digit_counts = std::array<std::int64_t, radix>;

// Replaces each chunk's counts by the places where its keys go. Returns false if all keys share one digit.
inline bool counts_to_places(digit_counts* counts, std::int64_t chunk_count, std::int64_t n, direction order) {
  std::int64_t next = 0;
  for (int position = 0; position < radix; ++position) {
    const int digit = digit_in_position(position, order);
    const std::int64_t first = next;
    for (std::int64_t c = 0; c < chunk_count; ++c) next += std::exchange(counts[c][digit], next);
    if (next - first == n) return false;
  }
  return true;
}

// Moves the items stably into the order of one digit. Returns false, having moved nothing, if that is their order.
template <host_policy Policy, class KeysIn, class KeysOut, class ValuesIn, class ValuesOut>
bool partition_by_digit(const Policy& policy, const chunks& pieces, digit_counts* counts, int place, direction order,
                        KeysIn keys, KeysOut keys_out, ValuesIn values, ValuesOut values_out) {
  host::run(policy, pieces, [&](chunk piece) {
    digit_counts seen{};
    for (std::int64_t i = piece.begin; i < piece.end; ++i) ++seen[digit_of(read(keys, i), place)];
    counts[piece.index] = seen;
  });
  if (!counts_to_places(counts, pieces.count(), pieces[pieces.count() - 1].end, order)) return false;
  host::run(policy, pieces, [&](chunk piece) {
    digit_counts next = counts[piece.index];
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      const auto key = read(keys, i);
      const std::int64_t target = next[digit_of(key, place)]++;
      keys_out[target] = key;
      if constexpr (!std::same_as<ValuesIn, none>) values_out[target] = read(values, i);
    }
  });
  return true;
}

template <host_policy Policy, class Keys, class Values>
void sort_small_items(const Policy& policy, Keys keys, Values values, std::int64_t n, direction order) {
  constexpr bool has_values = !std::same_as<Values, none>;
  constexpr std::int64_t shortest_chunk = 1 << 14;  // long enough to outweigh its 256 counters
  constexpr std::int64_t most_chunks = 256;
  const chunks pieces(n, shortest_chunk, most_chunks);
  const auto counts = detail::scratch<digit_counts>(policy, pieces.count());
  const auto spare_keys = detail::scratch<value_t<Keys>>(policy, n);
  const auto spare_values = detail::scratch<value_t<Values>>(policy, has_values ? n : 0);

  bool in_spare = false;
  for (int place = 0; place < digits_in<value_t<Keys>>; ++place) {
    const auto pass = [&](auto... views) {
      return host::partition_by_digit(policy, pieces, counts.data(), place, order, views...);
    };
    if constexpr (has_values) {
      in_spare ^= in_spare ? pass(spare_keys.data(), keys, spare_values.data(), values)
                           : pass(keys, spare_keys.data(), values, spare_values.data());
    } else {
      in_spare ^=
          in_spare ? pass(spare_keys.data(), keys, none{}, none{}) : pass(keys, spare_keys.data(), none{}, none{});
    }
  }
  if (!in_spare) return;
  detail::map(policy, spare_keys.data(), keys, {n});
  if constexpr (has_values) detail::map(policy, spare_values.data(), values, {n});
}

// Sorts positions instead of the values, and then moves each value once, along the cycles of the permutation.
template <host_policy Policy, class Keys, class Values>
void sort_large_values(const Policy& policy, Keys keys, Values values, std::int64_t n, direction order) {
  const auto positions = detail::scratch<std::int64_t>(policy, n);
  std::int64_t* source = positions.data();
  detail::for_each_index(policy, {n}, [&](std::int64_t i) { source[i] = i; });
  host::sort_small_items(policy, keys, source, n, order);
  for (std::int64_t start = 0; start < n; ++start) {
    if (source[start] == start) continue;
    value_t<Values> held = std::move(values[start]);
    std::int64_t hole = start;
    while (source[hole] != start) {
      values[hole] = std::move(values[source[hole]]);
      hole = std::exchange(source[hole], hole);
    }
    values[hole] = std::move(held);
    source[hole] = hole;
  }
}

}  // namespace host

// `values` is `none` when there are only keys.
template <host_policy Policy, class Keys, class Values>
void radix_sort(const Policy& policy, Keys keys, Values values, length n, direction order) {
  constexpr std::size_t largest_carried_value = 32;
  const std::int64_t count = n.read();
  if (count < 2) return;
  if constexpr (bytewise_copyable<value_t<Values>> && sizeof(value_t<Values>) <= largest_carried_value) {
    host::sort_small_items(policy, keys, values, count, order);
  } else {
    host::sort_large_values(policy, keys, values, count, order);
  }
}

}  // namespace weft::detail
