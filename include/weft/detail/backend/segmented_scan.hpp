// The segmented scan, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/segmented.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/scan/segmented_scan.cuh>
#endif
