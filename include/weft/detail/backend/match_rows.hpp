// The matching of a join's rows, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/match_rows.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/join/match_rows.cuh>
#endif
