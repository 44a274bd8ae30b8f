// The image primitives, from every back end. The contracts are in detail/backend.hpp.
#pragma once

#include <weft/detail/host/image/filters.hpp>
#include <weft/detail/host/image/pixels.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/cuda/image/integral.cuh>
#include <weft/detail/cuda/image/label_tiles.cuh>
#include <weft/detail/cuda/image/map_pixels.cuh>
#include <weft/detail/cuda/image/separable_filter.cuh>
#include <weft/detail/cuda/image/window_filter.cuh>
#endif
