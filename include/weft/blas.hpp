// The classic BLAS interface: CBLAS's names without the type letter, and CBLAS's arguments after the policy.
//
// Wherever the reference BLAS defines a result, weft gives that result. In particular, an operand whose scalar is zero
// is not read. A scalar is a number, or a scalar container or pointer in the policy's memory.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/blas/batched_gemm.hpp>
#include <weft/blas/batched_gemv.hpp>
#include <weft/blas/grouped_gemm.hpp>
#include <weft/blas/level1.hpp>
#include <weft/blas/level2.hpp>
#include <weft/blas/level3.hpp>
#include <weft/blas/rank_updates.hpp>
#include <weft/blas/structured_products.hpp>
#include <weft/detail/core/mistakes.hpp>

namespace weft::blas {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, asum, axpby, axpy, copy, dot, dotc, dotu, dsdot, gbmv, geam, gemm,
                     gemm_batched, gemm_strided_batched, gemmt, gemv, gemv_batched, gemv_strided_batched, ger, gerc,
                     geru)
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, hbmv, hemm, hemv, her, her2, her2k, herk, hpmv, hpr, hpr2, iamax,
                     iamin, nrm2, rot, rotg, rotm, rotmg, sbmv, scal, sdsdot)
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, spmv, spr, spr2, swap, symm, symv, syr, syr2, syr2k, syrk, tbmv, tbsv,
                     tpmv, tpsv, trmm, trmv, trsm, trsv)
}  // namespace weft::blas

#include <weft/detail/core/restore_macros.hpp>
