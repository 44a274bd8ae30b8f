// Division by a precomputed reciprocal, which leaves only three multiply-adds on a solve's critical path.
#pragma once

#include <weft/detail/core/linalg/numbers.hpp>

namespace weft::detail::device {

// A reciprocal that is nearly subnormal has too few significant bits, and none under fast math. It is replaced by NaN,
// so its quotients are NaN too, and the caller can fall back on true division.
template <class V>
__device__ V quick_reciprocal(V divisor) {
  using R = real_t<V>;
  constexpr R min_safe = sizeof(R) == sizeof(float) ? 0x1p-100 : 0x1p-960;
  const V reciprocal = detail::divide(V(1), divisor);
  return detail::magnitude(reciprocal) >= min_safe ? reciprocal : V(float_fields<R>::sum_of_infinities(true, true));
}

// Multiplies by the reciprocal, and applies Markstein's correction. The quotient is correct whenever it is finite.
template <class V>
__device__ V quick_quotient(V dividend, V divisor, V reciprocal) {
  const V estimate = dividend * reciprocal;
  return detail::multiply_add(detail::multiply_add(-estimate, divisor, dividend), reciprocal, estimate);
}

}  // namespace weft::detail::device
