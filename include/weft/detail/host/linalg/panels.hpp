// The panels of the factorisations on the host. Each is LAPACK's unblocked algorithm, and one thread takes each member.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/panels.hpp>
#include <weft/detail/host/linalg/blocks.hpp>

namespace weft::detail {
namespace host {

// Subtracts `factor` times one column from another, in the rows from `top` on.
template <class T>
void subtract_column(matrix_ref<T> a, std::int64_t top, std::int64_t from, T factor, std::int64_t to) {
  for (std::int64_t row = top; row < a.rows; ++row)
    a(row, to) = detail::multiply_add(-factor, a(row, from), a(row, to));
}

// The sum of conj(left) * right over two columns, in the rows from `top` on. It is added up in double precision.
template <class T>
T column_dot(matrix_ref<T> a, std::int64_t top, std::int64_t left, std::int64_t right) {
  using Wide = std::conditional_t<complex<T>, complex_number<double>, double>;
  Wide sum = Wide();
  for (std::int64_t row = top; row < a.rows; ++row)
    sum = detail::multiply_add(detail::conjugate(Wide(a(row, left))), Wide(a(row, right)), sum);
  return T(sum);
}

template <class T>
int factor_lu(const lu_panel<T>& job, std::int64_t member) {
  const matrix_ref<T> a = job.a[member];
  int failed = 0;
  for (int step = 0; step < a.cols; ++step) {
    int best = step;
    auto best_key = detail::pivot_key(a(step, step));
    for (int row = step + 1; row < a.rows; ++row) {
      if (const auto key = detail::pivot_key(a(row, step)); key > best_key) {
        best_key = key;
        best = row;
      }
    }
    job.set_pivot(member, step, best);
    for (int other = 0; other < a.cols; ++other) std::swap(a(step, other), a(best, other));
    if (best_key == 0 && failed == 0) failed = step + 1;
    const T pivot = a(step, step);
    for (int row = step + 1; row < a.rows && best_key != 0; ++row) a(row, step) = detail::divide(a(row, step), pivot);
    for (int later = step + 1; later < a.cols; ++later) host::subtract_column(a, step + 1, step, a(step, later), later);
  }
  return failed;
}

template <class T>
int factor_cholesky(matrix_ref<T> a) {
  for (int col = 0; col < a.cols; ++col) {
    const real_t<T> diagonal = detail::real_part(a(col, col));
    if (diagonal <= 0 || detail::is_nan(diagonal)) return col + 1;
    const T root(std::sqrt(diagonal));
    a(col, col) = root;
    for (int row = col + 1; row < a.rows; ++row) a(row, col) = detail::divide(a(row, col), root);
    for (int later = col + 1; later < a.cols; ++later)
      host::subtract_column(a, later, col, detail::conjugate(a(later, col)), later);
  }
  return 0;
}

}  // namespace host

template <class T, host_policy Policy>
panel_limits panel_limits_for(const Policy& /*policy*/, std::int64_t /*rows*/, std::int64_t /*count*/) {
  return {.lu_cols = 8, .cholesky_cols = 16, .cholesky_rows = 16, .qr_cols = 8, .scratch_bytes = 0};
}

template <host_policy Policy, class T>
void factor_lu_panel(const Policy& policy, const lu_panel<T>& job) {
  detail::for_each_index(policy, {job.a.count},
                         [&](std::int64_t member) { job.status.record(member, host::factor_lu(job, member)); });
}

template <host_policy Policy, class T>
void swap_rows(const Policy& policy, const row_swaps<T>& job) {
  constexpr std::int64_t cols_per_thread = 256;
  host::for_each_block(policy, job.a.count, job.cols(), 1, cols_per_thread, [&](host::block part) {
    const matrix_ref<T> a = job.a[part.row];
    const std::int64_t width = a.is_row_major() ? part.cols : 4;  // so that long columns stay in the cache
    for (std::int64_t left = part.col; left < part.col + part.cols; left += width) {
      for (std::int64_t turn = 0; turn < job.steps.size(); ++turn) {
        const int row = job.row_at(turn);
        const int partner = job.partner_of(part.row, row);
        for (std::int64_t i = left; i < min(left + width, part.col + part.cols) && partner != row; ++i)
          std::swap(a(row, job.col_at(i)), a(partner, job.col_at(i)));
      }
    }
  });
}

template <host_policy Policy, class T>
void factor_cholesky_panel(const Policy& policy, const cholesky_panel<T>& job) {
  detail::for_each_index(policy, {job.a.count},
                         [&](std::int64_t member) { job.status.record(member, host::factor_cholesky(job.a[member])); });
}

template <host_policy Policy, class T>
void factor_qr_panel(const Policy& /*policy*/, const qr_panel<T>& job) {
  const matrix_ref<T> a = job.a;
  for (std::int64_t col = 0; col < a.cols; ++col) {
    real_t<T> greatest = 0;
    for (std::int64_t row = col; row < a.rows; ++row) greatest = max(greatest, detail::magnitude(a(row, col)));
    const column_scale scale(greatest);
    for (std::int64_t row = col; row < a.rows; ++row) a(row, col) = a(row, col) * scale.factor;

    const householder<T> reflector(a(col, col), detail::real_part(host::column_dot(a, col + 1, col, col)));
    a(col, col) = T(1);
    for (std::int64_t row = col + 1; row < a.rows; ++row) a(row, col) = a(row, col) * reflector.to_vector;
    for (std::int64_t later = col + 1; later < a.cols; ++later)
      host::subtract_column(a, col, col, detail::conjugate(reflector.tau) * host::column_dot(a, col, col, later),
                            later);
    a(col, col) = reflector.beta * scale.inverse;
    job.tau[col] = reflector.tau;
  }
}

}  // namespace weft::detail
