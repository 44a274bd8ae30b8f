// Small matrix-vector products, and small products with a structured matrix, as jobs of `small_sums`.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/matrix/element_store.cuh>
#include <weft/detail/cuda/matrix/small_sums.cuh>

namespace weft::detail {
namespace device {

// `Job` is a `row_sums`.
template <class Job>
struct small_row_sums {
  using sum_type = typename Job::sum_type;
  Job job;

  __device__ auto terms_of(sum_position at) const {  // NOLINT(modernize-use-nodiscard)
    using terms = strided_terms<typename Job::element_type>;
    return device::terms_in({0, static_cast<int>(job.a.cols)},
                            terms(&job.a_batch.matrix_at(job.a, at.batch_index)(at.row, 0), job.a.col_stride),
                            terms(job.x_batch.matrix_at(job.x, at.batch_index).data, job.x.row_stride), job.add);
  }

  __device__ auto store_for(sum_position at) const {  // NOLINT(modernize-use-nodiscard)
    return device::store_for_row(job.store, at.batch_index, at.row);
  }
};

// Each column of x is a member of the batch. Positions past the last row are padding. One loop takes the stored, the
// mirrored and the diagonal elements, so that a thread waits for memory only once.
template <class T>
class small_band_product {
 public:
  using sum_type = math_t<T>;

  explicit small_band_product(const band_product<T>& job)
      : a_(job.direct), x_(job.x.matrix), conjugates_x_(job.x.read.conjugated), finish_(job.finish) {
    const band_ref<const T>& a = a_.matrix;
    stored_ = a.stored().tile(0, 0, static_cast<int>(a.rows), static_cast<int>(a.cols));
    used_ = stored_;
    if (a.kind == structure::general) return;
    const bool is_empty = stored_.lowest > stored_.highest;
    used_.lowest = is_empty ? 0 : min(stored_.lowest, mirrors() ? -stored_.highest : 0);
    used_.highest = is_empty ? 0 : max(stored_.highest, mirrors() ? -stored_.lowest : 0);
  }

  [[nodiscard]] int terms() const { return min(used_.cols, used_.diagonals()); }

  __device__ auto terms_of(sum_position at) const {  // NOLINT(modernize-use-nodiscard)
    const auto row = static_cast<int>(at.row);
    const bool is_unit = a_.matrix.kind == structure::unit_diagonal;
    const bool is_hermitian = complex<T> && a_.matrix.kind == structure::hermitian;
    const load_transform<T> read = a_.read.with_scales_loaded();
    const auto is_mirrored = [this, row](int k) { return k - row < stored_.lowest || k - row > stored_.highest; };
    const auto element_at = [=, this](int k) {
      const T* element = &a_.matrix(is_mirrored(k) ? k : row, is_mirrored(k) ? row : k);
      return is_unit && k == row ? T() : *element;
    };
    const auto add = [=, this](sum_type sum, T element, T x, int k) {
      const sum_type factor = detail::conjugate(static_cast<sum_type>(x), conjugates_x_);
      sum_type scaled = detail::conjugate(read(element), is_hermitian && is_mirrored(k));
      if (is_hermitian && k == row) scaled = sum_type(detail::real_part(scaled));
      return is_unit && k == row                                ? static_cast<sum_type>(sum + factor)
             : k == row && a_.matrix.kind != structure::general ? detail::times_plus(scaled, factor, sum)
                                                                : detail::multiply_add(scaled, factor, sum);
    };
    const index_range<int> diagonal{row, is_unit && row < used_.rows ? row + 1 : row};
    return device::terms_in(read.scale.skips_operand() ? diagonal : used_.columns_of(row), element_at,
                            strided_terms<T>(&x_(0, at.batch_index), x_.row_stride), add);
  }

  __device__ auto store_for(sum_position at) const {  // NOLINT(modernize-use-nodiscard)
    const bool exists = at.row < finish_.out.rows;
    return [exists, store = element_store<T>({finish_}, 0, exists ? at.row : 0, at.batch_index)](sum_type sum) {
      if (exists) store(sum);
    };
  }

 private:
  [[nodiscard]] bool mirrors() const {
    return a_.matrix.kind == structure::symmetric || a_.matrix.kind == structure::hermitian;
  }

  band<int> stored_{};  // off the diagonal, unless the matrix is general
  band<int> used_{};
  band_term<T> a_;
  matrix_ref<const T> x_;
  bool conjugates_x_;
  epilogue<T> finish_;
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
    // With few columns, the other kernels have too few threads on an SM to keep its loads in flight.
    using Tuning = typename tuning_for<Policy>::small_sums;
    const bool has_few_cols = !shape.is_k_major && shape.k <= Tuning::max_batched_cols && shape.batch_count > 1 &&
                              shape.sums() <= Tuning::max_products;
    if (const int slices = device::slices_for<Policy>(shape);
        has_few_cols || device::has_few_terms<Policy>(shape, slices)) {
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
    const device::small_band_product<T> sums(job);
    const device::small_sums_shape shape{job.finish.out.cols, rows, 1, sums.terms(), a.is_row_major()};
    const int slices =
        min(device::slices_for<Policy>(shape), static_cast<int>(Tuning::threads / (in_place ? rows : 1)));
    const bool suits_tiny_triangle =
        in_place && a.rows <= Tuning::max_tiny_triangle_rows && shape.batch_count > 1 &&
        shape.sums() * shape.k > Tuning::max_tiny_triangle_terms_per_sm * device::sm_count();
    if (device::has_few_terms<Policy>(shape, slices) && !suits_tiny_triangle) {
      device::launch_small_sums(policy, sums, shape, slices);
      return true;
    }
  }
  return false;
}

}  // namespace weft::detail
