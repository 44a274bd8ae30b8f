// The reduction of each run of equal keys, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/by_key.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/objects/by_key.cuh>
#include <weft/detail/cuda/scan/reduce_by_key.cuh>
#endif
