// The routines on std::complex<double>.
#include <complex>

using T = std::complex<double>;
#define WEFT_ROUTINE(name) z##name##_
#define WEFT_REAL_ROUTINE(name) dz##name##_
#define WEFT_IAMAX izamax_
#define WEFT_SCAL_BY_REAL zdscal_
#define WEFT_ROT zdrot_

#include "level1.inc"
#include "level2.inc"
#include "level3.inc"
#include "solvers.inc"
