// Factors a matrix and solves with it, as `gesv`, `posv` and `gels` do. The host does not wait to learn whether the
// factorisation failed, so the solve works on a copy, which reaches the caller only if it did not.
#pragma once

#include <cstdint>
#include <weft/detail/core/atomic_words.hpp>
#include <weft/detail/lapack/cholesky.hpp>
#include <weft/detail/lapack/lu.hpp>
#include <weft/detail/lapack/qr.hpp>

namespace weft::detail {

// Copies one element of a solution if `info` is 0. Otherwise it reports a fault, if `singular` names a call.
template <class T>
struct keep_solution {
  matrix_ref<const T> from;
  matrix_ref<T> to;
  const int* info;
  fault_reporter singular;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    if (*info == 0) {
      to[i] = from[i];
    } else if (i == 0 && singular.argument_name.call != nullptr) {
      singular.report(fault_kind::singular, *info);
    }
  }
};

// The operands of a driver. `a` is overwritten by its factors, and `x` may be `b`.
template <class T>
struct linear_system {
  matrix_ref<T> a;
  term<T> b;
  matrix_ref<T> x;
  int* info;
  fault_reporter singular{};

  // `solved` has at least the rows of `x`.
  template <class Steps>
  void finish(Steps& steps, matrix_ref<const T> solved) const {
    if (x.empty()) return;
    const matrix_ref<const T> from = solved.some_rows({0, x.rows});
    steps.for_each_index(x.size(), x.is_row_major()
                                       ? keep_solution<T>{from, x, info, singular}
                                       : keep_solution<T>{from.transposed(), x.transposed(), info, singular});
  }
};

template <execution_policy Policy, class T, class Precision>
void solve_by_lu(const Policy& policy, const linear_system<T>& system, int* pivots, Precision wanted) {
  const scratch_matrix<T, Policy> solved(policy, system.x.rows, system.x.cols);
  const matrix_ref<int> row_of_pivots{pivots, 1, system.a.rows, 0, 1};
  detail::run_steps<T>(policy, wanted, [&](auto& steps) {
    steps.copy(system.b, solved.get());
    detail::factor_lu(steps, matrix_batch<T>{system.a}, row_of_pivots, system.info);
    detail::solve_with_lu(steps, batch_operand<T>{{system.a}}, false, row_of_pivots, {solved.get()});
    system.finish(steps, solved.get());
  });
}

template <execution_policy Policy, class T, class Precision>
void solve_by_cholesky(const Policy& policy, const linear_system<T>& system, bool is_upper, Precision wanted) {
  const scratch_matrix<T, Policy> solved(policy, system.x.rows, system.x.cols);
  detail::run_steps<T>(policy, wanted, [&](auto& steps) {
    steps.copy(system.b, solved.get());
    detail::factor_cholesky(steps, matrix_batch<T>{system.a}, is_upper, system.info);
    detail::solve_with_cholesky(steps, matrix_batch<const T>{system.a}, is_upper, {solved.get()});
    system.finish(steps, solved.get());
  });
}

// What `inspect_column` finds out about R. Both words start as `nothing`.
struct rank_findings {
  static constexpr std::uint32_t nothing = ~std::uint32_t{0};
  std::uint32_t first_zero_on_diagonal = nothing;
  std::uint32_t some_column_in_use = nothing;
};

template <class T>
struct inspect_column {
  matrix_ref<const T> r;
  rank_findings* found;

  WEFT_HOST_DEVICE void operator()(std::int64_t col) const {
    const auto mine = static_cast<std::uint32_t>(col);
    std::int64_t row = col;
    while (row >= 0 && r(row, col) == T()) --row;
    if (row >= 0) detail::store_atomically(&found->some_column_in_use, mine);
    for (std::uint32_t least = rank_findings::nothing; row < col && mine < least;)
      least = detail::compare_and_swap(&found->first_zero_on_diagonal, least, mine);
  }
};

// As in LAPACK, a matrix of zeros does not fail: its solution is zero. Sets `info`, and clears one element if so.
template <class T>
struct judge_rank {
  const rank_findings* found;
  matrix_ref<T> solved;
  int* info;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    const bool is_zero = found->some_column_in_use == rank_findings::nothing;
    const std::uint32_t first_zero = found->first_zero_on_diagonal;
    if (i == 0) *info = is_zero || first_zero == rank_findings::nothing ? 0 : static_cast<int>(first_zero) + 1;
    if (is_zero && i < solved.size()) solved[i] = T();
  }
};

// Solves op(a) * x = b in the least-squares sense, or with the least norm if there are more unknowns than equations.
// `op` is the conjugate transpose if `is_adjoint`. A wide matrix is factored as its transpose, which gives LAPACK's LQ.
template <execution_policy Policy, class T, class Precision>
void solve_by_qr(const Policy& policy, const linear_system<T>& system, bool is_adjoint, Precision wanted) {
  const bool is_wide = system.a.rows < system.a.cols;
  const matrix_ref<T> tall = is_wide ? system.a.transposed() : system.a;
  const std::int64_t rank = tall.cols;
  const scratch_matrix<T, Policy> storage(policy, tall.rows, system.x.cols);
  const reflector_workspace<T, Policy> workspace(policy, tall.rows, rank, max(rank, system.x.cols));
  const auto tau = detail::scratch<T>(policy, rank);
  const auto found = detail::scratch<rank_findings>(policy, 1);

  const matrix_ref<T> solved = storage.get();
  const matrix_ref<T> top = solved.some_rows({0, rank});
  const reflectors<T> q{tall, tau.data(), is_wide};
  const batch_operand<T> r{{tall.some_rows({0, rank})}, is_wide};
  detail::run_steps<T>(policy, wanted, [&](auto& steps) {
    steps.copy(system.b, solved.some_rows({0, system.b.matrix.rows}));
    detail::factor_qr(steps, workspace, tall, tau.data());
    if (is_wide == is_adjoint) {
      workspace.apply(steps, q, true, solved);
      steps.solve(r, true, structure::general, {top});
    } else {
      steps.solve(r.adjoint(), false, structure::general, {top});
      steps.fill(solved.some_rows({rank, solved.rows}), T());
      workspace.apply(steps, q, false, solved);
    }
    steps.fill(matrix_ref<rank_findings>{found.data(), 1, 1, 1, 1}, rank_findings{});
    steps.for_each_index(rank, inspect_column<T>{tall, found.data()});
    steps.for_each_index(max<std::int64_t>(solved.size(), 1), judge_rank<T>{found.data(), solved, system.info});
    system.finish(steps, solved);
  });
}

}  // namespace weft::detail
