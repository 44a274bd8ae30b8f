// Launches the kernel for CSR times a vector, or that for CSR times a matrix.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/matrix/thread_group.cuh>
#include <weft/detail/cuda/sparse/csr_matrix.cuh>
#include <weft/detail/cuda/sparse/csr_vector.cuh>

namespace weft::detail {

template <bool IsVector, cuda_policy Policy>
constexpr std::int64_t steps_per_csr_tile(const Policy& /*policy*/) {
  using Tuning = device::tuning_for<Policy>;
  return IsVector ? device::csr_vector_tile<typename Tuning::csr_vector, float>::steps
                  : Tuning::csr_matrix::threads * Tuning::csr_matrix::steps_per_thread;
}

template <cuda_policy Policy, bool IsVector, class Csr, class Product>
void multiply_csr_tiles(const Policy& policy, const csr_tiles_product<IsVector, Csr, Product>& job) {
  using Job = csr_tiles_product<IsVector, Csr, Product>;
  if constexpr (IsVector) {
    device::launch(policy, device::multiply_csr_tile_by_vector<Policy, Job>,
                   {.blocks = job.tile_count(),
                    .threads = device::tuning_for<Policy>::csr_vector::threads,
                    .dependent_launch = true},
                   job);
  } else {
    using Tuning = typename device::tuning_for<Policy>::csr_matrix;
    const std::int64_t packets = ceil_div(job.cols.size(), dense_packet_width<typename Product::element_type>);
    const int lanes = device::group_size_for(packets, Tuning::max_lanes);
    device::launch(
        policy, device::multiply_csr_tile_by_matrix<Policy, Job>,
        {.blocks = job.tile_count() * ceil_div(packets, lanes), .threads = Tuning::threads, .dependent_launch = true},
        job, std::countr_zero(static_cast<unsigned>(lanes)),
        detail::has_rows_in_packets(job.product.output.finish.out));
  }
}

}  // namespace weft::detail
