// Runs a solver, which is a long series of panels, products and triangular solves, so that all of its scratch is
// allocated before its first write. A dry run of the same code finds the size.
#pragma once

#include <cstdint>
#include <weft/detail/backend/panels.hpp>
#include <weft/detail/linalg/structured_products.hpp>

namespace weft::detail {

// An input of a step: each matrix of a batch, or its conjugate.
template <class T>
struct batch_operand {
  matrix_batch<const T> matrices;
  bool conjugated = false;

  [[nodiscard]] batch_operand adjoint() const { return {matrices.transposed(), !conjugated}; }
  [[nodiscard]] term<T> first(T scale = T(1)) const { return {matrices.first, {{scale}, conjugated}}; }
};

template <class T>
struct set_element {
  matrix_ref<T> matrix;
  T value;
  WEFT_HOST_DEVICE void operator()(std::int64_t i) const { matrix[i] = value; }
};

// `Precision` is `none` if the caller gave none.
template <execution_policy Policy, class T, class Precision>
class solver_steps {
 public:
  solver_steps(const Policy& policy, Precision wanted, bool is_dry_run)
      : policy_(policy), wanted_(wanted), is_dry_run_(is_dry_run) {}

  [[nodiscard]] std::int64_t scratch_bytes() const { return scratch_bytes_; }
  [[nodiscard]] panel_limits limits(std::int64_t rows, std::int64_t count = 1) const {
    return detail::panel_limits_for<T>(policy_, rows, count);
  }

  // Calls `work(policy)`, which takes at most `bytes` of scratch.
  template <class Work>
  void run(std::int64_t bytes, const Work& work) {
    scratch_bytes_ = max(scratch_bytes_, bytes);
    if (!is_dry_run_) work(policy_);
  }

  template <class Body>
  void for_each_index(std::int64_t count, const Body& body) {
    if (!is_dry_run_) detail::for_each_index(policy_, {count}, body);
  }

  template <class Element>
  void fill(matrix_ref<Element> matrix, Element value) {
    for_each_index(matrix.size(), set_element<Element>{matrix.is_row_major() ? matrix : matrix.transposed(), value});
  }

  void copy(const term<T>& from, matrix_ref<T> to) {
    if (!is_dry_run_) detail::write_sum(policy_, matrix_sum<T>{from, term<T>::nothing(), to});
  }

  void swap_rows(const row_swaps<T>& swaps) {
    if (!is_dry_run_ && !swaps.a.empty() && swaps.cols() > 0) detail::swap_rows(policy_, swaps);
  }

  // out = alpha * a * b + beta * out, on the stored elements of `out`, whose members are `out_stride` apart.
  void multiply(T alpha, const batch_operand<T>& a, const batch_operand<T>& b, T beta, const band_ref<T>& out,
                std::int64_t out_stride = 0) {
    if (out.empty()) return;
    const auto job = detail::gemm_step(a.first(alpha), b.first(), term<T>{out.frame(), {{beta}}}, out,
                                       {a.matrices.count, a.matrices.stride, b.matrices.stride, out_stride});
    run(is_dry_run_ ? detail::gemm_scratch_bytes(policy_, job, wanted_) : 0,
        [&](const Policy& policy) { detail::gemm(policy, job, wanted_); });
  }

  // Multiplies `x` by the inverse of one triangle of `a`.
  void solve(const batch_operand<T>& a, bool is_upper, structure kind, const matrix_batch<T>& x) {
    constexpr std::int64_t min_vector_rows = 129;  // fewer are one launch of the kernel for several columns
    if (x.empty()) return;
    const band_term<T> triangle{detail::as_band(a.matrices.first).triangle(is_upper, kind), a.first().read};
    if (x.count == 1 && x.first.cols == 1 && x.first.rows >= min_vector_rows) {
      return run(detail::solve_scratch_bytes<T>(policy_, x.first.rows), [&](const Policy& policy) {
        detail::solve(policy, triangular_system<T>{triangle, {x.first, {}}, x.first});
      });
    }
    const triangle_batch batching{x.count, a.matrices.stride, x.stride};
    run(is_dry_run_ ? detail::triangle_scratch_bytes(policy_, triangle, x.first, true, wanted_, batching) : 0,
        [&](const Policy& policy) { detail::apply_triangle(policy, triangle, x.first, true, wanted_, batching); });
  }

 private:
  const Policy& policy_;
  Precision wanted_;
  bool is_dry_run_;
  std::int64_t scratch_bytes_ = 0;
};

// Calls `routine(steps)` twice: as a dry run, and then with the scratch that the dry run asked for.
template <class T, execution_policy Policy, class Precision, class Routine>
void run_steps(const Policy& policy, Precision wanted, const Routine& routine) {
  solver_steps<Policy, T, Precision> dry_run(policy, wanted, true);
  routine(dry_run);
  detail::with_reserved_scratch(policy, dry_run.scratch_bytes(), [&](const Policy& supplied) {
    solver_steps<Policy, T, Precision> steps(supplied, wanted, false);
    routine(steps);
  });
}

// Where a recursive factorisation halves some columns. The left half is whole panels.
inline std::int64_t middle_of(extent cols, std::int64_t panel_cols) {
  return cols.begin + round_up(cols.size() / 2, panel_cols);
}

// Column-major scratch for one matrix. Its columns are aligned for the fastest products.
template <class T, execution_policy Policy>
class scratch_matrix {
 public:
  scratch_matrix(const Policy& policy, std::int64_t rows, std::int64_t cols)
      : storage_(detail::scratch<T>(policy, round_up(rows, alignment) * cols)),
        matrix_{storage_.data(), rows, cols, 1, round_up(rows, alignment)} {}

  [[nodiscard]] matrix_ref<T> get() const { return matrix_; }

 private:
  static constexpr std::int64_t alignment = ceil_div(16, sizeof(T));

  buffer<T, typename Policy::memory_type> storage_;
  matrix_ref<T> matrix_;
};

}  // namespace weft::detail
