// The routines on double.

using T = double;
#define WEFT_ROUTINE(name) d##name##_
#define WEFT_REAL_ROUTINE(name) d##name##_
#define WEFT_IAMAX idamax_
#define WEFT_ROT drot_

#include "level1.inc"
#include "level2.inc"
#include "level3.inc"
#include "solvers.inc"

namespace weft_netlib {

extern "C" T dsdot_(const int* n, const float* x, const int* incx, const float* y, const int* incy) {
  staging copy;
  return blas::dsdot(policy, *n, copy.vector(x, *n, *incx), *incx, copy.vector(y, *n, *incy), *incy);
}

}  // namespace weft_netlib
