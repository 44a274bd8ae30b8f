// The Cholesky factorisation, by recursion on the columns. Here the triangle is always the lower one: the transpose of
// an upper triangle is the lower triangle of the conjugate matrix, whose factor is the transpose of U.
#pragma once

#include <cstdint>
#include <weft/detail/lapack/steps.hpp>

namespace weft::detail {

template <class Steps, class T>
void factor_cholesky_columns(Steps& steps, const matrix_batch<T>& a, int* info, extent cols) {
  const std::int64_t n = a.first.rows;
  const panel_limits limits = steps.limits(n - cols.begin, a.count);
  if (cols.size() <= limits.cholesky_cols) {
    const extent rows{cols.begin, min(n, cols.begin + limits.cholesky_rows)};
    const cholesky_panel<T> panel{a.block(rows, cols), {info, static_cast<int>(cols.begin)}};
    steps.run(limits.scratch_bytes, [&](const auto& policy) { detail::factor_cholesky_panel(policy, panel); });
    return steps.solve({a.block(cols, cols).read_only(), true}, false, structure::general,
                       a.block({rows.end, n}, cols).transposed());
  }
  const extent left{cols.begin, detail::middle_of(cols, limits.cholesky_cols)};
  const extent right{left.end, cols.end};
  const extent below{left.end, n};
  detail::factor_cholesky_columns(steps, a, info, left);
  steps.multiply(T(-1), {a.block(below, left).read_only()},
                 batch_operand<T>{a.block(right, left).read_only()}.adjoint(), T(1),
                 detail::as_band(a.first.block(below, right)).triangle(false, structure::hermitian), a.stride);
  detail::factor_cholesky_columns(steps, a, info, right);
}

// `info` has an element for each member.
template <class Steps, class T>
void factor_cholesky(Steps& steps, const matrix_batch<T>& a, bool is_upper, int* info) {
  if (a.empty()) return steps.fill(matrix_ref<int>{info, a.count, 1, 1, 1}, 0);
  detail::factor_cholesky_columns(steps, is_upper ? a.transposed() : a, info, {0, a.first.rows});
}

// Solves A * X = B in place, where A is L * L^H or U^H * U.
template <class Steps, class T>
void solve_with_cholesky(Steps& steps, const matrix_batch<const T>& factor, bool is_upper, const matrix_batch<T>& b) {
  const batch_operand<T> lower = is_upper ? batch_operand<T>{factor}.adjoint() : batch_operand<T>{factor};
  steps.solve(lower, false, structure::general, b);
  steps.solve(lower.adjoint(), true, structure::general, b);
}

}  // namespace weft::detail
