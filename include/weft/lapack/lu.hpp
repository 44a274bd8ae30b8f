// weft::lapack's LU factorisation with partial pivoting, and its solves.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/lapack/drivers.hpp>
#include <weft/detail/lapack/lapack_call.hpp>
#include <weft/lapack/arguments.hpp>

namespace weft {
namespace detail {

// Checks the arguments of `getrs` or its batch, and returns the work.
template <execution_policy Policy, class T, class Precision>
auto checked_getrs(const lapack_call<Policy>& call, blas::op op_a, std::int64_t n, std::int64_t nrhs, const T* a,
                   std::int64_t lda, std::int64_t stride_a, const int* pivots, std::int64_t stride_pivots, T* b,
                   std::int64_t ldb, std::int64_t stride_b, Precision wanted) {
  call.require_op("op_a", op_a);
  call.require_order("n", n);
  call.require_size("nrhs", nrhs);
  const auto factors = call.matrices("a", n, n, a, {"lda", lda}, {"stride_a", stride_a});
  const auto swaps = call.vectors("pivots", n, pivots, {"stride_pivots", stride_pivots});
  const auto x = call.matrices("b", n, nrhs, b, {"ldb", ldb}, {"stride_b", stride_b});
  call.require_apart(x, factors, swaps);
  return [=, &call] {
    if (x.value.empty()) return;
    const check_pivot check{detail::as_rows(swaps.value), call.faults("pivots")};
    detail::run_steps<element_t<T>>(call.policy(), wanted, [&](auto& steps) {
      steps.for_each_index(check.pivots.size(), check);
      detail::solve_with_lu(steps, {factors.value, op_a == blas::op::conj_trans}, op_a != blas::op::none, check.pivots,
                            x.value);
    });
  };
}

}  // namespace detail

namespace lapack {

/// `getrf(policy, order, m, n, a, lda, pivots[, precision][, into])` overwrites the m x n matrix A by L and U, where
/// `P * A = L * U` and L has a unit diagonal. Row i was swapped with row `pivots[i] - 1`, for each i below min(m, n).
/// Returns `info`: 0, or the first column, from 1, in which U's diagonal is exactly zero. The factors are complete
/// either way. Waits for `info` unless given `into`. Throws std::invalid_argument for a bad size, enum or leading
/// dimension, overlap or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::lapack_element T, class... Options>
  requires detail::solver_options<Options...>
auto getrf(const Policy& policy, layout order, std::int64_t m, std::int64_t n, T* a, std::int64_t lda, int* pivots,
           const Options&... options) {
  const detail::lapack_call call(policy, "lapack::getrf", order);
  const auto wanted = detail::checked_precision<T>(call, options...);
  call.require_order("m", m);
  call.require_order("n", n);
  const auto matrix = call.matrices("a", m, n, a, {"lda", lda});
  const auto swaps = call.vectors("pivots", detail::min(m, n), pivots);
  call.require_apart(swaps, matrix);
  const auto factor = [&](int* info) {
    detail::run_steps<detail::element_t<T>>(
        policy, wanted, [&](auto& steps) { detail::factor_lu(steps, matrix.value, swaps.value.first, info); });
  };
  return call.with_info(detail::min(m, n), factor, options...);
}

/// Factors `count` matrices of m x n as `P * A = L * U`, in place and with partial pivoting. The matrices and their
/// min(m, n) pivots, which count from 1, are each their stride apart, in elements. `info[i]` becomes 0, or the first
/// column, from 1, in which member i has a zero pivot. It must be in the policy's memory. The option is a precision.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, overlap or
/// unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::lapack_element T, detail::precision_option... Precision>
void getrf_strided_batched(const Policy& policy, layout order, std::int64_t m, std::int64_t n, T* a, std::int64_t lda,
                           std::int64_t stride_a, int* pivots, std::int64_t stride_pivots, int* info,
                           std::int64_t count, Precision... given) {
  const detail::lapack_call call(policy, "lapack::getrf_strided_batched", order, count);
  const auto wanted = detail::checked_precision<T>(call, given...);
  call.require_order("m", m);
  call.require_order("n", n);
  const auto matrices = call.matrices("a", m, n, a, {"lda", lda}, {"stride_a", stride_a});
  const auto swaps = call.vectors("pivots", detail::min(m, n), pivots, {"stride_pivots", stride_pivots});
  call.require_apart(swaps, matrices);
  call.require_apart(call.vectors("info", 1, info, {"info", 1}), matrices, swaps);
  detail::run_steps<detail::element_t<T>>(policy, wanted, [&](auto& steps) {
    detail::factor_lu(steps, matrices.value, detail::as_rows(swaps.value), info);
  });
}

/// `getrs(policy, order, op_a, n, nrhs, a, lda, pivots, b, ldb[, precision][, into])` overwrites the n x nrhs matrix B
/// by the solution of `op(A) * X = B`, given the factors and pivots that `getrf` made of A. Its `info` is always 0.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad size, enum or leading dimension, overlap,
/// unreachable memory or a pivot that is not from 1 to n (on the GPU, at the next wait), and std::bad_alloc for
/// scratch.
template <execution_policy Policy, detail::lapack_element T, class... Options>
  requires detail::solver_options<Options...>
auto getrs(const Policy& policy, layout order, op op_a, std::int64_t n, std::int64_t nrhs, const detail::as<T>* a,
           std::int64_t lda, const int* pivots, T* b, std::int64_t ldb, const Options&... options) {
  const detail::lapack_call call(policy, "lapack::getrs", order);
  return call.with_zero_info(detail::checked_getrs(call, op_a, n, nrhs, a, lda, 0, pivots, 0, b, ldb, 0,
                                                   detail::checked_precision<T>(call, options...)),
                             options...);
}

/// Overwrites each of `count` matrices B, of n x nrhs, by the solution of `op(A) * X = B`, given the factors and pivots
/// that `getrf_strided_batched` made. Each operand's members are its stride apart, in elements, and a stride of 0
/// shares one input among them all. The option is a precision. Does not wait for the GPU. Throws std::invalid_argument
/// for a bad size, enum or leading dimension, overlap, unreachable memory or a pivot that is not from 1 to n (on the
/// GPU, at the next wait), and std::bad_alloc for scratch.
template <execution_policy Policy, detail::lapack_element T, detail::precision_option... Precision>
void getrs_strided_batched(const Policy& policy, layout order, op op_a, std::int64_t n, std::int64_t nrhs,
                           const detail::as<T>* a, std::int64_t lda, std::int64_t stride_a, const int* pivots,
                           std::int64_t stride_pivots, T* b, std::int64_t ldb, std::int64_t stride_b,
                           std::int64_t count, Precision... given) {
  const detail::lapack_call call(policy, "lapack::getrs_strided_batched", order, count);
  detail::checked_getrs(call, op_a, n, nrhs, a, lda, stride_a, pivots, stride_pivots, b, ldb, stride_b,
                        detail::checked_precision<T>(call, given...))();
}

/// `gesv(policy, order, n, nrhs, a, lda, pivots, b, ldb[, precision][, into])` overwrites the n x n matrix A by its LU
/// factors, as `getrf` does, and the n x nrhs matrix B by the solution of `A * X = B`. Returns `info`: 0, or the first
/// column, from 1, whose pivot is exactly zero, and B is then unchanged. Waits for `info` unless given `into`. Throws
/// std::invalid_argument for a bad size, enum or leading dimension, overlap or unreachable memory, and std::bad_alloc
/// for scratch.
template <execution_policy Policy, detail::lapack_element T, class... Options>
  requires detail::solver_options<Options...>
auto gesv(const Policy& policy, layout order, std::int64_t n, std::int64_t nrhs, T* a, std::int64_t lda, int* pivots,
          T* b, std::int64_t ldb, const Options&... options) {
  const detail::lapack_call call(policy, "lapack::gesv", order);
  const auto wanted = detail::checked_precision<T>(call, options...);
  call.require_order("n", n);
  call.require_size("nrhs", nrhs);
  const auto matrix = call.matrices("a", n, n, a, {"lda", lda});
  const auto swaps = call.vectors("pivots", n, pivots);
  const auto x = call.matrices("b", n, nrhs, b, {"ldb", ldb});
  call.require_apart(swaps, matrix);
  call.require_apart(x, matrix, swaps);
  const auto solve = [&](int* info) {
    using System = detail::linear_system<detail::element_t<T>>;
    detail::solve_by_lu(policy, System{matrix.value.first, {x.value.first, {}}, x.value.first, info}, pivots, wanted);
  };
  return call.with_info(n, solve, options...);
}

}  // namespace lapack
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
