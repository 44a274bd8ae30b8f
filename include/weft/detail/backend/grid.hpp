// Work on 2-D grids, from every back end. The contract is in detail/backend.hpp.
#pragma once

#include <weft/detail/host/grid.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/grid/grid.cuh>
#endif
