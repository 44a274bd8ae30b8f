// Householder QR, by recursion on the columns, and products with its Q.
//
// A block of reflectors is I - V * T * V^H, for a triangle T. That triangle is never formed: its inverse is the upper
// triangle of V^H * V with 1 / tau on the diagonal, so a triangular solve applies it (Joffrain and others, 2006).
#pragma once

#include <cstdint>
#include <weft/detail/lapack/steps.hpp>

namespace weft::detail {

// Reflectors as `geqrf` stores them, one below the diagonal of each column, or their conjugates.
template <class T>
struct reflectors {
  matrix_ref<const T> stored;
  const T* tau;
  bool conjugated = false;

  [[nodiscard]] reflectors some(extent cols) const {
    return {stored.block({cols.begin, stored.rows}, cols), tau + cols.begin, conjugated};
  }
};

// Writes one element of V in full, and the diagonal of the inverse of T. A reflector whose tau is zero gets no vector.
template <class T>
struct expand_reflectors {
  reflectors<T> from;
  matrix_ref<T> vectors;
  matrix_ref<T> triangle;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t col = i / vectors.rows;
    const std::int64_t row = i - col * vectors.rows;
    const T tau = detail::conjugate(from.tau[col], from.conjugated);
    vectors(row, col) = row < col || tau == T() ? T()
                        : row == col            ? T(1)
                                                : detail::conjugate(from.stored(row, col), from.conjugated);
    if (row == col) triangle(col, col) = tau == T() ? T(1) : detail::divide(T(1), tau);
  }
};

// The scratch for applying up to `count` reflectors of up to `rows` rows to up to `cols` columns.
template <class T, execution_policy Policy>
class reflector_workspace {
 public:
  reflector_workspace(const Policy& policy, std::int64_t rows, std::int64_t count, std::int64_t cols)
      : block_cols_(min(count, block_cols_for(count))),
        vectors_(policy, rows, block_cols_),
        triangle_(policy, block_cols_, block_cols_),
        products_(policy, block_cols_, cols) {}

  [[nodiscard]] std::int64_t block_cols() const { return block_cols_; }

  // Sets c = Q * c, or Q^H * c, where Q is the product of the reflectors.
  template <class Steps>
  void apply(Steps& steps, const reflectors<T>& all, bool is_adjoint, matrix_ref<T> c) const {
    const std::int64_t count = all.stored.cols;
    const std::int64_t blocks = c.empty() || count == 0 ? 0 : ceil_div(count, block_cols_);
    for (std::int64_t turn = 0; turn < blocks; ++turn) {
      const std::int64_t first = (is_adjoint ? turn : blocks - 1 - turn) * block_cols_;
      apply_block(steps, all.some({first, min(first + block_cols_, count)}), is_adjoint, c.some_rows({first, c.rows}));
    }
  }

 private:
  // Wider blocks make faster products, but V^H * V is extra work in proportion to their width.
  static std::int64_t block_cols_for(std::int64_t count) {
    return clamp<std::int64_t>(round_up(count / 16, 32), 32, 256);
  }

  template <class Steps>
  void apply_block(Steps& steps, const reflectors<T>& block, bool is_adjoint, matrix_ref<T> c) const {
    const extent cols{0, block.stored.cols};
    const matrix_ref<T> vectors = vectors_.get().block({0, c.rows}, cols);
    const matrix_ref<T> triangle = triangle_.get().block(cols, cols);
    const matrix_ref<T> products = products_.get().block(cols, {0, c.cols});
    const batch_operand<T> v{{vectors}};
    const batch_operand<T> inverse{{triangle}};
    steps.for_each_index(vectors.size(), expand_reflectors<T>{block, vectors, triangle});
    if (cols.size() > 1) steps.multiply(T(1), v.adjoint(), v, T(), detail::as_band(triangle).diagonals(1, cols.end));
    steps.multiply(T(1), v.adjoint(), {{c}}, T(), detail::as_band(products));
    steps.solve(is_adjoint ? inverse.adjoint() : inverse, !is_adjoint, structure::general, {products});
    steps.multiply(T(-1), v, {{products}}, T(1), detail::as_band(c));
  }

  std::int64_t block_cols_;
  scratch_matrix<T, Policy> vectors_;
  scratch_matrix<T, Policy> triangle_;
  scratch_matrix<T, Policy> products_;
};

// Factors `a` a block of columns at a time, and each block by halves. `tau` has an element for each reflector.
template <class Steps, class T, class Workspace>
void factor_qr(Steps& steps, const Workspace& workspace, matrix_ref<T> a, T* tau) {
  while (!a.empty()) {
    const panel_limits limits = steps.limits(a.rows);
    const std::int64_t count = min(a.rows, a.cols);
    const bool is_panel = count <= limits.qr_cols;
    const std::int64_t left =
        is_panel ? count : min(detail::middle_of({0, count}, limits.qr_cols), workspace.block_cols());
    if (is_panel) {
      steps.run(limits.scratch_bytes,
                [&](const auto& policy) { detail::factor_qr_panel(policy, qr_panel<T>{a.first_cols(left), tau}); });
    } else {
      detail::factor_qr(steps, workspace, a.first_cols(left), tau);
    }
    if (left < a.cols) workspace.apply(steps, {a.first_cols(left), tau}, true, a.block({0, a.rows}, {left, a.cols}));
    if (left == count) return;
    a = a.block({left, a.rows}, {left, a.cols});
    tau += left;
  }
}

}  // namespace weft::detail
