// Chooses the GPU's kernel for the product of a vector and a matrix of which only some diagonals are stored.
#pragma once

#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/gemv/narrow_band.cuh>
#include <weft/detail/cuda/gemv/sweep.cuh>

namespace weft::detail {

// Whether the output may be the vector itself.
template <cuda_policy Policy, class T>
bool reads_before_writing(const Policy& /*policy*/, const shaped_product<T>& job) {
  return !device::is_narrow_band(job.direct.matrix);
}

template <cuda_policy Policy, class T>
void multiply_shaped(const Policy& policy, const shaped_product<T>& job) {
  device::is_narrow_band(job.direct.matrix) ? device::multiply_narrow(policy, job) : device::sweep(policy, job);
}

}  // namespace weft::detail
