// Chooses the table of tuned numbers for a policy. Kernels and launchers include this, and never a table itself.
#pragma once

#include <weft/common/concepts.hpp>
#include <weft/detail/cuda/tuning/generic.cuh>
#include <weft/detail/cuda/tuning/sm90.cuh>

namespace weft::detail::device {

// One file's kernels have one shape, which must suit the oldest architecture that it is compiled for.
template <cuda_policy Policy>
using tuning_for = tuning_table<Policy::oldest_architecture>;

}  // namespace weft::detail::device
