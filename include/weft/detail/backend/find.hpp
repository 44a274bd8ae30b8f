// The search for the first true element, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/find.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/find/find.cuh>
#endif
