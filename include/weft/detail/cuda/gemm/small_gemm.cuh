// An ordinary GEMM as a job of `small_sums`.
#pragma once

#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/matrix/small_sums.cuh>

namespace weft::detail::device {

template <class T, class Output>
struct small_gemm {
  using sum_type = typename Output::sum_type;
  product_job<T, Output> job;

  [[nodiscard]] __device__ sum_type sum(sum_position at, auto slice) const {
    const auto& addend = job.output.finish.addend;
    if (!addend.is_zero())
      device::prefetch_l2(&job.output.batching.matrix_at(addend.matrix, at.batch_index)(at.row, at.col));
    return slice.template fold<sum_type>(
        {0, static_cast<int>(job.k())},
        strided_terms<T>{&job.a.at_batch(at.batch_index)(at.row, 0), job.a.matrix.col_stride},
        strided_terms<T>{&job.b.at_batch(at.batch_index)(at.col, 0), job.b.matrix.col_stride},
        add_product<T>{job.a.conjugated, job.b.conjugated});
  }

  __device__ void store(sum_position at, sum_type sum) const {
    const std::int64_t diagonal = std::int64_t{at.col} - at.row;
    if (diagonal < job.output.written.lowest || diagonal > job.output.written.highest) return;
    const Output output = job.output.at_batch(at.batch_index);
    const auto result_with = [&](auto old) { return output.result(accessor{}, at.row, at.col, sum, old); };
    output.finish.out(at.row, at.col) = static_cast<typename Output::element_type>(
        output.finish.addend.is_zero() ? result_with(none{})
                                       : result_with(output.finish.addend.matrix(at.row, at.col)));
  }
};

}  // namespace weft::detail::device
