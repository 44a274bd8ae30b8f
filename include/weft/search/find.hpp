// Searches from the front, which stop soon after the first hit. An index is the length if nothing is found. Each call
// waits for its result unless it is given `into`.
#pragma once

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

// Whether the index is the end of both ranges.
struct whether_equal {
  length left;
  length right;
  WEFT_HOST_DEVICE bool operator()(std::int64_t index, std::int64_t /*n*/) const {
    return index == left.read() && index == right.read();
  }
};

template <class Flags>
struct flag_or_end {
  using composite_result = bool;
  Flags flags;
  length left;
  length right;

  WEFT_HOST_DEVICE bool operator()(auto accessor, std::int64_t i) const {
    return i >= min(left.read(), right.read()) || accessor.read(flags, i);
  }
};

// Looks at `most` items at most.
template <execution_policy Policy, input_range Left, input_range Right, class Answer, class... Options>
WEFT_HOST_DEVICE auto find_difference(const checks<Policy>& check, const Left& left, const Right& right,
                                      std::int64_t most, Answer answer, const Options&... options) {
  const auto a = check.input("left", left);
  const auto b = check.input("right", right);
  auto equal = detail::given_or(std::equal_to<>{}, options...);
  auto differs = detail::transformed(fails<decltype(equal)>{equal}, a.view, b.view);
  const length n{min(most, min(a.n.bound, b.n.bound))};
  const auto result = check.count_of({std::same_as<Answer, whether_equal> ? 1 : n.bound}, options...);
  if constexpr (leading<Left> || leading<Right>) {
    const auto flags = detail::transformed(flag_or_end<decltype(differs)>{differs, a.n, b.n}, index_view{0});
    return detail::find_first(check.policy(), flags, n, answer, result);
  } else {
    return detail::find_first(check.policy(), differs, n, answer, result);
  }
}

}  // namespace detail

/// The index of the first item that equals `value`.
template <execution_policy Policy, input_range In, class T, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find(const Policy& policy, const In& in, T value, Result result = {}) {
  return detail::find_item(detail::checks(policy, "find"), in, detail::equals<detail::plain_t<T>>{value},
                           detail::index_of_hit{}, result);
}

/// The index of the first item that satisfies `predicate`.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find_if(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::find_item(detail::checks(policy, "find_if"), in, detail::holds<Predicate>{predicate},
                           detail::index_of_hit{}, result);
}

/// The index of the first item that does not.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find_if_not(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::find_item(detail::checks(policy, "find_if_not"), in, detail::fails<Predicate>{predicate},
                           detail::index_of_hit{}, result);
}

/// Whether some item satisfies `predicate`.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto any_of(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::find_item(detail::checks(policy, "any_of"), in, detail::holds<Predicate>{predicate},
                           detail::whether_hit{true}, result);
}

/// Whether every item does.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto all_of(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::find_item(detail::checks(policy, "all_of"), in, detail::fails<Predicate>{predicate},
                           detail::whether_hit{false}, result);
}

/// Whether no item does.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto none_of(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::find_item(detail::checks(policy, "none_of"), in, detail::holds<Predicate>{predicate},
                           detail::whether_hit{false}, result);
}

/// Whether all items that satisfy `predicate` come before all that do not.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto is_partitioned(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  const detail::checks check(policy, "is_partitioned");
  const auto source = check.input("in", in);
  return detail::find_neighbours(policy, detail::transformed(detail::holds<Predicate>{predicate}, source.view),
                                 source.n, std::greater<>{}, detail::whether_hit{false}, check.result(result));
}

/// `mismatch(policy, left, right[, equal][, into])` is the first index at which the ranges differ, or the shorter ends.
template <execution_policy Policy, input_range Left, input_range Right, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto mismatch(const Policy& policy, const Left& left, const Right& right, Options... options) {
  return detail::find_difference(detail::checks(policy, "mismatch"), left, right, INT64_MAX, detail::index_of_hit{},
                                 options...);
}

/// `equal(policy, left, right[, equal][, into])` is whether the ranges have the same length and the same items.
template <execution_policy Policy, input_range Left, input_range Right, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto equal(const Policy& policy, const Left& left, const Right& right, Options... options) {
  const detail::whether_equal answer{detail::length_of(left), detail::length_of(right)};
  const bool may_be_equal = detail::leading<Left> || detail::leading<Right> || answer.left.bound == answer.right.bound;
  return detail::find_difference(detail::checks(policy, "equal"), left, right, may_be_equal ? INT64_MAX : 0, answer,
                                 options...);
}

// The iterator forms, as Thrust has them. With `into`, they store what the range forms would.

template <execution_policy Policy, detail::random_access In, detail::operand T,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find(const Policy& policy, In first, const In& last, T value, Result result = {}) {
  return weft::find(policy, detail::between("find", first, last), value, detail::past(result, first));
}

template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find_if(const Policy& policy, In first, const In& last, Predicate predicate, Result result = {}) {
  return weft::find_if(policy, detail::between("find_if", first, last), predicate, detail::past(result, first));
}

template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto find_if_not(const Policy& policy, In first, const In& last, Predicate predicate,
                                  Result result = {}) {
  return weft::find_if_not(policy, detail::between("find_if_not", first, last), predicate, detail::past(result, first));
}

template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto any_of(const Policy& policy, In first, const In& last, Predicate predicate, Result result = {}) {
  return weft::any_of(policy, detail::between("any_of", first, last), predicate, result);
}

template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto all_of(const Policy& policy, In first, const In& last, Predicate predicate, Result result = {}) {
  return weft::all_of(policy, detail::between("all_of", first, last), predicate, result);
}

template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto none_of(const Policy& policy, In first, const In& last, Predicate predicate, Result result = {}) {
  return weft::none_of(policy, detail::between("none_of", first, last), predicate, result);
}

template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto is_partitioned(const Policy& policy, In first, const In& last, Predicate predicate,
                                     Result result = {}) {
  return weft::is_partitioned(policy, detail::between("is_partitioned", first, last), predicate, result);
}

template <execution_policy Policy, detail::random_access Left, detail::random_access Right, class... Options>
WEFT_HOST_DEVICE auto mismatch(const Policy& policy, Left first, const Left& last, Right right, Options... options) {
  const auto left = detail::between("mismatch", first, last);
  return weft::mismatch(policy, left, left.alike(right), options..., detail::past(detail::returned{}, first, right));
}

template <execution_policy Policy, detail::random_access Left, detail::random_access Right, class... Options>
WEFT_HOST_DEVICE auto equal(const Policy& policy, Left first, const Left& last, Right right, Options... options) {
  const auto left = detail::between("equal", first, last);
  return weft::equal(policy, left, left.alike(right), options...);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
