// Small matrix-vector products, and small products with a structured matrix, as jobs of `small_sums`.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/matrix/small_sums.cuh>

namespace weft::detail {
namespace device {

// `Job` is a `row_sums`.
template <class Job>
struct small_row_sums {
  using sum_type = typename Job::sum_type;
  Job job;

  [[nodiscard]] __device__ sum_type sum(sum_position at, auto slice) const {
    using terms = strided_terms<typename Job::element_type>;
    return slice.template fold<sum_type>(
        {0, static_cast<int>(job.a.cols)},
        terms{&job.a_batch.matrix_at(job.a, at.batch_index)(at.row, 0), job.a.col_stride},
        terms{job.x_batch.matrix_at(job.x, at.batch_index).data, job.x.row_stride}, job.add);
  }

  __device__ void store(sum_position at, sum_type sum) const { job.store(at.batch_index, at.row, sum); }
};

// Each column of x is a member of the batch. Positions past the last row are padding.
template <class T>
struct small_band_product {
  using sum_type = math_t<T>;
  band_product<T> job;

  [[nodiscard]] __device__ sum_type sum(sum_position at, auto slice) const {
    const strided_terms<T> x{&job.x.matrix(0, at.batch_index), job.x.matrix.row_stride};
    const auto sum_of = [&](const band_term<T>& part) {
      if (part.is_zero()) return sum_type();
      const extent cols = part.matrix.stored().columns_of(std::int64_t{at.row});
      return part.read.scale(slice.template fold<sum_type>(
          {static_cast<int>(cols.begin), static_cast<int>(cols.end)}, [&](int k) { return part.matrix(at.row, k); }, x,
          job.adder_for(part)));
    };
    const auto sum =
        static_cast<sum_type>(sum_of(job.direct.with_scales_loaded()) + sum_of(job.mirrored.with_scales_loaded()));
    return slice.first == 0 && at.row < job.finish.out.rows ? job.with_diagonal(at.row, at.batch_index, sum) : sum;
  }

  __device__ void store(sum_position at, sum_type sum) const {
    if (at.row < job.finish.out.rows) job.finish(at.row, at.batch_index, sum);
  }
};

template <cuda_policy Policy>
bool has_few_terms(const small_sums_shape& shape, int slices) {
  using Tuning = typename tuning_for<Policy>::small_sums;
  return shape.k <= Tuning::max_terms_per_thread * slices &&
         shape.sums() <= Tuning::max_terms_per_sm * sm_count() / max<std::int64_t>(shape.k, 1);
}

// Runs the job and returns true, if it is small.
template <cuda_policy Policy, class Job>
bool try_small_row_sums(const Policy& policy, const Job& job) {
  if constexpr (sizeof(typename Job::sum_type) <= max_vector_bytes) {
    const small_sums_shape shape{job.batch_count, job.a.rows, 1, job.a.cols, job.a.is_row_major()};
    if (shape.sums() == 0) return false;
    if (const int slices = device::slices_for<Policy>(shape); device::has_few_terms<Policy>(shape, slices)) {
      device::launch_small_sums(policy, small_row_sums<Job>{job}, shape, slices);
      return true;
    }
  }
  return false;
}

}  // namespace device

template <cuda_policy Policy, class T>
bool try_small_band_product(const Policy& policy, const band_product<T>& job) {
  using Tuning = typename device::tuning_for<Policy>::small_sums;
  if constexpr (sizeof(math_t<T>) <= device::max_vector_bytes) {
    const band_ref<const T>& a = job.direct.matrix;
    const bool in_place = job.x.matrix.data == job.finish.out.data;
    if (max(a.rows, a.cols) > (in_place ? Tuning::threads : Tuning::max_terms_per_sm)) return false;

    // In place, a block has whole columns, so that no other block reads what it writes.
    const std::int64_t rows = in_place ? device::group_size_for(a.rows, Tuning::threads) : a.rows;
    const device::small_sums_shape shape{job.finish.out.cols, rows, 1, min(a.cols, a.stored().diagonals() + 1),
                                         a.is_row_major()};
    const int slices =
        min(device::slices_for<Policy>(shape), static_cast<int>(Tuning::threads / (in_place ? rows : 1)));
    if (device::has_few_terms<Policy>(shape, slices)) {
      device::launch_small_sums(policy, device::small_band_product<T>{job}, shape, slices);
      return true;
    }
  }
  return false;
}

}  // namespace weft::detail
