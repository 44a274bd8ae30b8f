// Asking whether a range is sorted.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/hide_macros.hpp>
#include <weft/detail/core/ordering.hpp>
#include <weft/search/find.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// The end of the sorted start, given the first pair of neighbours that is out of order.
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
  auto less = detail::comparator_for<value_t<decltype(in.view)>>(detail::given_or(std::less<>{}, options...));
  return detail::find_neighbours(check.policy(), in.view, in.n, holds<decltype(less)>{less}, answer,
                                 check.count_of({std::same_as<Answer, whether_hit> ? 1 : in.n.bound}, options...));
}

}  // namespace detail

/// `is_sorted_until(policy, keys[, compare][, into])` is the length of the longest sorted start of `keys`.
template <execution_policy Policy, input_range Keys, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto is_sorted_until(const Policy& policy, const Keys& keys, Options... options) {
  return detail::find_inversion(detail::checks(policy, "is_sorted_until"), keys,
                                detail::second_of_pair{detail::length_of(keys)}, options...);
}

/// `is_sorted(policy, keys[, compare][, into])` is whether no key is less than the one before it.
template <execution_policy Policy, input_range Keys, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto is_sorted(const Policy& policy, const Keys& keys, Options... options) {
  return detail::find_inversion(detail::checks(policy, "is_sorted"), keys, detail::whether_hit{false}, options...);
}

// The iterator forms, as Thrust has them. With `into`, they store what the range forms would.

template <execution_policy Policy, detail::random_access Keys, class... Options>
WEFT_HOST_DEVICE auto is_sorted_until(const Policy& policy, Keys first, const Keys& last, Options... options) {
  return weft::is_sorted_until(policy, detail::between("is_sorted_until", first, last), options...,
                               detail::past(detail::returned{}, first));
}

template <execution_policy Policy, detail::random_access Keys, class... Options>
WEFT_HOST_DEVICE auto is_sorted(const Policy& policy, Keys first, const Keys& last, Options... options) {
  return weft::is_sorted(policy, detail::between("is_sorted", first, last), options...);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
