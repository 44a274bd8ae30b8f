// The expansion of rows to their outputs, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/expand_rows.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/segments/expand_rows.cuh>
#endif
