// CSR times a dense vector or matrix, from every back end. The contracts are in detail/backend.hpp.
#pragma once

#include <weft/detail/host/linalg/sparse.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/sparse/csr_tiles.cuh>
#endif
