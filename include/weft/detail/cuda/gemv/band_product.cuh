// Chooses the GPU's kernel for the product of a vector and a banded, triangular, symmetric or packed matrix.
#pragma once

#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/gemv/narrow_band_mv.cuh>
#include <weft/detail/cuda/gemv/small_products.cuh>
#include <weft/detail/cuda/gemv/tiled_band_mv.cuh>

namespace weft::detail {

// The tiled kernel writes only partial sums, and the output is left to a second kernel.
template <cuda_policy Policy, class T>
bool reads_before_writing(const Policy& /*policy*/, const band_product<T>& job) {
  return !device::is_narrow_band<Policy>(job.direct.matrix);
}

template <cuda_policy Policy, class T>
void multiply_band(const Policy& policy, const band_product<T>& job) {
  if (device::is_narrow_band<Policy>(job.direct.matrix)) {
    device::launch_narrow_band_mv(policy, job);
  } else {
    device::launch_tiled_band_mv(policy, job);
  }
}

}  // namespace weft::detail
