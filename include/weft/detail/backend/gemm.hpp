// The matrix product, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/linalg/gemm.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/gemm/gemm.cuh>
#include <weft/detail/cuda/gemm/symmetric_gemm.cuh>
#endif
