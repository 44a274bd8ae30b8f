// Linear searches, which exit early: they stop reading soon after the first match.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/backend/find.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <execution_policy Policy, input_range In, class Test, class Answer, destination Result>
WEFT_HOST_DEVICE auto find_item(const checks<Policy>& check, const In& in, const Test& test, Answer answer,
                                const Result& result) {
  const auto source = check.input("in", in);
  return detail::find_first(check.policy(), detail::transformed(test, source.view), source.n, answer,
                            check.count_of({answer(source.n.bound, source.n.bound)}, result));
}

// Searches for an index i where `test(view[i + 1], view[i])`.
template <execution_policy Policy, class View, class Test, class Answer, destination Result>
WEFT_HOST_DEVICE auto find_neighbours(const Policy& policy, const View& view, length n, const Test& test, Answer answer,
                                      const Result& result) {
  const auto later = detail::shifted(view, n.bound > 0 ? 1 : 0);
  return detail::find_first(policy, detail::transformed(test, later, view), n.plus(-1), answer, result);
}

// The answer of `equal`: whether the first difference is at the end of both ranges.
struct whether_equal {
  length left;
  length right;
  WEFT_HOST_DEVICE bool operator()(std::int64_t index, std::int64_t /*n*/) const {
    return index == left.read() && index == right.read();
  }
};

// For ranges whose lengths lie in the policy's memory: the end of the shorter one counts as a difference.
template <class Flags>
struct flag_or_end {
  using accessor_result = bool;
  Flags flags;
  length left;
  length right;

  WEFT_HOST_DEVICE bool operator()(auto accessor, std::int64_t i) const {
    return i >= min(left.read(), right.read()) || accessor.read(flags, i);
  }
};

// Searches the first `max_items` pairs of items for one that differs.
template <execution_policy Policy, input_range Left, input_range Right, class Answer, class... Options>
WEFT_HOST_DEVICE auto find_difference(const checks<Policy>& check, const Left& left, const Right& right,
                                      std::int64_t max_items, Answer answer, const Options&... options) {
  const auto a = check.input("left", left);
  const auto b = check.input("right", right);
  auto equal = detail::option_or(std::equal_to<>{}, options...);
  auto differs = detail::transformed(fails<decltype(equal)>{equal}, a.view, b.view);
  const length n{min(max_items, min(a.n.bound, b.n.bound))};
  const auto result = check.count_of({std::same_as<Answer, whether_equal> ? 1 : n.bound}, options...);
  if constexpr (has_stored_length<Left> || has_stored_length<Right>) {
    const auto flags = detail::transformed(flag_or_end<decltype(differs)>{differs, a.n, b.n}, index_view{0});
    return detail::find_first(check.policy(), flags, n, answer, result);
  } else {
    return detail::find_first(check.policy(), differs, n, answer, result);
  }
}

}  // namespace detail

/// Returns the index of the first item that equals `value`, or the length if there is none.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, class T, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find(const Policy& policy, const In& in, T value, Result result = {}) {
  return detail::find_item(detail::checks(policy, "find"), in, detail::equals<detail::plain_t<T>>{value},
                           detail::index_of_hit{}, result);
}

/// Returns the index of the first item that satisfies `predicate`, or the length if there is none.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find_if(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::find_item(detail::checks(policy, "find_if"), in, detail::holds<Predicate>{predicate},
                           detail::index_of_hit{}, result);
}

/// Returns the index of the first item that does not satisfy `predicate`, or the length if there is none.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find_if_not(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::find_item(detail::checks(policy, "find_if_not"), in, detail::fails<Predicate>{predicate},
                           detail::index_of_hit{}, result);
}

/// Returns whether some item satisfies `predicate`, which is false for an empty range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory, and std::bad_alloc
/// for scratch.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto any_of(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::find_item(detail::checks(policy, "any_of"), in, detail::holds<Predicate>{predicate},
                           detail::whether_hit{true}, result);
}

/// Returns whether every item satisfies `predicate`, which is true for an empty range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory, and std::bad_alloc
/// for scratch.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto all_of(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::find_item(detail::checks(policy, "all_of"), in, detail::fails<Predicate>{predicate},
                           detail::whether_hit{false}, result);
}

/// Returns whether no item satisfies `predicate`, which is true for an empty range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory, and std::bad_alloc
/// for scratch.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto none_of(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::find_item(detail::checks(policy, "none_of"), in, detail::holds<Predicate>{predicate},
                           detail::whether_hit{false}, result);
}

/// Returns whether all items that satisfy `predicate` come before all that do not.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory, and std::bad_alloc
/// for scratch.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto is_partitioned(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  const detail::checks check(policy, "is_partitioned");
  const auto source = check.input("in", in);
  return detail::find_neighbours(policy, detail::transformed(detail::holds<Predicate>{predicate}, source.view),
                                 source.n, std::greater<>{}, detail::whether_hit{false}, check.result(result));
}

/// `mismatch(policy, left, right[, equal][, into])` returns the first index at which the ranges differ, or the length
/// of the shorter one if there is none. Their lengths may differ.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Left, input_range Right, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto mismatch(const Policy& policy, const Left& left, const Right& right, Options... options) {
  return detail::find_difference(detail::checks(policy, "mismatch"), left, right, INT64_MAX, detail::index_of_hit{},
                                 options...);
}

/// `equal(policy, left, right[, equal][, into])` returns whether the ranges have the same length and equal items.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory, and std::bad_alloc
/// for scratch.
template <execution_policy Policy, input_range Left, input_range Right, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto equal(const Policy& policy, const Left& left, const Right& right, Options... options) {
  const detail::whether_equal answer{detail::length_of(left), detail::length_of(right)};
  const bool may_be_equal =
      detail::has_stored_length<Left> || detail::has_stored_length<Right> || answer.left.bound == answer.right.bound;
  return detail::find_difference(detail::checks(policy, "equal"), left, right, may_be_equal ? INT64_MAX : 0, answer,
                                 options...);
}

// Iterator overloads, with Thrust's argument order and return values.

/// Returns an iterator to the first item of [first, last) that equals `value`, or `last`. `into` stores its index.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::operand T,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find(const Policy& policy, In first, const In& last, T value, Result result = {}) {
  return weft::find(policy, detail::between("find", first, last), value, detail::as_iterator_result(result, first));
}

/// Returns an iterator to the first item of [first, last) that satisfies `predicate`, or `last`. `into` stores its
/// index.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find_if(const Policy& policy, In first, const In& last, Predicate predicate, Result result = {}) {
  return weft::find_if(policy, detail::between("find_if", first, last), detail::by_reference<Predicate>{predicate},
                       detail::as_iterator_result(result, first));
}

/// Returns an iterator to the first item of [first, last) that does not satisfy `predicate`, or `last`. `into` stores
/// its index.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find_if_not(const Policy& policy, In first, const In& last, Predicate predicate,
                                  Result result = {}) {
  return weft::find_if_not(policy, detail::between("find_if_not", first, last),
                           detail::by_reference<Predicate>{predicate}, detail::as_iterator_result(result, first));
}

/// Returns whether some item of [first, last) satisfies `predicate`, which is false if there are none.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first` or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto any_of(const Policy& policy, In first, const In& last, Predicate predicate, Result result = {}) {
  return weft::any_of(policy, detail::between("any_of", first, last), detail::by_reference<Predicate>{predicate},
                      result);
}

/// Returns whether every item of [first, last) satisfies `predicate`, which is true if there are none.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first` or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto all_of(const Policy& policy, In first, const In& last, Predicate predicate, Result result = {}) {
  return weft::all_of(policy, detail::between("all_of", first, last), detail::by_reference<Predicate>{predicate},
                      result);
}

/// Returns whether no item of [first, last) satisfies `predicate`, which is true if there are none.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first` or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto none_of(const Policy& policy, In first, const In& last, Predicate predicate, Result result = {}) {
  return weft::none_of(policy, detail::between("none_of", first, last), detail::by_reference<Predicate>{predicate},
                       result);
}

/// Returns whether all items of [first, last) that satisfy `predicate` come before all that do not.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first` or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto is_partitioned(const Policy& policy, In first, const In& last, Predicate predicate,
                                     Result result = {}) {
  return weft::is_partitioned(policy, detail::between("is_partitioned", first, last),
                              detail::by_reference<Predicate>{predicate}, result);
}

/// `mismatch(policy, first, last, right[, equal][, into])` returns a pair of iterators to the first items that differ,
/// or to the ends of both ranges. `into` stores the index. `right` must have as many items as [first, last).
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right, class... Options>
WEFT_HOST_DEVICE auto mismatch(const Policy& policy, Left first, const Left& last, Right right, Options... options) {
  const auto left = detail::between("mismatch", first, last);
  return weft::mismatch(policy, left, left.with_begin(right), options...,
                        detail::as_iterator_result(detail::returned{}, first, right));
}

/// `equal(policy, first, last, right[, equal][, into])` returns whether each item of [first, last) equals its
/// counterpart from `right` on.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first` or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right, class... Options>
WEFT_HOST_DEVICE auto equal(const Policy& policy, Left first, const Left& last, Right right, Options... options) {
  const auto left = detail::between("equal", first, last);
  return weft::equal(policy, left, left.with_begin(right), options...);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
