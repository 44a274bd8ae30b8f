// The merge, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/merge.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/merge/merge.cuh>
#endif
