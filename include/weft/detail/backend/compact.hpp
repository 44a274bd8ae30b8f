// Stream compaction, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/compact.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/scan/compact.cuh>
#endif
