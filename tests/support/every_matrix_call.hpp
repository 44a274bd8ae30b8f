// One call of every routine on matrices and grids, in a form that does not wait.
#pragma once

#include <complex>

#include "support/every_call.hpp"

#if __has_include(<cuda/std/mdspan>)
#include <cuda/std/mdspan>
#endif

namespace weft_test {

// Three square matrices of real and of complex numbers. The first is well conditioned, in any kind of storage.
template <class Policy>
class matrix_data {
 public:
  static constexpr std::int64_t side = weft::detail::host_policy<Policy> ? 72 : 200;  // more than a small triangle
  static constexpr std::size_t size = side * side;

  explicit matrix_data(const Policy& policy) : parts_(policy, 9 * size, 0), pointers_(policy, addresses(), 0) {}

  void refill(const Policy& policy, std::uint64_t seed) {
    auto values = random_values<float>(parts_.size(), seed);
    for (float& value : values) value /= side;
    for (std::size_t i = 0; i < size; i += side + 1) values[i] = values[3 * size + 2 * i] = 1;
    weft::copy(policy, values, parts_);
  }

  [[nodiscard]] std::vector<float> contents() const { return parts_.to_host(); }
  float* real(std::size_t index) { return parts_.data() + index * size; }
  std::complex<float>* complex(std::size_t index) {
    return reinterpret_cast<std::complex<float>*>(real(3 + 2 * index));
  }
  float** pointer(std::size_t index) { return pointers_.data() + index; }

 private:
  std::vector<float*> addresses() { return {real(0), real(1), real(2)}; }

  guarded<float, Policy> parts_;
  guarded<float*, Policy> pointers_;
};

template <class Policy>
std::vector<named_call<Policy>> every_blas_call(matrix_data<Policy>& data) {
  namespace blas = weft::blas;
  constexpr std::int64_t n = matrix_data<Policy>::side;
  const auto order = weft::layout::col_major;
  const auto plain = blas::op::none;
  const auto upper = blas::uplo::upper;
  const auto unit = blas::diag::unit;
  const auto left = blas::side::left;
  float* a = data.real(0);
  float* b = data.real(1);
  float* c = data.real(2);
  auto* za = data.complex(0);
  auto* zb = data.complex(1);
  auto* zc = data.complex(2);
  float** as = data.pointer(0);
  std::vector<named_call<Policy>> calls;

  WEFT_CALL(blas::rotg, a, b, c, c + 1);
  WEFT_CALL(blas::rot, n, b, 1, c, 1, a, a + 1);
  WEFT_CALL(blas::rotmg, a, a + n + 1, b, 2, c);
  WEFT_CALL(blas::rotm, n, b, 1, c, 1, a);
  WEFT_CALL(blas::swap, n, b, 1, c, 1);
  WEFT_CALL(blas::scal, n, weft::lazy(a) / weft::lazy(b), c, 1);
  WEFT_CALL(blas::copy, n, b, 1, c, 1);
  WEFT_CALL(blas::axpy, n, a + 1, b, 1, c, 1);
  WEFT_CALL(blas::axpby, n, 2, b, 1, 3, c, 1);
  WEFT_CALL(blas::dot, n * n, a, 1, b, 1, weft::into(c));
  WEFT_CALL(blas::dotu, n * n, za, 1, zb, 1, weft::into(zc));
  WEFT_CALL(blas::dotc, n * n, za, 1, zb, 1, weft::into(zc));
  WEFT_CALL(blas::dsdot, n * n, a, 1, b, 1, weft::into(c));
  WEFT_CALL(blas::sdsdot, n * n, 2, a, 1, b, 1, weft::into(c));
  WEFT_CALL(blas::nrm2, n * n, b, 1, weft::into(c));
  WEFT_CALL(blas::asum, n * n, b, 1, weft::reproducible, weft::into(c));
  WEFT_CALL(blas::iamax, n * n, b, 1, weft::into(reinterpret_cast<int*>(c)));
  WEFT_CALL(blas::iamin, n * n, b, 1, weft::into(reinterpret_cast<int*>(c)));

  WEFT_CALL(blas::gemv, order, plain, n, n, 2, a, n, b, 1, 3, c, 1);
  WEFT_CALL(blas::gemv_batched, order, plain, n, n, 2, as, n, as + 1, 1, 3, as + 2, 1, 1);
  WEFT_CALL(blas::gemv_strided_batched, order, plain, n, n, 2, a, n, 0, b, 1, n, 3, c, 1, n, n);
  WEFT_CALL(blas::gbmv, order, plain, n, n, 2, 3, 2, a, n, b, 1, 3, c, 1);
  WEFT_CALL(blas::symv, order, upper, n, 2, a, n, b, 1, 3, c, 1);
  WEFT_CALL(blas::sbmv, order, upper, n, 3, 2, a, n, b, 1, 3, c, 1);
  WEFT_CALL(blas::spmv, order, upper, n, 2, a, b, 1, 3, c, 1);
  WEFT_CALL(blas::hemv, order, upper, n, 2, za, n, zb, 1, 3, zc, 1);
  WEFT_CALL(blas::hbmv, order, upper, n, 3, 2, za, n, zb, 1, 3, zc, 1);
  WEFT_CALL(blas::hpmv, order, upper, n, 2, za, zb, 1, 3, zc, 1);
  WEFT_CALL(blas::trmv, order, upper, plain, unit, n, a, n, c, 1);
  WEFT_CALL(blas::tbmv, order, upper, plain, unit, n, 3, a, n, c, 1);
  WEFT_CALL(blas::tpmv, order, upper, plain, unit, n, a, c, 1);
  WEFT_CALL(blas::trsv, order, upper, plain, unit, n, a, n, c, 1);
  WEFT_CALL(blas::tbsv, order, upper, plain, unit, n, 3, a, n, c, 1);
  WEFT_CALL(blas::tpsv, order, upper, plain, unit, n, a, c, 1);
  WEFT_CALL(blas::ger, order, n, n, 2, a, 1, b, 1, c, n);
  WEFT_CALL(blas::geru, order, n, n, 2, za, 1, zb, 1, zc, n);
  WEFT_CALL(blas::gerc, order, n, n, 2, za, 1, zb, 1, zc, n);
  WEFT_CALL(blas::syr, order, upper, n, 2, b, 1, c, n);
  WEFT_CALL(blas::spr, order, upper, n, 2, b, 1, c);
  WEFT_CALL(blas::her, order, upper, n, 2, zb, 1, zc, n);
  WEFT_CALL(blas::hpr, order, upper, n, 2, zb, 1, zc);
  WEFT_CALL(blas::syr2, order, upper, n, 2, a, 1, b, 1, c, n);
  WEFT_CALL(blas::spr2, order, upper, n, 2, a, 1, b, 1, c);
  WEFT_CALL(blas::her2, order, upper, n, 2, za, 1, zb, 1, zc, n);
  WEFT_CALL(blas::hpr2, order, upper, n, 2, za, 1, zb, 1, zc);

  WEFT_CALL(blas::geam, order, plain, blas::op::trans, n, n, 2, a, n, 3, b, n, c, n);
  WEFT_CALL(blas::gemm, order, plain, plain, 8, 8, n * n / 8, 2, a, 8, b, n * n / 8, 3, c, 8);
  WEFT_CALL(blas::gemm, order, plain, plain, n, n, n, 2, a, n, b, n, 3, c, n, weft::precision::tf32);
  WEFT_CALL(blas::gemm_batched, order, plain, plain, n, n, n, 2, as, n, as + 1, n, 3, as + 2, n, 1);
  WEFT_CALL(blas::gemm_strided_batched, order, plain, plain, 5, 5, 5, 2, a, 5, 25, b, 5, 25, 3, c, 5, 25, n);
  WEFT_CALL(blas::gemmt, order, upper, plain, plain, n, n, 2, a, n, b, n, 3, c, n);
  WEFT_CALL(blas::symm, order, left, upper, n, n, 2, a, n, b, n, 3, c, n);
  WEFT_CALL(blas::hemm, order, left, upper, n, n, 2, za, n, zb, n, 3, zc, n);
  WEFT_CALL(blas::syrk, order, upper, plain, n, n, 2, b, n, 3, c, n);
  WEFT_CALL(blas::herk, order, upper, plain, n, n, 2, zb, n, 3, zc, n);
  WEFT_CALL(blas::syr2k, order, upper, plain, n, n, 2, a, n, b, n, 3, c, n);
  WEFT_CALL(blas::her2k, order, upper, plain, n, n, 2, za, n, zb, n, 3, zc, n);
  WEFT_CALL(blas::trmm, order, left, upper, plain, unit, n, n, 2, a, n, c, n);
  WEFT_CALL(blas::trsm, order, left, upper, plain, unit, n, n, 2, a, n, c, n);

  int* pivots = reinterpret_cast<int*>(c);
  int* info = pivots + n;
  WEFT_CALL(lapack::potrf, order, upper, n, a, n, weft::into(info));
  WEFT_CALL(lapack::potrf_strided_batched, order, upper, n / 2, a, n, (n + 1) * n / 2, info, 2);
  WEFT_CALL(lapack::potrs, order, upper, n, 1, a, n, b, n);
  WEFT_CALL(lapack::potrs_strided_batched, order, upper, n, 2, a, n, 0, b, n, 2 * n, 3);
  WEFT_CALL(lapack::posv, order, upper, n, 5, a, n, b, n, weft::into(info));
  WEFT_CALL(lapack::getrf, order, n * n / 40, 40, b, n * n / 40, pivots, weft::precision::split, weft::into(info));
  WEFT_CALL(lapack::getrf_strided_batched, order, n / 2, n / 2, b, n / 2, n * n / 4, pivots, n / 2, info, 2);
  WEFT_CALL(lapack::gesv, order, n, 1, a, n, pivots, b, n, weft::into(info));
  WEFT_CALL(lapack::geqrf, order, n * n / 40, 40, b, n * n / 40, c);
  WEFT_CALL(lapack::ormqr, order, left, plain, n, n, 40, a, n, b, c, n);
  WEFT_CALL(lapack::gels, order, plain, n, 40, 3, a, n, b, n, weft::into(info));
  return calls;
}

#if __has_include(<cuda/std/mdspan>)
struct difference_across {
  WEFT_HOST_DEVICE float operator()(const weft::window<float>& at) const { return at(0, 1) - at(0, -1); }
};

struct number_cell {
  float* cells;
  WEFT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t col) const { cells[3 * row + col] += 1; }
};

template <class Policy>
std::vector<named_call<Policy>> every_linalg_call(matrix_data<Policy>& data) {
  namespace linalg = weft::linalg;
  constexpr std::int64_t n = matrix_data<Policy>::side;
  using matrix = cuda::std::mdspan<float, cuda::std::dextents<std::int64_t, 2>>;
  const matrix a(data.real(0), n, n);
  const matrix b(data.real(1), n, n);
  const matrix c(data.real(2), n, n);
  const std::span x(data.real(0), n);
  const std::span y(data.real(1), n);
  const std::span z(data.real(2), n);
  const auto result = weft::into(z.data());
  const auto upper = linalg::upper_triangle;
  const auto diagonal = linalg::explicit_diagonal;
  std::vector<named_call<Policy>> calls;

  WEFT_CALL(evaluate, weft::lazy(y.data()) * 2, result);
  WEFT_CALL(expand, y.first(2), weft::constant_table({0, 2, 7}), z);
  WEFT_CALL(for_each_2d, n, 3, number_cell{z.data()});
  WEFT_CALL(stencil, b, c, 1, difference_across{});
  WEFT_CALL(reduce_rows, b, z);
  WEFT_CALL(reduce_columns, b, z);

  WEFT_CALL(linalg::apply_givens_rotation, y, z, 0.6F, 0.8F);
  WEFT_CALL(linalg::swap_elements, b, c);
  WEFT_CALL(linalg::scale, 2, c);
  WEFT_CALL(linalg::copy, linalg::transposed(b), c);
  WEFT_CALL(linalg::add, a, linalg::scaled(-weft::lazy(y.data()), b), c);
  WEFT_CALL(linalg::dot, x, y, result);
  WEFT_CALL(linalg::dotc, x, y, result);
  WEFT_CALL(linalg::vector_two_norm, y, result);
  WEFT_CALL(linalg::vector_abs_sum, y, result);
  WEFT_CALL(linalg::vector_idx_abs_max, y, weft::into(reinterpret_cast<int*>(z.data())));
  WEFT_CALL(linalg::matrix_frob_norm, b, result);
  WEFT_CALL(linalg::matrix_one_norm, b, result);
  WEFT_CALL(linalg::matrix_inf_norm, b, result);

  WEFT_CALL(linalg::matrix_vector_product, a, y, z);
  WEFT_CALL(linalg::symmetric_matrix_vector_product, a, upper, y, z);
  WEFT_CALL(linalg::hermitian_matrix_vector_product, a, upper, y, z);
  WEFT_CALL(linalg::triangular_matrix_vector_product, a, upper, diagonal, y, z);
  WEFT_CALL(linalg::triangular_matrix_vector_solve, a, upper, diagonal, y, z);
  WEFT_CALL(linalg::matrix_rank_1_update, x, y, c);
  WEFT_CALL(linalg::matrix_rank_1_update_c, x, y, c);
  WEFT_CALL(linalg::symmetric_matrix_rank_1_update, 2, y, c, upper);
  WEFT_CALL(linalg::hermitian_matrix_rank_1_update, 2, y, c, upper);
  WEFT_CALL(linalg::symmetric_matrix_rank_2_update, x, y, c, upper);
  WEFT_CALL(linalg::hermitian_matrix_rank_2_update, x, y, c, upper);

  WEFT_CALL(linalg::matrix_product, a, b, c);
  WEFT_CALL(linalg::symmetric_matrix_product, a, upper, b, c);
  WEFT_CALL(linalg::hermitian_matrix_product, a, upper, b, c);
  WEFT_CALL(linalg::triangular_matrix_product, a, upper, diagonal, b, c);
  WEFT_CALL(linalg::triangular_matrix_left_product, a, upper, diagonal, c);
  WEFT_CALL(linalg::triangular_matrix_right_product, a, upper, diagonal, c);
  WEFT_CALL(linalg::triangular_matrix_matrix_left_solve, a, upper, diagonal, b, c);
  WEFT_CALL(linalg::triangular_matrix_matrix_right_solve, a, upper, diagonal, b, c);
  WEFT_CALL(linalg::symmetric_matrix_rank_k_update, 2, b, c, upper);
  WEFT_CALL(linalg::hermitian_matrix_rank_k_update, 2, b, c, upper);
  WEFT_CALL(linalg::symmetric_matrix_rank_2k_update, a, b, c, upper);
  WEFT_CALL(linalg::hermitian_matrix_rank_2k_update, a, b, c, upper);

  const weft::csr_view sparse(n, n, weft::views::iota(n + 1), weft::views::iota(n), x);
  WEFT_CALL(linalg::matrix_vector_product, sparse, y, z);
  WEFT_CALL(linalg::matrix_product, sparse, linalg::transposed(b), c, c);
  WEFT_CALL(linalg::solve, a, b, c);
  WEFT_CALL(linalg::least_squares, a, y, z);
  return calls;
}
#endif

}  // namespace weft_test
