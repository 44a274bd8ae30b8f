// Products and solves with a small triangle, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/linalg/small_triangle.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/trsm/small_triangle.cuh>
#endif
