// The destination of a call's result: returned to the caller, or stored in the policy's memory.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/common/axis.hpp>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/fault.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// The destination of a call that waits for its result and returns it.
struct returned {
  using value_type = none;
};

// The destination of a call that returns `finish(value)`, such as an iterator in place of an index.
template <class Finish>
struct returned_as {
  using value_type = none;
  Finish finish;
};

// The destination that `weft::into` makes. `OnDevice` says that the target's type shows it to be in GPU memory.
template <class T, bool OnDevice>
struct stored {
  using value_type = T;
  T* target;
  fault_reporter overflow{};  // names the call only if the value may be too large for an integer target
};

template <class Result>
inline constexpr bool is_stored = false;

template <class T, bool OnDevice>
inline constexpr bool is_stored<stored<T, OnDevice>> = true;

template <class Result>
inline constexpr bool is_returned = std::same_as<Result, returned>;

template <class Finish>
inline constexpr bool is_returned<returned_as<Finish>> = true;

template <class Result>
concept destination = is_returned<Result> || is_stored<Result>;

// An initial value or an operator, as opposed to the trailing `into` or axis that may take its place.
template <class T>
concept operand = !destination<T> && !std::same_as<T, axis>;

// Returns whether `value` fits in a `Target`, and reports an overflow fault if it does not. The check is skipped unless
// `overflow` names a call.
template <class Target, class T>
WEFT_HOST_DEVICE bool fits_or_report([[maybe_unused]] const fault_reporter& overflow, [[maybe_unused]] const T& value) {
  if constexpr (may_overflow<Target, T>) {
    if (overflow.argument_name.call == nullptr || detail::fits<Target>(detail::widen(value))) return true;
    overflow.report(fault_kind::overflow, detail::widen(value), width_of<Target>, is_signed<Target>);
    return false;
  } else {
    return true;
  }
}

template <destination Result>
WEFT_HOST_DEVICE fault_reporter overflow_reporter([[maybe_unused]] const Result& result) {
  if constexpr (is_stored<Result>) {
    return result.overflow;
  } else {
    return {};
  }
}

// Delivers a value that the calling thread already holds: stores it, or returns it.
WEFT_DETAIL_DESTROYS_VALUES
template <destination Result, class T>
WEFT_HOST_DEVICE auto deliver_value(const Result& result, T value) {
  if constexpr (is_stored<Result>) {
    using Target = typename Result::value_type;
    if (detail::fits_or_report<Target>(result.overflow, value))
      *result.target = detail::convert<Target>(std::move(value));
  } else if constexpr (std::same_as<Result, returned>) {
    return value;
  } else {
    return result.finish(value);
  }
}

// Returns a destination like `result`, except that a returned value passes through `step` first. A stored one does not.
template <destination Result, class Step>
WEFT_HOST_DEVICE auto transform_result(const Result& result, Step step) {
  if constexpr (is_stored<Result>) {
    return result;
  } else {
    const auto finish = [result, step](const auto& value) { return detail::deliver_value(result, step(value)); };
    return returned_as<std::remove_const_t<decltype(finish)>>{finish};
  }
}

template <class Pair>
concept integer_pair = integer<decltype(Pair::first)> && integer<decltype(Pair::second)>;

// Two indices, which any pair of integers can receive.
struct index_pair {
  std::int64_t first;
  std::int64_t second;

  template <integer_pair Pair>
  WEFT_HOST_DEVICE explicit operator Pair() const {
    auto pair = zero_bytes<Pair>();
    pair.first = static_cast<decltype(Pair::first)>(first);
    pair.second = static_cast<decltype(Pair::second)>(second);
    return pair;
  }
};

namespace adl_barrier {

// The std::pair that an iterator form returns. `thrust::tie(a, b)` can be assigned one, as `std::tie` can.
template <class A, class B>
struct iterator_pair : std::pair<A, B> {
  using std::pair<A, B>::operator=;

  template <template <class...> class Tuple>
    requires(is_cccl_template<Tuple<A&, B&>>("tuple"))
  WEFT_HOST_DEVICE operator Tuple<A&, B&>() {
    return Tuple<A&, B&>(this->first, this->second);
  }
};

}  // namespace adl_barrier

template <class A, class B>
WEFT_HOST_DEVICE adl_barrier::iterator_pair<A, B> iterator_pair_of(const A& a, const B& b) {
  return {detail::pair_of(a, b)};
}

// The destination of an iterator form, which returns a count or an index as `first + index`, and two indices as a pair
// of iterators.
template <destination Result, class Iterator>
WEFT_HOST_DEVICE auto as_iterator_result(const Result& result, Iterator first) {
  return detail::transform_result(result, [first](const auto& index) {
    if constexpr (requires { index.second; }) {
      return detail::iterator_pair_of<Iterator, Iterator>(first + index.first, first + index.second);
    } else {
      return static_cast<Iterator>(first + index);
    }
  });
}

// The destination of an iterator form with two outputs, which returns a count as the pair of their ends.
template <destination Result, class A, class B>
WEFT_HOST_DEVICE auto as_iterator_result(const Result& result, A a, B b) {
  return detail::transform_result(
      result, [a, b](std::int64_t count) { return detail::iterator_pair_of<A, B>(a + count, b + count); });
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
