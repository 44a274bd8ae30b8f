// The exact sum of reals, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/exact_sum.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/reduce/exact_sum.cuh>
#endif
