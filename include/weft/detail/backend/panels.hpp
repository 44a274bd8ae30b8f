// The panels of LU, Cholesky and QR, from every back end. The contracts are in detail/backend.hpp.
#pragma once

#include <weft/detail/host/linalg/panels.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/panel/panels.cuh>
#endif
