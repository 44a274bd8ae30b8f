// Reduction, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/reduce.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/objects/totals.cuh>
#include <weft/detail/cuda/reduce/reduce.cuh>
#ifdef __CUDACC_RDC__
#include <weft/execution/nested.cuh>
#endif
#endif
