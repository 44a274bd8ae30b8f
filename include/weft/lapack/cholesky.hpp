// weft::lapack's Cholesky factorisation, and its solves.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/lapack/drivers.hpp>
#include <weft/detail/lapack/lapack_call.hpp>
#include <weft/lapack/arguments.hpp>

namespace weft {
namespace detail {

// Checks the arguments of `potrs` or its batch, and returns the work.
template <execution_policy Policy, class T, class Precision>
auto checked_potrs(const lapack_call<Policy>& call, blas::uplo half, std::int64_t n, std::int64_t nrhs, const T* a,
                   std::int64_t lda, std::int64_t stride_a, T* b, std::int64_t ldb, std::int64_t stride_b,
                   Precision wanted) {
  const bool is_upper = call.is_upper(half);
  call.require_order("n", n);
  call.require_size("nrhs", nrhs);
  const auto factors = call.matrices("a", n, n, a, {"lda", lda}, {"stride_a", stride_a});
  const auto x = call.matrices("b", n, nrhs, b, {"ldb", ldb}, {"stride_b", stride_b});
  call.require_apart(x, factors);
  return [=, &call] {
    detail::run_steps<element_t<T>>(call.policy(), wanted, [&](auto& steps) {
      detail::solve_with_cholesky(steps, factors.value, is_upper, x.value);
    });
  };
}

}  // namespace detail

namespace lapack {

/// `potrf(policy, order, half, n, a, lda[, precision][, into])` overwrites one triangle of the symmetric or Hermitian
/// n x n matrix A by its Cholesky factor, so that A is `L * L^H` or `U^H * U`. The other triangle is not used. Returns
/// `info`: 0, or the order of the first leading minor that is not positive definite, and only the minor before that one
/// then holds its factor. Waits for `info` unless given `into`. Throws std::invalid_argument for a bad size, enum or
/// leading dimension or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::lapack_element T, class... Options>
  requires detail::solver_options<Options...>
auto potrf(const Policy& policy, layout order, uplo half, std::int64_t n, T* a, std::int64_t lda,
           const Options&... options) {
  const detail::lapack_call call(policy, "lapack::potrf", order);
  const auto wanted = detail::checked_precision<T>(call, options...);
  const bool is_upper = call.is_upper(half);
  call.require_order("n", n);
  const auto matrix = call.matrices("a", n, n, a, {"lda", lda});
  const auto factor = [&](int* info) {
    detail::run_steps<detail::element_t<T>>(
        policy, wanted, [&](auto& steps) { detail::factor_cholesky(steps, matrix.value, is_upper, info); });
  };
  return call.with_info(n, factor, options...);
}

/// Overwrites one triangle of each of `count` symmetric or Hermitian n x n matrices, which are `stride_a` elements
/// apart, by its Cholesky factor. `info[i]` becomes 0, or the order of member i's first leading minor that is not
/// positive definite. It must be in the policy's memory. The option is a precision. Does not wait for the GPU. Throws
/// std::invalid_argument for a bad size, enum or leading dimension, overlap or unreachable memory, and std::bad_alloc
/// for scratch.
template <execution_policy Policy, detail::lapack_element T, detail::precision_option... Precision>
void potrf_strided_batched(const Policy& policy, layout order, uplo half, std::int64_t n, T* a, std::int64_t lda,
                           std::int64_t stride_a, int* info, std::int64_t count, Precision... given) {
  const detail::lapack_call call(policy, "lapack::potrf_strided_batched", order, count);
  const auto wanted = detail::checked_precision<T>(call, given...);
  const bool is_upper = call.is_upper(half);
  call.require_order("n", n);
  const auto matrices = call.matrices("a", n, n, a, {"lda", lda}, {"stride_a", stride_a});
  call.require_apart(call.vectors("info", 1, info, {"info", 1}), matrices);
  detail::run_steps<detail::element_t<T>>(
      policy, wanted, [&](auto& steps) { detail::factor_cholesky(steps, matrices.value, is_upper, info); });
}

/// `potrs(policy, order, half, n, nrhs, a, lda, b, ldb[, precision][, into])` overwrites the n x nrhs matrix B by the
/// solution of `A * X = B`, given the factor that `potrf` made of A. Its `info` is always 0. Does not wait for the GPU.
/// Throws std::invalid_argument for a bad size, enum or leading dimension, overlap or unreachable memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::lapack_element T, class... Options>
  requires detail::solver_options<Options...>
auto potrs(const Policy& policy, layout order, uplo half, std::int64_t n, std::int64_t nrhs, const detail::as<T>* a,
           std::int64_t lda, T* b, std::int64_t ldb, const Options&... options) {
  const detail::lapack_call call(policy, "lapack::potrs", order);
  return call.with_zero_info(
      detail::checked_potrs(call, half, n, nrhs, a, lda, 0, b, ldb, 0, detail::checked_precision<T>(call, options...)),
      options...);
}

/// Overwrites each of `count` matrices B, of n x nrhs, by the solution of `A * X = B`, given the factors that
/// `potrf_strided_batched` made. Each operand's members are its stride apart, in elements, and a `stride_a` of 0 shares
/// one factor among them all. The option is a precision. Does not wait for the GPU. Throws std::invalid_argument for a
/// bad size, enum or leading dimension, overlap or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::lapack_element T, detail::precision_option... Precision>
void potrs_strided_batched(const Policy& policy, layout order, uplo half, std::int64_t n, std::int64_t nrhs,
                           const detail::as<T>* a, std::int64_t lda, std::int64_t stride_a, T* b, std::int64_t ldb,
                           std::int64_t stride_b, std::int64_t count, Precision... given) {
  const detail::lapack_call call(policy, "lapack::potrs_strided_batched", order, count);
  detail::checked_potrs(call, half, n, nrhs, a, lda, stride_a, b, ldb, stride_b,
                        detail::checked_precision<T>(call, given...))();
}

/// `posv(policy, order, half, n, nrhs, a, lda, b, ldb[, precision][, into])` overwrites one triangle of the symmetric
/// or Hermitian n x n matrix A by its Cholesky factor, as `potrf` does, and the n x nrhs matrix B by the solution of
/// `A * X = B`. Returns `info`: 0, or the order of the first leading minor that is not positive definite, and B is then
/// unchanged. Waits for `info` unless given `into`. Throws std::invalid_argument for a bad size, enum or leading
/// dimension, overlap or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::lapack_element T, class... Options>
  requires detail::solver_options<Options...>
auto posv(const Policy& policy, layout order, uplo half, std::int64_t n, std::int64_t nrhs, T* a, std::int64_t lda,
          T* b, std::int64_t ldb, const Options&... options) {
  const detail::lapack_call call(policy, "lapack::posv", order);
  const auto wanted = detail::checked_precision<T>(call, options...);
  const bool is_upper = call.is_upper(half);
  call.require_order("n", n);
  call.require_size("nrhs", nrhs);
  const auto matrix = call.matrices("a", n, n, a, {"lda", lda});
  const auto x = call.matrices("b", n, nrhs, b, {"ldb", ldb});
  call.require_apart(x, matrix);
  const auto solve = [&](int* info) {
    using System = detail::linear_system<detail::element_t<T>>;
    detail::solve_by_cholesky(policy, System{matrix.value.first, {x.value.first, {}}, x.value.first, info}, is_upper,
                              wanted);
  };
  return call.with_info(n, solve, options...);
}

}  // namespace lapack
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
