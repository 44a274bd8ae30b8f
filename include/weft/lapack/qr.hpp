// weft::lapack's Householder QR factorisation, products with its Q, and least squares.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/lapack/drivers.hpp>
#include <weft/detail/lapack/lapack_call.hpp>
#include <weft/lapack/arguments.hpp>

namespace weft {
namespace detail {

// Whether `op` asks for the conjugate transpose. As in LAPACK, the plain transpose of a complex matrix is refused.
template <class T, execution_policy Policy>
bool is_adjoint_op(const lapack_call<Policy>& call, const char* name, blas::op op) {
  call.require_op(name, op);
  if (complex<T> && op == blas::op::trans)
    reject(call.argument_name(name), "is trans, but must be none or conj_trans for complex numbers");
  return op != blas::op::none;
}

}  // namespace detail

namespace lapack {

/// `geqrf(policy, order, m, n, a, lda, tau[, precision][, into])` overwrites the m x n matrix A by R, on and above the
/// diagonal, where `A = Q * R`. Q is the product of min(m, n) reflectors `I - tau[i] * v * v^H`, whose vectors lie
/// below the diagonal, as in LAPACK. Its `info` is always 0. Does not wait for the GPU. Throws std::invalid_argument
/// for a bad size, enum or leading dimension, overlap or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::lapack_element T, class... Options>
  requires detail::solver_options<Options...>
auto geqrf(const Policy& policy, layout order, std::int64_t m, std::int64_t n, T* a, std::int64_t lda, T* tau,
           const Options&... options) {
  using Element = detail::element_t<T>;
  const detail::lapack_call call(policy, "lapack::geqrf", order);
  const auto wanted = detail::checked_precision<T>(call, options...);
  call.require_order("m", m);
  call.require_order("n", n);
  const auto matrix = call.matrices("a", m, n, a, {"lda", lda});
  call.require_apart(call.vectors("tau", detail::min(m, n), tau), matrix);
  const auto factor = [&] {
    const detail::reflector_workspace<Element, Policy> workspace(policy, m, detail::min(m, n), n);
    detail::run_steps<Element>(policy, wanted, [&](auto& steps) {
      detail::factor_qr(steps, workspace, matrix.value.first, detail::as_elements(tau));
    });
  };
  return call.with_zero_info(factor, options...);
}

/// `ormqr(policy, order, where, op_q, m, n, k, a, lda, tau, c, ldc[, precision][, into])` overwrites the m x n matrix C
/// by `op(Q) * C` or `C * op(Q)`, where Q is the product of the first k reflectors that `geqrf` left in A and `tau`. A
/// has k columns, and as many rows as Q. For complex numbers this is LAPACK's `unmqr`, and `op_q` must not be `trans`.
/// Its `info` is always 0. Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading
/// dimension, overlap or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::lapack_element T, class... Options>
  requires detail::solver_options<Options...>
auto ormqr(const Policy& policy, layout order, side where, op op_q, std::int64_t m, std::int64_t n, std::int64_t k,
           const detail::as<T>* a, std::int64_t lda, const detail::as<T>* tau, T* c, std::int64_t ldc,
           const Options&... options) {
  using Element = detail::element_t<T>;
  const detail::lapack_call call(policy, "lapack::ormqr", order);
  const auto wanted = detail::checked_precision<T>(call, options...);
  call.require_one_of("where", where, side::left, side::right);
  const bool is_adjoint = detail::is_adjoint_op<T>(call, "op_q", op_q);
  call.require_order("m", m);
  call.require_order("n", n);
  call.require_size("k", k);
  const bool is_right = where == side::right;
  const std::int64_t order_of_q = is_right ? n : m;
  if (k > order_of_q) detail::reject(call.argument_name("k"), "is ", k, ", but Q has only ", order_of_q, " rows");
  const auto stored = call.matrices("a", order_of_q, k, a, {"lda", lda});
  const auto out = call.matrices("c", m, n, c, {"ldc", ldc});
  call.require_apart(out, stored, call.vectors("tau", k, tau));
  const auto multiply = [&] {
    // C * Q is the transpose of conj(Q)^H * C^T.
    const detail::matrix_ref<Element> target = is_right ? out.value.first.transposed() : out.value.first;
    const detail::reflectors<Element> q{stored.value.first, detail::as_elements(tau), is_right};
    const detail::reflector_workspace<Element, Policy> workspace(policy, target.rows, k, target.cols);
    detail::run_steps<Element>(policy, wanted,
                               [&](auto& steps) { workspace.apply(steps, q, is_adjoint != is_right, target); });
  };
  return call.with_zero_info(multiply, options...);
}

/// `gels(policy, order, op_a, m, n, nrhs, a, lda, b, ldb[, precision][, into])` solves `op(A) * X = B` for an m x n
/// matrix A of full rank: by least squares, or with the least norm if there are more unknowns than equations. B has
/// max(m, n) rows, whose first hold the right-hand sides and then the solution. The rows after a least-squares solution
/// have the norm of its residual. A is overwritten by its QR or LQ factors. For complex numbers, `op_a` must not be
/// `trans`. Returns `info`: 0, or the first column, from 1, in which the triangular factor's diagonal is exactly zero,
/// and B is then unchanged. Waits for `info` unless given `into`. Throws std::invalid_argument for a bad size, enum or
/// leading dimension, overlap or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::lapack_element T, class... Options>
  requires detail::solver_options<Options...>
auto gels(const Policy& policy, layout order, op op_a, std::int64_t m, std::int64_t n, std::int64_t nrhs, T* a,
          std::int64_t lda, T* b, std::int64_t ldb, const Options&... options) {
  const detail::lapack_call call(policy, "lapack::gels", order);
  const auto wanted = detail::checked_precision<T>(call, options...);
  const bool is_adjoint = detail::is_adjoint_op<T>(call, "op_a", op_a);
  call.require_order("m", m);
  call.require_order("n", n);
  call.require_size("nrhs", nrhs);
  const auto matrix = call.matrices("a", m, n, a, {"lda", lda});
  const auto x = call.matrices("b", detail::max(m, n), nrhs, b, {"ldb", ldb});
  call.require_apart(x, matrix);
  const auto solve = [&](int* info) {
    const detail::linear_system<detail::element_t<T>> system{
        matrix.value.first, {x.value.first.some_rows({0, is_adjoint ? n : m}), {}}, x.value.first, info};
    detail::solve_by_qr(policy, system, is_adjoint, wanted);
  };
  return call.with_info(detail::min(m, n), solve, options...);
}

}  // namespace lapack
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
