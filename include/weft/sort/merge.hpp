// Merging sorted ranges, and asking whether a range is sorted.
#pragma once

#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <weft/backend/host/merge.hpp>
#include <weft/reduce.hpp>
#include <weft/sort/arguments.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/backend/cuda/merge.cuh>
#endif

namespace weft {
namespace detail {

// Keys whose type the host cannot see are compared as outputs.
template <class Left, class Right, class Out>
using merged_key_t =
    std::common_type_t<first_given_t<value_t<Left>, value_t<Out>>, first_given_t<value_t<Right>, value_t<Out>>>;

template <execution_policy Policy, class Left, class Right, class Out, comparator Compare>
void merge_columns(const Policy& policy, const Left& left, length left_n, const Right& right, length right_n,
                   const Out& out, const Compare& compare) {
  using Key = merged_key_t<decltype(left.keys), decltype(right.keys), decltype(out.keys)>;
  detail::merge<Key>(policy, left, left_n, right, right_n, out, detail::comparator_for<Key>(compare));
}

// For each pair of neighbours, whether they are out of order.
template <execution_policy Policy, input_range Keys, comparator Compare>
auto inversions(const Policy& policy, const char* call, const Keys& keys, const Compare& compare) {
  auto view = detail::view_of(policy, {call, "keys"}, keys);
  auto before = detail::comparator_for<range_value_t<const Keys>>(compare);
  const std::int64_t pairs = std::max<std::int64_t>(detail::length_of(keys).bound - 1, 0);
  return std::pair(
      zip_transform_view<decltype(before), decltype(view), decltype(view)>{before, shifted(view, pairs > 0 ? 1 : 0),
                                                                           view},
      length{pairs});
}

struct index_if {
  std::int64_t otherwise;
  WEFT_HOST_DEVICE std::int64_t operator()(bool holds, std::int64_t index) const { return holds ? index : otherwise; }
};

struct least_index {
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t a, std::int64_t b) const { return lesser(a, b); }
};

}  // namespace detail

/// Merges two sorted ranges into `out`, which must not overlap them. Of keys that tie, those of `left` come first.
template <execution_policy Policy, input_range Left, input_range Right, output_range Out,
          detail::comparator Compare = std::less<>>
void merge(const Policy& policy, const Left& left, const Right& right, Out&& out, Compare compare = {}) {
  const auto left_n = detail::length_of(left);
  const auto right_n = detail::length_of(right);
  const detail::length n{left_n.bound + right_n.bound};
  const detail::columns from_left{detail::view_of(policy, {"merge", "left"}, left)};
  const detail::columns from_right{detail::view_of(policy, {"merge", "right"}, right)};
  const detail::columns to{detail::output_view_of(policy, {"merge", "out"}, out, n)};
  detail::require_disjoint({"merge", "out"}, to, n, "left", from_left, left_n);
  detail::require_disjoint({"merge", "out"}, to, n, "right", from_right, right_n);
  detail::merge_columns(policy, from_left, left_n, from_right, right_n, to, compare);
}

/// The same, and each key takes its value with it.
template <execution_policy Policy, input_range LeftKeys, input_range RightKeys, input_range LeftValues,
          input_range RightValues, output_range OutKeys, output_range OutValues,
          detail::comparator Compare = std::less<>>
void merge_by_key(const Policy& policy, const LeftKeys& left_keys, const RightKeys& right_keys,
                  const LeftValues& left_values, const RightValues& right_values, OutKeys&& out_keys,
                  OutValues&& out_values, Compare compare = {}) {
  constexpr const char* call = "merge_by_key";
  const auto left_n = detail::length_of(left_keys);
  const auto right_n = detail::length_of(right_keys);
  const detail::length n{left_n.bound + right_n.bound};
  detail::require_same_length({call, "left_values"}, left_values, "left_keys", left_n);
  detail::require_same_length({call, "right_values"}, right_values, "right_keys", right_n);
  const detail::columns left{detail::view_of(policy, {call, "left_keys"}, left_keys),
                             detail::view_of(policy, {call, "left_values"}, left_values)};
  const detail::columns right{detail::view_of(policy, {call, "right_keys"}, right_keys),
                              detail::view_of(policy, {call, "right_values"}, right_values)};
  const detail::columns out{detail::output_view_of(policy, {call, "out_keys"}, out_keys, n),
                            detail::output_view_of(policy, {call, "out_values"}, out_values, n)};
  const auto require_unread = [&](const char* name, const auto& output) {
    detail::require_disjoint({call, name}, output, n, "left_keys", left.keys, left_n);
    detail::require_disjoint({call, name}, output, n, "left_values", left.values, left_n);
    detail::require_disjoint({call, name}, output, n, "right_keys", right.keys, right_n);
    detail::require_disjoint({call, name}, output, n, "right_values", right.values, right_n);
  };
  require_unread("out_keys", out.keys);
  require_unread("out_values", out.values);
  detail::require_disjoint({call, "out_values"}, out.values, n, "out_keys", out.keys, n);
  detail::merge_columns(policy, left, left_n, right, right_n, out, compare);
}

/// The length of the longest sorted start of `keys`. Waits unless given `into`.
template <execution_policy Policy, input_range Keys, detail::comparator Compare,
          detail::destination Result = detail::returned>
auto is_sorted_until(const Policy& policy, const Keys& keys, Compare compare, Result result = {}) {
  detail::require_writable(policy, "is_sorted_until", result);
  const std::int64_t n = detail::length_of(keys).bound;
  auto [inverted, pairs] = detail::inversions(policy, "is_sorted_until", keys, compare);
  using indices = detail::zip_transform_view<detail::index_if, decltype(inverted), detail::iota_view<std::int64_t>>;
  return detail::reduce(policy, indices{{n}, inverted, {1}}, pairs, n, detail::least_index{}, result);
}

template <execution_policy Policy, input_range Keys, detail::destination Result = detail::returned>
auto is_sorted_until(const Policy& policy, const Keys& keys, Result result = {}) {
  return weft::is_sorted_until(policy, keys, std::less<>{}, result);
}

/// Whether no key is less than the one before it. Waits unless given `into`.
template <execution_policy Policy, input_range Keys, detail::comparator Compare,
          detail::destination Result = detail::returned>
auto is_sorted(const Policy& policy, const Keys& keys, Compare compare, Result result = {}) {
  detail::require_writable(policy, "is_sorted", result);
  auto [inverted, pairs] = detail::inversions(policy, "is_sorted", keys, compare);
  using in_order = detail::transform_view<std::logical_not<>, decltype(inverted)>;
  return detail::reduce(policy, in_order{{}, inverted}, pairs, true, std::logical_and<>{}, result);
}

template <execution_policy Policy, input_range Keys, detail::destination Result = detail::returned>
auto is_sorted(const Policy& policy, const Keys& keys, Result result = {}) {
  return weft::is_sorted(policy, keys, std::less<>{}, result);
}

// The iterator forms, as Thrust has them.

template <execution_policy Policy, detail::random_access Left, detail::random_access Right, detail::random_access Out,
          detail::comparator Compare = std::less<>>
Out merge(const Policy& policy, Left left_first, Left left_last, Right right_first, Right right_last, Out out,
          Compare compare = {}) {
  const auto left = detail::between("merge", left_first, left_last);
  const auto right = detail::between("merge", right_first, right_last);
  const detail::counted_range merged(out, left.size() + right.size());
  weft::merge(policy, left, right, merged, compare);
  return merged.end();
}

template <execution_policy Policy, detail::random_access Left, detail::random_access Right,
          detail::random_access LeftValues, detail::random_access RightValues, detail::random_access OutKeys,
          detail::random_access OutValues, detail::comparator Compare = std::less<>>
std::pair<OutKeys, OutValues> merge_by_key(const Policy& policy, Left left_first, Left left_last, Right right_first,
                                           Right right_last, LeftValues left_values, RightValues right_values,
                                           OutKeys out_keys, OutValues out_values, Compare compare = {}) {
  const auto left = detail::between("merge_by_key", left_first, left_last);
  const auto right = detail::between("merge_by_key", right_first, right_last);
  const detail::counted_range keys(out_keys, left.size() + right.size());
  const detail::counted_range values(out_values, keys.size());
  weft::merge_by_key(policy, left, right, detail::counted_range(left_values, left.size()),
                     detail::counted_range(right_values, right.size()), keys, values, compare);
  return {keys.end(), values.end()};
}

template <execution_policy Policy, detail::random_access Keys, detail::comparator Compare = std::less<>>
Keys is_sorted_until(const Policy& policy, Keys first, Keys last, Compare compare = {}) {
  return first + weft::is_sorted_until(policy, detail::between("is_sorted_until", first, last), compare);
}

// With `into`, it stores the length.
template <execution_policy Policy, detail::random_access Keys, class... Rest>
  requires(detail::is_stored<Rest> || ...)
void is_sorted_until(const Policy& policy, Keys first, Keys last, Rest... rest) {
  weft::is_sorted_until(policy, detail::between("is_sorted_until", first, last), rest...);
}

template <execution_policy Policy, detail::random_access Keys, class... Rest>
auto is_sorted(const Policy& policy, Keys first, Keys last, Rest... rest) {
  return weft::is_sorted(policy, detail::between("is_sorted", first, last), rest...);
}

}  // namespace weft
