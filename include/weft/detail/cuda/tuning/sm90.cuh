// The tuned numbers that hold for Hopper alone. Measured on an H100 80GB HBM3.
#pragma once

#include <weft/detail/cuda/tuning/generic.cuh>

namespace weft::detail::device {

template <>
struct tuning_table<900> : generic_tuning<900> {
#include <weft/detail/cuda/tuning/sm90_primitives.inc>
#include <weft/detail/cuda/tuning/sm90_sort.inc>
#include <weft/detail/cuda/tuning/sm90_level2.inc>
#include <weft/detail/cuda/tuning/sm90_level3.inc>
};

}  // namespace weft::detail::device
