// Operations on sorted ranges as multisets, as the standard library defines them.
//
// Each call ends in `[, compare][, into]`. It returns how many keys it wrote, and waits for that unless it is given
// `into`. The output must have room for the most that there could be, and must not overlap the inputs.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/backend/sets.hpp>
#include <weft/detail/core/mistakes.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/sort/two_sorted.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

WEFT_HOST_DEVICE constexpr set_rule union_rule() { return {.left_only = true, .matched = true, .right_only = true}; }
WEFT_HOST_DEVICE constexpr set_rule intersection_rule() {
  return {.left_only = false, .matched = true, .right_only = false};
}
WEFT_HOST_DEVICE constexpr set_rule difference_rule() {
  return {.left_only = true, .matched = false, .right_only = false};
}
WEFT_HOST_DEVICE constexpr set_rule symmetric_difference_rule() {
  return {.left_only = true, .matched = false, .right_only = true};
}

template <input_range Left, input_range Right>
WEFT_HOST_DEVICE length max_outputs(set_rule rule, const Left& left, const Right& right) {
  return {rule.max_outputs(detail::length_of(left).bound, detail::length_of(right).bound)};
}

template <execution_policy Policy, class Sorted, class... Options>
WEFT_HOST_DEVICE auto apply_to(const checks<Policy>& check, set_rule rule, const Sorted& sets,
                               const Options&... options) {
  return detail::set_operation(check.policy(), rule, sets.left, sets.left_n, sets.right, sets.right_n, sets.out,
                               sets.comparator(detail::option_or(std::less<>{}, options...)),
                               check.count_of({rule.max_outputs(sets.left_n.bound, sets.right_n.bound)}, options...),
                               sets.room);
}

template <execution_policy Policy, input_range Left, input_range Right, output_range Out, class... Options>
WEFT_HOST_DEVICE auto combine_sets(const checks<Policy>& check, set_rule rule, const Left& left, const Right& right,
                                   Out& out, const Options&... options) {
  return detail::apply_to(check, rule,
                          detail::check_two_sorted(check, left, right, out, detail::max_outputs(rule, left, right)),
                          options...);
}

template <execution_policy Policy, class LeftKeys, class RightKeys, class LeftValues, class RightValues, class OutKeys,
          class OutValues, class... Options>
WEFT_HOST_DEVICE auto combine_maps(const checks<Policy>& check, set_rule rule, const LeftKeys& left_keys,
                                   const RightKeys& right_keys, const LeftValues& left_values,
                                   const RightValues& right_values, OutKeys& out_keys, OutValues& out_values,
                                   const Options&... options) {
  const length room = detail::max_outputs(rule, left_keys, right_keys);
  return detail::apply_to(
      check, rule,
      detail::check_two_sorted(check, left_keys, right_keys, left_values, right_values, out_keys, out_values, room),
      options...);
}

}  // namespace detail

/// Writes the keys that are in either input, in order, and returns their number. The inputs are multisets sorted by
/// `compare`. `out` needs room only for the result, and must overlap nothing. The options are `[, compare][, into]`.
/// Waits for the count unless given `into`. Throws std::invalid_argument for overlap or a short output (on the GPU, at
/// the next wait), and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range Left, input_range Right, output_range Out, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto set_union(const Policy& policy, const Left& left, const Right& right, Out&& out,
                                Options... options) {
  return detail::combine_sets(detail::checks(policy, "set_union"), detail::union_rule(), left, right, out, options...);
}

/// Writes the keys that are in both inputs, in order, and returns their number. The inputs are multisets sorted by
/// `compare`. `out` needs room only for the result, and must overlap nothing. The options are `[, compare][, into]`.
/// Waits for the count unless given `into`. Throws std::invalid_argument for overlap or a short output (on the GPU, at
/// the next wait), and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range Left, input_range Right, output_range Out, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto set_intersection(const Policy& policy, const Left& left, const Right& right, Out&& out,
                                       Options... options) {
  return detail::combine_sets(detail::checks(policy, "set_intersection"), detail::intersection_rule(), left, right, out,
                              options...);
}

/// Writes the keys of the left input that are not in the right, in order, and returns their number. The inputs are
/// multisets sorted by `compare`. `out` needs room only for the result, and must overlap nothing. The options are `[,
/// compare][, into]`. Waits for the count unless given `into`. Throws std::invalid_argument for overlap or a short
/// output (on the GPU, at the next wait), and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range Left, input_range Right, output_range Out, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto set_difference(const Policy& policy, const Left& left, const Right& right, Out&& out,
                                     Options... options) {
  return detail::combine_sets(detail::checks(policy, "set_difference"), detail::difference_rule(), left, right, out,
                              options...);
}

/// Writes the keys that are in only one of the inputs, in order, and returns their number. The inputs are multisets
/// sorted by `compare`. `out` needs room only for the result, and must overlap nothing. The options are `[, compare][,
/// into]`. Waits for the count unless given `into`. Throws std::invalid_argument for overlap or a short output (on the
/// GPU, at the next wait), and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range Left, input_range Right, output_range Out, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto set_symmetric_difference(const Policy& policy, const Left& left, const Right& right, Out&& out,
                                               Options... options) {
  return detail::combine_sets(detail::checks(policy, "set_symmetric_difference"), detail::symmetric_difference_rule(),
                              left, right, out, options...);
}

/// Writes the keys that are in either input, with their values, in order, and returns their number. Of two keys that
/// match, the left one is taken. The inputs are multisets sorted by `compare`, with a value for each key. Each output
/// needs room only for the result, and must overlap nothing. The options are `[, compare][, into]`. Waits for the count
/// unless given `into`. Throws std::invalid_argument for wrong lengths, overlap or a short output (on the GPU, at the
/// next wait), and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range LeftKeys, input_range RightKeys, input_range LeftValues,
          input_range RightValues, output_range OutKeys, output_range OutValues, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto set_union_by_key(const Policy& policy, const LeftKeys& left_keys, const RightKeys& right_keys,
                                       const LeftValues& left_values, const RightValues& right_values,
                                       OutKeys&& out_keys, OutValues&& out_values, Options... options) {
  return detail::combine_maps(detail::checks(policy, "set_union_by_key"), detail::union_rule(), left_keys, right_keys,
                              left_values, right_values, out_keys, out_values, options...);
}

/// Writes the keys that are in both inputs, with their values, in order, and returns their number. Of two keys that
/// match, the left one is taken. The inputs are multisets sorted by `compare`, with a value for each left key. Each
/// output needs room only for the result, and must overlap nothing. The options are `[, compare][, into]`. Waits for
/// the count unless given `into`. Throws std::invalid_argument for wrong lengths, overlap or a short output (on the
/// GPU, at the next wait), and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range LeftKeys, input_range RightKeys, input_range LeftValues,
          output_range OutKeys, output_range OutValues, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto set_intersection_by_key(const Policy& policy, const LeftKeys& left_keys,
                                              const RightKeys& right_keys, const LeftValues& left_values,
                                              OutKeys&& out_keys, OutValues&& out_values, Options... options) {
  const detail::unsized_range never_read(detail::begin_of(left_values));
  return detail::combine_maps(detail::checks(policy, "set_intersection_by_key"), detail::intersection_rule(), left_keys,
                              right_keys, left_values, never_read, out_keys, out_values, options...);
}

/// Writes the keys of the left input that are not in the right, with their values, in order, and returns their number.
/// The inputs are multisets sorted by `compare`, with a value for each key. Each output needs room only for the result,
/// and must overlap nothing. The options are `[, compare][, into]`. Waits for the count unless given `into`. Throws
/// std::invalid_argument for wrong lengths, overlap or a short output (on the GPU, at the next wait), and
/// std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range LeftKeys, input_range RightKeys, input_range LeftValues,
          input_range RightValues, output_range OutKeys, output_range OutValues, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto set_difference_by_key(const Policy& policy, const LeftKeys& left_keys,
                                            const RightKeys& right_keys, const LeftValues& left_values,
                                            const RightValues& right_values, OutKeys&& out_keys, OutValues&& out_values,
                                            Options... options) {
  return detail::combine_maps(detail::checks(policy, "set_difference_by_key"), detail::difference_rule(), left_keys,
                              right_keys, left_values, right_values, out_keys, out_values, options...);
}

/// Writes the keys that are in only one of the inputs, with their values, in order, and returns their number. The
/// inputs are multisets sorted by `compare`, with a value for each key. Each output needs room only for the result, and
/// must overlap nothing. The options are `[, compare][, into]`. Waits for the count unless given `into`. Throws
/// std::invalid_argument for wrong lengths, overlap or a short output (on the GPU, at the next wait), and
/// std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, input_range LeftKeys, input_range RightKeys, input_range LeftValues,
          input_range RightValues, output_range OutKeys, output_range OutValues, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto set_symmetric_difference_by_key(const Policy& policy, const LeftKeys& left_keys,
                                                      const RightKeys& right_keys, const LeftValues& left_values,
                                                      const RightValues& right_values, OutKeys&& out_keys,
                                                      OutValues&& out_values, Options... options) {
  return detail::combine_maps(detail::checks(policy, "set_symmetric_difference_by_key"),
                              detail::symmetric_difference_rule(), left_keys, right_keys, left_values, right_values,
                              out_keys, out_values, options...);
}

/// Writes the keys that are in either input, in order, and returns the end of the output. The inputs are multisets
/// sorted by `compare`. `out` must have room for the result, and overlap nothing. The options are
/// `[, compare][, into]`. Waits for the count unless given `into`, which gets that count. Throws std::invalid_argument
/// for a reversed range or overlap, and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right, detail::random_access Out,
          class... Options>
WEFT_HOST_DEVICE auto set_union(const Policy& policy, Left left_first, const Left& left_last, Right right_first,
                                const Right& right_last, Out out, Options... options) {
  return weft::set_union(policy, detail::between("set_union", left_first, left_last),
                         detail::between("set_union", right_first, right_last),
                         detail::unsized_range(out, left_first != left_last), options...,
                         detail::as_iterator_result(detail::returned{}, out));
}

/// Writes the keys that are in both inputs, in order, and returns the end of the output. The inputs are multisets
/// sorted by `compare`. `out` must have room for the result, and overlap nothing. The options are
/// `[, compare][, into]`. Waits for the count unless given `into`, which gets that count. Throws std::invalid_argument
/// for a reversed range or overlap, and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right, detail::random_access Out,
          class... Options>
WEFT_HOST_DEVICE auto set_intersection(const Policy& policy, Left left_first, const Left& left_last, Right right_first,
                                       const Right& right_last, Out out, Options... options) {
  return weft::set_intersection(policy, detail::between("set_intersection", left_first, left_last),
                                detail::between("set_intersection", right_first, right_last),
                                detail::unsized_range(out), options...,
                                detail::as_iterator_result(detail::returned{}, out));
}

/// Writes the keys of the left input that are not in the right, in order, and returns the end of the output. The inputs
/// are multisets sorted by `compare`. `out` must have room for the result, and overlap nothing. The options are
/// `[, compare][, into]`. Waits for the count unless given `into`, which gets that count. Throws std::invalid_argument
/// for a reversed range or overlap, and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right, detail::random_access Out,
          class... Options>
WEFT_HOST_DEVICE auto set_difference(const Policy& policy, Left left_first, const Left& left_last, Right right_first,
                                     const Right& right_last, Out out, Options... options) {
  return weft::set_difference(policy, detail::between("set_difference", left_first, left_last),
                              detail::between("set_difference", right_first, right_last), detail::unsized_range(out),
                              options..., detail::as_iterator_result(detail::returned{}, out));
}

/// Writes the keys that are in only one of the inputs, in order, and returns the end of the output. The inputs are
/// multisets sorted by `compare`. `out` must have room for the result, and overlap nothing. The options are
/// `[, compare][, into]`. Waits for the count unless given `into`, which gets that count. Throws std::invalid_argument
/// for a reversed range or overlap, and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right, detail::random_access Out,
          class... Options>
WEFT_HOST_DEVICE auto set_symmetric_difference(const Policy& policy, Left left_first, const Left& left_last,
                                               Right right_first, const Right& right_last, Out out,
                                               Options... options) {
  return weft::set_symmetric_difference(policy, detail::between("set_symmetric_difference", left_first, left_last),
                                        detail::between("set_symmetric_difference", right_first, right_last),
                                        detail::unsized_range(out), options...,
                                        detail::as_iterator_result(detail::returned{}, out));
}

/// Writes the keys that are in either input, with their values, in order, and returns the ends of both outputs. Of two
/// keys that match, the left one is taken. The inputs are multisets sorted by `compare`, with a value for each key.
/// Each output must have room for the result, and overlap nothing. The options are `[, compare][, into]`. Waits for the
/// count unless given `into`, which gets that count. Throws std::invalid_argument for a reversed range or overlap, and
/// std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right,
          detail::random_access LeftValues, detail::random_access RightValues, detail::random_access OutKeys,
          detail::random_access OutValues, class... Options>
WEFT_HOST_DEVICE auto set_union_by_key(const Policy& policy, Left left_first, const Left& left_last, Right right_first,
                                       const Right& right_last, LeftValues left_values, RightValues right_values,
                                       OutKeys out_keys, OutValues out_values, Options... options) {
  const auto left = detail::between("set_union_by_key", left_first, left_last);
  const auto right = detail::between("set_union_by_key", right_first, right_last);
  return weft::set_union_by_key(policy, left, right, left.with_begin(left_values), right.with_begin(right_values),
                                detail::unsized_range(out_keys), detail::unsized_range(out_values), options...,
                                detail::as_iterator_result(detail::returned{}, out_keys, out_values));
}

/// Writes the keys that are in both inputs, with their values, in order, and returns the ends of both outputs. Of two
/// keys that match, the left one is taken. The inputs are multisets sorted by `compare`, with a value for each left
/// key. Each output must have room for the result, and overlap nothing. The options are `[, compare][, into]`. Waits
/// for the count unless given `into`, which gets that count. Throws std::invalid_argument for a reversed range or
/// overlap, and std::bad_alloc if there is no memory for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right,
          detail::random_access LeftValues, detail::random_access OutKeys, detail::random_access OutValues,
          class... Options>
WEFT_HOST_DEVICE auto set_intersection_by_key(const Policy& policy, Left left_first, const Left& left_last,
                                              Right right_first, const Right& right_last, LeftValues left_values,
                                              OutKeys out_keys, OutValues out_values, Options... options) {
  const auto left = detail::between("set_intersection_by_key", left_first, left_last);
  const auto right = detail::between("set_intersection_by_key", right_first, right_last);
  return weft::set_intersection_by_key(policy, left, right, left.with_begin(left_values),
                                       detail::unsized_range(out_keys), detail::unsized_range(out_values), options...,
                                       detail::as_iterator_result(detail::returned{}, out_keys, out_values));
}

/// Writes the keys of the left input that are not in the right, with their values, in order, and returns the ends of
/// both outputs. The inputs are multisets sorted by `compare`, with a value for each key. Each output must have room
/// for the result, and overlap nothing. The options are `[, compare][, into]`. Waits for the count unless given `into`,
/// which gets that count. Throws std::invalid_argument for a reversed range or overlap, and std::bad_alloc if there is
/// no memory for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right,
          detail::random_access LeftValues, detail::random_access RightValues, detail::random_access OutKeys,
          detail::random_access OutValues, class... Options>
WEFT_HOST_DEVICE auto set_difference_by_key(const Policy& policy, Left left_first, const Left& left_last,
                                            Right right_first, const Right& right_last, LeftValues left_values,
                                            RightValues right_values, OutKeys out_keys, OutValues out_values,
                                            Options... options) {
  const auto left = detail::between("set_difference_by_key", left_first, left_last);
  const auto right = detail::between("set_difference_by_key", right_first, right_last);
  return weft::set_difference_by_key(policy, left, right, left.with_begin(left_values), right.with_begin(right_values),
                                     detail::unsized_range(out_keys), detail::unsized_range(out_values), options...,
                                     detail::as_iterator_result(detail::returned{}, out_keys, out_values));
}

/// Writes the keys that are in only one of the inputs, with their values, in order, and returns the ends of both
/// outputs. The inputs are multisets sorted by `compare`, with a value for each key. Each output must have room for the
/// result, and overlap nothing. The options are `[, compare][, into]`. Waits for the count unless given `into`, which
/// gets that count. Throws std::invalid_argument for a reversed range or overlap, and std::bad_alloc if there is no
/// memory for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right,
          detail::random_access LeftValues, detail::random_access RightValues, detail::random_access OutKeys,
          detail::random_access OutValues, class... Options>
WEFT_HOST_DEVICE auto set_symmetric_difference_by_key(const Policy& policy, Left left_first, const Left& left_last,
                                                      Right right_first, const Right& right_last,
                                                      LeftValues left_values, RightValues right_values,
                                                      OutKeys out_keys, OutValues out_values, Options... options) {
  const auto left = detail::between("set_symmetric_difference_by_key", left_first, left_last);
  const auto right = detail::between("set_symmetric_difference_by_key", right_first, right_last);
  return weft::set_symmetric_difference_by_key(policy, left, right, left.with_begin(left_values),
                                               right.with_begin(right_values), detail::unsized_range(out_keys),
                                               detail::unsized_range(out_values), options...,
                                               detail::as_iterator_result(detail::returned{}, out_keys, out_values));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, set_difference, set_difference_by_key, set_intersection,
                     set_intersection_by_key, set_symmetric_difference, set_symmetric_difference_by_key, set_union,
                     set_union_by_key)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
