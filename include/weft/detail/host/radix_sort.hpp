// A stable least-significant-digit radix sort on the host.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/host/chunks.hpp>
#include <weft/detail/host/map.hpp>
#include <weft/detail/host/merge_sort.hpp>
#include <weft/detail/host/spare.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {
namespace host {

using digit_counts = std::array<std::int64_t, radix>;

// Replaces each chunk's histogram by the offsets at which its keys go. Returns false if all keys have the same digit.
inline bool counts_to_offsets(digit_counts* counts, std::int64_t chunk_count, std::int64_t n) {
  std::int64_t next = 0;
  for (int digit = 0; digit < radix; ++digit) {
    const std::int64_t first = next;
    for (std::int64_t c = 0; c < chunk_count; ++c) next += std::exchange(counts[c][digit], next);
    if (next - first == n) return false;
  }
  return true;
}

// One stable radix pass. Returns false, and moves nothing, if all keys have the same digit.
template <host_policy Policy, class Digit, class From, class To>
bool partition_by_digit(const Policy& policy, const chunks& pieces, digit_counts* counts, Digit digit_of, From from,
                        To to) {
  host::run(policy, pieces, [=](chunk piece) {
    digit_counts seen{};
    for (std::int64_t i = piece.begin; i < piece.end; ++i) ++seen[digit_of(host::read(from.keys, i))];
    counts[piece.index] = seen;
  });
  if (!counts_to_offsets(counts, pieces.count(), pieces[pieces.count() - 1].end)) return false;
  host::run(policy, pieces, [=](chunk piece) {
    digit_counts next = counts[piece.index];
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      host::move_item(from, i, to, next[digit_of(host::read(from.keys, i))]++);
    }
  });
  return true;
}

}  // namespace host

// The host ignores `wanted_positions`, and always sorts the whole range.
template <host_policy Policy, class Items, class Order>
void radix_sort(const Policy& policy, const Items& items, length n, Order order, wanted_positions /*wanted*/) {
  constexpr std::int64_t min_radix_keys = 128;
  constexpr std::int64_t min_chunk_items = 1 << 14;  // long enough to outweigh its 256 counters
  constexpr std::int64_t max_chunks = 256;
  const std::int64_t count = n.read();
  if (count < min_radix_keys) {
    detail::merge_sort(policy, items, n, by_ordered_bits<Order>{order});
    return;
  }
  const host::chunks pieces(count, min_chunk_items, max_chunks);
  const auto counts = detail::scratch<host::digit_counts>(policy, pieces.count());
  const host::spare_items<Items> storage(policy, items, count);
  const auto spare = storage.view();

  bool in_spare = false;
  for (int shift = 0; shift < width_of<typename Order::pattern>; shift += digit_bits) {
    if ((order.mask >> shift) % radix == 0) continue;
    const auto digit_of = [=](const auto& key) { return (order.of(key) >> shift) % radix; };
    in_spare ^= in_spare ? host::partition_by_digit(policy, pieces, counts.data(), digit_of, spare, items)
                         : host::partition_by_digit(policy, pieces, counts.data(), digit_of, items, spare);
  }
  if (in_spare) detail::for_each_index(policy, {count}, [&](std::int64_t i) { host::move_item(spare, i, items, i); });
}

template <host_policy Policy, class Items, class Offsets, class Order>
void segmented_radix_sort(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                          std::int64_t segments, Order order) {
  detail::segmented_merge_sort(policy, call, items, n, offsets, segments, by_ordered_bits<Order>{order});
}

}  // namespace weft::detail
