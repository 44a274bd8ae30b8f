// The dense matrix-vector product, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/linalg/vector_products.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/gemv/gemv.cuh>
#endif
