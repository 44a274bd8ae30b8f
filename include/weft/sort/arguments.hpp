// What the sorting calls share: their checks, and the choice between a radix sort and a merge sort.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>
#include <weft/core/ordering.hpp>
#include <weft/views/arguments.hpp>

namespace weft::detail {

// A comparator or `weft::bits`, as opposed to a range or an iterator that may take its place.
template <class T>
concept sort_order = !input_range<T> && !random_access<T> && operand<T>;

template <class T>
concept comparator = sort_order<T> && !std::same_as<T, bits>;

template <class Range>
concept integer_range =
    input_range<Range> && (std::integral<range_value_t<Range>> || std::same_as<range_value_t<Range>, none>);

template <execution_policy Policy, output_range Keys>
auto columns_of(const Policy& policy, const char* call, Keys& keys) {
  return columns{detail::output_view_of(policy, {call, "keys"}, keys, detail::length_of(keys))};
}

template <execution_policy Policy, output_range Keys, output_range Values>
auto columns_of(const Policy& policy, const char* call, Keys& keys, Values& values) {
  const auto n = detail::length_of(keys);
  detail::require_same_length({call, "values"}, values, "keys", n);
  const columns items{detail::output_view_of(policy, {call, "keys"}, keys, n),
                      detail::output_view_of(policy, {call, "values"}, values, n)};
  detail::require_disjoint({call, "values"}, items.values, n, "keys", items.keys, n);
  return items;
}

// How many segments the offsets describe.
template <integer_range Offsets>
std::int64_t segment_count(const char* call, const Offsets& offsets) {
  const std::int64_t size = detail::length_of(offsets).bound;
  if (size == 0) reject({call, "offsets"}, "is empty, but needs one more element than there are segments");
  return size - 1;
}

template <output_range Indices>
void require_indices_fit(argument culprit, length n) {
  using index = range_value_t<Indices>;
  static_assert(std::integral<index>, "weft: indices must be integers");
  const auto greatest = static_cast<std::uint64_t>(std::numeric_limits<index>::max());
  if (std::cmp_greater(n.bound - 1, greatest))
    reject(culprit, "holds numbers up to ", greatest, ", but there are ", n.bound, " keys");
}

template <class Order, class Key>
concept digit_order = std::same_as<Order, bits> || radix_order<Order, Key>;

// Equal integers cannot be told apart, so they alone need no stable sort, which is the slower.
template <class Key, bool Stable, class Items, digit_order<Key> Order>
auto key_order_for(const char* call, const Order& order) {
  if constexpr (std::same_as<Order, bits>) {
    static_assert(radix_key<Key>, "weft::bits needs keys that are numbers of up to 64 bits");
    if (order.low < 0 || order.low > order.high || order.high > width_of<Key>) {
      reject({call, "bits"}, "is ", order.low, " to ", order.high, ", which does not rise within 0 to ", width_of<Key>);
    }
    return order_of<Key, true>(direction::ascending, order);
  } else {
    return order_of < Key, Items::has_values || (Stable && real_key<Key>) > (direction_of<Order, Key>);
  }
}

}  // namespace weft::detail
