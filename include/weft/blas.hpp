// The classic BLAS interface: CBLAS's names without the type letter, and its arguments after the policy.
//
// Wherever the reference BLAS defines a result, that is the result. In particular, an operand whose scalar is zero is
// not read. A scalar is a number, or lies in the policy's memory: a scalar container, or a pointer.
#pragma once

#include <weft/blas/batched_gemm.hpp>
#include <weft/blas/batched_gemv.hpp>
#include <weft/blas/level1.hpp>
#include <weft/blas/level2.hpp>
#include <weft/blas/level3.hpp>
#include <weft/blas/rank_updates.hpp>
#include <weft/blas/structured_products.hpp>
