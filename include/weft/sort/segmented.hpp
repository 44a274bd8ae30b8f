// Sorting many segments in one call. Segment s is the items from `offsets[s]` up to `offsets[s + 1]`, and the offsets
// must not fall or leave the keys. Items in no segment stay as they are.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/backend/segmented_sort.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/sort/arguments.hpp>
#include <weft/detail/views/offsets.hpp>
#include <weft/sort/bits.hpp>

namespace weft {
namespace detail {

template <execution_policy Policy, class Items, integer_range Offsets, operation Order>
void sort_segments(const checks<Policy>& check, const checked_columns<Items>& given, const Offsets& offsets,
                   const Order& order) {
  const auto& [items, n] = given;
  using Key = value_t<decltype(items.keys)>;
  const std::int64_t segments = detail::segment_count(check.call(), offsets);
  const auto borders = check.input("offsets", offsets);
  detail::require_disjoint(borders.argument_name, borders.view, borders.n, "keys", items.keys, n);
  detail::require_disjoint(borders.argument_name, borders.view, borders.n, "values", items.values, n);
  const auto padded = detail::padded_offsets<has_stored_length<Offsets>>(borders.view, borders.n);
  if constexpr (digit_order<Order, Key>) {
    detail::segmented_radix_sort(check.policy(), check.call(), items, n, padded, segments,
                                 detail::key_order_for<Key, false, Items>(check.call(), order));
  } else {
    detail::segmented_merge_sort(check.policy(), check.call(), items, n, padded, segments,
                                 detail::comparator_for<Key>(order));
  }
}

}  // namespace detail

/// Sorts each segment of `keys` in place, as `sort` would. Segment s is the items from `offsets[s]` up to
/// `offsets[s + 1]`. Items in no segment stay as they are. `order` is a comparator or `weft::bits`. Does not wait for
/// the GPU. Throws std::invalid_argument for `offsets` that overlap the keys or for bits outside the key, and
/// std::bad_alloc if there is no memory for scratch. Offsets that descend or leave the keys throw std::invalid_argument
/// too, on the GPU as a fault at the next wait.
template <execution_policy Policy, output_range Keys, detail::integer_range Offsets,
          detail::operation Order = std::less<>>
void segmented_sort(const Policy& policy, Keys&& keys, const Offsets& offsets, Order order = {}) {
  const detail::checks check(policy, "segmented_sort");
  detail::sort_segments(check, detail::columns_of(check, keys), offsets, order);
}

/// Sorts each segment of `keys` in place, stably, and moves the equally many `values` with them. Segment s is the items
/// from `offsets[s]` up to `offsets[s + 1]`. `order` is a comparator or `weft::bits`. Does not wait for the GPU. Throws
/// std::invalid_argument for unequal lengths, any overlap or bits outside the key, and std::bad_alloc if there is no
/// memory for scratch. Offsets that descend or leave the keys throw std::invalid_argument too, on the GPU as a fault at
/// the next wait.
template <execution_policy Policy, output_range Keys, output_range Values, detail::integer_range Offsets,
          detail::operation Order = std::less<>>
void segmented_sort_by_key(const Policy& policy, Keys&& keys, Values&& values, const Offsets& offsets,
                           Order order = {}) {
  const detail::checks check(policy, "segmented_sort_by_key");
  detail::sort_segments(check, detail::columns_of(check, keys, values), offsets, order);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
