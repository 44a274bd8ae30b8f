// Top-k, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/top_k.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/top_k/top_k.cuh>
#endif
