// The prefix scan, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/scan.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/objects/totals.cuh>
#include <weft/detail/cuda/scan/scan.cuh>
#endif
