// Checks the options, sizes, increments and leading dimensions of a call of weft::blas, and turns its pointers into
// matrix descriptions.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <weft/blas/arguments.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/linalg/checks.hpp>

namespace weft::detail {

// A non-deduced `T`. Only one operand of a call decides the type, so an input that is not read can be nullptr.
template <class T>
using as = std::type_identity_t<T>;

template <class T>
concept blas_element = ring_element<T> && !std::is_const_v<T>;

template <class T>
T* offset_unless_null(T* data, std::int64_t offset) {
  return data == nullptr ? nullptr : data + offset;
}

// The offset of a vector's first element. With a negative increment, the BLAS walks the same memory backwards.
inline std::int64_t origin_of(std::int64_t n, std::int64_t increment) {
  return increment < 0 && n > 0 ? (1 - n) * increment : 0;
}

// The arguments of one call. Where a method takes no name for an argument, its messages use the BLAS's usual one.
template <execution_policy Policy>
class blas_call : public linalg_checks<Policy> {
 public:
  blas_call(const Policy& policy, const char* call, layout order = layout::col_major)
      : linalg_checks<Policy>(policy, call), row_major_(order == layout::row_major) {
    this->require_one_of("order", order, layout::row_major, layout::col_major);
  }

  void require_size(const char* name, std::int64_t size) const {
    detail::require_at_least(this->argument_name(name), size, 0);
  }

  void require_increment(const char* name, std::int64_t increment) const {
    if (increment == 0) reject(this->argument_name(name), "is 0");
  }

  void require_op(const char* name, blas::op operation) const {
    this->require_one_of(name, operation, blas::op::none, blas::op::trans, blas::op::conj_trans);
  }

  // Rejects an operand that spans too many bytes. It has `count` parts that are `stride` items apart, each `width`
  // items long. This computes in double, since the products may overflow an integer.
  template <class T>
  void require_span(const char* name, std::int64_t count, std::int64_t stride, std::int64_t width = 1) const {
    const double pitch = max(std::abs(static_cast<double>(stride)), 1.0);
    const double items = (static_cast<double>(count) - 1) * pitch + static_cast<double>(width);
    if (count > 0 && items * sizeof(T) > static_cast<double>(max_range_length))
      reject(this->argument_name(name), "makes the call span over 2^60 bytes");
  }

  // Checks a batch's stride. That of a batch of one means nothing, and may be more than TMA accepts, so it becomes 0.
  template <class T>
  [[nodiscard]] std::int64_t batch_stride(const char* name, std::int64_t count, std::int64_t stride) const {
    require_span<T>(name, count, stride);
    return count > 1 ? stride : 0;
  }

  // A negative length counts as 0, as in level 1 of the reference BLAS.
  template <class T>
  auto vector(const char* name, std::int64_t n, T* data, std::int64_t increment) const {
    require_span<T>(name, n, increment);
    return named{
        name, matrix_ref<element_t<T>>{detail::offset_unless_null(detail::as_elements(data), origin_of(n, increment)),
                                       std::max<std::int64_t>(n, 0), 1, increment, 1}};
  }

  template <class T>
  auto dense(const char* name, std::int64_t rows, std::int64_t cols, T* data, named<std::int64_t> leading) const {
    detail::require_at_least(this->argument_name(leading.name), leading.value,
                             std::max<std::int64_t>(1, row_major_ ? cols : rows));
    require_span<T>(name, row_major_ ? rows : cols, leading.value, row_major_ ? cols : rows);
    return named{name, matrix_ref<element_t<T>>{detail::as_elements(data), rows, cols, row_major_ ? leading.value : 1,
                                                row_major_ ? 1 : leading.value}};
  }

  // A dense input that is `rows` x `cols` after `operation` has been applied to it.
  template <class T>
  auto operand(const char* name, blas::op operation, std::int64_t rows, std::int64_t cols, const T* data,
               named<std::int64_t> leading, const coefficient<math_t<T>>& scale) const {
    const bool untransposed = operation == blas::op::none;
    return input(dense(name, untransposed ? rows : cols, untransposed ? cols : rows, data, leading), scale, operation);
  }

  template <class T>
  auto banded(std::int64_t m, std::int64_t n, std::int64_t kl, std::int64_t ku, T* a, std::int64_t lda) const {
    require_size("m", m);
    require_size("n", n);
    require_size("kl", kl);
    require_size("ku", ku);
    require_span<T>("kl", kl, 1);
    require_span<T>("ku", ku, 1);
    detail::require_at_least(this->argument_name("lda"), lda, kl + ku + 1);
    require_span<T>("a", row_major_ ? m : n, lda);
    const matrix_ref<element_t<T>> frame{detail::offset_unless_null(detail::as_elements(a), row_major_ ? kl : ku), m, n,
                                         row_major_ ? lda - 1 : 1, row_major_ ? 1 : lda - 1};
    return named{"a", detail::as_band(frame).diagonals(-kl, ku)};
  }

  // A triangle in full storage. The next two methods take one in band storage and in packed storage.
  template <class T>
  auto full_triangle(blas::uplo half, structure kind, std::int64_t n, T* data, std::int64_t leading,
                     const char* name = "a", const char* leading_name = "lda") const {
    const bool upper = is_upper(half, n);
    return named{name, detail::as_band(dense(name, n, n, data, {leading_name, leading}).value).triangle(upper, kind)};
  }

  template <class T>
  auto banded_triangle(blas::uplo half, structure kind, std::int64_t n, std::int64_t k, T* a, std::int64_t lda) const {
    const bool upper = is_upper(half, n);
    require_size("k", k);
    return named{"a", banded(n, n, upper ? 0 : k, upper ? k : 0, a, lda).value.triangle(upper, kind)};
  }

  template <class T>
  auto packed_triangle(blas::uplo half, structure kind, std::int64_t n, T* ap) const {
    const bool upper = is_upper(half, n);
    require_span<T>("ap", n, n / 2);
    return named{"ap", detail::packed_triangle(detail::as_elements(ap), n, upper, row_major_).triangle(upper, kind)};
  }

  [[nodiscard]] structure triangular_with(blas::diag diagonal) const {
    this->require_one_of("diagonal", diagonal, blas::diag::non_unit, blas::diag::unit);
    return diagonal == blas::diag::unit ? structure::unit_diagonal : structure::general;
  }

  // The input `scale * operation(matrix)`.
  template <template <class> class Ref, class T>
  static named<term<T, Ref<const T>>> input(const named<Ref<const T>>& matrix, const coefficient<math_t<T>>& scale = {},
                                            blas::op operation = blas::op::none) {
    return {matrix.name,
            {operation == blas::op::none ? matrix.value : matrix.value.transposed(),
             {scale, operation == blas::op::conj_trans}}};
  }

 private:
  [[nodiscard]] bool is_upper(blas::uplo half, std::int64_t n) const {
    this->require_one_of("half", half, blas::uplo::upper, blas::uplo::lower);
    require_size("n", n);
    return half == blas::uplo::upper;
  }

  bool row_major_;
};

}  // namespace weft::detail
