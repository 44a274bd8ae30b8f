// The routines on std::complex<float>.
#include <complex>

using T = std::complex<float>;
#define WEFT_ROUTINE(name) c##name##_
#define WEFT_REAL_ROUTINE(name) sc##name##_
#define WEFT_IAMAX icamax_
#define WEFT_SCAL_BY_REAL csscal_
#define WEFT_ROT csrot_

#include "level1.inc"
#include "level2.inc"
#include "level3.inc"
#include "solvers.inc"
