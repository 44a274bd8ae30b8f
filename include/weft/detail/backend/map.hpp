// Element-wise work, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/map.hpp>
#include <weft/detail/host/spare.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/objects/object_array.cuh>
#ifdef __CUDACC_RDC__
#include <weft/execution/nested.cuh>
#endif
#endif
