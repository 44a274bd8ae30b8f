// Operations on sorted multisets, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/sets.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/merge/sets.cuh>
#endif
