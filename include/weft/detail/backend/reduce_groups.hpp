// Grouping, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/reduce_groups.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/group/reduce_groups.cuh>
#endif
