// Where a computed value goes: back to the caller, or into the policy's memory.
#pragma once

#include <concepts>
#include <type_traits>
#include <weft/core/accumulator.hpp>
#include <weft/core/pointers.hpp>

namespace weft {
namespace detail {

struct returned {
  using value_type = none;
};

template <class T, bool OnDevice>
struct stored {
  using value_type = T;
  T* target;
};

template <class Result>
inline constexpr bool is_stored = false;

template <class T, bool OnDevice>
inline constexpr bool is_stored<stored<T, OnDevice>> = true;

template <class Result>
concept destination = std::same_as<Result, returned> || is_stored<Result>;

// An initial value or an operator, as opposed to the trailing `into` that may take its place.
template <class T>
concept operand = !destination<T>;

}  // namespace detail

/// As a call's last argument, stores its result at `target` instead of waiting to return it.
template <detail::contiguous Pointer>
auto into(Pointer target) {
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
