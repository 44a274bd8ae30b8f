// Merging sorted ranges.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <utility>
#include <weft/detail/backend/merge.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/sort/arguments.hpp>
#include <weft/detail/sort/two_sorted.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <execution_policy Policy, class Sorted, comparator Compare>
WEFT_HOST_DEVICE void merge_sorted(const Policy& policy, const Sorted& runs, const Compare& compare) {
  const std::int64_t n = runs.left_n.bound + runs.right_n.bound;
  if (runs.room.size < n) reject(runs.room.faults.argument_name, "has ", runs.room.size, " elements, but needs ", n);
  detail::merge(policy, runs.left, runs.left_n, runs.right, runs.right_n, runs.out, runs.comparator(compare));
}

}  // namespace detail

/// Merges two ranges that are sorted by `compare` into `out`, which must have room for both and overlap neither. Of
/// keys that tie, the left ones come first. Does not wait for the GPU. Throws std::invalid_argument for a short output
/// or overlap, and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range Left, input_range Right, output_range Out,
          detail::comparator Compare = std::less<>>
WEFT_HOST_DEVICE void merge(const Policy& policy, const Left& left, const Right& right, Out&& out,
                            Compare compare = {}) {
  const detail::length n{detail::length_of(left).bound + detail::length_of(right).bound};
  detail::merge_sorted(policy, detail::check_two_sorted(detail::checks(policy, "merge"), left, right, out, n), compare);
}

/// Merges two ranges of keys that are sorted by `compare`, and moves each key's value with it. Of keys that tie, the
/// left ones come first. Each input has as many values as keys. The outputs must have room for both inputs, and overlap
/// nothing. Does not wait for the GPU. Throws std::invalid_argument for wrong lengths or overlap, and std::bad_alloc if
/// there is no memory for scratch.
template <execution_policy Policy, input_range LeftKeys, input_range RightKeys, input_range LeftValues,
          input_range RightValues, output_range OutKeys, output_range OutValues,
          detail::comparator Compare = std::less<>>
WEFT_HOST_DEVICE void merge_by_key(const Policy& policy, const LeftKeys& left_keys, const RightKeys& right_keys,
                                   const LeftValues& left_values, const RightValues& right_values, OutKeys&& out_keys,
                                   OutValues&& out_values, Compare compare = {}) {
  const detail::checks check(policy, "merge_by_key");
  const detail::length n{detail::length_of(left_keys).bound + detail::length_of(right_keys).bound};
  const auto runs =
      detail::check_two_sorted(check, left_keys, right_keys, left_values, right_values, out_keys, out_values, n);
  detail::merge_sorted(policy, runs, compare);
}

/// Merges two iterator ranges that are sorted by `compare` to `out`, which must overlap neither, and returns the end of
/// the output. Of keys that tie, the left ones come first. Does not wait for the GPU. Throws std::invalid_argument for
/// a reversed range or overlap, and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right, detail::random_access Out,
          detail::comparator Compare = std::less<>>
WEFT_HOST_DEVICE Out merge(const Policy& policy, Left left_first, const Left& left_last, Right right_first,
                           const Right& right_last, Out out, Compare compare = {}) {
  const auto left = detail::between("merge", left_first, left_last);
  const auto right = detail::between("merge", right_first, right_last);
  const detail::counted_range merged(out, left.size() + right.size());
  weft::merge(policy, left, right, merged, compare);
  return merged.end();
}

/// Merges two iterator ranges of keys that are sorted by `compare`, moves each key's value with it, and returns the
/// ends of both outputs, which must overlap nothing. Of keys that tie, the left ones come first. Does not wait for the
/// GPU. Throws std::invalid_argument for a reversed range or overlap, and std::bad_alloc if there is no memory for
/// scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right,
          detail::random_access LeftValues, detail::random_access RightValues, detail::random_access OutKeys,
          detail::random_access OutValues, detail::comparator Compare = std::less<>>
WEFT_HOST_DEVICE std::pair<OutKeys, OutValues> merge_by_key(const Policy& policy, Left left_first,
                                                            const Left& left_last, Right right_first,
                                                            const Right& right_last, LeftValues left_values,
                                                            RightValues right_values, OutKeys out_keys,
                                                            OutValues out_values, Compare compare = {}) {
  const auto left = detail::between("merge_by_key", left_first, left_last);
  const auto right = detail::between("merge_by_key", right_first, right_last);
  const detail::counted_range keys(out_keys, left.size() + right.size());
  weft::merge_by_key(policy, left, right, left.with_begin(left_values), right.with_begin(right_values), keys,
                     keys.with_begin(out_values), compare);
  return detail::iterator_pair_of(keys.end(), keys.with_begin(out_values).end());
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
