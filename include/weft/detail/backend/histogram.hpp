// The histogram, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/histogram.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/histogram/histogram.cuh>
#endif
