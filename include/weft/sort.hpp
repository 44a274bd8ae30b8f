// Sorting.
#pragma once

#include <functional>
#include <weft/backend/host/radix_sort.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/key_order.hpp>
#include <weft/views/arguments.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/backend/cuda/radix_sort.cuh>
#endif

namespace weft {
namespace detail {

template <class Compare, class Key, execution_policy Policy, class Keys, class Values>
void sort_by_digits(const Policy& policy, Keys keys, Values values, length n) {
  static_assert(radix_key<Key>, "weft sorts integers of up to 64 bits, float and double");
  static_assert(ascending_order<Compare, Key> || descending_order<Compare, Key>,
                "weft sorts by less or greater (from std, thrust or cuda::std), transparent or of the key's type");
  if constexpr (radix_key<Key>) {
    detail::radix_sort(policy, keys, values, n,
                       descending_order<Compare, Key> ? direction::descending : direction::ascending);
  }
}

}  // namespace detail

/// Sorts arithmetic `keys` in place, by `less` or `greater`. -0 equals +0, and all NaNs are equal and greater than
/// infinity; every bit pattern survives. Needs scratch of about the keys' size.
template <execution_policy Policy, output_range Keys, class Compare = std::less<>>
  requires(!detail::random_access<Compare>)
void sort(const Policy& policy, Keys&& keys, Compare /*compare*/ = {}) {
  const auto n = detail::length_of(keys);
  detail::sort_by_digits<Compare, detail::range_value_t<Keys>>(
      policy, detail::output_view_of(policy, {"sort", "keys"}, keys, n), detail::none{}, n);
}

/// Sorts `keys` as `sort` does, and moves the equally many `values` with them. Equal keys keep their order.
template <execution_policy Policy, output_range Keys, output_range Values, class Compare = std::less<>>
void sort_by_key(const Policy& policy, Keys&& keys, Values&& values, Compare /*compare*/ = {}) {
  const auto n = detail::length_of(keys);
  detail::require_same_length({"sort_by_key", "values"}, values, "keys", n);
  const auto key_view = detail::output_view_of(policy, {"sort_by_key", "keys"}, keys, n);
  const auto value_view = detail::output_view_of(policy, {"sort_by_key", "values"}, values, n);
  detail::require_disjoint({"sort_by_key", "values"}, value_view, "keys", key_view, n);
  detail::sort_by_digits<Compare, detail::range_value_t<Keys>>(policy, key_view, value_view, n);
}

// The iterator forms, as Thrust has them.

template <execution_policy Policy, detail::random_access Keys, class Compare = std::less<>>
void sort(const Policy& policy, Keys first, Keys last, Compare compare = {}) {
  weft::sort(policy, detail::between("sort", first, last), compare);
}

template <execution_policy Policy, detail::random_access Keys, detail::random_access Values,
          class Compare = std::less<>>
void sort_by_key(const Policy& policy, Keys first, Keys last, Values values, Compare compare = {}) {
  const auto keys = detail::between("sort_by_key", first, last);
  weft::sort_by_key(policy, keys, detail::counted_range(values, keys.size()), compare);
}

}  // namespace weft
