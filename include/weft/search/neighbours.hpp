// Searches that compare each item with another of its range: the next one, or its parent in a binary heap.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/core/ordering.hpp>
#include <weft/search/find.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class View, class Equal>
struct equals_next {
  using accessor_result = bool;
  View view;
  length n;
  holds<Equal> equal;

  WEFT_HOST_DEVICE bool operator()(auto accessor, std::int64_t i) const {
    const std::int64_t next = min(i + 1, n.read() - 1);
    return next > i && accessor.call(equal, accessor.read(view, i), accessor.read(view, next));
  }
};

template <class View, class Compare>
struct exceeds_parent {
  using accessor_result = bool;
  View view;
  holds<Compare> less;

  WEFT_HOST_DEVICE bool operator()(auto accessor, std::int64_t i) const {
    return i > 0 && accessor.call(less, accessor.read(view, (i - 1) / 2), accessor.read(view, i));
  }
};

template <execution_policy Policy, input_range In, class Answer, class... Options>
WEFT_HOST_DEVICE auto find_heap_end(const checks<Policy>& check, const In& in, Answer answer,
                                    const Options&... options) {
  const auto source = check.input("in", in);
  using View = decltype(source.view);
  auto less = detail::comparator_for<value_t<View>>(detail::option_or(std::less<>{}, options...));
  return detail::find_first(
      check.policy(), detail::transformed(exceeds_parent<View, decltype(less)>{source.view, {less}}, index_view{0}),
      source.n, answer, check.count_of({answer(source.n.bound, source.n.bound)}, options...));
}

}  // namespace detail

/// `adjacent_find(policy, in[, equal][, into])` returns the lowest index i with `equal(in[i], in[i + 1])`, or the
/// length if there is none. Waits for the result unless given `into`. Throws std::invalid_argument for unreachable
/// memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto adjacent_find(const Policy& policy, const In& in, Options... options) {
  const detail::checks check(policy, "adjacent_find");
  const auto source = check.input("in", in);
  auto equal = detail::option_or(std::equal_to<>{}, options...);
  const detail::equals_next<decltype(source.view), decltype(equal)> test{source.view, source.n, {equal}};
  return detail::find_first(policy, detail::transformed(test, detail::index_view{0}), source.n, detail::index_of_hit{},
                            check.count_of(source.n, options...));
}

/// `is_heap_until(policy, in[, compare][, into])` returns the length of the longest prefix that is a max-heap.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto is_heap_until(const Policy& policy, const In& in, Options... options) {
  return detail::find_heap_end(detail::checks(policy, "is_heap_until"), in, detail::index_of_hit{}, options...);
}

/// `is_heap(policy, in[, compare][, into])` returns whether the items are a max-heap.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory, and std::bad_alloc
/// for scratch.
template <execution_policy Policy, input_range In, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto is_heap(const Policy& policy, const In& in, Options... options) {
  return detail::find_heap_end(detail::checks(policy, "is_heap"), in, detail::whether_hit{false}, options...);
}

// Iterator overloads, with the standard library's argument order and return values.

/// `adjacent_find(policy, first, last[, equal][, into])` returns an iterator to the first item that equals the next, or
/// `last`. `into` stores its index.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class... Options>
WEFT_HOST_DEVICE auto adjacent_find(const Policy& policy, In first, const In& last, Options... options) {
  return weft::adjacent_find(policy, detail::between("adjacent_find", first, last), options...,
                             detail::as_iterator_result(detail::returned{}, first));
}

/// `is_heap_until(policy, first, last[, compare][, into])` returns the end of the longest prefix that is a max-heap.
/// `into` stores its index.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class... Options>
WEFT_HOST_DEVICE auto is_heap_until(const Policy& policy, In first, const In& last, Options... options) {
  return weft::is_heap_until(policy, detail::between("is_heap_until", first, last), options...,
                             detail::as_iterator_result(detail::returned{}, first));
}

/// `is_heap(policy, first, last[, compare][, into])` returns whether the items are a max-heap.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first` or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class... Options>
WEFT_HOST_DEVICE auto is_heap(const Policy& policy, In first, const In& last, Options... options) {
  return weft::is_heap(policy, detail::between("is_heap", first, last), options...);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
