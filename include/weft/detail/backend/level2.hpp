// Structured matrix-vector products, rank updates and the triangular solve, from every back end. The contract is in
// detail/backend.hpp.
#pragma once

#include <weft/detail/host/linalg/elementwise.hpp>
#include <weft/detail/host/linalg/solve.hpp>
#include <weft/detail/host/linalg/vector_products.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/gemv/band_product.cuh>
#include <weft/detail/cuda/matrix_update/rank_update.cuh>
#include <weft/detail/cuda/trsv/solve.cuh>
#endif
