// Load-balanced work on the items of segments, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/segmented.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/segments/for_each_in_segments.cuh>
#endif
