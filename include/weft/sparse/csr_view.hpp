// A view of a matrix in compressed sparse rows (CSR), and its scaled, conjugated and transposed forms.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/views/lazy_iterator.hpp>
#include <weft/linalg/views.hpp>

namespace weft {
namespace detail {

// Refers to a range without owning it.
template <input_range Range>
auto borrow(const Range& range) {
  return detail::with_length_of(range, detail::begin_of(range));
}

template <class Range>
using borrowed_t = decltype(detail::borrow(std::declval<const std::remove_reference_t<Range>&>()));

}  // namespace detail

/// A matrix in compressed sparse rows, in ranges that must outlive the view. Row r has the entries from `offsets[r]` up
/// to `offsets[r + 1]`, and entry e is `values[e]` in column `columns[e]`. Offsets and columns are integers of any
/// width. A row may be empty, and its columns may come in any order and repeat. It is an operand of
/// `linalg::matrix_vector_product` and `linalg::matrix_product`, which check the offsets and the columns.
template <detail::integer_range Offsets, detail::integer_range Columns, input_range Values>
class csr_view {
 public:
  using value_type = detail::range_value_t<const Values>;

  /// Reads no element. Throws std::invalid_argument for a negative size, unless there are `rows + 1` offsets, or unless
  /// `values` is as long as `columns`.
  template <detail::viewable GivenOffsets, detail::viewable GivenColumns, detail::viewable GivenValues>
  csr_view(std::int64_t rows, std::int64_t cols, GivenOffsets&& offsets, GivenColumns&& columns, GivenValues&& values)
      : rows_(rows),
        cols_(cols),
        offsets_(detail::borrow(offsets)),
        columns_(detail::borrow(columns)),
        values_(detail::borrow(values)) {
    detail::require_at_least({"csr_view", "rows"}, rows, 0);
    detail::require_at_least({"csr_view", "cols"}, cols, 0);
    if (offsets_.size() - 1 != rows)
      detail::reject({"csr_view", "offsets"}, "has ", offsets_.size(), " elements, but must have one more than the ",
                     rows, " rows");
    detail::require_same_length({"csr_view", "values"}, values_, "columns", detail::length_of(columns_));
  }

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t cols() const { return cols_; }
  [[nodiscard]] const Offsets& offsets() const { return offsets_; }
  [[nodiscard]] const Columns& columns() const { return columns_; }
  [[nodiscard]] const Values& values() const { return values_; }

 private:
  std::int64_t rows_;
  std::int64_t cols_;
  Offsets offsets_;
  Columns columns_;
  Values values_;
};

template <class Offsets, class Columns, class Values>
csr_view(std::int64_t, std::int64_t, Offsets&&, Columns&&, Values&&)
    -> csr_view<detail::borrowed_t<Offsets>, detail::borrowed_t<Columns>, detail::borrowed_t<Values>>;

namespace detail {

// A sparse matrix as `scaled`, `conjugated` and `transposed` return it. Those apply to `shape`, which is a dense view
// without elements.
template <class View, class Shape, bool IsTransposed>
struct sparse_expression {
  static constexpr bool is_transposed = IsTransposed;
  View csr;
  Shape shape;
};

template <bool IsTransposed, class View, class Shape>
sparse_expression<View, Shape, IsTransposed> with_shape(const View& csr, const Shape& shape) {
  return {csr, shape};
}

template <class View, class Shape, bool IsTransposed>
auto expression_of(const sparse_expression<View, Shape, IsTransposed>& a) {
  return a;
}

// `a` is a `csr_view` or a `csr_matrix`.
template <class Csr>
  requires requires(const Csr& a) { csr_view(a.rows(), a.cols(), a.offsets(), a.columns(), a.values()); }
auto expression_of(const Csr& a) {
  using T = const typename Csr::value_type;
  return detail::with_shape<false>(csr_view(a.rows(), a.cols(), a.offsets(), a.columns(), a.values()),
                                   linalg_view<T, operand_shape::matrix, false>{
                                       detail::as_band(matrix_ref<element_t<T>>{nullptr, a.rows(), a.cols()})});
}

template <class A>
concept sparse_operand = requires(const A& a) { detail::expression_of(a); };

}  // namespace detail

namespace linalg {

/// Returns a view of `alpha * a` for a sparse `a`, as an operand of a product. `alpha` is a number, a scalar in the
/// policy's memory or an expression of those. Throws std::invalid_argument for a null pointer, or if both `alpha` and a
/// scale that `a` already has are in memory.
template <class Scale, detail::sparse_operand A>
  requires(detail::scalar<Scale> || detail::lazy_scalar<Scale>)
auto scaled(const Scale& alpha, const A& a) {
  const auto given = detail::expression_of(a);
  return detail::with_shape<decltype(given)::is_transposed>(given.csr, linalg::scaled(alpha, given.shape));
}

/// Returns a view of the complex conjugate of a sparse matrix, as an operand of a product.
template <detail::sparse_operand A>
auto conjugated(const A& a) {
  const auto given = detail::expression_of(a);
  return detail::with_shape<decltype(given)::is_transposed>(given.csr, linalg::conjugated(given.shape));
}

/// Returns a view of the transpose of a sparse matrix, as an operand of a product. Each such product sorts the entries,
/// so build a `csr_matrix` of the transpose for repeated use.
template <detail::sparse_operand A>
auto transposed(const A& a) {
  const auto given = detail::expression_of(a);
  return detail::with_shape<!decltype(given)::is_transposed>(given.csr, linalg::transposed(given.shape));
}

/// Returns a view of the conjugate transpose of a sparse matrix, as an operand of a product. Each such product sorts
/// the entries.
template <detail::sparse_operand A>
auto conjugate_transposed(const A& a) {
  return linalg::conjugated(linalg::transposed(a));
}

}  // namespace linalg
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
