// Element-wise work on matrices, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/linalg/elementwise.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/matrix_update/matrix_add.cuh>
#include <weft/detail/cuda/matrix_update/update_pairs.cuh>
#endif
