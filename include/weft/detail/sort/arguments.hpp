// What the sorting calls share: their checks, and the choice between a radix sort and a merge sort.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/views/pairs.hpp>
#include <weft/sort/bits.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <class T>
concept comparator = operation<T> && !std::same_as<T, bits>;

template <output_range Indices>
void require_indices_fit(argument argument_name, length n) {
  static_assert(integer_range<Indices>, "weft: indices must be integers");
  detail::require_type_holds<range_value_t<Indices>>(argument_name, n.bound - 1, n);
}

// Whether a radix sort can sort `Key` in this order.
template <class Order, class Key>
concept digit_order = std::same_as<Order, bits> || radix_order<Order, Key>;

// Returns the `key_order` for a call. A stable order is slower, so it is used only where ties can be told apart: with
// values, with a range of bits, and in a stable sort of reals.
template <class Key, bool Stable, class Items, digit_order<Key> Order>
WEFT_HOST_DEVICE auto key_order_for(const char* call, const Order& order) {
  if constexpr (std::same_as<Order, bits>) {
    static_assert(radix_key<Key>, "weft::bits needs keys that are numbers of up to 64 bits");
    if (order.low < 0 || order.low > order.high || order.high > width_of<Key>) {
      reject({call, "bits"}, "is ", order.low, " to ", order.high, ", which does not rise within 0 to ",
             int{width_of<Key>});
    }
    return detail::order_of<Key, true>(direction::ascending, order.low, order.high);
  } else {
    constexpr bool keeps_ties = Items::has_values || (Stable && real_number<Key>);
    return detail::order_of<Key, keeps_ties>(direction_of<Order, Key>);
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
