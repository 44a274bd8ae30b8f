// Parses the optional last arguments of a call such as `unique(policy, keys[, equal][, into])`.
#pragma once

#include <weft/common/concepts.hpp>
#include <weft/common/into.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// A callable or a tag, as opposed to a range, an iterator or an `into` that may take its place.
template <class T>
concept operation = operand<T> && !input_range<T> && !random_access<T>;

// Up to `MaxOperations` operations, and then the destination of the result.
template <int MaxOperations, class... Options>
concept trailing_options =
    ((operation<Options> || destination<Options>) && ...) && (0 + ... + int{operation<Options>}) <= MaxOperations;

template <int Position = 0, class Default>
WEFT_HOST_DEVICE Default option_or(const Default& fallback) {
  return fallback;
}

// Returns the operation at `Position`, or `fallback` if there is none.
template <int Position = 0, class Default, class First, class... Rest>
WEFT_HOST_DEVICE auto option_or(const Default& fallback, const First& first, const Rest&... rest) {
  if constexpr (destination<First>) {
    return fallback;
  } else if constexpr (Position == 0) {
    return first;
  } else {
    return detail::option_or<Position - 1>(fallback, rest...);
  }
}

WEFT_HOST_DEVICE inline returned destination_in() { return {}; }

// Returns the first destination, so an iterator form can append its own, which a user's `into` overrides.
template <class First, class... Rest>
WEFT_HOST_DEVICE auto destination_in(const First& first, const Rest&... rest) {
  if constexpr (destination<First>) {
    return first;
  } else {
    return detail::destination_in(rest...);
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
