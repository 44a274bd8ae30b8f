// The end of a call such as `unique(policy, keys[, equal][, into])`, where each argument may be left out.
#pragma once

#include <weft/common/concepts.hpp>
#include <weft/common/into.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// A callable or a tag, as opposed to a range, an iterator or an `into` that may take its place.
template <class T>
concept operation = operand<T> && !input_range<T> && !random_access<T>;

// Up to `Most` operations, and then where the result goes.
template <int Most, class... Options>
concept up_to = ((operation<Options> || destination<Options>) && ...) && (0 + ... + int{operation<Options>}) <= Most;

template <int Position = 0, class Default>
WEFT_HOST_DEVICE Default given_or(const Default& fallback) {
  return fallback;
}

// The operation at `Position`, or `fallback`.
template <int Position = 0, class Default, class First, class... Rest>
WEFT_HOST_DEVICE auto given_or(const Default& fallback, const First& first, const Rest&... rest) {
  if constexpr (destination<First>) {
    return fallback;
  } else if constexpr (Position == 0) {
    return first;
  } else {
    return detail::given_or<Position - 1>(fallback, rest...);
  }
}

WEFT_HOST_DEVICE inline returned destination_in() { return {}; }

// The first destination counts, so an iterator form can append its own, which an `into` overrides.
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
