// Where a computed value goes: back to the caller, or into the policy's memory.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/fault.hpp>
#include <weft/detail/core/pointers.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

struct returned {
  using value_type = none;
};

// The caller gets `finish(value)`: an iterator for an index, say.
template <class Finish>
struct returned_as {
  using value_type = none;
  Finish finish;
};

template <class T, bool OnDevice>
struct stored {
  using value_type = T;
  T* target;
  fault_sink overflow{};  // names the call, if the value may be too large for an integer target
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

// An initial value or an operator, as opposed to the trailing `into` that may take its place.
template <class T>
concept operand = !destination<T>;

// Whether `value` may be written to a `Target`. If not, that is reported. Only a sink that names its call checks.
template <class Target, class T>
WEFT_HOST_DEVICE bool accepts([[maybe_unused]] const fault_sink& overflow, [[maybe_unused]] const T& value) {
  if constexpr (may_overflow<Target, T>) {
    if (overflow.argument_name.call == nullptr || detail::fits<Target>(detail::widen(value))) return true;
    overflow.report(fault_kind::overflow, detail::widen(value), width_of<Target>, is_signed<Target>);
    return false;
  } else {
    return true;
  }
}

template <destination Result>
WEFT_HOST_DEVICE fault_sink overflow_sink([[maybe_unused]] const Result& result) {
  if constexpr (is_stored<Result>) {
    return result.overflow;
  } else {
    return {};
  }
}

// For a value that the calling thread has.
WEFT_DETAIL_DESTROYS_VALUES
template <destination Result, class T>
WEFT_HOST_DEVICE auto hand_over(const Result& result, T value) {
  if constexpr (is_stored<Result>) {
    using Target = typename Result::value_type;
    if (detail::accepts<Target>(result.overflow, value)) *result.target = detail::convert<Target>(std::move(value));
  } else if constexpr (std::same_as<Result, returned>) {
    return value;
  } else {
    return result.finish(value);
  }
}

// The same destination, except that a value that is returned passes through `step` first.
template <destination Result, class Step>
WEFT_HOST_DEVICE auto returning(const Result& result, Step step) {
  if constexpr (is_stored<Result>) {
    return result;
  } else {
    const auto finish = [result, step](const auto& value) { return detail::hand_over(result, step(value)); };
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

// What the iterator forms return for a count, an index, or two indices.
template <destination Result, class Iterator>
WEFT_HOST_DEVICE auto past(const Result& result, Iterator first) {
  return detail::returning(result, [first](const auto& index) {
    if constexpr (requires { index.second; }) {
      return detail::pair_of<Iterator, Iterator>(first + index.first, first + index.second);
    } else {
      return static_cast<Iterator>(first + index);
    }
  });
}

template <destination Result, class A, class B>
WEFT_HOST_DEVICE auto past(const Result& result, A a, B b) {
  return detail::returning(result, [a, b](std::int64_t count) { return detail::pair_of<A, B>(a + count, b + count); });
}

}  // namespace detail

/// As a call's last argument, stores its result at `target` instead of waiting to return it.
template <detail::contiguous Pointer>
WEFT_HOST_DEVICE auto into(Pointer target) {
  using element = std::remove_pointer_t<decltype(detail::unwrap(target))>;
  static_assert(!std::is_const_v<element>, "weft::into needs a target that can be written");
  return detail::stored<element, detail::device_iterator_type<Pointer>>{detail::unwrap(target)};
}

/// The same for a `device_scalar` or a `host_scalar`.
template <class Scalar>
  requires requires(Scalar& scalar) { scalar.value(), scalar.begin(); }
auto into(Scalar& scalar) {
  return weft::into(scalar.begin());
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
