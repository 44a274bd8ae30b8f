// Solvers of dense linear systems: LAPACKE's names without the type letter, and its arguments after the policy, for
// float, double and both complex types. `linalg::solve` and `linalg::least_squares` are the short forms.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/lapack/cholesky.hpp>
#include <weft/lapack/lu.hpp>
#include <weft/lapack/qr.hpp>
#include <weft/lapack/solve.hpp>
#include <weft/matrix.hpp>

namespace weft::lapack {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, gels, geqrf, gesv, getrf, getrf_strided_batched, getrs,
                     getrs_strided_batched, ormqr, posv, potrf, potrf_strided_batched, potrs, potrs_strided_batched)
}  // namespace weft::lapack

namespace weft::linalg {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, least_squares, solve)
}  // namespace weft::linalg

#include <weft/detail/core/restore_macros.hpp>
