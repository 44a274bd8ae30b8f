// Launches the kernel for CSR times a vector, or that for CSR times a matrix.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/matrix/thread_group.cuh>
#include <weft/detail/cuda/sparse/csr_matrix.cuh>
#include <weft/detail/cuda/sparse/csr_vector.cuh>

namespace weft::detail {
namespace device {

// The lanes that share a row of CSR times a matrix.
template <cuda_policy Policy, class T>
int csr_lanes(std::int64_t cols) {
  return device::group_size_for(ceil_div(cols, dense_packet_width<T>), tuning_for<Policy>::csr_matrix::max_lanes);
}

}  // namespace device

template <bool IsVector, class T, cuda_policy Policy>
std::int64_t steps_per_csr_tile(const Policy& /*policy*/, double steps_per_row, std::int64_t cols) {
  using Tuning = device::tuning_for<Policy>;
  if constexpr (IsVector) {
    return device::csr_vector_tile<typename Tuning::csr_vector, float>::steps;
  } else {
    // Subwarps take rows in rounds, so a tile has whole rounds if that leaves it nearly full. It has pieces of one row
    // more than it spans.
    constexpr int most = Tuning::csr_matrix::threads * Tuning::csr_matrix::steps_per_thread;
    const int subwarps = Tuning::csr_matrix::threads / device::csr_lanes<Policy, T>(cols);
    const int rounds = static_cast<int>(most / steps_per_row + 1) / subwarps;
    const auto whole = static_cast<std::int64_t>((rounds * subwarps - 1) * steps_per_row);
    return 4 * whole >= 3 * most ? whole : most;
  }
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
    using T = typename Product::element_type;
    const std::int64_t packets = ceil_div(job.cols.size(), dense_packet_width<T>);
    const int lanes = device::csr_lanes<Policy, T>(job.cols.size());
    const auto& finish = job.product.output.finish;
    const device::csr_matrix_launch launch{
        .lane_bits = std::countr_zero(static_cast<unsigned>(lanes)),
        .lane_mask = lanes - 1,
        .subwarps = Tuning::threads / lanes,
        .part_size = lanes * Tuning::steps_per_thread,
        .part_mask = -lanes * Tuning::steps_per_thread,
        .stores_packets = detail::has_rows_in_packets(finish.out) && finish.addend.is_zero(),
        .pitch = job.product.b.row_stride * sizeof(T)};
    device::launch(
        policy, device::multiply_csr_tile_by_matrix<Policy, Job>,
        {.blocks = job.tile_count() * ceil_div(packets, lanes), .threads = Tuning::threads, .dependent_launch = true},
        job, launch);
  }
}

}  // namespace weft::detail
