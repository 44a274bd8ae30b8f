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

  __device__ auto terms_of(sum_position at) const {  // NOLINT(modernize-use-nodiscard)
    return device::terms_in({0, static_cast<int>(job.k())},
                            strided_terms<T>(&job.a.at_batch(at.batch_index)(at.row, 0), job.a.matrix.col_stride),
                            strided_terms<T>(&job.b.at_batch(at.batch_index)(at.col, 0), job.b.matrix.col_stride),
                            add_product<T>{job.a.conjugated, job.b.conjugated});
  }

  __device__ auto store_for(sum_position at) const {  // NOLINT(modernize-use-nodiscard)
    using Out = typename Output::element_type;
    const auto& addend = job.output.finish.addend;
    const Out* source = nullptr;
    if (!addend.is_zero()) {
      source = &job.output.batching.matrix_at(addend.matrix, at.batch_index)(at.row, at.col);
      device::prefetch_l2(source);
    }
    const Output output = job.output.at_batch(at.batch_index);
    Out* const target = device::address_computed_here(&output.finish.out(at.row, at.col));
    const std::int64_t diagonal = std::int64_t{at.col} - at.row;
    const bool is_written = diagonal >= output.written.lowest && diagonal <= output.written.highest;
    return [=](sum_type sum) {
      const auto result_with = [&](auto old) { return output.result(accessor{}, at.row, at.col, sum, old); };
      if (is_written)
        *target = static_cast<Out>(output.finish.addend.is_zero() ? result_with(none{}) : result_with(*source));
    };
  }
};

}  // namespace weft::detail::device
