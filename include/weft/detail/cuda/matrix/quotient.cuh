// A division that is off a solve's critical path, except for three multiply-adds.
#pragma once

#include <weft/detail/core/linalg/numbers.hpp>

namespace weft::detail::device {

// One that is nearly subnormal has too few bits, or none under fast math. It becomes a NaN, as its quotients then do.
template <class V>
__device__ V quick_reciprocal(V divisor) {
  using R = real_t<V>;
  constexpr R least_safe = sizeof(R) == sizeof(float) ? 0x1p-100 : 0x1p-960;
  const V reciprocal = detail::divide(V(1), divisor);
  return detail::magnitude(reciprocal) >= least_safe ? reciprocal : V(real_parts<R>::sum_of_infinities(true, true));
}

// A reciprocal with Markstein's correction. It is right if it is finite.
template <class V>
__device__ V quick_quotient(V dividend, V divisor, V reciprocal) {
  const V estimate = dividend * reciprocal;
  return detail::multiply_add(detail::multiply_add(-estimate, divisor, dividend), reciprocal, estimate);
}

}  // namespace weft::detail::device
