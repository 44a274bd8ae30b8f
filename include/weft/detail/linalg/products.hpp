// The operations of BLAS level 2. Each checks its operands and then calls one primitive.
#pragma once

#include <cstdint>
#include <weft/detail/backend/gemv.hpp>
#include <weft/detail/backend/level2.hpp>
#include <weft/detail/linalg/elementwise.hpp>

namespace weft::detail {

// Checks the operands of out = a * b + addend, except that the caller must check the memory of `b`. Returns whether
// there is anything to multiply. If there is not, it has already written the addend to `out`.
template <execution_policy Policy, class T, class Matrix>
bool prepare_product(const linalg_checks<Policy>& check, const named<term<T, Matrix>>& a, const named<term<T>>& b,
                     const named<term<T>>& addend, const named<matrix_ref<T>>& out) {
  const Matrix& left = a.value.matrix;
  check.require_output(out);
  check.require_shape(b.name, b.value.matrix, left.cols, b.value.matrix.cols);
  check.require_shape(out.name, out.value, left.rows, b.value.matrix.cols);
  check.require_addend(addend, out);
  const bool all_zero = a.value.is_zero() && detail::as_band(left).kind != structure::unit_diagonal;
  if (out.value.empty() || all_zero || b.value.is_zero() || left.cols == 0) {
    detail::write_sum(check.policy(), matrix_sum<T>{addend.value, term<T>::nothing(), out.value});
    return false;
  }
  check.require_disjoint_input(a, out);
  return true;
}

template <class T, class Out>
row_sums<T, add_product<T>, store_product<Out>> dense_product(const term<T>& a, const term<T>& x,
                                                              const term<Out>& addend, matrix_ref<Out> out) {
  return {a.matrix, x.matrix, {a.read.conjugated, x.read.conjugated}, {{a.read.scale, x.read.scale, addend, out}}};
}

// out = a * x + addend
template <execution_policy Policy, class T>
void set_to_vector_product(const linalg_checks<Policy>& check, const named<term<T>>& a, const named<term<T>>& x,
                           const named<term<T>>& addend, const named<matrix_ref<T>>& out) {
  if (!detail::prepare_product(check, a, x, addend, out)) return;
  check.require_disjoint_input(x, out);
  detail::sum_rows(check.policy(), detail::dense_product(a.value, x.value, addend.value, out.value));
}

// out = a * x + addend, for a banded, triangular, symmetric or Hermitian `a`. Here `x` may be `out`.
template <execution_policy Policy, class T>
void set_to_vector_product(const linalg_checks<Policy>& check, const named<band_term<T>>& a, const named<term<T>>& x,
                           const named<term<T>>& addend, const named<matrix_ref<T>>& out) {
  if (!detail::prepare_product(check, a, x, addend, out)) return;
  const bool in_place = x.value.matrix.rows == out.value.rows && check.is_in_place(x.value, out.value);
  if (in_place) {
    check.require_addend(x, out);
  } else {
    check.require_disjoint_input(x, out);
  }
  band_product<T> product(a.value, x.value, addend.value, out.value);
  if (detail::try_small_band_product(check.policy(), product)) return;
  const bool needs_copy = in_place && !detail::reads_before_writing(check.policy(), product);
  const auto copy = detail::scratch<T>(check.policy(), needs_copy ? out.value.rows : 0);
  if (needs_copy) {
    const matrix_ref<T> x_copy{copy.data(), out.value.rows, 1, 1, 1};
    detail::write_sum(check.policy(), matrix_sum<T>{{x.value.matrix, {}}, term<T>::nothing(), x_copy});
    product.x.matrix = x_copy;
  }
  detail::multiply_band(check.policy(), product);
}

// Solves a * x = b. `x` may be `b`.
template <execution_policy Policy, class T>
void set_to_solution(const linalg_checks<Policy>& check, const named<band_term<T>>& a, const named<term<T>>& b,
                     const named<matrix_ref<T>>& x) {
  check.require_output(x);
  check.require_shape(b.name, b.value.matrix, a.value.matrix.rows, 1);
  check.require_shape(x.name, x.value, a.value.matrix.cols, 1);
  check.require_addend(b, x);
  if (x.value.empty()) return;
  check.require_disjoint_input(a, x);
  const triangular_system<T> system{a.value, b.value, x.value};
  if (system.bandwidth() == 0 || a.value.is_zero()) {
    detail::for_each_index(check.policy(), {x.value.rows}, divide_by_diagonal<T>{system});
  } else {
    detail::solve(check.policy(), system);
  }
}

// out = addend + scale * x * y^T. A rank-2 update also adds the transpose of that product, conjugated if `out` is
// Hermitian.
template <execution_policy Policy, class T>
void set_to_rank_update(const linalg_checks<Policy>& check, int rank, const coefficient<math_t<T>>& scale,
                        const named<term<T>>& x, const named<term<T>>& y, const named<band_term<T>>& addend,
                        const named<band_ref<T>>& out) {
  check.require_output(out);
  check.require_shape(x.name, x.value.matrix, out.value.rows, 1);
  check.require_shape(y.name, y.value.matrix, out.value.cols, 1);
  check.require_addend(addend, out);
  if (out.value.empty()) return;
  if (scale.skips_operand() || x.value.is_zero() || y.value.is_zero()) {
    rank = 0;
  } else {
    check.require_disjoint_scalar(scale, out);
    check.require_disjoint_input(x, out);
    check.require_disjoint_input(y, out);
  }
  const rank_update<T> update{rank, scale, x.value, y.value, addend.value, out.value};
  detail::update_ranks(check.policy(), out.value.is_row_major() ? update : update.transposed());
}

}  // namespace weft::detail
