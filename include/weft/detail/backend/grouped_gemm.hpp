// The grouped matrix product, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/linalg/grouped_gemm.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/gemm/grouped_gemm.cuh>
#endif
