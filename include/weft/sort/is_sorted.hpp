// Asking whether a range is sorted.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <weft/detail/core/ordering.hpp>
#include <weft/search/find.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Gives the length of the sorted prefix, from the first pair of neighbours that is out of order.
struct second_of_pair {
  length keys;
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t pair, std::int64_t /*pairs*/) const {
    return min(pair + 1, keys.read());
  }
};

template <execution_policy Policy, input_range Keys, class Answer, class... Options>
WEFT_HOST_DEVICE auto find_inversion(const checks<Policy>& check, const Keys& keys, Answer answer,
                                     const Options&... options) {
  const auto in = check.input("keys", keys);
  auto less = detail::comparator_for<value_t<decltype(in.view)>>(detail::option_or(std::less<>{}, options...));
  return detail::find_neighbours(check.policy(), in.view, in.n, holds<decltype(less)>{less}, answer,
                                 check.count_of({std::same_as<Answer, whether_hit> ? 1 : in.n.bound}, options...));
}

}  // namespace detail

/// Returns the length of the longest sorted prefix of `keys`. The options are `[, compare][, into]`. Waits for the
/// result unless given `into`. Throws std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range Keys, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto is_sorted_until(const Policy& policy, const Keys& keys, Options... options) {
  return detail::find_inversion(detail::checks(policy, "is_sorted_until"), keys,
                                detail::second_of_pair{detail::length_of(keys)}, options...);
}

/// Returns whether no key is less than the one before it. The options are `[, compare][, into]`. Waits for the result
/// unless given `into`. Throws std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range Keys, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto is_sorted(const Policy& policy, const Keys& keys, Options... options) {
  return detail::find_inversion(detail::checks(policy, "is_sorted"), keys, detail::whether_hit{false}, options...);
}

/// Returns an iterator to the end of the longest sorted prefix of [first, last). The options are `[, compare][, into]`.
/// Waits for the result unless given `into`, which gets the prefix's length. Throws std::invalid_argument for a
/// reversed range, and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, detail::random_access Keys, class... Options>
WEFT_HOST_DEVICE auto is_sorted_until(const Policy& policy, Keys first, const Keys& last, Options... options) {
  return weft::is_sorted_until(policy, detail::between("is_sorted_until", first, last), options...,
                               detail::as_iterator_result(detail::returned{}, first));
}

/// Returns whether no key in [first, last) is less than the one before it. The options are `[, compare][, into]`. Waits
/// for the result unless given `into`. Throws std::invalid_argument for a reversed range, and std::bad_alloc if there
/// is no memory for scratch.
template <execution_policy Policy, detail::random_access Keys, class... Options>
WEFT_HOST_DEVICE auto is_sorted(const Policy& policy, Keys first, const Keys& last, Options... options) {
  return weft::is_sorted(policy, detail::between("is_sorted", first, last), options...);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
