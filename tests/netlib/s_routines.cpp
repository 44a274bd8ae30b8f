// The routines on float.

using T = float;
#define WEFT_ROUTINE(name) s##name##_
#define WEFT_REAL_ROUTINE(name) s##name##_
#define WEFT_IAMAX isamax_
#define WEFT_ROT srot_

#include "level1.inc"
#include "level2.inc"
#include "level3.inc"
#include "solvers.inc"

namespace weft_netlib {

extern "C" T sdsdot_(const int* n, const T* alpha, const float* x, const int* incx, const float* y, const int* incy) {
  staging copy;
  return blas::sdsdot(policy, *n, *alpha, copy.vector(x, *n, *incx), *incx, copy.vector(y, *n, *incy), *incy);
}

// LAPACK takes this from the BLAS too.
extern "C" int lsame_(const char* a, const char* b) { return std::toupper(*a) == std::toupper(*b) ? 1 : 0; }

}  // namespace weft_netlib
