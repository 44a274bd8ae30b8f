// The short forms of the solvers, on the operands of weft::linalg. They leave their inputs as they are.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/lapack/drivers.hpp>
#include <weft/detail/lapack/lapack_call.hpp>
#include <weft/linalg/views.hpp>

namespace weft {
namespace detail {

// Checks the operands of a * x = b, and calls `solve(system)` on a copy of `a`, unless `x` is empty.
template <execution_policy Policy, class T, class Solve>
void solve_on_copy(const linalg_checks<Policy>& check, const named<term<T>>& a, const named<term<T>>& b,
                   const named<matrix_ref<T>>& x, const Solve& solve) {
  const matrix_ref<const T>& shape = a.value.matrix;
  detail::require_order_in_limit(check.argument_name("a"), max(shape.rows, shape.cols));
  check.require_shape("b", b.value.matrix, shape.rows, b.value.matrix.cols);
  check.require_shape("x", x.value, shape.cols, b.value.matrix.cols);
  if (x.value.empty()) return;
  check.require_output(x);
  check.require_input(a);
  check.require_input(b);

  // A wide matrix is factored as its transpose, so it is copied with its rows contiguous.
  const bool is_wide = shape.rows < shape.cols;
  const scratch_matrix<T, Policy> storage(check.policy(), max(shape.rows, shape.cols), min(shape.rows, shape.cols));
  const matrix_ref<T> copy = is_wide ? storage.get().transposed() : storage.get();
  const auto info = detail::scratch<int>(check.policy(), 1);
  detail::write_sum(check.policy(), matrix_sum<T>{a.value, term<T>::nothing(), copy});
  solve(linear_system<T>{copy, b.value, x.value, info.data(), check.faults("a")});
}

}  // namespace detail

namespace linalg {

/// Solves `a * x = b` for a square `a`, by LU with partial pivoting on a copy. `b` and `x` are both vectors or both
/// matrices, and `x` may overlap either input. The option is a `weft::precision`. Does not wait for the GPU. Throws
/// std::invalid_argument for shapes that do not match, unreachable memory or a pivot that is exactly zero (on the GPU,
/// at the next wait), and `x` is then unchanged. Throws std::bad_alloc for scratch.
template <execution_policy Policy, detail::matrix_operand A, detail::dense_operand B, detail::dense_operand X,
          detail::precision_option... Precision>
  requires detail::lapack_element<detail::operand_value_t<X>>
void solve(const Policy& policy, const A& a, const B& b, X&& x, Precision... given) {
  const auto call = detail::call_on<X>(policy, "linalg::solve");
  const auto wanted = detail::checked_precision<detail::operand_value_t<X>>(call, given...);
  const auto matrix = call.in("a", a);
  const std::int64_t n = matrix.value.matrix.rows;
  call.require_shape("a", matrix.value.matrix, n, n);
  detail::solve_on_copy(call, matrix, call.in("b", b), call.out("x", x), [&](const auto& system) {
    const auto pivots = detail::scratch<int>(policy, n);
    detail::solve_by_lu(policy, system, pivots.data(), wanted);
  });
}

/// Sets `x` to minimise the norm of `a * x - b`, by Householder QR on a copy. If `a` has more columns than rows, `x` is
/// the solution of least norm. `b` and `x` are both vectors or both matrices, and `x` may overlap either input. `a`
/// must have full rank. The option is a `weft::precision`. Does not wait for the GPU. Throws std::invalid_argument for
/// shapes that do not match, unreachable memory or an exact zero on the diagonal of R (on the GPU, at the next wait),
/// and `x` is then unchanged. Throws std::bad_alloc for scratch.
template <execution_policy Policy, detail::matrix_operand A, detail::dense_operand B, detail::dense_operand X,
          detail::precision_option... Precision>
  requires detail::lapack_element<detail::operand_value_t<X>>
void least_squares(const Policy& policy, const A& a, const B& b, X&& x, Precision... given) {
  const auto call = detail::call_on<X>(policy, "linalg::least_squares");
  const auto wanted = detail::checked_precision<detail::operand_value_t<X>>(call, given...);
  detail::solve_on_copy(call, call.in("a", a), call.in("b", b), call.out("x", x),
                        [&](const auto& system) { detail::solve_by_qr(policy, system, false, wanted); });
}

}  // namespace linalg
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
