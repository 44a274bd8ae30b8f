// Reductions, scans and copies along an axis, from every back end. The contracts are in detail/backend.hpp.
#pragma once

#include <weft/detail/host/lines.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/lines/lines.cuh>
#endif
