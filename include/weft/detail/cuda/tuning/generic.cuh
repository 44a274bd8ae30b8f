// Every tuned number of the GPU back end, with values that work on any GPU from sm_75.
//
// No value here is a time or a size of one card. Each is a kernel's shape, or is given for one SM, in cycles, or as a
// share of L2 or of the memory's bandwidth, and the launchers scale it by the current GPU's `device_description`.
// The values were found on an H100 80GB HBM3, and are untested for speed elsewhere. scripts/tune finds better ones.
#pragma once

#include <weft/detail/cuda/tuning/generic/grouping.cuh>
#include <weft/detail/cuda/tuning/generic/images.cuh>
#include <weft/detail/cuda/tuning/generic/level2.cuh>
#include <weft/detail/cuda/tuning/generic/level3.cuh>
#include <weft/detail/cuda/tuning/generic/primitive.cuh>
#include <weft/detail/cuda/tuning/generic/sorting.cuh>

namespace weft::detail::device {

// `Architecture` is the oldest that a file is compiled for: 750 for sm_75.
template <int Architecture>
struct generic_tuning : primitive_tuning<Architecture>,
                        sorting_tuning<Architecture>,
                        grouping_tuning<Architecture>,
                        image_tuning<Architecture>,
                        level2_tuning<Architecture>,
                        level3_tuning<Architecture> {};

// An architecture with a table of its own specialises this, and overrides the fields that differ.
template <int Architecture>
struct tuning_table : generic_tuning<Architecture> {};

}  // namespace weft::detail::device
